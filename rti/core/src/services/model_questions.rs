//! The support services that a federate asks for if it has no copy of the model.

use muster_fom::{
    AttributeHandle, Dimension, DimensionHandle, InteractionClass, InteractionClassHandle,
    NameNotFound, ObjectClass, ObjectClassHandle, ParameterHandle, TransportationHandle,
};
use muster_proto::{Exception, ExceptionKind, v1::Order};
use serde::{Deserialize, Serialize};

use super::detail::DEFAULT_DESIGNATOR;
use crate::{Federation, Result};

const ORDERS: [(Order, &str); 2] = [(Order::Receive, "Receive"), (Order::Timestamp, "TimeStamp")];
const SERVICE_GROUPS: u32 = 7;

/// A support service, by the standard's name less its `get`. Handles are their numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Question {
    ObjectClassHandle(String),
    ObjectClassName(u32),
    AttributeHandle { class: u32, name: String },
    AttributeName { class: u32, attribute: u32 },
    UpdateRateValue(String),
    InteractionClassHandle(String),
    InteractionClassName(u32),
    ParameterHandle { class: u32, name: String },
    ParameterName { class: u32, parameter: u32 },
    OrderType(String),
    OrderName(i32),
    TransportationTypeHandle(String),
    TransportationTypeName(u32),
    AvailableDimensionsForObjectClass(u32),
    AvailableDimensionsForInteractionClass(u32),
    DimensionHandle(String),
    DimensionName(u32),
    DimensionUpperBound(u32),
    NormalizeServiceGroup(i32),
    NormalizeFederateHandle(u32),
    NormalizeObjectClassHandle(u32),
    NormalizeInteractionClassHandle(u32),
    NormalizeObjectInstanceHandle(u64),
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Finding {
    /// Of a part of the model.
    Handle(u32),
    /// Of dimensions.
    Handles(Vec<u32>),
    /// A name, or the path of a class.
    Name(String),
    /// A bound, a normalized value, or the number of a `v1::Order`.
    Number(u64),
    /// In hertz. 0: no limit.
    Rate(f64),
}

impl Federation {
    /// Answers a question. That changes nothing, so it is no [`Input`](crate::Input).
    pub fn look_up(&self, question: &Question) -> Result<Finding> {
        use Finding::{Handle, Name, Number, Rate};
        use Question as Q;

        let model = &self.model;
        let dimensions =
            |all: &[DimensionHandle]| Finding::Handles(all.iter().map(|it| it.raw()).collect());
        Ok(match *question {
            Q::ObjectClassHandle(ref name) => Handle(named(model.find_object_class(name))?.raw()),
            Q::ObjectClassName(class) => Name(self.described_objects(class)?.path().into()),
            Q::AttributeHandle { class, ref name } => {
                let class = self.described_objects(class)?.handle();
                Handle(named(model.find_attribute(class, name))?.raw())
            }
            Q::AttributeName { class, attribute } => {
                let class = self.described_objects(class)?.handle();
                let Some(found) = model.attribute(AttributeHandle::from_raw(attribute)) else {
                    refuse!(InvalidAttributeHandle, "no attribute has the handle {attribute}");
                };
                self.attribute(class, attribute)?;
                Name(found.name().into())
            }
            Q::UpdateRateValue(ref name) => match model.find_update_rate(name) {
                Ok(hertz) => Rate(hertz),
                Err(_) if name == DEFAULT_DESIGNATOR => Rate(0.0),
                Err(unknown) => refuse!(InvalidUpdateRateDesignator, "{unknown}"),
            },
            Q::InteractionClassHandle(ref name) => {
                Handle(named(model.find_interaction_class(name))?.raw())
            }
            Q::InteractionClassName(class) => {
                Name(self.described_interactions(class)?.path().into())
            }
            Q::ParameterHandle { class, ref name } => {
                let class = self.described_interactions(class)?.handle();
                Handle(named(model.find_parameter(class, name))?.raw())
            }
            Q::ParameterName { class, parameter } => Name(self.parameter_name(class, parameter)?),
            Q::OrderType(ref name) => {
                match ORDERS.iter().find(|it| it.1.eq_ignore_ascii_case(name)) {
                    Some(&(order, _)) => Number(order as u64),
                    None => refuse!(
                        InvalidOrderName,
                        "the orders are Receive and TimeStamp, not {name:.256?}"
                    ),
                }
            }
            Q::OrderName(order) => match ORDERS.iter().find(|it| it.0 as i32 == order) {
                Some(&(_, name)) => Name(name.into()),
                None => refuse!(
                    InvalidOrderType,
                    "{order} is no order; 0 is receive and 1 is time stamp"
                ),
            },
            Q::TransportationTypeHandle(ref name) => match model.find_transportation(name) {
                Ok(transportation) => Handle(transportation.raw()),
                Err(unknown) => refuse!(InvalidTransportationName, "{unknown}"),
            },
            Q::TransportationTypeName(raw) => {
                match model.transportation(TransportationHandle::from_raw(raw)) {
                    Some(transportation) => Name(transportation.name().into()),
                    None => refuse!(
                        InvalidTransportationTypeHandle,
                        "no transportation has the handle {raw}"
                    ),
                }
            }
            Q::AvailableDimensionsForObjectClass(class) => {
                dimensions(self.described_objects(class)?.dimensions())
            }
            Q::AvailableDimensionsForInteractionClass(class) => {
                dimensions(self.described_interactions(class)?.dimensions())
            }
            Q::DimensionHandle(ref name) => Handle(named(model.find_dimension(name))?.raw()),
            Q::DimensionName(dimension) => Name(self.described_dimension(dimension)?.name().into()),
            Q::DimensionUpperBound(dimension) => {
                Number(self.described_dimension(dimension)?.upper_bound())
            }
            Q::NormalizeServiceGroup(group) => match u32::try_from(group) {
                Ok(group @ ..SERVICE_GROUPS) => Number(group.into()),
                _ => refuse!(InvalidServiceGroup, "{group} is none of the {SERVICE_GROUPS} groups"),
            },
            Q::NormalizeFederateHandle(raw) if (1..=self.joins).contains(&raw) => {
                Number(raw.into())
            }
            Q::NormalizeFederateHandle(raw) => {
                refuse!(InvalidFederateHandle, "no federate has had the handle {raw}")
            }
            Q::NormalizeObjectClassHandle(class) => {
                Number(self.described_objects(class)?.handle().raw().into())
            }
            Q::NormalizeInteractionClassHandle(class) => {
                Number(self.described_interactions(class)?.handle().raw().into())
            }
            Q::NormalizeObjectInstanceHandle(raw) if (1..=self.objects.issued()).contains(&raw) => {
                Number(raw)
            }
            Q::NormalizeObjectInstanceHandle(raw) => {
                refuse!(InvalidObjectInstanceHandle, "no object has had the handle {raw}")
            }
        })
    }

    fn described_objects(&self, raw: u32) -> Result<&ObjectClass> {
        let Some(class) = self.model.object_class(ObjectClassHandle::from_raw(raw)) else {
            refuse!(InvalidObjectClassHandle, "no object class has the handle {raw}");
        };
        Ok(class)
    }

    fn described_interactions(&self, raw: u32) -> Result<&InteractionClass> {
        let Some(class) = self.model.interaction_class(InteractionClassHandle::from_raw(raw))
        else {
            refuse!(InvalidInteractionClassHandle, "no interaction class has the handle {raw}");
        };
        Ok(class)
    }

    fn described_dimension(&self, raw: u32) -> Result<&Dimension> {
        let Some(dimension) = self.model.dimension(DimensionHandle::from_raw(raw)) else {
            refuse!(InvalidDimensionHandle, "no dimension has the handle {raw}");
        };
        Ok(dimension)
    }

    fn parameter_name(&self, class: u32, raw: u32) -> Result<String> {
        let class = self.described_interactions(class)?;
        let Some(parameter) = self.model.parameter(ParameterHandle::from_raw(raw)) else {
            refuse!(InvalidParameterHandle, "no parameter has the handle {raw}");
        };
        if !self.model.has_parameter(class.handle(), parameter.handle()) {
            let (class, parameter) = (class.path(), parameter.name());
            refuse!(InteractionParameterNotDefined, "{class} has no parameter {parameter}");
        }
        Ok(parameter.name().into())
    }
}

fn named<T>(found: std::result::Result<T, NameNotFound>) -> Result<T> {
    found.map_err(|unknown| Exception::new(ExceptionKind::NameNotFound, unknown))
}
