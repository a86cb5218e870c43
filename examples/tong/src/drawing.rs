//! The corridor as one player knows it.

use muster_play::{Colour, Shape, View};
use muster_sdk::netcode::glam::{Quat, Vec3, vec3};

use crate::{
    corridor::{self, BALL_RADIUS, HALF, MIDDLE, RACQUET, end_of},
    player::{BEHIND_THE_RACQUET, Player, WINNING_POINTS, facing},
};

const SIDES: [Colour; 2] = [[70, 190, 255], [255, 110, 80]];
const BALL: Colour = [240, 255, 90];

pub fn draw(view: &mut View, player: &Player) {
    let now = view.now();
    // There is no roof, so that the sun shows the ball's shadow.
    view.add(
        "floor",
        Shape::block(vec3(2.0 * HALF.x, 1.0, 2.0 * HALF.z))
            .at(MIDDLE - Vec3::Y * (HALF.y + 0.5))
            .tinted([60, 70, 90]),
    );
    for side in [-1.0, 1.0] {
        let wall = Shape::block(vec3(0.4, 2.0 * HALF.y, 2.0 * HALF.z))
            .at(MIDDLE + Vec3::X * side * (HALF.x + 0.2));
        view.add(format!("wall{side:+}"), wall.tinted([95, 108, 135]));
    }
    for ring in -3..=3 {
        frame(
            view,
            &format!("ring{ring:+}"),
            MIDDLE + Vec3::Z * ring as f32 * HALF.z / 3.0,
            2.0 * HALF,
            0.08,
            [170, 185, 210],
        );
    }
    for (index, (middle, size)) in corridor::obstacles(now).into_iter().enumerate() {
        view.add(
            format!("obstacle-{index}"),
            Shape::block(size).at(middle).tinted(if index < 2 {
                [200, 200, 205]
            } else {
                [190, 110, 230]
            }),
        );
    }
    for racquet in player.racquets.iter() {
        let (side, motion) = (usize::from(racquet.side.min(1)), racquet.drawn(now));
        let grip = Shape::ball(0.05).moving(motion).turned(facing(1 - side));
        view.add(format!("racquet-{side}"), grip.tinted(SIDES[side]).labelled(&racquet.player));
        frame(view, &format!("rim-{side}"), motion.position, RACQUET, 0.1, SIDES[side]);
    }
    if let Some(ball) = player.ball() {
        let motion = ball.drawn(now);
        let shape =
            Shape::ball(BALL_RADIUS).moving(motion).turned(Quat::from_array(ball.orientation));
        view.add("ball", shape.tinted(BALL).labelled("ball"));
        frame(view, "depth", MIDDLE.with_z(motion.position.z), 2.0 * HALF, 0.14, BALL);
        let name = |side| player.racquet(side).map_or("no one", |it| &it.player).to_owned();
        let mut lines = [0, 1].map(|side| (name(side), ball.points[side] as i32));
        lines.sort_by_key(|it| -it.1);
        if lines[0].1 == WINNING_POINTS as i32 {
            view.notice(format!("{} has won", lines[0].0));
        }
        view.score(format!("{} : {}", ball.points[0], ball.points[1]), lines);
        view.caption(if ball.is_mine() { "The ball is flown here" } else { "The ball is a ghost" });
    }

    // The eye goes some way with the racquet, so that a player can look round an obstacle.
    let (end, turn) = (MIDDLE.with_z(end_of(player.side)), facing(1 - player.side));
    let own = player.racquet(player.side).map_or(end, |it| it.drawn(now).position);
    view.look(end.lerp(own, 0.4) + turn * BEHIND_THE_RACQUET, turn);
    view.keys(&[("W A S D, mouse", "move the racquet")]);
}

/// Four bars round a rectangle that stands across the corridor.
fn frame(view: &mut View, key: &str, middle: Vec3, size: Vec3, thickness: f32, colour: Colour) {
    for (index, way) in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y].into_iter().enumerate() {
        let bar = Shape::block((size * (1.0 - way.abs())).with_z(0.0) + thickness);
        view.add(format!("{key}-{index}"), bar.at(middle + way * size / 2.0).tinted(colour));
    }
}
