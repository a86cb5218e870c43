//! Works out who is told what, after a service has changed the state.
//!
//! Each function here compares what should hold with what federates were last told, and sends the
//! difference. So a service makes all its changes first, and no one hears of a state in between.

mod discovery;
mod interactions;
mod relevance;
mod scope;
mod transfers;

pub(crate) use interactions::InteractionRoute;
