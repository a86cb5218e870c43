//! The numbered callbacks that a federate has not acknowledged, as a cluster's journal needs them.
//!
//! A callback enters as soon as its number is certain, which can be long before it leaves.

use std::collections::VecDeque;

use bytes::Bytes;

#[derive(Default)]
pub struct Ledger {
    acknowledged: u64,
    /// Those that follow, framed as in a batch.
    callbacks: VecDeque<Bytes>,
    /// The number of the last one that the journal has as it is here.
    written: u64,
}

impl Ledger {
    /// Takes what `take_unwritten` gave elsewhere.
    pub fn read(&mut self, acknowledged: u64, after: u64, callbacks: impl Iterator<Item = Bytes>) {
        self.acknowledge(acknowledged);
        self.acknowledged = acknowledged;
        self.callbacks.truncate((after - acknowledged) as usize);
        self.callbacks.extend(callbacks);
        self.written = self.last();
    }

    pub fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    pub fn callbacks(&self) -> &VecDeque<Bytes> {
        &self.callbacks
    }

    pub fn push(&mut self, callback: Bytes) {
        self.callbacks.push_back(callback);
    }

    pub fn replace_last(&mut self, callback: Bytes) {
        self.callbacks.pop_back();
        self.written = self.written.min(self.last());
        self.push(callback);
    }

    pub fn acknowledge(&mut self, through: u64) {
        let count = through.min(self.written).saturating_sub(self.acknowledged);
        self.callbacks.drain(..count as usize);
        self.acknowledged += count;
    }

    pub fn has_unwritten(&self) -> bool {
        self.written < self.last()
    }

    /// For a snapshot, which replaces what the journal has.
    pub fn count_none_as_written(&mut self) {
        self.written = self.acknowledged;
    }

    /// With the number that they follow.
    pub fn take_unwritten(&mut self) -> (u64, impl Iterator<Item = &Bytes>) {
        let after = self.written;
        self.written = self.last();
        (after, self.callbacks.range((after - self.acknowledged) as usize..))
    }

    /// Their content is counted where they wait, or are retained.
    pub fn bytes(&self) -> usize {
        self.callbacks.len() * size_of::<Bytes>()
    }

    fn last(&self) -> u64 {
        self.acknowledged + self.callbacks.len() as u64
    }
}
