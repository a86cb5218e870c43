//! Values of one object or of several, for calls that serve typed and dynamic federates alike.

use std::{fmt, marker::PhantomData};

use muster_fom::{
    AttributeHandle, Model, TransportationHandle,
    typed::{ObjectType, UpdateOf},
};
use muster_proto::{
    Exception, ObjectHandle,
    v1::{self, call::Service},
};

use crate::{
    AttributeValues, Dynamic, Federate, Object, Pending, Typing, link::Delivery, typing::Binding,
};

/// Values for an object of the class `C`: a `Ball` or a `BallUpdate` with
/// [`model!`](crate::model), and [`AttributeValues`] with [`Dynamic`].
pub trait ValuesOf<C> {
    /// The [`Typing`] of the federates that can send them.
    type Model;

    #[doc(hidden)]
    fn encode(self, object: ObjectHandle, binding: &Binding) -> Result<Encoded, Exception>;
}

type Encoded = v1::ObjectValues;
type Encoder = Box<dyn FnOnce(&Binding) -> Result<Encoded, Exception> + Send>;

/// New values for several [linked](Federate::link) objects.
#[must_use = "nothing is sent until a call takes them"]
pub struct Updates<M> {
    encoders: Vec<Encoder>,
    typing: PhantomData<fn() -> M>,
}

impl<M> Updates<M> {
    /// None yet.
    pub fn new() -> Self {
        Self { encoders: Vec::new(), typing: PhantomData }
    }

    /// These, and the values of one more object.
    pub fn with<C>(
        mut self,
        object: impl Into<Object<C>>,
        values: impl ValuesOf<C, Model = M> + Send + 'static,
    ) -> Self {
        let object = object.into().handle();
        self.encoders.push(Box::new(move |binding| values.encode(object, binding)));
        self
    }

    pub(super) fn encode(self, binding: &Binding) -> Result<Vec<Encoded>, Exception> {
        self.encoders.into_iter().map(|encode| encode(binding)).collect()
    }
}

/// # Linked objects
///
#[doc = example!()]
/// let twin = left.register(Ball::default()).wait()?;
/// left.link(ball, twin);
/// let fast = Ball { speed: 9.0, spin: 0.0 };
/// left.update_together(Updates::new().with(ball, fast.clone()).with(twin, fast));
///
/// while !matches!(right.wait()?, Event::Reflected { more: true, .. }) {}
/// assert!(matches!(right.wait()?, Event::Reflected { more: false, .. }));
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Updates [linked](Self::link) objects so that each subscriber gets its part as one unit:
    /// see `more` in [`Event::Reflected`](crate::Event::Reflected).
    pub fn update_together(&mut self, updates: Updates<M>) -> Pending<()> {
        self.tell(|binding, tag, time| {
            let updates = updates.encode(binding)?;
            let delivery =
                delivery_of_values(&binding.model, updates.iter().flat_map(|it| &it.values));
            // The link fills in the sequence.
            let call = v1::UpdateTogether { updates, tag, sequence: 0, time: time.map(|it| *it) };
            Ok((Service::UpdateTogether(call), delivery))
        })
    }
}

/// An older value must not follow a newer one, so attributes are never unordered.
pub fn delivery_of_values<'a>(
    model: &Model,
    values: impl IntoIterator<Item = &'a v1::Value>,
) -> Delivery {
    let of_value = |value: &v1::Value| {
        let attribute = model.attribute(AttributeHandle::from_raw(value.handle));
        match delivery_by(model, attribute.map(|attribute| attribute.transportation())) {
            Delivery::Unordered(_) => Delivery::Reliable,
            other => other,
        }
    };
    let of_both = |one, other| match (one, other) {
        _ if one == other => one,
        (Delivery::BestEffort(_), Delivery::BestEffort(_)) => Delivery::BestEffort(None),
        _ => Delivery::Mixed,
    };
    values.into_iter().map(of_value).reduce(of_both).unwrap_or(Delivery::Reliable)
}

/// What the model does not know counts as reliable, so that its refusal names its call.
pub fn delivery_by(model: &Model, transportation: Option<TransportationHandle>) -> Delivery {
    match transportation.and_then(|handle| Some((handle, model.transportation(handle)?))) {
        Some((handle, it)) if !it.is_reliable() => Delivery::BestEffort(Some(handle)),
        Some((handle, it)) if !it.is_ordered() => Delivery::Unordered(handle),
        _ => Delivery::Reliable,
    }
}

/// Whether anything in a model could go as a datagram.
pub fn has_express_traffic(model: &Model) -> bool {
    let of_attributes = (1..).map_while(|raw| model.attribute(AttributeHandle::from_raw(raw)));
    let of_interactions = model.interaction_classes().map(|it| it.transportation());
    let mut used = of_attributes.map(|it| it.transportation()).chain(of_interactions);
    used.any(|it| delivery_by(model, Some(it)) != Delivery::Reliable)
}

impl<C: ObjectType, U: UpdateOf<C>> ValuesOf<C> for U {
    type Model = C::Model;

    fn encode(self, object: ObjectHandle, binding: &Binding) -> Result<Encoded, Exception> {
        Ok(Encoded { object: object.raw(), values: binding.objects.get(C::INDEX).encode(&self)? })
    }
}

impl ValuesOf<Dynamic> for AttributeValues {
    type Model = Dynamic;

    fn encode(self, object: ObjectHandle, _: &Binding) -> Result<Encoded, Exception> {
        Ok(Encoded { object: object.raw(), values: self.values })
    }
}

impl<M> Default for Updates<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> fmt::Debug for Updates<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Updates").field("objects", &self.encoders.len()).finish()
    }
}
