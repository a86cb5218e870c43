//! The links of one federation: the gate that every callback passes, and who holds up whom.

use std::{mem, sync::Arc, time::Duration};

use muster_proto::{
    Exception,
    ExceptionKind::{Evicted, NotConnected},
    FederateHandle,
    v1::{Role, callback::Kind},
};
use rustc_hash::FxHashMap;

use crate::{Limits, budget::Budget, link::Link, outbox::Item};

pub struct Links {
    links: FxHashMap<FederateHandle, Link>,
    /// Those that may have something to send.
    touched: Vec<FederateHandle>,
    scratch: Vec<u8>,
    limits: Limits,
    budget: Arc<Budget>,
}

/// What the passing of time did to a link.
pub enum Expiry {
    /// Its connection has dropped.
    Silent(Exception),
    Lost(Exception),
}

impl Links {
    pub fn new(limits: Limits, budget: Arc<Budget>) -> Self {
        let links = FxHashMap::default();
        Self { links, touched: Vec::new(), scratch: Vec::new(), limits, budget }
    }

    pub fn get(&self, federate: FederateHandle) -> Option<&Link> {
        self.links.get(&federate)
    }

    pub fn get_mut(&mut self, federate: FederateHandle) -> Option<&mut Link> {
        self.links.get_mut(&federate)
    }

    pub fn insert(&mut self, federate: FederateHandle, link: Link) {
        self.links.insert(federate, link);
    }

    pub fn remove(&mut self, federate: FederateHandle) -> Option<Link> {
        self.release_feeders(federate);
        self.links.remove(&federate)
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Link> {
        self.links.drain().map(|(_, link)| link)
    }

    /// Encodes a callback once and queues it for each receiver. `cause` made the call behind it.
    pub fn deliver(&mut self, to: &[FederateHandle], callback: Kind, cause: FederateHandle) {
        let item = Item::encode(callback, &mut self.scratch, &self.budget);
        let mut new_holds = 0;
        for &receiver in to {
            let Some(link) = self.links.get_mut(&receiver) else { continue };
            if link.outbox.push(&item)
                && link.outbox.reliable_backlog_bytes() > self.limits.backlog_bytes
                && (link.terms.role != Role::Observer || receiver == cause)
                && link.holds.insert(cause)
            {
                new_holds += 1;
            }
            if !mem::replace(&mut link.touched, true) {
                self.touched.push(receiver);
            }
        }
        if new_holds > 0
            && let Some(feeder) = self.links.get_mut(&cause)
        {
            feeder.held_by += new_holds;
        }
    }

    /// Lists a link for the next flush.
    pub fn touch(&mut self, federate: FederateHandle) {
        if let Some(link) = self.links.get_mut(&federate)
            && !mem::replace(&mut link.touched, true)
        {
            self.touched.push(federate);
        }
    }

    pub fn next_touched(&mut self) -> Option<FederateHandle> {
        self.touched.pop()
    }

    /// Brings the accounts of a link up to date after it has been flushed.
    pub fn settle(&mut self, federate: FederateHandle) {
        let Some(link) = self.links.get_mut(&federate) else { return };
        link.touched = false;
        link.charge_budget();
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

    /// The link to give up, if the server's budget is overdrawn and the largest outbox is here.
    /// If it is elsewhere, that federation finds it at its next tick.
    pub fn over_budget(&self) -> Option<(FederateHandle, Exception)> {
        let largest = self.budget.size_to_evict()?;
        let sizes = self.links.iter().map(|(federate, link)| (link.outbox.bytes(), *federate));
        let (bytes, federate) = sizes.max().filter(|(bytes, _)| *bytes >= largest)?;
        let details = format!(
            "{} KiB waited for it, and the RTI's budget of {} KiB for all federates was used up; \
             read events more often",
            bytes >> 10,
            self.budget.ceiling() >> 10
        );
        Some((federate, Exception::new(Evicted, details)))
    }

    /// Counts time in ticks, so that a server that was suspended does not blame its federates.
    pub fn handle_tick(&mut self, tick: Duration) -> Vec<(FederateHandle, Expiry)> {
        let stalling: Vec<_> = self.links.keys().filter_map(|it| self.victim_of(*it)).collect();
        let mut expired = Vec::new();
        for (federate, victim) in stalling {
            let Some(link) = self.links.get_mut(&federate) else { continue };
            link.stalling_for += tick;
            if link.stalling_for >= self.limits.stall {
                let details = format!(
                    "its backlog kept {victim:?} from sending for {:?}; read events more often, \
                     or join as an observer",
                    self.limits.stall
                );
                expired.push((federate, Expiry::Lost(Exception::new(Evicted, details))));
            }
        }
        for (&federate, link) in &mut self.links {
            if link.handle_tick(tick, self.limits.silence) && !mem::replace(&mut link.touched, true)
            {
                self.touched.push(federate);
            }
            if link.connection.is_some() && link.quiet_for > self.limits.silence {
                let details = format!(
                    "the RTI heard nothing from {:?} for {:?}",
                    link.terms.name, self.limits.silence
                );
                expired.push((federate, Expiry::Silent(Exception::new(NotConnected, details))));
            } else if link.connection.is_none() && link.quiet_for > link.terms.grace {
                let details = format!("it did not resume within {:?}", link.terms.grace);
                expired.push((federate, Expiry::Lost(Exception::new(NotConnected, details))));
            }
        }
        expired
    }

    /// The name of another federate that has run out of credit because of this one.
    fn victim_of(&self, federate: FederateHandle) -> Option<(FederateHandle, String)> {
        let others = self.links[&federate].holds.iter().filter(|feeder| **feeder != federate);
        let victim = others.filter_map(|it| self.links.get(it)).find(|it| it.is_out_of_credit())?;
        Some((federate, victim.terms.name.clone()))
    }
}
