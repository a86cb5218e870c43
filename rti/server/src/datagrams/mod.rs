//! Datagrams between the RTI and its federates, over QUIC.

mod fences;
mod line;
mod listener;
mod path;

pub use self::{
    line::{Line, Relayed},
    listener::Listener,
    path::Path,
};
