//! Random federates, checked after every step against a naive model.
//!
//! `MUSTER_SEEDS=10000` runs more seeds, and `MUSTER_SEED=7` runs just that one.

mod moves;
mod oracle;
mod shadow;
mod streaming;

use std::{env, ops::Range, panic};

use fastrand::Rng;
use prost::Message;

use self::{moves::Move, shadow::Shadow};
use crate::harness::*;

const STEPS: usize = 400;

fn for_each_seed(usual_count: u64, test: fn(u64)) {
    let setting = |name| env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let seeds: Range<u64> = match setting("MUSTER_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..setting("MUSTER_SEEDS").unwrap_or(usual_count),
    };
    for seed in seeds {
        assert!(panic::catch_unwind(|| test(seed)).is_ok(), "MUSTER_SEED={seed} repeats this");
    }
}

fn world() -> World {
    World::with_switches("attribute_scope_advisory = true\nattribute_relevance_advisory = true")
}

/// Plays a seed under the shadow's eye, and returns each move with what came of it.
fn play(seed: u64) -> (World, Shadow, Vec<(Move, Step)>) {
    let (mut random, mut world, mut shadow) = (Rng::with_seed(seed), world(), Shadow::new());
    let mut history = Vec::new();
    for _ in 0..STEPS {
        let next = Move::pick(&mut random, &shadow);
        let step = shadow.follow(&mut world, &next);
        history.push((next, step));
    }
    (world, shadow, history)
}

#[test]
fn routes_and_owners_agree_with_a_naive_model_and_every_request_is_answered() {
    for_each_seed(30, |seed| {
        let (mut world, mut shadow, _) = play(seed);
        while let Some(denial) = shadow.next_denial() {
            shadow.follow(&mut world, &denial).succeeds();
        }
        while let Some(&federate) = shadow.federates.first() {
            shadow.follow(&mut world, &Move::Lose(federate)).succeeds();
        }
        assert_eq!(world.federation.status().objects, 0);
    });
}

#[test]
fn the_accepted_inputs_alone_give_the_same_callbacks_again() {
    for_each_seed(10, |seed| {
        let mut replica = world();
        for (accepted, step) in play(seed).2.into_iter().filter(|(_, step)| step.result.is_ok()) {
            assert_eq!(accepted.make(&mut replica), step);
        }
    });
}

#[test]
fn garbled_calls_cause_no_panic_and_a_refused_one_causes_nothing() {
    for_each_seed(10, |seed| {
        let (mut random, mut world) = (Rng::with_seed(seed), world());
        for (original, _) in play(seed).2 {
            if let Move::Call(from, service) = &original {
                for service in (0..4).filter_map(|_| garble(&mut random, service)) {
                    let step = world.call(*from, service);
                    assert!(step.result.is_ok() || step.deliveries.is_empty(), "{step:?}");
                }
            }
            drop(original.make(&mut world));
        }
    });
}

/// Changes a byte on the wire, which can give any handle and even another service.
fn garble(random: &mut Rng, service: &Service) -> Option<Service> {
    let mut bytes = v1::Call { number: 0, service: Some(service.clone()) }.encode_to_vec();
    let at = random.usize(..bytes.len());
    bytes[at] = if random.bool() { random.u8(..10) } else { random.u8(..) };
    v1::Call::decode(&*bytes).ok()?.service
}
