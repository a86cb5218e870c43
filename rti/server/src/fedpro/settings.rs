//! What an operator can choose about the Federate Protocol.

use std::{path::PathBuf, time::Duration};

/// How a [`FedproListener`](crate::FedproListener) treats its clients. Start from the default and
/// change what you need. The RTI's patience multiplies both times.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FedproSettings {
    /// Where to find the modules that clients give by name. Without it, none is found.
    pub fom_dir: Option<PathBuf>,
    /// A connection that says nothing for this long has dropped.
    pub silence: Duration,
    /// How long a session waits for its federate to resume.
    pub grace: Duration,
    /// How many sessions may exist at once.
    pub sessions: usize,
}

impl Default for FedproSettings {
    /// The times are those that clients assume.
    fn default() -> Self {
        Self {
            fom_dir: None,
            silence: Duration::from_secs(180),
            grace: Duration::from_secs(600),
            sessions: 4096,
        }
    }
}
