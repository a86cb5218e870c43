//! Regions, what each is used for, and where they lie.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Index,
};

use muster_fom::Model;
use muster_proto::{FederateHandle, ObjectHandle, RegionHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Draft, Extent, region_index::RegionIndex};

#[derive(Serialize, Deserialize)]
pub(crate) struct Region {
    pub(crate) creator: FederateHandle,
    pub(crate) draft: Draft,
    committed: Option<Extent>,
    /// What the indexes list it under, once it has moved. A step within it costs them nothing.
    #[serde(skip)]
    roomier: Option<Extent>,
    /// Those that it is associated with for updates.
    objects: BTreeSet<ObjectHandle>,
    /// At how many classes it is subscribed with.
    subscriptions: usize,
    /// A copy came with an object. It is not counted as its holder's, and ends when it is unused.
    pub(crate) is_copy: bool,
}

impl Region {
    pub(crate) fn committed(&self) -> Option<&Extent> {
        self.committed.as_ref()
    }

    pub(crate) fn extent(&self) -> &Extent {
        self.committed().expect("a region is committed before it is used")
    }

    fn listed(&self) -> &Extent {
        self.roomier.as_ref().unwrap_or_else(|| self.extent())
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = ObjectHandle> {
        self.objects.iter().copied()
    }

    pub(crate) fn is_for_updates(&self) -> bool {
        !self.objects.is_empty()
    }

    pub(crate) fn is_for_subscriptions(&self) -> bool {
        self.subscriptions > 0
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Holdings {
    regions: BTreeSet<RegionHandle>,
    subscriptions: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Regions {
    /// Its order is arbitrary, so nothing may depend on it.
    #[serde(serialize_with = "super::in_order")]
    by_handle: FxHashMap<RegionHandle, Region>,
    by_creator: BTreeMap<FederateHandle, Holdings>,
    created: u64,
    #[serde(skip)]
    for_updates: RegionIndex,
    #[serde(skip)]
    for_subscriptions: RegionIndex,
}

impl Regions {
    pub(crate) fn get(&self, region: RegionHandle) -> Option<&Region> {
        self.by_handle.get(&region)
    }

    /// In no order, so only for people to look at.
    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = (&RegionHandle, &Region)> {
        self.by_handle.iter()
    }

    /// Every update region that overlaps `extent`, and perhaps some more. Their order means nothing.
    pub(crate) fn updates_near(
        &self,
        extent: &Extent,
        model: &Model,
    ) -> impl Iterator<Item = RegionHandle> {
        self.for_updates.near(extent, model).filter(|&it| self[it].extent().meets(extent))
    }

    /// The same for subscriptions. Neither depends on how the regions have moved, which is not saved.
    pub(crate) fn subscriptions_near(
        &self,
        extent: &Extent,
        model: &Model,
    ) -> impl Iterator<Item = RegionHandle> {
        self.for_subscriptions.near(extent, model).filter(|&it| self[it].extent().meets(extent))
    }

    pub(crate) fn issued(&self) -> u64 {
        self.created
    }

    /// Builds what a snapshot leaves out. Handles up to `issued` will not be given.
    pub(crate) fn rebuild(&mut self, issued: u64) {
        self.created = self.created.max(issued);
        for (&handle, region) in BTreeMap::from_iter(&self.by_handle) {
            if region.is_for_updates() {
                self.for_updates.insert(handle, region.listed());
            }
            if region.is_for_subscriptions() {
                self.for_subscriptions.insert(handle, region.listed());
            }
        }
    }

    pub(crate) fn count_of(&self, creator: FederateHandle) -> usize {
        self.by_creator.get(&creator).map_or(0, |holdings| holdings.regions.len())
    }

    pub(crate) fn subscriptions_of(&self, creator: FederateHandle) -> usize {
        self.by_creator.get(&creator).map_or(0, |holdings| holdings.subscriptions)
    }

    pub(crate) fn create(&mut self, creator: FederateHandle, draft: Draft) -> RegionHandle {
        let handle = self.add(creator, draft, false);
        self.by_creator.entry(creator).or_default().regions.insert(handle);
        handle
    }

    /// A region with the same extent as `original`, in which `holder` updates an object.
    pub(crate) fn copy(
        &mut self,
        original: RegionHandle,
        holder: FederateHandle,
        object: ObjectHandle,
    ) -> RegionHandle {
        self.place(&self[original].extent().clone(), holder, object)
    }

    /// The same, from an extent.
    pub(crate) fn place(
        &mut self,
        extent: &Extent,
        holder: FederateHandle,
        object: ObjectHandle,
    ) -> RegionHandle {
        let draft = extent.0.iter().map(|&(dimension, span)| (dimension, Some(span)));
        let handle = self.add(holder, BTreeMap::from_iter(draft).into(), true);
        self.commit(handle);
        self.add_object(handle, object);
        handle
    }

    /// Deletes a region that is no longer in use.
    pub(crate) fn delete(&mut self, handle: RegionHandle) {
        if let Some(region) = self.by_handle.remove(&handle) {
            self.by_creator.entry(region.creator).or_default().regions.remove(&handle);
        }
    }

    /// Deletes a federate's regions, which are no longer in use.
    pub(crate) fn delete_all(&mut self, creator: FederateHandle) {
        for handle in self.by_creator.remove(&creator).unwrap_or_default().regions {
            self.by_handle.remove(&handle);
        }
    }

    pub(crate) fn set_draft(&mut self, handle: RegionHandle, draft: Draft) {
        existing(&mut self.by_handle, handle).draft = draft;
    }

    /// Makes a complete draft the region's extent. Returns the former extent if the region moved.
    pub(crate) fn commit(&mut self, handle: RegionHandle) -> Option<Extent> {
        let region = existing(&mut self.by_handle, handle);
        let spans = region.draft.iter().filter_map(|(dimension, span)| Some((dimension, span?)));
        let before = region.committed.replace(Extent(spans.collect()));
        let before = before.filter(|before| before != region.extent())?;
        if region.roomier.as_ref().is_some_and(|it| it.is_fit_room_for(region.extent())) {
            return Some(before);
        }
        let listed = region.roomier.replace(region.extent().with_headroom(&before));
        for (index, is_used) in [
            (&mut self.for_updates, region.is_for_updates()),
            (&mut self.for_subscriptions, region.is_for_subscriptions()),
        ] {
            if is_used {
                index.remove(handle, listed.as_ref().unwrap_or(&before));
                index.insert(handle, region.listed());
            }
        }
        Some(before)
    }

    pub(crate) fn add_object(&mut self, handle: RegionHandle, object: ObjectHandle) {
        let region = existing(&mut self.by_handle, handle);
        if !region.is_for_updates() {
            self.for_updates.insert(handle, region.listed());
        }
        region.objects.insert(object);
    }

    pub(crate) fn remove_object(&mut self, handle: RegionHandle, object: ObjectHandle) {
        let region = existing(&mut self.by_handle, handle);
        region.objects.remove(&object);
        if !region.is_for_updates() {
            self.for_updates.remove(handle, region.listed());
            self.drop_if_spent(handle);
        }
    }

    pub(crate) fn add_subscription(&mut self, handle: RegionHandle) {
        let region = existing(&mut self.by_handle, handle);
        if !region.is_for_subscriptions() {
            self.for_subscriptions.insert(handle, region.listed());
        }
        region.subscriptions += 1;
        self.by_creator.entry(region.creator).or_default().subscriptions += 1;
    }

    pub(crate) fn remove_subscription(&mut self, handle: RegionHandle) {
        let region = existing(&mut self.by_handle, handle);
        region.subscriptions -= 1;
        self.by_creator.entry(region.creator).or_default().subscriptions -= 1;
        if !region.is_for_subscriptions() {
            self.for_subscriptions.remove(handle, region.listed());
            self.drop_if_spent(handle);
        }
    }

    fn add(&mut self, creator: FederateHandle, draft: Draft, is_copy: bool) -> RegionHandle {
        self.created += 1;
        let handle = RegionHandle::from_raw(self.created);
        let (committed, roomier, objects, subscriptions) = Default::default();
        self.by_handle.insert(
            handle,
            Region { creator, draft, committed, roomier, objects, subscriptions, is_copy },
        );
        handle
    }

    fn drop_if_spent(&mut self, handle: RegionHandle) {
        let region = &self[handle];
        if region.is_copy && !region.is_for_updates() && !region.is_for_subscriptions() {
            self.by_handle.remove(&handle);
        }
    }
}

fn existing(regions: &mut FxHashMap<RegionHandle, Region>, handle: RegionHandle) -> &mut Region {
    regions.get_mut(&handle).expect("a region that is in use is never deleted")
}

impl Index<RegionHandle> for Regions {
    type Output = Region;

    fn index(&self, region: RegionHandle) -> &Region {
        &self.by_handle[&region]
    }
}
