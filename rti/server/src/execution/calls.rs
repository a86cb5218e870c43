//! Passes a federate's calls to the core, and answers them.

use std::time::Duration;

use muster_proto::{
    Exception, FederateHandle,
    batch::{Part, Parts},
    v1::{Reply, call::Service, callback::Kind},
};
use muster_rti_core::Input;
use tracing::info;

use super::Execution;
use crate::{
    connection::Origin,
    json_values,
    link::{Admitted, End},
    links::Cause,
};

/// How long a federation that ends with its last federate outlasts a standard one.
const LINGERING: Duration = Duration::from_secs(10);

impl Execution {
    pub(super) fn handle_batch(&mut self, origin: Origin, parts: Parts) -> Result<(), Exception> {
        let Some(link) = self.link_at(origin) else { return Ok(()) };
        link.quiet_for = Duration::ZERO;
        self.links.touch(origin.federate);
        for part in parts {
            let Some(link) = self.links.get_mut(origin.federate) else { break };
            match part? {
                Part::Flow(flow) => {
                    link.handle_flow(&flow);
                    if link.datagrams.is_some() {
                        self.handle_datagram_flow(origin.federate, &flow);
                    }
                }
                Part::Item(encoded) => {
                    let (mut call, answers_all) = (link.admit(encoded)?, link.leads_to_session());
                    if link.terms.takes_json {
                        let model = self.federation.model();
                        call.service = call.service.and_then(|it| json_values::encode(model, it));
                    }
                    self.handle_call(origin.federate, call, answers_all);
                }
            }
        }
        Ok(())
    }

    fn handle_call(&mut self, from: FederateHandle, call: Admitted, answers_all: bool) {
        let Admitted { number, service } = call;
        let silent = !answers_all
            && matches!(
                service,
                Ok(Service::UpdateAttributeValues(_)
                    | Service::SendInteraction(_)
                    | Service::UpdateTogether(_)
                    | Service::Express(_))
            );
        let resigning = matches!(service, Ok(Service::ResignFederationExecution(_)));
        let unsubscribing = service.as_ref().is_ok_and(unsubscribes);
        let forgotten = match &service {
            Ok(Service::LocalDeleteObjectInstance(it)) => Some(it.object),
            _ => None,
        };
        let deleted = match &service {
            Ok(Service::DeleteObjectInstance(it)) => Some(it.object),
            _ => None,
        };
        let cause = match service.as_ref().is_ok_and(can_release) {
            true => Cause::releasing(from),
            false if matches!(&service, Ok(Service::Express(it)) if it.ahead) => {
                Cause::datagram(from, true)
            }
            false => Cause::of(from),
        };
        let result = service.and_then(|service| self.give_core(Input::Call { from, service }));
        let succeeded = result.is_ok();
        if succeeded
            && (resigning || forgotten.is_some())
            && let Some(link) = self.links.get_mut(from)
        {
            // After this reply the federate could make nothing of the values that still wait.
            match forgotten {
                Some(object) => link.outbox.seal_object(object),
                None => link.outbox.seal_all(),
            }
        }
        if let Some(object) = deleted
            && let Some(link) = self.links.get_mut(from)
        {
            link.outbox.seal_notices(object);
        }
        if succeeded && unsubscribing {
            self.outdate_datagrams_to(from);
        }
        if !(silent && succeeded) {
            self.links.deliver(&[from], Kind::Reply(Reply::to(number, result)), Cause::of(from));
        }
        self.follow_input(cause);
        if resigning
            && succeeded
            && let Some(link) = self.links.remove(from)
        {
            info!(federation = self.name, federate = link.terms.name, "resigned");
            if link.leads_to_session() {
                self.lingers_until = self.now + LINGERING;
            }
            self.close(from, link, End::Resigned);
            self.end_if_deserted();
        }
    }
}

fn unsubscribes(service: &Service) -> bool {
    matches!(
        service,
        Service::UnsubscribeObjectClass(_)
            | Service::UnsubscribeObjectClassAttributes(_)
            | Service::UnsubscribeObjectClassAttributesWithRegions(_)
            | Service::UnsubscribeObjectClassDirectedInteractions(_)
            | Service::UnsubscribeInteractionClass(_)
            | Service::UnsubscribeInteractionClassWithRegions(_)
    )
}

/// Whether a call can let out what the core has held for a grant or for the end of a save.
fn can_release(service: &Service) -> bool {
    matches!(
        service,
        Service::AdvanceTime(_)
            | Service::EnableAsynchronousDelivery(_)
            | Service::DisableTimeConstrained(_)
            | Service::FederateSaveComplete(_)
            | Service::AbortFederationSave(_)
            | Service::FederateRestoreComplete(_)
            | Service::ResignFederationExecution(_)
    )
}
