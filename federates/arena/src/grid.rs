//! The cells of the arena, and the regions that cover them.

use std::{fmt, ops::Range};

use crate::Pose;

/// The arena is square.
pub const CELLS_PER_SIDE: u32 = 4;
const CELL_METRES: f32 = 50.0;
/// The length of the arena's side.
pub const ARENA_METRES: f32 = CELLS_PER_SIDE as f32 * CELL_METRES;
/// Under half a cell, so that a mecha sees into 1, 2 or 4 cells.
const SIGHT_METRES: f32 = 20.0;

/// Where a cell lies. It displays as the name of the cell's object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Square {
    row: u32,
    column: u32,
}

/// A rectangle of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    first: Square,
    last: Square,
}

impl Square {
    /// Every cell, row by row.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..CELLS_PER_SIDE)
            .flat_map(|row| (0..CELLS_PER_SIDE).map(move |column| Self { row, column }))
    }

    /// The cell that a mecha stands in. Beyond the edge, the nearest one.
    pub fn under(pose: Pose) -> Self {
        Self::at(pose.x, pose.y)
    }

    /// The cell whose object has this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|square| square.to_string() == name)
    }

    /// Which of some coordinators should have this cell. Each gets an equal run of cells.
    pub fn coordinator_among<T>(self, coordinators: &[T]) -> Option<&T> {
        let index = (self.row * CELLS_PER_SIDE + self.column) as usize;
        coordinators.get(index * coordinators.len() / (CELLS_PER_SIDE * CELLS_PER_SIDE) as usize)
    }

    fn at(x: f32, y: f32) -> Self {
        let index = |metres: f32| ((metres / CELL_METRES) as u32).min(CELLS_PER_SIDE - 1);
        Self { row: index(y), column: index(x) }
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cell-{}-{}", self.column, self.row)
    }
}

impl Block {
    /// The cells that a mecha sees into.
    pub fn in_sight_of(Pose { x, y, .. }: Pose) -> Self {
        Self {
            first: Square::at(x - SIGHT_METRES, y - SIGHT_METRES),
            last: Square::at(x + SIGHT_METRES, y + SIGHT_METRES),
        }
    }

    /// The ranges of the region that covers it.
    pub fn ranges(self) -> [(&'static str, Range<u64>); 2] {
        let span = |first: u32, last: u32| u64::from(first)..u64::from(last) + 1;
        [
            ("Column", span(self.first.column, self.last.column)),
            ("Row", span(self.first.row, self.last.row)),
        ]
    }
}

impl From<Square> for Block {
    fn from(square: Square) -> Self {
        Self { first: square, last: square }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pose(x: f32, y: f32) -> Pose {
        Pose { x, y, heading: 0.0 }
    }

    #[test]
    fn a_mecha_sees_into_one_two_or_four_cells() {
        let seen = |x, y| Block::in_sight_of(pose(x, y)).ranges().map(|(_, range)| range);
        assert_eq!(seen(75.0, 75.0), [1..2, 1..2]);
        assert_eq!(seen(95.0, 75.0), [1..3, 1..2]);
        assert_eq!(seen(95.0, 55.0), [1..3, 0..2]);
        assert_eq!(seen(1.0, 199.0), [0..1, 3..4]);
    }

    #[test]
    fn a_pose_from_a_faulty_peer_still_has_a_cell() {
        assert_eq!(Square::under(pose(f32::NAN, f32::INFINITY)).to_string(), "cell-0-3");
        assert_eq!(Square::under(pose(1e9, -4.0)).to_string(), "cell-3-0");
    }

    #[test]
    fn a_name_leads_back_to_its_cell() {
        assert!(Square::all().all(|square| Square::named(&square.to_string()) == Some(square)));
        assert_eq!(Square::named("cell-9-9"), None);
    }

    #[test]
    fn shares_differ_by_at_most_one_cell() {
        for count in 1..=20 {
            let coordinators: Vec<usize> = (0..count).collect();
            let mut shares = vec![0; count];
            Square::all().for_each(|it| shares[*it.coordinator_among(&coordinators).unwrap()] += 1);
            assert!(shares.iter().max().unwrap() - shares.iter().min().unwrap() <= 1, "{shares:?}");
        }
    }
}
