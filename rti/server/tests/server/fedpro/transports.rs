//! TLS and WebSocket.

use std::sync::Arc;

use bytes::BytesMut;
use futures_util::{SinkExt, StreamExt};
use muster_proto::fedpro::frame::{Header, Type};
use muster_rti_server::{Rti, Security, TlsIdentity};
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokio_rustls::{
    TlsConnector,
    rustls::{ClientConfig, RootCertStore, crypto::ring},
};
use tokio_tungstenite::{
    client_async,
    tungstenite::{Message, client::IntoClientRequest},
};

use super::{
    client::{Client, Io},
    site::Site,
};

fn identity() -> (String, String, RootCertStore) {
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    (made.cert.pem(), made.signing_key.serialize_pem(), roots)
}

#[allow(deprecated, reason = "as in the server")]
async fn encrypted(stream: impl Io, roots: RootCertStore) -> impl Io {
    let config = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = Arc::new(config.with_root_certificates(roots).with_no_client_auth());
    TlsConnector::from(config).connect("localhost".try_into().unwrap(), stream).await.unwrap()
}

/// Like Pitch's client, it takes only messages that hold exactly one frame.
async fn web(stream: impl Io + 'static) -> impl Io {
    let (mut web, _) = client_async("ws://localhost/", stream).await.unwrap();
    let ((near, mut far), mut input) = (duplex(1 << 24), BytesMut::new());
    tokio::spawn(async move {
        web.send(Message::text("ignored")).await.unwrap();
        loop {
            tokio::select! {
                Ok(1..) = far.read_buf(&mut input) => {
                    web.send(Message::Binary(input.split().freeze())).await.unwrap();
                }
                message = web.next() => {
                    let Some(Ok(Message::Binary(frame))) = message else { break };
                    assert_eq!(Header::peek(&frame, usize::MAX).unwrap().unwrap().1, frame.len());
                    far.write_all(&frame).await.unwrap();
                }
            }
        }
    });
    near
}

#[tokio::test]
async fn one_port_takes_all_four_transports_and_a_session_moves_between_them() {
    let (certificate, key, roots) = identity();
    let identity = TlsIdentity::from_pem(certificate.as_bytes(), key.as_bytes()).unwrap();
    let mut security = Security::default();
    security.identity = Some(identity);
    let site = Site::with(Rti::default().secured(security), |_| {}).await;
    let mut sender = site.member("a").await;
    sender.run("publishInteractionClass Note").await;
    let stream = async |way| match way {
        0 => Box::new(site.socket().await) as Box<dyn Io>,
        1 => Box::new(encrypted(site.socket().await, roots.clone()).await),
        2 => Box::new(web(site.socket().await).await),
        _ => Box::new(web(encrypted(site.socket().await, roots.clone()).await).await),
    };
    let text = "x".repeat(300_000);
    for way in 0..4 {
        let mut client = Client::new(stream(way).await, site.names.clone()).opened().await;
        client.run("connect => (false false SETTINGS_IGNORED _)").await;
        let mut client = site.enrol(client, &format!("b{way}")).await;
        client.run("subscribeInteractionClass Note\npublishInteractionClass Note").await;
        client.run(&format!("sendInteraction Note [(Text {text})] _")).await;
        client.switch_to(stream((way + 1) % 4).await);
        sender.run(&format!("sendInteraction Note [(Text {text})] _")).await;
        assert_eq!(client.resume(1).await, (0, client.sequence));
        client.run(&format!("<- receiveInteraction Note [(Text {text})] _ reliable a _")).await;
        client.run("resignFederationExecution NO_ACTION\ndisconnect").await;
        client.send(Type::TerminateSession, &[]).await;
        assert_eq!(client.next().await.unwrap().0.kind, Type::SessionTerminated);
    }
}

#[tokio::test]
async fn another_sites_page_gets_no_web_socket() {
    let site = Site::with(Rti::default(), |_| {}).await;
    for (host, origin, is_in) in [
        ("localhost", "http://localhost", true),
        ("localhost", "https://other.example", false),
        ("localhost", "null", false),
        ("other.example", "http://other.example", false),
    ] {
        let mut request = format!("ws://{host}/").into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        assert_eq!(client_async(request, site.socket().await).await.is_ok(), is_in, "{origin}");
    }
}

#[tokio::test]
async fn pings_whose_answers_are_never_read_end_the_connection() {
    let site = Site::with(Rti::default(), |_| {}).await;
    let (mut web, _) = client_async("ws://localhost/", site.socket().await).await.unwrap();
    let mut pings = 0;
    while web.feed(Message::Ping(vec![0; 125].into())).await.is_ok() {
        pings += 1;
        assert!(pings < 1_000_000);
    }
}

#[test]
fn an_identity_is_read_however_it_was_saved_and_a_wrong_one_says_why() {
    let ((certificate, key, _), (_, other_key, _)) = (identity(), identity());
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let read = |certificate: &str, key: &str| {
        TlsIdentity::from_pem(certificate.as_bytes(), key.as_bytes()).err().map(|it| it.to_string())
    };
    assert_eq!(read(&saved(&certificate), &saved(&key)), None);
    assert!(read(&key, &key).unwrap().contains("no certificate"));
    assert!(read(&certificate, &certificate).unwrap().contains("no unencrypted private key"));
    assert!(read(&certificate, &other_key).unwrap().contains("does not fit"));
}
