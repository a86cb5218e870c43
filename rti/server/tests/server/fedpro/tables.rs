//! Our schema and our list of exceptions, against the protocol's tables.

use std::{collections::BTreeSet, fs};

use muster_proto::{fedpro::declares, v1};
use prost_reflect::{FieldDescriptor, Kind};

use super::{captured::shared, notation::SCHEMA};

fn rows(table: &str) -> BTreeSet<String> {
    fs::read_to_string(shared(table)).unwrap().lines().skip(1).map(String::from).collect()
}

fn row_of(field: FieldDescriptor) -> String {
    let kind = match field.kind() {
        Kind::Message(it) => it.name().into(),
        Kind::Enum(it) => it.name().into(),
        scalar => format!("{scalar:?}"),
    };
    let label = match field.containing_oneof() {
        Some(oneof) => format!("oneof:{}", oneof.name()),
        None => if field.is_list() { "repeated" } else { "single" }.into(),
    };
    let message = field.parent_message().name();
    format!("{message}\t{}\t{}\t{kind}\t{label}", field.name(), field.number())
}

#[test]
#[ignore = "needs ../shared"]
fn the_schema_has_every_field_and_enumerator_and_no_other() {
    let mut ours = BTreeSet::new();
    SCHEMA.all_messages().for_each(|it| ours.extend(it.fields().map(row_of)));
    for of in SCHEMA.all_enums() {
        ours.extend(of.values().map(|it| format!("{}\t{}\t{}", of.name(), it.name(), it.number())));
    }
    let mut theirs = &rows("messages.tsv") | &rows("enums.tsv");
    theirs.retain(|it| !it.ends_with("\tempty"));
    assert_eq!(&ours ^ &theirs, BTreeSet::new());
    assert_eq!((ours.len(), SCHEMA.all_messages().len()), (982 + 43, 470));
}

#[test]
#[ignore = "needs ../shared"]
fn each_call_raises_what_it_declares() {
    let calls =
        Vec::from_iter(rows("services.tsv").into_iter().filter(|it| it.starts_with("call\t")));
    assert_eq!(calls.len(), 178);
    let exceptions = |row: &str| {
        BTreeSet::from_iter(row.rsplit('\t').next().unwrap().split(',').map(String::from))
    };
    let all = BTreeSet::from_iter(calls.iter().flat_map(|row| exceptions(row)));
    let kinds = Vec::from_iter(
        all.into_iter().map(|name| v1::Exception { name, details: String::new() }.read().kind()),
    );
    for row in calls {
        let number = row.split('\t').nth(1).unwrap().parse().unwrap();
        let ours = kinds.iter().filter(|it| declares(number, **it)).map(|it| it.name().to_owned());
        assert_eq!(BTreeSet::from_iter(ours), exceptions(&row), "{row}");
    }
}
