//! A link's way for datagrams. It outlives its QUIC connections, since its counts do.

use std::mem;

use muster_proto::{
    batch,
    datagram::{Fence, MAX_MESSAGE_BYTES},
    v1::{Flow, callback::Kind},
};
use muster_rti_core::Endpoint;
use uuid::Uuid;

use super::{Line, fences::Fences};
use crate::outbox::Item;

#[derive(Default)]
pub struct Path {
    line: Option<Line>,
    most_direct_paths: usize,
    /// The federate is behind. On the stream its values can collapse, and credit holds them back.
    is_paused: bool,
    outdated: u64,
    pub fences: Fences,
    /// The next datagram.
    gathered: Vec<u8>,
}

impl Path {
    pub fn attach(&mut self, line: Line, most_direct_paths: usize) {
        self.detach();
        (self.line, self.most_direct_paths) = (Some(line), most_direct_paths);
        self.fences.open(Fence::All);
    }

    pub fn detach(&mut self) {
        self.gathered.clear();
        self.line = None;
    }

    pub fn is_by(&self, line: u64) -> bool {
        self.line.as_ref().is_some_and(|it| it.id == line)
    }

    /// What the core is to know of it, with a new secret.
    pub fn endpoint(&self) -> Option<Endpoint> {
        let line = self.line.as_ref().filter(|_| !self.is_paused)?;
        let halves = [Uuid::new_v4().into_bytes(), Uuid::new_v4().into_bytes()];
        let secret = halves.as_flattened().try_into().expect("two halves make a whole");
        Some(Endpoint::new(line.address, secret, self.most_direct_paths))
    }

    /// Returns whether its endpoint has come or gone.
    pub fn handle_flow(&mut self, flow: &Flow) -> bool {
        self.fences.confirm(flow.fence);
        self.outdated = self.outdated.max(flow.outdated);
        mem::replace(&mut self.is_paused, flow.paused) != flow.paused
    }

    pub fn is_outdated(&self, sequence: u64) -> bool {
        (1..=self.outdated).contains(&sequence)
    }

    /// Returns whether the callback will go as a datagram.
    pub fn gather(&mut self, item: &Item<'_>) -> bool {
        let objects = item.members().filter_map(|member| match member {
            Kind::ReflectAttributeValues(it) => Some(it.object),
            Kind::ReceiveInteraction(it) => Some(it.object),
            _ => None,
        });
        let size = item.framed().len();
        let has_room = |it: &Line| it.has_room(self.gathered.len() + size + MAX_MESSAGE_BYTES);
        if self.is_paused
            || size > MAX_MESSAGE_BYTES
            || !self.fences.lets_pass(objects)
            || !self.line.as_ref().is_some_and(has_room)
        {
            return false;
        }
        if self.gathered.len() + size > MAX_MESSAGE_BYTES {
            self.send();
        }
        self.gathered.extend_from_slice(item.framed());
        true
    }

    /// Has to come before a fence is closed, since what was gathered is older than that fence.
    pub fn send(&mut self) {
        if let Some(line) = self.line.as_ref().filter(|_| !self.gathered.is_empty()) {
            let mut datagram = mem::take(&mut self.gathered);
            batch::put_flow(
                &mut datagram,
                &Flow { fence: self.fences.closed(), ..Flow::default() },
            );
            line.send(datagram.into());
        }
    }
}
