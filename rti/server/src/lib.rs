//! The Muster RTI on tokio. The HLA rules live in `muster-rti-core`; this crate moves the bytes.
//!
//! An [`Rti`] holds federations, each owned by one task. [`Rti::link`] connects a federate by any
//! transport that carries batches, and [`GrpcListener`] is one such transport.
//! [`FedproListener`] lets standard HLA federates into the same federations, [`ConsoleListener`]
//! shows them in a browser, and [`Rti::secured`] guards all three. [`Rti::into_node`] makes it
//! one of several that share their federations.
//!
//! ```no_run
//! # async fn serve() -> std::io::Result<()> {
//! use muster_rti_server::{GrpcListener, Rti};
//!
//! let listener = GrpcListener::bind("127.0.0.1:15160").await?;
//! listener.serve(Rti::default(), std::future::pending()).await
//! # }
//! ```

mod access;
mod bandwidth;
mod budget;
mod cluster;
mod connection;
mod console;
mod datagrams;
mod directory;
mod endings;
mod execution;
mod fedpro;
mod grpc;
mod joining;
mod json_values;
mod limits;
mod link;
mod links;
mod operating;
mod outbox;
mod outflow;
mod rti;
mod sockets;
mod store;
mod threads;
mod tls;
mod why;
mod world_clock;

#[doc(hidden)]
pub use access::{Account, AccountsEditor};
pub use access::{Accounts, Role, Security};
pub use cluster::ClusterSettings;
pub use console::ConsoleListener;
pub use fedpro::{FedproListener, FedproSettings};
pub use grpc::GrpcListener;
pub use limits::Limits;
pub use rti::Rti;
pub use tls::TlsIdentity;
