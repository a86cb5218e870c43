//! Each call reaches the core with its arguments, and each callback comes back with its own.
//!
//! A line of a script is a federate's name and what it does, in the terms of [`Client::run`]. One
//! whose name is a single letter joins when it is first named; any other only opens a session.

use std::collections::{BTreeMap, BTreeSet};

use muster_proto::fedpro::frame::Type;
use prost::Message;
use prost_reflect::{DynamicMessage, Kind, MessageDescriptor, Value};

use super::{client::Client, notation::message, site::Site};

macro_rules! scripts {
    ($($name:ident)*) => {
        const SCRIPTS: &[&str] = &[
            include_str!("scripts/handles.txt"),
            $(include_str!(concat!("scripts/", stringify!($name), ".txt"))),*
        ];

        $(#[tokio::test]
        async fn $name() {
            play(include_str!(concat!("scripts/", stringify!($name), ".txt"))).await;
        })*
    };
}

scripts!(federation saving declaration objects ownership time regions support evolved);

fn steps(script: &str) -> impl Iterator<Item = &str> {
    script.lines().filter(|it| !it.is_empty() && !it.starts_with("# "))
}

async fn play(script: &str) {
    let (site, mut clients) = (Site::new().await, BTreeMap::<&str, Client>::new());
    for (name, step) in steps(script).map(|it| it.split_once(' ').unwrap()) {
        if !clients.contains_key(name) {
            let client =
                if name.len() == 1 { site.member(name).await } else { site.stranger().await };
            clients.insert(name, client);
        }
        let client = clients.get_mut(name).unwrap();
        client.run(step).await;
        if step.starts_with("<- connectionLost") {
            assert_eq!(clients.remove(name).unwrap().next().await, None);
        }
    }
    for (name, mut client) in clients {
        client.call(&client.encode("getAutoProvideSwitch")).await;
        if !client.unread.is_empty() {
            println!("{name} has more:");
            client.run("<- nothing").await;
        }
    }
}

#[test]
fn the_scripts_make_every_call_succeed_and_expect_every_callback() {
    let successes = SCRIPTS.iter().flat_map(|it| steps(it)).filter(|it| !it.contains("=> !"));
    let named = BTreeSet::from_iter(successes.flat_map(|it| it.split(' ').take(3)));
    for (envelope, count) in [("CallRequest", 178), ("CallbackRequest", 62)] {
        let envelope = message(envelope);
        assert_eq!(envelope.fields().len(), count);
        let ending = if count == 178 { "Request" } else { "" };
        let names = envelope.fields().map(|it| it.name().strip_suffix(ending).unwrap().to_owned());
        assert_eq!(Vec::from_iter(names.filter(|it| !named.contains(&**it))), [""; 0]);
    }
}

/// A message whose lists have one entry, and whose handles and times are all `data`.
fn junk(of: &MessageDescriptor, data: &'static [u8]) -> DynamicMessage {
    let mut message = DynamicMessage::new(of.clone());
    for field in of.fields() {
        let value = match field.kind() {
            Kind::Message(inner) => Value::Message(junk(&inner, data)),
            Kind::Bytes => Value::Bytes(data.into()),
            Kind::String => Value::String("junk".into()),
            _ => continue,
        };
        message.set_field(&field, if field.is_list() { Value::List(vec![value]) } else { value });
    }
    message
}

/// The calls from the `first` on, by their names.
fn junk_calls(first: u32, data: Option<&'static [u8]>) -> Vec<(String, Vec<u8>)> {
    let envelope = message("CallRequest");
    let call = |field: prost_reflect::FieldDescriptor| {
        let (mut call, of) = (DynamicMessage::new(envelope.clone()), field.kind());
        let of = of.as_message().unwrap();
        let request = data.map_or_else(|| DynamicMessage::new(of.clone()), |it| junk(of, it));
        call.set_field(&field, Value::Message(request));
        (field.name().into(), call.encode_to_vec())
    };
    envelope.fields().filter(|it| it.number() >= first).map(call).collect()
}

#[tokio::test]
async fn a_call_that_comes_too_early_says_what_is_missing() {
    let site = Site::new().await;
    for (mut client, first, missing) in [
        (site.stranger().await, 6, "NotConnected"),
        (site.connected().await, 19, "FederateNotExecutionMember"),
    ] {
        for (name, call) in junk_calls(first, None) {
            let refusal = client.refusal(&call).await.expect(&name);
            assert!(refusal.starts_with(missing), "{name}: {refusal}");
        }
    }
}

#[tokio::test]
async fn absent_and_unknown_handles_get_an_exception_that_the_call_declares() {
    let site = Site::new().await;
    let mut client = site.member("a").await;
    let (mut undeclared, mut refused) = (BTreeSet::new(), 0);
    for data in [None, Some(&[9; 3][..]), Some(&[9; 4]), Some(&[0xff; 8])] {
        // The calls before these would end the membership, or begin a save.
        for (name, call) in junk_calls(35, data) {
            let Some(refusal) = client.refusal(&call).await else { continue };
            refused += 1;
            if refusal.starts_with("RTIinternalError") {
                undeclared.insert(format!("{name}: {refusal}"));
            }
        }
    }
    assert!(undeclared.is_empty() && refused > 300, "{refused}, {undeclared:#?}");
}

#[tokio::test]
async fn pipelined_calls_are_answered_in_their_order_whoever_answers_them() {
    let site = Site::new().await;
    let mut client = site.connected().await;
    let calls = [
        ("createFederationExecution test @", "createFederationExecutionResponse"),
        ("joinFederationExecution tester test", "joinFederationExecutionResponse"),
        ("getAutoProvideSwitch", "getAutoProvideSwitchResponse"),
        ("getObjectClassHandle Item", "getObjectClassHandleResponse"),
        ("getFederateHandle nobody", "exceptionData"),
        ("resignFederationExecution NO_ACTION", "resignFederationExecutionResponse"),
        ("getAutoProvideSwitch", "exceptionData"),
        ("destroyFederationExecution test", "destroyFederationExecutionResponse"),
    ];
    let (first, mut all) = (client.sequence + 1, Vec::new());
    for (call, _) in calls.iter().cycle().take(80) {
        all.extend(client.frame(Type::CallRequest, &client.encode(call)));
    }
    client.write(&all).await;
    for (number, (_, expected)) in (first..first + 80).zip(calls.iter().cycle()) {
        let (_, mut response) = client.next().await.unwrap();
        assert_eq!(response.split_to(4), number.to_be_bytes()[..]);
        assert_eq!(super::notation::open("CallResponse", response).0, *expected);
    }
}
