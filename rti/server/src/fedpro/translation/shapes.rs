//! Builds the messages of ours that several of the standard's calls amount to.

use bytes::Bytes;
use muster_proto::{
    fedpro::*,
    v1::{self, Advance, Switch, call::Service, detail::Rate},
};

use super::{Errand, Expected, Step, Terms, reading::Read};

pub fn call(service: Service) -> Step {
    Step::Forward(service, Expected::Plain)
}

pub fn create(
    federation: String,
    modules: Vec<FomModule>,
    management: Option<FomModule>,
    time_type: String,
) -> Step {
    Step::Errand(Errand::Create { federation, modules, management, time_type })
}

pub fn join(
    federation: String,
    name: String,
    federate_type: String,
    modules: Option<FomModuleSet>,
) -> Step {
    Step::Errand(Errand::Join { federation, name, federate_type, modules: modules.read() })
}

/// The standard's actions begin at 0, where ours have "unspecified".
pub fn resign(action: i32) -> v1::Resign {
    v1::Resign { action: action.saturating_add(1), follow_model: false }
}

pub fn register_point(label: String, tag: Bytes, set: Option<FederateHandleSet>) -> Step {
    let point = v1::RegisterSynchronizationPoint { label, tag, federates: set.read() };
    call(Service::RegisterFederationSynchronizationPoint(point))
}

pub fn class(class: Option<Handle>) -> v1::Class {
    v1::Class { class: class.read() }
}

pub fn class_attributes(
    class: Option<Handle>,
    set: Option<AttributeHandleSet>,
) -> v1::ClassAttributes {
    v1::ClassAttributes { class: class.read(), attributes: set.read() }
}

pub fn object(object: Option<Wide>) -> v1::Object {
    v1::Object { object: object.read() }
}

pub fn object_attribute(object: Option<Wide>, attribute: Option<Handle>) -> v1::ObjectAttribute {
    v1::ObjectAttribute { object: object.read(), attribute: attribute.read() }
}

pub fn attributes(
    object: Option<Wide>,
    set: Option<AttributeHandleSet>,
    tag: Bytes,
) -> v1::ObjectAttributes {
    v1::ObjectAttributes { object: object.read(), attributes: set.read(), tag }
}

pub fn directed(
    class: Option<Handle>,
    set: Option<InteractionClassHandleSet>,
) -> v1::DirectedInteractions {
    v1::DirectedInteractions { class: class.read(), interactions: set.read(), universally: false }
}

/// To us, an empty set would mean all of them.
pub fn withdraw(
    service: fn(v1::DirectedInteractions) -> Service,
    some: v1::DirectedInteractions,
) -> Step {
    if some.interactions.is_empty() { Step::Skip } else { call(service(some)) }
}

pub fn subscribe(
    class: Option<Handle>,
    set: Option<AttributeHandleSet>,
    passive: bool,
    rate: Option<String>,
) -> Step {
    let (class, attributes, detail) = (class.read(), set.read(), detail(rate));
    let subscription = v1::SubscribeObjectClassAttributes { class, attributes, passive, detail };
    call(Service::SubscribeObjectClassAttributes(subscription))
}

pub fn subscribe_interaction(class: Option<Handle>, passive: bool) -> Step {
    let subscription = v1::SubscribeInteractionClass { class: class.read(), passive };
    call(Service::SubscribeInteractionClass(subscription))
}

pub fn register(
    class: Option<Handle>,
    name: Option<String>,
    regions: Option<AttributeSetRegionSetPairList>,
) -> Step {
    let (class, regions, values) = (class.read(), regions.read(), Vec::new());
    call(Service::RegisterObjectInstance(v1::RegisterObjectInstance {
        class,
        name,
        regions,
        values,
    }))
}

pub fn update(
    object: Option<Wide>,
    values: Option<AttributeHandleValueMap>,
    tag: Bytes,
) -> Service {
    let (object, values) = (object.read(), values.read());
    Service::UpdateAttributeValues(v1::UpdateAttributeValues {
        object,
        values,
        tag,
        ..Default::default()
    })
}

pub enum To {
    All,
    Object(Option<Wide>),
    Regions(Option<RegionHandleSet>),
}

pub fn interaction(
    class: Option<Handle>,
    values: Option<ParameterHandleValueMap>,
    tag: Bytes,
    to: To,
) -> Service {
    let (class, values) = (class.read(), values.read());
    let mut interaction = v1::SendInteraction { class, values, tag, ..Default::default() };
    match to {
        To::All => {}
        // To us, 0 would mean that it is not directed.
        To::Object(object) => {
            interaction.object = Some(object.read()).filter(|it| *it != 0).unwrap_or(u64::MAX)
        }
        To::Regions(set) => interaction.regions = Some(v1::Regions { regions: set.read() }),
    }
    Service::SendInteraction(interaction)
}

pub fn deletion(object: Option<Wide>, tag: Bytes) -> Service {
    Service::DeleteObjectInstance(v1::DeleteObjectInstance {
        object: object.read(),
        tag,
        time: None,
    })
}

pub fn request_update(
    class: Option<Handle>,
    set: Option<AttributeHandleSet>,
    regions: Option<AttributeSetRegionSetPairList>,
    tag: Bytes,
) -> Step {
    let (class, attributes, regions) = (class.read(), set.read(), regions.read());
    let request = v1::RequestClassAttributeValueUpdate { class, attributes, tag, regions };
    call(Service::RequestClassAttributeValueUpdate(request))
}

pub fn class_transportation(
    class: Option<Handle>,
    set: Option<AttributeHandleSet>,
    transportation: Option<Handle>,
) -> v1::ClassTransportation {
    let (class, attributes, transportation) = (class.read(), set.read(), transportation.read());
    v1::ClassTransportation { class, attributes, transportation }
}

pub fn class_order(
    class: Option<Handle>,
    set: Option<AttributeHandleSet>,
    order: i32,
) -> v1::ChangeClassOrder {
    v1::ChangeClassOrder { class: class.read(), attributes: set.read(), order }
}

pub fn commit(set: Option<RegionHandleSet>) -> Step {
    let regions =
        set.read().into_iter().map(|region| v1::RegionRanges { region, ranges: Vec::new() });
    call(Service::CommitRegionModifications(v1::CommitRegionModifications {
        regions: regions.collect(),
    }))
}

pub fn set_bounds(
    region: Option<Wide>,
    dimension: Option<Handle>,
    bounds: Option<RangeBounds>,
) -> Step {
    let RangeBounds { lower, upper } = bounds.unwrap_or_default();
    let range = v1::Range { dimension: dimension.read(), lower: lower.into(), upper: upper.into() };
    call(Service::SetRangeBounds(v1::RegionRanges { region: region.read(), ranges: vec![range] }))
}

pub fn object_regions(
    object: Option<Wide>,
    regions: Option<AttributeSetRegionSetPairList>,
) -> v1::ObjectRegions {
    v1::ObjectRegions { object: object.read(), regions: regions.read() }
}

pub fn attribute_regions(
    class: Option<Handle>,
    regions: Option<AttributeSetRegionSetPairList>,
    is_active: bool,
    rate: Option<String>,
) -> v1::ClassAttributeRegions {
    let (class, regions, detail) = (class.read(), regions.read(), detail(rate));
    v1::ClassAttributeRegions { class, regions, passive: !is_active, detail }
}

pub fn class_regions(
    class: Option<Handle>,
    set: Option<RegionHandleSet>,
    is_active: bool,
) -> v1::ClassRegions {
    v1::ClassRegions { class: class.read(), regions: set.read(), passive: !is_active }
}

pub fn get(switch: Switch) -> Step {
    call(Service::GetSwitch(v1::GetSwitch { switch: switch.into() }))
}

pub fn set(switch: Switch, on: bool) -> Step {
    call(Service::SetSwitch(v1::SetSwitch { switch: switch.into(), on }))
}

fn detail(designator: Option<String>) -> Option<v1::Detail> {
    let rate = Some(Rate::UpdateRateDesignator(designator?));
    Some(v1::Detail { rate, current_values: false })
}

impl Terms {
    /// The standard lets any message in time-stamp order be retracted, so each gets a number.
    pub(super) fn at(&mut self, time: Option<Wide>, mut message: Service) -> Step {
        self.retraction += 1;
        let time =
            v1::SendingTime { time: Some(self.read_time(time)), retraction: self.retraction };
        match &mut message {
            Service::UpdateAttributeValues(it) => it.time = Some(time.into()),
            Service::SendInteraction(it) => it.time = Some(time.into()),
            Service::DeleteObjectInstance(it) => it.time = Some(time),
            _ => unreachable!("only these are sent with a time"),
        }
        Step::Forward(message, Expected::Retraction(self.retraction))
    }

    pub(super) fn advance(&self, kind: Advance, time: Option<Wide>) -> Step {
        call(Service::AdvanceTime(v1::AdvanceTime {
            kind: kind.into(),
            time: Some(self.read_time(time)),
        }))
    }

    pub(super) fn retract(&self, handle: Option<RetractionHandle>) -> Step {
        let retraction = handle.and_then(|it| it.number_at(self.federate)).unwrap_or(0);
        call(Service::Retract(v1::Retraction { retraction, producer: 0 }))
    }
}
