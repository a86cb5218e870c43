//! Who reflects what of one object, kept ready for its updates.

use std::time::Duration;

use muster_proto::FederateHandle;
use smallvec::{SmallVec, smallvec};

use super::Interest;
use crate::attribute_set::AttributeSet;

/// Those with something in scope. It is amended one federate at a time, since in a world of moving
/// regions far more know an object than reflect it.
#[derive(Default)]
pub(crate) struct Audience {
    /// Sorted by interval and attributes. A federate is in one for each of its rates.
    views: Vec<View>,
    /// Each set that is reflected actively, and by how many. Sorted too.
    active: Vec<(Interest, usize)>,
}

/// The federates that reflect exactly these attributes at one rate, in order.
pub(crate) struct View {
    /// Zero if they get every update.
    pub(crate) interval: Duration,
    pub(crate) attributes: AttributeSet,
    pub(crate) federates: SmallVec<[FederateHandle; 4]>,
}

impl Audience {
    /// The views that get every update, and those that have a rate.
    pub(crate) fn views(&self) -> (&[View], &[View]) {
        self.views.split_at(self.views.partition_point(|view| view.interval.is_zero()))
    }

    /// Each once for each of its rates.
    pub(crate) fn federates(&self) -> impl Iterator<Item = FederateHandle> {
        self.views.iter().flat_map(|view| &view.federates).copied()
    }

    /// Those who get any of these attributes at this interval.
    pub(crate) fn following(
        &self,
        attributes: &AttributeSet,
        interval: Duration,
    ) -> impl Iterator<Item = FederateHandle> {
        let faster = self.views.partition_point(|view| view.interval < interval);
        let views = self.views[faster..].iter().take_while(move |view| view.interval == interval);
        let views = views.filter(|view| view.attributes.intersects(attributes));
        views.flat_map(|view| &view.federates).copied()
    }

    /// What anyone reflects actively, each at the highest rate.
    pub(crate) fn demand(&self) -> Interest {
        let mut all = Interest::default();
        self.active.iter().for_each(|(demand, _)| all.include(demand, &demand.all));
        all
    }

    pub(super) fn add(&mut self, federate: FederateHandle, scope: &Interest) {
        if scope.is_empty() {
            return;
        }
        // Most objects never have a second of either, and a `Vec` would start with room for four.
        if self.views.is_empty() {
            self.views.reserve_exact(1);
            self.active.reserve_exact(1);
        }
        for (interval, attributes) in scope.by_rate() {
            match self.view_of(interval, &attributes) {
                Ok(at) => {
                    let others = &mut self.views[at].federates;
                    others.insert(others.partition_point(|&other| other < federate), federate);
                }
                Err(at) => {
                    self.views
                        .insert(at, View { interval, attributes, federates: smallvec![federate] });
                }
            }
        }
        match self.count_of(scope) {
            Ok(at) => self.active[at].1 += 1,
            Err(at) => self.active.insert(at, (scope.demand(), 1)),
        }
    }

    /// Undoes an `add` with the same arguments.
    pub(super) fn remove(&mut self, federate: FederateHandle, scope: &Interest) {
        if scope.is_empty() {
            return;
        }
        for (interval, attributes) in scope.by_rate() {
            let view = self.view_of(interval, &attributes).expect("it was added");
            let federates = &mut self.views[view].federates;
            federates.remove(federates.partition_point(|&other| other < federate));
            if federates.is_empty() {
                self.views.remove(view);
            }
        }
        let count = self.count_of(scope).expect("it was added");
        self.active[count].1 -= 1;
        if self.active[count].1 == 0 {
            self.active.remove(count);
        }
    }

    fn view_of(&self, interval: Duration, attributes: &AttributeSet) -> Result<usize, usize> {
        self.views
            .binary_search_by(|view| (view.interval, &view.attributes).cmp(&(interval, attributes)))
    }

    fn count_of(&self, scope: &Interest) -> Result<usize, usize> {
        let demand = scope.demand();
        self.active.binary_search_by(|(other, _)| other.cmp(&demand))
    }
}
