//! A restore gives federates the handles that they were saved with. Their links go on being known
//! by the handles that they joined with, their seats, so that nothing outside the core is renamed.

use std::collections::BTreeMap;

use muster_proto::FederateHandle;
use serde::{Deserialize, Serialize};

use crate::state::NO_ONE;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Seats {
    handles: BTreeMap<FederateHandle, FederateHandle>,
    seats: BTreeMap<FederateHandle, FederateHandle>,
    /// Higher numbers were given out after the last restore, and are both seat and handle.
    last_restored: u32,
}

impl Seats {
    /// From pairs of a seat and a handle.
    pub(super) fn new(
        handles: BTreeMap<FederateHandle, FederateHandle>,
        last_restored: u32,
    ) -> Self {
        let seats = handles.iter().map(|(&seat, &handle)| (handle, seat)).collect();
        Self { handles, seats, last_restored }
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.last_restored == 0
    }

    pub(crate) fn handle(&self, seat: FederateHandle) -> FederateHandle {
        self.look_up(&self.handles, seat)
    }

    pub(crate) fn seat(&self, handle: FederateHandle) -> FederateHandle {
        self.look_up(&self.seats, handle)
    }

    fn look_up(
        &self,
        map: &BTreeMap<FederateHandle, FederateHandle>,
        key: FederateHandle,
    ) -> FederateHandle {
        if key.raw() > self.last_restored { key } else { map.get(&key).copied().unwrap_or(NO_ONE) }
    }
}
