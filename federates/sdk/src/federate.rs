//! A joined federate, and the reading of its events. Its calls are under `services/`.

use std::{
    fmt, future, mem,
    sync::Arc,
    task::{Poll, Waker, ready},
    time::{Duration, Instant},
};

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::InvalidLogicalTime,
    FederateHandle,
    v1::{self, call::Service},
};

use crate::{
    AttributeSet, Attributes, Dynamic, Event, Pending, TimeType, Typing,
    blocking::{block_reading, block_until},
    link::{Delivery, Effect, Link, no_effect},
    pending::FromAnswer,
    reader::Reader,
    typing::Binding,
};

pub type SendingTime = Option<Box<v1::SendingTime>>;

/// One member of a federation.
///
/// Calls leave in the order in which they are made, and none blocks. To leave cleanly,
/// [`resign`](Self::resign). A federate that is only dropped counts as lost.
pub struct Federate<M: Typing = Dynamic> {
    pub(crate) account: Option<String>,
    pub(crate) binding: Binding,
    pub(crate) link: Arc<Link>,
    pub(crate) reader: Reader<M>,
    time_type: TimeType,
    manual_saves: bool,
    next_tag: Bytes,
    pub(crate) next_time: SendingTime,
    told_of_loss: bool,
}

impl<M: Typing> Federate<M> {
    pub(crate) fn new(
        link: Arc<Link>,
        binding: Binding,
        reader: Reader<M>,
        time_type: TimeType,
        manual_saves: bool,
    ) -> Self {
        let (next_tag, next_time, told_of_loss) = Default::default();
        Self {
            account: None,
            binding,
            link,
            reader,
            time_type,
            manual_saves,
            next_tag,
            next_time,
            told_of_loss,
        }
    }

    /// What the others know this federate by. A restore gives it the handle that it was saved with.
    pub fn handle(&self) -> FederateHandle {
        self.reader.standing.handle
    }

    /// The name that it joined under, or after a restore, that it was saved under.
    pub fn name(&self) -> &str {
        &self.reader.standing.name
    }

    /// The account that it has logged in to.
    pub fn account(&self) -> Option<&str> {
        self.account.as_deref()
    }

    /// The type of the federation's logical time.
    pub fn time_type(&self) -> TimeType {
        self.time_type
    }

    /// The federation's merged model, in which names and handles are looked up.
    #[doc(alias = "getObjectClassHandle", alias = "getObjectClassName")]
    #[doc(alias = "getAttributeHandle", alias = "getAttributeName")]
    #[doc(alias = "getInteractionClassHandle", alias = "getInteractionClassName")]
    #[doc(alias = "getParameterHandle", alias = "getParameterName")]
    #[doc(alias = "getTransportationTypeHandle", alias = "getTransportationTypeName")]
    #[doc(alias = "getDimensionHandle", alias = "getDimensionName")]
    #[doc(alias = "getDimensionUpperBound", alias = "getUpdateRateValue")]
    #[doc(alias = "getAvailableDimensionsForObjectClass")]
    #[doc(alias = "getAvailableDimensionsForInteractionClass")]
    pub fn model(&self) -> &Model {
        &self.binding.model
    }

    /// The handles of some attributes, to compare with those in an event.
    pub fn attributes(&self, attributes: impl Attributes<M>) -> Result<AttributeSet, Exception> {
        attributes.resolve(&self.binding)
    }

    /// The events that have arrived. It never blocks, and it ends however fast more arrive.
    /// It never ends within a unit. A [`Restored`](Event::Restored) is kept for the start of the next
    /// `poll`, and with [`manual_saves`](crate::Builder::manual_saves), so is a
    /// [`SaveInitiated`](Event::SaveInitiated).
    #[doc(alias = "evokeMultipleCallbacks")]
    pub fn poll(&mut self) -> Vec<Event<M>> {
        let mut events = Vec::new();
        self.read_into(&mut events);
        if self.reader.has_queued() {
            return events;
        }
        match self.take_arrivals(None) {
            Poll::Ready(Ok(())) => self.read_into(&mut events),
            Poll::Ready(Err(reason)) => {
                let resigned = self.link.with(|state| state.has_resigned());
                if !resigned && !mem::replace(&mut self.told_of_loss, true) {
                    events.push(Event::ConnectionLost { reason });
                }
            }
            Poll::Pending => {}
        }
        events
    }

    /// The same, but the loss of the RTI is an error, in place of that poll's events.
    pub fn poll_checked(&mut self) -> Result<Vec<Event<M>>, Exception> {
        let mut events = self.poll();
        match events.pop() {
            Some(Event::ConnectionLost { reason }) => Err(reason),
            last => {
                events.extend(last);
                Ok(events)
            }
        }
    }

    /// The next event, or after the last one, why the link has ended. Safe in a `select!`.
    #[doc(alias = "evokeCallback")]
    pub async fn next(&mut self) -> Result<Event<M>, Exception> {
        future::poll_fn(|context| {
            loop {
                match self.read() {
                    Some(event) => return Poll::Ready(Ok(event)),
                    None => ready!(self.take_arrivals(Some(context.waker())))?,
                }
            }
        })
        .await
    }

    /// Blocks this thread for the [`next`](Self::next) event.
    pub fn wait(&mut self) -> Result<Event<M>, Exception> {
        self.read().map_or_else(|| block_reading(Some(&self.link.clone()), self.next()), Ok)
    }

    /// Blocks this thread for the [`next`](Self::next) event, or until the time is up.
    pub fn wait_for(&mut self, timeout: Duration) -> Result<Option<Event<M>>, Exception> {
        let (link, deadline) = (self.link.clone(), Instant::now().checked_add(timeout));
        block_until(Some(&link), deadline, self.next()).transpose()
    }

    /// Done when the RTI has dealt with every earlier call, and what they caused here has arrived.
    pub fn flush(&mut self) -> Pending<()> {
        self.ask(|_, _| Ok(no_effect()))
    }

    /// Gives the next call a tag, which reaches the others with the events that it causes.
    pub fn tagged(&mut self, tag: impl Into<Bytes>) -> &mut Self {
        self.next_tag = tag.into();
        self
    }

    /// Makes the call that `build` builds from the binding and the tag.
    pub(crate) fn ask<T: FromAnswer>(
        &mut self,
        build: impl FnOnce(&Binding, Bytes) -> Result<Service, Exception>,
    ) -> Pending<T> {
        self.ask_with_effect(|binding, tag| Ok((build(binding, tag)?, Effect::None)))
    }

    pub(crate) fn ask_plainly<T: FromAnswer>(
        &mut self,
        service: fn(v1::Nothing) -> Service,
    ) -> Pending<T> {
        self.ask(|_, _| Ok(service(v1::Nothing {})))
    }

    pub(crate) fn ask_with_effect<T: FromAnswer>(
        &mut self,
        build: impl FnOnce(&Binding, Bytes) -> Result<(Service, Effect), Exception>,
    ) -> Pending<T> {
        let tag = mem::take(&mut self.next_tag);
        let call = match self.next_time.take() {
            None => build(&self.binding, tag),
            Some(_) => Err(Exception::new(
                InvalidLogicalTime,
                "`at` and `retractable` are for an update, an interaction or a deletion",
            )),
        };
        let call =
            call.and_then(|(service, effect)| self.link.with(|state| state.ask(service, effect)));
        Pending::asked(&self.link, call)
    }

    /// Sends an update or an interaction. `build` also tells how the model says that it travels.
    pub(crate) fn tell(
        &mut self,
        build: impl FnOnce(&Binding, Bytes, SendingTime) -> Result<(Service, Delivery), Exception>,
    ) -> Pending<()> {
        let numbered = self.next_time.is_some() || self.reader.standing.may_differ_from_model;
        let call = build(&self.binding, mem::take(&mut self.next_tag), self.next_time.take())
            .and_then(|(service, delivery)| {
                self.link.with(|state| state.tell(service, delivery, numbered))
            });
        Pending::sent(&self.link, call)
    }

    fn read(&mut self) -> Option<Event<M>> {
        let event = self.reader.next(&mut self.binding, &self.link);
        event.iter().for_each(|event| self.acknowledge(event));
        event
    }

    /// What the author does about earlier events must not be refused for a save, or land after a
    /// restore. So it stops before those.
    fn read_into(&mut self, events: &mut Vec<Event<M>>) {
        while let Some(event) = self.reader.next(&mut self.binding, &self.link) {
            let begins_anew =
                self.begins_own_save(&event) || matches!(event, Event::Restored { .. });
            if begins_anew && !events.is_empty() {
                return self.reader.put_back(event);
            }
            self.acknowledge(&event);
            events.push(event);
        }
    }

    fn acknowledge(&self, event: &Event<M>) {
        if self.begins_own_save(event) {
            self.link.with(|state| state.send_internal(Service::AcknowledgeSave(v1::Nothing {})));
        } else if matches!(event, Event::Restored { .. }) {
            self.link.with(|state| state.note_restore_read());
        }
    }

    fn begins_own_save(&self, event: &Event<M>) -> bool {
        self.manual_saves && matches!(event, Event::SaveInitiated { .. })
    }

    fn take_arrivals(&mut self, waker: Option<&Waker>) -> Poll<Result<(), Exception>> {
        self.link.with(|state| state.poll_arrivals(&mut self.reader.arrivals, waker))
    }
}

impl<M: Typing> Drop for Federate<M> {
    fn drop(&mut self) {
        self.link.with(|state| state.abandon());
    }
}

impl<M: Typing> fmt::Debug for Federate<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Federate").field("name", &self.name()).finish_non_exhaustive()
    }
}
