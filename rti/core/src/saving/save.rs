//! The services that save a federation.
//!
//! Calls and callbacks are on their way when a save begins. A call counts as made before the save
//! until its caller shows that it has heard of it. A callback for a federate that has been told to
//! save is deferred, saved with the rest, and sent once the save has ended or been restored.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use muster_proto::{
    FederateHandle,
    v1::{self, SaveFailure, SaveStatus, callback::Kind},
};
use serde::{Deserialize, Serialize};

use super::Storage;
use crate::{Federation, Result, limits, state::Moment};

#[derive(Serialize, Deserialize)]
pub(crate) struct Scheduled {
    pub(crate) label: String,
    pub(crate) time: Moment,
    pub(crate) requester: FederateHandle,
    pub(crate) since: Duration,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Save {
    pub(crate) label: String,
    pub(crate) time: Option<Moment>,
    pub(crate) requester: FederateHandle,
    /// Of each participant.
    #[serde(with = "statuses")]
    pub(crate) statuses: BTreeMap<FederateHandle, SaveStatus>,
    /// Those that save state of their own, and have shown that they know of the save.
    aware: BTreeSet<FederateHandle>,
    /// The snapshot has gone to the storage, so nothing can call the save off.
    pub(crate) is_being_written: bool,
    pub(crate) since: Duration,
}

impl Save {
    pub(super) fn refuses(&self, caller: FederateHandle) -> bool {
        self.aware.contains(&caller)
    }
}

impl Federation {
    pub(crate) fn request_save(&mut self, from: FederateHandle, call: v1::Save) -> Result {
        self.require_no_restore()?;
        self.require_no_save()?;
        limits::NAME_BYTES.admit(call.label.len())?;
        let time = call.time.map(|time| self.save_time(from, time)).transpose()?;

        let (label, requester, since) = (call.label, from, self.now);
        self.saving.scheduled = None;
        match time {
            Some(time) => self.saving.scheduled = Some(Scheduled { label, time, requester, since }),
            None => self.begin_save(label, None, requester),
        }
        self.reindex_clocks();
        Ok(())
    }

    pub(crate) fn acknowledge_save(&mut self, from: FederateHandle) -> Result {
        if self.is_saving_state(from) {
            self.saving.save.iter_mut().for_each(|save| _ = save.aware.insert(from));
        }
        Ok(())
    }

    pub(crate) fn save_begun(&mut self, from: FederateHandle) -> Result {
        if self.save_status(from) != SaveStatus::InstructedToSave {
            refuse!(SaveNotInitiated, "you have not been told to save, or have begun already");
        }

        self.acknowledge_save(from)?;
        self.saving.save.iter_mut().for_each(|it| _ = it.statuses.insert(from, SaveStatus::Saving));
        Ok(())
    }

    pub(crate) fn save_complete(&mut self, from: FederateHandle, call: v1::Completion) -> Result {
        if self.save_status(from) != SaveStatus::Saving {
            refuse!(
                FederateHasNotBegunSave,
                "you are not saving: you have yet to begin, or the save has ended"
            );
        }

        if call.failed {
            let details = format!("{} could not save", self.federate(from).member.name);
            self.fail_save(SaveFailure::FederateReportedFailure, details);
        } else if let Some(save) = &mut self.saving.save {
            save.statuses.insert(from, SaveStatus::WaitingForFederation);
        }
        Ok(())
    }

    /// Once the snapshot is being written, the save ends as that does.
    pub(crate) fn abort_save(&mut self, from: FederateHandle) -> Result {
        if !self.saving.is_under_way() {
            refuse!(SaveNotInProgress, "no save of {} has begun", self.name);
        }

        self.fail_save(
            SaveFailure::Aborted,
            format!("{} called it off", self.federate(from).member.name),
        );
        Ok(())
    }

    pub(crate) fn query_save_status(&mut self, from: FederateHandle) -> Result {
        let status = |&it: &FederateHandle| v1::FederateSaveStatus {
            federate: it.raw(),
            status: self.save_status(it).into(),
        };
        let federates = self.federates.keys().map(status).collect();
        self.outbox.tell(from, Kind::FederationSaveStatusResponse(v1::SaveStatuses { federates }));
        Ok(())
    }

    /// Whether a federate has been told to save state of its own, and waits for the outcome.
    pub(crate) fn is_saving_state(&self, federate: FederateHandle) -> bool {
        self.save_status(federate) != SaveStatus::NoSaveInProgress
            && self.federates.get(&federate).is_some_and(|it| !it.link.works_through_saves)
    }

    /// Begins a save whose time has come, or hands over the snapshot of one that all have done.
    pub(crate) fn carry_save_on(&mut self) {
        if let Some(time) = self
            .saving
            .scheduled
            .as_ref()
            .map(|it| it.time)
            .filter(|_| self.saving.restore.is_none())
        {
            self.begin_save_if_due(time);
        }
        let Some(save) = self.saving.save.as_mut().filter(|it| !it.is_being_written) else {
            return;
        };
        if save.statuses.values().all(|&status| status == SaveStatus::WaitingForFederation) {
            save.is_being_written = true;
            let (label, time) = (save.label.clone(), save.time);
            self.screen();
            let snapshot = self.snapshot(&label, time);
            self.saving.storage.push_back(Storage::Write { label, snapshot });
        }
    }

    pub(crate) fn snapshot_written(&mut self, outcome: std::result::Result<(), String>) {
        let Some(save) = self.saving.save.as_mut().filter(|it| it.is_being_written) else { return };
        save.is_being_written = false;
        let (label, time) = (save.label.clone(), save.time);
        match outcome {
            Ok(()) => {
                self.saving.last = Some((label.clone(), time));
                self.end_save(Kind::FederationSaved(v1::Label { label }));
            }
            Err(details) => self.fail_save(SaveFailure::RtiUnableToSave, details),
        }
    }

    /// The constrained participants that have yet to come to the time of a save.
    pub(crate) fn short_of(&self, save: Moment) -> impl Iterator<Item = FederateHandle> {
        self.time_index.constrained().filter(move |&handle| {
            let (federate, clock) = (self.federate(handle), self.clock(handle));
            let has_all =
                self.bound(handle) > save && clock.first_message().is_none_or(|it| it > save);
            !(federate.is_observer() || (clock.crosses(save) && has_all))
        })
    }

    pub(super) fn fail_save_without(&mut self, federate: FederateHandle, was_lost: bool) {
        let name = &self.federate(federate).member.name;
        let (reason, details) = match was_lost {
            true => (SaveFailure::RtiDetectedFailure, format!("{name} was lost")),
            false => (SaveFailure::FederateResigned, format!("{name} resigned")),
        };
        let timed = self.time_index.constrained().filter(|&it| !self.federate(it).is_observer());
        let is_last_timed = timed.eq([federate]);
        if self.save_status(federate) != SaveStatus::NoSaveInProgress {
            self.fail_save(reason, details);
        } else if is_last_timed {
            // No one is left to come to its time. To begin at once would put the remains of the
            // federation in the place of an earlier save.
            self.fail_scheduled_save(reason, details);
        }
    }

    fn save_status(&self, federate: FederateHandle) -> SaveStatus {
        self.saving
            .save
            .as_ref()
            .and_then(|it| it.statuses.get(&federate).copied())
            .unwrap_or_default()
    }

    fn save_time(&self, from: FederateHandle, time: v1::Time) -> Result<Moment> {
        let (clock, scale) = (self.clock(from), self.scale);
        let Some(own) = clock.promise_at(clock.anchor, scale).or_else(|| self.galt(from)) else {
            refuse!(FederateUnableToUseTime, "no federate regulates time; save without a time");
        };
        let time = self.time(Some(time))?;
        let earliest = self.time_index.horizons.last().map_or(own, |latest| latest.0.max(own));
        if time < earliest {
            let (time, earliest) = (scale.show(time), scale.show(earliest));
            refuse!(
                LogicalTimeAlreadyPassed,
                "it is too late to save at {time}; the earliest is {earliest}"
            );
        }
        Ok(time)
    }

    fn begin_save_if_due(&mut self, time: Moment) {
        let mut ahead = self.time_index.horizons.iter().rev().take_while(|it| it.0 > time);
        let ahead = ahead.find(|it| !self.federate(it.1).is_observer()).map(|it| it.1);
        if let Some(ahead) = ahead {
            let details =
                format!("{} is past {}", self.federate(ahead).member.name, self.scale.show(time));
            self.fail_scheduled_save(SaveFailure::TimeCannotBeHonored, details);
        } else if self.short_of(time).next().is_none() {
            let Scheduled { label, requester, .. } =
                self.saving.scheduled.take().expect("it has a time");
            self.begin_save(label, Some(time), requester);
            self.reindex_clocks();
        }
    }

    fn fail_scheduled_save(&mut self, reason: SaveFailure, details: String) {
        let Some(Scheduled { requester, .. }) = self.saving.scheduled.take() else { return };
        let requester = self.federates.contains_key(&requester).then_some(requester);
        let told: BTreeSet<_> = self.participants().chain(requester).collect();
        self.outbox.tell_all(told, not_saved(reason, details));
        self.reindex_clocks();
    }

    fn begin_save(&mut self, label: String, time: Option<Moment>, requester: FederateHandle) {
        // What was said before the save is not deferred by it.
        self.screen();
        let statuses: BTreeMap<_, _> =
            self.participants().map(|it| (it, SaveStatus::InstructedToSave)).collect();
        let instruction =
            v1::Save { label: label.clone(), time: time.map(|it| self.scale.write(it)) };
        self.outbox.tell_all(statuses.keys().copied(), Kind::InitiateFederateSave(instruction));
        let (aware, since) = (BTreeSet::new(), self.now);
        self.saving.save =
            Some(Save { label, time, requester, statuses, aware, is_being_written: false, since });
    }

    fn fail_save(&mut self, reason: SaveFailure, details: String) {
        if self.saving.save.as_ref().is_some_and(|save| !save.is_being_written) {
            self.end_save(not_saved(reason, details));
        }
    }

    fn end_save(&mut self, outcome: Kind) {
        self.screen();
        let Some(Save { statuses, requester, .. }) = self.saving.save.take() else { return };
        let failure = if let Kind::FederationNotSaved(it) = &outcome { Some(it) } else { None };
        self.saving.tell_operator(requester, failure.map(|it| &*it.details));
        let told =
            statuses.into_keys().chain([requester]).filter(|it| self.federates.contains_key(it));
        let told: BTreeSet<_> = told.collect();
        self.outbox.tell_all(told.iter().copied(), outcome);
        told.into_iter().for_each(|federate| self.send_deferred(federate));
        self.reindex_clocks();
    }
}

fn not_saved(reason: SaveFailure, details: String) -> Kind {
    Kind::FederationNotSaved(v1::FederationNotSaved { reason: reason.into(), details })
}

/// By their numbers on the wire.
mod statuses {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::{BTreeMap, FederateHandle, SaveStatus};

    type Statuses = BTreeMap<FederateHandle, SaveStatus>;

    pub(super) fn serialize<S: Serializer>(all: &Statuses, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(all.iter().map(|(federate, &status)| (federate, i32::from(status))))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Statuses, D::Error> {
        let all = BTreeMap::<FederateHandle, i32>::deserialize(input)?.into_iter();
        all.map(|(federate, raw)| Ok((federate, raw.try_into().map_err(D::Error::custom)?)))
            .collect()
    }
}
