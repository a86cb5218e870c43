//! Checks that two declarations of one thing agree, and names both places if they do not.

use std::collections::HashMap;
use std::fmt::{self, Display};

use crate::error::{ErrorKind, Report};
use crate::tables::Name;
use crate::text::Place;

/// Where values were stated that the first declaration of their row left open.
#[derive(Default)]
pub(super) struct Origins(HashMap<(usize, &'static str), Place>);

impl Origins {
    pub fn of(&mut self, row: usize, what: &'static str) -> Cell<'_> {
        Cell { origins: self, row, what }
    }
}

/// One value of one row.
pub(super) struct Cell<'a> {
    origins: &'a mut Origins,
    row: usize,
    what: &'static str,
}

impl Cell<'_> {
    pub fn place_or<'a>(&'a self, of_row: &'a Place) -> &'a Place {
        self.origins.0.get(&(self.row, self.what)).unwrap_or(of_row)
    }
}

/// Two declarations of one thing.
pub(super) struct Both<'a> {
    noun: &'a str,
    known: &'a Name,
    new: &'a Name,
    report: &'a mut Report,
}

impl<'a> Both<'a> {
    pub fn new(noun: &'a str, known: &'a Name, new: &'a Name, report: &'a mut Report) -> Self {
        Self { noun, known, new, report }
    }

    /// Takes the new value if there was none; otherwise they must agree.
    pub fn settle<T: PartialEq + Display>(
        &mut self,
        cell: Cell,
        known: &mut Option<T>,
        new: Option<T>,
    ) {
        match (&*known, new) {
            (Some(known), Some(new)) if *known != new => {
                let there = cell.place_or(&self.known.place);
                self.conflict_between(cell.what, (known, there), (&new, &self.new.place));
            }
            (None, Some(new)) => {
                *known = Some(new);
                cell.origins.0.insert((cell.row, cell.what), self.new.place.clone());
            }
            _ => {}
        }
    }

    /// As `settle`, for values that know which module stated them.
    pub fn settle_name(&mut self, what: &str, known: &mut Option<Name>, new: Option<Name>) {
        match (&*known, new) {
            (Some(known), Some(new)) if *known != new => {
                self.conflict_between(what, (known, &known.place), (&new, &new.place));
            }
            (None, new) => *known = new,
            _ => {}
        }
    }

    pub fn agree<T: PartialEq + Display + ?Sized>(&mut self, what: &str, known: &T, new: &T) {
        if known != new {
            self.conflict_between(what, (&known, &self.known.place), (&new, &self.new.place));
        }
    }

    pub fn conflict_between(
        &mut self,
        what: &str,
        known: (&dyn Display, &Place),
        new: (&dyn Display, &Place),
    ) {
        let (noun, name) = (self.noun, self.new);
        let there = fmt::from_fn(|f| match known.1.file() {
            Some(_) => write!(f, "at {}", known.1),
            None => write!(f, "in {}", known.1),
        });
        let message = format_args!(
            "the {what} of {noun} `{name}` is `{}` here, but `{}` {there}",
            new.0, known.0
        );
        self.report.fault(ErrorKind::Inconsistent, new.1, message);
    }
}
