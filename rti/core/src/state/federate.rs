//! A joined federate.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use muster_fom::{AttributeHandle, InteractionClassHandle, ObjectClassHandle};
use muster_proto::{ObjectHandle, v1};
use serde::{Deserialize, Serialize};

use super::{Carriages, Clock, Endpoint, Peers, Tally};
use crate::Principal;

#[derive(Serialize, Deserialize)]
pub(crate) struct Federate {
    #[serde(with = "Member")]
    pub(crate) member: v1::Member,
    #[serde(skip)]
    pub(crate) link: LinkTerms,
    pub(crate) switches: Switches,
    #[serde(with = "resign_action")]
    pub(crate) automatic_resign: v1::ResignAction,
    pub(crate) clock: Clock,
    pub(crate) tally: Tally,
    /// How the attributes travel that it comes to own.
    pub(crate) attribute_carriages: Carriages<AttributeHandle>,
    pub(crate) interaction_carriages: Carriages<InteractionClassHandle>,
    /// The objects that it knows, by the class that it knows them by.
    pub(crate) known: BTreeMap<ObjectClassHandle, BTreeSet<ObjectHandle>>,
    /// The objects of which it owns an attribute.
    pub(crate) owned: BTreeSet<ObjectHandle>,
    /// The objects that a bulk discovery has yet to look at.
    pub(crate) undiscovered: BTreeSet<ObjectHandle>,
    /// Objects that it is about to discover, and whose updates it missed while their class was off.
    pub(crate) missed: BTreeSet<ObjectHandle>,
    /// The objects whose current values it has yet to be sent.
    pub(crate) owed: BTreeSet<ObjectHandle>,
    /// Whether it is to be told once `undiscovered` and `owed` are empty.
    pub(crate) is_catching_up: bool,
    /// The objects that it has been chosen to adopt.
    pub(crate) inheriting: BTreeSet<ObjectHandle>,
    /// Until then it is the last to be chosen, since it did not take what it was chosen for.
    pub(crate) disfavoured_until: Duration,
}

/// What belongs to the program that has joined. It is not saved, and a restore leaves it as it is.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LinkTerms {
    pub(crate) principal: Principal,
    pub(crate) host: String,
    /// The one label at which it is awaited, though it is an observer.
    pub(crate) awaited_at: Option<String>,
    /// Where the federation keeps the modules that it brought.
    pub(crate) modules: Vec<usize>,
    /// False while its link waits for it to resume.
    pub(crate) is_connected: bool,
    /// Whether it can be asked for objects, lose them and be given them.
    pub(crate) hands_over: bool,
    pub(crate) works_through_saves: bool,
    pub(crate) wants_member_notices: bool,
    pub(crate) wants_model_notices: bool,
    pub(crate) wants_class_notices: bool,
    pub(crate) wants_restore_notices: bool,
    pub(crate) wants_units: bool,
    /// Present while it takes datagrams.
    #[serde(skip)]
    pub(crate) endpoint: Option<Endpoint>,
    /// Whether it has ever taken them, and so can tell a value that it has had before.
    pub(crate) drops_repeats: bool,
    #[serde(skip)]
    pub(crate) peers: Peers,
}

/// What a federate is told, and what is told of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Switches {
    pub(crate) object_class_relevance: bool,
    pub(crate) attribute_relevance: bool,
    pub(crate) attribute_scope: bool,
    pub(crate) interaction_relevance: bool,
    pub(crate) convey_regions: bool,
    pub(crate) service_reporting: bool,
    pub(crate) exception_reporting: bool,
    pub(crate) reports_to_file: bool,
}

impl Switches {
    /// Whether its callbacks need more than being counted.
    pub(crate) fn are_watching(&self) -> bool {
        self.convey_regions || self.service_reporting
    }
}

impl Federate {
    pub(crate) fn is_observer(&self) -> bool {
        self.member.role() == v1::Role::Observer
    }

    pub(crate) fn known_objects(&self) -> impl Iterator<Item = ObjectHandle> {
        self.known.values().flatten().copied()
    }

    pub(crate) fn known_as(&self, class: ObjectClassHandle) -> Vec<ObjectHandle> {
        self.known.get(&class).into_iter().flatten().copied().collect()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "v1::Member")]
struct Member {
    federate: u32,
    name: String,
    federate_type: String,
    role: i32,
    /// It belongs to whoever takes the place.
    #[serde(skip)]
    account: String,
}

/// By its number on the wire.
mod resign_action {
    use muster_proto::v1::ResignAction;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(
        action: &ResignAction,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.serialize_i32((*action).into())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<ResignAction, D::Error> {
        i32::deserialize(input)?.try_into().map_err(D::Error::custom)
    }
}
