//! Federates that join, drop out, resume and are lost.

use std::{num::NonZeroU64, sync::Arc, time::Duration};

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::{FederateNameAlreadyInUse, NotConnected, RestoreInProgress, SaveInProgress},
    FederateHandle,
    v1::{JoinFederationExecution, Joined, Reply, Role, callback::Kind, reply::Outcome},
};
use muster_rti_core::{Federation, Input};
use tracing::{info, warn};

use super::{Admission, Execution, Joining};
use crate::{
    access::User,
    connection::{Far, Opening, Origin},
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

    /// Returns whether the federate has a link that can be resumed.
    pub(super) fn resume(&mut self, federate: FederateHandle, opening: Opening) -> bool {
        let Some(link) = self.links.get_mut(federate).filter(|it| !it.terms.grace.is_zero()) else {
            return false;
        };
        info!(federation = self.name, federate = link.terms.name, "resumed");
        link.resume(opening);
        self.links.touch(federate);
        self.inform_core(Input::Resumed { federate }, Cause::of(federate));
        true
    }

    pub(super) fn disconnect(&mut self, federate: FederateHandle, cause: &Exception) {
        match self.links.get_mut(federate) {
            Some(link) if !link.terms.grace.is_zero() => {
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
        link.close(End::Expelled(reason), self.directory.limits.effective_silence());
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
        match self.federation.handle(join_input(request, model, user), self.now)? {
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
        let secret = self.directory.issue_secret(self.mailbox.clone(), federate);
        joined.execution_id = self.id.to_string();
        joined.secret = Bytes::copy_from_slice(secret.bytes());
        joined.grace_millis = millis(grace);
        joined.silence_limit_millis = millis(limits.effective_silence());
        joined.datagrams = self.directory.datagram_offer().filter(|_| !request.json_values);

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
            bytes_per_second: NonZeroU64::new(request.bytes_per_second),
            secret,
        };
        self.links
            .insert(federate, Link::new(federate, terms, opening, limits, &self.directory.budget));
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
        link.close(End::Lost(reason), self.directory.limits.effective_silence());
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
