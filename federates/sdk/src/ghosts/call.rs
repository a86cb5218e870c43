//! The caller's side of a remote call.

use std::{
    fmt,
    iter::successors,
    time::{Duration, Instant},
};

use muster_fom::{
    InteractionClassHandle,
    typed::{CompiledModel, InteractionType, ObjectType},
};
use muster_proto::{
    Exception,
    ExceptionKind::{InteractionClassNotDefined, ObjectInstanceNotKnown},
    FederateHandle, ObjectHandle,
};
use tokio::sync::oneshot;

use super::{
    encoded::path_of,
    envelope::{Envelope, Kind},
};
use crate::{
    AttributeSet, CallId, Event, Federate, Object, Pending, Task, WholeInteraction, WholeObject,
    attributes::class_of, blocking::block_reading, typing::Binding, values::invalid,
};

/// An object that changes hands faster than a call can follow is not chased for ever.
const MOST_ATTEMPTS: u32 = 8;

/// An interaction that asks something of an object's owner.
///
/// The model lists it and its reply among the `directed_interactions` of the target's class. The
/// owner is whoever holds the privilege to delete.
pub trait RemoteCall: InteractionType {
    /// The class of the objects that can be called.
    type Target: ObjectType<Model = Self::Model>;
    /// The interaction that comes back. It must be no call's request.
    type Reply: InteractionType<Model = Self::Model>;
}

/// Why a [`Call`] has ended without a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallError {
    /// The owner has said no, for this reason.
    Refused(String),
    /// The object is the caller's own, so it is the caller's to act.
    OwnObject,
    /// The object has no owner, or 8 requests in a row were redirected.
    NoOwner,
    /// The object was deleted, or a restore has come between.
    Gone,
    /// The owner has left. It may have acted first.
    OwnerLeft,
    /// No answer came in time. The owner may have acted, or may yet.
    TimedOut,
    /// The request could not be sent, or the link has ended.
    Failed(Exception),
}

/// A [`RemoteCall`] that is under way. It reaches an owner that acts on it at most once.
///
/// It reads its outcome from the federate's events, so [`check`](Self::check) it with all of them,
/// or let [`finish`](Self::finish) or [`wait`](Self::wait) read them. Whatever comes after its outcome,
/// or after it was dropped, is ignored.
#[derive(Debug)]
#[must_use = "a call that is dropped does not follow its object to a new owner"]
pub struct Call<R> {
    request: R,
    object: ObjectHandle,
    deadline: Option<Instant>,
    attempts_left: u32,
    /// Absent once the outcome has been given.
    attempt: Option<Attempt>,
}

/// A request, between two questions about the owner. The RTI deals with the three in order.
#[derive(Debug)]
struct Attempt {
    envelope: Envelope,
    was_mine: Pending<bool>,
    request: CallId,
    query: CallId,
    owner: Owner,
}

#[derive(Debug, PartialEq)]
enum Owner {
    Unknown,
    /// The query has been answered, so the next report is about it.
    Next,
    Known(FederateHandle),
}

type Outcome<R> = Result<<R as RemoteCall>::Reply, CallError>;

impl<M: CompiledModel> Federate<M> {
    /// Lets this federate make calls of this kind.
    pub fn enable_calls<R: RemoteCall<Model = M>>(&mut self) -> Pending<()> {
        self.declare_call::<R>(|federate| {
            federate.publish_directed(R::Target::ALL, R::CLASS);
            federate.subscribe_directed_universally(R::Target::ALL, R::Reply::CLASS)
        })
    }

    /// Only the last of a call's two declarations is awaited, so the pair is checked here.
    pub(super) fn declare_call<R: RemoteCall<Model = M>>(
        &mut self,
        declare: impl FnOnce(&mut Self) -> Pending<()>,
    ) -> Pending<()> {
        match check_pair::<R>(&self.binding) {
            Ok(()) => declare(self),
            Err(fault) => self.ask(|_, _| Err(fault)),
        }
    }

    /// Sends a request to the owner of a known object, after [`enable_calls`](Self::enable_calls).
    pub fn call<R: RemoteCall<Model = M>>(
        &mut self,
        object: impl Into<Object<R::Target>>,
        request: R,
        timeout: Duration,
    ) -> Call<R> {
        let (object, deadline) = (object.into().handle(), Instant::now().checked_add(timeout));
        let attempt = Some(Attempt::new(self, object, request.clone()));
        Call { request, object, deadline, attempts_left: MOST_ATTEMPTS - 1, attempt }
    }
}

impl Attempt {
    fn new<R: RemoteCall>(
        federate: &mut Federate<R::Model>,
        object: ObjectHandle,
        request: R,
    ) -> Self {
        let privilege = AttributeSet::from_iter([federate.model().privilege_to_delete()]);
        let envelope = Envelope::new(federate.handle());
        let was_mine = federate.owns(object, &privilege);
        let request = federate.tagged(envelope.tag(Kind::Request)).send_to(object, request).id();
        let query = federate.query_ownership(object, &privilege).id();
        Self { envelope, was_mine, request, query, owner: Owner::Unknown }
    }

    /// Gives an error if no one has the request.
    fn note_owner(
        &mut self,
        owner: Option<FederateHandle>,
        me: FederateHandle,
    ) -> Option<CallError> {
        let Some(owner) = owner else { return Some(CallError::NoOwner) };
        self.owner = Owner::Known(owner);
        // If it came only after the request, its former owner has that, and answers.
        (self.was_mine.try_take() == Some(Ok(true)) && owner == me).then_some(CallError::OwnObject)
    }
}

impl<R: RemoteCall> Call<R> {
    /// The outcome, once, if these events bring it or the time is up. For a frame loop.
    pub fn check<'a>(
        &mut self,
        federate: &mut Federate<R::Model>,
        events: impl IntoIterator<Item = &'a Event<R::Model>>,
    ) -> Option<Outcome<R>> {
        self.attempt.as_ref()?;
        let outcome = events.into_iter().find_map(|event| self.handle(federate, event));
        let is_late = self.deadline.is_some_and(|deadline| deadline <= Instant::now());
        let outcome = outcome.or(is_late.then_some(Err(CallError::TimedOut)))?;
        // Taken, so that it does not turn into an event.
        self.attempt.take()?.was_mine.try_take();
        Some(outcome)
    }

    /// Reads events until the outcome is there, and gives each to `meanwhile`. That may answer
    /// requests, so two federates can call each other.
    pub async fn finish(
        mut self,
        federate: &mut Federate<R::Model>,
        mut meanwhile: impl FnMut(&mut Federate<R::Model>, Event<R::Model>),
    ) -> Outcome<R> {
        if self.attempt.is_none() {
            return Err(CallError::Gone);
        }
        let (_keeps_alarm_set, mut alarm) = alarm(self.deadline);
        loop {
            let event = tokio::select! {
                biased;
                event = federate.next() => event.map_err(CallError::Failed)?,
                _ = &mut alarm => return Err(CallError::TimedOut),
            };
            let outcome = self.check(federate, [&event]);
            meanwhile(federate, event);
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    }

    /// Blocks this thread for [`finish`](Self::finish).
    pub fn wait(
        self,
        federate: &mut Federate<R::Model>,
        meanwhile: impl FnMut(&mut Federate<R::Model>, Event<R::Model>),
    ) -> Outcome<R> {
        block_reading(Some(&federate.link.clone()), self.finish(federate, meanwhile))
    }

    fn handle(
        &mut self,
        federate: &mut Federate<R::Model>,
        event: &Event<R::Model>,
    ) -> Option<Outcome<R>> {
        let attempt = self.attempt.as_mut()?;
        let failure = match *event {
            Event::Received { ref interaction, ref tag, .. } => {
                let reply = R::Reply::found_in(interaction)?;
                match Envelope::read(tag).filter(|(it, _)| *it == attempt.envelope)?.1 {
                    Kind::Request => return None,
                    Kind::Reply => return Some(Ok(reply.clone())),
                    Kind::Refusal(reason) => CallError::Refused(reason),
                    Kind::NotMine => self.try_again(federate)?,
                }
            }
            Event::Answered { call, .. } if call == attempt.query => {
                attempt.owner = Owner::Next;
                return None;
            }
            Event::OwnerReported { object, owner, .. }
                if object == self.object && attempt.owner == Owner::Next =>
            {
                attempt.note_owner(owner, federate.handle())?
            }
            Event::FederateLeft { federate, .. } if attempt.owner == Owner::Known(federate) => {
                CallError::OwnerLeft
            }
            Event::Removed { object, .. } if object == self.object => CallError::Gone,
            Event::Restored { .. } => CallError::Gone,
            // All best-effort sends share the number 0.
            Event::Refused { call, ref exception } if call == attempt.request && call.0 != 0 => {
                refusal(exception)
            }
            Event::Refused { call, ref exception } if call == attempt.query => refusal(exception),
            Event::ConnectionLost { ref reason } => CallError::Failed(reason.clone()),
            _ => return None,
        };
        Some(Err(failure))
    }

    /// Gives an error only if it may not. A new envelope makes a repeated redirection harmless.
    fn try_again(&mut self, federate: &mut Federate<R::Model>) -> Option<CallError> {
        if self.attempts_left == 0 {
            return Some(CallError::NoOwner);
        }
        self.attempts_left -= 1;
        self.attempt = Some(Attempt::new(federate, self.object, self.request.clone()));
        None
    }
}

fn check_pair<R: RemoteCall>(binding: &Binding) -> Result<(), Exception> {
    let (model, path) = (&binding.model, |index: usize| R::Model::INTERACTION_CLASSES[index].path);
    let class = model.object_class(class_of::<R::Target>(binding));
    let listed = class.map_or(&[][..], |class| class.directed_interactions());
    for index in [R::INDEX, R::Reply::INDEX] {
        let handle = InteractionClassHandle::from_raw(binding.interactions.get(index).handle);
        let mut lineage = successors(Some(handle), |&it| model.interaction_class(it)?.parent());
        if !lineage.any(|it| listed.contains(&it)) {
            let (interaction, class) = (path(index), path_of::<R::Target>());
            let details = format!("the model does not let {interaction} be directed at {class}");
            return Err(Exception::new(InteractionClassNotDefined, details));
        }
    }
    // Every caller would be sent the requests, and each redirection would repeat one.
    match R::INDEX == R::Reply::INDEX {
        true => Err(invalid(path(R::INDEX), "a call's reply must be another interaction")),
        false => Ok(()),
    }
}

fn refusal(exception: &Exception) -> CallError {
    match exception.kind() {
        ObjectInstanceNotKnown => CallError::Gone,
        _ => CallError::Failed(exception.clone()),
    }
}

/// A timer that needs no runtime of the author's. It is called off when the sender is dropped.
fn alarm(deadline: Option<Instant>) -> (oneshot::Sender<()>, Task<()>) {
    let (keep, dropped) = oneshot::channel();
    let task = Task::spawn(async move {
        match deadline {
            Some(deadline) => drop(tokio::time::timeout_at(deadline.into(), dropped).await),
            None => drop(dropped.await),
        }
        Ok(())
    });
    (keep, task)
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) => write!(f, "the owner has refused: {reason}"),
            Self::OwnObject => f.write_str("the object is the caller's own"),
            Self::NoOwner => f.write_str("no owner of the object was found"),
            Self::Gone => f.write_str("the object is gone"),
            Self::OwnerLeft => f.write_str("the owner has left without an answer"),
            Self::TimedOut => {
                f.write_str("no answer came in time; does the owner `serve` this call?")
            }
            Self::Failed(exception) => exception.fmt(f),
        }
    }
}

impl std::error::Error for CallError {}
