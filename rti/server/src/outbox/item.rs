//! A callback, encoded once for all its receivers.

use std::{cell::OnceCell, mem, slice, sync::Arc};

use bytes::Bytes;
use muster_proto::{
    shortcut,
    v1::{Callback, Order, Origin, Role, Stamp, callback::Kind},
};

use super::notices::Notices;
use crate::budget::Budget;

/// From this size on, backlogs share an item instead of copying it.
const SHARED_FROM_BYTES: usize = 16 << 10;

pub struct Item<'a> {
    pub callback: Callback,
    /// What it costs in credit.
    pub cost: usize,
    for_participants: Treatment,
    for_observers: Treatment,
    storage: Storage<'a>,
    copy: OnceCell<Bytes>,
}

/// What a backlog may do with a callback. A unit gets the first that any of its members would.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Treatment {
    Numbered,
    /// Current values without a number. They keep their turn, since that is what paces their stream.
    Streamed,
    Collapsible,
    /// News of an object's scope or owners, which joins the object's slot.
    Notice,
    /// An interaction that is counted instead of kept once too much waits.
    Missable {
        best_effort: bool,
    },
}

/// Whether a callback gets a number as it goes into a batch, and so outlasts a connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    Unnumbered,
    Numbered,
    /// Numbered, and while it waits it counts toward withholding an observer's own credit.
    Withholding,
}

enum Storage<'a> {
    Scratch(&'a [u8]),
    Shared(Bytes),
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn encode(kind: Kind, scratch: &'a mut Vec<u8>, budget: &Arc<Budget>) -> Self {
        let for_participants = Treatment::of(&kind, Role::Participant);
        let for_observers = Treatment::of(&kind, Role::Observer);
        let callback = Callback { kind: Some(kind) };
        scratch.clear();
        let cost = shortcut::put_callback(scratch, &callback);
        let storage = match cost {
            ..SHARED_FROM_BYTES => Storage::Scratch(scratch),
            _ => Storage::Shared(budget.hold(mem::take(scratch))),
        };
        Self { callback, cost, for_participants, for_observers, storage, copy: OnceCell::new() }
    }

    pub fn treatment(&self, role: Role) -> Treatment {
        match role {
            Role::Participant => self.for_participants,
            Role::Observer => self.for_observers,
        }
    }

    pub fn is_unit(&self) -> bool {
        matches!(self.callback.kind, Some(Kind::Together(_)))
    }

    pub fn was_held_for_a_grant(&self) -> bool {
        self.members().filter_map(stamp).any(|it| it.received_order() == Order::Timestamp)
    }

    /// Whether it is all best-effort, and has just been sent.
    pub fn is_best_effort_news(&self) -> bool {
        self.members().all(|member| match member {
            Kind::ReflectAttributeValues(it) => it.best_effort && it.sequence != 0,
            Kind::ReceiveInteraction(it) => it.best_effort && it.stamp.is_none(),
            _ => false,
        })
    }

    pub fn is_unordered_interaction(&self) -> bool {
        matches!(&self.callback.kind, Some(Kind::ReceiveInteraction(it)) if it.sequence != 0)
    }

    /// The callbacks of a unit, or else the callback itself.
    pub fn members(&self) -> impl Iterator<Item = &Kind> {
        let members = match &self.callback.kind {
            Some(Kind::Together(unit)) => &unit.callbacks,
            _ => slice::from_ref(&self.callback),
        };
        members.iter().filter_map(|member| member.kind.as_ref())
    }

    /// The bytes that it takes in a batch.
    pub fn framed(&self) -> &[u8] {
        match &self.storage {
            Storage::Scratch(bytes) => bytes,
            Storage::Shared(bytes) => bytes,
        }
    }

    /// The same bytes to keep, at one address for all who ask.
    pub fn lasting(&self) -> Bytes {
        let copy = || self.copy.get_or_init(|| Bytes::copy_from_slice(self.framed()));
        self.shared().unwrap_or_else(copy).clone()
    }

    /// The same bytes, if they are already charged to the budget.
    pub fn shared(&self) -> Option<&Bytes> {
        match &self.storage {
            Storage::Scratch(_) => None,
            Storage::Shared(bytes) => Some(bytes),
        }
    }
}

impl Treatment {
    pub fn numbering(self) -> Numbering {
        match self {
            Self::Numbered => Numbering::Withholding,
            Self::Notice | Self::Missable { best_effort: false } => Numbering::Numbered,
            Self::Streamed | Self::Collapsible | Self::Missable { best_effort: true } => {
                Numbering::Unnumbered
            }
        }
    }

    fn of(callback: &Kind, role: Role) -> Self {
        let may_lose = |best_effort| best_effort || role == Role::Observer;
        match callback {
            // Its sender has been promised that it arrives before time passes it.
            _ if stamp(callback).is_some_and(|it| it.sent_order() == Order::Timestamp) => {
                Self::Numbered
            }
            Kind::ReflectAttributeValues(it) => match (it.origin(), may_lose(it.best_effort)) {
                (Origin::Thinned, _) | (Origin::Update, true) => Self::Collapsible,
                (Origin::Current, true) => Self::Streamed,
                (Origin::Update | Origin::Current, false) => Self::Numbered,
            },
            Kind::ReceiveInteraction(it) if may_lose(it.best_effort) => {
                Self::Missable { best_effort: it.best_effort }
            }
            Kind::Together(unit) => {
                let of_member = |member: &Callback| match &member.kind {
                    Some(it @ Kind::ReflectAttributeValues(_)) => Self::of(it, role),
                    _ => Self::Numbered,
                };
                unit.callbacks.iter().map(of_member).min().unwrap_or(Self::Numbered)
            }
            _ if role == Role::Observer && Notices::subject_of(callback).is_some() => Self::Notice,
            _ => Self::Numbered,
        }
    }
}

fn stamp(callback: &Kind) -> Option<&Stamp> {
    match callback {
        Kind::ReflectAttributeValues(it) => it.stamp.as_deref(),
        Kind::ReceiveInteraction(it) => it.stamp.as_deref(),
        Kind::RemoveObjectInstance(it) => it.stamp.as_ref(),
        _ => None,
    }
}
