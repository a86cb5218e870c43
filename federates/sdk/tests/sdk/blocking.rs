//! A thread that keeps blocking comes to read its own socket. Nothing else may change by that.

use std::{thread, time::Duration};

use muster_sdk::prelude::*;

use crate::{
    Crate, Tong, TongInteraction,
    support::{Fault, PATIENCE, Service, await_event, frames, player},
};

/// No heartbeat may come to the rescue, and a second federation is on a second thread.
fn server() -> (Service, Federate<Tong>) {
    let server = Service::rti(|it| (it.silence, it.threads) = (PATIENCE * 10, 2));
    let neighbour = player(&server.address, "neighbour").join("first").wait().unwrap();
    (server, neighbour)
}

fn habitual_waiter(address: &str, name: &str, grace: Duration) -> Federate<Tong> {
    let mut federate = player(address, name).grace(grace).join("tong").wait().unwrap();
    federate.publish_interaction(Crate::CLASS);
    federate.subscribe_interaction(Crate::CLASS);
    make_a_habit(&mut federate);
    federate
}

fn make_a_habit(federate: &mut Federate<Tong>) {
    for _ in 0..100 {
        federate.flush().wait().unwrap();
    }
}

fn number_in(event: Event<Tong>) -> Option<u32> {
    match event {
        Event::Received { interaction: TongInteraction::Crate(it), .. } => Some(it.number),
        _ => None,
    }
}

#[test]
fn waiting_timing_out_and_polling_in_turn_miss_nothing_and_keep_the_order() {
    const ROUNDS: u32 = 1500;
    let (server, _neighbour) = server();
    let federates =
        ["left", "right"].map(|it| habitual_waiter(&server.address, it, Duration::ZERO));
    let play = |mut federate: Federate<Tong>, stride: u32| {
        let mut heard = Vec::new();
        for number in 0..ROUNDS {
            let load = vec![0; if number % 100 == 0 { 300_000 } else { 8 }];
            federate.send(Crate { number, load }).wait().unwrap();
            frames(|| {
                let events = match number / stride % 3 {
                    _ if heard.len() > number as usize => return Some(()),
                    0 => Vec::from_iter(federate.wait_for(PATIENCE).unwrap()),
                    1 => Vec::from_iter(federate.wait_for(Duration::from_micros(50)).unwrap()),
                    _ => federate.poll(),
                };
                heard.extend(events.into_iter().filter_map(number_in));
                None
            });
        }
        federate.flush().wait().unwrap();
        heard
    };
    let mut stride = 0;
    let threads = federates.map(|federate| {
        stride += 1;
        thread::spawn(move || play(federate, stride))
    });
    for thread in threads {
        assert_eq!(thread.join().unwrap(), Vec::from_iter(0..ROUNDS));
    }
}

#[test]
fn two_threads_can_wait_on_one_link() {
    let (server, _neighbour) = server();
    let mut federate = habitual_waiter(&server.address, "left", Duration::ZERO);
    for _ in 0..300 {
        let (one, other) = (federate.flush(), federate.flush());
        let helper = thread::spawn(move || other.wait());
        assert_eq!((one.wait(), helper.join().unwrap()), (Ok(()), Ok(())));
    }
}

#[test]
fn a_waiting_thread_rides_out_broken_connections() {
    let (server, _neighbour) = server();
    let (relay, faults) = Service::relay(&server.address);
    let mut sender = habitual_waiter(&server.address, "left", Duration::ZERO);
    let mut receiver = habitual_waiter(&relay.address, "right", PATIENCE);
    for number in 0..5 {
        faults.send_replace(Fault::Break);
        sender.send(Crate { number, load: Vec::new() });
        let heard = await_event!(receiver, Event::Received { interaction: TongInteraction::Crate(it), .. } => it);
        assert_eq!(heard.number, number);
        make_a_habit(&mut receiver);
    }
    assert_eq!(relay.connections(), 6);
}

#[test]
fn a_waiting_thread_learns_that_the_rti_has_gone() {
    let (server, _neighbour) = server();
    let mut federate = habitual_waiter(&server.address, "left", Duration::ZERO);
    drop(server);
    let lost = frames(|| federate.wait_for(PATIENCE).err());
    assert_eq!(lost.kind(), ExceptionKind::NotConnected);
}
