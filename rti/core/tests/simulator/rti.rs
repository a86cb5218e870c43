//! A federation and its disk. Outside this file, federates go by their present handles.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use bytes::Bytes;
use muster_proto::{
    Exception, FederateHandle,
    v1::{self, call::Service, callback::Kind, reply::Outcome},
};
use muster_rti_core::{Endpoint, Federation, Input, Principal, Storage};

use crate::{model, plan::Plan};

/// Federates of this type may not receive the class `Coin` or the interaction `Shout`.
pub const GUEST: &str = "guest";

/// An input that can be given to several federations.
#[derive(Clone, Debug)]
pub enum Event {
    Join(Box<v1::JoinFederationExecution>),
    Call(u32, Service),
    /// A management interaction, and what it is meant to do to another federate.
    Command(u32, Service, Option<Box<(u32, Meaning)>>),
    Lost(u32),
    Disconnected(u32),
    Resumed(u32),
    Datagrams(u32, Option<Socket>),
    PathFailed(u32, u64),
    Continue(u32),
    Timer,
    SwitchClass(&'static str, bool),
    Written(bool),
    /// Which snapshot is read, counted in the order of writing, and what has happened to it.
    Read(Option<usize>, Option<Damage>),
}

#[derive(Clone, Copy, Debug)]
pub struct Socket {
    pub address: SocketAddr,
    pub most_paths: usize,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Call(Service),
    Own { object: u64, attribute: u32, is_owned: bool },
}

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    FlippedBit(usize),
    CutAt(usize),
}

/// What came of an event.
#[derive(Debug, PartialEq)]
pub struct Step {
    pub answer: Result<Option<Outcome>, Exception>,
    /// Each receiver and callback. A unit is followed by its parts.
    pub told: Vec<(u32, Kind)>,
    pub storage: Vec<Storage>,
    /// If a restore has ended, the handle that each federate had and the one that it has.
    pub places: Option<BTreeMap<u32, u32>>,
}

pub struct Rti {
    pub federation: Federation,
    pub snapshots: Vec<Bytes>,
    variant: usize,
    pub is_extended: bool,
    /// By the handle that each joined with.
    handles: BTreeMap<FederateHandle, u32>,
}

impl Rti {
    pub fn new(plan: &Plan, is_extended: bool) -> Self {
        let (variant, settings) = (plan.variant, plan.settings.clone());
        let model = model::variant(variant, is_extended).clone();
        let federation = Federation::with_settings("simulated", model, settings);
        Self { federation, snapshots: Vec::new(), variant, is_extended, handles: BTreeMap::new() }
    }

    pub fn by_way_of_an_image(&mut self) -> Self {
        let federation = Federation::from_image(&self.federation.image()).unwrap();
        Self {
            federation,
            snapshots: self.snapshots.clone(),
            handles: self.handles.clone(),
            ..*self
        }
    }

    pub fn is_fleeting(&self, event: &Event) -> bool {
        matches!(event, Event::Call(from, it) if self.federation.is_fleeting(self.seat(*from), it))
    }

    pub fn has_more_for(&self, federate: u32) -> bool {
        self.federation.has_more_for(self.seat(federate))
    }

    pub fn poll_owed(&mut self) -> Option<u32> {
        self.federation.poll_owed().map(|seat| self.handles.get(&seat).copied().unwrap_or(0))
    }

    pub fn take(&mut self, event: &Event, now: Duration) -> Step {
        let answer = self.federation.handle(self.input(event), now);
        if let (Event::Join(request), Ok(Some(Outcome::Joined(joined)))) = (event, &answer) {
            self.handles.insert(FederateHandle::from_raw(joined.federate), joined.federate);
            self.is_extended |= !request.modules.is_empty();
        }
        let mut told = Vec::new();
        while let Some(delivery) = self.federation.poll_delivery() {
            let parts = match &delivery.callback {
                Kind::Together(unit) => &unit.callbacks[..],
                _ => &[],
            };
            for &seat in delivery.to {
                told.push((seat, delivery.callback.clone()));
                told.extend(parts.iter().map(|part| (seat, part.kind.clone().unwrap())));
            }
        }
        let is_restored = told.iter().any(|it| matches!(it.1, Kind::FederationRestored(_)));
        let places = is_restored.then(|| self.reseat(&mut told));
        let told =
            told.into_iter().map(|(seat, callback)| (self.handles[&seat], callback)).collect();
        let storage = Vec::from_iter(std::iter::from_fn(|| self.federation.poll_storage()));
        for request in &storage {
            if let Storage::Write { snapshot, .. } = request {
                self.snapshots.push(snapshot.clone());
            }
        }
        Step { answer, told, storage, places }
    }

    /// Follows a restore. Those who have no place in it have been told so, and count as 0.
    fn reseat(&mut self, told: &mut [(FederateHandle, Kind)]) -> BTreeMap<u32, u32> {
        let members = self.federation.status().federates.into_iter().filter_map(|it| it.member);
        let mut handles: BTreeMap<_, _> =
            members.map(|it| (self.seat(it.federate), it.federate)).collect();
        let places = handles.iter().map(|(seat, &handle)| (self.handles[seat], handle)).collect();
        for (seat, _) in told.iter().filter(|it| matches!(it.1, Kind::FederateResigned(_))) {
            handles.entry(*seat).or_insert(0);
        }
        self.handles = handles;
        places
    }

    fn seat(&self, federate: u32) -> FederateHandle {
        self.federation.joined_as(FederateHandle::from_raw(federate))
    }

    fn input(&self, event: &Event) -> Input {
        match event.clone() {
            Event::Join(request) => {
                let is_extended = self.is_extended || !request.modules.is_empty();
                let principal = match request.federate_type == GUEST {
                    true => Principal::named(GUEST)
                        .forbid_subscribing("Coin")
                        .forbid_subscribing("Shout"),
                    false => Principal::default(),
                };
                Input::Join {
                    request,
                    model: model::variant(self.variant, is_extended).clone(),
                    principal,
                }
            }
            Event::Call(from, service) | Event::Command(from, service, _) => {
                Input::Call { from: self.seat(from), service }
            }
            Event::Lost(it) => Input::Lost { federate: self.seat(it), reason: "killed".into() },
            Event::Disconnected(it) => Input::Disconnected { federate: self.seat(it) },
            Event::Resumed(it) => Input::Resumed { federate: self.seat(it) },
            Event::Datagrams(it, socket) => Input::Datagrams {
                federate: self.seat(it),
                endpoint: socket
                    .map(|socket| Endpoint::new(socket.address, [it as u8; 32], socket.most_paths)),
            },
            Event::PathFailed(it, path) => Input::PathFailed { federate: self.seat(it), path },
            Event::Continue(it) => Input::Continue { federate: self.seat(it) },
            Event::Timer => Input::Timer,
            Event::SwitchClass(class, on) => Input::SwitchClass { class: class.into(), on },
            Event::Written(true) => Input::Written(Ok(())),
            Event::Written(false) => Input::Written(Err("the disk is full".into())),
            Event::Read(None, _) => Input::Read(Err("there is no such save".into())),
            Event::Read(Some(number), damage) => {
                let mut bytes = self.snapshots[number].to_vec();
                let length = bytes.len();
                match damage {
                    Some(Damage::FlippedBit(at)) => bytes[at / 8 % length] ^= 1 << (at % 8),
                    Some(Damage::CutAt(at)) => bytes.truncate(at % length),
                    None => {}
                }
                Input::Read(Ok(bytes.into()))
            }
        }
    }
}
