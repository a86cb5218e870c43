//! The options of `muster rti` for TLS and accounts.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::Args;
use muster_rti_server::{Accounts, Role, Rti, Security, TlsIdentity};
use tracing::warn;

#[derive(Args)]
#[command(next_help_heading = "Access control")]
pub struct Guards {
    /// The file that `muster account` keeps. Without it, everyone is an operator
    #[arg(long, value_name = "FILE")]
    accounts: Option<PathBuf>,
    /// The certificates that TLS shows, in PEM form. Other machines then have to use TLS
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key of --tls-cert, in PEM form
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback without TLS or accounts, and take unencrypted connections from anywhere
    #[arg(long)]
    insecure: bool,
}

/// What decides whether a listener may be reached from other machines.
#[derive(Clone, Copy, Default)]
pub struct Exposure {
    pub has_tls: bool,
    pub has_accounts: bool,
    pub is_insecure: bool,
}

impl Guards {
    pub fn security(&self) -> Result<Security> {
        let mut security = Security::default();
        security.accounts = self.accounts.as_ref().map(Accounts::open).transpose()?;
        security.takes_plaintext = self.insecure;
        if let (Some(certificates), Some(key)) = (&self.tls_cert, &self.tls_key) {
            let identity = TlsIdentity::from_pem(&read(certificates)?, &read(key)?);
            security.identity = Some(identity.with_context(|| {
                format!("cannot use {} and {} for TLS", certificates.display(), key.display())
            })?);
        }
        Ok(security)
    }

    pub fn exposure(&self, rti: &Rti) -> Exposure {
        Exposure {
            has_tls: self.tls_cert.is_some(),
            has_accounts: rti.has_accounts(),
            is_insecure: self.insecure,
        }
    }
}

impl Exposure {
    /// For an address beyond loopback.
    pub fn check(self, address: &str, guests: Option<Role>) -> Result<()> {
        let danger = match (self.has_tls, self.has_accounts) {
            (true, true) if guests == Some(Role::Operator) => "and makes every guest an operator",
            (true, true) => return Ok(()),
            (true, false) => "without accounts",
            (false, true) => "without TLS",
            (false, false) => "without TLS and accounts",
        };
        if !self.is_insecure {
            bail!(
                "{address} listens beyond loopback {danger}; set both up with `muster init`, or give --insecure"
            );
        }
        warn!("{address} listens beyond loopback {danger}");
        Ok(())
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}
