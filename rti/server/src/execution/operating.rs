//! What an operator sees of a federation, and does to it.

use muster_proto::{
    Exception,
    ExceptionKind::{Evicted, NameNotFound, OperationFailed},
    FederateHandle,
};
use muster_rti_core::{Input, Principal, View};
use serde_json::Value as Json;

use super::{Answer, Execution, NO_ONE};
use crate::{directory::some_of, links::Cause};

impl Execution {
    pub(super) fn operate(&mut self, input: Input, answer: Answer) {
        let takes_a_while = matches!(input, Input::Save { .. } | Input::Restore { .. });
        match self.give_core(input) {
            Ok(_) if takes_a_while => self.operator = Some(answer),
            outcome => self.answer(answer, outcome.map(drop)),
        }
        self.follow_input(Cause::of(NO_ONE));
    }

    pub(super) fn answer_operator(&mut self) {
        if let Some(outcome) = self.federation.poll_outcome()
            && let Some(operator) = self.operator.take()
        {
            self.answer(operator, outcome.map_err(|why| Exception::new(OperationFailed, why)));
        }
    }

    pub(super) fn evict(&mut self, name: &str) -> Result<(), Exception> {
        let federate = self.federation.find_federate(name).ok_or_else(|| {
            let others = some_of(&self.member_names());
            let details = format!("{:?} has no federate {name:.256?}; it has {others}", self.name);
            Exception::new(NameNotFound, details)
        })?;
        self.lose(federate, &Exception::new(Evicted, "an operator has evicted it"));
        Ok(())
    }

    /// Looking at federates pings them, so the next look has their round trips.
    pub(super) fn inspect(&mut self, view: &View, viewer: &Principal) -> Json {
        let mut seen = self.federation.inspect(view, viewer, self.now);
        if let (View::Federates, Json::Array(federates)) = (view, &mut seen) {
            for each in federates {
                let handle = each["handle"].as_u64().unwrap_or_default() as u32;
                let handle = self.federation.joined_as(FederateHandle::from_raw(handle));
                let Some(link) = self.links.get_mut(handle) else { continue };
                each["protocol"] = if link.leads_to_session() { "fedpro" } else { "grpc" }.into();
                each["connected"] = link.is_connected().into();
                each["backlog_bytes"] = link.outbox.bytes().into();
                each["sent_bytes"] = link.gauges.call_bytes.into();
                each["received_bytes"] = link.outbox.metered().into();
                each["round_trip"] = link.gauges.round_trip.map(|it| it.as_secs_f64()).into();
                link.ping();
                self.links.touch(handle);
            }
        }
        seen
    }

    pub(super) fn member_names(&self) -> Vec<String> {
        let members = self.federation.status().federates.into_iter().filter_map(|it| it.member);
        members.map(|member| member.name).collect()
    }
}
