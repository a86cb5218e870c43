//! Typed access to parsed TOML, which reports what is wrong and carries on.

use std::collections::HashSet;
use std::sync::Arc;

use ::toml::Spanned;
use ::toml::de::{DeTable, DeValue};

use super::*;
use crate::names::hint;

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// A table whose keys are taken one by one, so that those left over can be reported.
pub(super) struct Keys<'a> {
    table: &'a DeTable<'a>,
    asked: Vec<&'static str>,
}

impl<'a> Keys<'a> {
    pub fn new(table: &'a DeTable<'a>) -> Self {
        Self { table, asked: Vec::new() }
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.table.keys().map(|key| &**key.get_ref())
    }

    pub fn take(&mut self, key: &'static str) -> Option<&'a Value<'a>> {
        self.asked.push(key);
        self.table.get(key)
    }
}

pub(super) struct Reader<'r> {
    pub file: &'r Arc<File>,
    pub report: &'r mut Report,
    pub module: Module,
    /// The types that this module declares, which outrank our short names.
    pub own_types: HashSet<String>,
}

impl Reader<'_> {
    pub fn place<T>(&self, spanned: &Spanned<T>) -> Place {
        self.file.at(spanned.span().start)
    }

    pub fn wanted<T>(
        &mut self,
        found: Option<T>,
        value: &Value,
        what: impl std::fmt::Display,
    ) -> Option<T> {
        if found.is_none() {
            self.report.invalid(&self.place(value), format_args!("expected {what}"));
        }
        found
    }

    pub fn keys<'a>(&mut self, value: &'a Value<'a>) -> Option<Keys<'a>> {
        self.wanted(value.get_ref().as_table(), value, "a table").map(Keys::new)
    }

    /// Reports the keys that nothing asked for.
    pub fn finish(&mut self, keys: Keys) {
        let unknown = keys.table.keys().filter(|key| !keys.asked.contains(&&**key.get_ref()));
        for key in unknown {
            let name = key.get_ref();
            let mut hint = hint(name, keys.asked.iter().copied()).to_string();
            if hint.is_empty() {
                hint = format!("; the keys here are {}", keys.asked.join(", "));
            }
            self.report.invalid(&self.place(key), format_args!("unknown key `{name}`{hint}"));
        }
    }

    /// The entries of a table, in the order of the file.
    pub fn entries<'a>(&mut self, value: Option<&'a Value<'a>>) -> Vec<(Name, &'a Value<'a>)> {
        let Some(keys) = value.and_then(|value| self.keys(value)) else { return Vec::new() };
        let mut entries: Vec<_> = keys.table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let named =
            |key: &Spanned<std::borrow::Cow<str>>| Name::new(&**key.get_ref(), self.place(key));
        entries.into_iter().map(|(key, value)| (named(key), value)).collect()
    }

    /// The entries of a table of tables.
    pub fn rows<'a>(&mut self, value: Option<&'a Value<'a>>) -> Vec<(Name, Keys<'a>)> {
        let entries = self.entries(value).into_iter();
        entries.filter_map(|(name, row)| Some((name, self.keys(row)?))).collect()
    }

    pub fn string(&mut self, value: Option<&Value>) -> Option<Name> {
        let value = value?;
        let text = self.wanted(value.get_ref().as_str(), value, "a string")?;
        Some(Name::new(text, self.place(value)))
    }

    pub fn strings(&mut self, value: Option<&Value>) -> Vec<Name> {
        items(value).iter().filter_map(|item| self.string(Some(item))).collect()
    }

    pub fn flag(&mut self, value: Option<&Value>) -> Option<bool> {
        self.wanted(value?.get_ref().as_bool(), value?, "true or false")
    }

    /// TOML stops at the largest `i64`, so a greater number is written as a string.
    pub fn integer<T: TryFrom<i128>>(&mut self, value: Option<&Value>, what: &str) -> Option<T> {
        let number = match value?.get_ref() {
            DeValue::Integer(number) => {
                i64::from_str_radix(number.as_str(), number.radix()).ok().map(i128::from)
            }
            other => other.as_str().and_then(parse_integer),
        };
        self.wanted(number.and_then(|number| T::try_from(number).ok()), value?, what)
    }

    pub fn keyword<K: Keyword>(&mut self, value: Option<&Value>) -> Option<K> {
        let words = std::fmt::from_fn(|f| {
            let words: Vec<_> = K::ALL.iter().map(|keyword| keyword.word()).collect();
            write!(f, "one of \"{}\"", words.join("\", \""))
        });
        self.wanted(value?.get_ref().as_str().and_then(K::parse), value?, words)
    }

    /// A string, or any other plain value as it was written.
    pub fn text(&mut self, value: &Value) -> Option<String> {
        let text = match value.get_ref() {
            DeValue::String(text) => Some(text.trim()),
            DeValue::Array(_) | DeValue::Table(_) => None,
            _ => self.file.text.get(value.span()),
        };
        self.wanted(text.map(String::from), value, "a string")
    }

    /// Reads a row's descriptive columns, which are the last keys that it may have.
    pub fn details(&mut self, mut keys: Keys, columns: &[Column]) -> Details {
        let mut details = Details::default();
        for column in columns {
            if let Some(text) = keys.take(column.toml).and_then(|value| self.text(value)) {
                details.add(
                    *column,
                    if *column == columns::TYPE { standard_name(&text) } else { &text },
                );
            }
        }
        let notes = self.strings(keys.take("notes"));
        details.add(columns::NOTES, notes.iter().map(|note| &**note).collect::<Vec<_>>().join(" "));
        self.finish(keys);
        details
    }
}

/// The items of an array. Any other value is a list of one.
pub(super) fn items<'v, 'a>(value: Option<&'v Value<'a>>) -> &'v [Value<'a>] {
    match value.map(|value| (value, value.get_ref())) {
        Some((_, DeValue::Array(items))) => items,
        Some((single, _)) => std::slice::from_ref(single),
        None => &[],
    }
}
