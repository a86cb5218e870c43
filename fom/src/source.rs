//! Modules as bytes, and the crate's only file access.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, fs, io};

use sha2::{Digest, Sha256};

use crate::error::{Error, ErrorKind, Report};
use crate::text::{File, Place};
use crate::{MAX_DEPTH, read};

/// The most bytes that one set of modules may have.
pub const MAX_SET_BYTES: usize = 64 << 20;

const EXTENSIONS: [&str; 4] = ["toml", "xml", "fed", "fdd"];

/// One module in any notation. Its name is used only in messages.
#[derive(Clone)]
pub struct Source {
    name: String,
    content: Arc<Content>,
}

struct Content {
    bytes: Vec<u8>,
    digest: OnceLock<String>,
}

impl Source {
    /// Wraps a module that is already in memory.
    pub fn new(name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        let content = Content { bytes: content.into(), digest: OnceLock::new() };
        Self { name: name.into(), content: Arc::new(content) }
    }

    /// The name that messages give this module.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The module's bytes.
    pub fn content(&self) -> &[u8] {
        &self.content.bytes
    }

    /// Reads files, the model files in folders, and whatever these import.
    ///
    /// Each file comes once, after its imports, and is named by its path.
    pub fn load(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<Self>, Error> {
        let mut loader = Loader::default();
        for path in paths {
            loader.add(path.as_ref(), &Place::default())?;
        }
        loader.report.finish()?;
        Ok(loader.sources)
    }

    /// The SHA-256 of the content, in hexadecimal.
    pub(crate) fn digest(&self) -> &str {
        self.content.digest.get_or_init(|| format!("{:x}", Sha256::digest(self.content())))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({:?}, {} bytes)", self.name, self.content().len())
    }
}

pub(crate) fn set_too_large(at_module: impl fmt::Display) -> Error {
    let limit = MAX_SET_BYTES >> 20;
    let message = format_args!("`{at_module}` takes the set of modules past {limit} MiB");
    Error::unplaced(ErrorKind::TooLarge, message)
}

#[derive(Default)]
struct Loader {
    sources: Vec<Source>,
    bytes: usize,
    seen: HashSet<PathBuf>,
    /// The files whose imports are being followed: the real path, and the name.
    importing: Vec<(PathBuf, String)>,
    report: Report,
}

impl Loader {
    /// Fails at once on passing a limit; other faults go to the report.
    fn add(&mut self, path: &Path, wanted_at: &Place) -> Result<(), Error> {
        if !path.is_dir() {
            return self.add_file(path, wanted_at);
        }
        match model_files(path) {
            Ok(files) => files.iter().try_for_each(|file| self.add_file(file, wanted_at))?,
            Err(cause) => self.could_not_open(path, wanted_at, &cause),
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, wanted_at: &Place) -> Result<(), Error> {
        let name = path.display().to_string();
        // A pipe has no real path, but can be read.
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(start) = self.importing.iter().position(|(open, _)| *open == real) {
            let cycle: Vec<_> = self.importing[start..].iter().map(|(_, name)| &**name).collect();
            let cycle = cycle.join(" -> ");
            self.report.invalid(wanted_at, format_args!("imports form a cycle: {cycle} -> {name}"));
            return Ok(());
        }
        if self.importing.len() >= MAX_DEPTH {
            let message = format_args!("imports nest deeper than {MAX_DEPTH}");
            return Err(Error::new(ErrorKind::TooLarge, wanted_at, message));
        }
        if !self.seen.insert(real.clone()) {
            return Ok(());
        }
        let content = match read_at_most(path, MAX_SET_BYTES - self.bytes) {
            Ok(content) => content.ok_or_else(|| set_too_large(&name))?,
            Err(cause) => {
                self.could_not_open(path, wanted_at, &cause);
                return Ok(());
            }
        };
        self.bytes += content.len();
        self.importing.push((real, name.clone()));
        for import in read::imports(&File::decode(&name, &content)) {
            self.add(&imported_path(path, &import), &import.place)?;
        }
        self.importing.pop();
        self.sources.push(Source::new(name, content));
        Ok(())
    }

    fn could_not_open(&mut self, path: &Path, wanted_at: &Place, cause: &io::Error) {
        let message = format_args!("cannot open `{}`: {cause}", path.display());
        self.report.fault(ErrorKind::CouldNotOpen, wanted_at, message);
    }
}

fn read_at_most(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let file = fs::File::open(path)?;
    if file.metadata()?.len() > limit as u64 {
        return Ok(None);
    }
    let mut content = Vec::new();
    file.take(limit as u64 + 1).read_to_end(&mut content)?;
    Ok((content.len() <= limit).then_some(content))
}

fn model_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let extension = path.extension().unwrap_or_default();
        let is_model = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        if is_model && !name.starts_with('.') && name != "Cargo.toml" && path.is_file() {
            files.push(path);
        }
    }
    if files.is_empty() {
        return Err(io::Error::other("the folder has no .toml, .xml, .fed or .fdd file"));
    }
    files.sort();
    Ok(files)
}

/// `scene` means `scene.toml` beside the importer, or else a file or folder of just that name.
fn imported_path(importer: &Path, import: &str) -> PathBuf {
    let folder = importer.parent().unwrap_or(Path::new(""));
    let (exact, completed) = (folder.join(import), folder.join(format!("{import}.toml")));
    let is_exact = !completed.exists() && (exact.exists() || exact.extension().is_some());
    if is_exact { exact } else { completed }
}
