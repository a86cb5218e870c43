//! The race as one driver knows it.

use std::f32::consts::TAU;

use muster_play::{Shape, View, colour_of};
use muster_sdk::netcode::glam::{Quat, Vec3, vec3};

use crate::{car::heading_of, driver::Driver, track};

const SLABS: usize = 72;
const ROAD: f32 = 0.3;
/// Behind a car, and what is looked at from there.
const CHASE: [Vec3; 2] = [vec3(0.0, 4.5, 10.0), vec3(0.0, 1.0, -8.0)];

pub fn draw(view: &mut View, driver: &Driver) {
    draw_track(view);
    let (now, heat) = (view.now(), &driver.heat);
    view.offer_camera("stand", vec3(120.0, 60.0, 0.0), vec3(25.0, 0.0, 0.0));
    view.look_at(vec3(120.0, 60.0, 0.0), vec3(25.0, 0.0, 0.0));
    for car in driver.cars.iter().filter(|it| heat.grid.contains(&it.driver)) {
        let (motion, key) = (car.drawn(now), format!("car-{}", car.driver));
        let (place, turn) = (motion.position + Vec3::Y * (ROAD + 0.55), motion.orientation);
        let hull = Shape::block(vec3(1.8, 0.6, 3.8)).moving(motion).at(place);
        view.add(&key, hull.tinted(colour_of(&car.driver)).labelled(&car.driver));
        for (part, size, offset) in [
            ("cabin", vec3(1.4, 0.5, 1.6), vec3(0.0, 0.5, 0.3)),
            ("front", vec3(2.2, 0.7, 0.7), vec3(0.0, -0.2, -1.2)),
            ("rear", vec3(2.2, 0.7, 0.7), vec3(0.0, -0.2, 1.2)),
        ] {
            view.add(
                format!("{part}-{}", car.driver),
                Shape::block(size).moving(motion).at(place + turn * offset).tinted([25, 28, 34]),
            );
        }
        view.offer_camera_on(&car.driver, key, CHASE[0], CHASE[1]);
        if car.is_mine() {
            view.look_at(place + turn * CHASE[0], place + turn * CHASE[1]);
        }
    }

    let order = driver.standings.order(heat);
    let lines = order.iter().map(|it| (it.clone(), driver.standings.of(heat, it).0 as i32));
    view.score(format!("Heat {}", heat.number), lines);
    view.keys(&[("W S", "speed up, brake"), ("A D", "steer")]);
    let Some(run) = &driver.run else { return view.notice("You drive in the next heat") };
    view.caption(format!(
        "Lap {} of {}   {:.0} km/h",
        heat.laps.min(run.laps + 1),
        heat.laps,
        3.6 * run.body.speed
    ));
    if now < driver.start() {
        heat.last_result
            .iter()
            .take(3)
            .zip(1..)
            .for_each(|(name, place)| view.notice(format!("{place}. {name}")));
        view.notice(format!("Start in {}", (driver.start() - now).as_secs() + 1));
    } else if run.laps == heat.laps {
        view.notice(format!(
            "Place {}",
            order.iter().position(|it| it == driver.name()).unwrap_or(0) + 1
        ));
    }
}

fn draw_track(view: &mut View) {
    let beam = |from: Vec3, to: Vec3, size: Vec3| {
        let size = size + Vec3::Z * (from.distance(to) * 10.0).round() / 10.0;
        Shape::block(size)
            .at(from.midpoint(to) + Vec3::Y * size.y / 2.0)
            .turned(Quat::from_rotation_y(heading_of(to - from)))
    };
    let slab = |from: f32, to: f32, outward: f32, size: Vec3| {
        beam(track::point(from, outward), track::point(to, outward), size)
    };
    for index in 0..SLABS {
        let [from, to] = [index, index + 1].map(|it| TAU * it as f32 / SLABS as f32);
        view.add(
            format!("road-{index}"),
            slab(from, to, 0.0, vec3(track::WIDTH, ROAD, 1.6)).tinted([72, 74, 80]),
        );
        let barrier = beam(track::barrier(from), track::barrier(to), vec3(0.4, 1.0, 0.1));
        view.add(format!("barrier-{index}"), barrier.tinted([190, 195, 205]));
        for side in [-1.0, 1.0] {
            let kerb = slab(from, to, side * track::WIDTH / 2.0, vec3(1.0, ROAD + 0.1, 0.0));
            view.add(
                format!("kerb-{index}{side:+}"),
                kerb.tinted(if index % 2 == 0 { [210, 40, 35] } else { [235; 3] }),
            );
        }
    }
    view.add(
        "line",
        slab(-0.008, 0.008, 0.0, vec3(track::WIDTH, ROAD + 0.04, 0.0)).tinted([240; 3]),
    );
}
