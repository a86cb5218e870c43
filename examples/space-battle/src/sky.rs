//! The ships and rockets that one federate knows, and which of them meet.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use muster_sdk::{
    ghosts::{Ghosts, Motion, Smoothing},
    netcode::{
        cells::Grid,
        glam::{Vec3, Vec3Swizzles},
    },
    prelude::*,
};

use crate::{Rocket, RocketId, Ship};

/// The side of the square world, in metres.
pub const SIDE: f32 = 1000.0;
pub const SHIP_SPEED: f32 = 50.0;
pub const ROCKET_SPEED: f32 = 200.0;
/// A rocket that comes this near hits.
pub const RADIUS: f32 = 4.0;
/// The longest stretch that one search of the grid covers.
pub const TICK: Duration = Duration::from_millis(100);
/// The longest flight.
pub const RANGE: Duration = Duration::from_secs((SIDE / ROCKET_SPEED) as u64);
const CELLS: u16 = 10;

pub type Key = (u64, u32);

pub struct Sky {
    pub ships: Ghosts<Ship>,
    pub rockets: BTreeMap<Key, Rocket>,
    /// Where and when, for drawing.
    pub blasts: Vec<(Vec3, Duration)>,
    grid: Grid,
    time: Option<Duration>,
}

impl Sky {
    pub fn new() -> Self {
        // A ship flies straight until it says otherwise.
        let ever = Duration::from_secs(3600);
        let smoothing = Smoothing::predicted().with_longest_silence(ever).with_horizon(ever);
        // A ship counts in every cell from which a rocket could reach it within a tick.
        let overlap = (SHIP_SPEED + ROCKET_SPEED) * TICK.as_secs_f32() + RADIUS;
        let grid = Grid::new(SIDE / f32::from(CELLS), CELLS, CELLS)
            .and_then(|it| it.with_borders(overlap, 0.0));
        Self {
            ships: Ghosts::moving(smoothing.with_shortest_silence(Duration::ZERO)),
            rockets: BTreeMap::new(),
            blasts: Vec::new(),
            grid: grid.expect("the overlap is under half a cell"),
            time: None,
        }
    }

    /// Moves on, and takes out the rockets that hit a ship for which `counts` holds.
    pub fn advance(
        &mut self,
        now: Duration,
        counts: impl Fn(&Rocket, ObjectHandle) -> bool,
    ) -> Vec<(Rocket, ObjectHandle)> {
        let (mut time, mut hits) =
            (self.time.replace(now).unwrap_or(now).max(now.saturating_sub(RANGE)), Vec::new());
        while time < now && !self.rockets.is_empty() {
            let span = TICK.min(now - time);
            hits.extend(self.collide(time, span, &counts));
            time += span;
        }
        self.rockets.retain(|_, it| is_inside(it.motion(now).position));
        self.blasts.retain(|it| now < it.1 + RANGE);
        hits
    }

    fn collide(
        &mut self,
        time: Duration,
        span: Duration,
        counts: impl Fn(&Rocket, ObjectHandle) -> bool,
    ) -> Vec<(Rocket, ObjectHandle)> {
        let mut cells = HashMap::<u32, Vec<_>>::new();
        for ship in self.ships.iter() {
            let motion = ship.predicted(time);
            for cell in
                self.grid.block_at(motion.position.xz()).into_iter().flat_map(|it| it.cells())
            {
                cells.entry(cell.number()).or_default().push((ship.object().handle(), motion));
            }
        }
        let first_hit = |rocket: &Rocket| {
            let motion = rocket.motion(time);
            let near = cells.get(&self.grid.cell_at(motion.position.xz())?.number())?.iter();
            let targets = near.filter(|it| it.0.raw() != rocket.id.shooter && counts(rocket, it.0));
            let (after, ship) =
                targets.filter_map(|it| Some((motion.meets(&it.1, RADIUS, span)?, it.0))).min()?;
            Some((*rocket, ship, time + after))
        };
        let hits = Vec::from_iter(
            self.rockets.values().filter(|it| it.launched() <= time).filter_map(first_hit),
        );
        for (rocket, _, when) in &hits {
            self.explode(rocket.id, *when);
        }
        hits.into_iter().map(|it| (it.0, it.1)).collect()
    }

    pub fn explode(&mut self, rocket: RocketId, when: Duration) {
        self.blasts
            .extend(self.rockets.remove(&rocket.key()).map(|it| (it.motion(when).position, when)));
    }
}

impl Rocket {
    pub(crate) fn launched(&self) -> Duration {
        Duration::from_millis(self.time)
    }

    pub(crate) fn motion(&self, now: Duration) -> Motion {
        let velocity = Vec3::from(self.heading) * ROCKET_SPEED;
        let position =
            Vec3::from(self.origin) + velocity * now.saturating_sub(self.launched()).as_secs_f32();
        Motion { position, velocity, ..Motion::default() }
    }
}

impl RocketId {
    pub(crate) fn key(self) -> Key {
        (self.shooter, self.number)
    }
}

pub fn is_inside(position: Vec3) -> bool {
    [position.x, position.z].iter().all(|it| (0.0..=SIDE).contains(it))
}
