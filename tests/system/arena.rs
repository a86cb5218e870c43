use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::*;

fn start(address: &str, command: &str, name: &str) -> Process {
    Process::spawn(&mut muster(&format!("{command} --rti {address} --name {name}")))
}

/// Waits until `muster status` lists just these federates, owning this many objects each.
#[track_caller]
fn await_owners(address: &str, expected: &[(&str, u64)]) {
    eventually(|| {
        let status: Value =
            serde_json::from_str(&stdout_of(&format!("status --rti {address} --json"))).unwrap();
        let federations = status["federations"].as_array().unwrap().iter();
        let owners: BTreeMap<_, _> = federations
            .flat_map(|federation| federation["federates"].as_array().unwrap())
            .map(|it| (it["name"].as_str().unwrap(), it["owned_objects"].as_u64().unwrap()))
            .collect();
        (owners == expected.iter().copied().collect()).then_some(()).ok_or(format!("{owners:?}"))
    });
}

#[test]
fn the_demo_counts_reflections_handovers_and_what_regions_spared() {
    let figures = figures_of("demo --headless --bots 6 --seconds 3 --figures --listen 127.0.0.1:0");
    assert_eq!(figures["demo.federates"], 9.0);
    assert!((1.0..=8.0).contains(&figures["demo.handovers"]));
    assert!(figures["demo.reflections"] > 0.0);
    assert!((1.0..100.0).contains(&figures["demo.filtered_percent"]));
}

#[test]
fn coordinators_share_the_cells_and_outlive_each_other() {
    let (_rti, address) = Process::listening("rti");
    // The observer keeps the federation, and knowledge of the cells, alive throughout.
    let _observer = start(&address, "observer", "o");
    await_owners(&address, &[("o", 0)]);
    let first = start(&address, "coordinator", "a");
    await_owners(&address, &[("o", 0), ("a", 16)]);
    let rest = ["b", "c", "d"].map(|name| start(&address, "coordinator", name));
    await_owners(&address, &[("o", 0), ("a", 4), ("b", 4), ("c", 4), ("d", 4)]);

    let [second, third, fourth] = rest;
    drop((second, third));
    await_owners(&address, &[("o", 0), ("a", 8), ("d", 8)]);
    drop((first, fourth));
    await_owners(&address, &[("o", 0)]);
    let _late = ["e", "f"].map(|name| start(&address, "coordinator", name));
    await_owners(&address, &[("o", 0), ("e", 8), ("f", 8)]);
}

#[test]
fn the_observer_follows_mechas_as_they_come_and_are_killed() {
    let (_rti, address) = Process::listening("rti");
    let bots = ["x", "y"].map(|name| start(&address, "mecha --bot", name));
    let mut observer = start(&address, "observer", "o");
    let _coordinator = start(&address, "coordinator", "c");
    let mut await_line = |due: &str| {
        assert!(observer.lines.by_ref().take(60).any(|line| line.unwrap() == due), "never {due:?}");
    };
    await_line("2 mechas; c has 16 cells");
    drop(bots);
    await_line("0 mechas; c has 16 cells");
}

#[test]
fn a_federate_fails_when_its_rti_is_killed() {
    let (rti, address) = Process::listening("rti");
    let federates =
        ["mecha --bot", "coordinator", "observer"].map(|it| start(&address, it, &it[..1]));
    await_owners(&address, &[("m", 1), ("c", 16), ("o", 0)]);
    drop(rti);
    assert_eq!(federates.map(|mut it| it.wait().code()), [Some(1); 3]);
}

#[cfg(unix)]
#[test]
fn others_can_join_a_demo_and_every_command_stops_cleanly_on_a_signal() {
    use rustix::process::Signal;

    for signal in [Signal::INT, Signal::TERM] {
        let (mut demo, address) = Process::listening("demo --bots 1");
        let mut guest = start(&address, "mecha --bot", "guest");
        assert!(demo.lines.by_ref().take(60).any(|line| line.unwrap().starts_with("2 mechas")));
        for process in [&mut guest, &mut demo] {
            process.signal(signal);
            assert!(process.wait().success());
        }

        let (mut rti, address) = Process::listening("rti");
        let builder = muster_sdk::Federate::builder("waiting").rti(&*address);
        let mut federate = builder.model::<muster_arena::Arena>().join("arena").wait().unwrap();
        rti.signal(signal);
        assert!(rti.wait().success());
        assert_eq!(federate.wait().unwrap_err().details(), "the RTI was shut down");
    }
}
