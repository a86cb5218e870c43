//! Where a server finds its federations by name, and its resumable links by secret.

use std::{
    fmt::Display,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use bytes::Bytes;
use dashmap::{DashMap, Entry};
use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::{
        FederateNotExecutionMember, FederationExecutionAlreadyExists, IllegalName, LimitExceeded,
        NotConnected, RTIinternalError,
    },
    FederateHandle,
    v1::{DatagramOffer, FomModule},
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
    merges: Arc<Semaphore>,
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
    mailbox: Mailbox,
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
        self.admit(name, self.federations.len())?;
        let Entry::Vacant(entry) = self.federations.entry(name.into()) else {
            return Err(exists_already(name));
        };
        if self.closed.load(SeqCst) {
            return Err(shutting_down());
        }
        Ok(entry.insert(Execution::spawn(name, charter, self.clone())).clone())
    }

    /// Whether a federation of this name may be created beside so many others.
    pub fn admit(&self, name: &str, others: usize) -> Result<(), Exception> {
        if !is_legal(name) {
            let details = format!("a federation's name takes 1 to {MAX_NAME_BYTES} bytes");
            return Err(Exception::new(IllegalName, details));
        }
        if others >= self.limits.federations {
            let details = format!("this RTI holds at most {} federations", self.limits.federations);
            return Err(Exception::new(LimitExceeded, details));
        }
        Ok(())
    }

    /// For a federation of the cluster's. Its task cannot remove it before it is listed.
    pub fn host(&self, name: &str, start: impl FnOnce() -> Mailbox) -> Mailbox {
        self.federations.entry(name.into()).or_insert_with(start).clone()
    }

    /// Away from any federation's task, since a large set takes a while.
    pub async fn merge(
        &self,
        base: Option<Model>,
        modules: &[FomModule],
    ) -> Result<Model, Exception> {
        if let (Some(base), []) = (&base, modules) {
            return Ok(base.clone());
        }
        let (turn, modules) = (self.merges.clone().acquire_owned().await, modules.to_vec());
        let merged = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            muster_rti_core::merge_modules(base.as_ref(), &modules)
        });
        merged.await.unwrap_or_else(|error| Err(Exception::new(RTIinternalError, error)))
    }

    pub fn count(&self) -> usize {
        self.federations.len()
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

    pub fn keep_secret(
        self: &Arc<Self>,
        value: Uuid,
        mailbox: Mailbox,
        federate: FederateHandle,
    ) -> Secret {
        self.links.insert(value, (mailbox.clone(), federate));
        Secret { value, mailbox, directory: self.clone() }
    }

    /// A refusal says why no link has this secret.
    pub fn find_link(&self, secret: &[u8]) -> Result<(Mailbox, FederateHandle), Exception> {
        let secret = Uuid::from_slice(secret).map_err(|_| no_link())?;
        self.links.get(&secret).map(|link| link.clone()).ok_or_else(|| {
            let endings = self.endings();
            let reason = endings.reason_for(secret);
            reason.map_or_else(no_link, |it| Exception::new(FederateNotExecutionMember, it))
        })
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

pub fn is_legal(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
}

pub fn exists_already(name: &str) -> Exception {
    let details = format!("{name:?} exists already; join it, or destroy it first");
    Exception::new(FederationExecutionAlreadyExists, details)
}

pub fn no_link() -> Exception {
    let details = "no link waits for this secret: the federate joined without grace, its link \
                   ended long ago, or the RTI restarted";
    Exception::new(FederateNotExecutionMember, details)
}

pub fn shutting_down() -> Exception {
    Exception::new(NotConnected, "the RTI was shut down")
}

impl Secret {
    pub fn value(&self) -> Uuid {
        self.value
    }

    /// As its federate has it. In a cluster it names the federation, so that any node can find that.
    pub fn shown(&self, federation: Option<&str>) -> Bytes {
        [self.value.as_bytes(), federation.unwrap_or_default().as_bytes()].concat().into()
    }

    /// Takes apart one that was shown in a cluster.
    pub fn split(shown: &[u8]) -> Option<(Bytes, &str)> {
        let (value, federation) = shown.split_at_checked(size_of::<Uuid>())?;
        Some((Bytes::copy_from_slice(value), str::from_utf8(federation).ok()?))
    }

    /// Keeps the reason for which its link has ended, for whoever shows it later.
    pub fn leave_word(&self, reason: String, grace: Duration) {
        self.directory.endings().record(self.value, reason, grace);
    }
}

impl Drop for Secret {
    fn drop(&mut self) {
        // The federation may have left this node and come back.
        self.directory.links.remove_if(&self.value, |_, (mailbox, _)| mailbox.is(&self.mailbox));
    }
}
