//! What waits to be sent to one federate.
//!
//! A callback that the federate has given credit for is copied straight into the next batch.
//! The rest waits in the backlog, where it may collapse.

mod backlog;
mod item;
#[cfg(test)]
mod tests;

use std::mem;

use bytes::Bytes;
use muster_proto::{
    batch::{self, Retained},
    v1::{Flow, Role, callback::Kind},
};

use self::backlog::Backlog;
pub use self::item::Item;

/// A batch takes no further callback once it is this long.
const BATCH_BYTES: usize = 128 << 10;

pub struct Outbox {
    role: Role,
    /// Past this much backlog, interactions that may be lost are counted instead of kept.
    backlog_limit: usize,
    /// The next batch, and what its callbacks cost.
    ready: Vec<u8>,
    ready_cost: u64,
    backlog: Backlog,
    /// The number of the last numbered callback that went into a batch.
    through: u64,
    credit: u64,
    spent: u64,
    /// Present if the link can be resumed.
    retained: Option<Retained>,
}

impl Outbox {
    pub fn new(role: Role, backlog_limit: usize, resumable: bool) -> Self {
        Self {
            role,
            backlog_limit,
            ready: Vec::new(),
            ready_cost: 0,
            backlog: Backlog::default(),
            through: 0,
            // The first callback is free.
            credit: 1,
            spent: 0,
            retained: resumable.then(Retained::default),
        }
    }

    /// Returns whether the callback is one that must arrive.
    pub fn push(&mut self, item: &Item<'_>) -> bool {
        let numbered = match &item.callback.kind {
            Some(Kind::ReflectAttributeValues(it)) => self.needs(it.best_effort),
            Some(Kind::ReceiveInteraction(it)) => self.needs(it.best_effort),
            _ => true,
        };
        if self.has_room() && !(item.shared().is_some() && self.sends_shared()) {
            self.ready.extend_from_slice(item.framed());
            self.count(item.cost, numbered);
        } else if numbered {
            self.backlog.push_numbered(item);
        } else if let Some(Kind::ReflectAttributeValues(update)) = &item.callback.kind {
            self.backlog.push_update(item, update);
        } else if self.backlog.size().total < self.backlog_limit {
            self.backlog.push_interaction(item);
        } else {
            self.backlog.miss_interaction();
        }
        numbered
    }

    /// Whether another callback would go out with the next batch.
    pub fn has_room(&self) -> bool {
        self.backlog.is_empty() && self.batch_has_room()
    }

    pub fn has_batch(&self) -> bool {
        !self.ready.is_empty()
            || (!self.backlog.is_empty() && self.batch_has_room())
            || self.retained.as_ref().is_some_and(Retained::is_replaying)
    }

    /// The next callback as a batch of its own, if it is large: so no receiver costs a copy of it.
    pub fn poll_shared(&mut self) -> Option<Bytes> {
        if !(self.sends_shared() && self.ready.is_empty() && self.batch_has_room()) {
            return None;
        }
        let (framed, cost, numbered) = self.backlog.pop_shared()?;
        self.spent += cost as u64;
        self.through += u64::from(numbered);
        Some(framed)
    }

    /// Builds the next batch, which may hold nothing but `flow`.
    pub fn poll_batch(&mut self, flow: Flow) -> Bytes {
        if let Some((mut batch, through)) = self.retained.as_mut().and_then(Retained::replay) {
            batch::put_flow(&mut batch, &Flow { through, ..flow });
            return batch.into();
        }
        while self.batch_has_room()
            && !(self.sends_shared() && self.backlog.begins_with_shared())
            && let Some((cost, numbered)) = self.backlog.pop_into(&mut self.ready)
        {
            self.count(cost, numbered);
        }
        let (mut batch, cost) = (mem::take(&mut self.ready), mem::take(&mut self.ready_cost));
        if let Some(retained) = &mut self.retained {
            retained.keep(&batch, cost, self.through);
        }
        batch::put_flow(&mut batch, &Flow { through: self.through, ..flow });
        batch.into()
    }

    pub fn handle_flow(&mut self, flow: &Flow) {
        self.credit = self.credit.max(flow.credit);
        if let Some(retained) = &mut self.retained {
            retained.acknowledge(flow.acknowledged);
        }
    }

    /// Starts over on a new connection, which has `spent` some credit already.
    pub fn rewind(&mut self, acknowledged: u64, spent: u64) {
        let replayed = self.retained.as_mut().map_or(0, |retained| retained.rewind(acknowledged));
        self.spent = spent + replayed + self.ready_cost;
        self.credit = 0;
    }

    /// Lets everything out, for a link that ends by agreement.
    pub fn waive_credit(&mut self) {
        self.credit = u64::MAX;
    }

    pub fn drop_backlog(&mut self) {
        self.backlog = Backlog::default();
    }

    /// The part of the backlog that cannot collapse.
    pub fn reliable_backlog_bytes(&self) -> usize {
        self.backlog.size().numbered
    }

    pub fn bytes(&self) -> usize {
        self.ready.len()
            + self.backlog.size().total
            + self.retained.as_ref().map_or(0, Retained::bytes)
    }

    /// What no other outbox holds too.
    pub fn own_bytes(&self) -> usize {
        self.bytes() - self.backlog.size().shared
    }

    /// A link that can be resumed needs each batch to tell its `through`, and so needs a copy.
    fn sends_shared(&self) -> bool {
        self.retained.is_none()
    }

    fn needs(&self, best_effort: bool) -> bool {
        !best_effort && self.role != Role::Observer
    }

    fn batch_has_room(&self) -> bool {
        self.spent < self.credit && self.ready.len() < BATCH_BYTES
    }

    fn count(&mut self, cost: usize, numbered: bool) {
        self.spent += cost as u64;
        self.ready_cost += cost as u64;
        self.through += u64::from(numbered);
    }
}
