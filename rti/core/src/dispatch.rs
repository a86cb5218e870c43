//! Leads each call to its service.

use muster_proto::{
    FederateHandle,
    v1::{self, call::Service, reply::Outcome},
};

use crate::{Federation, Result};

impl Federation {
    pub(crate) fn dispatch(
        &mut self,
        from: FederateHandle,
        service: Service,
    ) -> Result<Option<Outcome>> {
        use Service as S;

        self.federate(from).link.principal.authorize_call(&service)?;
        self.require_in_service(from, &service)?;
        match service {
            S::UpdateAttributeValues(call) => sent(self.update(from, call)),
            S::SendInteraction(call) => sent(self.send_interaction(from, call)),
            S::UpdateTogether(call) => sent(self.update_together(from, call)),
            S::Express(call) => self.express(from, call),

            S::Join(_) => refuse!(
                FederateAlreadyExecutionMember,
                "you are in {} already, as {}; resign first, or open another link",
                self.name,
                self.federate(from).member.name
            ),
            S::Resume(_) => refuse!(OutOfTurn, "a resume must be the first call of a connection"),
            S::ResignFederationExecution(call) => done(self.resign(from, call)),
            S::RegisterFederationSynchronizationPoint(call) => {
                done(self.register_point(from, call))
            }
            S::SynchronizationPointAchieved(call) => done(self.achieve_point(from, call)),
            S::RequestFederationSave(call) => done(self.request_save(from, call)),
            S::FederateSaveBegun(_) => done(self.save_begun(from)),
            S::FederateSaveComplete(call) => done(self.save_complete(from, call)),
            S::AbortFederationSave(_) => done(self.abort_save(from)),
            S::QueryFederationSaveStatus(_) => done(self.query_save_status(from)),
            S::RequestFederationRestore(call) => done(self.request_restore(from, call)),
            S::FederateRestoreComplete(call) => done(self.restore_complete(from, call)),
            S::AbortFederationRestore(_) => done(self.abort_restore(from)),
            S::QueryFederationRestoreStatus(_) => done(self.query_restore_status(from)),

            S::PublishObjectClassAttributes(call) => done(self.publish_attributes(from, call)),
            S::UnpublishObjectClassAttributes(call) => done(self.unpublish_attributes(from, call)),
            S::UnpublishObjectClass(call) => done(self.unpublish_class(from, call)),
            S::PublishInteractionClass(call) => done(self.publish_interaction(from, call)),
            S::UnpublishInteractionClass(call) => done(self.unpublish_interaction(from, call)),
            S::SubscribeObjectClassAttributes(call) => done(self.subscribe_attributes(from, call)),
            S::UnsubscribeObjectClassAttributes(call) => {
                done(self.unsubscribe_attributes(from, call))
            }
            S::UnsubscribeObjectClass(call) => done(self.unsubscribe_class(from, call)),
            S::SubscribeInteractionClass(call) => done(self.subscribe_interaction(from, call)),
            S::UnsubscribeInteractionClass(call) => done(self.unsubscribe_interaction(from, call)),
            S::PublishObjectClassDirectedInteractions(call) => {
                done(self.publish_directed(from, call))
            }
            S::UnpublishObjectClassDirectedInteractions(call) => {
                done(self.unpublish_directed(from, call))
            }
            S::SubscribeObjectClassDirectedInteractions(call) => {
                done(self.subscribe_directed(from, call))
            }
            S::UnsubscribeObjectClassDirectedInteractions(call) => {
                done(self.unsubscribe_directed(from, call))
            }

            S::ReserveObjectInstanceName(call) => done(self.reserve_name(from, call)),
            S::ReleaseObjectInstanceName(call) => done(self.release_names(from, &[call.name])),
            S::ReserveMultipleObjectInstanceNames(call) => done(self.reserve_names(from, call)),
            S::ReleaseMultipleObjectInstanceNames(call) => {
                done(self.release_names(from, &call.names))
            }
            S::RegisterObjectInstance(call) => {
                answer(Outcome::Registered, self.register(from, call))
            }
            S::DeleteObjectInstance(call) => sent(self.delete(from, call)),
            S::LocalDeleteObjectInstance(call) => done(self.local_delete(from, call)),
            S::RequestInstanceAttributeValueUpdate(call) => done(self.request_values(from, call)),
            S::RequestClassAttributeValueUpdate(call) => {
                done(self.request_class_values(from, call))
            }
            S::RequestAttributeTransportationTypeChange(call) => {
                done(self.change_transportation(from, call))
            }
            S::ChangeDefaultAttributeTransportationType(call) => {
                done(self.change_default_transportation(from, call))
            }
            S::QueryAttributeTransportationType(call) => {
                done(self.query_transportation(from, call))
            }
            S::RequestInteractionTransportationTypeChange(call) => {
                done(self.change_interaction_transportation(from, call))
            }
            S::QueryInteractionTransportationType(call) => {
                done(self.query_interaction_transportation(from, call))
            }

            S::UnconditionalAttributeOwnershipDivestiture(call) => done(self.divest(from, call)),
            S::NegotiatedAttributeOwnershipDivestiture(call) => done(self.negotiate(from, call)),
            S::ConfirmDivestiture(call) => done(self.confirm_divestiture(from, call)),
            S::AttributeOwnershipAcquisition(call) => done(self.acquire(from, call)),
            S::AttributeOwnershipAcquisitionIfAvailable(call) => {
                done(self.acquire_if_available(from, call))
            }
            S::AttributeOwnershipReleaseDenied(call) => done(self.deny_release(from, call)),
            S::AttributeOwnershipDivestitureIfWanted(call) => {
                answer(Outcome::Attributes, self.divest_if_wanted(from, call))
            }
            S::CancelNegotiatedAttributeOwnershipDivestiture(call) => {
                done(self.cancel_divestiture(from, call))
            }
            S::CancelAttributeOwnershipAcquisition(call) => {
                done(self.cancel_acquisition(from, call))
            }
            S::QueryAttributeOwnership(call) => done(self.query_ownership(from, call)),
            S::IsAttributeOwnedByFederate(call) => answer(Outcome::Flag, self.is_owner(from, call)),

            S::EnableTimeRegulation(call) => done(self.enable_regulation(from, call)),
            S::DisableTimeRegulation(_) => done(self.disable_regulation(from)),
            S::EnableTimeConstrained(_) => {
                done(self.enable_constraint(from).map(|()| self.close_paths_of(from)))
            }
            S::DisableTimeConstrained(_) => done(self.disable_constraint(from)),
            S::AdvanceTime(call) => done(self.advance(from, call)),
            S::EnableAsynchronousDelivery(_) => done(self.set_asynchronous(from, true)),
            S::DisableAsynchronousDelivery(_) => done(self.set_asynchronous(from, false)),
            S::QueryGalt(_) => Ok(Some(Outcome::Time(self.write_time(self.galt(from))))),
            S::QueryLogicalTime(_) => {
                Ok(Some(Outcome::Time(self.scale.write(self.clock(from).time))))
            }
            S::QueryLits(_) => Ok(Some(Outcome::Time(self.write_time(self.lits(from))))),
            S::QueryLookahead(_) => answer(Outcome::Time, self.query_lookahead(from)),
            S::ModifyLookahead(call) => done(self.modify_lookahead(from, call)),
            S::Retract(call) => done(self.retract(from, call)),
            S::ChangeAttributeOrderType(call) => done(self.change_order(from, call)),
            S::ChangeDefaultAttributeOrderType(call) => done(self.change_default_order(from, call)),
            S::ChangeInteractionOrderType(call) => done(self.change_interaction_order(from, call)),

            S::CreateRegion(call) => answer(Outcome::Region, self.create_region(from, call)),
            S::CommitRegionModifications(call) => done(self.commit_regions(from, call)),
            S::DeleteRegion(call) => done(self.delete_region(from, call)),
            S::AssociateRegionsForUpdates(call) => done(self.associate_regions(from, call)),
            S::UnassociateRegionsForUpdates(call) => done(self.unassociate_regions(from, call)),
            S::SubscribeObjectClassAttributesWithRegions(call) => {
                done(self.subscribe_attributes_in_regions(from, call))
            }
            S::UnsubscribeObjectClassAttributesWithRegions(call) => {
                done(self.unsubscribe_attributes_in_regions(from, call))
            }
            S::SubscribeInteractionClassWithRegions(call) => {
                done(self.subscribe_interaction_in_regions(from, call))
            }
            S::UnsubscribeInteractionClassWithRegions(call) => {
                done(self.unsubscribe_interaction_in_regions(from, call))
            }

            S::SetRangeBounds(call) => done(self.set_range_bounds(from, call)),
            S::GetRangeBounds(call) => answer(Outcome::Range, self.range_bounds(from, call)),
            S::GetDimensionHandleSet(call) => {
                answer(Outcome::Dimensions, self.dimensions_of(from, call))
            }
            S::GetSwitch(call) => answer(Outcome::Flag, self.switch(from, call)),
            S::SetSwitch(call) => done(self.set_switch(from, call)),
            S::GetAutomaticResignDirective(v1::Nothing {}) => {
                Ok(Some(Outcome::ResignAction(self.federate(from).automatic_resign.into())))
            }
            S::SetAutomaticResignDirective(call) => done(self.set_automatic_resign(from, call)),
            S::GetUpdateRateValueForAttribute(call) => {
                answer(Outcome::Rate, self.update_rate(from, call))
            }
            S::GetFederateHandle(call) => answer(Outcome::Federate, self.federate_handle(call)),
            S::GetFederateName(call) => answer(Outcome::Name, self.federate_name(call)),
            S::GetKnownObjectClassHandle(call) => {
                answer(Outcome::Class, self.known_class(from, call))
            }
            S::GetObjectInstanceHandle(call) => {
                answer(Outcome::Object, self.object_handle(from, call))
            }
            S::GetObjectInstanceName(call) => answer(Outcome::Name, self.object_name(from, call)),

            S::HandOver(call) => answer(Outcome::Federate, self.hand_over(from, call)),
            S::RequestHandover(call) => answer(Outcome::Object, self.request_handover(from, call)),
            S::DenyHandover(call) => done(self.deny_handover(from, call)),
            S::Volunteer(call) => done(self.volunteer(from, call)),
            S::Checkpoint(call) => done(self.checkpoint(from, call)),
            S::LinkObjects(call) => done(self.link_objects(from, call)),
            S::UnlinkObject(call) => done(self.unlink_object(from, call)),
            S::AcknowledgeLoss(call) => done(self.acknowledge_loss(from, call)),
            S::AcknowledgeSave(_) => done(self.acknowledge_save(from)),
        }
    }
}

fn done(result: Result) -> Result<Option<Outcome>> {
    result.map(|()| None)
}

/// A message that went in time-stamp order is answered with a flag that says so.
fn sent(is_ordered: Result<bool>) -> Result<Option<Outcome>> {
    Ok(is_ordered?.then_some(Outcome::Flag(true)))
}

fn answer<T>(outcome: fn(T) -> Outcome, result: Result<T>) -> Result<Option<Outcome>> {
    result.map(outcome).map(Some)
}
