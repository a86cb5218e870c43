//! The battle from above.

use muster_play::{Colour, Shape, View, colour_of};
use muster_sdk::netcode::glam::{Vec3, vec3};

use crate::{
    Rocket,
    pilot::Pilot,
    referee::Referee,
    sky::{SIDE, Sky},
};

const HEIGHT: Vec3 = vec3(0.0, 12.0, 0.0);
const MIDDLE: Vec3 = vec3(SIDE / 2.0, 0.0, SIDE / 2.0);
const TOLD: Colour = [255, 190, 60];
const FILTERED: Colour = [120, 130, 150];

pub fn for_a_pilot(view: &mut View, pilot: &Pilot) {
    draw(view, &pilot.sky);
    let filtered = Vec::from_iter(pilot.launches.values().filter(|it| !pilot.has_heard_of(it)));
    filtered.iter().for_each(|it| draw_rocket(view, it, FILTERED));
    if let Some(ship) = pilot.sky.ships.get(pilot.ship) {
        let place = ship.drawn(view.now()).position;
        view.add(
            "halo",
            Shape::new("cylinder*34,1,34").at(place + Vec3::Y * 4.0).tinted([50, 70, 130]),
        );
        view.look_at(place + vec3(0.0, 480.0, 170.0), place);
    }
    view.score(format!("{} hits, {} taken", pilot.tally.scored, pilot.tally.taken), []);
    if !pilot.launches.is_empty() {
        view.caption(format!(
            "{} rockets announced, {} filtered",
            pilot.sky.rockets.len(),
            filtered.len()
        ));
    }
    view.keys(&[("W A S D", "turn"), ("J", "fire")]);
}

pub fn for_the_audience(view: &mut View, referee: &Referee) {
    draw(view, &referee.sky);
    let ships = referee.sky.ships.iter();
    let mut lines = Vec::from_iter(ships.filter_map(|it| {
        Some((it.pilot.clone(), referee.entries.get(&it.object().handle().raw())?.1))
    }));
    lines.sort_by_key(|it| -it.1);
    view.score("Space battle", lines);
    view.offer_camera("overview", MIDDLE + vec3(0.0, 800.0, 560.0), MIDDLE + Vec3::Z * 90.0);
}

fn draw(view: &mut View, sky: &Sky) {
    view.add("void", Shape::block(vec3(6.0 * SIDE, 2.0, 6.0 * SIDE)).at(MIDDLE).tinted([8, 9, 20]));
    for line in 0..=10 {
        let (offset, colour) = (
            SIDE * (line as f32 / 10.0 - 0.5),
            if line % 10 == 0 { [90, 120, 220] } else { [48, 60, 120] },
        );
        let size = vec3(1.5, 6.0, SIDE);
        view.add(
            format!("column-{line}"),
            Shape::block(size).at(MIDDLE + Vec3::X * offset).tinted(colour),
        );
        view.add(
            format!("row-{line}"),
            Shape::block(vec3(SIDE, 6.0, 1.5)).at(MIDDLE + Vec3::Z * offset).tinted(colour),
        );
    }
    for ship in sky.ships.iter() {
        let motion = ship.drawn(view.now());
        let shape = Shape::new("marker*6").moving(motion).at(motion.position + HEIGHT);
        view.add(
            format!("ship-{}", ship.object().handle().raw()),
            shape.tinted(colour_of(&ship.pilot)).labelled(&ship.pilot),
        );
    }
    sky.rockets.values().for_each(|it| draw_rocket(view, it, TOLD));
    sky.blasts.iter().for_each(|&(place, began)| view.explosion(place + HEIGHT, 3.0, began));
}

fn draw_rocket(view: &mut View, rocket: &Rocket, colour: Colour) {
    let motion = rocket.motion(view.now());
    let shape = Shape::block(Vec3::from(rocket.heading).abs() * 12.0 + 3.0)
        .moving(motion)
        .at(motion.position + HEIGHT);
    view.add(format!("rocket-{}-{}", rocket.id.shooter, rocket.id.number), shape.tinted(colour));
}
