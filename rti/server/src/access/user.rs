//! Someone who has been let in, and what its role allows.

use std::{fmt, str::FromStr};

use muster_proto::{Exception, ExceptionKind::Unauthorized};
use muster_rti_core::Principal;
use serde::{Deserialize, Serialize};

use super::Account;

/// What an account or a guest may do. Each role may do all that those before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum Role {
    /// Watches, and publishes only what the model opens to observers.
    Observer,
    /// Takes part in federations, and creates and destroys them.
    Participant,
    /// Steers other federates, and uses the console.
    Operator,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Observer => "observer",
            Self::Participant => "participant",
            Self::Operator => "operator",
        })
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut roles = [Self::Observer, Self::Participant, Self::Operator].into_iter();
        let role = roles.find(|it| it.to_string().eq_ignore_ascii_case(text));
        role.ok_or_else(|| format!("{text:?} is no role; give operator, participant or observer"))
    }
}

impl TryFrom<String> for Role {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Papers", try_from = "Papers")]
pub struct User {
    /// A guest has none.
    pub name: Option<String>,
    pub account: Account,
}

/// What other nodes are told of a user, which is no secret.
#[derive(Serialize, Deserialize)]
struct Papers {
    name: Option<String>,
    role: String,
    federations: Option<Vec<String>>,
    classes: Option<Vec<String>>,
}

impl From<User> for Papers {
    fn from(User { name, account }: User) -> Self {
        let (role, federations, classes) =
            (account.role.to_string(), account.federations, account.classes);
        Self { name, role, federations, classes }
    }
}

impl TryFrom<Papers> for User {
    type Error = String;

    fn try_from(papers: Papers) -> Result<Self, String> {
        let mut account = Account::new(papers.role.parse()?);
        (account.federations, account.classes) = (papers.federations, papers.classes);
        Ok(Self { name: papers.name, account })
    }
}

impl User {
    pub fn guest(role: Role) -> Self {
        Self { name: None, account: Account::new(role) }
    }

    pub fn may_enter(&self, federation: &str) -> bool {
        self.account.federations.as_ref().is_none_or(|all| all.iter().any(|it| it == federation))
    }

    /// `act` completes "may not".
    pub fn authorize(&self, least: Role, act: &str, federation: &str) -> Result<(), Exception> {
        self.require(least, act)?;
        if self.may_enter(federation) {
            return Ok(());
        }
        let details = format!("{self} has no access to the federation {federation:.256?}");
        Err(Exception::new(Unauthorized, details))
    }

    pub fn require(&self, least: Role, act: &str) -> Result<(), Exception> {
        let role = self.account.role;
        if role >= least {
            return Ok(());
        }
        let details = format!("{self} has the role {role}, and it takes {least} to {act}");
        Err(Exception::new(Unauthorized, details))
    }

    /// Whether it may end a disconnected federate of the other's, by joining under its name.
    pub fn may_replace(&self, other: &Self) -> bool {
        self.account.role == Role::Operator
            || (self.name == other.name && self.account.role >= other.account.role)
    }

    /// What the core enforces.
    pub fn principal(&self) -> Principal {
        let mut principal = self.name.as_ref().map(Principal::named).unwrap_or_default();
        if let Some(classes) = &self.account.classes {
            principal = principal.narrowed_to(classes.clone());
        }
        match self.account.role {
            Role::Observer => principal.only_observing(),
            // By these the management model steers other federates.
            Role::Participant => {
                ["HLAfederate.HLAservice", "HLAfederate.HLAadjust", "HLAfederation.HLAadjust"]
                    .into_iter()
                    .fold(principal, |it, class| {
                        it.forbid_publishing(format!("HLAmanager.{class}"))
                    })
            }
            Role::Operator => principal,
        }
    }
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("a guest"))
    }
}
