//! Which exceptions the standard lets each call raise.

use crate::ExceptionKind as K;

/// `call` is the number of its field in `CallRequest`.
pub fn declares(call: u32, kind: K) -> bool {
    match kind {
        K::AlreadyConnected => matches!(call, 1..=4),
        K::AsynchronousDeliveryAlreadyDisabled => matches!(call, 99),
        K::AsynchronousDeliveryAlreadyEnabled => matches!(call, 98),
        K::AttributeAcquisitionWasNotRequested => matches!(call, 86),
        K::AttributeAlreadyBeingAcquired => matches!(call, 82),
        K::AttributeAlreadyBeingChanged => matches!(call, 73),
        K::AttributeAlreadyBeingDivested => matches!(call, 79),
        K::AttributeAlreadyOwned => matches!(call, 86),
        K::AttributeDivestitureWasNotRequested => matches!(call, 80 | 85),
        K::AttributeNotDefined => {
            matches!(call, 35 | 37 | 43..=46 | 48 | 62 | 63 | 71..=75 | 78..=88 | 106 | 107 | 112..=118 | 123 | 132 | 134)
        }
        K::AttributeNotOwned => matches!(call, 62 | 63 | 73 | 78..=80 | 83..=85 | 106),
        K::AttributeNotPublished => matches!(call, 81 | 82 | 112 | 113),
        K::CallNotAllowedFromWithinCallback => matches!(call, 1..=5 | 15..=19),
        K::ConnectionFailed => matches!(call, 1..=4),
        K::CouldNotCreateLogicalTimeFactory => matches!(call, 7 | 9 | 11 | 15..=18),
        K::CouldNotOpenFOM => matches!(call, 6..=11 | 16 | 18),
        K::CouldNotOpenMIM => matches!(call, 10 | 11),
        K::DeletePrivilegeNotHeld => matches!(call, 68 | 69),
        K::DesignatorIsHLAstandardMIM => matches!(call, 10 | 11),
        K::ErrorReadingFOM => matches!(call, 6..=11 | 16 | 18),
        K::ErrorReadingMIM => matches!(call, 10 | 11),
        K::FederateAlreadyExecutionMember => matches!(call, 15..=18),
        K::FederateHandleNotKnown => matches!(call, 125),
        K::FederateHasNotBegunSave => matches!(call, 26 | 27),
        K::FederateIsExecutionMember => matches!(call, 5),
        K::FederateNameAlreadyInUse => matches!(call, 17 | 18),
        K::FederateNotExecutionMember => matches!(call, 19..=178),
        K::FederateOwnsAttributes => matches!(call, 19 | 70 | 81 | 82),
        K::FederateServiceInvocationsAreBeingReportedViaMOM => matches!(call, 49 | 50 | 119),
        K::FederateUnableToUseTime => matches!(call, 24),
        K::FederatesCurrentlyJoined => matches!(call, 12),
        K::FederationExecutionAlreadyExists => matches!(call, 6..=11),
        K::FederationExecutionDoesNotExist => matches!(call, 12 | 15..=18),
        K::IllegalName => matches!(call, 56 | 58),
        K::InTimeAdvancingState => matches!(call, 89 | 91 | 93..=97 | 103),
        K::InconsistentFOM => matches!(call, 6..=11 | 16 | 18),
        K::InteractionClassAlreadyBeingChanged => matches!(call, 76),
        K::InteractionClassNotDefined => {
            matches!(call, 38..=40 | 42 | 49..=53 | 55 | 64..=67 | 76 | 77 | 108 | 119..=122)
        }
        K::InteractionClassNotPublished => matches!(call, 64..=67 | 76 | 108 | 121 | 122),
        K::InteractionParameterNotDefined => matches!(call, 64..=67 | 121 | 122 | 138),
        K::InvalidAttributeHandle => matches!(call, 132),
        K::InvalidCredentials => matches!(call, 2 | 4),
        K::InvalidDimensionHandle => matches!(call, 109 | 146 | 147),
        K::InvalidFOM => matches!(call, 6..=11 | 16 | 18),
        K::InvalidFederateHandle => matches!(call, 21 | 125 | 152),
        K::InvalidInteractionClassHandle => matches!(call, 136..=138 | 144 | 154),
        K::InvalidLogicalTime => matches!(call, 24 | 63 | 65 | 67 | 69 | 93..=97 | 122),
        K::InvalidLookahead => matches!(call, 89 | 103),
        K::InvalidMIM => matches!(call, 10 | 11),
        K::InvalidMessageRetractionHandle => matches!(call, 105),
        K::InvalidObjectClassHandle => matches!(call, 127 | 131 | 132 | 143 | 153),
        K::InvalidObjectInstanceHandle => matches!(call, 155),
        K::InvalidOrderName => matches!(call, 139),
        K::InvalidOrderType => matches!(call, 140),
        K::InvalidParameterHandle => matches!(call, 138),
        K::InvalidRangeBound => matches!(call, 150),
        K::InvalidRegion => matches!(call, 110..=123 | 148..=150),
        K::InvalidRegionContext => matches!(call, 112..=114 | 116 | 117 | 119 | 121..=123),
        K::InvalidResignAction => matches!(call, 19),
        K::InvalidServiceGroup => matches!(call, 151),
        K::InvalidTransportationName => matches!(call, 141),
        K::InvalidTransportationTypeHandle => matches!(call, 73 | 74 | 76 | 142),
        K::InvalidUpdateRateDesignator => matches!(call, 44 | 46 | 117 | 133),
        K::LogicalTimeAlreadyPassed => matches!(call, 24 | 93..=97),
        K::MessageCanNoLongerBeRetracted => matches!(call, 105),
        K::NameNotFound => matches!(call, 124 | 126 | 131 | 135 | 137 | 145),
        K::NameSetWasEmpty => matches!(call, 58),
        K::NoAcquisitionPending => matches!(call, 80),
        K::NotConnected => matches!(call, 6..=178),
        K::ObjectClassNotDefined => {
            matches!(call, 35..=37 | 40..=48 | 52..=55 | 60 | 61 | 72 | 74 | 107 | 112 | 113 | 116..=118 | 123)
        }
        K::ObjectClassNotPublished => matches!(call, 60 | 61 | 81 | 82 | 112 | 113),
        K::ObjectInstanceNameInUse => matches!(call, 61 | 113),
        K::ObjectInstanceNameNotReserved => matches!(call, 57 | 59 | 61 | 113),
        K::ObjectInstanceNotKnown => {
            matches!(call, 62 | 63 | 66..=71 | 73 | 75 | 78..=88 | 106 | 114 | 115 | 128..=130 | 134)
        }
        K::OwnershipAcquisitionPending => matches!(call, 19 | 36 | 37 | 70),
        K::RTIinternalError => matches!(call, 1..=178),
        K::RegionDoesNotContainSpecifiedDimension => matches!(call, 149 | 150),
        K::RegionInUseForUpdateOrSubscription => matches!(call, 111),
        K::RegionNotCreatedByThisFederate => matches!(call, 110..=123 | 150),
        K::ReportServiceInvocationsAreSubscribed => matches!(call, 169),
        K::RequestForTimeConstrainedPending => matches!(call, 91 | 93..=97),
        K::RequestForTimeRegulationPending => matches!(call, 89 | 93..=97),
        K::RestoreInProgress => {
            matches!(call, 15..=18 | 20..=27 | 29 | 30 | 35..=123 | 148..=150 | 156..=178)
        }
        K::RestoreNotInProgress => matches!(call, 33),
        K::RestoreNotRequested => matches!(call, 31 | 32),
        K::SaveInProgress => {
            matches!(call, 15..=18 | 20..=24 | 30..=32 | 34..=123 | 148..=150 | 156..=178)
        }
        K::SaveNotInProgress => matches!(call, 28),
        K::SaveNotInitiated => matches!(call, 25),
        K::SynchronizationPointLabelNotAnnounced => matches!(call, 22),
        K::TimeConstrainedAlreadyEnabled => matches!(call, 91),
        K::TimeConstrainedIsNotEnabled => matches!(call, 92),
        K::TimeRegulationAlreadyEnabled => matches!(call, 89),
        K::TimeRegulationIsNotEnabled => matches!(call, 90 | 103..=105),
        K::Unauthorized => matches!(call, 1..=4 | 6..=12 | 15..=18),
        K::UnsupportedCallbackModel => matches!(call, 1..=4),
        _ => false,
    }
}
