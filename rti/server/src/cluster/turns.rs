//! Lets one task at a time work on each federation's name.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use tokio::sync::{Mutex as Turn, OwnedMutexGuard};

#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, Weak<Turn<()>>>>);

impl Turns {
    pub async fn take(&self, name: &str) -> OwnedMutexGuard<()> {
        let turn = {
            let mut all = self.all();
            all.retain(|_, turn| turn.strong_count() > 0);
            let turn = all.get(name).and_then(Weak::upgrade).unwrap_or_default();
            all.insert(name.into(), Arc::downgrade(&turn));
            turn
        };
        turn.lock_owned().await
    }

    /// Waits for those that have been asked for so far.
    pub async fn all_ended(&self) {
        let turns = Vec::from_iter(self.all().values().filter_map(Weak::upgrade));
        for turn in turns {
            drop(turn.lock().await);
        }
    }

    fn all(&self) -> MutexGuard<'_, HashMap<String, Weak<Turn<()>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
