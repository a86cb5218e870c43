//! The federate's end of its link, shared by the author's thread and the I/O thread.

mod answers;
mod clock;
pub mod driver;
pub mod express;
mod failover;
mod inbox;
mod intake;
mod outbox;
mod wire;

use std::{
    collections::VecDeque,
    mem,
    sync::{Mutex, PoisonError, Weak},
    task::{Poll, Waker},
    time::Duration,
};

use muster_fom::ObjectClassHandle;
use muster_proto::{
    Exception,
    ExceptionKind::MessageTooLarge,
    MAX_CALL_BYTES, ObjectHandle,
    v1::{self, Call, call::Service},
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::{
    answers::Start,
    clock::Clock,
    express::Express,
    inbox::{Inbox, Place},
    intake::Intake,
    outbox::Outbox,
    wire::Phase,
};
pub use self::{
    express::Delivery,
    inbox::{Arrival, Arrivals},
    outbox::{Ticket, no_effect},
};
use crate::{
    Traffic,
    gate::{Bell, Watch},
};

/// The most that a call's number adds to its size.
const NUMBER_BYTES: usize = 11;

pub type Outcome = Result<Option<v1::reply::Outcome>, Exception>;

/// What the success of a call means to the SDK itself.
#[derive(Clone, Copy)]
pub enum Effect {
    None,
    Registers(ObjectClassHandle),
    Forgets(ObjectHandle),
    Resigns,
}

pub struct Settings {
    pub window_bytes: u64,
    pub resumable: bool,
    pub achieves_sync_points: bool,
    pub answers_saves: bool,
    pub start: Option<String>,
}

pub struct Link(Mutex<State>);

pub struct State {
    outbox: Outbox,
    inbox: Inbox,
    last_number: u64,
    /// Counts best-effort updates.
    last_sequence: u64,
    calls: FxHashMap<u64, Asked>,
    /// The classes of this federate's own objects, of which no discovery tells. Each restore adds
    /// a map: the author reads by the first, and the I/O thread writes to the last.
    registered: VecDeque<FxHashMap<ObjectHandle, ObjectClassHandle>>,
    achieves_sync_points: bool,
    /// The points whose achievement a restore has refused.
    unachieved: Vec<String>,
    /// Present until the start signal has come.
    start: Option<Start>,
    /// The RTI's mark, to be given back.
    ping: u64,
    answers_saves: bool,
    has_answered_restore: bool,
    unread_restores: usize,
    phase: Phase,
    /// Whether the RTI is a cluster.
    fails_over: bool,
    /// What a node has answered a `resume` with, until the driver has seen it.
    resumed: Option<v1::Resumed>,
    owes_heartbeat: bool,
    owes_flow: bool,
    told_paused: bool,
    /// Present if best-effort traffic has datagrams or a budget to reckon with.
    express: Option<Box<Express>>,
    clock: Option<Box<Clock>>,
    traffic: Traffic,
    /// The author has dropped the federate.
    abandoned: bool,
    resigned: bool,
    ended: Option<Exception>,
    /// Counts connections, so that the stream of an earlier one ends.
    connection: u64,
    intake: Weak<Intake>,
    writer: Option<Waker>,
    reader: Option<Waker>,
    callers: Vec<Waker>,
    due: SmallVec<[Waker; 2]>,
}

/// A call whose reply has not reached the author.
enum Asked {
    Awaited(Effect),
    /// Its outcome becomes an event.
    Detached(Effect),
    /// The SDK's own.
    Internal,
    /// The SDK's own, about the synchronization point with this label.
    Achieving(String),
    Answered(Place, Outcome),
}

impl Link {
    pub fn new(settings: &Settings) -> Self {
        Self(Mutex::new(State {
            outbox: Outbox::new(settings.resumable),
            inbox: Inbox::new(settings.window_bytes),
            last_number: 0,
            last_sequence: 0,
            calls: FxHashMap::default(),
            registered: [FxHashMap::default()].into(),
            achieves_sync_points: settings.achieves_sync_points,
            unachieved: Vec::new(),
            start: settings.start.clone().map(Start::named),
            ping: 0,
            answers_saves: settings.answers_saves,
            has_answered_restore: false,
            unread_restores: 0,
            phase: Phase::Open,
            fails_over: false,
            resumed: None,
            owes_heartbeat: false,
            owes_flow: false,
            told_paused: false,
            express: None,
            clock: None,
            traffic: Traffic::default(),
            abandoned: false,
            resigned: false,
            ended: None,
            connection: 0,
            intake: Weak::new(),
            writer: None,
            reader: None,
            callers: Vec::new(),
            due: SmallVec::new(),
        }))
    }

    pub fn watch(&self, bell: &Bell, time: Option<Duration>) -> Watch {
        let intake = self.0.lock().unwrap_or_else(PoisonError::into_inner).intake.upgrade();
        intake.map_or(Watch::Declined, |it| it.watch(self, bell, time))
    }

    /// Wakes whoever has work afterwards, once the lock is free for them.
    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let result = change(&mut state);
        let writer = state.has_batch().then(|| state.writer.take()).flatten();
        let reader = state.has_news().then(|| state.reader.take()).flatten();
        if writer.is_none() && reader.is_none() && state.due.is_empty() {
            return result;
        }
        let due = mem::take(&mut state.due);
        drop(state);
        writer.into_iter().chain(reader).chain(due).for_each(Waker::wake);
        result
    }
}

impl State {
    /// Queues a call that will be answered, and returns its number.
    pub fn ask(&mut self, service: Service, effect: Effect) -> Result<u64, Exception> {
        let (number, _) = self.send(service, true)?;
        self.calls.insert(number, Asked::Awaited(effect));
        Ok(number)
    }

    /// Queues a call. Returns its number, and a ticket if it waits for credit.
    pub fn send(
        &mut self,
        mut service: Service,
        numbered: bool,
    ) -> Result<(u64, Option<Ticket>), Exception> {
        self.check_open()?;
        self.check_up_to_date(&service)?;
        self.outbox.check_room()?;
        if let Service::UpdateAttributeValues(v1::UpdateAttributeValues { sequence, .. })
        | Service::UpdateTogether(v1::UpdateTogether { sequence, .. }) = &mut service
            && !numbered
        {
            self.last_sequence += 1;
            *sequence = self.last_sequence;
        }
        let size = service.encoded_len() + NUMBER_BYTES;
        if size > MAX_CALL_BYTES && !matches!(service, Service::Join(_)) {
            let details = format!("a call of {size} bytes is over the 16 MiB limit");
            return Err(Exception::new(MessageTooLarge, details));
        }
        self.make_way_for(&service);
        // Any update may be the last, and only a numbered call outlasts its connection.
        let must_last =
            self.outbox.is_resumable() && !matches!(service, Service::SendInteraction(_));
        let number = self.take_number(numbered || must_last);
        Ok((number, self.queue(&Call { number, service: Some(service) })))
    }

    fn take_number(&mut self, numbered: bool) -> u64 {
        self.last_number += u64::from(numbered);
        if numbered { self.last_number } else { 0 }
    }

    /// Queues a call whether or not there is room.
    fn queue(&mut self, call: &Call) -> Option<Ticket> {
        let (cost, ticket) = self.outbox.push(call);
        self.traffic.sent_bytes += cost as u64;
        ticket
    }

    /// From here on, best-effort traffic is sent as [`express`] does it.
    pub fn begin_express(&mut self, bytes_per_second: u64) {
        self.express = Some(Box::new(Express::new(bytes_per_second, self.traffic.sent_bytes)));
    }

    pub fn traffic(&self) -> Traffic {
        let express = self.express.as_deref().filter(|it| it.relay.is_some());
        let direct_peers = express.map(|it| it.peers.working()).unwrap_or_default();
        let has_datagrams = express.is_some_and(Express::is_connected);
        Traffic { has_datagrams, direct_peers, ..self.traffic.clone() }
    }

    /// Queues a call of the SDK's own. The RTI relies on it, so a full outbox does not refuse it.
    pub fn send_internal(&mut self, service: Service) {
        self.send_own(service, Asked::Internal);
    }

    fn send_own(&mut self, service: Service, asked: Asked) {
        if self.ended.is_none() {
            self.make_way_for(&service);
            let number = self.take_number(true);
            self.queue(&Call { number, service: Some(service) });
            self.calls.insert(number, asked);
        }
    }

    /// With no `waker`, it only looks.
    pub fn poll_answer(&mut self, call: u64, waker: Option<&Waker>) -> Poll<Outcome> {
        if let Some(Asked::Answered(..)) = self.calls.get(&call)
            && let Some(Asked::Answered(_, outcome)) = self.calls.remove(&call)
        {
            return Poll::Ready(outcome);
        }
        self.wait(waker).map(|full| {
            self.detach(call);
            Err(full)
        })
    }

    pub fn poll_credit(
        &mut self,
        (call, ticket): (u64, Ticket),
        waker: Option<&Waker>,
    ) -> Poll<Result<(), Exception>> {
        if !self.outbox.is_waiting(ticket) {
            return Poll::Ready(Ok(()));
        }
        self.check_open()?;
        self.wait(waker).map(|full| {
            self.outbox.withdraw(ticket);
            if call != 0 {
                self.calls.insert(call, Asked::Internal);
            }
            Err(full)
        })
    }

    /// Ready if waiting is of no use, because the inbox is full.
    fn wait(&mut self, waker: Option<&Waker>) -> Poll<Exception> {
        let Some(waker) = waker else { return Poll::Pending };
        if let Err(full) = self.inbox.stretch() {
            return Poll::Ready(full);
        }
        if !self.callers.last().is_some_and(|last| last.will_wake(waker)) {
            self.callers.push(waker.clone());
        }
        Poll::Pending
    }

    /// Turns the outcome of a call into an event.
    pub fn detach(&mut self, call: u64) {
        match self.calls.remove(&call) {
            Some(Asked::Awaited(effect)) => drop(self.calls.insert(call, Asked::Detached(effect))),
            Some(Asked::Answered(place, outcome)) => {
                self.inbox.insert(place, Arrival::Outcome { call, outcome });
            }
            _ => {}
        }
    }

    /// Turns the refusal of a call that never left into an event.
    pub fn report(&mut self, call: u64, refusal: Exception) {
        if self.ended.is_none() {
            self.inbox.push(Arrival::Outcome { call, outcome: Err(refusal) });
        }
    }

    /// Swaps what has arrived into an `empty` queue. An error follows the last arrival.
    pub fn poll_arrivals(
        &mut self,
        empty: &mut Arrivals,
        waker: Option<&Waker>,
    ) -> Poll<Result<(), Exception>> {
        if !self.inbox.is_empty() {
            self.inbox.take(empty);
            return Poll::Ready(Ok(()));
        }
        self.check_open()?;
        self.reader = waker.cloned();
        Poll::Pending
    }

    pub fn registered_class(&self, object: ObjectHandle) -> Option<ObjectClassHandle> {
        self.registered.front()?.get(&object).copied()
    }

    pub fn forget_registered(&mut self, object: ObjectHandle) {
        self.registered[0].remove(&object);
    }

    /// The author has read as far as the next restore.
    pub fn forget_all_registered(&mut self) {
        if self.registered.len() > 1 {
            self.registered.pop_front();
        }
    }

    pub fn abandon(&mut self) {
        self.make_way_for(&no_effect());
        self.abandoned = true;
        self.inbox.take(&mut Arrivals::new());
    }

    /// Ends the link, and with it every call that is under way.
    pub fn end(&mut self, reason: Exception) {
        if self.ended.is_some() {
            return;
        }
        let mut calls: Vec<_> = self.calls.keys().copied().collect();
        calls.sort_unstable();
        for call in calls {
            self.answer(call, Err(reason.clone()));
        }
        self.ended = Some(reason);
        self.due.extend(self.callers.drain(..));
    }

    pub fn has_resigned(&self) -> bool {
        self.resigned
    }

    fn check_open(&self) -> Result<(), Exception> {
        self.ended.clone().map_or(Ok(()), Err)
    }

    fn has_news(&self) -> bool {
        !self.inbox.is_empty() || self.ended.is_some()
    }
}
