//! The task that owns one federation: messages in, the core, batches out.

mod calls;
mod datagrams;
mod journalling;
mod long_waits;
mod mailbox;
mod membership;
mod operating;
mod sending;
mod storing;
mod succession;

use std::{
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    sync::{Arc, Weak},
    time::Duration,
};

use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::{FederatesCurrentlyJoined, NotConnected, RTIinternalError},
    FederateHandle,
    v1::{FederationStatus, FomModule, TimeType, callback::Kind},
};
use muster_rti_core::{Delivery, Federation, Input};
use rustc_hash::FxHashMap;
use tokio::{
    runtime::Handle,
    sync::{mpsc, oneshot},
    task::yield_now,
    time::{self, Instant, MissedTickBehavior},
};
use tracing::{error, info};
use uuid::Uuid;

pub use self::mailbox::{Admission, Answer, Joining, Letter, Mailbox, Message};
use self::{journalling::Leaving, long_waits::LongWaits, storing::Storing};
use crate::{
    Limits,
    cluster::Journal,
    connection::Origin,
    directory::{Directory, no_link, some_of},
    link::{End, Link},
    links::{Cause, Expiry, Links},
};

/// The cause of callbacks that no federate's call has caused.
const NO_ONE: FederateHandle = FederateHandle::from_raw(0);
const LONG_TURN: Duration = Duration::from_millis(1);
const TICK: Duration = Duration::from_millis(250);

pub enum Lifetime {
    UntilDestroyed,
    /// `founder` lives as long as the join that created the federation is under way.
    WhileJoined {
        founder: Weak<()>,
    },
}

impl Lifetime {
    fn awaits_founder(&self) -> bool {
        matches!(self, Self::WhileJoined { founder } if founder.strong_count() > 0)
    }
}

/// What a federation is created with.
pub struct Charter {
    pub model: Model,
    /// Those that `model` was merged from.
    pub modules: Vec<FomModule>,
    pub time_type: TimeType,
    pub lifetime: Lifetime,
}

impl Charter {
    pub fn found(&self, name: &str, limits: &Limits) -> Federation {
        let settings = limits.core_settings(self.time_type);
        let mut federation = Federation::with_settings(name, self.model.clone(), settings);
        federation.keep_modules(&self.modules);
        federation
    }
}

pub struct Execution {
    name: String,
    id: Uuid,
    lifetime: Lifetime,
    time_type: TimeType,
    federation: Federation,
    links: Links,
    /// How many steps of its stream each federate has had in this turn.
    streamed: FxHashMap<FederateHandle, usize>,
    storing: Storing,
    /// Waits for the end of a save or a restore.
    operator: Option<Answer>,
    long_waits: LongWaits,
    /// Whether the core has resigned a federate in this turn.
    has_expelled: bool,
    /// A standard federate that resigns last expects to find the federation when it destroys it.
    lingers_until: Duration,
    directory: Arc<Directory>,
    mailbox: Mailbox,
    /// Present in a cluster.
    journal: Option<Box<Journal>>,
    /// Waits until the federation has been left to another node.
    parting: Option<oneshot::Sender<()>>,
    leaving: Option<Leaving>,
    /// When the federation's clock was last set going, and what it showed then.
    started: Instant,
    clock_at_start: Duration,
    now: Duration,
    ended: bool,
}

impl Execution {
    pub fn spawn(name: &str, charter: Charter, directory: Arc<Directory>) -> Mailbox {
        let federation = charter.found(name, &directory.limits);
        info!(federation = name, "created");
        Self::start(name, federation, charter.lifetime, directory, |_| {})
    }

    /// `prepare` is the first thing that the federation's task does.
    fn start(
        name: &str,
        federation: Federation,
        lifetime: Lifetime,
        directory: Arc<Directory>,
        prepare: impl FnOnce(&mut Self) + Send + 'static,
    ) -> Mailbox {
        let home = directory.threads.take_place();
        let (mailbox, messages) = Mailbox::new(home.runtime.clone());
        let mut execution = Self {
            name: name.into(),
            id: Uuid::new_v4(),
            lifetime,
            time_type: federation.status().time_type(),
            federation,
            links: Links::new(directory.limits.clone(), directory.budget.clone()),
            streamed: FxHashMap::default(),
            storing: Storing::default(),
            long_waits: LongWaits::new(directory.limits.patience.get()),
            operator: None,
            has_expelled: false,
            lingers_until: Duration::ZERO,
            directory,
            mailbox: mailbox.clone(),
            journal: None,
            parting: None,
            leaving: None,
            started: Instant::now(),
            clock_at_start: Duration::ZERO,
            now: Duration::ZERO,
            ended: false,
        };
        home.runtime.clone().unwrap_or_else(Handle::current).spawn(async move {
            execution.guard(prepare);
            execution.run(messages).await;
            drop(home);
        });
        mailbox
    }

    async fn run(mut self, mut messages: mpsc::Receiver<Letter>) {
        let mut ticks = time::interval_at(self.started + TICK, TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut turn = Vec::new();
        let mut alarm = pin!(time::sleep_until(self.started));
        while !self.ended {
            let due = self.next_timer().map(|due| due.saturating_sub(self.clock_at_start));
            let due = due.and_then(|due| self.started.checked_add(due));
            if let Some(due) = due.filter(|due| *due != alarm.deadline()) {
                alarm.as_mut().reset(due);
            }
            let (has_more, has_journal) = (self.has_interrupted_streams(), self.journal.is_some());
            let ticked = tokio::select! {
                () = &mut alarm, if due.is_some() => false,
                _ = messages.recv_many(&mut turn, mailbox::CAPACITY) => false,
                _ = ticks.tick() => true,
                () = yield_now(), if has_more => false,
                written = journalling::written(&mut self.journal), if has_journal => {
                    if written.is_err() {
                        self.step_down();
                        break;
                    }
                    false
                }
            };
            self.guard(|this| this.take_turn(&mut turn, ticked));
            // Other threads can keep the mailbox full, and tokio would allow a hundred such turns in a row.
            if self.clock() > self.now + LONG_TURN && !messages.is_empty() {
                yield_now().await;
            }
        }
        self.close_journal().await;
        messages.close();
        while let Some((message, _)) = messages.recv().await {
            self.handle(message);
        }
    }

    fn guard(&mut self, step: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| step(self))).is_err() {
            error!(federation = self.name, "a fault in the RTI ends this federation");
            self.end(&Exception::new(RTIinternalError, "a fault in the RTI ended the federation"));
        }
    }

    fn clock(&self) -> Duration {
        self.clock_at_start + self.started.elapsed()
    }

    fn next_timer(&self) -> Option<Duration> {
        self.federation.next_timer().into_iter().chain(self.links.next_timer()).min()
    }

    fn take_turn(&mut self, messages: &mut Vec<Letter>, ticked: bool) {
        // No one can answer what is held, so no time-out may run.
        if self.journal.as_ref().is_some_and(|it| it.is_stalled()) {
            (self.started, self.clock_at_start) = (Instant::now(), self.now);
        } else {
            self.now = self.clock();
        }
        self.take_up_interrupted_streams();
        self.links.handle_timer(self.now);
        for (message, _place) in messages.drain(..) {
            self.handle(message);
        }
        if self.federation.next_timer().is_some_and(|due| due <= self.now) {
            self.inform_core(Input::Timer, Cause::of(NO_ONE));
        }
        if ticked && self.journal.as_mut().is_none_or(|it| it.handle_tick()) {
            self.handle_tick();
        }
        self.flush();
        while let Some((federate, reason)) = self.links.over_budget() {
            self.lose(federate, &reason);
            self.flush();
        }
        if mem::take(&mut self.has_expelled) {
            self.end_if_deserted();
        }
        self.write_journal();
    }

    fn handle(&mut self, message: Message) {
        match message {
            Message::Join(joining, answer) => drop(answer.send(self.join(*joining))),
            Message::JoinAfar(..) => unreachable!("the federation is here"),
            _ if self.ended => {}
            Message::Batch(origin, parts) => {
                if let Err(fault) = self.handle_batch(origin, parts) {
                    self.lose(origin.federate, &fault);
                }
            }
            Message::Writable(origin) => {
                if let Some(connection) = self.link_at(origin).and_then(|it| it.connection.as_mut())
                {
                    connection.awaiting_room = false;
                    self.links.touch(origin.federate);
                }
            }
            Message::Closed(origin, _) if self.link_at(origin).is_none() => {}
            Message::Closed(origin, cause) if cause.kind() == NotConnected => {
                self.disconnect(origin.federate, &cause);
            }
            Message::Closed(origin, fault) => self.lose(origin.federate, &fault),
            Message::Interrupted(origin) => self.interrupt(origin),
            Message::Away(origin, is_away) => self.set_away(origin, is_away),
            Message::DatagramsBegun { federate, line, most_direct_paths } => {
                self.begin_datagrams(federate, line, most_direct_paths);
            }
            Message::Datagram { federate, by, datagram } => {
                self.handle_datagram(federate, by, datagram)
            }
            Message::DatagramsEnded { federate, by } => self.end_datagrams(federate, by),
            Message::Model(answer) => drop(answer.send(self.federation.model().clone())),
            Message::LookUp(question, answer) => {
                drop(answer.send(self.federation.look_up(&question)))
            }
            Message::Identify(secret, is_final, answer) => {
                match self.directory.find_link(&secret) {
                    Ok((mailbox, federate)) if mailbox.is(&self.mailbox) => {
                        _ = answer.send(Ok(federate))
                    }
                    other => {
                        // Only the true host may give that one.
                        self.journal.iter_mut().filter(|_| is_final).for_each(|it| it.doubt());
                        self.answer(answer, other.and_then(|_| Err(no_link())));
                    }
                }
            }
            Message::Resume(federate, opening, answer) => {
                drop(answer.send(self.resume(federate, opening)));
            }
            Message::Status(answer) => drop(answer.send(self.status())),
            Message::Waits(answer) => drop(answer.send(self.federation.waits(self.now))),
            Message::Sight { federate, object, asker, answer } => {
                drop(answer.send(self.federation.sight(&federate, &object, &asker)));
            }
            Message::Written(outcome) => self.handle_written(outcome),
            Message::Read(outcome) => self.handle_read(outcome),
            Message::Operate(input, answer) => self.operate(*input, answer),
            Message::Evict(name, answer) => {
                let outcome = self.evict(&name);
                self.answer(answer, outcome);
            }
            Message::Inspect(view, viewer, answer) => {
                drop(answer.send(self.inspect(&view, &viewer)))
            }
            Message::Destroy(answer) => {
                let outcome = self.destroy();
                self.answer(answer, outcome);
            }
            Message::End(reason, done) => {
                self.end(&reason);
                self.answer(done, Ok(()));
            }
            Message::Doubt => self.journal.iter_mut().for_each(|it| it.doubt()),
            Message::Part(done) => self.parting = Some(done),
            #[cfg(test)]
            Message::Panic => panic!("on purpose"),
        }
    }

    /// The link, unless a newer connection has fenced this one off.
    fn link_at(&mut self, origin: Origin) -> Option<&mut Link> {
        let link = self.links.get_mut(origin.federate)?;
        link.connection.as_ref().is_some_and(|it| it.id == origin.connection).then_some(link)
    }

    /// Sends what an input has caused, and as much of what it has made due as there is room for.
    fn follow_input(&mut self, cause: Cause) {
        self.deliver_callbacks(cause);
        self.stream_to_newly_owed();
    }

    /// Returns how many there were.
    fn deliver_callbacks(&mut self, cause: Cause) -> usize {
        let (mut count, mut was_restored) = (0, false);
        let decoder = self.links.has_json_links().then(|| self.federation.model().clone());
        while let Some(Delivery { to, callback }) = self.federation.poll_delivery() {
            count += 1;
            let restores = matches!(callback, Kind::FederationRestored(_));
            if let Kind::FederateResigned(resigned) = &callback {
                let (to, reason) = (to.to_vec(), resigned.reason.clone());
                self.links.deliver(&to, callback, cause);
                to.into_iter().for_each(|federate| self.end_link_of_expelled(federate, &reason));
            } else if let Some(model) = &decoder {
                self.links.deliver_in_both_forms(to, callback, cause, model);
            } else {
                self.links.deliver(to, callback, cause);
            }
            // At once, since the callbacks that follow use the restored handles.
            if restores && !mem::replace(&mut was_restored, true) {
                self.rename_links();
            }
        }
        self.serve_storage();
        self.answer_operator();
        count
    }

    /// For an input of the RTI's own, which the core has no ground to refuse.
    fn inform_core(&mut self, input: Input, cause: Cause) {
        self.give_core(input).expect("the core knows every linked federate");
        self.follow_input(cause);
    }

    fn handle_tick(&mut self) {
        for (federate, expiry) in self.links.handle_tick(TICK) {
            match expiry {
                Expiry::Silent(cause) => self.disconnect(federate, &cause),
                Expiry::Lost(reason) => self.lose(federate, &reason),
            }
        }
        if self.long_waits.is_due(self.now) {
            self.long_waits.log(&self.name, self.federation.waits(self.now), self.now);
        }
        // A founder whose modules take longer than a tick to merge would start over for ever.
        if !(self.lifetime.awaits_founder() || self.is_newly_founded()) {
            self.end_if_deserted();
        }
    }

    fn status(&self) -> FederationStatus {
        let mut status = self.federation.status();
        status.execution_id = self.id.to_string();
        status.host = self.journal.as_ref().map(|it| it.node_name().into()).unwrap_or_default();
        for each in &mut status.federates {
            let federate = each.member.as_ref().map(|it| FederateHandle::from_raw(it.federate));
            if let Some(link) =
                federate.and_then(|it| self.links.get(self.federation.joined_as(it)))
            {
                each.backlog_bytes = link.outbox.bytes() as u64;
                each.connected = link.is_connected();
            }
        }
        status
    }

    fn destroy(&mut self) -> Result<(), Exception> {
        let names = self.member_names();
        if !names.is_empty() {
            let (count, some) = (names.len(), some_of(&names));
            let details = format!("{:?} still has {count} federate(s): {some}", self.name);
            return Err(Exception::new(FederatesCurrentlyJoined, details));
        }
        self.retire();
        Ok(())
    }

    fn end_if_deserted(&mut self) {
        if matches!(self.lifetime, Lifetime::WhileJoined { .. })
            && self.federation.is_empty()
            && self.now >= self.lingers_until
        {
            self.retire();
        }
    }

    fn end(&mut self, reason: &Exception) {
        self.retire();
        for (federate, link) in Vec::from_iter(self.links.drain()) {
            self.close(federate, link, End::Lost(reason));
        }
    }

    fn retire(&mut self) {
        if !self.ended {
            info!(federation = self.name, "ended");
            self.ended = true;
            // Until its journal says so too, the cluster would bring it back.
            if self.journal.is_none() {
                self.directory.remove(&self.name);
            }
        }
    }
}
