//! Subscribing to object and interaction classes, everywhere or in regions.

use std::collections::{BTreeMap, BTreeSet};

use muster_fom::{InteractionClassHandle, ObjectClassHandle};
use muster_proto::{FederateHandle, ObjectHandle, RegionHandle, v1};

use super::detail::Terms;
use crate::{
    Federation, Result,
    attribute_set::AttributeSet,
    limits,
    lineage::Class,
    state::{Extent, InteractionSubscription, Interest, Mode, Outline, Regions, Subscription},
};

impl Federation {
    pub(crate) fn subscribe_attributes(
        &mut self,
        from: FederateHandle,
        call: v1::SubscribeObjectClassAttributes,
    ) -> Result {
        let terms = self.terms(call.passive, call.detail)?;
        let class = self.object_class(call.class)?;
        let attributes = self.attributes(class, &call.attributes)?;
        self.federate(from).link.principal.authorize_subscribing(&self.model, class)?;

        let interest = self.interest(&attributes, &terms);
        self.resubscribe(from, class, |subscription, _| {
            subscription.everywhere.amend(&interest);
            Vec::new()
        });
        self.begin_catching_up(from, &terms);
        Ok(())
    }

    pub(crate) fn unsubscribe_attributes(
        &mut self,
        from: FederateHandle,
        call: v1::ClassAttributes,
    ) -> Result {
        let class = self.object_class(call.class)?;
        let attributes = self.attributes(class, &call.attributes)?;

        self.resubscribe(from, class, |subscription, _| {
            subscription.everywhere.remove(&attributes);
            Vec::new()
        });
        Ok(())
    }

    pub(crate) fn unsubscribe_class(&mut self, from: FederateHandle, call: v1::Class) -> Result {
        let class = self.object_class(call.class)?;

        self.resubscribe(from, class, |subscription, _| {
            subscription.everywhere = Interest::default();
            Vec::new()
        });
        Ok(())
    }

    pub(crate) fn subscribe_attributes_in_regions(
        &mut self,
        from: FederateHandle,
        call: v1::ClassAttributeRegions,
    ) -> Result {
        let terms = self.terms(call.passive, call.detail)?;
        let class = self.object_class(call.class)?;
        let wanted = self.region_attributes(from, class, &call.regions)?;
        self.require_context(class, wanted.keys())?;
        self.federate(from).link.principal.authorize_subscribing(&self.model, class)?;
        let current = self.subscriptions.get(class, from);
        let new =
            wanted.keys().filter(|&&region| current.and_then(|it| it.within(region)).is_none());
        limits::SUBSCRIBED_REGIONS.admit(self.regions.subscriptions_of(from) + new.count())?;

        let wanted =
            wanted.iter().map(|(&it, wanted)| (it, self.interest(wanted, &terms))).collect();
        self.resubscribe_in(from, class, &wanted, Interest::amend);
        self.begin_catching_up(from, &terms);
        Ok(())
    }

    pub(crate) fn unsubscribe_attributes_in_regions(
        &mut self,
        from: FederateHandle,
        call: v1::ClassAttributeRegions,
    ) -> Result {
        let class = self.object_class(call.class)?;
        let unwanted = self.region_attributes(from, class, &call.regions)?;

        self.resubscribe_in(from, class, &unwanted, Interest::remove);
        Ok(())
    }

    pub(crate) fn subscribe_interaction(
        &mut self,
        from: FederateHandle,
        call: v1::SubscribeInteractionClass,
    ) -> Result {
        let class = self.interaction_class(call.class)?;
        self.require_not_reported_to_itself(from, class)?;
        self.federate(from).link.principal.authorize_subscribing(&self.model, class)?;

        let mode = Mode::passive_if(call.passive);
        self.resubscribe_interaction(from, class, |subscription, _| {
            subscription.everywhere = Some(mode)
        });
        Ok(())
    }

    pub(crate) fn unsubscribe_interaction(
        &mut self,
        from: FederateHandle,
        call: v1::Class,
    ) -> Result {
        let class = self.interaction_class(call.class)?;

        self.resubscribe_interaction(from, class, |subscription, _| subscription.everywhere = None);
        Ok(())
    }

    pub(crate) fn subscribe_interaction_in_regions(
        &mut self,
        from: FederateHandle,
        call: v1::ClassRegions,
    ) -> Result {
        let class = self.interaction_class(call.class)?;
        let wanted = self.usable_regions(from, &call.regions)?;
        self.require_context(class, &wanted)?;
        self.require_not_reported_to_itself(from, class)?;
        self.federate(from).link.principal.authorize_subscribing(&self.model, class)?;
        let current = self.interaction_subscriptions.get(class, from);
        let new =
            wanted.iter().filter(|region| !current.is_some_and(|it| it.regions.contains(region)));
        limits::SUBSCRIBED_REGIONS.admit(self.regions.subscriptions_of(from) + new.count())?;

        self.resubscribe_interaction(from, class, |subscription, regions| {
            for region in wanted {
                if subscription.regions.insert(region) {
                    regions.add_subscription(region);
                }
                match Mode::passive_if(call.passive) {
                    Mode::Active => subscription.active_regions.insert(region),
                    Mode::Passive => subscription.active_regions.remove(&region),
                };
            }
        });
        Ok(())
    }

    pub(crate) fn unsubscribe_interaction_in_regions(
        &mut self,
        from: FederateHandle,
        call: v1::ClassRegions,
    ) -> Result {
        let class = self.interaction_class(call.class)?;
        let unwanted = self.usable_regions(from, &call.regions)?;

        self.resubscribe_interaction(from, class, |subscription, regions| {
            for region in unwanted {
                if subscription.regions.remove(&region) {
                    regions.remove_subscription(region);
                }
                subscription.active_regions.remove(&region);
            }
        });
        Ok(())
    }

    /// Ends the subscriptions of a federate that is leaving. Its objects are left to the caller.
    pub(super) fn drop_subscriptions(&mut self, federate: FederateHandle) {
        let object_classes = self.subscriptions.classes_of(federate);
        let interaction_classes = self.interaction_subscriptions.classes_of(federate);
        let mut regions = Vec::new();
        for &class in &object_classes {
            let subscription = self.subscriptions.remove(class, federate).unwrap_or_default();
            self.subscribers.remove(class, federate, &Outline::of(&subscription));
            regions.extend(subscription.regions());
        }
        for &class in &interaction_classes {
            self.active_receivers.remove(class, federate);
            regions.extend(
                self.interaction_subscriptions.remove(class, federate).unwrap_or_default().regions,
            );
        }
        regions.into_iter().for_each(|region| self.regions.remove_subscription(region));
        for class in object_classes {
            self.advise_registrants(class);
            if !self.model.switches().advisories_use_known_class() {
                self.objects
                    .instances(&self.model, class, |_| true)
                    .into_iter()
                    .for_each(|it| self.advise_owners(it));
            }
        }
        interaction_classes.into_iter().for_each(|class| self.reroute_interactions(class));
    }

    fn begin_catching_up(&mut self, federate: FederateHandle, terms: &Terms) {
        if terms.wants_current {
            self.federate_mut(federate).is_catching_up = true;
            self.newly_owed.insert(federate);
        }
    }

    fn resubscribe_in<Change>(
        &mut self,
        federate: FederateHandle,
        class: ObjectClassHandle,
        changes: &BTreeMap<RegionHandle, Change>,
        change: impl Fn(&mut Interest, &Change),
    ) {
        self.resubscribe(federate, class, |subscription, regions| {
            let mut changed = Vec::new();
            for (&region, attributes) in changes {
                let mut after = subscription.within(region).cloned().unwrap_or_default();
                change(&mut after, attributes);
                let before = subscription.replace_within(region, after.clone());
                changed.extend((before != after).then(|| regions[region].extent().clone()));
                match (before.is_empty(), after.is_empty()) {
                    (true, false) => regions.add_subscription(region),
                    (false, true) => regions.remove_subscription(region),
                    _ => {}
                }
            }
            changed
        });
    }

    /// Applies `change`, which returns the extents that it touched, and follows it through.
    fn resubscribe(
        &mut self,
        federate: FederateHandle,
        class: ObjectClassHandle,
        change: impl FnOnce(&mut Subscription, &mut Regions) -> Vec<Extent>,
    ) {
        self.reveal_management(class);
        let subscription = self.subscriptions.entry(class, federate);
        let before = Outline::of(subscription);
        let changed_regions = change(subscription, &mut self.regions);
        subscription.sum_up();
        let after = Outline::of(subscription);
        if after != before {
            self.subscribers.remove(class, federate, &before);
            self.subscribers.insert(class, federate, &after);
        }
        let mut concerns_all = after.everywhere != before.everywhere;
        let (before, after) = (before.somewhere, after.somewhere);
        if subscription.is_empty() {
            self.subscriptions.remove(class, federate);
            // What it has yet to discover now falls to its subscription of a superclass.
            concerns_all |= !before.is_empty()
                && self.subscriptions.closest(&self.model, class, federate).is_some();
        }

        let mut objects = self.instances_near(class, &changed_regions);
        if concerns_all {
            objects = self.objects.instances(&self.model, class, |_| true);
        } else if after != before {
            let concerned = AttributeSet::union_of([&before.all, &after.all]);
            objects
                .extend(self.objects.instances(&self.model, class, |it| it.intersects(&concerned)));
        }
        if after != before {
            self.advise_registrants(class);
        }
        self.review(federate, objects);
    }

    fn instances_near(
        &self,
        class: ObjectClassHandle,
        extents: &[Extent],
    ) -> BTreeSet<ObjectHandle> {
        // Inserted one by one, since collecting would first hold every repetition.
        let mut nearby = BTreeSet::new();
        for extent in extents {
            nearby.extend(self.regions.updates_near(extent, &self.model));
        }
        let objects = nearby.into_iter().flat_map(|region| self.regions[region].objects());
        objects.filter(|&object| self.objects[object].class.is_a(class, &self.model)).collect()
    }

    pub(super) fn advise_registrants(&mut self, subscribed: ObjectClassHandle) {
        for (class, publisher) in self.publications.below(&self.model, subscribed) {
            self.advise_registration(class, publisher);
        }
    }

    fn resubscribe_interaction(
        &mut self,
        federate: FederateHandle,
        class: InteractionClassHandle,
        change: impl FnOnce(&mut InteractionSubscription, &mut Regions),
    ) {
        let outline = |it: &InteractionSubscription| (it.everywhere, it.is_empty(), it.is_active());
        let subscription = self.interaction_subscriptions.entry(class, federate);
        let before = outline(subscription);
        change(subscription, &mut self.regions);
        let after = outline(subscription);
        if subscription.is_active() {
            self.active_receivers.entry(class, federate);
        } else {
            self.active_receivers.remove(class, federate);
        }
        if subscription.is_empty() {
            self.interaction_subscriptions.remove(class, federate);
        }
        if after != before {
            self.reroute_interactions(class);
        }
    }

    pub(super) fn reroute_interactions(&mut self, subscribed: InteractionClassHandle) {
        for class in subscribed.family(&self.model) {
            self.interaction_routes.remove(&class);
            self.direct.doubt(v1::Subject::interactions(class.raw()));
        }
        for (class, publisher) in self.interaction_publications.below(&self.model, subscribed) {
            self.advise_sending(class, publisher);
        }
    }
}
