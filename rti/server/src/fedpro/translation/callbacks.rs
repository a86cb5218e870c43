//! Our callbacks, as the standard's 62.

use muster_proto::{
    fedpro::{callback_request::CallbackRequest as Callback, *},
    v1::{self, callback::Kind},
};

use super::{
    Dialect, Terms,
    writing::{Write, from_zero, time_type_name, transportation},
};

/// A callback, whose message has its name.
macro_rules! callback {
    ($name:ident { $($fields:tt)* }) => {
        Callback::$name($name { $($fields)* })
    };
}

/// One about an object's attributes, which the standard calls `$set`.
macro_rules! about {
    ($it:ident => $name:ident { $set:ident $(, $field:ident: $value:expr)* }) => {
        callback!($name {
            object_instance: $it.object.write(),
            $set: $it.attributes.write(),
            $($field: $value),*
        })
    };
}

/// A message from another federate, with or without a time.
macro_rules! message {
    ($it:ident => $plain:ident | $timed:ident { $($fields:tt)* }) => {
        match $it.stamp {
            None => callback!($plain {
                user_supplied_tag: $it.tag,
                producing_federate: $it.producer.write(),
                $($fields)*
            }),
            Some(stamp) => callback!($timed {
                user_supplied_tag: $it.tag,
                producing_federate: $it.producer.write(),
                time: stamp.time.write(),
                sent_order_type: stamp.sent_order,
                received_order_type: stamp.received_order,
                optional_retraction: (stamp.retraction != 0)
                    .then(|| RetractionHandle::of($it.producer, stamp.retraction)),
                $($fields)*
            }),
        }
    };
}

impl Terms {
    /// Our additions yield nothing.
    pub fn translate(&mut self, ours: Kind, dialect: Dialect, mut tell: impl FnMut(Callback)) {
        match ours {
            Kind::FlushQueueGrant(it) if dialect.is_evolved() => {
                tell(callback!(TimeAdvanceGrant { time: it.time.write() }))
            }
            // HLA Evolved answers a query for each attribute, and an adapter passes on only the first.
            Kind::InformAttributeOwnership(ref it) if dialect.is_evolved() => {
                let one = |attribute: &u32| v1::InformAttributeOwnership {
                    attributes: vec![*attribute],
                    ..*it
                };
                let each = it.attributes.iter().map(one).map(Kind::InformAttributeOwnership);
                each.filter_map(|it| self.standard(it)).for_each(tell);
            }
            Kind::AttributeIsNotOwned(it) if dialect.is_evolved() => {
                singly(it)
                    .filter_map(|it| self.standard(Kind::AttributeIsNotOwned(it)))
                    .for_each(tell);
            }
            Kind::AttributeIsOwnedByRti(it) if dialect.is_evolved() => {
                singly(it)
                    .filter_map(|it| self.standard(Kind::AttributeIsOwnedByRti(it)))
                    .for_each(tell);
            }
            ours => self.standard(ours).into_iter().for_each(tell),
        }
    }

    #[rustfmt::skip]
    fn standard(&mut self, ours: Kind) -> Option<Callback> {
        use Kind as K;
        Some(match ours {
            K::FederateResigned(it) =>
                callback!(FederateResigned { reason_for_resign_description: it.reason }),
            K::SynchronizationPointRegistrationSucceeded(it) =>
                callback!(SynchronizationPointRegistrationSucceeded {
                    synchronization_point_label: it.label,
                }),
            K::SynchronizationPointRegistrationFailed(it) =>
                callback!(SynchronizationPointRegistrationFailed {
                    synchronization_point_label: it.label,
                    reason: from_zero(it.reason),
                }),
            K::AnnounceSynchronizationPoint(it) => callback!(AnnounceSynchronizationPoint {
                synchronization_point_label: it.label,
                user_supplied_tag: it.tag,
            }),
            K::FederationSynchronized(it) => callback!(FederationSynchronized {
                synchronization_point_label: it.label,
                failed_to_sync_set: it.failed.write(),
            }),
            K::InitiateFederateSave(v1::Save { label, time }) => match time.write() {
                None => callback!(InitiateFederateSave { label }),
                time => callback!(InitiateFederateSaveWithTime { label, time }),
            },
            K::FederationSaved(_) => callback!(FederationSaved {}),
            K::FederationNotSaved(it) =>
                callback!(FederationNotSaved { reason: from_zero(it.reason) }),
            K::FederationSaveStatusResponse(it) =>
                callback!(FederationSaveStatusResponse { response: Some(save_statuses(it)) }),
            K::RequestFederationRestoreSucceeded(it) =>
                callback!(RequestFederationRestoreSucceeded { label: it.label }),
            K::RequestFederationRestoreFailed(it) =>
                callback!(RequestFederationRestoreFailed { label: it.label }),
            K::FederationRestoreBegun(_) => callback!(FederationRestoreBegun {}),
            K::InitiateFederateRestore(it) => callback!(InitiateFederateRestore {
                label: it.label,
                federate_name: it.name,
                post_restore_federate_handle: it.federate.write(),
            }),
            K::FederationRestored(it) => {
                (self.federate, self.retraction) = (it.federate, self.retraction.max(it.retraction));
                callback!(FederationRestored {})
            }
            K::FederationNotRestored(it) =>
                callback!(FederationNotRestored { reason: from_zero(it.reason) }),
            K::FederationRestoreStatusResponse(it) =>
                callback!(FederationRestoreStatusResponse { response: Some(restore_statuses(it)) }),

            K::StartRegistrationForObjectClass(it) =>
                callback!(StartRegistrationForObjectClass { object_class: it.class.write() }),
            K::StopRegistrationForObjectClass(it) =>
                callback!(StopRegistrationForObjectClass { object_class: it.class.write() }),
            K::TurnInteractionsOn(it) =>
                callback!(TurnInteractionsOn { interaction_class: it.class.write() }),
            K::TurnInteractionsOff(it) =>
                callback!(TurnInteractionsOff { interaction_class: it.class.write() }),

            K::ObjectInstanceNameReservationSucceeded(it) =>
                callback!(ObjectInstanceNameReservationSucceeded { object_instance_name: it.name }),
            K::ObjectInstanceNameReservationFailed(it) =>
                callback!(ObjectInstanceNameReservationFailed { object_instance_name: it.name }),
            K::MultipleObjectInstanceNameReservationSucceeded(it) =>
                callback!(MultipleObjectInstanceNameReservationSucceeded {
                    object_instance_names: it.names,
                }),
            K::MultipleObjectInstanceNameReservationFailed(it) =>
                callback!(MultipleObjectInstanceNameReservationFailed {
                    object_instance_names: it.names,
                }),
            K::DiscoverObjectInstance(it) => callback!(DiscoverObjectInstance {
                object_instance: it.object.write(),
                object_class: it.class.write(),
                object_instance_name: it.name,
                producing_federate: it.producer.write(),
            }),
            K::ReflectAttributeValues(it) =>
                message!(it => ReflectAttributeValues | ReflectAttributeValuesWithTime {
                    object_instance: it.object.write(),
                    attribute_values: it.values.write(),
                    transportation_type: transportation(it.best_effort),
                    optional_sent_regions: it.regions.write(),
                }),
            K::ReceiveInteraction(it) if it.object == 0 =>
                message!(it => ReceiveInteraction | ReceiveInteractionWithTime {
                    interaction_class: it.class.write(),
                    parameter_values: it.values.write(),
                    transportation_type: transportation(it.best_effort),
                    optional_sent_regions: it.regions.write(),
                }),
            K::ReceiveInteraction(it) =>
                message!(it => ReceiveDirectedInteraction | ReceiveDirectedInteractionWithTime {
                    interaction_class: it.class.write(),
                    object_instance: it.object.write(),
                    parameter_values: it.values.write(),
                    transportation_type: transportation(it.best_effort),
                }),
            K::RemoveObjectInstance(it) =>
                message!(it => RemoveObjectInstance | RemoveObjectInstanceWithTime {
                    object_instance: it.object.write(),
                }),
            K::AttributesInScope(it) => about!(it => AttributesInScope { attributes }),
            K::AttributesOutOfScope(it) => about!(it => AttributesOutOfScope { attributes }),
            K::ProvideAttributeValueUpdate(it) =>
                about!(it => ProvideAttributeValueUpdate { attributes, user_supplied_tag: it.tag }),
            K::TurnUpdatesOnForObjectInstance(it) if it.update_rate_designator.is_empty() =>
                about!(it => TurnUpdatesOnForObjectInstance { attributes }),
            K::TurnUpdatesOnForObjectInstance(it) =>
                about!(it => TurnUpdatesOnForObjectInstanceWithRate {
                    attributes, update_rate_designator: it.update_rate_designator
                }),
            K::TurnUpdatesOffForObjectInstance(it) =>
                about!(it => TurnUpdatesOffForObjectInstance { attributes }),
            K::ConfirmAttributeTransportationTypeChange(it) =>
                about!(it => ConfirmAttributeTransportationTypeChange {
                    attributes, transportation_type: it.transportation.write()
                }),
            K::ReportAttributeTransportationType(it) => callback!(ReportAttributeTransportationType {
                object_instance: it.object.write(),
                attribute: it.attributes.first()?.write(),
                transportation_type: self.write_transportation(it.transportation),
            }),
            K::ConfirmInteractionTransportationTypeChange(it) =>
                callback!(ConfirmInteractionTransportationTypeChange {
                    interaction_class: it.class.write(),
                    transportation_type: it.transportation.write(),
                }),
            K::ReportInteractionTransportationType(it) =>
                callback!(ReportInteractionTransportationType {
                    federate: it.federate.write(),
                    interaction_class: it.class.write(),
                    transportation_type: self.write_transportation(it.transportation),
                }),

            K::RequestAttributeOwnershipAssumption(it) =>
                about!(it => RequestAttributeOwnershipAssumption {
                    offered_attributes, user_supplied_tag: it.tag
                }),
            K::RequestDivestitureConfirmation(it) => about!(it => RequestDivestitureConfirmation {
                released_attributes, user_supplied_tag: it.tag
            }),
            K::AttributeOwnershipAcquisitionNotification(it) =>
                about!(it => AttributeOwnershipAcquisitionNotification {
                    secured_attributes, user_supplied_tag: it.tag
                }),
            K::AttributeOwnershipUnavailable(it) =>
                about!(it => AttributeOwnershipUnavailable { attributes, user_supplied_tag: it.tag }),
            K::RequestAttributeOwnershipRelease(it) => about!(it => RequestAttributeOwnershipRelease {
                candidate_attributes, user_supplied_tag: it.tag
            }),
            K::ConfirmAttributeOwnershipAcquisitionCancellation(it) =>
                about!(it => ConfirmAttributeOwnershipAcquisitionCancellation { attributes }),
            K::InformAttributeOwnership(it) =>
                about!(it => InformAttributeOwnership { attributes, federate: it.owner.write() }),
            K::AttributeIsNotOwned(it) => about!(it => AttributeIsNotOwned { attributes }),
            K::AttributeIsOwnedByRti(it) => about!(it => AttributeIsOwnedByRti { attributes }),

            K::TimeRegulationEnabled(it) => callback!(TimeRegulationEnabled { time: it.write() }),
            K::TimeConstrainedEnabled(it) => callback!(TimeConstrainedEnabled { time: it.write() }),
            K::TimeAdvanceGrant(it) => callback!(TimeAdvanceGrant { time: it.write() }),
            K::FlushQueueGrant(it) => callback!(FlushQueueGrant {
                time: it.time.write(),
                optimistic_time: it.optimistic_time.write(),
            }),
            K::RequestRetraction(it) => callback!(RequestRetraction {
                retraction: Some(RetractionHandle::of(it.producer, it.retraction)),
            }),

            // The ambassador takes the first two, and the standard has none of the rest.
            K::Reply(_) | K::ConnectionLost(_) | K::Together(_) | K::FederateJoined(_)
            | K::FederateLeft(_) | K::ModelExtended(_) | K::InteractionsMissed(_)
            | K::HandoverRequested(_) | K::HandoverRefused(_) | K::OwnerChanged(_) | K::LeftScope(_)
            | K::ReturnedToScope(_) | K::CaughtUp(_) | K::ClassSwitched(_) | K::ObjectRestored(_)
            | K::DirectNews(_) => return None,
        })
    }
}

pub fn report_federations(federations: Vec<v1::FederationStatus>) -> Callback {
    let entry = |it: v1::FederationStatus| FederationExecutionInformation {
        logical_time_implementation_name: time_type_name(it.time_type()).into(),
        federation_execution_name: it.name,
    };
    let federation_execution_information = federations.into_iter().map(entry).collect();
    let report = Some(FederationExecutionInformationSet { federation_execution_information });
    callback!(ReportFederationExecutions { report })
}

pub fn report_members(federation_name: String, found: Option<v1::FederationStatus>) -> Callback {
    let Some(federation) = found else {
        return callback!(ReportFederationExecutionDoesNotExist { federation_name });
    };
    let members = federation.federates.into_iter().filter_map(|it| it.member);
    let entry = |it: v1::Member| FederationExecutionMemberInformation {
        federate_name: it.name,
        federate_type: it.federate_type,
    };
    let federation_execution_member_information = members.map(entry).collect();
    let report =
        FederationExecutionMemberInformationSet { federation_execution_member_information };
    callback!(ReportFederationExecutionMembers { federation_name, report: Some(report) })
}

fn singly(all: v1::ObjectAttributes) -> impl Iterator<Item = v1::ObjectAttributes> {
    let one = move |it| v1::ObjectAttributes {
        object: all.object,
        attributes: vec![it],
        ..Default::default()
    };
    all.attributes.into_iter().map(one)
}

fn save_statuses(all: v1::SaveStatuses) -> FederateHandleSaveStatusPairArray {
    let entry = |it: v1::FederateSaveStatus| FederateHandleSaveStatusPair {
        federate_handle: it.federate.write(),
        save_status: it.status,
    };
    FederateHandleSaveStatusPairArray {
        federate_handle_save_status_pair: all.federates.into_iter().map(entry).collect(),
    }
}

fn restore_statuses(all: v1::RestoreStatuses) -> FederateRestoreStatusArray {
    let entry = |it: v1::FederateRestoreStatus| FederateRestoreStatus {
        pre_restore_handle: it.federate.write(),
        // An empty handle is the standard's invalid one.
        post_restore_handle: if it.restored_federate == 0 {
            Some(Fixed(None))
        } else {
            it.restored_federate.write()
        },
        restore_status: it.status,
    };
    FederateRestoreStatusArray {
        federate_restore_status: all.federates.into_iter().map(entry).collect(),
    }
}
