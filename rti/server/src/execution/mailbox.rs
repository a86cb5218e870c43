//! How other tasks reach the task that owns a federation.

use std::sync::Arc;

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{
    Exception, FederateHandle,
    batch::Parts,
    v1::{FederationStatus, JoinFederationExecution, Wait},
};
use muster_rti_core::{Finding, Input, Principal, Question, View};
use tokio::{
    runtime::Handle,
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
};

use crate::{
    access::User,
    connection::{Opening, Origin},
    datagrams::Line,
};

/// The federation's task never waits, so a full mailbox delays a reader only while it computes.
/// A turn takes all that waits. So the busier the server is with writing, the more each write carries.
pub const CAPACITY: usize = 1024;
/// Few of them may be batches longer than this, which bounds the memory and the length of a turn.
const SMALL_BYTES: usize = 16 << 10;
const MOST_LARGE: usize = 32;

pub type Answer = oneshot::Sender<Result<(), Exception>>;

pub enum Message {
    Batch(Origin, Parts),
    /// The connection's channel has room again.
    Writable(Origin),
    Closed(Origin, Exception),
    /// The node that relayed the connection is gone, which is not the federate's fault.
    Interrupted(Origin),
    /// Whether a session's federate is without a connection.
    Away(Origin, bool),
    DatagramsBegun {
        federate: FederateHandle,
        line: Line,
        most_direct_paths: usize,
    },
    /// `by` tells the line from a later one.
    Datagram {
        federate: FederateHandle,
        by: u64,
        datagram: Bytes,
    },
    DatagramsEnded {
        federate: FederateHandle,
        by: u64,
    },
    Model(oneshot::Sender<Model>),
    LookUp(Question, oneshot::Sender<Result<Finding, Exception>>),
    Join(Box<Joining>, oneshot::Sender<Admission>),
    /// Only for a federation on another node, where the modules are then merged.
    JoinAfar(Box<JoinFederationExecution>, Arc<User>, Opening, oneshot::Sender<Admission>),
    /// Whose secret this is, and whether a refusal would be final.
    Identify(Bytes, bool, oneshot::Sender<Result<FederateHandle, Exception>>),
    Resume(FederateHandle, Opening, Answer),
    Status(oneshot::Sender<FederationStatus>),
    Waits(oneshot::Sender<Vec<Wait>>),
    Sight {
        federate: String,
        object: String,
        asker: Box<Principal>,
        answer: oneshot::Sender<Result<Vec<String>, Exception>>,
    },
    Written(Result<(), String>),
    Read(Result<Bytes, String>),
    /// An operator's act.
    Operate(Box<Input>, Answer),
    Evict(String, Answer),
    Inspect(Box<View>, Box<Principal>, oneshot::Sender<serde_json::Value>),
    Destroy(Answer),
    End(Exception, Answer),
    /// Another node may have taken the federation over.
    Doubt,
    /// Leave it to another node. The sender is dropped once that can take it.
    Part(oneshot::Sender<()>),
    #[cfg(test)]
    Panic,
}

/// A large batch holds its place until it has been handled.
pub type Letter = (Message, Option<OwnedSemaphorePermit>);

pub struct Joining {
    pub request: Box<JoinFederationExecution>,
    pub user: Arc<User>,
    /// The federation's model, and what the joiner's modules made of it.
    pub base: Model,
    pub model: Model,
    pub opening: Opening,
}

pub enum Admission {
    Decided(Result<FederateHandle, Exception>),
    /// The federation has ended, or its model has grown.
    StartOver(Opening),
}

#[derive(Clone)]
pub struct Mailbox {
    letters: mpsc::Sender<Letter>,
    large_places: Arc<Semaphore>,
    runtime: Option<Handle>,
    is_far: bool,
}

impl Message {
    fn is_large(&self) -> bool {
        matches!(self, Self::Batch(_, parts) if parts.remaining() > SMALL_BYTES)
    }
}

impl Mailbox {
    pub fn new(runtime: Option<Handle>) -> (Self, mpsc::Receiver<Letter>) {
        let (letters, receiver) = mpsc::channel(CAPACITY);
        let large_places = Arc::new(Semaphore::new(MOST_LARGE));
        (Self { letters, large_places, runtime, is_far: false }, receiver)
    }

    /// One whose messages are relayed to another node.
    pub fn far(runtime: Option<Handle>) -> (Self, mpsc::Receiver<Letter>) {
        let (mailbox, receiver) = Self::new(runtime);
        (Self { is_far: true, ..mailbox }, receiver)
    }

    pub fn is_far(&self) -> bool {
        self.is_far
    }

    pub fn is(&self, other: &Self) -> bool {
        self.letters.same_channel(&other.letters)
    }

    pub fn is_closed(&self) -> bool {
        self.letters.is_closed()
    }

    /// Completes when the federation has ended, or has left this node.
    pub async fn closed(&self) {
        self.letters.closed().await;
    }

    /// Where the federation's task runs, unless that is where the RTI is served.
    pub fn runtime(&self) -> Option<&Handle> {
        self.runtime.as_ref()
    }

    /// A federation that has ended needs no telling.
    pub async fn post(&self, message: Message) {
        let place = match message.is_large() {
            true => self.large_places.clone().acquire_owned().await.ok(),
            false => None,
        };
        let _ = self.letters.send((message, place)).await;
    }

    /// Gives the message back if the mailbox is full.
    pub fn try_post(&self, message: Message) -> Option<Message> {
        let place = message.is_large().then(|| self.large_places.clone().try_acquire_owned());
        let Ok(place) = place.transpose() else { return Some(message) };
        match self.letters.try_send((message, place)) {
            Err(mpsc::error::TrySendError::Full((message, _))) => Some(message),
            _ => None,
        }
    }

    /// Returns `None` if the federation has ended.
    pub async fn ask<T>(&self, question: impl FnOnce(oneshot::Sender<T>) -> Message) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.post(question(answer)).await;
        answered.await.ok()
    }

    /// Returns `None` only if the federation's task failed while it held the joiner.
    pub async fn join(
        &self,
        opening: Opening,
        message: impl FnOnce(Opening, oneshot::Sender<Admission>) -> Message,
    ) -> Option<Admission> {
        let Ok(slot) = self.letters.reserve().await else {
            return Some(Admission::StartOver(opening));
        };
        let (answer, answered) = oneshot::channel();
        slot.send((message(opening, answer), None));
        answered.await.ok()
    }
}
