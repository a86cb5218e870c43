//! Data distribution management. Regions are numbered in the order of their creation.

use crate::harness::*;

/// A updates Position of #1 in region 1, X 10..20. B has region 2, X 0..10, and wants it there.
fn neighbours() -> World {
    World::with_switches("attribute_scope_advisory = true")
        .given(
            A,
            [
                publish("Ball", "Position Spin"),
                region_x(10..20),
                register_in("Ball", "Position", &[1]),
            ],
        )
        .given(B, [region_x(0..10), subscribe_in("Ball", "Position", &[2])])
}

/// As `neighbours`, with region 2 moved onto region 1.
fn in_view() -> World {
    neighbours().given(B, [move_x(2, 10..20)])
}

/// Whether an object in one region is discovered through another.
fn meet(class: &str, attribute: &str, update: Ranges, subscription: Ranges) -> bool {
    let mut world = World::new()
        .given(A, [publish(class, attribute), region(update), register_in(class, attribute, &[1])])
        .given(B, [region(subscription)]);
    !world.call(B, subscribe_in(class, attribute, &[2])).deliveries.is_empty()
}

#[test]
fn create_region_gives_a_handle_that_delete_region_retires() {
    let mut world = World::new();
    world.call(A, blank_region("X Y X")).answers(Outcome::Region(1));
    world.call(A, delete_region(1)).tells([]);
    world.call(A, delete_region(1)).fails_with(ExceptionKind::InvalidRegion);
    world.call(A, region_x(0..5)).answers(Outcome::Region(2));
}

#[test]
fn delete_region_works_once_nothing_uses_it() {
    let mut world = in_view().given(
        B,
        [subscribe_interaction_in("Noise", &[2]), unsubscribe_in("Ball", "Position", &[2])],
    );
    world.call(B, delete_region(2)).fails_with(ExceptionKind::RegionInUseForUpdateOrSubscription);
    let mut world =
        world.given(B, [unsubscribe_interaction_in("Noise", &[2])]).given(A, [delete(1)]);
    world.call(B, delete_region(2)).tells([]);
    world.call(A, delete_region(1)).tells([]);
}

#[test]
fn commit_region_modifications_is_when_ranges_take_effect() {
    let mut world = neighbours();
    world.call(B, set_ranges(2, &[("X", 0..11)])).tells([]);
    world.call(A, update(1, "Position")).tells([]);
    world.call(B, commit(&[(2, &[])])).tells(["b: discover #1 as Ball", "b: in scope #1 Position"]);
    world.call(A, update(1, "Position")).tells(["b: reflect #1 Position"]);
    world.call(A, move_x(1, 11..20)).tells(["b: out of scope #1 Position"]);
    world.call(A, update(1, "Position")).tells([]);
    world.call(A, move_x(1, 0..1)).tells(["b: in scope #1 Position"]);
}

#[test]
fn commit_region_modifications_of_two_regions_does_not_flicker() {
    let mut world = in_view().given(B, [region_x(0..10), subscribe_in("Ball", "Position", &[3])]);
    world.call(B, commit(&[(2, &[("X", 20..30)]), (3, &[("X", 10..20)])])).tells([]);
    world.call(A, update(1, "Position")).tells(["b: reflect #1 Position"]);
}

#[test]
fn commit_region_modifications_across_a_border_does_not_flicker() {
    let mut world = in_view().given(A, [region_x(20..30), associate(1, "Position", &[3])]);
    world.call(B, move_x(2, 25..26)).tells([]);
    world.call(B, move_x(2, 0..100)).tells([]);
    world.call(A, update(1, "Position")).tells(["b: reflect #1 Position"]);
}

#[test]
fn a_subscriber_with_many_regions_has_the_scope_of_any_one() {
    let mut world = neighbours()
        .given(B, (50..90).map(|x| region_x(x..x + 1)))
        .given(B, [subscribe_in("Ball", "Position", &Vec::from_iter(3..43))]);
    world.call(A, move_x(1, 89..90)).tells(["b: discover #1 as Ball", "b: in scope #1 Position"]);
    world.call(A, move_x(1, 50..51)).tells([]);
    world.call(B, move_x(3, 49..50)).tells(["b: out of scope #1 Position"]);
}

#[test]
fn commit_region_modifications_moves_all_or_none() {
    let mut world = in_view();
    world
        .call(B, commit(&[(2, &[("X", 50..60)]), (NO_REGION, &[])]))
        .fails_with(ExceptionKind::InvalidRegion);
    world.call(B, commit(&[(2, &[])])).tells([]);
}

#[test]
fn regions_overlap_when_they_share_a_dimension_and_meet_in_all_that_they_share() {
    let meet = |update, subscription| meet("Body", "Position", update, subscription);
    assert!(meet(&[("X", 0..5), ("Y", 0..5)], &[("X", 4..9), ("Y", 4..9)]));
    assert!(!meet(&[("X", 0..5), ("Y", 0..5)], &[("X", 4..9), ("Y", 5..9)]));
    assert!(meet(&[("X", 0..5), ("Y", 0..5)], &[("Y", 4..9)]));
    assert!(!meet(&[("X", 0..5)], &[("Y", 0..5)]));
}

#[test]
fn a_dimension_that_a_region_leaves_out_has_its_default_range() {
    let meet = |update, subscription| meet("Ball", "Position", update, subscription);
    assert!(meet(&[("X", 0..5)], &[("X", 0..5), ("Team", 0..2)]));
    assert!(!meet(&[("X", 0..5)], &[("X", 0..5), ("Team", 1..2)]));
    assert!(meet(&[("X", 0..5)], &[("Team", 0..1)]));
}

#[test]
fn ranges_are_exact_beyond_the_precision_of_floats() {
    let top = i64::MAX as u64;
    assert!(meet("Star", "Glow", &[("Far", top - 2..top)], &[("Far", top - 3..top - 1)]));
    assert!(!meet("Star", "Glow", &[("Far", top - 1..top)], &[("Far", top - 3..top - 1)]));
}

#[test]
fn the_default_region_overlaps_every_other() {
    let mut world = neighbours();
    world
        .call(C, subscribe("Ball", "Position"))
        .tells(["c: discover #1 as Ball", "c: in scope #1 Position"]);
    world
        .call(B, subscribe_in("Ball", "Spin", &[2]))
        .tells(["b: discover #1 as Ball", "b: in scope #1 Spin"]);
}

#[test]
fn register_object_instance_with_regions_is_discovered_only_nearby() {
    let mut world = in_view().given(C, [region_x(50..60), subscribe_in("Ball", "Position", &[3])]);
    world
        .call(A, register_in("Ball", "Position", &[1]))
        .tells(["b: discover #2 as Ball", "b: in scope #2 Position"]);
}

#[test]
fn associate_regions_for_updates_adds_and_unassociate_regions_for_updates_takes_away() {
    let mut world = in_view().given(A, [region_x(50..60)]);
    world.call(A, associate(1, "Position", &[3])).tells([]);
    world.call(A, unassociate(1, "Position", &[1])).tells(["b: out of scope #1 Position"]);
    world.call(A, unassociate(1, "Position", &[3])).tells(["b: in scope #1 Position"]);
}

#[test]
fn associate_regions_for_updates_counts_from_acquisition_until_divestiture() {
    let mut world = in_view()
        .given(C, [subscribe("Ball", "Spin"), publish("Ball", "Position"), region_x(50..60)])
        .given(C, [associate(1, "Position", &[3]), acquire(1, "Position")]);
    world
        .call(A, divest(1, "Position"))
        .tells(["c: acquired #1 Position in epoch 1", "b: out of scope #1 Position"]);
    world.call(A, delete_region(1)).tells([]);
}

#[test]
fn subscribe_object_class_attributes_with_regions_is_a_union_until_the_last_is_unsubscribed() {
    let mut world = in_view().given(B, [region_x(15..30)]);
    world.call(B, subscribe_in("Ball", "Position", &[3])).tells([]);
    world.call(A, update(1, "Position")).tells(["b: reflect #1 Position"]);
    world.call(B, unsubscribe_class("Ball")).tells([]);
    world.call(B, unsubscribe_in("Ball", "Position", &[2])).tells([]);
    world.call(B, unsubscribe_in("Ball", "Position", &[3])).tells(["b: out of scope #1 Position"]);
}

#[test]
fn unsubscribe_object_class_attributes_with_regions_uncovers_a_subscription_of_the_superclass() {
    let mut world = neighbours();
    world.call(B, subscribe("Body", "Position")).tells([]);
    world
        .call(B, unsubscribe_in("Ball", "Position", &[2]))
        .tells(["b: discover #1 as Body", "b: in scope #1 Position"]);
}

#[test]
fn send_interaction_with_regions_reaches_subscribe_interaction_class_with_regions_nearby() {
    let mut world = neighbours()
        .given(A, [publish_interaction("Shout"), region_x(5..15)])
        .given(B, [subscribe_interaction_in("Noise", &[2])])
        .given(C, [subscribe_interaction("Noise")]);
    world.call(A, send_in("Shout", "Volume", &[1])).tells(["c: receive Noise Volume"]);
    world.call(A, send_in("Shout", "Volume", &[1, 3])).tells(["b c: receive Noise Volume"]);
    world.call(A, send("Shout", "")).tells(["b c: receive Noise"]);
    world.call(A, send_in("Shout", "", &[])).tells([]);
    world.call(B, unsubscribe_interaction_in("Noise", &[2])).tells([]);
    world.call(A, send_in("Shout", "", &[3])).tells(["c: receive Noise"]);
}

#[test]
fn request_attribute_value_update_with_regions_asks_only_nearby() {
    let mut world = neighbours().given(B, [region_x(15..16)]);
    world.call(B, request_in("Ball", "Position Spin", &[2])).tells(["a: provide #1 Spin"]);
    world.call(B, request_in("Body", "Position", &[3])).tells(["a: provide #1 Position"]);
}

#[test]
fn regions_of_a_federate_are_limited() {
    let mut world = World::new().given(A, (0..16_384).map(|_| region_x(0..5)));
    world.call(A, region_x(0..5)).fails_with(ExceptionKind::LimitExceeded);
}

#[test]
fn subscriptions_with_regions_are_limited() {
    let all = Vec::from_iter(1..=16_384);
    let mut world = World::new().given(A, all.iter().map(|_| region_x(0..5))).given(
        A,
        [subscribe_in("Body", "Position", &all), subscribe_interaction_in("Noise", &all)],
    );
    world.call(A, subscribe_in("Body", "Colour", &[1])).tells([]);
    world.call(A, subscribe_in("Ball", "Spin", &[1])).fails_with(ExceptionKind::LimitExceeded);
    world.call(A, subscribe_interaction_in("Shout", &[1])).fails_with(ExceptionKind::LimitExceeded);
}

#[test]
fn regions_of_an_object_are_limited() {
    let mut world = World::new()
        .given(A, (0..65).map(|_| region_x(0..5)))
        .given(A, [publish("Ball", "Spin"), register_in("Ball", "Spin", &Vec::from_iter(1..=64))]);
    world.call(A, associate(1, "Spin", &[64])).tells([]);
    world.call(A, associate(1, "Spin", &[65])).fails_with(ExceptionKind::LimitExceeded);
    world
        .call(A, register_in("Ball", "Spin", &Vec::from_iter(1..=65)))
        .fails_with(ExceptionKind::LimitExceeded);
}

#[test]
fn dimensions_of_a_region_are_limited() {
    let rows: String =
        (0..33).map(|n| format!("dimensions.D{n} = {{ upper_bound = 2 }}\n")).collect();
    let mut world = World::empty(merge_modules(None, &[module(&rows)]).unwrap());
    world.join(named("a")).succeeds();
    let create = |count| {
        Service::CreateRegion(v1::CreateRegion {
            dimensions: (1..=count).collect(),
            ranges: Vec::new(),
        })
    };
    world.call(A, create(32)).answers(Outcome::Region(1));
    world.call(A, create(33)).fails_with(ExceptionKind::LimitExceeded);
}

fn register_named_in(name: &str, region: u64) -> Service {
    Service::RegisterObjectInstance(v1::RegisterObjectInstance {
        class: class("Ball"),
        name: Some(name.into()),
        regions: pairs("Spin", &[region]),
        ..Default::default()
    })
}

const OWN: u64 = 1;
const FOREIGN: u64 = 2;
const BLANK: u64 = 3;
const MISFIT: u64 = 4;

refusals! {
    neighbours().given(A, [blank_region("X"), region(&[("Far", 0..1)]), publish_interaction("Noise")])
        .given(A, [reserve("ball"), register_named_in("ball", OWN)]);
    create_region {
        InvalidDimensionHandle: A, blank_region("X ?");
        InvalidRangeBound: A, region_x(0..101);
    }
    commit_region_modifications {
        InvalidRegion: A, commit(&[(BLANK, &[])]);
        RegionNotCreatedByThisFederate: A, move_x(FOREIGN, 0..1);
        RegionDoesNotContainSpecifiedDimension: A, move_x(MISFIT, 0..1);
        InvalidRangeBound: A, move_x(OWN, 5..5);
    }
    delete_region {
        InvalidRegion: A, delete_region(NO_REGION);
        RegionNotCreatedByThisFederate: A, delete_region(FOREIGN);
        RegionInUseForUpdateOrSubscription: A, delete_region(OWN);
    }
    register_object_instance_with_regions {
        ObjectClassNotDefined: A, register_in("?", "Spin", &[OWN]);
        AttributeNotDefined: A, register_in("Ball", "Glow", &[OWN]);
        ObjectClassNotPublished: A, register_in("Body", "Position", &[OWN]);
        AttributeNotPublished: A, register_in("Ball", "Colour", &[OWN]);
        InvalidRegion: A, register_in("Ball", "Spin", &[BLANK]);
        RegionNotCreatedByThisFederate: A, register_in("Ball", "Spin", &[FOREIGN]);
        InvalidRegionContext: A, register_in("Ball", "Spin", &[MISFIT]);
        ObjectInstanceNameNotReserved: A, register_named_in("other", OWN);
        ObjectInstanceNameInUse: A, register_named_in("ball", OWN);
    }
    associate_regions_for_updates {
        ObjectInstanceNotKnown: A, associate(NO_OBJECT, "Spin", &[OWN]);
        AttributeNotDefined: A, associate(1, "Glow", &[OWN]);
        InvalidRegion: A, associate(1, "Spin", &[BLANK]);
        RegionNotCreatedByThisFederate: A, associate(1, "Spin", &[FOREIGN]);
        InvalidRegionContext: A, associate(1, "Spin", &[MISFIT]);
    }
    unassociate_regions_for_updates {
        ObjectInstanceNotKnown: A, unassociate(NO_OBJECT, "Spin", &[OWN]);
        AttributeNotDefined: A, unassociate(1, "Glow", &[OWN]);
        InvalidRegion: A, unassociate(1, "Spin", &[NO_REGION]);
        RegionNotCreatedByThisFederate: A, unassociate(1, "Spin", &[FOREIGN]);
    }
    subscribe_object_class_attributes_with_regions {
        ObjectClassNotDefined: A, subscribe_in("?", "Spin", &[OWN]);
        AttributeNotDefined: A, subscribe_in("Ball", "Glow", &[OWN]);
        InvalidRegion: A, subscribe_in("Ball", "Spin", &[BLANK]);
        RegionNotCreatedByThisFederate: A, subscribe_in("Ball", "Spin", &[FOREIGN]);
        InvalidRegionContext: A, subscribe_in("Ball", "Spin", &[MISFIT]);
        LimitExceeded: A, subscribe_in("Ball", "Spin", &[OWN; 16_385]);
    }
    unsubscribe_object_class_attributes_with_regions {
        ObjectClassNotDefined: A, unsubscribe_in("?", "Spin", &[OWN]);
        AttributeNotDefined: A, unsubscribe_in("Ball", "Glow", &[OWN]);
        InvalidRegion: A, unsubscribe_in("Ball", "Spin", &[NO_REGION]);
        RegionNotCreatedByThisFederate: A, unsubscribe_in("Ball", "Spin", &[FOREIGN]);
    }
    subscribe_interaction_class_with_regions {
        InteractionClassNotDefined: A, subscribe_interaction_in("?", &[OWN]);
        InvalidRegion: A, subscribe_interaction_in("Noise", &[BLANK]);
        RegionNotCreatedByThisFederate: A, subscribe_interaction_in("Noise", &[FOREIGN]);
        InvalidRegionContext: A, subscribe_interaction_in("Noise", &[MISFIT]);
    }
    unsubscribe_interaction_class_with_regions {
        InteractionClassNotDefined: A, unsubscribe_interaction_in("?", &[OWN]);
        InvalidRegion: A, unsubscribe_interaction_in("Noise", &[NO_REGION]);
        RegionNotCreatedByThisFederate: A, unsubscribe_interaction_in("Noise", &[FOREIGN]);
    }
    send_interaction_with_regions {
        InteractionClassNotDefined: A, send_in("?", "", &[OWN]);
        InteractionClassNotPublished: A, send_in("Shout", "", &[OWN]);
        InteractionParameterNotDefined: A, send_in("Noise", "Words", &[OWN]);
        InvalidRegion: A, send_in("Noise", "", &[BLANK]);
        RegionNotCreatedByThisFederate: A, send_in("Noise", "", &[FOREIGN]);
        InvalidRegionContext: A, send_in("Noise", "", &[MISFIT]);
    }
    request_attribute_value_update_with_regions {
        ObjectClassNotDefined: A, request_in("?", "Spin", &[OWN]);
        AttributeNotDefined: A, request_in("Ball", "Glow", &[OWN]);
        InvalidRegion: A, request_in("Ball", "Spin", &[BLANK]);
        RegionNotCreatedByThisFederate: A, request_in("Ball", "Spin", &[FOREIGN]);
        InvalidRegionContext: A, request_in("Ball", "Spin", &[MISFIT]);
    }
}
