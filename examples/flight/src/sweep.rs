//! Where a moving sphere first touches a set of triangles.

use std::collections::HashMap;

use muster_sdk::netcode::glam::{IVec3, Vec3, ivec3};

pub type Triangle = [Vec3; 3];

/// The least side of the cubes. Larger ones keep a large level from having more than so many in a row.
const CUBE: f32 = 8.0;
const MOST_IN_A_ROW: f32 = 16.0;

#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// Of the move, from 0 to 1.
    pub share: f32,
    /// From the surface to the sphere's middle.
    pub normal: Vec3,
}

/// Triangles, listed in each cube of a grid that they pass through.
pub struct Geometry {
    triangles: Vec<Triangle>,
    side: f32,
    cubes: HashMap<IVec3, Vec<usize>>,
}

impl Geometry {
    /// What lies outside the two corners is left out.
    pub fn new(triangles: Vec<Triangle>, least: Vec3, most: Vec3) -> Self {
        let side = CUBE.max((most - least).max_element() / MOST_IN_A_ROW);
        let mut cubes = HashMap::<_, Vec<_>>::new();
        for (index, &[a, b, c]) in triangles.iter().enumerate() {
            let normal = (b - a).cross(c - a).normalize();
            let is_cut = |cube: &IVec3| {
                ((cube.as_vec3() + 0.5) * side - a).dot(normal).abs()
                    <= normal.abs().element_sum() * side * 0.501
            };
            for cube in cubes_between(a.min(b).min(c).max(least), a.max(b).max(c).min(most), side)
                .filter(is_cut)
            {
                cubes.entry(cube).or_default().push(index);
            }
        }
        Self { triangles, side, cubes }
    }

    /// A long move is taken a cube's length at a time, so it costs only as far as it gets.
    pub fn sweep(&self, from: Vec3, by: Vec3, radius: f32) -> Option<Contact> {
        let pieces = (by.length() / self.side).ceil().max(1.0);
        (0..pieces as usize).find_map(|piece| {
            let (step, start) = (by / pieces, from + by * piece as f32 / pieces);
            let near = cubes_between(
                start.min(start + step) - radius,
                start.max(start + step) + radius,
                self.side,
            );
            let mut near =
                Vec::from_iter(near.filter_map(|it| self.cubes.get(&it)).flatten().copied());
            near.sort_unstable();
            near.dedup();
            let first = earliest(
                near.into_iter().filter_map(|it| touch(self.triangles[it], start, step, radius)),
            )?;
            Some(Contact { share: (piece as f32 + first.share) / pieces, ..first })
        })
    }
}

fn cubes_between(least: Vec3, most: Vec3, side: f32) -> impl Iterator<Item = IVec3> {
    let [least, most] = [least, most].map(|it| (it / side).floor().as_ivec3());
    (least.x..=most.x).flat_map(move |x| {
        (least.y..=most.y).flat_map(move |y| (least.z..=most.z).map(move |z| ivec3(x, y, z)))
    })
}

fn earliest(contacts: impl Iterator<Item = Contact>) -> Option<Contact> {
    contacts.min_by(|one, other| one.share.total_cmp(&other.share))
}

/// A sphere that touches already is stopped only if it moves further in.
fn touch([a, b, c]: Triangle, from: Vec3, by: Vec3, radius: f32) -> Option<Contact> {
    let front = (b - a).cross(c - a).normalize();
    let normal = front * front.dot(from - a).signum();
    let (height, fall) = (normal.dot(from - a), -normal.dot(by));
    if height - fall.max(0.0) > radius {
        return None;
    }
    let (share, edges) = (((height - radius) / fall).max(0.0), [(a, b), (b, c), (c, a)]);
    if fall > 0.0
        && edges
            .iter()
            .all(|&(start, end)| (end - start).cross(from + by * share - start).dot(front) >= 0.0)
    {
        return Some(Contact { share, normal });
    }
    let on_edges = edges.into_iter().filter_map(|(start, end)| {
        let (along, length) = (end - start).normalize_and_length();
        let contact = approach(
            (from - start).reject_from_normalized(along),
            by.reject_from_normalized(along),
            radius,
        )?;
        (0.0..=length).contains(&(from + by * contact.share - start).dot(along)).then_some(contact)
    });
    earliest(
        on_edges
            .chain([a, b, c].into_iter().filter_map(|corner| approach(from - corner, by, radius))),
    )
}

/// Of a point that moves towards a sphere about the origin.
fn approach(from: Vec3, by: Vec3, radius: f32) -> Option<Contact> {
    let nearest = -from.dot(by) / by.length_squared();
    let depth = radius * radius - (from + by * nearest).length_squared();
    let share = (nearest - (depth / by.length_squared()).sqrt()).max(0.0);
    (nearest > 0.0 && depth >= 0.0 && share <= 1.0)
        .then(|| Contact { share, normal: (from + by * share).normalize() })
}

#[cfg(test)]
mod tests {
    use muster_sdk::netcode::glam::vec3;

    use super::*;

    #[test]
    fn a_sphere_stops_at_a_face_an_edge_or_a_corner_however_fast_it_is() {
        let geometry = Geometry::new(
            vec![[Vec3::ZERO, Vec3::X * 10.0, Vec3::Z * 10.0]],
            Vec3::ZERO,
            Vec3::splat(10.0),
        );
        let fall = |x, z| {
            geometry
                .sweep(vec3(x, 100.0, z), Vec3::NEG_Y * 200.0, 1.0)
                .map(|it| 100.0 - 200.0 * it.share)
        };
        for (x, z, height) in [(2.0, 2.0, 1.0), (5.0, -0.6, 0.8), (-0.48, -0.64, 0.6)] {
            assert!((fall(x, z).unwrap() - height).abs() < 1e-3, "{x} {z}");
        }
        assert_eq!(fall(-0.8, -0.8), None);
        assert!(geometry.sweep(vec3(2.0, 1.0, 2.0), Vec3::Y, 1.0).is_none());
    }
}
