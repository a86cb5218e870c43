//! The observer. It follows the whole match, and can slow no one.

// A part of the `muster` program, not an API for others.
#![doc(hidden)]

pub mod camera;
mod map;
mod view;

use std::{pin::pin, time::Duration};

use muster_arena::{Arena, Cell, Failure, Mecha, Playback, World};
use muster_sdk::{Builder, Role, WorldClock, prelude::*};
use tokio::time::{self, MissedTickBehavior};

pub use crate::view::View;

/// A character of the map is several metres wide.
const MOTIONS_A_SECOND: f64 = 4.0;

/// An observer that has joined a match.
pub struct Observer {
    federate: Federate<Arena>,
    clock: WorldClock,
    view: View,
}

impl Observer {
    /// Joins a match.
    pub async fn join(builder: Builder, federation: &str) -> Result<Self, Failure> {
        let builder = builder.federate_type("observer").role(Role::Observer);
        let mut federate = builder.model::<Arena>().join(federation).await?;
        let (clock, all) =
            (federate.world_clock().await?, || Interest::everywhere().with_current_values());
        federate.subscribe_with(Playback::ALL, all()).await?;
        federate.subscribe_with(World::ALL, all()).await?;
        federate.subscribe_with(Cell::ALL, all()).await?;
        federate.subscribe_with(Mecha::MOTION, all().at_most(MOTIONS_A_SECOND)).await?;
        Ok(Self { federate, clock, view: View::default() })
    }

    /// Calls `show` once a `period` until `stop` completes. It then resigns, and gives its last view.
    pub async fn run(
        mut self,
        period: Duration,
        mut show: impl FnMut(&View),
        stop: impl Future<Output = ()>,
    ) -> Result<View, Failure> {
        let mut stop = pin!(stop);
        let mut frames = time::interval_at(time::Instant::now() + period, period);
        frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                event = self.federate.next() => self.view.handle(&event?)?,
                _ = frames.tick() => {
                    self.view.advance(self.clock.now());
                    show(&self.view);
                }
                () = &mut stop => break,
            }
        }
        self.view.advance(self.clock.now());
        self.federate.resign().await?;
        Ok(self.view)
    }
}
