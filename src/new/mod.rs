//! `muster new`

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

macro_rules! template {
    ($($path:literal from $file:literal,)*) => {
        [$(($path, include_str!($file))),*]
    };
}

/// A real `Cargo.toml` would keep its folder out of this crate's package.
const TEMPLATE: [(&str, &str); 7] = template! {
    "Cargo.toml" from "manifest.txt",
    ".gitignore" from "ignore.txt",
    "model.toml" from "model.txt",
    "federation.toml" from "federation.txt",
    "src/lib.rs" from "lib.txt",
    "src/main.rs" from "main.txt",
    "tests/together.rs" from "test.txt",
};

const UNFIT_NAMES: &str = "abstract alloc as async await become box break build const continue core crate deps do dyn \
    else enum examples extern false final fn for gen if impl in incremental let loop macro match mod move \
    muster_sdk mut override priv proc_macro pub ref return self static std struct super test together trait true try \
    type typeof unsafe unsized use virtual where while yield";

#[derive(Args)]
pub struct New {
    /// The folder to make. Its last part names the crate
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Muster's source, as a folder or a git URL [default: where this program was built from]
    #[arg(long, value_name = "PATH|URL")]
    sdk: Option<String>,
}

impl New {
    pub fn run(self) -> Result<()> {
        let (name, shown) =
            (self.folder.file_name().unwrap_or_default().to_string_lossy(), self.folder.display());
        let identifier = name.replace('-', "_").to_lowercase();
        let is_plain = name.starts_with(|it: char| it.is_ascii_alphabetic())
            && identifier.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        ensure!(
            is_plain,
            "{name:?} cannot name a crate: begin with a letter, and go on with letters, digits, - and _"
        );
        ensure!(
            !UNFIT_NAMES.split(' ').any(|it| it == identifier),
            "{name:?} is taken in Rust; choose another name"
        );
        let is_free =
            fs::read_dir(&self.folder).map_or(!self.folder.exists(), |mut it| it.next().is_none());
        ensure!(is_free, "{shown} exists, and is not an empty folder");

        let sdk = self.dependency()?;
        for (path, text) in TEMPLATE {
            let text = text
                .replace("CRATE_NAME", &name.to_lowercase())
                .replace("crate_name", &identifier)
                .replace("SDK_SOURCE", &sdk);
            let path = self.folder.join(path);
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(writeln!(
            io::stdout(),
            "Made {shown}. In it, try:\n  cargo test\n  cargo build && muster run federation.toml"
        )?)
    }

    fn dependency(&self) -> Result<String> {
        // A string in JSON is one in TOML too.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let given = self.sdk.as_deref().unwrap_or(env!("CARGO_MANIFEST_DIR"));
        if given.contains("://") {
            return Ok(format!("git = {}", quoted(given)));
        }
        let is_sdk = |folder: &PathBuf| {
            fs::read_to_string(folder.join("Cargo.toml"))
                .is_ok_and(|it| it.contains("name = \"muster-sdk\""))
        };
        match (
            [Path::new(given).join("federates/sdk"), given.into()].into_iter().find(is_sdk),
            &self.sdk,
        ) {
            (Some(folder), _) => {
                Ok(format!("path = {}", quoted(&folder.canonicalize()?.to_string_lossy())))
            }
            (None, Some(_)) => bail!("{given} holds neither Muster's source nor its SDK"),
            (None, None) => bail!("say where Muster's source is, with --sdk PATH or --sdk URL"),
        }
    }
}
