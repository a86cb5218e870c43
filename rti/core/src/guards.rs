//! Checks that several service groups share. They turn raw numbers into handles, or refuse.

use std::collections::BTreeMap;

use muster_fom::{AttributeHandle, DimensionHandle, InteractionClassHandle, ObjectClassHandle};
use muster_proto::{FederateHandle, ObjectHandle, RegionHandle, v1};
use smallvec::SmallVec;

use crate::{Federation, Result, attribute_set::AttributeSet, limits, lineage::Class};

/// The attributes that go with each of several regions.
pub(crate) type RegionAttributes = BTreeMap<RegionHandle, AttributeSet>;

impl Federation {
    pub(crate) fn object_class(&self, raw: u32) -> Result<ObjectClassHandle> {
        let class = ObjectClassHandle::from_raw(raw);
        if self.model.object_class(class).is_none() {
            refuse!(ObjectClassNotDefined, "the model of {} has no object class {raw}", self.name);
        }
        Ok(class)
    }

    pub(crate) fn interaction_class(&self, raw: u32) -> Result<InteractionClassHandle> {
        let class = InteractionClassHandle::from_raw(raw);
        if self.model.interaction_class(class).is_none() {
            let name = &self.name;
            refuse!(
                InteractionClassNotDefined,
                "the model of {name} has no interaction class {raw}"
            );
        }
        Ok(class)
    }

    pub(crate) fn attribute(&self, class: ObjectClassHandle, raw: u32) -> Result<AttributeHandle> {
        let attribute = AttributeHandle::from_raw(raw);
        if !self.model.has_attribute(class, attribute) {
            let (class, name) = (class.path(&self.model), self.attribute_name(attribute));
            refuse!(AttributeNotDefined, "{class} has no attribute {name}");
        }
        Ok(attribute)
    }

    pub(crate) fn attributes(&self, class: ObjectClassHandle, raw: &[u32]) -> Result<AttributeSet> {
        raw.iter().map(|&raw| self.attribute(class, raw)).collect()
    }

    /// An object that `federate` knows, and the class that it knows it by.
    pub(crate) fn known_object(
        &self,
        federate: FederateHandle,
        raw: u64,
    ) -> Result<(ObjectHandle, ObjectClassHandle)> {
        let handle = ObjectHandle::from_raw(raw);
        let object = self.objects.get(handle).filter(|object| !object.is_removed_at(federate));
        match object.and_then(|object| object.knower(federate)) {
            Some(knower) => Ok((handle, knower.class)),
            None => refuse!(
                ObjectInstanceNotKnown,
                "you know no object {raw}: it was deleted, or you have yet to discover it"
            ),
        }
    }

    pub(crate) fn known_attributes(
        &self,
        federate: FederateHandle,
        call: &v1::ObjectAttributes,
    ) -> Result<(ObjectHandle, AttributeSet)> {
        let (object, class) = self.known_object(federate, call.object)?;
        Ok((object, self.attributes(class, &call.attributes)?))
    }

    pub(crate) fn require_owned(
        &self,
        federate: FederateHandle,
        object: ObjectHandle,
        attributes: &AttributeSet,
    ) -> Result {
        let ownership = &self.objects[object].ownership;
        let foreign = attributes - &ownership.held_by(federate);
        if let Some(described) = self.describe_any(object, &foreign) {
            let holding = ownership.holdings.iter().find(|it| it.attributes.intersects(&foreign));
            let owner = self.describe_owner(holding.map(|holding| holding.owner));
            refuse!(AttributeNotOwned, "you do not own {described}; {owner}");
        }
        Ok(())
    }

    pub(crate) fn describe_owner(&self, owner: Option<FederateHandle>) -> String {
        let name = owner.map_or("no one", |owner| &self.federate(owner).member.name);
        format!("{name} does, so acquire ownership first")
    }

    /// Refuses unless `federate` publishes the class, and `attributes` among those of it.
    pub(crate) fn require_published(
        &self,
        federate: FederateHandle,
        class: ObjectClassHandle,
        attributes: &AttributeSet,
    ) -> Result {
        let path = class.path(&self.model);
        let Some(publication) = self.publications.get(class, federate) else {
            refuse!(ObjectClassNotPublished, "publish at least one attribute of {path} first");
        };
        let missing = attributes - &publication.attributes;
        if !missing.is_empty() {
            refuse!(AttributeNotPublished, "publish {} of {path} first", self.list(&missing));
        }
        Ok(())
    }

    pub(crate) fn own_region(&self, federate: FederateHandle, raw: u64) -> Result<RegionHandle> {
        let handle = RegionHandle::from_raw(raw);
        let Some(region) = self.regions.get(handle) else {
            refuse!(InvalidRegion, "there is no region {raw}: it was deleted, or never created");
        };
        if region.creator != federate {
            let creator =
                self.federates.get(&region.creator).map_or("the RTI", |it| &it.member.name);
            refuse!(RegionNotCreatedByThisFederate, "region {raw} is {creator}'s; create your own");
        }
        Ok(handle)
    }

    /// Regions of `federate`'s that have been committed, in order and each once.
    pub(crate) fn usable_regions(
        &self,
        federate: FederateHandle,
        raw: &[u64],
    ) -> Result<Vec<RegionHandle>> {
        limits::REGIONS_IN_A_CALL.admit(raw.len())?;
        let usable = |&raw: &u64| {
            let region = self.own_region(federate, raw)?;
            if self.regions[region].committed().is_none() {
                refuse!(InvalidRegion, "set the ranges of region {raw} and commit it first");
            }
            Ok(region)
        };
        let mut regions = raw.iter().map(usable).collect::<Result<Vec<_>>>()?;
        regions.sort_unstable();
        regions.dedup();
        Ok(regions)
    }

    /// Checks the attributes of all pairs, and returns those that come with a region.
    pub(crate) fn placed_attributes(
        &self,
        class: ObjectClassHandle,
        pairs: &[v1::AttributeRegions],
    ) -> Result<AttributeSet> {
        let mut placed = AttributeSet::default();
        for pair in pairs {
            let attributes = self.attributes(class, &pair.attributes)?;
            if !pair.regions.is_empty() {
                placed |= &attributes;
            }
        }
        Ok(placed)
    }

    pub(crate) fn region_attributes(
        &self,
        federate: FederateHandle,
        class: ObjectClassHandle,
        pairs: &[v1::AttributeRegions],
    ) -> Result<RegionAttributes> {
        limits::REGIONS_IN_A_CALL.admit(pairs.iter().map(|pair| pair.regions.len()).sum())?;
        self.placed_attributes(class, pairs)?;
        let mut regions = RegionAttributes::new();
        for pair in pairs {
            let attributes = self.attributes(class, &pair.attributes)?;
            for region in self.usable_regions(federate, &pair.regions)? {
                *regions.entry(region).or_default() |= &attributes;
            }
        }
        regions.retain(|_, attributes| !attributes.is_empty());
        Ok(regions)
    }

    /// Refuses a region with a dimension that the class does not have.
    pub(crate) fn require_context<'a>(
        &self,
        class: impl Class,
        regions: impl IntoIterator<Item = &'a RegionHandle>,
    ) -> Result {
        let available = class.dimensions(&self.model);
        for &region in regions {
            let mut dimensions = self.regions[region].draft.dimensions();
            if let Some(foreign) = dimensions.find(|it| available.binary_search(it).is_err()) {
                refuse!(
                    InvalidRegionContext,
                    "region {} has the dimension {}, which the model does not give to {}",
                    region.raw(),
                    self.dimension_name(foreign),
                    class.path(&self.model)
                );
            }
        }
        Ok(())
    }

    /// "Spin, Velocity of ball", unless there are no attributes.
    pub(crate) fn describe_any(
        &self,
        object: ObjectHandle,
        attributes: &AttributeSet,
    ) -> Option<String> {
        (!attributes.is_empty())
            .then(|| format!("{} of {}", self.list(attributes), self.objects[object].name))
    }

    pub(crate) fn list(&self, attributes: &AttributeSet) -> String {
        const SHOWN: usize = 5;
        let mut names: Vec<_> =
            attributes.iter().take(SHOWN).map(|attribute| self.attribute_name(attribute)).collect();
        if let more @ 1.. = attributes.iter().skip(SHOWN).count() {
            names.push(format!("and {more} more"));
        }
        names.join(", ")
    }

    pub(crate) fn attribute_name(&self, attribute: AttributeHandle) -> String {
        let known = self.model.attribute(attribute);
        known.map_or_else(|| attribute.raw().to_string(), |known| known.name().into())
    }

    pub(crate) fn dimension_name(&self, dimension: DimensionHandle) -> String {
        let known = self.model.dimension(dimension);
        known.map_or_else(|| dimension.raw().to_string(), |known| known.name().into())
    }
}

/// A handle that has more than one value.
pub(crate) fn repeated_handle(values: &[v1::Value]) -> Option<u32> {
    if values.is_sorted_by(|a, b| a.handle < b.handle) {
        return None;
    }
    let mut handles: SmallVec<[u32; 64]> = values.iter().map(|value| value.handle).collect();
    handles.sort_unstable();
    handles.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
