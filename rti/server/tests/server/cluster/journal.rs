//! What a journal holds, and who may go on with it.

use std::{env, fs};

use base64::{Engine, engine::general_purpose::STANDARD};
use muster_proto::v1::{call::Service, operate_request::Act, *};
use muster_rti_server::Limits;
use serde_json::{Value as Json, json};

use super::{
    lasting, marks,
    site::{Site, occurrences, until},
};
use crate::peer::{PLENTY, Peer, harmless};

/// A drained journal in the first format. It is never written again.
const FIRST_FORMAT: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server/cluster/journal-1.json");

#[tokio::test]
#[ignore = "needs nats-server"]
async fn best_effort_calls_are_left_out_and_their_numbers_may_be_skipped_after_a_takeover() {
    let site = Site::new().await;
    let (old, new) = (site.node("old").await, site.node("new").await);
    let mut sender = Peer::join_as(&old.rti, lasting("sender")).await;
    let mut hearer = Peer::join_as(&old.rti, lasting("hearer")).await;
    for class in ["Shout", "Whisper"] {
        sender.declare(class).await;
        hearer.declare(class).await;
    }
    sender.tell(sender.interaction("Shout"), b"for the record".into());
    sender.so_far().await;
    sender.tell(sender.interaction("Whisper"), b"off the record".into());
    for _ in 0..2 {
        hearer.find(|it| matches!(it, callback::Kind::ReceiveInteraction(_)).then_some(())).await;
    }
    let journal = site.journal().await.concat();
    assert!(occurrences(b"for the record", &journal) > 0);
    assert_eq!(occurrences(b"off the record", &journal), 0);

    old.plug(false);
    let mut resumed = new.take(&sender, sender.flow.through).await;
    assert_eq!(resumed.last_number, sender.last_number - 1);
    resumed.last_number = sender.last_number;
    resumed.call(harmless()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn snapshots_keep_it_short_and_nothing_is_too_large_for_it() {
    let (site, mut limits) = (Site::new().await, Limits::default());
    limits.call_window_bytes = 4 << 20;
    let (old, new) = (site.node_with("old", limits).await, site.node("new").await);
    let mut owner = Peer::join_as(&old.rti, lasting("owner")).await;
    let object = owner.register().await;
    for mark in 1..=20 {
        owner.update(object, mark, 1_500_000);
        owner.so_far().await;
    }
    let bytes = async || site.journals().await[0].cached_info().state.bytes;
    until(async || (bytes().await < 14_000_000).then_some(())).await;

    let mut late = Peer::join_as(&new.rti, lasting("late")).await;
    let subscription = late.subscription(Some(Detail { current_values: true, rate: None }));
    late.call(subscription.clone()).await.unwrap();
    assert_eq!(marks(late.so_far().await), [20]);
    old.plug(false);
    until(async || old.rti.federations(None).await.err()).await;
    let mut later = Peer::join_as(&new.rti, lasting("later")).await;
    later.call(subscription).await.unwrap();
    assert_eq!(marks(later.so_far().await), [20]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_newer_format_and_another_cores_inputs_are_refused_and_left_as_they_are() {
    let site = Site::new().await;
    let old = site.node("old").await;
    old.rti.create_federation("test", Vec::new(), TimeType::Float64).await.unwrap();
    old.rti
        .operate(OperateRequest { federation: "test".into(), act: Some(Act::Save("x".into())) })
        .await
        .unwrap();
    let inputs = site.journal().await.pop().unwrap().to_vec();
    old.rti.shut_down().await;

    let version = muster_rti_core::VERSION.as_bytes();
    let (mut foreign, mut newer) = (inputs.clone(), inputs.clone());
    foreign[inputs.windows(version.len()).position(|it| it == version).unwrap()] = b'9';
    newer[..4].copy_from_slice(&2u32.to_be_bytes());
    for (message, cause) in
        [(foreign, "only core 9"), (newer, "is in format 2, and this Muster reads 1")]
    {
        site.append(message.clone()).await;
        let new = site.node("new").await;
        let refusal = new.rti.federations(Some("test")).await.unwrap_err();
        assert!(refusal.details().contains(cause), "{refusal}");
        assert_eq!(site.journal().await.pop().unwrap(), message);
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_save_outlasts_its_federation_and_every_node() {
    let site = Site::new().await;
    let act = |act| OperateRequest { federation: "test".into(), act: Some(act) };
    let old = site.node("old").await;
    old.rti.create_federation("test", lasting("").modules, TimeType::Float64).await.unwrap();
    old.rti.switch_class("test", "Item", false).await.unwrap();
    for _ in 0..3 {
        old.rti.operate(act(Act::Save("before / after".into()))).await.unwrap();
    }
    let objects = site.context.get_stream("OBJ_muster_saves").await.unwrap();
    assert_eq!(objects.cached_info().state.messages, 2, "one chunk, and its description");
    old.rti.destroy_federation("test").await.unwrap();
    old.rti.shut_down().await;

    let new = site.node("new").await;
    new.rti.create_federation("test", lasting("").modules, TimeType::Float64).await.unwrap();
    let refusal = new.rti.operate(act(Act::Restore("other".into()))).await.unwrap_err();
    assert!(refusal.details().contains(r#"it has "before / after""#), "{refusal}");
    new.rti.operate(act(Act::Restore("before / after".into()))).await.unwrap();
    assert_eq!(new.rti.federations(None).await.unwrap()[0].switched_off.len(), 1);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_journal_that_was_drained_in_the_first_format_goes_on() {
    let site = Site::new().await;
    if env::var_os("MUSTER_WRITE_FIXTURE").is_some() {
        fs::write(FIRST_FORMAT, format!("{:#}\n", drained_journal(&Site::new().await).await))
            .unwrap();
    }
    let stored: Json = serde_json::from_slice(&fs::read(FIRST_FORMAT).unwrap()).unwrap();
    let bytes = |it: &Json| STANDARD.decode(it.as_str().unwrap()).unwrap();
    let old = site.node("old").await;
    old.rti.create_federation("test", Vec::new(), TimeType::Float64).await.unwrap();
    old.rti.shut_down().await;
    site.append(bytes(&stored["snapshot"])).await;

    let new = site.node("new").await;
    let mut reader = Peer::connect(&new.rti);
    reader.joined.secret = bytes(&stored["secret"]).into();
    let mut reader = new.take(&reader, stored["acknowledged"].as_u64().unwrap()).await;
    assert_eq!(marks(reader.so_far().await), [2, 3]);
    let status = new.rti.federations(None).await.unwrap().remove(0);
    assert_eq!(Vec::from_iter(status.federates.iter().map(|it| it.owned_objects)), [1, 0]);
}

async fn drained_journal(site: &Site) -> Json {
    let node = site.node("old").await;
    let mut owner = Peer::join_as(&node.rti, lasting("owner")).await;
    let mut reader = Peer::subscriber(&node.rti, lasting("reader")).await;
    let object = owner.populate(1, 4).await[0];
    reader.so_far().await;
    let acknowledged = reader.flow.through;
    reader.send_flow(Flow { acknowledged, credit: PLENTY, ..Flow::default() });
    owner.send_flow(Flow { acknowledged: owner.flow.through, ..Flow::default() });
    (2..=3).for_each(|mark| _ = owner.update(object, mark, 4));
    owner
        .call(Service::RequestFederationSave(Save { label: "open".into(), time: None }))
        .await
        .unwrap();
    node.rti.shut_down().await;
    let snapshot = STANDARD.encode(site.journal().await.pop().unwrap());
    json!({ "secret": STANDARD.encode(&reader.joined.secret), "acknowledged": acknowledged, "snapshot": snapshot })
}
