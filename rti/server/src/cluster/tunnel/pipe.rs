//! An ordered stream of notes between two nodes. NATS drops what is under way when one of its
//! servers fails, so frames are numbered, and sent again until they are acknowledged.

use std::{collections::VecDeque, mem, sync::Arc, time::Duration};

use bytes::{Buf, Bytes, BytesMut};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    sync::mpsc,
    time::{Interval, MissedTickBehavior, interval},
};
use tracing::warn;
use uuid::Uuid;

use crate::cluster::{Cluster, encoding, post::Cover};

const TICK: Duration = Duration::from_millis(100);
const TICKS_TO_REPEAT: u32 = 8;
const TICKS_TO_GREET: u32 = 10;
/// Only those count in which this node was in touch with NATS.
const TICKS_TO_GIVE_UP: u32 = 300;
/// Well under what makes NATS drop a client as too slow.
const WINDOW_BYTES: usize = 4 << 20;
const LENGTH_BYTES: usize = size_of::<u64>();

pub struct Frame {
    /// 0 if it only acknowledges.
    pub number: u64,
    pub acknowledged: u64,
    pub content: Bytes,
}

/// The other end is gone.
pub struct Broken;

pub struct Pipe {
    cluster: Arc<Cluster>,
    id: Uuid,
    peer: Uuid,
    frames: mpsc::UnboundedReceiver<Frame>,
    ticks: Interval,
    /// Notes, each after its length.
    unsent: Vec<u8>,
    /// The frames after `acknowledged`. The first `sent` of them are under way.
    kept: VecDeque<Bytes>,
    kept_bytes: usize,
    acknowledged: u64,
    sent: usize,
    sent_bytes: usize,
    received: u64,
    unread: BytesMut,
    /// What has come since the last acknowledgement, and whether one is due now.
    unacknowledged_bytes: usize,
    owes_word: bool,
    stuck_for: u32,
    mute_for: u32,
    deaf_for: u32,
}

impl Pipe {
    pub fn new(cluster: &Arc<Cluster>, id: Uuid, peer: Uuid) -> Self {
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self {
            frames: cluster.post.listen(id),
            cluster: cluster.clone(),
            id,
            peer,
            ticks,
            unsent: Vec::new(),
            kept: VecDeque::new(),
            kept_bytes: 0,
            acknowledged: 0,
            sent: 0,
            sent_bytes: 0,
            received: 0,
            unread: BytesMut::new(),
            unacknowledged_bytes: 0,
            owes_word: false,
            stuck_for: 0,
            mute_for: 0,
            deaf_for: 0,
        }
    }

    pub fn has_room(&self) -> bool {
        self.kept_bytes + self.unsent.len() < WINDOW_BYTES
    }

    pub fn put(&mut self, note: &impl Serialize) {
        let start = self.unsent.len() + LENGTH_BYTES;
        self.unsent.resize(start, 0);
        encoding::put(&mut self.unsent, note);
        let length = (self.unsent.len() - start) as u64;
        self.unsent[start - LENGTH_BYTES..start].copy_from_slice(&length.to_be_bytes());
    }

    /// The next note that has come whole.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Broken> {
        let Some((length, rest)) = self.unread.split_first_chunk() else { return Ok(None) };
        let Some(mut note) = rest.get(..u64::from_be_bytes(*length) as usize) else {
            return Ok(None);
        };
        let length = note.len();
        let note = encoding::take(&mut note).map_err(|why| {
            warn!(why, "another node sent what this one cannot read");
            Broken
        })?;
        self.unread.advance(LENGTH_BYTES + length);
        Ok(Some(note))
    }

    /// Waits until there may be something to take or to flush. It can be dropped at any time.
    pub async fn wait(&mut self) -> Result<(), Broken> {
        tokio::select! {
            frame = self.frames.recv() => {
                self.handle_frame(frame.ok_or(Broken)?);
                while let Ok(frame) = self.frames.try_recv() {
                    self.handle_frame(frame);
                }
                Ok(())
            }
            _ = self.ticks.tick() => self.handle_tick(),
        }
    }

    pub async fn flush(&mut self) {
        let mut unsent = Bytes::from(mem::take(&mut self.unsent));
        self.kept_bytes += unsent.len();
        while !unsent.is_empty() {
            self.kept.push_back(unsent.split_to(unsent.len().min(self.cluster.nats.chunk_bytes())));
        }
        while self.sent_bytes < WINDOW_BYTES
            && let Some(content) = self.kept.get(self.sent).cloned()
        {
            self.sent += 1;
            self.sent_bytes += content.len();
            self.send(self.acknowledged + self.sent as u64, &content).await;
        }
        if self.owes_word {
            self.send(0, &[]).await;
        }
    }

    /// Stays until the other end has all, or is gone.
    pub async fn finish(mut self) {
        self.flush().await;
        while !self.kept.is_empty() && self.wait().await.is_ok() {
            self.unread.clear();
            self.flush().await;
        }
    }

    async fn send(&mut self, number: u64, content: &[u8]) {
        (self.unacknowledged_bytes, self.owes_word, self.mute_for) = (0, false, 0);
        let cover = Cover::Frame(self.id, self.cluster.id, number, self.received);
        self.cluster.send(self.peer, &cover, content).await;
    }

    fn handle_frame(&mut self, Frame { number, acknowledged, content }: Frame) {
        self.deaf_for = 0;
        while self.acknowledged < acknowledged
            && let Some(frame) = self.kept.pop_front()
        {
            (self.acknowledged, self.stuck_for) = (self.acknowledged + 1, 0);
            self.kept_bytes -= frame.len();
            if self.sent > 0 {
                self.sent -= 1;
                self.sent_bytes -= frame.len();
            }
        }
        if number == self.received + 1 {
            self.received = number;
            self.unread.extend_from_slice(&content);
        }
        self.unacknowledged_bytes += content.len();
        self.owes_word |= self.unacknowledged_bytes >= WINDOW_BYTES / 8;
    }

    fn handle_tick(&mut self) -> Result<(), Broken> {
        self.stuck_for = if self.kept.is_empty() { 0 } else { self.stuck_for + 1 };
        if self.stuck_for >= TICKS_TO_REPEAT {
            (self.sent, self.sent_bytes, self.stuck_for) = (0, 0, 0);
        }
        self.mute_for += 1;
        self.deaf_for += u32::from(self.cluster.is_in_touch());
        self.owes_word |= self.unacknowledged_bytes > 0 || self.mute_for >= TICKS_TO_GREET;
        let is_sound = self.cluster.roster.is_alive(self.peer)
            && self.deaf_for < TICKS_TO_GIVE_UP
            && !*self.cluster.has_left.borrow();
        if is_sound { Ok(()) } else { Err(Broken) }
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.cluster.post.forget(self.id);
    }
}
