//! The services, run against the core without sockets.
//!
//! A test of success has a name that begins with its service's. A test of a refusal is named
//! `group::service::Exception`, so `cargo test -- --list` can be read against the standard.

#[macro_use]
mod harness;

mod declaration;
mod discovery;
mod distribution;
mod federation;
mod objects;
mod ownership;
mod permissions;
mod precedence;
mod random;
mod support;
mod synchronization;
