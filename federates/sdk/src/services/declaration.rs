//! Declaration management: what a federate will send, and what it wants.

use muster_proto::{
    Exception,
    ExceptionKind::InvalidValue,
    ObjectHandle, RegionHandle,
    v1::{self, call::Service, detail::Rate},
};

use super::{sole_attribute, wire_regions};
use crate::{
    Attributes, ClassAttributes, Federate, InteractionClass, Pending, Typing, typing::Binding,
};

/// How and where a subscription holds. The default is active, everywhere and every update.
#[derive(Clone, Debug, Default)]
pub struct Interest {
    passive: bool,
    regions: Option<Vec<u64>>,
    detail: Option<v1::Detail>,
}

impl Interest {
    /// Everywhere.
    pub fn everywhere() -> Self {
        Self::default()
    }

    /// Where any of these regions overlaps the sender's. They add to those of earlier calls.
    pub fn within(regions: impl IntoIterator<Item = RegionHandle>) -> Self {
        Self { regions: Some(wire_regions(regions)), ..Self::default() }
    }

    /// Takes what is sent, but does not make publishers think that it is wanted.
    pub fn passive(self) -> Self {
        Self { passive: true, ..self }
    }

    /// At most this many updates of an object a second, reliable ones too. The last value always
    /// arrives. Where subscriptions overlap, the fastest counts.
    pub fn at_most(mut self, hertz: f64) -> Self {
        self.detail.get_or_insert_default().rate = Some(Rate::MaxRate(hertz));
        self
    }

    /// In place of [`at_most`](Self::at_most), one of the model's update rates. As the standard
    /// has it, this thins best-effort attributes only.
    pub fn update_rate(mut self, designator: impl Into<String>) -> Self {
        let rate = Rate::UpdateRateDesignator(designator.into());
        self.detail.get_or_insert_default().rate = Some(rate);
        self
    }

    /// The RTI sends the latest values of whatever is in scope now, then
    /// [`CaughtUp`](crate::Event::CaughtUp), and later those of whatever comes into scope. It also
    /// tells of [`LeftScope`](crate::Event::LeftScope) and
    /// [`ReturnedToScope`](crate::Event::ReturnedToScope).
    pub fn with_current_values(mut self) -> Self {
        self.detail.get_or_insert_default().current_values = true;
        self
    }
}

/// # Declaration
///
#[doc = example!()]
/// right.subscribe_with(Ball::SPEED, Interest::everywhere().at_most(10.0)).wait()?;
/// assert_eq!(right.update_rate(ball, Ball::SPEED).wait()?, 10.0);
///
/// left.unpublish(Ball::ALL).wait()?;
/// let refusal = left.register(Ball::default()).wait().unwrap_err();
/// assert_eq!(refusal.kind(), ExceptionKind::ObjectClassNotPublished);
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Lets this federate register objects of the class, and own these attributes.
    #[doc(alias = "publishObjectClassAttributes")]
    pub fn publish(&mut self, attributes: impl ClassAttributes<M>) -> Pending<()> {
        self.ask(|binding, _| {
            Ok(Service::PublishObjectClassAttributes(of_class(&attributes, binding)?))
        })
    }

    /// Undoes [`publish`](Self::publish). What it owned of these attributes becomes unowned.
    #[doc(alias = "unpublishObjectClass", alias = "unpublishObjectClassAttributes")]
    pub fn unpublish<A: ClassAttributes<M>>(&mut self, attributes: A) -> Pending<()> {
        self.ask(|binding, _| {
            let some = of_class(&attributes, binding)?;
            Ok(match A::IS_WHOLE {
                true => Service::UnpublishObjectClass(v1::Class { class: some.class }),
                false => Service::UnpublishObjectClassAttributes(some),
            })
        })
    }

    /// Discovers objects of the class and its subclasses, and reflects these attributes.
    #[doc(alias = "subscribeObjectClassAttributes")]
    pub fn subscribe(&mut self, attributes: impl ClassAttributes<M>) -> Pending<()> {
        self.subscribe_with(attributes, Interest::everywhere())
    }

    /// Subscribes within regions, at a rate, with current values, or passively.
    #[doc(alias = "subscribeObjectClassAttributesWithRegions")]
    #[doc(alias = "subscribeObjectClassAttributesPassively")]
    pub fn subscribe_with(
        &mut self,
        attributes: impl ClassAttributes<M>,
        Interest { passive, regions, detail }: Interest,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let v1::ClassAttributes { class, attributes } = of_class(&attributes, binding)?;
            Ok(match regions {
                None => {
                    Service::SubscribeObjectClassAttributes(v1::SubscribeObjectClassAttributes {
                        class,
                        attributes,
                        passive,
                        detail,
                    })
                }
                Some(regions) => {
                    Service::SubscribeObjectClassAttributesWithRegions(v1::ClassAttributeRegions {
                        class,
                        regions: vec![v1::AttributeRegions { attributes, regions }],
                        passive,
                        detail,
                    })
                }
            })
        })
    }

    /// Ends a subscription that holds everywhere. Those within regions stay.
    #[doc(alias = "unsubscribeObjectClass", alias = "unsubscribeObjectClassAttributes")]
    pub fn unsubscribe<A: ClassAttributes<M>>(&mut self, attributes: A) -> Pending<()> {
        self.ask(|binding, _| {
            let some = of_class(&attributes, binding)?;
            Ok(match A::IS_WHOLE {
                true => Service::UnsubscribeObjectClass(v1::Class { class: some.class }),
                false => Service::UnsubscribeObjectClassAttributes(some),
            })
        })
    }

    /// Takes these regions out of a subscription.
    #[doc(alias = "unsubscribeObjectClassAttributesWithRegions")]
    pub fn unsubscribe_within(
        &mut self,
        attributes: impl ClassAttributes<M>,
        regions: impl IntoIterator<Item = RegionHandle>,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let v1::ClassAttributes { class, attributes } = of_class(&attributes, binding)?;
            let regions = vec![v1::AttributeRegions { attributes, regions: wire_regions(regions) }];
            let subscription = v1::ClassAttributeRegions { class, regions, ..Default::default() };
            Ok(Service::UnsubscribeObjectClassAttributesWithRegions(subscription))
        })
    }

    /// The most updates a second that this federate gets of one attribute of an object, where the
    /// object is now. 0 means no limit.
    #[doc(alias = "getUpdateRateValueForAttribute")]
    pub fn update_rate(
        &mut self,
        object: impl Into<ObjectHandle>,
        attribute: impl Attributes<M>,
    ) -> Pending<f64> {
        self.ask(|binding, _| {
            let hint = "`update_rate` takes one attribute";
            let one = sole_attribute(object.into(), attribute.resolve(binding)?, hint)?;
            Ok(Service::GetUpdateRateValueForAttribute(one))
        })
    }

    /// Lets this federate send interactions of the class.
    #[doc(alias = "publishInteractionClass")]
    pub fn publish_interaction(&mut self, class: impl InteractionClass<M>) -> Pending<()> {
        self.ask_about_interaction(class, Service::PublishInteractionClass)
    }

    /// Undoes [`publish_interaction`](Self::publish_interaction).
    #[doc(alias = "unpublishInteractionClass")]
    pub fn unpublish_interaction(&mut self, class: impl InteractionClass<M>) -> Pending<()> {
        self.ask_about_interaction(class, Service::UnpublishInteractionClass)
    }

    /// Receives interactions of the class and its subclasses.
    #[doc(alias = "subscribeInteractionClass")]
    pub fn subscribe_interaction(&mut self, class: impl InteractionClass<M>) -> Pending<()> {
        self.subscribe_interaction_with(class, Interest::everywhere())
    }

    /// Subscribes within regions, or passively. A rate or current values are refused.
    #[doc(alias = "subscribeInteractionClassWithRegions")]
    #[doc(alias = "subscribeInteractionClassPassively")]
    pub fn subscribe_interaction_with(
        &mut self,
        class: impl InteractionClass<M>,
        Interest { passive, regions, detail }: Interest,
    ) -> Pending<()> {
        if detail.is_some() {
            let details = "an interaction has no rate and no current value; `at_most`, \
                           `update_rate` and `with_current_values` are for attributes";
            return self.ask(|_, _| Err(Exception::new(InvalidValue, details)));
        }
        self.ask_about_interaction(class, |v1::Class { class }| match regions {
            None => {
                Service::SubscribeInteractionClass(v1::SubscribeInteractionClass { class, passive })
            }
            Some(regions) => Service::SubscribeInteractionClassWithRegions(v1::ClassRegions {
                class,
                regions,
                passive,
            }),
        })
    }

    /// Ends a subscription that holds everywhere. Those within regions stay.
    #[doc(alias = "unsubscribeInteractionClass")]
    pub fn unsubscribe_interaction(&mut self, class: impl InteractionClass<M>) -> Pending<()> {
        self.ask_about_interaction(class, Service::UnsubscribeInteractionClass)
    }

    /// Takes these regions out of a subscription.
    #[doc(alias = "unsubscribeInteractionClassWithRegions")]
    pub fn unsubscribe_interaction_within(
        &mut self,
        class: impl InteractionClass<M>,
        regions: impl IntoIterator<Item = RegionHandle>,
    ) -> Pending<()> {
        self.ask_about_interaction(class, |v1::Class { class }| {
            let subscription =
                v1::ClassRegions { class, regions: wire_regions(regions), passive: false };
            Service::UnsubscribeInteractionClassWithRegions(subscription)
        })
    }

    fn ask_about_interaction(
        &mut self,
        class: impl InteractionClass<M>,
        service: impl FnOnce(v1::Class) -> Service,
    ) -> Pending<()> {
        self.ask(|binding, _| Ok(service(v1::Class { class: class.resolve(binding)?.raw() })))
    }
}

pub fn of_class<M>(
    attributes: &impl ClassAttributes<M>,
    binding: &Binding,
) -> Result<v1::ClassAttributes, Exception> {
    let class = attributes.class(binding)?.raw();
    Ok(v1::ClassAttributes { class, attributes: attributes.resolve(binding)?.wire() })
}
