//! Rust names and doc comments for a model's text, whatever it holds.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl",
    "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref",
    "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// A generated type with one of these names would hide the prelude's in the author's module.
const PRELUDE: &[&str] = &[
    "Self", "Box", "Clone", "Copy", "Default", "Drop", "Err", "From", "Into", "Iterator", "None",
    "Ok", "Option", "Result", "Send", "Some", "String", "Sync", "Vec",
];

/// Hands out names that are distinct.
#[derive(Default)]
pub(super) struct Scope {
    /// Each name that is taken, with the last number that was tried after it.
    taken: HashMap<String, usize>,
}

impl Scope {
    pub fn reserving(names: &[&str]) -> Self {
        Self { taken: names.iter().map(|name| ((*name).to_owned(), 1)).collect() }
    }

    pub fn for_types() -> Self {
        Self::reserving(PRELUDE)
    }

    /// The first of the wishes that is free, or else the last with a number.
    pub fn claim(&mut self, wishes: impl IntoIterator<Item = String>) -> String {
        let mut name = String::new();
        for wish in wishes {
            name = wish;
            if !self.taken.contains_key(&name) {
                break;
            }
        }
        let stem = name.clone();
        while self.taken.contains_key(&name) {
            let number = self.taken.entry(stem.clone()).or_default();
            *number += 1;
            name = format!("{stem}{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// Reduces a name to words of ASCII letters and digits.
fn words(name: &str) -> String {
    // The standard's prefix runs into the next word without a capital.
    let name = match name.split_at_checked(3) {
        Some((prefix @ ("HLA" | "RPR" | "RTI"), rest)) => format!("{prefix} {rest}"),
        _ => name.to_owned(),
    };
    let mut words = String::new();
    for character in name.chars() {
        match character {
            _ if character.is_ascii_alphanumeric() => words.push(character),
            _ if character.is_alphanumeric() => {
                words += &deunicode::deunicode_char(character)
                    .unwrap_or(" ")
                    .replace(|c: char| !c.is_ascii_alphanumeric(), " ")
            }
            '+' => words += " Plus ",
            _ => words.push(' '),
        }
    }
    if words.trim().is_empty() { "Unnamed".to_owned() } else { words }
}

fn without_leading_digit(name: String) -> String {
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

pub(super) fn type_name(name: &str) -> String {
    without_leading_digit(words(name).to_upper_camel_case())
}

pub(super) fn field_name(name: &str) -> String {
    let name = without_leading_digit(words(name).to_snake_case());
    if KEYWORDS.contains(&name.as_str()) { name + "_" } else { name }
}

/// A doc comment of one line, in which nothing is taken for Markdown, HTML or a doctest.
pub(super) fn doc(text: Option<&str>, name: &str) -> String {
    let turns_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_gap = |c: char| c.is_whitespace() || c.is_control() || turns_text(c);
    let mut line = String::new();
    for word in text.unwrap_or(name).split(is_gap).filter(|word| !word.is_empty()) {
        line.push(' ');
        for character in word.chars() {
            let starts_list = "-+.)".contains(character)
                && line.len() < 12
                && line[1..].bytes().all(|c| c.is_ascii_digit());
            let starts_url = character == '/' && line.ends_with(':');
            if "\\`*_[]<>#~|&".contains(character) || starts_list || starts_url {
                line.push('\\');
            }
            line.push(character);
        }
    }
    format!("///{}", if line.is_empty() { " Unnamed." } else { &line })
}
