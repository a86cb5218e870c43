//! Finds what makes a sound in a picture.

use std::collections::{HashMap, HashSet};

use glam::{DVec3, Vec3, Vec3Swizzles};
use muster_scene::{Body, Effect, EffectKind, Picture, Viewpoint};

use super::{
    cues::Cue,
    space::{Listener, SPEED_OF_SOUND, Source},
};

/// An effect whose sound went by more seconds ago than this is not played.
const STALE: f32 = 0.5;
/// In metres.
const STRIDE: f32 = 3.5;
const FOOT_CLEARANCE: f32 = 0.5;
/// In metres a second. A slower body is silent.
const SLOWEST: f32 = 0.3;
/// The speed at which an engine has its usual volume, pitch and reach.
const CRUISE: f32 = 20.0;

/// What sounds in one frame.
#[derive(Default)]
pub(super) struct Heard {
    pub listener: Listener,
    /// Those that begin now, each with the seconds until it reaches the listener.
    pub onsets: Vec<(Cue, Source, f32)>,
    /// Those that last while they are listed, by cue and the id of their body or effect.
    pub drones: HashMap<(Cue, u64), Source>,
}

/// Remembers enough of the last frame to tell what is new.
#[derive(Default)]
pub(super) struct Ear {
    eye: Option<DVec3>,
    velocities: [Vec3; 3],
    effects: HashSet<u64>,
    /// How far each walker has come since its last step.
    strides: HashMap<u64, f32>,
}

impl Ear {
    pub fn listen(&mut self, picture: &Picture, viewpoint: &Viewpoint, seconds: f32) -> Heard {
        let mut heard = Heard { listener: self.listener(viewpoint, seconds), ..Heard::default() };
        if picture.is_paused {
            return heard;
        }
        for effect in &picture.effects {
            if !self.effects.contains(&effect.id) {
                heard.onsets.extend(onset(effect, viewpoint.eye));
            }
            heard.drones.extend(bullet(effect).map(|source| ((Cue::Bullet, effect.id), source)));
        }
        self.effects = picture.effects.iter().map(|effect| effect.id).collect();

        let mut strides = HashMap::new();
        for body in picture
            .bodies
            .iter()
            .filter(|body| body.velocity.length() > SLOWEST && !body.is_scenery())
        {
            heard.drones.insert((Cue::Engine, body.id), engine(body));
            if is_walking(body, picture) {
                // One that has just set off, or landed, steps at once.
                let before = self.strides.get(&body.id).copied().unwrap_or(STRIDE);
                let come = before + body.velocity.length() * seconds;
                if come >= STRIDE {
                    let pitch = varied(body.id ^ u64::from(come.to_bits()));
                    heard.onsets.push((
                        Cue::Step,
                        Source { pitch, ..Source::at(body.position) },
                        0.0,
                    ));
                }
                strides.insert(body.id, come % STRIDE);
            }
        }
        self.strides = strides;
        heard
    }

    /// Its velocity is the median of three frames', so that a cut to another camera is no motion.
    fn listener(&mut self, viewpoint: &Viewpoint, seconds: f32) -> Listener {
        let moved = viewpoint.eye - self.eye.replace(viewpoint.eye).unwrap_or(viewpoint.eye);
        if seconds > 0.0 {
            self.velocities.rotate_left(1);
            self.velocities[2] = moved.as_vec3() / seconds;
        }
        let [a, b, c] = self.velocities;
        let velocity = a.min(b).max(a.max(b).min(c));
        Listener { position: viewpoint.eye, velocity, orientation: viewpoint.orientation }
    }
}

fn onset(effect: &Effect, eye: DVec3) -> Option<(Cue, Source, f32)> {
    let cue = match effect.kind {
        EffectKind::Tracer | EffectKind::MuzzleFlash => Cue::Shot,
        EffectKind::Spark => Cue::Hit,
        EffectKind::Explosion => Cue::Explosion,
        EffectKind::Swing => Cue::Swing,
        EffectKind::Dust => Cue::Step,
        _ => return None,
    };
    // What is larger sounds deeper and carries farther.
    let size = effect.size.clamp(0.1, 10.0);
    let pitch = varied(effect.id) / size.powf(0.25);
    let delay = effect.position.distance(eye) as f32 / SPEED_OF_SOUND - effect.age.as_secs_f32();
    (delay > -STALE)
        .then(|| (cue, Source { size, pitch, ..Source::at(effect.position) }, delay.max(0.0)))
}

fn bullet(effect: &Effect) -> Option<Source> {
    let (direction, range) = (effect.end - effect.position).normalize_and_length();
    let flown = f64::from(effect.speed) * effect.age.as_secs_f64();
    (effect.kind == EffectKind::Tracer && flown > 0.0 && flown < range).then(|| Source {
        velocity: direction.as_vec3() * effect.speed,
        ..Source::at(effect.position + direction * flown)
    })
}

fn engine(body: &Body) -> Source {
    let effort = body.velocity.length() / CRUISE;
    Source {
        position: body.position,
        velocity: body.velocity,
        size: effort.clamp(0.5, 15.0),
        volume: effort.min(1.0),
        pitch: effort.powf(0.2).clamp(0.7, 1.8),
    }
}

/// A body with posed parts is taken to have legs.
fn is_walking(body: &Body, picture: &Picture) -> bool {
    let feet = body.position.as_vec3();
    let floor = || picture.ground.as_ref().map_or(0.0, |ground| ground.land.height(feet.xz()));
    // On a roof it is high above the ground, but level.
    !body.parts.is_empty() && (feet.y - floor() < FOOT_CLEARANCE || body.velocity.y == 0.0)
}

/// A pitch near 1, so that repeats do not sound like a machine.
fn varied(seed: u64) -> f32 {
    0.95 + 0.1 * fastrand::Rng::with_seed(seed).f32()
}
