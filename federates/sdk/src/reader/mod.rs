//! Turns what has arrived into events, on the author's thread and only when asked.

mod callbacks;
mod objects;
mod sieve;

use std::{collections::VecDeque, vec};

use muster_fom::{Model, ObjectClassHandle};
use muster_proto::{
    Exception,
    ExceptionKind::MalformedMessage,
    FederateHandle, ObjectHandle,
    batch::{Part, Parts},
    shortcut,
    v1::{self, Callback, call::Service, callback::Kind},
};
use prost::DecodeError;
use rustc_hash::FxHashMap;

use self::{objects::class_of, sieve::Sieve};
use crate::{
    Answer, CallId, Event, Time, TransferCause, Typing,
    link::{Arrival, Arrivals, Link},
    typing::Binding,
};

/// What a federate knows of itself, as of the events that its author has read.
pub struct Standing {
    pub handle: FederateHandle,
    pub name: String,
    pub last_retraction: u64,
    /// Whether what the model calls best-effort may have been made reliable.
    pub may_differ_from_model: bool,
}

type Discovered = FxHashMap<ObjectHandle, ObjectClassHandle>;

pub struct Reader<M: Typing> {
    pub standing: Standing,
    /// Taken from the link in one go, so that an event costs no lock.
    pub arrivals: Arrivals,
    callbacks: Parts,
    /// The rest of a unit.
    queued: VecDeque<Event<M>>,
    discovered: Discovered,
    /// Present if the link may get datagrams.
    pub sieve: Option<Sieve>,
    /// What it has let through of the last one.
    sifted: vec::IntoIter<Kind>,
}

impl<M: Typing> Reader<M> {
    pub fn new(handle: FederateHandle, name: String, takes_datagrams: bool) -> Self {
        let standing = Standing { handle, name, last_retraction: 0, may_differ_from_model: false };
        let (arrivals, callbacks, queued, discovered, sifted) = Default::default();
        let sieve = takes_datagrams.then(Sieve::default);
        Self { standing, arrivals, callbacks, queued, discovered, sieve, sifted }
    }

    pub fn put_back(&mut self, event: Event<M>) {
        self.queued.push_front(event);
    }

    pub fn has_queued(&self) -> bool {
        !self.queued.is_empty()
    }

    /// The next event among the arrivals already taken.
    pub fn next(&mut self, binding: &mut Binding, link: &Link) -> Option<Event<M>> {
        if self.has_queued() {
            return self.next_queued(link);
        }
        loop {
            while let Some(callback) = self.next_callback(link) {
                let event = match callback {
                    Ok(Kind::Together(unit)) => self.queue(unit.callbacks, binding, link),
                    Ok(change @ Kind::OwnerChanged(_)) => {
                        self.queue([Callback { kind: Some(change) }], binding, link)
                    }
                    Ok(kind) => self.event(kind, binding, link),
                    Err(error) => Some(undecodable(None, Exception::new(MalformedMessage, error))),
                };
                if event.is_some() {
                    return event;
                }
            }
            match self.arrivals.pop_front()?.1 {
                Arrival::Callbacks(callbacks) => self.callbacks = Parts::of(callbacks),
                Arrival::Forgotten(object) => _ = self.forget(object),
                Arrival::Fence(fence) => self.sieve.iter_mut().for_each(|it| it.close_fence(fence)),
                Arrival::Datagram { peer, content } => {
                    if let Some(sieve) = &mut self.sieve {
                        let knows = knows(&self.discovered, link);
                        self.sifted = sieve.sift_datagram(peer, content, &knows).into_iter();
                    }
                }
                Arrival::Outcome { call, outcome: Ok(outcome) } => {
                    return Some(Event::Answered {
                        call: CallId(call),
                        answer: Answer::read(outcome),
                    });
                }
                Arrival::Outcome { call, outcome: Err(exception) } => {
                    return Some(Event::Refused { call: CallId(call), exception });
                }
            }
        }
    }

    #[inline(always)]
    fn next_callback(&mut self, link: &Link) -> Option<Result<Kind, DecodeError>> {
        if let Some(callback) = self.sifted.next() {
            return Some(Ok(callback));
        }
        loop {
            let Ok(Part::Item(encoded)) = self.callbacks.next()? else { continue };
            let mut callback = match shortcut::read_callback(&encoded) {
                Ok(Callback { kind: Some(callback) }) => callback,
                Ok(Callback { kind: None }) => continue,
                Err(error) => return Some(Err(error)),
            };
            let knows = knows(&self.discovered, link);
            if self.sieve.as_mut().is_none_or(|it| it.sift_streamed(&mut callback, &knows)) {
                return Some(Ok(callback));
            }
        }
    }

    /// Turns a unit into its events, and gives the first.
    fn queue(
        &mut self,
        unit: impl IntoIterator<Item = Callback>,
        binding: &mut Binding,
        link: &Link,
    ) -> Option<Event<M>> {
        for kind in unit.into_iter().filter_map(|callback| callback.kind) {
            let event = self.event(kind, binding, link);
            self.queued.extend(event);
        }
        // Only now is it known which event is the last: some callbacks give none.
        let flags = self.queued.iter_mut().rev().filter_map(|event| match event {
            Event::Reflected { more, .. }
            | Event::OwnershipAcquired { more, .. }
            | Event::OwnershipLost { more, .. } => Some(more),
            _ => None,
        });
        flags.skip(1).for_each(|more| *more = true);
        self.next_queued(link)
    }

    /// Until the author has read of a loss, the RTI must go on refusing its writes as late.
    fn next_queued(&mut self, link: &Link) -> Option<Event<M>> {
        let event = self.queued.pop_front()?;
        if let Event::OwnershipLost { object, attributes, .. } = &event {
            link.with(|state| state.forget_lost(*object, attributes));
        }
        if let Event::OwnershipLost { object, cause: TransferCause::Taken, .. } = event {
            let acknowledgement = Service::AcknowledgeLoss(v1::Object { object: object.raw() });
            link.with(|state| state.send_internal(acknowledgement));
        }
        Some(event)
    }

    fn restored(&mut self, it: v1::FederationRestored, link: &Link) -> Option<Event<M>> {
        let standing = &mut self.standing;
        (standing.handle, standing.name) = (FederateHandle::from_raw(it.federate), it.name);
        standing.last_retraction = standing.last_retraction.max(it.retraction);
        standing.may_differ_from_model = it.changed_transportation;
        self.discovered.clear();
        link.with(|state| state.forget_all_registered());
        Some(Event::Restored { time: Time::read(it.time)?, advancing: it.advancing })
    }
}

fn knows(discovered: &Discovered, link: &Link) -> impl Fn(u64) -> bool {
    move |object| class_of(discovered, ObjectHandle::from_raw(object), link).is_some()
}

pub fn read_model(json: &[u8]) -> Result<Model, Exception> {
    Model::from_json(json).map_err(|error| {
        Exception::new(MalformedMessage, format!("the RTI's model could not be read: {error}"))
    })
}

fn undecodable<M: Typing>(object: Option<ObjectHandle>, exception: Exception) -> Event<M> {
    Event::Undecodable { object, exception }
}
