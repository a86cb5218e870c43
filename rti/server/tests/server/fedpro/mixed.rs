//! A standard federate among native ones, which use our additions.

use std::future::pending;

use muster_rti_server::GrpcListener;
use muster_sdk::{
    AttributeValues, Federate, ObjectHandle,
    fom::{ObjectClassHandle, Source},
};
use serde_json::json;
use tokio::time::timeout;

use super::{
    notation::MODEL,
    site::{PATIENCE, Site},
};

async fn natives<const N: usize>(site: &Site, names: [&str; N]) -> [Federate; N] {
    let listener = GrpcListener::bind("127.0.0.1:0").await.unwrap();
    let (address, mut all) = (listener.address().to_string(), Vec::new());
    tokio::spawn(listener.serve(site.rti.clone(), pending()));
    let model = MODEL.replace("[switches]", "[switches]\ndirect_paths = true");
    for name in names {
        let builder = Federate::builder(name).rti(address.as_str());
        all.push(
            builder.modules([Source::new("model.toml", model.clone())]).join("test").await.unwrap(),
        );
    }
    all.try_into().ok().unwrap()
}

fn item(federate: &Federate) -> ObjectClassHandle {
    federate.model().find_object_class("Item").unwrap()
}

fn values(federate: &Federate, attribute: &str, value: u8) -> AttributeValues {
    AttributeValues::from_json(federate.model(), item(federate), &json!({ attribute: value }))
        .unwrap()
}

async fn register(owner: &mut Federate) -> ObjectHandle {
    owner.publish("Item").await.unwrap();
    owner.register(item(owner), values(owner, "Load", 1)).await.unwrap()
}

#[tokio::test]
async fn it_takes_an_object_that_a_native_federate_hands_over() {
    let site = Site::new().await;
    let [mut native] = natives(&site, ["native"]).await;
    let mut standard = site.member("a").await;
    standard.run(include_str!("scripts/handles.txt")).await;
    standard.run("subscribeObjectClassAttributes Item [Load]").await;
    standard.run("publishObjectClassAttributes Item [Load Colour Place]").await;
    let object = register(&mut native).await;
    let asking = "<- discoverObjectInstance one Item * native
        <- reflectAttributeValues one [(Load #01)] _ reliable native _
        attributeOwnershipAcquisition one [privilege Load Colour Place] please";
    standard.run(asking).await;

    native.hand_over_with(object, "a", values(&native, "Load", 2)).await.unwrap();
    let taking = "<- reflectAttributeValues one [(Load #02)] _ reliable native _
        <- attributeOwnershipAcquisitionNotification one [privilege Load Colour Place] *
        updateAttributeValues one [(Load #03)] _";
    standard.run(taking).await;
}

#[tokio::test]
async fn it_hears_peers_that_talk_directly() {
    let site = Site::new().await;
    let [mut sender, mut peer] = natives(&site, ["sender", "peer"]).await;
    peer.subscribe(("Item", ["Place"])).await.unwrap();
    let object = register(&mut sender).await;
    let until_direct = async {
        while peer.traffic().direct_received == 0 {
            sender.update(object, values(&sender, "Place", 1)).await.unwrap();
            sender.flush().await.unwrap();
            peer.poll();
        }
    };
    timeout(PATIENCE, until_direct).await.unwrap();

    let mut standard = site.member("a").await;
    standard.run(include_str!("scripts/handles.txt")).await;
    standard.run("subscribeObjectClassAttributes Item [Place]").await;
    standard.run("<- discoverObjectInstance one Item * sender").await;
    sender.flush().await.unwrap();
    let mut seen = String::new();
    for place in [2, 3, 4] {
        sender.update(object, values(&sender, "Place", place)).await.unwrap();
        while !seen.contains(&format!("Place #{place:02}")) {
            let (_, update) = standard.callback().await;
            seen = site.names.lock().unwrap().expect(&update, "").unwrap_err();
        }
        assert!(seen.ends_with("bestEffort sender _"), "{seen}");
    }
    assert_eq!(sender.traffic().direct_peers.len(), 1);
}

#[tokio::test]
async fn it_can_destroy_a_native_federates_federation_that_it_leaves_last() {
    let site = Site::new().await;
    let [mut native] = natives(&site, ["native"]).await;
    let mut standard = site.member("a").await;
    native.resign().await.unwrap();
    standard.run("resignFederationExecution NO_ACTION\ndestroyFederationExecution test").await;
    assert!(site.rti.federations(None).await.unwrap().is_empty());
}
