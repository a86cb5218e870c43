//! The corridor, its obstacles, and the flight of the ball.

use std::{f64::consts::TAU, time::Duration};

use muster_sdk::{
    ghosts::Motion,
    netcode::glam::{Vec3, vec3},
};

pub const MIDDLE: Vec3 = vec3(0.0, 4.0, 0.0);
/// From the middle to the walls, and to the racquets.
pub const HALF: Vec3 = vec3(4.0, 3.0, 15.0);
pub const BALL_RADIUS: f32 = 0.3;
pub const RACQUET: Vec3 = vec3(1.8, 1.3, 0.1);
/// Along the corridor, whatever it bounces off.
pub const PACE: f32 = 16.0;
/// Across it.
const MOST_DRIFT: f32 = 7.0;
/// How much a spin bends the flight.
const MAGNUS: f32 = 0.012;

/// Side 0 stands at the southern end.
pub fn end_of(side: usize) -> f32 {
    if side == 0 { HALF.z } else { -HALF.z }
}

pub fn side_ahead_of(velocity: Vec3) -> usize {
    usize::from(velocity.z < 0.0)
}

/// The middle and the size of each. They move by the world clock, so no one needs to be told where they are.
pub fn obstacles(now: Duration) -> [(Vec3, Vec3); 4] {
    let swing = |period: f64| (now.as_secs_f64() % period / period * TAU).sin() as f32;
    [
        (vec3(-3.2, 0.0, 6.0), vec3(1.0, 6.0, 0.8)),
        (vec3(3.2, 0.0, -6.0), vec3(1.0, 6.0, 0.8)),
        (vec3(2.6 * swing(7.0), -1.4, 3.0), vec3(1.4, 1.2, 0.6)),
        (vec3(-1.0, 2.0 * swing(5.0), -3.0), vec3(1.2, 1.0, 0.6)),
    ]
    .map(|(offset, size)| (MIDDLE + offset, size))
}

/// The step has to be short enough that the ball moves less than its radius.
pub fn fly(ball: &mut Motion, spin: Vec3, time: Duration, seconds: f32) {
    let Motion { position, velocity, .. } = ball;
    *velocity += spin.cross(*velocity) * MAGNUS * seconds;
    *position += *velocity * seconds;
    for (middle, size) in obstacles(time) {
        let away = *position - position.clamp(middle - size / 2.0, middle + size / 2.0);
        if away.length() < BALL_RADIUS && away.dot(*velocity) < 0.0 {
            *velocity = velocity.reflect(away.normalize());
        }
    }
    for axis in 0..2 {
        let offset = position[axis] - MIDDLE[axis];
        if offset.abs() > HALF[axis] - BALL_RADIUS {
            velocity[axis] = -velocity[axis].abs().copysign(offset);
        }
    }
    *velocity = velocity.truncate().clamp_length_max(MOST_DRIFT).extend(PACE.copysign(velocity.z));
}

/// The ball's velocity and spin after a racquet has met it, or none if it has missed.
pub fn hit(ball: &Motion, racquet: &Motion) -> Option<(Vec3, Vec3)> {
    let offset = (ball.position - racquet.position).with_z(0.0);
    offset.abs().cmple(RACQUET / 2.0 + BALL_RADIUS).all().then(|| {
        let velocity = (ball.velocity * 0.5 + offset * 4.0).with_z(-ball.velocity.z);
        (velocity, Vec3::Z.cross(racquet.velocity * 4.0 + offset * 30.0).clamp_length_max(35.0))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_its_spin_the_ball_stays_inside_and_comes_to_an_end() {
        let mut random = fastrand::Rng::with_seed(1);
        for start in 0..100 {
            let mut any =
                |most: f32| vec3(random.f32() - 0.5, random.f32() - 0.5, 0.0) * 2.0 * most;
            let (mut ball, spin) = (
                Motion { position: MIDDLE, velocity: any(7.0).with_z(PACE), ..Motion::default() },
                any(35.0),
            );
            let arrives = (0..5000).any(|step| {
                fly(&mut ball, spin, Duration::from_millis(start * 333 + step * 5), 0.005);
                assert!(
                    (ball.position - MIDDLE).abs().truncate().cmplt(HALF.truncate()).all(),
                    "{ball:?}"
                );
                ball.position.z.abs() > HALF.z
            });
            assert!(arrives, "{ball:?}");
        }
    }
}
