//! A callback, encoded once for all its receivers.

use std::{mem, sync::Arc};

use bytes::Bytes;
use muster_proto::{
    batch,
    v1::{Callback, callback::Kind},
};

use crate::budget::Budget;

/// From this size on, backlogs share an item instead of copying it.
const SHARED_FROM_BYTES: usize = 16 << 10;

pub struct Item<'a> {
    pub callback: Callback,
    /// What it costs in credit.
    pub cost: usize,
    storage: Storage<'a>,
}

enum Storage<'a> {
    Scratch(&'a [u8]),
    Shared(Bytes),
}

impl<'a> Item<'a> {
    pub fn encode(kind: Kind, scratch: &'a mut Vec<u8>, budget: &Arc<Budget>) -> Self {
        let callback = Callback { kind: Some(kind) };
        scratch.clear();
        let cost = batch::put_item(scratch, &callback);
        let storage = match cost {
            ..SHARED_FROM_BYTES => Storage::Scratch(scratch),
            _ => Storage::Shared(budget.hold(mem::take(scratch))),
        };
        Self { callback, cost, storage }
    }

    /// The bytes that it takes in a batch.
    pub fn framed(&self) -> &[u8] {
        match &self.storage {
            Storage::Scratch(bytes) => bytes,
            Storage::Shared(bytes) => bytes,
        }
    }

    /// The same bytes, if they are already charged to the budget.
    pub fn shared(&self) -> Option<&Bytes> {
        match &self.storage {
            Storage::Scratch(_) => None,
            Storage::Shared(bytes) => Some(bytes),
        }
    }
}
