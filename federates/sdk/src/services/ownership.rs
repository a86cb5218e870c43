//! Ownership management. In these calls, all the attributes of a class (`Ball::ALL`) include the
//! privilege to delete.

use muster_proto::{
    ObjectHandle,
    v1::{self, call::Service},
};

use super::{sole_attribute, with_privilege};
use crate::{AttributeSet, Attributes, Federate, Pending, Typing, pending::FromAnswer};

macro_rules! ownership_calls {
    ($($(#[$doc:meta])* fn $method:ident -> $answer:ty = $service:ident;)*) => {
        impl<M: Typing> Federate<M> {$(
            $(#[$doc])*
            pub fn $method(
                &mut self,
                object: impl Into<ObjectHandle>,
                attributes: impl Attributes<M>,
            ) -> Pending<$answer> {
                self.ask_about_ownership(object.into(), attributes, Service::$service)
            }
        )*}
    };
}

ownership_calls! {
    /// Asks for attributes that this federate publishes, from their owner if they have one.
    /// [`OwnershipAcquired`](crate::Event::OwnershipAcquired) or
    /// [`OwnershipUnavailable`](crate::Event::OwnershipUnavailable) follows.
    #[doc(alias = "attributeOwnershipAcquisition")]
    fn acquire -> () = AttributeOwnershipAcquisition;

    /// Takes the attributes that are unowned or on offer, and troubles no owner for the rest.
    #[doc(alias = "attributeOwnershipAcquisitionIfAvailable")]
    fn acquire_if_available -> () = AttributeOwnershipAcquisitionIfAvailable;

    /// Takes back an [`acquire`](Self::acquire) that has not ended.
    #[doc(alias = "cancelAttributeOwnershipAcquisition")]
    fn cancel_acquisition -> () = CancelAttributeOwnershipAcquisition;

    /// Gives attributes up at once, whether or not anyone wants them.
    #[doc(alias = "unconditionalAttributeOwnershipDivestiture")]
    fn divest -> () = UnconditionalAttributeOwnershipDivestiture;

    /// Gives up those of the attributes that another federate has asked for, and tells which.
    #[doc(alias = "attributeOwnershipDivestitureIfWanted")]
    fn divest_if_wanted -> AttributeSet = AttributeOwnershipDivestitureIfWanted;

    /// Refuses a [`ReleaseRequested`](crate::Event::ReleaseRequested).
    #[doc(alias = "attributeOwnershipReleaseDenied")]
    fn deny_release -> () = AttributeOwnershipReleaseDenied;

    /// Offers attributes to the others, and owns them until it confirms an
    /// [`OfferTaken`](crate::Event::OfferTaken).
    #[doc(alias = "negotiatedAttributeOwnershipDivestiture")]
    fn offer -> () = NegotiatedAttributeOwnershipDivestiture;

    /// Completes an [`offer`](Self::offer) that has a taker.
    #[doc(alias = "confirmDivestiture")]
    fn confirm_divestiture -> () = ConfirmDivestiture;

    /// Takes an [`offer`](Self::offer) back.
    #[doc(alias = "cancelNegotiatedAttributeOwnershipDivestiture")]
    fn cancel_offer -> () = CancelNegotiatedAttributeOwnershipDivestiture;

    /// Asks who owns attributes. [`OwnerReported`](crate::Event::OwnerReported) follows.
    #[doc(alias = "queryAttributeOwnership")]
    fn query_ownership -> () = QueryAttributeOwnership;
}

/// # Ownership of single attributes
///
#[doc = example!()]
/// right.acquire(ball, Ball::SPEED).wait()?;
/// loop {
///     if let Event::ReleaseRequested { object, attributes, .. } = left.wait()? {
///         break left.divest_if_wanted(object, attributes).wait()?;
///     }
/// };
/// assert!(right.owns(ball, Ball::SPEED).wait()? && left.owns(ball, Ball::SPIN).wait()?);
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Whether this federate owns one attribute.
    #[doc(alias = "isAttributeOwnedByFederate")]
    pub fn owns(
        &mut self,
        object: impl Into<ObjectHandle>,
        attribute: impl Attributes<M>,
    ) -> Pending<bool> {
        self.ask(|binding, _| {
            let hint = "`owns` takes one attribute; `query_ownership` takes several";
            let one = sole_attribute(object.into(), attribute.resolve(binding)?, hint)?;
            Ok(Service::IsAttributeOwnedByFederate(one))
        })
    }

    fn ask_about_ownership<T: FromAnswer>(
        &mut self,
        object: ObjectHandle,
        attributes: impl Attributes<M>,
        service: fn(v1::ObjectAttributes) -> Service,
    ) -> Pending<T> {
        self.ask(|binding, tag| {
            let attributes = with_privilege(&attributes, binding)?;
            Ok(service(v1::ObjectAttributes { object: object.raw(), attributes, tag }))
        })
    }
}
