//! Carries all that one node has to do with one federation on another.
//!
//! The `proxy` takes the messages of a mailbox, and the `gateway` posts them to the real one. So
//! links, with their credit and their backlogs, stay at the host, and neither protocol knows of this.

mod dictionary;
mod gateway;
mod notes;
mod pipe;
mod proxy;

pub use self::{
    gateway::Gateway,
    pipe::{Frame, Pipe},
    proxy::Proxy,
};

/// What may be on its way to one connection before the host keeps the rest, where it can collapse.
const IN_TRANSIT_BYTES: usize = 256 << 10;
