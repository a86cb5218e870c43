//! What lets a federation go on in another process: an image of it, and the inputs since.
//!
//! A save holds what a restore brings back. An image adds what belongs to the joined programs, and
//! any save or restore that is under way. It leaves out direct paths and the console's history.
//! The rules for changing it are those of a save, in `saving/snapshot.rs`.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU32,
    time::Duration,
};

use bytes::Bytes;
use muster_fom::{AttributeHandle, InteractionClassHandle, Model};
use muster_proto::{
    Exception, FederateHandle, ObjectHandle,
    v1::{self, call::Service, express::Message},
};
use serde::{Deserialize, Serialize};

use crate::{
    Federation, Input, Settings,
    federation::State,
    saving::{Saving, Seats},
    state::LinkTerms,
};

/// Two builds do the same with the same inputs only if this is equal.
#[doc(hidden)]
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("FINGERPRINT"));

/// Its parameters are borrowed for writing, and owned for reading.
#[derive(Serialize, Deserialize)]
struct Image<State, Terms, Saving, Seats> {
    name: String,
    model: Bytes,
    modules: Vec<(String, Bytes)>,
    settings: Ceilings,
    time_type: i32,
    now: Duration,
    restored_at: (Duration, Duration),
    state: State,
    /// With the name of its account.
    terms: BTreeMap<FederateHandle, (Terms, String)>,
    unaware: BTreeMap<ObjectHandle, Vec<FederateHandle>>,
    changed_orphans: BTreeSet<ObjectHandle>,
    unsent_changes: (BTreeSet<FederateHandle>, bool),
    saving: Saving,
    seats: Seats,
}

/// They travel with the federation, since a replay under others could refuse what was accepted.
#[derive(Serialize, Deserialize)]
struct Ceilings {
    patience: NonZeroU32,
    kept_bytes: usize,
    held_bytes: usize,
    federates: usize,
    objects: usize,
    regions: usize,
}

#[doc(hidden)]
impl Federation {
    /// Take it between inputs, once all that they have caused has been collected.
    pub fn image(&mut self) -> Bytes {
        let Settings { patience, kept_bytes, held_bytes, federates, objects, regions, time_type } =
            self.settings;
        let model = self.model_json();
        let terms = self.federates.iter();
        let unaware = self.objects.iter().map(|(handle, it)| (handle, &it.ownership.unaware));
        let image = Image {
            name: self.name.clone(),
            model,
            modules: self.modules.iter().map(|it| (it.name.clone(), it.content.clone())).collect(),
            settings: Ceilings { patience, kept_bytes, held_bytes, federates, objects, regions },
            time_type: time_type.into(),
            now: self.now,
            restored_at: self.restored_at,
            state: self.state(),
            terms: terms.map(|(&at, it)| (at, (&it.link, it.member.account.clone()))).collect(),
            unaware: unaware
                .filter(|it| !it.1.is_empty())
                .map(|it| (it.0, it.1.to_vec()))
                .collect(),
            changed_orphans: self.changed_orphans.clone(),
            unsent_changes: self.management.unsent_changes(),
            saving: &self.saving,
            seats: &self.seats,
        };
        let mut bytes = Vec::new();
        ciborium::into_writer(&image, &mut bytes).expect("writing to memory cannot fail");
        bytes.into()
    }

    /// A failure is given in words.
    pub fn from_image(bytes: &[u8]) -> Result<Self, String> {
        let image: Image<State, LinkTerms, Saving, Seats> =
            ciborium::from_reader(bytes).map_err(|error| error.to_string())?;
        let model = Model::from_json(&image.model).map_err(|error| error.to_string())?;
        let Ceilings { patience, kept_bytes, held_bytes, federates, objects, regions } =
            image.settings;
        let time_type = image.time_type.try_into().map_err(|_| "its time type is unknown")?;
        let settings =
            Settings { patience, kept_bytes, held_bytes, federates, objects, regions, time_type };

        let mut this = Self::with_settings(&image.name, model, settings);
        this.set_state(image.state);
        let modules = image.modules.into_iter();
        this.modules = modules.map(|(name, content)| v1::FomModule { name, content }).collect();
        (this.now, this.restored_at) = (image.now, image.restored_at);
        (this.saving, this.seats) = (image.saving, image.seats);
        this.changed_orphans = image.changed_orphans;
        for (handle, terms) in image.terms {
            let federate = this.federate_mut(handle);
            (federate.link, federate.member.account) = terms;
        }
        for (object, federates) in image.unaware {
            this.objects[object].ownership.unaware = federates.into();
        }
        this.has_watchers = this.federates.values().any(|it| it.switches.are_watching());
        this.build_indexes(0, 0);
        this.management.set_unsent_changes(image.unsent_changes);
        Ok(this)
    }

    /// Takes an input that the original has accepted, and drops its callbacks.
    pub fn replay(&mut self, input: Input, now: Duration) -> Result<(), Exception> {
        // Best-effort values that shrank may have made room for it there.
        self.room.ceiling = usize::MAX / 2;
        let answer = self.handle(input, now);
        self.room.ceiling = self.settings.kept_bytes;
        while self.poll_delivery().is_some() {}
        answer.map(drop)
    }

    /// Whether a replica can do without this call: it is all best-effort, and has no time. The
    /// repeat of a value that has come to rest is not, since nothing would follow it.
    pub fn is_fleeting(&self, from: FederateHandle, service: &Service) -> bool {
        let is_best_effort = |object, values: &[v1::Value]| {
            self.objects.get(ObjectHandle::from_raw(object)).is_some_and(|object| {
                let mut attributes = values.iter().map(|it| AttributeHandle::from_raw(it.handle));
                attributes.all(|it| {
                    self.model.attribute(it).is_some()
                        && object.carriages.of(&self.model, it).is_best_effort
                })
            })
        };
        let update = |it: &v1::UpdateAttributeValues| {
            it.time.is_none() && is_best_effort(it.object, &it.values)
        };
        let unit = |it: &v1::UpdateTogether| {
            it.time.is_none() && it.updates.iter().all(|it| is_best_effort(it.object, &it.values))
        };
        let interaction = |it: &v1::SendInteraction| {
            let class = InteractionClassHandle::from_raw(it.class);
            it.time.is_none()
                && self.model.interaction_class(class).is_some_and(|it| !it.is_management())
                && self.federates.get(&self.seats.handle(from)).is_some_and(|sender| {
                    sender.interaction_carriages.of(&self.model, class).is_best_effort
                })
        };
        match service {
            Service::UpdateAttributeValues(it) => update(it),
            Service::UpdateTogether(it) => unit(it),
            Service::SendInteraction(it) => interaction(it),
            Service::Express(call) => match &call.message {
                Some(Message::Update(it)) => !call.repeat && update(it),
                Some(Message::Together(it)) => !call.repeat && unit(it),
                Some(Message::Interaction(it)) => call.ahead || interaction(it),
                None => true,
            },
            _ => false,
        }
    }

    /// The handles that the federates have joined with.
    pub fn seats(&self) -> Vec<FederateHandle> {
        self.federates.keys().map(|&it| self.seats.seat(it)).collect()
    }
}
