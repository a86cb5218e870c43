//! The standard's handles, sets and times, as our calls hold them.

use muster_proto::{
    Exception,
    ExceptionKind::CouldNotCreateLogicalTimeFactory,
    fedpro::*,
    v1::{self, TimeType, time::Value},
};

use super::{Terms, writing::time_type_name};

pub trait Read {
    type Ours;

    /// What is absent reads as empty, or as 0, which is no handle.
    fn read(self) -> Self::Ours;
}

macro_rules! reads {
    ($($theirs:ty => $ours:ty: |$it:ident| $body:expr,)*) => {
        $(impl Read for Option<$theirs> {
            type Ours = $ours;

            fn read(self) -> $ours {
                let $it = self.unwrap_or_default();
                $body
            }
        })*
    };
}

reads! {
    Handle => u32: |it| it.number(),
    Wide => u64: |it| it.number(),
    FomModuleSet => Vec<FomModule>: |it| it.fom_module,
    FederateHandleSet => Vec<u32>: |it| numbers(it.federate_handle),
    AttributeHandleSet => Vec<u32>: |it| numbers(it.attribute_handle),
    InteractionClassHandleSet => Vec<u32>: |it| numbers(it.interaction_class_handle),
    DimensionHandleSet => Vec<u32>: |it| numbers(it.dimension_handle),
    RegionHandleSet => Vec<u64>: |it| it.region_handle.into_iter().map(Wide::number).collect(),
    AttributeHandleValueMap => Vec<v1::Value>: |it| {
        let entries = it.attribute_handle_value.into_iter();
        entries.map(|it| v1::Value { handle: it.attribute_handle.read(), data: it.value }).collect()
    },
    ParameterHandleValueMap => Vec<v1::Value>: |it| {
        let entries = it.parameter_handle_value.into_iter();
        entries.map(|it| v1::Value { handle: it.parameter_handle.read(), data: it.value }).collect()
    },
    AttributeSetRegionSetPairList => Vec<v1::AttributeRegions>: |it| {
        let pair = |it: AttributeSetRegionSetPair| v1::AttributeRegions {
            attributes: it.attribute_set.read(),
            regions: it.region_set.read(),
        };
        it.attribute_set_region_set_pair.into_iter().map(pair).collect()
    },
}

fn numbers(handles: Vec<Handle>) -> Vec<u32> {
    handles.into_iter().map(Handle::number).collect()
}

pub fn time_type_named(name: &str) -> Result<TimeType, Exception> {
    let types = [TimeType::Float64, TimeType::Integer64];
    let found = types.into_iter().find(|it| name.is_empty() || name == time_type_name(*it));
    found.ok_or_else(|| {
        let [float, integer] = types.map(time_type_name);
        let details = format!("this RTI has {float} and {integer}, not {name:.256?}");
        Exception::new(CouldNotCreateLogicalTimeFactory, details)
    })
}

impl Terms {
    /// The bytes of a time or an interval do not say which type they have.
    pub(super) fn read_time(&self, time: Option<Wide>) -> v1::Time {
        let value = time.and_then(|it| it.0).map(|bytes| match self.time_type {
            TimeType::Integer64 => Value::Integer(i64::from_be_bytes(bytes)),
            _ => Value::Float(f64::from_be_bytes(bytes)),
        });
        v1::Time { value }
    }
}
