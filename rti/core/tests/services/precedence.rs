//! Calls with two faults. The standard asks for the exception that the service lists later.

use ExceptionKind::*;

use crate::harness::*;

/// A owns #1, named "ball", and Colour of B's #2. It waits for Position of #2.
fn world() -> World {
    World::new()
        .given(A, [publish("Body", "Position Colour"), subscribe("Body", "Position")])
        .given(A, [reserve("ball"), register_named("Body", "ball")])
        .given(B, [publish("Body", "Position"), subscribe("Body", "Position"), register("Body")])
        .given(A, [acquire(2, "Position Colour")])
}

#[test]
fn resign_minds_what_is_owned_before_what_is_awaited() {
    for action in [ResignAction::NoAction, ResignAction::DeleteObjects] {
        world().call(A, resign(action)).fails_with(FederateOwnsAttributes);
    }
}

#[test]
fn acquisition_minds_what_is_owned_before_what_is_not_published() {
    for service in [acquire, acquire_if_available] {
        world().call(B, service(2, "Position Colour")).fails_with(FederateOwnsAttributes);
    }
}

#[test]
fn send_interaction_minds_parameters_before_the_publication() {
    world().call(A, send("Noise", "Words")).fails_with(InteractionParameterNotDefined);
}

#[test]
fn register_object_instance_minds_the_reservation_before_the_use_of_a_name() {
    let details =
        world().call(B, register_named("Body", "ball")).fails_with(ObjectInstanceNameNotReserved);
    assert!(details.contains("choose another"), "{details}");
}

#[test]
fn register_object_instance_minds_the_publication_before_regions() {
    let mut world = world();
    world.call(C, register_in("Body", "Colour", &[NO_REGION])).fails_with(ObjectClassNotPublished);
    world.call(B, register_in("Body", "Colour", &[NO_REGION])).fails_with(AttributeNotPublished);
}

#[test]
fn the_attributes_of_all_pairs_are_minded_before_any_region() {
    let regions = [pairs("Position", &[NO_REGION]), pairs("Glow", &[])].concat();
    let call = Service::AssociateRegionsForUpdates(v1::ObjectRegions { object: 1, regions });
    world().call(A, call).fails_with(AttributeNotDefined);
}
