//! Synchronization points.

use crate::harness::*;

fn observer() -> v1::JoinFederationExecution {
    v1::JoinFederationExecution { role: v1::Role::Observer.into(), ..named("d") }
}

#[test]
fn an_observer_is_awaited_only_at_the_label_that_it_gave_and_only_by_name() {
    let mut world = World::new();
    world.join(v1::JoinFederationExecution { awaited_at: "go".into(), ..observer() }).tells([]);
    world.call(A, register_point("other", &[4])).tells([
        "a: registered other",
        "d: announce other 't'",
        "d: synchronized other, failed []",
    ]);
    world.call(A, register_point("go", &[4])).tells(["a: registered go", "d: announce go 't'"]);
    world.call(D, achieve("go", false)).tells(["d: synchronized go, failed []"]);
}

#[test]
fn register_announces_to_all_and_achieve_ends_with_the_last() {
    let mut world = World::new();
    world.call(A, register_point("go", &[])).tells(["a: registered go", "a b c: announce go 't'"]);
    world.call(A, achieve("go", false)).tells([]);
    world.call(B, achieve("go", true)).tells([]);
    world.call(C, achieve("go", false)).tells(["a b c: synchronized go, failed [b]"]);
    world.call(B, register_point("go", &[])).tells(["b: registered go", "a b c: announce go 't'"]);
}

#[test]
fn register_with_a_set_concerns_only_the_set() {
    let mut world = World::new();
    world.call(A, register_point("go", &[2, 2])).tells(["a: registered go", "b: announce go 't'"]);
    world.join(named("d")).tells([]);
    world
        .call(A, achieve("go", false))
        .fails_with(ExceptionKind::SynchronizationPointLabelNotAnnounced);
    world.call(B, achieve("go", false)).tells(["b: synchronized go, failed []"]);
}

#[test]
fn register_fails_by_callback_for_a_label_in_use_or_a_federate_that_left() {
    let mut world = World::new()
        .given(A, [register_point("go", &[])])
        .given(C, [resign(ResignAction::NoAction)]);
    world.call(B, register_point("go", &[])).tells(["b: not registered go: LabelNotUnique"]);
    world
        .call(B, register_point("stop", &[1, 3]))
        .tells(["b: not registered stop: SetMemberNotJoined"]);
}

#[test]
fn a_late_joiner_hears_of_open_points_in_order_and_is_awaited() {
    let mut world = World::new()
        .given(A, [register_point("set", &[]), register_point("go", &[]), achieve("set", false)])
        .given(B, [achieve("set", false)]);
    world.join(named("d")).tells(["d: announce set 't'", "d: announce go 't'"]);
    world.call(C, achieve("set", false)).tells([]);
    world.call(D, achieve("set", false)).tells(["a b c d: synchronized set, failed []"]);
}

#[test]
fn a_federate_that_leaves_is_no_longer_awaited() {
    let mut world = World::new().given(A, [register_point("go", &[]), achieve("go", false)]);
    world.call(B, resign(ResignAction::NoAction)).tells([]);
    world.lose(C).tells(["a: synchronized go, failed []"]);
}

#[test]
fn an_observer_is_told_but_never_awaited() {
    let mut world = World::new().given(A, [register_point("go", &[]), achieve("go", false)]);
    world.join(observer()).tells(["d: announce go 't'"]);
    world.call(B, achieve("go", false)).tells([]);
    world.call(C, achieve("go", false)).tells(["a b c d: synchronized go, failed []"]);
    world.call(D, achieve("go", true)).tells([]);
    world.call(A, register_point("look", &[4])).tells([
        "a: registered look",
        "d: announce look 't'",
        "d: synchronized look, failed []",
    ]);
}

#[test]
fn open_points_are_limited() {
    let mut world = World::new().given(A, (0..1_024).map(|n| register_point(&n.to_string(), &[])));
    world.call(A, register_point("more", &[])).fails_with(ExceptionKind::LimitExceeded);
}

refusals! {
    World::new().given(A, [register_point("go", &[]), achieve("go", false)]);
    register_federation_synchronization_point {
        InvalidFederateHandle: A, register_point("stop", &[4]);
        LimitExceeded: A, register_point(&"x".repeat(1_025), &[]);
    }
    synchronization_point_achieved {
        SynchronizationPointLabelNotAnnounced: A, achieve("go", false);
    }
}
