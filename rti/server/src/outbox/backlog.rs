//! The callbacks that a federate is not ready for: which lane each takes, and what it may overtake.

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    v1::{Role, callback::Kind},
};

use super::{
    item::{Item, Numbering, Treatment},
    ledger::Ledger,
    ordered::OrderedLane,
    slot::Slot,
    stored::Size,
    values::ValueLane,
};

pub struct Backlog {
    pub ordered: OrderedLane,
    values: ValueLane,
    pub federate: FederateHandle,
    role: Role,
    /// With this much ahead of it, an interaction that may be lost is counted instead of kept.
    limit: usize,
}

impl Backlog {
    pub fn new(federate: FederateHandle, role: Role, limit: usize) -> Self {
        Self {
            ordered: OrderedLane::default(),
            values: ValueLane::new(role),
            federate,
            role,
            limit,
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.federate, self.role, self.limit);
    }

    pub fn keep_ledger(&mut self, ledger: Ledger) {
        self.ordered.inherit(ledger);
        self.values.unwritten = Some(Default::default());
    }

    pub fn has_unwritten(&self) -> bool {
        self.ordered.ledger.as_ref().is_some_and(|it| it.has_unwritten())
            || self.values.unwritten.as_ref().is_some_and(|it| !it.is_empty())
    }

    pub fn take_unwritten_notices(&mut self, takes_all: bool) -> Vec<(u64, Vec<Bytes>)> {
        self.values.take_unwritten(takes_all)
    }

    pub fn collapsed(&self) -> u64 {
        self.values.collapsed
    }

    pub fn is_empty(&self) -> bool {
        self.ordered.is_empty() && self.values.is_empty()
    }

    pub fn size(&self) -> Size {
        let mut size = self.ordered.size();
        size += self.values.size();
        size
    }

    /// What only withholding credit can keep from growing. An observer withholds its own alone,
    /// and what others send it is no ground for that.
    pub fn reliable_bytes(&self) -> usize {
        let waiting = match self.role {
            Role::Participant => self.ordered.size().total,
            Role::Observer => self.ordered.withholding_bytes(),
        };
        waiting.saturating_sub(self.ordered.released_bytes())
    }

    pub fn push(&mut self, item: &Item<'_>) {
        let ahead = self.ordered.size().total;
        match item.treatment(self.role) {
            Treatment::Collapsible => self.values.collapse(item, &mut self.ordered),
            Treatment::Missable { best_effort: false } if ahead < self.limit => {
                self.ordered.push_interaction(item);
            }
            Treatment::Missable { best_effort: false } => self.ordered.miss_interaction(),
            Treatment::Missable { .. } if ahead + self.values.interaction_bytes() < self.limit => {
                self.values.push_interaction(item);
            }
            // In the ordered lane, a flood would turn all of a small allowance into gaps.
            Treatment::Missable { .. } => self.values.miss_interaction(),
            Treatment::Notice if !self.tells_of_own_loss(item) => {
                item.members().for_each(|notice| self.values.push_notice(notice));
            }
            Treatment::Notice | Treatment::Numbered => {
                self.push_ordered(item, Numbering::Withholding)
            }
            Treatment::Streamed => self.push_ordered(item, Numbering::Unnumbered),
        }
    }

    /// Gives the stalest values their turn, if nothing else waits.
    pub fn promote(&mut self) {
        if self.ordered.is_empty() {
            self.values.seal_stalest(&mut self.ordered);
        }
    }

    pub fn seal_object(&mut self, object: u64) {
        self.values.seal_object(object, &mut self.ordered);
    }

    pub fn seal_notices(&mut self, object: u64) {
        self.values.seal_notices(object, &mut self.ordered);
    }

    pub fn seal_all(&mut self) {
        self.values.seal_all(&mut self.ordered);
    }

    fn push_ordered(&mut self, item: &Item<'_>, numbering: Numbering) {
        if !self.values.is_empty() {
            item.members().for_each(|member| self.seal_before(member));
            self.values.give_way_to(item, &mut self.ordered);
        }
        self.ordered.push(item, numbering);
    }

    fn tells_of_own_loss(&self, item: &Item<'_>) -> bool {
        let own = self.federate.raw();
        matches!(&item.callback.kind, Some(Kind::OwnerChanged(it)) if it.previous_owner == own)
    }

    /// Seals the values that a callback must not overtake.
    fn seal_before(&mut self, callback: &Kind) {
        // Nothing holds back those who feed an observer, so each of these would cost a whole state.
        let is_far_behind = self.role == Role::Observer && self.ordered.size().total >= self.limit;
        match callback {
            Kind::DiscoverObjectInstance(it) => self.seal_object(it.object),
            Kind::RemoveObjectInstance(it) => self.seal_object(it.object),
            Kind::AttributesOutOfScope(it) => self.seal_object(it.object),
            Kind::LeftScope(it) => self.seal_object(it.object),
            Kind::AttributeOwnershipAcquisitionNotification(it) => self.seal_object(it.object),
            Kind::OwnerChanged(it) => self.seal_object(it.object),
            // A waiting `owner_changed` could be older than what these say.
            Kind::InformAttributeOwnership(it) => self.seal_notices(it.object),
            Kind::AttributeIsNotOwned(it) | Kind::RequestAttributeOwnershipAssumption(it) => {
                self.seal_notices(it.object);
            }
            Kind::FederateLeft(it) if self.role == Role::Observer && !is_far_behind => {
                self.values.seal_where(|slot| slot.names_as_owner(it.federate), &mut self.ordered);
            }
            // An observer gets these at its own request, or a value after them would be wrong.
            Kind::TimeAdvanceGrant(_)
            | Kind::FlushQueueGrant(_)
            | Kind::TimeRegulationEnabled(_)
            | Kind::TimeConstrainedEnabled(_)
            | Kind::InitiateFederateSave(_)
            | Kind::FederationSaved(_)
            | Kind::FederationNotSaved(_)
            | Kind::RequestFederationRestoreSucceeded(_)
            | Kind::InitiateFederateRestore(_)
            | Kind::FederationRestored(_)
            | Kind::FederateResigned(_) => self.seal_all(),
            Kind::FederationSynchronized(_)
            | Kind::ClassSwitched(_)
            | Kind::RequestRetraction(_)
            | Kind::FederationRestoreBegun(_)
            | Kind::FederationNotRestored(_)
                if !is_far_behind =>
            {
                self.seal_all();
            }
            // The core does not send a current value for which a reliable update is on its way.
            Kind::CaughtUp(_) => {
                self.values.seal_where(Slot::has_reliable_content, &mut self.ordered)
            }
            _ => {}
        }
    }
}
