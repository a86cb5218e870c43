//! Gives subscribers the values that the RTI has kept, an object at a time, as they have room.

use bytes::Bytes;
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, callback::Kind},
};

use super::units::PART_BYTES;
use crate::{Federation, attribute_set::AttributeSet, state::Selection};

impl Federation {
    pub(crate) fn owe(
        &mut self,
        federate: FederateHandle,
        object: ObjectHandle,
        attributes: &AttributeSet,
    ) {
        if !attributes.is_empty() {
            *self.objects[object].owed.entry(federate).or_default() |= attributes;
            self.federate_mut(federate).owed.insert(object);
            self.newly_owed.insert(federate);
            self.direct.doubt(v1::Subject::object(object.raw()));
        }
    }

    /// Owes a federate what its last connection may have lost: whatever travels without a number
    /// and was promised to arrive.
    pub(crate) fn owe_after_resuming(&mut self, handle: FederateHandle, with_best_effort: bool) {
        let federate = self.federate(handle);
        let is_observer = federate.is_observer();
        for object in federate.known_objects().collect::<Vec<_>>() {
            let scope = self.objects[object].scope_of(handle);
            let best_effort = &scope.current - &self.reliable_among(object, &scope.current);
            let mut lossy = match is_observer {
                true => scope.all.clone(),
                false => AttributeSet::union_of([&scope.paced(), &best_effort]),
            };
            if !with_best_effort {
                lossy = self.reliable_among(object, &lossy);
            }
            self.owe(handle, object, &lossy);
        }
    }

    pub(crate) fn owe_everything(&mut self, federate: FederateHandle) {
        for object in self.federate(federate).known_objects().collect::<Vec<_>>() {
            self.owe(federate, object, &self.objects[object].scope_of(federate).all);
        }
    }

    /// Sends what is owed of one object and those linked to it. Returns whether anything was owed.
    pub(crate) fn continue_current_values(&mut self, federate: FederateHandle) -> bool {
        let Some(&first) = self.federate(federate).owed.first() else { return false };
        let mut selection = Selection::new();
        for object in self.objects.group(first) {
            let Some(owed) = self.objects[object].owed.remove(&federate) else { continue };
            self.federate_mut(federate).owed.remove(&object);
            let mut owed = &owed & &self.objects[object].scope_of(federate).all;
            self.keep_managed(object, &owed);
            let step = owed.take(&self.next_step(object, &owed));
            self.owe(federate, object, &owed);
            let dropped = &step & &self.objects[object].kept.dropped();
            self.ask_owners(object, &self.reliable_among(object, &dropped), &Bytes::new());
            selection.insert(object, step);
        }
        if self.objects[first].links.is_some() && selection.values().any(|it| !it.is_empty()) {
            // What a rate holds back of the others would leave them a frame behind.
            for object in self.objects.group(first) {
                let owed = self.objects[object].owed.get(&federate).cloned().unwrap_or_default();
                *selection.entry(object).or_default() |=
                    &(&self.objects[object].scope_of(federate).paced() - &owed);
            }
        }
        let parts = self.recall(&selection, v1::Origin::Current);
        self.reflect_parts(&parts, &[federate], |scope| scope.all.clone());
        true
    }

    pub(crate) fn tell_caught_up(&mut self, federate: FederateHandle) {
        if std::mem::take(&mut self.federate_mut(federate).is_catching_up) {
            self.outbox.tell(federate, Kind::CaughtUp(v1::Nothing {}));
        }
    }

    /// Of the attributes that a federate discovers, those for which their owners may be asked.
    pub(super) fn left_to_owners(
        &self,
        object: ObjectHandle,
        current: &AttributeSet,
    ) -> AttributeSet {
        let kept = &self.objects[object].kept;
        self.reliable_among(object, current).iter().filter(|&it| kept.get(it).is_none()).collect()
    }

    /// A large object goes in several steps. Best-effort values go with the last, whatever their
    /// size, so that they never decide how many reliable callbacks there are.
    fn next_step(&self, object: ObjectHandle, owed: &AttributeSet) -> AttributeSet {
        let (mut step, mut length) = (AttributeSet::default(), 0);
        for value in self.objects[object].kept.among(&self.reliable_among(object, owed)) {
            if length >= PART_BYTES {
                return step;
            }
            length += value.bytes();
            step.insert(value.attribute);
        }
        owed.clone()
    }
}
