//! Snapshots in a cluster's object store, where every node finds them.

use std::time::{Duration, Instant};

use async_nats::jetstream::object_store::{GetErrorKind, ObjectStore};
use bytes::Bytes;
use futures_util::TryStreamExt;
use tokio::{io::AsyncReadExt, runtime::Handle, time::timeout};
use tracing::{info, warn};

use super::missing;

/// Longer than NATS takes to elect a leader.
const PATIENCE: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(250);
const READ_BYTES: u64 = 4 << 20;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Its methods block.
pub struct Objects {
    pub store: ObjectStore,
    pub runtime: Handle,
    pub max_bytes: usize,
}

impl Objects {
    pub fn write(&self, federation: &str, label: &str, snapshot: &[u8]) -> Result<(), String> {
        let name = object_name(federation, label);
        let put = async || Ok(self.store.put(&*name, &mut { snapshot }).await?);
        self.check_size(snapshot.len()).and_then(|()| self.persist(put)).map_err(|cause| {
            warn!(federation, label, %cause, "cannot save");
            format!("the RTI could not write the save {label:?}: {cause}")
        })?;
        info!(federation, label, bytes = snapshot.len(), "saved");
        Ok(())
    }

    pub fn read(&self, federation: &str, label: &str) -> Result<Bytes, String> {
        let name = object_name(federation, label);
        let unread = |cause| {
            warn!(federation, label, %cause, "cannot restore");
            format!("the RTI could not read the save {label:?}: {cause}")
        };
        match self.persist(async || self.get(&name).await).map_err(unread)? {
            Some(snapshot) => snapshot.map_err(unread),
            None => Err(missing(federation, label, &self.labels(federation))),
        }
    }

    /// The inner failure is one that no other try would mend.
    async fn get(&self, name: &str) -> Result<Option<Result<Bytes, Cause>>, Cause> {
        let mut object = match self.store.get(name).await {
            Err(error) if error.kind() == GetErrorKind::NotFound => return Ok(None),
            object => object?,
        };
        if let Err(fault) = self.check_size(object.info.size) {
            return Ok(Some(Err(fault)));
        }
        let mut snapshot = Vec::with_capacity(object.info.size);
        while timeout(PATIENCE / 2, (&mut object).take(READ_BYTES).read_to_end(&mut snapshot))
            .await??
            > 0
        {}
        Ok(Some(Ok(snapshot.into())))
    }

    /// Only for an error's sake, so a failure gives none.
    fn labels(&self, federation: &str) -> Vec<String> {
        let list = async {
            let all: Vec<_> = self.store.list().await.ok()?.try_collect().await.ok()?;
            let names = all.into_iter().filter_map(|it| serde_json::from_str(&it.name).ok());
            Some(names.filter(|it: &(String, String)| it.0 == federation).map(|it| it.1).collect())
        };
        self.runtime
            .block_on(async { timeout(PAUSE * 8, list).await })
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    fn persist<T>(&self, attempt: impl AsyncFn() -> Result<T, Cause>) -> Result<T, Cause> {
        let began = Instant::now();
        loop {
            match self.runtime.block_on(attempt()) {
                Err(_) if began.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
                outcome => return outcome,
            }
        }
    }

    fn check_size(&self, bytes: usize) -> Result<(), Cause> {
        if bytes > self.max_bytes {
            return Err(
                format!("it has {bytes} bytes, over the limit of {}", self.max_bytes).into()
            );
        }
        Ok(())
    }
}

fn object_name(federation: &str, label: &str) -> String {
    serde_json::json!([federation, label]).to_string()
}
