//! Federates that send more than others read.

use std::thread;

use muster_sdk::{ExceptionKind::*, Role, prelude::*};

use crate::{support::*, *};

fn trading(mut federate: Federate<Tong>) -> Federate<Tong> {
    federate.publish_interaction(Crate::CLASS);
    federate.subscribe_interaction(Crate::CLASS).wait().unwrap();
    federate
}

fn heavy(number: u32) -> Crate {
    Crate { number, load: vec![0; 100_000] }
}

fn expect_crates(federate: &mut Federate<Tong>, count: u32) {
    for due in 0..count {
        let number = await_event!(*federate, Event::Received { interaction: TongInteraction::Crate(it), .. } => it.number);
        assert_eq!(number, due);
    }
}

#[test]
fn two_that_flood_each_other_without_reading_are_told_so_and_lose_nothing() {
    let server = Service::rti(|limits| limits.stall = PATIENCE);
    let flood = |name| {
        let mut federate = trading(join(&*server.address, name));
        move || {
            let refusal = (0..400)
                .find_map(|number| Some((number, federate.send(heavy(number)).wait().err()?)));
            // Whoever is refused reads, as the error advises, and that frees the other.
            let received = if refusal.is_some() { federate.poll() } else { Vec::new() };
            (federate, refusal, received)
        }
    };
    let floods = [flood("left"), flood("right")].map(thread::spawn).map(|it| it.join().unwrap());
    let sent = floods.each_ref().map(|(_, refusal, _)| refusal.as_ref().map_or(400, |it| it.0));
    assert!(
        floods
            .iter()
            .any(|(_, refusal, _)| refusal.as_ref().is_some_and(|it| it.1.kind() == InboxFull))
    );

    let reading =
        floods.into_iter().zip([sent[1], sent[0]]).map(|((mut federate, _, mut events), due)| {
            thread::spawn(move || {
                let number = |event: &Event<Tong>| match event {
                    Event::Received { interaction: TongInteraction::Crate(it), .. } => {
                        Some(it.number)
                    }
                    _ => None,
                };
                while events.iter().filter_map(number).count() < due as usize {
                    events.push(next(&mut federate));
                }
                assert!(events.iter().filter_map(number).eq(0..due));
                federate
            })
        });
    for mut federate in
        Vec::from_iter(reading).into_iter().map(|it| it.join().unwrap()).collect::<Vec<_>>()
    {
        federate.flush().wait().unwrap();
        assert!(!federate.poll().iter().any(|it| matches!(it, Event::Received { .. })));
    }
}

#[test]
fn calls_that_are_not_awaited_pile_up_to_a_ceiling_and_no_further() {
    let server = Service::rti(|limits| limits.stall = PATIENCE);
    let [mut left, mut right] = ["left", "right"].map(|name| trading(join(&*server.address, name)));
    let refused =
        (0..1000).find_map(|number| Some((number, left.send(heavy(number)).try_take()?.err()?)));
    let (accepted, refusal) = refused.unwrap();
    assert_eq!(refusal.kind(), OutboxFull);
    expect_crates(&mut right, accepted);
}

#[test]
fn an_observer_that_does_not_read_slows_no_one_and_learns_how_much_it_missed() {
    let rti = Rti::embedded();
    let mut observer =
        trading(player(&rti, "observer").role(Role::Observer).join("tong").wait().unwrap());
    let mut left = trading(join(&rti, "left"));
    (0..200).for_each(|number| left.send(heavy(number)).wait().unwrap());
    left.flush().wait().unwrap();

    let (mut received, mut missed) = (0, 0);
    while received + missed < 200 {
        match next(&mut observer) {
            Event::Received { .. } => received += 1,
            Event::InteractionsMissed { count, .. } => missed += count,
            _ => {}
        }
    }
    assert!(received + missed == 200 && received < 20, "{received} received, {missed} missed");
}

#[test]
fn a_participant_that_stops_reading_is_evicted_and_the_sender_goes_on() {
    let server = Service::rti(|limits| limits.stall = std::time::Duration::ZERO);
    let [mut left, mut right] = ["left", "right"].map(|name| trading(join(&*server.address, name)));
    (0..100).for_each(|number| left.send(heavy(number)).wait().unwrap());
    let reason = std::iter::repeat_with(|| right.wait()).find_map(Result::err).unwrap();
    assert_eq!(reason.kind(), Evicted);
}

#[test]
fn the_largest_call_passes_and_a_larger_one_is_refused_before_it_leaves() {
    let server = Service::rti(|_| {});
    let [mut left, mut right] = ["left", "right"].map(|name| trading(join(&*server.address, name)));
    let refusal = left.send(Crate { number: 9, load: vec![0; 16 << 20] }).wait().unwrap_err();
    assert_eq!(refusal.kind(), MessageTooLarge);
    left.send(Crate { number: 0, load: vec![0; (16 << 20) - 100] }).wait().unwrap();
    expect_crates(&mut right, 1);
}
