//! Who may do what. Every protocol turns its credentials into a [`User`] by [`Gate::log_in`], and
//! then acts through an [`Rti`](crate::Rti) that holds it.

mod accounts;
pub mod browsers;
mod credentials;
mod throttle;
mod user;

use std::sync::{
    Arc, Mutex, OnceLock, PoisonError,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use muster_proto::{
    Exception,
    ExceptionKind::{InvalidCredentials, LimitExceeded, Unauthorized},
};
use tokio::{sync::Semaphore, task::spawn_blocking, time::Instant};
use tracing::{info, warn};

use self::throttle::Throttle;
pub use self::{
    accounts::{Account, Accounts, AccountsEditor, Edition},
    credentials::Credentials,
    user::{Role, User},
};
use crate::{Limits, TlsIdentity, sockets::Caller};

/// How a server is guarded. By default it is not, and everyone is an operator.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Security {
    /// Who may log in.
    pub accounts: Option<Accounts>,
    /// With it, every listener takes TLS, and only this machine may connect without.
    pub identity: Option<TlsIdentity>,
    /// Lets other machines connect without TLS all the same.
    pub takes_plaintext: bool,
}

pub struct Gate {
    pub security: Security,
    /// A cluster's, for a node that was given none.
    adopted: OnceLock<Accounts>,
    pub failed_logins: AtomicU64,
    throttle: Mutex<Throttle>,
    /// One password is hashed at a time. That bounds the memory, and guesses cannot run side by side.
    hashing: Arc<Semaphore>,
}

impl Gate {
    pub fn new(security: Security) -> Arc<Self> {
        let (adopted, failed_logins, throttle) = Default::default();
        Arc::new(Self {
            security,
            adopted,
            failed_logins,
            throttle,
            hashing: Arc::new(Semaphore::new(1)),
        })
    }

    pub fn accounts(&self) -> Option<&Accounts> {
        self.security.accounts.as_ref().or(self.adopted.get())
    }

    pub fn adopt(&self, accounts: Accounts) {
        info!("the cluster has accounts, which hold here from the next login on");
        let _ = self.adopted.set(accounts);
    }

    pub fn check_connection(&self, caller: &Caller, limits: &Limits) -> Result<(), Exception> {
        let Security { identity, takes_plaintext, .. } = &self.security;
        if caller.is_surplus {
            let details = format!("this RTI takes at most {} connections", limits.connections);
            Err(Exception::new(LimitExceeded, details))
        } else if identity.is_some()
            && !(caller.is_encrypted || caller.host.is_loopback() || *takes_plaintext)
        {
            Err(Exception::new(Unauthorized, "this RTI wants TLS; connect to tls://HOST:PORT"))
        } else {
            Ok(())
        }
    }

    pub async fn log_in(
        self: &Arc<Self>,
        caller: &Caller,
        shown: Option<Credentials>,
    ) -> Result<User, Exception> {
        let (Some(accounts), Some(shown)) = (self.accounts(), shown) else {
            let role = caller.guests.or(self.accounts().is_none().then_some(Role::Operator));
            let details = "this RTI wants a token, or an account and its password";
            return role.map(User::guest).ok_or_else(|| Exception::new(Unauthorized, details));
        };
        let (name, password) = match shown {
            // It cannot be guessed, so a right one need not wait for others' failures.
            Credentials::Token(token) => {
                return accounts.with_token(&token).map_or_else(|| self.fail(caller), Ok);
            }
            Credentials::Password { account, password } => (account, password),
            Credentials::Unreadable => return self.fail(caller),
        };
        self.check_throttle(caller)?;
        let turn = self.hashing.clone().acquire_owned().await;
        let (gate, accounts, caller) = (self.clone(), accounts.clone(), caller.clone());
        // All of it, so that hanging up early does not save a guess from being counted.
        let check = spawn_blocking(move || {
            let _turn = turn;
            gate.check_throttle(&caller)?;
            accounts.with_password(&name, &password).map_or_else(|| gate.fail(&caller), Ok)
        });
        check.await.unwrap_or_else(|_| Err(crate::directory::shutting_down()))
    }

    /// The user as its account stands now, for a connection that outlasts a change to it.
    pub fn look_again(&self, user: &User) -> Result<User, Exception> {
        let (Some(accounts), Some(name)) = (self.accounts(), &user.name) else {
            return Ok(user.clone());
        };
        accounts.named(name).filter(|it| it.account.has_secret_of(&user.account)).ok_or_else(|| {
            Exception::new(Unauthorized, format!("the account {name} has been removed or renewed"))
        })
    }

    fn check_throttle(&self, caller: &Caller) -> Result<(), Exception> {
        let throttle = self.throttle.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(wait) = throttle.wait(caller.host, Instant::now()) else { return Ok(()) };
        let (host, seconds) = (caller.host, wait.as_secs_f32().ceil());
        let details = format!("too many logins from {host} have failed; try again in {seconds} s");
        Err(Exception::new(Unauthorized, details))
    }

    fn fail(&self, caller: &Caller) -> Result<User, Exception> {
        self.check_throttle(caller)?;
        self.throttle
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .fail(caller.host, Instant::now());
        self.failed_logins.fetch_add(1, Relaxed);
        // Not the account either, since people type their password there.
        warn!(host = %caller.host, "a login failed");
        Err(Exception::new(InvalidCredentials, "the token, the account or its password is wrong"))
    }
}
