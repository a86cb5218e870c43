//! The batches that a transport takes for one connection.

use std::{
    mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use muster_proto::{batch, v1::Flow};
use tokio::{
    sync::mpsc,
    time::{Instant, Interval, MissedTickBehavior, interval_at},
};
use tokio_stream::Stream;

use crate::{
    Rti,
    cluster::{Cluster, SILENCE},
    rti::BATCHES_IN_TRANSIT,
};

pub struct Outflow {
    batches: mpsc::Receiver<Bytes>,
    pulse: Option<Box<Pulse>>,
}

/// A node shows its own federates that it is in good order, which costs their host nothing.
struct Pulse {
    cluster: Arc<Cluster>,
    beats: Interval,
    has_sent: bool,
}

impl Outflow {
    pub fn open(rti: &Rti) -> (mpsc::Sender<Bytes>, Self) {
        let (out, batches) = mpsc::channel(BATCHES_IN_TRANSIT);
        let pulse = rti.cluster.clone().map(|cluster| {
            let period = rti.limits().with_patience(SILENCE / 3);
            let mut beats = interval_at(Instant::now() + period, period);
            beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
            Box::new(Pulse { cluster, beats, has_sent: false })
        });
        (out, Self { batches, pulse })
    }

    pub fn poll_batch(&mut self, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        let batch = self.batches.poll_recv(context);
        let Some(pulse) = &mut self.pulse else { return batch };
        pulse.has_sent |= batch.is_ready();
        while batch.is_pending() && pulse.beats.poll_tick(context).is_ready() {
            if !mem::take(&mut pulse.has_sent) && pulse.cluster.is_in_touch() {
                let mut empty = Vec::new();
                batch::put_flow(&mut empty, &Flow::default());
                return Poll::Ready(Some(empty.into()));
            }
        }
        batch
    }
}

impl Stream for Outflow {
    type Item = Bytes;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        self.poll_batch(context)
    }
}
