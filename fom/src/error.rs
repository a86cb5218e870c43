//! Faults and warnings, with their places.

use std::fmt;

use crate::text::{Place, printable};

/// How many faults, and how many warnings, are spelt out. The rest are counted.
const MAX_LISTED: usize = 200;
const MAX_MESSAGE_CHARS: usize = 2000;
/// How much of a long line is shown on either side of the place.
const EXCERPT_CHARS: usize = 70;

/// Why a model was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or folder could not be opened.
    CouldNotOpen,
    /// The text is not well-formed XML, FED, TOML or JSON.
    Unreadable,
    /// The text is well-formed but is not a valid model.
    Invalid,
    /// Two modules contradict each other.
    Inconsistent,
    /// A stated limit was passed.
    TooLarge,
}

/// Everything that is wrong with a set of modules.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    faults: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, place: &Place, message: impl fmt::Display) -> Self {
        Self { kind, faults: vec![Diagnostic::new(place, message)], warnings: Vec::new() }
    }

    pub(crate) fn unplaced(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::new(kind, &Place::default(), message)
    }

    /// The kind of the first fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The faults, in the order in which they were found.
    pub fn faults(&self) -> &[Diagnostic] {
        &self.faults
    }

    /// What was odd besides. It is not displayed with the faults.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.faults.iter().enumerate() {
            write!(f, "{}{fault:#}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}

/// One fault or warning. It displays as `file:line:column: message`; `{:#}` adds the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    location: Option<String>,
    excerpt: String,
}

impl Diagnostic {
    pub(crate) fn new(place: &Place, message: impl fmt::Display) -> Self {
        let excerpt = place.line().map(|(number, before, after)| {
            let cut = before.char_indices().nth_back(EXCERPT_CHARS).map_or(0, |(at, _)| at);
            let before = printable(before[cut..].trim_start().chars());
            let after = printable(after.chars().take(EXCERPT_CHARS));
            let indent = " ".repeat(before.chars().count());
            format!("\n{number:>6} | {before}{}\n       | {indent}^", after.trim_end())
        });
        Self {
            message: printable(message.to_string().chars().take(MAX_MESSAGE_CHARS)),
            location: place.file().map(|_| printable(place.to_string().chars())),
            excerpt: excerpt.unwrap_or_default(),
        }
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where, as `file:line:column`.
    pub fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "{}{}", self.message, if f.alternate() { &self.excerpt } else { "" })
    }
}

/// Gathers findings, so that one run reports them all.
///
/// Messages are formatted only when they are listed, which keeps a flood of them cheap.
#[derive(Default)]
pub(crate) struct Report {
    kind: Option<ErrorKind>,
    faults: Listing,
    warnings: Listing,
}

struct Listing {
    listed: Vec<Diagnostic>,
    most: usize,
    unlisted: usize,
}

impl Default for Listing {
    fn default() -> Self {
        Self { listed: Vec::new(), most: MAX_LISTED, unlisted: 0 }
    }
}

impl Listing {
    fn add(&mut self, finding: impl FnOnce() -> Diagnostic) {
        if self.listed.len() < self.most {
            self.listed.push(finding());
        } else {
            self.unlisted += 1;
        }
    }

    fn finish(mut self) -> Vec<Diagnostic> {
        if self.unlisted > 0 {
            let rest = format_args!("and {} more", self.unlisted);
            self.listed.push(Diagnostic::new(&Place::default(), rest));
        }
        self.listed
    }
}

impl Report {
    /// Whether a check finds a fault. Nothing is spelt out, so it may be asked any number of times.
    pub fn finds_fault(check: impl FnOnce(&mut Self)) -> bool {
        let unlisting = || Listing { most: 0, ..Listing::default() };
        let mut report = Self { kind: None, faults: unlisting(), warnings: unlisting() };
        check(&mut report);
        report.kind.is_some()
    }

    pub fn fault(&mut self, kind: ErrorKind, place: &Place, message: impl fmt::Display) {
        self.kind.get_or_insert(kind);
        self.faults.add(|| Diagnostic::new(place, message));
    }

    pub fn invalid(&mut self, place: &Place, message: impl fmt::Display) {
        self.fault(ErrorKind::Invalid, place, message);
    }

    pub fn warn(&mut self, place: &Place, message: impl fmt::Display) {
        self.warnings.add(|| Diagnostic::new(place, message));
    }

    /// An error in our own notation, and a warning in the others.
    pub fn slip(&mut self, place: &Place, message: impl fmt::Display) {
        if place.is_toml() { self.invalid(place, message) } else { self.warn(place, message) }
    }

    pub fn absorb(&mut self, error: Error) {
        self.kind.get_or_insert(error.kind);
        error.faults.into_iter().for_each(|fault| self.faults.add(|| fault));
    }

    /// The warnings, unless there was a fault.
    pub fn finish(self) -> Result<Vec<Diagnostic>, Error> {
        let warnings = self.warnings.finish();
        match self.kind {
            Some(kind) => Err(Error { kind, faults: self.faults.finish(), warnings }),
            None => Ok(warnings),
        }
    }
}
