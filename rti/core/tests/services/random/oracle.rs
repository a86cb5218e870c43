//! Who should get what, by brute force over the shadow's tables.

use std::collections::BTreeSet;

use muster_proto::FederateHandle;

use super::{
    moves::Move,
    shadow::{Extent, Object, Shadow, Shares, attributes_of, flatten},
};
use crate::harness::*;

/// A region, or the default one, and whether it is used at a class that has the dimension Team.
type Usage = (Option<u64>, bool);

impl Shadow {
    pub fn check(&self, last: &Move, step: &Step) {
        for (handle, object) in &self.objects {
            // A federate that has missed its discovery has attributes in scope that it was not told of.
            assert_eq!(
                object.told_in_scope,
                self.scope(object, false),
                "scope of {handle} after {last:?}"
            );
            let wanted =
                self.scope(object, true).into_iter().map(|(_, it)| (object.owners[&it], it));
            assert_eq!(
                object.told_to_update,
                wanted.collect(),
                "relevance of {handle} after {last:?}"
            );
            let has_owner = |(_, attribute): &_| object.owners.contains_key(attribute);
            assert!(
                object.awaited.iter().all(has_owner),
                "no one can answer a request for {handle}"
            );
        }
        let mut delivered = Vec::new();
        for (to, callback) in &step.deliveries {
            let things = match callback {
                Kind::ReflectAttributeValues(it) => {
                    it.values.iter().map(|value| (it.object, value.handle)).collect()
                }
                Kind::ProvideAttributeValueUpdate(it) => {
                    it.attributes.iter().map(|&attribute| (it.object, attribute)).collect()
                }
                Kind::ReceiveInteraction(it) => vec![(0, it.class)],
                _ => continue,
            };
            delivered
                .extend(to.iter().flat_map(|&to| things.iter().map(move |it| (to, it.0, it.1))));
        }
        delivered.sort_unstable();
        assert_eq!(delivered, Vec::from_iter(self.due(last)), "deliveries of {last:?}");
    }

    pub fn discovery_class(&self, federate: FederateHandle, registered: u32) -> Option<u32> {
        let is_subscribed =
            |class: &u32| self.subscriptions.keys().any(|it| (it.0, it.1) == (federate, *class));
        [registered, class("Body")].into_iter().find(is_subscribed)
    }

    /// Each receiver, with an object and an attribute, or with 0 and an interaction class.
    fn due(&self, last: &Move) -> BTreeSet<(FederateHandle, u64, u32)> {
        match last {
            Move::Call(_, Service::UpdateAttributeValues(call)) => {
                let scope = self.scope(&self.objects[&call.object], false).into_iter();
                let sent = scope.filter(|it| call.values.iter().any(|value| value.handle == it.1));
                sent.map(|(federate, attribute)| (federate, call.object, attribute)).collect()
            }
            Move::Call(from, Service::SendInteraction(call)) => {
                let others = self.federates.iter().filter(|&federate| federate != from);
                others.filter_map(|&it| Some((it, 0, self.received_class(it, call)?))).collect()
            }
            Move::Call(from, Service::RequestClassAttributeValueUpdate(call)) => {
                let mut due = BTreeSet::new();
                let is_instance =
                    |object: &Object| [object.class, class("Body")].contains(&call.class);
                for (&handle, object) in self.objects.iter().filter(|(_, it)| is_instance(it)) {
                    for (attribute, region) in flatten(&call.regions) {
                        if self.reaches(
                            object,
                            attribute,
                            *from,
                            (Some(region), call.class == class("Ball")),
                        ) {
                            due.insert((object.owners[&attribute], handle, attribute));
                        }
                    }
                }
                due
            }
            _ => BTreeSet::new(),
        }
    }

    fn scope(&self, object: &Object, only_active: bool) -> Shares {
        let (ball, mut scope) = (class("Ball"), Shares::new());
        for &federate in &self.federates {
            let known_as = object.known_as.get(&federate).copied();
            let Some(class) = known_as.or_else(|| self.discovery_class(federate, object.class))
            else {
                continue;
            };
            for attribute in attributes_of(class) {
                let all = (federate, class, attribute, None)
                    ..=(federate, class, attribute, Some(u64::MAX));
                let mut counting =
                    self.subscriptions.range(all).filter(|&(_, &active)| active || !only_active);
                if counting.any(|(key, _)| {
                    self.reaches(object, attribute, federate, (key.3, class == ball))
                }) {
                    scope.insert((federate, attribute));
                }
            }
        }
        scope
    }

    /// Whether a federate other than `receiver` updates the attribute where `wanted` lies.
    fn reaches(
        &self,
        object: &Object,
        attribute: u32,
        receiver: FederateHandle,
        wanted: Usage,
    ) -> bool {
        let Some(&owner) = object.owners.get(&attribute).filter(|&&owner| owner != receiver) else {
            return false;
        };
        let has_team = object.known_as[&owner] == class("Ball");
        let mut regions =
            object.associations.iter().filter(|it| (it.0, it.1) == (owner, attribute)).peekable();
        regions.peek().is_none() || regions.any(|it| self.overlap((Some(it.2), has_team), wanted))
    }

    fn received_class(&self, federate: FederateHandle, call: &v1::SendInteraction) -> Option<u32> {
        let at = |class| {
            self.interaction_subscriptions
                .iter()
                .filter(move |it| (it.0, it.1) == (federate, class))
        };
        let received =
            [call.class, class("Noise")].into_iter().find(|&class| at(class).next().is_some())?;
        let sent_in = call
            .regions
            .as_ref()
            .map_or(vec![None], |it| it.regions.iter().copied().map(Some).collect());
        let shout = class("Shout");
        let meets = |wanted| {
            sent_in
                .iter()
                .any(|&it| self.overlap((it, call.class == shout), (wanted, received == shout)))
        };
        at(received).any(|it| meets(it.2)).then_some(received)
    }

    fn overlap(&self, one: Usage, other: Usage) -> bool {
        let realize = |(region, has_team): Usage| -> Option<Extent> {
            let mut extent = self.regions[&region?].1.clone();
            if has_team {
                extent.entry(dimension("Team")).or_insert(0..1);
            }
            Some(extent)
        };
        let (Some(one), Some(other)) = (realize(one), realize(other)) else { return true };
        let shared: Vec<_> =
            one.iter().filter_map(|(it, range)| Some((range, other.get(it)?))).collect();
        !shared.is_empty()
            && shared.iter().all(|&(one, other)| one.clone().any(|it| other.contains(&it)))
    }
}
