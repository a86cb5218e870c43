//! Federation management, and a federate's own settings.

use muster_fom::ResignAction;
use muster_proto::{
    FederateHandle,
    v1::{self, call::Service},
};

use crate::{Federate, Pending, Typing, link::Effect};

/// Why a synchronization point was not registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncPointFailure {
    /// Another point has the label.
    LabelNotUnique,
    /// One of the named federates is not joined.
    SetMemberNotJoined,
    /// The RTI gave a reason that this SDK does not know.
    Other,
}

/// # Resigning and synchronization points
///
#[doc = example!()]
/// left.register_sync_point("ready").wait()?;
/// while !matches!(right.wait()?, Event::Synchronized { .. }) {}
///
/// left.resign().wait()?;
/// while !matches!(right.wait()?, Event::FederateLeft { lost: None, .. }) {}
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Leaves. Objects whose class has an `on_owner_lost` meet that fate. It deletes its other
    /// objects, gives up all else that it owns and cancels its acquisitions.
    #[doc(alias = "resignFederationExecution", alias = "disconnect")]
    pub fn resign(&mut self) -> Pending<()> {
        self.leave(v1::Resign {
            follow_model: true,
            ..resign(ResignAction::CancelThenDeleteThenDivest)
        })
    }

    /// Leaves by this action alone, whatever the model says. It is refused if that would leave
    /// something owned or awaited.
    pub fn resign_with(&mut self, action: ResignAction) -> Pending<()> {
        self.leave(resign(action))
    }

    /// How the RTI will resign this federate if it is lost.
    #[doc(alias = "getAutomaticResignDirective")]
    pub fn automatic_resign(&mut self) -> Pending<ResignAction> {
        self.ask_plainly(Service::GetAutomaticResignDirective)
    }

    /// Changes how the RTI will resign this federate if it is lost.
    #[doc(alias = "setAutomaticResignDirective")]
    pub fn set_automatic_resign(&mut self, action: ResignAction) -> Pending<()> {
        self.ask(|_, _| Ok(Service::SetAutomaticResignDirective(resign(action))))
    }

    /// Announces a point for all to reach, those that join meanwhile too.
    #[doc(alias = "registerFederationSynchronizationPoint")]
    pub fn register_sync_point(&mut self, label: &str) -> Pending<()> {
        self.register_sync_point_for(label, [])
    }

    /// Announces a point for some to reach. With none named, it is for all.
    pub fn register_sync_point_for(
        &mut self,
        label: &str,
        federates: impl IntoIterator<Item = FederateHandle>,
    ) -> Pending<()> {
        let federates = federates.into_iter().map(FederateHandle::raw).collect();
        self.ask(|_, tag| {
            let point = v1::RegisterSynchronizationPoint { label: label.into(), tag, federates };
            Ok(Service::RegisterFederationSynchronizationPoint(point))
        })
    }

    /// Says that this federate has reached a point. It is for those who have set
    /// [`manual_sync_points`](crate::Builder::manual_sync_points).
    #[doc(alias = "synchronizationPointAchieved")]
    pub fn achieve_sync_point(&mut self, label: &str, successfully: bool) -> Pending<()> {
        let point = v1::SynchronizationPointAchieved { label: label.into(), failed: !successfully };
        self.ask(|_, _| Ok(Service::SynchronizationPointAchieved(point)))
    }

    fn leave(&mut self, call: v1::Resign) -> Pending<()> {
        self.ask_with_effect(|_, _| Ok((Service::ResignFederationExecution(call), Effect::Resigns)))
    }
}

impl SyncPointFailure {
    pub(crate) fn read(reason: v1::SynchronizationFailure) -> Self {
        match reason {
            v1::SynchronizationFailure::LabelNotUnique => Self::LabelNotUnique,
            v1::SynchronizationFailure::SetMemberNotJoined => Self::SetMemberNotJoined,
            v1::SynchronizationFailure::Unspecified => Self::Other,
        }
    }
}

const RESIGN_ACTIONS: [(ResignAction, v1::ResignAction); 6] = {
    use ResignAction::*;
    use v1::ResignAction as Wire;
    [
        (UnconditionallyDivestAttributes, Wire::UnconditionallyDivestAttributes),
        (DeleteObjects, Wire::DeleteObjects),
        (CancelPendingOwnershipAcquisitions, Wire::CancelPendingOwnershipAcquisitions),
        (DeleteObjectsThenDivest, Wire::DeleteObjectsThenDivest),
        (CancelThenDeleteThenDivest, Wire::CancelThenDeleteThenDivest),
        (NoAction, Wire::NoAction),
    ]
};

pub fn wire_resign_action(action: ResignAction) -> v1::ResignAction {
    let pair = RESIGN_ACTIONS.into_iter().find(|(each, _)| *each == action);
    pair.map_or(v1::ResignAction::Unspecified, |(_, wire)| wire)
}

pub fn read_resign_action(wire: v1::ResignAction) -> Option<ResignAction> {
    RESIGN_ACTIONS.into_iter().find_map(|(action, each)| (each == wire).then_some(action))
}

fn resign(action: ResignAction) -> v1::Resign {
    v1::Resign { action: wire_resign_action(action).into(), follow_model: false }
}
