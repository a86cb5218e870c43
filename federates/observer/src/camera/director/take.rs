//! One unbroken shot of one body, which keeps its rival in view and nothing in the way.

use std::{
    f32::consts::{PI, TAU},
    time::Duration,
};

use muster_scene::{
    Body, Hold, Land, Picture, Scenery, Shot, Viewpoint,
    glam::{DVec3, Vec2, Vec3, Vec3Swizzles, vec3},
};

use crate::camera::rig;

/// Where a camera can stand, in degrees round the subject from straight behind it.
const ANGLES: [f32; 8] = [30.0, -65.0, 100.0, -30.0, 65.0, -100.0, 150.0, -150.0];
/// A body further away than this many of the subject's sizes is no rival.
const RIVAL_REACH: f32 = 9.0;
/// The camera goes about two thirds of the way to where it wants to be in this many seconds.
const EASING: f32 = 0.9;
/// Radians a second.
const FASTEST_SWING: f32 = 0.7;
const LOOK_ROUND_EVERY: Duration = Duration::from_millis(700);

pub struct Take {
    subject: u64,
    size: f32,
    /// An index into `ANGLES`, modulo their number.
    angle: usize,
    stand: Stand,
    /// How long it has run.
    pub length: Duration,
    next_look_round: Duration,
}

/// Where a camera is and what it looks at, from the subject's middle.
#[derive(Clone, Copy, Default)]
struct Stand {
    /// On the map, from x towards z.
    bearing: f32,
    distance: f32,
    focus: Vec3,
}

impl Take {
    /// From the first angle after the given one that has a clear view.
    pub fn new(subject: &Body, size: f32, picture: &Picture, angle: usize) -> Self {
        let (stand, length, next_look_round) = Default::default();
        let mut take = Self {
            subject: subject.id,
            size,
            angle: angle % ANGLES.len(),
            stand,
            length,
            next_look_round,
        };
        take.look_round(subject, picture);
        Self { stand: take.stand_at(take.angle, subject, picture), ..take }
    }

    pub fn subject<'a>(&self, picture: &'a Picture) -> Option<&'a Body> {
        picture.bodies.iter().find(|body| body.id == self.subject)
    }

    /// The shot after so much more time, unless the subject is gone.
    pub fn shoot(&mut self, picture: &Picture, step: Duration) -> Option<Shot> {
        let subject = self.subject(picture)?;
        self.length += step;
        if self.length >= self.next_look_round {
            self.look_round(subject, picture);
        }
        let (wanted, stand) = (self.stand_at(self.angle, subject, picture), &mut self.stand);
        let seconds = step.as_secs_f32();
        let (share, most) = (1.0 - (-seconds / EASING).exp(), FASTEST_SWING * seconds);
        let swing = (wanted.bearing - stand.bearing + PI).rem_euclid(TAU) - PI;
        stand.bearing += (swing * share).clamp(-most, most);
        stand.distance += (wanted.distance - stand.distance) * share;
        stand.focus = stand.focus.lerp(wanted.focus, share);
        Some(Shot::mounted(self.viewpoint(self.stand, subject), subject, Hold::Orbiting))
    }

    /// Moves on to the next angle with a clear view, if this one has none.
    fn look_round(&mut self, subject: &Body, picture: &Picture) {
        self.next_look_round = self.length + LOOK_ROUND_EVERY;
        let Some(ground) = &picture.ground else { return };
        let is_clear = |angle: &usize| {
            let eye = self.viewpoint(self.stand_at(*angle, subject, picture), subject).eye;
            can_see(&*ground.land, eye.as_vec3(), self.middle(subject).as_vec3())
        };
        let mut angles = (self.angle..).take(ANGLES.len()).map(|angle| angle % ANGLES.len());
        self.angle = angles.find(is_clear).unwrap_or(self.angle);
    }

    fn stand_at(&self, angle: usize, subject: &Body, picture: &Picture) -> Stand {
        let to_rival =
            self.rival(subject, picture).map(|it| (it.position - subject.position).as_vec3());
        let ahead = to_rival.unwrap_or(subject.orientation * Vec3::NEG_Z * self.size);
        Stand {
            bearing: (-ahead.xz()).to_angle() + ANGLES[angle].to_radians(),
            distance: 2.2 * self.size + 0.4 * ahead.length(),
            focus: ahead * 0.3,
        }
    }

    /// The body that it has locked on, or else the nearest.
    fn rival<'a>(&self, subject: &Body, picture: &'a Picture) -> Option<&'a Body> {
        let gap = |body: &Body| body.position.distance(subject.position) as f32;
        let target = subject.status.as_ref().and_then(|status| status.target.as_ref());
        let others =
            picture.bodies.iter().filter(|body| body.id != subject.id && !body.is_scenery());
        let rank = |body: &Body| if Some(&body.name) == target { -1.0 } else { gap(body) };
        let in_reach = others.filter(|body| gap(body) < RIVAL_REACH * self.size);
        in_reach.min_by(|one, other| rank(one).total_cmp(&rank(other)))
    }

    fn viewpoint(&self, Stand { bearing, distance, focus }: Stand, subject: &Body) -> Viewpoint {
        let (middle, out) = (self.middle(subject), Vec2::from_angle(bearing));
        let eye = middle + (vec3(out.x, 0.28, out.y) * distance).as_dvec3();
        Viewpoint::looking_at(eye, middle + focus.as_dvec3())
    }

    fn middle(&self, subject: &Body) -> DVec3 {
        rig::middle_of(subject, self.size)
    }
}

/// Whether no hill, building or crown of a tree is between two places.
fn can_see(land: &dyn Land, from: Vec3, to: Vec3) -> bool {
    const STEPS: u8 = 16;
    /// No scenery reaches further from its middle.
    const MARGIN: f32 = 20.0;
    let scenery = land.scenery(from.min(to).xz() - MARGIN, from.max(to).xz() + MARGIN);
    let is_inside = |point: Vec3, thing: &Scenery| match *thing {
        Scenery::Building { min, max } => point.cmpge(min).all() && point.cmple(max).all(),
        Scenery::Tree { foot, height, crown, .. } => {
            point.xz().distance(foot.xz()) < crown
                && (height / 2.0..height).contains(&(point.y - foot.y))
        }
    };
    (0..STEPS).map(|step| from.lerp(to, f32::from(step) / f32::from(STEPS))).all(|point| {
        point.y > land.height(point.xz()) && !scenery.iter().any(|thing| is_inside(point, thing))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use muster_scene::Ground;

    use super::*;

    /// Level ground, with a wall just south of the origin.
    struct Yard;

    impl Land for Yard {
        fn height(&self, _place: Vec2) -> f32 {
            0.0
        }

        fn spacing(&self) -> f32 {
            1.0
        }

        fn scenery(&self, _min: Vec2, _max: Vec2) -> Vec<Scenery> {
            vec![Scenery::Building { min: vec3(-50.0, -1.0, 2.0), max: vec3(50.0, 30.0, 5.0) }]
        }
    }

    #[test]
    fn it_has_both_rivals_in_view_and_swings_round_a_wall_with_no_jump() {
        let rival = Body { id: 1, position: DVec3::NEG_Z * 15.0, ..Body::default() };
        let mut picture = Picture { bodies: vec![Body::default(), rival], ..Picture::default() };
        let mut take = Take::new(&picture.bodies[0], 4.0, &picture, 0);
        let mut last = take.shoot(&picture, Duration::ZERO).unwrap().viewpoint;
        assert!(last.eye.z > 5.0, "with nothing in the way it stands behind its subject");

        picture.ground =
            Some(Ground { id: 0, land: Arc::new(Yard), cell_side: 1.0, extent: Vec2::ONE });
        for _ in 0..200 {
            let next = take.shoot(&picture, Duration::from_millis(50)).unwrap().viewpoint;
            assert!(next.eye.distance(last.eye) < 1.0);
            for body in &picture.bodies {
                let towards = (take.middle(body) - next.eye).as_vec3();
                assert!(towards.angle_between(next.forward()) < 0.75 * next.field_of_view);
            }
            last = next;
        }
        assert!(last.eye.z < 2.0, "it is still behind the wall");
    }
}
