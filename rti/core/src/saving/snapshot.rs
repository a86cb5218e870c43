//! The bytes of a saved federation. `docs/saving.md` gives the format.
//!
//! The body is the state's own structs in CBOR, by field name. So a field that is added needs
//! `#[serde(default)]`, and any other change needs a new `FORMAT` and a migration. Indexes are left
//! out and built again, so they can change freely.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use muster_fom::{Model, TransportationHandle};
use muster_proto::FederateHandle;
use serde::{Deserialize, Serialize, Serializer};

use crate::{
    Federation, Principal,
    federation::State,
    state::{Federate, Moment, Outline, TimeScale},
};

const MAGIC: &[u8; 16] = b"muster snapshot\n";
const FORMAT: u32 = 1;
/// The magic, the format, the body's length and its CRC-32.
const HEADER_BYTES: usize = 32;

#[derive(Serialize, Deserialize)]
struct Body<S> {
    federation: String,
    label: String,
    time: Option<Moment>,
    scale: TimeScale,
    /// The model's JSON, which has a format version of its own.
    model: Bytes,
    now: Duration,
    state: S,
}

/// One that has been read and checked.
#[derive(Deserialize)]
#[serde(try_from = "Body<State>")]
pub(super) struct Snapshot {
    body: Body<State>,
    model: Model,
}

impl TryFrom<Body<State>> for Snapshot {
    type Error = String;

    fn try_from(body: Body<State>) -> Result<Self, String> {
        let model = Model::from_json(&body.model)
            .map_err(|error| format!("the snapshot's model is at fault: {error}"))?;
        Ok(Self { body, model })
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.body.serialize(out)
    }
}

impl Snapshot {
    pub(super) fn federates(&self) -> &BTreeMap<FederateHandle, Federate> {
        &self.body.state.federates
    }

    /// Whether all that a saved federate publishes, owns and knows is allowed to this principal.
    /// Those are checked when they begin, and a restore would pass them on unchecked.
    pub(super) fn suits(&self, place: FederateHandle, principal: &Principal) -> bool {
        let (state, model) = (&self.body.state, &self.model);
        let (federate, class_of) = (&state.federates[&place], |&it| state.objects[it].class);
        let directed = state.directed_publications.iter().filter(|it| it.1 == place);
        let interactions = state.interaction_publications.classes_of(place).into_iter();
        let mut sent = interactions.chain(directed.flat_map(|it| it.2.keys().copied()));
        let published = state.publications.classes_of(place).into_iter();
        let mut known = federate.known.values().flatten().map(class_of);
        sent.all(|it| principal.may_publish(model, it))
            && published
                .chain(federate.owned.iter().map(class_of))
                .all(|it| principal.may_publish(model, it))
            && known.all(|it| principal.may_receive(model, it) || principal.may_publish(model, it))
    }
}

impl Federation {
    pub(super) fn snapshot(&mut self, label: &str, time: Option<Moment>) -> Bytes {
        let (federation, label, model) = (self.name.clone(), label.into(), self.model_json());
        let body = Body {
            federation,
            label,
            time,
            scale: self.scale,
            model,
            now: self.now,
            state: self.state(),
        };
        let mut bytes = vec![0; HEADER_BYTES];
        ciborium::into_writer(&body, &mut bytes).expect("writing to memory cannot fail");
        let (header, body) = bytes.split_at_mut(HEADER_BYTES);
        let (length, checksum) = (body.len() as u64, crc32fast::hash(body));
        let fields =
            [&MAGIC[..], &FORMAT.to_be_bytes(), &length.to_be_bytes(), &checksum.to_be_bytes()];
        header.copy_from_slice(&fields.concat());
        bytes.into()
    }

    pub(super) fn read_snapshot(&self, bytes: &[u8]) -> Result<Snapshot, String> {
        let body: Body<State> = ciborium::from_reader(checked_body(bytes)?)
            .map_err(|error| format!("the snapshot is damaged: {error}"))?;
        let Snapshot { body, model } = body.try_into()?;
        if body.scale != self.scale {
            return Err(format!(
                "the save has {}, and {} has {}",
                body.scale.name(),
                self.name,
                self.scale.name()
            ));
        }
        if let Some(difference) = first_difference(&model, &self.model) {
            return Err(format!(
                "the save has {difference}, which {} lacks or knows by another handle; create it \
                 with the same modules, in the same order",
                self.name
            ));
        }
        Ok(Snapshot { body, model })
    }

    /// Puts a snapshot's state in the place of the present one. Returns the saved model.
    pub(super) fn install(&mut self, Snapshot { body, model }: Snapshot) -> Model {
        // Handles are never used twice, not even those from a future that is being undone.
        let (joins, objects, regions) = (self.joins, self.objects.issued(), self.regions.issued());
        self.set_state(body.state);
        self.joins = self.joins.max(joins);
        self.continue_from(body.now);
        self.saving.scheduled = None;
        self.saving.last = Some((body.label, body.time));
        self.build_indexes(objects, regions);
        model
    }

    /// Follows `set_state`. So many handles of objects and of regions count as given out.
    pub(crate) fn build_indexes(&mut self, objects: u64, regions: u64) {
        self.objects.rebuild(objects);
        self.regions.rebuild(regions);
        self.room.used = self.objects.kept_bytes();
        (self.subscribers, self.interaction_routes) = Default::default();
        (self.time_index, self.congested, self.newly_owed) = Default::default();
        for (class, federate, subscription) in self.subscriptions.iter() {
            self.subscribers.insert(class, federate, &Outline::of(subscription));
        }
        self.newly_owed.extend(self.federates.keys());
        self.reindex_clocks();
    }
}

fn checked_body(bytes: &[u8]) -> Result<&[u8], String> {
    let damaged = |how: &str| format!("the snapshot is damaged: {how}");
    let parts = bytes.strip_prefix(MAGIC).ok_or_else(|| damaged("it does not begin like one"))?;
    let header = || {
        let (format, rest) = parts.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (checksum, body) = rest.split_first_chunk()?;
        Some((
            u32::from_be_bytes(*format),
            u64::from_be_bytes(*length),
            u32::from_be_bytes(*checksum),
            body,
        ))
    };
    let (format, length, checksum, body) =
        header().ok_or_else(|| damaged("it ends in its header"))?;
    if format != FORMAT {
        return Err(format!(
            "the snapshot is in format {format}; this version of Muster reads {FORMAT}"
        ));
    }
    if body.len() as u64 != length {
        return Err(damaged(&format!("it has {} bytes of {length}", body.len())));
    }
    if crc32fast::hash(body) != checksum {
        return Err(damaged("its checksum is wrong"));
    }
    Ok(body)
}

/// Something of the saved model that the present one does not have under the same handle.
fn first_difference(saved: &Model, present: &Model) -> Option<String> {
    fn rows(model: &Model) -> BTreeMap<(&'static str, u32), String> {
        let mut rows = BTreeMap::new();
        for class in model.object_classes() {
            rows.insert(("object class", class.handle().raw()), class.path().into());
            for it in class
                .attributes()
                .iter()
                .filter_map(|&it| model.attribute(it))
                .filter(|it| it.class() == class.handle())
            {
                let privacy = if it.is_private() { ", private" } else { "" };
                rows.insert(
                    ("attribute", it.handle().raw()),
                    format!("{}.{}{privacy}", class.path(), it.name()),
                );
            }
        }
        for class in model.interaction_classes() {
            rows.insert(("interaction class", class.handle().raw()), class.path().into());
            for it in class
                .parameters()
                .iter()
                .filter_map(|&it| model.parameter(it))
                .filter(|it| it.class() == class.handle())
            {
                rows.insert(
                    ("parameter", it.handle().raw()),
                    format!("{}.{}", class.path(), it.name()),
                );
            }
        }
        rows.extend(
            model.dimensions().map(|it| (("dimension", it.handle().raw()), it.name().into())),
        );
        let transportations = (1..).map_while(|raw| {
            Some((raw, model.transportation(TransportationHandle::from_raw(raw))?))
        });
        rows.extend(transportations.map(|(raw, it)| (("transportation", raw), it.name().into())));
        rows
    }
    let present = rows(present);
    let (key, name) = rows(saved).into_iter().find(|(key, name)| present.get(key) != Some(name))?;
    Some(format!("the {} {name}", key.0))
}
