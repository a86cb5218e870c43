//! A host that is cut off from NATS, and from nothing else.

use muster_proto::{
    ExceptionKind::{ConnectionFailed, FederateNotExecutionMember},
    v1::{call::Service, callback::Kind, *},
};
use muster_rti_server::{FedproListener, Limits};
use prost::Message;
use tokio::sync::oneshot;

use super::{
    lasting, marks,
    site::{Site, until},
};
use crate::{
    fedpro,
    peer::{Peer, joining},
    resuming::resume,
};

fn handing(object: u64, to: &Peer) -> Service {
    let to = Some(hand_over::To::Federate(to.joined.federate));
    Service::HandOver(HandOver { object, to, ..Default::default() })
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_cut_off_host_grants_nothing_and_the_next_goes_on_from_what_each_has_had() {
    let site = Site::new().await;
    let (old, new) = (site.node("old").await, site.node("new").await);
    let mut giver = Peer::join_as(&old.rti, lasting("giver")).await;
    let mut taker = Peer::subscriber(&old.rti, lasting("taker")).await;
    let mut plain = Peer::join_as(&old.rti, joining("plain")).await;
    taker.publish().await;
    let object = giver.register().await;
    giver.update(object, 1, 10);
    giver.so_far().await;
    assert_eq!(marks(taker.so_far().await), [1]);
    let had = taker.flow.through;
    // The taker has credit for only some of these, and none counts as having reached it.
    (2..=30).for_each(|mark| _ = giver.update(object, mark, 1000));
    giver.so_far().await;

    old.plug(false);
    until(async || old.rti.federations(None).await.err()).await;
    let unsafe_call = giver.send(handing(object, &taker));
    let mut next_giver = new.take(&giver, giver.flow.through).await;
    let mut next_taker = new.take(&taker, had).await;
    assert_eq!(next_giver.last_number, unsafe_call - 1);
    assert_eq!(next_giver.farewell_of_another().await.name, "plain");
    assert_eq!(marks(next_taker.so_far().await), Vec::from_iter(2..=30));
    next_giver.call(handing(object, &taker)).await.unwrap();

    old.plug(true);
    for peer in [&mut giver, &mut taker, &mut plain] {
        while let Some(callback) = peer.next().await {
            let is_of_handover = matches!(
                callback,
                Kind::AttributeOwnershipAcquisitionNotification(_) | Kind::OwnerChanged(_)
            );
            assert!(
                !is_of_handover && !matches!(callback, Kind::Reply(it) if it.call == unsafe_call)
            );
        }
    }
    let refusal = until(async || {
        resume(&old.rti, &plain.joined.secret, 0)
            .await
            .err()
            .filter(|it| it.kind() != ConnectionFailed)
    });
    assert_eq!(refusal.await.kind(), FederateNotExecutionMember);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_stalled_observer_still_learns_the_last_owner_and_how_much_it_has_missed() {
    let (site, mut limits) = (Site::new().await, Limits::default());
    limits.backlog_bytes = 20_000;
    let (old, new) = (site.node_with("old", limits).await, site.node("new").await);
    let mut giver = Peer::join_as(&old.rti, lasting("left")).await;
    let mut taker = Peer::join_as(&old.rti, lasting("right")).await;
    let request = JoinFederationExecution { role: Role::Observer.into(), ..lasting("observer") };
    let mut observer = Peer::subscriber(&old.rti, request).await;
    observer.declare("Shout").await;
    giver.declare("Shout").await;
    taker.publish().await;
    let object = giver.populate(1, 10).await[0];
    observer.so_far().await;
    let (had, shout) = (observer.flow.through, giver.interaction("Shout"));
    for mark in 0..100 {
        giver.tell(shout, vec![mark; 1000]);
        giver.so_far().await;
    }
    for _ in 0..5 {
        giver.call(handing(object, &taker)).await.unwrap();
        (giver, taker) = (taker, giver);
    }

    old.plug(false);
    let mut observer = new.take(&observer, had).await;
    let (mut heard, mut missed) = (Vec::new(), 0);
    let owner = observer.find(|callback| {
        match callback {
            Kind::ReceiveInteraction(it) => heard.push(it.values[0].data[0]),
            Kind::InteractionsMissed(it) => missed += it.count,
            Kind::OwnerChanged(it) => return Some(it.owner),
            _ => {}
        }
        None
    });
    assert_eq!(owner.await, giver.joined.federate);
    assert!(missed > 0);
    assert_eq!(heard, Vec::from_iter(0..100 - missed as u8));
    assert!(!observer.so_far().await.iter().any(|it| matches!(it, Kind::OwnerChanged(_))));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_attempt_to_resume_that_was_delayed_does_not_displace_a_later_one() {
    let site = Site::new().await;
    let node = site.node("only").await;
    let first = Peer::join_as(&node.rti, lasting("roamer")).await;
    let try_attempt = async |attempt| {
        let (mut peer, secret) = (Peer::connect(&node.rti), first.joined.secret.clone());
        let calls =
            vec![Call { number: 0, service: Some(Service::Resume(Resume { secret, attempt })) }];
        peer.send_bytes(CallBatch { calls, flow: None }.encode_to_vec());
        peer.reply(0).await.map(|_| peer)
    };
    let _later = try_attempt(2).await.unwrap();
    assert_eq!(try_attempt(1).await.err().unwrap().kind(), ConnectionFailed);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn standard_federates_at_another_node_notice_only_a_pause() {
    let site = Site::new().await;
    let old = site.node("old").await;
    let modules = vec![crate::peer::module(fedpro::notation::MODEL)];
    old.rti.create_federation("test", modules, TimeType::Float64).await.unwrap();
    let new = site.node("new").await;
    let relay = fedpro::site::Site::with(new.rti.clone(), |_| {}).await;
    let (mut a, mut b) = (relay.member("a").await, relay.member("b").await);
    a.run(include_str!("../fedpro/scripts/handles.txt")).await;
    b.run("subscribeObjectClassAttributes Item [Load]").await;
    a.run(
        "publishObjectClassAttributes Item [Load]
        registerObjectInstance Item => one
        updateAttributeValues one [(Load #01)] _",
    )
    .await;

    old.plug(false);
    until(async || old.rti.federations(None).await.err()).await;
    a.run("updateAttributeValues one [(Load #02)] _\ngetObjectClassHandle Item => Item").await;
    assert_eq!(relay.rti.federations(None).await.unwrap()[0].host, "new");
    b.run(
        "<- discoverObjectInstance one Item * a
        <- reflectAttributeValues one [(Load #01)] _ reliable a _
        <- reflectAttributeValues one [(Load #02)] _ reliable a _
        resignFederationExecution NO_ACTION",
    )
    .await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_standard_federate_whose_node_is_drained_leaves_at_once() {
    let site = Site::new().await;
    let (old, new) = (site.node("old").await, site.node("new").await);
    let modules = vec![crate::peer::module(fedpro::notation::MODEL)];
    old.rti.create_federation("test", modules, TimeType::Float64).await.unwrap();
    let listener = FedproListener::bind("127.0.0.1:0", Default::default()).await.unwrap();
    let (address, (stop, stopped)) = (listener.address(), oneshot::channel::<()>());
    let serving = tokio::spawn(listener.serve(old.rti.clone(), async { drop(stopped.await) }));
    let door = fedpro::site::Site { rti: old.rti.clone(), address, names: Default::default() };
    let mut standard = door.member("a").await;

    drop(stop);
    assert!(standard.lost().await.contains("shut down"));
    serving.await.unwrap().unwrap();
    let status = new.rti.federations(None).await.unwrap().remove(0);
    assert_eq!((&*status.host, status.federates.len()), ("new", 0));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_federation_that_moves_while_it_is_being_listed_is_not_left_out() {
    let site = Site::new().await;
    let (old, new) = (site.node("old").await, site.node("new").await);
    old.rti.create_federation("test", Vec::new(), TimeType::Float64).await.unwrap();
    assert_eq!(new.rti.federations(None).await.unwrap()[0].host, "old");
    old.plug(false);
    until(async || old.rti.federations(None).await.err()).await;
    assert_eq!(new.rti.federations(None).await.unwrap()[0].host, "new");
}
