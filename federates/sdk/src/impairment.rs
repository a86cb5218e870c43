//! Makes a link bad on purpose: see [`Builder::net`](crate::Builder::net).

use std::{
    collections::VecDeque,
    hash::{BuildHasher, Hash},
    pin::Pin,
};

use muster_netcode::conditions::{Channel, Conditions};
use rustc_hash::FxBuildHasher;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until},
};
use tokio_stream::{Stream, StreamExt, wrappers::UnboundedReceiverStream};

use crate::background;

type Boxed<T> = Pin<Box<dyn Stream<Item = T> + Send>>;

/// The conditions of one federate's link.
#[derive(Clone, Copy)]
pub struct Net {
    conditions: Conditions,
    /// So that federates with one seed do not lose the same packets.
    federate: u64,
}

/// What happens to the datagrams of one direction.
pub struct Impairment(Option<Channel>);

impl Net {
    pub fn new(conditions: Conditions, federate: impl Hash) -> Self {
        Self { conditions, federate: FxBuildHasher.hash_one(federate) }
    }

    pub fn is_perfect(self) -> bool {
        self.conditions.is_perfect()
    }

    pub fn calls<T: Send + 'static>(self, calls: Boxed<T>) -> Boxed<T> {
        delayed(calls, self.channel(0))
    }

    pub fn callbacks<T: Send + 'static>(self, callbacks: Boxed<T>) -> Boxed<T> {
        delayed(callbacks, self.channel(1))
    }

    pub fn datagrams_out(self) -> Impairment {
        Impairment(self.channel(2))
    }

    pub fn datagrams_in(self) -> Impairment {
        Impairment(self.channel(3))
    }

    pub fn packets_of_peers(self) -> Impairment {
        Impairment(self.channel(4))
    }

    fn channel(self, direction: u64) -> Option<Channel> {
        let number = self.federate.wrapping_add(direction);
        (!self.is_perfect()).then(|| self.conditions.channel(number))
    }
}

impl Impairment {
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Lets a datagram arrive now, later or never.
    pub fn pass(&mut self, arrive: impl FnOnce() + Send + 'static) {
        let Some(channel) = &mut self.0 else { return arrive() };
        if let Some(due) = channel.datagram().map(|delay| Instant::now() + delay) {
            background::spawn(async move {
                sleep_until(due).await;
                arrive();
            });
        }
    }
}

/// As on TCP, nothing is lost, and a batch that is late holds up those behind it. Credit bounds what
/// is under way.
fn delayed<T: Send + 'static>(mut source: Boxed<T>, channel: Option<Channel>) -> Boxed<T> {
    let Some(mut channel) = channel else { return source };
    let (arrive, arrived) = mpsc::unbounded_channel();
    background::spawn(async move {
        let (mut under_way, mut is_open) = (VecDeque::new(), true);
        while is_open || !under_way.is_empty() {
            let due = under_way.front().map(|(due, _)| *due);
            tokio::select! {
                biased;
                () = arrive.closed() => break,
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    under_way.pop_front().map(|(_, item)| arrive.send(item));
                }
                item = source.next(), if is_open => match item {
                    Some(item) => under_way.push_back((Instant::now() + channel.reliable(), item)),
                    None => is_open = false,
                },
            }
        }
    });
    Box::pin(UnboundedReceiverStream::new(arrived))
}
