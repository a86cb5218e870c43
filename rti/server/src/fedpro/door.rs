//! Leads a new connection to a new session, or to the one that it resumes.

use std::{
    future::poll_fn,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use dashmap::{DashMap, Entry};
use muster_proto::fedpro::frame::{self, Header, NONE, Type, VERSION};
use tokio::{
    net::TcpStream,
    sync::{Semaphore, mpsc},
    time::timeout,
};
use tracing::debug;
use uuid::Uuid;

use super::{
    FedproSettings,
    outgoing::{Status, resume_status},
    session::Session,
    wire::Wire,
};
use crate::{
    Role, Rti, TlsIdentity,
    sockets::{Caller, Entrance, PARTING},
};

/// The longer of the two frames that may come first.
const MOST_OPENING_BYTES: usize = frame::HEADER_BYTES + 8;
/// What one session may keep for a replay. A socket's buffers hold less.
const MOST_REPLAY_BYTES: usize = 8 << 20;
/// A small archive may unpack to 64 MiB.
const MODULE_SETS_AT_ONCE: usize = 4;

const UNSUPPORTED_VERSION: u32 = 1;
const OUT_OF_RESOURCES: u32 = 2;

/// What the sessions of one listener share.
pub struct Door {
    pub rti: Rti,
    pub settings: FedproSettings,
    pub module_sets: Semaphore,
    entrance: Entrance,
    sessions: DashMap<u64, mpsc::Sender<Resumption>>,
    /// Counting the map's entries would lock all of it.
    population: AtomicUsize,
}

/// A connection, and what has been read from it but not yet taken.
pub struct Visit {
    pub wire: Wire,
    pub input: BytesMut,
}

pub struct Resumption {
    pub visit: Visit,
    pub last_received: u32,
    /// The oldest frame that the federate can send again.
    pub oldest_kept: u32,
}

/// A session's id. It can be resumed until this is dropped.
pub struct Seat {
    pub id: u64,
    pub door: Arc<Door>,
    pub resumptions: mpsc::Receiver<Resumption>,
}

impl Door {
    pub fn new(rti: &Rti, settings: FedproSettings, guests: Option<Role>) -> io::Result<Arc<Self>> {
        let mut entrance = Entrance::new(rti, &[], guests);
        if entrance.tls.is_none() {
            entrance.tls = Some(TlsIdentity::self_signed()?.acceptor(&[]));
        }
        let (sessions, population) = Default::default();
        let (rti, module_sets) = (rti.clone(), Semaphore::new(MODULE_SETS_AT_ONCE));
        Ok(Arc::new(Self { rti, settings, module_sets, entrance, sessions, population }))
    }

    /// If the connection opens a session, this lasts as long as that does.
    pub async fn admit(self: Arc<Self>, socket: TcpStream) {
        let Ok(host) = socket.peer_addr().map(|it| it.ip()) else { return };
        let limit =
            self.rti.limits().effective_silence().min(self.patiently(self.settings.silence));
        let greeting = timeout(limit, self.greet(socket)).await;
        match greeting.unwrap_or_else(|_| Err(io::Error::other("it said nothing in time"))) {
            Ok((visit, header, mut payload)) if header.kind == Type::NewSession => {
                self.open(visit, header, payload.get_u32()).await;
            }
            Ok((visit, header, mut payload)) => {
                let (last_received, oldest_kept) = (payload.get_u32(), payload.get_u32());
                self.resume(header.session, Resumption { visit, last_received, oldest_kept }).await;
            }
            Err(cause) => debug!(%host, %cause, "a connection opened no session"),
        }
    }

    /// Ends every session.
    pub fn close(&self) {
        self.sessions.clear();
    }

    pub fn patiently(&self, time_out: Duration) -> Duration {
        self.rti.limits().with_patience(time_out)
    }

    /// Together, replays take no more than half of the outboxes' budget.
    pub fn replay_share(&self) -> usize {
        let sessions = self.population.load(Relaxed).max(1);
        (self.rti.limits().budget_bytes / 2 / sessions).min(MOST_REPLAY_BYTES)
    }

    async fn greet(&self, socket: TcpStream) -> io::Result<(Visit, Header, Bytes)> {
        let socket = self.entrance.admit(socket).await?.without_deadline();
        let (mut wire, mut input) = (Wire::open(socket, &self.rti).await?, BytesMut::new());
        loop {
            poll_fn(|context| wire.poll_read(context, &mut input, MOST_OPENING_BYTES)).await?;
            match frame::take(&mut input, MOST_OPENING_BYTES).map_err(io::Error::other)? {
                Some((
                    header @ Header { kind: Type::NewSession | Type::ResumeRequest, .. },
                    payload,
                )) => {
                    return Ok((Visit { wire, input }, header, payload));
                }
                Some((Header { kind, .. }, _)) => {
                    return Err(io::Error::other(format!(
                        "it began with a frame of type {kind:?}"
                    )));
                }
                None => {}
            }
        }
    }

    async fn open(self: Arc<Self>, visit: Visit, opening: Header, version: u32) {
        let status = if version != VERSION {
            UNSUPPORTED_VERSION
        } else if let Some(seat) = self.seat() {
            return Box::pin(Session::new(seat, visit, opening.sequence).run()).await;
        } else {
            OUT_OF_RESOURCES
        };
        debug!(host = %visit.wire.caller().host, status, "refused a session");
        let mut refusal = BytesMut::new();
        let header =
            Header { sequence: 1, session: 0, last_received: NONE, kind: Type::NewSessionStatus };
        header.put(&mut refusal, |payload| payload.put_u32(status));
        let _ = timeout(PARTING, visit.wire.part(&refusal)).await;
    }

    async fn resume(&self, id: u64, resumption: Resumption) {
        let session = self.sessions.get(&id).map(|it| it.clone());
        // It may be what takes the place of a connection that is dead, so it is never one too many.
        let caller = Caller { is_surplus: false, ..resumption.visit.wire.caller().clone() };
        let refused = match session.filter(|_| self.rti.check_connection(&caller).is_ok()) {
            Some(session) => session.send(resumption).await.err().map(|it| it.0),
            None => Some(resumption),
        };
        if let Some(resumption) = refused {
            resumption.refuse(id, Status::InvalidSession).await;
        }
    }

    /// The id is all that a resume has to show, so it comes from the system's secure source.
    fn seat(self: &Arc<Self>) -> Option<Seat> {
        let most = self.settings.sessions;
        self.population.fetch_update(Relaxed, Relaxed, |it| (it < most).then_some(it + 1)).ok()?;
        loop {
            // The few fixed bits of one half meet random ones of the other.
            let (high, low) = Uuid::new_v4().as_u64_pair();
            if let id @ 1.. = high ^ low
                && let Entry::Vacant(entry) = self.sessions.entry(id)
            {
                let (sender, resumptions) = mpsc::channel(1);
                entry.insert(sender);
                return Some(Seat { id, door: self.clone(), resumptions });
            }
        }
    }
}

impl Resumption {
    pub async fn refuse(self, session: u64, status: Status) {
        let _ = timeout(PARTING, self.visit.wire.part(&resume_status(session, status, NONE))).await;
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.door.sessions.remove(&self.id);
        self.door.population.fetch_sub(1, Relaxed);
    }
}
