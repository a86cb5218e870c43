//! Resigning and being lost.

use std::collections::BTreeSet;

use bytes::Bytes;
use muster_fom::OnOwnerLost;
use muster_proto::{
    FederateHandle, ObjectHandle,
    v1::{self, ResignAction, callback::Kind},
};

use crate::{Federation, Result, state::Moment};

/// The rules by which a federate leaves.
#[derive(Clone, Copy)]
struct Parting {
    federate: FederateHandle,
    action: ResignAction,
    follows_model: bool,
}

/// What becomes of what a leaving federate owns of an object.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Deleted,
    /// It stays in its place, for whoever takes or adopts it.
    Left,
    Divested,
}

impl Federation {
    pub(crate) fn resign(&mut self, from: FederateHandle, call: v1::Resign) -> Result {
        let action = resign_action(call.action)?;
        let parting = Parting { federate: from, action, follows_model: call.follow_model };
        self.require_nothing_left_behind(parting)?;

        self.depart(parting, None);
        Ok(())
    }

    pub(crate) fn lose(&mut self, federate: FederateHandle, reason: String) {
        if let Some(lost) = self.federates.get(&federate) {
            let parting = Parting { federate, action: lost.automatic_resign, follows_model: true };
            self.depart(parting, Some(reason));
        }
    }

    pub(crate) fn set_automatic_resign(
        &mut self,
        from: FederateHandle,
        call: v1::Resign,
    ) -> Result {
        self.federate_mut(from).automatic_resign = resign_action(call.action)?;
        Ok(())
    }

    /// Resigns a federate by its directive, and tells it so.
    pub(crate) fn expel(&mut self, federate: FederateHandle, reason: String) {
        self.lose(federate, reason.clone());
        self.outbox.tell(federate, Kind::FederateResigned(v1::FederateResigned { reason }));
    }

    /// Removes every trace of a federate. Whatever it awaits is cancelled.
    fn depart(&mut self, parting: Parting, lost: Option<String>) {
        let handle = parting.federate;
        self.give_up_saving_without(handle, lost.is_some());
        self.end_retractions(handle, Moment::ENDLESS);
        self.screen();
        self.report_departure(handle, lost.as_deref());
        self.close_paths_of(handle);
        // From here on nothing is addressed to it.
        let Some(federate) = self.federates.remove(&handle) else { return };
        self.history.note_departure(handle, &federate.member.name);
        self.discovering.remove(&handle);
        self.volunteers.remove(&handle);
        self.heirs_due.remove(&handle);
        self.time_index.remove(handle);
        self.congested.remove(&handle);
        self.count_watchers();
        self.drop_directed(handle);
        self.drop_publications(handle);
        self.drop_subscriptions(handle);
        let requested = self.handover_requests.all_awaited_by(handle);
        requested.iter().for_each(|&object| drop(self.handover_requests.remove(handle, object)));
        let fates: Vec<_> =
            federate.known_objects().map(|it| (it, self.fate(parting, it))).collect();
        let mut awaited = BTreeSet::new();
        for &(object, _) in &fates {
            let ownership = &mut self.objects[object].ownership;
            if !ownership
                .withdraw(&ownership.requested_by(handle), |it| it.from == handle)
                .is_empty()
            {
                awaited.insert(object);
            }
            self.objects[object].stop_reflecting(handle);
        }
        // Objects that are not left behind as a group meet their fates one by one.
        for &(object, fate) in &fates {
            if fate != Fate::Left && federate.owned.contains(&object) {
                self.unlink(object);
            }
        }

        let mut estates = federate.inheriting;
        for (object, fate) in fates {
            let owned = self.objects[object].ownership.held_by(handle);
            match fate {
                Fate::Deleted => {
                    self.remove_object(handle, object, Bytes::new(), None);
                    continue;
                }
                Fate::Left if owned.is_empty() => {}
                Fate::Left => {
                    self.leave_estate(handle, object);
                    estates.insert(object);
                }
                Fate::Divested if !owned.is_empty() => {
                    self.release(handle, object, &owned, &Bytes::new())
                }
                Fate::Divested if awaited.contains(&object) => self.settle(object),
                Fate::Divested => {}
            }
            self.forget(handle, object);
            self.advise_owners(object);
        }
        self.regions.delete_all(handle);
        self.names.release_all(handle);

        let left = v1::FederateLeft { federate: handle.raw(), name: federate.member.name, lost };
        self.notify(|other| other.link.wants_member_notices, Kind::FederateLeft(left));
        let leads = estates.into_iter().filter(|&it| self.objects.get(it).is_some());
        for object in leads.map(|it| self.objects.lead(it)).collect::<BTreeSet<_>>() {
            self.settle_estate(object);
        }
        for object in requested {
            if self.objects.get(object).is_some() {
                self.serve_handover_requests(object);
            }
        }
        self.leave_points(handle);
    }

    fn fate(&self, parting: Parting, object: ObjectHandle) -> Fate {
        use ResignAction::{CancelThenDeleteThenDivest, DeleteObjects, DeleteObjectsThenDivest};
        if self.objects[object].doom.is_some() {
            return Fate::Divested;
        }
        let deletes = match self.stated_fate(parting, object) {
            Some(OnOwnerLost::Delete) => true,
            Some(_) => return Fate::Left,
            None => matches!(
                parting.action,
                DeleteObjects | DeleteObjectsThenDivest | CancelThenDeleteThenDivest
            ),
        };
        if deletes && self.may_delete(parting.federate, object) {
            Fate::Deleted
        } else {
            Fate::Divested
        }
    }

    fn stated_fate(&self, parting: Parting, object: ObjectHandle) -> Option<OnOwnerLost> {
        self.objects[object]
            .ownership
            .holding(parting.federate)
            .filter(|_| parting.follows_model)?;
        self.on_owner_lost(object)
    }

    fn require_nothing_left_behind(&self, parting: Parting) -> Result {
        use ResignAction::*;
        let Parting { federate: from, action, .. } = parting;
        let cancels =
            matches!(action, CancelPendingOwnershipAcquisitions | CancelThenDeleteThenDivest);
        let divests = matches!(
            action,
            UnconditionallyDivestAttributes | DeleteObjectsThenDivest | CancelThenDeleteThenDivest
        );
        let remaining = || {
            let known = self.federate(from).known_objects();
            let known = known.filter(move |&object| !self.objects[object].is_removed_at(from));
            known.filter(move |&object| self.fate(parting, object) != Fate::Deleted)
        };
        if !divests {
            let remedy = "resign with an action that divests attributes";
            remaining()
                .filter(|&object| self.stated_fate(parting, object).is_none())
                .try_for_each(|object| self.require_not_owning(from, object, None, remedy))?;
        }
        if !cancels {
            let remedy = "resign with an action that cancels acquisitions";
            remaining()
                .try_for_each(|object| self.require_not_acquiring(from, object, None, remedy))?;
        }
        Ok(())
    }
}

pub(super) fn resign_action(raw: i32) -> Result<ResignAction> {
    match ResignAction::try_from(raw) {
        Ok(ResignAction::Unspecified) | Err(_) => {
            refuse!(InvalidResignAction, "{raw} is not a resign action; they are numbered 1 to 6")
        }
        Ok(action) => Ok(action),
    }
}
