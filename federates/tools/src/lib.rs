//! Tools for those who run federations.

pub mod bench;
mod figure;

pub use figure::Figure;
