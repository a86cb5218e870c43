//! A federate's direct paths, and the routes that the RTI has given it over them.
//!
//! Each packet tells whether its sender has lately heard the other end. A path is used only while
//! such packets come, so one that fails in either direction falls back to the RTI by itself.

use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use bytes::Bytes;
use muster_fom::TransportationHandle;
use muster_proto::{
    FederateHandle,
    datagram::sealing::{self, Seal},
    v1::{self, Callback, Subject, callback::Kind, direct_news::News, express::Message},
};
use prost::Message as _;
use rustc_hash::FxHashMap;

use super::Relay;
use crate::Traffic;

/// The sender has heard the receiver.
const HEARD: u8 = 1;
/// The sender has made this hop bad on purpose, so the receiver does not too.
const IMPAIRED: u8 = 2;

const KEEP_ALIVE: Duration = Duration::from_millis(200);
const SILENCE: Duration = Duration::from_secs(1);
/// After this the RTI is told, so that another peer can have the place.
const GIVE_UP: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Peers {
    by_handle: FxHashMap<u32, Peer>,
    /// By the part of a path's number that its packets show.
    handles: FxHashMap<u32, u32>,
    routes: FxHashMap<Subject, v1::Route>,
    failed: Option<u64>,
}

struct Peer {
    path: u64,
    address: SocketAddr,
    seal: Seal,
    opened_at: Instant,
    sent_at: Option<Instant>,
    heard_at: Option<Instant>,
    /// When it last said that it hears us.
    confirmed_at: Option<Instant>,
}

/// What a packet held.
pub struct Opened {
    pub peer: u32,
    /// Empty if it was only a sign of life.
    pub callback: Bytes,
    pub was_impaired: bool,
}

impl Peers {
    pub fn handle_news(&mut self, news: News) {
        match news {
            News::PathOpened(it) => {
                // Left out, it never answers, and its traffic is relayed.
                let seal = Seal::new(it.path, &it.sending_key, &it.receiving_key);
                let Some((seal, address)) = seal.zip(it.address.parse().ok()) else { return };
                let (opened_at, (sent_at, heard_at, confirmed_at)) =
                    (Instant::now(), Default::default());
                let peer = Peer {
                    path: it.path,
                    address,
                    seal,
                    opened_at,
                    sent_at,
                    heard_at,
                    confirmed_at,
                };
                self.by_handle.insert(it.peer, peer);
                self.handles.insert(it.path as u32, it.peer);
            }
            News::PathClosed(path) => {
                self.handles.remove(&(path as u32)).map(|peer| self.by_handle.remove(&peer));
            }
            News::Route(it) if it.hops.is_empty() => {
                _ = self.routes.remove(&it.subject.unwrap_or_default())
            }
            News::Route(it) => _ = self.routes.insert(it.subject.unwrap_or_default(), it),
            News::AllClosed(_) => *self = Self::default(),
            News::Admission(_) => {}
        }
    }

    /// Returns who was reached, and whether that is everyone who wants the message.
    pub fn send(
        &mut self,
        message: &Message,
        by: TransportationHandle,
        sequence: u64,
        relay: &mut Relay,
        traffic: &mut Traffic,
    ) -> (Vec<u32>, bool) {
        let Some(route) = message.subject().and_then(|it| self.routes.get(&it)) else {
            return (Vec::new(), false);
        };
        let (now, mut served) = (Instant::now(), Vec::new());
        for hop in &route.hops {
            let Some(peer) = self.by_handle.get_mut(&hop.peer).filter(|it| it.works(now)) else {
                continue;
            };
            served.push(hop.peer);
            if let Some(callback) = as_received(message, by, sequence, route.epoch, hop) {
                let content = Callback { kind: Some(callback) }.encode_to_vec();
                traffic.sent_bytes += content.len() as u64;
                traffic.direct_sent += 1;
                peer.send(&content, now, relay);
            }
        }
        let is_complete = route.complete && served.len() == route.hops.len();
        (served, is_complete)
    }

    /// `None` for a packet that is malformed, replayed or a stranger's.
    pub fn open(&mut self, packet: &mut [u8], relay: Option<&mut Relay>) -> Option<Opened> {
        let handle = *self.handles.get(&sealing::path_of(packet)?)?;
        let (peer, now) = (self.by_handle.get_mut(&handle)?, Instant::now());
        let (flags, content) = peer.seal.open(packet)?;
        let is_news = !is_recent(peer.heard_at.replace(now), now);
        if flags & HEARD != 0 {
            peer.confirmed_at = Some(now);
        }
        if let Some(relay) = relay.filter(|_| is_news) {
            peer.send(&[], now, relay);
        }
        let callback = Bytes::copy_from_slice(content);
        Some(Opened { peer: handle, callback, was_impaired: flags & IMPAIRED != 0 })
    }

    pub fn tick(&mut self, now: Instant, relay: &mut Relay) {
        for peer in self.by_handle.values_mut() {
            if peer.sent_at.is_none_or(|it| now - it >= KEEP_ALIVE) {
                peer.send(&[], now, relay);
            }
            if now - peer.confirmed_at.unwrap_or(peer.opened_at) >= GIVE_UP {
                self.failed = Some(peer.path);
            }
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failed.is_some()
    }

    /// 0 for none. A path comes up again at each tick until the RTI has closed it.
    pub fn take_failed(&mut self) -> u64 {
        self.failed.take().unwrap_or(0)
    }

    pub fn working(&self) -> Vec<FederateHandle> {
        let now = Instant::now();
        let working = self.by_handle.iter().filter(|(_, peer)| peer.works(now));
        let mut handles: Vec<_> = working.map(|(&it, _)| FederateHandle::from_raw(it)).collect();
        handles.sort_unstable();
        handles
    }
}

impl Peer {
    fn works(&self, now: Instant) -> bool {
        is_recent(self.confirmed_at, now)
    }

    fn send(&mut self, content: &[u8], now: Instant, relay: &mut Relay) {
        let flag = |flag, is_set| if is_set { flag } else { 0 };
        let flags =
            flag(HEARD, is_recent(self.heard_at, now)) | flag(IMPAIRED, relay.impairment.is_on());
        self.sent_at = Some(now);
        relay.send_to_peer(self.address, self.seal.close(flags, content));
    }
}

fn is_recent(moment: Option<Instant>, now: Instant) -> bool {
    moment.is_some_and(|it| now - it < SILENCE)
}

/// The callback that the RTI would have made. The receiver knows its producer from the path.
fn as_received(
    message: &Message,
    by: TransportationHandle,
    sequence: u64,
    epoch: u64,
    hop: &v1::Hop,
) -> Option<Kind> {
    match message {
        Message::Update(it) => {
            let values = it.values.iter().filter(|value| hop.attributes.contains(&value.handle));
            let reflection = v1::ReflectAttributeValues {
                object: it.object,
                values: values.cloned().collect(),
                tag: it.tag.clone(),
                transportation: by.raw(),
                best_effort: true,
                epoch,
                sequence: it.sequence,
                ..Default::default()
            };
            (!reflection.values.is_empty()).then_some(Kind::ReflectAttributeValues(reflection))
        }
        Message::Interaction(it) => Some(Kind::ReceiveInteraction(v1::ReceiveInteraction {
            class: it.class,
            values: it.values.clone(),
            tag: it.tag.clone(),
            transportation: by.raw(),
            best_effort: sequence == 0,
            sequence,
            ..Default::default()
        })),
        Message::Together(_) => None,
    }
}
