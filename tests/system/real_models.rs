//! Federations from the public models that live beside the checkout.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use muster_sdk::{AttributeValues, fom::Source, prelude::*};
use serde_json::{Value, json};

use crate::support::*;

/// Set for the second process, which is this program again.
const PEER_OF: &str = "MUSTER_TEST_PEER_OF";

fn models() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/foms")
}

fn next(federate: &mut Federate) -> Event {
    match federate.wait_for(PATIENCE).unwrap().expect("no event came") {
        Event::Refused { exception, .. } => panic!("{exception}"),
        event => event,
    }
}

fn await_values(federate: &mut Federate) -> Value {
    loop {
        if let Event::Reflected { update, .. } = next(federate) {
            return update.to_json(federate.model()).unwrap();
        }
    }
}

fn values(federate: &Federate, json: Value) -> AttributeValues {
    let platform = federate.model().find_object_class("Platform").unwrap();
    AttributeValues::from_json(federate.model(), platform, &json).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn a_federation_is_created_from_each_set_and_joined_with_it_again() {
    let (_rti, address) = Process::listening("rti");
    let rti = Rti::at(&address);
    for line in fs::read_to_string(models().join("expected.tsv")).unwrap().lines().skip(1) {
        let cells: Vec<_> = line.split('\t').collect();
        let modules = Source::load(cells[1].split(',').map(|file| models().join(file))).unwrap();
        rti.create_federation(cells[0], &modules).wait().unwrap();
        let federate =
            Federate::builder("").rti(&rti).modules(modules).join(cells[0]).wait().unwrap();
        assert_eq!(federate.model().counts().object_classes.to_string(), cells[2], "{}", cells[0]);
    }
    assert!(rti.federations().wait().unwrap().len() >= 21);
}

#[test]
#[ignore = "needs ../shared"]
fn an_aircraft_is_discovered_as_a_platform_by_a_process_that_takes_over_an_attribute() {
    match env::var(PEER_OF) {
        Ok(address) => damage_a_platform(&address),
        Err(_) => fly_an_aircraft(),
    }
}

fn fly_an_aircraft() {
    let (_rti, address) = Process::listening("rti");
    let modules = Source::load([models().join("rpr2")]).unwrap();
    assert_eq!(modules.len(), 14);
    let mut pilot =
        Federate::builder("pilot").rti(&*address).modules(modules).join("rpr").wait().unwrap();
    pilot.publish("Aircraft");
    pilot.subscribe(("Aircraft", ["DamageState"]));
    let class = pilot.model().find_object_class("Aircraft").unwrap();
    let aircraft = pilot.register(class, AttributeValues::new()).wait().unwrap();

    let mut this_test = Command::new(env::current_exe().unwrap());
    this_test
        .args(["--ignored", "--nocapture", "an_aircraft_is_discovered"])
        .env(PEER_OF, &address);
    let mut peer = Process::spawn(&mut this_test);
    loop {
        match next(&mut pilot) {
            Event::UpdateRequested { tag, .. } if tag == "please" => {
                pilot.update(aircraft, values(&pilot, json!({ "AfterburnerOn": true })));
            }
            Event::FederateLeft { .. } => panic!("the other process left early"),
            Event::ReleaseRequested { attributes, .. } => {
                assert_eq!(pilot.divest_if_wanted(aircraft, attributes).wait().unwrap().len(), 1);
                break;
            }
            _ => {}
        }
    }
    assert_eq!(await_values(&mut pilot), json!({ "DamageState": "Destroyed" }));
    assert!(peer.wait().success());
}

fn damage_a_platform(address: &str) {
    let mut umpire = Federate::builder("umpire").rti(address).join("rpr").wait().unwrap();
    umpire.publish(("Platform", ["DamageState"]));
    umpire.subscribe("Platform");
    let platform = loop {
        if let Event::Discovered { object, class, .. } = next(&mut umpire) {
            assert_eq!(umpire.model().object_class(class).unwrap().name(), "Platform");
            break object;
        }
    };
    umpire.tagged("please").request_update(platform, "Platform");
    assert_eq!(await_values(&mut umpire), json!({ "AfterburnerOn": true }));

    umpire.acquire(platform, ("Platform", ["DamageState"]));
    while !matches!(next(&mut umpire), Event::OwnershipAcquired { .. }) {}
    umpire.update(platform, values(&umpire, json!({ "DamageState": "Destroyed" })));
    umpire.resign().wait().unwrap();
}
