//! Who reflects what of one object, kept ready for its updates.

use muster_proto::FederateHandle;

use super::Interest;
use crate::attribute_set::AttributeSet;

/// Those with something in scope. It is amended one federate at a time, since in a world of moving
/// regions far more know an object than reflect it.
#[derive(Default)]
pub(crate) struct Audience {
    /// Sorted by attributes.
    views: Vec<View>,
    /// Each set that is reflected actively, and by how many. Sorted too.
    active: Vec<(AttributeSet, usize)>,
}

/// The federates that reflect exactly these attributes, in order.
pub(crate) struct View {
    pub(crate) attributes: AttributeSet,
    pub(crate) federates: Vec<FederateHandle>,
}

impl Audience {
    pub(crate) fn views(&self) -> &[View] {
        &self.views
    }

    pub(crate) fn federates(&self) -> impl Iterator<Item = FederateHandle> {
        self.views.iter().flat_map(|view| &view.federates).copied()
    }

    /// What anyone reflects actively.
    pub(crate) fn active(&self) -> AttributeSet {
        AttributeSet::union_of(self.active.iter().map(|(attributes, _)| attributes))
    }

    pub(super) fn add(&mut self, federate: FederateHandle, scope: &Interest) {
        if scope.is_empty() {
            return;
        }
        match self.view_of(scope) {
            Ok(at) => {
                let federates = &mut self.views[at].federates;
                federates.insert(federates.partition_point(|&other| other < federate), federate);
            }
            Err(at) => {
                let view = View { attributes: scope.all.clone(), federates: vec![federate] };
                self.views.insert(at, view);
            }
        }
        match self.count_of(scope) {
            Ok(at) => self.active[at].1 += 1,
            Err(at) => self.active.insert(at, (scope.active.clone(), 1)),
        }
    }

    /// Undoes an `add` with the same arguments.
    pub(super) fn remove(&mut self, federate: FederateHandle, scope: &Interest) {
        let (Ok(view), Ok(count)) = (self.view_of(scope), self.count_of(scope)) else { return };
        let federates = &mut self.views[view].federates;
        federates.remove(federates.partition_point(|&other| other < federate));
        if federates.is_empty() {
            self.views.remove(view);
        }
        self.active[count].1 -= 1;
        if self.active[count].1 == 0 {
            self.active.remove(count);
        }
    }

    fn view_of(&self, scope: &Interest) -> Result<usize, usize> {
        self.views.binary_search_by(|view| view.attributes.cmp(&scope.all))
    }

    fn count_of(&self, scope: &Interest) -> Result<usize, usize> {
        self.active.binary_search_by(|(attributes, _)| attributes.cmp(&scope.active))
    }
}
