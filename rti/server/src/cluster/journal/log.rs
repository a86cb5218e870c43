//! Who may append to a journal, and how another node takes that right.

use std::{mem, sync::Arc, time::Duration};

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
    stream::{End, Stream},
};
use crate::cluster::{Cluster, FORMAT, PATIENCE, Trouble, persist};

const READS_AT_ONCE: usize = 32;
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub struct Log {
    pub(super) cluster: Arc<Cluster>,
    federation: String,
    execution: Uuid,
    stream: Stream,
    /// As far as this node knows.
    end: End,
    /// The sequence at which the last whole snapshot begins.
    snapshot: u64,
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
        let (stream, federation) = (Stream::open(cluster, execution).await?, federation.into());
        Ok(Self {
            cluster: cluster.clone(),
            federation,
            execution,
            stream,
            end: End::default(),
            snapshot: 1,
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
        persist(PATIENCE, || log.stream.create(federation)).await?;
        if let Ok(Ok(())) = timeout(PATIENCE, log.append(Kind::Snapshot, snapshot, true)).await {
            return Ok(log);
        }
        log.delete().await;
        Err(Trouble::lasting("NATS does not take the federation's journal").into_exception())
    }

    pub async fn standing(&self) -> Result<Standing, Trouble> {
        Ok(match self.stream.last().await?.map(|it| Chunk::decode(&it.1)) {
            Some(Ok(Chunk { header, .. })) if header.kind != Kind::End => {
                Standing::Open(Demands { format: FORMAT, core: header.core })
            }
            Some(Err(Unread::Newer(format))) => Standing::Open(Demands { format, core: None }),
            Some(Err(fault)) => return Err(self.unreadable(fault)),
            _ => Standing::Ended,
        })
    }

    /// Fences the old host off, and replays what it has written. `None` if the federation has ended.
    pub async fn take_over(mut self) -> Result<Option<(Replica, Journal)>, Trouble> {
        let began = Instant::now();
        if !self.fence().await? {
            self.clear_away().await?;
            return Ok(None);
        }
        let records = assemble(self.read().await?);
        let (count, bytes) = (records.len(), records.iter().map(Vec::len).sum());
        let snapshot_bytes = records.first().map_or(0, Vec::len);
        let replica = spawn_blocking(|| Replica::of(records)).await;
        let replica = replica.unwrap_or_else(|_| Err("the RTI failed at replaying it".into()));
        let replica = replica.map_err(|why| self.unreadable(Unread::Damaged(why)))?;
        let millis = began.elapsed().as_millis();
        info!(federation = self.federation, records = count, bytes, millis, "read the journal");
        self.cluster.until_it_leaves(self.stream.clone().repair());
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
        let first = self.end.sequence + 1;
        loop {
            let content = rest.split_to(rest.len().min(self.cluster.nats.chunk_bytes()));
            let (is_first, is_last) = (self.end.sequence + 1 == first, rest.is_empty());
            if is_last && kind == Kind::Snapshot {
                self.snapshot = first;
            }
            let core = (!(is_final && is_last)).then(|| VERSION.into());
            self.insist(Chunk {
                header: Header { is_first, is_last, ..self.header(kind, core) },
                content,
            })
            .await?;
            if is_last {
                break;
            }
        }
        if kind == Kind::Snapshot && first > 1 {
            self.cluster.runtime.spawn(self.stream.clone().delete_parts_before(first));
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
        self.stream.delete().await;
    }

    /// That of the next message, if it is a whole record.
    fn header(&self, kind: Kind, core: Option<String>) -> Header {
        let (author, snapshot_behind) = (self.cluster.id, self.end.sequence + 1 - self.snapshot);
        Header { kind, author, core, snapshot_behind, is_first: true, is_last: true }
    }

    /// Returns whether the federation still exists.
    async fn fence(&mut self) -> Result<bool, Trouble> {
        let Some((sequence, last)) = self.stream.last().await? else { return Ok(false) };
        let last = Chunk::decode(&last).map_err(|it| self.unreadable(it))?.header;
        let demands = Demands { format: FORMAT, core: last.core.clone() };
        if last.kind == Kind::End {
            return Ok(false);
        } else if !demands.are_met_by(FORMAT, VERSION) {
            return Err(self.refusal(&demands.advice()));
        }
        self.end = End { sequence, is_part: last.is_part() };
        self.snapshot = sequence.saturating_sub(last.snapshot_behind);
        let fence = Chunk { header: self.header(Kind::Fence, demands.core), content: Bytes::new() };
        let is_fenced = self.stream.publish(self.end, &fence).await?;
        self.cluster.cast_doubt(last.author, &self.federation).await;
        if !is_fenced {
            return Err(Trouble::Passing("its old host is still writing".into()));
        }
        self.end = End { sequence: sequence + 1, is_part: false };
        Ok(true)
    }

    async fn read(&self) -> Result<Vec<Chunk>, Trouble> {
        let read = |sequence| async move {
            Chunk::decode(&self.stream.get(sequence).await?).map_err(|fault| self.unreadable(fault))
        };
        iter(self.snapshot..self.end.sequence).map(read).buffered(READS_AT_ONCE).try_collect().await
    }

    async fn insist(&mut self, chunk: Chunk) -> Result<(), Deposed> {
        let (federation, mut has_complained) = (&self.federation, false);
        loop {
            match self.try_to_write(&chunk).await.map_err(Trouble::into_exception) {
                Ok(true) => break,
                Ok(false) => return Err(Deposed),
                Err(cause) if !mem::replace(&mut has_complained, true) => {
                    let cause = cause.details();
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
            info!(federation, "the journal is being written again");
        }
        self.end = End { sequence: self.end.sequence + 1, is_part: chunk.header.is_part() };
        Ok(())
    }

    /// Returns whether this node is still the host.
    async fn try_to_write(&self, chunk: &Chunk) -> Result<bool, Trouble> {
        match self.stream.publish(self.end, chunk).await {
            Ok(true) => Ok(true),
            Ok(false) => self.was_written_unheard().await,
            // Another host has ended the federation.
            Err(_) if self.end.sequence > 0 && self.has_vanished().await => Ok(false),
            Err(trouble) => Err(trouble),
        }
    }

    /// Looking is sure after any pause, which the window in which NATS drops duplicates is not.
    async fn was_written_unheard(&self) -> Result<bool, Trouble> {
        let Some((sequence, last)) = self.stream.last().await? else { return Ok(false) };
        if sequence <= self.end.sequence {
            return Err(Trouble::Passing("the stream's new leader is catching up".into()));
        }
        let is_ours = Chunk::decode(&last).is_ok_and(|it| it.header.author == self.cluster.id);
        Ok(is_ours && sequence == self.end.sequence + 1)
    }

    /// It is only worth a short look, since the next try at writing waits for it.
    async fn has_vanished(&self) -> bool {
        let exists = timeout(Duration::from_millis(500), self.stream.exists()).await;
        self.cluster.is_in_touch() && matches!(exists, Ok(Ok(false)))
    }

    fn unreadable(&self, fault: Unread) -> Trouble {
        self.refusal(&match fault {
            Unread::Newer(format) => Demands { format, core: None }.advice(),
            Unread::Damaged(why) => {
                format!(
                    "its journal is damaged ({why}); deleting the stream {} ends it",
                    self.stream.name
                )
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
