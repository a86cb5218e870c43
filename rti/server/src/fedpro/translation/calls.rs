//! The standard's 178 calls, as ours.

use bytes::Bytes;
use muster_proto::{
    fedpro::call_request::CallRequest as R,
    v1::{self, Advance, Switch, call::Service as S},
};
use muster_rti_core::Question as Q;

use super::{Errand, Expected, Step, Step::LookUp, Terms, reading::Read, shapes::*};

const NOTHING: v1::Nothing = v1::Nothing {};
const COMPLETE: v1::Completion = v1::Completion { failed: false };
const FAILED: v1::Completion = v1::Completion { failed: true };

#[rustfmt::skip]
pub fn step_of(request: R, terms: &mut Terms) -> Step {
    match request {
        R::ConnectRequest(_) => Step::Connect(None, None),
        R::ConnectWithCredentialsRequest(it) => Step::Connect(None, it.credentials),
        R::ConnectWithConfigurationRequest(it) => Step::Connect(it.rti_configuration, None),
        R::ConnectWithConfigurationAndCredentialsRequest(it) =>
            Step::Connect(it.rti_configuration, it.credentials),
        R::DisconnectRequest(_) => Step::Disconnect,
        R::CreateFederationExecutionRequest(it) =>
            create(it.federation_name, Vec::from_iter(it.fom_module), None, String::new()),
        R::CreateFederationExecutionWithTimeRequest(it) =>
            create(
                it.federation_name,
                Vec::from_iter(it.fom_module),
                None,
                it.logical_time_implementation_name,
            ),
        R::CreateFederationExecutionWithModulesRequest(it) =>
            create(it.federation_name, it.fom_modules.read(), None, String::new()),
        R::CreateFederationExecutionWithModulesAndTimeRequest(it) =>
            create(
                it.federation_name,
                it.fom_modules.read(),
                None,
                it.logical_time_implementation_name,
            ),
        R::CreateFederationExecutionWithMimRequest(it) =>
            create(it.federation_name, it.fom_modules.read(), it.mim_module, String::new()),
        R::CreateFederationExecutionWithMimAndTimeRequest(it) =>
            create(
                it.federation_name,
                it.fom_modules.read(),
                it.mim_module,
                it.logical_time_implementation_name,
            ),
        R::DestroyFederationExecutionRequest(it) =>
            Step::Errand(Errand::Destroy(it.federation_name)),
        R::ListFederationExecutionsRequest(_) => Step::Errand(Errand::ListFederations),
        R::ListFederationExecutionMembersRequest(it) =>
            Step::Errand(Errand::ListMembers(it.federation_name)),
        R::JoinFederationExecutionRequest(it) =>
            join(it.federation_name, String::new(), it.federate_type, None),
        R::JoinFederationExecutionWithModulesRequest(it) =>
            join(it.federation_name, String::new(), it.federate_type, it.additional_fom_modules),
        R::JoinFederationExecutionWithNameRequest(it) =>
            join(it.federation_name, it.federate_name, it.federate_type, None),
        R::JoinFederationExecutionWithNameAndModulesRequest(it) =>
            join(it.federation_name, it.federate_name, it.federate_type, it.additional_fom_modules),
        R::ResignFederationExecutionRequest(it) => Step::Forward(
            S::ResignFederationExecution(resign(it.resign_action)), Expected::Resignation,
        ),
        R::RegisterFederationSynchronizationPointRequest(it) =>
            register_point(it.synchronization_point_label, it.user_supplied_tag, None),
        R::RegisterFederationSynchronizationPointWithSetRequest(it) => register_point(
            it.synchronization_point_label, it.user_supplied_tag, it.synchronization_set,
        ),
        R::SynchronizationPointAchievedRequest(it) =>
            call(S::SynchronizationPointAchieved(v1::SynchronizationPointAchieved {
                label: it.synchronization_point_label, failed: !it.successfully,
            })),
        R::RequestFederationSaveRequest(it) =>
            call(S::RequestFederationSave(v1::Save { label: it.label, time: None })),
        R::RequestFederationSaveWithTimeRequest(it) => call(S::RequestFederationSave(
            v1::Save { label: it.label, time: Some(terms.read_time(it.time)) },
        )),
        R::FederateSaveBegunRequest(_) => call(S::FederateSaveBegun(NOTHING)),
        R::FederateSaveCompleteRequest(_) => call(S::FederateSaveComplete(COMPLETE)),
        R::FederateSaveNotCompleteRequest(_) => call(S::FederateSaveComplete(FAILED)),
        R::AbortFederationSaveRequest(_) => call(S::AbortFederationSave(NOTHING)),
        R::QueryFederationSaveStatusRequest(_) => call(S::QueryFederationSaveStatus(NOTHING)),
        R::RequestFederationRestoreRequest(it) =>
            call(S::RequestFederationRestore(v1::Label { label: it.label })),
        R::FederateRestoreCompleteRequest(_) => call(S::FederateRestoreComplete(COMPLETE)),
        R::FederateRestoreNotCompleteRequest(_) => call(S::FederateRestoreComplete(FAILED)),
        R::AbortFederationRestoreRequest(_) => call(S::AbortFederationRestore(NOTHING)),
        R::QueryFederationRestoreStatusRequest(_) => call(S::QueryFederationRestoreStatus(NOTHING)),

        R::PublishObjectClassAttributesRequest(it) =>
            call(S::PublishObjectClassAttributes(class_attributes(it.object_class, it.attributes))),
        R::UnpublishObjectClassRequest(it) => call(S::UnpublishObjectClass(class(it.object_class))),
        R::UnpublishObjectClassAttributesRequest(it) => call(
            S::UnpublishObjectClassAttributes(class_attributes(it.object_class, it.attributes)),
        ),
        R::PublishInteractionClassRequest(it) =>
            call(S::PublishInteractionClass(class(it.interaction_class))),
        R::UnpublishInteractionClassRequest(it) =>
            call(S::UnpublishInteractionClass(class(it.interaction_class))),
        R::PublishObjectClassDirectedInteractionsRequest(it) =>
            call(S::PublishObjectClassDirectedInteractions(
                directed(it.object_class, it.interaction_classes),
            )),
        R::UnpublishObjectClassDirectedInteractionsRequest(it) =>
            call(S::UnpublishObjectClassDirectedInteractions(directed(it.object_class, None))),
        R::UnpublishObjectClassDirectedInteractionsWithSetRequest(it) =>
            withdraw(S::UnpublishObjectClassDirectedInteractions, directed(
                it.object_class, it.interaction_classes,
            )),
        R::SubscribeObjectClassAttributesRequest(it) =>
            subscribe(it.object_class, it.attributes, false, None),
        R::SubscribeObjectClassAttributesWithRateRequest(it) =>
            subscribe(it.object_class, it.attributes, false, Some(it.update_rate_designator)),
        R::SubscribeObjectClassAttributesPassivelyRequest(it) =>
            subscribe(it.object_class, it.attributes, true, None),
        R::SubscribeObjectClassAttributesPassivelyWithRateRequest(it) =>
            subscribe(it.object_class, it.attributes, true, Some(it.update_rate_designator)),
        R::UnsubscribeObjectClassRequest(it) =>
            call(S::UnsubscribeObjectClass(class(it.object_class))),
        R::UnsubscribeObjectClassAttributesRequest(it) => call(S::UnsubscribeObjectClassAttributes(
            class_attributes(it.object_class, it.attributes),
        )),
        R::SubscribeInteractionClassRequest(it) =>
            subscribe_interaction(it.interaction_class, false),
        R::SubscribeInteractionClassPassivelyRequest(it) =>
            subscribe_interaction(it.interaction_class, true),
        R::UnsubscribeInteractionClassRequest(it) =>
            call(S::UnsubscribeInteractionClass(class(it.interaction_class))),
        R::SubscribeObjectClassDirectedInteractionsRequest(it) =>
            call(S::SubscribeObjectClassDirectedInteractions(
                directed(it.object_class, it.interaction_classes),
            )),
        R::SubscribeObjectClassDirectedInteractionsUniversallyRequest(it) =>
            call(S::SubscribeObjectClassDirectedInteractions(v1::DirectedInteractions {
                universally: true, ..directed(it.object_class, it.interaction_classes)
            })),
        R::UnsubscribeObjectClassDirectedInteractionsRequest(it) =>
            call(S::UnsubscribeObjectClassDirectedInteractions(directed(it.object_class, None))),
        R::UnsubscribeObjectClassDirectedInteractionsWithSetRequest(it) =>
            withdraw(S::UnsubscribeObjectClassDirectedInteractions, directed(
                it.object_class, it.interaction_classes,
            )),

        R::ReserveObjectInstanceNameRequest(it) =>
            call(S::ReserveObjectInstanceName(v1::Name { name: it.object_instance_name })),
        R::ReleaseObjectInstanceNameRequest(it) =>
            call(S::ReleaseObjectInstanceName(v1::Name { name: it.object_instance_name })),
        R::ReserveMultipleObjectInstanceNamesRequest(it) =>
            call(S::ReserveMultipleObjectInstanceNames(
                v1::Names { names: it.object_instance_names },
            )),
        R::ReleaseMultipleObjectInstanceNamesRequest(it) =>
            call(S::ReleaseMultipleObjectInstanceNames(
                v1::Names { names: it.object_instance_names },
            )),
        R::RegisterObjectInstanceRequest(it) => register(it.object_class, None, None),
        R::RegisterObjectInstanceWithNameRequest(it) =>
            register(it.object_class, Some(it.object_instance_name), None),
        R::UpdateAttributeValuesRequest(it) =>
            call(update(it.object_instance, it.attribute_values, it.user_supplied_tag)),
        R::UpdateAttributeValuesWithTimeRequest(it) => terms.at(
            it.time, update(it.object_instance, it.attribute_values, it.user_supplied_tag),
        ),
        R::SendInteractionRequest(it) => call(interaction(
            it.interaction_class, it.parameter_values, it.user_supplied_tag, To::All,
        )),
        R::SendInteractionWithTimeRequest(it) => terms.at(it.time, interaction(
            it.interaction_class, it.parameter_values, it.user_supplied_tag, To::All,
        )),
        R::SendDirectedInteractionRequest(it) =>
            call(interaction(it.interaction_class, it.parameter_values, it.user_supplied_tag, To::Object(
                it.object_instance,
            ))),
        R::SendDirectedInteractionWithTimeRequest(it) =>
            terms.at(it.time, interaction(it.interaction_class, it.parameter_values, it.user_supplied_tag, To::Object(
                it.object_instance,
            ))),
        R::DeleteObjectInstanceRequest(it) =>
            call(deletion(it.object_instance, it.user_supplied_tag)),
        R::DeleteObjectInstanceWithTimeRequest(it) =>
            terms.at(it.time, deletion(it.object_instance, it.user_supplied_tag)),
        R::LocalDeleteObjectInstanceRequest(it) =>
            call(S::LocalDeleteObjectInstance(object(it.object_instance))),
        R::RequestInstanceAttributeValueUpdateRequest(it) =>
            call(S::RequestInstanceAttributeValueUpdate(
                attributes(it.object_instance, it.attributes, it.user_supplied_tag),
            )),
        R::RequestClassAttributeValueUpdateRequest(it) =>
            request_update(it.object_class, it.attributes, None, it.user_supplied_tag),
        R::RequestAttributeTransportationTypeChangeRequest(it) =>
            call(S::RequestAttributeTransportationTypeChange(v1::AttributeTransportation {
                object: it.object_instance.read(),
                attributes: it.attributes.read(),
                transportation: it.transportation_type.read(),
            })),
        R::ChangeDefaultAttributeTransportationTypeRequest(it) =>
            call(S::ChangeDefaultAttributeTransportationType(
                class_transportation(it.object_class, it.attributes, it.transportation_type),
            )),
        R::QueryAttributeTransportationTypeRequest(it) => call(S::QueryAttributeTransportationType(
            object_attribute(it.object_instance, it.attribute),
        )),
        R::RequestInteractionTransportationTypeChangeRequest(it) =>
            call(S::RequestInteractionTransportationTypeChange(
                class_transportation(it.interaction_class, None, it.transportation_type),
            )),
        R::QueryInteractionTransportationTypeRequest(it) =>
            call(S::QueryInteractionTransportationType(v1::InteractionTransportation {
                federate: it.federate.read(), class: it.interaction_class.read(), transportation: 0,
            })),

        R::UnconditionalAttributeOwnershipDivestitureRequest(it) =>
            call(S::UnconditionalAttributeOwnershipDivestiture(
                attributes(it.object_instance, it.attributes, it.user_supplied_tag),
            )),
        R::NegotiatedAttributeOwnershipDivestitureRequest(it) =>
            call(S::NegotiatedAttributeOwnershipDivestiture(
                attributes(it.object_instance, it.attributes, it.user_supplied_tag),
            )),
        R::ConfirmDivestitureRequest(it) => call(S::ConfirmDivestiture(
            attributes(it.object_instance, it.confirmed_attributes, it.user_supplied_tag),
        )),
        R::AttributeOwnershipAcquisitionRequest(it) => call(S::AttributeOwnershipAcquisition(
            attributes(it.object_instance, it.desired_attributes, it.user_supplied_tag),
        )),
        R::AttributeOwnershipAcquisitionIfAvailableRequest(it) =>
            call(S::AttributeOwnershipAcquisitionIfAvailable(
                attributes(it.object_instance, it.desired_attributes, it.user_supplied_tag),
            )),
        R::AttributeOwnershipReleaseDeniedRequest(it) => call(S::AttributeOwnershipReleaseDenied(
            attributes(it.object_instance, it.attributes, it.user_supplied_tag),
        )),
        R::AttributeOwnershipDivestitureIfWantedRequest(it) =>
            call(S::AttributeOwnershipDivestitureIfWanted(
                attributes(it.object_instance, it.attributes, it.user_supplied_tag),
            )),
        R::CancelNegotiatedAttributeOwnershipDivestitureRequest(it) =>
            call(S::CancelNegotiatedAttributeOwnershipDivestiture(
                attributes(it.object_instance, it.attributes, Bytes::new()),
            )),
        R::CancelAttributeOwnershipAcquisitionRequest(it) =>
            call(S::CancelAttributeOwnershipAcquisition(
                attributes(it.object_instance, it.attributes, Bytes::new()),
            )),
        R::QueryAttributeOwnershipRequest(it) => call(S::QueryAttributeOwnership(
            attributes(it.object_instance, it.attributes, Bytes::new()),
        )),
        R::IsAttributeOwnedByFederateRequest(it) =>
            call(S::IsAttributeOwnedByFederate(object_attribute(it.object_instance, it.attribute))),

        R::EnableTimeRegulationRequest(it) =>
            call(S::EnableTimeRegulation(terms.read_time(it.lookahead))),
        R::DisableTimeRegulationRequest(_) => call(S::DisableTimeRegulation(NOTHING)),
        R::EnableTimeConstrainedRequest(_) => call(S::EnableTimeConstrained(NOTHING)),
        R::DisableTimeConstrainedRequest(_) => call(S::DisableTimeConstrained(NOTHING)),
        R::TimeAdvanceRequestRequest(it) => terms.advance(Advance::TimeAdvanceRequest, it.time),
        R::TimeAdvanceRequestAvailableRequest(it) =>
            terms.advance(Advance::TimeAdvanceRequestAvailable, it.time),
        R::NextMessageRequestRequest(it) => terms.advance(Advance::NextMessageRequest, it.time),
        R::NextMessageRequestAvailableRequest(it) =>
            terms.advance(Advance::NextMessageRequestAvailable, it.time),
        R::FlushQueueRequestRequest(it) => terms.advance(Advance::FlushQueueRequest, it.time),
        R::EnableAsynchronousDeliveryRequest(_) => call(S::EnableAsynchronousDelivery(NOTHING)),
        R::DisableAsynchronousDeliveryRequest(_) => call(S::DisableAsynchronousDelivery(NOTHING)),
        R::QueryGaltRequest(_) => Step::Forward(S::QueryGalt(NOTHING), Expected::TimeIfDefined),
        R::QueryLogicalTimeRequest(_) => call(S::QueryLogicalTime(NOTHING)),
        R::QueryLitsRequest(_) => Step::Forward(S::QueryLits(NOTHING), Expected::TimeIfDefined),
        R::ModifyLookaheadRequest(it) => call(S::ModifyLookahead(terms.read_time(it.lookahead))),
        R::QueryLookaheadRequest(_) => call(S::QueryLookahead(NOTHING)),
        R::RetractRequest(it) => terms.retract(it.retraction),
        R::ChangeAttributeOrderTypeRequest(it) =>
            call(S::ChangeAttributeOrderType(v1::ChangeAttributeOrder {
                object: it.object_instance.read(),
                attributes: it.attributes.read(),
                order: it.order_type,
            })),
        R::ChangeDefaultAttributeOrderTypeRequest(it) => call(S::ChangeDefaultAttributeOrderType(
            class_order(it.the_object_class, it.attributes, it.order_type),
        )),
        R::ChangeInteractionOrderTypeRequest(it) => call(S::ChangeInteractionOrderType(
            class_order(it.interaction_class, None, it.order_type),
        )),

        R::CreateRegionRequest(it) => call(S::CreateRegion(
            v1::CreateRegion { dimensions: it.dimensions.read(), ranges: Vec::new() },
        )),
        R::CommitRegionModificationsRequest(it) => commit(it.regions),
        R::DeleteRegionRequest(it) =>
            call(S::DeleteRegion(v1::Region { region: it.region.read() })),
        R::RegisterObjectInstanceWithRegionsRequest(it) =>
            register(it.object_class, None, it.attributes_and_regions),
        R::RegisterObjectInstanceWithNameAndRegionsRequest(it) =>
            register(it.object_class, Some(it.object_instance_name), it.attributes_and_regions),
        R::AssociateRegionsForUpdatesRequest(it) => call(S::AssociateRegionsForUpdates(
            object_regions(it.object_instance, it.attributes_and_regions),
        )),
        R::UnassociateRegionsForUpdatesRequest(it) => call(S::UnassociateRegionsForUpdates(
            object_regions(it.object_instance, it.attributes_and_regions),
        )),
        R::SubscribeObjectClassAttributesWithRegionsRequest(it) =>
            call(S::SubscribeObjectClassAttributesWithRegions(
                attribute_regions(it.object_class, it.attributes_and_regions, it.active, None),
            )),
        R::SubscribeObjectClassAttributesWithRegionsAndRateRequest(it) =>
            call(S::SubscribeObjectClassAttributesWithRegions(attribute_regions(it.object_class, it.attributes_and_regions, it.active, Some(
                it.update_rate_designator,
            )))),
        R::UnsubscribeObjectClassAttributesWithRegionsRequest(it) =>
            call(S::UnsubscribeObjectClassAttributesWithRegions(
                attribute_regions(it.object_class, it.attributes_and_regions, true, None),
            )),
        R::SubscribeInteractionClassWithRegionsRequest(it) =>
            call(S::SubscribeInteractionClassWithRegions(
                class_regions(it.interaction_class, it.regions, it.active),
            )),
        R::UnsubscribeInteractionClassWithRegionsRequest(it) =>
            call(S::UnsubscribeInteractionClassWithRegions(
                class_regions(it.interaction_class, it.regions, true),
            )),
        R::SendInteractionWithRegionsRequest(it) =>
            call(interaction(it.interaction_class, it.parameter_values, it.user_supplied_tag, To::Regions(
                it.regions,
            ))),
        R::SendInteractionWithRegionsAndTimeRequest(it) =>
            terms.at(it.time, interaction(it.interaction_class, it.parameter_values, it.user_supplied_tag, To::Regions(
                it.regions,
            ))),
        R::RequestAttributeValueUpdateWithRegionsRequest(it) =>
            request_update(it.object_class, None, it.attributes_and_regions, it.user_supplied_tag),

        R::GetFederateHandleRequest(it) =>
            call(S::GetFederateHandle(v1::Name { name: it.federate_name })),
        R::GetFederateNameRequest(it) =>
            call(S::GetFederateName(v1::Federate { federate: it.federate.read() })),
        R::GetObjectClassHandleRequest(it) => LookUp(Q::ObjectClassHandle(it.object_class_name)),
        R::GetObjectClassNameRequest(it) => LookUp(Q::ObjectClassName(it.object_class.read())),
        R::GetKnownObjectClassHandleRequest(it) =>
            call(S::GetKnownObjectClassHandle(object(it.object_instance))),
        R::GetObjectInstanceHandleRequest(it) =>
            call(S::GetObjectInstanceHandle(v1::Name { name: it.object_instance_name })),
        R::GetObjectInstanceNameRequest(it) =>
            call(S::GetObjectInstanceName(object(it.object_instance))),
        R::GetAttributeHandleRequest(it) =>
            LookUp(Q::AttributeHandle { class: it.object_class.read(), name: it.attribute_name }),
        R::GetAttributeNameRequest(it) => LookUp(
            Q::AttributeName { class: it.object_class.read(), attribute: it.attribute.read() },
        ),
        R::GetUpdateRateValueRequest(it) => LookUp(Q::UpdateRateValue(it.update_rate_designator)),
        R::GetUpdateRateValueForAttributeRequest(it) => call(S::GetUpdateRateValueForAttribute(
            object_attribute(it.object_instance, it.attribute),
        )),
        R::GetInteractionClassHandleRequest(it) =>
            LookUp(Q::InteractionClassHandle(it.interaction_class_name)),
        R::GetInteractionClassNameRequest(it) =>
            LookUp(Q::InteractionClassName(it.interaction_class.read())),
        R::GetParameterHandleRequest(it) => LookUp(
            Q::ParameterHandle { class: it.interaction_class.read(), name: it.parameter_name },
        ),
        R::GetParameterNameRequest(it) => LookUp(Q::ParameterName {
            class: it.interaction_class.read(), parameter: it.parameter.read(),
        }),
        R::GetOrderTypeRequest(it) => LookUp(Q::OrderType(it.order_type_name)),
        R::GetOrderNameRequest(it) => LookUp(Q::OrderName(it.order_type)),
        R::GetTransportationTypeHandleRequest(it) =>
            LookUp(Q::TransportationTypeHandle(it.transportation_type_name)),
        R::GetTransportationTypeNameRequest(it) =>
            LookUp(Q::TransportationTypeName(it.transportation_type.read())),
        R::GetAvailableDimensionsForObjectClassRequest(it) =>
            LookUp(Q::AvailableDimensionsForObjectClass(it.object_class.read())),
        R::GetAvailableDimensionsForInteractionClassRequest(it) =>
            LookUp(Q::AvailableDimensionsForInteractionClass(it.interaction_class.read())),
        R::GetDimensionHandleRequest(it) => LookUp(Q::DimensionHandle(it.dimension_name)),
        R::GetDimensionNameRequest(it) => LookUp(Q::DimensionName(it.dimension.read())),
        R::GetDimensionUpperBoundRequest(it) => LookUp(Q::DimensionUpperBound(it.dimension.read())),
        R::GetDimensionHandleSetRequest(it) =>
            call(S::GetDimensionHandleSet(v1::Region { region: it.region.read() })),
        R::GetRangeBoundsRequest(it) => call(S::GetRangeBounds(
            v1::RegionDimension { region: it.region.read(), dimension: it.dimension.read() },
        )),
        R::SetRangeBoundsRequest(it) => set_bounds(it.region, it.dimension, it.range_bounds),
        R::NormalizeServiceGroupRequest(it) => LookUp(Q::NormalizeServiceGroup(it.service_group)),
        R::NormalizeFederateHandleRequest(it) =>
            LookUp(Q::NormalizeFederateHandle(it.federate.read())),
        R::NormalizeObjectClassHandleRequest(it) =>
            LookUp(Q::NormalizeObjectClassHandle(it.object_class.read())),
        R::NormalizeInteractionClassHandleRequest(it) =>
            LookUp(Q::NormalizeInteractionClassHandle(it.interaction_class.read())),
        R::NormalizeObjectInstanceHandleRequest(it) =>
            LookUp(Q::NormalizeObjectInstanceHandle(it.object_instance.read())),
        R::GetAutomaticResignDirectiveRequest(_) => call(S::GetAutomaticResignDirective(NOTHING)),
        R::SetAutomaticResignDirectiveRequest(it) =>
            call(S::SetAutomaticResignDirective(resign(it.value))),
        R::GetObjectClassRelevanceAdvisorySwitchRequest(_) =>
            get(Switch::ObjectClassRelevanceAdvisory),
        R::SetObjectClassRelevanceAdvisorySwitchRequest(it) =>
            set(Switch::ObjectClassRelevanceAdvisory, it.value),
        R::GetAttributeRelevanceAdvisorySwitchRequest(_) => get(Switch::AttributeRelevanceAdvisory),
        R::SetAttributeRelevanceAdvisorySwitchRequest(it) =>
            set(Switch::AttributeRelevanceAdvisory, it.value),
        R::GetAttributeScopeAdvisorySwitchRequest(_) => get(Switch::AttributeScopeAdvisory),
        R::SetAttributeScopeAdvisorySwitchRequest(it) =>
            set(Switch::AttributeScopeAdvisory, it.value),
        R::GetInteractionRelevanceAdvisorySwitchRequest(_) =>
            get(Switch::InteractionRelevanceAdvisory),
        R::SetInteractionRelevanceAdvisorySwitchRequest(it) =>
            set(Switch::InteractionRelevanceAdvisory, it.value),
        R::GetConveyRegionDesignatorSetsSwitchRequest(_) => get(Switch::ConveyRegionDesignatorSets),
        R::SetConveyRegionDesignatorSetsSwitchRequest(it) =>
            set(Switch::ConveyRegionDesignatorSets, it.value),
        R::GetServiceReportingSwitchRequest(_) => get(Switch::ServiceReporting),
        R::SetServiceReportingSwitchRequest(it) => set(Switch::ServiceReporting, it.value),
        R::GetExceptionReportingSwitchRequest(_) => get(Switch::ExceptionReporting),
        R::SetExceptionReportingSwitchRequest(it) => set(Switch::ExceptionReporting, it.value),
        R::GetSendServiceReportsToFileSwitchRequest(_) => get(Switch::SendServiceReportsToFile),
        R::SetSendServiceReportsToFileSwitchRequest(it) =>
            set(Switch::SendServiceReportsToFile, it.value),
        R::GetAutoProvideSwitchRequest(_) => get(Switch::AutoProvide),
        R::GetDelaySubscriptionEvaluationSwitchRequest(_) =>
            get(Switch::DelaySubscriptionEvaluation),
        R::GetAdvisoriesUseKnownClassSwitchRequest(_) => get(Switch::AdvisoriesUseKnownClass),
        R::GetAllowRelaxedDdmSwitchRequest(_) => get(Switch::AllowRelaxedDdm),
        R::GetNonRegulatedGrantSwitchRequest(_) => get(Switch::NonRegulatedGrant),
    }
}
