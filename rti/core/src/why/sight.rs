//! Why a federate does not see an object or an interaction.

use std::collections::BTreeSet;

use muster_fom::{InteractionClassHandle, ObjectClassHandle};
use muster_proto::{Exception, FederateHandle, ObjectHandle, RegionHandle};

use super::NAMED;
use crate::{Federation, Principal, attribute_set::AttributeSet, lineage::Class};

impl Federation {
    /// What keeps a federate from seeing an object, the instances of a class or the interactions of
    /// one, a sentence for each cause. If nothing does, it says what the federate sees.
    pub fn sight(
        &self,
        federate: &str,
        object: &str,
        asker: &Principal,
    ) -> Result<Vec<String>, Exception> {
        let Some(viewer) = self.federate_named(federate) else {
            let all = self.names_of(&Vec::from_iter(self.federates.keys().copied()));
            refuse!(
                NameNotFound,
                "{} has no federate named {federate:.256?}; it has {all}",
                self.name
            );
        };
        if let Some(object) = self.object_named(object) {
            asker.authorize_asking(&self.model, self.objects[object].class)?;
            return Ok(self.sight_of_object(viewer, object));
        }
        match (self.model.find_object_class(object), self.model.find_interaction_class(object)) {
            (Ok(class), _) => asker
                .authorize_asking(&self.model, class)
                .map(|()| self.sight_of_class(viewer, class)),
            (_, Ok(class)) => asker
                .authorize_asking(&self.model, class)
                .map(|()| self.sight_of_interactions(viewer, class)),
            (Err(unknown), _) => refuse!(
                NameNotFound,
                "{} has no object named {object:.256?}: it was never registered, or has been deleted. As a class: {unknown}",
                self.name
            ),
        }
    }

    fn sight_of_class(&self, viewer: FederateHandle, class: ObjectClassHandle) -> Vec<String> {
        let (path, instances) =
            (class.path(&self.model), self.objects.instances(&self.model, class, |_| true));
        if instances.is_empty() {
            let publishers: Vec<_> =
                self.publications.below(&self.model, class).into_iter().map(|it| it.1).collect();
            let absence = match publishers.is_empty() {
                true => format!("{path} is not published by any federate"),
                false => format!(
                    "{path} is published by {}, but no instance is registered",
                    self.names_of(&publishers)
                ),
            };
            return [absence]
                .into_iter()
                .chain(self.obstacles_to_class(viewer, class, None))
                .collect();
        }
        let is_seen = |&it: &ObjectHandle| {
            let object = &self.objects[it];
            object.ownership.holding(viewer).is_some() || !object.scope_of(viewer).is_empty()
        };
        let (seen, unseen): (Vec<_>, Vec<_>) = instances.into_iter().partition(is_seen);
        let summary = format!(
            "{} sees {} of the {} instances of {path}",
            self.name_of(viewer),
            seen.len(),
            seen.len() + unseen.len()
        );
        let mut causes = vec![summary];
        for cause in unseen.into_iter().take(NAMED).flat_map(|it| self.sight_of_object(viewer, it))
        {
            if !causes.contains(&cause) {
                causes.push(cause);
            }
        }
        causes
    }

    fn sight_of_interactions(
        &self,
        viewer: FederateHandle,
        class: InteractionClassHandle,
    ) -> Vec<String> {
        let (model, who, mut causes) = (&self.model, self.name_of(viewer), Vec::new());
        let path = class.path(model);
        let publishers = self.interaction_publications.below(model, class);
        let others: BTreeSet<_> =
            publishers.iter().map(|it| it.1).filter(|&it| it != viewer).collect();
        if others.is_empty() {
            causes.push(format!("{path} is not published by any other federate"));
        }
        if self.switched_off.interactions.covers(model, class) {
            causes.push(format!("{path} is switched off by an operator"));
        }
        if !self.federate(viewer).link.principal.may_receive(model, class) {
            causes.push(format!("{who} is not permitted to receive {path}"));
        }
        match self.interaction_subscriptions.closest(model, class, viewer) {
            None => {
                causes.push(format!("{who} is not subscribed to {path} or to any class above it"))
            }
            Some((_, subscription)) if causes.is_empty() => {
                let senders = self.names_of(&Vec::from_iter(others));
                causes.push(format!("{who} is sent {path} by {senders}"));
                if subscription.everywhere.is_none() {
                    let regions = self.describe_regions(subscription.regions.iter().copied());
                    causes.push(format!("what is sent in regions has to overlap {regions}"));
                }
                causes.extend(self.describe_held(viewer));
            }
            Some(_) => {}
        }
        let directed = self.directed_publications.iter().any(|it| it.2.contains_key(&class));
        causes.extend(directed.then(|| {
            "this leaves out those that are directed at objects, which have their own declarations".into()
        }));
        causes
    }

    fn obstacles_to_class(
        &self,
        viewer: FederateHandle,
        class: ObjectClassHandle,
        known_as: Option<ObjectClassHandle>,
    ) -> Vec<String> {
        let (model, name, mut causes) = (&self.model, self.name_of(viewer), Vec::new());
        if self.switched_off.objects.covers(model, class) {
            causes.push(format!("{} is switched off by an operator", class.path(model)));
        }
        if !self.federate(viewer).link.principal.may_receive(model, class) {
            causes.push(format!("{name} is not permitted to receive {}", class.path(model)));
        }
        match known_as {
            Some(known) if self.subscriptions.get(known, viewer).is_none() => causes.push(format!(
                "{name} is not subscribed to {}, the class that it knows the object by",
                known.path(model)
            )),
            None if self.subscriptions.closest(model, class, viewer).is_none() => {
                causes.push(format!(
                    "{name} is not subscribed to a public attribute of {} or of any class above it",
                    class.path(model)
                ))
            }
            _ => {}
        }
        causes
    }

    fn sight_of_object(&self, viewer: FederateHandle, handle: ObjectHandle) -> Vec<String> {
        let (object, who) = (&self.objects[handle], self.name_of(viewer));
        if object.doom.is_some()
            && (object.is_removed_at(viewer) || object.knower(viewer).is_none())
        {
            return vec![format!(
                "{} has been deleted, though not all have come to that time",
                object.name
            )];
        }
        let (known_as, own) =
            (object.knower(viewer).map(|it| it.class), object.ownership.held_by(viewer));
        let mut causes = Vec::from_iter(
            self.describe_any(handle, &own)
                .map(|own| format!("{who} owns {own}, and is not sent its own updates")),
        );
        if own == object.ownership.present() && !own.is_empty() {
            return causes;
        }
        let obstacles = self.obstacles_to_class(viewer, object.class, known_as);
        let class = known_as.or_else(|| {
            self.subscriptions.closest(&self.model, object.class, viewer).map(|it| it.0)
        });
        let subscription = class.and_then(|class| self.subscriptions.get(class, viewer));
        let Some(subscription) = subscription.filter(|_| obstacles.is_empty()) else {
            return [causes, obstacles].concat();
        };

        let (wanted, scope) = (&subscription.somewhere().all - &own, object.scope_of(viewer).all);
        if let Some(unowned) = self.describe_any(handle, &(&wanted - &object.ownership.present())) {
            causes.push(format!("{unowned} has no owner: it was not published by the registering federate, or has been divested"));
        }
        if self.federate(viewer).undiscovered.contains(&handle) {
            causes.push(format!(
                "{who} has yet to read the discoveries that come before that of {}",
                object.name
            ));
            return causes;
        }
        for source in object.sources() {
            let apart = &(&wanted & source.attributes) - &scope;
            let Some(described) = self.describe_any(handle, &apart) else { continue };
            let sent = source
                .regions
                .iter()
                .filter(|(_, placed)| placed.intersects(&apart))
                .map(|(&it, _)| it);
            let subscribed = subscription
                .regions()
                .filter(|&it| subscription.within(it).is_some_and(|it| it.all.intersects(&apart)));
            let (sent, subscribed) =
                (self.describe_regions(sent), self.describe_regions(subscribed));
            causes.push(format!("the regions are apart: {described} is updated in {sent}, and {who} subscribes in {subscribed}"));
        }
        causes.extend(self.describe_sight(viewer, handle, &scope));
        causes
    }

    fn describe_sight(
        &self,
        viewer: FederateHandle,
        object: ObjectHandle,
        scope: &AttributeSet,
    ) -> Vec<String> {
        let Some(seen) = self.describe_any(object, scope) else { return Vec::new() };
        let (who, object) = (self.name_of(viewer), &self.objects[object]);
        let mut notes = vec![format!("{who} is sent the updates of {seen}")];
        if object.kept.among(scope).next().is_none() {
            notes.push(format!("no value of those has been sent for {}", object.name));
        } else if object.knower(viewer).is_some_and(|it| !it.has_reflected) {
            notes.push(
                "none has reached it since it subscribed; ask for current values when subscribing"
                    .into(),
            );
        }
        notes.extend(self.describe_held(viewer));
        notes
    }

    fn describe_held(&self, viewer: FederateHandle) -> Option<String> {
        let (who, clock) = (self.name_of(viewer), self.clock(viewer));
        let held = clock.ordered.len() + clock.unordered.len();
        (held > 0).then(|| format!("{held} message(s) wait for {who} to advance its time"))
    }

    fn describe_regions(&self, regions: impl Iterator<Item = RegionHandle>) -> String {
        let describe = |region: RegionHandle| {
            let ranges = self.regions[region].extent().to_wire().into_iter();
            let name = |raw| self.dimension_name(muster_fom::DimensionHandle::from_raw(raw));
            let ranges: Vec<_> = ranges
                .map(|it| format!("{} {}..{}", name(it.dimension), it.lower, it.upper))
                .collect();
            format!("[{}]", ranges.join(", "))
        };
        let mut all: Vec<_> = regions.take(NAMED + 1).map(describe).collect();
        all.iter_mut().skip(NAMED).for_each(|last| *last = "more".into());
        all.join(" and ")
    }
}
