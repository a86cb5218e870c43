//! Aliases, enums and structs for data types.

use super::identifiers::{Scope, doc, field_name, type_name};
use super::values::{Values, choice_rules, primitive, read_number};
use super::{ALLOW, Output};
use crate::codec::layout::{self, Enumeration, Form, Slot, enumerators};
use crate::tables::*;
use crate::text::emit;

pub(super) fn write(values: &Values, out: &mut Output) {
    let variants: Vec<_> = (0..values.names.len()).map(|id| variant_names(values, id)).collect();
    for (id, (row, name)) in values.tables.data_types.iter().zip(&values.names).enumerate() {
        let Some(name) = name else { continue };
        let units = row.details.get(columns::UNITS).map(|units| format!("Units: {units}."));
        let text: Vec<_> =
            row.details.get(columns::DOC).into_iter().chain(units.as_deref()).collect();
        let text = (!text.is_empty()).then(|| text.join(" "));
        emit!(out.types, "\n{}\n{ALLOW}", doc("", text.as_deref(), &row.name));
        let item = Item { values, id, name, variants: &variants };
        match (&values.layouts[id].form, &row.shape) {
            (Form::Enumeration(layout), _) if !layout.is_boolean => item.enumeration(layout, out),
            (Form::Record(slots), Shape::Record { fields, .. }) => item.record(slots, fields, out),
            (Form::Variant(layout), Shape::Variant(row)) => item.variant(layout, row, out),
            _ => emit!(out.types, "pub type {name} = {};", values.spelt_out(id)),
        }
    }
}

/// The Rust name of each enumerator. One whose value an earlier one has gets none.
fn variant_names(values: &Values, id: usize) -> Vec<Option<String>> {
    let Form::Enumeration(layout) = &values.layouts[id].form else { return Vec::new() };
    let all = enumerators(values.tables, id);
    let mut scope = Scope::reserving(&["Self", "Unlisted"]);
    let name = |(position, enumerator): (usize, &Enumerator)| {
        let value = layout.values(enumerator).next()?;
        let name = type_name(&enumerator.name);
        (layout.index(all).by_value[&value] == position).then(|| match layout.is_boolean {
            true => (value != 0).to_string(),
            false => scope.claim([name.clone(), format!("{name}{}", value.unsigned_abs())]),
        })
    };
    all.iter().enumerate().map(name).collect()
}

struct Item<'a> {
    values: &'a Values<'a>,
    id: usize,
    name: &'a str,
    variants: &'a [Vec<Option<String>>],
}

impl Item<'_> {
    fn copy(&self) -> &str {
        if self.values.is_copy(self.id) { " Copy," } else { "" }
    }

    fn implement(&self, write: &str, read: &str, out: &mut Output) {
        let (name, boundary) = (self.name, self.values.layouts[self.id].metrics.boundary);
        emit!(
            out.impls,
            "impl typed::Encoded for {name} {{\n    fn write(&self, w: &mut wire::Writer) -> wire::Written {{\n        \
             w.align({boundary});\n{write}    }}\n    fn read(r: &mut wire::Reader<'_>) -> wire::Read<Self> {{\n        \
             r.align({boundary});\n{read}    }}\n}}"
        );
    }

    fn implement_default(&self, value: &str, out: &mut Output) {
        emit!(
            out.impls,
            "impl Default for {} {{\n    fn default() -> Self {{\n        {value}\n    }}\n}}",
            self.name
        );
    }

    fn enumeration(&self, layout: &Enumeration, out: &mut Output) {
        let (name, number) = (self.name, primitive(layout.numeric));
        let all = enumerators(self.values.tables, self.id);
        let (mut from_number, mut to_number) = (String::new(), String::new());
        emit!(out.types, "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum {name} {{");
        for (position, (enumerator, variant)) in all.iter().zip(&self.variants[self.id]).enumerate()
        {
            let Some(variant) = variant else { continue };
            let own = layout
                .values(enumerator)
                .filter(|value| layout.index(all).by_value[value] == position);
            let own: Vec<_> = own.map(|value| value.to_string()).collect();
            let label = format!("{} ({})", enumerator.name, own.join(", "));
            emit!(
                out.types,
                "{}\n    {variant},",
                doc("    ", enumerator.details.get(columns::DOC), &label)
            );
            emit!(from_number, "            {} => Self::{variant},", own.join(" | "));
            emit!(to_number, "            {name}::{variant} => {},", own[0]);
        }
        emit!(
            out.types,
            "    /// A value that this model does not list.\n    Unlisted({number}),\n}}"
        );
        emit!(
            out.impls,
            "impl From<{number}> for {name} {{\n    fn from(value: {number}) -> Self {{\n        match value {{\n\
             {from_number}            value => Self::Unlisted(value),\n        }}\n    }}\n}}\n\
             impl From<{name}> for {number} {{\n    fn from(value: {name}) -> Self {{\n        match value {{\n\
             {to_number}            {name}::Unlisted(value) => value,\n        }}\n    }}\n}}"
        );
        let first =
            self.variants[self.id].iter().flatten().next().map_or("Unlisted(0)", String::as_str);
        self.implement_default(&format!("Self::{first}"), out);
        let write =
            format!("        w.number({number}::from(*self), {})\n", layout.numeric.little_endian);
        self.implement(
            &write,
            &format!("        {}.map(Self::from)\n", read_number(layout.numeric)),
            out,
        );
    }

    fn record(&self, slots: &[Slot], fields: &[Field], out: &mut Output) {
        let (mut write, mut read, mut names) = (String::new(), String::new(), String::new());
        let mut scope = Scope::default();
        emit!(
            out.types,
            "#[derive(Clone,{} Debug, Default, PartialEq)]\npub struct {} {{",
            self.copy(),
            self.name
        );
        for (index, (slot, field)) in slots.iter().zip(fields).enumerate() {
            if let Form::Padding(boundary) = self.values.layouts.form(slot.layout) {
                emit!(write, "        w.align({boundary});");
                emit!(read, "        r.align({boundary});");
                continue;
            }
            let (name, part) = (scope.claim([field_name(&field.name)]), Some(slot.layout));
            let doc = doc("    ", field.details.get(columns::DOC), &field.name);
            emit!(out.types, "{doc}\n    pub {name}: {},", self.values.rust_type(part));
            let context = format!("map_err(|error| error.within({:?}))?", field.name.text);
            emit!(
                write,
                "        {}.{context};",
                self.values.write(part, &format!("&self.{name}"))
            );
            let value = match slot.tail {
                0 => self.values.read(part),
                tail => format!("r.leaving({tail}, |r| {})", self.values.read(part)),
            };
            emit!(read, "        let field{index} = {value}.{context};");
            names += &format!("{name}: field{index}, ");
        }
        emit!(out.types, "}}");
        self.implement(
            &(write + "        Ok(())\n"),
            &format!("{read}        Ok(Self {{ {names}}})\n"),
            out,
        );
    }

    /// The patterns for the discriminants that select an alternative.
    fn patterns(&self, layout: &layout::Variant, alternative: usize) -> Vec<String> {
        let keys = layout.alternatives[alternative].keys.iter().cloned();
        let Form::Enumeration(enumeration) = &self.values.layouts[layout.discriminant].form else {
            let pattern = |(first, last)| {
                if first == last { format!("{first}") } else { format!("{first}..={last}") }
            };
            return keys.map(|keys| pattern(keys.into_inner())).collect();
        };
        let prefix = if enumeration.is_boolean {
            String::new()
        } else {
            self.values.rust_type(Some(layout.discriminant)) + "::"
        };
        let variants =
            keys.flatten().flat_map(|key| &self.variants[layout.discriminant][key as usize]);
        variants.map(|variant| format!("{prefix}{variant}")).collect()
    }

    /// An alternative that several discriminants select carries the discriminant too.
    fn variant(&self, layout: &layout::Variant, row: &Variant, out: &mut Output) {
        let (values, choice, tag) =
            (self.values, choice_rules(layout.choice), Some(layout.discriminant));
        let (tag_type, write_tag) = (values.rust_type(tag), values.write(tag, "&tag"));
        let mut scope = Scope::reserving(&["Self", "Empty"]);
        let [mut select, mut write, mut read] = [const { String::new() }; 3];
        let mut default = None;
        emit!(
            out.types,
            "#[derive(Clone,{} Debug, PartialEq)]\npub enum {} {{",
            self.copy(),
            self.name
        );
        for (index, (branch, alternative)) in
            layout.alternatives.iter().zip(&row.alternatives).enumerate()
        {
            let (patterns, is_other) = (self.patterns(layout, index), layout.other == Some(index));
            if patterns.is_empty() && !is_other {
                continue;
            }
            let name = scope.claim([type_name(&alternative.name)]);
            let only = patterns
                .first()
                .filter(|only| patterns.len() == 1 && !is_other && !only.contains(".."));
            let shaped = |tag: &str, value: &str| {
                let parts: Vec<_> = [only.is_none().then_some(tag), branch.layout.map(|_| value)]
                    .into_iter()
                    .flatten()
                    .collect();
                if parts.is_empty() {
                    name.clone()
                } else {
                    format!("{name}({})", parts.join(", "))
                }
            };
            let doc = doc("    ", alternative.details.get(columns::DOC), &alternative.name);
            emit!(out.types, "{doc}\n    {},", shaped(&tag_type, &values.rust_type(branch.layout)));
            if let Some(first) = patterns.first() {
                emit!(select, "            {} => {index},", patterns.join(" | "));
                default.get_or_insert_with(|| {
                    shaped(first.split("..").next().unwrap_or(first), "Default::default()")
                });
            }
            let (write_value, read_value) = match branch.layout {
                Some(_) => (values.write(branch.layout, "value"), values.read(branch.layout)),
                None => ("Ok(())".to_owned(), "Ok(())".to_owned()),
            };
            let context = format!("map_err(|error| error.within({:?}))", alternative.name.text);
            let (pattern, tag_value) =
                (shaped("tag", "value"), only.map_or("*tag", String::as_str));
            emit!(
                write,
                "            Self::{pattern} => {{ open(w, {tag_value}, {index})?; w.alternative({choice}, |w| {write_value}).{context} }}"
            );
            emit!(
                read,
                "            {index} => r.alternative({choice}, |r| {read_value}).map(|value| Self::{pattern}).{context},"
            );
        }
        let none = layout.alternatives.len();
        if layout.other.is_none() {
            emit!(
                out.types,
                "    /// A discriminant for which this model has no alternative.\n    Empty({tag_type}),"
            );
            emit!(
                write,
                "            Self::Empty(tag) => {{ open(w, *tag, {none})?; w.alternative({choice}, |_| Ok(())) }}"
            );
            emit!(read, "            _ => r.alternative({choice}, |_| Ok(Self::Empty(tag))),");
        } else {
            emit!(read, "            _ => ::core::unreachable!(),");
        }
        emit!(out.types, "}}");
        let default = default.map_or_else(
            || self.default_without_selectors(layout, row),
            |default| format!("Self::{default}"),
        );
        self.implement_default(&default, out);
        let select = format!(
            "        let select = |tag: {tag_type}| match tag {{\n{select}            _ => {},\n        }};\n",
            layout.other.unwrap_or(none)
        );
        let write = format!(
            "{select}        let open = |w: &mut wire::Writer, tag: {tag_type}, alternative: usize| {{\n            \
             wire::require_selected(select(tag) == alternative)?;\n            {write_tag}\n        }};\n        \
             match self {{\n{write}        }}\n"
        );
        let read = format!(
            "{select}        let tag = {}?;\n        match select(tag) {{\n{read}        }}\n",
            values.read(tag)
        );
        self.implement(&write, &read, out);
    }

    /// With no alternative that names an enumerator, there is only `HLAother` or nothing.
    fn default_without_selectors(&self, layout: &layout::Variant, row: &Variant) -> String {
        let Some(other) = layout.other else { return "Self::Empty(Default::default())".to_owned() };
        let name =
            Scope::reserving(&["Self", "Empty"]).claim([type_name(&row.alternatives[other].name)]);
        let value = layout.alternatives[other].layout.map_or("", |_| ", Default::default()");
        format!("Self::{name}(Default::default(){value})")
    }
}
