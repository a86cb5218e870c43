//! Registering and deleting objects.

use muster_fom::ObjectClassHandle;
use muster_proto::{FederateHandle, ObjectHandle, v1};

use crate::{
    Federation, Result, attribute_set::AttributeSet, limits, lineage::Class, routing::Envelope,
    state::Counted,
};

impl Federation {
    pub(crate) fn register(
        &mut self,
        from: FederateHandle,
        call: v1::RegisterObjectInstance,
    ) -> Result<v1::Registered> {
        let class = self.object_class(call.class)?;
        let placed = self.placed_attributes(class, &call.regions)?;
        let supplied = self.valued_attributes(class, &call.values)?;
        self.require_published(from, class, &AttributeSet::union_of([&placed, &supplied]))?;
        let regions = self.region_attributes(from, class, &call.regions)?;
        self.require_context(class, regions.keys())?;
        call.name.iter().try_for_each(|name| self.require_usable_name(from, name))?;
        limits::REGIONS_OF_AN_OBJECT.admit(regions.len())?;
        limits::objects(&self.settings).admit(self.objects.len() + 1)?;

        let name = call.name.as_deref().map(Box::from);
        let object = self.objects.add(class, call.name, from);
        self.names.in_use.extend(name.map(|name| (name, object)));
        let published = self.published(from, class);
        self.acquaint(from, object, class);
        self.objects[object].ownership.grant(from, &published);
        self.federate_mut(from).owned.insert(object);
        self.federate_mut(from).tally.count(Counted::ObjectsRegistered, None, call.class);
        self.reset_carriages(from, object, &published);
        self.associate(from, object, &regions);

        let discovered = self.reroute_without_asking(object);
        self.reflect(object, call.values, Envelope::plain(from));
        self.auto_provide(object, &(&discovered - &supplied));
        Ok(v1::Registered { object: object.raw(), name: self.objects[object].name.to_string() })
    }

    /// Returns whether it went in time-stamp order.
    pub(crate) fn delete(
        &mut self,
        from: FederateHandle,
        call: v1::DeleteObjectInstance,
    ) -> Result<bool> {
        let (object, class) = self.known_object(from, call.object)?;
        self.require_privilege(from, object, class)?;
        let carriage =
            self.objects[object].carriages.of(&self.model, self.model.privilege_to_delete());
        let sending = self.sending(from, call.time.as_ref(), || carriage.prefers_time_order)?;

        let is_ordered = self.note_sent(from, sending, Some(object));
        self.federate_mut(from).tally.count(Counted::ObjectsDeleted, None, class.raw());
        self.remove_object(from, object, call.tag, self.stamp(sending, true));
        Ok(is_ordered)
    }

    pub(crate) fn local_delete(&mut self, from: FederateHandle, call: v1::Object) -> Result {
        let (object, _) = self.known_object(from, call.object)?;
        self.require_not_owning(from, object, None, "divest before you delete it locally")?;
        self.require_not_acquiring(from, object, None, "cancel that before you delete it locally")?;

        self.forget(from, object);
        if self.objects.get(object).is_some() {
            self.reroute_to(object, &[from]);
        }
        Ok(())
    }

    pub(crate) fn may_delete(&self, federate: FederateHandle, object: ObjectHandle) -> bool {
        self.objects[object].ownership.held_by(federate).contains(self.model.privilege_to_delete())
    }

    fn require_privilege(
        &self,
        federate: FederateHandle,
        object: ObjectHandle,
        class: ObjectClassHandle,
    ) -> Result {
        if !self.may_delete(federate, object) {
            refuse!(
                DeletePrivilegeNotHeld,
                "to delete {} {}, acquire its {} first",
                class.path(&self.model),
                self.objects[object].name,
                self.attribute_name(self.model.privilege_to_delete())
            );
        }
        Ok(())
    }
}
