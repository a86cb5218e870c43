//! What a federate has sent and received, and by which ways.

use muster_proto::FederateHandle;

use crate::{Federate, Typing};

/// Counts since the join. Bytes are those of the encoded messages, without the headers of the
/// transports beneath.
///
#[doc = example!()]
/// let before = left.traffic().sent_bytes;
/// left.update(ball, Ball::default());
/// assert!(left.traffic().sent_bytes > before);
/// # Ok::<(), Exception>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// By all ways. What goes to several peers counts for each.
    pub sent_bytes: u64,
    /// By all ways.
    pub received_bytes: u64,
    /// Datagrams to the RTI.
    pub relayed_sent: u64,
    /// Datagrams from the RTI, each of one message or several.
    pub relayed_received: u64,
    /// Messages to peers.
    pub direct_sent: u64,
    /// Messages from peers.
    pub direct_received: u64,
    /// Messages that were dropped for being old, repeats, or no longer wanted.
    pub stale: u64,
    /// Packets that were dropped for being malformed, replayed or a stranger's. A few can also come
    /// as a direct path opens or closes.
    pub rejected: u64,
    /// Datagrams that were dropped because too many events were unread.
    pub unread: u64,
    /// Best-effort interactions that the [budget](crate::Builder::send_budget) had no room for.
    pub over_budget: u64,
    /// Updates that have replaced values which waited at the RTI, since this federate was behind.
    pub collapsed: u64,
    /// Whether datagrams reach the RTI now. If not, everything takes the stream.
    pub has_datagrams: bool,
    /// The peers that are reached directly now.
    pub direct_peers: Vec<FederateHandle>,
}

impl<M: Typing> Federate<M> {
    /// What this federate has sent and received so far.
    pub fn traffic(&self) -> Traffic {
        let mut traffic = self.link.with(|state| state.traffic());
        if let Some(sieve) = &self.reader.sieve {
            traffic.stale += sieve.stale;
            traffic.rejected += sieve.malformed;
        }
        traffic
    }
}
