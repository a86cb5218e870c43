//! The ceilings of a server.

use std::{
    num::{NonZeroU32, NonZeroU64},
    time::Duration,
};

use muster_proto::v1::TimeType;
use muster_rti_core::Settings;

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
    /// Makes every time-out this many times as long, for federates that stop at breakpoints: the
    /// three above, the grace that a link asks for, and the wait for a handover.
    pub patience: NonZeroU32,
    /// How far a federate may send ahead of the RTI.
    pub call_window_bytes: usize,
    /// A participant's backlog above this withholds credit from those who feed it.
    pub backlog_bytes: usize,
    /// What all outboxes may hold together. Past it, the largest are evicted, observers first.
    pub budget_bytes: usize,
    /// What one federation may keep of its objects' latest values.
    pub kept_bytes: usize,
    /// What may wait for one federate to advance or to finish saving, before sends to it fail.
    pub held_bytes: usize,
    /// The largest snapshot that is written or read. In memory, it bounds all of them together.
    pub snapshot_bytes: usize,
    /// What one federation may send in a second. Participants never wait for it, and observers
    /// share what they leave.
    pub bytes_per_second: Option<NonZeroU64>,
    /// How many federations may exist at once.
    pub federations: usize,
    /// Among how many threads federations are shared out. The runtime that serves the RTI counts as
    /// the first, and the others are started when there are federations for them. Those outlast
    /// that runtime unless the RTI is shut down.
    pub threads: usize,
    /// How many connections all listeners may have together.
    pub connections: usize,
    /// How many federates one federation may have.
    pub federates: usize,
    /// How many objects one federation may have.
    pub objects: usize,
    /// How many regions one federate may have.
    pub regions: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            silence: Duration::from_secs(15),
            stall: Duration::from_secs(10),
            grace: Duration::from_secs(600),
            patience: NonZeroU32::MIN,
            call_window_bytes: 1 << 20,
            backlog_bytes: 1 << 20,
            budget_bytes: 256 << 20,
            kept_bytes: Settings::default().kept_bytes,
            held_bytes: Settings::default().held_bytes,
            snapshot_bytes: 2 << 30,
            bytes_per_second: None,
            federations: 4096,
            threads: 1,
            connections: 16_384,
            federates: Settings::default().federates,
            objects: Settings::default().objects,
            regions: Settings::default().regions,
        }
    }
}

impl Limits {
    pub(crate) fn effective_silence(&self) -> Duration {
        self.with_patience(self.silence)
    }

    pub(crate) fn effective_stall(&self) -> Duration {
        self.with_patience(self.stall)
    }

    pub(crate) fn effective_grace(&self, requested: Duration) -> Duration {
        self.with_patience(requested.min(self.grace))
    }

    pub(crate) fn core_settings(&self, time_type: TimeType) -> Settings {
        let mut settings = Settings::default();
        (settings.patience, settings.kept_bytes) = (self.patience, self.kept_bytes);
        (settings.held_bytes, settings.time_type) = (self.held_bytes, time_type);
        (settings.federates, settings.objects) = (self.federates, self.objects);
        settings.regions = self.regions;
        settings
    }

    /// The most that the core holds for one federate, and so releases at once.
    pub(crate) fn released_bytes(&self) -> usize {
        self.held_bytes.saturating_mul(4)
    }

    pub(crate) fn with_patience(&self, time_out: Duration) -> Duration {
        time_out.saturating_mul(self.patience.get())
    }
}
