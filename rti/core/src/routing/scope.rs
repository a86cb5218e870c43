//! Which attributes of an object each federate reflects.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use muster_fom::{DimensionHandle, Model, ObjectClassHandle};
use muster_proto::{
    FederateHandle, ObjectHandle, RegionHandle,
    v1::{self, callback::Kind},
};
use smallvec::SmallVec;

use crate::{
    Federation,
    attribute_set::AttributeSet,
    lineage::Class,
    state::{Extent, Interest, Object, Outline, Source, Subscription},
};

/// So few regions are tried one by one, since the index also yields those of every other federate.
const FEW_REGIONS: usize = 16;

/// A federate that knows an object or might discover it.
struct Prospect {
    federate: FederateHandle,
    /// The class that it knows the object by, or would discover it as.
    class: ObjectClassHandle,
    scope: Interest,
}

impl Federation {
    /// Routes an object afresh, after a change of its owners or their regions.
    pub(crate) fn reroute(&mut self, object: ObjectHandle) {
        let discovered = self.reroute_without_asking(object);
        self.auto_provide(object, &discovered);
    }

    /// As `reroute`, but returns the attributes that were discovered instead of asking for them.
    pub(crate) fn reroute_without_asking(&mut self, handle: ObjectHandle) -> AttributeSet {
        self.objects.reshelve(handle);
        self.rescope(handle, &self.concerned_with(&self.objects[handle]))
    }

    /// Routes an object afresh to some federates, which are given in order.
    pub(crate) fn reroute_to(&mut self, object: ObjectHandle, federates: &[FederateHandle]) {
        let discovered = self.rescope(object, federates);
        self.auto_provide(object, &discovered);
    }

    /// Follows regions of `mover`'s that have all been committed. Each comes with its former extent.
    pub(crate) fn reroute_after_moves(
        &mut self,
        mover: FederateHandle,
        moves: &[(RegionHandle, Extent)],
    ) {
        let mut audiences = BTreeMap::<ObjectHandle, BTreeSet<FederateHandle>>::new();
        let mut passed = BTreeSet::new();
        for (handle, before) in moves {
            let (region, model) = (&self.regions[*handle], &self.model);
            let after = region.extent();
            let crossed = |&other: &RegionHandle| {
                let other = &self.regions[other];
                other.creator != mover && before.crosses(after, other.extent(), model)
            };
            if region.is_for_updates() {
                let near = |extent| self.regions.subscriptions_near(extent, model);
                let others = near(before).chain(near(after)).filter(crossed);
                let subscribers: BTreeSet<_> =
                    others.map(|other| self.regions[other].creator).collect();
                if !subscribers.is_empty() {
                    for object in region.objects() {
                        audiences.entry(object).or_default().extend(&subscribers);
                    }
                }
            }
            if region.is_for_subscriptions() {
                let near = |extent| self.regions.updates_near(extent, model);
                passed.extend(near(before).chain(near(after)).filter(crossed));
            }
        }
        let passed = passed.into_iter().flat_map(|region| self.regions[region].objects()).collect();
        for (object, subscribers) in audiences {
            self.reroute_to(object, &Vec::from_iter(subscribers));
        }
        self.review(mover, passed);
    }

    /// A class can gain a dimension, and a dimension a default range. Either bears on overlaps.
    pub(crate) fn reroute_after_extension(&mut self, former: &Model) {
        let has_new_default = |&dimension: &DimensionHandle| {
            let default_in = |model: &Model| model.dimension(dimension)?.default_range();
            default_in(former) != default_in(&self.model)
        };
        let mut objects = BTreeSet::new();
        for class in former.object_classes() {
            let dimensions = class.handle().dimensions(&self.model);
            if dimensions != class.dimensions() || dimensions.iter().any(has_new_default) {
                objects.extend(self.objects.instances(&self.model, class.handle(), |_| true));
            }
        }
        objects.into_iter().for_each(|object| self.reroute(object));
    }

    /// The subscription by which `federate` would discover an instance of `class`, and its class.
    pub(super) fn discovering_subscription(
        &self,
        federate: FederateHandle,
        class: ObjectClassHandle,
    ) -> Option<(ObjectClassHandle, &Subscription)> {
        let closest = self.subscriptions.closest(&self.model, class, federate)?;
        self.federate(federate).link.principal.may_receive(&self.model, class).then_some(closest)
    }

    /// All who have some of the object in scope or now might, in order.
    pub(crate) fn concerned_with(&self, object: &Object) -> SmallVec<[FederateHandle; 16]> {
        let mut concerned: SmallVec<_> = object.audience().federates().collect();
        let owned = object.ownership.present();
        let meets_by_default = |it: &Outline| {
            it.everywhere.all.intersects(&owned) || it.somewhere.all.intersects(object.unplaced())
        };
        concerned.extend(self.subscribers.above(&self.model, object.class, meets_by_default));
        for &update in object.sources().flat_map(|source| source.regions.keys()) {
            let extent = self.regions[update].extent();
            let near = self.regions.subscriptions_near(extent, &self.model);
            concerned.extend(near.map(|region| self.regions[region].creator));
        }
        concerned.sort_unstable();
        concerned.dedup();
        concerned
    }

    /// Tells federates of discoveries and changes of scope. Returns the attributes discovered.
    fn rescope(&mut self, handle: ObjectHandle, federates: &[FederateHandle]) -> AttributeSet {
        self.direct.doubt(v1::Subject::object(handle.raw()));
        let prospects = self.prospects(&self.objects[handle], federates);
        let mut discoverers = SmallVec::<[(ObjectClassHandle, FederateHandle); 4]>::new();
        let mut discovered = AttributeSet::default();
        for Prospect { federate, class, scope } in &prospects {
            if !scope.is_empty() && self.objects[handle].knower(*federate).is_none() {
                discoverers.push((*class, *federate));
                discovered |= &(&scope.all - &scope.current);
                discovered |= &self.left_to_owners(handle, &scope.current);
            }
        }
        discoverers.sort_unstable();
        for alike in discoverers.chunk_by(|one, other| one.0 == other.0) {
            let federates = SmallVec::<[_; 4]>::from_iter(alike.iter().map(|it| it.1));
            self.discover(handle, alike[0].0, &federates);
        }

        for Prospect { federate, scope, .. } in &prospects {
            self.change_scope(handle, *federate, scope);
        }
        self.advise_owners(handle);
        discoverers.into_iter().for_each(|(_, federate)| self.offer_to(handle, federate));
        discovered
    }

    fn change_scope(&mut self, handle: ObjectHandle, federate: FederateHandle, scope: &Interest) {
        let Some(knower) = self.objects[handle].knower(federate) else { return };
        if !knower.scope().paces().is_empty() && knower.scope().paces() != scope.paces() {
            self.send_held_values_to(federate, handle);
        }
        let Some(before) = self.objects[handle].set_scope(federate, scope) else { return };
        if self.federate(federate).switches.attribute_scope {
            let (left, entered) = (&before.all - &scope.all, &scope.all - &before.all);
            let tag = Bytes::new();
            self.outbox.tell_about(federate, Kind::AttributesOutOfScope, handle, &left, &tag);
            self.outbox.tell_about(federate, Kind::AttributesInScope, handle, &entered, &tag);
        }
        self.tell_presence(handle, federate, !before.current.is_empty());
        let has_missed = self.federate_mut(federate).missed.remove(&handle);
        self.owe(
            federate,
            handle,
            &(if has_missed { &scope.all } else { &scope.current } - &before.current),
        );
    }

    /// Tells a federate that an object has left its scope, if it `follows` that, or has returned.
    /// What it owns is never out of its sight.
    pub(super) fn tell_presence(
        &mut self,
        handle: ObjectHandle,
        federate: FederateHandle,
        follows: bool,
    ) {
        let object = &mut self.objects[handle];
        let (owns, is_removed) =
            (object.ownership.holding(federate).is_some(), object.is_removed_at(federate));
        let Some(knower) = object.knower_mut(federate) else { return };
        let is_absent = !owns && knower.scope().is_empty();
        if is_absent != knower.was_left && !is_removed && (follows || !is_absent) {
            knower.was_left = is_absent;
            let news = if is_absent { Kind::LeftScope } else { Kind::ReturnedToScope };
            self.outbox.tell(federate, news(v1::Object { object: handle.raw() }));
        }
    }

    /// The same for a federate that has given attributes up, and may have had none in scope.
    pub(super) fn tell_former_owner(&mut self, object: ObjectHandle, federate: FederateHandle) {
        let class = self.objects[object].knower(federate).map(|knower| knower.class);
        let subscription = class.and_then(|class| self.subscriptions.get(class, federate));
        if subscription.is_some_and(|it| !it.somewhere().current.is_empty()) {
            self.tell_presence(object, federate, true);
        }
    }

    fn prospects(&self, object: &Object, federates: &[FederateHandle]) -> SmallVec<[Prospect; 2]> {
        let owned = object.ownership.present();
        let is_on = !self.switched_off.objects.covers(&self.model, object.class);
        let mut prospects = SmallVec::<[Prospect; 2]>::new();
        let mut regions = SmallVec::<[_; FEW_REGIONS + 1]>::new();
        for &federate in federates.iter().filter(|&&it| !object.is_removed_at(it)) {
            let (class, subscription) = match object.knower(federate) {
                None if object.doom.is_some() => continue,
                Some(knower) => (knower.class, self.subscriptions.get(knower.class, federate)),
                None => match self.discovering_subscription(federate, object.class) {
                    Some((class, subscription)) => (class, Some(subscription)),
                    None => continue,
                },
            };
            let mut scope = Interest::default();
            if let Some(subscription) = subscription.filter(|_| is_on) {
                // The default region, on either side, overlaps every other.
                scope.include(&subscription.everywhere, &owned);
                scope.include(subscription.somewhere(), object.unplaced());
                scope.remove(&object.ownership.held_by(federate));
                regions.extend(subscription.regions().take(FEW_REGIONS + 1 - regions.len()));
            }
            prospects.push(Prospect { federate, class, scope });
        }
        for source in object.sources().filter(|_| is_on) {
            for (&update, associated) in source.regions {
                let (extent, placed) =
                    (self.regions[update].extent(), associated & source.attributes);
                let widen = |region| self.widen(&mut prospects, region, &source, extent, &placed);
                if regions.len() <= FEW_REGIONS {
                    regions.iter().copied().for_each(widen);
                } else {
                    self.regions.subscriptions_near(extent, &self.model).for_each(widen);
                }
            }
        }
        prospects
    }

    /// Adds what a prospect wants in `region`, if `owner` updates it in an extent that overlaps.
    fn widen(
        &self,
        prospects: &mut [Prospect],
        region: RegionHandle,
        owner: &Source<'_>,
        extent: &Extent,
        placed: &AttributeSet,
    ) {
        let (subscriber, wanted) = (self.regions[region].creator, self.regions[region].extent());
        if subscriber != owner.federate
            && let Ok(at) = prospects.binary_search_by_key(&subscriber, |it| it.federate)
            && let Prospect { class, scope, .. } = &mut prospects[at]
            && extent.overlaps(owner.class, wanted, *class, &self.model)
            && let Some(subscription) = self.subscriptions.get(*class, subscriber)
            && let Some(interest) = subscription.within(region)
        {
            scope.include(interest, placed);
        }
    }
}
