//! The data type tables of XML modules.

use super::xml::Reader;
use super::xml_tree::Node;
use super::*;

type ReadShape = fn(&mut Reader, &Name, &Node) -> Option<Shape>;

/// For each of [`XML_TYPE_TABLES`], the columns that are not descriptive, and their reader.
const SHAPES: [(&[&str], ReadShape); XML_TYPE_TABLES.len()] = [
    (&["name", "size", "endian"], basic),
    (&["name", "representation"], simple),
    (&["name", "representation", "referenceClass", "referencedAttribute"], reference),
    (&["name", "representation", "enumerator"], enumeration),
    (&["name", "dataType", "cardinality", "encoding"], array),
    (&["name", "encoding", "field"], record),
    (&["name", "discriminant", "dataType", "alternative", "encoding"], variant),
];

impl Reader<'_> {
    pub(super) fn data_types(&mut self, section: &Node) {
        self.expect(section, &XML_TYPE_TABLES.map(|(table, _)| table), &[]);
        for ((table, row), (known, read_shape)) in XML_TYPE_TABLES.into_iter().zip(SHAPES) {
            for table in section.all(table) {
                self.expect(table, &[row], &[]);
                for (name, node) in self.rows(table, row) {
                    let Some(mut shape) = read_shape(self, &name, node) else { continue };
                    let details = self.details(node, known, shape.columns());
                    if let Shape::Basic(basic) = &mut shape {
                        basic.number = Number::infer(&name, &details);
                    }
                    self.module.data_types.push(DataType { name, shape, details, builtin: false });
                }
            }
        }
    }
}

fn basic(reader: &mut Reader, name: &Name, node: &Node) -> Option<Shape> {
    let size = reader.cell(node, "size").unwrap_or_else(|| Name::new("", name.place.clone()));
    let bits = reader.understood(size.parse().ok(), &size, "a size in bits")?;
    let endian = reader.cell(node, "endian").and_then(|word| {
        let short = word.to_ascii_lowercase().replace("endian", "");
        reader.understood(Endian::parse(&short), &word, "`Big` or `Little`")
    });
    Some(Shape::Basic(Basic {
        bits,
        endian: endian.unwrap_or(Endian::Big),
        number: Number::Unsigned,
    }))
}

fn simple(reader: &mut Reader, _: &Name, node: &Node) -> Option<Shape> {
    Some(Shape::Simple { representation: reader.cell(node, "representation") })
}

fn reference(reader: &mut Reader, _: &Name, node: &Node) -> Option<Shape> {
    Some(Shape::Reference {
        representation: reader.cell(node, "representation"),
        class: reader.cell(node, "referenceClass"),
        attribute: reader.cell(node, "referencedAttribute"),
    })
}

fn enumeration(reader: &mut Reader, _: &Name, node: &Node) -> Option<Shape> {
    let mut enumerators = Vec::new();
    for (name, row) in reader.rows(node, "enumerator") {
        let cells = row.all("value").chain(row.all("values"));
        let values: Option<Vec<_>> = cells.flat_map(Node::words).map(enumerator_value).collect();
        match values.filter(|values| !values.is_empty()) {
            Some(values) => {
                let details = reader.details(row, &["name", "value", "values"], &[]);
                enumerators.push(Enumerator { name, values, details });
            }
            None => {
                let message = format_args!(
                    "enumerator `{name}` has no whole number as its value, and is ignored"
                );
                reader.report.warn(&name.place, message);
            }
        }
    }
    Some(Shape::Enumeration { representation: reader.cell(node, "representation"), enumerators })
}

/// An enumeration over characters may give the character itself.
fn enumerator_value(text: &str) -> Option<i128> {
    parse_integer(text)
        .or_else(|| text.trim_matches('\'').parse::<char>().ok().map(|c| u32::from(c).into()))
}

fn array(reader: &mut Reader, _: &Name, node: &Node) -> Option<Shape> {
    let cardinality = reader.cell(node, "cardinality").and_then(|text| {
        reader.understood(Cardinality::parse(&text), &text, "a count, a range or `Dynamic`")
    });
    let (element, encoding) = (reader.cell(node, "dataType"), reader.cell(node, "encoding"));
    Some(Shape::Array { element, cardinality, encoding })
}

fn record(reader: &mut Reader, _: &Name, node: &Node) -> Option<Shape> {
    let mut fields = Vec::new();
    for (name, row) in reader.rows(node, "field") {
        let details = reader.details(row, &["name", "dataType"], columns::PLAIN);
        fields.push(Field { name, data_type: reader.cell(row, "dataType"), details });
    }
    Some(Shape::Record { fields, encoding: reader.cell(node, "encoding") })
}

fn variant(reader: &mut Reader, _: &Name, node: &Node) -> Option<Shape> {
    let mut alternatives = Vec::new();
    for row in node.all("alternative") {
        let listed = row.all("enumerator").flat_map(|cell| cell.text().split(','));
        let enumerators: Vec<_> =
            listed.map(str::trim).filter(|e| !e.is_empty()).map(String::from).collect();
        // An alternative that carries nothing often has no name either.
        let fallback = enumerators.first().map(|first| Name::new(first, reader.place(row)));
        let Some(name) = reader.cell(row, "name").or(fallback).or_else(|| reader.name(row)) else {
            continue;
        };
        let details = reader.details(row, &["enumerator", "name", "dataType"], columns::PLAIN);
        alternatives.push(Alternative {
            name,
            enumerators,
            data_type: reader.cell(row, "dataType"),
            details,
        });
    }
    Some(Shape::Variant(Variant {
        discriminant: reader.cell(node, "discriminant"),
        discriminant_type: reader.cell(node, "dataType"),
        alternatives,
        encoding: reader.cell(node, "encoding"),
    }))
}
