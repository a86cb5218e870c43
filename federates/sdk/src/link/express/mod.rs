//! Sends what need not keep its turn by the fastest way that is open: directly, as a datagram to the
//! RTI, or on the stream. `docs/datagrams.md` has the rules.

mod barriers;
mod budget;
mod peers;
mod relay;
pub mod task;
mod unsettled;

use std::time::{Duration, Instant};

use muster_fom::{AttributeHandle, TransportationHandle};
use muster_proto::{
    Exception, ObjectHandle,
    datagram::MAX_MESSAGE_BYTES,
    v1::{self, Call, Flow, call::Service, express::Message},
};
use prost::Message as _;

pub use self::relay::Relay;
use self::{
    barriers::Bearing,
    budget::Budget,
    peers::Peers,
    unsettled::{Part, Unsettled},
};
use super::{State, Ticket};
use crate::AttributeSet;

/// How often the RTI gets the values that only peers have had.
const COPY_INTERVAL: Duration = Duration::from_millis(200);
/// A value that nothing has followed for this long is sent again, on the stream.
const REST: Duration = Duration::from_millis(500);

/// How the model says that a message travels.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Reliable,
    /// An update with attributes of both kinds.
    Mixed,
    Unordered(TransportationHandle),
    /// Absent if its attributes have several transportations.
    BestEffort(Option<TransportationHandle>),
}

type Sent = Result<(u64, Option<Ticket>), Exception>;

pub struct Express {
    pub relay: Option<Relay>,
    pub peers: Peers,
    pub budget: Option<Budget>,
    unsettled: Unsettled,
    /// The last call that no datagram may overtake, and the last that moved a region.
    barrier: u64,
    region_move: u64,
    acknowledged: u64,
    outdated: u64,
    last_unordered: u64,
    copied_at: Instant,
}

impl Express {
    pub fn new(bytes_per_second: u64, spent: u64) -> Self {
        Self {
            relay: None,
            peers: Peers::default(),
            budget: Budget::of(bytes_per_second, spent),
            unsettled: Unsettled::default(),
            barrier: 0,
            region_move: 0,
            acknowledged: 0,
            outdated: 0,
            last_unordered: 0,
            copied_at: Instant::now(),
        }
    }

    pub fn handle_flow(&mut self, flow: &Flow) {
        self.acknowledged = self.acknowledged.max(flow.acknowledged);
    }

    pub fn next_flow(&mut self, flow: Flow) -> Flow {
        Flow { outdated: self.outdated, failed_path: self.peers.take_failed(), ..flow }
    }

    /// A restore makes all that was sent before it void.
    pub fn forget_values(&mut self) {
        self.unsettled = Unsettled::default();
    }

    fn can_pass_the_stream(&self, message: &Message) -> bool {
        let is_in_regions = matches!(message, Message::Interaction(it) if it.regions.is_some());
        let size = message.encoded_len();
        self.acknowledged >= self.barrier
            && (self.acknowledged >= self.region_move || !is_in_regions)
            && size <= MAX_MESSAGE_BYTES
            && (self.can_relay(message.sequence(), size) || self.has_only_peers(message.sequence()))
    }

    pub fn is_connected(&self) -> bool {
        self.relay.as_ref().is_some_and(|it| it.connection.is_some())
    }

    /// Whether its node has failed, and its direct paths have not.
    fn has_only_peers(&self, sequence: u64) -> bool {
        self.relay.as_ref().is_some_and(|it| it.connection.is_none())
            && !(1..=self.outdated).contains(&sequence)
            && !self.peers.working().is_empty()
    }

    /// Whether a datagram of this size could go now, and the RTI would not drop it as outdated.
    fn can_relay(&self, sequence: u64, size: usize) -> bool {
        !(1..=self.outdated).contains(&sequence)
            && self.relay.as_ref().is_some_and(|relay| relay.has_room(size))
    }
}

impl State {
    /// Sends an update or an interaction. It is `numbered` if it has to be reliable.
    pub fn tell(&mut self, service: Service, delivery: Delivery, numbered: bool) -> Sent {
        if self.express.is_none() || delivery == Delivery::Reliable {
            return self.send(service, numbered || !matches!(delivery, Delivery::BestEffort(_)));
        }
        self.check_open()?;
        self.check_up_to_date(&service)?;
        let mut message = Message::of(service).expect("nothing else is told");
        match (delivery, &message) {
            (_, Message::Interaction(_)) if numbered => self.send(message.into_service(), true),
            _ if message.has_time() => self.send(message.into_service(), true),
            (Delivery::Unordered(by), _) => self.tell_unordered(message, by),
            (Delivery::BestEffort(by), Message::Interaction(_)) => {
                self.tell_interaction(message, by)
            }
            _ => {
                self.outbox.check_room()?;
                self.last_sequence += 1;
                message.set_sequence(self.last_sequence);
                self.tell_update(message, delivery, numbered)
            }
        }
    }

    fn tell_update(&mut self, message: Message, delivery: Delivery, numbered: bool) -> Sent {
        let (Delivery::BestEffort(by), false) = (delivery, numbered) else {
            return self.stream_update(message, true);
        };
        let (spent, express) = (self.traffic.sent_bytes, self.express_mut());
        let is_over_budget = express.budget.as_mut().is_some_and(|it| !it.allows_update(spent));
        if (is_over_budget || express.unsettled.is_holding()) && fits_a_call(&message) {
            express.unsettled.hold(Part::held(message, by));
            return Ok((0, None));
        }
        self.dispatch_update(message, by)
    }

    fn dispatch_update(&mut self, message: Message, by: Option<TransportationHandle>) -> Sent {
        if !self.can_pass_the_stream(&message) {
            return self.stream_update(message, false);
        }
        let (served, is_complete) = self.send_directly(&message, by, 0);
        let mut call = v1::Express { served, ..v1::Express::of(message) };
        if !is_complete {
            self.relay(&call);
        }
        let message = call.message.take().expect("it was put there");
        self.express_mut().unsettled.add(Part::sent(message, is_complete.then_some(call.served)));
        Ok((0, None))
    }

    fn stream_update(&mut self, message: Message, numbered: bool) -> Sent {
        let sent = self.send(Service::Express(v1::Express::of(message.clone())), numbered)?;
        self.express_mut().unsettled.replace(&message);
        Ok(sent)
    }

    fn tell_interaction(&mut self, message: Message, by: Option<TransportationHandle>) -> Sent {
        let spent = self.traffic.sent_bytes;
        if self.express_mut().budget.as_mut().is_some_and(|it| !it.allows_interaction(spent)) {
            self.traffic.over_budget += 1;
        } else if !self.can_pass_the_stream(&message) {
            return self.send(message.into_service(), false);
        } else if let (served, false) = self.send_directly(&message, by, 0) {
            self.relay(&v1::Express { served, ..v1::Express::of(message) });
        }
        Ok((0, None))
    }

    /// The stream makes it reliable, and a copy that goes ahead keeps it from waiting there.
    fn tell_unordered(&mut self, message: Message, by: TransportationHandle) -> Sent {
        let (spent, express) = (self.traffic.sent_bytes, self.express_mut());
        express.last_unordered += 1;
        let sequence = express.last_unordered;
        let is_in_budget = express.budget.as_mut().is_none_or(|it| it.allows_interaction(spent));
        let call = v1::Express { sequence, ..v1::Express::of(message.clone()) };
        let (number, ticket) = self.send(Service::Express(call), true)?;
        // One that waits for credit can still be taken back.
        if is_in_budget
            && ticket.is_none()
            && self.can_pass_the_stream(&message)
            && let (served, false) = self.send_directly(&message, Some(by), sequence)
        {
            self.relay(&v1::Express { served, sequence, ahead: true, ..v1::Express::of(message) });
        }
        Ok((number, ticket))
    }

    /// Returns who was reached, and whether that is everyone.
    fn send_directly(
        &mut self,
        message: &Message,
        by: Option<TransportationHandle>,
        sequence: u64,
    ) -> (Vec<u32>, bool) {
        // A federate that is behind may not have heard of changes to its routes.
        match (self.express.as_deref_mut(), by) {
            (Some(Express { relay: Some(relay), peers, .. }), Some(by))
                if !self.inbox.is_behind() =>
            {
                peers.send(message, by, sequence, relay, &mut self.traffic)
            }
            _ => (Vec::new(), false),
        }
    }

    /// What cannot go as a datagram takes the stream, unless it is there already.
    fn relay(&mut self, call: &v1::Express) {
        let (express, size) = (self.express_mut(), call.encoded_len());
        let can_go = express.can_relay(call.message.as_ref().map_or(0, Message::sequence), size);
        if let Some(relay) = express.relay.as_mut().filter(|_| can_go) {
            relay.send_to_rti(call.encode_to_vec().into());
            self.traffic.sent_bytes += size as u64;
            self.traffic.relayed_sent += 1;
        } else if !call.ahead {
            self.queue(&Call { number: 0, service: Some(Service::Express(call.clone())) });
        }
    }

    /// Prepares for the call that is queued next.
    pub(super) fn make_way_for(&mut self, service: &Service) {
        let Some(express) = &mut self.express else { return };
        match Bearing::of(service) {
            Bearing::None => {}
            Bearing::MovesRegions => express.region_move = self.last_number + 1,
            Bearing::Ends(object) => {
                let parts = express.unsettled.take_object(object);
                if !parts.is_empty() {
                    express.outdated = self.last_sequence;
                }
                parts.into_iter().for_each(|part| self.settle(part));
            }
            Bearing::Barrier { is_answered } => {
                express.outdated = self.last_sequence;
                self.owes_heartbeat |= !is_answered && express.relay.is_some();
                express.unsettled.take_all().into_iter().for_each(|part| self.settle(part));
                self.express_mut().barrier = self.last_number + 1;
            }
        }
    }

    /// Writes to attributes that were lost must not be repeated, or count if those come back.
    pub fn forget_lost(&mut self, object: ObjectHandle, attributes: &AttributeSet) {
        let is_lost = |attribute| attributes.contains(AttributeHandle::from_raw(attribute));
        self.express.iter_mut().for_each(|it| it.unsettled.forget(object.raw(), is_lost));
    }

    /// Does what time has made due.
    fn tick(&mut self, now: Instant) {
        self.release_held();
        let express = self.express_mut();
        let rested = express.unsettled.take_rested(|sent| now - sent >= REST);
        let mut copies = Vec::new();
        if now - express.copied_at >= COPY_INTERVAL {
            express.copied_at =
                now.min(express.copied_at + COPY_INTERVAL).max(now - COPY_INTERVAL / 2);
            copies = express.unsettled.take_copies();
        }
        rested.into_iter().for_each(|part| self.settle(part));
        copies.iter().for_each(|copy| self.relay(copy));
        if let Some(Express { relay: Some(relay), peers, .. }) = self.express.as_deref_mut() {
            peers.tick(now, relay);
            self.owes_flow |= peers.has_failed();
        }
    }

    fn release_held(&mut self) {
        while !self.outbox.is_waiting_for_credit()
            && let Some(Express { budget: Some(budget), unsettled, .. }) =
                self.express.as_deref_mut()
            && budget.allows_update(self.traffic.sent_bytes)
            && let Some(parts) = unsettled.take_stalest()
        {
            // Nothing that was held is too large, and if the link has ended, its reader says so.
            parts.into_iter().for_each(|part| drop(self.dispatch_update(part.message, part.by)));
        }
    }

    fn settle(&mut self, part: Part) {
        let call = v1::Express { repeat: part.was_sent(), ..v1::Express::of(part.message) };
        let number = self.take_number(self.outbox.is_resumable());
        self.queue(&Call { number, service: Some(Service::Express(call)) });
    }

    fn can_pass_the_stream(&self, message: &Message) -> bool {
        (self.fails_over || !self.is_resuming())
            && self.express.as_ref().is_some_and(|it| it.can_pass_the_stream(message))
    }

    fn express_mut(&mut self) -> &mut Express {
        self.express.as_mut().expect("only a link that has it comes here")
    }
}

/// What is too large has to be refused now, and not when its turn comes.
fn fits_a_call(message: &Message) -> bool {
    const WRAPPING_BYTES: usize = 32;
    message.encoded_len() + WRAPPING_BYTES <= muster_proto::MAX_CALL_BYTES
}
