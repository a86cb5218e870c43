//! The services that restore a federation. Nothing changes until every participant has succeeded.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    time::Duration,
};

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    v1::{self, RestoreFailure, RestoreStatus, callback::Kind},
};
use serde::{Deserialize, Serialize};

use super::{Seats, Storage, snapshot::Snapshot};
use crate::{
    Federation, Result, limits,
    state::{Federate, NO_ONE},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Restore {
    pub(crate) label: String,
    pub(crate) requester: FederateHandle,
    /// Absent while it is being read.
    snapshot: Option<Box<Snapshot>>,
    /// The saved federate whose place each takes.
    places: BTreeMap<FederateHandle, FederateHandle>,
    /// The participants that have yet to restore their own state.
    pub(crate) awaited: BTreeSet<FederateHandle>,
    pub(crate) since: Duration,
}

impl Restore {
    pub(crate) fn has_begun(&self) -> bool {
        self.snapshot.is_some()
    }
}

impl Federate {
    fn saves_own_state(&self) -> bool {
        !(self.link.works_through_saves || self.is_observer())
    }
}

impl Federation {
    pub(crate) fn request_restore(&mut self, from: FederateHandle, call: v1::Label) -> Result {
        self.require_no_restore()?;
        self.require_no_save()?;
        limits::NAME_BYTES.admit(call.label.len())?;

        let (label, (snapshot, places, awaited)) = (call.label, Default::default());
        self.saving.reads += 1;
        self.saving.storage.push_back(Storage::Read { label: label.clone() });
        self.saving.restore =
            Some(Restore { label, requester: from, snapshot, places, awaited, since: self.now });
        Ok(())
    }

    pub(crate) fn snapshot_read(&mut self, outcome: std::result::Result<Bytes, String>) {
        self.saving.reads = self.saving.reads.saturating_sub(1);
        let is_awaited = |restore: &mut Restore| self.saving.reads == 0 && !restore.has_begun();
        let Some(mut restore) = self.saving.restore.take_if(is_awaited) else { return };
        let label = restore.label.clone();
        let read = outcome.and_then(|bytes| self.read_snapshot(&bytes));
        let (places, snapshot) =
            match read.and_then(|snapshot| Ok((self.find_places(&snapshot)?, snapshot))) {
                Ok(found) => found,
                Err(details) => return self.refuse_restore(restore, details),
            };

        let success = Kind::RequestFederationRestoreSucceeded(v1::Label { label: label.clone() });
        self.outbox.tell_all(Some(restore.requester).filter(|it| *it != NO_ONE), success);
        self.outbox
            .tell_all(self.federates.keys().copied(), Kind::FederationRestoreBegun(v1::Nothing {}));
        restore.awaited = self.participants().collect();
        for &federate in &restore.awaited {
            let (place, label) = (places[&federate], label.clone());
            let name = snapshot.federates()[&place].member.name.clone();
            let instruction = v1::InitiateFederateRestore { label, name, federate: place.raw() };
            self.outbox.tell(federate, Kind::InitiateFederateRestore(instruction));
        }
        self.saving.restore =
            Some(Restore { snapshot: Some(Box::new(snapshot)), places, ..restore });
        self.reindex_clocks();
        self.finish_restore_if_due();
    }

    pub(crate) fn restore_complete(
        &mut self,
        from: FederateHandle,
        call: v1::Completion,
    ) -> Result {
        if !self.saving.restore.as_mut().is_some_and(|restore| restore.awaited.remove(&from)) {
            refuse!(
                RestoreNotRequested,
                "you have not been told to restore, or have done so already"
            );
        }

        if call.failed {
            let details = format!("{} could not restore", self.federate(from).member.name);
            self.fail_restore(RestoreFailure::FederateReportedFailure, details);
        }
        self.finish_restore_if_due();
        Ok(())
    }

    pub(crate) fn abort_restore(&mut self, from: FederateHandle) -> Result {
        if self.saving.restore.is_none() {
            refuse!(RestoreNotInProgress, "no restore of {} has been requested", self.name);
        }

        self.fail_restore(
            RestoreFailure::Aborted,
            format!("{} called it off", self.federate(from).member.name),
        );
        Ok(())
    }

    pub(crate) fn query_restore_status(&mut self, from: FederateHandle) -> Result {
        let restore = self.saving.restore.as_ref();
        let status = |federate: &FederateHandle| v1::FederateRestoreStatus {
            federate: federate.raw(),
            restored_federate: restore
                .and_then(|it| it.places.get(federate))
                .map_or(0, |it| it.raw()),
            status: match restore {
                Some(it) if it.awaited.contains(federate) => RestoreStatus::Restoring,
                Some(it) if it.has_begun() => RestoreStatus::WaitingForFederation,
                Some(it) if it.requester == *federate => RestoreStatus::RequestPending,
                _ => RestoreStatus::NoRestoreInProgress,
            }
            .into(),
        };
        let federates = self.federates.keys().map(status).collect();
        self.outbox
            .tell(from, Kind::FederationRestoreStatusResponse(v1::RestoreStatuses { federates }));
        Ok(())
    }

    pub(super) fn fail_restore_without(&mut self, handle: FederateHandle, was_lost: bool) {
        let federate = &self.federates[&handle];
        let Some(restore) = &mut self.saving.restore else { return };
        restore.places.remove(&handle);
        if (restore.has_begun() && !federate.is_observer())
            || (!restore.has_begun() && restore.requester == handle)
        {
            let name = &federate.member.name;
            match was_lost {
                true => self
                    .fail_restore(RestoreFailure::RtiDetectedFailure, format!("{name} was lost")),
                false => {
                    self.fail_restore(RestoreFailure::FederateResigned, format!("{name} resigned"))
                }
            }
        }
    }

    fn fail_restore(&mut self, reason: RestoreFailure, details: String) {
        let Some(restore) = self.saving.restore.take() else { return };
        if restore.has_begun() {
            self.saving.tell_operator(restore.requester, Some(&details));
            let failure = v1::FederationNotRestored { reason: reason.into(), details };
            self.outbox
                .tell_all(self.federates.keys().copied(), Kind::FederationNotRestored(failure));
            self.newly_owed.extend(self.federates.keys());
            self.reindex_clocks();
        } else {
            self.refuse_restore(restore, details);
        }
    }

    fn refuse_restore(&mut self, Restore { label, requester, .. }: Restore, details: String) {
        self.saving.tell_operator(requester, Some(&details));
        let failure =
            Kind::RequestFederationRestoreFailed(v1::RestoreRequestFailed { label, details });
        self.outbox.tell_all(Some(requester).filter(|it| *it != NO_ONE), failure);
    }

    /// Pairs federates with saved ones by name, and the participants that are left by type.
    fn find_places(
        &self,
        snapshot: &Snapshot,
    ) -> std::result::Result<BTreeMap<FederateHandle, FederateHandle>, String> {
        let (mut places, mut vacant) = (BTreeMap::new(), Vec::from_iter(snapshot.federates()));
        let by_name: fn(&Federate, &Federate) -> bool = |a, b| a.member.name == b.member.name;
        let by_type = |a: &Federate, b: &Federate| {
            !a.is_observer() && a.member.federate_type == b.member.federate_type
        };
        for fits in [by_name, by_type] {
            for (&handle, federate) in &self.federates {
                let fits = |&(&place, saved): &(&FederateHandle, &Federate)| {
                    saved.member.role == federate.member.role
                        && fits(federate, saved)
                        && snapshot.suits(place, &federate.link.principal)
                };
                if let Some(at) =
                    vacant.iter().position(fits).filter(|_| !places.contains_key(&handle))
                {
                    places.insert(handle, *vacant.remove(at).0);
                }
            }
        }

        let describe =
            |it: &Federate| format!("{} of type {:?}", it.member.name, it.member.federate_type);
        let missing = vacant
            .iter()
            .filter(|(_, it)| !it.is_observer())
            .map(|(_, it)| format!("{} has yet to join", describe(it)));
        let extra = self.participants().filter(|it| !places.contains_key(it));
        let extra = extra.map(|it| {
            let federate = self.federate(it);
            match vacant
                .iter()
                .any(|saved| by_name(federate, saved.1) || by_type(federate, saved.1))
                && vacant.iter().all(|saved| !snapshot.suits(*saved.0, &federate.link.principal))
            {
                true => format!("{} is not permitted the classes of its place", describe(federate)),
                false => format!("{} is not in the save", describe(federate)),
            }
        });
        let faults: Vec<_> = missing.chain(extra).take(8).collect();
        if faults.is_empty() { Ok(places) } else { Err(faults.join("; ")) }
    }

    fn finish_restore_if_due(&mut self) {
        let is_due = |restore: &mut Restore| restore.has_begun() && restore.awaited.is_empty();
        let Some(Restore { snapshot: Some(snapshot), places, label, requester, .. }) =
            self.saving.restore.take_if(is_due)
        else {
            return;
        };
        self.saving.tell_operator(requester, None);
        for &observer in self.federates.keys().filter(|it| !places.contains_key(it)) {
            let reason = format!(
                "{} was restored to {label:?}, which you were not in; join again",
                self.name
            );
            self.outbox.tell(observer, Kind::FederateResigned(v1::FederateResigned { reason }));
        }
        self.screen();

        let were_off = self.switched_off.paths(&self.model);
        let mut present = mem::take(&mut self.federates);
        let seats =
            places.iter().map(|(&handle, &place)| (self.seats.seat(handle), place)).collect();
        let saved_model = self.install(*snapshot);
        self.seats = Seats::new(seats, self.joins);
        for (handle, &place) in &places {
            let mut link = present.remove(handle).expect("it has a place").link;
            // These go by handles and a clock that are gone.
            link.peers.unreachable.clear();
            let federate = self.federate_mut(place);
            federate.member.account = link.principal.account().into();
            federate.link = link;
        }
        self.count_watchers();
        let restored: BTreeSet<_> = places.into_values().collect();
        restored.iter().for_each(|&federate| self.announce_restore(federate));
        for &federate in &restored {
            let reminders = match self.federate(federate).saves_own_state() {
                true => Vec::new(),
                false => self.reminders(federate, &were_off),
            };
            self.send_deferred(federate);
            reminders.into_iter().for_each(|reminder| self.outbox.tell(federate, reminder));
        }
        for absent in
            Vec::from_iter(self.federates.keys().copied().filter(|it| !restored.contains(it)))
        {
            self.lose(absent, "it was away when the federation was restored".into());
        }
        self.reroute_after_extension(&saved_model);
    }

    fn announce_restore(&mut self, handle: FederateHandle) {
        if !self.federate(handle).saves_own_state() {
            self.owe_everything(handle);
        }
        let federate = &self.federates[&handle];
        let restored = v1::FederationRestored {
            time: Some(self.scale.write(federate.clock.time)),
            advancing: federate.clock.is_advancing,
            retraction: federate.clock.retractable.last_number,
            federate: handle.raw(),
            name: federate.member.name.clone(),
            changed_transportation: federate.attribute_carriages.change_transportation(&self.model)
                || federate.interaction_carriages.change_transportation(&self.model)
                || federate
                    .owned
                    .iter()
                    .any(|&it| self.objects[it].carriages.change_transportation(&self.model)),
        };
        self.outbox.tell(handle, Kind::FederationRestored(restored));
        if !federate.link.wants_restore_notices {
            return;
        }
        for (&class, objects) in &federate.known {
            for (object, known) in objects.iter().map(|&it| (it, &self.objects[it])) {
                let (name, owned_attributes) =
                    (known.name.to_string(), known.ownership.held_by(handle).to_raw());
                let notice = v1::ObjectRestored {
                    object: object.raw(),
                    class: class.raw(),
                    name,
                    owned_attributes,
                };
                self.outbox.tell_all(
                    (!known.is_removed_at(handle)).then_some(handle),
                    Kind::ObjectRestored(notice),
                );
            }
        }
    }
}
