//! Joining, resigning and being lost.

use std::{iter, mem};

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, ResignAction, callback::Kind},
};

use crate::{
    Federation, Principal, Result, limits,
    state::{Federate, Switches},
};

impl Federation {
    pub(crate) fn join(
        &mut self,
        request: v1::JoinFederationExecution,
        model: Model,
        principal: Principal,
    ) -> Result<v1::Joined> {
        limits::NAME_BYTES.admit(request.name.len().max(request.federate_type.len()))?;
        limits::FEDERATES.admit(self.federates.len() + 1)?;
        self.require_free_federate_name(&request.name)?;
        require_known_role(request.role)?;
        let directive = request.automatic_resign.map(resign_action).transpose()?;
        let handle = self.next_federate_handle()?;

        self.joins = handle.raw();
        self.adopt_model(model);
        let name = if request.name.is_empty() { self.pick_name(handle) } else { request.name };
        let member = v1::Member {
            federate: handle.raw(),
            name: name.clone(),
            federate_type: request.federate_type,
            role: request.role,
        };
        if request.member_notices {
            for other in self.federates.values() {
                self.outbox.tell(handle, Kind::FederateJoined(other.member.clone()));
            }
        }
        self.notify(|other| other.wants_member_notices, Kind::FederateJoined(member.clone()));

        let switches = self.model.switches();
        let federate = Federate {
            member,
            principal,
            switches: Switches {
                object_class_relevance: switches.object_class_relevance_advisory(),
                attribute_relevance: switches.attribute_relevance_advisory(),
                attribute_scope: switches.attribute_scope_advisory(),
                interaction_relevance: switches.interaction_relevance_advisory(),
            },
            automatic_resign: directive.unwrap_or_else(|| directive_of(&self.model)),
            wants_member_notices: request.member_notices,
            wants_model_notices: request.model_notices,
            known: Default::default(),
            owned: Default::default(),
            undiscovered: Default::default(),
        };
        self.federates.insert(handle, federate);
        self.announce_open_points(handle);
        Ok(v1::Joined {
            federate: handle.raw(),
            name,
            model: self.model_json(),
            ..Default::default()
        })
    }

    pub(crate) fn resign(&mut self, from: FederateHandle, call: v1::Resign) -> Result {
        let action = resign_action(call.action)?;
        self.require_nothing_left_behind(from, action)?;

        self.depart(from, action, None);
        Ok(())
    }

    pub(crate) fn lose(&mut self, federate: FederateHandle, reason: String) {
        if let Some(lost) = self.federates.get(&federate) {
            self.depart(federate, lost.automatic_resign, Some(reason));
        }
    }

    pub(crate) fn set_automatic_resign(
        &mut self,
        from: FederateHandle,
        call: v1::Resign,
    ) -> Result {
        self.federate_mut(from).automatic_resign = resign_action(call.action)?;
        Ok(())
    }

    /// Removes every trace of a federate. What `action` does not delete is cancelled and divested.
    fn depart(&mut self, handle: FederateHandle, action: ResignAction, lost: Option<String>) {
        // From here on nothing is addressed to it.
        let Some(federate) = self.federates.remove(&handle) else { return };
        self.discovering.remove(&handle);
        self.drop_publications(handle);
        self.drop_subscriptions(handle);

        for object in federate.known_objects() {
            let ownership = &mut self.objects[object].ownership;
            let withdrawn =
                ownership.withdraw(&ownership.requested_by(handle), |it| it.from == handle);
            let owned = ownership.held_by(handle);
            if self.is_deleted_on_leaving(handle, object, action) {
                self.remove_object(handle, object, Bytes::new());
                continue;
            }
            if !owned.is_empty() {
                self.release(handle, object, &owned, &Bytes::new());
            } else if !withdrawn.is_empty() {
                self.settle(object);
            }
            self.forget(handle, object);
            self.advise_owners(object);
        }
        self.regions.delete_all(handle);
        self.names.release_all(handle);

        let left = v1::FederateLeft { federate: handle.raw(), name: federate.member.name, lost };
        self.notify(|other| other.wants_member_notices, Kind::FederateLeft(left));
        self.leave_points(handle);
    }

    fn is_deleted_on_leaving(
        &self,
        federate: FederateHandle,
        object: ObjectHandle,
        action: ResignAction,
    ) -> bool {
        use ResignAction::{CancelThenDeleteThenDivest, DeleteObjects, DeleteObjectsThenDivest};
        matches!(action, DeleteObjects | DeleteObjectsThenDivest | CancelThenDeleteThenDivest)
            && self.may_delete(federate, object)
    }

    fn require_nothing_left_behind(&self, from: FederateHandle, action: ResignAction) -> Result {
        use ResignAction::*;
        let cancels =
            matches!(action, CancelPendingOwnershipAcquisitions | CancelThenDeleteThenDivest);
        let divests = matches!(
            action,
            UnconditionallyDivestAttributes | DeleteObjectsThenDivest | CancelThenDeleteThenDivest
        );
        let remaining = || {
            let known = self.federate(from).known_objects();
            known.filter(move |&object| !self.is_deleted_on_leaving(from, object, action))
        };
        if !divests {
            let remedy = "resign with an action that divests attributes";
            remaining()
                .try_for_each(|object| self.require_not_owning(from, object, None, remedy))?;
        }
        if !cancels {
            let remedy = "resign with an action that cancels acquisitions";
            remaining()
                .try_for_each(|object| self.require_not_acquiring(from, object, None, remedy))?;
        }
        Ok(())
    }

    fn next_federate_handle(&self) -> Result<FederateHandle> {
        let Some(next) = self.joins.checked_add(1) else {
            refuse!(
                LimitExceeded,
                "{} has used up its federate handles; create it anew",
                self.name
            );
        };
        Ok(FederateHandle::from_raw(next))
    }

    fn has_federate_named(&self, name: &str) -> bool {
        self.federates.values().any(|federate| federate.member.name == name)
    }

    fn require_free_federate_name(&self, name: &str) -> Result {
        if self.has_federate_named(name) {
            refuse!(
                FederateNameAlreadyInUse,
                "{} has a federate named {name} already; choose another name, or give none",
                self.name
            );
        }
        Ok(())
    }

    fn pick_name(&self, federate: FederateHandle) -> String {
        let plain = format!("federate-{}", federate.raw());
        let numbered = (2..).map(|attempt| format!("{plain}-{attempt}"));
        let mut names = iter::once(plain.clone()).chain(numbered);
        names.find(|name| !self.has_federate_named(name)).expect("there is no last name to try")
    }

    fn adopt_model(&mut self, model: Model) {
        if !model.same_as(&self.model) {
            let former = mem::replace(&mut self.model, model);
            self.model_json = None;
            let extended = v1::ModelExtended { model: self.model_json() };
            self.notify(|federate| federate.wants_model_notices, Kind::ModelExtended(extended));
            self.reroute_after_extension(&former);
        }
    }

    fn model_json(&mut self) -> Bytes {
        self.model_json.get_or_insert_with(|| self.model.to_json().into()).clone()
    }

    fn notify(&mut self, wants: fn(&Federate) -> bool, notice: Kind) {
        let willing = self.federates.iter().filter(|(_, federate)| wants(federate));
        self.outbox.tell_all(willing.map(|(&handle, _)| handle), notice);
    }
}

fn require_known_role(raw: i32) -> Result {
    if v1::Role::try_from(raw).is_err() {
        refuse!(MalformedMessage, "{raw} is not a role; join as a participant or an observer");
    }
    Ok(())
}

fn resign_action(raw: i32) -> Result<ResignAction> {
    match ResignAction::try_from(raw) {
        Ok(ResignAction::Unspecified) | Err(_) => {
            refuse!(InvalidResignAction, "{raw} is not a resign action; they are numbered 1 to 6")
        }
        Ok(action) => Ok(action),
    }
}

fn directive_of(model: &Model) -> ResignAction {
    use muster_fom::ResignAction as InModel;
    match model.switches().automatic_resign_action() {
        InModel::UnconditionallyDivestAttributes => ResignAction::UnconditionallyDivestAttributes,
        InModel::DeleteObjects => ResignAction::DeleteObjects,
        InModel::CancelPendingOwnershipAcquisitions => {
            ResignAction::CancelPendingOwnershipAcquisitions
        }
        InModel::DeleteObjectsThenDivest => ResignAction::DeleteObjectsThenDivest,
        InModel::CancelThenDeleteThenDivest => ResignAction::CancelThenDeleteThenDivest,
        InModel::NoAction => ResignAction::NoAction,
    }
}
