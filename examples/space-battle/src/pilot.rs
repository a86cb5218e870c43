//! A federate that flies one ship, by a person's keys or by chance.

use std::{collections::BTreeMap, time::Duration};

use muster_play::{Controls, Result};
use muster_sdk::{
    Builder,
    ghosts::Motion,
    netcode::glam::{Quat, Vec3},
    prelude::*,
};

use crate::{
    Battle, BattleInteraction, FEDERATION, Fire, Hit, Launch, Rocket, RocketId, Ship,
    reach::{Area, EARSHOT},
    sky::{Key, RANGE, SHIP_SPEED, SIDE, Sky, is_inside},
};

pub const HEADINGS: [Vec3; 4] = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];
/// The milliseconds between a bot's turns, and between its shots. The report's totals work out at
/// 2.6 s for each.
const BOT_PAUSE: std::ops::Range<u64> = 1200..4000;
const RELOAD: Duration = Duration::from_millis(300);

pub struct Pilot {
    pub federate: Federate<Battle>,
    pub ship: Object<Ship>,
    pub sky: Sky,
    /// Every rocket, in the debug view.
    pub launches: BTreeMap<Key, Rocket>,
    pub tally: Tally,
    /// Unlike the sky, it keeps a rocket that seemed to hit someone else.
    announced: BTreeMap<Key, Duration>,
    /// The region, and its middle.
    ear: (RegionHandle, Vec3),
    random: fastrand::Rng,
    next_turn: Option<Duration>,
    next_shot: Duration,
}

#[derive(Default)]
pub struct Tally {
    pub shots: u32,
    pub fires: usize,
    pub hits: usize,
    pub unannounced_hits: usize,
    pub scored: i32,
    pub taken: i32,
    pub region_moves: usize,
}

impl Pilot {
    pub fn join(builder: Builder, seed: u64, sees_all: bool) -> Result<Self> {
        let mut federate =
            builder.federate_type("pilot").model::<Battle>().join(FEDERATION).wait()?;
        let (mut sky, pilot) = (Sky::new(), federate.name().to_owned());
        let mut random = fastrand::Rng::with_seed(
            pilot.bytes().fold(seed, |sum, it| sum.wrapping_mul(257) ^ u64::from(it)),
        );
        let start = Vec3::new(random.f32(), 0.0, random.f32()) * SIDE;
        let region = federate.create_region(Area::around(start, EARSHOT).ranges()).wait()?;
        federate.publish(Ship::ALL);
        federate.publish_interaction(Launch::CLASS);
        federate.subscribe_interaction_with(Fire::CLASS, Interest::within([region]));
        federate.subscribe_directed(Ship::ALL, Hit::CLASS);
        if sees_all {
            federate.subscribe_interaction(Launch::CLASS);
        }
        sky.ships.subscribe(&mut federate, Interest::everywhere());
        let ship = sky.ships.spawn(&mut federate, Ship { pilot, ..Ship::default() }).wait()?;
        let (launches, tally, announced, next_turn, next_shot) = Default::default();
        Ok(Self {
            federate,
            ship,
            sky,
            launches,
            tally,
            announced,
            ear: (region, start),
            random,
            next_turn,
            next_shot,
        })
    }

    pub fn step(&mut self, now: Duration, person: Option<Controls>) -> Result {
        self.listen(now)?;
        // What concerns its own ship or its own rockets is for the referee to say.
        let own = self.ship.handle();
        self.sky.advance(now, |rocket, ship| ship != own && rocket.id.shooter != own.raw());

        let motion = self.steer(now, person).ok_or("the ship is gone")?;
        if motion.position.distance(self.ear.1) > EARSHOT / 2.0 {
            self.ear.1 = motion.position;
            self.federate.move_region(self.ear.0, Area::around(self.ear.1, EARSHOT).ranges());
            self.tally.region_moves += 1;
        }
        self.sky.ships.send(&mut self.federate)?;
        if now >= self.next_shot && person.is_none_or(|it| it.fire) {
            self.next_shot = now + if person.is_some() { RELOAD } else { self.pause() };
            self.tally.shots += 1;
            let id = RocketId { shooter: own.raw(), number: self.tally.shots };
            let (origin, heading) =
                (motion.position.into(), (motion.velocity / SHIP_SPEED).round().into());
            self.federate.send(Launch {
                rocket: Rocket { id, time: now.as_millis() as u64, origin, heading },
            });
        }
        Ok(())
    }

    pub fn listen(&mut self, now: Duration) -> Result {
        let events = self.federate.poll_checked()?;
        self.sky.ships.apply(&events, now);
        for event in events {
            let Event::Received { interaction, .. } = event else { continue };
            match interaction {
                BattleInteraction::Launch(Launch { rocket }) => {
                    self.launches.insert(rocket.id.key(), rocket);
                }
                BattleInteraction::Fire(Fire { rocket }) => {
                    self.tally.fires += 1;
                    self.announced.insert(rocket.id.key(), now);
                    self.sky.rockets.insert(rocket.id.key(), rocket);
                }
                BattleInteraction::Hit(Hit { rocket, victim }) => {
                    let (own, tally) = (self.ship.handle().raw(), &mut self.tally);
                    tally.hits += 1;
                    tally.scored += i32::from(rocket.shooter == own);
                    tally.taken += i32::from(victim == own);
                    tally.unannounced_hits +=
                        usize::from(victim == own && !self.announced.contains_key(&rocket.key()));
                    self.sky.explode(rocket, now);
                }
            }
        }
        self.announced.retain(|_, heard| now < *heard + 2 * RANGE);
        self.launches.retain(|_, it| is_inside(it.motion(now).position));
        Ok(())
    }

    pub fn has_heard_of(&self, rocket: &Rocket) -> bool {
        self.announced.contains_key(&rocket.id.key())
    }

    fn steer(&mut self, now: Duration, person: Option<Controls>) -> Option<Motion> {
        let (position, present) = match self.next_turn {
            Some(_) => self
                .sky
                .ships
                .get(self.ship)
                .map(|it| it.predicted(now))
                .map(|it| (it.position, it.velocity / SHIP_SPEED))?,
            None => {
                self.next_shot = now + self.pause();
                (self.ear.1, Vec3::ZERO)
            }
        };
        let position = position.clamp(Vec3::ZERO, Vec3::splat(SIDE));
        let has_room = |heading: Vec3, span: Duration| {
            is_inside(position + heading * SHIP_SPEED * (span.as_secs_f32() + 0.2))
        };
        let heading = match person {
            Some(person) if present != Vec3::ZERO => {
                let wanted = HEADINGS
                    .into_iter()
                    .find(|it| it.dot(person.travel) > 0.6 && has_room(*it, Duration::ZERO));
                wanted.unwrap_or(if has_room(present, Duration::ZERO) { present } else { -present })
            }
            _ if self.next_turn.is_none_or(|it| now >= it) => {
                let pause = self.pause();
                self.next_turn = Some(now + pause);
                self.random.choice(Vec::from_iter(
                    HEADINGS.into_iter().filter(|it| *it != present && has_room(*it, pause)),
                ))?
            }
            _ => present,
        };
        let orientation = Quat::from_rotation_y((-heading.x).atan2(-heading.z));
        let motion =
            Motion { position, velocity: heading * SHIP_SPEED, orientation, ..Motion::default() };
        self.sky.ships.mine(self.ship)?.set_motion(motion, now);
        Some(motion)
    }

    fn pause(&mut self) -> Duration {
        Duration::from_millis(self.random.u64(BOT_PAUSE))
    }
}
