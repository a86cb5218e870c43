//! Who stands behind a federate, and what it may do.

use muster_fom::Model;
use muster_proto::v1::{Switch, call::Service};
use serde::{Deserialize, Serialize};

use crate::{Result, lineage::Class};

/// A name and its permissions. The default is anonymous and may do everything.
///
/// A class is given by its name, with as many of its superclasses as it takes to tell it from
/// others: `"Platform.Aircraft"`. That covers every object or interaction class that fits, in
/// later modules too, and all their subclasses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Principal {
    name: Option<String>,
    not_to_publish: Vec<String>,
    not_to_subscribe: Vec<String>,
    only: Option<Vec<String>>,
    only_observes: bool,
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

    /// Forbids every class but these, both ways. Their superclasses can still be subscribed to,
    /// and bring only instances of these. It adds nothing to the model.
    #[must_use]
    pub fn narrowed_to(self, classes: Vec<String>) -> Self {
        Self { only: Some(classes), ..self }
    }

    /// It joins as an observer, and publishes only what the model opens to observers. It gets no
    /// private value, adds nothing to the model, and neither begins nor ends a save, a restore or
    /// a synchronization point.
    #[must_use]
    pub fn only_observing(self) -> Self {
        // Those reports quote the values of updates.
        Self { only_observes: true, ..self }.forbid_subscribing("HLAreportServiceInvocation")
    }

    pub(crate) fn account(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub(crate) fn only_observes(&self) -> bool {
        self.only_observes
    }

    pub(crate) fn is_narrowed(&self) -> bool {
        self.only.is_some()
    }

    pub(crate) fn may_publish(&self, model: &Model, class: impl Class) -> bool {
        !covers(&self.not_to_publish, model, class)
            && self.has_in_reach(model, class)
            && (!self.only_observes || class.is_open_to_observers(model))
    }

    pub(crate) fn may_receive(&self, model: &Model, class: impl Class) -> bool {
        !covers(&self.not_to_subscribe, model, class) && self.has_in_reach(model, class)
    }

    pub(crate) fn authorize_publishing(&self, model: &Model, class: impl Class) -> Result {
        self.authorize(self.may_publish(model, class), "publish", class.path(model))
    }

    pub(crate) fn authorize_subscribing(&self, model: &Model, class: impl Class) -> Result {
        let leads_to_its_own = || {
            self.only.is_some() && class.family(model).iter().any(|it| self.may_receive(model, *it))
        };
        let is_allowed = self.may_receive(model, class) || leads_to_its_own();
        self.authorize(is_allowed, "subscribe to", class.path(model))
    }

    pub(crate) fn authorize_asking(&self, model: &Model, class: impl Class) -> Result {
        self.authorize(self.may_receive(model, class), "ask about", class.path(model))
    }

    /// One that is narrowed could give a new subclass of anything the name of its own class.
    pub(crate) fn authorize_extending(&self) -> Result {
        self.authorize(
            !self.only_observes && !self.is_narrowed(),
            "add to",
            "the federation's model",
        )
    }

    /// Refuses the calls by which one who only observes could hold the others up, or fill the disk.
    pub(crate) fn authorize_call(&self, service: &Service) -> Result {
        let (act, what) = match service {
            _ if !self.only_observes => return Ok(()),
            Service::RequestFederationSave(_) => ("request", "a save"),
            Service::AbortFederationSave(_) => ("abort", "a save"),
            Service::RequestFederationRestore(_) => ("request", "a restore"),
            Service::AbortFederationRestore(_) => ("abort", "a restore"),
            Service::RegisterFederationSynchronizationPoint(_) => {
                ("register", "a synchronization point")
            }
            Service::ReserveObjectInstanceName(_)
            | Service::ReserveMultipleObjectInstanceNames(_) => ("reserve", "a name"),
            Service::SetSwitch(it) if it.on && it.switch() == Switch::SendServiceReportsToFile => {
                ("send", "reports to a file")
            }
            _ => return Ok(()),
        };
        self.authorize(false, act, what)
    }

    fn has_in_reach(&self, model: &Model, class: impl Class) -> bool {
        self.only.as_ref().is_none_or(|only| covers(only, model, class))
    }

    fn authorize(&self, allowed: bool, act: &str, what: &str) -> Result {
        if !allowed {
            let name = self.name.as_deref().unwrap_or("an anonymous federate");
            let role = if self.only_observes { ", as an observer," } else { "" };
            refuse!(Unauthorized, "{name}{role} may not {act} {what}; ask the operator of the RTI");
        }
        Ok(())
    }
}

fn covers(names: &[String], model: &Model, class: impl Class) -> bool {
    names.iter().any(|name| {
        class.lineage(model).any(|class| {
            let above = class.path(model).strip_suffix(name.as_str());
            above.is_some_and(|above| above.is_empty() || above.ends_with('.'))
        })
    })
}
