//! `muster fom`, run as a user runs it.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const PARK: &str = "\
[objects.Tree]
attributes.Height = 'f32'
attributes.Age = { type = 'u16', private = true }
[interactions.Fell]
parameters.Reason = 'Cause'
";

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

fn run_in(folder: &Path, arguments: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_muster"));
    let output =
        command.arg("fom").args(arguments.split(' ')).current_dir(folder).output().unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Runs beside `park.toml` and a file `other` with this text.
fn run(other: &str, arguments: &str) -> Outcome {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("park.toml"), PARK).unwrap();
    std::fs::write(folder.path().join("other"), other).unwrap();
    run_in(folder.path(), arguments)
}

#[test]
fn check_prints_counts_and_warns_on_standard_error() {
    let outcome = run("", "check .");
    assert_eq!(outcome.status, 0);
    assert_eq!(
        outcome.stdout,
        "ok: 1 object class, 2 attributes, 1 interaction class, 1 parameter\n"
    );
    assert!(outcome.stderr.contains("park.toml:5:21: data type `Cause` is not defined"));
}

#[test]
fn check_prints_json() {
    let summary: Value = serde_json::from_str(&run("", "check park.toml --json").stdout).unwrap();
    let expected = json!({
        "object_classes": 1,
        "attributes": 2,
        "interaction_classes": 1,
        "parameters": 1,
        "warnings": ["park.toml:5:21: data type `Cause` is not defined"],
    });
    assert_eq!(summary, expected);
}

#[test]
fn a_fault_is_status_1_and_bad_usage_status_2() {
    let outcome = run("objects.Tree.attributes.Height = 'f64'", "check park.toml other --json");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
    assert!(outcome.stderr.contains("other:1:34") && outcome.stderr.contains("park.toml:2:21"));
    assert_eq!(run("", "check missing.xml").status, 1);
    assert_eq!(run("", "check").status, 2);
    assert_eq!(run("", "convert park.toml --to yaml").status, 2);
}

#[test]
fn show_prints_a_tree_or_a_page() {
    assert!(
        run("", "show park.toml").stdout.starts_with("HLAobjectRoot\n  Tree\n    - Height: f32\n")
    );
    assert!(run("", "show park.toml --html").stdout.starts_with("<!DOCTYPE html>"));
}

#[test]
fn convert_prints_a_module_that_loads_and_warns_of_what_it_lost() {
    for (notation, sign) in [
        ("toml", "format = 1"),
        ("xml2025", "IEEE1516-2025"),
        ("xml2010", "IEEE1516-2010"),
        ("fed", "(FED"),
    ] {
        let converted = run("", &format!("convert park.toml --to {notation}"));
        assert!(converted.stdout.contains(sign));
        assert_eq!(
            converted.stderr.contains("cannot say that an attribute is private"),
            notation != "toml"
        );
        assert_eq!(run(&converted.stdout, "check other").stdout, run("", "check park.toml").stdout);
    }
}

#[test]
fn diff_tells_whether_federates_break() {
    assert_eq!(run(PARK, "diff park.toml other").stdout, "The models are the same.\n");

    let renamed = PARK.replace("Height", "Girth");
    let expected = "\
breaking    removed attribute `Height` of `Tree`
compatible  added attribute `Girth` of `Tree`
1 of 2 changes may break existing federates.
";
    let outcome = run(&renamed, "diff park.toml other");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, expected));
    assert_eq!(run(&renamed, "diff park.toml other --deny-breaking").status, 1);

    let on_base = run(
        "objects.Oak.extends = 'Tree'",
        "diff park.toml other --base park.toml --deny-breaking",
    );
    assert_eq!(on_base.status, 0);
    assert!(on_base.stdout.contains("added object class `Tree.Oak`"));
}

#[test]
#[ignore = "needs ../shared"]
fn check_gives_the_expected_counts_for_every_real_set() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/foms");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split('\t').collect()).collect();
    assert!(rows.len() > 21);
    for row in &rows[1..] {
        let outcome = run_in(&folder, &format!("check --json {}", row[1].replace(',', " ")));
        let summary: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
        for (key, count) in rows[0].iter().zip(row).skip(2) {
            assert_eq!(summary[key].to_string(), *count, "{key} of {}", row[0]);
        }
    }
}
