//! `muster record` and `muster replay`

use std::{collections::BTreeMap, fs, path::Path, sync::Arc, time::Duration};

use muster_scene::{NoCatalogue, Stage};
use muster_sdk::{Interaction, Role, prelude::*};
use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::{Folder, assert_says, driver, register, values};
use crate::support::{Process, eventually, figure};

/// Each object's class and values, by its name, but for what a replay adds.
fn state_of(rti: &str, federation: &str) -> Result<BTreeMap<String, Json>, String> {
    let builder = Federate::builder("").rti(rti).role(Role::Observer);
    let mut observer = builder.join(federation).wait().map_err(|it| it.to_string())?;
    let (model, mut objects) = (observer.model().clone(), BTreeMap::new());
    let is_wanted = |it: &&muster_sdk::fom::ObjectClass| {
        !it.is_management() && !["HLAobjectRoot", "Playback", "Pause"].contains(&it.name())
    };
    for class in model.object_classes().rev().filter(is_wanted) {
        observer.subscribe_with(class.handle(), Interest::everywhere().with_current_values());
    }
    let (last, mut is_last) = (
        observer.subscribe_with("HLAobjectRoot", Interest::everywhere().with_current_values()).id(),
        false,
    );
    loop {
        match observer.wait().unwrap() {
            Event::Discovered { object, class, name, .. }
                if model.object_class(class).iter().any(is_wanted) =>
            {
                objects.insert(
                    object,
                    (name, json!({ "class": model.object_class(class).unwrap().path() })),
                );
            }
            Event::Reflected { object, update, .. } if objects.contains_key(&object) => {
                let Json::Object(values) = update.to_json(&model).unwrap() else { panic!() };
                objects.get_mut(&object).unwrap().1.as_object_mut().unwrap().extend(values);
            }
            Event::Answered { call, .. } => is_last |= call == last,
            Event::CaughtUp { .. } if is_last => return Ok(objects.into_values().collect()),
            _ => {}
        }
    }
}

fn await_state(rti: &str, federation: &str, expected: &BTreeMap<String, Json>) {
    eventually(|| {
        state_of(rti, federation).and_then(|it| {
            (it == *expected).then_some(()).ok_or(format!("{it:#?}, not {expected:#?}"))
        })
    });
}

fn figures(folder: &Folder, file: &str) -> BTreeMap<String, f64> {
    let output = folder.muster(&format!("replay --figures {file}")).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(figure).collect()
}

#[test]
fn a_recorded_match_replays_to_the_same_final_state_and_is_seen_in_its_own_time() {
    let ((_rti, address), folder) = (Process::listening("rti --patience 20"), Folder::new());
    let start =
        |command: &str| folder.spawn_until(&format!("{command} --rti {address}"), "Ctrl-C").0;
    let coordinator = start("coordinator --seed 1");
    let mut recorder = start("record --out match.mcap");
    let players = [coordinator, start("mecha --bot --name ann"), start("mecha --bot --name bob")];
    eventually(|| {
        (figures(&folder, "match.mcap")["recording.entries"] > 200.0)
            .then_some(())
            .ok_or("short".into())
    });
    players.iter().for_each(|it| it.signal(Signal::STOP));
    let last = eventually(|| {
        let (first, second) = (state_of(&address, "arena")?, state_of(&address, "arena")?);
        (first == second).then_some(first).ok_or("moving".into())
    });
    let recorded_until = std::time::UNIX_EPOCH.elapsed().unwrap();
    recorder.signal(Signal::INT);
    assert!(
        recorder.wait().success() && last["mecha-ann"]["Motion"]["Stamp"] != 0 && last.len() > 4
    );

    assert_says(
        folder.run(&format!("replay match.mcap --rti {address}")),
        1,
        &["\"arena\" is running"],
    );
    let _fast = start("replay match.mcap --federation again --speed 20 --hold");
    await_state(&address, "again", &last);

    let from = (figures(&folder, "match.mcap")["recording.length"] - 1.0).max(0.0);
    let _slow = start(&format!("replay match.mcap --federation slowly --speed 0.01 --seek {from}"));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let builder = || Federate::builder("").rti(&address).existing_only();
    let mut stage = eventually(|| {
        runtime
            .block_on(Stage::join(builder(), "slowly", Arc::new(NoCatalogue)))
            .map_err(|it| it.to_string())
    });
    runtime.block_on(stage.survey_bodies()).unwrap();
    let picture = eventually(|| {
        stage.poll().unwrap();
        Some(stage.picture()).filter(|it| !it.bodies.is_empty()).ok_or("empty".into())
    });
    assert!(
        picture.time < recorded_until && picture.time + Duration::from_secs(60) > recorded_until
    );
}

#[test]
fn a_recorder_that_is_killed_leaves_a_file_that_plays_and_is_not_overwritten() {
    let ((_rti, address), folder) = (Process::listening("rti"), Folder::new());
    let mut owner = driver(&address, "owner").join("race").wait().unwrap();
    let record = format!("record --out race.mcap --federation race --rti {address}");
    let (mut recorder, _) = folder.spawn_until(&record, "recording");
    register(&mut owner, "Car", json!({ "Lap": 1 }));
    register(&mut owner, "Truck", json!({ "Follows": "HLAobject1" }));
    eventually(|| {
        (figures(&folder, "race.mcap")["recording.entries"] == 5.0)
            .then_some(())
            .ok_or("unwritten".into())
    });
    recorder.signal(Signal::KILL);
    recorder.wait();

    let (_replay, _) = folder.spawn_until(
        &format!("replay race.mcap --federation again --hold --rti {address}"),
        "was not finished",
    );
    let expected = [
        ("RECobject1".into(), json!({ "class": "HLAobjectRoot.Car", "Lap": 1 })),
        (
            "RECobject2".into(),
            json!({ "class": "HLAobjectRoot.Car.Truck", "Follows": "RECobject1" }),
        ),
    ];
    await_state(&address, "again", &expected.into());
    assert_says(folder.run(&record), 1, &["race.mcap exists"]);
}

#[test]
fn a_recorder_that_falls_behind_accounts_for_every_message() {
    const EACH: usize = 3000;
    let ((_rti, address), folder) = (Process::listening("rti --patience 20"), Folder::new());
    let mut owner = driver(&address, "owner").join("race").wait().unwrap();
    let truck = register(&mut owner, "Truck", json!({}));
    let (mut recorder, log) =
        folder.spawn_until(&format!("record --out race.mcap --rti {address}"), "recording");
    recorder.signal(Signal::STOP);
    let (load, flag) = ("ab".repeat(1000), json!({ "Colour": "x".repeat(500) }));
    let (load, flag) = (
        values(&owner, "Truck", json!({ "Load": load })),
        Interaction::from_json(owner.model(), "Flag", &flag).unwrap(),
    );
    owner.publish_interaction("Flag");
    for _ in 0..EACH {
        owner.update(truck, load.clone()).wait().unwrap();
        owner.send(flag.clone()).wait().unwrap();
    }
    owner.flush().wait().unwrap();
    recorder.signal(Signal::CONT);
    recorder.signal(Signal::INT);
    assert_says((recorder.wait().code().unwrap(), log()), 0, &["has fallen behind"]);

    let mut viewer = driver(&address, "viewer").join("again").wait().unwrap();
    viewer.subscribe("Truck");
    viewer.subscribe_interaction("Flag").wait().unwrap();
    let (_replay, _) = folder.spawn_until(
        &format!("replay race.mcap --federation again --speed 1000 --rti {address}"),
        "has gaps",
    );
    let events = std::iter::repeat_with(|| viewer.wait().unwrap())
        .take_while(|it| !matches!(it, Event::Removed { .. }));
    let played =
        events.filter(|it| matches!(it, Event::Reflected { .. } | Event::Received { .. })).count();
    assert_eq!(played + figures(&folder, "race.mcap")["recording.missed"] as usize, 2 * EACH);
}

/// As the first release recorded it, a step a second: a car on lap 1; lap 2 and a red flag; a truck,
/// and a wave at the car; the car's removal.
fn format_1() -> Folder {
    let folder = Folder::new();
    let fixture =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/system/operating/format-1.mcap");
    fs::copy(fixture, folder.path("race.mcap")).unwrap();
    folder
}

#[test]
fn format_1_plays_from_where_it_is_sought_and_loops() {
    let ((_rti, address), folder) = (Process::listening("rti"), format_1());
    let _founder = driver(&address, "founder").role(Role::Observer).join("race").wait().unwrap();
    let (mut watch, _) = folder.spawn_until(&format!("watch --rti {address}"), "watching");
    let mut heard = |count| {
        let lines = watch.lines.by_ref().map(Result::unwrap).filter(|it| it.contains(" by player"));
        let lines = lines.map(|it| {
            Vec::from_iter(it.replace(" by player", "").split_whitespace().skip(1)).join(" ")
        });
        Vec::from_iter(lines.take(count))
    };
    let replay = format!("replay race.mcap --name player --speed 50 --rti {address}");
    assert_says(folder.run(&replay), 0, &["(100%)"]);
    let whole = [
        "discovered Car RECobject1",
        "updated Car RECobject1 Lap=1",
        "updated Car RECobject1 time 2.5 tag 6869 Lap=2",
        "interaction Flag Colour=\"red\"",
        "discovered Car.Truck RECobject2",
        "updated Car.Truck RECobject2 Follows=\"RECobject1\"",
        "interaction Wave RECobject1",
        "removed Car RECobject1",
        "removed Car.Truck RECobject2",
    ];
    assert_eq!(heard(whole.len()), whole);

    let _looping =
        folder.spawn_until(&format!("{replay} --seek 2.3 --until 2.6 --loop"), "playing");
    assert_eq!(heard(6), [whole[0], "updated Car RECobject1 Lap=2", whole[7]].repeat(2));
    assert_says(folder.run(&format!("{replay} --federation x --seek 60")), 1, &["nothing to play"]);
}

#[test]
fn a_file_that_is_cut_damaged_or_foreign_says_so() {
    let folder = format_1();
    let (whole, entries) = (
        fs::read(folder.path("race.mcap")).unwrap(),
        figures(&folder, "race.mcap")["recording.entries"],
    );
    let mut most = 0.0;
    for length in (0..whole.len()).step_by(whole.len() / 25) {
        fs::write(folder.path("cut"), &whole[..length]).unwrap();
        let found = figures(&folder, "cut").get("recording.entries").copied().unwrap_or(0.0);
        assert!(found >= most);
        most = found;
    }
    assert_eq!(most, entries);

    let changed = |text: &[u8], offset: usize| {
        let mut bytes = whole.clone();
        bytes[whole.windows(text.len()).position(|it| it == text).unwrap() + offset] += 1;
        fs::write(folder.path("changed"), bytes).unwrap();
        folder.run("replay changed --figures")
    };
    assert_says(changed(b"format", 10), 1, &["has format 2"]);
    assert_says(changed(b"\x66Colour", 1), 1, &["is damaged after"]);
    assert_says(changed(b"MCAP", 0), 1, &["is not a recording"]);
    let mut record = 8;
    while record < whole.len() - 8 {
        const CHUNK: u8 = 6;
        for (at, bit) in [(0, 0x80), (3, 1)].into_iter().filter(|_| whole[record] == CHUNK) {
            let mut bytes = whole.clone();
            bytes[record + at] ^= bit;
            fs::write(folder.path("changed"), bytes).unwrap();
            assert_says(folder.run("replay changed --figures"), 1, &["is damaged"]);
        }
        record += 9 + usize::from_le_bytes(whole[record + 1..][..8].try_into().unwrap());
    }
}
