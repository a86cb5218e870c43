//! Which nodes are alive.
//!
//! A lease has lapsed when it has stood still while ours was renewed again and again. No clocks
//! are compared, and when NATS fails for all alike, no one is taken for dead.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};
use tracing::{info, warn};
use uuid::Uuid;

use super::{Cluster, FORMAT, Trouble, bucket::Bucket};

const PREFIX: &str = "node.";
const RENEWAL: Duration = Duration::from_millis(250);
const RENEWAL_TIME: Duration = Duration::from_millis(750);
const LEASE: Duration = Duration::from_millis(2500);
/// Well under `LEASE`, so that a node doubts itself before the others give it up.
const TOUCH: Duration = Duration::from_millis(1500);

#[derive(Clone, Serialize, Deserialize)]
pub struct Lease {
    pub name: String,
    pub format: u32,
    pub core: String,
    pub federations: usize,
    pub is_draining: bool,
}

#[derive(Default)]
pub struct Roster {
    view: Mutex<View>,
    /// A node has come or gone.
    pub changed: Notify,
}

#[derive(Default)]
struct View {
    nodes: BTreeMap<Uuid, Seen>,
    /// When the last renewal began that succeeded.
    renewed: Option<Instant>,
    /// How often this node has been out of touch.
    lapses: u64,
    is_draining: bool,
}

struct Seen {
    lease: Lease,
    revision: u64,
    /// Since when the revision has stood, as far as we were there to see it.
    since: Instant,
    is_alive: bool,
}

impl Roster {
    pub fn begin_draining(&self) {
        self.view().is_draining = true;
    }

    pub fn is_draining(&self) -> bool {
        self.view().is_draining
    }

    pub fn lapses(&self) -> u64 {
        self.view().lapses
    }

    pub fn is_alive(&self, node: Uuid) -> bool {
        self.view().nodes.get(&node).is_some_and(|it| it.is_alive)
    }

    pub fn living(&self) -> Vec<(Uuid, Lease)> {
        let view = self.view();
        view.nodes
            .iter()
            .filter(|it| it.1.is_alive)
            .map(|(id, it)| (*id, it.lease.clone()))
            .collect()
    }

    fn view(&self) -> MutexGuard<'_, View> {
        self.view.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl View {
    fn is_in_touch(&self, now: Instant) -> bool {
        self.renewed.is_some_and(|it| now - it < TOUCH)
    }

    /// Takes the leases as they were read after a renewal that `began` then. Returns whether a
    /// node has come or gone.
    fn update(
        &mut self,
        leases: BTreeMap<Uuid, (u64, Lease)>,
        began: Instant,
        now: Instant,
    ) -> bool {
        if self.renewed.is_some_and(|later| later > began) {
            return false;
        }
        let is_unbroken = self.is_in_touch(now);
        self.lapses += u64::from(!is_unbroken);
        self.renewed = Some(began);
        let mut has_changed = false;
        self.nodes.retain(|id, seen| {
            // After a long outage every key has expired.
            let stays = leases.contains_key(id) || (seen.is_alive && !seen.lease.is_draining);
            has_changed |= !stays && seen.is_alive;
            stays
        });
        for (id, (revision, lease)) in leases {
            let former = self.nodes.get(&id);
            if former.is_none_or(|it| it.revision != revision) {
                has_changed |= former.is_none_or(|it| !it.is_alive);
                self.nodes.insert(id, Seen { lease, revision, since: now, is_alive: true });
            }
        }
        for seen in self.nodes.values_mut().filter(|it| it.is_alive) {
            if !is_unbroken {
                seen.since = now;
            } else if began.saturating_duration_since(seen.since) >= LEASE {
                warn!(node = seen.lease.name, "a node's lease has lapsed");
                (seen.is_alive, has_changed) = (false, true);
            }
        }
        has_changed
    }
}

impl Cluster {
    pub fn is_in_touch(&self) -> bool {
        self.roster.view().is_in_touch(Instant::now())
    }

    pub fn nodes(&self) -> usize {
        self.roster.living().len()
    }

    pub(super) async fn death_of(&self, node: Uuid) {
        while self.roster.is_alive(node) {
            sleep(RENEWAL / 5).await;
        }
    }

    pub(super) async fn keep_lease(self: Arc<Self>) {
        let mut has_complained = false;
        loop {
            sleep(RENEWAL).await;
            match self.renew_and_look().await {
                Ok(()) if std::mem::take(&mut has_complained) => info!("NATS is back; going on"),
                Ok(()) => self.clear_lapsed_lease().await,
                Err(trouble) if !(has_complained || self.is_in_touch()) => {
                    let cause = trouble.into_exception();
                    warn!(
                        cause = cause.details(),
                        "cannot reach NATS; holding what is not yet safe"
                    );
                    has_complained = true;
                }
                _ => {}
            }
        }
    }

    pub(super) async fn renew(&self) -> Result<(), Trouble> {
        let lease = Lease {
            name: self.node_name.clone(),
            format: FORMAT,
            core: muster_rti_core::VERSION.into(),
            federations: self.directory.count(),
            is_draining: self.roster.is_draining(),
        };
        if !self.nats.is_connected() {
            return Err(Trouble::Passing("there is no connection to NATS".into()));
        }
        timeout(RENEWAL_TIME, self.nats.leases.put(&key_of(self.id), &lease)).await?
    }

    pub(super) async fn renew_and_look(&self) -> Result<(), Trouble> {
        let began = Instant::now();
        self.renew().await?;
        let leases = timeout(RENEWAL_TIME, read_leases(&self.nats.leases)).await??;
        if self.roster.view().update(leases, began, Instant::now()) {
            self.roster.changed.notify_one();
        }
        Ok(())
    }

    /// Or a node that starts would take it for a living one, and place federations there.
    async fn clear_lapsed_lease(&self) {
        let lapsed =
            self.roster.view().nodes.values().find(|it| !it.is_alive).map(|it| it.revision);
        if let Some(revision) = lapsed {
            let _ = timeout(RENEWAL, self.nats.leases.remove(revision)).await;
        }
    }

    pub(super) async fn give_up_lease(&self) {
        let (leases, key) = (&self.nats.leases, key_of(self.id));
        let give_up = async {
            let (revision, _) = leases.get::<Lease>(&key).await.ok()??;
            leases.remove(revision).await.ok()
        };
        let _ = timeout(RENEWAL_TIME, give_up).await;
    }
}

async fn read_leases(leases: &Bucket) -> Result<BTreeMap<Uuid, (u64, Lease)>, Trouble> {
    let ids = leases.keys(PREFIX).await?.into_iter().filter_map(|it| it.parse().ok());
    let read =
        |id| async move { Ok::<_, Trouble>(leases.get(&key_of(id)).await?.map(|it| (id, it))) };
    Ok(try_join_all(ids.map(read)).await?.into_iter().flatten().collect())
}

fn key_of(node: Uuid) -> String {
    format!("{PREFIX}{}", node.simple())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OTHER: Uuid = Uuid::from_u128(1);

    /// Renews at each of these tenths of a second, while the other's lease stands still.
    fn lives_through(tenths: impl IntoIterator<Item = u32>) -> bool {
        let (mut view, start) = (View::default(), Instant::now());
        let (name, core, federations, is_draining) = Default::default();
        let lease = Lease { name, format: FORMAT, core, federations, is_draining };
        for now in tenths.into_iter().map(|it| start + Duration::from_millis(100) * it) {
            view.update([(OTHER, (7, lease.clone()))].into(), now, now);
        }
        view.nodes[&OTHER].is_alive
    }

    #[test]
    fn a_lease_lapses_only_while_our_own_is_renewed() {
        assert!(lives_through(0..25));
        assert!(!lives_through(0..=25));
        assert!(lives_through((0..20).chain(900..925)));
        assert!(!lives_through((0..20).chain(900..=925)));
    }
}
