//! Our own notation.

use std::sync::Arc;

use ::toml::Spanned;
use ::toml::de::{DeTable, DeValue};
use heck::ToLowerCamelCase;
use toml_parser::lexer::TokenKind;

use super::toml_table::{Keys, Reader, Value, items};
use super::*;
use crate::MAX_DEPTH;
use crate::switches::all_switches;

const FORMAT: u32 = 1;
const MAX_TOKENS: usize = 8_000_000;
const MAX_TABLES: usize = 750_000;

/// What a module imports. Faults are left for the merge to report.
pub(crate) fn imports(file: &Arc<File>) -> Vec<Name> {
    if file.notation != Notation::Toml || !file.text.contains("imports") {
        return Vec::new();
    }
    let Ok(document) = parse(file) else { return Vec::new() };
    let name = |item: &Value| Some(Name::new(item.get_ref().as_str()?, file.at(item.span().start)));
    items(document.get_ref().get("imports")).iter().filter_map(name).collect()
}

pub(super) fn read(file: &Arc<File>, report: &mut Report) -> Result<Module, Error> {
    let document = parse(file)?;
    if document.get_ref().is_empty() {
        return Err(Error::new(ErrorKind::Unreadable, &file.at(0), "the module is empty"));
    }
    let mut keys = Keys::new(document.get_ref());
    let mut reader =
        Reader { file, report, module: Module::default(), own_types: Default::default() };
    let format = keys.take("format");
    if let Some(stated) = reader.integer::<u32>(format, "a version number").filter(|n| *n != FORMAT)
    {
        let place = format.map(|value| reader.place(value)).unwrap_or_default();
        let message = format_args!("this version of Muster reads format {FORMAT}, not {stated}");
        return Err(Error::new(ErrorKind::Invalid, &place, message));
    }
    reader.module.about.title = reader.string(keys.take("name")).unwrap_or_default().text;
    reader.module.about.imports = reader.strings(keys.take("imports"));
    reader.module.about.identification = reader.facts(keys.take("identification"));
    if let Some(text) = keys.take("doc").and_then(|value| reader.text(value)) {
        let description = Fact { key: "description".to_owned(), text, parts: Vec::new() };
        reader.module.about.identification.push(description);
    }
    reader.data_types(keys.take("types"));
    for kind in Kind::BOTH {
        for (path, class) in reader.rows(keys.take(kind.section())) {
            // The set is refused past this point, so reading on would only take room.
            if reader.module.class_declarations() <= MAX_CLASS_DECLARATIONS {
                reader.class(kind, &path, class);
            }
        }
    }
    reader.dimensions(keys.take("dimensions"));
    reader.transportations(keys.take("transportations"));
    reader.update_rates(keys.take("update_rates"));
    reader.switches(keys.take("switches"));
    for (index, table) in REMARK_TABLES.iter().enumerate() {
        for (mut name, row) in reader.rows(keys.take(table.section.toml)) {
            if table.xml_row.is_none() {
                name.text = xml_key(&name);
            }
            let details = reader.details(row, table.columns);
            reader.module.remarks.push((index, Remark { name, details }));
        }
    }
    reader.finish(keys);
    Ok(reader.module)
}

fn parse(file: &Arc<File>) -> Result<Spanned<DeTable<'_>>, Error> {
    // A table takes a thousand times the room of the dot that makes it, so those are counted first.
    let (mut tokens, mut tables) = (0, 0);
    for token in toml_parser::Source::new(&file.text).lex() {
        tokens += 1;
        tables += usize::from(matches!(
            token.kind(),
            TokenKind::Dot | TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket
        ));
        if tokens > MAX_TOKENS || tables > MAX_TABLES {
            let message = format_args!(
                "a module may have {MAX_TOKENS} tokens, and {MAX_TABLES} dots and brackets"
            );
            return Err(Error::new(ErrorKind::TooLarge, &file.at(token.span().start()), message));
        }
    }
    DeTable::parse(&file.text).map_err(|error| {
        let place = file.at(error.span().map_or(0, |span| span.start));
        let (cause, advice) = (error.message(), advice_on_pasted_text(&place));
        Error::new(ErrorKind::Unreadable, &place, format_args!("malformed TOML: {cause}{advice}"))
    })
}

/// Text from a web page or a word processor can look right and not be.
fn advice_on_pasted_text(place: &Place) -> &'static str {
    let (_, before, after) = place.line().unwrap_or_default();
    let has = |characters: &[char]| before.contains(characters) || after.contains(characters);
    if has(&['\u{a0}']) {
        "; the line has a no-break space"
    } else if has(&['“', '”', '‘', '’']) {
        "; the line has curly quotation marks"
    } else {
        ""
    }
}

/// A key that is not in snake case is already spelt as in XML.
fn xml_key(key: &str) -> String {
    if key.contains(char::is_uppercase) { key.to_owned() } else { key.to_lower_camel_case() }
}

impl Reader<'_> {
    fn facts(&mut self, table: Option<&Value>) -> Vec<Fact> {
        let mut facts = Vec::new();
        for (key, value) in self.entries(table) {
            for item in items(Some(value)) {
                let mut fact = Fact { key: xml_key(&key), ..Fact::default() };
                if item.get_ref().is_table() {
                    fact.parts = self.facts(Some(item));
                    let own_text = fact.parts.iter().position(|part| part.key == "text");
                    fact.text = own_text.map(|at| fact.parts.remove(at).text).unwrap_or_default();
                } else {
                    fact.text = self.text(item).unwrap_or_default();
                }
                facts.push(fact);
            }
        }
        facts
    }

    fn class(&mut self, kind: Kind, path: &Name, mut keys: Keys) {
        let mut parent = self.string(keys.take("extends")).map_or(Parent::Top, Parent::Named);
        let mut names: Vec<_> = path.splitn(MAX_DEPTH + 3, '.').collect();
        let name = |text: &str| Name::new(text, path.place.clone());
        let mut class = Class { name: name(names.pop().unwrap_or_default()), ..Class::default() };
        if !names.is_empty() && matches!(parent, Parent::Named(_)) {
            let message = "a class is placed by its path or by `extends`, not by both";
            return self.report.invalid(&path.place, message);
        }
        for ancestor in names {
            let scaffolding = Class { name: name(ancestor), ..Class::default() };
            parent = self.module.declare(kind, parent, scaffolding, Vec::new());
        }
        class.dimensions = self.strings(keys.take("dimensions"));
        class.open_to_observers = self.flag(keys.take("open_to_observers"));
        match kind {
            Kind::Interaction => (class.transportation, class.order) = self.delivery(&mut keys),
            Kind::Object => {
                class.handover = self.keyword(keys.take("handover"));
                class.on_owner_lost = self.keyword(keys.take("on_owner_lost"));
                class.directed_interactions = self.directed(keys.take("directed_interactions"));
            }
        }
        let entries = self.entries(keys.take(kind.pick("attributes", "parameters")));
        let members = entries.into_iter().map(|(name, row)| self.member(kind, name, row)).collect();
        class.details = self.details(keys, columns::CLASS);
        self.module.declare(kind, parent, class, members);
    }

    fn directed(&mut self, value: Option<&Value>) -> Vec<Directed> {
        if value.is_some_and(|value| value.get_ref().is_table()) {
            let rows = self.rows(value).into_iter();
            rows.map(|(name, row)| Directed { name, details: self.details(row, columns::DIRECTED) })
                .collect()
        } else {
            self.strings(value)
                .into_iter()
                .map(|name| Directed { name, ..Directed::default() })
                .collect()
        }
    }

    fn member(&mut self, kind: Kind, name: Name, value: &Value) -> Member {
        let (data_type, keys) = self.typed_row(value);
        let mut member = Member { name, data_type, ..Member::default() };
        let Some(mut keys) = keys else { return member };
        if kind == Kind::Object {
            (member.transportation, member.order) = self.delivery(&mut keys);
            member.private = self.flag(keys.take("private"));
            member.dimensions = self.strings(keys.take("dimensions"));
        }
        member.details = self.details(keys, kind.pick(columns::ATTRIBUTE, columns::PLAIN));
        member
    }

    fn delivery(&mut self, keys: &mut Keys) -> (Option<Name>, Option<Order>) {
        (
            self.string(keys.take("transport")).map(transportation_name),
            self.keyword(keys.take("order")),
        )
    }

    fn dimensions(&mut self, table: Option<&Value>) {
        for (name, mut keys) in self.rows(table) {
            let upper_bound = self.integer(keys.take("upper_bound"), "a positive whole number");
            let default_range = keys.take("default_range").and_then(|value| self.span(value));
            let inputs = items(keys.take("input_types")).iter();
            let input_types = inputs.filter_map(|input| self.type_name(Some(input))).collect();
            let details = self.details(keys, columns::DIMENSION);
            let row = DimensionRow {
                name,
                upper_bound,
                default_range,
                input_types,
                details,
                builtin: false,
            };
            self.module.dimensions.push(row);
        }
    }

    fn span(&mut self, value: &Value) -> Option<Span> {
        let pair = <&[Value; 2]>::try_from(items(Some(value))).ok();
        let [lower, upper] =
            self.wanted(pair, value, "a lower and an upper bound, such as [0, 4]")?;
        Some(Span(self.integer(Some(lower), "a bound")?, self.integer(Some(upper), "a bound")?))
    }

    fn transportations(&mut self, table: Option<&Value>) {
        for (name, mut keys) in self.rows(table) {
            let (name, reliable) = (transportation_name(name), self.flag(keys.take("reliable")));
            let ordered = self.flag(keys.take("ordered"));
            let details = self.details(keys, columns::PLAIN);
            let mut row = TransportationRow { name, reliable, ordered, details, builtin: false };
            if ordered == Some(false) {
                let is_standard = [RELIABLE, BEST_EFFORT].contains(&&*row.name);
                if is_standard || !*row.reliable.get_or_insert(true) {
                    let message = "only a reliable transportation of your own can be unordered";
                    self.report.invalid(&row.name.place, message);
                }
            }
            self.module.transportations.push(row);
        }
        self.declare_unordered_if_used();
    }

    fn declare_unordered_if_used(&mut self) {
        let module = &mut self.module;
        let of_attributes = module.objects.iter().flat_map(|object| &object.members);
        let mut used = (of_attributes.flat_map(|member| &member.transportation))
            .chain(module.interactions.iter().flat_map(|sent| &sent.class.transportation));
        if let Some(name) = used.find(|name| name.text == RELIABLE_UNORDERED) {
            module.transportations.push(TransportationRow {
                name: name.clone(),
                reliable: Some(true),
                ordered: Some(false),
                ..Default::default()
            });
        }
    }

    fn update_rates(&mut self, table: Option<&Value>) {
        for (name, value) in self.entries(table) {
            let mut keys = value.get_ref().as_table().map(Keys::new);
            let number = keys.as_mut().and_then(|keys| keys.take("rate")).unwrap_or(value);
            let rate = match number.get_ref() {
                DeValue::Float(rate) => rate.as_str().parse::<f64>().ok(),
                DeValue::String(rate) => rate.trim().parse().ok(),
                DeValue::Integer(rate) if rate.radix() == 10 => rate.as_str().parse().ok(),
                _ => None,
            };
            let rate = rate.filter(|rate| rate.is_finite() && *rate >= 0.0);
            let details = keys.map(|keys| self.details(keys, columns::PLAIN)).unwrap_or_default();
            if let Some(rate) = self.wanted(rate, number, "a rate in hertz") {
                self.module.update_rates.push(UpdateRate { name, rate, details });
            }
        }
    }

    fn switches(&mut self, table: Option<&Value>) {
        let Some(mut keys) = table.and_then(|table| self.keys(table)) else { return };
        for key in all_switches() {
            let value = keys.take(key);
            if let Some((value, on)) = value.zip(self.flag(value)) {
                self.module.switches.push((Name::new(key, self.place(value)), on));
            }
        }
        let action = keys.take("automatic_resign_action");
        self.module.resign_action = action.map(|value| self.place(value)).zip(self.keyword(action));
        self.finish(keys);
    }
}
