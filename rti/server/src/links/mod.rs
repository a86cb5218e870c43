//! The links of one federation: the gate that every callback passes, and who holds up whom.

mod eviction;
mod throttling;

use std::{collections::BTreeSet, mem, sync::Arc, time::Duration};

use muster_fom::Model;
use muster_proto::{
    FederateHandle,
    v1::{Role, callback::Kind},
};
use rustc_hash::FxHashMap;

pub use self::eviction::Expiry;
use crate::{Limits, bandwidth::Pool, budget::Budget, json_values, link::Link, outbox::Item};

pub struct Links {
    links: FxHashMap<FederateHandle, Link>,
    touched: Touched,
    /// The federation's bandwidth, if it is limited.
    pool: Option<Pool>,
    /// The links that wait for bandwidth, by when they may have some.
    throttled: BTreeSet<(Duration, FederateHandle)>,
    json_links: usize,
    /// The links of which a journal has to be told more.
    unwritten: Vec<FederateHandle>,
    scratch: Vec<u8>,
    limits: Limits,
    budget: Arc<Budget>,
}

/// The input behind some callbacks.
#[derive(Clone, Copy)]
pub struct Cause {
    /// Whose credit is withheld if they pile up.
    federate: FederateHandle,
    /// Whether they may have waited in the core. Those were sent long ago, so slowing anyone down
    /// now would not make them fewer.
    releases: bool,
    came_by: Way,
}

/// What came as a datagram leaves as one where it can, since its sender repairs a loss.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Stream,
    Datagram,
    /// The early copy of what will come on the stream, and so must not go there itself.
    Ahead,
}

impl Cause {
    pub fn of(federate: FederateHandle) -> Self {
        Self { federate, releases: false, came_by: Way::Stream }
    }

    pub fn releasing(federate: FederateHandle) -> Self {
        Self { releases: true, ..Self::of(federate) }
    }

    pub fn datagram(federate: FederateHandle, is_ahead: bool) -> Self {
        Self { came_by: if is_ahead { Way::Ahead } else { Way::Datagram }, ..Self::of(federate) }
    }
}

/// The links that may have something to send.
#[derive(Default)]
struct Touched {
    participants: Vec<FederateHandle>,
    observers: Vec<FederateHandle>,
}

impl Touched {
    fn add(&mut self, federate: FederateHandle, link: &mut Link) {
        if !mem::replace(&mut link.touched, true) {
            match link.terms.role {
                Role::Participant => self.participants.push(federate),
                Role::Observer => self.observers.push(federate),
            }
        }
    }
}

impl Links {
    pub fn new(limits: Limits, budget: Arc<Budget>) -> Self {
        Self {
            links: FxHashMap::default(),
            touched: Touched::default(),
            pool: limits.bytes_per_second.map(Pool::new),
            throttled: BTreeSet::new(),
            json_links: 0,
            unwritten: Vec::new(),
            scratch: Vec::new(),
            limits,
            budget,
        }
    }

    pub fn get(&self, federate: FederateHandle) -> Option<&Link> {
        self.links.get(&federate)
    }

    pub fn get_mut(&mut self, federate: FederateHandle) -> Option<&mut Link> {
        self.links.get_mut(&federate)
    }

    pub fn insert(&mut self, federate: FederateHandle, link: Link) {
        self.json_links += usize::from(link.terms.takes_json);
        self.links.insert(federate, link);
    }

    pub fn remove(&mut self, federate: FederateHandle) -> Option<Link> {
        self.release_feeders(federate);
        let link = self.links.remove(&federate)?;
        self.json_links -= usize::from(link.terms.takes_json);
        if let Some(due) = link.meter.due {
            self.throttled.remove(&(due, federate));
        }
        Some(link)
    }

    pub fn drain(&mut self) -> impl Iterator<Item = (FederateHandle, Link)> {
        self.links.drain()
    }

    pub fn handles(&self) -> Vec<FederateHandle> {
        self.links.keys().copied().collect()
    }

    /// Lists a link for the journal's next record, if it is one that the journal keeps.
    pub fn note_unwritten(&mut self, federate: FederateHandle) {
        if let Some(link) = self.links.get_mut(&federate).filter(|it| it.terms.fails_over)
            && !mem::replace(&mut link.is_unwritten, true)
        {
            self.unwritten.push(federate);
        }
    }

    pub fn take_unwritten(&mut self) -> Vec<FederateHandle> {
        mem::take(&mut self.unwritten)
    }

    pub fn has_json_links(&self) -> bool {
        self.json_links > 0
    }

    pub fn deliver_in_both_forms(
        &mut self,
        to: &[FederateHandle],
        callback: Kind,
        cause: Cause,
        model: &Model,
    ) {
        let takes_json = |it: &FederateHandle| self.get(*it).is_some_and(|it| it.terms.takes_json);
        let (decoded, encoded): (Vec<_>, Vec<_>) = to.iter().copied().partition(takes_json);
        if !decoded.is_empty() {
            self.deliver(&decoded, json_values::decode(model, callback.clone()), cause);
        }
        if !encoded.is_empty() {
            self.deliver(&encoded, callback, cause);
        }
    }

    /// Encodes a callback once and queues it for each receiver.
    pub fn deliver(&mut self, to: &[FederateHandle], callback: Kind, cause: Cause) {
        let item = Item::encode(callback, &mut self.scratch, &self.budget);
        let is_released = cause.releases || item.was_held_for_a_grant();
        let way = match cause.came_by {
            Way::Datagram if item.is_best_effort_news() => Way::Datagram,
            Way::Ahead if item.is_unordered_interaction() => Way::Ahead,
            _ => Way::Stream,
        };
        let (cause, mut new_holds) = (cause.federate, 0);
        for &receiver in to {
            let Some(link) = self.links.get_mut(&receiver) else { continue };
            self.touched.add(receiver, link);
            if (way != Way::Stream && link.gather_datagram(&item)) || way == Way::Ahead {
                continue;
            }
            link.note_fences(&item);
            let has_added = match is_released {
                true => link.outbox.push_released(&item, self.limits.released_bytes()),
                false => link.outbox.push(&item),
            };
            if has_added
                && link.outbox.reliable_backlog_bytes() > self.limits.backlog_bytes
                && (link.terms.role != Role::Observer || receiver == cause)
                && link.holds.insert(cause)
            {
                new_holds += 1;
            }
        }
        if new_holds > 0
            && let Some(feeder) = self.links.get_mut(&cause)
        {
            feeder.held_by += new_holds;
        }
    }

    pub fn send_datagrams(&mut self, federate: FederateHandle) {
        if let Some(path) = self.links.get_mut(&federate).and_then(|it| it.datagrams.as_mut()) {
            path.send();
        }
    }

    /// Lists a link for the next flush.
    pub fn touch(&mut self, federate: FederateHandle) {
        if let Some(link) = self.links.get_mut(&federate) {
            self.touched.add(federate, link);
        }
    }

    /// Among a few links, the last to be touched goes first, so that what a call has caused leaves
    /// before its reply. Among many, the one that has waited longest does.
    pub fn begin_flush(&mut self) {
        const FEW: usize = 8;
        for touched in [&mut self.touched.participants, &mut self.touched.observers] {
            if touched.len() > FEW {
                touched.reverse();
            }
        }
    }

    /// Participants come first.
    pub fn next_touched(&mut self) -> Option<FederateHandle> {
        self.touched.participants.pop().or_else(|| self.touched.observers.pop())
    }

    /// Brings the accounts of a link up to date after it has been flushed.
    pub fn settle(&mut self, federate: FederateHandle) {
        let Some(link) = self.links.get_mut(&federate) else { return };
        link.touched = false;
        link.charge_budget();
        if link.outbox.has_unwritten() && !mem::replace(&mut link.is_unwritten, true) {
            self.unwritten.push(federate);
        }
        // It cannot get at what holds its feeders until it has read what was released before.
        if link.outbox.has_read_released(self.limits.backlog_bytes / 2) {
            link.stalling_for = Duration::ZERO;
        }
        // Half the limit, so that feeders are not stopped and started for each batch.
        if !link.holds.is_empty()
            && link.outbox.reliable_backlog_bytes() <= self.limits.backlog_bytes / 2
        {
            self.release_feeders(federate);
        }
    }

    fn release_feeders(&mut self, federate: FederateHandle) {
        let Some(link) = self.links.get_mut(&federate) else { return };
        link.stalling_for = Duration::ZERO;
        for feeder in mem::take(&mut link.holds) {
            if let Some(link) = self.links.get_mut(&feeder) {
                link.held_by -= 1;
                self.touch(feeder);
            }
        }
    }
}
