//! The newest waiting value of each attribute of one object, or of several that came as a unit.
//! An observer's slot also holds the notices about those objects.

use muster_proto::v1::{ReflectAttributeValues, callback::Kind};
use smallvec::SmallVec;

use super::{
    item::{Item, Numbering},
    notices::Notices,
    ordered::OrderedLane,
    stored::{ENTRY_BYTES, Size, Stored},
};

#[derive(Default)]
pub struct Slot {
    /// What is left of each reflection, in the order in which they came.
    parts: SmallVec<[Part; 1]>,
    notices: Vec<Notices>,
    /// Whether its values leave as one `Together`.
    is_unit: bool,
}

struct Part {
    change: Change,
    stored: Stored,
}

/// What a reflection is about.
pub struct Change {
    pub object: u64,
    epoch: u64,
    best_effort: bool,
    /// In order.
    attributes: SmallVec<[u32; 4]>,
}

pub type Changes = SmallVec<[Change; 1]>;

impl Change {
    pub fn all_in(item: &Item<'_>) -> Changes {
        let of_reflection = |member: &Kind| match member {
            Kind::ReflectAttributeValues(reflection) => Some(Self::of(reflection)),
            _ => None,
        };
        item.members().filter_map(of_reflection).collect()
    }

    fn of(reflection: &ReflectAttributeValues) -> Self {
        let &ReflectAttributeValues { object, epoch, best_effort, .. } = reflection;
        let mut attributes: SmallVec<_> = reflection.values.iter().map(|it| it.handle).collect();
        attributes.sort_unstable();
        Self { object, epoch, best_effort, attributes }
    }

    /// Those of its attributes for which `newer` has no value.
    fn outlasting<'a>(&'a self, newer: &'a [Change]) -> impl Iterator<Item = u32> + 'a {
        let has = |it: &Change, attribute| {
            it.object == self.object && it.attributes.binary_search(&attribute).is_ok()
        };
        self.attributes.iter().copied().filter(move |&each| !newer.iter().any(|it| has(it, each)))
    }

    fn is_replaced_by(&self, newer: &[Change]) -> bool {
        self.outlasting(newer).next().is_none()
    }

    fn is_touched_by(&self, newer: &[Change]) -> bool {
        self.outlasting(newer).count() < self.attributes.len()
    }
}

impl Slot {
    pub fn is_unit(&self) -> bool {
        self.is_unit
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && !self.has_notices()
    }

    /// An object can come several times.
    pub fn objects(&self) -> impl Iterator<Item = u64> {
        self.changes().map(|change| change.object).chain(self.notices.iter().map(|it| it.object))
    }

    pub fn has_notices(&self) -> bool {
        !self.notices.iter().all(Notices::is_empty)
    }

    pub fn notices(&self) -> &[Notices] {
        &self.notices
    }

    pub fn names_as_owner(&self, federate: u32) -> bool {
        self.notices.iter().any(|it| it.names_as_owner(federate))
    }

    pub fn has_reliable_content(&self) -> bool {
        self.has_notices() || self.changes().any(|change| !change.best_effort)
    }

    pub fn size(&self) -> Size {
        let mut size =
            Size::own(ENTRY_BYTES + self.notices.iter().map(Notices::bytes).sum::<usize>());
        self.parts.iter().for_each(|part| size += part.stored.size());
        size
    }

    /// Whether one of its objects has changed hands between these values and the `newer` ones.
    pub fn predates_epoch_of(&self, newer: &[Change]) -> bool {
        let differs =
            |old: &Change, new: &Change| old.object == new.object && old.epoch != new.epoch;
        self.changes().any(|old| newer.iter().any(|new| differs(old, new)))
    }

    pub fn is_replaced_by(&self, newer: &[Change]) -> bool {
        self.changes().all(|change| change.is_replaced_by(newer))
    }

    pub fn is_touched_by(&self, newer: &[Change]) -> bool {
        self.changes().any(|change| change.is_touched_by(newer))
    }

    /// At most how much of it would be left beside `newer`.
    pub fn bytes_outlasting(&self, newer: &[Change]) -> usize {
        let outlasting = self.parts.iter().filter(|part| !part.change.is_replaced_by(newer));
        outlasting.map(|part| part.stored.framed.len()).sum()
    }

    /// Drops the values that `newer` replaces.
    pub fn strip(&mut self, newer: &[Change]) {
        self.parts.retain(|Part { change, stored }| {
            let left: SmallVec<_> = change.outlasting(newer).collect();
            if !left.is_empty() && left.len() < change.attributes.len() {
                *stored = stored.narrowed(|attribute| left.binary_search(&attribute).is_ok());
            }
            change.attributes = left;
            !change.attributes.is_empty()
        });
    }

    /// Takes in an item that holds nothing but these `changes`.
    pub fn collapse(&mut self, item: &Item<'_>, changes: Changes) {
        self.strip(&changes);
        let part = |(change, stored)| Part { change, stored };
        if item.is_unit() {
            self.is_unit = true;
            self.parts.extend(changes.into_iter().zip(Stored::members_of(item)).map(part));
        } else {
            self.parts.extend(changes.into_iter().zip([Stored::of(item)]).map(part));
        }
    }

    pub fn add_notice(&mut self, object: u64, notice: &Kind) {
        let has_values = self.changes().any(|change| change.object == object);
        let at = self.notices.iter().position(|it| it.object == object).unwrap_or_else(|| {
            self.notices.reserve_exact(1);
            self.notices.push(Notices::new(object));
            self.notices.len() - 1
        });
        self.notices[at].add(notice, has_values);
    }

    /// Takes in the slot of other objects.
    pub fn merge(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.notices.extend(other.notices);
    }

    pub fn move_to(self, ordered: &mut OrderedLane) {
        for notice in self.notices.iter().flat_map(Notices::before_values) {
            ordered.push_stored(Stored::of_kind(notice), Numbering::Numbered);
        }
        if self.is_unit && !self.parts.is_empty() {
            let unit = Stored::unit_of(self.parts.iter().map(|part| &part.stored));
            ordered.push_stored(unit, Numbering::Unnumbered);
        } else {
            for part in self.parts {
                ordered.push_stored(part.stored, Numbering::Unnumbered);
            }
        }
        for notice in self.notices.into_iter().flat_map(Notices::after_values) {
            ordered.push_stored(Stored::of_kind(notice), Numbering::Numbered);
        }
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.parts.iter().map(|part| &part.change)
    }
}
