//! A federate's calls, a file for each of the standard's service groups.

mod declaration;
mod federation;
mod objects;
mod ownership;
mod regions;

pub use declaration::Interest;
pub use federation::{Switch, SyncPointFailure, read_resign_action, wire_resign_action};
pub use objects::{Object, Registration};
pub use regions::Dimension;

use muster_proto::RegionHandle;

fn wire_regions(regions: impl IntoIterator<Item = RegionHandle>) -> Vec<u64> {
    regions.into_iter().map(RegionHandle::raw).collect()
}
