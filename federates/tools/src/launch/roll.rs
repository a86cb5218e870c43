//! Who has joined, and who has had the start signal. The launcher learns both as an observer.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use muster_sdk::{Builder, FederateHandle, Member, Role, prelude::*};

use super::plan::{Plan, Seat};

pub struct Roll<'a> {
    plan: &'a Plan,
    rti: Rti,
    federate: Federate,
    /// One for each of the plan's seats.
    pub presence: Vec<Presence>,
    /// Those who have had the signal, and those for whom it is under way.
    signalled: BTreeSet<FederateHandle>,
    signalling: Option<Vec<FederateHandle>>,
    pub has_started: bool,
}

#[derive(Clone, Default)]
pub struct Presence {
    pub joined: Option<FederateHandle>,
    pub has_joined: bool,
    pub has_resigned: bool,
    /// Why and when, until it is back.
    pub lost: Option<(String, Instant)>,
}

impl<'a> Roll<'a> {
    pub fn join(plan: &'a Plan, rti: Rti) -> Result<Self, Exception> {
        let federate = builder(&rti).modules(plan.modules.clone()).join(&plan.federation).wait()?;
        let (presence, signalled) =
            (vec![Presence::default(); plan.federates.len()], BTreeSet::new());
        Ok(Self { plan, rti, federate, presence, signalled, signalling: None, has_started: false })
    }

    /// Takes in all that has happened up to now.
    pub fn catch_up(&mut self) -> Result<(), Exception> {
        drop(self.federate.flush().wait());
        self.listen(Duration::ZERO)
    }

    pub fn listen(&mut self, longest: Duration) -> Result<(), Exception> {
        let first = self.federate.wait_for(longest).ok().flatten();
        for event in first.into_iter().chain(self.federate.poll()) {
            self.handle(event)?;
        }
        if self.signalling.is_none() && (self.has_started || self.missing().next().is_none()) {
            self.signal();
        }
        Ok(())
    }

    /// The required ones that have yet to join.
    pub fn missing(&self) -> impl Iterator<Item = &Seat> {
        let seats = self.plan.federates.iter().zip(&self.presence);
        seats
            .filter(|(seat, it)| seat.is_required && (!it.has_joined || it.lost.is_some()))
            .map(|it| it.0)
    }

    pub fn resign(mut self) {
        drop(self.federate.resign().wait());
    }

    fn handle(&mut self, event: Event) -> Result<(), Exception> {
        match event {
            Event::FederateJoined { member, .. } => self.seat(&member),
            Event::FederateLeft { federate, lost, .. } => {
                self.signalled.remove(&federate);
                if let Some(presence) =
                    self.presence.iter_mut().find(|it| it.joined == Some(federate))
                {
                    (presence.joined, presence.has_resigned) = (None, lost.is_none());
                    presence.lost = lost.map(|why| (why, Instant::now()));
                }
            }
            Event::Synchronized { label, .. } if label == self.plan.start_label => {
                if let Some(all) = self.signalling.take() {
                    self.signalled.extend(all);
                    self.has_started = true;
                }
            }
            // One of them has left, or a save is under way. It is tried again.
            Event::SyncPointRegistered { failure: Some(_), .. } | Event::Refused { .. } => {
                self.signalling = None;
            }
            Event::Restored { .. } => self.forget_handles(),
            // A restore resigns the observers that were not in its save.
            Event::ConnectionLost { reason, .. } => {
                if reason.kind() != ExceptionKind::FederateNotExecutionMember {
                    return Err(reason);
                }
                self.federate = builder(&self.rti).join(&self.plan.federation).wait()?;
                self.forget_handles();
            }
            _ => {}
        }
        Ok(())
    }

    /// All who are there are announced again, and get the signal again.
    fn forget_handles(&mut self) {
        self.presence.iter_mut().for_each(|it| it.joined = None);
        (self.signalled, self.signalling) = Default::default();
    }

    fn seat(&mut self, member: &Member) {
        let seats = || self.plan.federates.iter().zip(&self.presence);
        let by_type = |(seat, presence): (&Seat, &Presence)| {
            presence.joined.is_none() && seat.federate_type.as_ref() == Some(&member.federate_type)
        };
        let index =
            seats().position(|it| it.0.name == member.name).or_else(|| seats().position(by_type));
        if let Some(index) = index {
            self.presence[index] =
                Presence { joined: Some(member.handle), has_joined: true, ..Presence::default() };
        }
    }

    /// Whoever joins after the start gets a signal of its own, by the same label.
    fn signal(&mut self) {
        let seats = self.plan.federates.iter().zip(&self.presence).filter(|it| it.0.gets_signal);
        let due = Vec::from_iter(
            seats.filter_map(|it| it.1.joined).filter(|it| !self.signalled.contains(it)),
        );
        if !(self.has_started && due.is_empty()) {
            let all = Vec::from_iter(due.iter().copied().chain([self.federate.handle()]));
            self.federate.register_sync_point_for(&self.plan.start_label, all);
            self.signalling = Some(due);
        }
    }
}

fn builder(rti: &Rti) -> Builder {
    let builder = Federate::builder(format!("launcher-{:04x}", fastrand::u16(..)))
        .rti(rti)
        .federate_type("launcher");
    builder.role(Role::Observer).without_datagrams().existing_only()
}
