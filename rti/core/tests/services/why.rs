//! What federates wait for, and why they do not see an object.

use std::time::Duration;

use crate::{harness::*, time::in_step};

fn waits(world: &World) -> Vec<String> {
    world.federation.waits(world.now).into_iter().map(|wait| wait.text).collect()
}

fn sight(world: &World, object: &str) -> Vec<String> {
    world.federation.sight("b", object, &Default::default()).unwrap()
}

#[test]
fn an_advance_names_the_federate_at_the_root_of_the_wait() {
    let mut world = in_step(1.0)
        .given(C, [regulate(2.0)])
        .given(A, [advance(5.0)])
        .given(B, [next_message(f64::MAX)]);
    world.input(Input::Disconnected { federate: C }).succeeds();
    let cause = "c is at time 0 with a lookahead of 2, and has not asked to advance. The connection of c has dropped";
    assert_eq!(
        waits(&world),
        [format!("a waits for time 5: {cause}"), format!("b waits for its next message: {cause}")]
    );
    let wait = world.federation.waits(Duration::from_secs(3)).remove(0);
    assert_eq!((wait.holders, wait.waited_millis), (vec!["c".to_owned()], 3_000));
    world.lose(C).succeeds();
    assert!(waits(&world)[0].starts_with("b waits for its next message: a is at time 5"));
}

#[test]
fn points_saves_and_restores_name_those_who_are_not_done() {
    let world = World::new().given(A, [register_point("go", &[]), achieve("go", false)]);
    assert_eq!(
        waits(&world),
        ["a waits at the synchronization point \"go\" for b and c to achieve it"]
    );
    let world = World::new().given(B, [request_save(None), save_begun(), save_complete(false)]);
    assert_eq!(waits(&world), ["b waits for the save \"s\": it has not been completed by a and c"]);
    let world = in_step(1.0).given(C, [request_save(Some(3.0))]);
    assert_eq!(waits(&world), ["c waits for the save \"s\", until a and b can pass time 3"]);
    let mut world = World::new();
    let snapshot = world.save();
    assert!(waits(&world).is_empty());
    world.begin_restore(&snapshot).succeeds();
    let world = world.given(A, [restore_complete(false)]).given(B, [restore_complete(false)]);
    assert_eq!(
        waits(&world)[0],
        "a waits for the restore of \"s\": it has not been completed by c"
    );
}

#[test]
fn a_save_or_a_restore_that_no_one_answers_is_explained_too() {
    let mut world = World::new();
    let snapshot = world.save();
    world.join(observer("d")).succeeds();
    let mut world = world.given(D, [request_save(None)]);
    let cause = "for the save \"s\": it has not been completed by a, b and c";
    assert_eq!(waits(&world), [format!("d waits {cause}")]);
    world.lose(D).succeeds();
    assert_eq!(waits(&world), ["a", "b", "c"].map(|it| format!("{it} waits {cause}")));

    let mut world = World::new();
    world.begin_restore(&snapshot).succeeds();
    assert_eq!(
        waits(&world),
        ["a waits for the restore of \"s\": it has not been completed by a, b and c"]
    );
}

#[test]
fn requests_for_ownership_name_the_owner() {
    let declarations = || [publish("Ball", WHOLE), subscribe("Ball", WHOLE)];
    let world = World::native()
        .given(A, [publish("Ball", WHOLE), register("Ball")])
        .given(B, declarations())
        .given(C, declarations());
    let world = world.given(B, [ask_for(1), acquire(1, "Spin")]).given(C, [ask_for(1)]);
    assert_eq!(
        waits(&world),
        [
            "b waits to be handed HLAobject1: a has been asked, and has not answered",
            "c waits to be handed HLAobject1: a has yet to answer an earlier request",
            "b waits to acquire Spin of HLAobject1: it has been neither released nor denied by a",
        ]
    );
    assert!(waits(&world.given(A, [delete(1)])).is_empty());
}

#[test]
fn each_obstacle_to_seeing_an_object_is_named_in_turn() {
    let world = World::new().given(B, [subscribe("Ball", "Secret")]);
    let not_subscribed = "b is not subscribed to a public attribute of HLAobjectRoot.Body.Ball or of any class above it";
    assert_eq!(
        sight(&world, "Ball"),
        ["HLAobjectRoot.Body.Ball is not published by any federate", not_subscribed]
    );
    let world = world
        .given(A, [publish("Ball", "Spin"), region_x(0..5), register_in("Ball", "Spin", &[1])]);
    assert_eq!(sight(&world, "HLAobject1"), [not_subscribed]);

    let mut world = world.given(B, [region_x(7..9), subscribe_in("Ball", "Spin Speed", &[2])]);
    assert_eq!(
        sight(&world, "Body"),
        [
            "b sees 0 of the 1 instances of HLAobjectRoot.Body",
            "Speed of HLAobject1 has no owner: it was not published by the registering federate, or has been divested",
            "the regions are apart: Spin of HLAobject1 is updated in [X 0..5], and b subscribes in [X 7..9]",
        ]
    );
    world.input(Input::SwitchClass { class: "Body".into(), on: false }).succeeds();
    assert_eq!(
        sight(&world, "HLAobject1"),
        ["HLAobjectRoot.Body.Ball is switched off by an operator"]
    );
    world.input(Input::SwitchClass { class: "Body".into(), on: true }).succeeds();

    let world = world
        .given(A, [update(1, "Spin")])
        .given(B, [unsubscribe_in("Ball", "Speed", &[2]), move_x(2, 0..9)]);
    assert_eq!(
        sight(&world, "HLAobject1"),
        [
            "b is sent the updates of Spin of HLAobject1",
            "none has reached it since it subscribed; ask for current values when subscribing",
        ]
    );
}

#[test]
fn each_obstacle_to_receiving_an_interaction_is_named_in_turn() {
    let noise = "HLAinteractionRoot.Noise";
    let world = World::new();
    assert_eq!(
        sight(&world, "Noise"),
        [
            format!("{noise} is not published by any other federate"),
            format!("b is not subscribed to {noise} or to any class above it"),
        ]
    );
    let mut world = world
        .given(A, [publish_interaction("Noise"), send("Noise", "")])
        .given(B, [region_x(7..9), subscribe_interaction_in("Noise", &[1]), constrain()])
        .given(A, [send("Noise", "")]);
    assert_eq!(
        sight(&world, "Noise"),
        [
            &format!("b is sent {noise} by a"),
            "what is sent in regions has to overlap [X 7..9]",
            "1 message(s) wait for b to advance its time",
        ]
    );
    world.input(Input::SwitchClass { class: "Noise".into(), on: false }).succeeds();
    assert_eq!(sight(&world, "Noise"), [format!("{noise} is switched off by an operator")]);
}

#[test]
fn an_unknown_name_is_answered_with_what_there_is() {
    let federation = World::new().federation;
    assert!(
        federation
            .sight("z", "Ball", &Default::default())
            .unwrap_err()
            .details()
            .ends_with("it has a, b and c")
    );
    assert!(
        federation.sight("a", "Bal", &Default::default()).unwrap_err().details().contains("Ball")
    );
}
