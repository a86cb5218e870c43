//! Where a ship has to be to have any chance of meeting a rocket: in a wedge along its path.

use std::ops::Range;

use muster_sdk::netcode::glam::{Vec2, Vec3, Vec3Swizzles};

use crate::{
    Rocket,
    sky::{RADIUS, ROCKET_SPEED, SHIP_SPEED, SIDE},
};

/// Regions are boxes, so the wedge is covered by this many steps.
pub const STEPS: usize = 8;
/// A pilot listens this far around a point, and moves that when its ship is half as far from it.
/// The other half lets the move take 240 ms.
pub const EARSHOT: f32 = 24.0;

#[derive(Clone, Copy)]
pub struct Area(Vec2, Vec2);

impl Area {
    pub fn around(place: Vec3, reach: f32) -> Self {
        Self(place.xz() - reach, place.xz() + reach)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0.cmple(other.1).all() && other.0.cmple(self.1).all()
    }

    pub fn ranges(self) -> [(&'static str, Range<u64>); 2] {
        let range =
            |low: f32, high: f32| low.clamp(0.0, SIDE) as u64..high.clamp(0.0, SIDE) as u64 + 1;
        [("East", range(self.0.x, self.1.x)), ("South", range(self.0.y, self.1.y))]
    }
}

pub fn wedge(rocket: &Rocket) -> [Area; STEPS] {
    let (origin, heading) = (Vec3::from(rocket.origin).xz(), Vec3::from(rocket.heading).xz());
    let to_the_edge = (heading.max(Vec2::ZERO) * SIDE - origin * heading).element_sum();
    // The wedge is the hull of ever larger circles, as a wake is, and this is the slope of its sides.
    let share = SHIP_SPEED / ROCKET_SPEED;
    let (slope, margin) = (share / (1.0 - share * share).sqrt(), 2.0 * RADIUS);
    std::array::from_fn(|step| {
        let [near, far] = [step, step + 1].map(|it| to_the_edge * it as f32 / STEPS as f32);
        let (ends, aside) =
            ([near, far].map(|it| origin + heading * it), heading.perp().abs() * far * slope);
        Area(ends[0].min(ends[1]) - aside - margin, ends[0].max(ends[1]) + aside + margin)
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{pilot::HEADINGS, sky::is_inside};

    #[test]
    fn every_place_from_which_a_ship_could_meet_the_rocket_is_in_its_wedge() {
        let (mut random, mut tried) = (fastrand::Rng::with_seed(1), 0);
        while tried < 20_000 {
            let origin = [random.f32() * SIDE, 0.0, random.f32() * SIDE];
            let rocket =
                Rocket { origin, heading: HEADINGS[random.usize(..4)].into(), ..Rocket::default() };
            let seconds = random.f32() * 5.0;
            let meeting = rocket.motion(Duration::from_secs_f32(seconds)).position;
            let way = Vec2::from_angle(random.f32() * 6.3) * (SHIP_SPEED * seconds + RADIUS);
            let start = meeting + Vec3::new(way.x, 0.0, way.y);
            if is_inside(meeting) && is_inside(start) {
                assert!(
                    wedge(&rocket).iter().any(|it| it.overlaps(Area::around(start, 0.0))),
                    "{rocket:?} {start}"
                );
                tried += 1;
            }
        }
    }
}
