//! Synchronization points.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    v1::{self, SynchronizationFailure, callback::Kind},
};
use serde::{Deserialize, Serialize};

use crate::{Federation, Result, limits};

/// The points that still wait for someone, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SynchronizationPoints(Vec<Point>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Point {
    pub(crate) label: String,
    tag: Bytes,
    /// It was registered for all federates, and so for those who join later too.
    is_for_all: bool,
    announced: BTreeSet<FederateHandle>,
    pub(crate) awaited: BTreeSet<FederateHandle>,
    /// Who has achieved it, and when.
    pub(crate) achieved: BTreeMap<FederateHandle, Duration>,
    failed: BTreeSet<FederateHandle>,
}

impl SynchronizationPoints {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Point> {
        self.0.iter()
    }
}

impl Point {
    pub(crate) fn announcement(&self) -> Kind {
        let (label, tag) = (self.label.clone(), self.tag.clone());
        Kind::AnnounceSynchronizationPoint(v1::AnnounceSynchronizationPoint { label, tag })
    }
}

impl Federation {
    pub(crate) fn register_point(
        &mut self,
        from: FederateHandle,
        call: v1::RegisterSynchronizationPoint,
    ) -> Result {
        limits::NAME_BYTES.admit(call.label.len())?;
        limits::SYNCHRONIZATION_POINTS.admit(self.synchronization_points.0.len() + 1)?;
        let tag = limits::kept_tag(&call.tag)?;
        let mut announced = self.issued_handles(&call.federates)?;

        let label = call.label;
        if let Some(reason) = self.obstacle_to_point(&label, &announced) {
            let failure =
                v1::SynchronizationPointRegistrationFailed { label, reason: reason.into() };
            self.outbox.tell(from, Kind::SynchronizationPointRegistrationFailed(failure));
            return Ok(());
        }
        let is_for_all = announced.is_empty();
        if is_for_all {
            announced.extend(self.federates.keys());
        }
        let is_awaited = |&it: &FederateHandle| {
            let federate = self.federate(it);
            !federate.is_observer()
                || (!is_for_all && federate.link.awaited_at.as_ref() == Some(&label))
        };
        let awaited = announced.iter().copied().filter(is_awaited).collect();
        let (achieved, failed) = Default::default();
        let point = Point { label, tag, is_for_all, announced, awaited, achieved, failed };

        let label = v1::Label { label: point.label.clone() };
        self.outbox.tell(from, Kind::SynchronizationPointRegistrationSucceeded(label));
        self.outbox.tell_all(point.announced.iter().copied(), point.announcement());
        self.synchronization_points.0.push(point);
        self.close_points();
        Ok(())
    }

    pub(crate) fn achieve_point(
        &mut self,
        from: FederateHandle,
        call: v1::SynchronizationPointAchieved,
    ) -> Result {
        limits::NAME_BYTES.admit(call.label.len())?;
        let is_observer = self.federate(from).is_observer();
        let awaits_caller =
            |point: &&mut Point| point.label == call.label && point.awaited.contains(&from);
        let Some(point) = self.synchronization_points.0.iter_mut().find(awaits_caller) else {
            // The point may have closed without the observer, which is no fault of the observer's.
            if is_observer {
                return Ok(());
            }
            refuse!(
                SynchronizationPointLabelNotAnnounced,
                "no point {:?} waits for you; achieve a point once, after its announcement",
                call.label
            );
        };

        point.awaited.remove(&from);
        point.achieved.insert(from, self.now);
        point.failed.extend(call.failed.then_some(from));
        self.close_points();
        Ok(())
    }

    pub(super) fn announce_open_points(&mut self, joiner: FederateHandle) {
        let is_awaited = !self.federate(joiner).is_observer();
        for point in self.synchronization_points.0.iter_mut().filter(|point| point.is_for_all) {
            point.announced.insert(joiner);
            point.awaited.extend(is_awaited.then_some(joiner));
            self.outbox.tell(joiner, point.announcement());
        }
    }

    pub(super) fn leave_points(&mut self, federate: FederateHandle) {
        for point in &mut self.synchronization_points.0 {
            point.announced.remove(&federate);
            point.awaited.remove(&federate);
            point.achieved.remove(&federate);
            point.failed.remove(&federate);
        }
        self.close_points();
    }

    fn close_points(&mut self) {
        for point in self.synchronization_points.0.extract_if(.., |point| point.awaited.is_empty())
        {
            let failed = point.failed.iter().map(|federate| federate.raw()).collect();
            let synchronized = v1::FederationSynchronized { label: point.label, failed };
            self.outbox.tell_all(point.announced, Kind::FederationSynchronized(synchronized));
        }
    }

    fn issued_handles(&self, raw: &[u32]) -> Result<BTreeSet<FederateHandle>> {
        if let Some(raw) = raw.iter().find(|raw| !(1..=self.joins).contains(raw)) {
            refuse!(InvalidFederateHandle, "no federate of {} has had the handle {raw}", self.name);
        }
        Ok(raw.iter().copied().map(FederateHandle::from_raw).collect())
    }

    fn obstacle_to_point(
        &self,
        label: &str,
        federates: &BTreeSet<FederateHandle>,
    ) -> Option<SynchronizationFailure> {
        if self.synchronization_points.0.iter().any(|point| point.label == label) {
            Some(SynchronizationFailure::LabelNotUnique)
        } else if federates.iter().any(|federate| !self.federates.contains_key(federate)) {
            Some(SynchronizationFailure::SetMemberNotJoined)
        } else {
            None
        }
    }
}
