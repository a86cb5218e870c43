//! How a bot walks: from one random goal to the next, and around those in its way.

use std::f32::consts::{PI, TAU};

use crate::{ARENA_METRES, Pose, TICK};

const METRES_PER_SECOND: f32 = 12.0;
const RADIANS_PER_SECOND: f32 = 4.0;
/// Wider than the turning circle, or a bot could orbit its goal for ever.
const ARRIVED_METRES: f32 = 8.0;
const ELBOW_ROOM_METRES: f32 = 8.0;

/// A bot's legs. The same seed and the same neighbours give the same walk.
#[derive(Debug)]
pub struct Walker {
    pose: Pose,
    goal: [f32; 2],
    random: fastrand::Rng,
}

impl Walker {
    /// Starts somewhere in the arena.
    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let [x, y] = somewhere(&mut random);
        let pose = Pose { x, y, heading: random.f32() * TAU };
        Self { pose, goal: somewhere(&mut random), random }
    }

    /// Where it stands.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// Takes one [`TICK`]'s step.
    pub fn step(&mut self, neighbours: impl IntoIterator<Item = Pose>) {
        let Pose { x, y, heading } = self.pose;
        let distance = (self.goal[0] - x).hypot(self.goal[1] - y);
        if distance < ARRIVED_METRES {
            self.goal = somewhere(&mut self.random);
        }
        let bearing = (self.goal[1] - y).atan2(self.goal[0] - x);
        let (mut south, mut east) = bearing.sin_cos();
        for other in neighbours {
            let gap = (x - other.x).hypot(y - other.y);
            if (f32::EPSILON..ELBOW_ROOM_METRES).contains(&gap) {
                let push = 2.0 * (1.0 - gap / ELBOW_ROOM_METRES) / gap;
                east += (x - other.x) * push;
                south += (y - other.y) * push;
            }
        }

        let seconds = TICK.as_secs_f32();
        let turn = (south.atan2(east) - heading + PI).rem_euclid(TAU) - PI;
        let sharpest = RADIANS_PER_SECOND * seconds;
        let heading = (heading + turn.clamp(-sharpest, sharpest)).rem_euclid(TAU);
        let advance = |from: f32, share: f32| {
            (from + share * METRES_PER_SECOND * seconds).clamp(0.0, ARENA_METRES)
        };
        self.pose = Pose { x: advance(x, heading.cos()), y: advance(y, heading.sin()), heading };
    }
}

fn somewhere(random: &mut fastrand::Rng) -> [f32; 2] {
    [random.f32() * ARENA_METRES, random.f32() * ARENA_METRES]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Square;

    fn walk(seed: u64, neighbours: &[Pose], steps: usize) -> Vec<Pose> {
        let mut walker = Walker::new(seed);
        let mut step = || {
            walker.step(neighbours.iter().copied());
            walker.pose()
        };
        (0..steps).map(|_| step()).collect()
    }

    #[test]
    fn a_bot_crosses_many_cells_and_stays_in_the_arena() {
        for seed in 0..20 {
            let path = walk(seed, &[], 3600);
            let inside = |metres| (0.0..=ARENA_METRES).contains(&metres);
            assert!(path.iter().all(|pose| inside(pose.x) && inside(pose.y)), "seed {seed}");
            let visited: BTreeSet<_> = path.iter().copied().map(Square::under).collect();
            assert!(visited.len() >= 6, "seed {seed} saw {} cells", visited.len());
            assert_eq!(path, walk(seed, &[], 3600));
        }
    }

    #[test]
    fn a_bot_walks_around_a_mecha_in_its_way() {
        let on_path = walk(1, &[], 120)[90];
        let obstacle = Pose { x: on_path.x + 0.3, y: on_path.y + 0.3, ..on_path };
        let gaps = walk(1, &[obstacle], 240).into_iter();
        let closest =
            gaps.map(|it| (it.x - obstacle.x).hypot(it.y - obstacle.y)).fold(f32::MAX, f32::min);
        assert!(closest > 1.5, "it came within {closest} m");
    }

    #[test]
    fn a_neighbour_at_no_number_is_ignored() {
        let faulty = Pose { x: f32::NAN, y: f32::INFINITY, heading: 0.0 };
        assert_eq!(walk(3, &[faulty], 30), walk(3, &[], 30));
    }
}
