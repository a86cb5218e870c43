//! What counts as a change, and which changes break federates.

use crate::*;

/// Edits the harbour, and expects just one change.
#[track_caller]
fn check(old: &str, new: &str, is_breaking: bool, description: &str) {
    let changes = model(&[HARBOUR]).diff(&model(&[&HARBOUR.replacen(old, new, 1)]));
    let found: Vec<_> =
        changes.iter().map(|change| (change.is_breaking(), change.to_string())).collect();
    assert_eq!(found, [(is_breaking, description.to_owned())]);
}

#[test]
fn additions_are_compatible() {
    check(
        "[objects.Tug]",
        "[objects.Buoy]\nattributes.Lit = 'bool'\n[objects.Tug]",
        false,
        "added object class `Buoy`",
    );
    check("Channel = ", "Band = 'u8', Channel = ", false, "added parameter `Band` of `Hail`");
    check("Ballast = 0", "Ballast = 0, Fish = 9", false, "added enumerator `Fish` of `CargoKind`");
    check(
        "alternatives.Boxes",
        "alternatives.Ballast = 'u8'\nalternatives.Boxes",
        false,
        "added the alternative for `Ballast` of `Cargo`",
    );
    check(
        "auto_provide = true",
        "",
        false,
        "changed the setting of switch `auto_provide` from `true` to `false`",
    );
}

#[test]
fn removals_and_changes_break() {
    check("parameters.Souls = \"u16\"", "", true, "removed parameter `Souls` of `Hail.Mayday`");
    check(
        "Coal = 2",
        "Coal = 7",
        true,
        "changed the value of enumerator `Coal` of `CargoKind` from `2` to `7`",
    );
    check(
        "upper_bound = 12",
        "upper_bound = 8",
        true,
        "changed the upper bound of dimension `Basin` from `12` to `8`",
    );
    let swapped = "changed the fields of data type `Point` from `East: Metres, North: Metres` to `North: Metres, East: Metres`";
    check("East = \"Metres\", North", "North = \"Metres\", East", true, swapped);
}

#[test]
fn a_new_alternative_breaks_a_variant_record_that_has_no_length() {
    let old = "[types.V]\ndiscriminant = 'u8'\nalternatives.0 = 'u8'\n";
    let changes = model(&[old]).diff(&model(&[&format!("{old}alternatives.1 = 'f64'")]));
    assert!(matches!(&changes[..], [only] if only.is_breaking()), "{changes:?}");
}

#[test]
fn giving_an_untyped_attribute_a_type_is_compatible() {
    let changes =
        model(&[FERRY_FED]).diff(&model(&[FERRY_FED, "objects.Boat.attributes.Heading = 'f32'"]));
    assert!(matches!(&changes[..], [only] if !only.is_breaking()), "{changes:?}");
}
