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
    v1::{DatagramOffer, JoinFederationExecution, Joined, call::Service, reply::Outcome},
};
use tokio::{
    sync::watch,
    time::{self, Instant, MissedTickBehavior, timeout},
};
use tokio_stream::{Stream, StreamExt};
use tracing::warn;

use super::{
    Effect, Link,
    failover::Failover,
    intake::{Intake, receive},
};
use crate::{
    impairment::Net,
    remote::{Ends, Round},
    transport::{MERGING, Opened, Transport},
};

const LOOKS_PER_SILENCE_LIMIT: u32 = 3;
const HEARTBEAT_GROUPS: u32 = 50;
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// Where the RTI takes datagrams, with the connection by which it said so.
pub type Offer = Option<(Ends, DatagramOffer)>;

/// Joins, and leaves a task behind that serves the link until it ends.
pub async fn join(
    link: Arc<Link>,
    transport: Transport,
    net: Net,
    request: JoinFederationExecution,
) -> Result<(Joined, watch::Receiver<Offer>), Exception> {
    let call = link.with(|state| state.ask(Service::Join(Box::new(request)), Effect::None))?;
    let answered = async {
        let mut opened = open(
            &transport,
            net,
            Batches { link: link.clone(), connection: 0 },
            Round::FROM_THE_FIRST,
        )
        .await?;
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
    let failover = joined.failover.map(|it| Failover::read(it, grace));
    let (offers, offered) = watch::channel(opened.ends.zip(joined.datagrams.clone()));
    let driver = Driver { link, transport, net, secret, silence, grace, failover, offers };
    tokio::spawn(driver.run(opened));
    Ok((joined, offered))
}

async fn open(
    transport: &Transport,
    net: Net,
    batches: Batches,
    round: Round,
) -> Result<Opened, Exception> {
    let opened = transport.open(net.calls(Box::pin(batches)), round).await?;
    // On a link that is bad on purpose, a task stands between the socket and the batches.
    Ok(Opened {
        callbacks: net.callbacks(opened.callbacks),
        gate: opened.gate.filter(|_| net.is_perfect()),
        ..opened
    })
}

pub struct Driver {
    pub link: Arc<Link>,
    transport: Transport,
    net: Net,
    secret: Bytes,
    silence: Duration,
    grace: Duration,
    /// Present in a cluster.
    failover: Option<Failover>,
    offers: watch::Sender<Offer>,
}

impl Driver {
    pub async fn open_to_resume(&self, round: Round) -> Result<Opened, Exception> {
        let connection = self.link.with(|state| state.begin_resuming(self.secret.clone()));
        open(&self.transport, self.net, Batches { link: self.link.clone(), connection }, round)
            .await
    }

    async fn run(self, mut opened: Opened) {
        let reason = loop {
            let intake = Intake::new(opened.callbacks, opened.gate);
            self.link.with(|state| state.intake = Arc::downgrade(&intake));
            let (cause, was_silent) = self.serve(&intake).await;
            // A node that was only slow would take its closing for a crash.
            let _former = intake.close().filter(|_| self.failover.is_some());
            drop(intake);
            if (self.grace.is_zero() && self.failover.is_none())
                || cause.kind() != NotConnected
                || !self.link.with(|state| state.is_wanted())
            {
                break cause;
            }
            warn!(%cause, "resuming");
            let resumed = match self.failover {
                Some(failover) => {
                    // A node closes a connection when the host has failed, and is then the safest bet.
                    failover.resume(&self, opened.address + usize::from(was_silent)).await
                }
                None => timeout(self.grace, self.reconnect()).await.ok(),
            };
            let Some(resumed) = resumed else { break cause };
            if let Some(news) = self.link.with(|state| state.resumed.take()) {
                self.offers.send_replace(resumed.ends.zip(news.datagrams));
            }
            opened = resumed;
        };
        self.link.with(|state| state.end(reason));
    }

    /// Returns why the connection is over, and whether that is silence.
    async fn serve(&self, intake: &Intake) -> (Exception, bool) {
        // A node shows signs of life unasked, and so it can be given up much sooner.
        let limit = self.failover.map_or(self.silence, |it| it.silence);
        let [mut heartbeats, mut looks] = [self.silence, limit].map(|limit| {
            let period = limit / LOOKS_PER_SILENCE_LIMIT;
            let mut beats = time::interval_at(Instant::now() + first_pause(period), period);
            beats.set_missed_tick_behavior(MissedTickBehavior::Skip);
            beats
        });
        let mut silent_looks = 0;
        loop {
            tokio::select! {
                cause = poll_fn(|context| intake.poll_end(&self.link, context.waker())) => {
                    return (cause, false);
                }
                _ = looks.tick() => {
                    if intake.has_heard() {
                        silent_looks = 0;
                    }
                    if silent_looks == LOOKS_PER_SILENCE_LIMIT {
                        let details = format!("the RTI was silent for {limit:?}");
                        return (Exception::new(NotConnected, details), true);
                    }
                    silent_looks += 1;
                    if self.failover.is_none() {
                        self.link.with(|state| state.request_heartbeat());
                    }
                }
                _ = heartbeats.tick(), if self.failover.is_some() => {
                    self.link.with(|state| state.request_heartbeat());
                }
            }
        }
    }

    /// Tries until an RTI has answered the `resume`, one way or the other.
    async fn reconnect(&self) -> Opened {
        loop {
            if let Ok(mut opened) = self.open_to_resume(Round::FROM_THE_FIRST).await {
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
