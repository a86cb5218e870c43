//! Who stands behind a federate, and what it may do.

use muster_fom::Model;

use crate::{Result, lineage::Class};

/// A name and its permissions. The default is anonymous and may do everything.
///
/// A class is given by its name, with as many of its superclasses as it takes to tell it from
/// others: `"Platform.Aircraft"`. A ban covers every object or interaction class that fits, in
/// later modules too, and all their subclasses.
#[derive(Clone, Debug, Default)]
pub struct Principal {
    name: Option<String>,
    not_to_publish: Vec<String>,
    not_to_subscribe: Vec<String>,
}

impl Principal {
    /// A principal of this name that may do everything.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// Forbids publishing the class, or acquiring its instances as one of its superclasses.
    #[must_use]
    pub fn forbid_publishing(mut self, class: impl Into<String>) -> Self {
        self.not_to_publish.push(class.into());
        self
    }

    /// Forbids subscribing to the class, or receiving it as one of its superclasses.
    #[must_use]
    pub fn forbid_subscribing(mut self, class: impl Into<String>) -> Self {
        self.not_to_subscribe.push(class.into());
        self
    }

    pub(crate) fn may_publish(&self, model: &Model, class: impl Class) -> bool {
        !covers(&self.not_to_publish, model, class)
    }

    pub(crate) fn may_receive(&self, model: &Model, class: impl Class) -> bool {
        !covers(&self.not_to_subscribe, model, class)
    }

    pub(crate) fn authorize_publishing(&self, model: &Model, class: impl Class) -> Result {
        self.authorize(self.may_publish(model, class), "publish", class.path(model))
    }

    pub(crate) fn authorize_subscribing(&self, model: &Model, class: impl Class) -> Result {
        self.authorize(self.may_receive(model, class), "subscribe to", class.path(model))
    }

    fn authorize(&self, allowed: bool, act: &str, class: &str) -> Result {
        if !allowed {
            let name = self.name.as_deref().unwrap_or("an anonymous federate");
            refuse!(Unauthorized, "{name} may not {act} {class}; ask the operator of the RTI");
        }
        Ok(())
    }
}

fn covers(bans: &[String], model: &Model, class: impl Class) -> bool {
    bans.iter().any(|ban| {
        class.lineage(model).any(|class| {
            let above = class.path(model).strip_suffix(ban.as_str());
            above.is_some_and(|above| above.is_empty() || above.ends_with('.'))
        })
    })
}
