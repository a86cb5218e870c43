//! `muster watch`, `muster send` and `muster admin`

use muster_sdk::{AttributeValues, fom::Source, prelude::*};
use serde_json::{Value as Json, json};

use super::{Folder, assert_says, driver, register, values};
use crate::support::Process;

fn next_with(watch: &mut Process, text: &str) -> Json {
    let mut line: Json = serde_json::from_str(&watch.line_with(text)).unwrap();
    assert!(line.as_object_mut().unwrap().remove("at").unwrap().is_f64());
    line
}

#[test]
fn what_is_sent_is_watched_with_its_values_decoded() {
    let ((_rti, address), folder) = (Process::listening("rti"), Folder::new());
    let mut owner = driver(&address, "owner").join("race").wait().unwrap();
    let truck = register(&mut owner, "Truck", json!({ "Lap": 1 }));
    let (mut watch, _) = folder.spawn_until(&format!("watch --json --rti {address}"), "watching");
    let expected = json!({ "event": "updated", "class": "Car.Truck", "object": "HLAobject1", "by": "owner", "values": { "Lap": 1 } });
    assert_eq!(next_with(&mut watch, "updated"), expected);

    let send = |words: &str| folder.run(&format!("send {words} --name judge --rti {address}"));
    for (words, sent) in [
        ("Flag Colour=7 Lap=7", json!({ "Colour": "7", "Lap": 7 })),
        (r#"Flag {"Colour":"red"}"#, json!({ "Colour": "red" })),
    ] {
        assert_says(send(words), 0, &[]);
        assert_eq!(next_with(&mut watch, "interaction")["values"], sent);
    }
    let (mut waves, _) =
        folder.spawn_until(&format!("watch Wave --json --rti {address}"), "watching");
    assert_says(send("Wave --to HLAobject1 --tag hi"), 0, &[]);
    let expected = json!({ "event": "interaction", "class": "Wave", "object": "HLAobject1", "by": "judge", "tag": "6869", "values": {} });
    assert_eq!(next_with(&mut watch, "interaction"), expected);
    assert_eq!(next_with(&mut waves, "interaction"), expected);
    for (words, advice) in [
        ("Flga", "Flag"),
        ("Flag Color=red", "Colour"),
        ("Flag Lap=many", "Lap: "),
        ("Flag red", "NAME=VALUE"),
        ("Wave --to ghost", "no object"),
    ] {
        assert_says(send(words), 1, &[advice]);
    }

    let lap = owner
        .model()
        .find_attribute(owner.model().find_object_class("Car").unwrap(), "Lap")
        .unwrap();
    owner.update(truck, AttributeValues::new().with(lap, vec![0xab]));
    let line = next_with(&mut watch, "updated");
    assert!(line["values"]["Lap"] == "ab" && line["faults"]["Lap"].is_string(), "{line}");
}

#[test]
fn a_watch_follows_a_model_that_grows_and_keeps_names_off_the_terminal() {
    let ((_rti, address), folder) = (Process::listening("rti"), Folder::new());
    let _founder = driver(&address, "founder").join("race").wait().unwrap();
    let (mut watch, _) = folder.spawn_until(&format!("watch Car --rti {address}"), "watching");
    let more = Source::new("more.toml", "[objects.Bus]\nextends = 'Car'\nattributes.Seats = 'u32'");
    let mut late = driver(&address, "late\x1b[2J").modules([more]).join("race").wait().unwrap();
    register(&mut late, "Bus", json!({ "Lap": 2, "Seats": 40 }));
    assert!(
        watch
            .line_with("Seats")
            .ends_with(r"updated     Car.Bus HLAobject1 by late\u{1b}[2J Lap=2 Seats=40")
    );
    assert_says(folder.run(&format!("watch --count 1 --rti {address}")), 0, &["Seats=40"]);
}

#[test]
fn an_operator_saves_restores_evicts_and_destroys() {
    let folder = Folder::new();
    let (_rti, address) =
        Process::listening(&format!("rti --data {}", folder.path("data").display()));
    let admin = |words: &str| folder.run(&format!("admin {words} --rti {address}"));
    let [mut first, mut second] =
        ["first", "second"].map(|it| driver(&address, it).join("race").wait().unwrap());
    let car = register(&mut first, "Car", json!({ "Lap": 1 }));
    assert_says(admin("save noon"), 0, &[]);
    first.update(car, values(&first, "Car", json!({ "Lap": 2 })));
    first.flush().wait().unwrap();
    assert_says(admin("restore dusk"), 1, &["dusk"]);
    assert_says(admin("restore noon"), 0, &[]);
    assert_says(folder.run(&format!("watch --count 1 --rti {address}")), 0, &["Lap=1"]);

    assert_says(admin("evict third"), 1, &["\"first\", \"second\""]);
    assert_says(admin("evict second"), 0, &[]);
    assert_says(admin("destroy race"), 1, &["still has 1 federate"]);
    assert_says(admin("destroy race --force"), 0, &[]);
    for federate in [&mut first, &mut second] {
        let reason = std::iter::repeat_with(|| federate.wait()).find_map(Result::err).unwrap();
        assert_eq!(reason.kind(), ExceptionKind::Evicted);
    }
}
