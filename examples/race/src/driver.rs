//! A federate that drives one car, and keeps ghosts of the others.

use std::{f32::consts::TAU, mem, time::Duration};

use muster_play::{Controls, Result};
use muster_sdk::{
    ghosts::{Call, Change, Ghosts},
    prelude::*,
};

use crate::{
    Car, Enter, Heat, Lap, Race, Racing, RacingInteraction,
    car::{self, Body, Pedals},
    standings::Standings,
    track,
};

const PHYSICS_STEP: Duration = Duration::from_millis(10);
/// A lap can trail the steward's result. After this long, standings that differ are a disagreement.
const LONGEST_TRAIL: Duration = Duration::from_secs(3);

pub struct Driver {
    pub federate: Federate<Racing>,
    pub cars: Ghosts<Car>,
    pub heat: Heat,
    pub standings: Standings,
    /// Present once it is on a grid.
    pub run: Option<Run>,
    pub tally: Tally,
    races: Ghosts<Race>,
    entry: Option<Call<Enter>>,
    /// The heat before this, until its result has been compared, and when that is due.
    unchecked: Option<(Heat, Duration)>,
    lane: f32,
    daring: f32,
}

pub struct Run {
    pub body: Body,
    progress: f32,
    pub laps: u32,
    time: Duration,
    is_placed: bool,
}

#[derive(Default)]
pub struct Tally {
    pub laps: usize,
    pub updates: usize,
    pub time_on_track: Duration,
    pub results: usize,
    pub disagreements: usize,
}

impl Driver {
    pub fn new(mut federate: Federate<Racing>, seed: u64) -> Self {
        let (mut cars, races) = (Ghosts::moving(car::smoothing()), Ghosts::new());
        federate.publish(Car::ALL);
        federate.publish_interaction(Lap::CLASS);
        federate.subscribe_interaction(Lap::CLASS);
        federate.enable_calls::<Enter>();
        cars.subscribe(&mut federate, Interest::everywhere());
        races.subscribe(&mut federate, Interest::everywhere());
        let car = Car { driver: federate.name().into(), ..Car::default() };
        cars.spawn(&mut federate, car).id();
        let mut random = fastrand::Rng::with_seed(seed);
        let (lane, daring) =
            ((random.f32() - 0.5) * (track::WIDTH - 5.0), 0.5 + 0.35 * random.f32());
        let (heat, standings, run, tally, entry, unchecked) = Default::default();
        Self { federate, cars, heat, standings, run, tally, races, entry, unchecked, lane, daring }
    }

    pub fn name(&self) -> &str {
        self.federate.name()
    }

    pub fn start(&self) -> Duration {
        Duration::from_millis(self.heat.start)
    }

    pub fn racing(&self, now: Duration) -> Option<&Run> {
        self.run.as_ref().filter(|_| now >= self.start())
    }

    pub fn step(&mut self, now: Duration, person: Option<Controls>) -> Result {
        self.listen(now)?;
        self.check_result(now);
        self.drive(now, person);
        if let Some((run, car)) = self.run.as_mut().zip(self.cars.iter_mine().next()) {
            let before = car.state;
            match mem::replace(&mut run.is_placed, true) {
                true => car.set_motion(run.body.motion(), now),
                false => car.teleport(run.body.motion(), now),
            }
            self.tally.updates += usize::from(car.state != before);
        }
        Ok(self.cars.send(&mut self.federate)?)
    }

    fn listen(&mut self, now: Duration) -> Result {
        let events = self.federate.poll_checked()?;
        self.cars.apply(&events, now);
        if let Some(outcome) =
            self.entry.as_mut().and_then(|it| it.check(&mut self.federate, &events))
        {
            self.entry = None;
            outcome.map_err(|why| format!("{} cannot enter: {why}", self.name()))?;
        }
        for change in self.races.apply(&events, now) {
            if let Change::Appeared(race) = change {
                let request = Enter { driver: self.name().into() };
                self.entry = Some(self.federate.call(race, request, Duration::from_secs(30)));
            }
        }
        for event in &events {
            if let Event::Received { interaction: RacingInteraction::Lap(lap), .. } = event {
                self.standings.record(lap);
            }
        }
        if let Some(race) = self.races.iter().find(|it| it.heat.number != self.heat.number) {
            let last = mem::replace(&mut self.heat, race.heat.clone());
            self.unchecked = self.run.take().map(|_| (last, now + LONGEST_TRAIL));
            self.run = self.heat.grid.iter().position(|it| it == self.name()).map(|slot| {
                let body = Body::on_the_grid(slot);
                Run {
                    body,
                    progress: track::progress(body.position, 0.0),
                    laps: 0,
                    time: self.start(),
                    is_placed: false,
                }
            });
        }
        Ok(())
    }

    fn check_result(&mut self, now: Duration) {
        let Some((last, due)) = &self.unchecked else { return };
        let agrees = self.standings.order(last) == self.heat.last_result;
        if agrees || now >= *due {
            self.tally.results += 1;
            self.tally.disagreements += usize::from(!agrees);
            self.unchecked = None;
        }
    }

    fn drive(&mut self, now: Duration, person: Option<Controls>) {
        let start = self.start();
        let Some(run) = &mut self.run else { return };
        let others = Vec::from_iter(
            self.cars.iter().filter(|it| !it.is_mine()).map(|it| it.predicted(now).position),
        );
        let seconds = now.saturating_sub(run.time).as_secs_f32();
        // After a stall, the car goes on from where it was.
        run.time = run.time.max(now.saturating_sub(Duration::from_secs(1)));
        while run.time < now {
            let span = PHYSICS_STEP.min(now - run.time);
            let pedals = match person.filter(|_| run.laps < self.heat.laps) {
                Some(it) => Pedals {
                    throttle: (-1.5 * it.travel.z).clamp(-1.0, 1.0),
                    left: (-1.5 * it.travel.x).clamp(-1.0, 1.0),
                },
                None => run.body.follow_the_road(run.progress, self.lane, self.daring),
            };
            run.body.drive(pedals, span.as_secs_f32());
            (run.time, run.progress) =
                (run.time + span, track::progress(run.body.position, run.progress));
            self.tally.time_on_track += span;
            if run.laps < self.heat.laps && run.progress >= TAU * (run.laps + 1) as f32 {
                (run.laps, self.tally.laps) = (run.laps + 1, self.tally.laps + 1);
                let (driver, millis) =
                    (self.federate.name().into(), (run.time - start).as_millis() as u32);
                let lap = Lap { heat: self.heat.number, driver, number: run.laps, millis };
                self.standings.record(&lap);
                self.federate.send(lap);
            }
        }
        others.into_iter().for_each(|it| run.body.give_way(it, seconds));
    }
}
