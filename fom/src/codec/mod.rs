//! Data encodings.
//!
//! `layout` turns data types into rules for bytes, and `wire` applies those rules. The dynamic
//! codec and generated code both go through these two, so they cannot disagree.

mod dynamic;
mod error;
pub(crate) mod layout;
mod plan;
pub mod wire;

pub use error::{DecodeError, EncodeError};
pub(crate) use plan::plan;
