//! The connection's side of a link: batches out, batches in.

use std::{
    mem,
    task::{Poll, Waker},
};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{
        ConnectionFailed, FederateNotExecutionMember, MalformedMessage, NotConnected,
        RestoreInProgress,
    },
    ObjectHandle,
    batch::{self, Part, Parts},
    v1::{
        self, Call, Callback, Flow, Reply, call::Service, callback::Kind, direct_news::News, reply,
    },
};
use prost::{Message, encoding::decode_key};

use super::{Arrival, Asked, Effect, Outcome, State, answers::Notice};

/// The fields of a `Callback` that come in bulk, and that only the author has to decode: reflections,
/// interactions, units, discoveries, removals and scope advisories.
const TRAFFIC: [u32; 7] = [2, 3, 4, 84, 85, 86, 87];

pub enum Phase {
    Open,
    /// This `resume` is the next thing to send.
    Resuming(Call),
    /// Nothing is sent until the RTI says where the calls go on.
    AwaitingResumption {
        cost: u64,
    },
    /// A node has refused the `resume` for now.
    PutOff(Exception),
}

/// A batch, taken apart before the lock is taken.
#[derive(Default)]
pub struct Received {
    pieces: Vec<Piece>,
    cost: u64,
    flow: Flow,
}

enum Piece {
    ForAuthor(Bytes),
    Reply(Reply),
    Notice(Notice),
    Direct(News),
    Lost(Exception),
}

impl Received {
    pub fn read(batch: Bytes) -> Result<Self, Exception> {
        let mut received = Self::default();
        let mut parts = Parts::of(batch.clone());
        let offset = |parts: &Parts| batch.len() - parts.remaining();
        // The callbacks from `start` to `end` stay bytes for now.
        let (mut start, mut end) = (0, 0);
        loop {
            while let Some((item, length)) = parts.peek_item().filter(|it| is_traffic(it.0)) {
                received.cost += item.len() as u64;
                parts.pass(length);
                end = offset(&parts);
            }
            let Some(part) = parts.next() else { break };
            let item = match part? {
                Part::Flow(flow) => {
                    received.flow = flow;
                    continue;
                }
                Part::Item(item) => item,
            };
            received.cost += item.len() as u64;
            match urgent(item)? {
                None => end = offset(&parts),
                Some(piece @ (Piece::Notice(_) | Piece::Direct(News::AllClosed(_)))) => {
                    received.pieces.push(piece);
                    end = offset(&parts);
                }
                Some(piece) => {
                    received.keep(batch.slice(start..end));
                    received.pieces.push(piece);
                    (start, end) = (offset(&parts), offset(&parts));
                }
            }
        }
        received.keep(batch.slice(start..end));
        Ok(received)
    }

    fn keep(&mut self, callbacks: Bytes) {
        if !callbacks.is_empty() {
            self.pieces.push(Piece::ForAuthor(callbacks));
        }
    }
}

fn is_traffic(mut item: &[u8]) -> bool {
    decode_key(&mut item).is_ok_and(|(field, _)| TRAFFIC.contains(&field))
}

/// What a callback means to the link, if it cannot wait until the author reads it.
fn urgent(item: Bytes) -> Result<Option<Piece>, Exception> {
    let callback = Callback::decode(item).map_err(|error| {
        Exception::new(MalformedMessage, format!("a callback could not be read: {error}"))
    })?;
    Ok(match callback.kind {
        Some(Kind::Reply(reply)) => Some(Piece::Reply(reply)),
        Some(Kind::ConnectionLost(reason)) => Some(Piece::Lost(reason.read())),
        Some(Kind::FederateResigned(it)) => {
            let details = format!("the RTI has resigned this federate: {}", it.reason);
            Some(Piece::Lost(Exception::new(FederateNotExecutionMember, details)))
        }
        // What this federate may take is for the reader, in its place among the events.
        Some(Kind::DirectNews(it)) => {
            it.news.filter(|it| !matches!(it, News::Admission(_))).map(Piece::Direct)
        }
        other => other.and_then(Notice::of).map(Piece::Notice),
    })
}

impl State {
    pub fn handle_batch(&mut self, Received { pieces, cost, flow }: Received) {
        for piece in pieces {
            match piece {
                Piece::ForAuthor(_) if self.abandoned => {}
                Piece::ForAuthor(callbacks) => self.inbox.push(Arrival::Callbacks(callbacks)),
                Piece::Reply(reply) => self.handle_reply(reply, &flow),
                Piece::Notice(notice) => self.handle_notice(notice),
                Piece::Direct(news) => {
                    if let Some(express) = &mut self.express {
                        express.peers.handle_news(news);
                    }
                }
                // This node has refused the login, and another may not.
                Piece::Lost(why) if self.fails_over && self.is_resuming() => {
                    self.phase = Phase::PutOff(why)
                }
                Piece::Lost(reason) => self.end(reason),
            }
        }
        self.inbox.count_batch(cost, &flow);
        self.outbox.handle_flow(&flow);
        self.express.iter_mut().for_each(|it| it.handle_flow(&flow));
        self.clock.iter_mut().for_each(|it| it.handle_flow(&flow));
        self.owes_flow |= flow.fence != 0 || flow.ping != 0;
        self.ping = self.ping.max(flow.ping);
        self.traffic.collapsed = self.traffic.collapsed.max(flow.collapsed);
        self.traffic.received_bytes += cost;
        self.due.extend(self.callers.drain(..));
    }

    fn handle_reply(&mut self, reply: Reply, flow: &Flow) {
        let Phase::AwaitingResumption { cost } = self.phase else {
            if matches!(&reply.outcome, Some(reply::Outcome::Joined(it)) if it.failover.is_some()) {
                self.fails_over = true;
                self.outbox.make_resumable();
            }
            return self.answer(reply.call, reply.into_result());
        };
        self.phase = Phase::Open;
        match reply.into_result() {
            Ok(outcome) => {
                self.outbox.rewind(flow.acknowledged, cost);
                if let Some(reply::Outcome::Resumed(news)) = outcome {
                    self.resumed = Some(news);
                }
            }
            Err(why) if self.fails_over && why.kind() == ConnectionFailed => {
                self.phase = Phase::PutOff(why);
            }
            Err(refusal) => {
                let details = format!("the link could not be resumed: {}", refusal.details());
                self.end(Exception::new(NotConnected, details));
            }
        }
    }

    pub(super) fn answer(&mut self, call: u64, outcome: Outcome) {
        let (effect, awaited) = match self.calls.remove(&call) {
            Some(Asked::Internal) => return,
            Some(Asked::Achieving(label)) => {
                let is_put_off = outcome.is_err_and(|it| it.kind() == RestoreInProgress);
                return self.unachieved.extend(is_put_off.then_some(label));
            }
            Some(answered @ Asked::Answered(..)) => return drop(self.calls.insert(call, answered)),
            Some(Asked::Awaited(effect)) => (effect, true),
            Some(Asked::Detached(effect)) => (effect, false),
            // An update or an interaction was refused.
            None => (Effect::None, false),
        };
        let effect = if outcome.is_ok() { effect } else { Effect::None };
        let registered = self.registered.back_mut().expect("the last map stays");
        if let (Effect::Registers(class), Ok(Some(reply::Outcome::Registered(it)))) =
            (effect, &outcome)
        {
            registered.insert(ObjectHandle::from_raw(it.object), class);
        }
        if awaited {
            self.calls.insert(call, Asked::Answered(self.inbox.next_place(), outcome));
        } else {
            self.inbox.push(Arrival::Outcome { call, outcome });
        }
        match effect {
            Effect::Forgets(object)
                if registered.remove(&object).is_none() || self.express.is_some() =>
            {
                self.inbox.push(Arrival::Forgotten(object));
            }
            Effect::Resigns => {
                self.resigned = true;
                self.end(Exception::new(FederateNotExecutionMember, "this federate has resigned"));
            }
            _ => {}
        }
    }

    pub fn request_heartbeat(&mut self) {
        self.owes_heartbeat = true;
    }

    /// Fences the old connection off, and returns the number of the new one.
    pub fn begin_resuming(&mut self, secret: Bytes) -> u64 {
        self.connection += 1;
        let attempt = if self.fails_over { self.connection } else { 0 };
        let service = Some(Service::Resume(v1::Resume { secret, attempt }));
        self.phase = Phase::Resuming(Call { number: 0, service });
        self.inbox.rewind();
        self.due.extend(self.writer.take());
        self.connection
    }

    pub fn put_off(&self) -> Option<Exception> {
        if let Phase::PutOff(why) = &self.phase { Some(why.clone()) } else { None }
    }

    pub fn is_resuming(&self) -> bool {
        self.ended.is_none() && !matches!(self.phase, Phase::Open)
    }

    /// Whether there is any point in resuming.
    pub fn is_wanted(&self) -> bool {
        self.ended.is_none() && !self.abandoned
    }

    pub(super) fn has_batch(&self) -> bool {
        match self.phase {
            _ if self.is_closing() => true,
            Phase::Open => {
                self.outbox.has_calls()
                    || self.owes_heartbeat
                    || self.inbox.owes_credit()
                    || self.owes_flow
                    || self.is_paused() != self.told_paused
                    || self.clock.as_ref().is_some_and(|it| it.owes_probe())
            }
            Phase::Resuming(_) => true,
            Phase::AwaitingResumption { .. } | Phase::PutOff(_) => false,
        }
    }

    /// The next batch for a connection, or `None` when that connection should close.
    pub fn poll_batch(&mut self, connection: u64, waker: &Waker) -> Poll<Option<Bytes>> {
        let is_former = connection != self.connection;
        if is_former && self.fails_over {
            // The driver closes it, once another has taken its place.
            return Poll::Pending;
        } else if is_former || self.is_closing() {
            return Poll::Ready(None);
        }
        if !self.has_batch() {
            self.writer = Some(waker.clone());
            return Poll::Pending;
        }
        let mut batch = Vec::new();
        if let Phase::Resuming(resume) = &self.phase {
            let cost = batch::put_item(&mut batch, resume) as u64;
            self.phase = Phase::AwaitingResumption { cost };
        } else {
            batch = self.outbox.take_calls();
        }
        batch::put_flow(&mut batch, &self.next_flow());
        Poll::Ready(Some(batch.into()))
    }

    fn next_flow(&mut self) -> Flow {
        (self.owes_flow, self.told_paused) = (false, self.is_paused());
        let flow = Flow {
            heartbeat: mem::take(&mut self.owes_heartbeat),
            clock_probe: self.clock.as_mut().map_or(0, |it| it.next_probe()),
            paused: self.told_paused,
            ping: mem::take(&mut self.ping),
            ..self.inbox.next_flow()
        };
        self.express.as_mut().map_or(flow, |it| it.next_flow(flow))
    }

    fn is_paused(&self) -> bool {
        self.express.is_some() && self.inbox.is_behind()
    }

    fn is_closing(&self) -> bool {
        self.ended.is_some() || (self.abandoned && self.outbox.is_empty())
    }
}
