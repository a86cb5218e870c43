//! One federate's session: its frames, its heartbeats and its time-outs. It outlives connections.

use std::{
    future::poll_fn,
    io, mem,
    net::IpAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use bytes::{BufMut, Bytes};
use muster_proto::{
    Exception,
    ExceptionKind::{MalformedMessage, NotConnected, OutOfTurn},
    MAX_BATCH_BYTES,
    fedpro::frame::{self, Header, NONE, Type, is_after},
};
use tokio::time::{Instant, Sleep, sleep, timeout};
use tracing::{debug, warn};

use super::{
    ambassador::{Ambassador, Stage},
    door::{Door, Resumption, Seat, Visit},
    outgoing::{Outgoing, Status},
};
use crate::{directory::shutting_down, sockets::PARTING};

/// The largest frame from a client that has not shown its credentials.
const MOST_STRANGER_BYTES: usize = 64 << 10;
/// MAK's client idles for 10 s before it connects.
const TIME_TO_CONNECT: Duration = Duration::from_secs(30);
/// Clients that close without a word leave a session behind each time.
const GRACE_OUTSIDE_FEDERATIONS: Duration = Duration::from_secs(60);
/// Heartbeats that may come while the federate takes none of the answers.
const MOST_UNREAD_HEARTBEATS: u32 = 4096;

enum End {
    /// The federate has asked for it.
    Terminated,
    Lost(Exception),
}

impl From<Exception> for End {
    fn from(reason: Exception) -> Self {
        Self::Lost(reason)
    }
}

pub struct Session {
    seat: Seat,
    host: IpAddr,
    visit: Option<Visit>,
    outgoing: Outgoing,
    ambassador: Ambassador,
    /// The numbers of the last frame of any type that came, and of the last call.
    last_heard: u32,
    last_call: Option<u32>,
    unread_heartbeats: u32,
    owes_flush: bool,
    /// Bytes have come, and none have gone since.
    owes_acknowledgement: bool,
    is_terminating: bool,
    /// When the federate last gave a sign of life, or lost its connection.
    quiet_since: Instant,
    /// When the session was opened, or last seen with its federate connected.
    stranger_since: Instant,
    alarm: Pin<Box<Sleep>>,
}

impl Session {
    pub fn new(seat: Seat, visit: Visit, opening_number: u32) -> Self {
        let caller = visit.wire.caller().clone();
        let mut outgoing = Outgoing::new(seat.id, seat.door.rti.directory.budget.charge());
        outgoing.put(Type::NewSessionStatus, |payload| payload.put_u32(0));
        Self {
            host: caller.host,
            ambassador: Ambassador::new(seat.door.clone(), caller),
            seat,
            visit: Some(visit),
            outgoing,
            last_heard: opening_number,
            last_call: None,
            unread_heartbeats: 0,
            owes_flush: false,
            owes_acknowledgement: false,
            is_terminating: false,
            quiet_since: Instant::now(),
            stranger_since: Instant::now(),
            alarm: Box::pin(sleep(Duration::ZERO)),
        }
    }

    pub async fn run(mut self) {
        let end = poll_fn(|context| {
            loop {
                match self.step(context) {
                    Ok(true) => {}
                    Ok(false) => return Poll::Pending,
                    Err(end) => return Poll::Ready(end),
                }
            }
        })
        .await;
        let Self { mut seat, host, visit, mut outgoing, mut ambassador, .. } = self;
        seat.resumptions.close();
        while let Ok(late) = seat.resumptions.try_recv() {
            tokio::spawn(late.refuse(seat.id, Status::InvalidSession));
        }
        drop(seat);
        let was_asked = matches!(end, End::Terminated);
        let reason = match end {
            End::Terminated => {
                outgoing.put(Type::SessionTerminated, |_| {});
                Exception::new(NotConnected, "it ended its session without resigning")
            }
            End::Lost(reason) => {
                match reason.kind() {
                    NotConnected => debug!(%host, reason = reason.details(), "a session ended"),
                    _ => warn!(%host, %reason, "ended a session"),
                }
                ambassador.tell_lost(&reason, &mut outgoing);
                reason
            }
        };
        ambassador.leave(reason).await;
        let Some(Visit { wire, .. }) = visit else { return };
        let _ = match was_asked {
            true => timeout(PARTING, wire.see_off(outgoing.unwritten())).await,
            false => timeout(PARTING, wire.part(outgoing.unwritten())).await,
        };
    }

    fn door(&self) -> &Arc<Door> {
        &self.seat.door
    }

    /// Returns whether anything has happened, in which case more may be possible.
    fn step(&mut self, context: &mut Context<'_>) -> Result<bool, End> {
        let now = Instant::now();
        if self.ambassador.stage() != Stage::Stranger {
            self.stranger_since = now;
        }
        let mut has_moved = self.read(context, now)?;
        has_moved |= self.ambassador.step(context, &mut self.outgoing)?;
        has_moved |= self.write(context, now);
        if self.is_terminating && self.ambassador.is_idle() {
            return Err(End::Terminated);
        }
        if self.ambassador.is_idle()
            && mem::take(&mut self.owes_acknowledgement)
            && let Some(visit) = &self.visit
        {
            visit.wire.acknowledge_now();
        }
        self.outgoing.settle(self.door().replay_share());
        if let Poll::Ready(resumption) = self.seat.resumptions.poll_recv(context) {
            self.resume(resumption.ok_or_else(shutting_down)?, now)?;
            return Ok(true);
        }
        Ok(self.watch_time(context, now)? || has_moved)
    }

    fn read(&mut self, context: &mut Context<'_>, now: Instant) -> Result<bool, End> {
        let most_bytes = match self.ambassador.stage() {
            Stage::Stranger => MOST_STRANGER_BYTES,
            _ => MAX_BATCH_BYTES,
        };
        let (mut has_moved, mut has_read) = (false, false);
        while !(self.ambassador.is_full() || self.is_terminating)
            && let Some(Visit { wire, input }) = &mut self.visit
        {
            if let Some((header, payload)) = frame::take(input, most_bytes)? {
                self.handle_frame(header, payload)?;
            } else if has_read {
                break;
            } else {
                match wire.poll_read(context, input, most_bytes) {
                    Poll::Ready(Ok(())) => (self.quiet_since, has_read) = (now, true),
                    Poll::Ready(Err(cause)) => self.drop_connection(&cause, now),
                    Poll::Pending => break,
                }
            }
            has_moved = true;
        }
        self.owes_acknowledgement |= has_read;
        Ok(has_moved)
    }

    fn handle_frame(&mut self, header: Header, payload: Bytes) -> Result<(), Exception> {
        let Header { sequence, session, last_received, kind } = header;
        let malformed = |details: String| Err(Exception::new(MalformedMessage, details));
        if session != self.seat.id {
            return malformed("a frame names another session".into());
        } else if sequence >= NONE {
            return malformed(format!("a frame of type {kind:?} has no valid number"));
        }
        match kind {
            // Only calls are held to their order: MAK's client numbers the others as it pleases.
            Type::CallRequest => {
                if let Some(last) = self.last_call.filter(|last| !is_after(sequence, *last)) {
                    let details = format!("call {sequence} came after call {last}");
                    return Err(Exception::new(OutOfTurn, details));
                }
                self.last_call = Some(sequence);
                self.ambassador.take_call(sequence, payload);
            }
            Type::CallbackResponse => {}
            Type::Heartbeat if self.unread_heartbeats == MOST_UNREAD_HEARTBEATS => {
                return Err(Exception::new(OutOfTurn, "it sends heartbeats, and reads no answer"));
            }
            Type::Heartbeat => {
                self.unread_heartbeats += u32::from(!self.outgoing.has_room());
                self.outgoing.put(Type::HeartbeatResponse, |payload| payload.put_u32(sequence));
            }
            Type::TerminateSession => self.is_terminating = true,
            _ => return malformed(format!("a frame of type {kind:?} has no place in a session")),
        }
        if !kind.is_control() {
            self.outgoing.last_received = sequence;
        }
        self.last_heard = sequence;
        self.outgoing.acknowledge(last_received);
        Ok(())
    }

    fn write(&mut self, context: &mut Context<'_>, now: Instant) -> bool {
        let Some(Visit { wire, .. }) = &mut self.visit else { return false };
        let mut has_written = false;
        let outcome = loop {
            if self.outgoing.unwritten().is_empty() {
                self.owes_flush |= has_written;
                break if self.owes_flush { wire.poll_flush(context) } else { Poll::Ready(Ok(())) };
            }
            match wire.poll_write(context, self.outgoing.unwritten()) {
                Poll::Ready(Ok(bytes)) => self.outgoing.count_written(bytes),
                stuck => break stuck.map_ok(drop),
            }
            has_written = true;
        };
        self.owes_acknowledgement &= !has_written;
        // We are not reading, so taking what we send is the only sign of life that it can give.
        if self.ambassador.is_full() && (has_written || outcome.is_ready()) {
            self.quiet_since = now;
        }
        if self.outgoing.has_room() {
            self.unread_heartbeats = 0;
        }
        match outcome {
            Poll::Ready(Ok(())) => self.owes_flush = false,
            Poll::Ready(Err(cause)) => {
                self.drop_connection(&cause, now);
                return true;
            }
            Poll::Pending => {}
        }
        has_written
    }

    fn drop_connection(&mut self, cause: &io::Error, now: Instant) {
        debug!(host = %self.host, %cause, "a session may be resumed");
        (self.visit, self.quiet_since) = (None, now);
        self.ambassador.set_away(true);
    }

    fn resume(&mut self, resumption: Resumption, now: Instant) -> Result<(), Exception> {
        let Resumption { last_received, oldest_kept, .. } = resumption;
        let has_gap = oldest_kept < NONE && is_after(oldest_kept, self.last_heard.wrapping_add(1));
        if has_gap || last_received > NONE || !self.outgoing.rewind(last_received) {
            tokio::spawn(resumption.refuse(self.seat.id, Status::TooFewFramesKept));
            return Err(Exception::new(NotConnected, "it came back, but frames had been lost"));
        }
        (self.visit, self.quiet_since) = (Some(resumption.visit), now);
        self.is_terminating = false;
        self.ambassador.set_away(false);
        Ok(())
    }

    /// The alarm is only ever brought forward, so that a busy session does not keep resetting it.
    fn watch_time(&mut self, context: &mut Context<'_>, now: Instant) -> Result<bool, Exception> {
        let (door, stage) = (self.door(), self.ambassador.stage());
        let limit = door.patiently(match (&self.visit, stage) {
            (_, Stage::Stranger) => door.settings.silence.min(TIME_TO_CONNECT),
            (Some(_), _) => door.settings.silence,
            (None, Stage::Connected) => door.settings.grace.min(GRACE_OUTSIDE_FEDERATIONS),
            (None, Stage::Joined) => door.settings.grace,
        });
        let since = if stage == Stage::Stranger { self.stranger_since } else { self.quiet_since };
        let Some(due) = since.checked_add(limit) else { return Ok(false) };
        if due > now {
            if due < self.alarm.deadline() || self.alarm.is_elapsed() {
                self.alarm.as_mut().reset(due);
            }
            return Ok(self.alarm.as_mut().poll(context).is_ready());
        }
        let lost = |details| Err(Exception::new(NotConnected, details));
        match (&self.visit, stage) {
            (_, Stage::Stranger) => lost(format!("it did not connect within {limit:?}")),
            (None, _) => {
                lost(format!("its connection dropped, and it did not resume within {limit:?}"))
            }
            (Some(_), _) => {
                self.drop_connection(&io::Error::other(format!("silent for {limit:?}")), now);
                Ok(true)
            }
        }
    }
}
