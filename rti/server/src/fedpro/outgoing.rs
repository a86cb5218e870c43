//! The frames that a session sends, from when they are made until they are acknowledged.

use bytes::{Buf, BufMut, BytesMut};
use muster_proto::fedpro::frame::{Header, NONE, Type, is_after};

use crate::budget::Charge;

/// With more than this unwritten, callbacks stay in the link's outbox, where they can collapse.
const ROOM_BYTES: usize = 256 << 10;
/// A buffer that has been larger than this is given back once it is mostly empty.
const KEPT_CAPACITY: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Status {
    Resumed = 0,
    InvalidSession = 1,
    TooFewFramesKept = 2,
}

pub struct Outgoing {
    session: u64,
    /// The number of the last frame that was made.
    sequence: u32,
    /// The number of the last HLA frame that came.
    pub last_received: u32,
    /// Whole frames, of which the first `written` bytes have gone to this connection.
    frames: BytesMut,
    written: usize,
    /// The number of the last HLA frame that has left `frames`.
    forgotten: Option<u32>,
    peak_bytes: usize,
    charge: Charge,
}

impl Outgoing {
    pub fn new(session: u64, charge: Charge) -> Self {
        let (frames, last_received) = (BytesMut::new(), NONE);
        Self {
            session,
            sequence: 0,
            last_received,
            frames,
            written: 0,
            forgotten: None,
            peak_bytes: 0,
            charge,
        }
    }

    pub fn put(&mut self, kind: Type, fill: impl FnOnce(&mut BytesMut)) {
        self.sequence = (self.sequence + 1) % NONE;
        let Self { session, sequence, last_received, .. } = *self;
        Header { sequence, session, last_received, kind }.put(&mut self.frames, fill);
    }

    pub fn has_room(&self) -> bool {
        self.unwritten().len() < ROOM_BYTES
    }

    pub fn unwritten(&self) -> &[u8] {
        &self.frames[self.written..]
    }

    pub fn count_written(&mut self, bytes: usize) {
        self.written += bytes;
    }

    pub fn acknowledge(&mut self, through: u32) {
        self.forget_while(|header, _| through < NONE && !is_after(header.sequence, through));
    }

    /// Gives up the oldest frames that were written, if they are over `most_bytes`, and charges the
    /// budget for what is left. A resume that needs one of them is refused.
    pub fn settle(&mut self, most_bytes: usize) {
        self.peak_bytes = self.peak_bytes.max(self.frames.len());
        self.forget_while(|_, written| written > most_bytes);
        if self.peak_bytes > KEPT_CAPACITY.max(4 * self.frames.len()) {
            (self.frames, self.peak_bytes) = (self.frames[..].into(), 0);
        }
        self.charge.set(self.frames.len());
    }

    /// Starts over on a new connection with the resume's status and the HLA frames after
    /// `received`. Returns whether it has them all.
    pub fn rewind(&mut self, received: u32) -> bool {
        let lacks = |sequence| received == NONE || is_after(sequence, received);
        if self.forgotten.is_some_and(lacks)
            || (received != NONE && is_after(received, self.sequence))
        {
            return false;
        }
        let mut replay = resume_status(self.session, Status::Resumed, self.last_received);
        while let Some((header, length)) = self.first() {
            match header.kind.is_control() {
                true => {}
                false if lacks(header.sequence) => replay.put_slice(&self.frames[..length]),
                false => self.forgotten = Some(header.sequence),
            }
            self.frames.advance(length);
        }
        (self.frames, self.written) = (replay, 0);
        true
    }

    fn first(&self) -> Option<(Header, usize)> {
        Header::peek(&self.frames, usize::MAX).expect("it holds only frames that it has made")
    }

    fn forget_while(&mut self, is_spare: impl Fn(&Header, usize) -> bool) {
        while let Some((header, length)) = self.first()
            && length <= self.written
            && (header.kind.is_control() || is_spare(&header, self.written))
        {
            if !header.kind.is_control() {
                self.forgotten = Some(header.sequence);
            }
            self.frames.advance(length);
            self.written -= length;
        }
    }
}

pub fn resume_status(session: u64, status: Status, last_received: u32) -> BytesMut {
    let mut frame = BytesMut::new();
    let header = Header { sequence: NONE, session, last_received, kind: Type::ResumeStatus };
    header.put(&mut frame, |payload| {
        payload.put_u32(status as u32);
        payload.put_u32(last_received);
    });
    frame
}

#[cfg(test)]
mod tests {
    use muster_proto::{fedpro::frame, v1::Role};

    use super::*;
    use crate::budget::Budget;

    fn send(outgoing: &mut Outgoing, kinds: &[Type]) {
        for &kind in kinds {
            outgoing.put(kind, |payload| payload.put_u32(0));
        }
        outgoing.count_written(outgoing.unwritten().len());
    }

    fn replayed(outgoing: &mut Outgoing, received: u32) -> Option<Vec<u32>> {
        outgoing.rewind(received).then(|| {
            let mut frames = BytesMut::from(outgoing.unwritten());
            let next = || frame::take(&mut frames, usize::MAX).unwrap();
            std::iter::from_fn(next).skip(1).map(|(header, _)| header.sequence).collect()
        })
    }

    #[test]
    fn a_replay_crosses_the_end_of_the_numbers_and_leaves_out_control_frames() {
        let mut outgoing = Outgoing::new(7, Budget::new(1000).charge());
        outgoing.sequence = NONE - 3;
        let (hla, control) = (Type::CallResponse, Type::HeartbeatResponse);
        send(&mut outgoing, &[hla, hla, hla, control, hla]);
        outgoing.acknowledge(NONE - 2);
        assert_eq!(replayed(&mut outgoing, NONE), None);
        assert_eq!(replayed(&mut outgoing, 3), None);
        assert_eq!(replayed(&mut outgoing, NONE - 2), Some(vec![NONE - 1, 0, 2]));
        assert_eq!(replayed(&mut outgoing, 0), Some(vec![2]));
        assert_eq!(replayed(&mut outgoing, NONE - 1), None);
    }

    #[test]
    fn what_is_kept_counts_towards_the_budget_and_the_oldest_gives_way() {
        let budget = Budget::new(100);
        let mut outboxes = [Role::Participant; 2].map(|role| budget.open_account(role));
        outboxes[0].set(60, 60);
        let mut outgoing = Outgoing::new(7, budget.charge());
        send(&mut outgoing, &[Type::CallbackRequest; 3]);
        outgoing.settle(1000);
        assert!(budget.burden_to_evict().is_some());

        outgoing.settle(28);
        assert_eq!(budget.burden_to_evict(), None);
        assert_eq!(replayed(&mut outgoing, 1), None);
        assert_eq!(replayed(&mut outgoing, 2), Some(vec![3]));
    }
}
