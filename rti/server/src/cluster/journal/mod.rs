//! A host's journal, and the gate at which a federation's outputs wait for it.
//!
//! One record is under way at a time. The next gathers meanwhile, so the busier a federation is,
//! the more each record carries.

mod chunk;
mod log;
mod record;
mod replica;
mod stream;

use std::{future, mem, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use tokio::{sync::mpsc::OwnedPermit, time::Instant};
use tracing::warn;

use self::chunk::Kind;
pub use self::{
    log::{Demands, Log, Standing},
    record::{Entry, LinkTerms, Record},
    replica::{KeptLink, Replica},
};
use super::{Cluster, PATIENCE, persist};

/// A record that takes longer means that NATS is in trouble.
const STALL: Duration = Duration::from_millis(500);
/// What may gather after a small snapshot. It bounds the time that a takeover needs.
const REPLAY_BYTES: usize = 8 << 20;
/// Reading a record back takes as long as so many bytes would.
const RECORD_BYTES: usize = 4 << 10;
/// Best-effort values reach the journal only in snapshots: this often, for each MiB of one.
const STALENESS: Duration = Duration::from_secs(10);

/// Another node has fenced this one off.
pub struct Deposed;

pub enum Output {
    Batch(OwnedPermit<Bytes>, Bytes),
    Act(Box<dyn FnOnce() + Send>),
}

pub struct Journal {
    cluster: Arc<Cluster>,
    /// Absent while a record is being written.
    log: Option<Log>,
    writing: Option<Writing>,
    next: Record,
    /// What waits for `next`.
    held: Vec<Output>,
    /// Whether `next` is written even if it is empty, to learn that this is still the host.
    is_in_doubt: bool,
    lapses: u64,
    snapshot_bytes: usize,
    snapshot_at: Duration,
    replay_bytes: usize,
    has_omitted: bool,
}

struct Writing {
    outcome: BoxFuture<'static, Result<Log, Deposed>>,
    held: Vec<Output>,
    since: Instant,
}

impl Journal {
    fn new(
        log: Log,
        snapshot_bytes: usize,
        (records, bytes): (usize, usize),
        now: Duration,
    ) -> Self {
        Self {
            cluster: log.cluster.clone(),
            lapses: log.cluster.roster.lapses(),
            log: Some(log),
            writing: None,
            next: Record::default(),
            held: Vec::new(),
            is_in_doubt: false,
            snapshot_bytes,
            snapshot_at: now,
            replay_bytes: records * RECORD_BYTES + bytes - snapshot_bytes,
            has_omitted: false,
        }
    }

    pub fn node_name(&self) -> &str {
        &self.cluster.node_name
    }

    pub fn add(&mut self, now: Duration, entry: Entry) {
        self.next.add(now, entry);
    }

    pub fn note_omission(&mut self) {
        self.has_omitted = true;
    }

    pub fn hold(&mut self, output: Output) {
        self.held.push(output);
    }

    pub fn doubt(&mut self) {
        self.is_in_doubt = true;
    }

    pub fn is_idle(&self) -> bool {
        self.log.is_some()
    }

    pub fn is_stalled(&self) -> bool {
        self.writing.as_ref().is_some_and(|it| it.since.elapsed() > STALL)
    }

    /// Returns whether the tick counts against federates that are silent or away.
    pub fn handle_tick(&mut self) -> bool {
        let (lapses, is_in_touch) = (self.cluster.roster.lapses(), self.cluster.is_in_touch());
        self.is_in_doubt |= mem::replace(&mut self.lapses, lapses) != lapses || !is_in_touch;
        is_in_touch && !self.is_stalled()
    }

    /// A large federation has fewer, so that they cost no more than its inputs do.
    pub fn wants_snapshot(&self, now: Duration) -> bool {
        let staleness = STALENESS * (1 + (self.snapshot_bytes >> 20) as u32);
        self.replay_bytes >= REPLAY_BYTES.max(2 * self.snapshot_bytes)
            || (self.has_omitted && now >= self.snapshot_at + staleness)
    }

    pub fn take_record(&mut self) -> Record {
        mem::take(&mut self.next)
    }

    /// If there is nothing to write, what is held depends on nothing, and leaves at once.
    pub fn write(&mut self, record: Record, now: Duration) {
        if record.is_empty() && !self.is_in_doubt {
            return release(self.held.drain(..));
        }
        let record = record.encode(now);
        self.replay_bytes += RECORD_BYTES + record.len();
        self.begin(Kind::Inputs, record);
    }

    pub fn write_snapshot(&mut self, snapshot: Bytes, now: Duration) {
        (self.snapshot_bytes, self.snapshot_at) = (snapshot.len(), now);
        (self.next, self.replay_bytes, self.has_omitted) = Default::default();
        self.begin(Kind::Snapshot, snapshot);
    }

    /// It can be dropped and called again. While nothing is being written, it never completes.
    pub async fn written(&mut self) -> Result<(), Deposed> {
        let Some(writing) = &mut self.writing else { return future::pending().await };
        let outcome = (&mut writing.outcome).await;
        let held = self.writing.take().map(|it| it.held);
        self.log = Some(outcome?);
        release(held.into_iter().flatten());
        Ok(())
    }

    /// Ends with a snapshot that a node of any later version can go on from.
    pub async fn part(mut self, snapshot: Bytes) -> Result<(), Deposed> {
        self.conclude(Kind::Snapshot, snapshot).await?;
        release(self.held);
        Ok(())
    }

    pub async fn end(mut self, federation: &str) -> Result<(), Deposed> {
        let log = self.conclude(Kind::End, Bytes::new()).await?;
        // Whoever looks for the federation next would do it too.
        if let Err(cause) = persist(PATIENCE, || log.clear_away()).await {
            warn!(federation, cause = cause.details(), "has ended, and is still listed");
        }
        release(self.held);
        Ok(())
    }

    async fn conclude(&mut self, kind: Kind, record: Bytes) -> Result<Log, Deposed> {
        if self.writing.is_some() {
            self.written().await?;
        }
        let mut log = self.log.take().ok_or(Deposed)?;
        log.append(kind, record, true).await.map(|()| log)
    }

    fn begin(&mut self, kind: Kind, record: Bytes) {
        let mut log = self.log.take().expect("one record is written at a time");
        let outcome = async move { log.append(kind, record, false).await.map(|()| log) }.boxed();
        let held = mem::take(&mut self.held);
        (self.writing, self.is_in_doubt) =
            (Some(Writing { outcome, held, since: Instant::now() }), false);
    }
}

fn release(outputs: impl IntoIterator<Item = Output>) {
    for output in outputs {
        match output {
            Output::Batch(slot, batch) => drop(slot.send(batch)),
            Output::Act(act) => act(),
        }
    }
}
