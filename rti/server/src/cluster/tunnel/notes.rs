//! What the two ends of a tunnel tell each other. Connections and lines go by the relaying node's
//! numbers for them.

use std::net::SocketAddr;

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    v1::{DatagramOffer, Flow, JoinFederationExecution},
};
use muster_rti_core::{Principal, Question, View};
use serde::{Deserialize, Serialize};

use crate::{
    access::User,
    cluster::{
        Entry,
        encoding::{Refusal, Wire},
    },
    connection::{Far, Opening},
};

/// To the host. Most stand for the mailbox's message of the same name.
#[derive(Serialize, Deserialize)]
pub enum Up {
    Batch(u64, Bytes),
    Closed(u64, Refusal),
    Away(u64, bool),
    /// The connection has taken so many bytes.
    Taken(u64, usize),
    DatagramsBegun {
        line: u64,
        federate: FederateHandle,
        address: SocketAddr,
        most_direct_paths: usize,
    },
    Datagram(u64, Bytes),
    DatagramsEnded(u64),
    /// With a number for its answer.
    Ask(u64, Box<Ask>),
}

#[derive(Serialize, Deserialize)]
pub enum Ask {
    Join(Box<Wire<JoinFederationExecution>>, User, FarOpening),
    Resume(FederateHandle, FarOpening),
    Identify(Bytes, bool),
    Model,
    LookUp(Question),
    Status,
    Waits,
    Sight { federate: String, object: String, asker: Principal },
    Operate(Entry),
    Evict(String),
    Inspect(View, Principal),
    Destroy,
    End(Refusal),
}

#[derive(Serialize, Deserialize)]
pub struct FarOpening {
    pub connection: u64,
    pub is_session: bool,
    pub cost: u64,
    pub flow: Wire<Flow>,
    pub attempt: u64,
    pub datagrams: Option<Wire<DatagramOffer>>,
}

/// From the host.
#[derive(Serialize, Deserialize)]
pub enum Down {
    /// Batches and datagrams, as the `dictionary` packs them.
    Packed(Bytes),
    Closed(u64),
    LineClosed(u64),
    /// It has no content if the federation has ended or moved.
    Answer(u64, Option<Bytes>),
    /// The federation is no longer there.
    Over,
}

/// Where something that is packed goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Connection(u64),
    Line(u64),
}

impl FarOpening {
    pub fn of(opening: &Opening) -> Self {
        Self {
            connection: opening.connection.id,
            is_session: opening.connection.far != Far::Federate,
            cost: opening.cost,
            flow: Wire(opening.flow),
            attempt: opening.attempt,
            datagrams: opening.datagrams.clone().map(Wire),
        }
    }
}
