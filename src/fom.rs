//! `muster fom`: tools for object models.

use std::io::Write;
use std::path::{Path, PathBuf};

use muster_fom::{Format, Model, Source};
use serde_json::json;

/// Check, show, compare and convert object models
#[derive(Debug, clap::Subcommand)]
pub enum FomCommand {
    /// Merge modules and report every fault
    Check {
        #[command(flatten)]
        modules: Modules,
        /// Print the counts and warnings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the class trees
    Show {
        #[command(flatten)]
        modules: Modules,
        /// Print one browsable web page, with data types and descriptions
        #[arg(long)]
        html: bool,
    },
    /// List what changed between two models, and whether it breaks existing federates
    Diff {
        /// The model as it was: a module, or a folder of them
        old: PathBuf,
        /// The model as it is now
        new: PathBuf,
        /// A module or folder that both build on; may be repeated
        #[arg(long, value_name = "FILE")]
        base: Vec<PathBuf>,
        /// Fail if a change breaks existing federates
        #[arg(long)]
        deny_breaking: bool,
    },
    /// Print the merged model as one module in another notation
    Convert {
        #[command(flatten)]
        modules: Modules,
        /// The notation to write
        #[arg(long, value_name = "NOTATION")]
        to: Notation,
    },
}

/// The modules of one model.
#[derive(Debug, clap::Args)]
pub struct Modules {
    /// Modules in TOML, XML or FED, or folders of them, in any order
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// What `convert` can write.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Notation {
    /// Muster's own, which loses nothing
    Toml,
    /// IEEE 1516-2025 (HLA 4)
    Xml2025,
    /// IEEE 1516-2010 (HLA Evolved)
    Xml2010,
    /// HLA 1.3
    Fed,
}

impl FomCommand {
    /// Prints results to standard output and warnings to standard error.
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Check { modules, json: true } => print(&summary(&merge(modules.files)?)),
            Self::Check { modules, json: false } => {
                print(&format!("ok: {}\n", modules.merge_and_warn()?.counts()))
            }
            Self::Show { modules, html: true } => print(&modules.merge_and_warn()?.to_html()),
            Self::Show { modules, html: false } => print(&modules.merge_and_warn()?.to_outline()),
            Self::Diff { old, new, base, deny_breaking } => {
                let on_base = |top: &Path| merge(base.iter().map(PathBuf::as_path).chain([top]));
                diff(&on_base(&old)?, &on_base(&new)?, deny_breaking)
            }
            Self::Convert { modules, to } => {
                let converted = modules.merge_and_warn()?.convert(match to {
                    Notation::Toml => Format::Toml,
                    Notation::Xml2025 => Format::Xml2025,
                    Notation::Xml2010 => Format::Xml2010,
                    Notation::Fed => Format::Fed,
                });
                converted.warnings.iter().for_each(warn);
                print(&converted.text)
            }
        }
    }
}

impl Modules {
    fn merge_and_warn(self) -> anyhow::Result<Model> {
        let model = merge(self.files)?;
        model.warnings().iter().for_each(warn);
        Ok(model)
    }
}

fn merge(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> anyhow::Result<Model> {
    let merged = Model::merge(&Source::load(paths)?);
    Ok(merged.inspect_err(|error| error.warnings().iter().for_each(warn))?)
}

fn summary(model: &Model) -> String {
    let counts = model.counts();
    let summary = json!({
        "object_classes": counts.object_classes,
        "attributes": counts.attributes,
        "interaction_classes": counts.interaction_classes,
        "parameters": counts.parameters,
        "warnings": model.warnings().iter().map(ToString::to_string).collect::<Vec<_>>(),
    });
    format!("{summary:#}\n")
}

fn diff(old: &Model, new: &Model, deny_breaking: bool) -> anyhow::Result<()> {
    let changes = old.diff(new);
    let mut text = String::new();
    for change in &changes {
        text += &format!(
            "{:<12}{change}\n",
            if change.is_breaking() { "breaking" } else { "compatible" }
        );
    }
    let breaking = changes.iter().filter(|change| change.is_breaking()).count();
    text += &match (changes.len(), breaking) {
        (0, _) => "The models are the same.\n".to_owned(),
        (_, 0) => "Existing federates keep working.\n".to_owned(),
        (all, _) => format!("{breaking} of {all} changes may break existing federates.\n"),
    };
    print(&text)?;
    anyhow::ensure!(breaking == 0 || !deny_breaking, "the new model breaks existing federates");
    Ok(())
}

fn warn(warning: impl std::fmt::Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "warning: {warning:#}");
}

/// A reader that stops early, such as `head`, is no failure.
fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
