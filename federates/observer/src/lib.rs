//! The observer. It follows the whole match, and can slow no one.

// A part of the `muster` program, not an API for others.
#![doc(hidden)]

mod view;

use std::{pin::pin, time::Duration};

use muster_arena::{Arena, Cell, Mecha, Traffic};
use muster_sdk::{Builder, Role, prelude::*};
use tokio::time::{self, MissedTickBehavior};

pub use crate::view::View;

/// An observer that has joined a match.
#[derive(Debug)]
pub struct Observer {
    federate: Federate<Arena>,
    view: View,
}

impl Observer {
    /// Joins a match.
    pub async fn join(builder: Builder, federation: &str) -> Result<Self, Exception> {
        let builder = builder.federate_type("observer").role(Role::Observer);
        let mut federate = builder.model::<Arena>().join(federation).await?;
        federate.subscribe(Mecha::ALL).await?;
        federate.subscribe(Cell::ALL).await?;
        Ok(Self { federate, view: View::default() })
    }

    /// Calls `show` once a `period` until `stop` completes, and then resigns.
    pub async fn run(
        mut self,
        period: Duration,
        mut show: impl FnMut(&View),
        stop: impl Future<Output = ()>,
    ) -> Result<Traffic, Exception> {
        let mut stop = pin!(stop);
        let mut frames = time::interval_at(time::Instant::now() + period, period);
        frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                event = self.federate.next() => self.view.handle(event?),
                _ = frames.tick() => show(&self.view),
                () = &mut stop => break,
            }
        }
        self.federate.resign().await?;
        self.federate.poll().into_iter().for_each(|event| self.view.handle(event));
        Ok(self.view.traffic())
    }
}
