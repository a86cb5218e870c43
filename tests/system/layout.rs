//! Imports run one way. `docs/architecture.md` says why.

use std::{collections::BTreeSet, process::Command};

use serde_json::Value;

/// The crates of this workspace that one may import.
fn may_import(name: &str) -> &'static [&'static str] {
    match name {
        "muster-fom" | "muster-proto" | "muster-netcode" => &[],
        "muster-fom-macros" => &["muster-fom"],
        "muster-rti-core" => &["muster-fom", "muster-proto"],
        "muster-rti-server" => &["muster-fom", "muster-proto", "muster-rti-core"],
        "muster-sdk" => &[
            "muster-fom",
            "muster-fom-macros",
            "muster-netcode",
            "muster-proto",
            "muster-rti-server",
        ],
        "muster-mecha" | "muster-coordinator" | "muster-observer" | "muster-tools" => {
            &["muster-sdk", "muster-scene", "muster-arena"]
        }
        "muster-arena" | "muster-display" => &["muster-sdk", "muster-scene"],
        "muster-play" => &["muster-sdk", "muster-scene", "muster-display"],
        "tong" | "flight" | "race" | "space-battle" => &["muster-sdk", "muster-play"],
        _ => &["muster-sdk"],
    }
}

fn cargo(arguments: &str) -> String {
    let output = Command::new(env!("CARGO")).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// All that a crate links with when it is built alone, with its default features.
fn linked_with(name: &str) -> BTreeSet<String> {
    let tree = cargo(&format!("tree --package {name} --edges normal --prefix none"));
    tree.lines().filter_map(|line| Some(line.split(' ').next()?.to_owned())).collect()
}

#[test]
fn each_crate_imports_only_what_lies_beneath_it() {
    let metadata: Value =
        serde_json::from_str(&cargo("metadata --no-deps --format-version 1")).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    assert!(packages.len() > 10);
    for package in packages.iter().filter(|package| package["name"] != "muster") {
        let name = package["name"].as_str().unwrap();
        let ours = package["dependencies"].as_array().unwrap().iter();
        for import in ours.filter(|it| it["path"].is_string() && it["kind"].is_null()) {
            let import = import["name"].as_str().unwrap();
            assert!(may_import(name).contains(&import), "{name} imports {import}");
        }
    }
}

#[test]
fn the_core_has_no_runtime_transport_or_randomness() {
    let linked = linked_with("muster-rti-core");
    assert!(linked.contains("muster-proto"));
    for absent in ["tokio", "tonic", "uuid", "rand", "fastrand", "getrandom"] {
        assert!(!linked.contains(absent), "the core links with {absent}");
    }
}

#[test]
fn the_sdk_reaches_into_the_rti_only_when_it_is_embedded() {
    let linked = linked_with("muster-sdk");
    assert!(linked.contains("tonic") && !linked.contains("muster-rti-core"));
}

/// A crate has to contain every file that it embeds.
#[test]
fn the_arenas_copy_of_the_scene_model_is_current() {
    let copy = include_str!("../../federates/arena/scene.toml");
    assert!(copy == include_str!("../../federates/scene/scene.toml"), "copy it again");
}
