//! The callbacks that a federate is not ready for.
//!
//! A newer value takes the older one out and goes to the tail. So collapsing only ever drops
//! values, and what is left keeps the order in which it was sent.

use std::collections::{BTreeMap, hash_map};

use bytes::Bytes;
use muster_proto::{
    batch,
    v1::{Callback, InteractionsMissed, ReflectAttributeValues, callback::Kind},
};
use prost::Message;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::item::Item;

const RUN_BYTES: usize = 32 << 10;
/// What an entry takes beside its content, roughly, so that tiny ones are not free.
const ENTRY_BYTES: usize = 128;

type Position = u64;

#[derive(Default)]
pub struct Backlog {
    entries: BTreeMap<Position, Entry>,
    next_position: Position,
    collapsible: FxHashMap<u64, Collapsible>,
    /// The gap that the next missed interaction widens.
    open_gap: Option<Position>,
    size: Size,
}

/// The updates of one object that a newer update may replace.
struct Collapsible {
    epoch: u64,
    positions: SmallVec<[Position; 2]>,
}

enum Entry {
    /// Small numbered callbacks, back to back.
    Run {
        framed: Vec<u8>,
        read: usize,
    },
    Single {
        stored: Stored,
        numbered: bool,
    },
    Update {
        stored: Stored,
        object: u64,
        attributes: SmallVec<[u32; 4]>,
    },
    Gap {
        missed: u64,
    },
}

struct Stored {
    framed: Bytes,
    shared: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub total: usize,
    /// Of callbacks that must arrive.
    pub numbered: usize,
    /// Of what other backlogs hold too.
    pub shared: usize,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn push_numbered(&mut self, item: &Item<'_>) {
        match &item.callback.kind {
            Some(Kind::DiscoverObjectInstance(it)) => self.stop_collapsing(it.object),
            Some(Kind::RemoveObjectInstance(it)) => self.stop_collapsing(it.object),
            _ => {}
        }
        if item.shared().is_some() {
            self.push(Entry::Single { stored: Stored::of(item), numbered: true });
        } else if let Some(Entry::Run { framed, .. }) = self.entries.values_mut().next_back()
            && framed.len() + item.framed().len() <= RUN_BYTES
        {
            framed.extend_from_slice(item.framed());
            self.size.total += item.framed().len();
            self.size.numbered += item.framed().len();
        } else {
            self.push(Entry::Run { framed: item.framed().to_vec(), read: 0 });
        }
    }

    pub fn push_update(&mut self, item: &Item<'_>, update: &ReflectAttributeValues) {
        let mut attributes: SmallVec<_> = update.values.iter().map(|value| value.handle).collect();
        attributes.sort_unstable();
        let mut positions = match self.collapsible.remove(&update.object) {
            Some(earlier) if earlier.epoch == update.epoch => earlier.positions,
            _ => SmallVec::new(),
        };
        positions.retain(|position| self.supersede(*position, &attributes));
        let object = update.object;
        positions.push(self.push(Entry::Update { stored: Stored::of(item), object, attributes }));
        self.collapsible.insert(object, Collapsible { epoch: update.epoch, positions });
    }

    pub fn push_interaction(&mut self, item: &Item<'_>) {
        self.open_gap = None;
        self.push(Entry::Single { stored: Stored::of(item), numbered: false });
    }

    pub fn miss_interaction(&mut self) {
        match self.open_gap.and_then(|position| self.entries.get_mut(&position)) {
            Some(Entry::Gap { missed }) => *missed += 1,
            _ => self.open_gap = Some(self.push(Entry::Gap { missed: 1 })),
        }
    }

    /// Appends the oldest callback to `out`. Returns its cost, and whether it is numbered.
    pub fn pop_into(&mut self, out: &mut Vec<u8>) -> Option<(usize, bool)> {
        let mut first = self.entries.first_entry()?;
        let position = *first.key();
        let popped = match first.get_mut() {
            Entry::Run { framed, read } => {
                let (cost, length) = copy_item(&framed[*read..], out);
                *read += length;
                if *read < framed.len() {
                    return Some((cost, true));
                }
                (cost, true)
            }
            Entry::Single { stored, numbered } => (copy_item(&stored.framed, out).0, *numbered),
            Entry::Update { stored, .. } => (copy_item(&stored.framed, out).0, false),
            Entry::Gap { missed } => {
                let kind = Some(Kind::InteractionsMissed(InteractionsMissed { count: *missed }));
                (batch::put_item(out, &Callback { kind }), false)
            }
        };
        self.retire(position);
        Some(popped)
    }

    pub fn begins_with_shared(&self) -> bool {
        self.entries.first_key_value().is_some_and(|(_, entry)| entry.size().shared > 0)
    }

    /// The oldest callback, if it is shared, with its cost and whether it is numbered.
    pub fn pop_shared(&mut self) -> Option<(Bytes, usize, bool)> {
        let (&position, entry) = self.entries.first_key_value()?;
        let (Entry::Single { stored, .. } | Entry::Update { stored, .. }) = entry else {
            return None;
        };
        let framed = stored.shared.then(|| stored.framed.clone())?;
        let (cost, numbered) = (measure(&framed).0, entry.size().numbered > 0);
        self.retire(position);
        Some((framed, cost, numbered))
    }

    /// Drops an entry that has been sent.
    fn retire(&mut self, position: Position) {
        if let Some(Entry::Update { object, .. }) = self.take(position)
            && let hash_map::Entry::Occupied(mut updates) = self.collapsible.entry(object)
        {
            updates.get_mut().positions.retain(|each| *each != position);
            if updates.get().positions.is_empty() {
                updates.remove();
            }
        }
    }

    fn stop_collapsing(&mut self, object: u64) {
        self.collapsible.remove(&object);
    }

    /// Takes the `newer` attributes out of an update. Returns whether anything is left of it.
    fn supersede(&mut self, position: Position, newer: &[u32]) -> bool {
        let is_stale = |attribute: &u32| newer.binary_search(attribute).is_ok();
        if let Some(Entry::Update { attributes, .. }) = self.entries.get(&position)
            && !attributes.is_empty()
            && !attributes.iter().any(is_stale)
        {
            return true;
        }
        let Some(Entry::Update { stored, object, mut attributes }) = self.take(position) else {
            return false;
        };
        attributes.retain(|attribute| !is_stale(attribute));
        if attributes.is_empty() {
            return false;
        }
        let stored = stored.without(is_stale);
        self.insert(position, Entry::Update { stored, object, attributes });
        true
    }

    fn push(&mut self, entry: Entry) -> Position {
        self.next_position += 1;
        self.insert(self.next_position, entry);
        self.next_position
    }

    fn insert(&mut self, position: Position, entry: Entry) {
        let size = entry.size();
        self.size.total += size.total;
        self.size.numbered += size.numbered;
        self.size.shared += size.shared;
        self.entries.insert(position, entry);
    }

    fn take(&mut self, position: Position) -> Option<Entry> {
        let entry = self.entries.remove(&position)?;
        let size = entry.size();
        self.size.total -= size.total;
        self.size.numbered -= size.numbered;
        self.size.shared -= size.shared;
        Some(entry)
    }
}

impl Entry {
    fn size(&self) -> Size {
        let (content, numbered, shared) = match self {
            Self::Run { framed, .. } => (framed.len(), true, false),
            Self::Single { stored, numbered } => (stored.framed.len(), *numbered, stored.shared),
            Self::Update { stored, .. } => (stored.framed.len(), false, stored.shared),
            Self::Gap { .. } => (0, false, false),
        };
        let total = content + ENTRY_BYTES;
        Size {
            total,
            numbered: if numbered { total } else { 0 },
            shared: if shared { content } else { 0 },
        }
    }
}

impl Stored {
    fn of(item: &Item<'_>) -> Self {
        match item.shared() {
            Some(framed) => Self { framed: framed.clone(), shared: true },
            None => Self { framed: Bytes::copy_from_slice(item.framed()), shared: false },
        }
    }

    /// This update, less some of its attributes.
    fn without(self, is_stale: impl Fn(&u32) -> bool) -> Self {
        let (cost, length) = measure(&self.framed);
        let mut callback =
            Callback::decode(self.framed.slice(length - cost..)).expect("we encoded it");
        if let Some(Kind::ReflectAttributeValues(update)) = &mut callback.kind {
            update.values.retain(|value| !is_stale(&value.handle));
        }
        let mut framed = Vec::new();
        batch::put_item(&mut framed, &callback);
        Self { framed: framed.into(), shared: false }
    }
}

/// The cost of the first item in `framed`, and its length there: a key byte, a size, the content.
fn measure(framed: &[u8]) -> (usize, usize) {
    let cost = prost::decode_length_delimiter(&framed[1..]).expect("we framed it");
    (cost, 1 + prost::length_delimiter_len(cost) + cost)
}

fn copy_item(framed: &[u8], out: &mut Vec<u8>) -> (usize, usize) {
    let (cost, length) = measure(framed);
    out.extend_from_slice(&framed[..length]);
    (cost, length)
}
