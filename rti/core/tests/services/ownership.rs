//! Ownership management.

use crate::harness::*;

/// A owns all of #1. B and C know it, and publish Position and Spin.
fn contested() -> World {
    let declarations = || [subscribe("Ball", "Position Spin"), publish("Ball", "Position Spin")];
    World::new()
        .given(A, declarations())
        .given(A, [register("Ball")])
        .given(B, declarations())
        .given(C, declarations())
}

#[test]
fn unconditional_divestiture_offers_to_the_other_publishers() {
    let mut world = contested().given(C, [unpublish("Ball", "Spin")]);
    world
        .call(A, divest(1, "Position Spin 't'"))
        .tells(["b: offered #1 Position Spin 't'", "c: offered #1 Position 't'"]);
    world.call(A, update(1, "Spin")).fails_with(ExceptionKind::AttributeNotOwned);
}

#[test]
fn unconditional_divestiture_is_offered_to_those_who_become_eligible() {
    let mut world =
        contested().given(C, [unpublish("Ball", "Spin")]).given(A, [divest(1, "Spin 't'")]);
    world.call(C, publish("Ball", "Spin")).tells(["c: offered #1 Spin 't'"]);
    world.call(C, publish("Ball", "Spin")).tells([]);
    world.join(named("d")).succeeds();
    world.call(D, publish("Ball", "Spin")).tells([]);
    world
        .call(D, subscribe("Ball", "Position"))
        .tells(["d: discover #1 as Ball", "d: offered #1 Spin 't'"]);
}

#[test]
fn unconditional_divestiture_serves_the_first_who_asked_and_asks_it_for_the_next() {
    let mut world =
        contested().given(C, [acquire(1, "Spin 'c'")]).given(B, [acquire(1, "Position Spin 'b'")]);
    world.call(A, divest(1, "Position Spin 'a'")).tells([
        "c: acquired #1 Spin 'a' in epoch 1",
        "b: acquired #1 Position 'a' in epoch 1",
        "c: release #1 Spin 'b'",
    ]);
}

#[test]
fn negotiated_divestiture_hands_over_only_at_confirm_divestiture() {
    let mut world = contested();
    world
        .call(A, negotiate(1, "Spin 'a'"))
        .tells(["b: offered #1 Spin 'a'", "c: offered #1 Spin 'a'"]);
    world.call(B, acquire(1, "Spin 'b'")).tells(["a: confirm #1 Spin 'b'"]);
    world.call(A, update(1, "Spin")).tells(["b c: reflect #1 Spin"]);
    world.call(A, confirm(1, "Spin 'yours'")).tells(["b: acquired #1 Spin 'yours' in epoch 1"]);
    world.call(B, update(1, "Spin")).tells(["a c: reflect #1 Spin"]);
}

#[test]
fn negotiated_divestiture_of_what_is_wanted_asks_to_confirm_at_once() {
    contested()
        .given(B, [acquire(1, "Spin")])
        .call(A, negotiate(1, "Spin"))
        .tells(["a: confirm #1 Spin"]);
}

#[test]
fn negotiated_divestiture_goes_on_when_its_taker_withdraws() {
    let mut world = contested().given(A, [negotiate(1, "Spin")]).given(B, [acquire(1, "Spin")]);
    world.lose(B).tells(["c: offered #1 Spin"]);
    world.call(A, confirm(1, "Spin")).fails_with(ExceptionKind::NoAcquisitionPending);
    world.call(C, acquire(1, "Spin")).tells(["a: confirm #1 Spin"]);
}

#[test]
fn acquisition_asks_each_owner_once() {
    let mut world = contested().given(A, [divest(1, "Position")]);
    world.call(B, acquire(1, "Position 'b'")).tells(["b: acquired #1 Position 'b' in epoch 1"]);
    world
        .call(C, acquire(1, "Position Spin 'c'"))
        .tells(["a: release #1 Spin 'c'", "b: release #1 Position 'c'"]);
    world.call(C, acquire(1, "Spin")).tells([]);
}

#[test]
fn acquisition_of_the_privilege_moves_the_right_to_delete() {
    let mut world =
        contested().given(B, [acquire(1, "Privilege")]).given(A, [divest(1, "Privilege")]);
    world.call(A, delete(1)).fails_with(ExceptionKind::DeletePrivilegeNotHeld);
    world.call(B, delete(1)).tells(["a c: remove #1 'gone'"]);
}

#[test]
fn acquisition_is_answered_when_the_object_is_deleted() {
    let mut world = contested().given(B, [acquire(1, "Spin 'b'")]);
    world.call(A, delete(1)).tells(["b: unavailable #1 Spin 'b'", "b c: remove #1 'gone'"]);
}

#[test]
fn acquisition_if_available_takes_what_is_free_and_troubles_no_owner() {
    let mut world = contested().given(A, [divest(1, "Position")]);
    world
        .call(B, acquire_if_available(1, "Position Spin"))
        .tells(["b: acquired #1 Position in epoch 1", "b: unavailable #1 Spin"]);
}

#[test]
fn acquisition_if_available_waits_for_a_negotiated_divestiture() {
    let mut world = contested().given(A, [negotiate(1, "Spin")]);
    world.call(B, acquire_if_available(1, "Spin")).tells(["a: confirm #1 Spin"]);
    world.call(C, acquire_if_available(1, "Spin")).tells([]);
    world
        .call(A, confirm(1, "Spin"))
        .tells(["b: acquired #1 Spin in epoch 1", "c: unavailable #1 Spin"]);
}

#[test]
fn release_denied_answers_all_who_wait() {
    let mut world =
        contested().given(B, [acquire(1, "Position Spin")]).given(C, [acquire(1, "Spin")]);
    world
        .call(A, deny(1, "Spin 'no'"))
        .tells(["b: unavailable #1 Spin 'no'", "c: unavailable #1 Spin 'no'"]);
    world.call(C, acquire(1, "Spin")).tells(["a: release #1 Spin"]);
}

#[test]
fn divestiture_if_wanted_gives_only_what_is_wanted() {
    let mut world = contested().given(B, [acquire(1, "Spin")]);
    let answer = world
        .call(A, divest_if_wanted(1, "Position Spin 't'"))
        .tells(["b: acquired #1 Spin 't' in epoch 1"]);
    assert_eq!(answer, Some(Outcome::Attributes(v1::Handles { handles: members("Spin") })));
    world.call(A, acquire(1, "Spin")).tells(["b: release #1 Spin"]);
    world.call(B, divest_if_wanted(1, "Spin")).tells(["a: acquired #1 Spin in epoch 2"]);
}

#[test]
fn cancel_negotiated_divestiture_puts_or_answers_the_waiting_requests() {
    let mut world = contested()
        .given(A, [negotiate(1, "Spin")])
        .given(B, [acquire_if_available(1, "Spin"), acquire(1, "Spin 'b'")])
        .given(C, [acquire_if_available(1, "Spin")]);
    world
        .call(A, cancel_divestiture(1, "Spin"))
        .tells(["c: unavailable #1 Spin", "a: release #1 Spin 'b'"]);
}

#[test]
fn cancel_acquisition_is_confirmed_and_gives_up_its_place() {
    let mut world = contested().given(B, [acquire(1, "Spin")]).given(C, [acquire(1, "Spin")]);
    world.call(B, cancel_acquisition(1, "Spin")).tells(["b: cancelled #1 Spin"]);
    world.call(A, divest(1, "Spin")).tells(["c: acquired #1 Spin in epoch 1"]);
}

#[test]
fn query_attribute_ownership_names_each_owner() {
    let mut world = contested().given(A, [divest(1, "Spin")]).given(B, [acquire(1, "Spin")]);
    world.call(C, query(1, "Position Colour Spin")).tells([
        "c: a owns #1 Position",
        "c: b owns #1 Spin",
        "c: unowned #1 Colour",
    ]);
}

#[test]
fn is_attribute_owned_by_federate_answers_for_the_caller() {
    let mut world = contested();
    world.call(A, is_owner(1, "Spin")).answers(Outcome::Flag(true));
    world.call(B, is_owner(1, "Spin")).answers(Outcome::Flag(false));
}

#[test]
fn a_transfer_changes_scope_only_for_the_two_who_take_part() {
    let scope = || [set_switch(Switch::AttributeScopeAdvisory, true)];
    let mut world = contested()
        .given(A, scope())
        .given(B, scope())
        .given(C, scope())
        .given(B, [acquire(1, "Spin")]);
    world.call(A, divest(1, "Spin")).tells([
        "b: acquired #1 Spin in epoch 1",
        "a: in scope #1 Spin",
        "b: out of scope #1 Spin",
    ]);
}

fn long_tag(attributes: &str) -> String {
    format!("{attributes} '{}", "x".repeat(65_537))
}

refusals! {
    contested()
        .given(A, [negotiate(1, "Position")])
        .given(B, [acquire(1, "Spin")])
        .given(C, [unpublish_class("Ball")]);
    unconditional_attribute_ownership_divestiture {
        ObjectInstanceNotKnown: A, divest(NO_OBJECT, "Spin");
        AttributeNotDefined: A, divest(1, "Glow");
        AttributeNotOwned: B, divest(1, "Spin");
        LimitExceeded: A, divest(1, &long_tag("Spin"));
    }
    negotiated_attribute_ownership_divestiture {
        ObjectInstanceNotKnown: A, negotiate(NO_OBJECT, "Spin");
        AttributeNotDefined: A, negotiate(1, "Glow");
        AttributeNotOwned: B, negotiate(1, "Spin");
        AttributeAlreadyBeingDivested: A, negotiate(1, "Position Spin");
        LimitExceeded: A, negotiate(1, &long_tag("Spin"));
    }
    confirm_divestiture {
        ObjectInstanceNotKnown: A, confirm(NO_OBJECT, "Spin");
        AttributeNotDefined: A, confirm(1, "Glow");
        AttributeNotOwned: B, confirm(1, "Position");
        AttributeDivestitureWasNotRequested: A, confirm(1, "Spin");
        NoAcquisitionPending: A, confirm(1, "Position");
    }
    attribute_ownership_acquisition {
        ObjectInstanceNotKnown: B, acquire(NO_OBJECT, "Spin");
        AttributeNotDefined: B, acquire(1, "Glow");
        ObjectClassNotPublished: C, acquire(1, "Spin");
        AttributeNotPublished: B, acquire(1, "Colour");
        FederateOwnsAttributes: A, acquire(1, "Spin");
        LimitExceeded: B, acquire(1, &long_tag("Position"));
    }
    attribute_ownership_acquisition_if_available {
        ObjectInstanceNotKnown: B, acquire_if_available(NO_OBJECT, "Spin");
        AttributeNotDefined: B, acquire_if_available(1, "Glow");
        ObjectClassNotPublished: C, acquire_if_available(1, "Spin");
        AttributeNotPublished: B, acquire_if_available(1, "Colour");
        FederateOwnsAttributes: A, acquire_if_available(1, "Spin");
        AttributeAlreadyBeingAcquired: B, acquire_if_available(1, "Spin");
        LimitExceeded: B, acquire_if_available(1, &long_tag("Position"));
    }
    attribute_ownership_release_denied {
        ObjectInstanceNotKnown: A, deny(NO_OBJECT, "Spin");
        AttributeNotDefined: A, deny(1, "Glow");
        AttributeNotOwned: B, deny(1, "Spin");
    }
    attribute_ownership_divestiture_if_wanted {
        ObjectInstanceNotKnown: A, divest_if_wanted(NO_OBJECT, "Spin");
        AttributeNotDefined: A, divest_if_wanted(1, "Glow");
        AttributeNotOwned: B, divest_if_wanted(1, "Spin");
    }
    cancel_negotiated_attribute_ownership_divestiture {
        ObjectInstanceNotKnown: A, cancel_divestiture(NO_OBJECT, "Position");
        AttributeNotDefined: A, cancel_divestiture(1, "Glow");
        AttributeNotOwned: B, cancel_divestiture(1, "Position");
        AttributeDivestitureWasNotRequested: A, cancel_divestiture(1, "Spin");
    }
    cancel_attribute_ownership_acquisition {
        ObjectInstanceNotKnown: B, cancel_acquisition(NO_OBJECT, "Spin");
        AttributeNotDefined: B, cancel_acquisition(1, "Glow");
        AttributeAlreadyOwned: A, cancel_acquisition(1, "Spin");
        AttributeAcquisitionWasNotRequested: B, cancel_acquisition(1, "Position");
    }
    query_attribute_ownership {
        ObjectInstanceNotKnown: B, query(NO_OBJECT, "Spin");
        AttributeNotDefined: B, query(1, "Glow");
    }
    is_attribute_owned_by_federate {
        ObjectInstanceNotKnown: B, is_owner(NO_OBJECT, "Spin");
        AttributeNotDefined: B, is_owner(1, "Glow");
    }
}
