//! All that is to be drawn or heard at one moment, as plain data.

use std::{fmt, mem, sync::Arc, time::Duration};

use crate::{
    EffectKind, Land,
    glam::{DVec3, Quat, Vec2, Vec3},
};

/// Red, green and blue, in sRGB.
pub type Colour = [u8; 3];

/// A colour as it travels, where black means none.
pub(crate) fn tint(sent: Colour) -> Option<Colour> {
    (sent != [0; 3]).then_some(sent)
}

/// A scene at one moment. Its numbers are finite, and its lists keep their order between frames.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// The scene's time. Whatever moves by itself, such as smoke, should move by this.
    pub time: Duration,
    /// Whether that time stands still.
    pub is_paused: bool,
    /// Which way is up.
    pub up: Up,
    /// The land, once it is known.
    pub ground: Option<Ground>,
    /// What moves.
    pub bodies: Vec<Body>,
    /// Those that have begun and are not over.
    pub effects: Vec<Effect>,
    /// Who is in charge of which part of the map.
    pub zones: Vec<Zone>,
    /// The score, if one is kept.
    pub scoreboard: Option<Scoreboard>,
}

impl Picture {
    /// The body of this name, or else of this label.
    pub fn body(&self, name: &str) -> Option<&Body> {
        let named = self.bodies.iter().find(|body| body.name == name);
        named.or_else(|| self.bodies.iter().find(|body| body.label == name))
    }

    /// Puts a body that this process moves in the place of its late copy, which has the same name
    /// or label. It keeps the copy's id and name.
    pub fn supply(&mut self, body: Body) {
        let is_copy = |it: &&mut Body| it.name == body.name || it.label == body.label;
        match self.bodies.iter_mut().find(is_copy) {
            Some(copy) => *copy = Body { id: copy.id, name: mem::take(&mut copy.name), ..body },
            None => self.bodies.push(body),
        }
    }
}

/// The shape of a world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Up {
    /// Up is y everywhere.
    #[default]
    Flat,
    /// Up is away from the origin, which is the Earth's centre.
    Geocentric,
}

impl Up {
    /// The direction at a place.
    pub fn at(self, place: DVec3) -> Vec3 {
        match self {
            Self::Flat => Vec3::Y,
            Self::Geocentric => place.normalize_or(DVec3::Y).as_vec3(),
        }
    }
}

/// The land of a flat world.
#[derive(Clone)]
pub struct Ground {
    /// It changes when the land does, so that what was made of the old land can be dropped.
    pub id: u64,
    /// Its heights and scenery.
    pub land: Arc<dyn Land>,
    /// The side of its cells.
    pub cell_side: f32,
    /// Its greatest x and z. The least are 0.
    pub extent: Vec2,
}

impl fmt::Debug for Ground {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Ground").field("extent", &self.extent).finish_non_exhaustive()
    }
}

/// A thing that moves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// It stays the same for as long as the body exists, whoever owns it.
    pub id: u64,
    /// Its object's name.
    pub name: String,
    /// What people call it.
    pub label: String,
    /// Of its model's origin.
    pub position: DVec3,
    /// In metres a second.
    pub velocity: Vec3,
    /// From its axes to the world's. It faces its -z, with its y up.
    pub orientation: Quat,
    /// The name of its [`Model`](crate::Model).
    pub model: String,
    /// The colour of its tinted meshes, if it has one.
    pub tint: Option<Colour>,
    /// Where each part of its model is; `None` hides one. Parts beyond these are at rest.
    pub parts: Vec<Option<Frame>>,
    /// What a HUD shows of it, if that is known.
    pub status: Option<Status>,
}

impl Body {
    /// The label of a body that is only there to be seen.
    pub const SCENERY: &str = "-";

    /// Such a body gets no label, no dot on the radar and no camera's attention.
    pub fn is_scenery(&self) -> bool {
        self.label == Self::SCENERY
    }
}

/// A place and a rotation, in the axes of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    /// Of the part's origin.
    pub position: Vec3,
    /// From the part's axes to the body's.
    pub rotation: Quat,
}

/// How a body is doing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// From 0 to 1.
    pub health: f32,
    /// The name of the body that it has locked on.
    pub target: Option<String>,
    /// For its pilot, such as the weapon in hand.
    pub gauges: Vec<Gauge>,
    /// Of its federate, such as the round trip.
    pub network: Vec<Gauge>,
}

/// A reading.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gauge {
    /// What it measures.
    pub label: String,
    /// What it says, with any unit.
    pub text: String,
}

/// Something brief to see and hear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    /// The same in every frame and at every display, so it can seed particles.
    pub id: u64,
    /// What happened.
    pub kind: EffectKind,
    /// How long ago it began.
    pub age: Duration,
    /// Where it began.
    pub position: DVec3,
    /// Where a tracer stops. For other kinds, the position.
    pub end: DVec3,
    /// Of a tracer, in metres a second.
    pub speed: f32,
    /// Times the usual size.
    pub size: f32,
    /// In place of the usual colour.
    pub tint: Option<Colour>,
}

impl Effect {
    /// One of the usual size and colour that has just begun.
    pub fn new(id: u64, kind: EffectKind, position: DVec3) -> Self {
        let (age, end) = (Duration::ZERO, position);
        Self { id, kind, age, position, end, speed: 0.0, size: 1.0, tint: None }
    }

    /// The age at which it leaves the picture. A tracer lasts for its flight, up to 10 s.
    pub fn lifetime(&self) -> Duration {
        Duration::from_secs_f32(match self.kind {
            EffectKind::Tracer if self.speed > 0.0 => {
                (self.position.distance(self.end) as f32 / self.speed + 0.1).min(10.0)
            }
            EffectKind::Explosion => 3.0,
            EffectKind::Dust => 1.5,
            EffectKind::Spark => 0.8,
            _ => 0.4,
        })
    }
}

/// A rectangle of the map that someone is in charge of.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    /// Its least x and z.
    pub min: Vec2,
    /// Its greatest x and z.
    pub max: Vec2,
    /// Who is in charge.
    pub keeper: String,
}

/// The state of a match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scoreboard {
    /// Such as the time left.
    pub headline: String,
    /// The best first.
    pub lines: Vec<ScoreLine>,
}

/// One player's score.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScoreLine {
    /// The label of its body.
    pub label: String,
    /// More is better.
    pub points: i32,
}
