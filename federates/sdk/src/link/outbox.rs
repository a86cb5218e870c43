//! The calls that have not left yet.

use std::{collections::VecDeque, mem};

use muster_proto::{
    Exception,
    ExceptionKind::OutboxFull,
    batch::Retained,
    shortcut,
    v1::{Call, Flow, Object, call::Service},
};

/// How much may wait for credit. Only calls that are not awaited can come near it.
const CEILING_BYTES: usize = 32 << 20;

/// A call's place among those that have had to wait for credit.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(u64);

pub struct Outbox {
    /// The next batch, what it costs, and the number of its last numbered call.
    ready: Vec<u8>,
    ready_cost: u64,
    through: u64,
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    first_ticket: u64,
    credit: u64,
    spent: u64,
    /// Present if the link can be resumed.
    retained: Option<Retained>,
}

struct Waiting {
    framed: Vec<u8>,
    cost: usize,
    number: u64,
}

impl Outbox {
    pub fn new(resumable: bool) -> Self {
        Self {
            ready: Vec::new(),
            ready_cost: 0,
            through: 0,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            first_ticket: 0,
            // The first call is free.
            credit: 1,
            spent: 0,
            retained: resumable.then(Retained::default),
        }
    }

    pub fn make_resumable(&mut self) {
        self.retained.get_or_insert_default();
    }

    pub fn is_resumable(&self) -> bool {
        self.retained.is_some()
    }

    pub fn check_room(&self) -> Result<(), Exception> {
        if self.waiting_bytes < CEILING_BYTES {
            return Ok(());
        }
        let details = "32 MiB of calls wait for the RTI's credit; send less, or await each call";
        Err(Exception::new(OutboxFull, details))
    }

    /// Returns the call's cost, and a ticket if it has to wait for credit.
    pub fn push(&mut self, call: &Call) -> (usize, Option<Ticket>) {
        if self.waiting.is_empty() && self.spent < self.credit {
            let cost = shortcut::put_call(&mut self.ready, call);
            self.count(cost, call.number);
            return (cost, None);
        }
        let waiting = Waiting::of(call);
        let cost = waiting.cost;
        self.waiting_bytes += waiting.framed.len();
        self.waiting.push_back(waiting);
        (cost, Some(Ticket(self.first_ticket + self.waiting.len() as u64 - 1)))
    }

    pub fn is_waiting_for_credit(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn is_waiting(&self, ticket: Ticket) -> bool {
        ticket.0 >= self.first_ticket
    }

    /// Takes a waiting call back. A call without effect keeps its number in use.
    pub fn withdraw(&mut self, ticket: Ticket) {
        let place = ticket.0.checked_sub(self.first_ticket);
        let Some(waiting) = place.and_then(|place| self.waiting.get_mut(place as usize)) else {
            return;
        };
        self.waiting_bytes -= waiting.framed.len();
        *waiting = match waiting.number {
            0 => Waiting { framed: Vec::new(), cost: 0, number: 0 },
            number => Waiting::of(&Call { number, service: Some(no_effect()) }),
        };
        self.waiting_bytes += waiting.framed.len();
    }

    pub fn handle_flow(&mut self, flow: &Flow) {
        self.credit = self.credit.max(flow.credit);
        if let Some(retained) = &mut self.retained {
            retained.acknowledge(flow.acknowledged);
        }
        while self.spent < self.credit
            && let Some(Waiting { framed, cost, number }) = self.waiting.pop_front()
        {
            self.first_ticket += 1;
            self.waiting_bytes -= framed.len();
            self.ready.extend_from_slice(&framed);
            self.count(cost, number);
        }
    }

    /// Starts over on a new connection, which has `spent` some credit already.
    pub fn rewind(&mut self, acknowledged: u64, spent: u64) {
        let replayed = self.retained.as_mut().map_or(0, |retained| retained.rewind(acknowledged));
        self.spent = spent + replayed + self.ready_cost;
        self.credit = 0;
    }

    pub fn has_calls(&self) -> bool {
        !self.ready.is_empty() || self.retained.as_ref().is_some_and(Retained::is_replaying)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_calls() && self.waiting.is_empty()
    }

    pub fn take_calls(&mut self) -> Vec<u8> {
        if let Some((calls, _)) = self.retained.as_mut().and_then(Retained::replay) {
            return calls;
        }
        let cost = mem::take(&mut self.ready_cost);
        if let Some(retained) = &mut self.retained {
            retained.keep(&self.ready, cost, self.through);
        }
        mem::take(&mut self.ready)
    }

    fn count(&mut self, cost: usize, number: u64) {
        self.spent += cost as u64;
        self.ready_cost += cost as u64;
        self.through = self.through.max(number);
    }
}

impl Waiting {
    fn of(call: &Call) -> Self {
        let mut framed = Vec::new();
        let cost = shortcut::put_call(&mut framed, call);
        Self { framed, cost, number: call.number }
    }
}

/// A call that changes nothing and is always answered, even during a save or a restore.
pub fn no_effect() -> Service {
    Service::AcknowledgeLoss(Object { object: 0 })
}
