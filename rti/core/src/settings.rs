//! What a server decides for each of its federations.

use std::num::NonZeroU32;

use muster_proto::v1::TimeType;

/// Start from the default and change what you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Every time-out is this many times as long.
    pub patience: NonZeroU32,
    /// How much the objects' latest values may take. Past it, updates are passed on but not kept.
    pub kept_bytes: usize,
    /// How much may wait for one federate to advance or to finish saving, before sends to it fail.
    pub held_bytes: usize,
    /// How many federates may be joined.
    pub federates: usize,
    /// How many objects there may be.
    pub objects: usize,
    /// How many regions one federate may have.
    pub regions: usize,
    /// The type of the federation's logical time.
    pub time_type: TimeType,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            patience: NonZeroU32::MIN,
            kept_bytes: 1 << 30,
            held_bytes: 32 << 20,
            federates: 4_096,
            objects: 1_000_000,
            regions: 16_384,
            time_type: TimeType::Float64,
        }
    }
}
