//! Bulk discovery, which streams.

use crate::harness::*;

const LAST: u64 = 1_000;

/// A has registered `LAST` balls in region 1.
fn crowd() -> World {
    World::new()
        .given(A, [publish("Ball", "Spin Speed"), region_x(0..5)])
        .given(A, (0..LAST).map(|_| register_in("Ball", "Spin Speed", &[1])))
}

/// B has subscribed, and has discovered only the first stretch.
fn discovering() -> World {
    crowd().given(B, [subscribe("Ball", "Spin Speed")])
}

fn discoveries(step: Step) -> Vec<u64> {
    let object = |(_, callback)| match callback {
        Kind::DiscoverObjectInstance(discovery) => Some(discovery.object),
        _ => None,
    };
    step.deliveries.into_iter().filter_map(object).collect()
}

fn drain(world: &mut World) -> Vec<u64> {
    let mut all = Vec::new();
    while world.federation.has_more_for(B) {
        let stretch = discoveries(world.input(Input::Continue { federate: B }));
        assert!(stretch.len() <= 256);
        all.extend(stretch);
    }
    all
}

#[test]
fn a_subscription_discovers_the_first_stretch_and_continue_the_rest() {
    let mut world = crowd();
    assert_eq!(discoveries(world.call(B, subscribe("Ball", "Spin"))), Vec::from_iter(1..=256));
    assert!(!world.federation.has_more_for(C));
    assert_eq!(drain(&mut world), Vec::from_iter(257..=LAST));
    world.input(Input::Continue { federate: B }).tells([]);
}

#[test]
fn a_subscription_region_that_moves_onto_a_crowd_streams_too() {
    let mut world = crowd().given(B, [region_x(10..15), subscribe_in("Ball", "Spin", &[2])]);
    assert!(!world.federation.has_more_for(B));
    assert_eq!(discoveries(world.call(B, move_x(2, 0..5))).len(), 256);
    assert_eq!(drain(&mut world), Vec::from_iter(257..=LAST));
}

#[test]
fn a_crowd_that_another_federate_moves_is_discovered_at_once() {
    let mut world = crowd().given(B, [region_x(10..15), subscribe_in("Ball", "Spin", &[2])]);
    assert_eq!(discoveries(world.call(A, move_x(1, 10..15))), Vec::from_iter(1..=LAST));
    assert!(!world.federation.has_more_for(B));
}

#[test]
fn a_reliable_update_brings_its_discovery_forward() {
    let mut world = discovering();
    world.call(A, update(LAST, "Speed Spin")).tells([
        "b: discover #1000 as Ball",
        "b: reflect #1000 Spin",
        "b: reflect #1000 Speed",
    ]);
    assert_eq!(drain(&mut world), Vec::from_iter(257..LAST));
}

#[test]
fn a_best_effort_update_reaches_only_those_who_know_the_object() {
    let mut world = discovering();
    world.call(A, update(1, "Speed")).tells(["b: reflect #1 Speed"]);
    world.call(A, update(LAST, "Speed")).tells([]);
    assert_eq!(drain(&mut world), Vec::from_iter(257..=LAST));
}

#[test]
fn an_offer_brings_its_discovery_forward() {
    let mut world = discovering().given(B, [publish("Ball", "Spin")]);
    world
        .call(A, negotiate(999, "Spin"))
        .tells(["b: discover #999 as Ball", "b: offered #999 Spin"]);
    world
        .call(A, divest(LAST, "Spin Speed"))
        .tells(["b: discover #1000 as Ball", "b: offered #1000 Spin"]);
}

#[test]
fn a_departing_owner_offers_even_what_was_yet_to_be_discovered() {
    let mut world = discovering().given(B, [publish("Ball", "Spin")]);
    let lines = world.call(A, resign(ResignAction::UnconditionallyDivestAttributes)).lines();
    assert_eq!(lines.iter().filter(|line| line.starts_with("b: offered")).count() as u64, LAST);
    assert!(!world.federation.has_more_for(B));
}

#[test]
fn an_object_that_is_deleted_meanwhile_is_never_mentioned() {
    let mut world = discovering();
    world.call(A, delete(LAST)).tells([]);
    assert_eq!(drain(&mut world), Vec::from_iter(257..LAST));
}

#[test]
fn unsubscribing_ends_the_discoveries() {
    let mut world = discovering().given(B, [unsubscribe_class("Ball")]);
    assert_eq!(drain(&mut world), [0; 0]);
}

#[test]
fn leaving_ends_the_discoveries() {
    let mut world = discovering();
    world.lose(B).tells([]);
    assert!(!world.federation.has_more_for(B));
    world.input(Input::Continue { federate: B }).tells([]);
    world.call(A, update(LAST, "Spin")).tells([]);
}
