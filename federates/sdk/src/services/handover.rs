//! Muster's addition to ownership management: an object changes hands in one step, with its state.

use std::time::Duration;

use muster_proto::{
    Exception, FederateHandle, ObjectHandle,
    v1::{self, call::Service, hand_over::To, request_handover::Which},
};

use crate::{
    ClassAttributes, Federate, Member, Object, Pending, Typing, Updates, ValuesOf, typing::Binding,
};

/// Whom an object is handed to. A handle, a name or a [`Member`] converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recipient {
    /// This federate, whether or not it has asked.
    Federate(FederateHandle),
    /// The federate of this name, whether or not it has asked.
    Named(String),
    /// This federate, unless its request has ended meanwhile.
    Requester(FederateHandle),
    /// Whoever has waited longest for the object, or else the least loaded volunteer.
    AnyWilling,
}

/// An object that need not have been discovered. A handle or a name converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObjectKey {
    /// Its handle.
    Handle(ObjectHandle),
    /// The name that it was registered under.
    Named(String),
}

/// How attributes came to their new owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransferCause {
    /// By the standard's services, such as [`acquire`](Federate::acquire).
    Standard,
    /// Their owner [handed them over](Federate::hand_over).
    HandedOver,
    /// They were [requested](Federate::request_handover), and were free to take or had no owner.
    Taken,
    /// Their owner has gone, and the RTI chose a [volunteer](Federate::volunteer).
    Adopted,
}

/// Why a request for an object has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HandoverRefusal {
    /// The model says that it stays with its owner.
    Fixed,
    /// Its owner said no.
    Denied,
    /// Its owner did not answer in time.
    TimedOut,
    /// It was deleted.
    Deleted,
    /// This federate cannot own all that would come with it, or the RTI cannot carry its state.
    Impossible,
    /// Its owner takes no part in handovers: [`acquire`](Federate::acquire) it instead.
    StandardOwner,
    /// The RTI gave a reason that this SDK does not know.
    Other,
}

/// # Handover
///
#[doc = example!()]
/// left.hand_over_with(ball, "right", Ball { speed: 1.0, spin: -3.0 }).wait()?;
///
/// loop {
///     if let Event::OwnershipAcquired { state: Ok(TongUpdate::Ball(state)), .. } = right.wait()? {
///         break assert_eq!(state.spin, Some(-3.0));
///     }
/// }
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Gives all that this federate owns of an object, and of those linked to it, to another that
    /// publishes it. The latest values go with it, private ones too. Answers with the new owner.
    pub fn hand_over(
        &mut self,
        object: impl Into<ObjectHandle>,
        to: impl Into<Recipient>,
    ) -> Pending<FederateHandle> {
        self.hand_over_together(object, to, Updates::new())
    }

    /// Updates an object and hands it over in one step. If it is refused, neither happens.
    pub fn hand_over_with<C>(
        &mut self,
        object: impl Into<Object<C>>,
        to: impl Into<Recipient>,
        final_values: impl ValuesOf<C, Model = M>,
    ) -> Pending<FederateHandle> {
        let object = object.into().handle();
        self.ask_to_hand_over(object, to.into(), |binding| {
            Ok(vec![final_values.encode(object, binding)?])
        })
    }

    /// The same, with final values for any of the objects that are linked to it.
    pub fn hand_over_together(
        &mut self,
        object: impl Into<ObjectHandle>,
        to: impl Into<Recipient>,
        final_values: Updates<M>,
    ) -> Pending<FederateHandle> {
        self.ask_to_hand_over(object.into(), to.into(), |binding| final_values.encode(binding))
    }

    /// Asks for an object, and answers with its handle. Within 5 s the request ends in
    /// [`OwnershipAcquired`](crate::Event::OwnershipAcquired) or
    /// [`HandoverRefused`](crate::Event::HandoverRefused).
    pub fn request_handover(&mut self, object: impl Into<ObjectKey>) -> Pending<ObjectHandle> {
        self.ask_for_handover(object.into(), 0)
    }

    /// The same, with another time-out.
    pub fn request_handover_timeout(
        &mut self,
        object: impl Into<ObjectKey>,
        timeout: Duration,
    ) -> Pending<ObjectHandle> {
        // On the wire, 0 stands for the default.
        let millis = timeout.as_millis().try_into().unwrap_or(u32::MAX).max(1);
        self.ask_for_handover(object.into(), millis)
    }

    /// Refuses a [`HandoverRequested`](crate::Event::HandoverRequested). The reason is for people.
    pub fn deny_handover(
        &mut self,
        object: impl Into<ObjectHandle>,
        requester: FederateHandle,
        reason: impl Into<String>,
    ) -> Pending<()> {
        let (object, requester, reason) = (object.into().raw(), requester.raw(), reason.into());
        self.ask(|_, _| Ok(Service::DenyHandover(v1::DenyHandover { object, requester, reason })))
    }

    /// Offers to own objects of a published class, such as `Ball::ALL`, and of its subclasses:
    /// those up for adoption, and those handed to [`Recipient::AnyWilling`].
    pub fn volunteer(&mut self, class: impl ClassAttributes<M>) -> Pending<()> {
        self.set_willing(class, true)
    }

    /// Undoes [`volunteer`](Self::volunteer).
    pub fn stop_volunteering(&mut self, class: impl ClassAttributes<M>) -> Pending<()> {
        self.set_willing(class, false)
    }

    /// An update that is answered once the RTI holds all of it, for whoever owns the object next.
    pub fn checkpoint<C>(
        &mut self,
        object: impl Into<Object<C>>,
        values: impl ValuesOf<C, Model = M>,
    ) -> Pending<()> {
        let object = object.into().handle();
        self.ask(|binding, _| Ok(Service::Checkpoint(values.encode(object, binding)?)))
    }

    /// Ties two objects that this federate owns, and all that are linked to either. From now on
    /// they change hands together, and can be [updated together](Self::update_together).
    pub fn link(
        &mut self,
        one: impl Into<ObjectHandle>,
        other: impl Into<ObjectHandle>,
    ) -> Pending<()> {
        let objects = vec![one.into().raw(), other.into().raw()];
        self.ask(|_, _| Ok(Service::LinkObjects(v1::Objects { objects })))
    }

    /// Takes an object out of its group. The others stay linked.
    pub fn unlink(&mut self, object: impl Into<ObjectHandle>) -> Pending<()> {
        self.ask(|_, _| Ok(Service::UnlinkObject(v1::Object { object: object.into().raw() })))
    }

    fn ask_to_hand_over(
        &mut self,
        object: ObjectHandle,
        to: Recipient,
        encode: impl FnOnce(&Binding) -> Result<Vec<v1::ObjectValues>, Exception>,
    ) -> Pending<FederateHandle> {
        let to = match to {
            Recipient::Federate(federate) => Some(To::Federate(federate.raw())),
            Recipient::Named(name) => Some(To::Name(name)),
            Recipient::Requester(federate) => Some(To::Requester(federate.raw())),
            Recipient::AnyWilling => None,
        };
        self.ask(|binding, tag| {
            let final_values = encode(binding)?;
            Ok(Service::HandOver(v1::HandOver { object: object.raw(), to, final_values, tag }))
        })
    }

    fn ask_for_handover(&mut self, key: ObjectKey, timeout_millis: u32) -> Pending<ObjectHandle> {
        let which = Some(match key {
            ObjectKey::Handle(object) => Which::Object(object.raw()),
            ObjectKey::Named(name) => Which::Name(name),
        });
        self.ask(|_, tag| {
            Ok(Service::RequestHandover(v1::RequestHandover { which, timeout_millis, tag }))
        })
    }

    fn set_willing(&mut self, class: impl ClassAttributes<M>, willing: bool) -> Pending<()> {
        self.ask(|binding, _| {
            Ok(Service::Volunteer(v1::Volunteer { class: class.class(binding)?.raw(), willing }))
        })
    }
}

impl TransferCause {
    pub(crate) fn read(cause: v1::TransferCause) -> Self {
        match cause {
            v1::TransferCause::Standard => Self::Standard,
            v1::TransferCause::HandedOver => Self::HandedOver,
            v1::TransferCause::Taken => Self::Taken,
            v1::TransferCause::Adopted => Self::Adopted,
        }
    }
}

impl HandoverRefusal {
    pub(crate) fn read(reason: v1::HandoverRefusal) -> Self {
        match reason {
            v1::HandoverRefusal::Fixed => Self::Fixed,
            v1::HandoverRefusal::Denied => Self::Denied,
            v1::HandoverRefusal::TimedOut => Self::TimedOut,
            v1::HandoverRefusal::Deleted => Self::Deleted,
            v1::HandoverRefusal::Impossible => Self::Impossible,
            v1::HandoverRefusal::StandardOwner => Self::StandardOwner,
            v1::HandoverRefusal::Unspecified => Self::Other,
        }
    }
}

macro_rules! conversions {
    ($($(<$generic:ident>)? ($name:ident: $from:ty) -> $to:ty = $value:expr;)*) => {$(
        impl$(<$generic>)? From<$from> for $to {
            fn from($name: $from) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    (federate: FederateHandle) -> Recipient = Self::Federate(federate);
    (member: &Member) -> Recipient = Self::Federate(member.handle);
    (name: &str) -> Recipient = Self::Named(name.into());
    (name: &String) -> Recipient = Self::Named(name.clone());
    (name: String) -> Recipient = Self::Named(name);
    (object: ObjectHandle) -> ObjectKey = Self::Handle(object);
    <C>(object: Object<C>) -> ObjectKey = Self::Handle(object.handle());
    <C>(object: &Object<C>) -> ObjectKey = Self::Handle(object.handle());
    (name: &str) -> ObjectKey = Self::Named(name.into());
    (name: &String) -> ObjectKey = Self::Named(name.clone());
    (name: String) -> ObjectKey = Self::Named(name);
}
