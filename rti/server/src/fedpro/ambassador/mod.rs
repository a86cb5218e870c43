//! Runs a session's calls in their order, and answers each once.
//!
//! Calls for the federation go down the link without waiting for each other. Any other waits until
//! those before it are answered, and holds up those behind it.

mod errands;
mod failover;
mod membership;

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::{BufMut, Bytes};
use muster_proto::{
    Exception,
    ExceptionKind::{
        AlreadyConnected, FederateAlreadyExecutionMember, FederateIsExecutionMember,
        FederateNotExecutionMember, MessageTooLarge, NotConnected,
    },
    fedpro::{
        Answer, CallbackRequest, ConnectionLost, callback_request::CallbackRequest as Callback,
        frame::Type, read_call,
    },
    v1::{Reply, callback::Kind},
};
use prost::Message as _;

use self::{errands::Done, membership::Membership};
use super::{
    credentials,
    door::Door,
    outgoing::Outgoing,
    translation::{Dialect, Errand, Expected, Step, Terms, step_of},
};
use crate::{Rti, sockets::Caller};

/// Past this the session stops reading, and the socket holds the federate back.
const MOST_WAITING_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Before `connect`, and after `disconnect`.
    Stranger,
    Connected,
    Joined,
}

/// What a response has to repeat.
#[derive(Clone, Copy)]
struct Ticket {
    sequence: u32,
    service: u32,
}

type Running = Pin<Box<dyn Future<Output = Result<Done, Exception>> + Send>>;

pub struct Ambassador {
    door: Arc<Door>,
    caller: Caller,
    /// Present while the federate is connected.
    dialect: Option<Dialect>,
    /// As the federate that connected last may use it.
    rti: Option<Rti>,
    terms: Terms,
    membership: Option<Membership>,
    is_away: bool,
    // A call passes these from the last to the first, and skips some.
    forwarded: VecDeque<(Ticket, Expected)>,
    running: Option<(Ticket, Running)>,
    next: Option<(Ticket, Result<Step, Exception>)>,
    waiting: VecDeque<(u32, Bytes)>,
    waiting_bytes: usize,
}

impl Ambassador {
    pub fn new(door: Arc<Door>, caller: Caller) -> Self {
        Self {
            door,
            caller,
            dialect: None,
            rti: None,
            terms: Terms::default(),
            membership: None,
            is_away: false,
            forwarded: VecDeque::new(),
            running: None,
            next: None,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
        }
    }

    pub fn stage(&self) -> Stage {
        match (&self.dialect, &self.membership) {
            (None, _) => Stage::Stranger,
            (Some(_), None) => Stage::Connected,
            (Some(_), Some(_)) => Stage::Joined,
        }
    }

    /// A stranger's calls come one by one, since a `connect` raises the limit for the next.
    pub fn is_full(&self) -> bool {
        match self.dialect {
            Some(_) => self.waiting_bytes > MOST_WAITING_BYTES,
            None => !self.is_idle(),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty()
            && self.next.is_none()
            && self.running.is_none()
            && self.forwarded.is_empty()
    }

    pub fn take_call(&mut self, sequence: u32, call: Bytes) {
        self.waiting_bytes += weight(&call);
        self.waiting.push_back((sequence, call));
    }

    pub fn set_away(&mut self, is_away: bool) {
        self.is_away = is_away;
    }

    /// Returns whether anything has happened. An error ends the session.
    pub fn step(
        &mut self,
        context: &mut Context<'_>,
        out: &mut Outgoing,
    ) -> Result<bool, Exception> {
        let mut has_moved = self.take_callbacks(context, out)?;
        loop {
            if let Some((ticket, errand)) = &mut self.running {
                let Poll::Ready(outcome) = errand.as_mut().poll(context) else { break };
                let ticket = *ticket;
                self.running = None;
                self.finish(ticket, outcome, out)?;
            } else if !(out.has_room() && self.begin_next(out)) {
                break;
            }
            has_moved = true;
        }
        if let Some(membership) = &mut self.membership {
            has_moved |= membership.post(context, self.is_away);
        }
        Ok(has_moved)
    }

    /// The protocol has no frame for ending a session, so this is how a federate learns the reason.
    pub fn tell_lost(&mut self, reason: &Exception, out: &mut Outgoing) {
        if self.dialect.is_some() {
            self.refuse_forwarded(&Exception::new(NotConnected, reason.details()), out);
            let fault_description = reason.details().into();
            tell(Callback::ConnectionLost(ConnectionLost { fault_description }), out);
        }
    }

    /// A federate that is still joined is lost, for this reason.
    pub async fn leave(self, reason: Exception) {
        if let Some(membership) = self.membership {
            membership.leave(reason).await;
        }
    }

    /// Returns whether there was a call that could begin.
    fn begin_next(&mut self, out: &mut Outgoing) -> bool {
        let Some((ticket, step)) = self.next.take().or_else(|| self.translate_next()) else {
            return false;
        };
        match (step, &mut self.membership) {
            (Ok(Step::Forward(service, expected)), Some(membership)) if membership.has_credit() => {
                membership.send(service);
                self.forwarded.push_back((ticket, expected));
            }
            (step, membership)
                if !self.forwarded.is_empty()
                    || (membership.is_some() && matches!(step, Ok(Step::Forward(..)))) =>
            {
                self.next = Some((ticket, step));
                return false;
            }
            (step, _) => match step.and_then(|step| self.begin(ticket, step)) {
                Ok(None) => {}
                Ok(Some(answer)) => self.respond(ticket, Ok(answer), out),
                Err(refusal) => self.respond(ticket, Err(refusal), out),
            },
        }
        true
    }

    fn translate_next(&mut self) -> Option<(Ticket, Result<Step, Exception>)> {
        let (sequence, call) = self.waiting.pop_front()?;
        self.waiting_bytes -= weight(&call);
        Some(match read_call(call) {
            Ok((service, request)) => {
                (Ticket { sequence, service }, Ok(step_of(request, &mut self.terms)))
            }
            Err(fault) => (Ticket { sequence, service: 0 }, Err(fault)),
        })
    }

    /// Begins a call that the link does not take. Returns its answer, if that is known already.
    fn begin(&mut self, ticket: Ticket, step: Step) -> Result<Option<Answer>, Exception> {
        let refuse = |kind, details| Err(Exception::new(kind, details));
        let running: Running = match (step, &mut self.dialect, &self.membership) {
            (Step::Connect(..), Some(_), _) => return refuse(AlreadyConnected, "disconnect first"),
            (Step::Connect(configuration, shown), None, _) => {
                let (door, caller) = (self.door.clone(), self.caller.clone());
                Box::pin(async move {
                    let rti = door.rti.log_in(&caller, credentials::read(shown)).await?;
                    Ok(Done::Connected(rti, configuration))
                })
            }
            (Step::Disconnect, _, Some(_)) => {
                return refuse(FederateIsExecutionMember, "resign first");
            }
            (Step::Disconnect, _, None) => {
                self.dialect = None;
                return Ok(Some(Answer::Nothing));
            }
            (_, None, _) => return refuse(NotConnected, "connect first"),
            (Step::Errand(Errand::Join { .. }), _, Some(_)) => {
                return refuse(
                    FederateAlreadyExecutionMember,
                    "resign first, or connect another ambassador",
                );
            }
            (Step::Errand(errand), Some(dialect), _) => {
                dialect.learn_from(errand.modules());
                let rti = self.rti.clone().expect("it has connected");
                Box::pin(errands::run(self.door.clone(), rti, errand, self.caller.host))
            }
            (Step::LookUp(question), _, Some(membership)) => Box::pin(membership.look_up(question)),
            (Step::Skip, _, Some(_)) => return Ok(Some(Answer::Nothing)),
            (Step::Forward(..) | Step::LookUp(_) | Step::Skip, ..) => return Err(not_joined()),
        };
        self.running = Some((ticket, running));
        Ok(None)
    }

    fn finish(
        &mut self,
        ticket: Ticket,
        outcome: Result<Done, Exception>,
        out: &mut Outgoing,
    ) -> Result<(), Exception> {
        match outcome {
            Ok(Done::Connected(rti, configuration)) => {
                let (dialect, result) = Dialect::configured_by(&configuration.unwrap_or_default());
                (self.rti, self.dialect) = (Some(rti), Some(dialect));
                self.respond(ticket, Ok(Answer::Configuration(result)), out);
            }
            Ok(Done::Answered(answer)) => self.respond(ticket, Ok(answer), out),
            Ok(Done::Reported(report)) => {
                self.respond(ticket, Ok(Answer::Nothing), out);
                tell(report, out);
            }
            // The link's first callback is the answer.
            Ok(Done::Joined(membership, model)) => {
                (self.membership, self.terms) = (Some(*membership), Terms::new(model));
                self.forwarded.push_back((ticket, Expected::Join));
            }
            Err(refusal) => {
                self.respond(ticket, Err(refusal.clone()), out);
                if refusal.kind() == MessageTooLarge {
                    return Err(refusal);
                }
            }
        }
        Ok(())
    }

    fn take_callbacks(
        &mut self,
        context: &mut Context<'_>,
        out: &mut Outgoing,
    ) -> Result<bool, Exception> {
        let mut has_moved = false;
        while let (Some(membership), Some(dialect)) = (&mut self.membership, self.dialect)
            && let Poll::Ready(callback) = membership.poll_callback(context, out.has_room())
        {
            has_moved = true;
            match callback? {
                None => {}
                Some(Kind::Reply(reply)) => self.handle_reply(reply, out),
                Some(Kind::ConnectionLost(reason)) => return Err(reason.read()),
                // HLA Evolved has no such callback.
                Some(Kind::FederateResigned(it)) if dialect.is_evolved() => {
                    return Err(Exception::new(NotConnected, it.reason));
                }
                Some(callback) => {
                    if matches!(callback, Kind::FederateResigned(_)) {
                        self.end_membership(out);
                    }
                    self.terms.translate(callback, dialect, |it| tell(it, out));
                }
            }
        }
        Ok(has_moved)
    }

    fn handle_reply(&mut self, reply: Reply, out: &mut Outgoing) {
        let Some((ticket, expected)) = self.forwarded.pop_front() else { return };
        let answer = reply.into_result().map(|outcome| self.terms.answer(outcome, expected));
        let has_resigned = expected == Expected::Resignation && answer.is_ok();
        self.respond(ticket, answer, out);
        if has_resigned {
            self.end_membership(out);
        }
    }

    fn end_membership(&mut self, out: &mut Outgoing) {
        self.membership = None;
        self.refuse_forwarded(&not_joined(), out);
    }

    fn refuse_forwarded(&mut self, refusal: &Exception, out: &mut Outgoing) {
        while let Some((ticket, _)) = self.forwarded.pop_front() {
            self.respond(ticket, Err(refusal.clone()), out);
        }
    }

    fn respond(&self, ticket: Ticket, answer: Result<Answer, Exception>, out: &mut Outgoing) {
        let dialect = self.dialect.unwrap_or(Dialect::Hla4);
        let answer =
            answer.unwrap_or_else(|it| Answer::Exception(dialect.exception(ticket.service, &it)));
        out.put(Type::CallResponse, |payload| {
            payload.put_u32(ticket.sequence);
            answer.encode(ticket.service, payload);
        });
    }
}

fn tell(callback: Callback, out: &mut Outgoing) {
    let request = CallbackRequest { callback_request: Some(callback) };
    out.put(Type::CallbackRequest, |payload| request.encode_raw(payload));
}

fn weight(call: &Bytes) -> usize {
    call.len() + size_of::<(u32, Bytes)>()
}

fn not_joined() -> Exception {
    Exception::new(FederateNotExecutionMember, "join a federation first")
}
