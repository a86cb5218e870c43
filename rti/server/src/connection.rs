//! One connection: its first call finds a federation, and then its batches are passed on.

use std::{
    mem,
    pin::pin,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{NotConnected, OutOfTurn},
    FederateHandle, MAX_BATCH_BYTES,
    batch::{self, Part, Parts},
    v1::{self, Callback, DatagramOffer, Flow, Reply, call::Service, callback::Kind},
};
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};
use tokio_stream::{Stream, StreamExt};

use crate::{
    Rti,
    execution::{Mailbox, Message},
    link::{self, Admitted},
};

/// The federation's end of a connection. Dropping it fences the connection off.
pub struct Connection {
    pub id: u64,
    pub out: mpsc::Sender<Bytes>,
    /// Whether a task is watching `out` for room.
    pub awaiting_room: bool,
    pub far: Far,
    _reading: oneshot::Sender<()>,
}

/// What is at the other end of a connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Far {
    Federate,
    /// A session of the Federate Protocol. It needs a reply to every call, and it watches its
    /// federate's own connection.
    Session {
        is_away: bool,
    },
}

/// A connection, and what came with its first call.
pub struct Opening {
    pub connection: Connection,
    pub cost: u64,
    pub flow: Flow,
    /// That of a `resume`.
    pub attempt: u64,
    /// Where the server that the federate has reached takes datagrams.
    pub datagrams: Option<DatagramOffer>,
}

/// Which connection of which link a message came by.
#[derive(Clone, Copy)]
pub struct Origin {
    pub federate: FederateHandle,
    pub connection: u64,
}

impl Connection {
    /// The receiver completes when the connection is fenced off.
    pub fn new(out: mpsc::Sender<Bytes>, far: Far) -> (Self, oneshot::Receiver<()>) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let ((reading, fenced), id) = (oneshot::channel(), NEXT_ID.fetch_add(1, Relaxed));
        (Self { id, out, awaiting_room: false, far, _reading: reading }, fenced)
    }

    pub fn close_after(self, batches: Vec<Bytes>, time_limit: Duration) {
        tokio::spawn(timeout(time_limit, async move {
            for batch in batches {
                let _ = self.out.send(batch).await;
            }
        }));
    }
}

/// The last batch of a link that the RTI ends.
pub fn farewell(reason: &Exception) -> Bytes {
    batch_of(Kind::ConnectionLost(v1::Exception::of(reason)))
}

fn batch_of(callback: Kind) -> Bytes {
    let mut batch = Vec::new();
    batch::put_item(&mut batch, &Callback { kind: Some(callback) });
    batch.into()
}

/// A connection whose first call has found its federation.
pub struct Relay {
    pub mailbox: Mailbox,
    origin: Origin,
    /// What follows that call in its batch.
    rest: Parts,
    fenced: oneshot::Receiver<()>,
}

pub async fn run(
    rti: Rti,
    batches: impl Stream<Item = Result<Bytes, Exception>>,
    out: mpsc::Sender<Bytes>,
) {
    let mut batches = pin!(batches);
    let first = FirstCall::await_from(&rti, &mut batches).await;
    if let Some(relay) = Relay::open(&rti, first, out).await {
        relay.run(&mut batches).await;
    }
}

impl Relay {
    /// If it gives nothing, the federate has been told why.
    pub async fn open(
        rti: &Rti,
        first: Result<FirstCall, Exception>,
        out: mpsc::Sender<Bytes>,
    ) -> Option<Self> {
        let refusal = match first {
            Ok(FirstCall { call, cost, flow, rest }) => {
                let (connection, fenced) = Connection::new(out.clone(), Far::Federate);
                let (id, number) = (connection.id, call.number);
                let datagrams = rti.directory.datagram_offer();
                let opening = Opening { connection, cost, flow, attempt: 0, datagrams };
                match open(rti, call, opening).await {
                    Ok((mailbox, federate)) => {
                        let origin = Origin { federate, connection: id };
                        return Some(Self { mailbox, origin, rest, fenced });
                    }
                    Err(refusal) => batch_of(Kind::Reply(Reply::to(number, Err(refusal)))),
                }
            }
            Err(fault) => farewell(&fault),
        };
        let _ = out.send(refusal).await;
        None
    }

    pub async fn run(self, batches: &mut (impl Stream<Item = Result<Bytes, Exception>> + Unpin)) {
        let Self { mailbox, origin, rest, mut fenced } = self;
        mailbox.post(Message::Batch(origin, rest)).await;
        let fault = loop {
            tokio::select! {
                biased;
                _ = &mut fenced => return,
                batch = next_batch(batches) => match batch {
                    Ok(parts) => mailbox.post(Message::Batch(origin, parts)).await,
                    Err(fault) => break fault,
                },
            }
        };
        mailbox.post(Message::Closed(origin, fault)).await;
    }
}

async fn open(
    rti: &Rti,
    call: Admitted,
    opening: Opening,
) -> Result<(Mailbox, FederateHandle), Exception> {
    match (call.number, call.service?) {
        (1, Service::Join(request)) => rti.join(request, opening).await,
        (0, Service::Resume(request)) => {
            rti.resume(&request.secret, Opening { attempt: request.attempt, ..opening }).await
        }
        _ => Err(Exception::new(
            OutOfTurn,
            "a link begins with `join` as call 1, or with `resume` as call 0",
        )),
    }
}

async fn next_batch(
    batches: &mut (impl Stream<Item = Result<Bytes, Exception>> + Unpin),
) -> Result<Parts, Exception> {
    let closed = || Err(Exception::new(NotConnected, "its connection closed"));
    batches.next().await.unwrap_or_else(closed).map(Parts::of)
}

pub struct FirstCall {
    call: Admitted,
    cost: u64,
    flow: Flow,
    /// What follows it in its batch.
    rest: Parts,
}

impl FirstCall {
    pub async fn await_from(
        rti: &Rti,
        batches: &mut (impl Stream<Item = Result<Bytes, Exception>> + Unpin),
    ) -> Result<Self, Exception> {
        let silence = rti.limits().effective_silence();
        let silent = || Exception::new(NotConnected, format!("no call came within {silence:?}"));
        timeout(silence, Self::read(batches)).await.unwrap_or_else(|_| Err(silent()))
    }

    async fn read(
        batches: &mut (impl Stream<Item = Result<Bytes, Exception>> + Unpin),
    ) -> Result<Self, Exception> {
        let mut flow = Flow::default();
        loop {
            let mut parts = next_batch(batches).await?;
            for part in parts.clone() {
                if let Part::Flow(newer) = part? {
                    flow = newer;
                }
            }
            while let Some(part) = parts.next() {
                let Part::Item(encoded) = part? else { continue };
                let cost = encoded.len() as u64;
                // A join may be as large as a batch, for its modules' sake.
                let call = link::decode(encoded, MAX_BATCH_BYTES)?;
                return Ok(Self { call, cost, flow, rest: mem::take(&mut parts) });
            }
        }
    }
}
