//! The parts of the HUD that show where bodies are: labels, the lock and the radar.

use muster_scene::glam::{Vec2, Vec3, Vec3Swizzles, Vec4, vec2};

use super::{
    ACCENT, ALARM, FAINT, GLASS, INK, MARGIN, ROOMY, Scene,
    canvas::{Canvas, LINE, clipped, width},
    colour_of, distance_text, health_colour, is,
};
use crate::world::Figure;

const MOST_LABELS: usize = 8;
const MOST_BLIPS: usize = 256;
const RADAR_RADIUS: f32 = 38.0;
const AROUND: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];

/// Where a figure is on the canvas, and a little over half its height there, if it is in view.
fn outline(canvas: &Canvas, scene: &Scene, figure: &Figure) -> Option<(Vec2, f32)> {
    let (view, bounds) = (scene.view, figure.bounds);
    let spot = view.sight.spot(view.eye, bounds.middle)?;
    let top = view.sight.spot(view.eye, bounds.middle + view.sight.up() * 0.55 * figure.height)?;
    let is_in_view = spot == spot.clamp(Vec2::ZERO, Vec2::ONE);
    is_in_view.then(|| (spot * canvas.size, (spot.y - top.y) * canvas.size.y))
}

fn small_scale(canvas: &Canvas) -> f32 {
    if canvas.unit > 1.0 { 0.75 } else { 1.0 }
}

/// Names and health over the nearest bodies, but none over another.
pub fn labels(canvas: &mut Canvas, scene: &Scene) {
    let mut bodies = Vec::from_iter(scene.others());
    bodies.sort_by_key(|(body, figure)| (!is(scene.target, body), figure.origin.length() as u64));
    let most = if canvas.size.cmpge(ROOMY).all() { MOST_LABELS } else { 2 };
    let small = small_scale(canvas);
    let mut taken: Vec<(Vec2, f32)> = Vec::new();
    for (body, figure) in bodies {
        let Some((middle, radius)) = outline(canvas, scene, figure) else { continue };
        let (label, top) = (clipped(&body.label, 16), middle - Vec2::Y * (radius + 15.0));
        let is_clear = |(other, wide): &(Vec2, f32)| {
            (top - other).abs().cmpgt(vec2((width(label) + wide) / 2.0 + 4.0, LINE + 4.0)).any()
        };
        if taken.len() < most && taken.iter().all(is_clear) {
            taken.push((top, width(label)));
            canvas.floating_text(
                top + Vec2::Y * 7.0 * (1.0 - small),
                label,
                small,
                if is(scene.target, body) { ALARM } else { INK },
            );
            match &body.status {
                Some(status) => {
                    let (corner, health) =
                        ((top + vec2(-12.0, 11.0)).round(), status.health.clamp(0.0, 1.0));
                    canvas.bar(corner - 1.0, vec2(26.0, 4.0), GLASS);
                    canvas.bar(corner, vec2(24.0 * health, 2.0), health_colour(health));
                }
                None => canvas.disc(top + Vec2::Y * 11.0, 1.5, colour_of(body)),
            }
        }
    }
}

/// Brackets around the body that the subject has locked on.
pub fn lock(canvas: &mut Canvas, scene: &Scene) {
    let Some((_, figure)) = scene.others().find(|(body, _)| is(scene.target, body)) else { return };
    let Some((middle, radius)) = outline(canvas, scene, figure) else { return };
    let half = (0.95 * radius).clamp(7.0, 60.0);
    for way in AROUND {
        let corner = middle + (way + way.perp()) * half;
        for arm in [way, way.perp()] {
            canvas.line(corner, corner - arm * half * 0.4, 1.5, ALARM);
        }
    }
    let distance = distance_text(figure.origin.distance(scene.middle()));
    canvas.floating_text(middle + Vec2::Y * (half + 5.0), &distance, small_scale(canvas), INK);
}

pub fn crosshair(canvas: &mut Canvas, middle: Vec2, colour: Vec4) {
    let middle = middle.floor() + 0.5;
    for (width, colour) in [(2.5, GLASS.with_w(0.35)), (1.0, colour)] {
        canvas.line(middle, middle, width, colour);
        for way in AROUND {
            canvas.line(middle + way * 4.0, middle + way * 8.0, width, colour);
        }
    }
}

/// The shortest is for a room. On land, bodies that pass by would make it flicker.
fn radar_range(distances: &[f32], is_on_land: bool) -> f32 {
    const ROOM: f32 = 50.0;
    let nearest = distances.iter().copied().reduce(f32::min);
    if !is_on_land && nearest.is_some() && distances.iter().all(|&it| it < ROOM) {
        return ROOM;
    }
    let ranges = [200.0, 2_000.0, 20_000.0];
    ranges.into_iter().find(|&it| nearest.unwrap_or(0.0) < 3.0 * it).unwrap_or(200_000.0)
}

/// The bodies around the subject, with the camera's heading at the top. Far ones keep to its rim.
pub fn radar(canvas: &mut Canvas, scene: &Scene) {
    let middle = canvas.size - MARGIN - RADAR_RADIUS;
    let (heading, own) = (scene.view.sight.heading(), scene.middle());
    let turned = |way: Vec2| vec2(heading.perp_dot(way), -heading.dot(way));
    let offset = |place: Vec3| turned((place - own).xz());
    let distances = Vec::from_iter(scene.others().map(|(_, it)| offset(it.origin).length()));
    let range = radar_range(&distances, scene.picture.ground.is_some());

    canvas.disc(middle, RADAR_RADIUS, GLASS);
    canvas.ring(middle, RADAR_RADIUS, ACCENT.with_w(0.7));
    canvas.ring(middle, RADAR_RADIUS / 2.0, ACCENT.with_w(0.22));
    for side in [-1.0, 1.0] {
        let edge = vec2(side * scene.view.sight.half_width(), -1.0).normalize();
        canvas.line(middle, middle + edge * (RADAR_RADIUS - 1.0), 1.0, ACCENT.with_w(0.25));
    }
    canvas.text(middle + turned(Vec2::NEG_Y) * (RADAR_RADIUS - 7.0) - vec2(2.5, 3.5), "N", FAINT);
    canvas.floating_text(
        middle + Vec2::Y * (RADAR_RADIUS - 3.0),
        &distance_text(range),
        small_scale(canvas),
        INK,
    );
    for (body, figure) in scene.others().take(MOST_BLIPS) {
        let share = offset(figure.origin) / range;
        // The middle is magnified, since what is near matters most.
        let spot = middle
            + share.normalize_or_zero() * share.length().min(1.0).sqrt() * (RADAR_RADIUS - 3.0);
        canvas.disc(spot, if share.length() > 1.0 { 1.2 } else { 2.0 }, colour_of(body));
        if is(scene.target, body) {
            canvas.ring(spot, 4.5, ALARM);
        }
    }
    for wing in [-3.0, 3.0] {
        canvas.line(middle - Vec2::Y * 3.0, middle + vec2(wing, 3.0), 1.3, INK);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_radar_reaches_about_as_far_as_the_bodies_are() {
        assert_eq!(radar_range(&[6.0, 36.0], false), 50.0);
        assert_eq!(radar_range(&[6.0, 36.0], true), 200.0);
        assert_eq!(radar_range(&[6.0, 90.0], false), 200.0);
        assert_eq!(radar_range(&[], false), 200.0);
        assert_eq!(radar_range(&[900.0], true), 2_000.0);
    }
}
