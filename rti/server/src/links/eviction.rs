//! Which links the RTI gives up: the silent, the stalling and those that overdraw the budget.

use std::time::Duration;

use muster_proto::{
    Exception,
    ExceptionKind::{Evicted, NotConnected},
    FederateHandle,
};

use super::Links;
use crate::{budget::Burden, link::Link};

/// What the passing of time did to a link.
pub enum Expiry {
    /// Its connection has dropped.
    Silent(Exception),
    Lost(Exception),
}

impl Links {
    /// The link to give up, if the server's budget is overdrawn and the first to go is here.
    /// If it is elsewhere, that federation finds it at its next tick.
    pub fn over_budget(&self) -> Option<(FederateHandle, Exception)> {
        let worst = self.budget.burden_to_evict()?;
        let burden = |link: &Link| Burden::new(link.terms.role, link.outbox.bytes());
        let burdens = self.links.iter().map(|(federate, link)| (burden(link), *federate));
        let as_bad = burdens.filter(|(it, _)| *it >= worst && it.bytes >= worst.bytes);
        let (Burden { bytes, .. }, federate) = as_bad.max()?;
        let details = format!(
            "{} KiB waited for it, and the RTI's budget of {} KiB for all federates was used up; {}",
            bytes >> 10,
            self.budget.ceiling() >> 10,
            remedy(&self.links[&federate], self.limits.effective_silence())
        );
        Some((federate, Exception::new(Evicted, details)))
    }

    /// Counts time in ticks, so that a server that was suspended does not blame its federates.
    pub fn handle_tick(&mut self, tick: Duration) -> Vec<(FederateHandle, Expiry)> {
        let (silence, stall) = (self.limits.effective_silence(), self.limits.effective_stall());
        let stalling: Vec<_> =
            self.links.iter().filter_map(|(it, link)| self.victim_of(*it, link)).collect();
        let mut expired = Vec::new();
        for (federate, victim) in stalling {
            let Some(link) = self.links.get_mut(&federate) else { continue };
            link.stalling_for += tick;
            if link.stalling_for >= stall {
                let remedy = remedy(link, silence);
                let details = format!(
                    "its backlog kept {victim:?} from sending for {stall:?}; {remedy}, or join as \
                     an observer"
                );
                expired.push((federate, Expiry::Lost(Exception::new(Evicted, details))));
            }
        }
        for (&federate, link) in &mut self.links {
            if link.handle_tick(tick, silence) {
                self.touched.add(federate, link);
            }
            if link.connection.is_some() && link.quiet_for > silence {
                let details =
                    format!("the RTI heard nothing from {:?} for {silence:?}", link.terms.name);
                expired.push((federate, Expiry::Silent(Exception::new(NotConnected, details))));
            } else if link.connection.is_none()
                && link.quiet_for > link.terms.grace
                && link.reprieve.is_zero()
            {
                let details = match link.terms.grace {
                    Duration::ZERO => "it did not resume after a node had failed".into(),
                    grace => format!("it did not resume within {grace:?}"),
                };
                expired.push((federate, Expiry::Lost(Exception::new(NotConnected, details))));
            }
        }
        expired
    }

    /// The name of another federate that has run out of credit because of this one.
    fn victim_of(&self, federate: FederateHandle, link: &Link) -> Option<(FederateHandle, String)> {
        let others = link.holds.iter().filter(|feeder| **feeder != federate);
        let victim = others.filter_map(|it| self.links.get(it)).find(|it| it.is_out_of_credit())?;
        Some((federate, victim.terms.name.clone()))
    }
}

/// What would have kept a link's backlog small.
fn remedy(link: &Link, silence: Duration) -> &'static str {
    if !link.is_connected() {
        "it was disconnected, and grace does not lift that limit: resume sooner"
    } else if link.quiet_for > silence / 2 {
        // A heartbeat is due at a third.
        "it had fallen silent: check its process and its connection"
    } else if link.outbox.is_throttled() {
        "ask for more bytes a second"
    } else {
        "read events more often"
    }
}
