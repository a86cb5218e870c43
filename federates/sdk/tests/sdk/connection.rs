//! Finding an RTI, and losing it.

use std::{io::Write, net::TcpListener, thread, time::Duration};

use muster_sdk::{ExceptionKind::*, fom::Source, prelude::*};

use crate::{support::*, *};

fn refusal_at(address: &str) -> Exception {
    player(address, "left").join("tong").wait().unwrap_err()
}

/// The socket is bound, so no one else gets its port, but it does not listen.
fn deaf_socket() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

#[test]
fn when_no_rti_answers_the_error_gives_the_address_and_the_command() {
    let (_socket, address) = deaf_socket();
    let refusal = refusal_at(&address);
    assert_eq!(refusal.kind(), ConnectionFailed);
    assert!(refusal.details().starts_with(&format!("no RTI answers at {address} (")), "{refusal}");
    assert!(refusal.details().ends_with(&format!("`muster rti --listen {address}`")), "{refusal}");
}

#[test]
fn another_kind_of_server_is_no_rti() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        listener.accept().unwrap().0.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
    });
    assert!(refusal_at(&address).details().contains("no RTI answers at"));
}

#[test]
fn what_is_no_address_is_shown_with_an_example() {
    for address in ["", "127.0.0.1", "not one", "127.0.0.1:99999", "127.0.0.1:1/path"] {
        assert!(refusal_at(address).details().contains("or tls://HOST:PORT, such as"), "{address}");
    }
}

#[test]
fn of_several_addresses_the_first_that_answers_is_used() {
    let ((_socket, deaf), server) = (deaf_socket(), Service::rti(|_| {}));
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let rti = Rti::from(format!("{deaf}, {},{}", mute.local_addr().unwrap(), server.address));
    let listing = rti.federations();
    assert_eq!(join(&rti, "left").name(), "left");
    listing.wait().unwrap();
}

#[test]
fn a_frame_loop_is_told_when_its_link_cannot_be_resumed() {
    let (first, stranger) = (Service::rti(|_| {}), Service::rti(|_| {}));
    let addresses = format!("{},{}", first.address, stranger.address);
    let mut left = player(addresses, "left").grace(PATIENCE).join("tong").wait().unwrap();
    drop(first);
    let lost =
        |event| if let Event::ConnectionLost { reason, .. } = event { Some(reason) } else { None };
    let reason = frames(|| left.poll().into_iter().find_map(lost));
    assert!(
        reason.to_string().starts_with("NotConnected: the link could not be resumed"),
        "{reason}"
    );
}

#[test]
fn the_sdk_tries_to_resume_only_for_the_grace_that_the_server_granted() {
    let server = Service::rti(|limits| limits.grace = Duration::from_millis(1));
    let mut left =
        player(&server.address, "left").grace(PATIENCE * 10).join("tong").wait().unwrap();
    drop(server);
    assert_eq!(left.wait_for(PATIENCE).unwrap_err().kind(), NotConnected);
}

#[tokio::test]
async fn calls_leave_from_a_task_that_never_yields() {
    // No heartbeat may come to the rescue.
    let server = Service::rti(|limits| limits.silence = PATIENCE * 10);
    let mut left = join(&server.address, "left");
    for _ in 0..300 {
        let mut call = left.flush();
        frames(|| call.try_take()).unwrap();
    }
}

#[test]
fn federations_are_created_listed_and_destroyed_alike_near_and_far() {
    let server = Service::rti(|_| {});
    for rti in [Rti::at(&server.address), Rti::embedded()] {
        let missing = player(&rti, "left").existing_only().join("tong").wait().unwrap_err();
        assert_eq!(missing.kind(), FederationExecutionDoesNotExist);
        rti.create_federation("tong", &[Source::new("empty.toml", "name = 'Empty'")])
            .wait()
            .unwrap();
        let mut left = player(&rti, "left").federate_type("player").join("tong").wait().unwrap();
        left.publish(Ball::ALL);
        left.register(Ball::default()).wait().unwrap();
        assert_eq!(
            player(&rti, "left").join("tong").wait().unwrap_err().kind(),
            FederateNameAlreadyInUse
        );

        let listed = &rti.federations().wait().unwrap()[0].federates[0];
        assert_eq!((&*listed.member.federate_type, listed.owned_objects), ("player", 1));
        assert_eq!(
            rti.destroy_federation("tong").wait().unwrap_err().kind(),
            FederatesCurrentlyJoined
        );
        left.resign().wait().unwrap();
        rti.destroy_federation("tong").wait().unwrap();
        assert!(rti.federations().wait().unwrap().is_empty());
    }
}

#[test]
fn when_the_rti_dies_every_pending_call_fails() {
    let server = Service::rti(|limits| limits.silence = PATIENCE * 10);
    let (relay, faults) = Service::relay(&server.address);
    let mut left = join(&*relay.address, "left");
    faults.send_replace(Fault::Freeze);
    let crates: Vec<_> =
        (0..3).map(|number| left.send(Crate { number, load: vec![0; 1 << 20] })).collect();
    let (awaited, dropped) = (left.flush(), left.publish(Ball::ALL).id());
    drop(relay);

    assert_eq!(awaited.wait().unwrap_err().kind(), NotConnected);
    assert_eq!(crates.into_iter().last().unwrap().wait().unwrap_err().kind(), NotConnected);
    assert_eq!(left.flush().wait().unwrap_err().kind(), NotConnected);
    assert!(
        left.poll().iter().any(|it| matches!(it, Event::Refused { call, .. } if *call == dropped))
    );
    assert!(matches!(left.poll()[..], [Event::ConnectionLost { .. }]));
    assert!(left.poll().is_empty());
}

#[test]
fn heartbeats_keep_an_idle_author_joined_and_find_a_frozen_link() {
    // The healthy link has to meet this too, on an I/O thread that all tests share.
    let server = Service::rti(|limits| limits.silence = Duration::from_secs(5));
    let (relay, faults) = Service::relay(&server.address);
    let mut idle = join(&*server.address, "idle");
    let mut frozen = join(&*relay.address, "frozen");
    faults.send_replace(Fault::Freeze);

    let reason = std::iter::repeat_with(|| frozen.wait()).find_map(Result::err).unwrap();
    assert_eq!(reason.details(), "the RTI was silent for 5s");
    let left = await_event!(idle, Event::FederateLeft { name, lost: Some(why), .. } => (name, why));
    assert_eq!(left, ("frozen".into(), "the RTI heard nothing from \"frozen\" for 5s".into()));
    idle.flush().wait().unwrap();
}

#[test]
fn the_sdk_works_with_a_general_grpc_server() {
    let server = Service::rti(|_| {});
    // Without the setting that promises a sole link, tonic serves the connection.
    let (relay, _faults) = Service::relay_changing(&server.address, |start| start[34] ^= 1);
    let (mut left, mut right) = (join(&*relay.address, "left"), join(&*relay.address, "right"));
    right.subscribe_interaction(Crate::CLASS).wait().unwrap();
    left.publish_interaction(Crate::CLASS).wait().unwrap();
    for size in [0, 16_384, 70_000, 9 << 20] {
        let sent = Crate { number: 1, load: (0..size).map(|at| (at % 251) as u8).collect() };
        left.send(sent.clone()).wait().unwrap();
        assert!(
            await_event!(right, Event::Received { interaction: TongInteraction::Crate(it), .. } => it)
                == sent
        );
    }
    left.resign().wait().unwrap();
    drop(right);
    let rti = Rti::at(&server.address);
    frames(|| rti.federations().wait().unwrap().is_empty().then_some(()));
}
