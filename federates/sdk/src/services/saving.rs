//! Saving and restoring a federation. `docs/saving.md` has the rules.

use muster_proto::{
    FederateHandle,
    v1::{self, call::Service},
};

use crate::{Federate, Pending, Time, Typing};

/// Declares an enum that mirrors the schema's of the same name.
macro_rules! mirrored {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $wire:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$each])* $variant,)*
        }

        impl $name {
            pub(crate) fn read(wire: v1::$name) -> Self {
                match wire {
                    $(v1::$name::$wire => Self::$variant,)*
                }
            }
        }
    };
}

mirrored! {
    /// Why a federation was not saved.
    SaveFailure {
        /// The RTI could not keep the snapshot.
        RtiUnable = RtiUnableToSave,
        /// A federate said that it could not save.
        FederateFailed = FederateReportedFailure,
        /// A federate resigned.
        FederateResigned = FederateResigned,
        /// A federate was lost.
        FederateLost = RtiDetectedFailure,
        /// A federate is past the time of the save.
        TimePassed = TimeCannotBeHonored,
        /// A federate called it off.
        Aborted = Aborted,
        /// The RTI gave a reason that this SDK does not know.
        Other = Unspecified,
    }
}

mirrored! {
    /// Why a federation was not restored.
    RestoreFailure {
        /// The RTI could not restore its own state.
        RtiUnable = RtiUnableToRestore,
        /// A federate said that it could not restore.
        FederateFailed = FederateReportedFailure,
        /// A federate resigned.
        FederateResigned = FederateResigned,
        /// A federate was lost.
        FederateLost = RtiDetectedFailure,
        /// A federate called it off.
        Aborted = Aborted,
        /// The RTI gave a reason that this SDK does not know.
        Other = Unspecified,
    }
}

mirrored! {
    /// How far a federate has come with a save.
    SaveStatus {
        /// It has no part in one.
        Idle = NoSaveInProgress,
        /// It has been told to save.
        Instructed = InstructedToSave,
        /// It has begun.
        Saving = Saving,
        /// It is done, and waits for the others.
        Waiting = WaitingForFederation,
    }
}

mirrored! {
    /// How far a federate has come with a restore.
    RestoreStatus {
        /// It has no part in one.
        Idle = NoRestoreInProgress,
        /// It has asked for one, and has no answer yet.
        Requested = RequestPending,
        /// Its request has been accepted.
        Accepted = WaitingForRestoreToBegin,
        /// It has heard that one has begun.
        Prepared = PreparedToRestore,
        /// It has been told to restore.
        Restoring = Restoring,
        /// It is done, and waits for the others.
        Waiting = WaitingForFederation,
    }
}

/// One federate's part in a restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestoreProgress {
    /// Its handle until the restore ends.
    pub federate: FederateHandle,
    /// Its handle afterwards, once the snapshot has been read.
    pub becomes: Option<FederateHandle>,
    /// How far it has come.
    pub status: RestoreStatus,
}

/// # Saving and restoring
///
#[doc = example!()]
/// left.request_save("noon").wait()?;
/// while !matches!(left.wait()?, Event::Saved { .. }) {}
/// left.delete(ball);
///
/// left.request_restore("noon").wait()?;
/// while !matches!(left.wait()?, Event::Restored { .. }) {}
/// assert!(left.owns(ball, Ball::SPEED).wait()?);
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Saves the federation now, in place of any earlier save with this label. It ends in
    /// [`Saved`](crate::Event::Saved) or [`NotSaved`](crate::Event::NotSaved).
    #[doc(alias = "requestFederationSave")]
    pub fn request_save(&mut self, label: &str) -> Pending<()> {
        self.ask_for_save(label, None)
    }

    /// Saves once every constrained federate has all its messages up to and at `time`, and has
    /// asked to go on. It replaces a timed save that has not begun.
    pub fn request_save_at(&mut self, label: &str, time: impl Into<Time>) -> Pending<()> {
        self.ask_for_save(label, Some(time.into()))
    }

    /// Answers a [`SaveInitiated`](crate::Event::SaveInitiated). This and the two `complete_` calls
    /// are for those who have set [`manual_saves`](crate::Builder::manual_saves).
    #[doc(alias = "federateSaveBegun")]
    pub fn begin_save(&mut self) -> Pending<()> {
        self.ask_plainly(Service::FederateSaveBegun)
    }

    /// Says that this federate has saved its own state, or could not.
    #[doc(alias = "federateSaveComplete", alias = "federateSaveNotComplete")]
    pub fn complete_save(&mut self, successfully: bool) -> Pending<()> {
        self.ask(|_, _| Ok(Service::FederateSaveComplete(v1::Completion { failed: !successfully })))
    }

    /// Calls off a save that has begun, unless its snapshot is being written already.
    #[doc(alias = "abortFederationSave")]
    pub fn abort_save(&mut self) -> Pending<()> {
        self.ask_plainly(Service::AbortFederationSave)
    }

    /// [`SaveStatusReported`](crate::Event::SaveStatusReported) follows.
    #[doc(alias = "queryFederationSaveStatus")]
    pub fn query_save_status(&mut self) -> Pending<()> {
        self.ask_plainly(Service::QueryFederationSaveStatus)
    }

    /// Takes the federation back to a save, whose participants must all have joined. It ends in
    /// [`RestoreRefused`](crate::Event::RestoreRefused), [`Restored`](crate::Event::Restored) or
    /// [`NotRestored`](crate::Event::NotRestored).
    #[doc(alias = "requestFederationRestore")]
    pub fn request_restore(&mut self, label: &str) -> Pending<()> {
        self.ask(|_, _| Ok(Service::RequestFederationRestore(v1::Label { label: label.into() })))
    }

    /// Answers a [`RestoreInitiated`](crate::Event::RestoreInitiated): this federate has read its
    /// saved state, or could not. Keep the present state until [`Restored`](crate::Event::Restored).
    #[doc(alias = "federateRestoreComplete", alias = "federateRestoreNotComplete")]
    pub fn complete_restore(&mut self, successfully: bool) -> Pending<()> {
        let completion = v1::Completion { failed: !successfully };
        self.ask(|_, _| Ok(Service::FederateRestoreComplete(completion)))
    }

    /// Calls off a restore. Nothing has changed.
    #[doc(alias = "abortFederationRestore")]
    pub fn abort_restore(&mut self) -> Pending<()> {
        self.ask_plainly(Service::AbortFederationRestore)
    }

    /// [`RestoreStatusReported`](crate::Event::RestoreStatusReported) follows.
    #[doc(alias = "queryFederationRestoreStatus")]
    pub fn query_restore_status(&mut self) -> Pending<()> {
        self.ask_plainly(Service::QueryFederationRestoreStatus)
    }

    fn ask_for_save(&mut self, label: &str, time: Option<Time>) -> Pending<()> {
        let save = v1::Save { label: label.into(), time: time.map(Time::wire) };
        self.ask(|_, _| Ok(Service::RequestFederationSave(save)))
    }
}

impl RestoreProgress {
    pub(crate) fn read(it: v1::FederateRestoreStatus) -> Self {
        Self {
            federate: FederateHandle::from_raw(it.federate),
            becomes: super::federate_if_any(it.restored_federate),
            status: RestoreStatus::read(it.status()),
        }
    }
}
