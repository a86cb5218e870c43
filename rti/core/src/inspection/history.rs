//! The latest changes of ownership. No service reads them.

use std::{collections::VecDeque, time::Duration};

use muster_proto::{FederateHandle, ObjectHandle};

use crate::attribute_set::AttributeSet;

const KEPT: usize = 200;

#[derive(Default)]
pub(crate) struct History {
    /// The newest is first.
    pub(super) changes: VecDeque<Change>,
    pub(super) departed: VecDeque<(FederateHandle, Box<str>)>,
}

pub(super) struct Change {
    pub(super) at: Duration,
    pub(super) object: ObjectHandle,
    pub(super) name: Box<str>,
    pub(super) attributes: AttributeSet,
    pub(super) from: Option<FederateHandle>,
    pub(super) to: Option<FederateHandle>,
}

impl History {
    pub(crate) fn note_release(
        &mut self,
        at: Duration,
        (object, name): (ObjectHandle, &str),
        attributes: &AttributeSet,
        owner: FederateHandle,
    ) {
        let (name, attributes) = (name.into(), attributes.clone());
        self.add(Change { at, object, name, attributes, from: Some(owner), to: None });
    }

    /// What was released in the same step makes one change with it.
    pub(crate) fn note_gain(
        &mut self,
        at: Duration,
        (object, name): (ObjectHandle, &str),
        attributes: &AttributeSet,
        owner: FederateHandle,
    ) {
        let mut recent = self.changes.iter_mut().take_while(|it| it.at == at);
        match recent.find(|it| it.object == object) {
            Some(it) if it.to.is_none() && it.attributes == *attributes => it.to = Some(owner),
            _ => {
                let (name, attributes) = (name.into(), attributes.clone());
                self.add(Change { at, object, name, attributes, from: None, to: Some(owner) });
            }
        }
    }

    pub(crate) fn note_departure(&mut self, federate: FederateHandle, name: &str) {
        self.departed.truncate(KEPT - 1);
        self.departed.push_front((federate, name.into()));
    }

    fn add(&mut self, change: Change) {
        if !change.attributes.is_empty() {
            self.changes.truncate(KEPT - 1);
            self.changes.push_front(change);
        }
    }
}
