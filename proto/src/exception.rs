//! Refusals, by the names of IEEE 1516.1-2025 and a few of Muster's own.

use std::fmt;

use crate::v1;

macro_rules! exception_kinds {
    (standard { $($standard:ident)* } additions { $($(#[$doc:meta])* $addition:ident)* }) => {
        /// Why a call was refused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ExceptionKind {
            $(#[doc = "The standard's exception of this name."] $standard,)*
            $($(#[$doc])* $addition,)*
        }

        impl ExceptionKind {
            /// The name on the wire.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$standard => stringify!($standard),)*
                    $(Self::$addition => stringify!($addition),)*
                }
            }

            fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($standard) => Some(Self::$standard),)*
                    $(stringify!($addition) => Some(Self::$addition),)*
                    _ => None,
                }
            }
        }
    };
}

exception_kinds! {
    standard {
        AlreadyConnected
        AsynchronousDeliveryAlreadyDisabled
        AsynchronousDeliveryAlreadyEnabled
        AttributeAcquisitionWasNotRequested
        AttributeAlreadyBeingAcquired
        AttributeAlreadyBeingChanged
        AttributeAlreadyBeingDivested
        AttributeAlreadyOwned
        AttributeDivestitureWasNotRequested
        AttributeNotDefined
        AttributeNotOwned
        AttributeNotPublished
        CallNotAllowedFromWithinCallback
        ConnectionFailed
        CouldNotCreateLogicalTimeFactory
        CouldNotOpenFOM
        CouldNotOpenMIM
        DeletePrivilegeNotHeld
        DesignatorIsHLAstandardMIM
        ErrorReadingFOM
        ErrorReadingMIM
        FederateAlreadyExecutionMember
        FederateHandleNotKnown
        FederateHasNotBegunSave
        FederateIsExecutionMember
        FederateNameAlreadyInUse
        FederateNotExecutionMember
        FederateOwnsAttributes
        FederateServiceInvocationsAreBeingReportedViaMOM
        FederateUnableToUseTime
        FederatesCurrentlyJoined
        FederationExecutionAlreadyExists
        FederationExecutionDoesNotExist
        IllegalName
        InTimeAdvancingState
        InconsistentFOM
        InteractionClassAlreadyBeingChanged
        InteractionClassNotDefined
        InteractionClassNotPublished
        InteractionParameterNotDefined
        InvalidAttributeHandle
        InvalidCredentials
        InvalidDimensionHandle
        InvalidFOM
        InvalidFederateHandle
        InvalidInteractionClassHandle
        InvalidLogicalTime
        InvalidLookahead
        InvalidMIM
        InvalidMessageRetractionHandle
        InvalidObjectClassHandle
        InvalidObjectInstanceHandle
        InvalidOrderName
        InvalidOrderType
        InvalidParameterHandle
        InvalidRangeBound
        InvalidRegion
        InvalidRegionContext
        InvalidResignAction
        InvalidServiceGroup
        InvalidTransportationName
        InvalidTransportationTypeHandle
        InvalidUpdateRateDesignator
        LogicalTimeAlreadyPassed
        MessageCanNoLongerBeRetracted
        NameNotFound
        NameSetWasEmpty
        NoAcquisitionPending
        NotConnected
        ObjectClassNotDefined
        ObjectClassNotPublished
        ObjectInstanceNameInUse
        ObjectInstanceNameNotReserved
        ObjectInstanceNotKnown
        OwnershipAcquisitionPending
        RTIinternalError
        RegionDoesNotContainSpecifiedDimension
        RegionInUseForUpdateOrSubscription
        RegionNotCreatedByThisFederate
        ReportServiceInvocationsAreSubscribed
        RequestForTimeConstrainedPending
        RequestForTimeRegulationPending
        RestoreInProgress
        RestoreNotInProgress
        RestoreNotRequested
        SaveInProgress
        SaveNotInProgress
        SaveNotInitiated
        SynchronizationPointLabelNotAnnounced
        TimeConstrainedAlreadyEnabled
        TimeConstrainedIsNotEnabled
        TimeRegulationAlreadyEnabled
        TimeRegulationIsNotEnabled
        Unauthorized
        UnsupportedCallbackModel
    }
    additions {
        /// The RTI removed the federate, which had fallen too far behind.
        Evicted
        /// The model says that objects of this class stay with their owner.
        HandoverForbidden
        /// A call cannot go on until the federate reads its own events.
        InboxFull
        /// A time-constrained receiver has too many messages waiting for its next advance.
        ReceiverQueueFull
        /// A value does not fit its data type.
        InvalidValue
        /// A stated limit was reached.
        LimitExceeded
        /// A message could not be decoded, or makes no sense.
        MalformedMessage
        /// A message was over 16 MiB, or a set of modules over 64 MiB.
        MessageTooLarge
        /// No federate that was named, is waiting or has volunteered can own the object.
        NoRecipient
        /// Linked objects change owner only by a handover, and only linked ones are updated together.
        ObjectLinkage
        /// A message came before the join, with the wrong number, or without credit.
        OutOfTurn
        /// A call that may not wait found too much waiting to be sent.
        OutboxFull
        /// An operator's save or restore has not succeeded.
        OperationFailed
    }
}

impl fmt::Display for ExceptionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A refusal: its kind, for programs, and its cause, for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    kind: ExceptionKind,
    details: Box<str>,
}

impl Exception {
    /// A refusal of this kind, for this cause.
    pub fn new(kind: ExceptionKind, details: impl fmt::Display) -> Self {
        Self { kind, details: details.to_string().into() }
    }

    /// Which exception this is.
    pub fn kind(&self) -> ExceptionKind {
        self.kind
    }

    /// The cause, in words.
    pub fn details(&self) -> &str {
        &self.details
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.details)
    }
}

impl std::error::Error for Exception {}

impl v1::Exception {
    /// The wire form of a refusal.
    pub fn of(exception: &Exception) -> Self {
        Self { name: exception.kind.name().into(), details: exception.details().into() }
    }

    /// The refusal that this stands for. A name from a later release stays in the details.
    pub fn read(self) -> Exception {
        match ExceptionKind::named(&self.name) {
            Some(kind) => Exception::new(kind, self.details),
            None => {
                let details = format!("{}: {}", self.name, self.details);
                Exception::new(ExceptionKind::RTIinternalError, details)
            }
        }
    }
}

impl v1::Reply {
    /// The reply to the call with this number.
    pub fn to(call: u64, result: Result<Option<v1::reply::Outcome>, Exception>) -> Self {
        let refusal = |exception| v1::reply::Outcome::Exception(v1::Exception::of(&exception));
        Self { call, outcome: result.unwrap_or_else(|exception| Some(refusal(exception))) }
    }

    /// The answer, if the service has one, or the refusal.
    pub fn into_result(self) -> Result<Option<v1::reply::Outcome>, Exception> {
        match self.outcome {
            Some(v1::reply::Outcome::Exception(exception)) => Err(exception.read()),
            answer => Ok(answer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_survives_the_wire() {
        let refusal = Exception::new(ExceptionKind::AttributeNotOwned, "Spin is right's");
        assert_eq!(v1::Reply::to(7, Err(refusal.clone())).into_result(), Err(refusal));
    }

    #[test]
    fn an_unknown_name_is_kept_in_the_details() {
        let read = v1::Exception { name: "Novel".into(), details: "why".into() }.read();
        assert_eq!(read.to_string(), "RTIinternalError: Novel: why");
    }
}
