//! A federate's UDP socket, and its QUIC connection to the RTI.

use std::{
    net::{SocketAddr, UdpSocket},
    sync::Arc,
};

use bytes::Bytes;
use muster_proto::datagram::quic::{self, Connection};

use crate::impairment::Impairment;

pub struct Relay {
    /// In a cluster the socket outlasts it, so that direct paths outlast a node.
    pub connection: Option<Connection>,
    /// The one that QUIC reads. Direct packets are written to it by the thread that makes them.
    pub socket: Arc<UdpSocket>,
    pub impairment: Impairment,
}

impl Relay {
    pub fn has_room(&self, bytes: usize) -> bool {
        let has_room =
            |it: &Connection| it.max_datagram_size() >= Some(bytes) && quic::has_room(it, bytes);
        self.connection.as_ref().is_some_and(has_room)
    }

    /// If the connection has failed, its task says so.
    pub fn send_to_rti(&mut self, datagram: Bytes) {
        let Some(connection) = self.connection.clone() else { return };
        self.impairment.pass(move || drop(connection.send_datagram(datagram)));
    }

    /// A packet that the system refuses is lost like any other.
    pub fn send_to_peer(&mut self, address: SocketAddr, packet: Vec<u8>) {
        let socket = self.socket.clone();
        self.impairment.pass(move || drop(socket.send_to(&packet, address)));
    }
}
