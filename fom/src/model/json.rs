//! The form in which a merged model travels to a federate.

use std::collections::HashSet;

use serde::Deserialize;

use super::Model;
use crate::error::{Error, ErrorKind, Report};
use crate::tables::{ModuleRow, Name, Shape, Tables};

const FORMAT: u32 = 1;
/// JSON spells out what our notation abbreviates.
const MAX_JSON_BYTES: usize = 4 * crate::MAX_SET_BYTES;

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Deserialize)]
struct Document {
    format: u32,
    modules: Vec<ModuleRow>,
    model: Tables,
}

impl Model {
    /// The model with its handles, without the text that only describes it.
    pub fn to_json(&self) -> String {
        let modules = serde_json::to_string(&self.0.modules).expect("rows have only string keys");
        format!(r#"{{"format":{FORMAT},"modules":{modules},"model":{}}}"#, self.tables_json())
    }

    /// Reads what [`Model::to_json`] wrote, and checks it.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        if json.len() > MAX_JSON_BYTES {
            let message = format_args!("a model's JSON may not pass {} MiB", MAX_JSON_BYTES >> 20);
            return Err(Error::unplaced(ErrorKind::TooLarge, message));
        }
        let wrong_format = |format| {
            let message = format_args!(
                "the model is in format {format}; this version of Muster reads {FORMAT}"
            );
            Error::unplaced(ErrorKind::Invalid, message)
        };
        match serde_json::from_slice::<Document>(json) {
            Ok(Document { format: FORMAT, modules, model }) => {
                let report = repeated_names(&model);
                Self::assemble(model, modules, report)
            }
            Ok(Document { format, .. }) => Err(wrong_format(format)),
            Err(cause) => Err(match serde_json::from_slice(json) {
                Ok(Version { format }) if format != FORMAT => wrong_format(format),
                _ => {
                    let kind =
                        if cause.is_data() { ErrorKind::Invalid } else { ErrorKind::Unreadable };
                    Error::unplaced(kind, format_args!("the model's JSON is faulty: {cause}"))
                }
            }),
        }
    }

    pub(super) fn tables_json(&self) -> &str {
        let write = || serde_json::to_string(self.tables()).expect("rows have only string keys");
        self.0.tables_json.get_or_init(write)
    }
}

/// Merging makes the names within a data type distinct, and the codec relies on it.
fn repeated_names(tables: &Tables) -> Report {
    let mut report = Report::default();
    for row in tables.data_types.iter() {
        let names: Vec<&Name> = match &row.shape {
            Shape::Enumeration { enumerators, .. } => enumerators.iter().map(|e| &e.name).collect(),
            Shape::Record { fields, .. } => fields.iter().map(|field| &field.name).collect(),
            _ => continue,
        };
        let mut seen = HashSet::with_capacity(names.len());
        if let Some(name) = names.into_iter().find(|name| !seen.insert(&name.text)) {
            report.invalid(&name.place, format_args!("`{}` lists `{name}` twice", row.name));
        }
    }
    report
}
