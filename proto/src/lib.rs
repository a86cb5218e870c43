//! What a Muster RTI and its federates say to each other.
//!
//! [`v1`] holds each call and callback once. The core, the server and the SDK all speak it.
//! Federates in other languages are built from the `.proto` files under `schema/`.

// These serve our own server and SDK, and change with them.
#[doc(hidden)]
pub mod batch;
#[doc(hidden)]
pub mod datagram;
#[cfg(feature = "fedpro")]
#[doc(hidden)]
pub mod fedpro;
#[cfg(feature = "grpc")]
#[doc(hidden)]
pub mod grpc;
#[doc(hidden)]
pub mod shortcut;

mod exception;
mod fields;
mod handles;
mod retained;

pub use exception::{Exception, ExceptionKind};
pub use handles::{FederateHandle, ObjectHandle, RegionHandle};

/// The messages of the gRPC package `muster.v1`.
#[allow(missing_docs, clippy::large_enum_variant)]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/muster.v1.rs"));
}

/// Where an RTI listens for gRPC unless told otherwise.
pub const DEFAULT_ADDRESS: &str = "127.0.0.1:15160";

/// The largest encoded call, other than one that carries modules.
pub const MAX_CALL_BYTES: usize = 16 << 20;

/// The largest gRPC message: a set of modules of 64 MiB, and room for what goes with it.
pub const MAX_BATCH_BYTES: usize = 65 << 20;
