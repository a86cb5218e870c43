//! The management object model: the RTI's own objects, and the interactions that it answers.
//!
//! Its objects are made when someone first subscribes to them, so a federation that never does
//! pays nothing for them.

mod commands;
mod invocations;
mod objects;
mod reports;
mod values;
mod wire;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use muster_proto::{FederateHandle, ObjectHandle, v1};
use serde::{Deserialize, Serialize};

use self::invocations::Invocation;
use crate::{Federation, state::NO_ONE};

/// The handle of the federation's object. A federate's is this plus its own handle.
const FIRST_OBJECT: u64 = 1 << 62;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Management {
    has_objects: bool,
    /// How often each federate's periodic attributes are sent.
    periods: BTreeMap<FederateHandle, Duration>,
    schedule: BTreeSet<(Duration, FederateHandle)>,
    /// How many of each federate's invocations have been reported.
    serials: BTreeMap<FederateHandle, u32>,
    /// Those whose conditional attributes may have changed.
    #[serde(skip)]
    changed: BTreeSet<FederateHandle>,
    #[serde(skip)]
    has_new_model: bool,
    #[serde(skip)]
    unreported: Vec<Invocation>,
}

impl Management {
    pub(crate) fn is_idle(&self) -> bool {
        !self.has_objects && self.unreported.is_empty()
    }

    pub(crate) fn next_due(&self) -> Option<Duration> {
        self.schedule.first().map(|&(due, _)| due)
    }

    pub(crate) fn note_change(&mut self, federate: FederateHandle) {
        if self.has_objects {
            self.changed.insert(federate);
        }
    }

    pub(crate) fn note_new_model(&mut self) {
        self.has_new_model = true;
    }

    pub(crate) fn unsent_changes(&self) -> (BTreeSet<FederateHandle>, bool) {
        (self.changed.clone(), self.has_new_model)
    }

    pub(crate) fn set_unsent_changes(&mut self, changes: (BTreeSet<FederateHandle>, bool)) {
        (self.changed, self.has_new_model) = changes;
    }

    fn set_period(&mut self, federate: FederateHandle, period: Duration, now: Duration) {
        self.schedule.retain(|it| it.1 != federate);
        self.periods.remove(&federate);
        if !period.is_zero() {
            self.periods.insert(federate, period);
            self.schedule.insert((now + period, federate));
        }
    }
}

pub(crate) fn is_managed(object: ObjectHandle) -> bool {
    object.raw() >= FIRST_OBJECT
}

fn object_of(federate: FederateHandle) -> ObjectHandle {
    ObjectHandle::from_raw(FIRST_OBJECT + u64::from(federate.raw()))
}

/// `NO_ONE` for the federation's own object.
fn federate_of(object: ObjectHandle) -> FederateHandle {
    FederateHandle::from_raw((object.raw() - FIRST_OBJECT) as u32)
}

impl Federation {
    /// Keeps the modules that the federation was created from, for the management model to report.
    pub fn keep_modules(&mut self, modules: &[v1::FomModule]) {
        self.index_modules(modules);
    }

    pub(crate) fn managed_objects(&self) -> usize {
        if self.management.has_objects { self.federates.len() + 1 } else { 0 }
    }

    /// Sends the reports that are due, and the conditional attributes that have changed.
    pub(crate) fn refresh_management(&mut self) {
        self.screen();
        self.send_invocation_reports();
        let changed = std::mem::take(&mut self.management.changed);
        if !changed.is_empty() {
            changed
                .into_iter()
                .chain([NO_ONE])
                .for_each(|it| self.send_changed_values(object_of(it)));
            self.management.has_new_model = false;
        }
    }

    /// Where each of these modules is kept. One that came before is kept once.
    fn index_modules(&mut self, modules: &[v1::FomModule]) -> Vec<usize> {
        let mut places = Vec::new();
        for module in modules {
            let place =
                self.modules.iter().position(|kept| kept.content == module.content).unwrap_or_else(
                    || {
                        let content = Bytes::copy_from_slice(&module.content);
                        self.modules.push(v1::FomModule { name: module.name.clone(), content });
                        self.modules.len() - 1
                    },
                );
            places.extend((!places.contains(&place)).then_some(place));
        }
        places
    }
}
