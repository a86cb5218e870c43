//! The federate that acts a recording out.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    mem,
    time::Duration,
};

use anyhow::Result;
use bytes::Bytes;
use muster_sdk::{
    AttributeValues, Interaction, ParameterValues, ResignAction,
    fom::{InteractionClassHandle, ObjectClassHandle},
    prelude::*,
};
use tracing::warn;

use super::names;
use crate::tap::{Entry, LogicalTime, Message};

type Values = BTreeMap<String, Bytes>;

pub struct Puppet {
    pub federate: Federate,
    /// By their recorded names.
    objects: HashMap<String, (ObjectHandle, ObjectClassHandle)>,
    /// Those that are registered once their first values are known, with their classes.
    unborn: BTreeMap<String, (String, Values)>,
    published: HashSet<(Option<ObjectClassHandle>, Option<InteractionClassHandle>)>,
}

impl Puppet {
    pub fn new(federate: Federate) -> Self {
        Self {
            federate,
            objects: HashMap::new(),
            unborn: BTreeMap::new(),
            published: HashSet::new(),
        }
    }

    /// Takes an entry from before the point that was sought. Only its effect on objects counts.
    pub fn skip(&mut self, entry: Entry) {
        match entry {
            Entry::Discovered { object, class, .. } => {
                drop(self.unborn.insert(object, (class, Values::new())))
            }
            Entry::Updated { object, message, .. } => {
                self.unborn.entry(object).and_modify(|it| it.1.extend(message.values));
            }
            Entry::Removed { object, .. } => drop(self.unborn.remove(&object)),
            _ => {}
        }
    }

    pub fn play(&mut self, entry: Entry) -> Result<()> {
        match entry {
            Entry::Discovered { .. } => self.skip(entry),
            Entry::Updated { object, message, .. } => {
                if let Some((class, mut values)) = self.unborn.remove(&object) {
                    // A registration has no tag and no time.
                    if message.tag.is_empty() && message.time.is_none() {
                        values.extend(message.values);
                        return self.register(object, &class, values);
                    }
                    self.register(object.clone(), &class, values)?;
                }
                let Some(&(object, class)) = self.objects.get(&object) else { return Ok(()) };
                let values = self.attributes(class, &message.values)?;
                self.stamped(message).update(object, values).wait()?;
            }
            Entry::Removed { object: name, message, .. } => {
                self.register_the_rest()?;
                let Some((object, _)) = self.objects.remove(&name) else { return Ok(()) };
                self.stamped(message).delete(object).wait()?;
                drop(self.federate.release_name(names::of_object(&name)).wait());
            }
            Entry::Interaction { class, target, message } => {
                self.register_the_rest()?;
                self.send(&class, target.and_then(|it| self.objects.get(&it).copied()), message)?;
            }
            Entry::Gap { updates, interactions } => {
                warn!(updates, interactions, "the recording has a gap here")
            }
            _ => {}
        }
        Ok(())
    }

    pub fn register_the_rest(&mut self) -> Result<()> {
        mem::take(&mut self.unborn)
            .into_iter()
            .try_for_each(|(name, it)| self.register(name, &it.0, it.1))
    }

    /// Deletes all that it has played.
    pub fn clear(&mut self) -> Result<()> {
        self.unborn.clear();
        let removal =
            |object| Entry::Removed { object, class: String::new(), message: Message::default() };
        Vec::from_iter(self.objects.keys().cloned())
            .into_iter()
            .try_for_each(|it| self.play(removal(it)))
    }

    /// Reads events meanwhile. It may return early.
    pub fn idle(&mut self, longest: Duration) -> Result<()> {
        let first = self.federate.wait_for(longest)?;
        first.into_iter().chain(self.federate.poll()).try_for_each(check)
    }

    pub fn resign(mut self) -> Result<()> {
        self.federate.flush().wait()?;
        self.idle(Duration::ZERO)?;
        Ok(self.federate.resign_with(ResignAction::DeleteObjects).wait()?)
    }

    fn register(&mut self, recorded: String, class: &str, values: Values) -> Result<()> {
        let class = self.federate.model().find_object_class(class)?;
        if self.published.insert((Some(class), None)) {
            let all = self
                .federate
                .model()
                .object_class(class)
                .into_iter()
                .flat_map(|it| it.attributes());
            let all = (class, all.copied().collect());
            self.federate.publish(all).wait()?;
        }
        let (name, values) = (names::of_object(&recorded), self.attributes(class, &values)?);
        let registration = match self.reserve(&name)? {
            true => Registration::new().named(name),
            false => Registration::new(),
        };
        let object = self.federate.register_with(class, values, registration).wait()?;
        self.objects.insert(recorded, (object, class));
        Ok(())
    }

    fn reserve(&mut self, name: &str) -> Result<bool> {
        let mut is_ours = self.federate.reserve_name(name).wait().is_ok();
        while is_ours {
            match self.federate.wait()? {
                Event::NamesReserved { succeeded: true, .. } => return Ok(true),
                Event::NamesReserved { .. } => is_ours = false,
                other => check(other)?,
            }
        }
        warn!(name, "an object's name is not to be had, so it gets another");
        Ok(false)
    }

    fn send(
        &mut self,
        class: &str,
        target: Option<(ObjectHandle, ObjectClassHandle)>,
        message: Message,
    ) -> Result<()> {
        let model = self.federate.model();
        let (class, mut values) = (model.find_interaction_class(class)?, ParameterValues::new());
        for (name, value) in &message.values {
            values = values.with(model.find_parameter(class, name)?, names::within(value.clone()));
        }
        if self.published.insert((target.map(|it| it.1), Some(class))) {
            match target {
                Some((_, of)) => self.federate.publish_directed(of, class).wait()?,
                None => self.federate.publish_interaction(class).wait()?,
            }
        }
        let (federate, interaction) = (self.stamped(message), Interaction::new(class, values));
        Ok(match target {
            Some((object, _)) => federate.send_to(object, interaction).wait(),
            None => federate.send(interaction).wait(),
        }?)
    }

    fn attributes(&self, class: ObjectClassHandle, values: &Values) -> Result<AttributeValues> {
        values.iter().try_fold(AttributeValues::new(), |all, (name, value)| {
            Ok(all.with(
                self.federate.model().find_attribute(class, name)?,
                names::within(value.clone()),
            ))
        })
    }

    fn stamped(&mut self, message: Message) -> &mut Federate {
        let federate = self.federate.tagged(message.tag);
        match message.time {
            Some(LogicalTime::Integer(time)) => federate.at(time),
            Some(LogicalTime::Float(time)) => federate.at(time),
            None => federate,
        }
    }
}

fn check(event: Event) -> Result<()> {
    match event {
        Event::Refused { exception, .. } | Event::ConnectionLost { reason: exception, .. } => {
            Err(exception.into())
        }
        _ => Ok(()),
    }
}
