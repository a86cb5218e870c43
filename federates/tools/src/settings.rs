//! Reads a TOML file of settings, and gathers all its faults with their lines.

use std::{
    cell::RefCell,
    fmt::Display,
    fs,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

const FORMAT: u32 = 1;
const MOST_BYTES: u64 = 1 << 20;
/// The options of `muster rti` that name a file or a folder.
const PATHS: [&str; 10] = [
    "accounts",
    "cluster-cert",
    "cluster-credentials",
    "cluster-key",
    "cluster-trust",
    "config",
    "data",
    "fom-dir",
    "tls-cert",
    "tls-key",
];

/// Says what is wrong with the arguments of a `muster` command.
pub type CheckArguments<'a> = &'a dyn Fn(&[String]) -> Result<(), String>;

pub struct File {
    path: PathBuf,
    /// What its paths are relative to.
    pub folder: PathBuf,
    text: String,
    faults: RefCell<Vec<(usize, String)>>,
}

/// Keys may have any letter case, and `-` for `_`.
pub struct Table<'a> {
    file: &'a File,
    /// Where it begins in the file.
    pub offset: usize,
    entries: Vec<(Spanned<String>, Spanned<DeValue<'a>>)>,
    known: Vec<&'static str>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let unread = || format!("cannot read {}", path.display());
        if fs::metadata(path).with_context(unread)?.len() > MOST_BYTES {
            bail!("{} is over the limit of 1 MiB", path.display());
        }
        let bytes = fs::read(path).with_context(unread)?;
        let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
            String::from_utf16(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(unit))).ok()
        };
        let text = match &bytes[..] {
            [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).ok().map(String::from),
        };
        let text =
            text.with_context(|| format!("{} is not UTF-8; save it as that", path.display()))?;
        let folder = path::absolute(path)?.parent().unwrap_or(path).into();
        Ok(Self { path: path.into(), folder, text, faults: RefCell::default() })
    }

    pub fn root(&self) -> Result<Table<'_>> {
        let (root, errors) = DeTable::parse_recoverable(&self.text);
        errors.iter().for_each(|it| self.fault(it.span().map_or(0, |it| it.start), it.message()));
        self.finish()?;
        let mut root = Table::new(self, 0, root.into_inner());
        if let Some(format) = root.take::<u32>("format").filter(|it| *it.get_ref() != FORMAT) {
            let why =
                format!("this has format {}, and this Muster reads {FORMAT}", format.get_ref());
            self.fault(format.span().start, why);
            self.finish()?;
        }
        Ok(root)
    }

    pub fn fault(&self, offset: usize, why: impl Display) {
        self.faults.borrow_mut().push((offset, why.to_string()));
    }

    /// Fails with the first faults so far, in the order of their lines.
    pub fn finish(&self) -> Result<()> {
        let mut faults = self.faults.take();
        faults.sort();
        let lines = faults.iter().take(50).map(|(offset, why)| {
            let line = 1 + self.text.bytes().take(*offset).filter(|it| *it == b'\n').count();
            format!("{}:{line}: {why}", self.path.display())
        });
        match Vec::from_iter(lines).join("\n") {
            all if faults.len() > 1 => bail!("{} faults\n{all}", faults.len()),
            only if faults.len() == 1 => bail!(only),
            _ => Ok(()),
        }
    }
}

impl<'a> Table<'a> {
    fn new(file: &'a File, offset: usize, table: DeTable<'a>) -> Self {
        let owned = |key: Spanned<_>| Spanned::new(key.span(), String::from(key.into_inner()));
        let mut entries = Vec::from_iter(table.into_iter().map(|(key, value)| (owned(key), value)));
        entries.sort_by_key(|(key, _)| key.span().start);
        Self { file, offset, entries, known: Vec::new() }
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &'static str) -> Option<Spanned<T>> {
        let value = self.remove(key)?;
        let (span, read) = (value.span(), T::deserialize(value.into_deserializer()));
        let read = read
            .inspect_err(|why| self.file.fault(span.start, format!("`{key}`: {}", why.message())));
        Some(Spanned::new(span.clone(), read.ok()?))
    }

    pub fn value<T: DeserializeOwned>(&mut self, key: &'static str) -> Option<T> {
        self.take(key).map(Spanned::into_inner)
    }

    /// A value that `check` has to accept as well.
    pub fn checked<T: DeserializeOwned, U>(
        &mut self,
        key: &'static str,
        check: impl FnOnce(T) -> Result<U, String>,
    ) -> Option<U> {
        let value = self.take(key)?;
        let (offset, checked) = (value.span().start, check(value.into_inner()));
        checked.inspect_err(|why| self.file.fault(offset, format!("`{key}`: {why}"))).ok()
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|it| is_key(it.0.get_ref(), key))
    }

    pub fn has_table(&self, key: &str) -> bool {
        self.entries.iter().any(|it| is_key(it.0.get_ref(), key) && it.1.get_ref().is_table())
    }

    pub fn table(&mut self, key: &'static str) -> Option<Self> {
        let value = self.remove(key)?;
        self.as_table(key, value)
    }

    /// Each entry's name, as it is written, with its table.
    pub fn into_tables(mut self) -> Vec<(String, Self)> {
        let entries = std::mem::take(&mut self.entries).into_iter();
        entries
            .filter_map(|(key, it)| {
                Some((key.get_ref().clone(), self.as_table(key.get_ref(), it)?))
            })
            .collect()
    }

    /// What is left, as options of `muster rti`.
    pub fn into_rti_options(self, check: CheckArguments<'_>) -> Vec<String> {
        let option = |(key, value): &(Spanned<String>, Spanned<DeValue<'_>>)| {
            let name = key.get_ref().to_lowercase().replace('_', "-");
            let option = match (value.get_ref(), plain(value.get_ref())) {
                (DeValue::Boolean(_), _) => format!("--{name}"),
                (_, Some(path)) if PATHS.contains(&&*name) => {
                    let path = self.file.folder.join(path);
                    if name != "data" && !path.exists() {
                        self.file
                            .fault(key.span().start, format!("there is no {}", path.display()));
                    }
                    format!("--{name}={}", path.display())
                }
                (_, text) => format!("--{name}={}", text.unwrap_or_default()),
            };
            let checked = check(&["rti".into(), option.clone()]);
            checked.inspect_err(|why| self.file.fault(key.span().start, why)).ok()?;
            (value.get_ref().as_bool() != Some(false)).then_some(option)
        };
        self.entries.iter().filter_map(option).collect()
    }

    pub fn refuse_the_rest(self) {
        for (key, _) in self.entries {
            let why =
                format!("`{}` is no key here; there are {}", key.get_ref(), self.known.join(", "));
            self.file.fault(key.span().start, why);
        }
    }

    fn remove(&mut self, key: &'static str) -> Option<Spanned<DeValue<'a>>> {
        self.known.push(key);
        let index = self.entries.iter().position(|it| is_key(it.0.get_ref(), key))?;
        Some(self.entries.remove(index).1)
    }

    fn as_table(&self, key: &str, value: Spanned<DeValue<'a>>) -> Option<Self> {
        let offset = value.span().start;
        let DeValue::Table(table) = value.into_inner() else {
            self.file.fault(offset, format!("`{key}` has to be a table"));
            return None;
        };
        Some(Self::new(self.file, offset, table))
    }
}

fn is_key(written: &str, key: &str) -> bool {
    written.replace('-', "_").eq_ignore_ascii_case(key)
}

/// A value as it would be typed on a command line.
fn plain(value: &DeValue<'_>) -> Option<String> {
    Some(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(it) => i64::from_str_radix(it.as_str(), it.radix()).ok()?.to_string(),
        DeValue::Float(it) => it.as_str().into(),
        DeValue::Array(all) => {
            all.iter().map(|it| plain(it.get_ref())).collect::<Option<Vec<_>>>()?.join(",")
        }
        _ => return None,
    })
}
