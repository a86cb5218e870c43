//! Who is in a federation.

use muster_proto::{FederateHandle, v1};
use serde::{Serialize, Serializer};

use crate::Time;

/// How much a federate matters to the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Gets every reliable message, and slows those who send it more than it reads.
    #[default]
    Participant,
    /// Slows no one. When it falls behind, its updates collapse to the newest values and its
    /// interactions are counted instead of kept.
    Observer,
}

/// A joined federate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Unique in its federation, for ever.
    #[serde(serialize_with = "raw_handle")]
    pub handle: FederateHandle,
    /// Unique among those who are joined.
    pub name: String,
    /// What kind of federate it says it is.
    #[serde(rename = "type")]
    pub federate_type: String,
    /// The role that it joined in.
    pub role: Role,
    /// The account that it has logged in to, which the RTI has checked.
    pub account: Option<String>,
}

/// A federation at one moment.
///
#[doc = example!()]
/// let status = rti.federations().wait()?.remove(0);
/// assert_eq!((status.federates.len(), status.objects), (2, 1));
/// # Ok::<(), Exception>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FederationStatus {
    /// Unique in its RTI.
    pub name: String,
    /// Tells it from an earlier federation of the same name.
    pub execution_id: String,
    /// In a cluster, the node that hosts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// How many objects it holds.
    pub objects: u64,
    /// What the RTI holds of their latest values.
    pub kept_bytes: u64,
    /// The paths of the classes whose traffic an operator has switched off.
    pub switched_off: Vec<String>,
    /// In the order in which they joined.
    pub federates: Vec<FederateStatus>,
}

/// A federate at one moment.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FederateStatus {
    /// Who it is.
    #[serde(flatten)]
    pub member: Member,
    /// The objects of which it owns at least one attribute.
    pub owned_objects: u64,
    /// What waits for it at the RTI.
    pub backlog_bytes: u64,
    /// False while the RTI waits for it to resume.
    pub connected: bool,
    /// Its logical time, if it regulates or is constrained.
    pub time: Option<Time>,
}

impl Role {
    pub(crate) fn wire(self) -> v1::Role {
        match self {
            Self::Participant => v1::Role::Participant,
            Self::Observer => v1::Role::Observer,
        }
    }
}

impl Member {
    pub(crate) fn read(member: v1::Member) -> Self {
        Self {
            handle: FederateHandle::from_raw(member.federate),
            role: match member.role() {
                v1::Role::Participant => Role::Participant,
                v1::Role::Observer => Role::Observer,
            },
            name: member.name,
            account: Some(member.account).filter(|it| !it.is_empty()),
            federate_type: member.federate_type,
        }
    }
}

impl FederationStatus {
    pub(crate) fn read(status: v1::FederationStatus) -> Self {
        let federate = |status: v1::MemberStatus| FederateStatus {
            member: Member::read(status.member.unwrap_or_default()),
            owned_objects: status.owned_objects,
            backlog_bytes: status.backlog_bytes,
            connected: status.connected,
            time: Time::read(status.time),
        };
        Self {
            name: status.name,
            execution_id: status.execution_id,
            host: Some(status.host).filter(|it| !it.is_empty()),
            objects: status.objects,
            kept_bytes: status.kept_bytes,
            switched_off: status.switched_off,
            federates: status.federates.into_iter().map(federate).collect(),
        }
    }
}

fn raw_handle<S: Serializer>(handle: &FederateHandle, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(handle.raw())
}
