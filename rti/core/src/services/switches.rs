//! The switches by which a federate chooses its advisories.

use muster_proto::{
    FederateHandle,
    v1::{self, Switch},
};

use crate::{Federation, Result};

impl Federation {
    pub(crate) fn switch(&mut self, from: FederateHandle, call: v1::GetSwitch) -> Result<bool> {
        self.position_of(from, call.switch).copied()
    }

    pub(crate) fn set_switch(&mut self, from: FederateHandle, call: v1::SetSwitch) -> Result {
        let was_on = std::mem::replace(self.position_of(from, call.switch)?, call.on);
        if call.on && !was_on {
            self.catch_up_on_advice(from, call.switch());
        }
        Ok(())
    }

    fn position_of(&mut self, federate: FederateHandle, raw: i32) -> Result<&mut bool> {
        let switches = &mut self.federate_mut(federate).switches;
        Ok(match Switch::try_from(raw).unwrap_or_default() {
            Switch::ObjectClassRelevanceAdvisory => &mut switches.object_class_relevance,
            Switch::AttributeRelevanceAdvisory => &mut switches.attribute_relevance,
            Switch::AttributeScopeAdvisory => &mut switches.attribute_scope,
            Switch::InteractionRelevanceAdvisory => &mut switches.interaction_relevance,
            Switch::Unspecified => refuse!(MalformedMessage, "this RTI has no switch {raw}"),
        })
    }

    fn catch_up_on_advice(&mut self, federate: FederateHandle, switch: Switch) {
        match switch {
            Switch::ObjectClassRelevanceAdvisory => {
                for class in self.publications.classes_of(federate) {
                    self.advise_registration(class, federate);
                }
            }
            Switch::InteractionRelevanceAdvisory => {
                for class in self.interaction_publications.classes_of(federate) {
                    self.advise_sending(class, federate);
                }
            }
            Switch::AttributeRelevanceAdvisory => {
                for object in self.federate(federate).owned.clone() {
                    self.advise_owners(object);
                }
            }
            Switch::AttributeScopeAdvisory | Switch::Unspecified => {}
        }
    }
}
