//! The object model crate, as its users see it.

mod real_sets;
