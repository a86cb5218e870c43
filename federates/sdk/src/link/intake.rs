//! Passes one connection's batches to its link, on the I/O thread or on a thread that waits for them.

use std::{
    mem,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
    time::Duration,
};

use bytes::Bytes;
use muster_proto::{Exception, ExceptionKind::NotConnected};
use tokio::task;

use super::{Link, wire::Received};
use crate::{
    gate::{Bell, Gate, Watch},
    transport::Callbacks,
};

pub struct Intake {
    /// A batch is taken and handled under one lock, so that two threads keep the order.
    reading: Mutex<Reading>,
    gate: Option<Arc<Gate>>,
}

struct Reading {
    /// Absent once the connection is over.
    callbacks: Option<Callbacks>,
    /// The I/O thread's, on whose behalf any thread reads.
    task: Waker,
    has_heard: bool,
    fault: Option<Exception>,
}

impl Intake {
    pub fn new(callbacks: Callbacks, gate: Option<Arc<Gate>>) -> Arc<Self> {
        let (callbacks, task) = (Some(callbacks), Waker::noop().clone());
        let reading = Mutex::new(Reading { callbacks, task, has_heard: false, fault: None });
        Arc::new(Self { reading, gate })
    }

    /// For the I/O thread. Ready with the reason once the connection is over.
    pub fn poll_end(&self, link: &Link, waker: &Waker) -> Poll<Exception> {
        let mut reading = self.lock();
        reading.task.clone_from(waker);
        reading.drain(link);
        reading.fault.take().map_or(Poll::Pending, Poll::Ready)
    }

    /// Whether anything has come since the last time.
    pub fn has_heard(&self) -> bool {
        mem::take(&mut self.lock().has_heard)
    }

    /// Nothing more is read. Returns the connection, unless it has failed.
    pub fn close(&self) -> Option<Callbacks> {
        self.lock().callbacks.take()
    }

    /// For a thread that has nothing to do until something comes.
    pub fn watch(&self, link: &Link, bell: &Bell, time: Option<Duration>) -> Watch {
        let Some(gate) = &self.gate else { return Watch::Declined };
        gate.watch(bell, time, || {
            let Some(mut reading) =
                self.reading.try_lock().ok().filter(|it| it.callbacks.is_some())
            else {
                return Watch::Declined;
            };
            // On an author's tokio task, that task's budget would put the read off until it yields.
            let drain = task::unconstrained(async { reading.drain(link) });
            let _ = pin!(drain).poll(&mut Context::from_waker(Waker::noop()));
            Watch::Over
        })
    }

    fn lock(&self) -> MutexGuard<'_, Reading> {
        self.reading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reading {
    fn drain(&mut self, link: &Link) {
        while let Some(callbacks) = &mut self.callbacks
            && let Poll::Ready(batch) =
                callbacks.as_mut().poll_next(&mut Context::from_waker(&self.task))
        {
            self.has_heard = true;
            if let Err(fault) = receive(link, batch) {
                (self.callbacks, self.fault) = (None, Some(fault));
                self.task.wake_by_ref();
            }
        }
    }
}

pub fn receive(link: &Link, batch: Option<Result<Bytes, Exception>>) -> Result<(), Exception> {
    let closed = || Err(Exception::new(NotConnected, "the RTI closed the connection"));
    let received = Received::read(batch.unwrap_or_else(closed)?)?;
    link.with(|state| state.handle_batch(received));
    Ok(())
}
