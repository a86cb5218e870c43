//! Object management: objects, their names and their values.

use std::{fmt, marker::PhantomData};

use bytes::Bytes;
use muster_fom::{
    Model, ObjectClassHandle,
    typed::{CompiledModel, ObjectType, UpdateOf},
};
use muster_proto::{
    Exception, ObjectHandle, RegionHandle,
    v1::{self, call::Service},
};

use super::{declaration::of_class, updates::delivery_of_values, wire_regions};
use crate::{
    AttributeSet, AttributeValues, Attributes, ClassAttributes, Dynamic, Federate, Pending, Typing,
    attributes::class_of,
    federate::SendingTime,
    link::{Delivery, Effect},
    typing::Binding,
};

/// The handle of an object whose class is known to be `C`. Any [`ObjectHandle`] converts to one.
pub struct Object<C>(ObjectHandle, PhantomData<fn() -> C>);

type Resolver<'a> = Box<dyn FnOnce(&Binding) -> Result<AttributeSet, Exception> + Send + 'a>;

/// What a registration may say beside the object's values.
pub struct Registration<'a, M> {
    name: Option<String>,
    regions: Vec<(Resolver<'a>, Vec<u64>)>,
    typing: PhantomData<fn() -> M>,
}

impl<'a, M> Registration<'a, M> {
    /// A name that the RTI picks, and no regions.
    pub fn new() -> Self {
        Self { name: None, regions: Vec::new(), typing: PhantomData }
    }

    /// A name that this federate has [reserved](Federate::reserve_name).
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Updates of these attributes reach those whose regions overlap one of these.
    pub fn within(
        mut self,
        attributes: impl Attributes<M> + Send + 'a,
        regions: impl IntoIterator<Item = RegionHandle>,
    ) -> Self {
        self.regions
            .push((Box::new(move |binding| attributes.resolve(binding)), wire_regions(regions)));
        self
    }

    fn call(
        self,
        binding: &Binding,
        class: ObjectClassHandle,
        values: Vec<v1::Value>,
    ) -> Result<(Service, Effect), Exception> {
        let resolve = |(attributes, regions): (Resolver<'_>, _)| {
            Ok(v1::AttributeRegions { attributes: attributes(binding)?.wire(), regions })
        };
        let regions = self.regions.into_iter().map(resolve).collect::<Result<_, Exception>>()?;
        let call =
            v1::RegisterObjectInstance { class: class.raw(), name: self.name, regions, values };
        Ok((Service::RegisterObjectInstance(call), Effect::Registers(class)))
    }
}

/// # Objects of a compiled model
///
#[doc = example!()]
/// left.update(ball, BallUpdate { speed: Some(4.0), ..BallUpdate::default() });
///
/// let Event::Reflected { update: TongUpdate::Ball(seen), .. } = right.wait()? else { panic!() };
/// assert_eq!((seen.speed, seen.spin), (Some(4.0), None));
/// # Ok::<(), Exception>(())
/// ```
impl<M: CompiledModel> Federate<M> {
    /// Registers an object of a published class, with its first values: a `Ball`, or a
    /// `BallUpdate` if only some attributes are published.
    #[doc(alias = "registerObjectInstance")]
    pub fn register<C: ObjectType<Model = M>>(
        &mut self,
        values: impl UpdateOf<C>,
    ) -> Pending<Object<C>> {
        self.register_with(values, Registration::new())
    }

    /// Registers an object under a name, or within regions.
    #[doc(alias = "registerObjectInstanceWithRegions")]
    pub fn register_with<C: ObjectType<Model = M>>(
        &mut self,
        values: impl UpdateOf<C>,
        registration: Registration<'_, M>,
    ) -> Pending<Object<C>> {
        self.ask_with_effect(|binding, _| {
            let values = binding.objects.get(C::INDEX).encode(&values)?;
            registration.call(binding, class_of::<C>(binding), values)
        })
    }

    /// Sends new values of attributes that this federate owns.
    #[doc(alias = "updateAttributeValues")]
    pub fn update<C: ObjectType<Model = M>>(
        &mut self,
        object: impl Into<Object<C>>,
        values: impl UpdateOf<C>,
    ) -> Pending<()> {
        self.tell(|binding, tag, time| {
            let values = binding.objects.get(C::INDEX).encode(&values)?;
            Ok(update(&binding.model, object.into().0, values, tag, time))
        })
    }
}

/// # Objects of a model that is met at run time
///
#[doc = example!()]
/// use muster_sdk::AttributeValues;
///
/// let mut tool = Federate::builder("tool").rti(&rti).join("tong").wait()?;
/// let class = tool.model().find_object_class("Ball").unwrap();
/// let values = AttributeValues::from_json(tool.model(), class, &serde_json::json!({ "Speed": 2 }))?;
/// tool.publish(class);
/// tool.register(class, values).wait()?;
/// assert!(matches!(right.wait()?, Event::FederateJoined { .. }));
/// assert!(matches!(right.wait()?, Event::Discovered { class: TongClass::Ball, .. }));
/// # Ok::<(), Exception>(())
/// ```
impl Federate<Dynamic> {
    /// Registers an object of a published class, with its first values, if any.
    pub fn register(
        &mut self,
        class: ObjectClassHandle,
        values: AttributeValues,
    ) -> Pending<ObjectHandle> {
        self.register_with(class, values, Registration::new())
    }

    /// Registers an object under a name, or within regions.
    pub fn register_with(
        &mut self,
        class: ObjectClassHandle,
        values: AttributeValues,
        registration: Registration<'_, Dynamic>,
    ) -> Pending<ObjectHandle> {
        self.ask_with_effect(|binding, _| registration.call(binding, class, values.values))
    }

    /// Sends new values of attributes that this federate owns.
    pub fn update(&mut self, object: ObjectHandle, values: AttributeValues) -> Pending<()> {
        self.tell(|binding, tag, time| Ok(update(&binding.model, object, values.values, tag, time)))
    }
}

/// # Deleting, asking for values, and names
///
#[doc = example!()]
/// right.request_update(ball, Ball::SPEED).wait()?;
/// while !matches!(left.wait()?, Event::UpdateRequested { .. }) {}
///
/// left.tagged("burst").delete(ball);
/// assert!(matches!(right.wait()?, Event::Removed { tag, .. } if tag == "burst"));
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Deletes an object for everyone. It takes the privilege to delete.
    #[doc(alias = "deleteObjectInstance")]
    pub fn delete(&mut self, object: impl Into<ObjectHandle>) -> Pending<()> {
        let object = object.into();
        let time = self.next_time.take().map(|time| *time);
        // A retraction would bring the object back with no discovery.
        let is_final = time.is_none_or(|time| time.retraction == 0);
        self.ask_with_effect(|_, tag| {
            let call = v1::DeleteObjectInstance { object: object.raw(), tag, time };
            let effect = if is_final { Effect::Forgets(object) } else { Effect::None };
            Ok((Service::DeleteObjectInstance(call), effect))
        })
    }

    /// Forgets an object of which this federate owns nothing. It may be discovered again.
    #[doc(alias = "localDeleteObjectInstance")]
    pub fn forget(&mut self, object: impl Into<ObjectHandle>) -> Pending<()> {
        let object = object.into();
        let service = Service::LocalDeleteObjectInstance(v1::Object { object: object.raw() });
        self.ask_with_effect(|_, _| Ok((service, Effect::Forgets(object))))
    }

    /// Asks the owners of these attributes of one object to send their present values.
    #[doc(alias = "requestAttributeValueUpdate")]
    pub fn request_update(
        &mut self,
        object: impl Into<ObjectHandle>,
        attributes: impl Attributes<M>,
    ) -> Pending<()> {
        self.ask(|binding, tag| {
            let (object, attributes) = (object.into().raw(), attributes.resolve(binding)?.wire());
            Ok(Service::RequestInstanceAttributeValueUpdate(v1::ObjectAttributes {
                object,
                attributes,
                tag,
            }))
        })
    }

    /// Asks the same for every object of a class.
    pub fn request_class_update(&mut self, attributes: impl ClassAttributes<M>) -> Pending<()> {
        self.ask(|binding, tag| {
            let v1::ClassAttributes { class, attributes } = of_class(&attributes, binding)?;
            let request =
                v1::RequestClassAttributeValueUpdate { class, attributes, tag, regions: vec![] };
            Ok(Service::RequestClassAttributeValueUpdate(request))
        })
    }

    /// Asks the same for the objects of a class whose regions overlap one of these.
    #[doc(alias = "requestAttributeValueUpdateWithRegions")]
    pub fn request_update_within(
        &mut self,
        attributes: impl ClassAttributes<M>,
        regions: impl IntoIterator<Item = RegionHandle>,
    ) -> Pending<()> {
        self.ask(|binding, tag| {
            let v1::ClassAttributes { class, attributes } = of_class(&attributes, binding)?;
            let regions = vec![v1::AttributeRegions { attributes, regions: wire_regions(regions) }];
            let request =
                v1::RequestClassAttributeValueUpdate { class, attributes: vec![], tag, regions };
            Ok(Service::RequestClassAttributeValueUpdate(request))
        })
    }

    /// Asks for a name to register under. [`Event::NamesReserved`](crate::Event::NamesReserved)
    /// tells whether it was free.
    #[doc(alias = "reserveObjectInstanceName")]
    pub fn reserve_name(&mut self, name: impl Into<String>) -> Pending<()> {
        self.ask(|_, _| Ok(Service::ReserveObjectInstanceName(v1::Name { name: name.into() })))
    }

    /// Asks for several names.
    #[doc(alias = "reserveMultipleObjectInstanceNames")]
    pub fn reserve_names(&mut self, names: impl IntoIterator<Item: Into<String>>) -> Pending<()> {
        self.ask(|_, _| Ok(Service::ReserveMultipleObjectInstanceNames(wire_names(names))))
    }

    /// Gives a reserved name back.
    #[doc(alias = "releaseObjectInstanceName")]
    pub fn release_name(&mut self, name: impl Into<String>) -> Pending<()> {
        self.ask(|_, _| Ok(Service::ReleaseObjectInstanceName(v1::Name { name: name.into() })))
    }

    /// Gives several names back.
    #[doc(alias = "releaseMultipleObjectInstanceNames")]
    pub fn release_names(&mut self, names: impl IntoIterator<Item: Into<String>>) -> Pending<()> {
        self.ask(|_, _| Ok(Service::ReleaseMultipleObjectInstanceNames(wire_names(names))))
    }
}

fn wire_names(names: impl IntoIterator<Item: Into<String>>) -> v1::Names {
    v1::Names { names: names.into_iter().map(Into::into).collect() }
}

fn update(
    model: &Model,
    object: ObjectHandle,
    values: Vec<v1::Value>,
    tag: Bytes,
    time: SendingTime,
) -> (Service, Delivery) {
    let delivery = delivery_of_values(model, &values);
    // The link fills in the sequence.
    let call = v1::UpdateAttributeValues { object: object.raw(), values, tag, sequence: 0, time };
    (Service::UpdateAttributeValues(call), delivery)
}

impl<M> Default for Registration<'_, M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> fmt::Debug for Registration<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registration").field("name", &self.name).finish_non_exhaustive()
    }
}

impl<C> Object<C> {
    /// The handle that events carry.
    pub fn handle(self) -> ObjectHandle {
        self.0
    }
}

impl<C> Clone for Object<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Object<C> {}

impl<C> fmt::Debug for Object<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<C> PartialEq<Object<C>> for ObjectHandle {
    fn eq(&self, object: &Object<C>) -> bool {
        *self == object.0
    }
}

impl<C> From<ObjectHandle> for Object<C> {
    fn from(handle: ObjectHandle) -> Self {
        Self(handle, PhantomData)
    }
}

impl<C> From<&Object<C>> for Object<C> {
    fn from(object: &Object<C>) -> Self {
        *object
    }
}

impl<C> From<&Object<C>> for ObjectHandle {
    fn from(object: &Object<C>) -> Self {
        object.0
    }
}

impl<C> From<Object<C>> for ObjectHandle {
    fn from(object: Object<C>) -> Self {
        object.0
    }
}
