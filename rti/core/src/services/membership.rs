//! Joining.

use std::{iter, mem};

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{
    FederateHandle,
    v1::{self, ResignAction, callback::Kind},
};

use super::departure::resign_action;
use crate::{
    Federation, Principal, Result, limits,
    state::{Clock, Federate, LinkTerms, Switches},
};

impl Federation {
    pub(crate) fn join(
        &mut self,
        request: v1::JoinFederationExecution,
        model: Model,
        principal: Principal,
    ) -> Result<v1::Joined> {
        self.require_no_restore()?;
        self.require_no_save()?;
        let longest = [&request.name, &request.federate_type, &request.host, &request.awaited_at]
            .map(String::len)
            .into_iter()
            .max();
        limits::NAME_BYTES.admit(longest.unwrap_or(0))?;
        require_known_role(request.role)?;
        if !model.same_as(&self.model) {
            principal.authorize_extending()?;
        }
        let directive = request.automatic_resign.map(resign_action).transpose()?;
        self.require_time_type(request.time_type)?;
        // After all that would still be at fault if the name's present bearer were gone.
        self.require_free_federate_name(&request.name)?;
        limits::federates(&self.settings).admit(self.federates.len() + 1)?;
        let handle = self.next_federate_handle()?;

        self.joins = handle.raw();
        self.adopt_model(model);
        let name = if request.name.is_empty() { self.pick_name(handle) } else { request.name };
        let account = principal.account().to_owned();
        let member = v1::Member {
            federate: handle.raw(),
            name: name.clone(),
            federate_type: request.federate_type,
            role: if principal.only_observes() { v1::Role::Observer.into() } else { request.role },
            account: account.clone(),
        };
        if request.member_notices {
            for other in self.federates.values() {
                self.outbox.tell(handle, Kind::FederateJoined(other.member.clone()));
            }
        }
        self.notify(|other| other.link.wants_member_notices, Kind::FederateJoined(member.clone()));

        let switches = self.model.switches();
        let federate = Federate {
            member,
            link: LinkTerms {
                principal,
                host: request.host,
                awaited_at: Some(request.awaited_at).filter(|it| !it.is_empty()),
                is_connected: true,
                hands_over: request.handovers,
                works_through_saves: request.works_through_saves,
                wants_member_notices: request.member_notices,
                wants_model_notices: request.model_notices,
                wants_class_notices: request.class_notices,
                wants_restore_notices: request.restore_notices,
                wants_units: request.units,
                ..LinkTerms::default()
            },
            switches: Switches {
                object_class_relevance: switches.object_class_relevance_advisory(),
                attribute_relevance: switches.attribute_relevance_advisory(),
                attribute_scope: switches.attribute_scope_advisory(),
                interaction_relevance: switches.interaction_relevance_advisory(),
                convey_regions: switches.convey_region_designator_sets(),
                service_reporting: switches.service_reporting(),
                exception_reporting: switches.exception_reporting(),
                reports_to_file: switches.send_service_reports_to_file(),
            },
            automatic_resign: directive.unwrap_or_else(|| directive_of(&self.model)),
            clock: Clock { since: self.now, ..Clock::default() },
            tally: Default::default(),
            attribute_carriages: Default::default(),
            interaction_carriages: Default::default(),
            known: Default::default(),
            owned: Default::default(),
            undiscovered: Default::default(),
            missed: Default::default(),
            owed: Default::default(),
            is_catching_up: false,
            inheriting: Default::default(),
            disfavoured_until: Default::default(),
        };
        self.has_watchers |= federate.switches.are_watching();
        self.federates.insert(handle, federate);
        self.report_arrival(handle, &request.modules);
        if request.class_notices {
            self.tell_of_switched_classes(handle);
        }
        self.announce_open_points(handle);
        Ok(v1::Joined {
            federate: handle.raw(),
            name,
            account,
            model: self.model_json(),
            time_type: self.scale.time_type().into(),
            ..Default::default()
        })
    }

    pub(crate) fn disconnect(&mut self, handle: FederateHandle) {
        let Some(federate) = self.federates.get_mut(&handle) else { return };
        federate.link.is_connected = false;
        self.close_paths_of(handle);
    }

    pub(crate) fn resume(&mut self, handle: FederateHandle, owes_best_effort: bool) {
        let Some(federate) = self.federates.get_mut(&handle) else { return };
        federate.link.is_connected = true;
        self.owe_after_resuming(handle, owes_best_effort);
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

    fn require_time_type(&self, raw: i32) -> Result {
        if raw != 0 && raw != i32::from(self.scale.time_type()) {
            refuse!(
                CouldNotCreateLogicalTimeFactory,
                "{} keeps time as {}; ask for that, or for no type",
                self.name,
                self.scale.name()
            );
        }
        Ok(())
    }

    fn require_free_federate_name(&self, name: &str) -> Result {
        if self.federate_named(name).is_some() {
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
        names
            .find(|name| self.federate_named(name).is_none())
            .expect("there is no last name to try")
    }

    fn adopt_model(&mut self, model: Model) {
        if !model.same_as(&self.model) {
            let former = mem::replace(&mut self.model, model);
            self.model_json = None;
            self.management.note_new_model();
            let extended = v1::ModelExtended { model: self.model_json() };
            self.notify(
                |federate| federate.link.wants_model_notices,
                Kind::ModelExtended(extended),
            );
            self.reroute_after_extension(&former);
        }
    }

    pub(crate) fn model_json(&mut self) -> Bytes {
        self.model_json.get_or_insert_with(|| self.model.to_json().into()).clone()
    }

    pub(super) fn notify(&mut self, wants: fn(&Federate) -> bool, notice: Kind) {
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
