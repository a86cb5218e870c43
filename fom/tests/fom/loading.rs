//! Files, folders and imports.

use std::path::Path;

use muster_fom::{ErrorKind, MAX_SET_BYTES};
use tempfile::TempDir;

use crate::*;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn names(sources: &[Source]) -> Vec<&str> {
    sources
        .iter()
        .map(|source| Path::new(source.name()).file_name().unwrap().to_str().unwrap())
        .collect()
}

#[test]
fn a_folder_gives_each_model_file_once_after_its_imports() {
    let folder = folder(&[
        ("a.toml", "imports = ['z', 'ferry.FED']"),
        ("z.toml", "name = 'Z'"),
        ("ferry.FED", FERRY_FED),
        ("README.md", "# Not a model"),
        ("Cargo.toml", "[package]"),
    ]);
    assert_eq!(names(&Source::load([folder.path()]).unwrap()), ["z.toml", "ferry.FED", "a.toml"]);
}

#[test]
fn a_cycle_of_imports_is_shown() {
    let folder = folder(&[("a.toml", "imports = ['b']"), ("b.toml", "imports = ['a']")]);
    let error = Source::load([folder.path().join("a.toml")]).unwrap_err().to_string();
    let error = error.replace(&folder.path().join("").display().to_string(), "");
    assert_mentions(error, &["b.toml:1:12: imports form a cycle: a.toml -> b.toml -> a.toml"]);
}

#[test]
fn every_missing_file_is_named() {
    let (folder, empty) = (folder(&[("a.toml", "imports = ['scene']")]), folder(&[]));
    let error =
        Source::load([folder.path(), &folder.path().join("gone.xml"), empty.path()]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CouldNotOpen);
    assert_mentions(
        error,
        &["a.toml:1:12: cannot open", "scene.toml", "gone.xml", "the folder has no"],
    );
}

#[test]
fn an_oversized_file_is_refused() {
    let folder = folder(&[]);
    std::fs::File::create(folder.path().join("big.xml"))
        .unwrap()
        .set_len(MAX_SET_BYTES as u64 + 1)
        .unwrap();
    assert_eq!(Source::load([folder.path()]).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn an_external_entity_is_never_read() {
    let folder = folder(&[("name.txt", "Contents")]);
    let text = format!(
        "<!DOCTYPE objectModel [<!ENTITY e SYSTEM '{}'>]><objectModel><objects><objectClass><name>&e;</name></objectClass></objects></objectModel>",
        folder.path().join("name.txt").display()
    );
    assert_mentions(refusal(&[&text]), &["entity `e` is external, and those are never read"]);
}
