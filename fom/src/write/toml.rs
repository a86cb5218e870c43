//! Our own notation.

use std::collections::HashSet;

use heck::{ToLowerCamelCase, ToSnakeCase};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use crate::model::Model;
use crate::switches::all_switches;
use crate::tables::*;
use crate::text::emit;
use crate::wire::FixedPoint;

pub(super) fn write(model: &Model) -> String {
    let tables = model.tables();
    let mut writer = Writer { tables, out: String::new() };
    emit!(writer.out, "format = 1\nname = {}", string(model.title()));
    writer.table_unless_empty("identification", facts(&model.identification()));
    let switches =
        all_switches().filter_map(|key| Some(pair(key, tables.switches.stated.get(key)?)));
    let action = tables
        .switches
        .automatic_resign_action
        .map(|action| pair("automatic_resign_action", word(action)));
    writer.table_unless_empty("switches", switches.chain(action).collect());
    Kind::BOTH.into_iter().for_each(|kind| writer.classes(kind));
    writer.small_tables();
    let inline = inline_arrays_in_use(tables);
    let is_declared_by_use = |row: &DataType| inline.contains(&*row.name) || row.shape.is_half();
    for row in tables.data_types.iter().filter(|row| !row.builtin && !is_declared_by_use(row)) {
        writer.data_type(row);
    }
    for (table, rows) in REMARK_TABLES.iter().zip(&tables.remarks) {
        let name = |row: &Remark| {
            if table.xml_row.is_some() { key(&row.name) } else { snake_key(&row.name) }
        };
        let rows = rows.iter().map(|row| pair(&name(row), inline_table(details(&row.details))));
        writer.table_unless_empty(table.section.toml, rows.collect());
    }
    writer.out
}

/// `key = value`.
type Pair = String;

fn pair(key: &str, value: impl std::fmt::Display) -> Pair {
    format!("{key} = {value}")
}

fn key(name: &str) -> String {
    name.to_toml_key()
}

/// An XML name in snake case, provided that the reader can turn it back.
fn snake_key(xml: &str) -> String {
    let snake = xml.to_snake_case();
    key(if snake.to_lower_camel_case() == xml { &snake } else { xml })
}

fn string(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

fn word(keyword: impl Keyword) -> String {
    string(keyword.word())
}

fn integer(value: impl Into<i128>) -> String {
    let value = value.into();
    if i64::try_from(value).is_ok() { value.to_string() } else { format!("\"{value}\"") }
}

fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

fn one_or_array(mut items: Vec<String>) -> String {
    if items.len() == 1 { items.remove(0) } else { array(items) }
}

fn inline_table(pairs: Vec<Pair>) -> String {
    if pairs.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", pairs.join(", ")) }
}

/// A row whose one pair has the main key is written as just that value.
fn row(main_key: &str, main: Option<String>, rest: Vec<Pair>) -> String {
    match main {
        Some(value) if rest.is_empty() => value,
        main => {
            inline_table(main.map(|value| pair(main_key, value)).into_iter().chain(rest).collect())
        }
    }
}

fn details(details: &Details) -> Vec<Pair> {
    let value = |column, text: &str| match column {
        columns::NOTES => array(text.split(' ').map(string)),
        _ if text == "true" || text == "false" => text.to_owned(),
        _ => string(text),
    };
    details.iter().map(|(column, text)| pair(column.toml, value(column, text))).collect()
}

fn names(key: &str, names: &[Name]) -> Option<Pair> {
    (!names.is_empty()).then(|| pair(key, array(names.iter().map(|name| string(name)))))
}

fn delivery(transportation: Option<&str>, order: Option<Order>) -> impl Iterator<Item = Pair> {
    let transport =
        transportation.map(|name| pair("transport", string(short_transportation(name))));
    transport.into_iter().chain(order.map(|order| pair("order", word(order))))
}

fn facts(all: &[Fact]) -> Vec<Pair> {
    let value = |fact: &Fact| {
        let text = (!fact.text.is_empty() || fact.parts.is_empty()).then(|| string(&fact.text));
        row("text", text, facts(&fact.parts))
    };
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    let mut positions = std::collections::HashMap::new();
    for fact in all.iter().filter(|fact| fact.key != "text") {
        let position = *positions.entry(&fact.key).or_insert(groups.len());
        if position == groups.len() {
            groups.push((&fact.key, Vec::new()));
        }
        groups[position].1.push(value(fact));
    }
    groups.into_iter().map(|(key, values)| pair(&snake_key(key), one_or_array(values))).collect()
}

/// The arrays that are declared by being written in brackets where they are used.
fn inline_arrays_in_use(tables: &Tables) -> HashSet<&str> {
    let names = tables.type_references().map(|name| &**name);
    names.filter(|name| bracketed(tables, name).is_some()).collect()
}

/// Brackets are used one level deep, and only where they lose no description.
fn bracketed<'a>(tables: &'a Tables, name: &str) -> Option<(&'a str, Option<u32>)> {
    let row = tables.data_types.named(name).filter(|row| row.details.iter().next().is_none())?;
    row.inline_form()
        .filter(|(element, _)| !element.starts_with("Array") && !element.contains(['[', ']', ';']))
}

struct Writer<'a> {
    tables: &'a Tables,
    out: String,
}

impl Writer<'_> {
    fn table(&mut self, header: &str, pairs: Vec<Pair>) {
        emit!(self.out, "\n[{header}]");
        pairs.iter().for_each(|pair| emit!(self.out, "{pair}"));
    }

    fn table_unless_empty(&mut self, header: &str, pairs: Vec<Pair>) {
        if !pairs.is_empty() {
            self.table(header, pairs);
        }
    }

    fn type_name(&self, name: &str) -> String {
        let short = |name: &str| {
            let is_misleading =
                standard_name(name) != name || name == HALF || name.starts_with(['[', VERBATIM]);
            if self.tables.data_types.named(name).is_some_and(|row| row.shape.is_half()) {
                HALF.to_owned()
            } else if is_misleading {
                format!("{VERBATIM}{name}")
            } else {
                self.tables.short_type(name).to_owned()
            }
        };
        string(&match bracketed(self.tables, name) {
            Some((element, Some(length))) => format!("[{}; {length}]", short(element)),
            Some((element, None)) => format!("[{}]", short(element)),
            None => short(name),
        })
    }

    fn typed_row(&self, data_type: &Option<Name>, rest: Vec<Pair>) -> String {
        row("type", data_type.as_ref().map(|name| self.type_name(name)), rest)
    }

    fn classes(&mut self, kind: Kind) {
        let tree = self.tables.tree(kind);
        let is_plain = |class: usize| {
            let name = &tree.classes[class].name;
            tree.with_bare_name(name).len() == 1 && !kind.is_root(name)
        };
        for (class, _) in tree.walk() {
            let row = &tree.classes[class];
            let mut pairs = if row.builtin && class != 0 { Vec::new() } else { class_pairs(row) };
            let members = tree.declared(class).iter().map(|&member| &tree.members[member]);
            pairs.extend(
                members.filter(|member| !member.builtin).map(|member| self.member(kind, member)),
            );
            if row.builtin && pairs.is_empty() {
                continue;
            }
            let name = match row.parent_index() {
                Some(parent) if parent != 0 && is_plain(class) && is_plain(parent) => {
                    pairs.insert(0, pair("extends", string(&tree.classes[parent].name)));
                    row.name.text.clone()
                }
                _ => tree.written_path(kind, class),
            };
            self.table(&format!("{}.{}", kind.section(), key(&name)), pairs);
        }
    }

    fn member(&self, kind: Kind, member: &Member) -> Pair {
        let mut rest: Vec<_> = delivery(member.transportation.as_deref(), member.order).collect();
        rest.extend(member.private.map(|private| pair("private", private)));
        rest.extend(names("dimensions", &member.dimensions));
        rest.extend(details(&member.details));
        pair(
            &format!("{}s.{}", kind.member_noun(), key(&member.name)),
            self.typed_row(&member.data_type, rest),
        )
    }

    fn small_tables(&mut self) {
        for row in self.tables.dimensions.iter().filter(|row| !row.builtin) {
            let mut pairs: Vec<_> = row
                .upper_bound
                .map(|bound| pair("upper_bound", integer(bound)))
                .into_iter()
                .collect();
            pairs.extend(row.default_range.map(|Span(lower, upper)| {
                pair("default_range", array([lower, upper].map(integer)))
            }));
            if !row.input_types.is_empty() {
                pairs.push(pair(
                    "input_types",
                    array(row.input_types.iter().map(|name| self.type_name(name))),
                ));
            }
            self.table(
                &format!("dimensions.{}", key(&row.name)),
                [pairs, details(&row.details)].concat(),
            );
        }
        for row in self.tables.transportations.iter().filter(|row| !row.builtin) {
            let pairs = [("reliable", row.reliable), ("ordered", row.ordered)]
                .into_iter()
                .filter_map(|(key, flag)| Some(pair(key, flag?)))
                .chain(details(&row.details));
            self.table(&format!("transportations.{}", key(&row.name)), pairs.collect());
        }
        let rate = |rate: &UpdateRate| {
            pair(
                &key(&rate.name),
                row("rate", Some(format!("{:?}", rate.rate)), details(&rate.details)),
            )
        };
        self.table_unless_empty(
            "update_rates",
            self.tables.update_rates.iter().map(rate).collect(),
        );
    }

    fn data_type(&mut self, data_type: &DataType) {
        let type_pair = |key, name: &Option<Name>| {
            pair(key, self.type_name(name.as_deref().unwrap_or_default()))
        };
        let unusual = |encoding: &Option<Name>, usual: Encoding| {
            encoding
                .as_deref()
                .filter(|encoding| *encoding != usual.word())
                .map(|text| pair("encoding", string(text)))
        };
        let mut pairs = details(&data_type.details);
        match &data_type.shape {
            Shape::Basic(Basic { bits, endian, number }) => {
                pairs.extend([
                    pair("bits", bits),
                    pair("endian", word(*endian)),
                    pair("number", word(*number)),
                ]);
            }
            Shape::Simple { representation } => {
                pairs.push(type_pair("representation", representation))
            }
            Shape::Reference { representation, class, attribute } => {
                pairs.push(type_pair("representation", representation));
                pairs.push(pair("references", string(class.as_deref().unwrap_or_default())));
                pairs.extend(attribute.as_deref().map(|name| pair("attribute", string(name))));
            }
            Shape::Enumeration { representation, enumerators } => {
                pairs.push(type_pair("representation", representation));
                let value = |e: &Enumerator| {
                    one_or_array(e.values.iter().map(|value| integer(*value)).collect())
                };
                let rows = enumerators
                    .iter()
                    .map(|e| (&e.name, row("value", Some(value(e)), details(&e.details))));
                pairs.extend(entries("values", rows));
            }
            Shape::Array { element, cardinality, encoding } => {
                pairs.push(type_pair("element", element));
                pairs.extend(cardinality.as_ref().and_then(length));
                pairs.extend(
                    cardinality
                        .as_ref()
                        .and_then(|length| unusual(encoding, Encoding::usual_for(length))),
                );
            }
            Shape::Record { fields, encoding } => {
                pairs.extend(match data_type.shape.is_packed_record() {
                    true => Some(pair("packed", true)),
                    false => unusual(encoding, Encoding::FixedRecord),
                });
                let rows = fields
                    .iter()
                    .map(|f| (&f.name, self.typed_row(&f.data_type, details(&f.details))));
                pairs.extend(entries("fields", rows));
            }
            Shape::Quantised(quantised) => pairs.extend(quantised_pairs(*quantised)),
            Shape::Variant(variant) => {
                pairs.push(type_pair("discriminant", &variant.discriminant_type));
                pairs.extend(
                    variant
                        .discriminant
                        .as_deref()
                        .map(|name| pair("discriminant_name", string(name))),
                );
                pairs.extend(unusual(&variant.encoding, Encoding::VariantRecord));
                pairs.extend(entries(
                    "alternatives",
                    variant.alternatives.iter().map(|a| (&a.name, self.alternative(a))),
                ));
            }
        }
        self.table(&format!("types.{}", key(&data_type.name)), pairs);
    }

    fn alternative(&self, alternative: &Alternative) -> String {
        let mut rest = details(&alternative.details);
        if alternative.enumerators != [&*alternative.name] {
            rest.insert(
                0,
                pair(
                    "when",
                    one_or_array(alternative.enumerators.iter().map(|e| string(e)).collect()),
                ),
            );
        }
        self.typed_row(&alternative.data_type, rest)
    }
}

fn class_pairs(row: &Class) -> Vec<Pair> {
    let mut pairs = details(&row.details);
    pairs.extend(names("dimensions", &row.dimensions));
    if !row.builtin {
        pairs.extend(delivery(row.transportation.as_deref(), row.order));
    }
    pairs.extend(row.handover.map(|policy| pair("handover", word(policy))));
    pairs.extend(row.on_owner_lost.map(|policy| pair("on_owner_lost", word(policy))));
    pairs.extend(row.open_to_observers.map(|is_open| pair("open_to_observers", is_open)));
    for directed in &row.directed_interactions {
        pairs.push(pair(
            &format!("directed_interactions.{}", key(&directed.name)),
            inline_table(details(&directed.details)),
        ));
    }
    pairs
}

fn quantised_pairs(quantised: Quantised) -> Vec<Pair> {
    match quantised {
        Quantised::FixedPoint { range, held_as } => {
            let (bounds, bits) = ([range.low, range.high], quantised.bits());
            let fills_its_bits = FIXED_POINT_BITS.contains(&bits)
                && range == FixedPoint::with_bits(range.low, range.high, bits);
            let precision = match fills_its_bits {
                true => pair("bits", bits),
                false => pair("step", format!("{:?}", range.step())),
            };
            let bounds = array(bounds.map(|bound| format!("{bound:?}")));
            vec![pair("range", bounds), precision, pair("as", word(held_as))]
        }
        Quantised::Integer { range, held_as } => {
            vec![
                pair("range", array([range.low, range.high].map(integer))),
                pair("as", word(held_as)),
            ]
        }
        Quantised::Quaternion(quaternion) => vec![pair("quaternion_bits", quaternion.bits)],
        Quantised::Half {} => Vec::new(),
    }
}

fn length(cardinality: &Cardinality) -> Option<Pair> {
    let extent = |&extent: &(u32, u32)| match extent {
        Cardinality::DYNAMIC => string("dynamic"),
        (least, most) if least == most => integer(most),
        (least, most) => format!("\"{least}..{most}\""),
    };
    (cardinality.0 != [Cardinality::DYNAMIC])
        .then(|| pair("length", one_or_array(cardinality.0.iter().map(extent).collect())))
}

/// The entries of a subtable, which must be there even when it is empty.
fn entries<'a>(table: &str, rows: impl Iterator<Item = (&'a Name, String)>) -> Vec<Pair> {
    let pairs: Vec<_> =
        rows.map(|(name, value)| pair(&format!("{table}.{}", key(name)), value)).collect();
    if pairs.is_empty() { vec![pair(table, "{}")] } else { pairs }
}
