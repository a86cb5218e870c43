//! The objects that carry payloads.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use muster_sdk::{
    AttributeValues, Event, Federate, ObjectHandle, Pending,
    fom::{AttributeHandle, ObjectClassHandle},
};

use super::{payload::Payload, seat::await_event};

pub const TAG: &[u8] = b"-";
pub const PAYLOAD: (&str, [&str; 1]) = ("Item", ["Payload"]);

/// The class `Item`, and its one attribute.
#[derive(Clone, Copy)]
pub struct Item {
    pub class: ObjectClassHandle,
    attribute: AttributeHandle,
}

impl Item {
    pub fn of(federate: &Federate) -> Result<Self> {
        let class = federate.model().find_object_class("Item")?;
        Ok(Self { class, attribute: federate.model().find_attribute(class, "Payload")? })
    }

    pub fn register(self, federate: &mut Federate) -> Pending<ObjectHandle> {
        federate.register(self.class, AttributeValues::new())
    }

    pub fn update(
        self,
        federate: &mut Federate,
        object: ObjectHandle,
        payload: Payload,
    ) -> Result<()> {
        Ok(self.send(federate, object, payload).wait()?)
    }

    pub fn send(
        self,
        federate: &mut Federate,
        object: ObjectHandle,
        payload: Payload,
    ) -> Pending<()> {
        let values = AttributeValues::new().with(self.attribute, payload.encode().to_vec());
        federate.tagged(TAG).update(object, values)
    }
}

pub fn discover(federate: &mut Federate, count: usize) -> Result<Vec<ObjectHandle>> {
    let mut discovered = HashSet::new();
    await_event(federate, |event| {
        if let Event::Discovered { object, .. } = event {
            ensure!(discovered.insert(object), "an object was discovered twice");
        }
        Ok((discovered.len() == count).then_some(()))
    })?;
    Ok(discovered.into_iter().collect())
}

pub fn next_payload(federate: &mut Federate) -> Result<Payload> {
    await_event(federate, |event| match event {
        Event::Reflected { update, .. } => Payload::decode(update.iter()).map(Some),
        Event::Received { interaction, .. } => {
            Payload::decode(interaction.parameters.iter()).map(Some)
        }
        Event::Discovered { .. } => anyhow::bail!("one object too many was discovered"),
        _ => Ok(None),
    })
}
