//! Indented XML, written as it goes.

use crate::tables::{Column, Details, columns};
use crate::text::{emit, markup};

#[derive(Default)]
pub(super) struct XmlOut {
    pub text: String,
    open: Vec<String>,
    /// The attribute by which a row refers to notes.
    pub notes_attribute: &'static str,
}

impl XmlOut {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    fn start(&mut self, name: &str, attributes: &[(&str, &str)]) {
        self.text.extend(std::iter::repeat_n("  ", self.depth().min(32)).chain(["<", name]));
        for (key, value) in attributes {
            self.text += &format!(" {key}=\"{}\"", markup(value));
        }
    }

    pub fn open_with(&mut self, name: &str, attributes: &[(&str, &str)]) {
        self.start(name, attributes);
        self.text += ">\n";
        self.open.push(name.to_owned());
    }

    pub fn open(&mut self, name: &str) {
        self.open_with(name, &[]);
    }

    /// Opens the element of a row, with its references to notes.
    pub fn open_row(&mut self, name: &str, details: &Details) {
        let notes = details
            .get(columns::NOTES)
            .map(|labels| labels.split(' ').map(note_label).collect::<Vec<_>>().join(" "));
        self.open_with(
            name,
            notes.as_deref().map(|labels| (self.notes_attribute, labels)).as_slice(),
        );
    }

    pub fn close(&mut self) {
        if let Some(name) = self.open.pop() {
            emit!(self.text, "{}</{name}>", "  ".repeat(self.depth().min(32)));
        }
    }

    pub fn close_to(&mut self, depth: usize) {
        (depth..self.depth()).for_each(|_| self.close());
    }

    pub fn leaf(&mut self, name: &str, attributes: &[(&str, &str)], text: &str) {
        self.start(name, attributes);
        if text.is_empty() {
            self.text += "/>\n"
        } else {
            emit!(self.text, ">{}</{name}>", markup(text))
        }
    }

    pub fn cell<'a>(&mut self, name: &str, text: impl Into<Option<&'a str>>) {
        if let Some(text) = text.into() {
            self.leaf(name, &[], text);
        }
    }

    /// A column that the schema demands even when there is nothing to say.
    pub fn required(&mut self, column: Column, details: &Details) {
        self.cell(column.xml, details.get(column).unwrap_or("NA"));
    }

    pub fn described(&mut self, columns: &[Column], details: &Details) {
        columns.iter().for_each(|column| self.cell(column.xml, details.get(*column)));
    }

    pub fn list<'a>(&mut self, name: &str, item: &str, items: impl IntoIterator<Item = &'a str>) {
        self.table(name, items, |out, text| out.cell(item, text));
    }

    /// Writes a table unless it has no rows.
    pub fn table<T>(
        &mut self,
        name: &str,
        rows: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        let depth = self.depth();
        for row in rows {
            if self.depth() == depth {
                self.open(name);
            }
            write(self, row);
            self.close_to(depth + 1);
        }
        self.close_to(depth);
    }
}

pub(super) fn is_element_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// 1516-2000 numbers its notes, and later editions need a label to start with a letter.
pub(super) fn note_label(label: &str) -> String {
    if label.starts_with(|c: char| c.is_ascii_digit()) {
        format!("Note{label}")
    } else {
        label.to_owned()
    }
}
