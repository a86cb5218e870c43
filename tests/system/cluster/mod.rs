//! Nodes on NATS. `rti/server/tests` has what needs a look at the wire or at the journal.

mod creds;
mod failover;
mod ring;
mod setup;
mod site;
