//! Writers: each turns a merged model into one module, leaving out what is built in.

mod editions;
mod fed;
mod toml;
mod xml;
mod xml_out;
mod xml_types;

use std::collections::HashSet;

use crate::model::Model;
use crate::tables::*;

/// A notation in which a model can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Our own notation, which loses nothing.
    Toml,
    /// IEEE 1516.2-2025, or HLA 4.
    Xml2025,
    /// IEEE 1516.2-2010, or HLA Evolved.
    Xml2010,
    /// HLA 1.3.
    Fed,
}

/// A model written as one module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The module.
    pub text: String,
    /// What the format could not say.
    pub warnings: Vec<String>,
}

impl Model {
    /// Writes the whole model as one module.
    pub fn convert(&self, format: Format) -> Converted {
        let mut losses = Losses::default();
        let text = match format {
            Format::Toml => toml::write(self),
            Format::Xml2025 | Format::Xml2010 => {
                xml::write(self, format == Format::Xml2025, &mut losses)
            }
            Format::Fed => fed::write(self, &mut losses),
        };
        let target = match format {
            Format::Toml => "TOML",
            Format::Xml2025 => "1516-2025 XML",
            Format::Xml2010 => "1516-2010 XML",
            Format::Fed => "a FED file",
        };
        let warnings = losses.0.into_iter().map(|Loss { what, examples, count }| {
            let more = if count > examples.len() {
                format!(" and {} more", count - examples.len())
            } else {
                String::new()
            };
            format!("{target} cannot say {what}: `{}`{more}", examples.join("`, `"))
        });
        let advice = if format == Format::Fed { fed::advice(self) } else { None };
        Converted { text, warnings: warnings.chain(advice).collect() }
    }

    /// What a single module for this model is called.
    pub(crate) fn title(&self) -> &str {
        self.main_module().map_or("Merged model", ModuleRow::label)
    }

    /// A set with no main module is identified by the modules that it was made from.
    fn identification(&self) -> Vec<Fact> {
        if let Some(main) = self.main_module() {
            return main.identification.clone();
        }
        let fact = |key: &str, text: &str, parts| Fact {
            key: key.to_owned(),
            text: text.to_owned(),
            parts,
        };
        let reference = |module: &ModuleRow| {
            let parts = [("type", "Composed From"), ("identification", module.label())];
            fact("reference", "", parts.map(|(key, text)| fact(key, text, Vec::new())).into())
        };
        self.modules().iter().map(reference).collect()
    }
}

/// What a format could not say, with one warning for each kind of thing.
#[derive(Default)]
struct Losses(Vec<Loss>);

struct Loss {
    what: &'static str,
    examples: Vec<String>,
    count: usize,
}

impl Losses {
    fn note(&mut self, what: &'static str, name: &str) {
        let position = self.0.iter().position(|loss| loss.what == what).unwrap_or_else(|| {
            self.0.push(Loss { what, examples: Vec::new(), count: 0 });
            self.0.len() - 1
        });
        let loss = &mut self.0[position];
        loss.count += 1;
        if loss.examples.len() < 3 {
            loss.examples.push(crate::text::printable(name.chars()));
        }
    }

    /// No standard notation has our additions.
    fn note_additions(&mut self, tables: &Tables) {
        let objects = &tables.objects;
        for row in tables.transportations.iter().filter(|row| !row.is_ordered()) {
            self.note("that a transportation is unordered, so it becomes ordered", &row.name);
        }
        for member in objects.members.iter().filter(|member| member.private == Some(true)) {
            self.note("that an attribute is private, so it becomes public", &member.name);
        }
        for class in objects.classes.iter().filter(|class| class.on_owner_lost.is_some()) {
            self.note("`on_owner_lost`", &class.name);
        }
        for class in objects.classes.iter().filter(|class| class.handover.is_some()) {
            self.note("`handover`", &class.name);
        }
        let classes = objects.classes.iter().chain(&tables.interactions.classes);
        for class in classes.filter(|class| class.open_to_observers.is_some()) {
            self.note("`open_to_observers`", &class.name);
        }
    }

    fn note_directed_interactions(&mut self, objects: &Tree) {
        for class in objects.classes.iter().filter(|class| !class.directed_interactions.is_empty())
        {
            self.note("which interactions may be directed at a class", &class.name);
        }
    }
}

/// Whether a class has just the dimensions that its attributes list, as before HLA 4.
fn dimensions_came_from_attributes(tree: &Tree, class: usize) -> bool {
    let members = tree.declared(class).iter().map(|&member| &tree.members[member]);
    let listed: HashSet<_> = members.flat_map(|m| &m.dimensions).map(|name| &name.text).collect();
    tree.classes[class].dimensions.iter().all(|name| listed.contains(&name.text))
}

/// The dimensions that editions before HLA 4 list on an attribute of this class.
fn dimensions_by_attribute<'a>(tree: &'a Tree, class: usize) -> impl Fn(&'a Member) -> &'a [Name] {
    let has_own = dimensions_came_from_attributes(tree, class);
    move |member| if has_own { &member.dimensions } else { &tree.classes[class].dimensions }
}

fn note_class_dimensions(tree: &Tree, losses: &mut Losses) {
    for (class, row) in tree.classes.iter().enumerate().filter(|(_, row)| !row.builtin) {
        if !dimensions_came_from_attributes(tree, class) {
            losses.note(
                "a class's dimensions (they go only to the attributes it declares)",
                &row.name,
            );
        }
    }
}
