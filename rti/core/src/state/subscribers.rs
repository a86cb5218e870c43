//! Finds the subscribers of an object class by what they want, without looking at the others.

use std::collections::{BTreeMap, BTreeSet};

use muster_fom::{Model, ObjectClassHandle};
use muster_proto::FederateHandle;

use super::{Interest, Subscription};
use crate::lineage::Class;

/// A subscription without its regions. However many federates there are, they have few outlines.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Outline {
    pub(crate) everywhere: Interest,
    /// What is wanted in any region, the default one included.
    pub(crate) somewhere: Interest,
}

impl Outline {
    pub(crate) fn of(subscription: &Subscription) -> Self {
        Self {
            everywhere: subscription.everywhere.clone(),
            somewhere: subscription.somewhere().clone(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Subscribers {
    by_class: BTreeMap<ObjectClassHandle, BTreeMap<Outline, BTreeSet<FederateHandle>>>,
}

impl Subscribers {
    pub(crate) fn insert(
        &mut self,
        class: ObjectClassHandle,
        federate: FederateHandle,
        outline: &Outline,
    ) {
        if !outline.somewhere.is_empty() {
            let groups = self.by_class.entry(class).or_default();
            groups.entry(outline.clone()).or_default().insert(federate);
        }
    }

    pub(crate) fn remove(
        &mut self,
        class: ObjectClassHandle,
        federate: FederateHandle,
        outline: &Outline,
    ) {
        let Some(groups) = self.by_class.get_mut(&class) else { return };
        if groups.get_mut(outline).is_some_and(|it| it.remove(&federate) && it.is_empty()) {
            groups.remove(outline);
        }
    }

    /// Those whose outline at this class or a superclass passes a test, once for each such class.
    pub(crate) fn above(
        &self,
        model: &Model,
        class: ObjectClassHandle,
        test: impl Fn(&Outline) -> bool,
    ) -> impl Iterator<Item = FederateHandle> {
        let groups = class.lineage(model).filter_map(|class| self.by_class.get(&class)).flatten();
        groups.filter(move |(outline, _)| test(outline)).flat_map(|(_, group)| group).copied()
    }
}
