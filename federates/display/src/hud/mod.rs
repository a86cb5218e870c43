//! What is written over the picture.

mod canvas;
mod network;
mod panels;
mod targets;

use muster_scene::{
    Body, Picture,
    glam::{U8Vec3, UVec2, Vec2, Vec3, Vec4, vec2, vec4},
};

use self::canvas::Canvas;
pub use self::{canvas::Mark, network::keeper_colour};
use crate::{Hud, draw::Sight, world::Figure};

const INK: Vec4 = vec4(0.94, 0.97, 1.0, 1.0);
const FAINT: Vec4 = vec4(0.62, 0.73, 0.81, 1.0);
const ACCENT: Vec4 = vec4(0.38, 0.88, 1.0, 1.0);
const GOLD: Vec4 = vec4(1.0, 0.82, 0.33, 1.0);
const ALARM: Vec4 = vec4(1.0, 0.30, 0.24, 1.0);
const GLASS: Vec4 = vec4(0.03, 0.07, 0.12, 0.62);

/// Between a panel and the view's edge, and between a panel's edge and what it holds.
const MARGIN: f32 = 8.0;
const PADDING: f32 = 6.0;
const INSET_SIZE: Vec2 = vec2(124.0, 78.0);
/// A smaller view has no room for panels.
const ROOMY: Vec2 = vec2(440.0, 260.0);

/// One eye's view.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub sight: &'a Sight,
    pub eye: f32,
    pub size: UVec2,
    /// One for each of the picture's bodies.
    pub figures: &'a [Figure],
}

/// All that the parts of the HUD draw from.
struct Scene<'a> {
    picture: &'a Picture,
    view: View<'a>,
    subject: Option<&'a Body>,
    /// What the subject has locked on.
    target: Option<&'a Body>,
}

impl Scene<'_> {
    /// The subject's place in local axes, or else the camera's.
    fn middle(&self) -> Vec3 {
        self.subject.map_or(Vec3::ZERO, |it| self.view.sight.place(it.position))
    }

    /// The bodies but the subject and the scenery.
    fn others(&self) -> impl Iterator<Item = (&Body, &Figure)> {
        self.picture
            .bodies
            .iter()
            .zip(self.view.figures)
            .filter(|(body, _)| !is(self.subject, body) && !body.is_scenery())
    }
}

pub fn marks(hud: &Hud, picture: &Picture, view: View) -> Vec<Mark> {
    let subject = hud.subject.as_ref().and_then(|name| picture.body(name));
    let target = subject.and_then(|it| picture.body(it.status.as_ref()?.target.as_ref()?));
    let (scene, mut canvas) = (Scene { picture, view, subject, target }, Canvas::new(view.size));
    targets::labels(&mut canvas, &scene);
    targets::lock(&mut canvas, &scene);
    if hud.crosshair {
        let middle = canvas.size / 2.0;
        targets::crosshair(&mut canvas, middle, INK);
    }
    panels::headline(&mut canvas, picture);
    if canvas.size.cmpge(ROOMY).all() {
        panels::caption(&mut canvas, &hud.caption);
        let below_score = panels::score(&mut canvas, &scene);
        panels::status(&mut canvas, &scene);
        targets::radar(&mut canvas, &scene);
        if hud.aim.is_some() {
            panels::inset_frame(&mut canvas, &scene);
        }
        let below_inset = MARGIN + if hud.aim.is_some() { INSET_SIZE.y + MARGIN } else { 21.0 };
        let on_the_left = [vec2(MARGIN, below_score), canvas.size - vec2(MARGIN, 80.0)];
        canvas.in_small_print(on_the_left, |canvas, room| panels::keys(canvas, &hud.keys, room));
        if hud.network {
            let on_the_right = [vec2(MARGIN, below_inset), canvas.size - vec2(MARGIN, 100.0)];
            canvas.in_small_print(on_the_right, |canvas, room| {
                network::overlay(canvas, &scene, room)
            });
        }
    }
    panels::notices(&mut canvas, &hud.notices);
    canvas.marks
}

/// The aiming inset's top left corner and its size, in pixels, if a view has room for it.
pub fn inset_place(view_size: UVec2) -> Option<[Vec2; 2]> {
    let canvas = Canvas::new(view_size);
    canvas
        .size
        .cmpge(ROOMY)
        .all()
        .then(|| [inset_corner(&canvas), INSET_SIZE].map(|it| it * canvas.unit))
}

fn inset_corner(canvas: &Canvas) -> Vec2 {
    vec2(canvas.size.x - MARGIN - INSET_SIZE.x, MARGIN)
}

fn is(one: Option<&Body>, other: &Body) -> bool {
    one.is_some_and(|it| it.id == other.id)
}

fn panel(canvas: &mut Canvas, corner: Vec2, size: Vec2) {
    canvas.shape(corner, size, 3.0, 0.0, GLASS);
}

/// A body's tint, light enough to be seen on a panel.
fn colour_of(body: &Body) -> Vec4 {
    body.tint.map_or(INK, |it| (U8Vec3::from(it).as_vec3() / 255.0).extend(1.0).lerp(INK, 0.25))
}

fn health_colour(health: f32) -> Vec4 {
    match health {
        ..0.3 => ALARM,
        ..0.6 => GOLD,
        _ => vec4(0.42, 0.92, 0.55, 1.0),
    }
}

fn distance_text(metres: f32) -> String {
    if metres < 1_000.0 { format!("{metres:.0} m") } else { format!("{:.1} km", metres / 1_000.0) }
}
