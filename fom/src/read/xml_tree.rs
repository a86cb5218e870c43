//! XML as a tree in which attributes and elements look alike.
//!
//! 1516-2000 writes as attributes what later editions write as elements, so one reader serves all.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use xmlparser::{ElementEnd, Token, Tokenizer};

use super::xml_prolog::{self, Entities};
use crate::MAX_DEPTH;
use crate::error::{Error, ErrorKind, Report};
use crate::text::{File, Place};

/// Twice what 64 MiB of a real model holds.
const MAX_NODES: usize = 4_000_000;
/// Models use entities for a few repeated phrases, if at all.
const MAX_EXPANDED_BYTES: usize = 1 << 20;
const MAX_NAMESPACE_BYTES: usize = 256;
const MAX_ENTITY_DEPTH: usize = 16;
/// Leaves room for the elements round a class tree of the greatest depth.
const MAX_ELEMENT_DEPTH: usize = MAX_DEPTH + 6;

pub(super) struct Node<'a> {
    pub name: &'a str,
    pub text: Cow<'a, str>,
    pub children: Vec<Node<'a>>,
    pub offset: u32,
    pub is_attribute: bool,
}

impl<'a> Node<'a> {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Node<'a>> {
        self.children.iter().filter(move |child| child.is(name))
    }

    pub fn child(&self, name: &str) -> Option<&Node<'a>> {
        self.all(name).next()
    }

    pub fn elements(&self) -> impl Iterator<Item = &Node<'a>> {
        self.children.iter().filter(|child| !child.is_attribute)
    }

    /// The words of a cell that holds a list. Each may come to take the room of an element.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split([',', ' ', '\n', '\t']).filter(|word| !word.is_empty())
    }

    fn listed_items(&self) -> usize {
        let is_list =
            ["dimensions", "enumerator", "value", "values"].iter().any(|name| self.is(name));
        if is_list { self.words().skip(1).count() } else { 0 }
    }

    pub fn text(&self) -> &str {
        self.text.trim()
    }
}

pub(super) fn parse<'a>(file: &'a Arc<File>, report: &mut Report) -> Result<Node<'a>, Error> {
    let (entities, start) = xml_prolog::read(file)?;
    let text = &file.text[start..];
    let mut parser = Parser { file, start, report, entities, expanded: 0 };
    let mut namespaces = Namespaces::default();
    let mut open: Vec<Node<'a>> = Vec::new();
    let mut root = None;
    let mut nodes = 0;
    for token in Tokenizer::from(text) {
        let token = token.map_err(|error| parser.malformed(error))?;
        let at = token.span().start();
        let node = |name, text, is_attribute| Node {
            name,
            text,
            children: Vec::new(),
            offset: (start + at) as u32,
            is_attribute,
        };
        match token {
            Token::ElementStart { prefix, local, .. } => {
                if open.len() >= MAX_ELEMENT_DEPTH {
                    return Err(parser.too_large(at, format_args!("nesting beyond {MAX_DEPTH}")));
                }
                nodes += 1;
                namespaces.open.push(prefix.as_str());
                open.push(node(local.as_str(), Cow::Borrowed(""), false));
            }
            Token::Attribute { prefix, local, value, .. } => {
                let (prefix, name) = (prefix.as_str(), local.as_str());
                if prefix == "xmlns" || name == "xmlns" {
                    nodes += 1;
                    namespaces
                        .uris
                        .insert(if prefix == "xmlns" { name } else { "" }, value.as_str());
                } else if ["xml", "xsi"].contains(&prefix) {
                } else if !prefix.is_empty() && !namespaces.is_roots(prefix) {
                    nodes += 1;
                    namespaces.warn_once(prefix, name, &file.at(start + at), parser.report);
                } else if let Some(element) = open.last_mut() {
                    let attribute = node(local.as_str(), parser.text(&value, at)?, true);
                    nodes += 1 + attribute.listed_items();
                    element.children.push(attribute);
                }
            }
            Token::ElementEnd { end: ElementEnd::Open, .. } => {}
            Token::ElementEnd { end, .. } => {
                let Some(element) = open.pop() else { continue };
                if let ElementEnd::Close(_, name) = end
                    && !element.is(&name)
                {
                    let (open, opened) = (element.name, file.at(element.offset as usize));
                    let message = format_args!("`</{name}>` does not close `<{open}>` of {opened}");
                    return Err(Error::new(ErrorKind::Unreadable, &file.at(start + at), message));
                }
                nodes += element.listed_items();
                let prefix = namespaces.open.pop().unwrap_or_default();
                match open.last_mut() {
                    Some(_) if !prefix.is_empty() && !namespaces.is_roots(prefix) => {
                        let place = file.at(element.offset as usize);
                        namespaces.warn_once(prefix, element.name, &place, parser.report);
                    }
                    Some(parent) => parent.children.push(element),
                    None => root = Some(element),
                }
            }
            Token::Text { text } => append(&mut open, parser.text(&text, at)?),
            Token::Cdata { text, .. } => append(&mut open, Cow::Borrowed(text.as_str())),
            _ => {}
        }
        if nodes > MAX_NODES {
            return Err(parser.too_large(at, format_args!("more than {MAX_NODES} items")));
        }
    }
    root.ok_or_else(|| match open.last() {
        Some(element) => {
            let message = format_args!("the file ends before `<{}>` is closed", element.name);
            Error::new(ErrorKind::Unreadable, &file.at(element.offset as usize), message)
        }
        None => Error::new(ErrorKind::Unreadable, &file.at(0), "the XML has no root element"),
    })
}

fn append<'a>(open: &mut [Node<'a>], text: Cow<'a, str>) {
    match open.last_mut() {
        Some(element) if !element.text.is_empty() => element.text.to_mut().push_str(&text),
        Some(element) if !text.trim_ascii_start().is_empty() => element.text = text,
        _ => {}
    }
}

/// Tells a vendor's prefix from the standard's, whose namespace is whatever the root element has.
#[derive(Default)]
struct Namespaces<'a> {
    /// The prefixes of the open elements.
    open: Vec<&'a str>,
    uris: HashMap<&'a str, &'a str>,
    warned: HashSet<(&'a str, &'a str)>,
}

impl<'a> Namespaces<'a> {
    fn is_roots(&self, prefix: &str) -> bool {
        let root = self.open.first().copied().unwrap_or_default();
        // This runs for each element, so it must not compare or hash long texts.
        let uri = |prefix: &str| {
            let is_short = |text: &str| text.len() <= MAX_NAMESPACE_BYTES;
            is_short(prefix).then(|| self.uris.get(prefix)).flatten().filter(|uri| is_short(uri))
        };
        prefix == root || uri(prefix).is_some_and(|own| uri(root) == Some(own))
    }

    fn warn_once(&mut self, prefix: &'a str, name: &'a str, place: &Place, report: &mut Report) {
        if self.warned.insert((prefix, name)) {
            report.warn(place, format_args!("`{prefix}:{name}` is not standard and is ignored"));
        }
    }
}

struct Parser<'a, 'r> {
    file: &'a Arc<File>,
    /// Where in the file the tokenizer began.
    start: usize,
    report: &'r mut Report,
    entities: Entities<'a>,
    expanded: usize,
}

impl<'a> Parser<'a, '_> {
    fn text(&mut self, raw: &xmlparser::StrSpan<'a>, at: usize) -> Result<Cow<'a, str>, Error> {
        if !raw.contains('&') {
            return Ok(Cow::Borrowed(raw.as_str()));
        }
        let mut text = String::new();
        self.expand(raw, &mut text, at, 0)?;
        Ok(Cow::Owned(text))
    }

    fn expand(
        &mut self,
        raw: &str,
        out: &mut String,
        at: usize,
        depth: usize,
    ) -> Result<(), Error> {
        let mut pieces = raw.split('&');
        out.extend(pieces.next());
        for piece in pieces {
            let (name, rest) = piece.split_once(';').unwrap_or(("", piece));
            if let Some(character) = character(name) {
                out.push(character);
            } else if let Some(&Some(value)) = self.entities.get(name) {
                self.expanded += value.len() + 1;
                if self.expanded > MAX_EXPANDED_BYTES || depth == MAX_ENTITY_DEPTH {
                    let what = format_args!(
                        "entities that expand past 1 MiB or nest beyond {MAX_ENTITY_DEPTH}"
                    );
                    return Err(self.too_large(at, what));
                }
                if value.contains('<') {
                    let message =
                        format_args!("entity `{name}` holds markup; write it out in place");
                    return Err(Error::new(
                        ErrorKind::Invalid,
                        &self.file.at(self.start + at),
                        message,
                    ));
                }
                self.expand(value, out, at, depth + 1)?;
            } else if self.entities.contains_key(name) {
                let message = format_args!("entity `{name}` is external, and those are never read");
                return Err(Error::new(
                    ErrorKind::Invalid,
                    &self.file.at(self.start + at),
                    message,
                ));
            } else {
                let message = "an `&` starts no known entity; it is kept as text";
                self.report.warn(&self.file.at(self.start + at), message);
                out.extend(["&", piece]);
                continue;
            }
            out.push_str(rest);
        }
        Ok(())
    }

    fn too_large(&self, at: usize, what: impl Display) -> Error {
        let message = format_args!("a module may not have {what}");
        Error::new(ErrorKind::TooLarge, &self.file.at(self.start + at), message)
    }

    fn malformed(&self, error: xmlparser::Error) -> Error {
        let position = error.pos();
        let text = &self.file.text[self.start..];
        let lines = text.split_inclusive('\n').take(position.row as usize - 1);
        let line_start: usize = lines.map(str::len).sum();
        let before = text[line_start..].chars().take(position.col as usize - 1);
        let offset = self.start + line_start + before.map(char::len_utf8).sum::<usize>();
        let cause =
            error.to_string().replace(&format!(" at {position}"), "").replace(" cause", ":");
        let message = format_args!("malformed XML: {cause}");
        Error::new(ErrorKind::Unreadable, &self.file.at(offset), message)
    }
}

fn character(entity: &str) -> Option<char> {
    match entity {
        "lt" => Some('<'),
        "gt" => Some('>'),
        "amp" => Some('&'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => char::from_u32(match entity.strip_prefix('#')?.strip_prefix(['x', 'X']) {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => entity[1..].parse().ok()?,
        }),
    }
}
