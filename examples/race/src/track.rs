//! The circuit: a closed curve about the origin. A place on it is an angle, and the line is at 0.

use std::f32::consts::{PI, TAU};

use muster_sdk::netcode::glam::{Vec3, vec3};

pub const WIDTH: f32 = 14.0;

/// `outward` is the distance from the middle of the road.
pub fn point(angle: f32, outward: f32) -> Vec3 {
    middle(angle) + direction(angle).cross(Vec3::NEG_Y) * outward
}

pub fn direction(angle: f32) -> Vec3 {
    (middle(angle + 0.005) - middle(angle - 0.005)).normalize()
}

/// The angle of a position, counted on from one nearby, so that it grows by a full turn with each lap.
pub fn progress(position: Vec3, before: f32) -> f32 {
    before + (position.z.atan2(position.x) - before + PI).rem_euclid(TAU) - PI
}

/// A point of the barrier round the infield, without which a small circle would count as a lap.
pub fn barrier(angle: f32) -> Vec3 {
    middle(angle) - middle(angle).normalize() * 14.0
}

pub fn is_on_the_road(position: Vec3) -> bool {
    let angle = progress(position, 0.0);
    (position - middle(angle)).reject_from(direction(angle)).length() < WIDTH / 2.0 + 1.0
}

fn middle(angle: f32) -> Vec3 {
    vec3(angle.cos(), 0.0, angle.sin())
        * (68.0 + 14.0 * (2.0 * angle).cos() + 7.0 * (3.0 * angle).sin())
}
