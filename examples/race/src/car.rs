//! How a car drives, and how that is packed.

use std::{
    f32::consts::{PI, TAU},
    time::Duration,
};

use muster_sdk::{
    ghosts::{Motion, Moving, Smoothing},
    netcode::glam::{Quat, Vec3, vec3},
};

use crate::{Car, CarState, track};

/// The most that the tyres hold sideways, in metres a second squared.
const GRIP: f32 = 22.0;
const RADIUS: f32 = 1.3;

#[derive(Clone, Copy, Default)]
pub struct Body {
    pub position: Vec3,
    heading: f32,
    pub speed: f32,
    yaw: f32,
    push: f32,
}

/// Each from -1 to 1.
#[derive(Clone, Copy, Default)]
pub struct Pedals {
    pub throttle: f32,
    pub left: f32,
}

pub fn smoothing() -> Smoothing {
    Smoothing::predicted().steered().with_shortest_silence(Duration::from_millis(50))
}

impl Body {
    pub fn on_the_grid(slot: usize) -> Self {
        let (angle, side) =
            (-0.05 - 0.045 * slot as f32, if slot.is_multiple_of(2) { -3.0 } else { 3.0 });
        Self {
            position: track::point(angle, side),
            heading: heading_of(track::direction(angle)),
            ..Self::default()
        }
    }

    pub fn drive(&mut self, Pedals { throttle, left }: Pedals, seconds: f32) {
        let grass = if track::is_on_the_road(self.position) { 0.02 } else { 1.2 };
        let engine = throttle * if throttle * self.speed < 0.0 { 18.0 } else { 11.0 };
        self.push = engine - self.speed * (grass + 0.009 * self.speed.abs());
        let most = (self.speed / 5.0).clamp(-1.6, 1.6) * (GRIP / 1.6 / self.speed.abs()).min(1.0);
        self.yaw += (left * most - self.yaw) * (10.0 * seconds).min(1.0);
        self.speed += self.push * seconds;
        self.heading = wrapped(self.heading + self.yaw * seconds);
        self.position = (self.position + self.motion().velocity * seconds)
            .clamp(Vec3::splat(-150.0), Vec3::splat(150.0));
        let least = track::barrier(track::progress(self.position, 0.0)).length() + RADIUS;
        if self.position.length() < least {
            self.position = self.position.normalize() * least;
            self.speed *= 1.0 - (3.0 * seconds).min(1.0);
        }
    }

    /// The other car's driver gives way by as much.
    pub fn give_way(&mut self, other: Vec3, seconds: f32) {
        let (away, distance) = (self.position - other).normalize_and_length();
        self.position += away * (2.0 * RADIUS - distance).clamp(0.0, 3.0 * seconds);
    }

    /// What a bot does, in this lane and with this share of the grip.
    pub fn follow_the_road(&self, progress: f32, lane: f32, daring: f32) -> Pedals {
        let way = track::point(progress + 0.1 + 0.005 * self.speed, lane) - self.position;
        let [near, far] = [progress + 0.1, progress + 0.45];
        let bend = track::direction(near).angle_between(track::direction(far));
        let radius = track::point(near, lane).distance(track::point(far, lane)) / bend.max(0.01);
        Pedals {
            throttle: (((daring * GRIP * radius).sqrt() - self.speed) / 3.0).clamp(-1.0, 1.0),
            left: (4.0 * wrapped(heading_of(way) - self.heading)).clamp(-1.0, 1.0),
        }
    }

    pub fn motion(&self) -> Motion {
        let (orientation, spin) = (Quat::from_rotation_y(self.heading), Vec3::Y * self.yaw);
        let ahead = orientation * Vec3::NEG_Z;
        let velocity = ahead * self.speed;
        Motion {
            position: self.position,
            velocity,
            acceleration: ahead * self.push + spin.cross(velocity),
            orientation,
            spin,
        }
    }
}

/// A car keeps to the ground and goes where it points, so six numbers say what a motion needs sixteen for.
impl Moving for Car {
    fn read_motion(&self) -> (Motion, u32) {
        let CarState { stamp, x, z, heading, speed, yaw, push } = self.state;
        (Body { position: vec3(x, 0.0, z), heading, speed, yaw, push }.motion(), stamp)
    }

    fn write_motion(&mut self, motion: Motion, stamp: u32) {
        let (ahead, Vec3 { x, z, .. }) = (motion.orientation * Vec3::NEG_Z, motion.position);
        let (speed, push) = (motion.velocity.dot(ahead), motion.acceleration.dot(ahead));
        self.state =
            CarState { stamp, x, z, heading: heading_of(ahead), speed, yaw: motion.spin.y, push };
    }
}

pub fn heading_of(way: Vec3) -> f32 {
    (-way.x).atan2(-way.z)
}

fn wrapped(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_car_that_steers_for_the_middle_stays_out_of_the_infield() {
        let mut car = Body::on_the_grid(0);
        for _ in 0..3000 {
            let left = wrapped(heading_of(-car.position) - car.heading).clamp(-1.0, 1.0);
            car.drive(Pedals { throttle: 1.0, left }, 0.01);
            assert!(car.position.length() > 33.0, "{}", car.position);
        }
        assert!(!track::is_on_the_road(car.position));
    }
}
