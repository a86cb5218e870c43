//! Bulk discoveries that overlap with everything else. The other random tests have too few objects.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::for_each_seed;
use crate::harness::*;

const OBJECTS: u64 = 800;

/// The objects that B has been told of.
#[derive(Default)]
struct Heard {
    discovered: BTreeSet<u64>,
    removed: BTreeSet<u64>,
}

impl Heard {
    /// Checks the order of the callbacks, and says whether one of them was a reflection.
    fn follow(&mut self, step: Step) -> bool {
        let mut reflected = false;
        for (_, callback) in step.deliveries {
            let knows = |object| self.discovered.contains(object) && !self.removed.contains(object);
            match &callback {
                Kind::DiscoverObjectInstance(it) => assert!(self.discovered.insert(it.object)),
                Kind::RemoveObjectInstance(it) => {
                    assert!(knows(&it.object) && self.removed.insert(it.object))
                }
                Kind::ReflectAttributeValues(it) => {
                    assert!(knows(&it.object));
                    reflected = true;
                }
                other => panic!("nothing called for {other:?}"),
            }
        }
        reflected
    }
}

#[test]
fn a_streaming_subscriber_misses_no_reliable_update_and_no_object() {
    for_each_seed(10, |seed| {
        let (mut random, mut heard) = (Rng::with_seed(seed), Heard::default());
        let mut world = World::new()
            .given(A, [publish("Ball", "Spin Speed"), region_x(0..1)])
            .given(A, (0..OBJECTS).map(|_| register_in("Ball", "Spin Speed", &[1])))
            .given(B, [region_x(1..2), subscribe_in("Ball", "Spin Speed", &[2])]);
        let (mut alive, mut is_near) = (BTreeSet::from_iter(1..=OBJECTS), false);
        for _ in 0..40 {
            let object = *random.choice(&alive).unwrap();
            let step = match random.u32(..12) {
                0 => world.input(Input::Continue { federate: B }),
                1..3 => {
                    is_near = !is_near;
                    world.call(B, move_x(2, if is_near { 0..1 } else { 1..2 }))
                }
                3..5 => world.call(A, delete(alive.take(&object).unwrap())),
                5..8 => world.call(A, update(object, "Speed")),
                _ => {
                    assert_eq!(heard.follow(world.call(A, update(object, "Spin"))), is_near);
                    continue;
                }
            };
            heard.follow(step);
        }
        heard.follow(world.call(B, move_x(2, 0..1)));
        while world.federation.has_more_for(B) {
            heard.follow(world.input(Input::Continue { federate: B }));
        }
        assert_eq!(&heard.discovered - &heard.removed, alive);
    });
}
