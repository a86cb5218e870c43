//! Updating attributes: the path that has to be fast.

use muster_fom::{AttributeHandle, Model, ObjectClassHandle, TransportationHandle};
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, callback::Kind},
};

use crate::{
    Federation, Result, attribute_set::AttributeSet, guards::repeated_handle, state::View,
};

impl Federation {
    pub(crate) fn update(
        &mut self,
        from: FederateHandle,
        call: v1::UpdateAttributeValues,
    ) -> Result {
        if !self.is_plainly_valid(from, &call) {
            let (object, class) = self.known_object(from, call.object)?;
            let attributes = self.valued_attributes(class, &call.values)?;
            self.require_owned(from, object, &attributes)?;
        }

        self.reflect(from, call);
        Ok(())
    }

    pub(super) fn valued_attributes(
        &self,
        class: ObjectClassHandle,
        values: &[v1::Value],
    ) -> Result<AttributeSet> {
        let attributes = values
            .iter()
            .map(|value| self.attribute(class, value.handle))
            .collect::<Result<_>>()?;
        if let Some(raw) = repeated_handle(values) {
            let name = self.attribute_name(AttributeHandle::from_raw(raw));
            refuse!(MalformedMessage, "{name} has two values in one update; give it one");
        }
        Ok(attributes)
    }

    /// Sends a valid update, in one part for each transportation type.
    pub(super) fn reflect(&mut self, from: FederateHandle, mut update: v1::UpdateAttributeValues) {
        let model = &self.model;
        let Some(first) = update.values.first().map(|value| transportation(model, value)) else {
            return;
        };
        if update.values[1..].iter().all(|value| transportation(model, value) == first) {
            return self.reflect_by(first, from, update);
        }

        // Reliable parts go first, since they can bring the discovery that the others rely on.
        let key = |value: &v1::Value| {
            let transportation = transportation(model, value);
            (!is_reliable(model, transportation), transportation)
        };
        let mut values = std::mem::take(&mut update.values);
        values.sort_by_key(key);
        let parts: Vec<_> = values.chunk_by(|a, b| key(a) == key(b)).map(<[_]>::to_vec).collect();
        for values in parts {
            self.reflect(from, v1::UpdateAttributeValues { values, ..update.clone() });
        }
    }

    /// The guards in one look-up: what a federate owns is also known and defined.
    fn is_plainly_valid(&self, from: FederateHandle, call: &v1::UpdateAttributeValues) -> bool {
        let object = self.objects.get(ObjectHandle::from_raw(call.object));
        object.and_then(|object| object.ownership.holding(from)).is_some_and(|holding| {
            call.values.iter().all(|value| holding.attributes.contains(attribute(value)))
                && repeated_handle(&call.values).is_none()
        })
    }

    fn reflect_by(
        &mut self,
        transportation: TransportationHandle,
        from: FederateHandle,
        update: v1::UpdateAttributeValues,
    ) {
        let handle = ObjectHandle::from_raw(update.object);
        let reliable = is_reliable(&self.model, transportation);
        // A best-effort update is never replayed, so it must leave no trace such as a discovery.
        if reliable && !self.discovering.is_empty() {
            self.discover_early(handle);
        }

        let object = &self.objects[handle];
        let sent: AttributeSet = update.values.iter().map(attribute).collect();
        let whole = v1::ReflectAttributeValues {
            object: update.object,
            values: update.values,
            tag: update.tag,
            producer: from.raw(),
            transportation: transportation.raw(),
            best_effort: !reliable,
            epoch: object.ownership.epoch,
            sequence: if reliable { 0 } else { update.sequence },
        };
        let views = object.audience().views();
        let sees_all = |view: &&View| sent.is_subset(&view.attributes);
        for view in views.iter().filter(|view| !sees_all(view) && sent.intersects(&view.attributes))
        {
            let seen =
                whole.values.iter().filter(|value| view.attributes.contains(attribute(value)));
            let part = v1::ReflectAttributeValues {
                values: seen.cloned().collect(),
                tag: whole.tag.clone(),
                ..whole
            };
            self.outbox
                .tell_all(view.federates.iter().copied(), Kind::ReflectAttributeValues(part));
        }
        let receivers = views.iter().filter(sees_all).flat_map(|view| &view.federates).copied();
        self.outbox.tell_all(receivers, Kind::ReflectAttributeValues(whole));
    }
}

fn attribute(value: &v1::Value) -> AttributeHandle {
    AttributeHandle::from_raw(value.handle)
}

fn transportation(model: &Model, value: &v1::Value) -> TransportationHandle {
    model.attribute(attribute(value)).expect("the guards checked the handle").transportation()
}

pub(super) fn is_reliable(model: &Model, transportation: TransportationHandle) -> bool {
    model.transportation(transportation).is_none_or(|known| known.is_reliable())
}
