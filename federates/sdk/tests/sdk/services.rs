//! Each call reaches its service, and each callback its event. The core's tests have the rules.

use muster_sdk::{ExceptionKind::*, ResignAction, Switch, SyncPointFailure, prelude::*};

use crate::{support::*, *};

fn with_ball() -> (Federate<Tong>, Federate<Tong>, Object<Ball>) {
    let (mut left, mut right) = pair();
    for federate in [&mut left, &mut right] {
        federate.publish(Ball::ALL).wait().unwrap();
        federate.subscribe(Ball::ALL).wait().unwrap();
    }
    let ball = left.register(Ball::default()).wait().unwrap();
    await_event!(right, Event::Discovered { class: TongClass::Ball, .. });
    await_event!(
        right,
        Event::Reflected { update: TongUpdate::Ball(BallUpdate { speed: Some(_), .. }), .. }
    );
    (left, right, ball)
}

#[test]
fn an_object_is_discovered_reflected_and_removed_as_the_subscribed_class() {
    let (mut left, mut right) = pair();
    right.subscribe(Body::ALL).wait().unwrap();
    left.publish(Ball::ALL).wait().unwrap();
    left.reserve_name("ball").wait().unwrap();
    await_event!(left, Event::NamesReserved { succeeded: true, .. });
    let position = Vec2 { x: 1.0, y: 2.0 };
    let named = Registration::new().named("ball");
    let ball = left.register_with(Ball { position, ..Ball::default() }, named).wait().unwrap();
    left.tagged("out").delete(ball).wait().unwrap();

    let seen = await_event!(right, Event::Discovered { object, class, name, producer, .. } => (object, class, name, producer));
    assert_eq!(seen, (ball.handle(), TongClass::Body, "ball".into(), left.handle()));
    let body = await_event!(right, Event::Reflected { update: TongUpdate::Body(body), .. } => body);
    assert_eq!(body.position, Some(position));
    assert_eq!(await_event!(right, Event::Removed { tag, .. } => tag), "out");
}

#[test]
fn an_update_carries_what_is_set_and_not_private() {
    let (mut left, mut right, ball) = with_ball();
    left.update(ball, BallUpdate { speed: Some(9.0), spin: Some(1.0), ..Default::default() });
    let update = await_event!(right, Event::Reflected { update: TongUpdate::Ball(it), .. } if it.speed.is_some() => it);
    assert_eq!(update, BallUpdate { speed: Some(9.0), ..Default::default() });
}

#[test]
fn values_are_requested_by_object_by_class_and_by_region() {
    let (mut left, mut right, ball) = with_ball();
    let region = right.create_region([("Depth", 0..10)]).wait().unwrap();
    right.tagged("1").request_update(ball, Ball::SPEED);
    right.tagged("2").request_class_update(Ball::SPEED);
    right.tagged("3").request_update_within(Ball::SPEED, [region]);
    for due in ["1", "2", "3"] {
        let asked =
            await_event!(left, Event::UpdateRequested { attributes, tag, .. } => (attributes, tag));
        assert_eq!(asked, (left.attributes(Ball::SPEED).unwrap(), due.into()));
    }
}

#[test]
fn a_forgotten_object_is_discovered_again() {
    let (mut left, mut right, ball) = with_ball();
    right.forget(ball).wait().unwrap();
    left.update(ball, Ball { speed: 4.0, ..Ball::default() });
    await_event!(right, Event::Discovered { object, .. } if object == ball);
    await_event!(right, Event::Reflected { update: TongUpdate::Ball(it), .. } if it.speed == Some(4.0));
}

#[test]
fn names_are_reserved_and_released() {
    let (mut left, mut right) = pair();
    left.reserve_names(["a", "b", "c"]).wait().unwrap();
    right.reserve_name("a");
    assert!(!await_event!(right, Event::NamesReserved { succeeded, .. } => succeeded));
    left.release_name("a").wait().unwrap();
    left.release_names(["b"]).wait().unwrap();
    right.reserve_names(["a", "b"]);
    assert_eq!(
        await_event!(right, Event::NamesReserved { names, succeeded: true, .. } => names),
        ["a", "b"]
    );
}

#[test]
fn a_pulled_object_comes_whole_and_its_registrant_then_reflects_it() {
    let (mut left, mut right, ball) = with_ball();
    right.acquire(ball, Ball::ALL);
    let wanted = await_event!(left, Event::ReleaseRequested { attributes, .. } => attributes);
    assert_eq!(left.divest_if_wanted(ball, &wanted).wait().unwrap(), wanted);
    assert_eq!(
        await_event!(right, Event::OwnershipAcquired { attributes, .. } => attributes),
        wanted
    );

    right.update(ball, Ball { speed: 7.0, ..Ball::default() });
    await_event!(left, Event::Reflected { update: TongUpdate::Ball(it), .. } if it.speed == Some(7.0));
    left.query_ownership(ball, Ball::SPEED);
    assert_eq!(
        await_event!(left, Event::OwnerReported { owner, .. } => owner),
        Some(right.handle())
    );
    right.delete(ball).wait().unwrap();
}

#[test]
fn an_offer_is_cancelled_or_taken_and_confirmed() {
    let (mut left, mut right, ball) = with_ball();
    left.offer(ball, Ball::SPIN).wait().unwrap();
    left.cancel_offer(ball, Ball::SPIN).wait().unwrap();
    await_event!(right, Event::OwnershipOffered { .. });
    left.offer(ball, Ball::SPEED);
    let offered = await_event!(right, Event::OwnershipOffered { attributes, .. } => attributes);
    right.acquire_if_available(ball, offered);
    let taken = await_event!(left, Event::OfferTaken { attributes, .. } => attributes);
    left.confirm_divestiture(ball, taken).wait().unwrap();
    assert!(right.owns(ball, Ball::SPEED).wait().unwrap());
    assert!(!right.owns(ball, Ball::SPIN).wait().unwrap());
}

#[test]
fn an_acquisition_is_denied_or_cancelled_and_a_divested_attribute_is_unowned() {
    let (mut left, mut right, ball) = with_ball();
    right.acquire(ball, [Ball::SPEED, Ball::SPIN]).wait().unwrap();
    left.tagged("mine").deny_release(ball, Ball::SPEED);
    assert_eq!(await_event!(right, Event::OwnershipUnavailable { tag, .. } => tag), "mine");
    right.cancel_acquisition(ball, Ball::SPIN);
    await_event!(right, Event::AcquisitionCancelled { .. });

    left.divest(ball, Ball::SPIN).wait().unwrap();
    right.query_ownership(ball, Ball::SPIN);
    assert_eq!(await_event!(right, Event::OwnerReported { owner, .. } => owner), None);
}

#[test]
fn regions_bring_an_object_into_scope_and_out_of_it() {
    let (mut left, mut right) = pair();
    right.set_switch(Switch::AttributeScopeAdvisory, true);
    assert!(right.switch(Switch::AttributeScopeAdvisory).wait().unwrap());
    let here = left.create_region([("Depth", 0..10)]).wait().unwrap();
    let sight = right.create_region([("Depth", 50..60)]).wait().unwrap();
    left.publish(Ball::ALL);
    let ball = left.register_with(Ball::default(), Registration::new().within(Ball::ALL, [here]));
    let ball = ball.wait().unwrap();
    right.subscribe_with(Ball::SPEED, Interest::within([sight])).wait().unwrap();
    right.flush().wait().unwrap();
    assert!(!right.poll().iter().any(|it| matches!(it, Event::Discovered { .. })));

    left.move_region(here, [("Depth", 55..56)]);
    await_event!(right, Event::ScopeChanged { in_scope: true, .. });
    right.move_regions([(sight, [("Depth", 0..5)])]);
    await_event!(right, Event::ScopeChanged { in_scope: false, .. });
    left.unassociate_regions(ball, Ball::ALL, [here]);
    await_event!(right, Event::ScopeChanged { in_scope: true, .. });
    left.associate_regions(ball, Ball::SPEED, [here]);
    await_event!(right, Event::ScopeChanged { in_scope: false, .. });

    assert_eq!(right.region_range(sight, "Depth").wait(), Ok(0..5));
    let depth = right.model().find_dimension("Depth").unwrap();
    assert_eq!(right.region_dimensions(sight).wait(), Ok(vec![depth]));
    assert_eq!(
        right.delete_region(sight).wait().unwrap_err().kind(),
        RegionInUseForUpdateOrSubscription
    );
    right.unsubscribe_within(Ball::SPEED, [sight]);
    right.delete_region(sight).wait().unwrap();
}

#[test]
fn an_interaction_reaches_overlapping_regions_until_they_unsubscribe() {
    let (mut left, mut right) = pair();
    let point = |winner: &str| Point { winner: winner.into() };
    let [near, far] =
        [0..10, 90..100].map(|it| left.create_region([("Depth", it)]).wait().unwrap());
    let sight = right.create_region([("Depth", 5..6)]).wait().unwrap();
    left.publish_interaction(Point::CLASS);
    right.subscribe_interaction_with(Point::CLASS, Interest::within([sight])).wait().unwrap();
    left.send_within(point("far"), [far]);
    left.send_within(point("near"), [near]);
    left.flush().wait().unwrap();
    right.unsubscribe_interaction_within(Point::CLASS, [sight]).wait().unwrap();
    left.send(point("late"));
    left.flush().wait().unwrap();

    right.flush().wait().unwrap();
    let received = right.poll().into_iter().filter_map(|event| match event {
        Event::Received { interaction: TongInteraction::Point(it), .. } => Some(it),
        _ => None,
    });
    assert_eq!(Vec::from_iter(received), [point("near")]);
}

#[test]
fn advisories_follow_active_subscriptions() {
    let (mut left, mut right) = pair();
    use Switch::*;
    for switch in
        [ObjectClassRelevanceAdvisory, AttributeRelevanceAdvisory, InteractionRelevanceAdvisory]
    {
        left.set_switch(switch, true);
    }
    left.publish(Ball::ALL);
    left.publish_interaction(Point::CLASS);
    left.register(Ball::default()).wait().unwrap();
    let mut advisories = |right: &mut Federate<Tong>| {
        right.flush().wait().unwrap();
        left.flush().wait().unwrap();
        let wanted = left.poll().into_iter().filter_map(|event| match event {
            Event::RegistrationWanted { wanted, .. }
            | Event::UpdatesWanted { wanted, .. }
            | Event::InteractionsWanted { wanted, .. } => Some(wanted),
            _ => None,
        });
        Vec::from_iter(wanted)
    };

    right.subscribe_with(Ball::SPEED, Interest::everywhere().passive());
    assert_eq!(advisories(&mut right), [false; 0]);
    right.subscribe(Ball::SPEED);
    right.subscribe_interaction(Point::CLASS);
    assert_eq!(advisories(&mut right), [true; 3]);
    right.unsubscribe(Ball::ALL);
    right.unsubscribe_interaction(Point::CLASS);
    assert_eq!(advisories(&mut right), [false; 3]);
}

#[test]
fn unpublishing_takes_the_right_to_register_and_to_send() {
    let (mut left, _right, ball) = with_ball();
    left.unpublish(Ball::SPIN);
    assert!(!left.owns(ball, Ball::SPIN).wait().unwrap());
    left.unpublish(Ball::ALL);
    assert_eq!(left.register(Ball::default()).wait().unwrap_err().kind(), ObjectClassNotPublished);

    left.publish_interaction(Point::CLASS);
    left.unpublish_interaction(Point::CLASS);
    left.send(Point::default());
    assert_eq!(
        await_event!(left, Event::Refused { exception, .. } => exception.kind()),
        InteractionClassNotPublished
    );
}

#[test]
fn the_sdk_achieves_a_sync_point_unless_the_author_takes_that_over() {
    let rti = Rti::embedded();
    let _never_reads = join(&rti, "idle");
    let mut manual = player(&rti, "manual").manual_sync_points().join("tong").wait().unwrap();
    manual.tagged("go").register_sync_point("start");
    await_event!(manual, Event::SyncPointRegistered { failure: None, .. });
    assert_eq!(await_event!(manual, Event::SyncPointAnnounced { tag, .. } => tag), "go");
    manual.register_sync_point_for("start", [manual.handle()]);
    await_event!(
        manual,
        Event::SyncPointRegistered { failure: Some(SyncPointFailure::LabelNotUnique), .. }
    );

    manual.achieve_sync_point("start", false);
    assert_eq!(
        await_event!(manual, Event::Synchronized { failed, .. } => failed),
        [manual.handle()]
    );
}

#[test]
fn a_refused_resignation_can_be_tried_again() {
    let (mut left, mut right, _) = with_ball();
    let refusal = left.resign_with(ResignAction::NoAction).wait().unwrap_err();
    assert_eq!(refusal.kind(), FederateOwnsAttributes);
    left.resign().wait().unwrap();
    await_event!(right, Event::Removed { .. });
    await_event!(right, Event::FederateLeft { lost: None, .. });

    assert_eq!(left.flush().wait().unwrap_err().kind(), FederateNotExecutionMember);
    assert!(!left.poll().iter().any(|it| matches!(it, Event::ConnectionLost { .. })));
}

#[test]
fn a_dropped_federate_is_resigned_by_its_directive_after_its_last_calls() {
    let (mut left, mut right, ball) = with_ball();
    left.set_automatic_resign(ResignAction::UnconditionallyDivestAttributes);
    assert_eq!(left.automatic_resign().wait(), Ok(ResignAction::UnconditionallyDivestAttributes));
    left.update(ball, Ball { speed: 2.0, ..Ball::default() });
    drop(left);
    await_event!(right, Event::Reflected { update: TongUpdate::Ball(it), .. } if it.speed == Some(2.0));
    await_event!(right, Event::OwnershipOffered { .. });
    await_event!(right, Event::FederateLeft { lost: Some(_), .. });
}
