//! The coordinator. It settles the ledgers of the cells that it owns, and rejects impossible claims.
//!
//! No coordinator leads, and none holds anything that another could not go on from. Every duty is
//! worked out afresh from what is the case now, so a duty that a crash cut short is simply done again.

// A part of the `muster` program, not an API for others.
#![doc(hidden)]

mod archive;
mod charge;
mod chores;
mod coordinator;
mod council;
mod echo;
mod founding;
mod gate;
mod holders;
mod judge;
mod mechas;
pub mod profiles;

pub use self::coordinator::{Coordinator, Counts, Options};
