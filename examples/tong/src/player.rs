//! A federate that moves one racquet, and the ball while it has it.

use std::time::Duration;

use muster_play::{Controls, Result};
use muster_sdk::{
    ghosts::{Change, Ghost, Ghosts, Motion, Moving, Smoothing},
    netcode::{
        glam::{Quat, Vec3, vec3},
        motion::Report,
    },
    prelude::*,
};

use crate::{
    Ball, Camera, CameraKind, CameraMount, CameraShot, Racquet, Tong,
    corridor::{self, HALF, MIDDLE, PACE, RACQUET, end_of, side_ahead_of},
};

const PHYSICS_STEP: Duration = Duration::from_millis(5);
pub const WINNING_POINTS: u32 = 11;
/// The ball rests for so long before a serve, and four times as long after a game.
const PAUSE: Duration = Duration::from_secs(1);
const BOT_SPEED: f32 = 7.0;
const KEY_SPEED: f32 = 7.0;
/// Metres for each radian that the mouse would turn a view.
const MOUSE_REACH: f32 = 6.0;
/// Of a player's eye and of the ball's camera, in the axes of what they ride on.
pub const BEHIND_THE_RACQUET: Vec3 = vec3(0.0, 0.0, 6.5);
const BEHIND_THE_BALL: Vec3 = vec3(0.0, 0.2, 2.5);

pub struct Player {
    federate: Federate<Tong>,
    pub side: usize,
    pub racquets: Ghosts<Racquet>,
    balls: Ghosts<Ball>,
    /// Only its own: a player does not subscribe to cameras.
    cameras: Ghosts<Camera>,
    hands_over: bool,
    /// The ball's true state, while this player has it.
    flight: Option<Report>,
    /// When, and to which side.
    next_serve: Option<(Duration, usize)>,
    last_step: Option<Duration>,
    /// How far off a bot's aim is.
    error: Vec3,
    random: fastrand::Rng,
    pub handovers: usize,
    pub cameras_taken: usize,
    pub hits: usize,
    pub hits_of_the_other: usize,
}

/// The ball has come to a racquet's end of the corridor.
pub struct Arrival {
    pub side: usize,
    pub position: Vec3,
    pub time: Duration,
}

impl Player {
    pub fn new(
        mut federate: Federate<Tong>,
        side: usize,
        hands_over: bool,
        seed: u64,
    ) -> Result<Self> {
        let (mut racquets, balls) =
            (Ghosts::moving(Smoothing::predicted()), Ghosts::moving(Smoothing::predicted()));
        let (mut cameras, name) = (Ghosts::new(), federate.name().to_owned());
        federate.publish(Racquet::ALL);
        federate.publish(Ball::ALL);
        federate.publish(Camera::ALL);
        racquets.subscribe(&mut federate, Interest::everywhere());
        balls.subscribe(&mut federate, Interest::everywhere());
        // The name is the seat.
        let seat = format!("side-{side}");
        federate.reserve_name(&seat);
        let racquet = Racquet {
            player: name.clone(),
            side: side as u8,
            mass: 0.3,
            orientation: facing(1 - side).into(),
            ..Racquet::default()
        };
        let seated =
            racquets.spawn_with(&mut federate, racquet, Registration::new().named(seat)).wait();
        seated.map_err(|_| "both sides are taken; the host can leave one free with --bots 0")?;
        cameras
            .spawn(
                &mut federate,
                camera(&name, &name, &format!("racquet-{side}"), BEHIND_THE_RACQUET),
            )
            .wait()?;
        let random = fastrand::Rng::with_seed(seed.wrapping_mul(2).wrapping_add(side as u64));
        let (flight, last_step, error, handovers, cameras_taken, hits, hits_of_the_other) =
            Default::default();
        Ok(Self {
            federate,
            side,
            racquets,
            balls,
            cameras,
            hands_over,
            flight,
            next_serve: None,
            last_step,
            error,
            random,
            handovers,
            cameras_taken,
            hits,
            hits_of_the_other,
        })
    }

    pub fn ball(&self) -> Option<&Ghost<Ball>> {
        self.balls.iter().next()
    }

    pub fn racquet(&self, side: usize) -> Option<&Ghost<Racquet>> {
        self.racquets.iter().find(|it| usize::from(it.side) == side)
    }

    pub fn step(&mut self, now: Duration, person: Option<Controls>) -> Result<Option<Arrival>> {
        let events = self.federate.poll_checked()?;
        let gains = |changes: Vec<Change>| {
            changes.iter().filter(|it| matches!(it, Change::Gained(_))).count()
        };
        self.racquets.apply(&events, now);
        self.handovers += gains(self.balls.apply(&events, now));
        self.cameras_taken += gains(self.cameras.apply(&events, now));
        if self.side == 0 && self.ball().is_none() {
            self.bring_a_ball(now)?;
        }
        self.move_racquet(now, person);
        let arrival = self.move_ball(now);
        self.move_cameras(now);
        self.racquets.send(&mut self.federate)?;
        self.cameras.send(&mut self.federate)?;
        self.balls.send(&mut self.federate)?;
        self.hand_over()?;
        Ok(arrival)
    }

    fn bring_a_ball(&mut self, now: Duration) -> Result {
        let ball =
            self.balls.spawn(&mut self.federate, Ball { mass: 0.06, ..Ball::default() }).wait()?;
        let camera = camera("ball", self.federate.name(), "ball", BEHIND_THE_BALL);
        let camera = self.cameras.spawn(&mut self.federate, camera).wait()?;
        self.federate.link(ball, camera).wait()?;
        (self.flight, self.next_serve) =
            (Some(Report::new(at_rest(), now)), Some((now + PAUSE, 1)));
        Ok(())
    }

    fn move_racquet(&mut self, now: Duration, person: Option<Controls>) {
        let seconds = (now - self.last_step.replace(now).unwrap_or(now)).as_secs_f32().max(1e-3);
        let (ball, end) = (self.ball().map(|it| it.predicted(now)), end_of(self.side));
        let Some(racquet) = self.racquets.iter_mine().next() else { return };
        let room = (HALF - RACQUET / 2.0).with_z(0.0);
        let within = |place: Vec3| place.clamp(MIDDLE - room, MIDDLE + room).with_z(end);
        let from = match racquet.location.stamp {
            0 => within(MIDDLE),
            _ => within(racquet.predicted(now - Duration::from_secs_f32(seconds)).position),
        };
        let step = match (person, ball.filter(|it| side_ahead_of(it.velocity) == self.side)) {
            (Some(it), _) => {
                facing(1 - self.side)
                    * (vec3(it.travel.x, -it.travel.z, 0.0) * KEY_SPEED * seconds
                        + it.turn.extend(0.0) * MOUSE_REACH)
            }
            (None, Some(ball)) => {
                let lead = ((end - ball.position.z).abs() / PACE).min(0.25);
                (within(ball.position + ball.velocity * lead + self.error) - from)
                    .clamp_length_max(BOT_SPEED * seconds)
            }
            (None, None) => {
                self.error = vec3(self.random.f32() - 0.5, self.random.f32() - 0.5, 0.0) * 1.7;
                (within(MIDDLE) - from).clamp_length_max(BOT_SPEED * seconds / 3.0)
            }
        };
        let position = within(from + step);
        racquet.set_motion(
            Motion { position, velocity: (position - from) / seconds, ..Motion::default() },
            now,
        );
    }

    fn move_ball(&mut self, now: Duration) -> Option<Arrival> {
        let racquets = [0, 1].map(|side| self.racquet(side).map(|it| it.predicted(now)));
        let Some(ball) = self.balls.iter_mine().next() else {
            self.flight = None;
            return None;
        };
        // A new owner flies it on from the moment of the handover, with the spin that it has just learnt.
        let (sent, stamp) = ball.read_motion();
        let Report { mut motion, mut time, .. } =
            self.flight.unwrap_or_else(|| Report::from_stamp(sent, stamp, now));
        let (mut arrival, mut has_jumped) = (None, stamp == 0);
        if racquets.contains(&None) {
            ball.points = [0; 2];
        }
        if let Some((_, side)) = self.next_serve.take_if(|it| it.0 <= now) {
            motion = serve(&mut self.random, side);
            if ball.points.contains(&WINNING_POINTS) {
                ball.points = [0; 2];
            }
        }
        while time < now && self.next_serve.is_none() {
            let span = PHYSICS_STEP.min(now - time);
            time += span;
            corridor::fly(&mut motion, ball.spin.into(), time, span.as_secs_f32());
            let side = side_ahead_of(motion.velocity);
            if motion.position.z / end_of(side) < 1.0 {
                continue;
            }
            let Some(racquet) = racquets[side] else {
                motion.velocity.z *= -1.0;
                continue;
            };
            arrival = Some(Arrival { side, position: motion.position, time });
            if let Some((velocity, spin)) = corridor::hit(&motion, &racquet) {
                (motion.velocity, ball.spin) = (velocity, spin.into());
                self.hits += 1;
                self.hits_of_the_other += usize::from(side != self.side);
            } else {
                ball.points[1 - side] += u32::from(racquets[1 - side].is_some());
                let pause = if ball.points.contains(&WINNING_POINTS) { 4 * PAUSE } else { PAUSE };
                (motion, ball.spin, has_jumped) = (at_rest(), [0.0; 3], true);
                self.next_serve = Some((now + pause, side));
            }
        }
        ball.orientation = facing(side_ahead_of(motion.velocity)).into();
        if has_jumped {
            ball.teleport(motion, now)
        } else {
            ball.set_motion(motion, now)
        }
        self.flight = Some(Report::new(motion, now));
        arrival
    }

    /// Viewers place a camera from the body that it rides on. The report's two attributes are for other readers.
    fn move_cameras(&mut self, now: Duration) {
        let ball = self.ball().map(|it| (it.location, it.orientation));
        let racquet = self.racquet(self.side).map(|it| (it.location, it.orientation));
        for camera in self.cameras.iter_mine() {
            let Some((place, turn)) = (if camera.shot.body == "ball" { ball } else { racquet })
            else {
                continue;
            };
            camera.location = (Vec3::from(place.position)
                + Quat::from_array(turn) * Vec3::from(camera.shot.offset))
            .into();
            (camera.orientation, camera.operator) = (turn, self.federate.name().into());
            if camera.shot.time == 0 {
                camera.shot.time = now.as_millis() as u64;
            }
        }
    }

    /// At the middle, which leaves the handover most of a second.
    fn hand_over(&mut self) -> Result {
        let other = 1 - self.side;
        let is_theirs = |it: &Report| {
            side_ahead_of(it.motion.velocity) == other && it.motion.position.z / end_of(other) > 0.0
        };
        if self.hands_over
            && self.flight.as_ref().is_some_and(is_theirs)
            && let Some((ball, racquet)) = self.ball().zip(self.racquet(other))
        {
            let (ball, player) = (ball.object(), racquet.player.clone());
            self.balls.hand_over(&mut self.federate, ball, &*player)?;
            let camera = self.cameras.iter().find(|it| it.is_mine() && it.shot.body == "ball");
            camera.map(Ghost::object).into_iter().for_each(|it| self.cameras.disown(it));
            self.flight = None;
        }
        Ok(())
    }
}

/// Towards a side's end.
pub fn facing(side: usize) -> Quat {
    Quat::from_rotation_y(if side == 0 { std::f32::consts::PI } else { 0.0 })
}

fn at_rest() -> Motion {
    Motion { position: MIDDLE, ..Motion::default() }
}

fn serve(random: &mut fastrand::Rng, to: usize) -> Motion {
    let velocity = vec3(random.f32() - 0.5, random.f32() - 0.5, 0.0) * 6.0
        + Vec3::Z * PACE.copysign(end_of(to));
    Motion { velocity, ..at_rest() }
}

fn camera(name: &str, operator: &str, body: &str, offset: Vec3) -> Camera {
    let ahead = Quat::IDENTITY.into();
    let shot = CameraShot {
        orientation: ahead,
        field_of_view: 1.0,
        mount: CameraMount::Riding,
        body: body.into(),
        offset: offset.into(),
        turn: ahead,
        ..CameraShot::default()
    };
    Camera {
        name: name.into(),
        kind: CameraKind::Player,
        operator: operator.into(),
        shot,
        ..Camera::default()
    }
}
