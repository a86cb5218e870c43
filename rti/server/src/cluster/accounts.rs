//! One set of accounts for all nodes: the file that was changed last, wherever it is.

use std::{sync::Arc, time::Duration};

use muster_proto::Exception;
use tokio::time::sleep;
use tracing::{debug, warn};

use super::{Cluster, PATIENCE, Trouble, nats::Nats, persist, roster::living_leases};
use crate::{Accounts, access::Edition};

const KEY: &str = "accounts";
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// The accounts that a node begins with.
pub async fn settle(nats: &Nats, own: Option<Accounts>) -> Result<Option<Accounts>, Exception> {
    persist(PATIENCE, || async {
        let Some(own) = &own else {
            let shared = nats.placements.get::<Edition>(KEY).await?;
            return shared.map(|it| Accounts::of(it.1)).transpose().map_err(Trouble::lasting);
        };
        if let Some(open) = living_leases(&nats.leases, |it| !it.has_accounts).await?.first() {
            return Err(Trouble::lasting(format!(
                "the node {} runs without accounts, and would let anyone in; stop such nodes, \
                 start this one, and then start them again",
                open.name
            )));
        }
        exchange(nats, own).await?;
        Ok(Some(own.clone()))
    })
    .await
}

async fn exchange(nats: &Nats, accounts: &Accounts) -> Result<(), Trouble> {
    let own = accounts.edition();
    match nats.placements.get::<Edition>(KEY).await? {
        Some((_, shared)) if shared == own => Ok(()),
        Some((_, shared)) if shared > own => accounts.adopt(shared).map_err(Trouble::lasting),
        _ => nats.placements.put(KEY, &own).await,
    }
}

impl Cluster {
    pub(super) async fn share_accounts(self: Arc<Self>) {
        let Some(accounts) = &self.accounts else { return };
        let mut was_shared = true;
        loop {
            sleep(BETWEEN_LOOKS).await;
            let outcome = exchange(&self.nats, accounts).await.map_err(Trouble::into_exception);
            match &outcome {
                Err(cause) if was_shared => {
                    warn!(cause = cause.details(), "cannot share the accounts")
                }
                Err(cause) => debug!(cause = cause.details(), "cannot share the accounts"),
                Ok(()) => {}
            }
            was_shared = outcome.is_ok();
        }
    }
}
