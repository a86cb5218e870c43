//! Links through a save and a restore.

use muster_proto::{
    ExceptionKind::{FederateNameAlreadyInUse, RestoreInProgress, SaveInProgress},
    v1::{call::Service, callback::Kind, reply::Outcome, *},
};
use muster_rti_server::{Limits, Rti};

use crate::{
    peer::{PLENTY, Peer, harmless, rti_with},
    resuming::resume,
    timed::{at, outline, restore, save, timed, timed_observer},
};

fn resumable(name: &str) -> JoinFederationExecution {
    JoinFederationExecution { grace_millis: 5000, ..timed(name) }
}

async fn resign(mut peer: Peer) {
    let action = ResignAction::CancelThenDeleteThenDivest.into();
    let resignation = Service::ResignFederationExecution(Resign { action, follow_model: false });
    peer.call(resignation).await.unwrap();
    assert_eq!(peer.next().await, None);
}

#[tokio::test(start_paused = true)]
async fn a_new_server_restores_federates_that_join_in_another_order() {
    let data = tempfile::tempdir().unwrap();
    let start = || Rti::with_data(Limits::default(), data.path().into()).unwrap();
    let rti = start();
    let (mut reader, mut sender) =
        (Peer::pulsing(&rti, timed("reader")).await, Peer::pulsing(&rti, timed("sender")).await);
    sender.regulate().await;
    reader.constrain().await;
    let object = sender.register().await;
    sender.update_at(2.0, object, 42, 1);
    save(&mut [&mut sender, &mut reader], "noon").await.unwrap();
    let saved_handles = [sender.joined.federate, reader.joined.federate];
    rti.shut_down().await;

    let rti = start();
    let (mut sender, mut reader) =
        (Peer::pulsing(&rti, timed("sender")).await, Peer::pulsing(&rti, timed("reader")).await);
    assert_ne!(sender.joined.federate, saved_handles[0]);
    let places = restore(&mut [&mut sender, &mut reader], "noon").await;
    assert_eq!(Vec::from_iter(places.iter().map(|it| it.federate)), saved_handles);

    sender.update_at(3.0, object, 43, 1);
    sender.advance(3.0);
    reader.advance(3.0);
    let callbacks = reader.until_granted().await;
    assert_eq!(outline(&callbacks), ["42", "43", "TimeAdvanceGrant"]);
    assert_eq!(callbacks.last(), Some(&Kind::TimeAdvanceGrant(at(3.0))));
}

#[tokio::test]
async fn a_save_in_memory_outlasts_its_federation() {
    let rti = Rti::default();
    let mut first = Peer::join_as(&rti, timed("only")).await;
    let object = first.register().await;
    save(&mut [&mut first], "kept").await.unwrap();
    resign(first).await;
    assert_eq!(rti.federations(None).await.unwrap(), []);

    let mut second = Peer::join_as(&rti, timed("only")).await;
    assert!(second.refused_restore("other").await.ends_with(r#"it has "kept""#));
    restore(&mut [&mut second], "kept").await;
    let name = second.call(Service::GetObjectInstanceName(Object { object })).await;
    assert!(matches!(name, Ok(Some(Outcome::Name(_)))), "{name:?}");
}

#[tokio::test]
async fn of_restores_that_are_called_off_only_the_last_is_carried_out() {
    let rti = Rti::default();
    let mut peer = Peer::join_as(&rti, timed("only")).await;
    save(&mut [&mut peer], "wanted").await.unwrap();
    for label in ["a", "b", "c"] {
        peer.request_restore(label);
        peer.send(Service::AbortFederationRestore(Nothing {}));
    }
    peer.request_restore("wanted");
    let callbacks = peer.until(|it| matches!(it, Kind::InitiateFederateRestore(_))).await;
    let failed = outline(&callbacks).into_iter().filter(|it| it.ends_with("Failed"));
    assert_eq!(failed.count(), 3);
}

/// A server on which "one" and "two" were saved, and "two" and "new" have restored that. So each
/// has the handle that the other joined with, and "new" is now called "one".
async fn swapped() -> (Rti, Peer, Peer) {
    let rti = Rti::default();
    let mut one = Peer::join_as(&rti, timed("one")).await;
    let mut two = Peer::join_as(&rti, timed("two")).await;
    save(&mut [&mut one, &mut two], "both").await.unwrap();
    resign(one).await;
    resign(two).await;
    let mut two = Peer::join_as(&rti, resumable("two")).await;
    let mut one = Peer::join_as(&rti, resumable("new")).await;
    let places = restore(&mut [&mut one, &mut two], "both").await;
    assert_eq!((&*places[0].name, places[0].federate), ("one", two.joined.federate));
    (rti, one, two)
}

#[tokio::test(start_paused = true)]
async fn a_link_resumes_after_a_restore_as_the_federate_that_it_has_become() {
    let (rti, mut one, mut two) = swapped().await;
    one.call(one.subscription(None)).await.unwrap();
    one.hang_up().await;
    let status = rti.federations(None).await.unwrap().remove(0).federates.into_iter();
    let connected = status.map(|it| (it.member.unwrap().name, it.connected));
    assert_eq!(Vec::from_iter(connected), [("one".into(), false), ("two".into(), true)]);

    let object = two.register().await;
    two.update(object, 7, 1);
    let mut resumed = resume(&rti, &one.joined.secret, one.flow.through).await.unwrap();
    assert_eq!(resumed.marks().await, [7]);
}

#[tokio::test(start_paused = true)]
async fn a_restart_after_a_restore_goes_by_the_restored_name() {
    let (rti, mut one, mut two) = swapped().await;
    one.hang_up().await;
    let refusal = Peer::try_join(&rti, timed("two")).await.err().unwrap();
    assert_eq!(refusal.kind(), FederateNameAlreadyInUse);
    let _restarted = Peer::join_as(&rti, timed("one")).await;
    assert!(resume(&rti, &one.joined.secret, one.flow.through).await.is_err());
    two.call(harmless()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_restart_fails_the_save_or_restore_that_waits_for_its_former_self() {
    for (is_restore, failure) in [(false, "FederationNotSaved"), (true, "FederationNotRestored")] {
        let rti = Rti::default();
        let mut other = Peer::join_as(&rti, timed("other")).await;
        let mut old = Peer::join_as(&rti, resumable("roamer")).await;
        save(&mut [&mut other, &mut old], "both").await.unwrap();
        old.hang_up().await;
        match is_restore {
            true => other.request_restore("both"),
            false => other.request_save("again"),
        }
        other.arrived().await;

        let faulty = JoinFederationExecution { automatic_resign: Some(0), ..timed("roamer") };
        let refusal = Peer::try_join(&rti, faulty).await.err().unwrap();
        assert_eq!(refusal.kind(), if is_restore { RestoreInProgress } else { SaveInProgress });
        assert_eq!(other.arrived().await, []);

        let _new = Peer::join_as(&rti, timed("roamer")).await;
        assert_eq!(outline(&other.arrived().await), [failure]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_observer_that_restarts_during_a_save_is_refused_and_ends_no_one() {
    let rti = Rti::default();
    let mut other = Peer::join_as(&rti, timed("other")).await;
    let request = JoinFederationExecution { grace_millis: 5000, ..timed_observer("roamer") };
    let mut old = Peer::join_as(&rti, request.clone()).await;
    old.hang_up().await;
    other.request_save("slow");
    other.settle().await;
    assert_eq!(Peer::try_join(&rti, request).await.err().unwrap().kind(), SaveInProgress);
    assert!(resume(&rti, &old.joined.secret, 1).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn no_value_from_before_a_restore_follows_it_even_for_an_observer_far_behind() {
    let rti = rti_with(|limits| limits.backlog_bytes = 1);
    let request = JoinFederationExecution { restore_notices: true, ..timed_observer("observer") };
    let mut observer = Peer::subscriber(&rti, request).await;
    let mut owner = Peer::join_as(&rti, timed("owner")).await;
    let object = owner.register().await;
    owner.update(object, 1, 20_000);
    save(&mut [&mut owner], "early").await.unwrap();
    observer.arrived().await;
    owner.register().await;
    owner.update(object, 2, 1);
    restore(&mut [&mut owner], "early").await;

    observer.grant(PLENTY);
    let callbacks = outline(&observer.arrived().await);
    assert_eq!(callbacks[2..], ["2", "FederationRestored", "ObjectRestored", "1"]);
}

#[tokio::test(start_paused = true)]
async fn an_observer_that_was_not_in_the_save_is_resigned_by_the_restore() {
    let rti = Rti::default();
    let mut owner = Peer::join_as(&rti, timed("owner")).await;
    save(&mut [&mut owner], "alone").await.unwrap();
    let mut observer = Peer::join_as(&rti, timed_observer("late")).await;
    restore(&mut [&mut owner], "alone").await;
    assert_eq!(outline(&observer.arrived().await), ["FederationRestoreBegun", "FederateResigned"]);
    assert_eq!(observer.next().await, None);
    Peer::join_as(&rti, timed_observer("late")).await.call(harmless()).await.unwrap();
}
