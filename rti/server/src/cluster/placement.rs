//! Which node hosts each federation, and finding it a new one.

use std::{sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use futures_util::{StreamExt, stream};
use muster_proto::{Exception, ExceptionKind::ConnectionFailed};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use tracing::{info, warn};
use uuid::Uuid;

use super::{
    AT_ONCE, Cluster, PATIENCE, Record, Trouble,
    journal::{Demands, Log, Standing},
    persist,
};
use crate::{
    directory::{exists_already, is_legal},
    execution::{Charter, Execution, Lifetime, Mailbox, Message},
};

const PREFIX: &str = "federation.";
/// A list is of no use to those who have stopped waiting for it.
const LISTING: Duration = Duration::from_secs(4);

#[derive(Serialize, Deserialize)]
struct Placement {
    execution: Uuid,
    host: Uuid,
}

impl Cluster {
    pub async fn names(&self) -> Result<Vec<String>, Exception> {
        let list = || async {
            self.require_connection()?;
            self.nats.placements.keys(PREFIX).await
        };
        let keys = persist(LISTING / 4, list).await?;
        let name_of = |key| String::from_utf8(URL_SAFE_NO_PAD.decode(key).ok()?).ok();
        let mut names = Vec::from_iter(keys.into_iter().filter_map(name_of));
        names.sort();
        Ok(names)
    }

    pub fn at_hand(&self, name: &str) -> Option<Mailbox> {
        self.directory.find(name).or_else(|| self.proxies.get(name).map(|it| it.clone()))
    }

    /// If the federation's host is gone, another takes over first.
    pub async fn locate(self: &Arc<Self>, name: &str) -> Result<Option<Mailbox>, Exception> {
        if !is_legal(name) {
            return Ok(None);
        }
        persist(PATIENCE, || async {
            if let Some(mailbox) = self.at_hand(name) {
                return Ok(Some(mailbox));
            }
            self.require_connection()?;
            let _turn = self.locating.take(name).await;
            self.find_host(name).await
        })
        .await
    }

    /// It leaves out those that have no host just now.
    pub async fn locate_all(self: &Arc<Self>, names: Vec<String>) -> Vec<Mailbox> {
        let locate = |name: String| async move {
            let late = || Exception::new(ConnectionFailed, "it is moving to another node");
            let found = timeout(LISTING, self.locate(&name)).await.unwrap_or_else(|_| Err(late()));
            found
                .inspect_err(|why| warn!(federation = name, cause = why.details(), "has no host"))
                .ok()?
        };
        let found: Vec<_> = stream::iter(names).map(locate).buffered(AT_ONCE).collect().await;
        found.into_iter().flatten().collect()
    }

    pub async fn create(self: &Arc<Self>, name: &str, charter: Charter) -> Result<(), Exception> {
        let (cluster, name) = (self.clone(), name.to_owned());
        // It must not stop half-way if its caller does.
        let founding = self.runtime.spawn(async move { cluster.found(&name, charter).await });
        founding.await.map_err(|error| Exception::new(ConnectionFailed, error))?
    }

    async fn found(self: &Arc<Self>, name: &str, charter: Charter) -> Result<(), Exception> {
        let turn = self.locating.take(name).await;
        self.directory.admit(name, 0)?;
        let others = persist(PATIENCE, || async {
            self.require_connection()?;
            match self.find_host(name).await? {
                Some(_) => Err(Trouble::Lasting(exists_already(name))),
                None => self.nats.placements.keys(PREFIX).await,
            }
        });
        self.directory.admit(name, others.await?.len())?;

        let is_lasting = matches!(charter.lifetime, Lifetime::UntilDestroyed);
        let image = charter.found(name, &self.directory.limits).image();
        let first = Record::of_image(image, is_lasting, Duration::ZERO).encode(Duration::ZERO);
        let execution = Uuid::new_v4();
        let log = Log::create(self, name, execution, first).await?;
        let place = || async {
            let host = self.least_loaded(name, &Demands::OF_A_SNAPSHOT).await?;
            self.nats.placements.replace(&key_of(name), 0, &Placement { execution, host }).await?;
            // An earlier try may have succeeded unheard.
            self.is_current(name, execution).await
        };
        let placed = persist(PATIENCE, place).await;
        if !matches!(placed, Ok(true)) {
            if let Ok(false) = self.is_current(name, execution).await {
                log.delete().await;
            }
            return Err(placed.err().unwrap_or_else(|| exists_already(name)));
        }
        info!(federation = name, "created");
        drop(turn);
        self.locate(name).await.map(drop)
    }

    async fn is_current(&self, name: &str, execution: Uuid) -> Result<bool, Trouble> {
        Ok(self.placement(name).await?.is_some_and(|it| it.1.execution == execution))
    }

    /// For a federation that has ended.
    pub(super) async fn unplace(&self, name: &str, execution: Uuid) -> Result<(), Trouble> {
        match self.placement(name).await? {
            Some((revision, it)) if it.execution == execution => {
                self.nats.placements.remove(revision).await
            }
            _ => Ok(()),
        }
    }

    /// Loads a federation that is placed here. A node that is being drained gives nothing.
    pub(super) async fn host(self: &Arc<Self>, name: &str) -> Result<Option<Mailbox>, Trouble> {
        let (cluster, name) = (self.clone(), name.to_owned());
        self.runtime.spawn(async move { cluster.load(&name).await }).await?
    }

    /// Another node is taking a federation over. If this one went on writing, that might never win.
    pub(super) async fn give_way(self: Arc<Self>, name: String) {
        let Some(mailbox) = self.directory.find(&name) else { return };
        mailbox.post(Message::Doubt).await;
        if self.placement(&name).await.is_ok_and(|it| it.is_some_and(|it| it.1.host != self.id)) {
            mailbox.ask(Message::Part).await;
        }
    }

    /// Finds hosts for the federations that no one has asked for, so that their time-outs run.
    pub(super) async fn rehouse_orphans(self: Arc<Self>) {
        loop {
            self.roster.changed.notified().await;
            let living = self.roster.living();
            if living.iter().find(|it| !it.1.is_draining).is_none_or(|first| first.0 != self.id) {
                continue;
            }
            let Ok(names) = self.names().await else {
                sleep(LISTING).await;
                self.roster.changed.notify_one();
                continue;
            };
            let this = &self;
            let rehouse = |name: String| async move {
                let placed = this.placement(&name).await.ok().flatten();
                if placed.is_none_or(|it| !this.roster.is_alive(it.1.host))
                    && let Err(cause) = this.locate(&name).await
                {
                    warn!(federation = name, cause = cause.details(), "has no host");
                }
            };
            // Few at once, or all would see the same node as the least loaded.
            stream::iter(names).for_each_concurrent(4, rehouse).await;
        }
    }

    async fn find_host(self: &Arc<Self>, name: &str) -> Result<Option<Mailbox>, Trouble> {
        if let Some(mailbox) = self.at_hand(name) {
            return Ok(Some(mailbox));
        }
        let Some((revision, Placement { execution, host })) = self.placement(name).await? else {
            return Ok(None);
        };
        if !self.roster.is_alive(host) {
            // It may have come since the last look.
            self.renew_and_look().await?;
        }
        if self.roster.is_alive(host)
            && let Some(mailbox) = self.reach(name, host).await?
        {
            return Ok(Some(mailbox));
        }
        let log = Log::open(self, name, execution).await?;
        let Standing::Open(demands) = log.standing().await? else {
            log.clear_away().await?;
            return Ok(None);
        };
        let host = self.least_loaded(name, &demands).await?;
        if self
            .nats
            .placements
            .replace(&key_of(name), revision, &Placement { execution, host })
            .await?
            && let Some(mailbox) = self.reach(name, host).await?
        {
            return Ok(Some(mailbox));
        }
        Err(Trouble::Passing(format!("{name:?} is moving to another node")))
    }

    async fn reach(self: &Arc<Self>, name: &str, host: Uuid) -> Result<Option<Mailbox>, Trouble> {
        if host == self.id { self.host(name).await } else { self.open_tunnel(name, host).await }
    }

    async fn load(self: &Arc<Self>, name: &str) -> Result<Option<Mailbox>, Trouble> {
        let _turn = self.loading.take(name).await;
        if let hosted @ Some(_) = self.directory.find(name) {
            return Ok(hosted);
        } else if self.roster.is_draining() {
            return Ok(None);
        }
        let moved = || Trouble::Passing(format!("{name:?} has ended or moved meanwhile"));
        let placed = self.placement(name).await?.filter(|it| it.1.host == self.id);
        let execution = placed.ok_or_else(moved)?.1.execution;
        let log = Log::open(self, name, execution).await?;
        let (replica, journal) = log.take_over().await?.ok_or_else(moved)?;
        let start =
            || Execution::succeed(name, execution, replica, journal, self.directory.clone());
        let mailbox = {
            // Or it would stay on the thread that serves NATS.
            let _home = self.home.enter();
            self.directory.host(name, start)
        };
        // The next federation is placed by this count.
        let _ = self.renew().await;
        Ok(Some(mailbox))
    }

    /// Of equals, this node, since it needs no tunnel.
    async fn least_loaded(&self, name: &str, demands: &Demands) -> Result<Uuid, Trouble> {
        self.renew_and_look().await?;
        let mut fit = self.roster.living();
        fit.retain(|(_, it)| !it.is_draining && demands.are_met_by(it.format, &it.core));
        let least = fit.into_iter().min_by_key(|(id, lease)| (lease.federations, *id != self.id));
        let none = || Trouble::lasting(format!("no node can host {name:?}: {}", demands.advice()));
        Ok(least.ok_or_else(none)?.0)
    }

    async fn placement(&self, name: &str) -> Result<Option<(u64, Placement)>, Trouble> {
        self.nats.placements.get(&key_of(name)).await
    }

    fn require_connection(&self) -> Result<(), Trouble> {
        match self.nats.is_connected() {
            true => Ok(()),
            false => {
                Err(Trouble::Passing(format!("the node {} cannot reach NATS", self.node_name)))
            }
        }
    }
}

/// A name can be any text, and a key cannot.
fn key_of(name: &str) -> String {
    format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(name))
}
