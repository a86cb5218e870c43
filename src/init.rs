//! `muster init`

use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::Args;
use muster_rti_server::{Account, AccountsEditor, Role, TlsIdentity};

const CONFIG: &str = r#"# For `muster rti --config`. Its keys are that command's options.
format = 1
listen = "0.0.0.0:15160"
fedpro = "0.0.0.0:15164"
console = "0.0.0.0:15180"
accounts = "accounts.toml"
tls_cert = "certificate.pem"
tls_key = "key.pem"
data = "data"
"#;

#[derive(Args)]
pub struct Init {
    /// The folder for the files, which is made if it is missing
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// A name or an address by which other machines reach this one; may be repeated
    #[arg(long = "host", value_name = "HOST", required = true)]
    hosts: Vec<String>,
    /// The name of the first account, an operator
    #[arg(long, value_name = "NAME", default_value = "admin")]
    account: String,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let token_file = format!("{}.token", self.account);
        let paths = ["rti.toml", "certificate.pem", "key.pem", "accounts.toml", &token_file]
            .map(|it| self.folder.join(it));
        if let Some(taken) = paths.iter().find(|it| it.exists()) {
            bail!("{} exists, and nothing was changed; give another folder", taken.display());
        }
        let (certificate, key) = TlsIdentity::generate_pem(&self.hosts)?;
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot make {}", self.folder.display()))?;
        let [config_file, certificate_file, key_file, accounts_file, token_file] = &paths;
        let mut accounts = AccountsEditor::open(accounts_file, true)?;
        accounts.add(&self.account, &Account::new(Role::Operator))?;
        write(token_file, &(accounts.issue_token(&self.account)? + "\n"), 0o600)?;
        write(key_file, &key, 0o600)?;
        write(certificate_file, &certificate, 0o644)?;
        write(config_file, CONFIG, 0o644)?;
        accounts.save()?;

        let [config, certificate, _, _, token] = paths.each_ref().map(|it| it.display());
        let host = &self.hosts[0];
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        Ok(write!(
            io::stdout(),
            "Start the RTI:\n  muster rti --config {config}\n\
             Reach it as {}, from any machine that has these two files:\n  \
             export MUSTER_RTI=tls://{host}:15160 MUSTER_TRUST={certificate} MUSTER_CREDENTIALS_FILE={token}\n  \
             muster status\n\
             Open the console, with the token as the password:\n  https://{host}:15180\n",
            self.account
        )?)
    }
}

fn write(path: &Path, text: &str, _mode: u32) -> Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, _mode);
    let written = options
        .write(true)
        .create_new(true)
        .open(path)
        .and_then(|mut it| it.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}
