//! Support services: switches, names and handles. [`Federate::model`] has those of the model.

use muster_fom::{InteractionClassHandle, ObjectClassHandle, Order};
use muster_proto::{
    Exception,
    ExceptionKind::NameNotFound,
    FederateHandle, ObjectHandle,
    v1::{self, call::Service},
};

use crate::{Federate, Pending, Typing};

macro_rules! switches {
    ($($(#[$doc:meta])* $switch:ident,)*) => {
        /// A setting of a federate or of its federation. The model says which are on at first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Switch {
            $($(#[$doc])* $switch,)*
        }

        impl Switch {
            fn wire(self) -> i32 {
                match self {
                    $(Self::$switch => v1::Switch::$switch.into(),)*
                }
            }
        }
    };
}

switches! {
    /// [`Event::RegistrationWanted`](crate::Event::RegistrationWanted).
    #[doc(alias = "getObjectClassRelevanceAdvisorySwitch")]
    #[doc(alias = "setObjectClassRelevanceAdvisorySwitch")]
    ObjectClassRelevanceAdvisory,
    /// [`Event::UpdatesWanted`](crate::Event::UpdatesWanted).
    #[doc(alias = "getAttributeRelevanceAdvisorySwitch")]
    #[doc(alias = "setAttributeRelevanceAdvisorySwitch")]
    AttributeRelevanceAdvisory,
    /// [`Event::ScopeChanged`](crate::Event::ScopeChanged).
    #[doc(alias = "getAttributeScopeAdvisorySwitch", alias = "setAttributeScopeAdvisorySwitch")]
    AttributeScopeAdvisory,
    /// [`Event::InteractionsWanted`](crate::Event::InteractionsWanted).
    #[doc(alias = "getInteractionRelevanceAdvisorySwitch")]
    #[doc(alias = "setInteractionRelevanceAdvisorySwitch")]
    InteractionRelevanceAdvisory,
    /// Updates and interactions come with the regions that they were sent in.
    #[doc(alias = "getConveyRegionDesignatorSetsSwitch")]
    #[doc(alias = "setConveyRegionDesignatorSetsSwitch")]
    ConveyRegionDesignatorSets,
    /// The management model reports this federate's calls and callbacks.
    #[doc(alias = "getServiceReportingSwitch", alias = "setServiceReportingSwitch")]
    ServiceReporting,
    /// The management model reports this federate's refused calls.
    #[doc(alias = "getExceptionReportingSwitch", alias = "setExceptionReportingSwitch")]
    ExceptionReporting,
    /// Its service reports go to a file at the RTI.
    #[doc(alias = "getSendServiceReportsToFileSwitch", alias = "setSendServiceReportsToFileSwitch")]
    SendServiceReportsToFile,
    /// Owners are asked for the values of what is discovered. This and those that follow are the
    /// federation's, and can only be read.
    #[doc(alias = "getAutoProvideSwitch")]
    AutoProvide,
    /// A message that waits for a grant goes by the subscriptions at its delivery.
    #[doc(alias = "getDelaySubscriptionEvaluationSwitch")]
    DelaySubscriptionEvaluation,
    /// Advice to update goes by the class that a subscriber knows the object by.
    #[doc(alias = "getAdvisoriesUseKnownClassSwitch")]
    AdvisoriesUseKnownClass,
    /// The RTI may treat regions as overlapping when they do not.
    #[doc(alias = "getAllowRelaxedDDMSwitch")]
    AllowRelaxedDdm,
    /// A constrained federate advances while no federate regulates.
    #[doc(alias = "getNonRegulatedGrantSwitch")]
    NonRegulatedGrant,
}

/// The standard's groups of services, along the management model's dimension `HLAserviceGroup`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are the standard's clauses 4 to 10")]
pub enum ServiceGroup {
    Federation,
    Declaration,
    Object,
    Ownership,
    Time,
    DataDistribution,
    Support,
}

/// What has a place along a dimension, such as a federate along `HLAfederate`.
pub trait Normalize {
    /// That place.
    #[doc(alias = "normalizeServiceGroup", alias = "normalizeFederateHandle")]
    #[doc(alias = "normalizeObjectClassHandle", alias = "normalizeInteractionClassHandle")]
    #[doc(alias = "normalizeObjectInstanceHandle")]
    fn normalized(self) -> u64;
}

impl Normalize for ServiceGroup {
    fn normalized(self) -> u64 {
        self as u64
    }
}

macro_rules! normalized_handles {
    ($($handle:ty),*) => {$(
        impl Normalize for $handle {
            fn normalized(self) -> u64 {
                self.raw().into()
            }
        }
    )*};
}

normalized_handles!(FederateHandle, ObjectClassHandle, InteractionClassHandle, ObjectHandle);

/// The standard's name for an order: `Receive` or `TimeStamp`.
#[doc(alias = "getOrderName")]
pub fn order_name(order: Order) -> &'static str {
    match order {
        Order::Receive => "Receive",
        Order::Timestamp => "TimeStamp",
    }
}

/// The order that has this [name](order_name), in any letter case.
#[doc(alias = "getOrderType")]
pub fn order_named(name: &str) -> Result<Order, Exception> {
    let mut orders = [Order::Receive, Order::Timestamp].into_iter();
    orders.find(|&order| order_name(order).eq_ignore_ascii_case(name)).ok_or_else(|| {
        Exception::new(NameNotFound, format!("the orders are Receive and TimeStamp, not {name:?}"))
    })
}

/// # Switches and look-ups
///
#[doc = example!()]
/// use muster_sdk::Switch;
///
/// right.set_switch(Switch::AttributeScopeAdvisory, true);
/// assert!(right.switch(Switch::AttributeScopeAdvisory).wait()?);
/// assert_eq!(right.federate_named("left").wait()?, left.handle());
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Whether a switch is on.
    pub fn switch(&mut self, switch: Switch) -> Pending<bool> {
        self.ask(|_, _| Ok(Service::GetSwitch(v1::GetSwitch { switch: switch.wire() })))
    }

    /// Turns one of this federate's own switches on or off.
    pub fn set_switch(&mut self, switch: Switch, on: bool) -> Pending<()> {
        self.ask(|_, _| Ok(Service::SetSwitch(v1::SetSwitch { switch: switch.wire(), on })))
    }

    /// The joined federate that has this name.
    #[doc(alias = "getFederateHandle")]
    pub fn federate_named(&mut self, name: &str) -> Pending<FederateHandle> {
        self.ask(|_, _| Ok(Service::GetFederateHandle(v1::Name { name: name.into() })))
    }

    /// The name of a joined federate.
    #[doc(alias = "getFederateName")]
    pub fn federate_name(&mut self, federate: FederateHandle) -> Pending<String> {
        self.ask(|_, _| Ok(Service::GetFederateName(v1::Federate { federate: federate.raw() })))
    }

    /// The object that has this name, if this federate knows it.
    #[doc(alias = "getObjectInstanceHandle")]
    pub fn object_named(&mut self, name: &str) -> Pending<ObjectHandle> {
        self.ask(|_, _| Ok(Service::GetObjectInstanceHandle(v1::Name { name: name.into() })))
    }

    /// The name of an object that this federate knows.
    #[doc(alias = "getObjectInstanceName")]
    pub fn object_name(&mut self, object: impl Into<ObjectHandle>) -> Pending<String> {
        let object = object.into().raw();
        self.ask(|_, _| Ok(Service::GetObjectInstanceName(v1::Object { object })))
    }

    /// The class that this federate knows an object by.
    #[doc(alias = "getKnownObjectClassHandle")]
    pub fn known_class(&mut self, object: impl Into<ObjectHandle>) -> Pending<ObjectClassHandle> {
        let object = object.into().raw();
        self.ask(|_, _| Ok(Service::GetKnownObjectClassHandle(v1::Object { object })))
    }
}
