//! What a journal holds: the core's inputs, and the numbered callbacks that each link has been given.
//!
//! A replay could not give those callbacks again. Some carry best-effort values, which it lacks,
//! and an observer's depend on what had collapsed.

use std::{num::NonZeroU64, time::Duration};

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    v1::{JoinFederationExecution, Role},
};
use muster_rti_core::{Input, Principal};
use prost::encoding::encode_varint;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    access::User,
    cluster::encoding::{self, Wire},
    link::{Link, Terms},
};

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// The federation's clock at its end.
    pub(super) now: Duration,
    pub(super) entries: Vec<(Duration, Entry)>,
    /// Each once, however many links have it.
    pub(super) callbacks: Vec<Bytes>,
    pub(super) links: Vec<LinkState>,
    /// Where each of `callbacks` stands, by its address.
    #[serde(skip)]
    places: FxHashMap<usize, u32>,
}

/// Most stand for the input of the same name.
#[derive(Serialize, Deserialize)]
pub enum Entry {
    /// A snapshot begins with it.
    Image {
        core: Bytes,
        is_lasting: bool,
    },
    Linked(LinkTerms),
    Unlinked(FederateHandle),
    /// Its modules are merged again.
    Join(Box<Wire<JoinFederationExecution>>, Principal),
    /// Each is a `Call` without its number, after its length.
    Calls(FederateHandle, #[serde(with = "serde_bytes")] Vec<u8>),
    Lost(FederateHandle, String),
    Disconnected(FederateHandle),
    Resumed(FederateHandle),
    Followed(FederateHandle),
    /// So many times.
    Continue(FederateHandle, u32),
    Timer,
    SwitchClass(String, bool),
    Save(String),
    Restore(String),
    Written(Result<(), String>),
    Read(Result<Bytes, String>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LinkTerms {
    pub federate: FederateHandle,
    pub name: String,
    is_observer: bool,
    pub user: User,
    pub takes_json: bool,
    pub grace: Duration,
    pub bytes_per_second: Option<NonZeroU64>,
    pub secret: Uuid,
}

/// Records have many, so its fields go by their order.
#[derive(Serialize, Deserialize)]
pub(super) struct LinkState(
    pub FederateHandle,
    /// The numbers of its last call and its last attempt to resume, and whether it takes datagrams.
    pub (u64, u64, bool),
    /// The last callback that it has acknowledged, and the one that the new ones follow.
    pub (u64, u64),
    /// The new ones, as the start and the length of runs in the record's `callbacks`.
    pub Vec<(u32, u32)>,
    /// The notices that wait about each of these objects, in place of the earlier.
    pub Vec<(u64, Vec<Bytes>)>,
);

impl Record {
    pub fn of_image(core: Bytes, is_lasting: bool, now: Duration) -> Self {
        Self { entries: vec![(now, Entry::Image { core, is_lasting })], ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.links.is_empty()
    }

    pub fn add(&mut self, now: Duration, entry: Entry) {
        let last = self.entries.last_mut().filter(|it| it.0 == now).map(|it| &mut it.1);
        match (last, entry) {
            (Some(Entry::Calls(earlier, calls)), Entry::Calls(from, more)) if *earlier == from => {
                calls.extend_from_slice(&more);
            }
            (Some(Entry::Continue(earlier, steps)), Entry::Continue(to, more))
                if *earlier == to =>
            {
                *steps += more;
            }
            (_, entry) => self.entries.push((now, entry)),
        }
    }

    /// Adds what the journal lacks of a link, or else the `whole` of it.
    pub fn add_link(&mut self, federate: FederateHandle, link: &mut Link, whole: bool) {
        link.is_unwritten = false;
        let notices = link.outbox.take_unwritten_notices(whole);
        let Some(ledger) = link.outbox.ledger() else { return };
        if whole {
            ledger.count_none_as_written();
        }
        let acknowledged = ledger.acknowledged();
        let (after, callbacks) = ledger.take_unwritten();
        let mut runs: Vec<(u32, u32)> = Vec::new();
        for callback in callbacks {
            let next = runs.last().map(|(start, length)| start + length);
            let place = self.place_of(callback, next);
            match runs.last_mut() {
                Some((_, length)) if next == Some(place) => *length += 1,
                _ => runs.push((place, 1)),
            }
        }
        let calls = (link.last_call, link.attempt, link.datagrams.is_some());
        self.links.push(LinkState(federate, calls, (acknowledged, after), runs, notices));
    }

    pub fn encode(mut self, now: Duration) -> Bytes {
        self.now = now;
        encoding::encode(&self)
    }

    fn place_of(&mut self, callback: &Bytes, likely: Option<u32>) -> u32 {
        let is_there = |it: &u32| {
            self.callbacks.get(*it as usize).is_some_and(|it| it.as_ptr() == callback.as_ptr())
        };
        likely.filter(is_there).unwrap_or_else(|| {
            *self.places.entry(callback.as_ptr().addr()).or_insert_with(|| {
                self.callbacks.push(callback.clone());
                self.callbacks.len() as u32 - 1
            })
        })
    }
}

impl Entry {
    /// `None` for what concerns direct paths, which no other node takes over.
    pub fn of(input: &Input) -> Option<Self> {
        Some(match input {
            Input::Call { from, service } => {
                let length = service.encoded_len();
                let mut call = Vec::with_capacity(length + 4);
                encode_varint(length as u64, &mut call);
                service.encode(&mut call);
                Self::Calls(*from, call)
            }
            Input::Join { request, principal, .. } => {
                Self::Join(Box::new(Wire((**request).clone())), principal.clone())
            }
            Input::Lost { federate, reason } => Self::Lost(*federate, reason.clone()),
            Input::Disconnected { federate } => Self::Disconnected(*federate),
            Input::Resumed { federate } => Self::Resumed(*federate),
            Input::Followed { federate } => Self::Followed(*federate),
            Input::Continue { federate } => Self::Continue(*federate, 1),
            Input::Timer => Self::Timer,
            Input::SwitchClass { class, on } => Self::SwitchClass(class.clone(), *on),
            Input::Save { label } => Self::Save(label.clone()),
            Input::Restore { label } => Self::Restore(label.clone()),
            Input::Written(outcome) => Self::Written(outcome.clone()),
            Input::Read(outcome) => Self::Read(outcome.clone()),
            Input::Datagrams { .. } | Input::PathFailed { .. } => return None,
            unknown => unreachable!("the journal has no entry for {unknown:?}"),
        })
    }

    /// For those that stand for one input, and need no federation to be read.
    pub fn into_input(self) -> Option<Input> {
        Some(match self {
            Self::Lost(federate, reason) => Input::Lost { federate, reason },
            Self::Disconnected(federate) => Input::Disconnected { federate },
            Self::Resumed(federate) => Input::Resumed { federate },
            Self::Followed(federate) => Input::Followed { federate },
            Self::Timer => Input::Timer,
            Self::SwitchClass(class, on) => Input::SwitchClass { class, on },
            Self::Save(label) => Input::Save { label },
            Self::Restore(label) => Input::Restore { label },
            Self::Written(outcome) => Input::Written(outcome),
            Self::Read(outcome) => Input::Read(outcome),
            Self::Image { .. }
            | Self::Linked(_)
            | Self::Unlinked(_)
            | Self::Join(..)
            | Self::Calls(..)
            | Self::Continue(..) => return None,
        })
    }
}

impl LinkTerms {
    pub fn of(federate: FederateHandle, terms: &Terms) -> Self {
        Self {
            federate,
            name: terms.name.clone(),
            is_observer: terms.role == Role::Observer,
            user: (*terms.user).clone(),
            takes_json: terms.takes_json,
            grace: terms.grace,
            bytes_per_second: terms.bytes_per_second,
            secret: terms.secret.value(),
        }
    }

    pub fn role(&self) -> Role {
        if self.is_observer { Role::Observer } else { Role::Participant }
    }
}
