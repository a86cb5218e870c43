//! The RTI's clock, as a federate estimates it.

use std::{fmt, sync::Arc, time::Duration};

use muster_proto::Exception;
use tokio::time::sleep;

use crate::{Federate, Task, Typing, background, link::Link};

/// The time that all federates of an RTI agree on, to within a few milliseconds. Clones share it.
///
/// It has nothing to do with logical [`Time`](crate::Time). Once its link has ended, it runs on
/// uncorrected.
///
#[doc = example!()]
/// let clock = left.world_clock().wait()?;
/// let stamp = clock.now();
/// assert!(clock.now() >= stamp);
/// # Ok::<(), Exception>(())
/// ```
#[derive(Clone)]
pub struct WorldClock(Arc<Link>);

impl<M: Typing> Federate<M> {
    /// Begins to follow the RTI's clock, and is done once the estimate has settled. The first time,
    /// that takes a second or two.
    pub fn world_clock(&self) -> Task<WorldClock> {
        let link = self.link.clone();
        if link.with(|state| state.start_clock()) {
            background::spawn(keep_probing(link.clone()));
        }
        Task::spawn(async move {
            while let Some(pause) = link.with(|state| state.wait_for_clock())? {
                sleep(pause).await;
            }
            Ok::<_, Exception>(WorldClock(link))
        })
    }
}

impl WorldClock {
    /// The time since 1970. It never runs backwards.
    pub fn now(&self) -> Duration {
        self.0.with(|state| state.world_time())
    }

    /// How long a message to the RTI and its answer take.
    pub fn round_trip(&self) -> Duration {
        self.0.with(|state| state.round_trip())
    }
}

async fn keep_probing(link: Arc<Link>) {
    while let Some(pause) = link.with(|state| state.probe_clock()) {
        sleep(pause).await;
    }
}

impl fmt::Debug for WorldClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WorldClock").field(&self.now()).finish()
    }
}
