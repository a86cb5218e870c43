//! What a caller shows. It has no `Debug`, so that it cannot reach a log.

use base64::{Engine, engine::general_purpose::STANDARD};

pub const TOKEN_PREFIX: &str = "muster_";
const MOST_BYTES: usize = 2048;

pub enum Credentials {
    Token(String),
    Password { account: String, password: String },
    Unreadable,
}

impl Credentials {
    /// A token, or `ACCOUNT:PASSWORD`. A token in the password's place counts whatever the account.
    pub fn from_text(text: &str) -> Self {
        let (account, secret) = text.split_once(':').unwrap_or(("", text));
        if text.len() > MOST_BYTES {
            Self::Unreadable
        } else if secret.starts_with(TOKEN_PREFIX) {
            Self::Token(secret.into())
        } else {
            Self::Password { account: account.into(), password: secret.into() }
        }
    }

    /// The value of HTTP's `Authorization`.
    pub fn from_header(value: &[u8]) -> Self {
        let parts = str::from_utf8(value).ok().and_then(|it| it.split_once(' '));
        let text = parts.and_then(|(scheme, rest)| match &*scheme.to_ascii_lowercase() {
            "bearer" => Some(rest.trim().to_owned()),
            "basic" => String::from_utf8(STANDARD.decode(rest.trim()).ok()?).ok(),
            _ => None,
        });
        text.map_or(Self::Unreadable, |it| Self::from_text(&it))
    }
}
