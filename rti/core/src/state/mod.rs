//! What a federation remembers. Nothing here checks a call or sends a callback.

mod audience;
mod declarations;
mod extent;
mod federate;
mod names;
mod objects;
mod ownership;
mod region_index;
mod regions;
mod subscribers;

pub(crate) use audience::{Audience, View};
pub(crate) use declarations::{
    Declarations, InteractionPublication, InteractionSubscription, Interest, Mode, Publication,
    Subscription,
};
pub(crate) use extent::{Extent, Span};
pub(crate) use federate::{Federate, Switches};
pub(crate) use names::Names;
pub(crate) use objects::{Knower, Object, Objects};
pub(crate) use ownership::{Ownership, Request, Urgency};
pub(crate) use regions::{Draft, Regions};
pub(crate) use subscribers::{Outline, Subscribers};
