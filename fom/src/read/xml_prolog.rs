//! What stands before the root element of an XML module.
//!
//! The tokenizer refuses some valid DOCTYPEs, and only their entities matter here.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{Error, ErrorKind};
use crate::text::File;

const QUOTES: [char; 2] = ['"', '\''];

/// An external entity has no value.
pub(super) type Entities<'a> = HashMap<&'a str, Option<&'a str>>;

/// The general entities that the DOCTYPE declares, and the offset of what follows the prolog.
pub(super) fn read(file: &Arc<File>) -> Result<(Entities<'_>, usize), Error> {
    let (mut entities, mut in_subset) = (Entities::new(), false);
    let mut rest = file.text.trim_start();
    loop {
        let offset = file.text.len() - rest.len();
        let after = |end: &str| rest.split_once(end).map(|(_, after)| after);
        let next = if rest.starts_with("<!--") {
            after("-->")
        } else if rest.starts_with("<?") {
            after("?>")
        } else if let Some(declaration) = rest.strip_prefix("<!") {
            end_of_declaration(declaration).map(|end| {
                if let Some((name, value)) = entity(&declaration[..end]) {
                    entities.entry(name).or_insert(value);
                }
                in_subset |= declaration[end..].starts_with('[');
                &declaration[end + 1..]
            })
        } else if in_subset && rest.starts_with('%') {
            after(";")
        } else if in_subset && rest.starts_with(']') {
            in_subset = false;
            after(">")
        } else {
            return Ok((entities, offset));
        };
        let message = "malformed XML: what starts here is never closed";
        let unclosed = || Error::new(ErrorKind::Unreadable, &file.at(offset), message);
        rest = next.ok_or_else(unclosed)?.trim_start();
    }
}

/// The first `>` or `[` outside quotation marks.
fn end_of_declaration(text: &str) -> Option<usize> {
    let mut quote = None;
    text.find(|character| {
        match quote {
            None if QUOTES.contains(&character) => quote = Some(character),
            None => return character == '>' || character == '[',
            Some(open) if open == character => quote = None,
            Some(_) => {}
        }
        false
    })
}

fn entity(declaration: &str) -> Option<(&str, Option<&str>)> {
    let words = declaration.strip_prefix("ENTITY")?.trim();
    let (name, definition) = words.split_once(char::is_whitespace)?;
    let value = definition.trim_start().strip_prefix(QUOTES).and_then(|v| v.strip_suffix(QUOTES));
    (name != "%").then_some((name, value))
}
