use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{FederateNameAlreadyInUse, FederateNotExecutionMember},
    v1::{Call, Flow, JoinFederationExecution, Resign, ResignAction, Resume, call::Service},
};
use muster_rti_server::Rti;
use tokio::time::Instant;

use crate::peer::{PLENTY, Peer, harmless, joining, module, observing, rti_with};

fn resumable() -> JoinFederationExecution {
    JoinFederationExecution { grace_millis: 5000, ..joining("roamer") }
}

pub async fn resume(rti: &Rti, secret: &Bytes, acknowledged: u64) -> Result<Peer, Exception> {
    let mut peer = Peer::connect(rti);
    let service = Some(Service::Resume(Resume { secret: secret.clone(), attempt: 0 }));
    let flow = Flow { acknowledged, credit: PLENTY, ..Flow::default() };
    peer.send_batch(Call { number: 0, service }, Some(flow));
    peer.reply(0).await?;
    peer.last_number = peer.flow.acknowledged;
    Ok(peer)
}

#[tokio::test(start_paused = true)]
async fn a_resumed_link_goes_on_after_what_was_acknowledged_and_fences_the_old_connection() {
    let rti = Rti::default();
    let mut old = Peer::subscriber(&rti, resumable()).await;
    let mut feeder = Peer::join(&rti, "feeder").await;
    let object = feeder.register().await;
    feeder.update(object, 100, 1);
    assert_eq!(old.marks().await, [100]);
    let acknowledged = old.flow.through;

    // Some of these are lost in transit, and the rest wait for credit.
    feeder.flood(object, 30).await;
    feeder.settle().await;
    let mut new = resume(&rti, &old.joined.secret, acknowledged).await.unwrap();
    assert_eq!(new.marks().await, Vec::from_iter(0..30));
    assert_eq!((new.last_number, new.flow.through), (old.last_number, acknowledged + 30));

    old.send(harmless());
    while old.next().await.is_some() {}
    new.call(harmless()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_link_waits_for_its_grace_and_no_longer() {
    let rti = Rti::default();
    let mut other = Peer::join(&rti, "other").await;
    let secret = Peer::try_join(&rti, resumable()).await.unwrap().joined.secret;
    let dropped = Instant::now();
    other.settle().await;
    assert!(!rti.federations(None).await.unwrap()[0].federates[1].connected);

    assert!(other.farewell_of_another().await.lost.unwrap().contains("did not resume"));
    assert_eq!(dropped.elapsed().as_secs(), 5);
    let refusal = resume(&rti, &secret, 1).await.err().unwrap();
    assert_eq!(refusal.kind(), FederateNotExecutionMember);
    assert!(refusal.details().contains("did not resume"), "{refusal}");
}

#[tokio::test]
async fn resuming_takes_the_secret_of_a_link_that_asked_for_grace() {
    let rti = Rti::default();
    let _roamer = Peer::try_join(&rti, resumable()).await.unwrap();
    let mut settled = Peer::join(&rti, "settled").await;
    for secret in [Bytes::new(), vec![7; 16].into(), settled.joined.secret.clone()] {
        assert_eq!(
            resume(&rti, &secret, 1).await.err().unwrap().kind(),
            FederateNotExecutionMember
        );
    }
    settled.call(harmless()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_restarted_federate_ends_its_disconnected_self_and_the_federation_lives_on() {
    let rti = Rti::default();
    let mut old = Peer::join_as(&rti, resumable()).await;
    let refusal = Peer::try_join(&rti, resumable()).await.err().unwrap();
    assert_eq!(refusal.kind(), FederateNameAlreadyInUse);
    old.call(harmless()).await.unwrap();
    let former = old.joined.clone();
    old.hang_up().await;

    let mut new = Peer::join_as(&rti, resumable()).await;
    assert_eq!((&new.joined.name, &new.joined.execution_id), (&former.name, &former.execution_id));
    assert_ne!(new.joined.federate, former.federate);
    let refusal = resume(&rti, &former.secret, 1).await.err().unwrap();
    assert_eq!(refusal.kind(), FederateNotExecutionMember);
    assert!(refusal.details().contains("under its name"), "{refusal}");
    new.call(harmless()).await.unwrap();
    assert_eq!(rti.federations(None).await.unwrap()[0].federates.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_others_hear_that_a_replaced_federate_was_lost() {
    let rti = Rti::default();
    let mut other = Peer::join(&rti, "other").await;
    Peer::join_as(&rti, resumable()).await.hang_up().await;
    let _new = Peer::join_as(&rti, resumable()).await;
    assert!(other.farewell_of_another().await.lost.unwrap().contains("under its name"));
}

#[tokio::test(start_paused = true)]
async fn a_join_that_fails_for_another_reason_ends_no_one() {
    let rti = Rti::default();
    let mut old = Peer::join_as(&rti, resumable()).await;
    old.hang_up().await;
    for faulty in [
        JoinFederationExecution { role: 9, ..resumable() },
        JoinFederationExecution { automatic_resign: Some(0), ..resumable() },
        JoinFederationExecution { federate_type: "x".repeat(2000), ..resumable() },
        JoinFederationExecution { modules: vec![module("[objects")], ..resumable() },
    ] {
        assert!(Peer::try_join(&rti, faulty).await.is_err());
    }
    let mut resumed = resume(&rti, &old.joined.secret, 1).await.unwrap();
    resumed.call(harmless()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_observer_that_resumes_is_sent_the_values_that_it_may_have_lost() {
    let rti = Rti::default();
    let request = JoinFederationExecution { grace_millis: 5000, ..observing("roamer") };
    let mut old = Peer::subscriber(&rti, request).await;
    let mut feeder = Peer::join(&rti, "feeder").await;
    let object = feeder.register().await;
    old.settle().await;
    let acknowledged = old.flow.through;
    feeder.update(object, 7, 1);
    assert_eq!(old.marks().await, [7]);
    old.hang_up().await;

    let mut new = resume(&rti, &old.joined.secret, acknowledged).await.unwrap();
    assert_eq!(new.marks().await, [7]);
}

#[tokio::test(start_paused = true)]
async fn a_federate_that_was_evicted_while_away_is_told_why_on_its_return() {
    for (backlog_bytes, budget_bytes, cause) in
        [(50_000, 1 << 30, "kept \"feeder\" from sending"), (1 << 20, 200_000, "budget")]
    {
        let rti = rti_with(|limits| {
            (limits.backlog_bytes, limits.call_window_bytes) = (backlog_bytes, 20_000);
            limits.budget_bytes = budget_bytes;
        });
        let request = JoinFederationExecution { grace_millis: 60_000, ..joining("away") };
        let mut away = Peer::subscriber(&rti, request).await;
        away.hang_up().await;
        let mut feeder = Peer::join(&rti, "feeder").await;
        let object = feeder.register().await;
        feeder.flood(object, 250).await;

        let reason = feeder.farewell_of_another().await.lost.unwrap();
        assert!(reason.contains(cause) && reason.contains("it was disconnected"), "{reason}");
        let refusal = resume(&rti, &away.joined.secret, 1).await.err().unwrap();
        assert_eq!(refusal.details(), format!("the federate was lost: {reason}"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_federate_whose_connection_died_unnoticed_is_not_told_to_read_more_often() {
    let rti =
        rti_with(|limits| (limits.backlog_bytes, limits.call_window_bytes) = (50_000, 20_000));
    let silent = Peer::subscriber(&rti, resumable()).await;
    let mut feeder = Peer::join(&rti, "feeder").await;
    let object = feeder.register().await;
    feeder.flood(object, 250).await;
    feeder.farewell_of_another().await;
    let refusal = resume(&rti, &silent.joined.secret, 1).await.err().unwrap();
    assert!(refusal.details().contains("it had fallen silent"), "{refusal}");
}

#[tokio::test(start_paused = true)]
async fn a_federate_that_missed_the_reply_to_its_resignation_is_told_that_it_has_resigned() {
    let rti = Rti::default();
    let mut old = Peer::join_as(&rti, resumable()).await;
    let resignation = Resign { action: ResignAction::NoAction.into(), follow_model: false };
    old.call(Service::ResignFederationExecution(resignation)).await.unwrap();
    let refusal = resume(&rti, &old.joined.secret, 1).await.err().unwrap();
    assert_eq!(refusal.details(), "the federate has resigned");
}
