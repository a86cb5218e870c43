//! The Federate Protocol of HLA 4: its frames, and the messages of `rti1516_2025.fedpro`.
//!
//! Reprinted with permission from IEEE 1516.1(TM)-2025.

mod declared;
mod envelope;
mod fixed;
pub mod frame;

pub use self::{
    declared::declares,
    envelope::{Answer, read_call},
    fixed::{Fixed, Handle, RetractionHandle, Wide},
    messages::*,
};

#[allow(missing_docs, clippy::large_enum_variant)]
mod messages {
    include!(concat!(env!("OUT_DIR"), "/rti1516_2025.fedpro.rs"));
}
