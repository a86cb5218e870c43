//! Byte vectors worked out from the encoding rules. `..` stands for a byte of padding.

use serde_json::{Value, json};

use crate::*;

const TYPES: &str = "[types]
    Kind = { representation = 'u8', values = { None = 0, Small = 1, Big = 2, Wrapped = -1 } }
    Mixed.fields = { a = 'u8', b = 'bool', c = 'f64' }
    Ragged.fields = { a = 'i32', b = 'u8' }
    Nested.fields = { a = 'u8', b = 'Ragged', c = 'i16' }
    Pair = { element = 'Ragged', length = 2 }
    Grid = { element = 'i16', length = [2, 2] }
    Doubles.element = 'f64'
    Words.element = 'HLAASCIIstring'
    Few = { element = 'i16', length = '0..1' }
    Label = { element = 'HLAASCIIchar', length = 4 }
    Odd.bits = 24
    AfterOdd.fields = { a = 'u8', b = 'Odd' }
    Plain = { discriminant = 'Kind', alternatives = { Small = 'u8', Big = 'f64' } }
    Short = { discriminant = 'Kind', alternatives = { None = {}, Small = 'i16' } }
    AfterPlain.fields = { a = 'Plain', b = 'u8' }
    Wide = { discriminant = 'i64', encoding = 'HLAextendableVariantRecord', alternatives.1 = 'u8' }
    Extendable = { discriminant = 'Kind', encoding = 'HLAextendableVariantRecord', alternatives.Small = 'i16' }
    Extendables.element = 'Extendable'
    Extended = { discriminant = 'i32', encoding = 'RPRextendedVariantRecord', alternatives = { 1 = 'Lengthless', 2 = 'f64' } }
    Extendeds = { element = 'Extended', encoding = 'RPRlengthlessArray' }
    Lengthless = { element = 'Ragged', encoding = 'RPRlengthlessArray' }
    Unpadded = { element = 'Ragged', encoding = 'HLAunpaddedLengthlessVarArray' }
    Terminated = { element = 'HLAASCIIchar', encoding = 'RPRnullTerminatedArray' }
    To32 = { element = 'u8', encoding = 'RPRpaddingTo32Array' }
    To64 = { element = 'u8', encoding = 'RPRpaddingTo64Array' }
    Padded.fields = { a = 'Terminated', gap = 'To32', b = 'u8', end = 'To64' }
    Floats = { element = 'f32', encoding = 'RPRlengthlessArray' }
    Tailed.fields = { a = 'Floats', b = 'u8' }
    Ambiguous = { element = 'Tailed', encoding = 'RPRlengthlessArray' }";

fn bytes(hex: &str) -> Vec<u8> {
    let digits = hex.replace(' ', "").replace('.', "0");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

#[track_caller]
fn check(vectors: &[(&str, Value, &str)]) {
    let model = model(&[TYPES]);
    for (name, value, hex) in vectors {
        assert_eq!(model.encode(*name, value).unwrap(), bytes(hex), "{name}");
        assert_eq!(&model.decode(*name, &bytes(hex)).unwrap(), value, "{name}");
    }
}

#[test]
fn numbers_in_both_byte_orders() {
    check(&[
        ("HLAoctet", json!(255), "ff"),
        ("HLAoctetPairLE", json!(0x0102), "0201"),
        ("HLAinteger16BE", json!(-2), "fffe"),
        ("HLAinteger16LE", json!(-2), "feff"),
        ("HLAinteger32BE", json!(0x0102_0304), "01020304"),
        ("HLAinteger32LE", json!(0x0102_0304), "04030201"),
        ("HLAinteger64BE", json!(i64::MIN), "80000000 00000000"),
        ("HLAunsignedInteger64LE", json!(u64::MAX - 1), "feffffff ffffffff"),
        ("HLAfloat32BE", json!(0.1), "3dcccccd"),
        ("HLAfloat32LE", json!("-Infinity"), "000080ff"),
        ("HLAfloat64BE", json!(-2.0), "c0000000 00000000"),
        ("HLAfloat64LE", json!("NaN"), "00000000 0000f87f"),
        ("HLAboolean", json!(true), "00000001"),
        ("Kind", json!("Wrapped"), "ff"),
        ("Kind", json!(77), "4d"),
    ]);
}

#[test]
fn strings_and_opaque_data() {
    check(&[
        ("HLAASCIIstring", json!("hi"), "00000002 6869"),
        ("HLAunicodeString", json!("é😀"), "00000003 00e9 d83d de00"),
        ("HLAopaqueData", json!("00ff"), "00000002 00ff"),
        ("HLAtoken", json!(""), ""),
        ("Label", json!("hi"), "68690000"),
    ]);
}

#[test]
fn records_pad_before_each_field_and_never_at_the_end() {
    check(&[
        ("Mixed", json!({"a": 1, "b": true, "c": 2.0}), "01...... 00000001 40000000 00000000"),
        ("Nested", json!({"a": 1, "b": {"a": 2, "b": 3}, "c": 4}), "01...... 00000002 03..0004"),
        ("AfterOdd", json!({"a": 1, "b": "aabbcc"}), "01...... aabbcc"),
    ]);
}

#[test]
fn arrays_pad_between_elements() {
    check(&[
        ("Pair", json!([{"a": 1, "b": 2}, {"a": 3, "b": 4}]), "00000001 02...... 00000003 04"),
        ("Grid", json!([[1, 2], [3, 4]]), "00010002 00030004"),
        ("Doubles", json!([2.0]), "00000001 ........ 40000000 00000000"),
        ("Doubles", json!([]), "00000000"),
        ("Words", json!(["a", "bc"]), "00000002 00000001 61...... 00000002 6263"),
    ]);
}

#[test]
fn variants_pad_to_their_widest_alternative() {
    check(&[
        ("Plain", json!({"Kind": "Small", "Small": 7}), "01...... ........ 07"),
        ("Extendable", json!({"Kind": "Small", "Small": 7}), "01...... 00000002 0007"),
        ("Wide", json!({"Kind": 1, "1": 7}), "00000000 00000001 00000001 ........ 07"),
    ]);
}

#[test]
fn a_discriminant_with_no_alternative_stands_alone() {
    check(&[
        ("Plain", json!({"Kind": "None"}), "00"),
        ("Short", json!({"Kind": "None"}), "00"),
        ("AfterPlain", json!({"a": {"Kind": "None"}, "b": 9}), "0009"),
        ("Wide", json!({"Kind": 2}), "00000000 00000002 00000000 ........"),
    ]);
}

#[test]
fn rpr_encodings() {
    let two = json!([{"a": 1, "b": 2}, {"a": 3, "b": 4}]);
    let records = json!([{"Kind": 1, "1": [{"a": 5, "b": 6}]}, {"Kind": 2, "2": 2.0}]);
    check(&[
        ("Lengthless", two.clone(), "00000001 02...... 00000003 04"),
        ("Unpadded", two, "00000001 02 00000003 04"),
        ("Terminated", json!("hi"), "686900"),
        ("Padded", json!({"a": "h", "b": 9}), "6800.... 09......"),
        ("Tailed", json!({"a": [2.0], "b": 9}), "40000000 09"),
        (
            "Extendeds",
            records,
            "00000001 00000005 00000005 06...... 00000002 00000008 40000000 00000000",
        ),
        ("Ambiguous", json!("0102"), "0102"),
    ]);
}

#[test]
fn an_unknown_alternative_with_a_length_is_passed_over() {
    let sent =
        bytes("00000002 ........ 02...... 00000003 aabbcc.. ........ 01...... 00000002 0007");
    assert_eq!(
        model(&[TYPES]).decode("Extendables", &sent).unwrap(),
        json!([{"Kind": "Big"}, {"Kind": "Small", "Small": 7}])
    );
}

#[test]
fn padding_at_the_very_end_may_be_there_or_not() {
    let model = model(&[TYPES]);
    assert_eq!(model.decode("Doubles", &bytes("00000000 ........")).unwrap(), json!([]));
    for (name, hex) in [("Plain", "00...... ........"), ("Short", "00..")] {
        assert_eq!(model.decode(name, &bytes(hex)).unwrap(), json!({"Kind": "None"}));
    }
    assert_eq!(
        model.decode("Lengthless", &bytes("00000001 02......")).unwrap(),
        json!([{"a": 1, "b": 2}])
    );
}

#[test]
fn bytes_that_do_not_fit_are_explained() {
    let model = model(&[TYPES]);
    for (name, hex, cause) in [
        ("Nested", "01...... 00000002", "`b.b`: it needs 1 bytes at offset 8"),
        ("f32", "40000000 00000001", "4 of its 8 bytes are left over"),
        ("Terminated", "6869", "the zero that ends it is missing"),
        ("string", "00000001 d83d", "surrogate"),
        ("Nestd", "", "did you mean `Nested`?"),
    ] {
        assert_mentions(model.decode(name, &bytes(hex)).unwrap_err(), &[cause]);
    }
}

#[test]
fn values_that_do_not_fit_are_explained() {
    let model = model(&[TYPES]);
    for (name, value, cause) in [
        (
            "Pair",
            json!([{"a": 1, "b": 2}, {"a": 1, "b": 256}]),
            "`[1].b`: expected a whole number from 0 to 255",
        ),
        ("Pair", json!([]), "it needs 2 elements, not 0"),
        ("Few", json!([1, 2]), "up to 1 elements, not 2"),
        ("Ragged", json!({"a": 1}), "`b` is missing"),
        (
            "Plain",
            json!({"Kind": "Small", "Smal": 1}),
            "`Smal` does not belong in it; did you mean `Small`?",
        ),
        ("Kind", json!("Bgi"), "did you mean `Big`?"),
        ("Terminated", json!("a\0b"), "cannot hold one"),
        ("HLAASCIIstring", json!("€"), "does not fit in one byte"),
        ("f32", json!(1e300), "a 32-bit float"),
        ("bytes", json!("abc"), "hexadecimal"),
    ] {
        assert_mentions(model.encode(name, &value).unwrap_err(), &[cause]);
    }
}
