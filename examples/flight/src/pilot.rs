//! A federate that flies one craft and every bullet, and says when it is downed.

use std::time::Duration;

use muster_play::{Controls, Result};
use muster_sdk::{
    Builder,
    ghosts::{Ghosts, Motion, Smoothing},
    netcode::glam::{Quat, Vec2, Vec3},
    prelude::*,
};

use crate::{
    Bullet, Contest, Craft, Downed, FEDERATION, Flight, FlightInteraction, Rammed,
    craft::{self, BULLET_SPEED, MOST_TURN, RADIUS, Shot, Stick},
    level::Level,
};

const REPORT: Duration = Duration::from_millis(200);
const RELOAD: Duration = Duration::from_millis(300);
const RELAUNCH: Duration = Duration::from_secs(2);
const LONGEST_STEP: Duration = Duration::from_millis(100);

pub struct Pilot {
    pub federate: Federate<Flight>,
    pub crafts: Ghosts<Craft>,
    contests: Ghosts<Contest>,
    /// The round that has started last, and its level.
    pub stage: Option<(u32, Level)>,
    /// While it is aloft.
    pub motion: Option<Motion>,
    /// The g-force that the cockpit has given way to, in the craft's axes.
    pub lean: Vec3,
    pub shots: Vec<Shot>,
    pub blasts: Vec<(Vec3, Duration)>,
    pub tally: Tally,
    life: u32,
    time: Duration,
    next_launch: Duration,
    next_shot: Duration,
    /// What the mouse has asked for and the craft has yet to do.
    unturned: Vec2,
    random: fastrand::Rng,
    rams: bool,
}

#[derive(Default)]
pub struct Tally {
    pub rounds: usize,
    pub bullets: usize,
    pub times_shot: usize,
    pub bounces: usize,
    pub crashes: usize,
    pub penetrations: usize,
    pub positions: usize,
    pub time_aloft: Duration,
    /// Those that it has found: both pilots, each with its life.
    pub collisions: Vec<[(String, u32); 2]>,
}

impl Pilot {
    pub fn join(builder: Builder, seed: u64, rams: bool) -> Result<Self> {
        let mut federate = builder.model::<Flight>().join(FEDERATION).wait()?;
        let smoothing =
            Smoothing::predicted().with_shortest_silence(REPORT).with_longest_silence(REPORT);
        let (mut crafts, contests) = (Ghosts::moving(smoothing), Ghosts::new());
        federate.publish(Craft::ALL);
        federate.publish_interaction(Bullet::CLASS);
        federate.subscribe_interaction(Bullet::CLASS);
        federate.publish_interaction(Downed::CLASS);
        federate.subscribe_interaction(Downed::CLASS);
        federate.publish_directed(Craft::ALL, Rammed::CLASS);
        federate.subscribe_directed(Craft::ALL, Rammed::CLASS);
        crafts.subscribe(&mut federate, Interest::everywhere());
        contests.subscribe(&mut federate, Interest::everywhere());
        let craft = Craft { pilot: federate.name().into(), ..Craft::default() };
        crafts.spawn(&mut federate, craft).wait()?;
        let (
            stage,
            motion,
            lean,
            shots,
            blasts,
            tally,
            life,
            time,
            next_launch,
            next_shot,
            unturned,
        ) = Default::default();
        let random = fastrand::Rng::with_seed(seed);
        Ok(Self {
            federate,
            crafts,
            contests,
            stage,
            motion,
            lean,
            shots,
            blasts,
            tally,
            life,
            time,
            next_launch,
            next_shot,
            unturned,
            random,
            rams,
        })
    }

    pub fn contest(&self) -> Option<&Contest> {
        self.contests.iter().next().map(|it| &**it).filter(|it| it.round.number > 0)
    }

    /// Between rounds it is not.
    pub fn is_playing(&self) -> bool {
        self.contest()
            .zip(self.stage.as_ref())
            .is_some_and(|(contest, stage)| contest.round.number == stage.0)
    }

    pub fn rank_of(&self, pilot: &str) -> Option<usize> {
        self.contest()?.scores.iter().position(|it| it.pilot == pilot)
    }

    pub fn step(&mut self, now: Duration, person: Option<Controls>) -> Result {
        let span = (now - std::mem::replace(&mut self.time, now)).min(LONGEST_STEP);
        self.listen(now)?;
        self.follow_the_marshal(now)?;
        self.meet_craft(now, span);
        self.fly(now, span, person);
        self.meet_bullets(now);
        self.blasts.retain(|it| now < it.1 + 2 * RELAUNCH);

        if let Some(craft) = self.crafts.iter_mine().next() {
            let before = craft.course;
            match self.motion {
                Some(motion) if craft.life == self.life => craft.set_motion(motion, now),
                Some(motion) => craft.teleport(motion, now),
                // One that rests is not reported.
                None if craft.life > 0 => craft.teleport(
                    Motion { position: craft.predicted(now).position, ..Motion::default() },
                    now,
                ),
                None => {}
            }
            self.tally.positions += usize::from(
                craft.course != before && craft.life == self.life && self.motion.is_some(),
            );
            craft.life = self.motion.map_or(0, |_| self.life);
        }
        Ok(self.crafts.send(&mut self.federate)?)
    }

    fn listen(&mut self, now: Duration) -> Result {
        let events = self.federate.poll_checked()?;
        self.crafts.apply(&events, now);
        self.contests.apply(&events, now);
        for event in events {
            let Event::Received { interaction, .. } = event else { continue };
            match interaction {
                FlightInteraction::Bullet(bullet) => {
                    self.shots.extend(self.stage.as_ref().and_then(|it| Shot::new(bullet, &it.1)))
                }
                FlightInteraction::Downed(downed) => {
                    self.blasts.push((downed.position.into(), now))
                }
                FlightInteraction::Rammed(Rammed { life }) if life == self.life => {
                    self.go_down("", now)
                }
                FlightInteraction::Rammed(_) => {}
            }
        }
        Ok(())
    }

    /// All start a round at one time of the world clock, whenever each has heard of it.
    fn follow_the_marshal(&mut self, now: Duration) -> Result {
        let Some(round) = self.contest().map(|it| &it.round) else { return Ok(()) };
        if !self.is_playing() {
            let level =
                (now >= Duration::from_millis(round.start)).then(|| Level::parse(&round.level));
            if let Some(level) =
                level.transpose().map_err(|why| format!("the host's level: {why}"))?
            {
                (self.stage, self.next_launch) = (Some((round.number, level)), now);
                self.tally.rounds += 1;
            }
            (self.motion, self.shots) = Default::default();
        }
        if let Some((rank, (_, level))) =
            self.rank_of(self.federate.name()).zip(self.stage.as_ref())
            && self.is_playing()
            && self.motion.is_none()
            && now >= self.next_launch
        {
            // Each has places of its own, so that two never launch into each other.
            let own = Vec::from_iter(
                level.launches.iter().skip(rank % crate::SEATS).step_by(crate::SEATS),
            );
            let position = *own[self.random.usize(..own.len())];
            let way = level.middle - position;
            let orientation = Quat::from_rotation_y((-way.x).atan2(-way.z));
            (self.motion, self.life) =
                (Some(Motion { position, orientation, ..Motion::default() }), self.life + 1);
        }
        Ok(())
    }

    fn others(
        &self,
        now: Duration,
    ) -> impl Iterator<Item = (&muster_sdk::ghosts::Ghost<Craft>, Motion)> {
        self.crafts
            .iter()
            .filter(|it| !it.is_mine() && it.life > 0)
            .map(move |it| (it, it.predicted(now)))
    }

    fn meet_craft(&mut self, now: Duration, span: Duration) {
        let Some((own, rank)) = self.motion.zip(self.rank_of(self.federate.name())) else { return };
        let tested = self
            .others(now - span)
            .filter(|it| self.rank_of(&it.0.pilot).is_some_and(|other| craft::tests(rank, other)));
        let met = tested
            .filter_map(|(other, motion)| Some((own.meets(&motion, 2.0 * RADIUS, span)?, other)));
        let Some((_, other)) = met.min_by_key(|it| it.0) else { return };
        let (object, life) = (other.object(), other.life);
        let mut pair = [(self.federate.name().to_owned(), self.life), (other.pilot.clone(), life)];
        pair.sort();
        self.tally.collisions.push(pair);
        self.federate.send_to(object, Rammed { life });
        self.go_down("", now);
    }

    fn fly(&mut self, now: Duration, span: Duration, person: Option<Controls>) {
        let (Some(mut motion), Some((_, level)), seconds) =
            (self.motion, &self.stage, span.as_secs_f32().max(1e-3))
        else {
            return;
        };
        let stick = match person {
            Some(person) => {
                let wanted =
                    self.unturned + person.turn + Vec2::X * person.travel.x * MOST_TURN * seconds;
                let turn = (wanted / seconds).clamp_length_max(MOST_TURN);
                self.unturned = (wanted - turn * seconds).clamp_length_max(0.5);
                Stick { turn, thrust: (-1.5 * person.travel.z).clamp(-0.5, 1.0), fire: person.fire }
            }
            None => {
                let nearest = self
                    .others(now)
                    .map(|it| it.1)
                    .min_by_key(|it| it.position.distance(motion.position) as u32);
                craft::chase(&motion, nearest.as_ref(), level, self.rams)
            }
        };
        let before = motion.velocity;
        let bounces = craft::fly(&mut motion, stick, level, seconds);
        let force = motion.orientation.inverse() * (motion.velocity - before) / seconds;
        (self.motion, self.lean) =
            (Some(motion), self.lean.lerp(force.clamp_length_max(40.0), (5.0 * seconds).min(1.0)));
        self.tally.time_aloft += span;
        self.tally.bounces += bounces.unwrap_or(0);
        self.tally.penetrations += usize::from(level.room_at(motion.position) < RADIUS - 0.01);
        if bounces.is_none() {
            self.tally.crashes += 1;
            self.go_down("", now);
        } else if stick.fire && now >= self.next_shot {
            let (shooter, velocity) =
                (self.federate.name().into(), (craft::ahead(&motion) * BULLET_SPEED).into());
            let bullet = Bullet {
                shooter,
                time: now.as_millis() as u64,
                origin: motion.position.into(),
                velocity,
            };
            self.shots.extend(Shot::new(bullet.clone(), level));
            self.federate.send(bullet);
            (self.next_shot, self.tally.bullets) = (now + RELOAD, self.tally.bullets + 1);
        }
    }

    /// A bullet ends at whatever it meets first, but only a craft's own pilot says that it is down.
    fn meet_bullets(&mut self, now: Duration) {
        let (mut shots, name) = (std::mem::take(&mut self.shots), self.federate.name());
        let craft = Vec::from_iter(
            self.others(now).map(|it| (&*it.0.pilot, it.1)).chain(self.motion.map(|it| (name, it))),
        );
        let mut shooter = None;
        shots.retain_mut(|shot| {
            if shot.advance(now, &craft) == Some(name) {
                shooter.get_or_insert_with(|| shot.bullet.shooter.clone());
            }
            now < shot.end
        });
        self.shots = shots;
        if let Some(shooter) = shooter {
            self.tally.times_shot += 1;
            self.go_down(&shooter, now);
        }
    }

    fn go_down(&mut self, shooter: &str, now: Duration) {
        let Some(Motion { position, .. }) = self.motion.take() else { return };
        self.federate.send(Downed {
            victim: self.federate.name().into(),
            shooter: shooter.into(),
            position: position.into(),
        });
        self.blasts.push((position, now));
        self.next_launch = now + RELAUNCH;
    }
}
