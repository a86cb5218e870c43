//! Changes to the file of accounts.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};
use uuid::Uuid;

use super::format::{self, Account, FORMAT, check_name, hash_password, hash_token};
use crate::access::credentials::TOKEN_PREFIX;

const PASSWORD_CHARACTERS: std::ops::RangeInclusive<usize> = 8..=256;

/// Holds a file against other editors, and keeps its comments. Nothing changes until `save`.
#[doc(hidden)]
pub struct AccountsEditor {
    path: PathBuf,
    document: DocumentMut,
    _lock: File,
}

impl AccountsEditor {
    /// With `may_create`, a missing file counts as empty.
    pub fn open(path: &Path, may_create: bool) -> io::Result<Self> {
        if !may_create {
            format::read(path)?;
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let lock = File::create(path.with_added_extension("lock"));
        let lock = lock.and_then(|it| it.lock().map(|()| it)).map_err(|it| unwritten(&path, it))?;
        let text = match format::read(&path) {
            Err(missing) if missing.kind() == io::ErrorKind::NotFound => {
                format!("format = {FORMAT}\n")
            }
            text => text?,
        };
        format::parse(&text, &path)?;
        Ok(Self { document: text.parse().map_err(io::Error::other)?, path, _lock: lock })
    }

    /// Reads without holding the file.
    pub fn list(path: &Path) -> io::Result<Vec<(String, Account)>> {
        Ok(format::parse(&format::read(path)?, path)?.into_values().collect())
    }

    /// It cannot log in until it has a secret.
    pub fn add(&mut self, name: &str, account: &Account) -> io::Result<()> {
        check_name(name).map_err(io::Error::other)?;
        if let Ok(taken) = self.spelling_of(name) {
            return Err(io::Error::other(format!("there is an account {taken} already")));
        }
        self.accounts().insert(name, Item::Table(Table::new()));
        self.set(name, account)
    }

    /// Replaces what it may do, and keeps its secret.
    pub fn set(&mut self, name: &str, account: &Account) -> io::Result<()> {
        let table = self.table_of(name)?;
        table.insert("role", value(account.role.to_string()));
        for (key, names) in [("federations", &account.federations), ("classes", &account.classes)] {
            match names {
                Some(names) => table.insert(key, value(Array::from_iter(names))),
                None => table.remove(key),
            };
        }
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> io::Result<()> {
        let name = self.spelling_of(name)?;
        self.accounts().remove(&name);
        Ok(())
    }

    /// It replaces the earlier secret. The file keeps only a hash of what this returns.
    pub fn issue_token(&mut self, name: &str) -> io::Result<String> {
        let token = format!("{TOKEN_PREFIX}{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let table = self.table_of(name)?;
        table.remove("password");
        table.insert("token", value(hash_token(&token)));
        Ok(token)
    }

    /// It replaces the earlier secret.
    pub fn set_password(&mut self, name: &str, password: &str) -> io::Result<()> {
        if !PASSWORD_CHARACTERS.contains(&password.chars().count())
            || password.starts_with(TOKEN_PREFIX)
        {
            let (least, most) = PASSWORD_CHARACTERS.into_inner();
            let rule = format!(
                "a password takes {least} to {most} characters, and does not begin with {TOKEN_PREFIX}"
            );
            return Err(io::Error::other(rule));
        }
        let table = self.table_of(name)?;
        table.remove("token");
        table.insert("password", value(hash_password(password)));
        Ok(())
    }

    /// A reader sees the old file or the new. A new one can be read by its owner alone.
    pub fn save(self) -> io::Result<()> {
        let write = || {
            let folder = self.path.parent().filter(|it| it.is_dir()).unwrap_or(Path::new("."));
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            if let Ok(old) = self.path.metadata() {
                file.as_file().set_permissions(old.permissions())?;
                // So that the server can still read it after root has changed it.
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, fchown};
                    let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
                }
            }
            file.write_all(self.document.to_string().as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&self.path).map(drop).map_err(|it| it.error)
        };
        write().map_err(|it| unwritten(&self.path, it))
    }

    fn accounts(&mut self) -> &mut dyn TableLike {
        let mut empty = Table::new();
        empty.set_implicit(true);
        let accounts = self.document.entry("accounts").or_insert(Item::Table(empty));
        accounts.as_table_like_mut().expect("the file has been checked")
    }

    fn spelling_of(&mut self, name: &str) -> io::Result<String> {
        let found = self
            .accounts()
            .iter()
            .map(|it| it.0.to_owned())
            .find(|it| it.to_lowercase() == name.to_lowercase());
        found.ok_or_else(|| {
            io::Error::other(format!("{} has no account {name:?}", self.path.display()))
        })
    }

    fn table_of(&mut self, name: &str) -> io::Result<&mut dyn TableLike> {
        let name = self.spelling_of(name)?;
        let table = self.accounts().get_mut(&name).and_then(Item::as_table_like_mut);
        table.ok_or_else(|| io::Error::other(format!("the account {name} is not a table")))
    }
}

fn unwritten(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
}
