//! Saves in the object store, where every node finds them.
//!
//! Each is an object with a name of its own, and a key says which one a label stands for. Putting
//! an object in another's place would purge that one.

use async_nats::jetstream::{Context, message::PublishMessage, object_store::ObjectStore};
use base64::{
    Engine,
    engine::general_purpose::{URL_SAFE, URL_SAFE_NO_PAD},
};
use bytes::Bytes;
use muster_proto::Exception;
use tokio::{io::AsyncReadExt, runtime::Handle, time::timeout};
use tracing::{info, warn};
use uuid::Uuid;

use super::{
    PATIENCE, Trouble,
    bucket::Bucket,
    nats::{Nats, ROLLUP},
    persist,
};
use crate::store::missing;

const READ_BYTES: u64 = 4 << 20;

/// Its methods block.
pub struct Saves {
    context: Context,
    objects: ObjectStore,
    labels: Bucket,
    runtime: Handle,
    max_bytes: usize,
}

impl Saves {
    /// Call it on the runtime that serves NATS.
    pub(super) fn new(nats: &Nats, max_bytes: usize) -> Self {
        let (context, objects, labels) =
            (nats.context.clone(), nats.saves.clone(), nats.placements.clone());
        Self { context, objects, labels, runtime: Handle::current(), max_bytes }
    }

    pub fn write(&self, federation: &str, label: &str, snapshot: &[u8]) -> Result<(), String> {
        let key = key_of(federation, label);
        let written = self.runtime.block_on(async {
            let former = persist(PATIENCE, || self.labels.get::<String>(&key)).await?;
            let object = persist(PATIENCE, || self.put(snapshot)).await?;
            persist(PATIENCE, || self.labels.put(&key, &object)).await?;
            if let Some((_, former)) = former
                && self.delete(&former).await.is_err()
            {
                warn!(
                    federation,
                    label,
                    object = former,
                    "cannot delete the save that was replaced"
                );
            }
            Ok(())
        });
        written.map_err(|cause: Exception| {
            warn!(federation, label, cause = cause.details(), "cannot save");
            format!("the RTI could not write the save {label:?}: {}", cause.details())
        })?;
        info!(federation, label, bytes = snapshot.len(), "saved");
        Ok(())
    }

    pub fn read(&self, federation: &str, label: &str) -> Result<Bytes, String> {
        let key = key_of(federation, label);
        let snapshot =
            self.runtime.block_on(persist(PATIENCE, || self.get(&key))).map_err(|cause| {
                warn!(federation, label, cause = cause.details(), "cannot restore");
                format!("the RTI could not read the save {label:?}: {}", cause.details())
            })?;
        snapshot.ok_or_else(|| {
            let keys = self.runtime.block_on(self.labels.keys(&prefix_of(federation)));
            let label_of =
                |it: String| String::from_utf8(URL_SAFE_NO_PAD.decode(it.get(1..)?).ok()?).ok();
            let mut others =
                Vec::from_iter(keys.unwrap_or_default().into_iter().filter_map(label_of));
            others.sort();
            missing(federation, label, &others)
        })
    }

    /// Returns the object's name.
    async fn put(&self, mut snapshot: &[u8]) -> Result<String, Trouble> {
        self.check_size(snapshot.len())?;
        Ok(self.objects.put(&*Uuid::new_v4().to_string(), &mut snapshot).await?.name)
    }

    async fn get(&self, key: &str) -> Result<Option<Bytes>, Trouble> {
        let Some((_, name)) = self.labels.get::<String>(key).await? else { return Ok(None) };
        let mut object = self.objects.get(name).await?;
        self.check_size(object.info.size)?;
        let mut snapshot = Vec::with_capacity(object.info.size);
        while timeout(PATIENCE / 2, (&mut object).take(READ_BYTES).read_to_end(&mut snapshot))
            .await??
            > 0
        {}
        Ok(Some(snapshot.into()))
    }

    /// Rolls the subjects of its description and of its chunks up, and deletes what that leaves.
    async fn delete(&self, name: &str) -> Result<(), Trouble> {
        let object = self.objects.info(name).await?;
        let stream = self.context.get_stream_no_info(format!("OBJ_{}", object.bucket)).await?;
        for rest in [format!("M.{}", URL_SAFE.encode(name)), format!("C.{}", object.nuid)] {
            let rollup = PublishMessage::build().header(ROLLUP.0, ROLLUP.1);
            let sent = self.context.send_publish(format!("$O.{}.{rest}", object.bucket), rollup);
            stream.delete_message(sent.await?.await?.sequence).await?;
        }
        Ok(())
    }

    fn check_size(&self, bytes: usize) -> Result<(), Trouble> {
        if bytes > self.max_bytes {
            return Err(Trouble::lasting(format!(
                "it has {bytes} bytes, over the limit of {}",
                self.max_bytes
            )));
        }
        Ok(())
    }
}

fn prefix_of(federation: &str) -> String {
    format!("save.{}.", URL_SAFE_NO_PAD.encode(federation))
}

/// A label can be empty, and a part of a key cannot.
fn key_of(federation: &str, label: &str) -> String {
    format!("{}_{}", prefix_of(federation), URL_SAFE_NO_PAD.encode(label))
}
