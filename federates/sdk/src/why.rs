//! What federates wait for.

use std::time::Duration;

use muster_proto::v1;
use serde::{Serialize, Serializer};

/// Something that a federate waits for.
///
#[doc = example!()]
/// left.enable_regulation(1).wait()?;
/// right.enable_constraint();
/// right.advance_to(5).wait()?;
/// assert_eq!(rti.why_waiting(None, Some("right")).wait()?[0].holders, ["left"]);
/// # Ok::<(), Exception>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// The name of its federation.
    pub federation: String,
    /// The name of the federate that waits.
    pub federate: String,
    /// What it waits for.
    pub kind: WaitKind,
    /// The names of the first few of those who hold it up.
    pub holders: Vec<String>,
    /// All of it in plain words.
    pub text: String,
    /// How long it has waited.
    #[serde(rename = "waited_seconds", serialize_with = "seconds")]
    pub waited: Duration,
}

/// What a federate can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitKind {
    /// A grant, or to become constrained.
    Time,
    /// The others to reach a synchronization point.
    Synchronization,
    /// A save to begin or to end.
    Save,
    /// A restore to end.
    Restore,
    /// An owner's answer.
    Ownership,
    /// Something that this SDK does not know.
    Other,
}

impl Wait {
    pub(crate) fn read(wait: v1::Wait) -> Self {
        Self {
            kind: match wait.kind() {
                v1::WaitKind::Time => WaitKind::Time,
                v1::WaitKind::Synchronization => WaitKind::Synchronization,
                v1::WaitKind::Save => WaitKind::Save,
                v1::WaitKind::Restore => WaitKind::Restore,
                v1::WaitKind::Ownership => WaitKind::Ownership,
                v1::WaitKind::Unspecified => WaitKind::Other,
            },
            federation: wait.federation,
            federate: wait.federate,
            holders: wait.holders,
            text: wait.text,
            waited: Duration::from_millis(wait.waited_millis),
        }
    }
}

fn seconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_secs_f64())
}
