//! The lane of a backlog that goes first. What is in it leaves in order, and none of it is dropped.

use std::collections::VecDeque;

use bytes::Bytes;

use super::{
    item::{Item, Numbering},
    ledger::Ledger,
    stored::{ENTRY_BYTES, Size, Stored, measure},
};

const RUN_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct OrderedLane {
    entries: VecDeque<Entry>,
    /// How many entries have left, so that a place in the lane outlasts those before it.
    departed: usize,
    /// The place of the gap that the next missed interaction widens.
    open_gap: Option<usize>,
    size: Size,
    withholding_bytes: usize,
    /// How much of it the core had held. Whatever leaves is taken off this first.
    released_bytes: usize,
    /// How much of that has left since `has_read_released` was last true.
    released_read: usize,
    /// Present in a cluster, if the link can be resumed.
    pub ledger: Option<Box<Ledger>>,
}

enum Entry {
    /// Callbacks back to back, each after a byte that holds its `Numbering`.
    Run {
        flagged: Vec<u8>,
        read: usize,
    },
    Shared {
        stored: Stored,
        numbering: Numbering,
    },
    Gap {
        missed: u64,
    },
}

/// A callback that has left the lane.
pub struct Departure {
    pub cost: usize,
    pub numbered: bool,
}

impl Departure {
    pub fn new(cost: usize, numbering: Numbering) -> Self {
        Self { cost, numbered: numbering != Numbering::Unnumbered }
    }
}

impl OrderedLane {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn withholding_bytes(&self) -> usize {
        self.withholding_bytes
    }

    pub fn released_bytes(&self) -> usize {
        self.released_bytes
    }

    /// Counts the last `bytes` that were pushed as released, up to a total of `most`.
    pub fn count_as_released(&mut self, bytes: usize, most: usize) {
        self.released_bytes = (self.released_bytes + bytes).min(most);
    }

    pub fn has_read_released(&mut self, bytes: usize) -> bool {
        let has_read = self.released_read > bytes;
        if has_read {
            self.released_read = 0;
        }
        has_read
    }

    /// Tells the ledger of a callback that comes here, or passes while nothing waits.
    #[inline]
    pub fn enter(&mut self, numbering: Numbering, framed: impl FnOnce() -> Bytes) {
        if let Some(ledger) = &mut self.ledger
            && numbering != Numbering::Unnumbered
        {
            // Only its last entry can change.
            self.open_gap = None;
            ledger.push(framed());
        }
    }

    /// Begins with what a ledger holds. It came all at once, so it counts as released.
    pub fn inherit(&mut self, ledger: Ledger) {
        for framed in ledger.callbacks() {
            self.push_copy(framed, Numbering::Numbered);
        }
        self.released_bytes = self.size.total;
        self.ledger = Some(Box::new(ledger));
    }

    pub fn push(&mut self, item: &Item<'_>, numbering: Numbering) {
        self.enter(numbering, || item.lasting());
        match item.shared() {
            Some(_) => self.push_shared(Stored::of(item), numbering),
            None => self.push_copy(item.framed(), numbering),
        }
    }

    pub fn push_stored(&mut self, stored: Stored, numbering: Numbering) {
        self.enter(numbering, || stored.framed.clone());
        match stored.shared {
            true => self.push_shared(stored, numbering),
            false => self.push_copy(&stored.framed, numbering),
        }
    }

    pub fn push_interaction(&mut self, item: &Item<'_>) {
        self.open_gap = None;
        self.push(item, Numbering::Numbered);
    }

    pub fn miss_interaction(&mut self) {
        let index = self.open_gap.and_then(|place| place.checked_sub(self.departed));
        if let Some(Entry::Gap { missed }) = index.and_then(|index| self.entries.get_mut(index)) {
            *missed += 1;
            self.ledger.iter_mut().for_each(|it| it.replace_last(Stored::gap(*missed).framed));
        } else {
            self.enter(Numbering::Numbered, || Stored::gap(1).framed);
            self.open_gap = Some(self.departed + self.entries.len());
            self.push_entry(Entry::Gap { missed: 1 });
        }
    }

    pub fn begins_with_shared(&self) -> bool {
        matches!(self.entries.front(), Some(Entry::Shared { .. }))
    }

    /// Appends the first callback to `out`.
    pub fn pop_into(&mut self, out: &mut Vec<u8>) -> Option<Departure> {
        let (framed, departure) = match self.entries.front_mut()? {
            Entry::Run { flagged, read } => {
                let (flag, framed) = (flagged[*read], &flagged[*read + 1..]);
                let (cost, length) = measure(framed);
                out.extend_from_slice(&framed[..length]);
                *read += 1 + length;
                if *read == flagged.len() {
                    self.pop_entry();
                }
                self.shrink(Size::own(length));
                self.withholding_bytes -=
                    if flag == Numbering::Withholding as u8 { length } else { 0 };
                return Some(Departure { cost, numbered: flag != Numbering::Unnumbered as u8 });
            }
            Entry::Shared { .. } => self.pop_shared()?,
            Entry::Gap { missed } => {
                let framed = Stored::gap(*missed).framed;
                self.pop_entry();
                let cost = measure(&framed).0;
                (framed, Departure { cost, numbered: true })
            }
        };
        out.extend_from_slice(&framed);
        Some(departure)
    }

    /// The first callback, if it is shared.
    pub fn pop_shared(&mut self) -> Option<(Bytes, Departure)> {
        let Some(Entry::Shared { stored, numbering }) = self.entries.front() else { return None };
        let (framed, numbering) = (stored.framed.clone(), *numbering);
        self.pop_entry();
        self.shrink(Size { total: framed.len(), shared: framed.len() });
        self.withholding_bytes -=
            if numbering == Numbering::Withholding { framed.len() } else { 0 };
        let cost = measure(&framed).0;
        Some((framed, Departure::new(cost, numbering)))
    }

    fn push_shared(&mut self, stored: Stored, numbering: Numbering) {
        let length = stored.framed.len();
        self.size += Size { total: length, shared: length };
        self.withholding_bytes += if numbering == Numbering::Withholding { length } else { 0 };
        self.push_entry(Entry::Shared { stored, numbering });
    }

    fn push_copy(&mut self, framed: &[u8], numbering: Numbering) {
        self.size += Size::own(framed.len());
        self.withholding_bytes +=
            if numbering == Numbering::Withholding { framed.len() } else { 0 };
        let flag = numbering as u8;
        match self.entries.back_mut() {
            Some(Entry::Run { flagged, .. }) if flagged.len() + framed.len() < RUN_BYTES => {
                flagged.push(flag);
                flagged.extend_from_slice(framed);
            }
            _ => self.push_entry(Entry::Run { flagged: [&[flag], framed].concat(), read: 0 }),
        }
    }

    fn push_entry(&mut self, entry: Entry) {
        self.size += Size::own(ENTRY_BYTES);
        self.entries.push_back(entry);
    }

    fn shrink(&mut self, by: Size) {
        self.size -= by;
        let released = self.released_bytes.min(by.total);
        self.released_bytes -= released;
        self.released_read += released;
    }

    fn pop_entry(&mut self) {
        self.shrink(Size::own(ENTRY_BYTES));
        self.departed += 1;
        self.entries.pop_front();
    }
}
