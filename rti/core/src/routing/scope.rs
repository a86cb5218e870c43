//! Which attributes of an object each federate reflects.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use muster_fom::{Model, ObjectClassHandle};
use muster_proto::{FederateHandle, ObjectHandle, RegionHandle, v1::callback::Kind};
use smallvec::SmallVec;

use crate::{
    Federation,
    attribute_set::AttributeSet,
    lineage::Class,
    state::{Extent, Interest, Object, Subscription},
};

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
        let object = &self.objects[handle];
        let subscribers = self.subscriptions.federates_above(&self.model, object.class);
        let mut subscribers: SmallVec<[_; 16]> = subscribers.collect();
        subscribers.sort_unstable();
        subscribers.dedup();
        self.rescope(handle, &subscribers)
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
                let index = &self.regions.for_subscriptions;
                let others =
                    index.near(before, model).chain(index.near(after, model)).filter(crossed);
                let subscribers: BTreeSet<_> =
                    others.map(|other| self.regions[other].creator).collect();
                if !subscribers.is_empty() {
                    for object in region.objects() {
                        audiences.entry(object).or_default().extend(&subscribers);
                    }
                }
            }
            if region.is_for_subscriptions() {
                let index = &self.regions.for_updates;
                passed.extend(
                    index.near(before, model).chain(index.near(after, model)).filter(crossed),
                );
            }
        }
        let passed = passed.into_iter().flat_map(|region| self.regions[region].objects()).collect();
        for (object, subscribers) in audiences {
            self.reroute_to(object, &Vec::from_iter(subscribers));
        }
        self.review(mover, passed);
    }

    /// A class can gain a dimension, whose default range then bears on overlaps.
    pub(crate) fn reroute_after_extension(&mut self, former: &Model) {
        let mut objects = BTreeSet::new();
        for class in former.object_classes() {
            if class.dimensions() != class.handle().dimensions(&self.model) {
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
        self.federate(federate).principal.may_receive(&self.model, class).then_some(closest)
    }

    /// Tells federates of discoveries and changes of scope. Returns the attributes discovered.
    fn rescope(&mut self, handle: ObjectHandle, federates: &[FederateHandle]) -> AttributeSet {
        let prospects = self.prospects(&self.objects[handle], federates);
        let mut discoverers = BTreeMap::<_, Vec<_>>::new();
        let mut discovered = AttributeSet::default();
        for Prospect { federate, class, scope } in &prospects {
            if !scope.is_empty() && self.objects[handle].knower(*federate).is_none() {
                discoverers.entry(*class).or_default().push(*federate);
                discovered |= &scope.all;
            }
        }
        for (&class, federates) in &discoverers {
            self.discover(handle, class, federates);
        }

        for Prospect { federate, scope, .. } in prospects {
            let Some(before) = self.objects[handle].set_scope(federate, &scope) else { continue };
            if self.federate(federate).switches.attribute_scope {
                let (left, entered) = (&before.all - &scope.all, &scope.all - &before.all);
                let tag = Bytes::new();
                self.outbox.tell_about(federate, Kind::AttributesOutOfScope, handle, &left, &tag);
                self.outbox.tell_about(federate, Kind::AttributesInScope, handle, &entered, &tag);
            }
        }
        self.advise_owners(handle);
        discoverers.into_values().flatten().for_each(|federate| self.offer_to(handle, federate));
        discovered
    }

    fn prospects(&self, object: &Object, federates: &[FederateHandle]) -> SmallVec<[Prospect; 2]> {
        let owned = object.ownership.owned();
        let mut prospects = SmallVec::<[Prospect; 2]>::new();
        let mut has_regions = false;
        for &federate in federates {
            let (class, subscription) = match object.knower(federate) {
                Some(knower) => (knower.class, self.subscriptions.get(knower.class, federate)),
                None => match self.discovering_subscription(federate, object.class) {
                    Some((class, subscription)) => (class, Some(subscription)),
                    None => continue,
                },
            };
            let mut scope = Interest::default();
            if let Some(subscription) = subscription {
                // The default region, on either side, overlaps every other.
                scope.include(&subscription.everywhere, &owned);
                scope.include(subscription.somewhere(), object.unplaced());
                scope.remove(&object.ownership.held_by(federate));
                has_regions |= subscription.regions().next().is_some();
            }
            prospects.push(Prospect { federate, class, scope });
        }
        if has_regions {
            self.widen_by_overlaps(object, &mut prospects);
        }
        prospects
    }

    fn widen_by_overlaps(&self, object: &Object, prospects: &mut [Prospect]) {
        for (owner, owned) in object.owners() {
            for (&update, associated) in &owner.regions {
                let placed = associated & owned;
                let extent = self.regions[update].extent();
                for handle in self.regions.for_subscriptions.near(extent, &self.model) {
                    let other = &self.regions[handle];
                    let subscriber = other.creator;
                    if subscriber != owner.federate
                        && let Ok(at) =
                            prospects.binary_search_by_key(&subscriber, |it| it.federate)
                        && let Prospect { class, scope, .. } = &mut prospects[at]
                        && let Some(subscription) = self.subscriptions.get(*class, subscriber)
                        && let Some(interest) = subscription.within(handle)
                        && extent.overlaps(owner.class, other.extent(), *class, &self.model)
                    {
                        scope.include(interest, &placed);
                    }
                }
            }
        }
    }
}
