//! Follows the traffic of any federation as an observer, and tells it by names.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
    time::Duration,
};

use bytes::Bytes;
use muster_sdk::{
    AttributeSet, AttributeValues, Builder, CallId, FederateHandle, Role, Stamp,
    fom::{InteractionClassHandle, Model, ObjectClassHandle},
    prelude::*,
};
use serde::{Deserialize, Serialize};
use tracing::warn;

/// Something that has happened. It is the content of a recording's message, so it may only grow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Discovered {
        object: String,
        class: String,
        by: String,
    },
    Updated {
        object: String,
        class: String,
        message: Message,
    },
    Removed {
        object: String,
        class: String,
        message: Message,
    },
    Interaction {
        class: String,
        target: Option<String>,
        message: Message,
    },
    Joined {
        federate: String,
    },
    Left {
        federate: String,
        lost: Option<String>,
    },
    /// Traffic is missing before this: updates that newer ones replaced, and interactions.
    Gap {
        updates: u64,
        interactions: u64,
    },
    /// The model has grown. The first messages of its new classes can be missing.
    ModelExtended {},
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    pub by: String,
    /// Encoded, by the names of their attributes or parameters.
    pub values: BTreeMap<String, Bytes>,
    #[serde(skip_serializing_if = "Bytes::is_empty")]
    pub tag: Bytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<LogicalTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum LogicalTime {
    Integer(i64),
    Float(f64),
}

pub struct Tap {
    pub federate: Federate,
    /// The classes that were asked for, with their subclasses. None means all but the management model's.
    wanted: Option<(Vec<ObjectClassHandle>, Vec<InteractionClassHandle>)>,
    objects: HashMap<ObjectHandle, (String, ObjectClassHandle)>,
    names: HashMap<FederateHandle, String>,
    collapsed: u64,
    /// Until this call is answered, an object of a new class is discovered as one of an old class.
    doubts: Option<(CallId, Vec<ObjectHandle>)>,
}

impl Tap {
    pub fn open(builder: Builder, federation: &str, classes: &[String]) -> anyhow::Result<Self> {
        // Only on the stream is every loss counted.
        let builder =
            builder.role(Role::Observer).without_datagrams().existing_only().awaits_start();
        let federate = builder.join(federation).wait()?;
        let (model, mut wanted) = (federate.model(), (Vec::new(), Vec::new()));
        for name in classes {
            match (model.find_object_class(name), model.find_interaction_class(name)) {
                (Err(object), Err(interaction)) => anyhow::bail!("{object}; and {interaction}"),
                (object, interaction) => {
                    wanted.0.extend(object);
                    wanted.1.extend(interaction);
                }
            }
        }
        let (wanted, (objects, names)) =
            ((!classes.is_empty()).then_some(wanted), Default::default());
        let mut tap = Self { federate, wanted, objects, names, collapsed: 0, doubts: None };
        let calls = tap.subscribe();
        let count = calls.len();
        let mut refusals = Vec::from_iter(calls.into_iter().filter_map(|it| it.wait().err()));
        // An account that is narrowed gets what it may.
        if refusals.len() == count
            && let Some(refusal) = refusals.pop()
        {
            return Err(refusal.into());
        } else if let Some(refusal) = refusals.last() {
            warn!(refused = refusals.len(), why = refusal.details(), "some classes are left out");
        }
        // Traffic before the start is followed too, so nothing waits for it.
        drop(tap.federate.start());
        Ok(tap)
    }

    /// Appends what has happened, after waiting for something. An error follows the last entry.
    pub fn poll(&mut self, longest: Duration, entries: &mut Vec<Entry>) -> Result<(), Exception> {
        let first = self.federate.wait_for(longest)?;
        let events = self.federate.poll();
        let collapsed = self.federate.traffic().collapsed;
        let updates = collapsed - mem::replace(&mut self.collapsed, collapsed);
        entries.extend((updates > 0).then_some(Entry::Gap { updates, interactions: 0 }));
        first.into_iter().chain(events).try_for_each(|event| self.handle(event, entries))
    }

    /// Subclasses come first, so that nothing is discovered as less than it is.
    fn subscribe(&mut self) -> Vec<muster_sdk::Pending<()>> {
        let (model, mut calls) = (self.federate.model().clone(), Vec::new());
        let current = || Interest::everywhere().with_current_values();
        let wants_interaction = |handle: InteractionClassHandle| {
            let parent = |it: &_| model.interaction_class(*it)?.parent();
            let mut lineage = std::iter::successors(Some(handle), parent);
            let is_plain = model
                .interaction_class(handle)
                .is_some_and(|it| !it.is_management() && it.parent().is_some());
            self.wanted.as_ref().map_or(is_plain, |all| lineage.any(|it| all.1.contains(&it)))
        };
        for class in model.object_classes().rev() {
            let parent = |it: &_| model.object_class(*it)?.parent();
            let mut lineage = std::iter::successors(Some(class.handle()), parent);
            let is_plain = !class.is_management() && class.parent().is_some();
            let is_wanted =
                self.wanted.as_ref().map_or(is_plain, |all| lineage.any(|it| all.0.contains(&it)));
            let directed = class.directed_interactions().iter().copied();
            let directed =
                Vec::from_iter(directed.filter(|it| is_wanted || wants_interaction(*it)));
            // A directed interaction comes only to those who know its target.
            if is_wanted || !directed.is_empty() {
                let attributes = AttributeSet::from_iter(class.attributes().iter().copied());
                calls.push(self.federate.subscribe_with((class.handle(), attributes), current()));
            }
            for directed in directed {
                calls.push(self.federate.subscribe_directed_universally(class.handle(), directed));
            }
        }
        for class in model.interaction_classes().rev().filter(|it| wants_interaction(it.handle())) {
            calls.push(self.federate.subscribe_interaction(class.handle()));
        }
        calls
    }

    fn handle(&mut self, event: Event, entries: &mut Vec<Entry>) -> Result<(), Exception> {
        let model = self.federate.model();
        match event {
            Event::Discovered { object, class, name, producer, .. } => {
                self.discover(object, (name, class), self.name_of(producer), entries);
            }
            Event::ObjectRestored { object, class, name, .. } => {
                self.discover(object, (name, class), String::new(), entries);
            }
            Event::Reflected { object, update, tag, producer, stamp, .. } => {
                let Some((name, class)) = self.objects.get(&object) else { return Ok(()) };
                let message = Message {
                    values: by_name(model, &update),
                    ..self.message(producer, tag, stamp)
                };
                entries.push(Entry::Updated {
                    object: name.clone(),
                    class: path_of(model, *class),
                    message,
                });
            }
            Event::Removed { object, tag, producer, stamp, .. } => {
                let known = self.objects.remove(&object);
                entries
                    .extend(known.map(|it| self.removal(it, self.message(producer, tag, stamp))));
            }
            Event::Received { interaction, target, tag, producer, stamp, .. } => {
                let named = |(it, value)| {
                    Some((model.parameter(it)?.name().into(), Bytes::copy_from_slice(value)))
                };
                let values = interaction.parameters.iter().filter_map(named).collect();
                entries.push(Entry::Interaction {
                    class: without_root(
                        model.interaction_class(interaction.class).map_or("", |it| it.path()),
                    ),
                    target: target.and_then(|it| Some(self.objects.get(&it)?.0.clone())),
                    message: Message { values, ..self.message(producer, tag, stamp) },
                });
            }
            Event::InteractionsMissed { count, .. } => {
                entries.push(Entry::Gap { updates: 0, interactions: count })
            }
            Event::FederateJoined { member, .. } => {
                self.names.insert(member.handle, member.name.clone());
                entries.push(Entry::Joined { federate: member.name });
            }
            Event::FederateLeft { federate, name, lost, .. } => {
                self.names.remove(&federate);
                entries.push(Entry::Left { federate: name, lost });
            }
            Event::ModelExtended { .. } => {
                drop(self.subscribe());
                let earlier = self.doubts.take().map(|it| it.1).unwrap_or_default();
                self.doubts = Some((self.federate.flush().id(), earlier));
                entries.push(Entry::ModelExtended {});
            }
            Event::Answered { call, .. } => {
                for object in self.doubts.take_if(|it| it.0 == call).into_iter().flat_map(|it| it.1)
                {
                    self.federate.forget(object);
                }
            }
            Event::Restored { .. } => {
                let known = BTreeMap::from_iter(mem::take(&mut self.objects));
                entries.extend(known.into_values().map(|it| self.removal(it, Message::default())));
            }
            Event::ConnectionLost { reason, .. } => return Err(reason),
            _ => {}
        }
        Ok(())
    }

    fn discover(
        &mut self,
        handle: ObjectHandle,
        known: (String, ObjectClassHandle),
        by: String,
        entries: &mut Vec<Entry>,
    ) {
        let model = self.federate.model();
        if model.object_class(known.1).is_some_and(|it| !it.children().is_empty()) {
            self.doubts.iter_mut().for_each(|it| it.1.push(handle));
        }
        let entry =
            Entry::Discovered { object: known.0.clone(), class: path_of(model, known.1), by };
        match self.objects.insert(handle, known.clone()) {
            Some(before) if before == known => {}
            before => entries.extend(
                before.map(|it| self.removal(it, Message::default())).into_iter().chain([entry]),
            ),
        }
    }

    fn removal(&self, (object, class): (String, ObjectClassHandle), message: Message) -> Entry {
        Entry::Removed { object, class: path_of(self.federate.model(), class), message }
    }

    fn message(&self, producer: FederateHandle, tag: Bytes, stamp: Option<Stamp>) -> Message {
        let time = stamp.and_then(|it| match it.time {
            Time::Integer(time) => Some(LogicalTime::Integer(time)),
            Time::Float(time) => Some(LogicalTime::Float(time)),
            _ => None,
        });
        Message { by: self.name_of(producer), values: BTreeMap::new(), tag, time }
    }

    fn name_of(&self, federate: FederateHandle) -> String {
        self.names.get(&federate).cloned().unwrap_or_default()
    }
}

fn by_name(model: &Model, values: &AttributeValues) -> BTreeMap<String, Bytes> {
    let named =
        |(it, value)| Some((model.attribute(it)?.name().into(), Bytes::copy_from_slice(value)));
    values.iter().filter_map(named).collect()
}

fn path_of(model: &Model, class: ObjectClassHandle) -> String {
    without_root(model.object_class(class).map_or("", |it| it.path()))
}

fn without_root(path: &str) -> String {
    path.split_once('.').map_or(path, |it| it.1).into()
}
