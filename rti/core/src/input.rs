//! What can happen to a federation.

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{FederateHandle, v1};

use crate::{Endpoint, Principal};

/// Something that happens to a federation.
///
/// Inputs and deliveries name a federate by the handle that it joined with, even if a restore has
/// since given it another.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input {
    /// A federate asks to join. The answer is `Joined`, with `federate`, `name` and `model` set.
    Join {
        /// Its `modules` are kept for the management model, but not merged.
        request: Box<v1::JoinFederationExecution>,
        /// The federation's current model with the joiner's modules, from [`crate::merge_modules`].
        /// If another join has changed the model since, merge again.
        model: Model,
        /// What the federate may do.
        principal: Principal,
    },
    /// A joined federate calls a service.
    Call {
        /// The caller.
        from: FederateHandle,
        /// The service and its arguments.
        service: v1::call::Service,
    },
    /// A federate is gone, and is resigned by its automatic directive. This is never refused.
    Lost {
        /// Who is gone.
        federate: FederateHandle,
        /// Why, for those who asked to be told.
        reason: String,
    },
    /// A federate's connection has dropped, and its link waits for it.
    Disconnected {
        /// Who is away.
        federate: FederateHandle,
    },
    /// A federate is back on a new connection.
    Resumed {
        /// Who is back.
        federate: FederateHandle,
    },
    /// The same, for the first time since the federation has moved to another server. It is not
    /// sent the best-effort values that are kept here, which can be older than its own.
    Followed {
        /// Who is back.
        federate: FederateHandle,
    },
    /// A federate has begun or ceased to take datagrams.
    Datagrams {
        /// Whose connection it is.
        federate: FederateHandle,
        /// Where it takes them now.
        endpoint: Option<Endpoint>,
    },
    /// A federate has given up on one of its direct paths.
    PathFailed {
        /// Who says so.
        federate: FederateHandle,
        /// The path's number.
        path: u64,
    },
    /// A federate has room for the next part of what is streamed to it: see
    /// [`has_more_for`](crate::Federation::has_more_for).
    Continue {
        /// Who has room.
        federate: FederateHandle,
    },
    /// The time that [`next_timer`](crate::Federation::next_timer) gave has come.
    Timer,
    /// An operator stops or restarts the traffic of a class and its subclasses.
    SwitchClass {
        /// The name or path of an object class or an interaction class.
        class: String,
        /// Whether its traffic flows.
        on: bool,
    },
    /// An operator asks for a save. See [`poll_outcome`](crate::Federation::poll_outcome).
    Save {
        /// Any text.
        label: String,
    },
    /// An operator asks for a restore, whose outcome comes in the same way.
    Restore {
        /// That of the save.
        label: String,
    },
    /// The outcome of a [`Storage::Write`](crate::Storage::Write). A failure is given in words.
    Written(Result<(), String>),
    /// The outcome of a [`Storage::Read`](crate::Storage::Read). Reads are answered in order.
    Read(Result<Bytes, String>),
}
