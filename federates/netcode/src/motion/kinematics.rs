//! The state of a rigid body, and where it leads.

use std::time::Duration;

use glam::{Quat, Vec3};

/// Nothing that is worked out from numbers up to this can overflow.
const LARGEST: f32 = 1e12;
/// Below this many radians, a series is more exact than sines and cosines in 32 bits.
const SLIGHT_TURN: f32 = 0.25;

/// Where a body is and how it moves, all along the world's axes. The default rests at the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    /// In any unit of length. The defaults of [`Smoothing`](super::Smoothing) suit metres.
    pub position: Vec3,
    /// Lengths a second.
    pub velocity: Vec3,
    /// Lengths a second squared.
    pub acceleration: Vec3,
    /// The rotation from the body's axes to the world's.
    pub orientation: Quat,
    /// Angular velocity: the axis, times radians a second.
    pub spin: Vec3,
}

impl Motion {
    /// Whether every number is one, and lies within ±10¹².
    pub fn is_valid(&self) -> bool {
        let vectors = [self.position, self.velocity, self.acceleration, self.spin];
        let numbers = vectors.iter().flat_map(Vec3::to_array).chain(self.orientation.to_array());
        numbers.map(f32::abs).all(|number| number <= LARGEST)
    }

    /// How soon two bodies that keep their velocities are within `distance` of each other, if that
    /// is within `span`. For two spheres, give the sum of their radii. Neither can pass through the other.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use muster_netcode::{glam::Vec3, motion::Motion};
    /// let bullet = Motion { velocity: Vec3::X * 100.0, ..Motion::default() };
    /// let target = Motion { position: Vec3::X * 51.0, ..Motion::default() };
    /// let second = Duration::from_secs(1);
    /// assert_eq!(bullet.meets(&target, 1.0, second).map(|it| (it.as_secs_f32() * 100.0).round()), Some(50.0));
    /// assert_eq!(bullet.meets(&target, 1.0, second / 4), None);
    /// assert_eq!(target.meets(&target, 1.0, second), Some(Duration::ZERO));
    /// ```
    pub fn meets(&self, other: &Self, distance: f32, span: Duration) -> Option<Duration> {
        let (apart, closing) = (other.position - self.position, self.velocity - other.velocity);
        if apart.length() <= distance {
            return Some(Duration::ZERO);
        }
        let nearest = apart.dot(closing) / closing.length_squared();
        let depth = distance * distance - (apart - closing * nearest).length_squared();
        // It is NaN or negative if they never meet.
        let seconds = nearest - (depth / closing.length_squared()).sqrt();
        Duration::try_from_secs_f32(seconds).ok().filter(|it| *it <= span)
    }

    /// With an orientation of length 1. One that was left at zero is no rotation.
    pub(super) fn normalized(self) -> Self {
        let unit = glam::Vec4::from(self.orientation).try_normalize();
        Self { orientation: unit.map_or(Quat::IDENTITY, Quat::from_vec4), ..self }
    }

    pub(super) fn halted(self) -> Self {
        Self { position: self.position, orientation: self.orientation, ..Self::default() }
    }

    pub(super) fn is_at_rest(self) -> bool {
        self == self.halted()
    }

    /// The state `seconds` later, if the acceleration keeps its direction in the world.
    pub(super) fn coasted(self, seconds: f32) -> Self {
        Self {
            position: self.position + (self.velocity + self.acceleration * seconds / 2.0) * seconds,
            velocity: self.velocity + self.acceleration * seconds,
            orientation: Quat::from_scaled_axis(self.spin * seconds) * self.orientation,
            ..self
        }
    }

    /// The state `seconds` later, if the acceleration turns with the body.
    pub(super) fn steered(self, seconds: f32) -> Self {
        let (axis, rate) = self.spin.normalize_and_length();
        let angle = rate * seconds;
        // The first and second integrals of Rodrigues' rotation formula.
        let [first_aside, first_inward, second_aside, second_inward] = if angle.abs() < SLIGHT_TURN
        {
            let square = angle * angle;
            let aside = angle * (1.0 / 6.0 - square / 120.0);
            let inward = square * (1.0 / 24.0 - square / 720.0);
            [angle * (0.5 - inward), angle * aside, aside, inward]
        } else {
            let (aside, inward) = ((1.0 - angle.cos()) / angle, 1.0 - angle.sin() / angle);
            [aside, inward, inward / angle, 0.5 - aside / angle]
        };
        let aside = axis.cross(self.acceleration);
        let inward = axis.cross(aside);
        let straight = self.coasted(seconds);
        let drift = (aside * second_aside + inward * second_inward) * seconds * seconds;
        Self {
            position: straight.position + drift,
            velocity: straight.velocity + (aside * first_aside + inward * first_inward) * seconds,
            acceleration: Quat::from_scaled_axis(self.spin * seconds) * self.acceleration,
            ..straight
        }
    }

    /// A `share` of the way to `later`, by LERP and SLERP.
    pub(super) fn towards(self, later: Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(later.position, share),
            velocity: self.velocity.lerp(later.velocity, share),
            acceleration: self.acceleration.lerp(later.acceleration, share),
            orientation: self.orientation.slerp(later.orientation, share),
            spin: self.spin.lerp(later.spin, share),
        }
    }

    /// The shortest rotation from the orientation of `other` to this one, as axis times angle.
    pub(super) fn turn_from(self, other: Self) -> Vec3 {
        let turn = self.orientation * other.orientation.inverse();
        if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
    }
}
