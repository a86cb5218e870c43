//! Drops what datagrams can bring and the author must not see: old values, repeats, and messages
//! that are no longer wanted. It reads in the author's order, so it agrees with the events.

use std::collections::BTreeSet;

use bytes::Bytes;
use muster_proto::{
    datagram::{Fence, fences},
    v1::{self, Callback, CallbackBatch, Origin, Subject, callback::Kind, direct_news::News},
};
use prost::Message;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Further early copies from one sender are dropped, and wait for the stream.
const MOST_AHEAD: usize = 4096;

#[derive(Default)]
pub struct Sieve {
    pub stale: u64,
    pub malformed: u64,
    /// The last fence that the RTI has closed. Callbacks that set one belong to the next.
    closed: u64,
    fence_of_all: u64,
    objects: FxHashMap<u64, Seen>,
    admitted: FxHashMap<(Subject, u32), v1::Admission>,
    unordered: FxHashMap<u32, Unordered>,
}

#[derive(Default)]
struct Seen {
    fence: u64,
    /// Sorted by attribute.
    values: SmallVec<[Newest; 2]>,
}

#[derive(Clone, Copy)]
struct Newest {
    attribute: u32,
    producer: u32,
    epoch: u64,
    sequence: u64,
    /// The RTI's copy has come since, and may be older than what came directly.
    is_in_doubt: bool,
}

/// One sender's reliable, unordered interactions.
#[derive(Default)]
struct Unordered {
    last_on_stream: u64,
    /// The later ones that have come as datagrams.
    ahead: BTreeSet<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Stream,
    Relayed { fence: u64 },
    Direct,
}

impl Sieve {
    pub fn close_fence(&mut self, fence: u64) {
        self.closed = self.closed.max(fence);
    }

    pub fn forget(&mut self, object: u64) {
        self.objects.remove(&object);
    }

    /// Returns whether anything is left of a callback. `knows` tells of an object.
    pub fn sift_streamed(&mut self, callback: &mut Kind, knows: &impl Fn(u64) -> bool) -> bool {
        let is_new = matches!(callback, Kind::DiscoverObjectInstance(_) | Kind::ObjectRestored(_));
        fences(callback, &mut |fence| match fence {
            Fence::All => self.fence_of_all = self.closed + 1,
            Fence::Object(it) if is_new || knows(it) => {
                self.objects.entry(it).or_default().fence = self.closed + 1;
            }
            Fence::Object(_) => {}
        });
        match callback {
            Kind::DirectNews(v1::DirectNews { news: Some(News::Admission(it)) }) => self.admit(it),
            Kind::DirectNews(v1::DirectNews { news: Some(News::AllClosed(_)) }) => {
                self.admitted.clear()
            }
            Kind::FederationRestored(_) => (self.objects, self.unordered) = Default::default(),
            Kind::FederateLeft(it) => {
                let last = Unordered { last_on_stream: u64::MAX, ahead: BTreeSet::new() };
                self.unordered.entry(it.federate).and_modify(|unordered| *unordered = last);
            }
            _ => {}
        }
        self.sift(callback, Way::Stream, knows)
    }

    /// What is left of a datagram from the RTI, or of a message from a `peer`.
    pub fn sift_datagram(
        &mut self,
        peer: Option<u32>,
        content: Bytes,
        knows: &impl Fn(u64) -> bool,
    ) -> Vec<Kind> {
        let decoded = match peer {
            Some(_) => Callback::decode(content).map(|it| (vec![it], Way::Direct)),
            None => CallbackBatch::decode(content).map(|batch| {
                (batch.callbacks, Way::Relayed { fence: batch.flow.unwrap_or_default().fence })
            }),
        };
        self.malformed += u64::from(decoded.is_err());
        let Ok((callbacks, way)) = decoded else { return Vec::new() };
        let mut callbacks: Vec<_> = callbacks.into_iter().filter_map(|it| it.kind).collect();
        callbacks.retain_mut(|callback| {
            let is_admitted = peer.is_none_or(|peer| self.is_admitted(peer, callback));
            self.stale += u64::from(!is_admitted);
            is_admitted && self.sift(callback, way, knows)
        });
        callbacks
    }

    fn admit(&mut self, admission: &v1::Admission) {
        let key = (admission.subject.unwrap_or_default(), admission.sender);
        match admission.open {
            true => self.admitted.insert(key, admission.clone()),
            false => self.admitted.remove(&key),
        };
    }

    /// Also takes out all that a peer has no right to say.
    fn is_admitted(&self, peer: u32, callback: &mut Kind) -> bool {
        match callback {
            Kind::ReflectAttributeValues(it) => {
                let admission = self.admitted.get(&(Subject::object(it.object), peer));
                let Some(admission) = admission.filter(|open| open.epoch == it.epoch) else {
                    return false;
                };
                it.values.retain(|value| admission.attributes.contains(&value.handle));
                (it.producer, it.stamp, it.regions) = (peer, None, None);
                it.set_origin(Origin::Update);
                !it.values.is_empty()
            }
            Kind::ReceiveInteraction(it) => {
                (it.producer, it.object, it.stamp, it.regions) = (peer, 0, None, None);
                self.admitted.contains_key(&(Subject::interactions(it.class), peer))
            }
            _ => false,
        }
    }

    fn sift(&mut self, callback: &mut Kind, way: Way, knows: &impl Fn(u64) -> bool) -> bool {
        let stands = match callback {
            Kind::Together(unit) => {
                let mut stands = |member: &mut Kind| self.sift(member, way, knows);
                unit.callbacks.retain_mut(|it| it.kind.as_mut().is_some_and(&mut stands));
                return !unit.callbacks.is_empty();
            }
            Kind::ReflectAttributeValues(it) if it.best_effort => {
                knows(it.object) && self.is_in_time(it.object, way) && self.keep_newer(it, way)
            }
            Kind::ReceiveInteraction(it) => {
                (way == Way::Stream || it.object == 0 || knows(it.object))
                    && self.is_in_time(it.object, way)
                    && self.is_first(it, way)
            }
            _ => way == Way::Stream,
        };
        self.stale += u64::from(!stands);
        stands
    }

    fn is_in_time(&self, object: u64, way: Way) -> bool {
        let Way::Relayed { fence } = way else { return true };
        fence >= self.fence_of_all && self.objects.get(&object).is_none_or(|it| fence >= it.fence)
    }

    fn keep_newer(&mut self, reflection: &mut v1::ReflectAttributeValues, way: Way) -> bool {
        let &mut v1::ReflectAttributeValues { object, producer, epoch, sequence, .. } = reflection;
        let seen = &mut self.objects.entry(object).or_default().values;
        let is_copy = reflection.origin() != Origin::Update;
        reflection.values.retain(|value| {
            let newest =
                Newest { attribute: value.handle, producer, epoch, sequence, is_in_doubt: false };
            let found = seen.binary_search_by_key(&value.handle, |it| it.attribute);
            if sequence == 0 {
                found.into_iter().for_each(|at| seen[at].is_in_doubt = is_copy);
                return way == Way::Stream;
            }
            match found {
                Ok(at) if !newest.follows(&seen[at]) => return false,
                Ok(at) => seen[at] = newest,
                Err(at) => seen.insert(at, newest),
            }
            true
        });
        !reflection.values.is_empty()
    }

    fn is_first(&mut self, interaction: &v1::ReceiveInteraction, way: Way) -> bool {
        let sequence = interaction.sequence;
        if sequence == 0 {
            return way == Way::Stream || interaction.best_effort;
        }
        let Unordered { last_on_stream, ahead } =
            self.unordered.entry(interaction.producer).or_default();
        if way != Way::Stream {
            return sequence > *last_on_stream
                && ahead.len() < MOST_AHEAD
                && ahead.insert(sequence);
        }
        *last_on_stream = sequence;
        *ahead = ahead.split_off(&sequence);
        !ahead.remove(&sequence)
    }
}

impl Newest {
    fn follows(&self, other: &Self) -> bool {
        match self.producer == other.producer {
            true => {
                self.sequence > other.sequence
                    || (self.sequence == other.sequence && other.is_in_doubt)
            }
            false => self.epoch > other.epoch,
        }
    }
}
