//! Publishing, subscribing, and the advisories that follow from them.

use crate::harness::*;

/// A has registered a ball, #1.
fn ball() -> World {
    World::new().given(A, [publish("Ball", "Position Colour Spin"), register("Ball")])
}

#[test]
fn publish_object_class_attributes_adds_up_and_implies_the_privilege() {
    let mut world = World::new()
        .given(A, [publish("Ball", "Position"), publish("Ball", "Spin Spin"), register("Ball")]);
    world
        .call(A, query(1, "Privilege Position Colour Spin"))
        .tells(["a: a owns #1 Privilege Position Spin", "a: unowned #1 Colour"]);
}

#[test]
fn publish_object_class_attributes_with_none_publishes_nothing() {
    let mut world = World::new().given(A, [publish("Ball", "")]);
    world.call(A, register("Ball")).fails_with(ExceptionKind::ObjectClassNotPublished);
}

#[test]
fn unpublish_object_class_attributes_takes_an_implied_privilege_with_the_last() {
    let mut world = ball().given(A, [unpublish("Ball", "Position Colour")]);
    world
        .call(A, query(1, "Privilege Position"))
        .tells(["a: a owns #1 Privilege", "a: unowned #1 Position"]);
    world.call(A, unpublish("Ball", "Spin")).tells([]);
    world.call(A, query(1, "Privilege")).tells(["a: unowned #1 Privilege"]);
    world.call(A, register("Ball")).fails_with(ExceptionKind::ObjectClassNotPublished);
}

#[test]
fn unpublish_object_class_attributes_leaves_a_privilege_that_was_named() {
    let mut world =
        ball().given(A, [publish("Ball", "Privilege"), unpublish("Ball", "Position Colour Spin")]);
    world.call(A, is_owner(1, "Privilege")).answers(Outcome::Flag(true));
}

#[test]
fn unpublish_object_class_attributes_of_the_privilege_lasts() {
    let mut world = ball()
        .given(A, [unpublish("Ball", "Privilege"), publish("Ball", "Speed"), register("Ball")]);
    world.call(A, is_owner(2, "Privilege")).answers(Outcome::Flag(false));
}

#[test]
fn unpublish_object_class_hands_over_to_those_who_wait_and_offers_the_rest() {
    let mut world = ball()
        .given(B, [subscribe("Ball", "Spin"), publish("Ball", "Spin Colour"), acquire(1, "Spin")]);
    world
        .call(A, unpublish_class("Ball"))
        .tells(["b: acquired #1 Spin in epoch 1", "b: offered #1 Privilege Colour"]);
}

#[test]
fn subscribe_object_class_attributes_adds_up() {
    let mut world = ball();
    world.call(B, subscribe("Ball", "Spin")).tells(["b: discover #1 as Ball"]);
    world.call(B, subscribe("Ball", "Position")).tells([]);
    world.call(A, update(1, "Position Colour Spin")).tells(["b: reflect #1 Position Spin"]);
}

#[test]
fn subscribe_object_class_attributes_promotes_and_the_known_class_stays() {
    let mut world = ball();
    world.call(B, subscribe("Body", "Position")).tells(["b: discover #1 as Body"]);
    world.call(B, subscribe("Ball", "Spin")).tells([]);
    world.call(A, register("Ball")).tells(["b: discover #2 as Ball"]);
    world.call(A, update(1, "Position Spin")).tells(["b: reflect #1 Position"]);
    world.call(A, update(2, "Position Spin")).tells(["b: reflect #2 Spin"]);
}

#[test]
fn subscribe_object_class_attributes_discovers_only_by_an_owned_attribute() {
    let mut world = ball();
    world.call(B, subscribe("Ball", "Speed")).tells([]);
    world.call(A, publish("Ball", "Speed")).tells(["a: offered #1 Speed"]);
    world
        .call(A, acquire(1, "Speed"))
        .tells(["a: acquired #1 Speed in epoch 1", "b: discover #1 as Ball"]);
}

#[test]
fn unsubscribe_object_class_attributes_stops_just_those() {
    let mut world =
        ball().given(B, [subscribe("Ball", "Position Spin"), unsubscribe("Ball", "Spin")]);
    world.call(A, update(1, "Position Spin")).tells(["b: reflect #1 Position"]);
}

#[test]
fn unsubscribe_object_class_stops_updates_but_not_the_removal() {
    let mut world =
        ball().given(B, [subscribe("Ball", "Position Spin"), unsubscribe_class("Ball")]);
    world.call(A, update(1, "Position Spin")).tells([]);
    world.call(A, delete(1)).tells(["b: remove #1 'gone'"]);
}

#[test]
fn unsubscribe_object_class_uncovers_a_subscription_of_the_superclass() {
    let mut world = ball().given(B, [subscribe("Ball", "Speed")]);
    world.call(B, subscribe("Body", "Position")).tells([]);
    world.call(B, unsubscribe_class("Ball")).tells(["b: discover #1 as Body"]);
}

#[test]
fn publish_interaction_class_lasts_until_unpublish_interaction_class() {
    let mut world = World::new().given(A, [publish_interaction("Ping")]);
    world.call(A, send("Ping", "")).tells([]);
    world.call(A, unpublish_interaction("Ping")).tells([]);
    world.call(A, send("Ping", "")).fails_with(ExceptionKind::InteractionClassNotPublished);
}

#[test]
fn subscribe_interaction_class_lasts_until_unsubscribe_interaction_class() {
    let mut world = World::new()
        .given(A, [publish_interaction("Shout"), send("Shout", "")])
        .given(B, [subscribe_interaction("Noise"), passively(subscribe_interaction("Shout"))]);
    world.call(A, send("Shout", "Words")).tells(["b: receive Shout Words"]);
    world.call(B, unsubscribe_interaction("Shout")).tells([]);
    world.call(A, send("Shout", "Words")).tells(["b: receive Noise"]);
    world.call(B, unsubscribe_interaction("Noise")).tells([]);
    world.call(A, send("Shout", "Words")).tells([]);
}

#[test]
fn registration_is_advised_while_another_federate_subscribes_actively() {
    let mut world = World::with_switches("object_class_relevance_advisory = true");
    world.call(A, publish("Ball", "Position")).tells([]);
    world.call(A, subscribe("Ball", "Position")).tells([]);
    world.call(B, subscribe("Body", "Colour")).tells([]);
    world.call(B, passively(subscribe("Body", "Position"))).tells([]);
    world.call(B, subscribe("Body", "Position")).tells(["a: start Ball"]);
    world.call(C, subscribe("Ball", "Position")).tells([]);
    world.call(B, unsubscribe_class("Body")).tells([]);
    world.lose(C).tells(["a: stop Ball"]);
    world.call(B, publish("Ball", "Position")).tells(["b: start Ball"]);
}

#[test]
fn interactions_are_advised_while_another_federate_subscribes_actively() {
    let mut world = World::with_switches("interaction_relevance_advisory = true");
    world.call(A, publish_interaction("Shout")).tells([]);
    world.call(B, subscribe_interaction("Noise")).tells(["a: turn on Shout"]);
    world.call(B, passively(subscribe_interaction("Noise"))).tells(["a: turn off Shout"]);
    world.call(C, region_x(0..5)).succeeds();
    world.call(C, subscribe_interaction_in("Shout", &[1])).tells(["a: turn on Shout"]);
    world.lose(C).tells(["a: turn off Shout"]);
}

#[test]
fn a_closer_subscription_does_not_hide_an_active_one_from_advice() {
    let switches = "object_class_relevance_advisory = true\ninteraction_relevance_advisory = true";
    let mut world = World::with_switches(switches)
        .given(A, [publish("Ball", "Position"), publish_interaction("Shout")])
        .given(B, [passively(subscribe("Ball", "Position"))])
        .given(B, [passively(subscribe_interaction("Shout"))]);
    world.call(B, subscribe("Body", "Position")).tells(["a: start Ball"]);
    world.call(B, subscribe_interaction("Noise")).tells(["a: turn on Shout"]);
    world.call(B, unsubscribe_class("Body")).tells(["a: stop Ball"]);
    world.call(B, unsubscribe_interaction("Noise")).tells(["a: turn off Shout"]);
}

#[test]
fn updates_are_advised_while_another_federate_reflects_actively() {
    let mut world = World::with_switches("attribute_relevance_advisory = true")
        .given(A, [publish("Ball", "Position Spin"), register("Ball")]);
    world.call(B, passively(subscribe("Ball", "Spin"))).tells(["b: discover #1 as Ball"]);
    world.call(A, update(1, "Spin")).tells(["b: reflect #1 Spin"]);
    world.call(B, subscribe("Ball", "Position Spin")).tells(["a: turn on #1 Position Spin"]);
    world.call(B, unsubscribe("Ball", "Spin")).tells(["a: turn off #1 Spin"]);
    world.lose(B).tells(["a: turn off #1 Position"]);
}

refusals! {
    ball().given(B, [subscribe("Ball", "Spin"), publish("Ball", "Spin"), acquire(1, "Spin")]);
    publish_object_class_attributes {
        ObjectClassNotDefined: A, publish("?", "Position");
        AttributeNotDefined: A, publish("Body", "Spin");
    }
    unpublish_object_class {
        ObjectClassNotDefined: A, unpublish_class("?");
        OwnershipAcquisitionPending: B, unpublish_class("Ball");
    }
    unpublish_object_class_attributes {
        ObjectClassNotDefined: A, unpublish("?", "Position");
        AttributeNotDefined: A, unpublish("Ball", "?");
        OwnershipAcquisitionPending: B, unpublish("Ball", "Spin");
    }
    publish_interaction_class {
        InteractionClassNotDefined: A, publish_interaction("?");
    }
    unpublish_interaction_class {
        InteractionClassNotDefined: A, unpublish_interaction("?");
    }
    subscribe_object_class_attributes {
        ObjectClassNotDefined: A, subscribe("?", "Position");
        AttributeNotDefined: A, subscribe("Body", "Spin");
    }
    unsubscribe_object_class {
        ObjectClassNotDefined: A, unsubscribe_class("?");
    }
    unsubscribe_object_class_attributes {
        ObjectClassNotDefined: A, unsubscribe("?", "Position");
        AttributeNotDefined: A, unsubscribe("Body", "Spin");
    }
    subscribe_interaction_class {
        InteractionClassNotDefined: A, subscribe_interaction("?");
    }
    unsubscribe_interaction_class {
        InteractionClassNotDefined: A, unsubscribe_interaction("?");
    }
}
