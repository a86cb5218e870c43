//! The task that keeps a link connected: it reads, sends heartbeats, and resumes.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{MalformedMessage, NotConnected},
    v1::{JoinFederationExecution, Joined, call::Service, reply::Outcome},
};
use tokio::time::{self, Instant, MissedTickBehavior, timeout};
use tokio_stream::{Stream, StreamExt};
use tracing::warn;

use super::{
    Effect, Link,
    intake::{Intake, receive},
};
use crate::{
    impairment::Net,
    remote::Ends,
    transport::{MERGING, Opened, Transport},
};

const HEARTBEATS_PER_SILENCE_LIMIT: u32 = 3;
const HEARTBEAT_GROUPS: u32 = 50;
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// Joins, and leaves a task behind that serves the link until it ends.
pub async fn join(
    link: Arc<Link>,
    transport: Transport,
    net: Net,
    request: JoinFederationExecution,
) -> Result<(Joined, Option<Ends>), Exception> {
    let call = link.with(|state| state.ask(Service::Join(Box::new(request)), Effect::None))?;
    let answered = async {
        let mut opened =
            open(&transport, net, Batches { link: link.clone(), connection: 0 }).await?;
        loop {
            receive(&link, opened.callbacks.next().await)?;
            if let Poll::Ready(outcome) = link.with(|state| state.poll_answer(call, None)) {
                return match outcome? {
                    Some(Outcome::Joined(joined)) => Ok((*joined, opened)),
                    _ => {
                        Err(Exception::new(MalformedMessage, "the join was answered with no model"))
                    }
                };
            }
        }
    };
    let late = || Exception::new(NotConnected, format!("the join got no answer in {MERGING:?}"));
    let outcome = timeout(MERGING, answered).await.unwrap_or_else(|_| Err(late()));
    let (joined, opened) = outcome.inspect_err(|why| link.with(|state| state.end(why.clone())))?;

    let silence = Duration::from_millis(joined.silence_limit_millis.max(30).into());
    let grace = Duration::from_millis(joined.grace_millis.into());
    let secret = Bytes::copy_from_slice(&joined.secret);
    let ends = opened.ends;
    tokio::spawn(Driver { link, transport, net, secret, silence, grace }.run(opened));
    Ok((joined, ends))
}

async fn open(transport: &Transport, net: Net, batches: Batches) -> Result<Opened, Exception> {
    let Opened { callbacks, ends, gate } = transport.open(net.calls(Box::pin(batches))).await?;
    // On a link that is bad on purpose, a task stands between the socket and the batches.
    Ok(Opened {
        callbacks: net.callbacks(callbacks),
        ends,
        gate: gate.filter(|_| net.is_perfect()),
    })
}

struct Driver {
    link: Arc<Link>,
    transport: Transport,
    net: Net,
    secret: Bytes,
    silence: Duration,
    grace: Duration,
}

impl Driver {
    async fn run(self, mut opened: Opened) {
        let reason = loop {
            let intake = Intake::new(opened.callbacks, opened.gate);
            self.link.with(|state| state.intake = Arc::downgrade(&intake));
            let cause = self.serve(&intake).await;
            intake.close();
            drop(intake);
            if self.grace.is_zero()
                || cause.kind() != NotConnected
                || !self.link.with(|state| state.is_wanted())
            {
                break cause;
            }
            warn!(%cause, "resuming");
            match timeout(self.grace, self.reconnect()).await {
                Ok(resumed) => opened = resumed,
                Err(_) => break cause,
            }
        };
        self.link.with(|state| state.end(reason));
    }

    /// Returns why the connection is over.
    async fn serve(&self, intake: &Intake) -> Exception {
        let period = self.silence / HEARTBEATS_PER_SILENCE_LIMIT;
        let mut heartbeats = time::interval_at(Instant::now() + first_pause(period), period);
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut unanswered = 0;
        loop {
            tokio::select! {
                cause = poll_fn(|context| intake.poll_end(&self.link, context.waker())) => return cause,
                _ = heartbeats.tick() => {
                    if intake.has_heard() {
                        unanswered = 0;
                    }
                    if unanswered == HEARTBEATS_PER_SILENCE_LIMIT {
                        let details = format!("the RTI was silent for {:?}", self.silence);
                        return Exception::new(NotConnected, details);
                    }
                    unanswered += 1;
                    self.link.with(|state| state.request_heartbeat());
                }
            }
        }
    }

    /// Tries until an RTI has answered the `resume`, one way or the other.
    async fn reconnect(&self) -> Opened {
        loop {
            let connection = self.link.with(|state| state.begin_resuming(self.secret.clone()));
            let batches = Batches { link: self.link.clone(), connection };
            if let Ok(mut opened) = open(&self.transport, self.net, batches).await {
                while receive(&self.link, opened.callbacks.next().await).is_ok() {
                    if !self.link.with(|state| state.is_resuming()) {
                        return opened;
                    }
                }
            }
            time::sleep(RETRY_PAUSE).await;
        }
    }
}

/// A little under a period, and ending on a grid of the wall clock. So the heartbeats of a crowd come
/// in groups, and an idle server wakes a few times a second instead of once for each.
fn first_pause(period: Duration) -> Duration {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    period
        - Duration::from_nanos_u128(since_epoch.as_nanos() % (period / HEARTBEAT_GROUPS).as_nanos())
}

/// What one connection sends. The transport pulls it, so a batch holds all that has piled up.
struct Batches {
    link: Arc<Link>,
    connection: u64,
}

impl Stream for Batches {
    type Item = Bytes;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        self.link.with(|state| state.poll_batch(self.connection, context.waker()))
    }
}
