//! A key-value bucket of JSON, read from its leader. A replica could give a value that is long gone.

use std::time::Duration;

use async_nats::jetstream::{
    self, Context, ErrorCode,
    kv::{self, UpdateErrorKind},
    stream::{
        Config, DeleteMessageErrorKind, DiscardPolicy, LastRawMessageErrorKind::NoMessageFound,
    },
};
use futures_util::TryStreamExt;
use serde::{Serialize, de::DeserializeOwned};

use super::{Trouble, nats::has_stream};

#[derive(Clone)]
pub struct Bucket(kv::Store);

impl Bucket {
    /// With no `expiry`, keys stay. One that exists is taken as an operator has left it.
    pub async fn open(
        context: &Context,
        bucket: String,
        expiry: Duration,
        replicas: usize,
    ) -> Result<Self, Trouble> {
        let name = format!("KV_{bucket}");
        if !has_stream(context, &name).await? {
            // The client's `create_key_value` asks for a report that it cannot read from NATS 2.9.
            let config = Config {
                name,
                subjects: vec![format!("$KV.{bucket}.>")],
                max_messages_per_subject: 1,
                max_age: expiry,
                num_replicas: replicas,
                discard: DiscardPolicy::New,
                allow_rollup: true,
                ..Config::default()
            };
            context.create_stream(config).await?;
        }
        Ok(Self(context.get_key_value(bucket).await?))
    }

    /// With its revision.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<(u64, T)>, Trouble> {
        let message = match self.0.stream.get_last_raw_message_by_subject(&self.subject(key)).await
        {
            Err(error) if error.kind() == NoMessageFound => return Ok(None),
            message => message?,
        };
        // NATS's own tools delete a key by writing nothing to it.
        if message.payload.is_empty() {
            self.remove(message.sequence).await?;
            return Ok(None);
        }
        let value = serde_json::from_slice(&message.payload).map_err(|error| {
            Trouble::lasting(format!("the key {key} of {} cannot be read: {error}", self.0.name))
        })?;
        Ok(Some((message.sequence, value)))
    }

    /// What follows `prefix` in those that begin with it.
    pub async fn keys(&self, prefix: &str) -> Result<Vec<String>, Trouble> {
        let prefix = self.subject(prefix);
        let subjects = self.0.stream.info_with_subjects(format!("{prefix}*")).await?;
        Ok(subjects.map_ok(|(subject, _)| subject[prefix.len()..].into()).try_collect().await?)
    }

    pub async fn put(&self, key: &str, value: &impl Serialize) -> Result<(), Trouble> {
        self.0.put(key, serde_json::to_vec(value)?.into()).await?;
        Ok(())
    }

    /// Returns whether the key was still at this revision, which is 0 for one that is missing.
    /// NATS 2.9 can let two replace the same revision at once, though never revision 0.
    pub async fn replace(
        &self,
        key: &str,
        revision: u64,
        value: &impl Serialize,
    ) -> Result<bool, Trouble> {
        match self.0.update(key, serde_json::to_vec(value)?.into(), revision).await {
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(false),
            outcome => Ok(outcome.map(|_| true)?),
        }
    }

    /// Removes the key that has this revision, if one still does. It leaves no marker, since those would pile up.
    pub async fn remove(&self, revision: u64) -> Result<(), Trouble> {
        match self.0.stream.delete_message(revision).await {
            Err(error) if !matches!(error.kind(), DeleteMessageErrorKind::JetStream(it) if is_missing(&it)) => {
                Err(error.into())
            }
            _ => Ok(()),
        }
    }

    fn subject(&self, key: &str) -> String {
        format!("{}{key}", self.0.prefix)
    }
}

fn is_missing(error: &jetstream::Error) -> bool {
    [ErrorCode::SEQUENCE_NOT_FOUND, ErrorCode::STREAM_MESSAGE_DELETE_FAILED]
        .contains(&error.error_code())
}
