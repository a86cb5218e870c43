use serde_json::{Value as Json, json};

use super::fort::{Fort, Way};

const ACT: &str = "POST /api/act\nHost: localhost\nContent-Type: application/json";

async fn look(fort: &Fort, who: &str, view: &str) -> Json {
    let (status, response) =
        fort.http(who, &format!("GET /api/look?federation=test&view={view}"), "").await;
    assert_eq!(status, 200, "{response}");
    serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[tokio::test]
async fn it_takes_an_operator_and_the_metrics_take_any_account() {
    let fort = Fort::new().await;
    let destroy = json!({ "federation": "other", "act": "destroy" }).to_string();
    for (who, page, metrics) in [
        ("", 401, 401),
        ("muster_00", 401, 401),
        ("observer", 403, 200),
        ("ann", 403, 200),
        ("operator", 200, 200),
    ] {
        for (head, body, expected) in [
            ("GET /", "", page),
            ("GET /api/look?view=federations", "", page),
            (ACT, &*destroy, page),
            ("GET /metrics", "", metrics),
        ] {
            let (status, response) = fort.http(who, head, body).await;
            assert_eq!(status, expected, "{who}: {response}");
            assert_eq!(response.contains("www-authenticate: Basic"), status == 401);
            assert!(response.contains("content-security-policy: default-src 'self'"));
        }
    }
}

#[tokio::test]
async fn a_guest_who_may_only_observe_is_asked_to_log_in() {
    let fort = Fort::with(Some(muster_rti_server::Role::Observer), |_| {}).await;
    assert_eq!(fort.http("", "GET /metrics", "").await.0, 200);
    assert_eq!(fort.http("", "GET /", "").await.0, 401);
}

#[tokio::test]
async fn failed_logins_are_throttled() {
    let fort = Fort::new().await;
    let mut attempts = 1;
    while !fort.http("ann:wrong", "GET /", "").await.1.contains("too many logins") {
        attempts += 1;
        assert!(attempts < 20);
    }
    let counted = format!("\nmuster_failed_logins_total {}\n", attempts - 1);
    assert!(attempts > 5 && fort.http("operator", "GET /metrics", "").await.1.contains(&counted));
}

#[tokio::test]
async fn it_checks_host_and_origin() {
    let fort = Fort::new().await;
    for (headers, expected) in [
        ("Host: 127.0.0.1:15180", 200),
        ("Host: [::1]:15180\nOrigin: http://[::1]:15180", 200),
        ("Host: RTI.example", 200),
        ("Host: other.example", 403),
        ("Host: localhost.other.example", 403),
        ("Accept: */*", 403),
        ("Host: localhost\nOrigin: http://other.example", 403),
        ("Host: localhost\nOrigin: http://localhost:8080", 403),
        ("Host: localhost\nOrigin: null", 403),
    ] {
        assert_eq!(
            fort.http("operator", &format!("GET /\n{headers}"), "").await.0,
            expected,
            "{headers}"
        );
    }
    let destroy = json!({ "federation": "other", "act": "destroy" }).to_string();
    for head in [
        ACT.replace("application/json", "text/plain"),
        format!("{ACT}\nOrigin: http://other.example"),
    ] {
        assert_eq!(fort.http("operator", &head, &destroy).await.0, 403);
    }
    assert_eq!(fort.site.rti.federations(None).await.unwrap().len(), 2);
    assert_eq!(fort.http("operator", ACT, &"x".repeat(17_000)).await.0, 400);
}

#[tokio::test]
async fn it_shows_a_narrowed_operator_only_what_is_its_own() {
    let fort = Fort::new().await;
    let mut owner = fort.join(Way::Grpc, "operator").await.unwrap();
    for order in ["publish Item", "register Item", "publish Drone", "register Drone"] {
        owner.attempt(order).await.unwrap();
    }
    for (who, count) in [("operator", 2), ("filmer", 1)] {
        for view in ["objects", "flows"] {
            assert_eq!(look(&fort, who, view).await["objects"].as_array().unwrap().len(), count);
        }
    }
    assert_eq!(
        look(&fort, "tenant", "federations").await["federations"].as_array().unwrap().len(),
        1
    );
    assert_eq!(fort.http("tenant", "GET /api/look?federation=other&view=objects", "").await.0, 403);
    assert_eq!(
        fort.http("tenant", ACT, r#"{"federation": "other", "act": "destroy"}"#).await.0,
        403
    );
    assert!(!fort.http("tenant", "GET /metrics", "").await.1.contains("other"));
}

#[tokio::test]
async fn objects_come_in_pages() {
    let fort = Fort::new().await;
    let mut owner = fort.join(Way::Grpc, "operator").await.unwrap();
    for class in ["Item", "Drone"].repeat(15) {
        owner.attempt(&format!("publish {class}")).await.unwrap();
        owner.attempt(&format!("register {class}")).await.unwrap();
    }
    let names = async |query: &str| {
        let page = look(&fort, "operator", &format!("objects&{query}")).await;
        (
            page["objects"].as_array().unwrap().len(),
            page["objects"][0]["name"].clone(),
            page["next"].clone(),
        )
    };
    assert_eq!(names("").await, (25, json!("HLAobject1"), json!("25")));
    assert_eq!(names("after=25").await, (5, json!("HLAobject26"), Json::Null));
    assert_eq!(
        names("class=HLAobjectRoot.Camera.Drone").await,
        (15, json!("HLAobject2"), Json::Null)
    );
    assert_eq!(names("name=HLAobject7").await, (1, json!("HLAobject7"), Json::Null));
}

#[tokio::test]
async fn the_metrics_count_traffic_measure_round_trips_and_quote_names() {
    let fort = Fort::new().await;
    let builder = muster_sdk::Federate::builder("a\"b\\c\nd").rti(fort.rti("ann"));
    let mut federate = builder.join("test").await.unwrap();
    let note = federate.model().find_interaction_class("Note").unwrap();
    federate.publish_interaction(note);
    (0..3)
        .for_each(|_| drop(federate.send(muster_sdk::Interaction::new(note, Default::default()))));
    let mut metrics = String::new();
    for _ in 0..2 {
        // The first brings the ping, and the second follows its answer.
        federate.flush().await.unwrap();
        federate.flush().await.unwrap();
        metrics = fort.http("observer", "GET /metrics", "").await.1;
    }
    let labels = r#"{federation="test",federate="a\"b\\c\nd"}"#;
    for sample in ["sent_messages_total{} 3\n", "connected{} 1\n", "round_trip_seconds{} "] {
        assert!(
            metrics.contains(&format!("\nmuster_federate_{}", sample.replace("{}", labels))),
            "{metrics}"
        );
    }
    assert!(metrics.contains("# TYPE muster_federate_sent_messages_total counter\n"));
}
