//! Models, joining, resigning and being lost.

use ResignAction::*;
use muster_fom::Model;

use crate::harness::*;

/// A owns #1, and Colour of B's #2. It waits for Position of #2.
fn entangled() -> World {
    World::new()
        .given(
            A,
            [publish("Body", "Position Colour"), subscribe("Body", "Position"), register("Body")],
        )
        .given(B, [publish("Body", "Position"), subscribe("Body", "Position"), register("Body")])
        .given(A, [acquire(2, "Position Colour")])
        .given(B, [publish("Body", "Colour")])
}

fn joined(step: Step) -> v1::Joined {
    match step.succeeds() {
        Some(Outcome::Joined(joined)) => *joined,
        other => panic!("{other:?} is no answer to a join"),
    }
}

#[test]
fn merge_modules_names_each_kind_of_fault() {
    let kind = |base, text: &str| merge_modules(base, &[module(text)]).unwrap_err().kind();
    assert_eq!(kind(None, "[objects"), ExceptionKind::ErrorReadingFOM);
    assert_eq!(kind(None, "[objects.Ball]\nextends = 'Nothing'"), ExceptionKind::InvalidFOM);
    let conflicting = "[objects.Body]\nattributes.Position = 'string'";
    assert_eq!(kind(Some(&MODEL), conflicting), ExceptionKind::InconsistentFOM);

    let huge = v1::FomModule {
        name: "huge".into(),
        content: vec![0; muster_fom::MAX_SET_BYTES + 1].into(),
    };
    assert_eq!(merge_modules(None, &[huge]).unwrap_err().kind(), ExceptionKind::MessageTooLarge);
}

#[test]
fn join_gives_a_handle_that_is_never_reused_and_the_model() {
    let mut world = World::new().given(C, [resign(NoAction)]);
    let joined = joined(world.join(named("c")));
    assert_eq!((joined.federate, &*joined.name), (4, "c"));
    assert!(Model::from_json(&joined.model).unwrap().same_as(&MODEL));
}

#[test]
fn join_picks_a_free_name() {
    let mut world = World::new();
    world.join(named("federate-5")).succeeds();
    assert_eq!(joined(world.join(named(""))).name, "federate-5-2");
    assert_eq!(joined(world.join(named(""))).name, "federate-6");
}

#[test]
fn join_and_leave_are_told_only_to_those_who_asked() {
    let mut world = World::new().given(C, [resign(NoAction)]);
    let curious = v1::JoinFederationExecution { member_notices: true, ..named("d") };
    world.join(curious).tells(["d: joined a", "d: joined b"]);
    world.join(named("e")).tells(["d: joined e"]);
    world.call(A, resign(NoAction)).tells(["d: left a: resigned"]);
    world.lose(B).tells(["d: left b: killed"]);
    world.lose(D).tells([]);
}

#[test]
fn join_with_modules_extends_the_model_and_its_objects() {
    let mut world = World::new().given(A, [publish("Body", "Position"), register("Body")]);
    world.join(v1::JoinFederationExecution { model_notices: true, ..named("d") }).tells([]);
    let with_mass = |name| v1::JoinFederationExecution {
        modules: vec![module("[objects.Body]\nattributes.Mass = 'f32'")],
        model_notices: true,
        ..named(name)
    };
    world.join(with_mass("e")).tells(["d: model extended"]);
    let model = Model::from_json(&joined(world.join(with_mass("f"))).model).unwrap();

    let body = model.find_object_class("Body").unwrap();
    let attributes = vec![model.find_attribute(body, "Mass").unwrap().raw()];
    let publication = v1::ClassAttributes { class: body.raw(), attributes };
    world
        .call(A, Service::PublishObjectClassAttributes(publication))
        .tells(["a: offered #1 (added)"]);
}

#[test]
fn join_with_modules_that_add_a_dimension_reroutes() {
    let mut world = World::new()
        .given(
            A,
            [publish("Body", "Position"), region_x(0..5), register_in("Body", "Position", &[1])],
        )
        .given(B, [region(&[("Y", 0..5)]), subscribe_in("Body", "Position", &[2])]);
    let modules = vec![module("[objects.Body]\ndimensions = ['Team']")];
    world
        .join(v1::JoinFederationExecution { modules, ..named("d") })
        .tells(["b: discover #1 as Body"]);
}

#[test]
fn join_with_modules_that_add_a_default_range_reroutes() {
    let mut world = World::with_switches("attribute_scope_advisory = true")
        .given(A, [publish("Body", "Position"), region_x(0..5)])
        .given(A, [register_in("Body", "Position", &[1])])
        .given(B, [region(&[("X", 0..5), ("Y", 5..9)]), subscribe_in("Body", "Position", &[2])]);
    let modules = vec![module("dimensions.Y = { upper_bound = 100, default_range = [0, 5] }")];
    world
        .join(v1::JoinFederationExecution { modules, ..named("d") })
        .tells(["b: out of scope #1 Position"]);
}

#[test]
fn join_that_is_refused_leaves_the_model_alone() {
    let mut world = World::new();
    let request =
        v1::JoinFederationExecution { modules: vec![module("[objects.New]")], ..named("a") };
    world.join(request).fails_with(ExceptionKind::FederateNameAlreadyInUse);
    assert!(world.federation.model().same_as(&MODEL));
}

#[allow(non_snake_case)]
mod join_federation_execution {
    use super::*;

    #[test]
    fn FederateNameAlreadyInUse() {
        World::new().join(named("a")).fails_with(ExceptionKind::FederateNameAlreadyInUse);
    }

    #[test]
    fn FederateAlreadyExecutionMember() {
        let again = Service::Join(Box::new(named("z")));
        World::new().call(A, again).fails_with(ExceptionKind::FederateAlreadyExecutionMember);
    }

    #[test]
    fn InvalidResignAction() {
        let request = v1::JoinFederationExecution { automatic_resign: Some(7), ..named("d") };
        World::new().join(request).fails_with(ExceptionKind::InvalidResignAction);
    }

    #[test]
    fn MalformedMessage() {
        let request = v1::JoinFederationExecution { role: 7, ..named("d") };
        World::new().join(request).fails_with(ExceptionKind::MalformedMessage);
    }

    #[test]
    fn LimitExceeded() {
        let mut world = World::new();
        world.join(named(&"x".repeat(1_025))).fails_with(ExceptionKind::LimitExceeded);
        (3..4_096).for_each(|_| drop(world.join(named("")).succeeds()));
        world.join(named("")).fails_with(ExceptionKind::LimitExceeded);
    }
}

#[test]
fn resign_unconditionally_divesting_offers_everything() {
    let mut world = entangled().given(A, [cancel_acquisition(2, "Position")]);
    world
        .call(A, resign(UnconditionallyDivestAttributes))
        .tells(["b: offered #1 Privilege Position Colour", "b: offered #2 Colour"]);
}

#[test]
fn resign_deleting_objects_removes_them() {
    let mut world = entangled().given(A, [cancel_acquisition(2, "Position")]);
    let details =
        world.call(A, resign(DeleteObjects)).fails_with(ExceptionKind::FederateOwnsAttributes);
    assert!(details.contains("Colour of HLAobject2"), "{details}");
    world.given(A, [divest(2, "Colour")]).call(A, resign(DeleteObjects)).tells(["b: remove #1"]);
}

#[test]
fn resign_deleting_then_divesting_does_both() {
    let mut world = entangled().given(A, [cancel_acquisition(2, "Position")]);
    world.call(A, resign(DeleteObjectsThenDivest)).tells(["b: remove #1", "b: offered #2 Colour"]);
}

#[test]
fn resign_cancelling_withdraws_requests() {
    let mut world = entangled().given(A, [delete(1), divest(2, "Colour")]);
    world.call(A, resign(CancelPendingOwnershipAcquisitions)).tells([]);
    world
        .call(B, divest_if_wanted(2, "Position"))
        .answers(Outcome::Attributes(v1::Handles::default()));
}

#[test]
fn resign_cancelling_deleting_and_divesting_settles_all_who_wait() {
    let mut world = entangled().given(B, [acquire(1, "Colour"), acquire(2, "Colour")]);
    world.call(A, resign(CancelThenDeleteThenDivest)).tells([
        "b: unavailable #1 Colour",
        "b: remove #1",
        "b: acquired #2 Colour in epoch 2",
    ]);
    world.call(A, get_directive()).fails_with(ExceptionKind::FederateNotExecutionMember);
}

#[test]
fn resign_is_refused_for_just_what_its_action_leaves_behind() {
    use ExceptionKind::{FederateOwnsAttributes, OwnershipAcquisitionPending};
    let (owns, awaits) = (Some(FederateOwnsAttributes), Some(OwnershipAcquisitionPending));
    // A is left with only its own object, only an attribute of B's, or only its request.
    let ties = [
        [divest(2, "Colour"), cancel_acquisition(2, "Position")],
        [delete(1), cancel_acquisition(2, "Position")],
        [delete(1), divest(2, "Colour")],
    ];
    for (action, expected) in [
        (UnconditionallyDivestAttributes, [None, None, awaits]),
        (DeleteObjects, [None, owns, awaits]),
        (CancelPendingOwnershipAcquisitions, [owns, owns, None]),
        (DeleteObjectsThenDivest, [None, None, awaits]),
        (CancelThenDeleteThenDivest, [None, None, None]),
        (NoAction, [owns, owns, awaits]),
    ] {
        let refusal = |calls| entangled().given(A, calls).call(A, resign(action)).result.err();
        assert_eq!(ties.clone().map(|it| Some(refusal(it)?.kind())), expected, "{action:?}");
    }
}

#[test]
fn resign_frees_names_and_regions() {
    let mut world = World::new().given(A, [reserve("ball"), region_x(0..5), resign(NoAction)]);
    world.call(B, reserve("ball")).tells(["b: reserved ball"]);
    world.call(B, delete_region(1)).fails_with(ExceptionKind::InvalidRegion);
}

#[test]
fn resign_drops_an_object_that_no_one_else_knows() {
    let mut world = World::new()
        .given(A, [publish("Body", "Position"), reserve("ball"), register_named("Body", "ball")])
        .given(A, [resign(UnconditionallyDivestAttributes)]);
    assert_eq!(world.federation.status().objects, 0);
    world.call(B, reserve("ball")).tells(["b: reserved ball"]);
}

refusals! {
    entangled();
    resign_federation_execution {
        InvalidResignAction: C, resign(Unspecified);
        OwnershipAcquisitionPending: A, resign(DeleteObjectsThenDivest);
        FederateOwnsAttributes: B, resign(NoAction);
    }
    resume {
        OutOfTurn: A, Service::Resume(v1::Resume::default());
    }
}

#[test]
fn a_lost_federate_is_resigned_by_its_directive() {
    entangled().lose(A).tells(["b: remove #1", "b: offered #2 Colour"]);
}

#[test]
fn a_lost_federate_lets_go_even_of_what_its_directive_would_keep() {
    let mut world = entangled().given(A, [set_directive(NoAction)]);
    world.lose(A).tells(["b: offered #1 Privilege Position Colour", "b: offered #2 Colour"]);
    world.lose(A).tells([]);
}

#[test]
fn status_counts_the_objects_that_each_federate_has_a_share_in() {
    let mut world = entangled();
    let status = world.federation.status();
    let owned: Vec<_> = (status.federates.iter())
        .map(|it| (it.member.as_ref().unwrap().name.as_str(), it.owned_objects))
        .collect();
    assert_eq!(
        (&*status.name, status.objects, owned),
        ("tests", 2, vec![("a", 2), ("b", 1), ("c", 0)])
    );

    for federate in [A, B, C] {
        assert!(!world.federation.is_empty());
        world.lose(federate).succeeds();
    }
    assert!(world.federation.is_empty());
}

#[test]
fn a_federation_can_move_to_another_thread() {
    let world = entangled();
    assert_eq!(std::thread::spawn(move || world.federation.status().objects).join().unwrap(), 2);
}
