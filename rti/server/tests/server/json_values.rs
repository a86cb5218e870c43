use muster_proto::{
    ExceptionKind::InvalidValue,
    v1::{JoinFederationExecution, UpdateAttributeValues, Value, call::Service, callback::Kind},
};
use muster_rti_server::Rti;

use crate::peer::{Peer, joining};

fn update(peer: &Peer, object: u64, data: &'static [u8]) -> Service {
    let values = vec![Value { handle: peer.item.attributes[0], data: data.into() }];
    Service::UpdateAttributeValues(UpdateAttributeValues { object, values, ..Default::default() })
}

async fn reflected(peer: &mut Peer) -> bytes::Bytes {
    let data =
        |it| if let Kind::ReflectAttributeValues(mut it) = it { it.values.pop() } else { None };
    peer.find(data).await.data
}

#[tokio::test]
async fn each_link_has_values_in_its_own_form() {
    let rti = Rti::default();
    let in_json = |name| JoinFederationExecution { json_values: true, ..joining(name) };
    let (mut decoded, mut encoded) =
        (Peer::join_as(&rti, in_json("a")).await, Peer::join(&rti, "b").await);
    let (mut scripted, mut native) =
        (Peer::join_as(&rti, in_json("c")).await, Peer::join(&rti, "d").await);
    for peer in [&mut decoded, &mut encoded] {
        peer.call(peer.subscription(None)).await.unwrap();
    }
    let (first, second) = (scripted.register().await, native.register().await);

    scripted.send(update(&scripted, first, br#""beef""#));
    assert_eq!(reflected(&mut decoded).await, br#""beef""#[..]);
    assert_eq!(reflected(&mut encoded).await, [0, 0, 0, 2, 0xbe, 0xef][..]);
    native.send(update(&native, second, &[9]));
    assert_eq!((reflected(&mut decoded).await.len(), reflected(&mut encoded).await.len()), (0, 1));

    for wrong in [&b"{"[..], b"true"] {
        let refusal = scripted.call(update(&scripted, first, wrong)).await.unwrap_err();
        assert!(
            refusal.kind() == InvalidValue && refusal.details().starts_with("Load: "),
            "{refusal}"
        );
    }
}
