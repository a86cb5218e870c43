//! The file of accounts, as a running server reads it.

mod editor;
mod format;

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use argon2::{Argon2, PasswordHash, PasswordVerifier};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tracing::{info, warn};
use uuid::Uuid;

use self::format::{Entries, hash_password, hash_token};
pub use self::{editor::AccountsEditor, format::Account};
use super::User;

const OF_THE_CLUSTER: &str = "the cluster's accounts";

/// The accounts in a file. A change to the file holds from the next login on.
#[derive(Clone)]
pub struct Accounts(Arc<Shared>);

/// The content of a file of accounts, as nodes pass it on. The later one is the greater.
#[derive(Clone, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Edition {
    changed: SystemTime,
    text: String,
}

struct Shared {
    /// Absent if they come from a cluster alone.
    path: Option<PathBuf>,
    /// Keys the digests of the passwords that have been checked.
    salt: Uuid,
    loaded: Mutex<Loaded>,
}

struct Loaded {
    stamp: Option<(SystemTime, u64)>,
    edition: Edition,
    /// By their names in lower case, and by their tokens' hashes.
    entries: Entries,
    holders: HashMap<String, String>,
    /// A browser shows its password with every request, and Argon2 is slow on purpose.
    checked: HashMap<String, [u8; 32]>,
}

impl Accounts {
    /// Reads a file that `muster account` has written.
    pub fn open(path: impl Into<PathBuf>) -> io::Result<Self> {
        let path = path.into();
        let loaded = Mutex::new(Loaded::read(&path)?);
        Ok(Self(Arc::new(Shared { path: Some(path), salt: Uuid::new_v4(), loaded })))
    }

    pub(crate) fn of(edition: Edition) -> io::Result<Self> {
        let loaded = Mutex::new(Loaded::of(edition, Path::new(OF_THE_CLUSTER), None)?);
        Ok(Self(Arc::new(Shared { path: None, salt: Uuid::new_v4(), loaded })))
    }

    pub(crate) fn edition(&self) -> Edition {
        self.current().edition.clone()
    }

    /// They hold until the file changes.
    pub(crate) fn adopt(&self, edition: Edition) -> io::Result<()> {
        let mut loaded = self.current();
        if edition > loaded.edition {
            *loaded = Loaded::of(edition, Path::new(OF_THE_CLUSTER), loaded.stamp)?;
            info!(accounts = loaded.entries.len(), "took the cluster's newer accounts");
        }
        Ok(())
    }

    pub(super) fn with_token(&self, token: &str) -> Option<User> {
        let loaded = self.current();
        loaded.user(loaded.holders.get(&hash_token(token))?)
    }

    pub(super) fn named(&self, name: &str) -> Option<User> {
        self.current().user(&name.to_lowercase())
    }

    fn with_known_password(&self, name: &str, password: &str) -> Option<User> {
        let (loaded, key) = (self.current(), name.to_lowercase());
        loaded.user(&key).filter(|_| loaded.checked.get(&key) == Some(&self.digest(password)))
    }

    /// It takes as long for an account that does not exist.
    pub(super) fn with_password(&self, name: &str, password: &str) -> Option<User> {
        if let Some(user) = self.with_known_password(name, password) {
            return Some(user);
        }
        let key = name.to_lowercase();
        let hash_in = |loaded: &Loaded| loaded.entries.get(&key)?.1.password.clone();
        let Some(hash) = hash_in(&self.current()) else {
            drop(hash_password(password));
            return None;
        };
        Argon2::default()
            .verify_password(password.as_bytes(), &PasswordHash::new(&hash).ok()?)
            .ok()?;
        let mut loaded = self.current();
        hash_in(&loaded).filter(|it| *it == hash)?;
        loaded.checked.insert(key.clone(), self.digest(password));
        loaded.user(&key)
    }

    fn digest(&self, password: &str) -> [u8; 32] {
        Sha256::new().chain_update(self.0.salt).chain_update(password).finalize().into()
    }

    fn current(&self) -> MutexGuard<'_, Loaded> {
        let mut loaded = self.0.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(path) = &self.0.path else { return loaded };
        let stamp = stamp_of(path);
        if stamp != loaded.stamp {
            match Loaded::read(path) {
                Ok(mut newer) => {
                    // A file that is put back keeps its old date, and still has to win.
                    let least = loaded.edition.changed + Duration::from_nanos(1000);
                    newer.edition.changed = newer.edition.changed.max(least);
                    info!(accounts = newer.entries.len(), "read the accounts again");
                    *loaded = newer;
                }
                Err(error) => {
                    warn!(%error, "the accounts stay as they were");
                    loaded.stamp = stamp;
                }
            }
        }
        loaded
    }
}

impl Loaded {
    fn read(path: &Path) -> io::Result<Self> {
        let stamp = stamp_of(path);
        let changed = stamp.map_or(SystemTime::UNIX_EPOCH, |it| it.0.max(SystemTime::UNIX_EPOCH));
        Self::of(Edition { changed, text: format::read(path)? }, path, stamp)
    }

    fn of(edition: Edition, path: &Path, stamp: Option<(SystemTime, u64)>) -> io::Result<Self> {
        let entries = format::parse(&edition.text, path)?;
        let tokens =
            entries.iter().filter_map(|(key, (_, it))| Some((it.token.clone()?, key.clone())));
        Ok(Self { stamp, edition, holders: tokens.collect(), entries, checked: HashMap::new() })
    }

    fn user(&self, key: &str) -> Option<User> {
        let (name, account) = self.entries.get(key)?.clone();
        Some(User { name: Some(name), account })
    }
}

fn stamp_of(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
