//! Moves ownership along: grants, refusals, questions to owners and offers to others.

use bytes::Bytes;
use muster_fom::Handover;
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, callback::Kind},
};

use crate::{
    Federation,
    attribute_set::AttributeSet,
    limits,
    management::is_managed,
    state::{Request, Urgency},
};

impl Federation {
    /// Takes attributes from their owner, for the first who waits or else for no one.
    pub(crate) fn release(
        &mut self,
        owner: FederateHandle,
        handle: ObjectHandle,
        attributes: &AttributeSet,
        tag: &Bytes,
    ) {
        if attributes.is_empty() {
            return;
        }
        // An object without owners cannot be discovered, and so could not be offered.
        self.discover_early(handle);
        self.send_held_values(handle);
        self.dispossess(owner, handle, attributes);
        self.grant_unowned(handle, Some(tag));
        self.reroute(handle);
        self.tell_former_owner(handle, owner);
        self.settle(handle);
        self.serve_handover_requests(handle);
    }

    /// Leaves attributes without an owner, and tells no one.
    pub(crate) fn dispossess(
        &mut self,
        owner: FederateHandle,
        handle: ObjectHandle,
        attributes: &AttributeSet,
    ) {
        self.unassociate(owner, handle, |_| Some(attributes));
        let object = &mut self.objects[handle];
        self.history.note_release(self.now, (handle, &object.name), attributes, owner);
        object.ownership.release(owner, attributes);
        for knower in &mut object.knowers {
            if knower.federate == owner {
                knower.offered |= attributes;
            } else {
                knower.offered -= attributes;
            }
        }
        if object.ownership.holding(owner).is_none()
            && let Some(owner) = self.federates.get_mut(&owner)
        {
            owner.owned.remove(&handle);
        }
    }

    /// Gives attributes that have no owner to a federate that knows the object, ahead of any queue.
    pub(crate) fn grant_at_once(
        &mut self,
        owner: FederateHandle,
        object: ObjectHandle,
        attributes: &AttributeSet,
    ) {
        let ownership = &mut self.objects[object].ownership;
        ownership.withdraw(attributes, |request| request.from == owner);
        ownership.grant(owner, attributes);
        ownership.epoch += 1;
        self.welcome_owner(owner, object, attributes);
    }

    fn welcome_owner(
        &mut self,
        owner: FederateHandle,
        object: ObjectHandle,
        attributes: &AttributeSet,
    ) {
        self.history.note_gain(self.now, (object, &self.objects[object].name), attributes, owner);
        self.reset_carriages(owner, object, attributes);
        self.federate_mut(owner).owned.insert(object);
        self.tell_presence(object, owner, false);
        if self.main_owner(object) == Some(owner) {
            self.handover_requests.remove(owner, object);
        }
    }

    /// Serves the requests for attributes without an owner, and says whether there were any.
    /// A new owner gets the divester's tag, or else the one of its own request.
    pub(crate) fn grant_unowned(&mut self, handle: ObjectHandle, tag: Option<&Bytes>) -> bool {
        let ownership = &mut self.objects[handle].ownership;
        let (served, epoch) = (ownership.serve_requests(), ownership.epoch);
        for request in &served {
            self.take_from_estate(handle, &request.attributes);
            self.welcome_owner(request.from, handle, &request.attributes);
            let mut notification = Box::new(v1::AcquisitionNotification {
                object: handle.raw(),
                attributes: request.attributes.to_raw(),
                tag: tag.unwrap_or(&request.tag).clone(),
                epoch,
                ..Default::default()
            });
            let size = self.objects[handle].kept.bytes();
            if self.federate(request.from).link.hands_over
                && limits::HANDOVER_BYTES.admit(size).is_ok()
            {
                notification.values = self.state_of(handle, &request.attributes, request.from);
            }
            self.outbox
                .tell(request.from, Kind::AttributeOwnershipAcquisitionNotification(notification));
        }
        !served.is_empty()
    }

    /// Answers the requests that cannot wait, puts the others to the owners, and makes offers.
    pub(crate) fn settle(&mut self, handle: ObjectHandle) {
        let locked = self.locked(handle);
        let ownership = &mut self.objects[handle].ownership;
        let mut hopeless = ownership.withdraw(&locked, |_| true);
        let kept = ownership.kept();
        hopeless.extend(ownership.withdraw(&kept, |it| it.urgency == Urgency::IfAvailable));
        self.turn_down(handle, hopeless, None);
        self.ask_for_release(handle);
        if self.objects[handle].ownership.requests.is_empty() {
            self.contested.remove(&handle);
        } else {
            self.contested.insert(handle);
        }

        let withheld = self.withheld(handle);
        for at in 0..self.objects[handle].knowers.len() {
            self.offer(handle, self.objects[handle].knowers[at].federate, &withheld);
        }
    }

    /// Answers requests that were withdrawn, with the owner's tag or else with their own.
    pub(crate) fn turn_down(
        &mut self,
        handle: ObjectHandle,
        requests: Vec<Request>,
        tag: Option<&Bytes>,
    ) {
        for request in requests {
            let (answer, tag) = (Kind::AttributeOwnershipUnavailable, tag.unwrap_or(&request.tag));
            self.outbox.tell_about(request.from, answer, handle, &request.attributes, tag);
        }
    }

    /// Offers a federate what it could take over and has not heard of.
    pub(crate) fn offer_to(&mut self, handle: ObjectHandle, federate: FederateHandle) {
        self.offer(handle, federate, &self.withheld(handle));
    }

    /// Whether the standard's services can move nothing of an object.
    pub(crate) fn is_locked(&self, handle: ObjectHandle) -> bool {
        let object = &self.objects[handle];
        object.links.is_some() || object.doom.is_some() || is_managed(handle)
    }

    /// What the standard's services cannot move.
    fn locked(&self, handle: ObjectHandle) -> AttributeSet {
        let object = &self.objects[handle];
        let class = self.model.object_class(object.class).expect("classes are never removed");
        match class.handover() {
            _ if self.is_locked(handle) => class.attributes().iter().copied().collect(),
            Some(Handover::Fixed) => object.ownership.owned(),
            _ => AttributeSet::default(),
        }
    }

    /// What is not on offer: its owner keeps it, or a taker has been found.
    fn withheld(&self, handle: ObjectHandle) -> AttributeSet {
        let ownership = &self.objects[handle].ownership;
        AttributeSet::union_of([
            &ownership.kept(),
            &ownership.requested(|_| true),
            &self.locked(handle),
        ])
    }

    fn ask_for_release(&mut self, handle: ObjectHandle) {
        let ownership = &mut self.objects[handle].ownership;
        let requested = ownership.requested(|_| true);
        for holding in &mut ownership.holdings {
            holding.confirming = &(&holding.confirming & &holding.divesting) & &requested;
            for request in &mut ownership.requests {
                let wanted = &request.attributes & &holding.attributes;
                let to_confirm = &(&wanted & &holding.divesting) - &holding.confirming;
                let to_release = &(&wanted - &holding.divesting) - &request.relayed;
                holding.confirming |= &to_confirm;
                request.relayed |= &to_release;
                // If the divestiture is called off, the owner is asked anew.
                request.relayed -= &holding.divesting;

                let mut ask = |question, attributes| {
                    self.outbox.tell_about(
                        holding.owner,
                        question,
                        handle,
                        attributes,
                        &request.tag,
                    );
                };
                ask(Kind::RequestDivestitureConfirmation, &to_confirm);
                ask(Kind::RequestAttributeOwnershipRelease, &to_release);
            }
        }
    }

    fn offer(&mut self, handle: ObjectHandle, federate: FederateHandle, withheld: &AttributeSet) {
        let object = &mut self.objects[handle];
        let (class, own) = (object.class, object.ownership.held_by(federate));
        let Some(knower) = object.knower_mut(federate) else { return };
        let publication = (self.publications.get(knower.class, federate))
            .filter(|_| self.federates[&federate].link.principal.may_publish(&self.model, class));
        let open = publication.map(|it| &(&it.attributes - withheld) - &own).unwrap_or_default();
        let mut new = &open - &knower.offered;
        knower.offered = open;

        let assumption = Kind::RequestAttributeOwnershipAssumption;
        for (tagged, tag) in &object.ownership.offer_tags {
            self.outbox.tell_about(federate, assumption, handle, &new.take(tagged), tag);
        }
        self.outbox.tell_about(federate, assumption, handle, &new, &Bytes::new());
    }
}
