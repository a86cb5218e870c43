//! What the link answers by itself, so that a busy author holds no one up.

use std::{
    mem,
    task::{Poll, Waker},
};

use muster_proto::{
    Exception,
    ExceptionKind::RestoreInProgress,
    v1::{self, call::Service, callback::Kind},
};
use rustc_hash::FxHashMap;

use super::{Asked, State};

/// A callback that the link acts on, and that the author reads later.
pub enum Notice {
    SyncPoint(String),
    Synchronized(String),
    Save,
    Restore,
    Restored,
    NotRestored,
}

/// The synchronization point that is achieved once it is announced and the author is ready.
pub struct Start {
    label: String,
    is_announced: bool,
    is_ready: bool,
}

impl Start {
    pub fn named(label: String) -> Self {
        Self { label, is_announced: false, is_ready: false }
    }
}

impl Notice {
    pub fn of(callback: Kind) -> Option<Self> {
        Some(match callback {
            Kind::AnnounceSynchronizationPoint(point) => Self::SyncPoint(point.label),
            Kind::FederationSynchronized(point) => Self::Synchronized(point.label),
            Kind::InitiateFederateSave(_) => Self::Save,
            Kind::InitiateFederateRestore(_) => Self::Restore,
            Kind::FederationRestored(_) => Self::Restored,
            Kind::FederationNotRestored(_) => Self::NotRestored,
            _ => return None,
        })
    }
}

impl State {
    pub(super) fn handle_notice(&mut self, notice: Notice) {
        let success = v1::Completion { failed: false };
        match notice {
            Notice::SyncPoint(label) if self.start.as_ref().is_some_and(|it| it.label == label) => {
                self.approach_start(|start| &mut start.is_announced);
            }
            Notice::Synchronized(label) => drop(self.start.take_if(|it| it.label == label)),
            Notice::SyncPoint(label) if self.achieves_sync_points => self.achieve(label),
            Notice::Save if self.answers_saves => {
                self.send_internal(Service::FederateSaveBegun(v1::Nothing {}));
                self.send_internal(Service::FederateSaveComplete(success));
            }
            Notice::Restore if self.answers_saves => {
                self.has_answered_restore = true;
                self.send_internal(Service::FederateRestoreComplete(success));
            }
            Notice::SyncPoint(_) | Notice::Save | Notice::Restore => {}
            Notice::Restored => {
                self.has_answered_restore = false;
                self.unread_restores += 1;
                self.registered.push_back(FxHashMap::default());
                self.express.iter_mut().for_each(|it| it.forget_values());
                self.achieve_again();
            }
            Notice::NotRestored => {
                self.has_answered_restore = false;
                self.achieve_again();
            }
        }
    }

    /// The restore does not wait for the author. What it does before it has read of it belongs to
    /// the future that was undone, and must not land in the restored federation.
    pub(super) fn check_up_to_date(&self, service: &Service) -> Result<(), Exception> {
        use Service as S;
        match service {
            _ if !self.has_answered_restore && self.unread_restores == 0 => Ok(()),
            S::ResignFederationExecution(_)
            | S::AbortFederationRestore(_)
            | S::QueryFederationRestoreStatus(_)
            | S::FederateRestoreComplete(_)
            | S::GetFederateHandle(_)
            | S::GetFederateName(_)
            | S::GetKnownObjectClassHandle(_)
            | S::GetObjectInstanceHandle(_)
            | S::GetObjectInstanceName(_)
            | S::GetUpdateRateValueForAttribute(_)
            | S::AcknowledgeLoss(_) => Ok(()),
            _ => Err(Exception::new(
                RestoreInProgress,
                "the federation is being restored, or has been; read events as far as `Restored`",
            )),
        }
    }

    pub fn note_restore_read(&mut self) {
        self.unread_restores = self.unread_restores.saturating_sub(1);
    }

    pub fn get_ready(&mut self) {
        self.approach_start(|start| &mut start.is_ready);
    }

    pub fn poll_start(&mut self, waker: &Waker) -> Poll<Result<(), Exception>> {
        if self.start.is_none() {
            return Poll::Ready(Ok(()));
        }
        self.check_open()?;
        self.wait(Some(waker)).map(Err)
    }

    fn approach_start(&mut self, condition: fn(&mut Start) -> &mut bool) {
        let Some(start) = &mut self.start else { return };
        if !mem::replace(condition(start), true) && start.is_announced && start.is_ready {
            let label = start.label.clone();
            self.achieve(label);
        }
    }

    fn achieve(&mut self, label: String) {
        let achieved = v1::SynchronizationPointAchieved { label: label.clone(), failed: false };
        self.send_own(Service::SynchronizationPointAchieved(achieved), Asked::Achieving(label));
    }

    fn achieve_again(&mut self) {
        mem::take(&mut self.unachieved).into_iter().for_each(|label| self.achieve(label));
    }
}
