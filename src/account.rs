//! `muster account`

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use muster_rti_server::{Account, AccountsEditor, Role};

#[derive(Args)]
pub struct Accounts {
    #[command(subcommand)]
    change: Change,
    /// The file of accounts. A running RTI reads it again at the next login
    #[arg(long, global = true, value_name = "FILE", default_value = "accounts.toml")]
    accounts: PathBuf,
}

#[derive(Subcommand)]
enum Change {
    /// Add an account, and print its token
    Add {
        name: String,
        #[command(flatten)]
        rights: Rights,
        #[command(flatten)]
        secret: Secret,
    },
    /// Replace an account's role, federations and classes
    Set {
        name: String,
        #[command(flatten)]
        rights: Rights,
    },
    /// Replace an account's token or password
    Renew {
        name: String,
        #[command(flatten)]
        secret: Secret,
    },
    /// Remove an account. Its federates stay joined until they are evicted
    Remove { name: String },
    /// List the accounts
    List,
}

#[derive(Args)]
struct Rights {
    /// operator, participant or observer
    #[arg(long)]
    role: Role,
    /// Give it access to this federation and no other; may be repeated
    #[arg(long = "federation", value_name = "NAME")]
    federations: Option<Vec<String>>,
    /// Let it publish and receive only this class and its subclasses; may be repeated
    #[arg(long = "class", value_name = "NAME")]
    classes: Option<Vec<String>>,
}

#[derive(Args)]
struct Secret {
    /// Ask for a password, or read it from standard input, in place of making a token
    #[arg(long)]
    password: bool,
}

impl Accounts {
    pub fn run(self) -> Result<()> {
        let password = match &self.change {
            Change::List => return self.list(),
            Change::Add { secret, .. } | Change::Renew { secret, .. } => {
                secret.password.then(ask_password).transpose()?
            }
            _ => None,
        };
        let mut editor =
            AccountsEditor::open(&self.accounts, matches!(self.change, Change::Add { .. }))?;
        let needs_secret = match self.change {
            Change::Add { name, rights, .. } => {
                editor.add(&name, &rights.account()).map(|()| Some(name))?
            }
            Change::Set { name, rights } => editor.set(&name, &rights.account()).map(|()| None)?,
            Change::Remove { name } => editor.remove(&name).map(|()| None)?,
            Change::Renew { name, .. } => Some(name),
            Change::List => None,
        };
        let token = match (needs_secret, password) {
            (Some(name), Some(password)) => editor.set_password(&name, &password).map(|()| None)?,
            (name, _) => name.map(|it| editor.issue_token(&it)).transpose()?,
        };
        editor.save()?;
        Ok(token.map_or(Ok(()), |it| writeln!(io::stdout(), "{it}"))?)
    }

    fn list(&self) -> Result<()> {
        let all = AccountsEditor::list(&self.accounts)?;
        let width = all.iter().map(|it| it.0.chars().count()).max().unwrap_or(0);
        for (name, account) in all {
            let only = |what, names: &Option<Vec<String>>| {
                names.as_ref().map(|it| format!("  {what} {}", it.join(", "))).unwrap_or_default()
            };
            let narrowed =
                only("federations", &account.federations) + &only("classes", &account.classes);
            let secret = if account.has_password() { "password" } else { "token" };
            let line = format!("{name:width$}  {:11}  {secret:8}{narrowed}", account.role);
            writeln!(io::stdout(), "{}", line.trim_end())?;
        }
        Ok(())
    }
}

impl Rights {
    fn account(self) -> Account {
        let mut account = Account::new(self.role);
        (account.federations, account.classes) = (self.federations, self.classes);
        account
    }
}

fn ask_password() -> Result<String> {
    if !io::stdin().is_terminal() {
        let line = io::stdin().lines().next().context("standard input holds no password")??;
        return Ok(line.trim_start_matches('\u{feff}').into());
    }
    let password = rpassword::prompt_password("Password: ")?;
    ensure!(password == rpassword::prompt_password("Once more: ")?, "the two differ");
    Ok(password)
}
