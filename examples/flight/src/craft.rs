//! How a craft and a bullet fly, and what they meet.

use std::time::Duration;

use muster_sdk::{
    ghosts::Motion,
    netcode::glam::{Quat, Vec2, Vec3, vec2},
};

use crate::{Bullet, level::Level};

pub const RADIUS: f32 = 1.5;
pub const BULLET_SPEED: f32 = 90.0;
/// In radians a second.
pub const MOST_TURN: f32 = 2.2;
const THRUST: f32 = 24.0;
const DRAG: f32 = 0.8;
/// A craft crashes if it is faster than this, and meets a wall within 40 degrees of head-on.
const CRASH_SPEED: f32 = 20.0;
const HEAD_ON: f32 = 0.766;
const REBOUND: f32 = 0.6;
/// In one step. A craft that is wedged beyond that waits for the next.
const MOST_BOUNCES: usize = 8;
const BULLET_LIFE: f32 = 3.0;

#[derive(Clone, Copy, Default)]
pub struct Stick {
    /// To the right and up, in radians a second.
    pub turn: Vec2,
    /// From -1 to 1.
    pub thrust: f32,
    pub fire: bool,
}

/// A bullet in flight.
pub struct Shot {
    pub bullet: Bullet,
    /// Up to when it has been tested against craft.
    time: Duration,
    /// When it meets a wall, or fades.
    pub end: Duration,
}

/// Returns how often it bounced, or nothing if it crashed.
pub fn fly(craft: &mut Motion, stick: Stick, level: &Level, seconds: f32) -> Option<usize> {
    let (turn, right) = (stick.turn.clamp_length_max(MOST_TURN), craft.orientation * Vec3::X);
    // It rolls level by itself.
    let wanted = craft.orientation * Vec3::new(turn.y, -turn.x, -1.5 * right.y);
    craft.spin = craft.spin.lerp(wanted, (12.0 * seconds).min(1.0));
    craft.orientation =
        (Quat::from_scaled_axis(craft.spin * seconds) * craft.orientation).normalize();
    craft.velocity += (ahead(craft) * THRUST * stick.thrust - craft.velocity * DRAG) * seconds;
    let mut left = seconds;
    for bounces in 0..MOST_BOUNCES {
        let by = craft.velocity * left;
        let Some(contact) = level.geometry.sweep(craft.position, by, RADIUS) else {
            craft.position += by;
            return Some(bounces);
        };
        (craft.position, left) =
            (craft.position + by * contact.share, left * (1.0 - contact.share));
        let (speed, inward) = (craft.velocity.length(), -craft.velocity.dot(contact.normal));
        if speed > CRASH_SPEED && inward > HEAD_ON * speed {
            return None;
        }
        craft.velocity += contact.normal * (inward * (1.0 + REBOUND)).max(0.1);
    }
    Some(MOST_BOUNCES)
}

pub fn ahead(craft: &Motion) -> Vec3 {
    craft.orientation * Vec3::NEG_Z
}

/// What a bot does: it chases a target, and shies from what lies ahead.
pub fn chase(craft: &Motion, target: Option<&Motion>, level: &Level, rams: bool) -> Stick {
    let aim = target.map_or(level.middle, |it| {
        it.position + it.velocity * it.position.distance(craft.position) / BULLET_SPEED
    });
    let (to_aim, distance) = (aim - craft.position).normalize_and_length();
    let wall =
        level.geometry.sweep(craft.position, craft.velocity * 0.4 + ahead(craft) * 3.0, RADIUS);
    let way = craft.orientation.inverse()
        * wall.map_or(to_aim, |it| to_aim.reject_from(it.normal) + it.normal * 0.6);
    Stick {
        turn: vec2(way.x.atan2(-way.z), way.y.atan2(way.x.hypot(way.z))) * 4.0,
        thrust: if rams || distance > 15.0 { 1.0 } else { 0.3 },
        fire: !rams && target.is_some() && distance < 60.0 && ahead(craft).dot(to_aim) > 0.98,
    }
}

/// Whether the pilot at one place in the list tests the other for collisions. Of each two exactly one
/// does, and each tests half of the rest.
pub fn tests(own: usize, other: usize) -> bool {
    own != other && (own < other) != (own + other).is_multiple_of(2)
}

impl Shot {
    /// Walls do not move, so one sweep finds where it ends. One that no craft could have fired is none.
    pub fn new(bullet: Bullet, level: &Level) -> Option<Self> {
        let (origin, velocity) = (Vec3::from(bullet.origin), Vec3::from(bullet.velocity));
        (level.room_at(origin) > 0.0 && velocity.length() <= 2.0 * BULLET_SPEED).then(|| {
            let (wall, time) = (
                level.geometry.sweep(origin, velocity * BULLET_LIFE, 0.02),
                Duration::from_millis(bullet.time),
            );
            Self {
                bullet,
                time,
                end: time + Duration::from_secs_f32(BULLET_LIFE * wall.map_or(1.0, |it| it.share)),
            }
        })
    }

    pub fn motion(&self, now: Duration) -> Motion {
        let (velocity, age) = (
            Vec3::from(self.bullet.velocity),
            now.saturating_sub(Duration::from_millis(self.bullet.time)),
        );
        Motion {
            position: Vec3::from(self.bullet.origin) + velocity * age.as_secs_f32(),
            velocity,
            ..Motion::default()
        }
    }

    /// Flies it up to now, when the craft are as given. Returns whom it hits first, unless a wall comes before.
    pub fn advance<'a>(&mut self, now: Duration, craft: &[(&'a str, Motion)]) -> Option<&'a str> {
        let from = std::mem::replace(&mut self.time, now).min(now);
        let (bullet, span, back) =
            (self.motion(from), now.min(self.end).saturating_sub(from), (now - from).as_secs_f32());
        let hits =
            craft.iter().filter(|it| it.0 != self.bullet.shooter).filter_map(|&(name, motion)| {
                let then = Motion { position: motion.position - motion.velocity * back, ..motion };
                Some((bullet.meets(&then, RADIUS, span)?, name))
            });
        let (after, name) = hits.min()?;
        self.end = from + after;
        Some(name)
    }
}

#[cfg(test)]
mod tests {
    use muster_sdk::netcode::glam::vec3;

    use super::*;
    use crate::LEVELS;

    fn at(position: Vec3, velocity: Vec3) -> Motion {
        Motion { position, velocity, ..Motion::default() }
    }

    #[test]
    fn no_flight_enters_a_wall_even_with_long_steps() {
        let (mut random, mut bounces) = (fastrand::Rng::with_seed(1), 0);
        for level in LEVELS.map(|it| Level::parse(it).unwrap()) {
            for &launch in &level.launches {
                let mut craft = at(launch, Vec3::ZERO);
                for _ in 0..100 {
                    let stick = Stick {
                        turn: vec2(random.f32() - 0.5, random.f32() - 0.5) * 4.0,
                        thrust: 0.65,
                        fire: false,
                    };
                    bounces += fly(&mut craft, stick, &level, random.f32() * 0.6).unwrap();
                    assert!(level.room_at(craft.position) > RADIUS - 0.01, "{craft:?}");
                }
            }
        }
        assert!(bounces > 1000, "{bounces}");
    }

    #[test]
    fn only_a_fast_and_head_on_craft_crashes_and_a_corner_bounces_it_twice() {
        let level = Level::parse(LEVELS[0]).unwrap();
        let outcome =
            |position, velocity| fly(&mut at(position, velocity), Stick::default(), &level, 0.1);
        let (wall, corner) = (vec3(58.0, 30.0, 30.0), vec3(58.0, 30.0, 43.0));
        assert_eq!(outcome(wall, Vec3::X * 28.0), None);
        assert_eq!(outcome(wall, Vec3::X * 15.0), Some(1));
        assert_eq!(outcome(wall, vec3(12.0, 0.0, 25.0)), Some(1));
        assert_eq!(outcome(corner, vec3(10.0, 0.0, 10.0)), Some(2));
    }

    #[test]
    fn of_all_that_a_bullet_meets_in_one_step_the_earliest_wins() {
        let level = Level::parse(LEVELS[0]).unwrap();
        // A pillar stands from x = 26 to 34.
        let bullet =
            Bullet { origin: [10.0, 30.0, 20.0], velocity: [90.0, 0.0, 0.0], ..Bullet::default() };
        let first = |craft: &[(&'static str, Motion)]| {
            Shot::new(bullet.clone(), &level).unwrap().advance(Duration::from_secs(1), craft)
        };
        let resting = |x| at(vec3(x, 30.0, 20.0), Vec3::ZERO);
        assert_eq!(first(&[("behind", resting(40.0))]), None);
        assert_eq!(first(&[("far", resting(23.0)), ("near", resting(16.0))]), Some("near"));
        assert_eq!(
            first(&[("crossing", at(vec3(19.0, 30.0, 38.0), Vec3::Z * 20.0))]),
            Some("crossing")
        );
    }

    #[test]
    fn each_pair_is_tested_by_one_of_the_two_and_the_work_is_shared_evenly() {
        for count in 2..=8 {
            for own in 0..count {
                assert!((0..own).all(|other| tests(own, other) != tests(other, own)));
                let load = (0..count).filter(|other| tests(own, *other)).count();
                assert!(((count - 1) / 2..=count / 2).contains(&load), "{own} of {count}: {load}");
            }
        }
    }
}
