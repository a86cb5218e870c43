//! The services, a file for each group.

mod associations;
mod carriage;
mod class_switches;
mod departure;
mod detail;
mod directed;
mod express;
mod handover;
mod interactions;
mod links;
mod lookups;
mod membership;
mod model_questions;
mod names;
mod objects;
mod ownership;
mod ownership_guards;
mod publication;
mod regions;
mod stamps;
mod subscription;
mod switches;
mod synchronization;
mod time;
mod updates;
mod value_requests;

pub(crate) use class_switches::SwitchedOff;
pub(crate) use detail::hertz;
pub(crate) use directed::Directed;
pub use model_questions::{Finding, Question};
pub(crate) use stamps::Sending;
pub(crate) use synchronization::SynchronizationPoints;
