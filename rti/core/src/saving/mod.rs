//! Saving and restoring a whole federation. The core makes and reads snapshots; whoever runs it
//! keeps them.

mod reminders;
mod restore;
mod save;
mod seats;
mod snapshot;

use std::collections::VecDeque;

use bytes::Bytes;
use muster_proto::{FederateHandle, v1::call::Service};
use serde::{Deserialize, Serialize};

pub(crate) use self::seats::Seats;
use self::{
    restore::Restore,
    save::{Save, Scheduled},
};
use crate::{
    Federation, Result,
    state::{Moment, NO_ONE},
};

/// What a federation needs of its storage.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Storage {
    /// Keep a snapshot in place of any other with its label, or leave that one whole. Answer with
    /// [`Input::Written`](crate::Input::Written).
    Write {
        /// Any text.
        label: String,
        /// It has its own format version and checksum.
        snapshot: Bytes,
    },
    /// Answer with [`Input::Read`](crate::Input::Read).
    Read {
        /// Any text.
        label: String,
    },
    /// Add a line to the file of a federate's service reports. It needs no answer.
    Report {
        /// A plain file name, which the core has made from a handle.
        file: String,
        /// JSON, without a line break.
        line: String,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Saving {
    pub(crate) scheduled: Option<Scheduled>,
    pub(crate) save: Option<Save>,
    pub(crate) restore: Option<Restore>,
    /// The label and time of the last that succeeded.
    pub(crate) last: Option<(String, Option<Moment>)>,
    /// How many reads are still to be answered. Only the answer to the last one counts.
    reads: usize,
    #[serde(skip)]
    pub(crate) storage: VecDeque<Storage>,
    #[serde(skip)]
    pub(crate) operators_outcome: Option<std::result::Result<(), String>>,
}

impl Saving {
    /// An operator is no federate, and so gets no callback.
    fn tell_operator(&mut self, requester: FederateHandle, failure: Option<&str>) {
        if requester == NO_ONE {
            self.operators_outcome = Some(failure.map_or(Ok(()), |it| Err(it.into())));
        }
    }

    /// The time that no constrained federate may pass until it has been saved.
    pub(crate) fn barrier(&self) -> Option<Moment> {
        self.scheduled.as_ref().map(|it| it.time).or(self.save.as_ref().and_then(|it| it.time))
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.scheduled.is_none() && self.save.is_none()
    }

    pub(crate) fn is_under_way(&self) -> bool {
        self.save.is_some()
    }

    /// Whether federates have been told to restore.
    pub(crate) fn is_restoring(&self) -> bool {
        self.restore.as_ref().is_some_and(Restore::has_begun)
    }
}

impl Federation {
    /// Refuses most calls while the caller saves or the federation is restored.
    pub(crate) fn require_in_service(&self, from: FederateHandle, service: &Service) -> Result {
        use Service as S;
        if self.saving.save.is_none() && self.saving.restore.is_none() {
            return Ok(());
        }
        let (despite_save, despite_restore) = match service {
            S::ResignFederationExecution(_)
            | S::AbortFederationSave(_)
            | S::AbortFederationRestore(_)
            | S::GetFederateHandle(_)
            | S::GetFederateName(_)
            | S::GetKnownObjectClassHandle(_)
            | S::GetObjectInstanceHandle(_)
            | S::GetObjectInstanceName(_)
            | S::GetUpdateRateValueForAttribute(_)
            | S::AcknowledgeLoss(_)
            | S::AcknowledgeSave(_) => (true, true),
            S::FederateSaveBegun(_)
            | S::FederateSaveComplete(_)
            | S::QueryFederationSaveStatus(_) => (true, false),
            S::FederateRestoreComplete(_) | S::QueryFederationRestoreStatus(_) => (false, true),
            S::SendInteraction(it) if self.completes_a_restore(it.class) => (false, true),
            _ => (false, false),
        };
        if !despite_restore && self.saving.is_restoring() {
            self.require_no_restore()?;
        }
        if !despite_save && self.saving.save.as_ref().is_some_and(|save| save.refuses(from)) {
            self.require_no_save()?;
        }
        Ok(())
    }

    pub(crate) fn require_no_save(&self) -> Result {
        if let Some(save) = &self.saving.save {
            refuse!(
                SaveInProgress,
                "{} is being saved as {:?}; wait for that to end",
                self.name,
                save.label
            );
        }
        Ok(())
    }

    pub(crate) fn require_no_restore(&self) -> Result {
        if let Some(restore) = &self.saving.restore {
            refuse!(
                RestoreInProgress,
                "{} is being restored to {:?}; wait for that to end",
                self.name,
                restore.label
            );
        }
        Ok(())
    }

    /// Ends a save or a restore that a leaving federate has a part in.
    pub(crate) fn give_up_saving_without(&mut self, federate: FederateHandle, was_lost: bool) {
        self.fail_save_without(federate, was_lost);
        self.fail_restore_without(federate, was_lost);
    }

    fn participants(&self) -> impl Iterator<Item = FederateHandle> {
        self.federates.iter().filter(|(_, it)| !it.is_observer()).map(|(&handle, _)| handle)
    }
}
