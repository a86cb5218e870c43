//! What a federation remembers. Nothing here checks a call or sends a callback.

mod audience;
mod carriage;
mod clock;
mod declarations;
mod draft;
mod extent;
mod federate;
mod handovers;
mod interest;
mod kept;
mod names;
mod objects;
mod ownership;
mod paces;
mod paths;
mod region_index;
mod regions;
mod subscribers;
mod tally;
mod time_index;
mod time_scale;

pub(crate) use audience::{Audience, View};
pub(crate) use carriage::{Carriage, Carriages, Carried};
pub(crate) use clock::{Advance, Clock, Constraint, Held, Retractable, Unevaluated};
pub(crate) use declarations::{
    Declarations, InteractionPublication, InteractionSubscription, Publication, Subscription,
};
pub(crate) use draft::Draft;
pub(crate) use extent::{Extent, Span};
pub(crate) use federate::{Federate, LinkTerms, Switches};
pub(crate) use handovers::{HandoverRequest, HandoverRequests};
pub(crate) use interest::{Interest, Mode};
pub(crate) use kept::{Kept, Room};
pub(crate) use names::Names;
pub(crate) use objects::{Doom, Object, Objects, Source};
pub(crate) use ownership::{Estate, Holding, NO_ONE, Ownership, Request, Urgency};
pub(crate) use paces::{Paces, Selection};
pub use paths::Endpoint;
pub(crate) use paths::{Direct, Path, Peers, Route};
pub(crate) use regions::{Region, Regions};
pub(crate) use subscribers::{Outline, Subscribers};
pub(crate) use tally::{Counted, Tally};
pub(crate) use time_index::TimeIndex;
pub(crate) use time_scale::{Moment, TimeScale};

/// Writes a hash map in the order of its keys, so that the same state gives the same bytes.
fn in_order<K: Ord + serde::Serialize, V: serde::Serialize, S: serde::Serializer>(
    map: &rustc_hash::FxHashMap<K, V>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_map(std::collections::BTreeMap::from_iter(map))
}
