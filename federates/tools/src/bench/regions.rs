//! The `regions` and `cores` workloads: objects and subscriptions whose regions all move.

use std::{
    collections::HashSet,
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use muster_sdk::{
    AttributeValues, Event, Federate, Interest, ObjectHandle, Pending, RegionHandle, Registration,
    Rti, Switch,
    fom::{DimensionHandle, Source},
};

use super::{
    item::{Item, PAYLOAD},
    seat::{Seat, checked},
};
use crate::Figure;

/// So many federates own objects, and as many others subscribe. A smaller world has fewer of both.
const PAIRS: usize = 10;
const OBJECTS_PER_OWNER: f64 = 10_000.0;
const OBJECTS_PER_WINDOW: usize = 100;
const MOVES: f64 = 1_000_000.0;
const MOVES_PER_CALL: usize = 100;

/// There is one object to a square of this side, so a window overlaps 20.
const SPACING: f64 = 100.0;
const OBJECT_SIDE: u64 = 10;
const WINDOW_SIDE: u64 = 438;
/// Along each axis, in one move.
const LONGEST_STEP: i64 = 30;
/// Only a broken RTI keeps a watcher waiting this long.
const PATIENCE: Duration = Duration::from_secs(30);

struct World {
    side: u64,
    owners: Vec<(Member, Vec<ObjectHandle>)>,
    watchers: Vec<(Member, HashSet<ObjectHandle>)>,
    advisories: u64,
    mean_matches: f64,
    random: fastrand::Rng,
}

#[derive(Clone, Copy)]
enum Gait {
    Steps,
    StepsOneByOne,
    /// To anywhere in the world, which no index can foresee.
    Leaps,
}

struct Member {
    federate: Federate,
    axes: [DimensionHandle; 2],
    squares: Vec<(RegionHandle, Square)>,
}

/// It goes straight, and bounces off the world's edges.
#[derive(Clone, Copy)]
struct Square {
    corner: [i64; 2],
    step: [i64; 2],
    side: u64,
}

pub fn play(seat: &mut Seat) -> Result<()> {
    let (federation, moves) = (&seat.federation, MOVES * seat.scale);
    let mut world = World::new(seat, &format!("{federation}_tenth"), PAIRS / 10)?;
    let tenth = world.run(moves, Gait::Steps)?;
    world.leave()?;
    let mut world = World::new(seat, federation, PAIRS)?;
    let whole = world.run(moves, Gait::Steps)?;
    seat.report.figures = vec![
        Figure::new("moves", whole, "1/s"),
        Figure::new("advisories", world.advisories as f64, "count"),
        Figure::new("mean_matches", world.mean_matches, "count"),
        Figure::new("moves_among_a_tenth", tenth, "1/s"),
        Figure::new("cost_growth", tenth / whole, "ratio"),
        Figure::new("moves_one_by_one", world.run(moves / 2.0, Gait::StepsOneByOne)?, "1/s"),
        Figure::new("leaps", world.run(moves / 5.0, Gait::Leaps)?, "1/s"),
    ];
    world.leave()
}

/// Two federations move their regions at once, and then one of them alone.
pub fn play_on_two_cores(seat: &mut Seat) -> Result<()> {
    let (federation, moves) = (format!("{}_{}", seat.federation, seat.id), MOVES * seat.scale);
    let mut world = World::new(seat, &federation, 1)?;
    seat.barrier()?;
    let together = world.run(moves, Gait::Steps)?;
    seat.barrier()?;
    seat.report.figures.push(Figure::new(format!("moves_of_{}", seat.id), together, "1/s"));
    if seat.id == 0 {
        let alone = world.run(moves, Gait::Steps)?;
        seat.report.figures.push(Figure::new("moves_alone", alone, "1/s"));
    }
    seat.barrier()?;
    world.leave()
}

impl World {
    fn new(seat: &Seat, federation: &str, pairs: usize) -> Result<Self> {
        let objects_each = (OBJECTS_PER_OWNER * seat.scale.min(1.0)).ceil() as usize;
        let side = (((objects_each * pairs) as f64).sqrt() * SPACING).max(1000.0) as u64;
        let (mut owners, mut watchers, mut random) =
            (Vec::new(), Vec::new(), fastrand::Rng::with_seed(1));
        for _ in 0..pairs {
            let squares = (0..objects_each).map(|_| Square::any(OBJECT_SIDE, side, &mut random));
            let mut owner = Member::join(&seat.rti, federation, squares.collect())?;
            let objects = owner.register()?;
            owners.push((owner, objects));
        }
        for _ in 0..pairs {
            let windows = (0..objects_each.div_ceil(OBJECTS_PER_WINDOW))
                .map(|_| Square::any(WINDOW_SIDE, side, &mut random));
            let mut watcher = Member::join(&seat.rti, federation, windows.collect())?;
            let interest = Interest::within(watcher.squares.iter().map(|it| it.0));
            watcher.federate.set_switch(Switch::AttributeScopeAdvisory, true).wait()?;
            watcher.federate.subscribe_with(PAYLOAD, interest).wait()?;
            watchers.push((watcher, HashSet::new()));
        }
        let mut world = Self { side, owners, watchers, advisories: 0, mean_matches: 0.0, random };
        world.run(1.0, Gait::Steps).map(|_| world)
    }

    /// Moves every region in turn, at least `moves` in all. Returns how many it moved in a second.
    fn run(&mut self, moves: f64, gait: Gait) -> Result<f64> {
        let (start, mut made) = (Instant::now(), 0);
        self.advisories = 0;
        while (made as f64) < moves {
            for ((owner, _), (watcher, in_scope)) in self.owners.iter_mut().zip(&mut self.watchers)
            {
                let mut calls = Vec::new();
                for member in [owner, &mut *watcher] {
                    calls.extend(member.move_all(self.side, gait, &mut self.random));
                    made += member.squares.len();
                }
                calls.into_iter().try_for_each(Pending::wait)?;
                for event in watcher.federate.poll() {
                    self.advisories += follow(in_scope, event)?;
                }
            }
        }
        let moving = start.elapsed();
        Ok(made as f64 / (moving + self.check()?).as_secs_f64())
    }

    fn leave(self) -> Result<()> {
        let owners = self.owners.into_iter().map(|it| it.0);
        let mut members = self.watchers.into_iter().map(|it| it.0).chain(owners);
        Ok(members.try_for_each(|mut it| it.federate.resign().wait())?)
    }

    /// Holds what each watcher has been told against a test of every pair. Returns how long the last
    /// advisories took to come.
    fn check(&mut self) -> Result<Duration> {
        let (mut matches, mut windows, mut dues) = (0, 0, Vec::new());
        let start = Instant::now();
        self.watchers.iter_mut().try_for_each(|it| it.0.federate.flush().wait())?;
        let flushing = start.elapsed();
        for (watcher, _) in &self.watchers {
            let mut due = HashSet::new();
            for (owner, objects) in &self.owners {
                for ((_, square), object) in owner.squares.iter().zip(objects) {
                    let count = watcher.squares.iter().filter(|it| it.1.overlaps(square)).count();
                    due.extend((count > 0).then_some(*object));
                    matches += count;
                }
            }
            windows += watcher.squares.len();
            dues.push(due);
        }
        self.mean_matches = matches as f64 / windows as f64;
        let start = Instant::now();
        for ((watcher, in_scope), due) in self.watchers.iter_mut().zip(dues) {
            let mut events = watcher.federate.poll();
            loop {
                for event in events {
                    self.advisories += follow(in_scope, event)?;
                }
                if *in_scope == due {
                    break;
                }
                let late = watcher.federate.wait_for(PATIENCE)?;
                events = vec![late.context("the wrong objects are in a watcher's scope")?];
            }
        }
        Ok(flushing + start.elapsed())
    }
}

/// Returns how many advisories the event is.
fn follow(scope: &mut HashSet<ObjectHandle>, event: Event) -> Result<u64> {
    let Event::ScopeChanged { object, in_scope, .. } = checked(event)? else { return Ok(0) };
    let is_news = if in_scope { scope.insert(object) } else { scope.remove(&object) };
    ensure!(is_news, "an advisory was lost or repeated");
    Ok(1)
}

impl Member {
    fn join(rti: &Rti, federation: &str, squares: Vec<Square>) -> Result<Self> {
        let model = Source::new("plane.toml", include_str!("plane.toml"));
        let mut federate =
            Federate::builder("").rti(rti).modules([model]).join(federation).wait()?;
        let axes = [federate.model().find_dimension("X")?, federate.model().find_dimension("Y")?];
        let calls =
            Vec::from_iter(squares.iter().map(|it| federate.create_region(it.ranges(axes))));
        let regions = calls.into_iter().map(Pending::wait).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { federate, axes, squares: regions.into_iter().zip(squares).collect() })
    }

    fn register(&mut self) -> Result<Vec<ObjectHandle>> {
        let class = Item::of(&self.federate)?.class;
        self.federate.publish(PAYLOAD).wait()?;
        let calls = Vec::from_iter(self.squares.iter().map(|&(region, _)| {
            let place = Registration::new().within(PAYLOAD, [region]);
            self.federate.register_with(class, AttributeValues::new(), place)
        }));
        Ok(calls.into_iter().map(Pending::wait).collect::<Result<_, _>>()?)
    }

    fn move_all(&mut self, world: u64, gait: Gait, random: &mut fastrand::Rng) -> Vec<Pending<()>> {
        let per_call = if matches!(gait, Gait::StepsOneByOne) { 1 } else { MOVES_PER_CALL };
        let calls = self.squares.chunks_mut(per_call).map(|squares| {
            self.federate.move_regions(squares.iter_mut().map(|(region, square)| {
                match gait {
                    Gait::Steps | Gait::StepsOneByOne => square.advance(world),
                    Gait::Leaps => *square = Square::any(square.side, world, random),
                }
                (*region, square.ranges(self.axes))
            }))
        });
        calls.collect()
    }
}

impl Square {
    fn any(side: u64, world: u64, random: &mut fastrand::Rng) -> Self {
        let corner = [(); 2].map(|()| random.u64(..=world - side) as i64);
        let step = [(); 2].map(|()| random.i64(1..=LONGEST_STEP) * (2 * random.i64(0..2) - 1));
        Self { corner, step, side }
    }

    fn advance(&mut self, world: u64) {
        for (corner, step) in self.corner.iter_mut().zip(&mut self.step) {
            if !(0..=(world - self.side) as i64).contains(&(*corner + *step)) {
                *step = -*step;
            }
            *corner += *step;
        }
    }

    fn ranges(&self, axes: [DimensionHandle; 2]) -> [(DimensionHandle, Range<u64>); 2] {
        [0, 1].map(|it| (axes[it], self.corner[it] as u64..self.corner[it] as u64 + self.side))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let apart = [0, 1].map(|it| other.corner[it] - self.corner[it]);
        apart.iter().all(|&it| it < self.side as i64 && -it < other.side as i64)
    }
}
