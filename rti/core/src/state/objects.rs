//! Object instances, and who knows them.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::{Index, IndexMut},
    sync::Arc,
};

use muster_fom::{AttributeHandle, Model, ObjectClassHandle};
use muster_proto::{FederateHandle, ObjectHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Audience, Carriages, Interest, Kept, NO_ONE, Ownership};
use crate::{attribute_set::AttributeSet, guards::RegionAttributes, lineage::Class};

#[derive(Serialize, Deserialize)]
pub(crate) struct Object {
    /// The class that it was registered as.
    pub(crate) class: ObjectClassHandle,
    pub(crate) name: Box<str>,
    pub(crate) registrant: FederateHandle,
    pub(crate) ownership: Ownership,
    /// Sorted by federate. Every owner and every requester is among them.
    pub(crate) knowers: Vec<Knower>,
    pub(crate) kept: Kept,
    /// The attributes whose current values each federate has yet to be sent.
    pub(crate) owed: BTreeMap<FederateHandle, AttributeSet>,
    /// All of its group, in order. They have one owner, or are all left by one.
    pub(crate) links: Option<Arc<[ObjectHandle]>>,
    pub(crate) carriages: Carriages<AttributeHandle>,
    pub(crate) doom: Option<Box<Doom>>,
    #[serde(skip)]
    audience: Audience,
    /// The attributes that their owners update in the default region.
    unplaced: AttributeSet,
}

/// A deletion in time-stamp order, which has yet to reach some knowers or can still be retracted.
#[derive(Serialize, Deserialize)]
pub(crate) struct Doom {
    pub(crate) is_retractable: bool,
    /// The knowers for whom the object is gone.
    pub(crate) removed_at: BTreeSet<FederateHandle>,
}

/// What ties one federate to one object.
#[derive(Serialize, Deserialize)]
pub(crate) struct Knower {
    pub(crate) federate: FederateHandle,
    /// The class that it knows the object by, which never changes.
    pub(crate) class: ObjectClassHandle,
    /// What it reflects.
    scope: Interest,
    /// Its regions for updates. They count for an attribute while it owns that attribute.
    pub(crate) regions: RegionAttributes,
    /// The attributes on offer that it has heard of.
    pub(crate) offered: AttributeSet,
    /// Whether it was last told that the object has left its scope.
    pub(crate) was_left: bool,
    pub(crate) has_updated: bool,
    pub(crate) has_reflected: bool,
}

/// Where some attributes of an object come from: an owner, or the estate of a lost one.
pub(crate) struct Source<'a> {
    pub(crate) federate: FederateHandle,
    pub(crate) class: ObjectClassHandle,
    pub(crate) attributes: &'a AttributeSet,
    pub(crate) regions: &'a RegionAttributes,
}

impl Knower {
    pub(crate) fn scope(&self) -> &Interest {
        &self.scope
    }
}

impl Object {
    fn position(&self, federate: FederateHandle) -> Result<usize, usize> {
        self.knowers.binary_search_by_key(&federate, |knower| knower.federate)
    }

    pub(crate) fn knower(&self, federate: FederateHandle) -> Option<&Knower> {
        self.position(federate).ok().map(|at| &self.knowers[at])
    }

    pub(crate) fn knower_mut(&mut self, federate: FederateHandle) -> Option<&mut Knower> {
        self.position(federate).ok().map(|at| &mut self.knowers[at])
    }

    pub(crate) fn add_knower(&mut self, federate: FederateHandle, class: ObjectClassHandle) {
        if let Err(at) = self.position(federate) {
            let (scope, regions, offered, was_left, has_updated, has_reflected) =
                Default::default();
            if self.knowers.is_empty() {
                // They are large, and where regions filter, few objects have more.
                self.knowers.reserve_exact(2);
            }
            self.knowers.insert(
                at,
                Knower {
                    federate,
                    class,
                    scope,
                    regions,
                    offered,
                    was_left,
                    has_updated,
                    has_reflected,
                },
            );
        }
    }

    pub(crate) fn remove_knower(&mut self, federate: FederateHandle) -> Option<Knower> {
        let knower = self.knowers.remove(self.position(federate).ok()?);
        self.audience.remove(federate, &knower.scope);
        self.owed.remove(&federate);
        self.doom.iter_mut().for_each(|doom| _ = doom.removed_at.remove(&federate));
        self.ownership.unaware.retain(|it| *it != federate);
        Some(knower)
    }

    /// Sets what a knower reflects. Returns what it reflected before, if that differs.
    pub(crate) fn set_scope(
        &mut self,
        federate: FederateHandle,
        scope: &Interest,
    ) -> Option<Interest> {
        let knower = self.knower_mut(federate).filter(|knower| knower.scope != *scope)?;
        let before = mem::replace(&mut knower.scope, scope.clone());
        self.audience.remove(federate, &before);
        self.audience.add(federate, scope);
        Some(before)
    }

    pub(crate) fn is_removed_at(&self, federate: FederateHandle) -> bool {
        self.doom.as_ref().is_some_and(|doom| doom.removed_at.contains(&federate))
    }

    pub(crate) fn scope_of(&self, federate: FederateHandle) -> Interest {
        self.knower(federate).map(|knower| knower.scope.clone()).unwrap_or_default()
    }

    pub(crate) fn stop_reflecting(&mut self, federate: FederateHandle) {
        self.set_scope(federate, &Interest::default());
    }

    pub(crate) fn audience(&self) -> &Audience {
        &self.audience
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        let owners = self.ownership.holdings.iter().filter_map(|holding| {
            let Knower { federate, class, regions, .. } = self.knower(holding.owner)?;
            Some(Source {
                federate: *federate,
                class: *class,
                attributes: &holding.attributes,
                regions,
            })
        });
        owners.chain(self.ownership.estate.iter().map(|estate| Source {
            federate: NO_ONE,
            class: estate.class,
            attributes: &estate.attributes,
            regions: &estate.regions,
        }))
    }

    pub(crate) fn unplaced(&self) -> &AttributeSet {
        &self.unplaced
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Objects {
    /// Its order is arbitrary, so nothing may depend on it.
    #[serde(serialize_with = "super::in_order")]
    by_handle: FxHashMap<ObjectHandle, Object>,
    /// By class and then by unplaced attributes, so that a subscriber with regions finds the objects
    /// that have none without looking at those that do.
    #[serde(skip)]
    shelves: BTreeMap<ObjectClassHandle, BTreeMap<AttributeSet, BTreeSet<ObjectHandle>>>,
    registered: u64,
}

impl Objects {
    pub(crate) fn len(&self) -> usize {
        self.by_handle.len()
    }

    pub(crate) fn get(&self, object: ObjectHandle) -> Option<&Object> {
        self.by_handle.get(&object)
    }

    pub(crate) fn get_mut(&mut self, object: ObjectHandle) -> Option<&mut Object> {
        self.by_handle.get_mut(&object)
    }

    /// An object and those linked to it, in order.
    pub(crate) fn group(&self, object: ObjectHandle) -> SmallVec<[ObjectHandle; 4]> {
        self[object].links.as_deref().map_or_else(|| smallvec![object], SmallVec::from_slice)
    }

    /// The first of an object's group, which stands for all.
    pub(crate) fn lead(&self, object: ObjectHandle) -> ObjectHandle {
        self[object].links.as_ref().map_or(object, |links| links[0])
    }

    /// Makes a group of exactly these objects, which are given in order.
    pub(crate) fn link(&mut self, members: &[ObjectHandle]) {
        let links = (members.len() > 1).then(|| Arc::from(members));
        members.iter().for_each(|&member| self[member].links.clone_from(&links));
    }

    /// Adds an object that no one knows or owns yet.
    pub(crate) fn add(
        &mut self,
        class: ObjectClassHandle,
        name: Option<String>,
        registrant: FederateHandle,
    ) -> ObjectHandle {
        self.registered += 1;
        let handle = ObjectHandle::from_raw(self.registered);
        // Federates cannot reserve a name that begins with "HLA".
        self.insert(
            handle,
            class,
            name.unwrap_or_else(|| format!("HLAobject{}", handle.raw())),
            registrant,
        );
        handle
    }

    /// The same, under a handle that `add` never gives.
    pub(crate) fn insert(
        &mut self,
        handle: ObjectHandle,
        class: ObjectClassHandle,
        name: String,
        registrant: FederateHandle,
    ) {
        let (ownership, knowers, kept, owed, links, carriages, doom, audience, unplaced) =
            Default::default();
        let object = Object {
            class,
            name: name.into(),
            registrant,
            ownership,
            knowers,
            kept,
            owed,
            links,
            carriages,
            doom,
            audience,
            unplaced,
        };
        self.shelve(handle, class, AttributeSet::default());
        self.by_handle.insert(handle, object);
    }

    pub(crate) fn issued(&self) -> u64 {
        self.registered
    }

    /// Builds what a snapshot leaves out. Handles up to `issued` will not be given.
    pub(crate) fn rebuild(&mut self, issued: u64) {
        self.registered = self.registered.max(issued);
        for (&handle, object) in &mut self.by_handle {
            object.knowers.iter().for_each(|it| object.audience.add(it.federate, &it.scope));
            let shelves = self.shelves.entry(object.class).or_default();
            shelves.entry(object.unplaced.clone()).or_default().insert(handle);
        }
    }

    /// In no fixed order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ObjectHandle, &Object)> {
        self.by_handle.iter().map(|(&handle, object)| (handle, object))
    }

    pub(crate) fn kept_bytes(&self) -> usize {
        self.by_handle.values().map(|object| object.kept.bytes()).sum()
    }

    pub(crate) fn remove(&mut self, handle: ObjectHandle) -> Option<Object> {
        let object = self.by_handle.remove(&handle)?;
        self.unshelve(handle, object.class, &object.unplaced);
        Some(object)
    }

    /// Works out `unplaced` again, after a change of owners or of their regions.
    pub(crate) fn reshelve(&mut self, handle: ObjectHandle) {
        let object = &mut self[handle];
        let mut unplaced = AttributeSet::default();
        for source in object.sources() {
            unplaced |= &(source.attributes - &AttributeSet::union_of(source.regions.values()));
        }
        if unplaced != object.unplaced {
            let (class, before) =
                (object.class, mem::replace(&mut object.unplaced, unplaced.clone()));
            self.unshelve(handle, class, &before);
            self.shelve(handle, class, unplaced);
        }
    }

    /// The instances of a class and its subclasses whose unplaced attributes pass a test.
    pub(crate) fn instances(
        &self,
        model: &Model,
        class: ObjectClassHandle,
        unplaced: impl Fn(&AttributeSet) -> bool,
    ) -> BTreeSet<ObjectHandle> {
        let shelves = class.family(model).into_iter().filter_map(|class| self.shelves.get(&class));
        let chosen = shelves.flatten().filter(|(attributes, _)| unplaced(attributes));
        chosen.flat_map(|(_, objects)| objects).copied().collect()
    }

    /// The instances of each class, in several sets.
    pub(crate) fn by_class(
        &self,
    ) -> impl Iterator<Item = (ObjectClassHandle, &BTreeSet<ObjectHandle>)> {
        self.shelves.iter().flat_map(|(&class, sets)| sets.values().map(move |it| (class, it)))
    }

    fn shelve(&mut self, handle: ObjectHandle, class: ObjectClassHandle, unplaced: AttributeSet) {
        self.shelves.entry(class).or_default().entry(unplaced).or_default().insert(handle);
    }

    fn unshelve(
        &mut self,
        handle: ObjectHandle,
        class: ObjectClassHandle,
        unplaced: &AttributeSet,
    ) {
        let shelves = self.shelves.entry(class).or_default();
        if shelves.get_mut(unplaced).is_some_and(|shelf| shelf.remove(&handle) && shelf.is_empty())
        {
            shelves.remove(unplaced);
        }
    }
}

impl Index<ObjectHandle> for Objects {
    type Output = Object;

    fn index(&self, object: ObjectHandle) -> &Object {
        &self.by_handle[&object]
    }
}

impl IndexMut<ObjectHandle> for Objects {
    fn index_mut(&mut self, object: ObjectHandle) -> &mut Object {
        self.get_mut(object).expect("nothing refers to a deleted object")
    }
}
