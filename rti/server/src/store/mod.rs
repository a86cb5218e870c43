//! Where a server keeps snapshots and service reports.

mod atomic;
mod folder;
mod memory;
mod names;
mod queues;
mod reports;

use std::{
    io,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use tracing::{debug, warn};

pub use self::reports::Reports;
use self::{folder::Folder, memory::Memory, queues::Queues};
use crate::{cluster::Saves, directory::some_of};

/// Its failures are words for the federates, and so name no path.
pub struct Store {
    medium: Medium,
    /// In a cluster, snapshots go here instead.
    objects: OnceLock<Saves>,
    queues: Arc<Queues>,
}

enum Medium {
    Memory(Memory),
    Folder(Folder),
}

impl Store {
    pub fn in_memory(max_bytes: usize) -> Arc<Self> {
        Self::on(Medium::Memory(Memory::new(max_bytes)))
    }

    pub fn in_folder(root: PathBuf, max_bytes: usize) -> io::Result<Arc<Self>> {
        Ok(Self::on(Medium::Folder(Folder::open(root, max_bytes)?)))
    }

    pub fn keep_saves_in(&self, saves: Saves) {
        let _ = self.objects.set(saves);
    }

    /// Takes its turn now, and is done even if no one awaits it.
    pub fn write(
        self: &Arc<Self>,
        federation: &str,
        label: String,
        snapshot: Bytes,
    ) -> impl Future<Output = Result<(), String>> + use<> {
        let (store, name) = (self.clone(), federation.to_owned());
        self.queues.run(federation, move || match (store.objects.get(), &store.medium) {
            (Some(objects), _) => objects.write(&name, &label, &snapshot),
            (_, Medium::Memory(memory)) => {
                warn!(
                    federation = name,
                    label, "the RTI has no data folder, so this save ends with it"
                );
                memory.write(&name, label, snapshot)
            }
            (_, Medium::Folder(folder)) => folder.write(&name, &label, &snapshot),
        })
    }

    /// Sees every earlier write, even one by an earlier federation of this name.
    pub fn read(
        self: &Arc<Self>,
        federation: &str,
        label: String,
    ) -> impl Future<Output = Result<Bytes, String>> + use<> {
        let (store, name) = (self.clone(), federation.to_owned());
        self.queues.run(federation, move || match (store.objects.get(), &store.medium) {
            (Some(objects), _) => objects.read(&name, &label),
            (_, Medium::Memory(memory)) => memory.read(&name, &label),
            (_, Medium::Folder(folder)) => folder.read(&name, &label),
        })
    }

    pub fn report(&self, federation: &str, reports: &Arc<Reports>, file: String, line: &str) {
        let Medium::Folder(folder) = &self.medium else {
            return debug!(federation, file, line, "service report");
        };
        if reports.add(file, line) {
            let (reports, folder) = (reports.clone(), folder.of_reports(federation));
            self.queues.push(federation, move || reports.write_to(&folder));
        }
    }

    /// Waits for all that has been asked so far.
    pub async fn finish(&self) {
        self.queues.finish().await;
    }

    fn on(medium: Medium) -> Arc<Self> {
        Arc::new(Self { medium, objects: OnceLock::new(), queues: Arc::default() })
    }
}

pub fn missing(federation: &str, label: &str, others: &[String]) -> String {
    format!("{federation:?} has no save named {label:?}; it has {}", some_of(others))
}
