use std::time::Duration;

use bytes::Buf;
use muster_proto::fedpro::frame::{NONE, Type};
use muster_rti_server::Rti;

use super::{client::Client, notation::open, site::Site};
use crate::peer::rti_with;

const INVALID_SESSION: u32 = 1;
const TOO_FEW_FRAMES_KEPT: u32 = 2;

/// The next HLA frame: the number of the call that it answers, or a callback's name.
async fn hear(client: &mut Client) -> String {
    loop {
        match client.next().await.unwrap() {
            (header, _) if header.kind == Type::HeartbeatResponse => {}
            (header, mut it) if header.kind == Type::CallResponse => {
                return it.get_u32().to_string();
            }
            (_, callback) => return open("CallbackRequest", callback).0,
        }
    }
}

/// A name can be reserved once, so a call that ran twice would show in its callback.
#[tokio::test]
async fn at_every_cut_each_call_runs_once_and_each_frame_arrives_once() {
    const BYTES: usize = 3 * 34 + 24 + 30;
    let site = Site::new().await;
    let mut client = site.member("a").await;
    let mut rounds = 0;
    for (sent, read) in (0..=BYTES).flat_map(|sent| (0..=6).map(move |read| (sent, read))) {
        let (mut frames, mut expected) = (Vec::new(), Vec::new());
        let before = client.sequence;
        for step in 0..5 {
            let name = format!("reserveObjectInstanceName {rounds:04}{step}");
            let (kind, payload) = match step {
                1 => (Type::Heartbeat, Vec::new()),
                3 => (Type::CallbackResponse, vec![0, 0, 0, 1, 0x0a, 0]),
                _ => (Type::CallRequest, client.encode(&name)),
            };
            frames.push((kind, client.frame(kind, &payload), client.sequence));
            if kind == Type::CallRequest {
                expected.push(client.sequence.to_string());
                expected.push("objectInstanceNameReservationSucceeded".into());
            }
        }
        let bytes = Vec::from_iter(frames.iter().flat_map(|it| it.1.to_vec()));
        assert_eq!(bytes.len(), BYTES);
        let whole_calls = [34, 34 + 24 + 34, BYTES].iter().filter(|end| **end <= sent).count();
        if read > 2 * whole_calls {
            client.sequence = before;
            continue;
        }
        client.write(&bytes[..sent]).await;
        let mut heard = Vec::new();
        for _ in 0..read {
            heard.push(hear(&mut client).await);
        }

        // Every other time, the old connection still looks open to the server.
        let old = Some(client.switch_to(site.socket().await)).filter(|_| rounds % 2 == 0);
        let (status, received) = client.resume(1).await;
        let kept = || frames.iter().filter(|it| !it.0.is_control());
        assert_eq!(status, 0);
        assert!(received == before || kept().any(|it| it.2 == received), "{received}");
        for (_, frame, _) in kept().filter(|it| it.2 > received) {
            client.write(frame).await;
        }
        while heard.len() < expected.len() {
            heard.push(hear(&mut client).await);
        }
        assert_eq!(heard, expected, "{sent} bytes had been sent and {read} frames read");
        drop(old);
        rounds += 1;
    }
    client.run("getAutoProvideSwitch => false").await;
    assert!(client.unread.is_empty() && rounds > 3 * BYTES);
}

#[tokio::test]
async fn what_happens_meanwhile_is_kept_for_a_federate_that_is_away() {
    let site = Site::new().await;
    let (mut away, mut other) = (site.member("a").await, site.member("b").await);
    away.run("subscribeInteractionClass Note").await;
    away.switch_to(tokio::io::empty());
    site.until(|all| !all[0].connected).await;
    other.run("publishInteractionClass Note\nsendInteraction Note [(Text hello)] _").await;

    away.switch_to(site.socket().await);
    assert_eq!(away.resume(1).await, (0, away.sequence));
    away.run("<- receiveInteraction Note [(Text hello)] _ reliable b _").await;
    site.until(|all| all[0].connected).await;
}

#[tokio::test]
async fn a_guessed_id_is_refused_and_disturbs_no_one() {
    let site = Site::new().await;
    let mut member = site.member("a").await;
    for guess in [0, 1, member.session ^ 1, member.session.wrapping_add(1)] {
        let mut guesser = site.caller().await;
        guesser.session = guess;
        assert_eq!(guesser.resume(NONE).await.0, INVALID_SESSION);
        assert_eq!(guesser.next().await, None);
    }
    member.run("getAutoProvideSwitch => false").await;
}

#[tokio::test]
async fn a_resume_that_would_lose_a_frame_either_way_ends_the_session() {
    let site = Site::new().await;
    for (name, steps_back, calls_lost) in [("a", 2, 0), ("b", 0, 2)] {
        let mut client = site.member(name).await;
        client.run("getAutoProvideSwitch => false").await;
        client.last_received -= steps_back;
        client.switch_to(site.socket().await);
        assert_eq!(client.resume(client.sequence + calls_lost).await.0, TOO_FEW_FRAMES_KEPT);
        site.until(|all| all.is_empty()).await;
    }
}

#[tokio::test]
async fn a_federate_that_does_not_come_back_is_lost_and_its_objects_go() {
    let site = Site::with(Rti::default(), |it| it.grace = Duration::from_millis(20)).await;
    let (mut leaver, mut other) = (site.member("a").await, site.member("b").await);
    other.run("subscribeObjectClassAttributes Item [Load]").await;
    leaver
        .run("publishObjectClassAttributes Item [Load]\nregisterObjectInstance Item => one")
        .await;
    leaver.switch_to(tokio::io::empty());
    other.run("<- discoverObjectInstance one Item * a\n<- removeObjectInstance one _ a").await;

    leaver.switch_to(site.socket().await);
    assert_eq!(leaver.resume(1).await.0, INVALID_SESSION);
}

#[tokio::test]
async fn a_restarted_federate_takes_the_place_of_its_dropped_self_but_not_of_a_live_one() {
    let site = Site::new().await;
    let (mut first, mut second) = (site.member("a").await, site.connected().await);
    let join = "joinFederationExecutionWithName a tester test";
    second.run(&format!("{join} => !FederateNameAlreadyInUse")).await;
    first.switch_to(tokio::io::empty());
    site.until(|all| !all[0].connected).await;
    second.run(&format!("{join} => (again HLAfloat64Time)")).await;
}

#[tokio::test]
async fn the_replay_gives_way_to_the_budget_and_the_session_goes_on() {
    let site = Site::with(rti_with(|it| it.budget_bytes = 100_000), |_| {}).await;
    let mut client = site.member("a").await;
    let acknowledged = client.last_received;
    for number in 0..200 {
        client.last_received = acknowledged;
        client.run(&format!("reserveObjectInstanceName {number:01000}")).await;
    }
    client.last_received = acknowledged;
    client.switch_to(site.socket().await);
    assert_eq!(client.resume(1).await.0, TOO_FEW_FRAMES_KEPT);
}

#[tokio::test]
async fn a_federate_that_ends_its_session_while_joined_is_lost_at_once() {
    let site = Site::new().await;
    let mut client = site.member("a").await;
    client.send(Type::TerminateSession, &[]).await;
    assert_eq!(client.next().await.unwrap().0.kind, Type::SessionTerminated);
    site.until(|all| all.is_empty()).await;
}
