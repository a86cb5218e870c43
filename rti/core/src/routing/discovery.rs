//! How federates come to know objects, and cease to.
//!
//! A subscription can reveal more objects than an outbox should hold. They wait in the subscriber's
//! `undiscovered` and are discovered a stretch at a time, or singly as soon as one of them matters.

use std::collections::BTreeSet;

use bytes::Bytes;
use muster_fom::ObjectClassHandle;
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, callback::Kind},
};

use crate::{Federation, attribute_set::AttributeSet, state::Object};

/// How many objects one step of a bulk discovery looks at.
const STRETCH: usize = 256;

impl Federation {
    /// Follows a change in what `federate` wants, which can concern only these objects.
    pub(crate) fn review(&mut self, federate: FederateHandle, objects: BTreeSet<ObjectHandle>) {
        let mut unknown = Vec::new();
        for handle in objects {
            let object = &self.objects[handle];
            if object.knower(federate).is_some() {
                self.reroute_to(handle, &[federate]);
            } else if self.discovering_subscription(federate, object.class).is_some() {
                unknown.push(handle);
            } else {
                self.advise_owners(handle);
            }
        }
        if !unknown.is_empty() {
            match &mut self.federate_mut(federate).undiscovered {
                // Built in one pass, since they are in order.
                waiting if waiting.is_empty() => *waiting = BTreeSet::from_iter(unknown),
                waiting => waiting.extend(unknown),
            }
            self.discovering.insert(federate);
            self.newly_owed.insert(federate);
            self.continue_discovery(federate);
        }
    }

    pub(crate) fn continue_discovery(&mut self, federate: FederateHandle) {
        for _ in 0..STRETCH {
            let Some(&object) = self.federate(federate).undiscovered.first() else {
                return self.federate_mut(federate).missed.clear();
            };
            self.strike_off(federate, object);
            self.reroute_to(object, &[federate]);
        }
    }

    /// Lets an object jump the queue of every bulk discovery that has yet to reach it.
    pub(crate) fn discover_early(&mut self, object: ObjectHandle) {
        let waiting = self.strike_off_everywhere(object);
        if !waiting.is_empty() {
            self.reroute_to(object, &waiting);
        }
    }

    pub(super) fn discover(
        &mut self,
        handle: ObjectHandle,
        class: ObjectClassHandle,
        federates: &[FederateHandle],
    ) {
        federates.iter().for_each(|&federate| self.acquaint(federate, handle, class));
        let object = &self.objects[handle];
        let discovery = v1::DiscoverObjectInstance {
            object: handle.raw(),
            class: class.raw(),
            name: object.name.to_string(),
            producer: object.registrant.raw(),
        };
        self.outbox.tell_all(federates.iter().copied(), Kind::DiscoverObjectInstance(discovery));
    }

    pub(crate) fn acquaint(
        &mut self,
        federate: FederateHandle,
        object: ObjectHandle,
        class: ObjectClassHandle,
    ) {
        self.objects[object].add_knower(federate, class);
        self.note_acquaintance(federate, object);
        self.federate_mut(federate).known.entry(class).or_default().insert(object);
        self.strike_off(federate, object);
    }

    /// Cuts the tie between an object and a federate that neither owns nor awaits any of it.
    pub(crate) fn forget(&mut self, federate: FederateHandle, object: ObjectHandle) {
        let Some(knower) = self.objects[object].remove_knower(federate) else { return };
        self.direct.doubt(v1::Subject::object(object.raw()));
        knower.regions.keys().for_each(|&region| self.regions.remove_object(region, object));
        if let Some(federate) = self.federates.get_mut(&federate) {
            federate.known.entry(knower.class).or_default().remove(&object);
            federate.owned.remove(&object);
            federate.owed.remove(&object);
        }
        self.note_acquaintance(federate, object);
        self.bury_if_due(object);
        self.drop_if_unknown(object);
    }

    /// Discovery takes an owner or an estate, and acquisition a knower: no one can meet it again.
    pub(super) fn drop_if_unknown(&mut self, object: ObjectHandle) {
        let is_unknown = |it: &Object| it.knowers.is_empty() && it.ownership.estate.is_none();
        if self.objects.get(object).is_some_and(is_unknown) {
            self.strike_off_everywhere(object);
            self.paces.drop_clocks(object);
            if let Some(object) = self.objects.remove(object) {
                self.names.in_use.remove(&object.name);
                self.room.used -= object.kept.bytes();
            }
        }
    }

    /// Asks the owners for attributes that were just discovered, if the model says to.
    pub(crate) fn auto_provide(&mut self, object: ObjectHandle, discovered: &AttributeSet) {
        if !discovered.is_empty() && self.auto_provides {
            self.ask_owners(object, discovered, &Bytes::new());
            self.provide_managed(object, discovered);
        }
    }

    pub(crate) fn ask_owners(
        &mut self,
        object: ObjectHandle,
        attributes: &AttributeSet,
        tag: &Bytes,
    ) {
        let known = &self.objects[object];
        let is_there = |owner| self.federates.contains_key(&owner) && !known.is_removed_at(owner);
        for holding in known.ownership.holdings.iter().filter(|holding| is_there(holding.owner)) {
            let asked = attributes & &holding.attributes;
            self.outbox.tell_about(
                holding.owner,
                Kind::ProvideAttributeValueUpdate,
                object,
                &asked,
                tag,
            );
        }
    }

    /// Takes an object out of a federate's bulk discovery.
    fn strike_off(&mut self, federate: FederateHandle, object: ObjectHandle) {
        let undiscovered = &mut self.federate_mut(federate).undiscovered;
        if undiscovered.remove(&object) && undiscovered.is_empty() {
            self.discovering.remove(&federate);
        }
    }

    fn strike_off_everywhere(&mut self, object: ObjectHandle) -> Vec<FederateHandle> {
        let is_waiting = |&it: &FederateHandle| self.federate(it).undiscovered.contains(&object);
        let waiting: Vec<_> = self.discovering.iter().copied().filter(is_waiting).collect();
        waiting.iter().for_each(|&federate| self.strike_off(federate, object));
        waiting
    }
}
