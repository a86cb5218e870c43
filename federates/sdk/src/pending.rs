//! A call that has been made, and its outcome.

use std::{
    fmt, mem,
    ops::Range,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker, ready},
};

use muster_fom::{DimensionHandle, ObjectClassHandle, ResignAction};
use muster_proto::{
    Exception,
    ExceptionKind::MalformedMessage,
    FederateHandle, ObjectHandle, RegionHandle,
    v1::{self, reply::Outcome},
};

use crate::{
    AttributeSet, Object, Time,
    blocking::block_reading,
    link::{Link, Ticket},
    services::read_resign_action,
};

/// Tells which call an [`Event::Answered`](crate::Event::Answered) or an
/// [`Event::Refused`](crate::Event::Refused) is about. All best-effort sends share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub(crate) u64);

/// What a call that succeeded gave back.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// Nothing.
    Done,
    /// The object that was registered, requested or looked up.
    Object(ObjectHandle),
    /// The federate that an object was handed to, or that was looked up.
    Federate(FederateHandle),
    /// Updates a second.
    Rate(f64),
    /// The region that was created.
    Region(RegionHandle),
    /// The attributes that were divested.
    Attributes(AttributeSet),
    /// Yes or no. For a deletion, yes means that it went in time-stamp order.
    Flag(bool),
    /// A region's range in one dimension.
    Range(Range<u64>),
    /// A region's dimensions.
    Dimensions(Vec<DimensionHandle>),
    /// The automatic resign directive.
    ResignAction(ResignAction),
    /// A time or a lookahead, unless it is undefined.
    Time(Option<Time>),
    /// The name of a federate or an object.
    Name(String),
    /// The class that an object is known by.
    Class(ObjectClassHandle),
}

/// A call that is on its way, whatever becomes of this value.
///
/// Await it, [`wait`](Self::wait) for it, or [`try_take`](Self::try_take) once a frame. If it is
/// dropped instead, its outcome arrives as an event.
///
/// An update or an interaction is done as soon as the RTI has room for it. If the RTI then refuses
/// it, that arrives as an [`Event::Refused`](crate::Event::Refused).
///
/// Waiting fails with `InboxFull` once 32 MiB of events are unread. An update or an interaction is
/// then not sent. Any other call stands, and its outcome arrives as an event.
///
#[doc = example!()]
/// let call = left.register(Ball::default()).id();
/// // In a later frame:
/// # left.flush().wait()?;
/// let is_answer = |event: &Event<Tong>| matches!(event, Event::Answered { call: it, .. } if *it == call);
/// assert!(left.poll().iter().any(is_answer));
/// # Ok::<(), Exception>(())
/// ```
pub struct Pending<T> {
    call: u64,
    stage: Stage,
    read: fn(Answer) -> Option<T>,
}

enum Stage {
    Sent,
    AwaitingCredit(Arc<Link>, Ticket),
    AwaitingAnswer(Arc<Link>),
    NeverSent(Arc<Link>, Exception),
    Taken,
}

impl<T> Pending<T> {
    /// What the events about this call will carry.
    pub fn id(&self) -> CallId {
        CallId(self.call)
    }

    /// Blocks this thread until the outcome is there.
    pub fn wait(mut self) -> Result<T, Exception> {
        self.try_take().unwrap_or_else(|| {
            let link = match &self.stage {
                Stage::AwaitingCredit(link, _) | Stage::AwaitingAnswer(link) => Some(link.clone()),
                Stage::Sent | Stage::NeverSent(..) | Stage::Taken => None,
            };
            block_reading(link.as_deref(), self)
        })
    }

    /// The outcome, once, if it is there.
    pub fn try_take(&mut self) -> Option<Result<T, Exception>> {
        match self.poll_outcome(None) {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending => None,
        }
    }

    fn poll_outcome(&mut self, waker: Option<&Waker>) -> Poll<Result<T, Exception>> {
        let answer = match &self.stage {
            Stage::Sent => Ok(Answer::Done),
            Stage::AwaitingCredit(link, ticket) => {
                ready!(link.with(|state| state.poll_credit((self.call, *ticket), waker)))
                    .map(|()| Answer::Done)
            }
            Stage::AwaitingAnswer(link) => {
                ready!(link.with(|state| state.poll_answer(self.call, waker))).map(Answer::read)
            }
            Stage::NeverSent(_, refusal) => Err(refusal.clone()),
            Stage::Taken => return Poll::Pending,
        };
        self.stage = Stage::Taken;
        let odd = || Exception::new(MalformedMessage, "the RTI's answer does not fit the call");
        Poll::Ready(answer.and_then(|answer| (self.read)(answer).ok_or_else(odd)))
    }
}

impl<T: FromAnswer> Pending<T> {
    pub(crate) fn asked(link: &Arc<Link>, call: Result<u64, Exception>) -> Self {
        match call {
            Ok(call) => Self::at(call, Stage::AwaitingAnswer(link.clone())),
            Err(refusal) => Self::never_sent(link, refusal),
        }
    }

    pub(crate) fn sent(link: &Arc<Link>, call: Result<(u64, Option<Ticket>), Exception>) -> Self {
        match call {
            Ok((call, None)) => Self::at(call, Stage::Sent),
            Ok((call, Some(ticket))) => Self::at(call, Stage::AwaitingCredit(link.clone(), ticket)),
            Err(refusal) => Self::never_sent(link, refusal),
        }
    }

    fn never_sent(link: &Arc<Link>, refusal: Exception) -> Self {
        // Far above any number on a link.
        static NEXT_ID: AtomicU64 = AtomicU64::new(1 << 63);
        Self::at(NEXT_ID.fetch_add(1, Relaxed), Stage::NeverSent(link.clone(), refusal))
    }

    fn at(call: u64, stage: Stage) -> Self {
        Self { call, stage, read: T::from_answer }
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T, Exception>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.poll_outcome(Some(context.waker()))
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        match mem::replace(&mut self.stage, Stage::Taken) {
            Stage::AwaitingAnswer(link) => link.with(|state| state.detach(self.call)),
            Stage::NeverSent(link, refusal) => link.with(|state| state.report(self.call, refusal)),
            Stage::Sent | Stage::AwaitingCredit(..) | Stage::Taken => {}
        }
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pending").field(&self.id()).finish()
    }
}

impl Answer {
    pub(crate) fn read(outcome: Option<Outcome>) -> Self {
        match outcome {
            Some(Outcome::Registered(it)) => Self::Object(ObjectHandle::from_raw(it.object)),
            Some(Outcome::Object(object)) => Self::Object(ObjectHandle::from_raw(object)),
            Some(Outcome::Federate(owner)) => Self::Federate(FederateHandle::from_raw(owner)),
            Some(Outcome::Rate(hertz)) => Self::Rate(hertz),
            Some(Outcome::Region(region)) => Self::Region(RegionHandle::from_raw(region)),
            Some(Outcome::Attributes(it)) => Self::Attributes(AttributeSet::read(it.handles)),
            Some(Outcome::Flag(flag)) => Self::Flag(flag),
            Some(Outcome::Range(range)) => Self::Range(range.lower..range.upper),
            Some(Outcome::Dimensions(it)) => {
                Self::Dimensions(it.handles.into_iter().map(DimensionHandle::from_raw).collect())
            }
            Some(Outcome::ResignAction(action)) => v1::ResignAction::try_from(action)
                .ok()
                .and_then(read_resign_action)
                .map_or(Self::Done, Self::ResignAction),
            Some(Outcome::Time(time)) => Self::Time(Time::read(time)),
            Some(Outcome::Name(name)) => Self::Name(name),
            Some(Outcome::Class(class)) => Self::Class(ObjectClassHandle::from_raw(class)),
            // These answer no call of a joined federate.
            Some(Outcome::Exception(_) | Outcome::Joined(_))
            | Some(Outcome::Federations(_) | Outcome::Explanation(_) | Outcome::Resumed(_))
            | None => Self::Done,
        }
    }
}

pub trait FromAnswer: Sized {
    fn from_answer(answer: Answer) -> Option<Self>;
}

impl FromAnswer for () {
    fn from_answer(_: Answer) -> Option<Self> {
        Some(())
    }
}

impl<C> FromAnswer for Object<C> {
    fn from_answer(answer: Answer) -> Option<Self> {
        ObjectHandle::from_answer(answer).map(Self::from)
    }
}

impl FromAnswer for Time {
    fn from_answer(answer: Answer) -> Option<Self> {
        Option::from_answer(answer)?
    }
}

macro_rules! from_answer {
    ($($variant:ident($value:ty)),*) => {$(
        impl FromAnswer for $value {
            fn from_answer(answer: Answer) -> Option<Self> {
                if let Answer::$variant(value) = answer { Some(value) } else { None }
            }
        }
    )*};
}

from_answer!(
    Federate(FederateHandle),
    Rate(f64),
    Object(ObjectHandle),
    Region(RegionHandle),
    Attributes(AttributeSet),
    Flag(bool),
    Range(Range<u64>),
    Dimensions(Vec<DimensionHandle>),
    ResignAction(ResignAction),
    Time(Option<Time>),
    Name(String),
    Class(ObjectClassHandle)
);
