//! Sending interactions: to all who subscribe, within regions, or to an object.

use muster_fom::{
    InteractionClassHandle,
    typed::{CompiledModel, InteractionType},
};
use muster_proto::{
    Exception,
    ExceptionKind::ObjectInstanceNotKnown,
    ObjectHandle, RegionHandle,
    v1::{self, call::Service},
};

use super::{updates::delivery_by, wire_regions};
use crate::{Dynamic, Federate, Interaction, Pending, Typing, typing::Binding};

/// An interaction with its parameters: a `Point` with [`model!`](crate::model), and an
/// [`Interaction`] with [`Dynamic`].
pub trait Sendable<M> {
    #[doc(hidden)]
    fn encode(self, binding: &Binding) -> Result<(u32, Vec<v1::Value>), Exception>;
}

impl<M: CompiledModel, I: InteractionType<Model = M>> Sendable<M> for I {
    fn encode(self, binding: &Binding) -> Result<(u32, Vec<v1::Value>), Exception> {
        let class = binding.interactions.get(I::INDEX);
        Ok((class.handle, class.encode(&self)?))
    }
}

impl Sendable<Dynamic> for Interaction {
    fn encode(self, _: &Binding) -> Result<(u32, Vec<v1::Value>), Exception> {
        Ok((self.class.raw(), self.parameters.values))
    }
}

/// # Interactions
///
#[doc = example!()]
/// right.subscribe_interaction(Point::CLASS).wait()?;
/// left.publish_interaction(Point::CLASS);
/// left.send(Point { winner: "left".into() });
///
/// let Event::Received { interaction: TongInteraction::Point(point), .. } = right.wait()? else { panic!() };
/// assert_eq!(point.winner, "left");
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Sends an interaction of a published class.
    #[doc(alias = "sendInteraction")]
    pub fn send(&mut self, interaction: impl Sendable<M>) -> Pending<()> {
        self.send_interaction(interaction, None, 0)
    }

    /// Sends an interaction to those whose regions overlap one of these.
    #[doc(alias = "sendInteractionWithRegions")]
    pub fn send_within(
        &mut self,
        interaction: impl Sendable<M>,
        regions: impl IntoIterator<Item = RegionHandle>,
    ) -> Pending<()> {
        self.send_interaction(interaction, Some(v1::Regions { regions: wire_regions(regions) }), 0)
    }

    /// Directs an interaction at an object: see [`publish_directed`](Self::publish_directed).
    #[doc(alias = "sendDirectedInteraction")]
    pub fn send_to(
        &mut self,
        target: impl Into<ObjectHandle>,
        interaction: impl Sendable<M>,
    ) -> Pending<()> {
        match target.into().raw() {
            // On the wire, this would send it to everyone.
            0 => self.tell(|_, _, _| {
                Err(Exception::new(ObjectInstanceNotKnown, "no object has the handle 0"))
            }),
            object => self.send_interaction(interaction, None, object),
        }
    }

    fn send_interaction(
        &mut self,
        interaction: impl Sendable<M>,
        regions: Option<v1::Regions>,
        object: u64,
    ) -> Pending<()> {
        self.tell(|binding, tag, time| {
            let (class, values) = interaction.encode(binding)?;
            let declared = binding.model.interaction_class(InteractionClassHandle::from_raw(class));
            let delivery = delivery_by(&binding.model, declared.map(|it| it.transportation()));
            let call = v1::SendInteraction { class, values, tag, regions, time, object };
            Ok((Service::SendInteraction(call), delivery))
        })
    }
}
