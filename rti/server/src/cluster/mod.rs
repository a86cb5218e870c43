//! Several servers that share their federations through NATS. `docs/cluster.md` has the promise.
//!
//! Leases and placements only say where to look. What keeps a federation from having two hosts is
//! its `journal` alone. A federation on another node has a mailbox here too, which a `tunnel` serves.

mod accounts;
mod bucket;
mod encoding;
mod journal;
mod nats;
mod placement;
mod post;
mod roster;
mod saves;
mod tunnel;
mod turns;

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use dashmap::DashMap;
use futures_util::{StreamExt, stream};
use muster_proto::{Exception, ExceptionKind::ConnectionFailed};
use tokio::{
    runtime::Handle,
    sync::{OnceCell, watch},
    time::timeout,
};
use tracing::{info, warn};
use uuid::Uuid;

pub use self::journal::{Deposed, Entry, Journal, KeptLink, LinkTerms, Output, Record, Replica};
pub use self::saves::Saves;
use self::{nats::Nats, post::Post, roster::Roster, turns::Turns};
use crate::{
    Rti,
    access::Gate,
    directory::Directory,
    execution::{Mailbox, Message},
    sockets::PARTING,
    threads,
};

/// Of the journal and of all else that nodes tell each other.
const FORMAT: u32 = 1;
/// A federate that has heard nothing from its node for this long tries another.
pub const SILENCE: Duration = Duration::from_millis(1500);
/// How long a federate goes on trying while no node answers.
pub const RETRYING: Duration = Duration::from_secs(30);
/// How long a federate is waited for after a node has failed it.
pub const REPRIEVE: Duration = Duration::from_secs(10);
/// Longer than NATS takes to elect a leader.
const PATIENCE: Duration = Duration::from_secs(20);
const AT_ONCE: usize = 16;

/// How a node reaches its cluster.
#[derive(Clone)]
#[non_exhaustive]
pub struct ClusterSettings {
    /// The URLs of NATS servers, with commas between them.
    pub servers: String,
    /// Tells this cluster from others in the same NATS account. The default is `muster`.
    pub name: String,
    /// What operators see this node as. The default is made up.
    pub node: Option<String>,
    /// How many NATS servers keep each stream. The default is 3 if they are clustered, or else 1.
    pub replicas: Option<usize>,
    /// A file with NATS credentials, an NKey seed, `USER:PASSWORD` or a token.
    pub credentials: Option<PathBuf>,
    /// A PEM file with the certificates to trust instead of the system's. It makes TLS required.
    pub trust: Option<PathBuf>,
    /// PEM files with the certificate and the key to show to NATS.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl ClusterSettings {
    /// With the defaults for all else.
    pub fn new(servers: impl Into<String>) -> Self {
        let (node, replicas, credentials, trust, identity) = Default::default();
        let (servers, name) = (servers.into(), "muster".into());
        Self { servers, name, node, replicas, credentials, trust, identity }
    }
}

/// A cluster as one of its nodes sees it.
pub struct Cluster {
    /// New at each start.
    id: Uuid,
    node_name: String,
    nats: Nats,
    post: Post,
    roster: Roster,
    directory: Arc<Directory>,
    gate: Arc<Gate>,
    /// Those of other nodes' federations, for as long as anything here uses them.
    proxies: DashMap<String, Mailbox>,
    locating: Turns,
    loading: Turns,
    /// Each joined session of the Federate Protocol holds a receiver.
    sessions: watch::Sender<()>,
    drained: OnceCell<()>,
    has_left: watch::Sender<bool>,
    /// NATS is served on a thread of its own, so that a long turn of a federation costs no lease.
    runtime: Handle,
    /// The one that the RTI is served on.
    home: Handle,
    _thread: Box<dyn Send + Sync>,
}

/// Why something could not be done.
enum Trouble {
    /// It is worth another try.
    Passing(String),
    Lasting(Exception),
}

impl<E: std::error::Error> From<E> for Trouble {
    fn from(error: E) -> Self {
        Self::Passing(format!("NATS fails: {error}"))
    }
}

impl Trouble {
    fn lasting(details: impl std::fmt::Display) -> Self {
        Self::Lasting(Exception::new(ConnectionFailed, details))
    }

    fn into_exception(self) -> Exception {
        match self {
            Self::Passing(details) => Exception::new(ConnectionFailed, details),
            Self::Lasting(refusal) => refusal,
        }
    }
}

/// Tries until the outcome is no passing trouble, or until it has been so for `patience`.
async fn persist<T, F>(patience: Duration, attempt: impl Fn() -> F) -> Result<T, Exception>
where
    F: Future<Output = Result<T, Trouble>>,
{
    let began = tokio::time::Instant::now();
    loop {
        match attempt().await {
            Err(Trouble::Passing(why)) if began.elapsed() < patience => {
                tracing::debug!(why, "trying again");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            outcome => return outcome.map_err(Trouble::into_exception),
        }
    }
}

impl Rti {
    /// Makes it a node of a cluster, which it stays until [`shut_down`](Self::shut_down). Call this
    /// after [`secured`](Self::secured), and before it has federations or listeners.
    ///
    /// Saves then go to NATS. If the cluster has accounts, they hold here too.
    pub async fn into_node(self, settings: ClusterSettings) -> io::Result<Self> {
        if self.cluster.is_some() || self.directory.count() > 0 {
            return Err(io::Error::other("only an RTI that is new can become a node"));
        }
        let (runtime, thread) = threads::start_apart()?;
        let joining = Cluster::join(settings, self.clone(), Handle::current(), Box::new(thread));
        let cluster = runtime.spawn(joining).await?.map_err(|it| io::Error::other(it.details()))?;
        Ok(Self { cluster: Some(cluster), ..self })
    }

    /// Whether those who connect have to log in, unless a listener takes guests.
    pub fn has_accounts(&self) -> bool {
        self.gate.accounts().is_some()
    }
}

impl Cluster {
    async fn join(
        settings: ClusterSettings,
        Rti { directory, gate, .. }: Rti,
        home: Handle,
        thread: Box<dyn Send + Sync>,
    ) -> Result<Arc<Self>, Exception> {
        let id = Uuid::new_v4();
        let node_name = settings.node.clone().unwrap_or_else(|| id.to_string()[..8].into());
        let nats = Nats::connect(&settings, &node_name).await?;
        directory.store.keep_saves_in(Saves::new(&nats, directory.limits.snapshot_bytes));
        let cluster = Arc::new(Self {
            id,
            node_name,
            nats,
            post: Post::default(),
            roster: Roster::default(),
            directory,
            gate,
            sessions: watch::Sender::default(),
            proxies: DashMap::new(),
            locating: Turns::default(),
            loading: Turns::default(),
            drained: OnceCell::new(),
            has_left: watch::Sender::new(false),
            runtime: Handle::current(),
            home,
            _thread: thread,
        });
        persist(PATIENCE, || cluster.exchange_accounts()).await?;
        let letters = persist(PATIENCE, || cluster.open_letterbox()).await?;
        persist(PATIENCE, || cluster.renew_and_look()).await?;
        cluster.until_it_leaves(cluster.clone().sort_letters(letters));
        cluster.until_it_leaves(cluster.clone().keep_lease());
        cluster.until_it_leaves(cluster.clone().share_accounts());
        cluster.until_it_leaves(cluster.clone().rehouse_orphans());
        info!(node = cluster.node_name, cluster = settings.name, "joined the cluster");
        Ok(cluster)
    }

    /// Refuses a `resume` that another node would serve better.
    pub fn check_fit(&self) -> Result<(), Exception> {
        let why = match (self.roster.is_draining(), self.is_in_touch()) {
            (true, _) => "is being drained",
            (_, false) => "cannot reach NATS",
            _ => return Ok(()),
        };
        Err(Exception::new(ConnectionFailed, format!("the node {} {why}", self.node_name)))
    }

    /// A drain gives those who hold one a moment to leave their federations.
    pub fn session_ticket(&self) -> watch::Receiver<()> {
        self.sessions.subscribe()
    }

    /// Hands every federation to another node, and leaves. Whoever calls it again waits for that.
    pub async fn drain(self: &Arc<Self>) {
        let drain = async {
            info!(federations = self.directory.count(), "draining");
            self.roster.begin_draining();
            if timeout(PATIENCE, self.hand_all_over()).await.is_err() {
                let left = self.directory.count();
                warn!(left, "could not hand all over; other nodes will replay the journals");
            }
            self.has_left.send_replace(true);
            self.give_up_lease().await;
        };
        self.drained.get_or_init(|| drain).await;
    }

    async fn hand_all_over(self: &Arc<Self>) {
        let _ = self.renew().await;
        // They cannot move, and the others would wait for them in vain.
        let _ = timeout(PARTING, self.sessions.closed()).await;
        self.loading.all_ended().await;
        let hand_over = |name: String| async move {
            if let Some(mailbox) = self.directory.find(&name) {
                mailbox.ask(Message::Part).await;
            }
            if let Err(cause) = self.locate(&name).await {
                warn!(
                    federation = name,
                    cause = cause.details(),
                    "waits in its journal for a node"
                );
            }
        };
        stream::iter(self.directory.names()).for_each_concurrent(AT_ONCE, hand_over).await;
    }

    fn until_it_leaves(&self, duty: impl Future<Output = ()> + Send + 'static) {
        let mut has_left = self.has_left.subscribe();
        self.runtime.spawn(async move {
            tokio::select! {
                () = duty => {}
                _ = has_left.wait_for(|it| *it) => {}
            }
        });
    }
}
