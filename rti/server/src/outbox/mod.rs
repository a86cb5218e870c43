//! What waits to be sent to one federate.
//!
//! A callback that the federate has given credit for is copied straight into the next batch.
//! The rest waits in the backlog, whose ordered lane goes before the lane of values that collapse.

mod backlog;
mod item;
mod ledger;
mod notices;
mod ordered;
mod slot;
mod stored;
#[cfg(test)]
mod tests;
mod values;

use std::mem;

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    batch::Retained,
    v1::{Flow, Role},
};

use self::{backlog::Backlog, item::Numbering, ordered::Departure};
pub use self::{item::Item, ledger::Ledger};

/// A batch takes no further callback once it is this long.
const BATCH_BYTES: usize = 128 << 10;
/// About what a batch's flow takes.
const FLOW_BYTES: usize = 32;

pub struct Outbox {
    role: Role,
    /// The next batch, and what its callbacks cost.
    ready: Vec<u8>,
    ready_cost: u64,
    last_batch_bytes: usize,
    backlog: Backlog,
    /// The number of the last numbered callback that went into a batch.
    through: u64,
    credit: u64,
    spent: u64,
    /// Like `spent` and `credit`, but for the limits on bandwidth, and over all connections.
    metered: u64,
    allowed: u64,
    /// Present if the link can be resumed.
    retained: Option<Retained>,
    /// The number of the last callback that another node may have sent.
    inherited: u64,
}

impl Outbox {
    pub fn new(
        federate: FederateHandle,
        role: Role,
        backlog_limit: usize,
        resumable: bool,
    ) -> Self {
        Self {
            role,
            ready: Vec::new(),
            ready_cost: 0,
            last_batch_bytes: 0,
            backlog: Backlog::new(federate, role, backlog_limit),
            through: 0,
            // The first callback is free.
            credit: 1,
            spent: 0,
            metered: 0,
            allowed: u64::MAX,
            retained: resumable.then(Retained::default),
            inherited: 0,
        }
    }

    /// Goes on from a ledger, which is empty for a new link. Call it before anything is pushed.
    pub fn keep_ledger(&mut self, ledger: Ledger) {
        self.through = ledger.acknowledged();
        self.inherited = self.through + ledger.callbacks().len() as u64;
        if self.inherited > 0 {
            // No batch may form until the federate has said where it stands.
            self.credit = 0;
        }
        self.backlog.keep_ledger(ledger);
    }

    pub fn ledger(&mut self) -> Option<&mut Ledger> {
        self.backlog.ordered.ledger.as_deref_mut()
    }

    /// Whether it holds anything that the journal needs and lacks.
    pub fn has_unwritten(&self) -> bool {
        self.backlog.has_unwritten()
    }

    /// An observer's notices have no number while they can collapse, so the ledger lacks them.
    pub fn take_unwritten_notices(&mut self, takes_all: bool) -> Vec<(u64, Vec<Bytes>)> {
        self.backlog.take_unwritten_notices(takes_all)
    }

    /// Returns whether the callback has added to the reliable backlog.
    pub fn push(&mut self, item: &Item<'_>) -> bool {
        let numbering = item.treatment(self.role).numbering();
        if !self.is_clear() {
            let before = self.backlog.reliable_bytes();
            self.backlog.push(item);
            return self.backlog.reliable_bytes() > before;
        }
        if item.shared().is_some() && self.sends_shared() {
            self.backlog.ordered.push(item, numbering);
            return numbering == Numbering::Withholding;
        }
        if self.ready.is_empty() {
            // Growing step by step would copy it over and over.
            self.ready.reserve(self.last_batch_bytes + FLOW_BYTES);
        }
        self.ready.extend_from_slice(item.framed());
        self.backlog.ordered.enter(numbering, || item.lasting());
        self.count_ready(&Departure::new(item.cost, numbering));
        false
    }

    /// Like `push`, for a callback that has waited in the core. While no more than `most` bytes of
    /// such wait here, they are no part of the reliable backlog.
    pub fn push_released(&mut self, item: &Item<'_>, most: usize) -> bool {
        let (size, reliable) = (self.backlog.ordered.size().total, self.backlog.reliable_bytes());
        self.push(item);
        let ordered = &mut self.backlog.ordered;
        ordered.count_as_released(ordered.size().total - size, most);
        self.backlog.reliable_bytes() > reliable
    }

    pub fn collapsed(&self) -> u64 {
        self.backlog.collapsed()
    }

    pub fn released_bytes(&self) -> usize {
        self.backlog.ordered.released_bytes()
    }

    /// Whether more than `bytes` of what was released have left since this was last true.
    pub fn has_read_released(&mut self, bytes: usize) -> bool {
        self.backlog.ordered.has_read_released(bytes)
    }

    /// Keeps the waiting values of an object ahead of all that is pushed from now on.
    pub fn seal_object(&mut self, object: u64) {
        self.backlog.seal_object(object);
    }

    /// The same, but only if there are notices among them.
    pub fn seal_notices(&mut self, object: u64) {
        self.backlog.seal_notices(object);
    }

    /// Tells it the handle by which callbacks name its federate, which a restore can change.
    pub fn set_federate(&mut self, federate: FederateHandle) {
        self.backlog.federate = federate;
    }

    pub fn seal_all(&mut self) {
        self.backlog.seal_all();
    }

    /// Moves the ordered lane into the next batch. Returns whether there is room for more of it.
    pub fn make_room(&mut self) -> bool {
        while self.batch_has_room()
            && !(self.sends_shared() && self.backlog.ordered.begins_with_shared())
            && let Some(departure) = self.backlog.ordered.pop_into(&mut self.ready)
        {
            self.count_ready(&departure);
        }
        self.backlog.ordered.is_empty() && self.batch_has_room()
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Counts a datagram as bandwidth.
    pub fn meter(&mut self, cost: usize) {
        self.metered += cost as u64;
    }

    /// Whether nothing waits, and nothing would have to.
    pub fn is_clear(&self) -> bool {
        self.backlog.is_empty() && self.batch_has_room()
    }

    /// Whether all that was pushed has gone into batches.
    pub fn is_drained(&self) -> bool {
        self.backlog.is_empty() && !self.has_batch()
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
        self.backlog.promote();
        let (framed, departure) = self.backlog.ordered.pop_shared()?;
        self.count(&departure);
        Some(framed)
    }

    /// Builds the next batch but for its `Flow`, and returns it with that flow's `through`.
    pub fn poll_callbacks(&mut self) -> (Vec<u8>, u64) {
        if let Some(replayed) = self.retained.as_mut().and_then(Retained::replay) {
            return replayed;
        }
        while self.make_room() && self.has_backlog() {
            self.backlog.promote();
        }
        let (batch, cost) = (mem::take(&mut self.ready), mem::take(&mut self.ready_cost));
        self.last_batch_bytes = batch.len().min(BATCH_BYTES);
        if let Some(retained) = &mut self.retained {
            retained.keep(&batch, cost, self.through);
        }
        (batch, self.through)
    }

    pub fn handle_flow(&mut self, flow: &Flow) {
        self.credit = self.credit.max(flow.credit);
        if let Some(retained) = &mut self.retained {
            retained.acknowledge(flow.acknowledged);
        }
        let through = flow.acknowledged.min(self.through);
        self.ledger().into_iter().for_each(|it| it.acknowledge(through));
    }

    /// Starts over on a new connection, which has `spent` some credit already.
    pub fn rewind(&mut self, acknowledged: u64, spent: u64) {
        let mut had = Vec::new();
        while self.through < acknowledged.min(self.inherited) {
            self.backlog.ordered.pop_into(&mut had);
            self.through += 1;
            had.clear();
        }
        let replayed = self.retained.as_mut().map_or(0, |retained| retained.rewind(acknowledged));
        self.spent = spent + replayed + self.ready_cost;
        self.credit = 0;
        self.metered += replayed;
    }

    /// What it has sent that counts as bandwidth.
    pub fn metered(&self) -> u64 {
        self.metered
    }

    /// From here it may begin callbacks until they add up to `bytes`.
    pub fn allow(&mut self, bytes: u64) {
        self.allowed = self.metered.saturating_add(bytes);
    }

    /// Whether bandwidth is all that it lacks to send more.
    pub fn is_throttled(&self) -> bool {
        self.metered >= self.allowed && self.spent < self.credit
    }

    /// Lets everything out, for a link that ends by agreement.
    pub fn waive_limits(&mut self) {
        (self.credit, self.allowed) = (u64::MAX, u64::MAX);
    }

    pub fn drop_backlog(&mut self) {
        self.backlog.clear();
    }

    /// The part of the backlog that cannot collapse.
    pub fn reliable_backlog_bytes(&self) -> usize {
        self.backlog.reliable_bytes()
    }

    pub fn bytes(&self) -> usize {
        self.ready.len()
            + self.backlog.size().total
            + self.retained.as_ref().map_or(0, Retained::bytes)
            + self.backlog.ordered.ledger.as_ref().map_or(0, |it| it.bytes())
    }

    /// What no other outbox holds too.
    pub fn own_bytes(&self) -> usize {
        self.bytes() - self.backlog.size().shared
    }

    /// A link that can be resumed needs each batch to tell its `through`, and so needs a copy.
    fn sends_shared(&self) -> bool {
        self.retained.is_none()
    }

    fn batch_has_room(&self) -> bool {
        self.spent < self.credit && self.metered < self.allowed && self.ready.len() < BATCH_BYTES
    }

    fn count_ready(&mut self, departure: &Departure) {
        self.ready_cost += departure.cost as u64;
        self.count(departure);
    }

    fn count(&mut self, &Departure { cost, numbered }: &Departure) {
        self.spent += cost as u64;
        // The first callback is the join's reply, whose model would put a slow link deep in debt.
        self.metered += if self.through > 0 { cost as u64 } else { 0 };
        self.through += u64::from(numbered);
    }
}
