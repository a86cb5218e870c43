//! One set of accounts for all nodes: the file that was changed last, wherever it is.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;
use tracing::warn;

use super::{Cluster, Trouble};
use crate::{Accounts, access::Edition};

const KEY: &str = "accounts";
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

impl Cluster {
    pub(super) async fn exchange_accounts(&self) -> Result<(), Trouble> {
        let shared = self.nats.placements.get::<Edition>(KEY).await?.map(|it| it.1);
        match (self.gate.accounts().map(|it| (it, it.edition())), shared) {
            (None, None) => {}
            (None, Some(shared)) => {
                self.gate.adopt(Accounts::of(shared).map_err(Trouble::lasting)?)
            }
            (Some((_, own)), Some(shared)) if shared == own => {}
            (Some((accounts, own)), Some(shared)) if shared > own => {
                accounts.adopt(shared).map_err(Trouble::lasting)?;
            }
            (Some((_, own)), _) => self.nats.placements.put(KEY, &own).await?,
        }
        Ok(())
    }

    pub(super) async fn share_accounts(self: Arc<Self>) {
        let mut was_shared = true;
        loop {
            sleep(BETWEEN_LOOKS).await;
            if self.is_in_touch() {
                let outcome = self.exchange_accounts().await.map_err(Trouble::into_exception);
                if let (Err(cause), true) = (&outcome, was_shared) {
                    warn!(cause = cause.details(), "cannot share the accounts");
                }
                was_shared = outcome.is_ok();
            }
        }
    }
}
