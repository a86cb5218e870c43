//! A module's text, and places in it.

use std::fmt::{self, Write};
use std::sync::{Arc, OnceLock};

/// The decoded text of one module.
pub(crate) struct File {
    pub name: String,
    pub text: String,
    pub notation: Notation,
    line_starts: OnceLock<Vec<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Notation {
    Toml,
    Xml,
    Fed,
}

impl File {
    pub fn decode(name: &str, bytes: &[u8]) -> Arc<Self> {
        let mut text = decode(bytes);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        // DOS editors end a file with Ctrl-Z, and some exporters with NULs.
        text.truncate(text.trim_end_matches(['\u{1a}', '\0']).len());
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        let notation = match text.trim_start().as_bytes().first() {
            Some(b'<') => Notation::Xml,
            Some(b'(' | b';') => Notation::Fed,
            _ => Notation::Toml,
        };
        Arc::new(Self { name: name.to_owned(), text, notation, line_starts: OnceLock::new() })
    }

    pub fn at(self: &Arc<Self>, offset: usize) -> Place {
        Place { file: Some(Arc::clone(self)), offset: self.text.floor_char_boundary(offset) as u32 }
    }

    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }
}

/// Goes by the bytes, since an XML declaration often outlives a change of encoding.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    match bytes {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => utf16(bytes, u16::from_be_bytes),
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => {
                let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
                bytes.iter().map(|&byte| windows_1252(byte)).collect()
            }
        },
    }
}

/// ISO-8859-1, with the punctuation that Windows puts where that has control codes.
fn windows_1252(byte: u8) -> char {
    const PUNCTUATION: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    match byte {
        0x80..0xa0 => PUNCTUATION.chars().nth(usize::from(byte - 0x80)).unwrap_or('?'),
        _ => char::from(byte),
    }
}

/// Where something was declared. What arrived as JSON has no place.
#[derive(Clone, Default)]
pub(crate) struct Place {
    file: Option<Arc<File>>,
    offset: u32,
}

impl Place {
    pub fn file(&self) -> Option<&Arc<File>> {
        self.file.as_ref()
    }

    /// Our own notation has no legacy to excuse, so a slip in it is an error, not a warning.
    pub fn is_toml(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.notation == Notation::Toml)
    }

    pub fn in_same_file(&self, other: &Self) -> bool {
        self.file.as_ref().zip(other.file.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }

    /// The line's number, and its text before and after this place.
    pub fn line(&self) -> Option<(usize, &str, &str)> {
        let file = self.file.as_ref()?;
        let starts = file.line_starts();
        let number = starts.partition_point(|&start| start <= self.offset);
        let end = starts.get(number).map_or(file.text.len(), |&next| next as usize - 1);
        let offset = self.offset as usize;
        Some((number, &file.text[starts[number - 1] as usize..offset], &file.text[offset..end]))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.as_ref().zip(self.line()) {
            Some((file, (line, before, _))) => {
                write!(f, "{}:{line}:{}", file.name, before.chars().count() + 1)
            }
            None => f.write_str("the running model"),
        }
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Keeps a model's text from steering the terminal that shows it.
pub(crate) fn printable(text: impl Iterator<Item = char>) -> String {
    text.map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Compares keywords as files spell them: in any letter case, with or without separators.
pub(crate) fn same_keyword(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|c| !b"_- ".contains(c)).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// Appends a line to a `String`.
macro_rules! emit {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = writeln!($out, $($format)*);
    }};
}
pub(crate) use emit;

/// Text as it must be written in XML or HTML. Characters that XML forbids become spaces.
pub(crate) fn markup(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\t' | '\n' => f.write_char(character),
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(' '),
            _ => f.write_char(character),
        })
    })
}

/// Takes off a prefix in any letter case.
pub(crate) fn without_prefix<'a>(word: &'a str, prefix: &str) -> &'a str {
    match word.split_at_checked(prefix.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(prefix) => rest,
        _ => word,
    }
}
