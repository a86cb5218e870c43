//! One federate's link: its numbers, its credits and its outbox. It outlives its connection.

use std::{mem, num::NonZeroU64, sync::Arc, time::Duration};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{MalformedMessage, MessageTooLarge, OutOfTurn},
    FederateHandle, MAX_CALL_BYTES, batch,
    datagram::Fence,
    shortcut,
    v1::{
        Call, Callback, Flow, Reply, Resumed, Role, call::Service, callback::Kind, reply::Outcome,
    },
};
use prost::Message;
use rustc_hash::FxHashSet;

use crate::{
    Limits,
    access::User,
    bandwidth::Meter,
    budget::{Account, Budget},
    connection::{Connection, Far, Opening},
    datagrams::Path,
    directory::Secret,
    outbox::{Item, Outbox},
    world_clock,
};

/// What a join settles about a link.
pub struct Terms {
    pub name: String,
    pub role: Role,
    pub user: Arc<User>,
    pub takes_json: bool,
    pub grace: Duration,
    /// Whether it is in a cluster's journal, and so outlasts a node.
    pub fails_over: bool,
    pub bytes_per_second: Option<NonZeroU64>,
    /// It is void once the link has ended.
    pub secret: Secret,
}

impl Terms {
    pub fn is_resumable(&self) -> bool {
        self.fails_over || !self.grace.is_zero()
    }
}

/// How a link ends.
#[derive(Clone, Copy)]
pub enum End<'a> {
    Resigned,
    /// The RTI has resigned it, for this reason.
    Expelled(&'a str),
    /// It forfeits its backlog and is told why.
    Lost(&'a Exception),
}

pub struct Link {
    pub terms: Terms,
    pub outbox: Outbox,
    pub meter: Meter,
    pub connection: Option<Connection>,
    /// Present once the federate has taken datagrams.
    pub datagrams: Option<Box<Path>>,
    /// Those whose credit waits for this link's backlog to shrink.
    pub holds: FxHashSet<FederateHandle>,
    /// How many backlogs this link's credit waits for.
    pub held_by: usize,
    /// How long it has kept another from sending.
    pub stalling_for: Duration,
    /// How long it has been silent, or without a connection.
    pub quiet_for: Duration,
    /// For so long it is waited for whatever its grace, since the cluster broke its connection.
    pub reprieve: Duration,
    /// Whether it came from another node, and its federate has yet to follow.
    pub is_inherited: bool,
    /// Whether it is listed for the journal's next record.
    pub is_unwritten: bool,
    /// That of the last `resume`.
    pub attempt: u64,
    /// How long it has been sent nothing.
    untold_for: Duration,
    /// Whether it is listed for the next flush.
    pub touched: bool,
    account: Account,
    window: u64,
    pub last_call: u64,
    /// Another node may have acknowledged best-effort calls after `last_call`.
    may_skip_calls: bool,
    /// The answer to a `resume`, which goes first.
    greeting: Option<Bytes>,
    /// The cost of the calls on this connection, and the credit given for them.
    received: u64,
    granted: u64,
    owes_flow: bool,
    clock_probe: u64,
    pub gauges: Gauges,
}

/// What is measured for operators.
#[derive(Default)]
pub struct Gauges {
    pub call_bytes: u64,
    pub round_trip: Option<Duration>,
    owes_ping: bool,
    told_collapsed: u64,
}

/// A call in its turn. A fault in its content is answered, and the link goes on.
pub struct Admitted {
    pub number: u64,
    pub service: Result<Service, Exception>,
}

#[derive(Message)]
struct NumberAlone {
    #[prost(uint64, tag = "1")]
    number: u64,
}

impl Link {
    /// It has no connection yet.
    pub fn new(
        federate: FederateHandle,
        terms: Terms,
        limits: &Limits,
        budget: &Arc<Budget>,
    ) -> Self {
        let shares = terms.role == Role::Observer && limits.bytes_per_second.is_some();
        Self {
            outbox: Outbox::new(federate, terms.role, limits.backlog_bytes, terms.is_resumable()),
            meter: Meter::new(terms.bytes_per_second, shares),
            account: budget.open_account(terms.role),
            terms,
            connection: None,
            holds: FxHashSet::default(),
            held_by: 0,
            stalling_for: Duration::ZERO,
            quiet_for: Duration::ZERO,
            reprieve: Duration::ZERO,
            is_inherited: false,
            is_unwritten: false,
            attempt: 0,
            may_skip_calls: false,
            greeting: None,
            untold_for: Duration::ZERO,
            touched: false,
            window: limits.call_window_bytes as u64,
            last_call: 1,
            received: 0,
            granted: 0,
            owes_flow: false,
            clock_probe: 0,
            gauges: Gauges::default(),
            datagrams: None,
        }
    }

    /// Moves the link to a new connection, and answers its `resume`.
    pub fn resume(&mut self, opening: Opening) {
        let acknowledged = opening.flow.acknowledged;
        let resumed = || Outcome::Resumed(Resumed { datagrams: opening.datagrams.clone() });
        let reply = Reply::to(0, Ok(self.terms.fails_over.then(resumed)));
        let (mut answer, reply) = (Vec::new(), Callback { kind: Some(Kind::Reply(reply)) });
        self.attempt = self.attempt.max(opening.attempt);
        if mem::take(&mut self.is_inherited) {
            self.may_skip_calls = true;
            self.datagrams.iter_mut().for_each(|it| it.fences.count_on_from(opening.flow.fence));
        }
        let cost = batch::put_item(&mut answer, &reply);
        self.outbox.rewind(acknowledged, cost as u64);
        self.attach(opening);
        // The word that the last fence was closed may have been lost.
        self.datagrams.iter_mut().for_each(|path| path.fences.open(Fence::All));
        batch::put_flow(&mut answer, &self.next_flow());
        self.greeting = Some(answer.into());
    }

    pub fn attach(&mut self, opening: Opening) {
        self.received = opening.cost;
        // Even if it is held: the calls that it replays had credit once.
        self.granted = opening.cost + self.window;
        self.connection = Some(opening.connection);
        self.handle_flow(&opening.flow);
        (self.quiet_for, self.gauges.told_collapsed) = (Duration::ZERO, 0);
    }

    pub fn is_connected(&self) -> bool {
        self.connection.as_ref().is_some_and(|it| it.far != Far::Session { is_away: true })
    }

    pub fn leads_to_session(&self) -> bool {
        self.connection.as_ref().is_some_and(|it| it.far != Far::Federate)
    }

    pub fn handle_flow(&mut self, flow: &Flow) {
        self.outbox.handle_flow(flow);
        self.clock_probe = self.clock_probe.max(flow.clock_probe);
        self.owes_flow |= flow.heartbeat || flow.clock_probe != 0;
        if flow.ping != 0 {
            self.gauges.round_trip =
                world_clock::micros().checked_sub(flow.ping).map(Duration::from_micros);
        }
    }

    pub fn ping(&mut self) {
        (self.gauges.owes_ping, self.owes_flow) = (true, true);
    }

    /// Returns whether the callback will go as a datagram. It does not if anything waits here.
    pub fn gather_datagram(&mut self, item: &Item<'_>) -> bool {
        let goes = self.connection.is_some()
            && self.outbox.is_clear()
            && self.datagrams.as_mut().is_some_and(|path| path.gather(item));
        self.outbox.meter(if goes { item.cost } else { 0 });
        goes
    }

    pub fn note_fences(&mut self, item: &Item<'_>) {
        if let Some(path) = &mut self.datagrams {
            item.members().for_each(|member| path.fences.note(member));
        }
    }

    fn can_close_fence(&self) -> bool {
        self.datagrams.as_ref().is_some_and(|it| it.fences.is_open()) && self.outbox.is_drained()
    }

    /// Checks a call's credit and number. An error ends the link.
    #[inline(always)]
    pub fn admit(&mut self, encoded: Bytes) -> Result<Admitted, Exception> {
        if self.is_out_of_credit() {
            let details = format!("a call came after all {} bytes of credit", self.granted);
            return Err(Exception::new(OutOfTurn, details));
        }
        self.received += encoded.len() as u64;
        self.gauges.call_bytes += encoded.len() as u64;
        let admitted = decode(encoded, MAX_CALL_BYTES)?;
        let may_be_unnumbered = match &admitted.service {
            Ok(Service::UpdateAttributeValues(it)) => it.time.is_none(),
            Ok(Service::SendInteraction(it)) => it.time.is_none(),
            Ok(Service::UpdateTogether(it)) => it.time.is_none(),
            Ok(Service::Express(_)) => true,
            Ok(_) => false,
            Err(_) => true,
        };
        match admitted.number {
            0 if may_be_unnumbered => {}
            0 => {
                let details = format!(
                    "call 0 came where {} was due; only an update or an interaction without a time \
                     can have no number",
                    self.last_call + 1
                );
                return Err(Exception::new(OutOfTurn, details));
            }
            number
                if number == self.last_call + 1
                    || (self.may_skip_calls
                        && (self.last_call + 1..u64::MAX / 2).contains(&number)) =>
            {
                (self.last_call, self.may_skip_calls) = (number, false);
            }
            number => {
                let details = format!("call {number} came where {} was due", self.last_call + 1);
                return Err(Exception::new(OutOfTurn, details));
            }
        }
        Ok(admitted)
    }

    pub fn is_out_of_credit(&self) -> bool {
        self.received >= self.granted
    }

    pub fn has_batch(&self) -> bool {
        let credit_runs_low = self.granted < self.received + self.window * 3 / 4;
        self.owes_flow
            || self.greeting.is_some()
            || self.outbox.has_batch()
            || (credit_runs_low && self.held_by == 0)
            || self.can_close_fence()
    }

    pub fn poll_batch(&mut self) -> Bytes {
        self.untold_for = Duration::ZERO;
        if let Some(greeting) = self.greeting.take() {
            return greeting;
        }
        if let Some(shared) = self.outbox.poll_shared() {
            self.owes_flow = true;
            return shared;
        }
        let (mut batch, through) = self.outbox.poll_callbacks();
        let mut flow = Flow { through, ..self.next_flow() };
        if self.can_close_fence()
            && let Some(path) = &mut self.datagrams
        {
            path.send();
            flow.fence = path.fences.close();
        }
        batch::put_flow(&mut batch, &flow);
        batch.into()
    }

    fn next_flow(&mut self) -> Flow {
        if self.held_by == 0 {
            self.granted = self.received + self.window;
        }
        self.owes_flow = false;
        let clock_probe = mem::take(&mut self.clock_probe);
        let world_micros = if clock_probe == 0 { 0 } else { world_clock::micros() };
        let (acknowledged, credit) = (self.last_call, self.granted);
        let ping = if mem::take(&mut self.gauges.owes_ping) { world_clock::micros() } else { 0 };
        let collapsed = self.outbox.collapsed();
        let is_news = mem::replace(&mut self.gauges.told_collapsed, collapsed) != collapsed;
        let collapsed = if is_news { collapsed } else { 0 };
        Flow { acknowledged, credit, clock_probe, world_micros, ping, collapsed, ..Flow::default() }
    }

    /// Returns whether the link is due a sign of life, which it is if its own heartbeats are
    /// stuck behind a long call.
    pub fn handle_tick(&mut self, tick: Duration, silence: Duration) -> bool {
        self.reprieve = self.reprieve.saturating_sub(tick);
        if self.leads_to_session() {
            return false;
        }
        self.quiet_for += tick;
        self.untold_for += tick;
        self.owes_flow |= self.untold_for >= silence / 2;
        self.owes_flow
    }

    pub fn charge_budget(&mut self) {
        self.account.set(self.outbox.bytes(), self.outbox.own_bytes());
        self.account.set_released(self.outbox.released_bytes());
    }

    /// Returns its connection, with the last batches for it.
    pub fn close(mut self, end: End<'_>) -> Option<(Connection, Vec<Bytes>)> {
        // Even if it has a connection: that may have died unnoticed.
        if self.terms.is_resumable() {
            let reason = match end {
                End::Resigned => "the federate has resigned".into(),
                End::Expelled(reason) => format!("the RTI has resigned the federate: {reason}"),
                End::Lost(reason) => format!("the federate was lost: {}", reason.details()),
            };
            self.terms.secret.leave_word(reason, self.terms.grace);
        }
        let connection = self.connection.take()?;
        let lost = if let End::Lost(reason) = end { Some(reason) } else { None };
        match lost {
            Some(_) => self.outbox.drop_backlog(),
            None => self.outbox.waive_limits(),
        }
        let mut batches = Vec::new();
        while self.outbox.has_batch() {
            batches.push(self.poll_batch());
        }
        batches.extend(lost.map(crate::connection::farewell));
        Some((connection, batches))
    }
}

/// Fails only if not even the call's number can be read.
#[inline(always)] // Or the call is copied on its way out.
pub fn decode(encoded: Bytes, max_bytes: usize) -> Result<Admitted, Exception> {
    let malformed =
        |error| Exception::new(MalformedMessage, format!("a call could not be read: {error}"));
    let decoded = match encoded.len() {
        size if size > max_bytes => {
            let details =
                format!("a call of {size} bytes is over the {} MiB limit", max_bytes >> 20);
            Err(Exception::new(MessageTooLarge, details))
        }
        _ => batch::check_field_count(&encoded, 3)
            .and_then(|()| shortcut::read_call(&encoded).map_err(malformed)),
    };
    let refusal = match decoded {
        Ok(Call { number, service }) => {
            let unknown =
                || Exception::new(MalformedMessage, "the call names no service of this RTI");
            return Ok(Admitted { number, service: service.ok_or_else(unknown) });
        }
        Err(refusal) => refusal,
    };
    let NumberAlone { number } = NumberAlone::decode(encoded).map_err(malformed)?;
    Ok(Admitted { number, service: Err(refusal) })
}
