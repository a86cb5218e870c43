//! Who receives an interaction, and as which class.

use std::collections::{BTreeMap, BTreeSet};

use muster_fom::InteractionClassHandle;
use muster_proto::FederateHandle;

use crate::{
    Federation,
    state::{Extent, InteractionSubscription},
};

/// The receivers of one class, grouped by the class that they receive it as.
pub(crate) struct InteractionRoute {
    /// Of an interaction sent without regions.
    pub(crate) all: Audiences,
    /// Of one sent in any region.
    everywhere: Audiences,
}

pub(crate) type Audiences = BTreeMap<InteractionClassHandle, BTreeSet<FederateHandle>>;

impl Federation {
    /// Makes sure that `interaction_routes` has the class.
    pub(crate) fn route_interaction(&mut self, class: InteractionClassHandle) {
        if self.interaction_routes.contains_key(&class) {
            return;
        }
        let mut route = InteractionRoute { all: Audiences::new(), everywhere: Audiences::new() };
        for federate in self.interaction_subscriptions.federates_above(&self.model, class) {
            if let Some((received_as, subscription)) = self.receiving_subscription(federate, class)
            {
                route.all.entry(received_as).or_default().insert(federate);
                if subscription.everywhere.is_some() {
                    route.everywhere.entry(received_as).or_default().insert(federate);
                }
            }
        }
        self.interaction_routes.insert(class, route);
    }

    /// The receivers of a routed class when it is sent in these regions.
    pub(crate) fn audiences_within(
        &self,
        class: InteractionClassHandle,
        extents: &[Extent],
    ) -> Audiences {
        if extents.is_empty() {
            return Audiences::new();
        }
        let model = &self.model;
        let mut audiences = self.interaction_routes[&class].everywhere.clone();
        for extent in extents {
            for handle in self.regions.subscriptions_near(extent, model) {
                let other = &self.regions[handle];
                if let Some((received_as, wanted)) =
                    self.receiving_subscription(other.creator, class)
                    && wanted.regions.contains(&handle)
                    && extent.overlaps(class, other.extent(), received_as, model)
                {
                    audiences.entry(received_as).or_default().insert(other.creator);
                }
            }
        }
        audiences
    }

    /// The subscription by which `federate` would receive `class`, and its class.
    pub(super) fn receiving_subscription(
        &self,
        federate: FederateHandle,
        class: InteractionClassHandle,
    ) -> Option<(InteractionClassHandle, &InteractionSubscription)> {
        let closest = self.interaction_subscriptions.closest(&self.model, class, federate)?;
        self.may_receive_interaction(federate, class).then_some(closest)
    }

    pub(crate) fn may_receive_interaction(
        &self,
        federate: FederateHandle,
        class: InteractionClassHandle,
    ) -> bool {
        !self.switched_off.interactions.covers(&self.model, class)
            && self.federate(federate).link.principal.may_receive(&self.model, class)
    }
}
