//! The callbacks that an input has caused, until they are collected.

use std::{collections::VecDeque, ops::Range};

use bytes::Bytes;
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, callback::Kind},
};

use crate::attribute_set::AttributeSet;

/// One callback and all who get it, so that it is encoded once.
#[derive(Debug)]
pub struct Delivery<'a> {
    /// At least one federate, and none twice.
    pub to: &'a [FederateHandle],
    /// What they are told.
    pub callback: Kind,
}

#[derive(Default)]
pub(crate) struct Outbox {
    /// Shared by all queued callbacks, so that addressing one allocates nothing.
    recipients: Vec<FederateHandle>,
    queue: VecDeque<(Range<usize>, Kind)>,
}

impl Outbox {
    pub(crate) fn tell(&mut self, federate: FederateHandle, callback: Kind) {
        self.tell_all([federate], callback);
    }

    pub(crate) fn tell_all(
        &mut self,
        to: impl IntoIterator<Item = FederateHandle>,
        callback: Kind,
    ) {
        if self.queue.is_empty() {
            self.recipients.clear();
        }
        let start = self.recipients.len();
        self.recipients.extend(to);
        if self.recipients.len() > start {
            self.queue.push_back((start..self.recipients.len(), callback));
        }
    }

    /// Sends one of the many callbacks that list attributes of an object, unless there are none.
    pub(crate) fn tell_about(
        &mut self,
        federate: FederateHandle,
        kind: fn(v1::ObjectAttributes) -> Kind,
        object: ObjectHandle,
        attributes: &AttributeSet,
        tag: &Bytes,
    ) {
        if !attributes.is_empty() {
            let (object, attributes, tag) = (object.raw(), attributes.to_raw(), tag.clone());
            self.tell(federate, kind(v1::ObjectAttributes { object, attributes, tag }));
        }
    }

    pub(crate) fn poll(&mut self) -> Option<Delivery<'_>> {
        let (to, callback) = self.queue.pop_front()?;
        Some(Delivery { to: &self.recipients[to], callback })
    }
}
