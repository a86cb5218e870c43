//! Finds a link another node of its cluster.

use std::{mem, time::Duration};

use muster_proto::{ExceptionKind::ConnectionFailed, v1};
use tokio::time::{Instant, sleep, timeout};
use tokio_stream::StreamExt;
use tracing::warn;

use super::{driver::Driver, intake::receive};
use crate::{remote::Round, transport::Opened};

const RETRY_PAUSE: Duration = Duration::from_millis(100);
/// After a few tries, so that a crowd that waits for NATS does not keep the nodes busy.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Failover {
    pub silence: Duration,
    retrying: Duration,
}

impl Failover {
    pub fn read(terms: v1::Failover, grace: Duration) -> Self {
        Self {
            silence: Duration::from_millis(terms.silence_millis.max(30).into()),
            retrying: Duration::from_millis(terms.retry_millis.into()).max(grace),
        }
    }

    /// Begins at the address in this place. For as long as any node asks it to wait, it does.
    pub async fn resume(self, driver: &Driver, mut first: usize) -> Option<Opened> {
        let (mut heard_at, mut pause, mut has_told) = (Instant::now(), Duration::ZERO, false);
        while heard_at.elapsed() < self.retrying && driver.link.with(|state| state.is_wanted()) {
            let round = Round { first, patience: self.silence * 2 / 3 };
            if let Ok(mut opened) = driver.open_to_resume(round).await {
                first = opened.address + 1;
                while let Ok(batch) = timeout(self.silence, opened.callbacks.next()).await
                    && receive(&driver.link, batch).is_ok()
                {
                    let (is_resuming, put_off) =
                        driver.link.with(|it| (it.is_resuming(), it.put_off()));
                    if !is_resuming {
                        return Some(opened);
                    } else if put_off.as_ref().is_none_or(|why| why.kind() == ConnectionFailed) {
                        heard_at = Instant::now();
                    }
                    if let Some(why) = put_off {
                        if !mem::replace(&mut has_told, true) {
                            warn!(cause = why.details(), "waiting for the cluster");
                        }
                        break;
                    }
                }
            }
            pause = LONGEST_PAUSE.min(pause + RETRY_PAUSE);
            sleep(pause).await;
        }
        None
    }
}
