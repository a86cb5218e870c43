//! The lane of a backlog in which values collapse. It leaves by age, when nothing else waits.
//!
//! A slot keeps the place of its oldest value, so an object that changes often is not put back.
//! To seal a slot is to move it to the ordered lane, where nothing overtakes or replaces it.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use bytes::Bytes;
use muster_proto::v1::{Role, callback::Kind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    item::{Item, Numbering},
    notices::Notices,
    ordered::OrderedLane,
    slot::{Change, Slot},
    stored::{ENTRY_BYTES, Size, Stored},
};

/// As many as can be linked. Only objects that change their links can make a slot outgrow it.
const UNIT_OBJECTS: usize = 64;
/// A unit has to fit in a batch.
const UNIT_BYTES: usize = 32 << 20;

type Place = u64;
type Places = SmallVec<[Place; 2]>;

#[derive(Default)]
pub struct ValueLane {
    is_observers: bool,
    entries: BTreeMap<Place, Entry>,
    last_place: Place,
    slot_of: FxHashMap<u64, Place>,
    /// The gap that the next missed interaction widens.
    open_gap: Option<Place>,
    size: Size,
    interaction_bytes: usize,
    /// How many reflections have replaced values that waited.
    pub collapsed: u64,
    /// Present beside a ledger: the objects whose notices the journal does not have as they are.
    pub unwritten: Option<BTreeSet<u64>>,
}

enum Entry {
    Slot(Slot),
    Interaction(Stored),
    Gap { missed: u64 },
}

impl ValueLane {
    pub fn new(role: Role) -> Self {
        Self { is_observers: role == Role::Observer, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn interaction_bytes(&self) -> usize {
        self.interaction_bytes
    }

    /// Takes in a reflection, or a unit of them.
    pub fn collapse(&mut self, item: &Item<'_>, ordered: &mut OrderedLane) {
        let changes = Change::all_in(item);
        let mut places = match self.is_observers {
            true => self.places_of(&changes),
            false => self.places_in_epoch(&changes, ordered),
        };
        if self.would_outgrow(&places, item, &changes) {
            places.drain(..).for_each(|place| self.seal(place, ordered));
        }
        self.count_collapse(&places, &changes);
        let place = match places.first() {
            Some(&stalest) => stalest,
            None => self.push(Entry::Slot(Slot::default())),
        };
        for &other in places.iter().skip(1) {
            if let Some(Entry::Slot(other)) = self.take(other) {
                self.slot_of.extend(other.objects().map(|object| (object, place)));
                self.change_slot(place, |slot| slot.merge(other));
            }
        }
        for change in &changes {
            self.slot_of.insert(change.object, place);
        }
        self.change_slot(place, |slot| slot.collapse(item, changes));
    }

    pub fn push_notice(&mut self, notice: &Kind) {
        let Some(object) = Notices::subject_of(notice) else { return };
        self.unwritten.iter_mut().for_each(|all| _ = all.insert(object));
        let place = match self.slot_of.get(&object) {
            Some(&place) => place,
            None => self.push(Entry::Slot(Slot::default())),
        };
        self.slot_of.insert(object, place);
        self.change_slot(place, |slot| slot.add_notice(object, notice));
        if self.slot(place).is_empty() {
            self.take(place);
        }
    }

    /// What waits about each object whose notices have changed, or about all that have any.
    pub fn take_unwritten(&mut self, takes_all: bool) -> Vec<(u64, Vec<Bytes>)> {
        let changed = self.unwritten.as_mut().map(mem::take).unwrap_or_default();
        let objects = if takes_all { self.slot_of.keys().copied().collect() } else { changed };
        let of_object = |object| {
            let slot = self.slot_of.get(&object).map(|&place| self.slot(place));
            let notices = slot.into_iter().flat_map(Slot::notices).filter(|it| it.object == object);
            let told = notices.flat_map(|it| it.before_values().chain(it.clone().after_values()));
            (object, Vec::from_iter(told.map(|it| Stored::of_kind(it).framed)))
        };
        objects.into_iter().map(of_object).filter(|it| !(takes_all && it.1.is_empty())).collect()
    }

    /// Sees to it that no older value or notice follows the reflections in an item of the ordered
    /// lane.
    pub fn give_way_to(&mut self, item: &Item<'_>, ordered: &mut OrderedLane) {
        let changes = Change::all_in(item);
        let places = self.places_in_epoch(&changes, ordered);
        self.count_collapse(&places, &changes);
        for place in places {
            let slot = self.slot(place);
            if slot.has_notices() {
                let may_strip = !slot.is_unit() || slot.is_replaced_by(&changes);
                let Some(Entry::Slot(mut slot)) = self.take(place) else { continue };
                if may_strip {
                    slot.strip(&changes);
                }
                slot.move_to(ordered);
            } else if slot.is_replaced_by(&changes) {
                self.take(place);
            } else if !slot.is_unit() {
                self.change_slot(place, |slot| slot.strip(&changes));
            } else if slot.is_touched_by(&changes) {
                // Stripping it would leave the rest of its frame behind.
                self.seal(place, ordered);
            }
        }
    }

    pub fn push_interaction(&mut self, item: &Item<'_>) {
        let stored = Stored::of(item);
        self.open_gap = None;
        self.interaction_bytes += stored.size().total;
        self.push(Entry::Interaction(stored));
    }

    pub fn miss_interaction(&mut self) {
        match self.open_gap.and_then(|place| self.entries.get_mut(&place)) {
            Some(Entry::Gap { missed }) => *missed += 1,
            _ => self.open_gap = Some(self.push(Entry::Gap { missed: 1 })),
        }
    }

    pub fn seal_stalest(&mut self, ordered: &mut OrderedLane) {
        if let Some((&place, _)) = self.entries.first_key_value() {
            self.seal(place, ordered);
        }
    }

    pub fn seal_object(&mut self, object: u64, ordered: &mut OrderedLane) {
        if let Some(&place) = self.slot_of.get(&object) {
            self.seal(place, ordered);
        }
    }

    pub fn seal_notices(&mut self, object: u64, ordered: &mut OrderedLane) {
        if self.slot_of.get(&object).is_some_and(|&place| self.slot(place).has_notices()) {
            self.seal_object(object, ordered);
        }
    }

    pub fn seal_where(&mut self, chooses: impl Fn(&Slot) -> bool, ordered: &mut OrderedLane) {
        let is_chosen = |it: &Entry| matches!(it, Entry::Slot(slot) if chooses(slot));
        let chosen = self.entries.iter().filter(|(_, entry)| is_chosen(entry));
        for place in chosen.map(|(&place, _)| place).collect::<Vec<_>>() {
            self.seal(place, ordered);
        }
    }

    pub fn seal_all(&mut self, ordered: &mut OrderedLane) {
        while !self.is_empty() {
            self.seal_stalest(ordered);
        }
    }

    fn count_collapse(&mut self, places: &[Place], changes: &[Change]) {
        self.collapsed += u64::from(places.iter().any(|it| self.slot(*it).is_touched_by(changes)));
    }

    fn seal(&mut self, place: Place, ordered: &mut OrderedLane) {
        match self.take(place) {
            Some(Entry::Slot(slot)) => slot.move_to(ordered),
            Some(Entry::Interaction(stored)) => ordered.push_stored(stored, Numbering::Unnumbered),
            Some(Entry::Gap { missed }) => {
                let numbering =
                    if self.is_observers { Numbering::Numbered } else { Numbering::Unnumbered };
                ordered.push_stored(Stored::gap(missed), numbering);
            }
            None => {}
        }
    }

    /// The slots that `changes` concern, the stalest first.
    fn places_of(&self, changes: &[Change]) -> Places {
        let mut places: Places =
            changes.iter().filter_map(|change| self.slot_of.get(&change.object)).copied().collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The same, after those of another epoch have been sealed.
    fn places_in_epoch(&mut self, changes: &[Change], ordered: &mut OrderedLane) -> Places {
        let mut places = self.places_of(changes);
        places.retain(|&mut place| {
            let is_outdated = self.slot(place).predates_epoch_of(changes);
            if is_outdated {
                self.seal(place, ordered);
            }
            !is_outdated
        });
        places
    }

    /// Whether these slots and the item would make too large a unit.
    fn would_outgrow(&self, places: &[Place], item: &Item<'_>, changes: &[Change]) -> bool {
        let slots = || places.iter().map(|&place| self.slot(place));
        if !(item.is_unit() || slots().any(Slot::is_unit)) {
            return false;
        }
        let outlasting: usize = slots().map(|slot| slot.bytes_outlasting(changes)).sum();
        if outlasting == 0 {
            return false;
        }
        let mut objects: SmallVec<[u64; 16]> = slots().flat_map(Slot::objects).collect();
        objects.extend(changes.iter().map(|change| change.object));
        objects.sort_unstable();
        objects.dedup();
        objects.len() > UNIT_OBJECTS || outlasting + item.cost > UNIT_BYTES
    }

    fn slot(&self, place: Place) -> &Slot {
        match self.entries.get(&place) {
            Some(Entry::Slot(slot)) => slot,
            _ => unreachable!("an object's place holds a slot"),
        }
    }

    fn change_slot(&mut self, place: Place, change: impl FnOnce(&mut Slot)) {
        if let Some(Entry::Slot(slot)) = self.entries.get_mut(&place) {
            self.size -= slot.size();
            change(slot);
            self.size += slot.size();
        }
    }

    fn push(&mut self, entry: Entry) -> Place {
        self.size += entry.size();
        self.last_place += 1;
        self.entries.insert(self.last_place, entry);
        self.last_place
    }

    fn take(&mut self, place: Place) -> Option<Entry> {
        let entry = self.entries.remove(&place)?;
        self.size -= entry.size();
        match &entry {
            Entry::Slot(slot) => {
                slot.objects().for_each(|object| _ = self.slot_of.remove(&object));
                if let Some(unwritten) = &mut self.unwritten {
                    unwritten.extend(slot.notices().iter().map(|it| it.object));
                }
            }
            Entry::Interaction(stored) => self.interaction_bytes -= stored.size().total,
            Entry::Gap { .. } => {}
        }
        Some(entry)
    }
}

impl Entry {
    fn size(&self) -> Size {
        match self {
            Self::Slot(slot) => slot.size(),
            Self::Interaction(stored) => stored.size(),
            Self::Gap { .. } => Size::own(ENTRY_BYTES),
        }
    }
}
