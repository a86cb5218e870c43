//! Ranges, switches and the automatic resign directive.

use crate::harness::*;

#[test]
fn get_range_bounds_gives_what_set_range_bounds_set() {
    let mut world = World::new().given(A, [blank_region("X"), set_ranges(1, &[("X", 3..100)])]);
    let range = v1::Range { dimension: dimension("X"), lower: 3, upper: 100 };
    world.call(A, get_range(1, "X")).answers(Outcome::Range(range));
}

#[test]
fn get_dimension_handle_set_lists_each_once() {
    let mut world = World::new().given(A, [blank_region("Y X Y")]);
    let handles = vec![dimension("X"), dimension("Y")];
    world.call(A, get_dimensions(1)).answers(Outcome::Dimensions(v1::Handles { handles }));
}

#[test]
fn get_switch_starts_from_the_model_and_set_switch_is_for_one_federate() {
    for (key, switch) in [
        ("object_class_relevance_advisory", Switch::ObjectClassRelevanceAdvisory),
        ("attribute_relevance_advisory", Switch::AttributeRelevanceAdvisory),
        ("attribute_scope_advisory", Switch::AttributeScopeAdvisory),
        ("interaction_relevance_advisory", Switch::InteractionRelevanceAdvisory),
    ] {
        World::new().call(A, get_switch(switch)).answers(Outcome::Flag(false));
        let mut world =
            World::with_switches(&format!("{key} = true")).given(A, [set_switch(switch, false)]);
        world.call(A, get_switch(switch)).answers(Outcome::Flag(false));
        world.call(B, get_switch(switch)).answers(Outcome::Flag(true));
    }
}

#[test]
fn set_switch_brings_the_relevance_advice_that_is_due() {
    let mut world = World::new()
        .given(A, [publish("Ball", "Spin"), register("Ball"), publish_interaction("Ping")])
        .given(B, [subscribe("Ball", "Spin"), subscribe_interaction("Ping")]);
    world.call(A, set_switch(Switch::ObjectClassRelevanceAdvisory, true)).tells(["a: start Ball"]);
    world
        .call(A, set_switch(Switch::AttributeRelevanceAdvisory, true))
        .tells(["a: turn on #1 Spin"]);
    world
        .call(A, set_switch(Switch::InteractionRelevanceAdvisory, true))
        .tells(["a: turn on Ping"]);
    world.call(A, set_switch(Switch::InteractionRelevanceAdvisory, false)).tells([]);
    world.call(B, unsubscribe_interaction("Ping")).tells([]);
    world
        .call(A, set_switch(Switch::InteractionRelevanceAdvisory, true))
        .tells(["a: turn off Ping"]);
}

#[test]
fn get_automatic_resign_directive_comes_from_the_model_the_join_or_the_setter() {
    let directive = |action: ResignAction| Outcome::ResignAction(action.into());
    let mut world = World::with_switches("automatic_resign_action = 'delete-objects'");
    world.call(A, get_directive()).answers(directive(ResignAction::DeleteObjects));

    let automatic_resign = Some(ResignAction::NoAction.into());
    world.join(v1::JoinFederationExecution { automatic_resign, ..named("d") }).succeeds();
    world.call(D, get_directive()).answers(directive(ResignAction::NoAction));

    world.call(D, set_directive(ResignAction::DeleteObjectsThenDivest)).tells([]);
    world.call(D, get_directive()).answers(directive(ResignAction::DeleteObjectsThenDivest));
}

refusals! {
    World::new().given(A, [blank_region("X")]);
    get_dimension_handle_set {
        InvalidRegion: B, get_dimensions(1);
    }
    get_range_bounds {
        InvalidRegion: A, get_range(1, "X");
        RegionDoesNotContainSpecifiedDimension: A, get_range(1, "Y");
    }
    set_range_bounds {
        InvalidRegion: A, set_ranges(NO_REGION, &[("X", 0..1)]);
        RegionNotCreatedByThisFederate: B, set_ranges(1, &[("X", 0..1)]);
        RegionDoesNotContainSpecifiedDimension: A, set_ranges(1, &[("Y", 0..1)]);
        InvalidRangeBound: A, set_ranges(1, &[("X", 0..101)]);
    }
    get_switch {
        MalformedMessage: A, get_switch(Switch::Unspecified);
    }
    set_switch {
        MalformedMessage: A, set_switch(Switch::Unspecified, true);
    }
    set_automatic_resign_directive {
        InvalidResignAction: A, set_directive(ResignAction::Unspecified);
    }
}
