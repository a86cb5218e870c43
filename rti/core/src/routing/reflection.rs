//! Keeps valid updates and sends them: the path that has to be fast. Its steps are inlined,
//! since each would otherwise copy the message.

use std::{collections::BTreeSet, time::Duration};

use bytes::Bytes;
use muster_fom::AttributeHandle;
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, callback::Kind},
};

use super::{attributes_of, narrowed};
use crate::{
    Federation,
    attribute_set::AttributeSet,
    services::Sending,
    state::{Carriage, Counted, Selection, View},
};

/// What all the parts of an update have in common.
#[derive(Clone)]
pub(crate) struct Envelope {
    pub(crate) from: FederateHandle,
    pub(crate) tag: Bytes,
    pub(crate) sequence: u64,
    pub(crate) sending: Option<Sending>,
}

impl Envelope {
    pub(crate) fn plain(from: FederateHandle) -> Self {
        Self { from, tag: Bytes::new(), sequence: 0, sending: None }
    }
}

/// Values of one object that travel alike.
struct Part {
    object: ObjectHandle,
    carriage: Carriage,
    values: Vec<v1::Value>,
}

impl Federation {
    pub(crate) fn reflect(
        &mut self,
        object: ObjectHandle,
        values: Vec<v1::Value>,
        envelope: Envelope,
    ) {
        let (sent, mut is_paced) = (attributes_of(&values), false);
        if let Some(carriage) = self.common_carriage(object, &values, &envelope) {
            is_paced = self.reflect_part(Part { object, carriage, values }, &sent, envelope);
        } else {
            for part in self.split(object, values, &envelope) {
                let sent = attributes_of(&part.values);
                is_paced |= self.reflect_part(part, &sent, envelope.clone());
            }
        }
        if is_paced {
            self.pace(&[(object, sent)]);
        }
    }

    /// The same for several objects of one group. If any of it goes in time-stamp order, all does.
    pub(crate) fn reflect_together(
        &mut self,
        mut updates: Vec<v1::ObjectValues>,
        envelope: Envelope,
    ) {
        updates.retain(|update| !update.values.is_empty());
        let is_timed = envelope.sending.is_some();
        if updates.len() < 2 && !is_timed {
            let Some(v1::ObjectValues { object, values }) = updates.pop() else { return };
            return self.reflect(ObjectHandle::from_raw(object), values, envelope);
        }

        let (mut changed, mut parts, mut may_wait) = (Selection::new(), Vec::new(), true);
        for v1::ObjectValues { object, values } in updates {
            let object = ObjectHandle::from_raw(object);
            changed.insert(object, attributes_of(&values));
            for mut part in self.split(object, values, &envelope) {
                part.carriage.prefers_time_order = true;
                parts.push(self.take_in(part, envelope.clone(), &mut may_wait));
            }
        }
        let receivers = match may_wait {
            true => self.followers(&changed, Duration::ZERO),
            false => {
                let audiences =
                    changed.keys().flat_map(|&it| self.objects[it].audience().federates());
                Vec::from_iter(audiences.collect::<BTreeSet<_>>())
            }
        };
        self.reflect_parts(&parts, &receivers, |scope| scope.all.clone());
        if !is_timed {
            self.pace(&Vec::from_iter(changed));
        }
    }

    fn carriage(
        &self,
        object: ObjectHandle,
        envelope: &Envelope,
    ) -> impl Fn(&v1::Value) -> Carriage {
        let carriages = &self.objects[object].carriages;
        let is_ordered = envelope.sending.is_some_and(|it| it.is_ordered);
        move |value| {
            let carriage = carriages.of(&self.model, AttributeHandle::from_raw(value.handle));
            Carriage { prefers_time_order: carriage.prefers_time_order && is_ordered, ..carriage }
        }
    }

    fn common_carriage(
        &self,
        object: ObjectHandle,
        values: &[v1::Value],
        envelope: &Envelope,
    ) -> Option<Carriage> {
        let mut carriages = values.iter().map(self.carriage(object, envelope));
        carriages.next().filter(|&first| carriages.all(|other| other == first))
    }

    fn split(
        &self,
        object: ObjectHandle,
        mut values: Vec<v1::Value>,
        envelope: &Envelope,
    ) -> Vec<Part> {
        let carriage = self.carriage(object, envelope);
        values.sort_by_key(&carriage);
        let part =
            |values: &[_]| Part { object, carriage: carriage(&values[0]), values: values.to_vec() };
        values.chunk_by(|a, b| carriage(a) == carriage(b)).map(part).collect()
    }

    /// Keeps and counts a part, and makes it a reflection. Clears `may_wait` unless those who follow
    /// the object at a rate can be given it later.
    #[inline(always)]
    fn take_in(
        &mut self,
        part: Part,
        envelope: Envelope,
        may_wait: &mut bool,
    ) -> v1::ReflectAttributeValues {
        let (Part { object: handle, carriage, values }, Envelope { from, tag, sequence, sending }) =
            (part, envelope);
        // A best-effort update without a time is never replayed, so it must cause no discovery.
        let is_numbered = !carriage.is_best_effort || sending.is_some();
        if is_numbered && !self.discovering.is_empty() {
            self.discover_early(handle);
        }
        let regions =
            if self.has_watchers { self.regions_of_update(from, handle, &values) } else { None };
        let stamp = self.stamp(sending, carriage.prefers_time_order).map(Box::new);

        let object = &mut self.objects[handle];
        *may_wait &= object.kept.store(&values, &tag, from, &mut self.room) && sending.is_none();
        if is_numbered && !object.owed.is_empty() {
            let sent = attributes_of(&values);
            // Those who follow it at a rate may not get it for a while.
            let scopes = object.owed.keys().map(|&it| &sent & &object.scope_of(it).unpaced());
            let received: Vec<_> = scopes.collect();
            object.owed.values_mut().zip(&received).for_each(|(owed, received)| *owed -= received);
        }
        if let (Some(knower), Some(federate)) =
            (object.knower_mut(from), self.federates.get_mut(&from))
        {
            federate.tally.count(
                Counted::UpdatesSent,
                Some(carriage.transportation),
                knower.class.raw(),
            );
            if !std::mem::replace(&mut knower.has_updated, true) {
                federate.tally.count(Counted::ObjectsUpdated, None, knower.class.raw());
            }
        }
        v1::ReflectAttributeValues {
            object: handle.raw(),
            values,
            tag,
            producer: from.raw(),
            transportation: carriage.transportation.raw(),
            best_effort: carriage.is_best_effort,
            epoch: object.ownership.epoch,
            sequence: if is_numbered { 0 } else { sequence },
            origin: v1::Origin::Update.into(),
            stamp,
            regions,
        }
    }

    /// Returns whether it is left to be sent to those who follow the object at a rate.
    #[inline(always)]
    fn reflect_part(&mut self, part: Part, sent: &AttributeSet, envelope: Envelope) -> bool {
        let (object, from, mut may_wait) = (part.object, envelope.from, true);
        let whole = self.take_in(part, envelope, &mut may_wait);
        for receiver in self.late_subscribers(from) {
            let unwanted = sent - &self.objects[object].scope_of(receiver).all;
            if !unwanted.is_empty() {
                self.hold_unevaluated(
                    receiver,
                    &Kind::ReflectAttributeValues(narrowed(&whole, &unwanted)),
                    None,
                );
            }
        }

        let (views, paced) = self.objects[object].audience().views();
        let views = views.iter().chain(if may_wait { &[] } else { paced });
        let sees_all = |view: &&View| sent.is_subset(&view.attributes);
        for view in
            views.clone().filter(|view| !sees_all(view) && sent.intersects(&view.attributes))
        {
            let part = Kind::ReflectAttributeValues(narrowed(&whole, &view.attributes));
            self.outbox.tell_all(view.federates.iter().copied(), part);
        }
        let receivers = views.filter(sees_all).flat_map(|view| &view.federates).copied();
        self.outbox.tell_all(receivers, Kind::ReflectAttributeValues(whole));
        may_wait && !paced.is_empty()
    }

    fn regions_of_update(
        &self,
        from: FederateHandle,
        object: ObjectHandle,
        values: &[v1::Value],
    ) -> Option<Box<v1::ConveyedRegions>> {
        let (source, sent) =
            (self.objects[object].sources().find(|it| it.federate == from)?, attributes_of(values));
        let regions = source.regions.iter().filter(|(_, placed)| placed.intersects(&sent));
        self.conveyed(regions.map(|(&region, _)| self.regions[region].extent()))
    }
}
