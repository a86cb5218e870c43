//! Our handles, sets and times, as the standard's messages hold them.

use muster_fom::TransportationHandle;
use muster_proto::{
    fedpro::*,
    v1::{self, TimeType, time::Value},
};

use super::Terms;

pub trait Write<Theirs> {
    fn write(self) -> Option<Theirs>;
}

macro_rules! writes {
    ($($ours:ty => $theirs:ty: |$it:ident| $body:expr,)*) => {
        $(impl Write<$theirs> for $ours {
            fn write(self) -> Option<$theirs> {
                let $it = self;
                $body
            }
        })*
    };
}

writes! {
    u32 => Handle: |it| Some(Handle::of(it)),
    u64 => Wide: |it| Some(Wide::of(it)),
    v1::Time => Wide: |it| it.value.map(|value| match value {
        Value::Float(time) => Fixed(Some(time.to_be_bytes())),
        Value::Integer(time) => Fixed(Some(time.to_be_bytes())),
    }),
    Option<v1::Time> => Wide: |it| it?.write(),
    Vec<u32> => AttributeHandleSet: |it| Some(AttributeHandleSet { attribute_handle: handles(it) }),
    Vec<u32> => FederateHandleSet: |it| Some(FederateHandleSet { federate_handle: handles(it) }),
    Vec<v1::Value> => AttributeHandleValueMap: |it| {
        let entry = |it: v1::Value| AttributeHandleValue {
            attribute_handle: it.handle.write(),
            value: it.data,
        };
        Some(AttributeHandleValueMap { attribute_handle_value: it.into_iter().map(entry).collect() })
    },
    Vec<v1::Value> => ParameterHandleValueMap: |it| {
        let entry = |it: v1::Value| ParameterHandleValue {
            parameter_handle: it.handle.write(),
            value: it.data,
        };
        Some(ParameterHandleValueMap { parameter_handle_value: it.into_iter().map(entry).collect() })
    },
    Option<Box<v1::ConveyedRegions>> => ConveyedRegionSet: |it| {
        Some(ConveyedRegionSet { conveyed_regions: it?.regions.iter().map(region).collect() })
    },
}

pub fn handles(numbers: Vec<u32>) -> Vec<Handle> {
    numbers.into_iter().map(Handle::of).collect()
}

fn region(region: &v1::ConveyedRegion) -> ConveyedRegion {
    let range = |it: &v1::Range| DimensionAndRange {
        dimension_handle: it.dimension.write(),
        range_bounds: Some(bounds(it)),
    };
    ConveyedRegion { dimension_and_range: region.ranges.iter().map(range).collect() }
}

pub fn bounds(range: &v1::Range) -> RangeBounds {
    RangeBounds { lower: narrow(range.lower), upper: narrow(range.upper) }
}

/// The protocol's bounds have 32 bits.
pub fn narrow(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

/// The standard's enumerations begin at 0, where ours have "unspecified".
pub fn from_zero(ours: i32) -> i32 {
    ours - 1
}

pub fn time_type_name(time_type: TimeType) -> &'static str {
    match time_type {
        TimeType::Integer64 => "HLAinteger64Time",
        TimeType::Float64 | TimeType::Unspecified => "HLAfloat64Time",
    }
}

/// Pitch's Java client fails for good at any type but the standard's two, so the nearer of those
/// stands for a model's own.
pub fn transportation(is_best_effort: bool) -> Option<Handle> {
    if is_best_effort { TransportationHandle::BEST_EFFORT } else { TransportationHandle::RELIABLE }
        .raw()
        .write()
}

impl Terms {
    pub(super) fn write_transportation(&self, ours: u32) -> Option<Handle> {
        let known = self
            .model
            .as_ref()
            .and_then(|it| it.transportation(TransportationHandle::from_raw(ours)));
        transportation(known.is_some_and(|it| !it.is_reliable()))
    }
}
