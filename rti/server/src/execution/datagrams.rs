//! Passes a federate's datagrams to the core, and tells the core who takes them.

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    v1::{
        Admission, DirectNews, Express, Flow, Reply, call::Service, callback::Kind,
        direct_news::News,
    },
};
use muster_rti_core::Input;
use prost::Message;
use tracing::debug;

use super::Execution;
use crate::{
    datagrams::{Line, Path},
    links::Cause,
};

impl Execution {
    pub(super) fn begin_datagrams(
        &mut self,
        federate: FederateHandle,
        line: Line,
        most_direct_paths: usize,
    ) {
        let Some(link) = self.links.get_mut(federate) else { return };
        debug!(federation = self.name, federate = link.terms.name, "takes datagrams");
        link.datagrams.get_or_insert_default().attach(line, most_direct_paths);
        self.links.touch(federate);
        self.tell_endpoint(federate);
    }

    pub(super) fn end_datagrams(&mut self, federate: FederateHandle, by: u64) {
        if let Some(path) = self.path_of(federate).filter(|it| it.is_by(by)) {
            path.detach();
            self.tell_endpoint(federate);
        }
    }

    pub(super) fn handle_datagram_flow(&mut self, federate: FederateHandle, flow: &Flow) {
        if self.path_of(federate).is_some_and(|path| path.handle_flow(flow)) {
            self.tell_endpoint(federate);
        }
        if flow.failed_path != 0 {
            let input = Input::PathFailed { federate, path: flow.failed_path };
            self.inform_core(input, Cause::of(federate));
        }
    }

    pub(super) fn handle_datagram(&mut self, from: FederateHandle, by: u64, datagram: Bytes) {
        let Some(link) = self.links.get_mut(from) else { return };
        let Some(path) = link.datagrams.as_ref().filter(|it| it.is_by(by)) else { return };
        let Some(call) = Express::decode(datagram).ok().filter(|it| it.message.is_some()) else {
            return self.directory.reject_datagram(&link.terms.name);
        };
        // A datagram takes no credit, so one that is held for flooding would go on.
        let is_held = link.held_by > 0 || link.connection.is_none();
        if is_held || call.message.as_ref().is_some_and(|it| path.is_outdated(it.sequence())) {
            return;
        }
        let cause = Cause::datagram(from, call.ahead);
        let input = Input::Call { from, service: Service::Express(call) };
        if let Err(refusal) = self.give_core(input) {
            self.links.deliver(&[from], Kind::Reply(Reply::to(0, Err(refusal))), Cause::of(from));
        }
        self.follow_input(cause);
    }

    /// Sets a fence where no other callback does, so that the federate drops those under way.
    pub(super) fn outdate_datagrams_to(&mut self, federate: FederateHandle) {
        if self.path_of(federate).is_some() {
            let news = DirectNews { news: Some(News::Admission(Admission::default())) };
            self.links.deliver(&[federate], Kind::DirectNews(news), Cause::of(federate));
        }
    }

    fn tell_endpoint(&mut self, federate: FederateHandle) {
        let endpoint = self.path_of(federate).and_then(|path| path.endpoint());
        self.inform_core(Input::Datagrams { federate, endpoint }, Cause::of(federate));
    }

    fn path_of(&mut self, federate: FederateHandle) -> Option<&mut Path> {
        self.links.get_mut(federate)?.datagrams.as_deref_mut()
    }
}
