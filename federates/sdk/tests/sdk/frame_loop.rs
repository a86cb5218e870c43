//! Calls that are never awaited, with no async runtime anywhere.

use muster_sdk::{Answer, ExceptionKind::*, prelude::*};

use crate::{support::*, *};

#[test]
fn outcomes_arrive_as_events_in_the_order_of_their_calls() {
    let mut joining = player(Rti::embedded(), "left").join("tong");
    let mut left = frames(|| joining.try_take()).unwrap();
    assert!(joining.try_take().is_none());

    let early = left.register(Ball::default()).id();
    let publish = left.publish(Ball::ALL).id();
    let register = left.register(Ball::default()).id();
    let mut outcomes = Vec::new();
    frames(|| {
        outcomes.extend(left.poll().into_iter().filter_map(|event| match event {
            Event::Answered { call, answer, .. } => Some((call, Ok(answer))),
            Event::Refused { call, exception, .. } => Some((call, Err(exception.kind()))),
            _ => None,
        }));
        (outcomes.len() == 3).then_some(())
    });
    assert_eq!(outcomes[..2], [(early, Err(ObjectClassNotPublished)), (publish, Ok(Answer::Done))]);
    assert!(matches!(outcomes[2], (call, Ok(Answer::Object(_))) if call == register));
}

#[test]
fn an_outcome_that_is_taken_is_no_event() {
    let mut left = join(Rti::embedded(), "left");
    let mut call = left.create_region([("Depth", 1..2)]);
    frames(|| call.try_take()).unwrap();
    drop(call);
    left.flush().wait().unwrap();
    assert!(left.poll().is_empty());
}

#[test]
fn an_outcome_dropped_late_still_comes_before_what_its_call_caused() {
    let mut left = join(Rti::embedded(), "left");
    let call = left.reserve_name("ball");
    left.flush().wait().unwrap();
    drop(call);
    assert!(matches!(left.poll()[..], [Event::Answered { .. }, Event::NamesReserved { .. }]));
}

#[test]
fn a_call_that_never_left_and_a_refused_update_are_events_with_their_ids() {
    let mut left = join(Rti::embedded(), "left");
    let misspelt = left.create_region([("Dept", 1..2)]).id();
    let (call, refusal) =
        await_event!(left, Event::Refused { call, exception, .. } => (call, exception));
    assert!(call == misspelt && refusal.details().contains("Depth"), "{refusal}");

    let stray = left.update(ObjectHandle::from_raw(9), Ball::default()).id();
    let refusal =
        await_event!(left, Event::Refused { call, exception, .. } => (call, exception.kind()));
    assert_eq!(refusal, (stray, ObjectInstanceNotKnown));
}

#[tokio::test]
async fn a_federate_can_be_awaited_and_moved_between_tasks() {
    let rti = Rti::embedded();
    let mut right = player(&rti, "right").join("tong").await.unwrap();
    right.subscribe_interaction(Point::CLASS).await.unwrap();
    let listening = tokio::spawn(async move {
        loop {
            if let Event::Received { interaction: TongInteraction::Point(it), .. } =
                right.next().await.unwrap()
            {
                break it.winner;
            }
        }
    });
    let mut left = player(&rti, "left").join("tong").await.unwrap();
    left.publish_interaction(Point::CLASS).await.unwrap();
    left.send(Point { winner: "Zoë".into() }).await.unwrap();
    assert_eq!(listening.await.unwrap(), "Zoë");
}
