//! Takes a session's link to the federation's next host, as the SDK would. The federate sees a pause.

use std::time::Duration;

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{ConnectionFailed, NotConnected},
    FederateHandle,
    batch::Retained,
    v1::Flow,
};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::sleep,
};

use crate::{
    Rti,
    cluster::Cluster,
    connection::{Connection, Far, Opening, Origin},
    execution::Mailbox,
    rti::BATCHES_IN_TRANSIT,
};

const RETRY_PAUSE: Duration = Duration::from_millis(100);
/// Callbacks are acknowledged with the next calls, or else after so many bytes.
const ACKNOWLEDGED_BYTES: usize = 64 << 10;

/// A session's connection to its link.
pub struct Attachment {
    pub mailbox: Mailbox,
    pub origin: Origin,
    pub batches: mpsc::Receiver<Bytes>,
    /// It completes when the connection is fenced off, and is then taken.
    pub fenced: Option<oneshot::Receiver<()>>,
}

pub struct Failover {
    _ticket: watch::Receiver<()>,
    /// Empty until the join's reply has come.
    pub secret: Bytes,
    pub calls: Retained,
    pub through: u64,
    pub unacknowledged_bytes: usize,
}

impl Attachment {
    pub async fn open<F>(
        acknowledged: u64,
        admit: impl FnOnce(Opening) -> F,
    ) -> Result<Self, Exception>
    where
        F: Future<Output = Result<(Mailbox, FederateHandle), Exception>>,
    {
        let (out, batches) = mpsc::channel(BATCHES_IN_TRANSIT);
        let (connection, fenced) = Connection::new(out, Far::Session { is_away: false });
        let id = connection.id;
        // The link is paced by our not taking its batches.
        let flow = Flow { credit: u64::MAX, acknowledged, ..Flow::default() };
        let opening = Opening { connection, cost: 0, flow, attempt: 0, datagrams: None };
        let (mailbox, federate) = admit(opening).await?;
        Ok(Self {
            mailbox,
            origin: Origin { federate, connection: id },
            batches,
            fenced: Some(fenced),
        })
    }
}

impl Failover {
    pub fn new(cluster: &Cluster) -> Self {
        let (secret, calls, through, unacknowledged_bytes) = Default::default();
        Self { _ticket: cluster.session_ticket(), secret, calls, through, unacknowledged_bytes }
    }

    pub fn owes_flow(&self) -> bool {
        self.unacknowledged_bytes >= ACKNOWLEDGED_BYTES
    }

    /// It goes on trying until the link is resumed or known to have ended.
    pub fn resume(&self, rti: Rti) -> impl Future<Output = Result<Attachment, Exception>> + use<> {
        let (secret, through) = (self.secret.clone(), self.through);
        async move {
            loop {
                match Attachment::open(through, |opening| rti.resume(&secret, opening)).await {
                    Err(passing) if passing.kind() == ConnectionFailed => sleep(RETRY_PAUSE).await,
                    outcome => {
                        return outcome.map_err(|it| Exception::new(NotConnected, it.details()));
                    }
                }
            }
        }
    }
}
