//! The `.fed` files of HLA 1.3 and of RTI 1.0 before it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::*;
use crate::names::hint;
use crate::{MAX_DEPTH, MAX_SET_BYTES};

const SECTIONS: &[&str] = &["Federation", "FEDversion", "spaces", "objects", "interactions"];
const MAX_TOKENS: usize = 4_000_000;
/// Leaves room for the lists round a class tree of the greatest depth.
const MAX_LIST_DEPTH: usize = MAX_DEPTH + 4;

/// `(keyword word ... (list) ...)`, with the offset of each word.
#[derive(Default)]
struct List<'a> {
    offset: usize,
    words: Vec<(usize, &'a str)>,
    lists: Vec<List<'a>>,
}

impl List<'_> {
    fn keyword(&self) -> &str {
        self.words.first().map_or("", |(_, word)| word)
    }

    fn is(&self, keyword: &str) -> bool {
        self.keyword().eq_ignore_ascii_case(keyword)
    }

    /// For a class outside any section. Only an interaction class has words after its name.
    fn kind_of_class(&self) -> Kind {
        let is_interaction = self.words.len() > 2 || self.lists.iter().any(|l| l.is("parameter"));
        if is_interaction { Kind::Interaction } else { Kind::Object }
    }
}

pub(super) fn read(file: &Arc<File>, report: &mut Report) -> Result<Module, Error> {
    let top = parse(file)?;
    let place = |list: &List| file.at(list.offset);
    let sections = match top.lists.as_slice() {
        [fed] if fed.is("fed") => &fed.lists,
        [fed, stray, ..] if fed.is("fed") => {
            let message = "everything must be inside one `(FED ...)`; is there a `)` too many?";
            return Err(Error::new(ErrorKind::Invalid, &place(stray), message));
        }
        [first, ..] if first.is("class") || SECTIONS.iter().any(|section| first.is(section)) => {
            report.warn(&place(first), "there is no `(FED ...)`; this is read as a part of one");
            &top.lists
        }
        lists => {
            let place = lists.first().map_or(file.at(0), place);
            return Err(Error::new(ErrorKind::Invalid, &place, "a FED file starts with `(FED`"));
        }
    };
    let (module, spaces, extras) = Default::default();
    let mut reader = Reader { file, report, module, spaces, extras, spelt_out: 0 };
    reader.spaces(sections);
    for section in sections {
        if let Some(kind) = Kind::BOTH.into_iter().find(|kind| section.is(kind.section())) {
            section.lists.iter().for_each(|class| reader.class(kind, class, &Parent::Top));
        } else if section.is("class") {
            reader.class(section.kind_of_class(), section, &Parent::Top);
        } else if section.is("federation") {
            reader.module.about.title = reader.word(section, 1).unwrap_or_default().text;
        } else if !section.is("spaces") && !section.is("FEDversion") {
            reader.extra(section, SECTIONS);
        }
    }
    warn_of_missing_roots(&reader.module, reader.report);
    Ok(reader.module)
}

fn parse(file: &Arc<File>) -> Result<List<'_>, Error> {
    let fault = |kind, offset, message: &str| Err(Error::new(kind, &file.at(offset), message));
    let (mut current, mut outer) = (List::default(), Vec::new());
    let mut rest = file.text.trim_start();
    let mut tokens = 0;
    while let Some(first) = rest.chars().next() {
        let offset = file.text.len() - rest.len();
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '(' if outer.len() >= MAX_LIST_DEPTH => {
                let message = format!("a module may not have nesting beyond {MAX_DEPTH}");
                return fault(ErrorKind::TooLarge, offset, &message);
            }
            '(' => {
                outer.push(std::mem::replace(&mut current, List { offset, ..List::default() }));
                1
            }
            ')' => {
                let Some(parent) = outer.pop() else {
                    return fault(ErrorKind::Unreadable, offset, "this `)` closes nothing");
                };
                let closed = std::mem::replace(&mut current, parent);
                current.lists.push(closed);
                1
            }
            '"' => {
                let end =
                    rest[1..].find(['"', '\n']).filter(|end| rest[1 + end..].starts_with('"'));
                let Some(end) = end else {
                    return fault(ErrorKind::Unreadable, offset, "this `\"` is never closed");
                };
                current.words.push((offset, &rest[1..=end]));
                end + 2
            }
            _ => {
                let end = rest.find(|c: char| c.is_whitespace() || "();".contains(c));
                let word = &rest[..end.unwrap_or(rest.len())];
                current.words.push((offset, word));
                word.len()
            }
        };
        tokens += 1;
        if tokens > MAX_TOKENS {
            let message = format!("a module may not have more than {MAX_TOKENS} words");
            return fault(ErrorKind::TooLarge, offset, &message);
        }
        rest = rest[length..].trim_start();
    }
    if !outer.is_empty() {
        return fault(ErrorKind::Unreadable, current.offset, "this `(` is never closed");
    }
    Ok(current)
}

struct Reader<'r> {
    file: &'r Arc<File>,
    report: &'r mut Report,
    module: Module,
    /// The dimensions of each routing space.
    spaces: BTreeMap<String, Vec<Name>>,
    /// The room taken by spelling out each mention of a space as its dimensions.
    spelt_out: usize,
    /// The unknown keywords that have had their warning.
    extras: HashSet<String>,
}

impl Reader<'_> {
    fn word(&self, list: &List, index: usize) -> Option<Name> {
        list.words.get(index).map(|(offset, word)| Name::new(*word, self.file.at(*offset)))
    }

    /// The name in `(keyword name ...)`.
    fn named(&mut self, list: &List, keyword: &str) -> Option<Name> {
        if !list.is(keyword) {
            self.extra(list, &[keyword, "class"]);
            return None;
        }
        let name = self.word(list, 1);
        if name.is_none() {
            self.report
                .invalid(&self.file.at(list.offset), format_args!("this {keyword} has no name"));
        }
        name
    }

    /// A word too many is most often half of a name that needs quotation marks.
    fn expect_words(&mut self, list: &List, most: usize) {
        if let Some(word) = self.word(list, most) {
            self.report
                .warn(&word.place, format_args!("`{word}` is not expected here and is ignored"));
        }
    }

    fn extra(&mut self, list: &List, known: &[&str]) {
        let keyword = list.keyword();
        if self.extras.insert(keyword.to_lowercase()) {
            let hint = hint(keyword, known.iter().copied());
            let message =
                format_args!("`({keyword} ...)` is not standard here and is ignored{hint}");
            self.report.warn(&self.file.at(list.offset), message);
        }
    }

    /// Later editions have no spaces, so a dimension that several have is called `Space.Name`.
    fn spaces(&mut self, sections: &[List]) {
        let mut dimensions = Vec::new();
        let mut uses = HashMap::<String, usize>::new();
        for list in sections.iter().filter(|section| section.is("spaces")).flat_map(|s| &s.lists) {
            let Some(space) = self.named(list, "space") else { continue };
            self.expect_words(list, 2);
            if !crate::merge::is_usable_name(&space, self.report) {
                continue;
            }
            self.spaces.entry(space.text.clone()).or_default();
            for dimension in &list.lists {
                let Some(name) = self.named(dimension, "dimension") else { continue };
                self.expect_words(dimension, 2);
                *uses.entry(name.text.clone()).or_default() += 1;
                dimensions.push((space.clone(), name));
            }
        }
        for (space, mut name) in dimensions {
            if uses[&name.text] > 1 {
                name.text = format!("{space}.{name}");
            }
            let mut details = Details::default();
            details.add(columns::SPACE, &*space);
            self.spaces.entry(space.text).or_default().push(name.clone());
            self.module.dimensions.push(DimensionRow { name, details, ..DimensionRow::default() });
        }
    }

    fn class(&mut self, kind: Kind, list: &List, parent: &Parent) {
        if let Some(this) = self.declare_class(kind, list, parent) {
            let subclasses = list.lists.iter().filter(|list| list.is("class"));
            subclasses.for_each(|subclass| self.class(kind, subclass, &this));
        }
    }

    fn declare_class(&mut self, kind: Kind, list: &List, parent: &Parent) -> Option<Parent> {
        let mut class = Class { name: self.named(list, "class")?, ..Class::default() };
        self.expect_words(list, kind.pick(2, 5));
        if kind == Kind::Interaction {
            (class.transportation, class.order, class.dimensions) = self.delivery(list);
        }
        let mut members = Vec::new();
        for row in list.lists.iter().filter(|list| !list.is("class")) {
            let Some(name) = self.named(row, kind.member_noun()) else { continue };
            self.expect_words(row, kind.pick(5, 2));
            let mut member = Member { name, ..Member::default() };
            if kind == Kind::Object {
                (member.transportation, member.order, member.dimensions) = self.delivery(row);
            }
            row.lists.iter().for_each(|extra| self.extra(extra, &[]));
            members.push(member);
        }
        Some(self.module.declare(kind, parent.clone(), class, members))
    }

    /// Reads the words after a name: a transportation, an order and a space.
    fn delivery(&mut self, list: &List) -> (Option<Name>, Option<Order>, Vec<Name>) {
        let order = self.word(list, 3).and_then(|word| {
            let order = parse_order(&word);
            if order.is_none() {
                let message = format_args!("the order is `receive` or `timestamp`, not `{word}`");
                self.report.invalid(&word.place, message);
            }
            order
        });
        let space = self.word(list, 4).and_then(|space| {
            if self.spelt_out > MAX_SET_BYTES {
                return None;
            }
            let dimensions = self.spaces.get(&space.text).cloned();
            self.spelt_out += dimensions
                .iter()
                .flatten()
                .map(|name| size_of::<Name>() + name.len())
                .sum::<usize>();
            if self.spelt_out > MAX_SET_BYTES {
                self.report.fault(
                    ErrorKind::TooLarge,
                    &space.place,
                    "routing spaces, spelt out where they are used, pass 64 MiB",
                );
            }
            if dimensions.is_none() {
                let hint = hint(&space, self.spaces.keys().map(String::as_str));
                self.report.warn(&space.place, format_args!("there is no space `{space}`{hint}"));
            }
            dimensions
        });
        (self.word(list, 2).map(transportation_name), order, space.unwrap_or_default())
    }
}
