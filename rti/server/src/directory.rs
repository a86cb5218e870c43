//! Where a server finds its federations by name, and its resumable links by secret.

use std::{
    fmt::Display,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use dashmap::{DashMap, Entry};
use muster_proto::{
    Exception,
    ExceptionKind::{
        FederateNotExecutionMember, FederationExecutionAlreadyExists, IllegalName, LimitExceeded,
        NotConnected,
    },
    FederateHandle,
    v1::DatagramOffer,
};
use tokio::sync::Semaphore;
use tracing::warn;
use uuid::Uuid;

use crate::{
    Limits,
    budget::Budget,
    endings::Endings,
    execution::{Charter, Execution, Mailbox},
    store::Store,
    threads::Threads,
};

const MAX_NAME_BYTES: usize = 256;
/// Each can take several times the 64 MiB of its modules.
const MERGES_AT_ONCE: usize = 4;

pub struct Directory {
    pub limits: Limits,
    pub budget: Arc<Budget>,
    pub store: Arc<Store>,
    pub connections: AtomicUsize,
    pub merges: Arc<Semaphore>,
    pub threads: Threads,
    federations: DashMap<String, Mailbox>,
    links: DashMap<Uuid, (Mailbox, FederateHandle)>,
    endings: Mutex<Endings>,
    closed: AtomicBool,
    datagram_offer: OnceLock<DatagramOffer>,
    rejected_datagrams: AtomicU64,
}

/// The right to resume a link, which ends when this is dropped.
pub struct Secret {
    value: Uuid,
    directory: Arc<Directory>,
}

impl Directory {
    pub fn new(limits: Limits, store: Arc<Store>) -> Arc<Self> {
        Arc::new(Self {
            budget: Budget::new(limits.budget_bytes),
            threads: Threads::new(limits.threads),
            limits,
            store,
            connections: AtomicUsize::new(0),
            merges: Arc::new(Semaphore::new(MERGES_AT_ONCE)),
            federations: DashMap::new(),
            links: DashMap::new(),
            endings: Mutex::default(),
            closed: AtomicBool::new(false),
            datagram_offer: OnceLock::new(),
            rejected_datagrams: AtomicU64::new(0),
        })
    }

    pub fn create(self: &Arc<Self>, name: &str, charter: Charter) -> Result<Mailbox, Exception> {
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            let details = format!("a federation's name takes 1 to {MAX_NAME_BYTES} bytes");
            return Err(Exception::new(IllegalName, details));
        }
        if self.federations.len() >= self.limits.federations {
            let details = format!("this RTI holds at most {} federations", self.limits.federations);
            return Err(Exception::new(LimitExceeded, details));
        }
        let Entry::Vacant(entry) = self.federations.entry(name.into()) else {
            let details = format!("{name:?} exists already; join it, or destroy it first");
            return Err(Exception::new(FederationExecutionAlreadyExists, details));
        };
        if self.closed.load(SeqCst) {
            return Err(shutting_down());
        }
        Ok(entry.insert(Execution::spawn(name, charter, self.clone())).clone())
    }

    pub fn find(&self, name: &str) -> Option<Mailbox> {
        self.federations.get(name).map(|mailbox| mailbox.clone())
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.federations.iter().map(|entry| entry.key().clone()).collect();
        names.sort();
        names
    }

    /// Only a federation's own task removes it, as the last thing that it does.
    pub fn remove(&self, name: &str) {
        self.federations.remove(name);
    }

    /// Refuses every later federation.
    pub fn close(&self) {
        self.closed.store(true, SeqCst);
    }

    pub fn issue_secret(self: &Arc<Self>, mailbox: Mailbox, federate: FederateHandle) -> Secret {
        let value = Uuid::new_v4();
        self.links.insert(value, (mailbox, federate));
        Secret { value, directory: self.clone() }
    }

    pub fn find_link(&self, secret: &[u8]) -> Option<(Mailbox, FederateHandle)> {
        self.links.get(&Uuid::from_slice(secret).ok()?).map(|link| link.clone())
    }

    /// Why no link can be resumed with this secret.
    pub fn refusal_of(&self, secret: &[u8]) -> Exception {
        let endings = self.endings();
        let reason = Uuid::from_slice(secret).ok().and_then(|secret| endings.reason_for(secret));
        let unknown = "no link waits for this secret: the federate joined without grace, its link \
                       ended long ago, or the RTI restarted";
        Exception::new(FederateNotExecutionMember, reason.unwrap_or(unknown))
    }

    /// Of several listeners, the first counts.
    pub fn offer_datagrams(&self, offer: DatagramOffer) {
        let _ = self.datagram_offer.set(offer);
    }

    pub fn datagram_offer(&self) -> Option<DatagramOffer> {
        self.datagram_offer.get().cloned()
    }

    /// The log grows with the logarithm of the count, so a flood cannot fill it.
    pub fn reject_datagram(&self, from: impl Display) {
        let count = self.rejected_datagrams.fetch_add(1, SeqCst) + 1;
        if count == 10u64.pow(count.ilog10()) {
            warn!(count, %from, "dropped a datagram that was malformed, replayed or a stranger's");
        }
    }

    pub fn rejected_datagrams(&self) -> u64 {
        self.rejected_datagrams.load(SeqCst)
    }

    fn endings(&self) -> MutexGuard<'_, Endings> {
        self.endings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first few names, for an error that says what exists.
pub fn some_of(names: &[String]) -> String {
    const LISTED: usize = 8;
    let mut listed: Vec<_> = names.iter().take(LISTED).map(|it| format!("{it:?}")).collect();
    listed.extend((names.len() > LISTED).then(|| format!("and {} more", names.len() - LISTED)));
    if listed.is_empty() { "none".into() } else { listed.join(", ") }
}

pub fn shutting_down() -> Exception {
    Exception::new(NotConnected, "the RTI was shut down")
}

impl Secret {
    pub fn bytes(&self) -> &[u8] {
        self.value.as_bytes()
    }

    /// Keeps the reason for which its link has ended, for whoever shows it later.
    pub fn leave_word(&self, reason: String, grace: Duration) {
        self.directory.endings().record(self.value, reason, grace);
    }
}

impl Drop for Secret {
    fn drop(&mut self) {
        self.directory.links.remove(&self.value);
    }
}
