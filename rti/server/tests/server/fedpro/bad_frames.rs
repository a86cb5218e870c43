//! Each fault ends only the connection that it came on.

use std::time::Duration;

use fastrand::Rng;
use muster_proto::fedpro::frame::{NONE, Type, VERSION};
use muster_rti_server::Rti;

use super::site::Site;
use crate::peer::rti_with;

/// Offsets in a header.
const LENGTH: usize = 0;
const SEQUENCE: usize = 4;
const SESSION: usize = 8;
const TYPE: usize = 20;

#[tokio::test]
async fn a_bad_header_ends_the_session_with_the_reason() {
    let site = Site::new().await;
    let mut bystander = site.member("a").await;
    for (number, (offset, value, reason)) in [
        (LENGTH, 23, "shorter than its header"),
        (LENGTH, u32::MAX, "over the limit"),
        (SEQUENCE, NONE, "no valid number"),
        (SEQUENCE, 1, "call 1 came after call 2"),
        (SESSION, 0, "another session"),
        (TYPE, 7, "no frame of type 7"),
        (TYPE, Type::Heartbeat as u32, "cannot have"),
        (TYPE, Type::CallbackRequest as u32, "no place in a session"),
    ]
    .into_iter()
    .enumerate()
    {
        let mut client = site.member(&format!("b{number}")).await;
        let mut frame = client.frame(Type::CallRequest, &client.encode("queryGALT"));
        frame[offset..offset + 4].copy_from_slice(&value.to_be_bytes());
        client.write(&frame).await;
        let told = client.lost().await;
        assert!(told.contains(reason), "{told}");
        site.until(|all| all.len() == 1).await;
    }
    bystander.run("queryGALT => (false _)").await;
}

#[tokio::test]
async fn a_connection_must_begin_with_a_session_and_send_little_until_it_has_connected() {
    let site = Site::new().await;
    let mut abrupt = site.caller().await;
    abrupt.send(Type::Heartbeat, &[]).await;
    assert_eq!(abrupt.next().await, None);

    for (mut client, length) in [(site.caller().await, 33u32), (site.stranger().await, 70_000)] {
        client.write(&length.to_be_bytes()).await;
        assert_eq!(client.next().await, None);
    }
}

#[tokio::test]
async fn another_version_and_one_session_too_many_are_refused_by_status() {
    let site = Site::with(Rti::default(), |it| it.sessions = 1).await;
    assert_eq!(site.caller().await.ask_for_session(VERSION + 1).await, 1);
    let mut only = site.stranger().await;
    assert_eq!(site.caller().await.ask_for_session(VERSION).await, 2);

    only.send(Type::TerminateSession, &[]).await;
    only.next().await.unwrap();
    site.stranger().await;
}

#[tokio::test]
async fn a_silent_connection_is_closed() {
    let site = Site::with(rti_with(|it| it.silence = Duration::from_millis(20)), |_| {}).await;
    let mut halfway = site.caller().await;
    halfway.write(&[0, 0]).await;
    for mut client in [site.caller().await, halfway] {
        assert_eq!(client.next().await, None);
    }
}

#[tokio::test]
async fn a_silent_member_may_resume_and_a_silent_stranger_may_not() {
    let site = Site::with(Rti::default(), |it| it.silence = Duration::from_secs(100)).await;
    let clients = [(site.member("a").await, 0), (site.stranger().await, 1)];
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(101)).await;
    tokio::time::resume();
    for (mut client, status) in clients {
        assert_eq!(client.next().await, None);
        client.switch_to(site.socket().await);
        assert_eq!(client.resume(NONE).await.0, status);
    }
}

#[tokio::test]
async fn a_damaged_call_is_answered_and_the_session_goes_on() {
    let site = Site::new().await;
    let mut client = site.member("a").await;
    client
        .run("publishObjectClassAttributes Item [Load]\nregisterObjectInstance Item => one")
        .await;
    let calls = [
        "updateAttributeValuesWithTime one [(Load heavy)] tag 4",
        "subscribeObjectClassAttributesWithRegions Item [([Load] [#0000000000000001])] true",
        "setRangeBounds #0000000000000001 Lane (1 5)",
        "createFederationExecutionWithMIMAndTime other [first second] third HLAfloat64Time",
    ];
    let (calls, mut random) = (calls.map(|it| client.encode(it)), Rng::with_seed(9));
    let mut unreadable = 0;
    for _ in 0..2000 {
        let mut call = random.choice(&calls).unwrap().clone();
        // Past the key, so that it does not turn into a resignation.
        let place = random.usize(2..call.len());
        match random.bool() {
            true => call[place] = random.u8(..),
            false => call.truncate(place),
        }
        let refusal = client.refusal(&call).await.unwrap_or_default();
        unreadable += usize::from(refusal.starts_with("RTIinternalError: MalformedMessage"));
    }
    assert!((1000..2000).contains(&unreadable), "{unreadable}");
    client.run("isAttributeOwnedByFederate one Load => true").await;
}
