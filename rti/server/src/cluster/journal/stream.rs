//! A journal's stream in NATS.
//!
//! Each federation has one of its own, because only the expected sequence of a whole stream is
//! checked as the replicas apply a message. NATS 2.9 checks that of a subject beforehand, at the
//! leader alone, and two who publish at once can both pass.
//!
//! The last message of a snapshot rolls its subject up, which drops all that came before. The other
//! parts of a large one have a second subject, and are deleted one by one. See `nats` on purges.

use std::{sync::Arc, time::Duration};

use async_nats::jetstream::{
    ErrorCode,
    context::{CreateStreamError, CreateStreamErrorKind, PublishErrorKind},
    message::PublishMessage,
    stream::{self, Config},
};
use bytes::Bytes;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};
use uuid::Uuid;

use super::chunk::{Chunk, Kind};
use crate::cluster::{
    Cluster, Trouble,
    nats::{ROLLUP, has_stream},
};

const CONNECTING: Duration = Duration::from_secs(1);
const BETWEEN_REPAIRS: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Stream {
    cluster: Arc<Cluster>,
    pub name: String,
    stream: stream::Stream<()>,
    subject: String,
    subject_of_parts: String,
}

/// Where a stream ends.
#[derive(Clone, Copy, Default)]
pub struct End {
    pub sequence: u64,
    /// Whether that message has the second subject.
    pub is_part: bool,
}

impl Stream {
    pub async fn open(cluster: &Arc<Cluster>, execution: Uuid) -> Result<Self, Trouble> {
        let (nats, execution) = (&cluster.nats, execution.simple());
        let name = format!("{}_journal_{execution}", nats.name);
        Ok(Self {
            stream: nats.context.get_stream_no_info(&name).await?,
            subject: format!("{}.journal.{execution}", nats.name),
            subject_of_parts: format!("{}.journal.{execution}.parts", nats.name),
            cluster: cluster.clone(),
            name,
        })
    }

    /// NATS makes a stream only on servers that are up. With a majority of its replicas it is as
    /// safe as the older ones are meanwhile.
    pub async fn create(&self, federation: &str) -> Result<(), Trouble> {
        let nats = &self.cluster.nats;
        if self.exists().await? {
            return Ok(());
        }
        let mut config = Config {
            name: self.name.clone(),
            description: Some(format!("The journal of {federation:?}")),
            subjects: vec![self.subject.clone(), self.subject_of_parts.clone()],
            num_replicas: nats.replicas,
            allow_rollup: true,
            ..Config::default()
        };
        while let Err(error) = nats.context.create_stream(&config).await {
            config.num_replicas -= 1;
            if !lacks_servers(&error) || config.num_replicas <= nats.replicas / 2 {
                return Err(error.into());
            }
        }
        if config.num_replicas < nats.replicas {
            let replicas = config.num_replicas;
            warn!(federation, replicas, "a NATS server is down, so the journal has fewer replicas");
        }
        Ok(())
    }

    /// Gives it the replicas that it lacks, once there are servers for them.
    pub async fn repair(self) {
        let nats = &self.cluster.nats;
        loop {
            match self.stream.get_info().await.map(|it| it.config) {
                Ok(config) if config.num_replicas >= nats.replicas => return,
                Ok(config) => {
                    let whole = Config { num_replicas: nats.replicas, ..config };
                    if nats.context.update_stream(whole).await.is_ok() {
                        return info!(stream = self.name, "the journal has all its replicas");
                    }
                }
                Err(_) if matches!(self.exists().await, Ok(false)) => return,
                Err(_) => {}
            }
            sleep(BETWEEN_REPAIRS).await;
        }
    }

    pub async fn exists(&self) -> Result<bool, Trouble> {
        has_stream(&self.cluster.nats.context, &self.name).await
    }

    pub async fn delete(&self) {
        if let Err(error) = self.cluster.nats.context.delete_stream(&self.name).await
            && !matches!(self.exists().await, Ok(false))
        {
            warn!(stream = self.name, %error, "cannot delete the journal of a federation that has ended");
        }
    }

    /// Returns whether the stream still had this end.
    pub async fn publish(&self, end: End, chunk: &Chunk) -> Result<bool, Trouble> {
        let nats = &self.cluster.nats;
        let unconnected = |_| Trouble::Passing("there is no connection to NATS".into());
        timeout(CONNECTING, nats.connected()).await.map_err(unconnected)?;
        let is_part = chunk.header.is_part();
        let mut message = PublishMessage::build().expected_last_sequence(end.sequence);
        if is_part == end.is_part {
            // It spares the replicas most of the messages that they would refuse.
            message = message.expected_last_subject_sequence(end.sequence);
        }
        if chunk.header.kind == Kind::Snapshot && !is_part {
            message = message.header(ROLLUP.0, ROLLUP.1);
        }
        let subject = if is_part { &self.subject_of_parts } else { &self.subject }.clone();
        match nats.context.send_publish(subject, message.payload(chunk.encode())).await?.await {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn get(&self, sequence: u64) -> Result<Bytes, Trouble> {
        Ok(self.stream.get_raw_message(sequence).await?.payload)
    }

    /// With its sequence. `None` if the stream is gone.
    pub async fn last(&self) -> Result<Option<(u64, Bytes)>, Trouble> {
        match self.stream.get_info().await.map(|it| it.state.last_sequence) {
            Ok(sequence) => Ok(Some((sequence, self.get(sequence).await?))),
            Err(_) if !self.exists().await? => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// If it fails, the next snapshot makes up for it.
    pub async fn delete_parts_before(self, sequence: u64) {
        while let Ok(part) =
            self.stream.get_first_raw_message_by_subject(&self.subject_of_parts, 1).await
            && part.sequence < sequence
            && self.stream.delete_message(part.sequence).await.is_ok()
        {}
    }
}

fn lacks_servers(error: &CreateStreamError) -> bool {
    let codes = [ErrorCode::CLUSTER_NO_PEERS, ErrorCode::INSUFFICIENT_RESOURCES];
    matches!(error.kind(), CreateStreamErrorKind::JetStream(it) if codes.contains(&it.error_code()))
}
