//! Federates that join, drop out, resume and are lost.

use std::{num::NonZeroU64, sync::Arc, time::Duration};

use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::{
        ConnectionFailed, FederateNameAlreadyInUse, NotConnected, RestoreInProgress, SaveInProgress,
    },
    FederateHandle,
    v1::{Failover, JoinFederationExecution, Joined, Reply, Role, callback::Kind, reply::Outcome},
};
use muster_rti_core::{Federation, Input};
use tracing::{info, warn};
use uuid::Uuid;

use super::{Admission, Execution, Joining};
use crate::{
    access::User,
    cluster::{self, REPRIEVE},
    connection::{Far, Opening, Origin},
    directory::no_link,
    link::{End, Link, Terms},
    links::Cause,
};

impl Execution {
    pub(super) fn join(&mut self, joining: Joining) -> Admission {
        let Joining { request, user, base, model, opening } = joining;
        if self.ended || !base.same_as(self.federation.model()) {
            return Admission::StartOver(opening);
        }
        let mut outcome = self.join_core(&request, &model, &user);
        if let Err(refusal) = &outcome
            && let Some(former) = self.former_self_in_the_way(&request, &model, &user, refusal)
        {
            let details = "it was disconnected, and another federate joined under its name";
            self.end_link(former, &Exception::new(NotConnected, details));
            outcome = self.join_core(&request, &model, &user);
        }
        let outcome = outcome.map(|joined| self.open_link(&request, user, joined, opening));
        self.end_if_deserted();
        Admission::Decided(outcome)
    }

    pub(super) fn resume(
        &mut self,
        federate: FederateHandle,
        opening: Opening,
    ) -> Result<(), Exception> {
        let Some(link) = self.links.get_mut(federate).filter(|it| it.terms.is_resumable()) else {
            return Err(no_link());
        };
        if (1..=link.attempt).contains(&opening.attempt) {
            return Err(Exception::new(ConnectionFailed, "a later attempt has come first"));
        }
        info!(federation = self.name, federate = link.terms.name, "resumed");
        let input = match link.is_inherited {
            true => Input::Followed { federate },
            false => Input::Resumed { federate },
        };
        if link.terms.fails_over {
            // It may have given up on this attempt already.
            link.reprieve = self.directory.limits.with_patience(REPRIEVE / 3);
        }
        link.resume(opening);
        self.links.touch(federate);
        self.links.note_unwritten(federate);
        self.inform_core(input, Cause::of(federate));
        Ok(())
    }

    pub(super) fn interrupt(&mut self, origin: Origin) {
        let reprieve = self.directory.limits.with_patience(REPRIEVE);
        let Some(link) = self.link_at(origin) else { return };
        if link.terms.fails_over {
            link.reprieve = reprieve;
        }
        let cause = Exception::new(NotConnected, "the node that relayed for it is gone");
        self.disconnect(origin.federate, &cause);
    }

    pub(super) fn disconnect(&mut self, federate: FederateHandle, cause: &Exception) {
        match self.links.get_mut(federate) {
            Some(link) if !(link.terms.grace.is_zero() && link.reprieve.is_zero()) => {
                info!(
                    federation = self.name,
                    federate = link.terms.name,
                    cause = cause.details(),
                    "may resume"
                );
                link.connection = None;
                link.quiet_for = Duration::ZERO;
                self.inform_core(Input::Disconnected { federate }, Cause::of(federate));
            }
            _ => self.lose(federate, cause),
        }
    }

    pub(super) fn set_away(&mut self, origin: Origin, is_away: bool) {
        let Some(link) = self.link_at(origin) else { return };
        link.connection.iter_mut().for_each(|it| it.far = Far::Session { is_away });
        let (name, federate) = (link.terms.name.clone(), origin.federate);
        info!(
            federation = self.name,
            federate = name,
            "{}",
            if is_away { "may resume" } else { "resumed" }
        );
        let input =
            if is_away { Input::Disconnected { federate } } else { Input::Resumed { federate } };
        self.links.touch(federate);
        self.inform_core(input, Cause::of(federate));
    }

    pub(super) fn lose(&mut self, federate: FederateHandle, reason: &Exception) {
        self.end_link(federate, reason);
        self.end_if_deserted();
    }

    /// The core has resigned it, and it has been told so.
    pub(super) fn end_link_of_expelled(&mut self, federate: FederateHandle, reason: &str) {
        let Some(link) = self.links.remove(federate) else { return };
        warn!(federation = self.name, federate = link.terms.name, reason, "resigned by the RTI");
        self.close(federate, link, End::Expelled(reason));
        self.has_expelled = true;
    }

    /// A restore gives each federate the name and the handle of the one whose place it takes.
    pub(super) fn rename_links(&mut self) {
        for member in self.federation.status().federates.into_iter().filter_map(|it| it.member) {
            let restored = FederateHandle::from_raw(member.federate);
            if let Some(link) = self.links.get_mut(self.federation.joined_as(restored)) {
                link.outbox.set_federate(restored);
                link.terms.name = member.name;
            }
        }
    }

    /// The joiner's disconnected namesake, if ending it would let the joiner in.
    fn former_self_in_the_way(
        &self,
        request: &JoinFederationExecution,
        model: &Model,
        user: &User,
        refusal: &Exception,
    ) -> Option<FederateHandle> {
        let former = self.federation.find_federate(&request.name)?;
        let link = self
            .links
            .get(former)
            .filter(|link| !link.is_connected() && user.may_replace(&link.terms.user))?;
        let would_help = match refusal.kind() {
            FederateNameAlreadyInUse => true,
            // Losing a participant fails them, unless it is the store that they wait for.
            SaveInProgress | RestoreInProgress => {
                link.terms.role == Role::Participant
                    && !self.storing.is_busy()
                    && self.is_sound(request, model, user)
            }
            _ => false,
        };
        would_help.then_some(former)
    }

    /// Tries a join on an empty federation, since one that is saving does not look at it.
    fn is_sound(&self, request: &JoinFederationExecution, model: &Model, user: &User) -> bool {
        let settings = self.directory.limits.core_settings(self.time_type);
        let mut empty = Federation::with_settings(&self.name, model.clone(), settings);
        empty.handle(join_input(request, model, user), self.now).is_ok()
    }

    fn join_core(
        &mut self,
        request: &JoinFederationExecution,
        model: &Model,
        user: &User,
    ) -> Result<Box<Joined>, Exception> {
        match self.give_core(join_input(request, model, user))? {
            Some(Outcome::Joined(joined)) => Ok(joined),
            _ => unreachable!("a join is answered with `joined`"),
        }
    }

    fn open_link(
        &mut self,
        request: &JoinFederationExecution,
        user: Arc<User>,
        mut joined: Box<Joined>,
        opening: Opening,
    ) -> FederateHandle {
        info!(federation = self.name, federate = joined.name, account = user.name, "joined");
        let federate = FederateHandle::from_raw(joined.federate);
        let limits = &self.directory.limits;
        let grace = limits.effective_grace(Duration::from_millis(request.grace_millis.into()));
        let secret = self.directory.keep_secret(Uuid::new_v4(), self.mailbox.clone(), federate);
        let fails_over = self.journal.is_some() && (request.fails_over || !grace.is_zero());
        joined.execution_id = self.id.to_string();
        joined.secret = secret.shown(self.journal.as_ref().map(|_| &*self.name));
        joined.failover = fails_over.then(|| Failover {
            silence_millis: millis(limits.with_patience(cluster::SILENCE)),
            retry_millis: millis(limits.with_patience(cluster::RETRYING)),
        });
        joined.grace_millis = millis(grace);
        joined.silence_limit_millis = millis(limits.effective_silence());
        joined.datagrams = opening.datagrams.clone().filter(|_| !request.json_values);

        let terms = Terms {
            name: joined.name.clone(),
            role: if user.account.role == crate::Role::Observer {
                Role::Observer
            } else {
                request.role()
            },
            user,
            takes_json: request.json_values,
            grace,
            fails_over,
            bytes_per_second: NonZeroU64::new(request.bytes_per_second),
            secret,
        };
        let mut link = Link::new(federate, terms, limits, &self.directory.budget);
        self.journal_linking(federate, &mut link);
        link.attach(opening);
        self.links.insert(federate, link);
        let reply = Reply::to(1, Ok(Some(Outcome::Joined(joined))));
        self.links.deliver(&[federate], Kind::Reply(reply), Cause::of(federate));
        self.links.meter(federate, self.now);
        self.follow_input(Cause::of(federate));
        federate
    }

    fn end_link(&mut self, federate: FederateHandle, reason: &Exception) {
        let Some(link) = self.links.remove(federate) else { return };
        warn!(
            federation = self.name,
            federate = link.terms.name,
            reason = reason.details(),
            "lost"
        );
        self.close(federate, link, End::Lost(reason));
        self.inform_core(
            Input::Lost { federate, reason: reason.details().into() },
            Cause::releasing(federate),
        );
    }
}

fn join_input(request: &JoinFederationExecution, model: &Model, user: &User) -> Input {
    let (request, model) = (Box::new(request.clone()), model.clone());
    Input::Join { request, model, principal: user.principal() }
}

fn millis(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}
