//! The Federate Protocol, as a standard federate meets it on real sockets.

mod bad_frames;
mod captured;
pub mod client;
mod flow;
mod mixed;
mod modules;
pub mod notation;
mod resuming;
mod services;
pub mod site;
mod tables;
mod transports;
