//! What an operator does to a federation from outside.

use muster_proto::{
    Exception,
    ExceptionKind::{Evicted, NameNotFound, OperationFailed, SaveInProgress},
    v1::{
        Completion, Nothing, OperateRequest, call::Service, callback::Kind, operate_request::Act,
    },
};
use muster_rti_server::Rti;
use tokio::task::JoinHandle;

use crate::peer::{Peer, rti_with};

fn order(rti: &Rti, act: fn(String) -> Act, subject: &str) -> JoinHandle<Result<(), Exception>> {
    let (rti, request) =
        (rti.clone(), OperateRequest { federation: "test".into(), act: Some(act(subject.into())) });
    tokio::spawn(async move { rti.operate(request).await })
}

async fn save(peer: &mut Peer) {
    peer.find(|it| matches!(it, Kind::InitiateFederateSave(_)).then_some(())).await;
    peer.send(Service::FederateSaveBegun(Nothing {}));
    peer.send(Service::FederateSaveComplete(Completion { failed: false }));
}

#[tokio::test]
async fn a_save_and_a_restore_are_answered_when_they_have_ended() {
    let rti = Rti::default();
    let mut peer = Peer::join(&rti, "a").await;
    let saving = order(&rti, Act::Save, "noon");
    save(&mut peer).await;
    saving.await.unwrap().unwrap();
    peer.register().await;

    let missing = order(&rti, Act::Restore, "dusk").await.unwrap().unwrap_err();
    assert!(missing.kind() == OperationFailed && missing.details().contains("dusk"), "{missing}");
    for (failed, objects) in [(true, 1), (false, 0)] {
        let restoring = order(&rti, Act::Restore, "noon");
        peer.find(|it| matches!(it, Kind::InitiateFederateRestore(_)).then_some(())).await;
        peer.send(Service::FederateRestoreComplete(Completion { failed }));
        assert_eq!(restoring.await.unwrap().is_err(), failed);
        assert_eq!(rti.federations(None).await.unwrap()[0].objects, objects);
    }
}

#[tokio::test]
async fn a_save_that_cannot_be_written_says_why() {
    let rti = rti_with(|it| it.snapshot_bytes = 10);
    let mut peer = Peer::join(&rti, "a").await;
    let saving = order(&rti, Act::Save, "noon");
    save(&mut peer).await;
    assert!(saving.await.unwrap().unwrap_err().details().contains(" 10 "));
}

#[tokio::test]
async fn evicting_who_holds_a_save_up_ends_it() {
    let rti = Rti::default();
    let (mut idler, _other) = (Peer::join(&rti, "idler").await, Peer::join(&rti, "other").await);
    let saving = order(&rti, Act::Save, "noon");
    idler.find(|it| matches!(it, Kind::InitiateFederateSave(_)).then_some(())).await;
    assert_eq!(order(&rti, Act::Save, "again").await.unwrap().unwrap_err().kind(), SaveInProgress);
    rti.why(Default::default()).await.unwrap();

    assert_eq!(order(&rti, Act::Evict, "nobody").await.unwrap().unwrap_err().kind(), NameNotFound);
    order(&rti, Act::Evict, "idler").await.unwrap().unwrap();
    assert_eq!(idler.lost().await.kind(), Evicted);
    assert!(saving.await.unwrap().unwrap_err().details().contains("idler"));
}

#[tokio::test]
async fn a_federation_can_be_ended_with_its_federates() {
    let rti = Rti::default();
    let mut peer = Peer::join(&rti, "a").await;
    rti.end_federation("test").await.unwrap();
    assert!(peer.lost().await.details().contains("an operator has destroyed"));
    assert!(rti.federations(None).await.unwrap().is_empty());
}
