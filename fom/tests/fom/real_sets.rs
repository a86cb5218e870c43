//! Public models from many tools, which live beside the checkout.

use std::path::{Path, PathBuf};

use muster_fom::{Model, Source};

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
