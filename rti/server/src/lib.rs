//! The Muster RTI on tokio. The HLA rules live in `muster-rti-core`; this crate moves the bytes.
//!
//! An [`Rti`] holds federations, each owned by one task. [`Rti::link`] connects a federate by any
//! transport that carries batches, and [`GrpcListener`] is one such transport.
//! [`FedproListener`] lets standard HLA federates into the same federations.
//!
//! ```no_run
//! # async fn serve() -> std::io::Result<()> {
//! use muster_rti_server::{GrpcListener, Rti};
//!
//! let listener = GrpcListener::bind("127.0.0.1:15160").await?;
//! listener.serve(Rti::default(), std::future::pending()).await
//! # }
//! ```

mod bandwidth;
mod budget;
mod connection;
mod datagrams;
mod directory;
mod endings;
mod execution;
mod fedpro;
mod grpc;
mod limits;
mod link;
mod links;
mod outbox;
mod rti;
mod sockets;
mod sole_link;
mod store;
mod why;
mod world_clock;

pub use fedpro::{FedproListener, FedproSettings, TlsIdentity};
pub use grpc::GrpcListener;
pub use limits::Limits;
pub use rti::Rti;
