//! The web console, in a browser.

use std::fs;

use muster_sdk::prelude::*;
use serde_json::json;

use super::{Folder, assert_says, browser::Browser, driver, register, values};
use crate::support::{Process, eventually};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[test]
#[ignore = "needs Chromium and its driver"]
fn an_operator_sees_a_federation_and_steers_it() {
    let folder = Folder::new();
    assert_says(folder.run("init --host rti.example"), 0, &[]);
    let mut rti = Process::spawn(&mut folder.muster(
        "rti --config rti.toml --listen 127.0.0.1:0=participant --fedpro off --console 127.0.0.1:0",
    ));
    let [address, console] =
        ["grpc", "console"].map(|it| rti.line_with(it).rsplit(' ').next().unwrap().to_owned());
    let token = fs::read_to_string(folder.path("admin.token")).unwrap();
    let browser = Browser::open(&format!("https://admin:{}@{console}/", token.trim()));
    browser.await_text("There is no federation yet");

    let [mut owner, mut taker] =
        [MARKUP, "taker"].map(|it| driver(&address, it).join("race").wait().unwrap());
    let car = register(&mut owner, "Car", json!({ "Lap": 3, "Follows": MARKUP }));
    let region = taker.create_region([("Lane", 10..20)]).wait().unwrap();
    taker.subscribe_with("Car", Interest::within([region]));
    taker.publish("Car").wait().unwrap();
    browser.await_text(&format!("Round trip {MARKUP} 1 "));
    eventually(|| {
        owner.update(car, values(&owner, "Car", json!({ "Lap": 3 })));
        let plots = browser.evaluate(
            "[...document.querySelectorAll('tr:nth-child(2) .plot')].map(it => it.innerText)",
        );
        (plots.as_array().unwrap().len() == 5 && plots[0] != "0 /s")
            .then_some(())
            .ok_or(plots.to_string())
    });

    browser.click("Flows");
    browser.await_text(&format!("Car {MARKUP}, taker taker Switch off"));
    for (switch, off) in [("off", 1), ("on", 0)] {
        browser.click(&format!("Switch {switch} HLAobjectRoot.Car"));
        browser.await_text(&format!("Car is switched {switch}."));
        assert_eq!(Rti::at(&address).federations().wait().unwrap()[0].switched_off.len(), off);
    }
    browser.click("Regions");
    browser.await_text("1 of 1 regions");
    assert_eq!(
        browser.evaluate("document.querySelector('.wanted').textContent"),
        "taker subscribes to Lane 10..20"
    );

    browser.click("Objects");
    browser.await_text(&format!("Lap {MARKUP} 3 Follows {MARKUP} \"{MARKUP}\""));
    browser.type_into("The save's label", "noon");
    browser.click("Save");
    browser.await_text("Saved as “noon”.");
    owner.hand_over(car, "taker").wait().unwrap();
    browser.await_text("Lap taker 3");
    browser.click("Ownership");
    browser
        .await_text(&format!("HLAobject1 {MARKUP} taker HLAprivilegeToDeleteObject, Lap, Follows"));

    owner.enable_regulation(0.5).wait().unwrap();
    taker.enable_constraint().wait().unwrap();
    taker.advance_to(7.0).wait().unwrap();
    browser.click("Time");
    browser.await_text(&format!("taker waits for time 7: {MARKUP} is at time 0"));
    browser.await_text("taker 0 – 0.5 constrained advancing");
    browser.type_into("Object or class", "Flag\n");
    browser.await_text("subscribe");

    browser.click("Restore");
    browser.confirm();
    browser.await_text("Restored to “noon”.");
    browser.click("Federates");
    browser.click("Evict taker");
    browser.confirm();
    browser.await_text("1 federates");
    assert_eq!(browser.evaluate("document.images.length"), 1);
    let elsewhere = "performance.getEntriesByType('resource').filter(it => new URL(it.name).host != location.host)";
    assert_eq!([browser.evaluate(elsewhere), browser.errors()], [json!([]), json!([])]);

    browser.click("Destroy");
    browser.confirm();
    browser.await_text("There is no federation yet");
    drop(rti);
    browser.await_text("The RTI does not answer.");
}
