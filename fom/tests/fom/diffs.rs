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

fn breaking(old: &str, new: &str) -> String {
    let changes = model(&[old]).diff(&model(&[new]));
    changes.iter().filter(|c| c.is_breaking()).map(|change| format!("{change}\n")).collect()
}

#[test]
fn alternatives_are_compared_by_what_selects_them() {
    let variant = |values: &str, when: &str| {
        format!(
            "types.K.values = {{ {values} }}
            types.V = {{ discriminant = 'K', alternatives.X = {{ when = {when}, type = 'u8' }} }}"
        )
    };
    let old = variant("A = 0, B = 1, C = 2", "'[A..B]'");
    assert_alike(&model(&[&old]), &model(&[&variant("A = 0, B = 1, C = 2", "['A', 'B']")]));
    assert_mentions(
        breaking(&old, &variant("A = 0, C = 2, B = 1", "'[A..B]'")),
        &["added the alternative for `C`"],
    );
}

#[test]
fn a_wider_alternative_moves_the_others_in_an_extended_variant_record() {
    let old = "[types.V]\ndiscriminant = 'i64'\nencoding = 'RPRextendedVariantRecord'
        alternatives.1 = 'u8'\n";
    assert_eq!(breaking(old, &format!("{old}alternatives.2 = 'f32'")), "");
    assert_mentions(breaking(old, &format!("{old}alternatives.2 = 'f64'")), &["from `4` to `8`"]);
}

#[test]
fn a_member_that_hides_an_inherited_one_breaks() {
    let old = "[objects.A]\nattributes.P = 'u8'\n[objects.'A.B']\n";
    assert_mentions(breaking(old, &format!("{old}attributes.P = 'f64'")), &["hides"]);
}
