//! The ceilings of a server.

use std::time::Duration;

/// What a server tolerates. Start from the default and change what you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// A connection that says nothing for this long has dropped.
    pub silence: Duration,
    /// A participant whose backlog keeps another from sending for this long is evicted.
    pub stall: Duration,
    /// The longest that a link waits for its federate to resume.
    pub grace: Duration,
    /// How far a federate may send ahead of the RTI.
    pub call_window_bytes: usize,
    /// A participant's backlog above this withholds credit from those who feed it.
    pub backlog_bytes: usize,
    /// What all outboxes may hold together. Past it, the largest are evicted.
    pub budget_bytes: usize,
    /// How many federations may exist at once.
    pub federations: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            silence: Duration::from_secs(15),
            stall: Duration::from_secs(10),
            grace: Duration::from_secs(600),
            call_window_bytes: 1 << 20,
            backlog_bytes: 1 << 20,
            budget_bytes: 256 << 20,
            federations: 4096,
        }
    }
}
