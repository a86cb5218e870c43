//! Federates and operators at a node that does not host their federation.

use futures_util::{FutureExt, StreamExt};
use muster_proto::{
    ExceptionKind::{Evicted, FederateNameAlreadyInUse, FederatesCurrentlyJoined},
    v1::{JoinFederationExecution, OperateRequest, Role, WhyRequest, operate_request::Act},
};

use super::{
    lasting, marks,
    site::{Site, occurrences, until},
};
use crate::peer::{PLENTY, Peer, harmless};

fn act(act: Act) -> OperateRequest {
    OperateRequest { federation: "test".into(), act: Some(act) }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_update_crosses_to_a_node_once_however_many_subscribe_there() {
    let site = Site::new().await;
    let (host, relay) = (site.node("host").await, site.node("relay").await);
    let mut owner = Peer::join_as(&host.rti, lasting("owner")).await;
    let (object, mut audience) = (owner.register().await, Vec::new());
    for number in 0..20 {
        let role = if number % 2 == 0 { Role::Observer } else { Role::Participant }.into();
        let request = JoinFederationExecution { role, ..lasting(&number.to_string()) };
        audience.push(Peer::subscriber(&relay.rti, request).await);
    }
    let mut letters = site.client.subscribe("muster.node.*").await.unwrap();
    site.client.flush().await.unwrap();

    owner.update(object, 77, 300);
    owner.so_far().await;
    for peer in &mut audience {
        assert_eq!(marks(peer.so_far().await), [77]);
    }
    site.client.flush().await.unwrap();
    let mut crossings = 0;
    while let Some(letter) = tokio::task::unconstrained(letters.next()).now_or_never().flatten() {
        crossings += occurrences(&[77; 300], &letter.payload);
    }
    assert_eq!(crossings, 1);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_slow_reader_at_another_node_slows_its_feeder_and_loses_nothing() {
    let site = Site::new().await;
    let (host, relay) = (site.node("host").await, site.node("relay").await);
    let mut feeder = Peer::join_as(&host.rti, lasting("feeder")).await;
    let mut reader = Peer::subscriber(&relay.rti, lasting("reader")).await;
    reader.grant(PLENTY);
    let object = feeder.register().await;
    for mark in 0..8 {
        feeder.update(object, mark, 100_000);
        feeder.so_far().await;
    }
    let backlog = async || host.rti.federations(None).await.unwrap()[0].federates[1].backlog_bytes;
    assert!(backlog().await > 0);
    assert_eq!(marks(reader.so_far().await), Vec::from_iter(0..8));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_short_break_in_a_relays_connection_to_nats_breaks_no_link() {
    let site = Site::new().await;
    let (host, relay) = (site.node("host").await, site.node("relay").await);
    let mut owner = Peer::join_as(&host.rti, lasting("owner")).await;
    let mut reader = Peer::subscriber(&relay.rti, lasting("reader")).await;
    let object = owner.register().await;
    reader.so_far().await;
    relay.plug(false);
    owner.update(object, 1, 10);
    owner.so_far().await;
    relay.plug(true);
    assert_eq!(marks(reader.so_far().await), [1]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_operator_at_any_node_sees_and_steers_the_federation() {
    let site = Site::new().await;
    let (host, relay) = (site.node("host").await, site.node("relay").await);
    let mut first = Peer::join_as(&host.rti, lasting("first")).await;
    let mut second = Peer::join_as(&relay.rti, lasting("second")).await;
    let refusal = Peer::try_join(&relay.rti, lasting("first")).await.err().unwrap();
    assert_eq!(refusal.kind(), FederateNameAlreadyInUse);
    let object = first.register().await;

    let status = relay.rti.federations(None).await.unwrap().remove(0);
    assert_eq!((&*status.host, status.federates.len(), status.objects), ("host", 2, 1));
    let (federate, object) = (Some("second".into()), Some(format!("HLAobject{object}")));
    let why = relay.rti.why(WhyRequest { federation: None, federate, object }).await.unwrap();
    assert!(why.causes[0].contains("subscribe"), "{why:?}");
    relay.rti.switch_class("test", "Item", false).await.unwrap();
    assert_eq!(host.rti.federations(None).await.unwrap()[0].switched_off.len(), 1);
    let refusal = relay.rti.destroy_federation("test").await.unwrap_err();
    assert_eq!(refusal.kind(), FederatesCurrentlyJoined);

    relay.rti.operate(act(Act::Evict("first".into()))).await.unwrap();
    assert_eq!(first.lost().await.kind(), Evicted);
    second.call(harmless()).await.unwrap();
    relay.rti.end_federation("test").await.unwrap();
    assert_eq!(second.lost().await.kind(), Evicted);
    assert!(site.journals().await.is_empty());
    until(async || relay.rti.federations(None).await.unwrap().is_empty().then_some(())).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_federate_that_hangs_up_at_another_node_is_lost_at_once() {
    let site = Site::new().await;
    let (host, relay) = (site.node("host").await, site.node("relay").await);
    let mut witness = Peer::join_as(&host.rti, lasting("witness")).await;
    Peer::join_as(&relay.rti, lasting("leaver")).await.hang_up().await;
    assert!(witness.farewell_of_another().await.lost.unwrap().contains("its connection closed"));
}
