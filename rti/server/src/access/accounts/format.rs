//! What the file of accounts holds. `docs/operating.md` describes it.

use std::{collections::BTreeMap, fmt::Display, fs, io, path::Path};

use argon2::{Argon2, PasswordHash, PasswordHasher, password_hash::SaltString};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use toml::Spanned;
use uuid::Uuid;

use crate::Role;

pub const FORMAT: u32 = 1;
const MOST_NAME_BYTES: usize = 64;

/// By their names in lower case, each with its name as it is written.
pub type Entries = BTreeMap<String, (String, Account)>;

/// What an account may do.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    /// Its role.
    pub role: Role,
    /// If present, it has access to no others.
    pub federations: Option<Vec<String>>,
    /// If present, it can publish and receive only these and their subclasses.
    pub classes: Option<Vec<String>>,
    pub(super) password: Option<String>,
    pub(super) token: Option<String>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    accounts: BTreeMap<Spanned<String>, Account>,
}

impl Account {
    /// One that is not narrowed.
    pub fn new(role: Role) -> Self {
        Self { role, federations: None, classes: None, password: None, token: None }
    }

    /// Whether it logs in by a password, and not by a token.
    pub fn has_password(&self) -> bool {
        self.password.is_some()
    }

    pub(crate) fn has_secret_of(&self, other: &Self) -> bool {
        (&self.password, &self.token) == (&other.password, &other.token)
    }
}

pub fn read(path: &Path) -> io::Result<String> {
    let unread =
        |it: io::Error| io::Error::new(it.kind(), format!("cannot read {}: {it}", path.display()));
    Ok(fs::read_to_string(path).map_err(unread)?.trim_start_matches('\u{feff}').into())
}

/// A fault names its line, but does not quote it: that may hold a secret.
pub fn parse(text: &str, path: &Path) -> io::Result<Entries> {
    let fault = |offset: usize, why: &dyn Display| {
        let line = 1 + text.bytes().take(offset).filter(|it| *it == b'\n').count();
        io::Error::new(io::ErrorKind::InvalidData, format!("{}:{line}: {why}", path.display()))
    };
    let unread = |it: toml::de::Error| {
        let expected = it.message().rsplit_once(", expected ").map(|it| it.1);
        let why = match expected.filter(|_| it.message().starts_with("invalid ")) {
            Some(expected) => format!("expected {expected}"),
            None => it.message().into(),
        };
        fault(it.span().map_or(0, |it| it.start), &why)
    };
    let Version { format } = toml::from_str(text).map_err(unread)?;
    if format != FORMAT {
        return Err(fault(0, &format!("it has format {format}, and this Muster reads {FORMAT}")));
    }
    let mut entries = Entries::new();
    for (name, account) in toml::from_str::<File>(text).map_err(unread)?.accounts {
        let (offset, name) = (name.span().start, name.into_inner());
        check_name(&name).map_err(|why| fault(offset, &why))?;
        if account.password.as_ref().is_some_and(|it| PasswordHash::new(it).is_err())
            || account.token.as_ref().is_some_and(|it| !it.starts_with("sha256:"))
        {
            let why =
                format!("the secret of {name} is no hash; set it with `muster account renew`");
            return Err(fault(offset, &why));
        }
        if let Some((other, _)) = entries.insert(name.to_lowercase(), (name, account)) {
            return Err(fault(
                offset,
                &format!("letter case does not tell this account from {other}"),
            ));
        }
    }
    Ok(entries)
}

pub fn check_name(name: &str) -> Result<(), String> {
    let is_allowed = |it: char| it.is_alphanumeric() || "._-@".contains(it);
    if (1..=MOST_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    Err(format!(
        "an account's name takes 1 to {MOST_NAME_BYTES} bytes of letters, digits and . _ - @"
    ))
}

/// Argon2id with 19 MiB and two passes.
pub fn hash_password(password: &str) -> String {
    let salt = SaltString::encode_b64(Uuid::new_v4().as_bytes()).expect("16 bytes are a salt");
    let hash = Argon2::default().hash_password(password.as_bytes(), &salt);
    hash.expect("the length of a password is bounded").to_string()
}

/// A token is too random to be guessed, so its hash can be quick.
pub fn hash_token(token: &str) -> String {
    format!("sha256:{:x}", Sha256::digest(token))
}
