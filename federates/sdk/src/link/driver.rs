//! The task that keeps a link connected: it reads, sends heartbeats, and resumes.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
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

use super::{Effect, Link, wire::Received};
use crate::{
    impairment::Net,
    remote::Ends,
    transport::{Callbacks, MERGING, Transport},
};

const HEARTBEATS_PER_SILENCE_LIMIT: u32 = 3;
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
        let (mut callbacks, ends) =
            open(&transport, net, Batches { link: link.clone(), connection: 0 }).await?;
        loop {
            receive(&link, callbacks.next().await)?;
            if let Poll::Ready(outcome) = link.with(|state| state.poll_answer(call, None)) {
                return match outcome? {
                    Some(Outcome::Joined(joined)) => Ok((*joined, callbacks, ends)),
                    _ => {
                        Err(Exception::new(MalformedMessage, "the join was answered with no model"))
                    }
                };
            }
        }
    };
    let late = || Exception::new(NotConnected, format!("the join got no answer in {MERGING:?}"));
    let outcome = timeout(MERGING, answered).await.unwrap_or_else(|_| Err(late()));
    let (joined, callbacks, ends) =
        outcome.inspect_err(|why| link.with(|state| state.end(why.clone())))?;

    let silence = Duration::from_millis(joined.silence_limit_millis.max(30).into());
    let grace = Duration::from_millis(joined.grace_millis.into());
    let secret = Bytes::copy_from_slice(&joined.secret);
    tokio::spawn(Driver { link, transport, net, secret, silence, grace }.run(callbacks));
    Ok((joined, ends))
}

async fn open(
    transport: &Transport,
    net: Net,
    batches: Batches,
) -> Result<(Callbacks, Option<Ends>), Exception> {
    let (callbacks, ends) = transport.open(net.calls(Box::pin(batches))).await?;
    Ok((net.callbacks(callbacks), ends))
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
    async fn run(self, mut callbacks: Callbacks) {
        let reason = loop {
            let cause = self.serve(callbacks).await;
            if self.grace.is_zero()
                || cause.kind() != NotConnected
                || !self.link.with(|state| state.is_wanted())
            {
                break cause;
            }
            warn!(%cause, "resuming");
            match timeout(self.grace, self.reconnect()).await {
                Ok(resumed) => callbacks = resumed,
                Err(_) => break cause,
            }
        };
        self.link.with(|state| state.end(reason));
    }

    /// Returns why the connection is over.
    async fn serve(&self, mut callbacks: Callbacks) -> Exception {
        let period = self.silence / HEARTBEATS_PER_SILENCE_LIMIT;
        let mut heartbeats = time::interval_at(Instant::now() + period, period);
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut unanswered = 0;
        loop {
            tokio::select! {
                batch = callbacks.next() => match receive(&self.link, batch) {
                    Ok(()) => unanswered = 0,
                    Err(cause) => return cause,
                },
                _ = heartbeats.tick() => {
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
    async fn reconnect(&self) -> Callbacks {
        loop {
            let connection = self.link.with(|state| state.begin_resuming(self.secret.clone()));
            let batches = Batches { link: self.link.clone(), connection };
            if let Ok((mut callbacks, _)) = open(&self.transport, self.net, batches).await {
                while receive(&self.link, callbacks.next().await).is_ok() {
                    if !self.link.with(|state| state.is_resuming()) {
                        return callbacks;
                    }
                }
            }
            time::sleep(RETRY_PAUSE).await;
        }
    }
}

fn receive(link: &Link, batch: Option<Result<Bytes, Exception>>) -> Result<(), Exception> {
    let closed = || Err(Exception::new(NotConnected, "the RTI closed the connection"));
    let received = Received::read(batch.unwrap_or_else(closed)?)?;
    link.with(|state| state.handle_batch(received));
    Ok(())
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
