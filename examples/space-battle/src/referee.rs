//! The federate that judges hits, and says who is told of what.

use std::{collections::BTreeMap, time::Duration};

use muster_play::Result;
use muster_sdk::{Builder, ghosts::Change, prelude::*};

use crate::{
    Battle, BattleInteraction, FEDERATION, Fire, Hit, Launch, Rocket, Ship,
    pilot::HEADINGS,
    reach::{Area, EARSHOT, STEPS, wedge},
    sky::{Sky, is_inside},
};

/// The messages a second for each player, up to which the top-up fills.
pub const CEILING: f64 = 25.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Filter {
    /// Everyone
    Off,
    /// Only those concerned
    On,
    /// Those, and everyone while there are messages to spare
    TopUp,
}

pub struct Referee {
    pub federate: Federate<Battle>,
    pub sky: Sky,
    /// By each ship's handle: when it came, and its hits.
    pub entries: BTreeMap<u64, (Duration, i32)>,
    filter: Filter,
    regions: Vec<RegionHandle>,
    /// The messages that the ceiling has allowed and no one has sent, as of a time.
    spare: (f64, Option<Duration>),
}

impl Referee {
    pub fn join(builder: Builder, filter: Filter) -> Result<Self> {
        let mut federate =
            builder.federate_type("referee").model::<Battle>().join(FEDERATION).wait()?;
        let sky = Sky::new();
        federate.publish_interaction(Fire::CLASS);
        federate.publish_directed(Ship::ALL, Hit::CLASS);
        federate.subscribe_interaction(Launch::CLASS);
        sky.ships.subscribe(&mut federate, Interest::everywhere());
        let regions =
            (0..STEPS).map(|_| federate.create_region([("East", 0..1), ("South", 0..1)]).wait());
        let regions = regions.collect::<std::result::Result<_, _>>()?;
        Ok(Self { federate, sky, entries: BTreeMap::new(), filter, regions, spare: (0.0, None) })
    }

    pub fn step(&mut self, now: Duration) -> Result {
        let (events, players) = (self.federate.poll_checked()?, self.entries.len() as f64);
        let passed = (now - self.spare.1.replace(now).unwrap_or(now)).as_secs_f64();
        self.spare.0 = (self.spare.0 + CEILING * players * passed).min(CEILING * players);

        // This comes first, since the turns that follow were not made until now.
        // A newcomer has not heard of the rockets from before it came.
        let was_there = |rocket: &Rocket, ship: ObjectHandle| {
            self.entries.get(&ship.raw()).is_some_and(|it| it.0 < rocket.launched())
        };
        for (rocket, victim) in self.sky.advance(now, was_there) {
            self.tell_of_hit(&rocket, victim);
        }
        for change in self.sky.ships.apply(&events, now) {
            match change {
                Change::Appeared(ship) => {
                    // It is discovered and reflected at each of the others, and they at it.
                    self.spare.0 -= 6.0 * self.entries.len() as f64;
                    self.entries.insert(ship.raw(), (now, 0));
                }
                Change::Updated(_) => self.spare.0 -= players - 1.0,
                Change::Vanished(ship) => drop(self.entries.remove(&ship.raw())),
                _ => {}
            }
        }
        for event in events {
            if let Event::Received {
                interaction: BattleInteraction::Launch(Launch { rocket }), ..
            } = event
                && is_inside(rocket.origin.into())
                && HEADINGS.contains(&rocket.heading.into())
            {
                self.announce(rocket, now);
            }
        }
        Ok(())
    }

    fn announce(&mut self, rocket: Rocket, now: Duration) {
        self.sky.rockets.insert(rocket.id.key(), rocket);
        if self.tells_everyone() {
            self.federate.send(Fire { rocket });
            return;
        }
        let wedge = wedge(&rocket);
        self.federate.move_regions(self.regions.iter().copied().zip(wedge.map(Area::ranges)));
        self.federate.send_within(Fire { rocket }, self.regions.iter().copied());
        // Only the RTI knows the pilots' regions, so this counts everyone whose region could match.
        let ears = self
            .sky
            .ships
            .iter()
            .map(|it| Area::around(it.predicted(now).position, 1.5 * EARSHOT + 2.0));
        self.spare.0 -= ears.filter(|ear| wedge.iter().any(|it| it.overlaps(*ear))).count() as f64;
    }

    fn tell_of_hit(&mut self, rocket: &Rocket, victim: ObjectHandle) {
        self.entries.entry(rocket.id.shooter).and_modify(|it| it.1 += 1);
        let tells_everyone = self.tells_everyone();
        self.spare.0 -= if tells_everyone { 0.0 } else { 2.0 };
        for ship in self.sky.ships.iter().map(|it| it.object().handle()) {
            if tells_everyone || ship == victim || ship.raw() == rocket.id.shooter {
                self.federate.send_to(ship, Hit { rocket: rocket.id, victim: victim.raw() });
            }
        }
    }

    /// If so, the cost is taken. Half a second's worth is kept for a burst of what must be sent.
    fn tells_everyone(&mut self) -> bool {
        let players = self.entries.len() as f64;
        let can_spare = self.spare.0 >= players + CEILING * players / 2.0;
        let does = self.filter == Filter::Off || (self.filter == Filter::TopUp && can_spare);
        self.spare.0 -= if does { players } else { 0.0 };
        does
    }
}
