//! Frames that real clients sent, against the answers that they accepted.

use std::{fs, path::PathBuf};

use bytes::{Bytes, BytesMut};
use muster_proto::fedpro::frame::{self, Header, Type};
use muster_rti_server::Rti;

use super::{
    client::Client,
    notation::{from_hex, open},
    site::Site,
};

pub fn shared(file: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../../shared/federate-protocol", file].iter().collect()
}

fn part(number: usize) -> Vec<String> {
    let all = fs::read_to_string(shared("transcript.txt")).unwrap();
    all.split("\n### ").nth(number).unwrap().lines().map(String::from).collect()
}

fn frame_in(line: &str) -> (Header, Bytes) {
    let mut bytes = BytesMut::from(from_hex(&line[1..].replace(' ', "")));
    frame::take(&mut bytes, usize::MAX).unwrap().unwrap()
}

async fn send(client: &mut Client, (header, payload): (Header, Bytes)) {
    let mut frame = BytesMut::new();
    Header { session: client.session, ..header }.put(&mut frame, |it| it.extend(payload));
    client.write(&frame).await;
}

/// An exception's details are free text, and the stand-in knew a class that its model lacked.
fn gist(header: Header, payload: Bytes) -> Bytes {
    if header.kind != Type::CallResponse {
        return payload;
    }
    let (name, content) = open("CallResponse", payload.slice(4..));
    match (&*name, content.get_field_by_name("exceptionName")) {
        ("getObjectClassHandleResponse", _) => "NameNotFound".into(),
        (_, Some(exception)) => exception.as_str().unwrap().to_owned().into(),
        _ => payload,
    }
}

/// Returns how many answers it has compared.
async fn replay(lines: Vec<String>) -> usize {
    let site = Site::with(Rti::default(), |it| it.fom_dir = Some(shared(""))).await;
    let (mut client, mut compared) = (site.caller().await, 0);
    for (number, line) in lines.iter().enumerate() {
        let is_lost = lines.get(number + 2).is_some_and(|it| it.contains("had never arrived"));
        if line.starts_with("F ") && !is_lost {
            send(&mut client, frame_in(line)).await;
        } else if line.starts_with("S ") {
            let ((expected, payload), ours) = (frame_in(line), client.next().await.unwrap());
            client.session = ours.0.session;
            assert_eq!(ours.0, Header { session: client.session, ..expected }, "{line}");
            assert_eq!(gist(ours.0, ours.1), gist(expected, payload), "{line}");
            compared += 1;
        } else if line.starts_with("## Server closes") {
            if line.contains("after running the call") {
                client.next().await.unwrap();
            }
            client.switch_to(site.socket().await);
        }
    }
    compared
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_session_of_pitchs_client_with_two_drops() {
    assert_eq!(replay(part(1)).await, 17);
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn a_session_of_maks_client() {
    assert_eq!(replay(part(2)).await, 9);
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_frames_of_an_evolved_adapter() {
    let site = Site::new().await;
    let mut client = site.stranger().await;
    for line in part(3).iter().filter(|it| it.starts_with("F ")) {
        let (header, payload) = frame_in(line);
        match header.kind {
            Type::CallRequest => assert_eq!(client.refusal(&payload).await, None),
            _ => client.send(header.kind, &payload).await,
        }
    }
    client.run("joinFederationExecution tester Demo => (* HLAinteger64Time)").await;
    client.run("createFederationExecution other missing.xml => !CouldNotOpenFOM").await;
}
