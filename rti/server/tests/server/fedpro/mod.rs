//! The Federate Protocol, as a standard federate meets it on real sockets.

mod bad_frames;
mod captured;
mod client;
mod flow;
mod mixed;
mod modules;
mod notation;
mod resuming;
mod services;
mod site;
mod tables;
mod transports;
