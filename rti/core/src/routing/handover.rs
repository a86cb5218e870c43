//! Moves whole objects, with their values, their places and the objects linked to them.

use bytes::Bytes;
use muster_fom::{Handover, ObjectClassHandle};
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, TransferCause, callback::Kind},
};
use smallvec::SmallVec;

use crate::{
    Federation, Result, attribute_set::AttributeSet, limits, lineage::Class, management::is_managed,
};

/// What one object brings to a handover.
pub(crate) struct Portion {
    pub(crate) object: ObjectHandle,
    pub(crate) attributes: AttributeSet,
    /// The class that the recipient knows it by, or will discover it as.
    class: ObjectClassHandle,
}

/// A handover that has been found possible.
pub(crate) struct Plan {
    /// Absent if the objects have no owner.
    giver: Option<FederateHandle>,
    pub(crate) recipient: FederateHandle,
    pub(crate) portions: SmallVec<[Portion; 1]>,
}

impl Federation {
    /// The strictest policy among an object and those linked to it.
    pub(crate) fn policy(&self, object: ObjectHandle) -> Handover {
        let stated = |it| self.model.object_class(self.objects[it].class)?.handover();
        let policies = self.objects.group(object).into_iter().map(stated);
        policies.fold(Handover::Free, |strictest, policy| match (strictest, policy) {
            (Handover::Fixed, _) | (_, Some(Handover::Fixed)) => Handover::Fixed,
            (Handover::Free, Some(Handover::Free)) => Handover::Free,
            _ => Handover::OnRequest,
        })
    }

    /// Refuses unless the recipient can own all that the giver has of an object and its links.
    pub(crate) fn plan(
        &self,
        object: ObjectHandle,
        giver: Option<FederateHandle>,
        recipient: FederateHandle,
    ) -> Result<Plan> {
        if self.objects[object].doom.is_some() {
            refuse!(ObjectInstanceNotKnown, "{} is being deleted", self.objects[object].name);
        }
        if is_managed(object) {
            refuse!(HandoverForbidden, "{} is the RTI's", self.objects[object].name);
        }
        let portion = |object| {
            let ownership = &self.objects[object].ownership;
            let given = giver.map_or_else(|| ownership.left(), |giver| ownership.held_by(giver));
            let class = self.receiving_class(recipient, object, &given)?;
            // An object that was simply divested goes to whoever asks, as far as it publishes it.
            let attributes =
                if given.is_empty() { self.published(recipient, class) } else { given };
            Ok(Portion { object, attributes, class })
        };
        let portions =
            self.objects.group(object).into_iter().map(portion).collect::<Result<_>>()?;
        Ok(Plan { giver, recipient, portions })
    }

    /// Refuses a state that no callback could hold. `growth` is what is about to be added to it.
    pub(crate) fn require_portable(&self, plan: &Plan, growth: usize) -> Result {
        let size = |it: &Portion| {
            self.objects[it.object].kept.among(&it.attributes).map(|it| it.bytes()).sum::<usize>()
        };
        limits::HANDOVER_BYTES.admit(plan.portions.iter().map(size).sum::<usize>() + growth)
    }

    /// Refuses if the RTI had no room for a value that the new owner would start from.
    pub(crate) fn require_whole(&self, portion: &Portion, supplied: &AttributeSet) -> Result {
        let dropped = &self.objects[portion.object].kept.dropped() & &portion.attributes;
        if let Some(missing) = self.describe_any(portion.object, &(&dropped - supplied)) {
            refuse!(
                LimitExceeded,
                "the RTI had no room to keep {missing}; its owner has to update that again"
            );
        }
        Ok(())
    }

    pub(crate) fn carry_out(&mut self, plan: &Plan, cause: TransferCause, tag: &Bytes) {
        self.send_held_values(plan.portions[0].object);
        let notifications: Vec<_> =
            plan.portions.iter().map(|portion| self.convey(plan, portion, cause, tag)).collect();
        self.announce_owner(plan, &notifications);
        let notify = |it| Kind::AttributeOwnershipAcquisitionNotification(Box::new(it));
        self.tell_together(&[plan.recipient], notifications.into_iter().map(notify).collect());
        for portion in &plan.portions {
            self.reroute(portion.object);
            plan.giver.into_iter().for_each(|giver| self.tell_former_owner(portion.object, giver));
            self.settle(portion.object);
        }
    }

    pub(super) fn state_of(
        &self,
        object: ObjectHandle,
        attributes: &AttributeSet,
        new_owner: FederateHandle,
    ) -> Vec<v1::Value> {
        let only_observes = self.federate(new_owner).link.principal.only_observes();
        let is_private = |it| self.model.attribute(it).is_some_and(|it| it.is_private());
        let values = self.objects[object].kept.among(attributes);
        values
            .filter(|it| !(only_observes && is_private(it.attribute)))
            .map(|it| it.to_wire())
            .collect()
    }

    fn convey(
        &mut self,
        &Plan { giver, recipient, .. }: &Plan,
        &Portion { object, ref attributes, class }: &Portion,
        cause: TransferCause,
        tag: &Bytes,
    ) -> v1::AcquisitionNotification {
        if self.objects[object].knower(recipient).is_none() {
            self.discover(object, class, &[recipient]);
        }
        let regions = self.pass_regions_on(object, attributes, giver, recipient);
        let ownership = &self.objects[object].ownership;
        let previous = giver.or(ownership.estate.as_ref().map(|estate| estate.left_by));
        match giver {
            Some(giver) => self.dispossess(giver, object, attributes),
            None => self.take_from_estate(object, attributes),
        }

        self.grant_at_once(recipient, object, attributes);

        let ownership = &mut self.objects[object].ownership;
        ownership.unaware.extend(giver.filter(|_| cause == TransferCause::Taken));
        let epoch = ownership.epoch;
        v1::AcquisitionNotification {
            object: object.raw(),
            attributes: attributes.to_raw(),
            tag: tag.clone(),
            epoch,
            values: self.state_of(object, attributes, recipient),
            cause: cause.into(),
            previous_owner: previous.map_or(0, FederateHandle::raw),
            regions,
        }
    }

    /// Keeps an object where it is, unless its recipient has chosen regions of its own. Without
    /// any, every subscriber would discover it. Returns the copies that the recipient gets.
    fn pass_regions_on(
        &mut self,
        handle: ObjectHandle,
        attributes: &AttributeSet,
        giver: Option<FederateHandle>,
        recipient: FederateHandle,
    ) -> Vec<u64> {
        let object = &self.objects[handle];
        let chosen = object.knower(recipient).into_iter().flat_map(|it| it.regions.values());
        let unplaced = attributes - &AttributeSet::union_of(chosen);
        let regions = match giver {
            Some(giver) => object.knower(giver).map(|it| &it.regions),
            None => object.ownership.estate.as_ref().map(|it| &it.regions),
        };
        let Some(regions) = regions.cloned() else { return Vec::new() };
        let copies = self.copy_regions(handle, &regions, &unplaced, recipient);
        self.associate(recipient, handle, &copies);
        copies.keys().map(|region| region.raw()).collect()
    }

    fn announce_owner(&mut self, plan: &Plan, notifications: &[v1::AcquisitionNotification]) {
        let change = |it: &v1::AcquisitionNotification| {
            Kind::OwnerChanged(v1::OwnerChanged {
                object: it.object,
                attributes: it.attributes.clone(),
                owner: plan.recipient.raw(),
                previous_owner: it.previous_owner,
                cause: it.cause,
                epoch: it.epoch,
            })
        };
        let is_told =
            |it: &FederateHandle| self.federates.get(it).is_some_and(|it| it.link.hands_over);
        let giver = Vec::from_iter(plan.giver.filter(is_told));
        for (portion, notification) in plan.portions.iter().zip(notifications) {
            let knowers = self.objects[portion.object].knowers.iter().map(|it| it.federate);
            let others = knowers.filter(|&it| it != plan.recipient && Some(it) != plan.giver);
            self.outbox.tell_all(others.filter(is_told), change(notification));
        }
        self.tell_together(&giver, notifications.iter().map(change).collect());
    }

    /// The class as which a federate can own these attributes of an object.
    fn receiving_class(
        &self,
        handle: FederateHandle,
        object: ObjectHandle,
        attributes: &AttributeSet,
    ) -> Result<ObjectClassHandle> {
        let (federate, model, object) = (self.federate(handle), &self.model, &self.objects[object]);
        federate.link.principal.authorize_publishing(model, object.class)?;
        federate.link.principal.authorize_subscribing(model, object.class)?;
        let published = self.publications.closest(model, object.class, handle).map(|it| it.0);
        let known = object.knower(handle).map(|knower| knower.class);
        let class = known.or(published).unwrap_or(object.class);

        let (who, what, path) = (&federate.member.name, &object.name, class.path(model));
        if let Some(foreign) = attributes.iter().find(|&it| !model.has_attribute(class, it))
            && known.is_some()
        {
            refuse!(
                AttributeNotDefined,
                "{who} knows {what} as a {path}, which has no {}; it has to subscribe to {} \
                 before it discovers the object",
                self.attribute_name(foreign),
                object.class.path(model)
            );
        }
        let Some(publication) = self.publications.get(class, handle) else {
            refuse!(ObjectClassNotPublished, "{who} has to publish {path} to own {what}");
        };
        let missing = attributes - &publication.attributes;
        if !missing.is_empty() {
            let missing = self.list(&missing);
            refuse!(AttributeNotPublished, "{who} has to publish {missing} to own {what}");
        }
        Ok(class)
    }
}
