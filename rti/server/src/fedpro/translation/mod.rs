//! The standard's messages into ours, and ours into the standard's. Nothing here waits or checks:
//! a handle or a time that cannot be read becomes one that the core refuses.

mod answers;
mod callbacks;
mod calls;
mod dialect;
mod reading;
mod shapes;
mod writing;

use muster_fom::Model;
use muster_proto::{
    fedpro::{Credentials, FomModule, RtiConfiguration},
    v1::{TimeType, call::Service},
};
use muster_rti_core::Question;

pub use self::{
    answers::answer_of_finding,
    callbacks::{report_federations, report_members},
    calls::step_of,
    dialect::Dialect,
    reading::time_type_named,
};

/// What a call amounts to.
pub enum Step {
    Connect(Option<RtiConfiguration>, Option<Credentials>),
    Disconnect,
    Errand(Errand),
    Forward(Service, Expected),
    LookUp(Question),
    /// It names nothing to act on.
    Skip,
}

pub enum Errand {
    Create {
        federation: String,
        modules: Vec<FomModule>,
        management: Option<FomModule>,
        time_type: String,
    },
    Destroy(String),
    ListFederations,
    ListMembers(String),
    Join {
        federation: String,
        name: String,
        federate_type: String,
        modules: Vec<FomModule>,
    },
}

impl Errand {
    pub fn modules(&self) -> &[FomModule] {
        match self {
            Self::Create { modules, .. } | Self::Join { modules, .. } => modules,
            _ => &[],
        }
    }
}

/// What a reply means, where it does not say so itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    Plain,
    Join,
    Resignation,
    /// A message has this number, if it went in time-stamp order.
    Retraction(u64),
    TimeIfDefined,
}

/// What translating needs to know of a membership.
#[derive(Default)]
pub struct Terms {
    /// As it was at the join.
    model: Option<Model>,
    time_type: TimeType,
    federate: u32,
    /// The last number given to a message with a time.
    retraction: u64,
}

impl Terms {
    /// The join's reply brings the rest.
    pub fn new(model: Model) -> Self {
        Self { model: Some(model), ..Self::default() }
    }
}
