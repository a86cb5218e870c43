//! A journal's stream in NATS.
//!
//! Each federation has one of its own, because only the expected sequence of a whole stream is
//! checked as the replicas apply a message. NATS 2.9 checks that of a subject beforehand, at the
//! leader alone, and two who publish at once can both pass.

use std::{sync::Arc, time::Duration};

use async_nats::jetstream::{
    context::PublishErrorKind,
    message::PublishMessage,
    stream::{self, LastRawMessageErrorKind, Stream},
};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream::iter};
use muster_proto::Exception;
use muster_rti_core::VERSION;
use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep, timeout},
};
use tracing::{info, warn};
use uuid::Uuid;

use super::{
    Deposed, Journal, Replica,
    chunk::{Chunk, Header, Kind, Unread, assemble},
};
use crate::cluster::{Cluster, FORMAT, PATIENCE, Trouble, nats::has_stream, persist};

const READS_AT_ONCE: usize = 32;
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub struct Log {
    pub(super) cluster: Arc<Cluster>,
    federation: String,
    execution: Uuid,
    stream: Stream<()>,
    subject: String,
    /// The sequence of the last message, as far as this node knows.
    last: u64,
}

pub enum Standing {
    Open(Demands),
    Ended,
}

/// What it takes to go on with a journal.
pub struct Demands {
    format: u32,
    core: Option<String>,
}

impl Demands {
    pub const OF_A_SNAPSHOT: Self = Self { format: FORMAT, core: None };

    pub fn are_met_by(&self, format: u32, core: &str) -> bool {
        format >= self.format && self.core.as_ref().is_none_or(|it| it == core)
    }

    pub fn advice(&self) -> String {
        match &self.core {
            _ if self.format > FORMAT => format!(
                "its journal is in format {}, and this Muster reads {FORMAT}; start a newer node",
                self.format
            ),
            Some(core) if core != VERSION => format!(
                "its journal has inputs that only core {core} may replay, and this is {VERSION}; \
                 start a node of that version, and then drain it"
            ),
            _ => "start a node".into(),
        }
    }
}

impl Log {
    pub async fn open(
        cluster: &Arc<Cluster>,
        federation: &str,
        execution: Uuid,
    ) -> Result<Self, Trouble> {
        let nats = &cluster.nats;
        Ok(Self {
            stream: nats.context.get_stream_no_info(stream_name(cluster, execution)).await?,
            subject: format!("{}.journal.{}", nats.name, execution.simple()),
            cluster: cluster.clone(),
            federation: federation.into(),
            execution,
            last: 0,
        })
    }

    pub async fn create(
        cluster: &Arc<Cluster>,
        federation: &str,
        execution: Uuid,
        snapshot: Bytes,
    ) -> Result<Self, Exception> {
        let log = Self::open(cluster, federation, execution).await;
        let mut log = log.map_err(Trouble::into_exception)?;
        persist(PATIENCE, || log.create_stream()).await?;
        if let Ok(Ok(())) = timeout(PATIENCE, log.append(Kind::Snapshot, snapshot, true)).await {
            return Ok(log);
        }
        log.delete().await;
        Err(Trouble::lasting("NATS does not take the federation's journal").into_exception())
    }

    pub async fn standing(&self) -> Result<Standing, Trouble> {
        Ok(match self.last_chunk().await? {
            Some((_, Ok(Chunk { header, .. }))) if header.kind != Kind::End => {
                Standing::Open(Demands { format: FORMAT, core: header.core })
            }
            Some((_, Err(Unread::Newer(format)))) => Standing::Open(Demands { format, core: None }),
            Some((_, Err(fault))) => return Err(self.unreadable(fault)),
            _ => Standing::Ended,
        })
    }

    /// Fences the old host off, and replays what it has written. `None` if the federation has ended.
    pub async fn take_over(mut self) -> Result<Option<(Replica, Journal)>, Trouble> {
        let began = Instant::now();
        let Some(former) = self.fence().await? else {
            self.clear_away().await?;
            return Ok(None);
        };
        self.cluster.cast_doubt(former, &self.federation).await;
        let records = assemble(self.read().await?);
        let (count, bytes) = (records.len(), records.iter().map(Vec::len).sum());
        let snapshot_bytes = records.first().map_or(0, Vec::len);
        let replica = spawn_blocking(|| Replica::of(records)).await;
        let replica = replica.unwrap_or_else(|_| Err("the RTI failed at replaying it".into()));
        let replica = replica.map_err(|why| self.unreadable(Unread::Damaged(why)))?;
        let millis = began.elapsed().as_millis();
        info!(federation = self.federation, records = count, bytes, millis, "read the journal");
        let journal = Journal::new(self, snapshot_bytes, (count, bytes), replica.now);
        Ok(Some((replica, journal)))
    }

    /// It goes on trying for as long as NATS fails. `is_final` promises that no inputs follow.
    pub(super) async fn append(
        &mut self,
        kind: Kind,
        mut rest: Bytes,
        is_final: bool,
    ) -> Result<(), Deposed> {
        let first = self.last + 1;
        loop {
            let content = rest.split_to(rest.len().min(self.cluster.nats.chunk_bytes()));
            let (is_first, is_last) = (self.last + 1 == first, rest.is_empty());
            let core = (!(is_final && is_last)).then(|| VERSION.into());
            let header = Header { kind, author: self.cluster.id, core, is_first, is_last };
            self.insist(Chunk { header, content }.encode()).await?;
            if is_last {
                break;
            }
        }
        if kind == Kind::Snapshot && first > 1 {
            // If it fails, the next snapshot's purge makes up for it.
            self.cluster.runtime.spawn(self.stream.purge().sequence(first).into_future());
        }
        Ok(())
    }

    /// For a federation that has ended.
    pub async fn clear_away(&self) -> Result<(), Trouble> {
        self.cluster.unplace(&self.federation, self.execution).await?;
        self.delete().await;
        Ok(())
    }

    pub async fn delete(&self) {
        let name = stream_name(&self.cluster, self.execution);
        let context = &self.cluster.nats.context;
        if let Err(error) = context.delete_stream(&name).await
            && !matches!(has_stream(context, &name).await, Ok(false))
        {
            warn!(stream = name, %error, "cannot delete the journal of a federation that has ended");
        }
    }

    /// NATS makes a stream only on servers that are up. With a majority of its replicas it is as
    /// safe as the older ones are meanwhile.
    async fn create_stream(&self) -> Result<(), Trouble> {
        let nats = &self.cluster.nats;
        let name = stream_name(&self.cluster, self.execution);
        if has_stream(&nats.context, &name).await? {
            return Ok(());
        }
        let mut config = stream::Config {
            name,
            description: Some(format!("The journal of {:?}", self.federation)),
            subjects: vec![self.subject.clone()],
            num_replicas: nats.replicas,
            ..Default::default()
        };
        loop {
            match nats.context.create_stream(&config).await {
                Ok(_) => break,
                Err(error)
                    if lacks_servers(&error) && config.num_replicas - 1 > nats.replicas / 2 =>
                {
                    config.num_replicas -= 1;
                }
                Err(error) => return Err(error.into()),
            }
        }
        if config.num_replicas < nats.replicas {
            let (stream, replicas) = (config.name, config.num_replicas);
            warn!(stream, replicas, "a NATS server is down, so this journal has fewer replicas");
        }
        Ok(())
    }

    /// Returns the node that wrote last, unless the federation has ended.
    async fn fence(&mut self) -> Result<Option<Uuid>, Trouble> {
        let Some((last, chunk)) = self.last_chunk().await? else { return Ok(None) };
        let Header { kind, author, core, .. } = chunk.map_err(|it| self.unreadable(it))?.header;
        let demands = Demands { format: FORMAT, core };
        if kind == Kind::End {
            return Ok(None);
        } else if !demands.are_met_by(FORMAT, VERSION) {
            return Err(self.refusal(&demands.advice()));
        }
        let (kind, core) = (Kind::Fence, demands.core);
        let header = Header { kind, author: self.cluster.id, core, is_first: true, is_last: true };
        self.last = last;
        if !self.publish(Chunk { header, content: Bytes::new() }.encode()).await? {
            self.cluster.cast_doubt(author, &self.federation).await;
            return Err(Trouble::Passing("its old host is still writing".into()));
        }
        Ok(Some(author))
    }

    /// If the old host purges what is being read, this fails, and the next try begins later.
    async fn read(&self) -> Result<Vec<Chunk>, Trouble> {
        let first = self.stream.get_info().await?.state.first_sequence;
        let read = |sequence| async move {
            let message = self.stream.get_raw_message(sequence).await?;
            Chunk::decode(&message.payload).map_err(|fault| self.unreadable(fault))
        };
        iter(first..self.last).map(read).buffered(READS_AT_ONCE).try_collect().await
    }

    async fn insist(&mut self, chunk: Bytes) -> Result<(), Deposed> {
        let mut has_complained = false;
        loop {
            let outcome = match self.publish(chunk.clone()).await {
                Ok(true) => Ok(true),
                Ok(false) => self.was_written_unheard().await,
                Err(trouble) => {
                    match self.cluster.is_current(&self.federation, self.execution).await {
                        // Another host has ended it, and so its stream is gone.
                        Ok(false)
                            if self.last > 0
                                && !matches!(self.has_stream().await, Ok(true) | Err(_)) =>
                        {
                            Ok(false)
                        }
                        _ => Err(trouble),
                    }
                }
            };
            match outcome.map_err(Trouble::into_exception) {
                Ok(true) => break,
                Ok(false) => return Err(Deposed),
                Err(cause) if !std::mem::replace(&mut has_complained, true) => {
                    let (federation, cause) = (&self.federation, cause.details());
                    warn!(
                        federation,
                        cause, "cannot write the journal; holding what depends on it"
                    );
                }
                Err(_) => {}
            }
            sleep(RETRY_PAUSE).await;
        }
        if has_complained {
            info!(federation = self.federation, "the journal is being written again");
        }
        Ok(())
    }

    /// Returns whether the stream still ended where we thought.
    async fn publish(&mut self, chunk: Bytes) -> Result<bool, Trouble> {
        let nats = &self.cluster.nats;
        timeout(Duration::from_secs(1), nats.connected())
            .await
            .map_err(|_| Trouble::Passing("there is no connection to NATS".into()))?;
        // The second spares the replicas most of the messages that the first would refuse.
        let message = PublishMessage::build()
            .expected_last_sequence(self.last)
            .expected_last_subject_sequence(self.last)
            .payload(chunk);
        match nats.context.send_publish(self.subject.clone(), message).await?.await {
            Ok(acknowledgement) => self.last = acknowledgement.sequence,
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => return Ok(false),
            Err(error) => return Err(error.into()),
        }
        Ok(true)
    }

    /// Looking is sure after any pause, which the window in which NATS drops duplicates is not.
    async fn was_written_unheard(&mut self) -> Result<bool, Trouble> {
        let Some((last, chunk)) = self.last_chunk().await? else { return Ok(false) };
        if last <= self.last {
            return Err(Trouble::Passing("the stream's new leader is catching up".into()));
        }
        let is_ours =
            last == self.last + 1 && chunk.is_ok_and(|it| it.header.author == self.cluster.id);
        self.last += u64::from(is_ours);
        Ok(is_ours)
    }

    /// `None` if the stream is gone.
    async fn last_chunk(&self) -> Result<Option<(u64, Result<Chunk, Unread>)>, Trouble> {
        match self.stream.get_last_raw_message_by_subject(&self.subject).await {
            Ok(message) => Ok(Some((message.sequence, Chunk::decode(&message.payload)))),
            Err(error)
                if matches!(error.kind(), LastRawMessageErrorKind::JetStream(_))
                    && !self.has_stream().await? =>
            {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn has_stream(&self) -> Result<bool, Trouble> {
        has_stream(&self.cluster.nats.context, &stream_name(&self.cluster, self.execution)).await
    }

    fn unreadable(&self, fault: Unread) -> Trouble {
        self.refusal(&match fault {
            Unread::Newer(format) => Demands { format, core: None }.advice(),
            Unread::Damaged(why) => {
                let stream = stream_name(&self.cluster, self.execution);
                format!("its journal is damaged ({why}); deleting the stream {stream} ends it")
            }
        })
    }

    fn refusal(&self, why: &str) -> Trouble {
        Trouble::lasting(format!(
            "{} cannot host {:?}: {why}",
            self.cluster.node_name, self.federation
        ))
    }
}

fn lacks_servers(error: &async_nats::jetstream::context::CreateStreamError) -> bool {
    use async_nats::jetstream::{ErrorCode, context::CreateStreamErrorKind::JetStream};
    let codes = [ErrorCode::CLUSTER_NO_PEERS, ErrorCode::INSUFFICIENT_RESOURCES];
    matches!(error.kind(), JetStream(it) if codes.contains(&it.error_code()))
}

fn stream_name(cluster: &Cluster, execution: Uuid) -> String {
    format!("{}_journal_{}", cluster.nats.name, execution.simple())
}
