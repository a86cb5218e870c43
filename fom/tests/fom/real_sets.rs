//! Public models from many tools, which live beside the checkout.

use std::path::{Path, PathBuf};

use muster_fom::{Format, Model, RustGenerator, Source};

use crate::assert_alike;

struct Set {
    name: String,
    sources: Vec<Source>,
    counts: Vec<usize>,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/foms")
}

fn sets() -> Vec<Set> {
    let expected = std::fs::read_to_string(folder().join("expected.tsv")).unwrap();
    let set = |line: &str| {
        let cells: Vec<_> = line.split('\t').collect();
        Set {
            name: cells[0].to_owned(),
            sources: Source::load(cells[1].split(',').map(|file| folder().join(file))).unwrap(),
            counts: cells[2..].iter().map(|count| count.parse().unwrap()).collect(),
        }
    };
    let sets: Vec<_> = expected.lines().skip(1).map(set).collect();
    assert!(sets.len() >= 21);
    sets
}

fn counts(model: &Model) -> Vec<usize> {
    let counts = model.counts();
    vec![counts.object_classes, counts.attributes, counts.interaction_classes, counts.parameters]
}

#[test]
#[ignore = "needs ../shared"]
fn every_set_has_its_expected_counts_and_survives_json() {
    for set in sets() {
        let model = Model::merge(&set.sources).unwrap();
        assert_eq!(counts(&model), set.counts, "{}", set.name);
        assert!(
            Model::from_json(model.to_json().as_bytes()).unwrap().same_as(&model),
            "{}",
            set.name
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_set_is_the_same_in_reverse_order_and_through_toml_and_hla_4() {
    let convert = |model: &Model, format| {
        Model::merge(&[Source::new("converted", model.convert(format).text)]).unwrap()
    };
    for mut set in sets() {
        println!("{}", set.name);
        let model = Model::merge(&set.sources).unwrap();
        assert_alike(&model, &convert(&convert(&model, Format::Toml), Format::Xml2025));
        for format in [Format::Xml2010, Format::Fed] {
            assert_eq!(counts(&convert(&model, format)), set.counts);
        }
        set.sources.reverse();
        assert_alike(&model, &Model::merge(&set.sources).unwrap());
    }
}

const AIRCRAFT: &str = r#"//! Sends an aircraft.
use muster_fom::typed::{CompiledModel, Encoded, MemberWriter, Members, ObjectType};

/// RPR FOM 2.
pub mod rpr {
    include!("rpr.rs");
}
use rpr::*;

fn main() {
    let world_location = WorldLocationStruct { x: 1.0, y: 2.0, z: 3.0 };
    let sent = Aircraft {
        spatial: SpatialVariantStruct::SpatialStatic(SpatialStaticStruct { world_location, ..Default::default() }),
        force_identifier: ForceIdentifierEnum8::Friendly,
        afterburner_on: true,
        ..Aircraft::default()
    };
    let mut writer = MemberWriter::default();
    sent.encode_members(&mut writer).unwrap();
    let (bytes, ranges) = writer.finish();
    let spatial = &bytes[ranges[Aircraft::SPATIAL.index()].1.clone()];
    assert_eq!((spatial.len(), &spatial[..10]), (48, &[1, 0, 0, 0, 0, 0, 0, 0, 0x3f, 0xf0][..]));

    let mut members = ranges.into_iter().map(|(index, range)| (index, &bytes[range]));
    let Ok(RprUpdate::Aircraft(update)) = Rpr::decode_update(Aircraft::INDEX, &mut members) else { panic!() };
    let mut received = Aircraft::default();
    received.apply(update);
    assert_eq!(received, sent);

    let vacant = SpatialVariantStruct::Empty(DeadReckoningAlgorithmEnum8::Other);
    assert_eq!(vacant.to_bytes().unwrap(), [0]);
}
"#;

#[test]
#[ignore = "needs ../shared"]
fn all_of_rpr_2_compiles_without_warnings_and_runs() {
    let (this_crate, package) =
        (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("rpr"));
    let manifest = format!(
        "[package]\nname = 'rpr'\nedition = '2024'\n[dependencies]\nmuster-fom.path = {this_crate:?}\n\
         [lints.rust]\nwarnings = 'deny'\nmissing_docs = 'deny'\n[profile.dev]\ndebug = false\n[workspace]"
    );
    let code = RustGenerator::default()
        .name("Rpr")
        .generate(&Source::load([folder().join("rpr2")]).unwrap())
        .unwrap();
    let lock = std::fs::read_to_string(Path::new(this_crate).join("../Cargo.lock")).unwrap();
    std::fs::create_dir_all(package.join("src")).unwrap();
    for (file, text) in [
        ("Cargo.toml", &*manifest),
        ("Cargo.lock", &lock),
        ("src/rpr.rs", &code),
        ("src/main.rs", AIRCRAFT),
    ] {
        std::fs::write(package.join(file), text).unwrap();
    }
    for task in ["clippy", "run"] {
        let mut cargo = std::process::Command::new(env!("CARGO"));
        let output = cargo
            .args([task, "--offline", "--quiet", "--target-dir", "target"])
            .current_dir(&package)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
