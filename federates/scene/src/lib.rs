//! What can be seen in a federation: the `scene` object model, and the pictures that come of it.
//!
//! A [`Stage`] joins a federation and makes a [`Picture`] of it for each frame. A [`Follower`] finds
//! the [`Viewpoint`] to draw it from.
//!
//! ```no_run
//! # use std::sync::Arc;
//! # use muster_scene::*;
//! # async fn show(builder: muster_sdk::Builder) -> Result<(), muster_sdk::Exception> {
//! let mut stage = Stage::join(builder, "arena", Arc::new(NoCatalogue)).await?;
//! stage.watch_cameras().await?;
//! let mut follower = Follower::new(None);
//! loop {
//!     stage.poll()?;
//!     let picture = stage.picture();
//!     let viewpoint = follower.viewpoint(stage.cameras(), &picture);
//!     stage.look_from(&[viewpoint]);
//!     // Draw the picture from the viewpoint.
//! }
//! # }
//! ```

// A part of the `muster` program. What others may build on is `scene.toml`.
#![doc(hidden)]

mod built_in;
mod cameras;
mod catalogue;
mod follower;
mod heights;
mod picture;
mod reel;
mod shot;
mod stage;
mod viewpoint;

use std::time::Duration;

pub use muster_sdk::netcode::glam;

pub use self::{
    built_in::BuiltIn,
    cameras::{CameraNews, Cameras, Listing},
    catalogue::{Catalogue, Land, Material, Mesh, Model, NoCatalogue, Part, Scenery},
    follower::Follower,
    model::{CameraKind, EffectKind},
    picture::{
        Body, Colour, Effect, Frame, Gauge, Ground, Picture, ScoreLine, Scoreboard, Status, Up,
        Zone,
    },
    shot::{Hold, Mount, Shot},
    stage::{DELAY, Stage},
    viewpoint::Viewpoint,
};

/// The types of `scene.toml`, as they travel.
pub mod model {
    muster_sdk::model!("scene.toml");
    muster_sdk::moving!(Body.motion: position, velocity, orientation);
}

/// Where a recording is at `now`, from the fields of its `PlaybackPace`.
pub fn played_time((time, since, speed): (u64, u64, f64), now: Duration) -> Duration {
    let played = now.saturating_sub(Duration::from_millis(since)).as_secs_f64() * speed;
    Duration::from_millis(time)
        .saturating_add(Duration::try_from_secs_f64(played).unwrap_or_default())
}

/// A time of the world clock as a `SceneTime`.
pub fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}
