//! The station as one pilot knows it.

use std::time::Duration;

use muster_play::{Shape, View, colour_of};
use muster_sdk::{
    ghosts::Motion,
    netcode::glam::{Quat, Vec3, vec3},
};

use crate::{Contest, Score, level::Level, pilot::Pilot};

/// The ribs along the hull lie this far apart. They are only to be seen.
const RIB: f32 = 15.0;
/// Each part's middle, size and roll, from the pilot's eye.
const COCKPIT: [(Vec3, Vec3, f32); 5] = [
    (vec3(0.0, -0.56, -1.0), vec3(1.1, 0.3, 0.3), 0.0),
    (vec3(-0.85, -0.52, -1.0), vec3(0.9, 0.3, 0.3), -0.3),
    (vec3(0.85, -0.52, -1.0), vec3(0.9, 0.3, 0.3), 0.3),
    (vec3(-0.66, 0.1, -1.0), vec3(0.035, 1.3, 0.04), -0.3),
    (vec3(0.66, 0.1, -1.0), vec3(0.035, 1.3, 0.04), 0.3),
];

pub fn draw(view: &mut View, pilot: &Pilot) {
    let (Some(contest), Some((_, level))) = (pilot.contest(), &pilot.stage) else {
        return view.notice("Get ready");
    };
    let (now, corner) = (view.now(), level.middle + level.size * 0.45);
    draw_level(view, level);
    view.offer_camera("corner", corner, level.middle);
    view.look_at(corner, level.middle);
    for craft in pilot.crafts.iter().filter(|it| it.life > 0) {
        let (motion, key) = (craft.drawn(now), format!("craft-{}", craft.pilot));
        if craft.is_mine() && !view.is_public() {
            draw_cockpit(view, motion, pilot.lean);
        } else {
            view.add(
                &key,
                Shape::new("aircraft*0.25")
                    .moving(motion)
                    .tinted(colour_of(&craft.pilot))
                    .labelled(&craft.pilot),
            );
        }
    }
    for score in &contest.scores {
        view.offer_camera_on(
            &score.pilot,
            format!("craft-{}", score.pilot),
            vec3(0.0, 1.2, 5.0),
            vec3(0.0, 0.0, -20.0),
        );
    }
    for shot in &pilot.shots {
        let motion = shot.motion(now);
        let turn = Quat::from_rotation_arc(Vec3::Z, motion.velocity.normalize_or(Vec3::Z));
        let shape =
            Shape::block(vec3(0.25, 0.25, 2.5)).moving(motion).turned(turn).tinted([255, 240, 90]);
        view.add(format!("bullet-{}-{}", shot.bullet.shooter, shot.bullet.time), shape);
    }
    pilot.blasts.iter().for_each(|&(place, began)| view.explosion(place, 0.7, began));
    draw_scores(view, pilot, contest, level);
    view.keys(&[
        ("W S", "speed up, brake"),
        ("Mouse, arrows, A D", "turn"),
        ("Left button, J", "fire"),
    ]);
}

fn draw_level(view: &mut View, level: &Level) {
    for (index, block) in level.blocks.iter().enumerate() {
        view.add(
            format!("block-{index}"),
            Shape::block(block.size).at(block.middle).turned(block.turn).tinted(block.colour),
        );
    }
    for axis in [0, 2] {
        let (along, across) = (Vec3::AXES[axis], Vec3::AXES[2 - axis]);
        for rib in 1..(level.size[axis] / RIB).ceil() as usize {
            let middle = level.middle + along * (RIB * rib as f32 - level.size[axis] / 2.0);
            for (side, way) in [across, -across, Vec3::Y, Vec3::NEG_Y].into_iter().enumerate() {
                let shape = Shape::block(level.size * (1.0 - along - way.abs()) + 0.5)
                    .at(middle + way * level.size / 2.0);
                view.add(format!("rib-{axis}-{rib}-{side}"), shape.tinted([235, 240, 250]));
            }
        }
    }
}

/// The pilot's head lags behind the craft, so the cockpit seems to lean into the force.
fn draw_cockpit(view: &mut View, craft: Motion, force: Vec3) {
    view.look(craft.position, craft.orientation);
    view.crosshair();
    let lean =
        craft.orientation * Quat::from_scaled_axis(vec3(force.y, 0.0, -2.0 * force.x) * 0.002);
    for (index, (middle, size, roll)) in COCKPIT.into_iter().enumerate() {
        let place = craft.position + lean * (middle + force * 0.003);
        view.add(
            format!("cockpit-{index}"),
            Shape::block(size)
                .at(place)
                .turned(lean * Quat::from_rotation_z(roll))
                .tinted([45, 50, 62]),
        );
    }
}

fn draw_scores(view: &mut View, pilot: &Pilot, contest: &Contest, level: &Level) {
    let (now, name, mut scores) = (view.now(), pilot.federate.name(), contest.scores.clone());
    let until = |time: u64| Duration::from_millis(time).saturating_sub(now).as_secs() + 1;
    scores.sort_by_key(|it| (std::cmp::Reverse(it.frags), it.suicides));
    let headline = match pilot.is_playing() {
        true => format!("{}, {} s", level.name, until(contest.round.end)),
        false => format!("Match over. Next in {} s", until(contest.round.start)),
    };
    view.score(headline, scores.iter().map(|it| (it.pilot.clone(), it.frags as i32)));
    match scores.iter().position(|it| it.pilot == name) {
        None => view.notice("All seats are taken"),
        Some(own) if pilot.is_playing() => {
            view.caption(format!("{} frags, {} suicides", scores[own].frags, scores[own].suicides))
        }
        Some(own) => {
            let leads =
                |it: &&Score| (it.frags, it.suicides) == (scores[0].frags, scores[0].suicides);
            view.notice(match scores.iter().filter(leads).count() {
                leaders if own >= leaders => "You have lost",
                1 => "You have won",
                _ => "A draw",
            });
            scores.iter().for_each(|it| {
                view.notice(format!(
                    "{:10.10} {:2} frags {:2} suicides",
                    it.pilot, it.frags, it.suicides
                ))
            });
        }
    }
}
