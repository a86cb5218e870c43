//! The whole system: real processes, real sockets.

mod arena;
#[cfg(unix)]
mod cluster;
mod commands;
#[cfg(feature = "graphics")]
mod desktop;
#[cfg(feature = "graphics")]
mod display;
mod layout;
mod lockstep;
#[cfg(feature = "graphics")]
mod mapping;
#[cfg(unix)]
mod operating;
mod profiles;
mod real_models;
mod services;
mod standard;
mod support;
mod viewpoints;
mod why;
