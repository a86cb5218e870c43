//! Asking owners for the current values of attributes.

use std::collections::BTreeMap;

use bytes::Bytes;
use muster_fom::ObjectClassHandle;
use muster_proto::{FederateHandle, ObjectHandle, v1};

use crate::{
    Federation, Result, attribute_set::AttributeSet, guards::RegionAttributes, limits,
    lineage::Class,
};

type Wanted = BTreeMap<ObjectHandle, AttributeSet>;

impl Federation {
    pub(crate) fn request_values(
        &mut self,
        from: FederateHandle,
        call: v1::ObjectAttributes,
    ) -> Result {
        let (object, attributes) = self.known_attributes(from, &call)?;

        self.ask_other_owners(from, object, &attributes, &call.tag);
        Ok(())
    }

    pub(crate) fn request_class_values(
        &mut self,
        from: FederateHandle,
        call: v1::RequestClassAttributeValueUpdate,
    ) -> Result {
        let class = self.object_class(call.class)?;
        let everywhere = self.attributes(class, &call.attributes)?;
        let regions = self.region_attributes(from, class, &call.regions)?;
        self.require_context(class, regions.keys())?;

        let mut wanted = self.wanted_within(class, &regions);
        let somewhere = AttributeSet::union_of(regions.values());
        let is_wanted =
            |unplaced: &AttributeSet| !everywhere.is_empty() || unplaced.intersects(&somewhere);
        for object in self.objects.instances(&self.model, class, is_wanted) {
            let attributes = wanted.entry(object).or_default();
            *attributes |= &everywhere;
            *attributes |= &(&somewhere & self.objects[object].unplaced());
        }
        limits::REPEATED_TAG_BYTES.admit(call.tag.len().saturating_mul(wanted.len()))?;

        for (object, attributes) in wanted {
            if self
                .federate(from)
                .link
                .principal
                .may_receive(&self.model, self.objects[object].class)
            {
                self.ask_other_owners(from, object, &attributes, &call.tag);
            }
        }
        Ok(())
    }

    /// The attributes of instances of `class` that are updated in regions which overlap `regions`.
    fn wanted_within(&self, class: ObjectClassHandle, regions: &RegionAttributes) -> Wanted {
        let mut wanted = Wanted::new();
        for (&region, attributes) in regions {
            let extent = self.regions[region].extent();
            for update in self.regions.updates_near(extent, &self.model) {
                let other = &self.regions[update];
                for handle in other.objects() {
                    let object = &self.objects[handle];
                    if object.class.is_a(class, &self.model)
                        && let Some(owner) = object.knower(other.creator)
                        && extent.overlaps(class, other.extent(), owner.class, &self.model)
                    {
                        let placed =
                            &owner.regions[&update] & &object.ownership.held_by(other.creator);
                        *wanted.entry(handle).or_default() |= &(&placed & attributes);
                    }
                }
            }
        }
        wanted
    }

    fn ask_other_owners(
        &mut self,
        from: FederateHandle,
        object: ObjectHandle,
        attributes: &AttributeSet,
        tag: &Bytes,
    ) {
        let foreign = attributes - &self.objects[object].ownership.held_by(from);
        if !foreign.is_empty() {
            // The answer may be best-effort, and would then pass by a requester who is yet to discover.
            self.discover_early(object);
            self.ask_owners(object, &foreign, tag);
            self.provide_managed(object, &foreign);
        }
    }
}
