//! At each limit things work, on a test thread's 2 MiB of stack; past it they are refused.

use muster_fom::{ErrorKind, Format, MAX_SET_BYTES, RustGenerator};

use crate::*;

#[track_caller]
fn assert_too_large(text: &str, cause: &str) {
    let error = refusal(&[text]);
    assert_eq!(error.kind(), ErrorKind::TooLarge, "{error}");
    assert_mentions(error, &[cause]);
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn class_chains(depth: usize) -> [String; 3] {
    let (xml, xml_ends) =
        (lines(depth, |i| format!("<objectClass name='C{i}'>")), "</objectClass>".repeat(depth));
    [
        format!("<objectModel><objects>{xml}{xml_ends}</objects></objectModel>"),
        format!(
            "(FED (objects {}{}))",
            lines(depth, |i| format!("(class C{i}")),
            ")".repeat(depth)
        ),
        lines(depth - 1, |i| format!("objects.C{}.extends = 'C{}'", depth - 1 - i, depth - 2 - i))
            + "[objects.C0]",
    ]
}

fn type_chain(depth: usize) -> String {
    let link = |i| match i % 3 {
        0 => format!("types.T{}.fields.x = 'T{i}'", i + 1),
        1 => format!("types.T{} = {{ element = 'T{i}', length = 1 }}", i + 1),
        _ => format!("types.T{} = {{ discriminant = 'u8', alternatives.0 = 'T{i}' }}", i + 1),
    };
    lines(depth - 1, link) + "types.T0.bits = 8"
}

#[test]
fn classes_nest_256_deep() {
    for text in class_chains(256) {
        let deep = model(&[&text]);
        assert_eq!(deep.counts().object_classes, 256);
        for format in [Format::Toml, Format::Xml2025, Format::Fed] {
            assert_alike(&deep, &model(&[&deep.convert(format).text]));
        }
    }
    for text in [257, 20_000].into_iter().flat_map(class_chains) {
        assert_too_large(&text, "nesting beyond 256");
    }
}

#[test]
fn data_types_nest_256_deep() {
    let deep = model(&[&type_chain(256)]);
    let bytes = [0; 86];
    assert_eq!(deep.encode("T255", &deep.decode("T255", &bytes).unwrap()).unwrap(), bytes);
    assert_mentions(
        RustGenerator::default().generate(&sources(&[&type_chain(256)])).unwrap(),
        &["pub enum T255"],
    );
    assert_too_large(&type_chain(257), "nesting beyond 256");
    assert_too_large(&type_chain(10_000), "nesting beyond 256");
}

#[test]
fn deep_toml_is_refused() {
    for text in [
        format!("a = {}", "[".repeat(50_000)),
        format!("a = {}", "{a=".repeat(50_000)),
        "a.".repeat(50_000) + "a = 1",
    ] {
        assert_eq!(refusal(&[&text]).kind(), ErrorKind::Unreadable);
    }
    assert_too_large(&"a.".repeat(800_000), "dots and brackets");
}

#[test]
fn entities_that_multiply_are_refused() {
    let document = |entities: String, uses: &str| {
        format!("<!DOCTYPE m [{entities}]><objectModel>{uses}</objectModel>")
    };
    let tenfold = lines(9, |i| format!("<!ENTITY e{} '{}'>", i + 1, format!("&e{i};").repeat(10)));
    assert_too_large(&document(tenfold + "<!ENTITY e0 ''>", "&e9;"), "entities");
    assert_too_large(
        &document(format!("<!ENTITY e '{}'>", "x".repeat(10_000)), &"&e;".repeat(10_000)),
        "entities",
    );
    assert_too_large(&document("<!ENTITY e '&e;'>".to_owned(), "&e;"), "entities");
}

#[test]
fn a_set_over_64_mib_is_refused() {
    let half = Source::new("half", vec![0; MAX_SET_BYTES / 2 + 1]);
    let error = Model::merge(&[half.clone(), half]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
    assert_mentions(error, &["past 64 MiB"]);
}

#[test]
fn small_files_cannot_ask_for_much_memory() {
    let inherited =
        lines(9_000, |i| format!("objects.A.attributes.P{i} = 'u8'\nobjects.C{i}.extends = 'A'"));
    assert_too_large(&inherited, "inherit more than");
    assert_too_large(
        &lines(1_100, |i| format!("[objects.'{}{i}']", "a.".repeat(250))),
        "250000 classes",
    );
    let (dimensions, uses) = (
        lines(2_000, |i| format!("(dimension D{i})")),
        lines(2_000, |i| format!("(class C{i} reliable receive S)")),
    );
    assert_too_large(
        &format!("(FED (spaces (space S {dimensions})) (interactions {uses}))"),
        "routing spaces",
    );
    assert_too_large(&format!("[objects.{}]", "a".repeat(513)), "512 bytes");
}

#[test]
fn each_word_of_a_list_counts_as_an_element() {
    let list = "d ".repeat(4_000_001);
    assert_too_large(&format!("<objectModel dimensions='{list}'/>"), "4000000 items");
}

#[test]
fn a_flood_of_faults_is_counted() {
    let error = refusal(&[&lines(1_000, |i| format!("key{i} = 1"))]);
    assert_eq!(error.faults().last().unwrap().message(), "and 800 more");
}

#[test]
fn a_length_cannot_ask_for_more_than_the_bytes_hold() {
    let doubling = lines(60, |i| format!("types.E{}.fields = {{ a = 'E{i}', b = 'E{i}' }}", i + 1));
    let types = model(&[
        HARBOUR,
        &doubling,
        "types.E0.fields = {}\ntypes.Points.element = 'Point'\ntypes.Empties.element = 'E0'",
    ]);
    let huge = [0x7f, 0xff, 0xff, 0xff, 0, 0, 0, 0];
    for name in ["string", "bytes", "Points"] {
        assert_mentions(types.decode(name, &huge).unwrap_err(), &["but 4 are left"]);
    }
    assert_mentions(
        types.decode("Cargo", &[0, 0, 0, 0, 0x7f, 0, 0, 0]).unwrap_err(),
        &["but 0 are left"],
    );
    assert_mentions(types.decode("Empties", &huge).unwrap_err(), &["take no bytes"]);
    assert_mentions(types.decode("E60", &[]).unwrap_err(), &["take no bytes"]);
}

#[test]
fn a_long_type_name_is_not_copied_for_each_enumerator() {
    let name = "T".repeat(513);
    assert_too_large(&format!("types.V.alternatives.A = '{name}'"), "512 bytes");
}

#[test]
fn faults_on_one_long_line_cost_no_more_than_on_many() {
    let time = |separator: &str| {
        let row = format!("<basicData name='HLAoctet' size='9'/>{}{separator}", " ".repeat(400));
        let text = format!(
            "<objectModel><dataTypes><basicDataRepresentations>{}\
            </basicDataRepresentations></dataTypes></objectModel>",
            row.repeat(20_000)
        );
        let start = std::time::Instant::now();
        model(&[&text]);
        start.elapsed()
    };
    assert!(time("") < time("\n") * 5);
}
