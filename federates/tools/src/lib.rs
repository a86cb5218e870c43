//! Tools for those who run federations.

// A part of the `muster` program, not an API for others.
#![doc(hidden)]

pub mod bench;
mod figure;

pub use figure::Figure;
