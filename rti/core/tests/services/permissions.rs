//! What a principal's bans do.

use crate::harness::*;

/// D may neither publish Body and Noise, nor subscribe to Ball and Shout. It has region 1.
fn restricted() -> World {
    let guest = Principal::named("guest")
        .forbid_publishing("Body")
        .forbid_publishing("Noise")
        .forbid_subscribing("Body.Ball")
        .forbid_subscribing("Shout")
        .forbid_subscribing("ody");
    let mut world = World::new();
    world.join_as(named("d"), guest).succeeds();
    world.given(D, [region_x(0..5)])
}

#[test]
fn a_forbidden_object_is_not_reached_by_promotion() {
    let mut world = restricted()
        .given(A, [publish("Body", "Position"), publish("Ball", "Position"), register("Ball")]);
    world.call(D, subscribe("Body", "Position")).tells([]);
    world.call(A, register_with("Ball", "Position")).tells([]);
    world.call(A, register("Body")).tells(["d: discover #3 as Body"]);
    world.call(D, request_class("Body", "Position")).tells(["a: provide #3 Position"]);
}

#[test]
fn a_forbidden_interaction_is_not_reached_by_promotion() {
    let mut world = restricted()
        .given(A, [publish_interaction("Noise"), publish_interaction("Shout"), region_x(0..5)])
        .given(D, [subscribe_interaction("Noise"), subscribe_interaction_in("Noise", &[1])]);
    world.call(A, send("Shout", "")).tells([]);
    world.call(A, send_in("Shout", "", &[2])).tells([]);
    world.call(A, send("Noise", "")).tells(["d: receive Noise"]);
}

#[test]
fn a_forbidden_object_is_neither_offered_nor_acquired_by_promotion() {
    let mut world = World::new().given(A, [publish("Ball", "Position Colour"), register("Ball")]);
    world.join_as(named("d"), Principal::default().forbid_publishing("Ball")).succeeds();
    let mut world = world.given(D, [subscribe("Body", "Colour"), publish("Body", "Position")]);
    world.call(A, divest(1, "Position")).tells([]);
    world.call(D, acquire(1, "Position")).fails_with(ExceptionKind::Unauthorized);
    world.call(D, acquire_if_available(1, "Position")).fails_with(ExceptionKind::Unauthorized);
}

refusals! {
    restricted();
    publish_object_class_attributes {
        Unauthorized: D, publish("Ball", "Spin");
    }
    publish_interaction_class {
        Unauthorized: D, publish_interaction("Noise");
    }
    subscribe_object_class_attributes {
        Unauthorized: D, subscribe("Ball", "Spin");
    }
    subscribe_object_class_attributes_with_regions {
        Unauthorized: D, subscribe_in("Ball", "Spin", &[1]);
    }
    subscribe_interaction_class {
        Unauthorized: D, subscribe_interaction("Shout");
    }
    subscribe_interaction_class_with_regions {
        Unauthorized: D, subscribe_interaction_in("Shout", &[1]);
    }
}
