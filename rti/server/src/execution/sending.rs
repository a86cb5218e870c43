//! Fills outboxes with what the core streams, and hands their batches to the connections.

use bytes::Bytes;
use muster_proto::{Exception, ExceptionKind::NotConnected, FederateHandle};
use muster_rti_core::Input;
use tokio::sync::{
    mpsc::{self, error::TrySendError},
    oneshot,
};

use super::{Execution, Mailbox, Message};
use crate::{
    cluster::Output,
    connection::Origin,
    link::{End, Link},
    links::Cause,
};

/// Room alone would not bound a turn: a step may yield nothing, and a connection on another thread
/// may take batches as fast as they come. A step counts once for each callback, so the first
/// discoveries are written, and read, while the rest are made.
const STEPS_PER_TURN: usize = 1024;

impl Execution {
    pub(super) fn flush(&mut self) {
        self.links.begin_flush();
        while let Some(federate) = self.links.next_touched() {
            self.links.send_datagrams(federate);
            self.links.meter(federate, self.now);
            while self.send_batch(federate) {}
            self.links
                .await_bandwidth(federate, self.now, || self.federation.has_more_for(federate));
            self.links.settle(federate);
        }
    }

    /// Does what the world can see: at once, or in a cluster when the journal has its cause.
    pub(super) fn act(&mut self, act: impl FnOnce() + Send + 'static) {
        match &mut self.journal {
            Some(journal) => journal.hold(Output::Act(Box::new(act))),
            None => act(),
        }
    }

    pub(super) fn answer<T: Send + 'static>(&mut self, asker: oneshot::Sender<T>, answer: T) {
        self.act(|| drop(asker.send(answer)));
    }

    /// For a link that has been removed.
    pub(super) fn close(&mut self, federate: FederateHandle, link: Link, end: End<'_>) {
        self.journal_unlinking(federate, end);
        if let Some((connection, batches)) = link.close(end) {
            let time_limit = self.directory.limits.effective_silence();
            self.act(move || connection.close_after(batches, time_limit));
        }
    }

    pub(super) fn stream_to_newly_owed(&mut self) {
        while let Some(federate) = self.federation.poll_owed() {
            self.links.touch(federate);
            self.links.meter(federate, self.now);
            self.stream_to(federate);
        }
    }

    pub(super) fn has_interrupted_streams(&self) -> bool {
        self.streamed.values().any(|steps| *steps >= STEPS_PER_TURN)
    }

    pub(super) fn take_up_interrupted_streams(&mut self) {
        for (federate, steps) in self.streamed.drain() {
            if steps >= STEPS_PER_TURN {
                self.links.touch(federate);
            }
        }
    }

    /// Adoptions, discoveries and current values wait in the core until there is room for them.
    fn stream_to(&mut self, federate: FederateHandle) {
        while self.federation.has_more_for(federate)
            && self.links.get_mut(federate).is_some_and(|link| link.outbox.make_room())
            && self.streamed.get(&federate).is_none_or(|steps| *steps < STEPS_PER_TURN)
        {
            let input = Input::Continue { federate };
            self.give_core(input).expect("the core has more for it");
            let callbacks = self.deliver_callbacks(Cause::of(federate));
            *self.streamed.entry(federate).or_default() += callbacks.max(1);
        }
    }

    /// Returns whether a batch went out.
    fn send_batch(&mut self, federate: FederateHandle) -> bool {
        self.stream_to(federate);
        self.stream_to_newly_owed();
        let Some(link) = self.links.get_mut(federate).filter(|link| link.has_batch()) else {
            return false;
        };
        let Some(connection) = link.connection.as_mut().filter(|it| !it.awaiting_room) else {
            return false;
        };
        match connection.out.clone().try_reserve_owned() {
            Ok(slot) => {
                let batch = link.poll_batch();
                match &mut self.journal {
                    Some(journal) => journal.hold(Output::Batch(slot, batch)),
                    None => drop(slot.send(batch)),
                }
                return true;
            }
            Err(TrySendError::Full(out) | TrySendError::Closed(out)) => {
                connection.awaiting_room = true;
                let origin = Origin { federate, connection: connection.id };
                tokio::spawn(await_room(out, origin, self.mailbox.clone()));
            }
        }
        false
    }
}

async fn await_room(out: mpsc::Sender<Bytes>, origin: Origin, mailbox: Mailbox) {
    let message = match out.reserve().await {
        Ok(_) => Message::Writable(origin),
        Err(_) => Message::Closed(origin, Exception::new(NotConnected, "its connection closed")),
    };
    mailbox.post(message).await;
}
