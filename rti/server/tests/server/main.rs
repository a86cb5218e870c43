//! The server as a client of the wire protocol meets it. Where time matters, the clock is tokio's
//! paused one, which jumps ahead whenever all are idle.

mod access;
mod backpressure;
mod bad_input;
mod bandwidth;
mod cluster;
mod data_folder;
mod federations;
mod fedpro;
mod grpc;
mod json_values;
mod lanes;
mod management;
mod observers;
mod operating;
mod peer;
mod releases;
mod resuming;
mod saving;
mod streaming;
mod time;
mod timed;
mod timers;
mod why;
