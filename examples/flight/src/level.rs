//! A station: a closed hall with blocks in it. The README describes the file.

use muster_play::Colour;
use muster_sdk::netcode::glam::{EulerRot, Quat, Vec3, vec3};
use serde::Deserialize;

use crate::{
    SEATS,
    sweep::{Geometry, Triangle},
};

const FORMAT: u32 = 1;
const MOST_BYTES: usize = 64 << 10;
const MOST_BLOCKS: usize = 200;
const LONGEST_SIDE: f32 = 400.0;
const HULL: f32 = 2.0;
/// The room around a place to launch from.
const CLEARANCE: f32 = 5.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: u32,
    name: String,
    size: [f32; 3],
    colour: Colour,
    #[serde(default)]
    blocks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    at: [f32; 3],
    size: [f32; 3],
    #[serde(default)]
    turn: [f32; 3],
    colour: Colour,
}

pub struct Level {
    pub name: String,
    pub middle: Vec3,
    pub size: Vec3,
    /// The six sides of the hull come first.
    pub blocks: Vec<Block>,
    pub geometry: Geometry,
    pub launches: Vec<Vec3>,
}

pub struct Block {
    pub middle: Vec3,
    pub size: Vec3,
    pub turn: Quat,
    pub colour: Colour,
}

impl Level {
    pub fn parse(text: &str) -> Result<Self, String> {
        let require = |holds: bool, why: String| if holds { Ok(()) } else { Err(why) };
        require(text.len() <= MOST_BYTES, format!("a level takes at most {MOST_BYTES} bytes"))?;
        let Version { format } = toml::from_str(text).map_err(|it| it.to_string())?;
        require(format == FORMAT, format!("it has format {format}, and this game reads {FORMAT}"))?;
        let File { name, size, colour, blocks: entries, .. } =
            toml::from_str(text).map_err(|it| it.to_string())?;
        let lies_from =
            |least: f32, all: [f32; 3]| all.iter().all(|it| (least..=LONGEST_SIDE).contains(it));
        require(
            lies_from(30.0, size),
            format!("each side of `size` has to be 30 to {LONGEST_SIDE}"),
        )?;
        require(entries.len() <= MOST_BLOCKS, format!("a level has at most {MOST_BLOCKS} blocks"))?;

        // The floor stands on the display's ground.
        let (size, floor) = (Vec3::from(size), Vec3::Y * HULL);
        let middle = floor + Vec3::Y * size.y / 2.0;
        let mut blocks =
            Vec::from_iter(Vec3::AXES.into_iter().flat_map(|it| [it, -it]).map(|way| Block {
                middle: middle + way * (size + HULL) / 2.0,
                size: size * (1.0 - way.abs()) + (2.0 - way.abs()) * HULL,
                turn: Quat::IDENTITY,
                colour,
            }));
        for (Entry { at, size, turn, colour }, number) in entries.into_iter().zip(1..) {
            let is_sound = lies_from(-LONGEST_SIDE, at)
                && lies_from(0.1, size)
                && lies_from(-LONGEST_SIDE, turn);
            require(
                is_sound,
                format!(
                    "block {number}: each side has to be 0.1 or more, and each number within ±{LONGEST_SIDE}"
                ),
            )?;
            let [x, y, z] = turn.map(f32::to_radians);
            blocks.push(Block {
                middle: floor + Vec3::from(at),
                size: size.into(),
                turn: Quat::from_euler(EulerRot::YXZ, y, x, z),
                colour,
            });
        }
        let (triangles, reach) =
            (blocks.iter().flat_map(Block::triangles).collect(), size / 2.0 + HULL);
        let geometry = Geometry::new(triangles, middle - reach, middle + reach);
        let mut level = Self { name, middle, size, blocks, geometry, launches: Vec::new() };
        let lattice = (0..125)
            .map(|it| vec3((it % 5) as f32, (it / 5 % 5) as f32, (it / 25) as f32) / 4.0 - 0.5);
        let places = lattice.map(|it| middle + it * (size - 3.0 * CLEARANCE));
        level.launches = places.filter(|it| level.room_at(*it) >= CLEARANCE).collect();
        require(
            level.launches.len() >= SEATS,
            format!("the blocks leave no room to launch {SEATS} craft"),
        )?;
        Ok(level)
    }

    /// The distance to the nearest wall, or 0 outside the hall. It uses no triangle, so it can check the sweep.
    pub fn room_at(&self, place: Vec3) -> f32 {
        let to = |it: &Block| {
            ((it.turn.inverse() * (place - it.middle)).abs() - it.size / 2.0)
                .max(Vec3::ZERO)
                .length()
        };
        let is_inside = (place - self.middle).abs().cmple(self.size / 2.0).all();
        self.blocks.iter().map(to).fold(if is_inside { f32::MAX } else { 0.0 }, f32::min)
    }
}

impl Block {
    fn triangles(&self) -> Vec<Triangle> {
        let faces = (0..3).flat_map(|axis| [-1.0, 1.0].map(|side| (axis, side)));
        let triangles = faces.flat_map(|(axis, side)| {
            let [out, across, up] = [0, 1, 2].map(|it| Vec3::AXES[(axis + it) % 3]);
            let corner = |u: f32, v: f32| {
                self.middle + self.turn * ((out * side + across * u + up * v) * self.size / 2.0)
            };
            [-1.0, 1.0].map(|it| [corner(-1.0, -1.0), corner(it, -it), corner(1.0, 1.0)])
        });
        triangles.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::LEVELS;

    #[test]
    fn a_level_is_read_however_it_was_saved_and_a_fault_is_named() {
        let saved = format!("\u{feff}{}", LEVELS[0].replace('\n', "\r\n"));
        assert_eq!(Level::parse(&saved).unwrap().blocks.len(), 14);
        for (old, new, fault) in [
            ("format = 1", "format = 2", "has format 2"),
            ("[120, 40, 90]", "[120, nan, 90]", "30 to 400"),
            ("[10, 2, 90]", "[10, 0, 90]", "block 5"),
            ("[10, 2, 90]", "[200, 200, 200]", "no room"),
            ("name =", "nome =", "line 2"),
        ] {
            let why = Level::parse(&LEVELS[0].replace(old, new)).err().unwrap();
            assert!(why.contains(fault), "{why}");
        }
    }
}
