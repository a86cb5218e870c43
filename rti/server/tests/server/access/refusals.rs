//! Through gRPC and through the Federate Protocol. The latter passes a refusal that a service does
//! not declare as `RTIinternalError`, with the name in its details.

use std::time::Duration;

use muster_rti_server::Role;
use muster_sdk::{AttributeValues, Event, Federate};
use serde_json::json;

use super::fort::{Fort, PASSWORD, Visitor, Way};

const WAYS: [Way; 2] = [Way::Grpc, Way::Fedpro];

#[track_caller]
fn assert_refused<T>(outcome: Result<T, String>, name: &str, words: &str) {
    let refusal = outcome.err().unwrap_or_default();
    let told = refusal.trim_start_matches("RTIinternalError: ");
    assert!(
        told.starts_with(name) && told.contains(words),
        "expected {name} with {words:?}, got {refusal:?}"
    );
}

#[tokio::test]
async fn a_token_or_a_password_lets_in_and_nothing_else_does() {
    for way in WAYS {
        let fort = Fort::new().await;
        let as_password = format!("anyone:{}", fort.secret("operator"));
        for who in ["participant", "ann", &format!("ANN:{PASSWORD}"), &as_password] {
            fort.join(way, who).await.unwrap();
        }
        assert_refused(fort.join(way, "").await, "Unauthorized", "wants a token");
        assert_refused(fort.create(way, "", "new").await, "Unauthorized", "wants a token");
        for wrong in ["muster_00", "ann:hunter2", &format!("bob:{PASSWORD}"), "operator:"] {
            assert_refused(fort.join(way, wrong).await, "InvalidCredentials", "is wrong");
        }
    }
}

#[tokio::test]
async fn failed_logins_are_throttled_but_a_right_token_passes() {
    for way in WAYS {
        let fort = Fort::new().await;
        // On a slow machine the first, short waits can pass unseen.
        for attempt in 1.. {
            let refusal = fort.join(way, "ann:wrong").await.err().unwrap();
            if refusal.contains("too many logins") && fort.join(way, "ann").await.is_err() {
                assert!(attempt > 5 && refusal.starts_with("Unauthorized"), "{attempt}: {refusal}");
                break;
            }
            assert!(attempt < 20, "{refusal}");
        }
        fort.join(way, "participant").await.unwrap();
    }
}

#[tokio::test]
async fn a_listener_gives_its_role_to_those_without_credentials() {
    let fort = Fort::with(Some(Role::Observer), |_| {}).await;
    for way in WAYS {
        assert_refused(
            fort.join(way, "").await.unwrap().attempt("publish Item").await,
            "Unauthorized",
            "observer",
        );
        fort.join(way, "participant").await.unwrap().attempt("publish Item").await.unwrap();
        assert_refused(fort.join(way, "muster_00").await, "InvalidCredentials", "");
    }
}

#[tokio::test]
async fn an_observer_sends_only_what_is_open_to_it_and_holds_no_one_up() {
    for way in WAYS {
        let fort = Fort::new().await;
        let mut observer = fort.join(way, "observer").await.unwrap();
        for order in [
            "publish Camera",
            "publish Drone",
            "register Drone",
            "announce Cheer",
            "subscribe Item",
            "listen Note",
        ] {
            observer.attempt(order).await.unwrap();
        }
        let reports = "listen HLAreportServiceInvocation";
        for order in
            ["publish Item", "announce Note", "save", "restore", "point", "reserve", reports]
        {
            assert_refused(observer.attempt(order).await, "Unauthorized", "as an observer");
        }
        assert_refused(fort.join_to(way, "observer", "test", true).await, "Unauthorized", "add to");
        assert_refused(
            fort.create(way, "observer", "new").await,
            "Unauthorized",
            "takes participant",
        );
        assert_refused(
            fort.destroy(way, "observer", "other").await,
            "Unauthorized",
            "takes participant",
        );
        let status = fort.rti("observer").federations().await.unwrap().pop().unwrap();
        let member = &status.federates[0].member;
        assert_eq!(
            (member.role, member.account.as_deref()),
            (muster_sdk::Role::Observer, Some("observer"))
        );
    }
}

async fn native(fort: &Fort, who: &str) -> Federate {
    let Ok(Visitor::Native(federate)) = fort.join(Way::Grpc, who).await else { panic!("{who}") };
    *federate
}

#[tokio::test]
async fn an_observer_gets_no_private_value_even_with_an_object() {
    let fort = Fort::new().await;
    let mut giver = native(&fort, "participant").await;
    let camera = giver.model().find_object_class("Camera").unwrap();
    giver.publish(camera).await.unwrap();
    for (who, expected) in
        [("ann", json!({ "Load": 1, "Plan": 2 })), ("observer", json!({ "Load": 1 }))]
    {
        let mut taker = native(&fort, who).await;
        taker.publish(camera).await.unwrap();
        let values =
            AttributeValues::from_json(giver.model(), camera, &json!({ "Load": 1, "Plan": 2 }));
        let object = giver.register(camera, values.unwrap()).await.unwrap();
        giver.hand_over(object, taker.handle()).await.unwrap();
        let state = loop {
            if let Event::OwnershipAcquired { state, .. } = taker.next().await.unwrap() {
                break state.unwrap();
            }
        };
        assert_eq!(state.to_json(taker.model()).unwrap(), expected);
    }
}

#[tokio::test]
async fn an_observer_cannot_acquire_what_is_not_open() {
    let fort = Fort::new().await;
    let mut owner = fort.join(Way::Grpc, "participant").await.unwrap();
    owner.attempt("publish Item").await.unwrap();
    owner.attempt("register Item").await.unwrap();
    let mut observer = native(&fort, "observer").await;
    let refusal = observer.request_handover("HLAobject1").await.err().unwrap();
    assert_refused(Err::<(), _>(refusal.to_string()), "Unauthorized", "may not publish");

    let Ok(mut standard) = fort.join(Way::Fedpro, "observer").await else { panic!() };
    standard.attempt("subscribe Item").await.unwrap();
    let Visitor::Standard(client) = &mut standard else { panic!() };
    client.run("<- discoverObjectInstance one Item * *").await;
    client.run("attributeOwnershipAcquisition one [Load] _ => !ObjectClassNotPublished").await;
}

#[tokio::test]
async fn only_an_operator_steers_others() {
    let fort = Fort::new().await;
    for way in WAYS {
        let order = "announce HLAmanager.HLAfederate.HLAservice.HLAresignFederationExecution";
        assert_refused(
            fort.join(way, "participant").await.unwrap().attempt(order).await,
            "Unauthorized",
            "may not publish",
        );
        fort.join(way, "operator").await.unwrap().attempt(order).await.unwrap();
    }
    let rti = fort.rti("participant");
    let acts = [
        rti.evict("test", "x"),
        rti.switch_class("test", "Item", false),
        rti.save("test", "x"),
        rti.restore("test", "x"),
        rti.end_federation("test"),
    ];
    for act in acts {
        assert_refused(act.await.map_err(|it| it.to_string()), "Unauthorized", "takes operator");
    }
}

#[tokio::test]
async fn an_account_that_is_narrowed_to_a_federation_learns_of_no_other() {
    let fort = Fort::new().await;
    for way in WAYS {
        fort.join(way, "tenant").await.unwrap();
        for name in ["other", "absent"] {
            assert_refused(
                fort.join_to(way, "tenant", name, false).await,
                "Unauthorized",
                "no access",
            );
            assert_refused(fort.create(way, "tenant", name).await, "Unauthorized", "no access");
            assert_refused(fort.destroy(way, "tenant", name).await, "Unauthorized", "no access");
        }
    }
    let rti = fort.rti("tenant");
    assert_eq!(
        Vec::from_iter(rti.federations().await.unwrap().into_iter().map(|it| it.name)),
        ["test"]
    );
    assert_refused(
        rti.why_waiting(Some("other"), None).await.map_err(|it| it.to_string()),
        "Unauthorized",
        "",
    );
    assert_refused(
        rti.end_federation("other").await.map_err(|it| it.to_string()),
        "Unauthorized",
        "",
    );
    let mut client = fort.connect("tenant").await.unwrap();
    client.run("listFederationExecutions\n<- reportFederationExecutions [(test *)]").await;
    client
        .run("listFederationExecutionMembers other\n<- reportFederationExecutionDoesNotExist other")
        .await;
}

#[tokio::test]
async fn an_account_that_is_narrowed_to_a_class_meets_no_other() {
    for way in WAYS {
        let fort = Fort::new().await;
        let (mut owner, mut filmer) =
            (fort.join(way, "operator").await.unwrap(), fort.join(way, "filmer").await.unwrap());
        for order in
            ["publish Item", "subscribe Item", "publish Camera", "announce Note", "listen Note"]
        {
            assert_refused(filmer.attempt(order).await, "Unauthorized", "filmer may not");
        }
        assert_refused(fort.join_to(way, "filmer", "test", true).await, "Unauthorized", "add to");
        filmer.attempt("publish Drone").await.unwrap();
        filmer.attempt("subscribe Camera").await.unwrap();
        for (class, seen) in [("Camera", 0), ("Drone", 1)] {
            owner.attempt(&format!("publish {class}")).await.unwrap();
            owner.attempt(&format!("register {class}")).await.unwrap();
            assert_eq!(filmer.discoveries().await, seen);
        }
        let anyone = &fort.rti("operator").federations().await.unwrap()[1].federates[0].member.name;
        for (thing, is_told) in
            [("Camera", false), ("HLAobject1", false), ("Note", false), ("Drone", true)]
        {
            assert_eq!(
                fort.rti("filmer").why_unseen(Some("test"), anyone, thing).await.is_ok(),
                is_told,
                "{thing}"
            );
        }
    }
}

#[tokio::test]
async fn a_restore_passes_on_no_class_that_an_account_may_not_have() {
    for (order, is_allowed) in
        [("publish Item", false), ("announce Note", false), ("publish Drone", true)]
    {
        let fort = Fort::new().await;
        let mut saver = fort.join(Way::Grpc, "participant").await.unwrap();
        saver.attempt(order).await.unwrap();
        fort.rti("operator").save("test", "label").await.unwrap();
        let Visitor::Native(mut saver) = saver else { panic!() };
        saver.resign().await.unwrap();
        let _filmer = fort.join(Way::Grpc, "filmer").await.unwrap();
        let outcome = fort.rti("operator").restore("test", "label").await;
        assert_eq!(
            outcome.err().map(|it| it.details().contains("not permitted")),
            (!is_allowed).then_some(true)
        );
    }
}

#[tokio::test]
async fn a_session_does_not_outlast_its_account() {
    let fort = Fort::new().await;
    let mut client = fort.connect("participant").await.unwrap();
    let mut editor = muster_rti_server::AccountsEditor::open(&fort.file, false).unwrap();
    editor.remove("participant").unwrap();
    editor.save().unwrap();
    let refusal = client.refusal(&client.encode("destroyFederationExecution other")).await;
    assert_refused(refusal.map_or(Ok(()), Err), "Unauthorized", "removed or renewed");
}

#[tokio::test]
async fn an_observer_writes_no_reports_to_a_file() {
    let fort = Fort::new().await;
    let Ok(Visitor::Standard(client)) = &mut fort.join(Way::Fedpro, "observer").await else {
        panic!()
    };
    let refusal = client.refusal(&client.encode("setSendServiceReportsToFileSwitch true")).await;
    assert_refused(refusal.map_or(Ok(()), Err), "Unauthorized", "to a file");
}

#[tokio::test]
async fn a_disconnected_federates_place_is_not_another_accounts_to_take() {
    let fort = Fort::new().await;
    let join = "joinFederationExecutionWithName pilot tester test";
    let mut first = fort.connect("participant").await.unwrap();
    first.run(&format!("{join} => (* *)")).await;
    drop(first);
    fort.site.until(|all| !all[0].connected).await;
    fort.connect("ann").await.unwrap().run(&format!("{join} => !FederateNameAlreadyInUse")).await;
    let builder = |who| Federate::builder("pilot").rti(fort.rti(who));
    assert!(builder("observer").join("test").await.is_err());
    assert_eq!(builder("participant").join("test").await.unwrap().account(), Some("participant"));
}

#[tokio::test]
async fn each_limit_is_refused_by_name() {
    for way in WAYS {
        let fort = Fort::with(None, |it| {
            (it.federations, it.federates, it.objects, it.regions) = (2, 1, 1, 1)
        })
        .await;
        let mut only = fort.join(way, "operator").await.unwrap();
        assert_refused(fort.join(way, "operator").await, "LimitExceeded", "at most 1 federates");
        assert_refused(
            fort.create(way, "operator", "third").await,
            "LimitExceeded",
            "at most 2 federations",
        );
        only.attempt("publish Item").await.unwrap();
        for (order, what) in
            [("register Item", "at most 1 objects"), ("region", "at most 1 regions")]
        {
            only.attempt(order).await.unwrap();
            assert_refused(only.attempt(order).await, "LimitExceeded", what);
        }
    }
}

#[tokio::test]
async fn a_connection_too_many_is_told_so_by_each_listener() {
    let fort = Fort::with(None, |it| it.connections = 1).await;
    let _only = fort.join(Way::Fedpro, "operator").await.unwrap();
    for way in WAYS {
        assert_refused(fort.join(way, "operator").await, "LimitExceeded", "at most 1 connections");
        assert_refused(
            fort.create(way, "operator", "new").await,
            "LimitExceeded",
            "at most 1 connections",
        );
    }
    let (status, response) = fort.http("operator", "GET /", "").await;
    assert!(status == 503 && response.contains("at most 1 connections"), "{response}");
}

#[tokio::test]
async fn a_connection_that_never_logs_in_is_closed() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let fort = Fort::with(None, |it| it.silence = Duration::from_millis(50)).await;
    let mut idler = tokio::net::TcpStream::connect(fort.grpc).await.unwrap();
    idler.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").await.unwrap();
    let mut answer = Vec::new();
    let _ = idler.read_to_end(&mut answer).await;
    // A ping that went unanswered would have ended it too, but later.
    assert!(!answer.windows(4).any(|it| it == [0, 0, 8, 6]), "{answer:?}");

    let mut deaf = tokio::net::TcpStream::connect(fort.console).await.unwrap();
    let requests = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1000);
    while deaf.write_all(requests.as_bytes()).await.is_ok() {}
}

#[tokio::test]
async fn a_certificate_has_to_be_trusted() {
    let (fort, other) = (Fort::new().await, Fort::new().await);
    let rti = fort.rti("operator").trusting(other.certificate);
    let outcomes = [
        rti.federations().await.map(drop),
        Federate::builder("").rti(&rti).join("test").await.map(drop),
    ];
    for outcome in outcomes {
        assert_refused(outcome.map_err(|it| it.to_string()), "ConnectionFailed", "is not accepted");
    }
}

#[tokio::test]
async fn a_flood_of_large_messages_passes_through_tls() {
    let fort = Fort::new().await;
    let (mut sender, mut receiver) =
        (native(&fort, "participant").await, native(&fort, "ann").await);
    let note = sender.model().find_interaction_class("Note").unwrap();
    receiver.subscribe_interaction(note).await.unwrap();
    sender.publish_interaction(note).await.unwrap();
    for _ in 0..4 {
        sender
            .tagged(vec![7; 3 << 20])
            .send(muster_sdk::Interaction::new(note, Default::default()));
    }
    let mut bytes = 0;
    while bytes < 12 << 20 {
        if let Event::Received { tag, .. } = receiver.next().await.unwrap() {
            bytes += tag.len();
        }
    }
    assert_eq!(bytes, 12 << 20);
}
