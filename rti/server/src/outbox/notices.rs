//! What an observer has yet to hear of one object's scope and owners, reduced to its outcome.

use std::{collections::BTreeMap, mem};

use muster_proto::v1::{Object, ObjectAttributes, OwnerChanged, callback::Kind};

use super::stored::ENTRY_BYTES;

/// What it takes to remember something of an attribute, roughly.
const ATTRIBUTE_BYTES: usize = 16;

#[derive(Clone)]
pub struct Notices {
    pub object: u64,
    presence: Crossings,
    scopes: BTreeMap<u32, Crossings>,
    /// In the order in which they came. No two name the same attribute.
    owners: Vec<OwnerChanged>,
}

/// The crossings of the edge of scope that are left to tell, in the order of their telling.
#[derive(Clone, Copy, Default, PartialEq)]
struct Crossings {
    /// It left before it entered.
    lapsed: bool,
    entered: bool,
    /// This one follows the values, so that none arrives out of scope.
    left: bool,
}

impl Crossings {
    fn enter(&mut self) {
        self.lapsed |= mem::take(&mut self.left) && !self.entered;
        self.entered = true;
    }

    fn leave(&mut self, has_values: bool) {
        if mem::take(&mut self.lapsed) {
            (self.entered, self.left) = (false, true);
        } else if self.entered && !has_values {
            *self = Self::default();
        } else {
            self.left = true;
        }
    }
}

impl Notices {
    pub fn new(object: u64) -> Self {
        Self { object, presence: Crossings::default(), scopes: BTreeMap::new(), owners: Vec::new() }
    }

    /// The object of a callback that states no more than its latest condition.
    pub fn subject_of(callback: &Kind) -> Option<u64> {
        match callback {
            Kind::LeftScope(it) | Kind::ReturnedToScope(it) => Some(it.object),
            Kind::AttributesInScope(it) | Kind::AttributesOutOfScope(it) => Some(it.object),
            Kind::OwnerChanged(it) => Some(it.object),
            _ => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.presence == Crossings::default() && self.scopes.is_empty() && self.owners.is_empty()
    }

    pub fn names_as_owner(&self, federate: u32) -> bool {
        self.owners.iter().any(|change| change.owner == federate)
    }

    pub fn bytes(&self) -> usize {
        let owned: usize = self.owners.iter().map(|change| change.attributes.len()).sum();
        (1 + self.owners.len()) * ENTRY_BYTES + (owned + self.scopes.len()) * ATTRIBUTE_BYTES
    }

    /// `has_values` tells whether any values of the object wait.
    pub fn add(&mut self, notice: &Kind, has_values: bool) {
        match notice {
            Kind::LeftScope(_) => self.presence.leave(has_values),
            // The core sends the current values of what returns, so the absence leaves no trace.
            Kind::ReturnedToScope(_) if self.presence.left => self.presence.left = false,
            Kind::ReturnedToScope(_) => self.presence.enter(),
            Kind::AttributesOutOfScope(it) => self.cross(it, |scope| scope.leave(has_values)),
            // A lapse is told, since it is the only sign that updates were not reflected.
            Kind::AttributesInScope(it) => self.cross(it, Crossings::enter),
            Kind::OwnerChanged(it) => self.change_owner(it),
            _ => unreachable!("a notice has a subject"),
        }
    }

    pub fn before_values(&self) -> impl Iterator<Item = Kind> {
        let lapsed = self.attributes_that(|it| it.lapsed).map(Kind::AttributesOutOfScope);
        let entered = self.attributes_that(|it| it.entered).map(Kind::AttributesInScope);
        let returned = Kind::ReturnedToScope(Object { object: self.object });
        lapsed.into_iter().chain(entered).chain(self.presence.entered.then_some(returned))
    }

    pub fn after_values(self) -> impl Iterator<Item = Kind> {
        let advisory = self.attributes_that(|it| it.left).map(Kind::AttributesOutOfScope);
        let left = self.presence.left.then_some(Kind::LeftScope(Object { object: self.object }));
        self.owners.into_iter().map(Kind::OwnerChanged).chain(advisory).chain(left)
    }

    fn cross(&mut self, advisory: &ObjectAttributes, crossing: impl Fn(&mut Crossings)) {
        for &attribute in &advisory.attributes {
            crossing(self.scopes.entry(attribute).or_default());
        }
        self.scopes.retain(|_, crossings| *crossings != Crossings::default());
    }

    fn change_owner(&mut self, newer: &OwnerChanged) {
        let mut newer = newer.clone();
        newer.attributes.sort_unstable();
        self.owners.retain_mut(|older| {
            older.attributes.retain(|it| newer.attributes.binary_search(it).is_err());
            !older.attributes.is_empty()
        });
        self.owners.push(newer);
    }

    fn attributes_that(&self, have: impl Fn(&Crossings) -> bool) -> Option<ObjectAttributes> {
        let chosen = self.scopes.iter().filter(|(_, crossings)| have(crossings));
        let attributes: Vec<_> = chosen.map(|(&attribute, _)| attribute).collect();
        let any = !attributes.is_empty();
        any.then(|| ObjectAttributes { object: self.object, attributes, ..Default::default() })
    }
}
