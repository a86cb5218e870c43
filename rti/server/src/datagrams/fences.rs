//! Keeps datagrams from crossing the callbacks that they must not cross.
//!
//! Such callbacks open a fence, and the batch that takes the last of them closes it. Until the
//! federate has confirmed that, what they are about stays on the stream, and so cannot be early.
//! A datagram tells the last fence closed before it, so the federate can see if it is late.

use muster_proto::{
    datagram::{Fence, fences},
    v1::callback::Kind,
};
use rustc_hash::FxHashMap;

/// Past this many, one fence for all takes their place.
const MOST_OBJECTS: usize = 1024;

#[derive(Default)]
pub struct Fences {
    closed: u64,
    confirmed: u64,
    is_open: bool,
    /// The last fence of all traffic, and the unconfirmed ones of objects.
    of_all: u64,
    of_objects: FxHashMap<u64, u64>,
}

impl Fences {
    pub fn closed(&self) -> u64 {
        self.closed
    }

    /// Counts on from the last fence that a federate has seen, which another node may have closed.
    pub fn count_on_from(&mut self, seen: u64) {
        self.closed = self.closed.max(seen.min(u64::MAX / 2));
    }

    pub fn note(&mut self, callback: &Kind) {
        fences(callback, &mut |fence| self.open(fence));
    }

    pub fn open(&mut self, fence: Fence) {
        self.is_open = true;
        match fence {
            Fence::Object(object) if self.of_objects.len() < MOST_OBJECTS => {
                self.of_objects.insert(object, self.closed + 1);
            }
            Fence::Object(_) | Fence::All => self.of_all = self.closed + 1,
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Returns the fence's number.
    pub fn close(&mut self) -> u64 {
        self.is_open = false;
        self.closed += 1;
        self.closed
    }

    pub fn confirm(&mut self, fence: u64) {
        if fence > self.confirmed && fence <= self.closed {
            self.confirmed = fence;
            self.of_objects.retain(|_, its| *its > fence);
        }
    }

    /// Whether what concerns these objects can go by datagram.
    pub fn lets_pass(&self, mut objects: impl Iterator<Item = u64>) -> bool {
        self.of_all <= self.confirmed && !objects.any(|it| self.of_objects.contains_key(&it))
    }
}
