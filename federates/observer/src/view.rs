//! What an observer knows of the match, as text.

use std::{collections::BTreeMap, f32::consts::TAU};

use muster_arena::{
    ARENA_METRES, Arena, ArenaClass, ArenaUpdate, CELLS_PER_SIDE, Pose, Roster, Square, Traffic,
};
use muster_sdk::{FederateHandle, prelude::*};

/// A cell's size in characters, which are about twice as tall as wide. It fits 80 by 24.
const CELL_WIDTH: usize = 12;
const CELL_HEIGHT: usize = 5;
const WIDTH: usize = CELL_WIDTH * CELLS_PER_SIDE as usize;
const HEIGHT: usize = CELL_HEIGHT * CELLS_PER_SIDE as usize;
const ARROWS: [char; 8] = ['→', '↘', '↓', '↙', '←', '↖', '↑', '↗'];

/// The match as an observer last heard of it.
#[derive(Debug, Default)]
pub struct View {
    mechas: BTreeMap<ObjectHandle, Pose>,
    squares: BTreeMap<ObjectHandle, Square>,
    reports: BTreeMap<Square, Report>,
    roster: Roster,
}

#[derive(Debug)]
struct Report {
    coordinator: FederateHandle,
    population: u32,
}

impl View {
    /// One line: the mechas, and each coordinator's share of the cells.
    pub fn summary(&self) -> String {
        let shares = self.shares().map(|(_, name, cells)| format!("; {name} has {cells} cells"));
        format!("{} mechas{}", self.mechas.len(), shares.collect::<String>())
    }

    /// The arena from above. Each cell's corner has its coordinator's letter and its population.
    pub fn map(&self) -> String {
        let mut rows: Vec<Vec<char>> =
            (0..=HEIGHT).map(|y| (0..=WIDTH).map(|x| grid_character(x, y)).collect()).collect();
        let letters: BTreeMap<_, _> =
            self.shares().map(|(handle, ..)| handle).zip(letters()).collect();
        for (index, square) in Square::all().enumerate() {
            let Some(report) = self.reports.get(&square) else { continue };
            let Some(letter) = letters.get(&report.coordinator) else { continue };
            let (row, column) = (index / CELLS_PER_SIDE as usize, index % CELLS_PER_SIDE as usize);
            let border = rows[row * CELL_HEIGHT][column * CELL_WIDTH + 1..].iter_mut();
            let label = format!(" {letter}:{} ", report.population.min(99_999));
            border.zip(label.chars()).for_each(|(place, character)| *place = character);
        }
        for pose in self.mechas.values() {
            let scale = |metres: f32, size: usize| {
                ((metres / ARENA_METRES * size as f32).round() as usize).min(size)
            };
            let octant = (pose.heading.rem_euclid(TAU) / TAU * 8.0).round() as usize % 8;
            rows[scale(pose.y, HEIGHT)][scale(pose.x, WIDTH)] = ARROWS[octant];
        }

        let shares = self
            .shares()
            .map(|(it, name, cells)| format!("{} {name:.16}: {cells} cells", letters[&it]));
        let mut legend = [format!("{} mechas", self.mechas.len())].into_iter().chain(shares);
        let line = |row: Vec<char>| match legend.next() {
            Some(note) => format!("{}  {note}\n", String::from_iter(row)),
            None => format!("{}\n", String::from_iter(row)),
        };
        rows.into_iter().map(line).collect()
    }

    pub(crate) fn handle(&mut self, event: Event<Arena>) {
        self.roster.handle(&event);
        match event {
            Event::Discovered { object, class: ArenaClass::Cell, name, .. } => {
                self.squares.extend(Square::named(&name).map(|square| (object, square)));
            }
            Event::Reflected { object, update: ArenaUpdate::Mecha(mecha), .. } => {
                self.mechas.extend(mecha.pose.map(|pose| (object, pose)));
            }
            Event::Reflected { object, update: ArenaUpdate::Cell(cell), producer, .. } => {
                if let (Some(square), Some(population)) =
                    (self.squares.get(&object), cell.population)
                {
                    self.reports.insert(*square, Report { coordinator: producer, population });
                }
            }
            Event::Removed { object, .. } => {
                self.mechas.remove(&object);
                self.squares.remove(&object).and_then(|square| self.reports.remove(&square));
            }
            _ => {}
        }
    }

    pub(crate) fn traffic(&self) -> Traffic {
        self.roster.traffic
    }

    /// Each coordinator that has cells, with its name made safe for a terminal, and how many.
    fn shares(&self) -> impl Iterator<Item = (FederateHandle, String, usize)> {
        self.roster.others.values().filter_map(|member| {
            let cells = self.reports.values().filter(|it| it.coordinator == member.handle).count();
            (cells > 0).then(|| (member.handle, member.name.escape_debug().to_string(), cells))
        })
    }
}

fn letters() -> impl Iterator<Item = char> {
    ('A'..='Z').cycle()
}

fn grid_character(x: usize, y: usize) -> char {
    match (x.is_multiple_of(CELL_WIDTH), y.is_multiple_of(CELL_HEIGHT)) {
        (true, true) => '+',
        (true, false) => '|',
        (false, true) => '-',
        (false, false) => ' ',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map_of(pose: Pose) -> Vec<String> {
        let view = View { mechas: [(ObjectHandle::from_raw(1), pose)].into(), ..View::default() };
        view.map().lines().map(String::from).collect()
    }

    #[test]
    fn a_mecha_is_an_arrow_where_it_stands() {
        let map = map_of(Pose { x: 25.0, y: 70.0, heading: TAU / 4.0 });
        assert!(map[7].starts_with("|     ↓     |"), "{}", map.join("\n"));
        assert!(map[0].ends_with("+  1 mechas"));
    }

    #[test]
    fn a_mecha_beyond_the_edge_is_drawn_on_it() {
        let map = map_of(Pose { x: f32::NAN, y: 1e30, heading: f32::INFINITY });
        assert!(map[HEIGHT].starts_with("→-"));
    }
}
