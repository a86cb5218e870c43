//! How messages travel: their transportation and their order.

use muster_fom::{Order, TransportationHandle};
use muster_proto::{
    Exception, FederateHandle, ObjectHandle,
    v1::{self, call::Service},
};

use super::{sole_attribute, with_privilege};
use crate::{
    Attributes, ClassAttributes, Federate, InteractionClass, Pending, Typing,
    attributes::name_not_found, typing::Binding,
};

/// A transportation type of the model: its name, such as `"HLAbestEffort"`, or its handle.
pub trait Transportation {
    #[doc(hidden)]
    fn resolve(&self, binding: &Binding) -> Result<TransportationHandle, Exception>;
}

impl Transportation for &str {
    fn resolve(&self, binding: &Binding) -> Result<TransportationHandle, Exception> {
        binding.model.find_transportation(self).map_err(name_not_found)
    }
}

impl Transportation for TransportationHandle {
    fn resolve(&self, _: &Binding) -> Result<TransportationHandle, Exception> {
        Ok(*self)
    }
}

/// # Transportation and order
///
#[doc = example!()]
/// left.change_transportation(ball, Ball::SPEED, "HLAbestEffort").wait()?;
/// while !matches!(left.wait()?, Event::TransportationChanged { .. }) {}
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Changes how updates of owned attributes travel, until they change owner.
    /// [`TransportationChanged`](crate::Event::TransportationChanged) follows.
    #[doc(alias = "requestAttributeTransportationTypeChange")]
    pub fn change_transportation(
        &mut self,
        object: impl Into<ObjectHandle>,
        attributes: impl Attributes<M>,
        transportation: impl Transportation,
    ) -> Pending<()> {
        self.ask_to_carry(transportation, |binding, transportation| {
            let (object, attributes) = (object.into().raw(), attributes.resolve(binding)?.wire());
            let change = v1::AttributeTransportation { object, attributes, transportation };
            Ok(Service::RequestAttributeTransportationTypeChange(change))
        })
    }

    /// The same for the objects that this federate registers or acquires from now on.
    #[doc(alias = "changeDefaultAttributeTransportationType")]
    pub fn change_default_transportation(
        &mut self,
        attributes: impl ClassAttributes<M>,
        transportation: impl Transportation,
    ) -> Pending<()> {
        self.ask_to_carry(transportation, |binding, transportation| {
            let class = attributes.class(binding)?.raw();
            let attributes = attributes.resolve(binding)?.wire();
            let change = v1::ClassTransportation { class, attributes, transportation };
            Ok(Service::ChangeDefaultAttributeTransportationType(change))
        })
    }

    /// Changes how this federate's interactions of a published class travel.
    /// [`InteractionTransportationChanged`](crate::Event::InteractionTransportationChanged) follows.
    #[doc(alias = "requestInteractionTransportationTypeChange")]
    pub fn change_interaction_transportation(
        &mut self,
        class: impl InteractionClass<M>,
        transportation: impl Transportation,
    ) -> Pending<()> {
        self.ask_to_carry(transportation, |binding, transportation| {
            let class = class.resolve(binding)?.raw();
            let change = v1::ClassTransportation { class, attributes: Vec::new(), transportation };
            Ok(Service::RequestInteractionTransportationTypeChange(change))
        })
    }

    /// Asks how one attribute travels.
    /// [`TransportationReported`](crate::Event::TransportationReported) follows.
    #[doc(alias = "queryAttributeTransportationType")]
    pub fn query_transportation(
        &mut self,
        object: impl Into<ObjectHandle>,
        attribute: impl Attributes<M>,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let hint = "`query_transportation` takes one attribute";
            let one = sole_attribute(object.into(), attribute.resolve(binding)?, hint)?;
            Ok(Service::QueryAttributeTransportationType(one))
        })
    }

    /// Asks how a federate's interactions of a class travel.
    /// [`InteractionTransportationReported`](crate::Event::InteractionTransportationReported)
    /// follows.
    #[doc(alias = "queryInteractionTransportationType")]
    pub fn query_interaction_transportation(
        &mut self,
        sender: FederateHandle,
        class: impl InteractionClass<M>,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let (federate, class) = (sender.raw(), class.resolve(binding)?.raw());
            let query = v1::InteractionTransportation { federate, class, transportation: 0 };
            Ok(Service::QueryInteractionTransportationType(query))
        })
    }

    /// Changes the order that updates of owned attributes prefer, until they change owner.
    /// All the attributes of a class (`Ball::ALL`) include the object's deletion.
    #[doc(alias = "changeAttributeOrderType")]
    pub fn change_order(
        &mut self,
        object: impl Into<ObjectHandle>,
        attributes: impl Attributes<M>,
        order: Order,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let (object, attributes) = (object.into().raw(), with_privilege(&attributes, binding)?);
            let change = v1::ChangeAttributeOrder { object, attributes, order: wire_order(order) };
            Ok(Service::ChangeAttributeOrderType(change))
        })
    }

    /// The same for the objects that this federate registers or acquires from now on.
    #[doc(alias = "changeDefaultAttributeOrderType")]
    pub fn change_default_order(
        &mut self,
        attributes: impl ClassAttributes<M>,
        order: Order,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let class = attributes.class(binding)?.raw();
            let attributes = with_privilege(&attributes, binding)?;
            let change = v1::ChangeClassOrder { class, attributes, order: wire_order(order) };
            Ok(Service::ChangeDefaultAttributeOrderType(change))
        })
    }

    /// Changes the order that this federate's interactions of a published class prefer.
    #[doc(alias = "changeInteractionOrderType")]
    pub fn change_interaction_order(
        &mut self,
        class: impl InteractionClass<M>,
        order: Order,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let (class, order) = (class.resolve(binding)?.raw(), wire_order(order));
            let change = v1::ChangeClassOrder { class, attributes: Vec::new(), order };
            Ok(Service::ChangeInteractionOrderType(change))
        })
    }

    fn ask_to_carry(
        &mut self,
        transportation: impl Transportation,
        build: impl FnOnce(&Binding, u32) -> Result<Service, Exception>,
    ) -> Pending<()> {
        self.reader.standing.may_differ_from_model = true;
        self.ask(|binding, _| build(binding, transportation.resolve(binding)?.raw()))
    }
}

fn wire_order(order: Order) -> i32 {
    match order {
        Order::Receive => v1::Order::Receive.into(),
        Order::Timestamp => v1::Order::Timestamp.into(),
    }
}
