use muster_proto::{
    ExceptionKind::{self, *},
    MAX_CALL_BYTES,
    v1::{Call, FomModule, JoinFederationExecution, UpdateAttributeValues, call::Service},
};
use muster_rti_server::Rti;

use crate::peer::{Peer, harmless, joining, module, rti_with};

/// The link ends with this exception, and the other federate is told and goes on.
async fn ends_the_link(kind: ExceptionKind, misdeed: impl FnOnce(&mut Peer)) {
    let rti = rti_with(|limits| limits.call_window_bytes = 1000);
    let (mut other, mut faulty) =
        (Peer::join(&rti, "other").await, Peer::join(&rti, "faulty").await);
    misdeed(&mut faulty);
    assert_eq!(faulty.lost().await.kind(), kind);
    assert_eq!(other.farewell_of_another().await.name, "faulty");
    other.call(harmless()).await.unwrap();
}

#[tokio::test]
async fn bytes_that_are_no_batch_end_the_link() {
    ends_the_link(MalformedMessage, |peer| peer.send_bytes(&b"\x0a\xff\xff"[..])).await;
}

#[tokio::test]
async fn a_call_with_no_readable_number_ends_the_link() {
    ends_the_link(MalformedMessage, |peer| peer.send_bytes(&b"\x0a\x01\x08"[..])).await;
}

#[tokio::test]
async fn a_skipped_repeated_or_missing_number_ends_the_link() {
    for number in [0, 1, 3] {
        let call = Call { number, service: Some(harmless()) };
        ends_the_link(OutOfTurn, |peer| peer.send_batch(call, None)).await;
    }
}

#[tokio::test]
async fn sending_without_credit_ends_the_link() {
    ends_the_link(OutOfTurn, |peer| (0..3).for_each(|_| _ = peer.update(1, 0, 2000))).await;
}

#[tokio::test]
async fn a_faulty_call_in_its_turn_is_refused_and_the_link_goes_on() {
    let mut peer = Peer::join(&Rti::default(), "peer").await;
    // Call 2, whose update is cut short; then call 3, to a service of some later release.
    peer.send_bytes(&b"\x0a\x05\x08\x02\x12\x01\x08\x0a\x05\x08\x03\xfa\x7f\x00"[..]);
    peer.last_number = 3;
    assert_eq!(peer.reply(2).await.unwrap_err().kind(), MalformedMessage);
    assert_eq!(peer.reply(3).await.unwrap_err().kind(), MalformedMessage);

    let again = peer.call(Service::Join(Box::new(joining("again")))).await;
    assert_eq!(again.unwrap_err().kind(), FederateAlreadyExecutionMember);
    let oversized = peer.update(1, 0, MAX_CALL_BYTES);
    assert_eq!(peer.reply(oversized).await.unwrap_err().kind(), MessageTooLarge);
    peer.call(harmless()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_link_must_begin_with_a_join() {
    let rti = Rti::default();
    let mut early = Peer::connect(&rti);
    assert_eq!(early.call(harmless()).await.unwrap_err().kind(), OutOfTurn);
    assert_eq!(early.next().await, None);

    let mut garbled = Peer::connect(&rti);
    garbled.send_bytes(&b"hello"[..]);
    assert_eq!(garbled.lost().await.kind(), MalformedMessage);
    assert_eq!(Peer::connect(&rti).lost().await.kind(), NotConnected);
}

#[tokio::test]
async fn faulty_or_oversized_modules_leave_no_federation_behind() {
    let rti = Rti::default();
    let join = async |modules| {
        Peer::try_join(&rti, JoinFederationExecution { modules, ..joining("a") })
            .await
            .err()
            .unwrap()
    };
    let faulty = join(vec![module("[objects.Item]\nattributes.Load = { typo = 1 }")]).await;
    assert!(faulty.details().contains("test.toml:2:"), "{faulty}");
    let half = FomModule { name: "big.toml".into(), content: vec![b' '; 33 << 20].into() };
    assert_eq!(join(vec![half.clone(), half]).await.kind(), MessageTooLarge);
    assert_eq!(rti.federations(None).await.unwrap(), []);
}

#[tokio::test]
async fn a_list_that_would_swell_in_memory_is_refused_before_and_after_the_join() {
    let rti = Rti::default();
    let values = vec![Default::default(); 300_000];
    let swelling =
        Service::UpdateAttributeValues(UpdateAttributeValues { values, ..Default::default() });
    for mut peer in [Peer::connect(&rti), Peer::join(&rti, "joined").await] {
        assert_eq!(peer.call(swelling.clone()).await.unwrap_err().kind(), MessageTooLarge);
    }
}
