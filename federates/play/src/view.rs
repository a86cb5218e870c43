//! What a game has to show at one moment.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    time::Duration,
};

use muster_display::Hud;
use muster_scene::{Body, Effect, EffectKind, Picture, ScoreLine, Scoreboard, Viewpoint};
use muster_sdk::netcode::{
    glam::{Quat, Vec3},
    motion::Motion,
};

/// Red, green and blue, in sRGB.
pub type Colour = [u8; 3];

/// Filled in anew for each frame. Lengths are metres, with y up, and a thing faces its own -z.
pub struct View {
    is_public: bool,
    pub(crate) picture: Picture,
    pub(crate) viewpoint: Viewpoint,
    pub(crate) hud: Hud,
    pub(crate) cameras: Vec<Offer>,
}

/// A camera for the audience.
#[derive(Clone, PartialEq)]
pub(crate) struct Offer {
    pub(crate) name: String,
    pub(crate) shape: Option<String>,
    pub(crate) eye: Vec3,
    pub(crate) turn: Quat,
}

/// A thing to see. Without a label it is scenery, which neither the radar nor the director minds.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shape(Body);

impl Shape {
    /// One of the display's built-in models, such as `vehicle` or `aircraft*0.2`.
    pub fn new(model: impl Into<String>) -> Self {
        Self(Body { model: model.into(), label: Body::SCENERY.into(), ..Body::default() })
    }

    /// A box with these sides.
    pub fn block(size: Vec3) -> Self {
        Self::new(format!("box*{},{},{}", size.x, size.y, size.z))
    }

    /// A sphere.
    pub fn ball(radius: f32) -> Self {
        Self::new(format!("sphere*{}", 2.0 * radius))
    }

    /// With its middle here.
    pub fn at(self, position: Vec3) -> Self {
        Self(Body { position: position.as_dvec3(), ..self.0 })
    }

    /// Turned from its own axes to the world's.
    pub fn turned(self, orientation: Quat) -> Self {
        Self(Body { orientation, ..self.0 })
    }

    /// With a motion's position, orientation and velocity.
    pub fn moving(self, motion: Motion) -> Self {
        Self(Body {
            velocity: motion.velocity,
            ..self.at(motion.position).turned(motion.orientation).0
        })
    }

    /// In this colour.
    pub fn tinted(self, colour: Colour) -> Self {
        Self(Body { tint: Some(colour), ..self.0 })
    }

    /// With a name over it, and a dot on the radar.
    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self(Body { label: label.into(), ..self.0 })
    }
}

impl View {
    pub(crate) fn new(now: Duration, is_public: bool) -> Self {
        let (picture, (viewpoint, hud, cameras)) =
            (Picture { time: now, ..Picture::default() }, Default::default());
        Self { is_public, picture, viewpoint, hud, cameras }
    }

    /// The world clock.
    pub fn now(&self) -> Duration {
        self.picture.time
    }

    /// Whether it is for observers and displays, and not for the person at this process. They get
    /// the shapes, the explosions, the score and the cameras on offer.
    pub fn is_public(&self) -> bool {
        self.is_public
    }

    /// The key tells the shape from the others, and stays the same from frame to frame. It is the
    /// name of the shape's `Body` in the federation.
    pub fn add(&mut self, key: impl Into<String>, shape: Shape) {
        let name = key.into();
        self.picture.bodies.push(Body { id: hash(&name), name, ..shape.0 });
    }

    /// Shows one that began at this time, for as long as it lasts. The usual size is 1.
    pub fn explosion(&mut self, position: Vec3, size: f32, began: Duration) {
        let id = hash((position.to_array().map(f32::to_bits), began));
        let age = self.now().saturating_sub(began);
        let effect =
            Effect { age, size, ..Effect::new(id, EffectKind::Explosion, position.as_dvec3()) };
        self.picture.effects.extend((age < effect.lifetime()).then_some(effect));
    }

    /// Where the person looks from.
    pub fn look(&mut self, eye: Vec3, orientation: Quat) {
        self.viewpoint = Viewpoint { eye: eye.as_dvec3(), orientation, ..Viewpoint::default() };
    }

    /// The same, upright and towards a target.
    pub fn look_at(&mut self, eye: Vec3, target: Vec3) {
        self.look(eye, facing(target - eye));
    }

    /// Offers the audience a camera that stays where it is. A display takes the first one on offer.
    pub fn offer_camera(&mut self, name: impl Into<String>, eye: Vec3, target: Vec3) {
        self.cameras.push(Offer {
            name: name.into(),
            shape: None,
            eye,
            turn: facing(target - eye),
        });
    }

    /// Offers one that rides on the shape with this key. Its eye and its target are in the shape's axes.
    pub fn offer_camera_on(
        &mut self,
        name: impl Into<String>,
        key: impl Into<String>,
        eye: Vec3,
        target: Vec3,
    ) {
        let (name, shape) = (name.into(), Some(key.into()));
        self.cameras.push(Offer { name, shape, eye, turn: facing(target - eye) });
    }

    /// The line at the top, and the points of each label, the best first.
    pub fn score(
        &mut self,
        headline: impl Into<String>,
        lines: impl IntoIterator<Item = (String, i32)>,
    ) {
        let lines = lines.into_iter().map(|(label, points)| ScoreLine { label, points }).collect();
        self.picture.scoreboard = Some(Scoreboard { headline: headline.into(), lines });
    }

    /// The line at the foot.
    pub fn caption(&mut self, text: impl Into<String>) {
        self.hud.caption = text.into();
    }

    /// Adds a line that stands out in the middle.
    pub fn notice(&mut self, text: impl Into<String>) {
        self.hud.notices.push(text.into());
    }

    /// Marks the middle.
    pub fn crosshair(&mut self) {
        self.hud.crosshair = true;
    }

    /// What to press, and what that does. It is shown at first, and after F1.
    pub fn keys(&mut self, keys: &[(&str, &str)]) {
        self.hud.keys.extend(keys.iter().map(|it| (it.0.into(), it.1.into())));
    }
}

/// A bright colour for a name, the same in every process.
pub fn colour_of(name: &str) -> Colour {
    let sum = name.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    // By the golden ratio, so that names that are numbered lie far apart.
    let hue = (f64::from(sum) * 0.618_034).fract() as f32;
    [0.0, 1.0, 2.0]
        .map(|third| (150.0 + 105.0 * ((hue - third / 3.0) * std::f32::consts::TAU).cos()) as u8)
}

fn facing(way: Vec3) -> Quat {
    Viewpoint::looking_at(Default::default(), way.as_dvec3()).orientation
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
