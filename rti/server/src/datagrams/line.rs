//! What carries a link's datagrams: a QUIC connection here, or one at another node.

use std::{
    net::SocketAddr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use bytes::Bytes;
use muster_proto::datagram::quic::{self, Connection};
use tokio::sync::mpsc;

/// A line's number with a datagram, or with nothing if the line is to be closed.
pub type Relayed = (u64, Option<Bytes>);

/// Dropping it closes it.
pub struct Line {
    /// Tells it from a later one of the same link.
    pub id: u64,
    /// The federate's.
    pub address: SocketAddr,
    carrier: Carrier,
}

enum Carrier {
    Quic(Connection),
    Node(mpsc::Sender<Relayed>),
}

impl Line {
    pub fn of(connection: Connection) -> Self {
        let mut address = connection.remote_address();
        // A socket for both families shows an IPv4 address as IPv6.
        address.set_ip(address.ip().to_canonical());
        Self::new(address, Carrier::Quic(connection))
    }

    pub fn by_node(address: SocketAddr, out: mpsc::Sender<Relayed>) -> Self {
        Self::new(address, Carrier::Node(out))
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        match &self.carrier {
            Carrier::Quic(connection) => quic::has_room(connection, bytes),
            // The rest is for what has been gathered already.
            Carrier::Node(out) => out.capacity() > out.max_capacity() / 2,
        }
    }

    /// If the connection has failed, its own task says so.
    pub fn send(&self, datagram: Bytes) {
        match &self.carrier {
            Carrier::Quic(connection) => _ = connection.send_datagram(datagram),
            Carrier::Node(out) => _ = out.try_send((self.id, Some(datagram))),
        }
    }

    fn new(address: SocketAddr, carrier: Carrier) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Relaxed), address, carrier }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        match &self.carrier {
            Carrier::Quic(connection) => connection.close(0u32.into(), b""),
            Carrier::Node(out) => _ = out.try_send((self.id, None)),
        }
    }
}
