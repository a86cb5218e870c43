//! `muster fom`: tools for object models.

use std::io::Write;
use std::path::PathBuf;

use muster_fom::{Model, Source};

/// Check, show, compare and convert object models.
#[derive(Debug, clap::Subcommand)]
pub enum FomCommand {
    /// Merge modules and report every fault
    Check {
        /// Modules in any notation, or folders of them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Print the counts and warnings as JSON
        #[arg(long)]
        json: bool,
    },
}

impl FomCommand {
    /// Prints results to standard output and warnings to standard error.
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Check { files, json } => check(&Model::merge(&Source::load(files)?)?, json),
        }
    }
}

fn check(model: &Model, json: bool) -> anyhow::Result<()> {
    let counts = model.counts();
    if json {
        let warnings: Vec<_> = model.warnings().iter().map(ToString::to_string).collect();
        let summary = serde_json::json!({
            "object_classes": counts.object_classes,
            "attributes": counts.attributes,
            "interaction_classes": counts.interaction_classes,
            "parameters": counts.parameters,
            "warnings": warnings,
        });
        return print(&format!("{summary:#}\n"));
    }
    model.warnings().iter().for_each(|warning| eprintln!("warning: {warning:#}"));
    print(&format!(
        "ok: {} object classes, {} attributes, {} interaction classes, {} parameters\n",
        counts.object_classes, counts.attributes, counts.interaction_classes, counts.parameters
    ))
}

/// A reader that stops early, such as `head`, is no failure.
fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
