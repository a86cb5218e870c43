//! The batches that one end of a link may have to send again after a `resume`.

use std::collections::VecDeque;

/// Sent batches that the other end has not acknowledged.
#[derive(Debug, Default)]
pub struct Retained {
    batches: VecDeque<Kept>,
    /// How many of the newest batches have yet to go out on the present connection.
    to_replay: usize,
    last_through: u64,
    bytes: usize,
}

#[derive(Debug)]
struct Kept {
    items: Vec<u8>,
    cost: u64,
    through: u64,
}

impl Retained {
    /// Keeps the `items` of a batch whose last numbered item is `through`, if it has any.
    /// Call it only when there is nothing to replay.
    pub fn keep(&mut self, items: &[u8], cost: u64, through: u64) {
        if through > self.last_through {
            self.last_through = through;
            self.bytes += items.len();
            self.batches.push_back(Kept { items: items.to_vec(), cost, through });
        }
    }

    /// Forgets what the other end has received.
    pub fn acknowledge(&mut self, through: u64) {
        while let Some(kept) = self.batches.pop_front_if(|kept| kept.through <= through) {
            self.bytes -= kept.items.len();
        }
        self.to_replay = self.to_replay.min(self.batches.len());
    }

    /// Begins to replay all that follows `acknowledged`. Returns what that costs in credit.
    pub fn rewind(&mut self, acknowledged: u64) -> u64 {
        self.acknowledge(acknowledged);
        self.to_replay = self.batches.len();
        self.batches.iter().map(|kept| kept.cost).sum()
    }

    /// Whether [`replay`](Self::replay) has more.
    pub fn is_replaying(&self) -> bool {
        self.to_replay > 0
    }

    /// The items of the next batch to send again, and the number of its last numbered item.
    pub fn replay(&mut self) -> Option<(Vec<u8>, u64)> {
        let kept = self.batches.get(self.batches.len() - self.to_replay)?;
        self.to_replay -= 1;
        Some((kept.items.clone(), kept.through))
    }

    /// The memory that the batches take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewind_replays_the_unacknowledged_batches_that_held_numbered_items() {
        let mut retained = Retained::default();
        for (items, through) in [(b"a", 2), (b"b", 3), (b"-", 3), (b"c", 7)] {
            retained.keep(items, 10, through);
        }
        assert_eq!(retained.replay(), None);
        assert_eq!(retained.rewind(2), 20);
        let replayed: Vec<_> = std::iter::from_fn(|| retained.replay()).collect();
        assert_eq!(replayed, [(b"b".to_vec(), 3), (b"c".to_vec(), 7)]);
        retained.acknowledge(7);
        assert_eq!(retained.bytes(), 0);
    }
}
