//! Time management. `docs/time.md` has the rules.

use std::num::NonZeroU64;

use muster_proto::{
    Exception,
    ExceptionKind::InvalidMessageRetractionHandle,
    v1::{self, Advance, call::Service},
};

use crate::{Federate, Pending, Retraction, Time, Typing};

/// # Logical time
///
#[doc = example!()]
/// left.enable_regulation(1).wait()?;
/// right.enable_constraint();
/// right.subscribe_interaction(Point::CLASS).wait()?;
/// left.publish_interaction(Point::CLASS);
/// left.at(3).send(Point::default());
/// left.advance_to(10);
///
/// right.next_message(10);
/// loop {
///     if let Event::Granted { time, .. } = right.wait()? {
///         break assert_eq!(time, 3);
///     }
/// }
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Gives the next call a time: an update, an interaction or a deletion. Any other is refused.
    ///
    /// The message goes in time-stamp order if this federate regulates and its order says so.
    pub fn at(&mut self, time: impl Into<Time>) -> &mut Self {
        self.next_time.get_or_insert_default().time = Some(time.into().wire());
        self
    }

    /// Lets the next message, which is sent [`at`](Self::at) a time, be [retracted](Self::retract).
    #[must_use = "it takes this to retract the message"]
    pub fn retractable(&mut self) -> Retraction {
        let standing = &mut self.reader.standing;
        let number = NonZeroU64::MIN.saturating_add(standing.last_retraction);
        standing.last_retraction = number.get();
        self.next_time.get_or_insert_default().retraction = number.get();
        Retraction { producer: standing.handle, number }
    }

    /// Takes back a message for a time beyond this federate's own and its lookahead. Those that
    /// have it already get [`Retracted`](crate::Event::Retracted).
    pub fn retract(&mut self, message: Retraction) -> Pending<()> {
        let is_own = message.producer == self.handle();
        self.ask(|_, _| {
            if !is_own {
                let details = "another federate sent that message";
                return Err(Exception::new(InvalidMessageRetractionHandle, details));
            }
            Ok(Service::Retract(v1::Retraction { retraction: message.number.get(), producer: 0 }))
        })
    }

    /// Promises to send nothing for a time before its own plus `lookahead`, and holds constrained
    /// federates to that. [`RegulationEnabled`](crate::Event::RegulationEnabled) follows.
    #[doc(alias = "enableTimeRegulation")]
    pub fn enable_regulation(&mut self, lookahead: impl Into<Time>) -> Pending<()> {
        self.ask(|_, _| Ok(Service::EnableTimeRegulation(lookahead.into().wire())))
    }

    /// Holds no one back any more. What it sends from now on goes in receive order.
    #[doc(alias = "disableTimeRegulation")]
    pub fn disable_regulation(&mut self) -> Pending<()> {
        self.ask_plainly(Service::DisableTimeRegulation)
    }

    /// Asks for messages in the order of their times, and none in its past.
    /// [`ConstraintEnabled`](crate::Event::ConstraintEnabled) follows.
    #[doc(alias = "enableTimeConstrained")]
    pub fn enable_constraint(&mut self) -> Pending<()> {
        self.ask_plainly(Service::EnableTimeConstrained)
    }

    /// Gets messages as they come again, beginning with all that wait.
    #[doc(alias = "disableTimeConstrained")]
    pub fn disable_constraint(&mut self) -> Pending<()> {
        self.ask_plainly(Service::DisableTimeConstrained)
    }

    /// Asks for every message up to and at `time`, and then a [`Granted`](crate::Event::Granted).
    #[doc(alias = "timeAdvanceRequest")]
    pub fn advance_to(&mut self, time: impl Into<Time>) -> Pending<()> {
        self.advance(Advance::TimeAdvanceRequest, time.into())
    }

    /// The same, but more may still be sent and received for `time` itself.
    #[doc(alias = "timeAdvanceRequestAvailable")]
    pub fn advance_to_available(&mut self, time: impl Into<Time>) -> Pending<()> {
        self.advance(Advance::TimeAdvanceRequestAvailable, time.into())
    }

    /// Advances to the time of the next message, or to `limit` if that comes first.
    #[doc(alias = "nextMessageRequest")]
    pub fn next_message(&mut self, limit: impl Into<Time>) -> Pending<()> {
        self.advance(Advance::NextMessageRequest, limit.into())
    }

    /// The same, but more may still be sent and received for the granted time itself.
    #[doc(alias = "nextMessageRequestAvailable")]
    pub fn next_message_available(&mut self, limit: impl Into<Time>) -> Pending<()> {
        self.advance(Advance::NextMessageRequestAvailable, limit.into())
    }

    /// Takes all that waits, whatever its time, and advances towards `limit` as far as is safe now.
    #[doc(alias = "flushQueueRequest")]
    pub fn flush_queue(&mut self, limit: impl Into<Time>) -> Pending<()> {
        self.advance(Advance::FlushQueueRequest, limit.into())
    }

    /// Lets messages in receive order reach a constrained federate between its advances too.
    #[doc(alias = "enableAsynchronousDelivery")]
    pub fn enable_asynchronous_delivery(&mut self) -> Pending<()> {
        self.ask_plainly(Service::EnableAsynchronousDelivery)
    }

    /// Makes them wait for its next advance again.
    #[doc(alias = "disableAsynchronousDelivery")]
    pub fn disable_asynchronous_delivery(&mut self) -> Pending<()> {
        self.ask_plainly(Service::DisableAsynchronousDelivery)
    }

    /// The time that it was last granted.
    #[doc(alias = "queryLogicalTime")]
    pub fn logical_time(&mut self) -> Pending<Time> {
        self.ask_plainly(Service::QueryLogicalTime)
    }

    /// The earliest time that it could still be sent a message for. None if no other regulates.
    #[doc(alias = "queryGALT")]
    pub fn galt(&mut self) -> Pending<Option<Time>> {
        self.ask_plainly(Service::QueryGalt)
    }

    /// The earlier of [`galt`](Self::galt) and the time of the first message that waits for it.
    #[doc(alias = "queryLITS")]
    pub fn lits(&mut self) -> Pending<Option<Time>> {
        self.ask_plainly(Service::QueryLits)
    }

    /// The lookahead that holds now.
    #[doc(alias = "queryLookahead")]
    pub fn lookahead(&mut self) -> Pending<Time> {
        self.ask_plainly(Service::QueryLookahead)
    }

    /// A longer lookahead holds at once, and a shorter one by degrees as the federate advances.
    #[doc(alias = "modifyLookahead")]
    pub fn set_lookahead(&mut self, lookahead: impl Into<Time>) -> Pending<()> {
        self.ask(|_, _| Ok(Service::ModifyLookahead(lookahead.into().wire())))
    }

    fn advance(&mut self, kind: Advance, time: Time) -> Pending<()> {
        let call = v1::AdvanceTime { kind: kind.into(), time: Some(time.wire()) };
        self.ask(|_, _| Ok(Service::AdvanceTime(call)))
    }
}
