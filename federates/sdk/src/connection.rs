//! A link's gRPC connection.
//!
//! The I/O thread writes, which gathers a burst of calls into one batch. But the first call after
//! something has arrived is likely an answer that another waits for, so the thread that makes it
//! writes it there and then, and no thread has to be woken.

use std::{
    mem,
    pin::{Pin, pin},
    sync::{Arc, Mutex, PoisonError, Weak},
    task::{Context, Poll, Wake, Waker, ready},
};

use bytes::Bytes;
use muster_proto::{Exception, ExceptionKind::NotConnected, grpc::SoleLink};
use tokio::task;
use tokio_stream::Stream;

use crate::{
    remote::{Socket, Target, no_rti},
    transport::REFUSED,
};

pub type Calls = Pin<Box<dyn Stream<Item = Bytes> + Send>>;

/// The batches that come in. Waiting for one also sends those that go out.
pub struct Connection {
    shared: Arc<Mutex<Shared>>,
    address: String,
    /// Whether a batch has come. Until then, what is there may be a proxy with no RTI behind it.
    is_rti: bool,
    has_failed: bool,
    /// The task that polls this, and what `calls` wakes on its behalf.
    wakers: Option<(Waker, Waker)>,
}

struct Shared {
    link: SoleLink<Socket>,
    calls: Calls,
    heard_since_writing: bool,
}

/// Woken when there are calls to send.
struct Writer {
    shared: Weak<Mutex<Shared>>,
    task: Waker,
}

impl Connection {
    pub fn open(socket: Socket, target: &Target, calls: Calls) -> Self {
        let (address, authorization) = (target.authority(), target.authorization.as_deref());
        let link = SoleLink::client(socket, target.scheme(), address, authorization);
        let shared = Arc::new(Mutex::new(Shared { link, calls, heard_since_writing: false }));
        Self { shared, address: address.into(), is_rti: false, has_failed: false, wakers: None }
    }

    /// Goes on with other calls.
    pub fn sending(self, calls: Calls) -> Self {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner).calls = calls;
        self
    }
}

impl Stream for Connection {
    type Item = Result<Bytes, Exception>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { shared, address, is_rti, has_failed, wakers } = self.get_mut();
        if *has_failed {
            return Poll::Ready(None);
        }
        wakers.take_if(|(task, _)| !task.will_wake(context.waker()));
        let (task, writer) = wakers.get_or_insert_with(|| {
            let writer = Writer { shared: Arc::downgrade(shared), task: context.waker().clone() };
            (context.waker().clone(), Arc::new(writer).into())
        });

        let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
        shared.send(task, writer);
        let received = ready!(shared.link.poll_receive(context));
        shared.heard_since_writing = true;
        *has_failed = !matches!(received, Ok(Some(_)));
        let lost = |how| Err(Exception::new(NotConnected, format!("the RTI at {address} {how}")));
        Poll::Ready(Some(match received {
            Ok(Some(batch)) => {
                *is_rti |= !batch.is_empty();
                Ok(batch)
            }
            _ if !*is_rti => Err(no_rti(&[(address, REFUSED.into())])),
            Ok(None) => lost("closed the connection".into()),
            Err(fault) if fault.kind() == NotConnected => {
                lost(format!("is gone: {}", fault.details()))
            }
            Err(fault) => Err(fault),
        }))
    }
}

impl Shared {
    /// If the socket has failed, reading says so, after the callbacks that did arrive.
    fn send(&mut self, task: &Waker, writer: &Waker) {
        let next = || self.calls.as_mut().poll_next(&mut Context::from_waker(writer));
        let _ = self.link.poll_send(&mut Context::from_waker(task), next);
    }
}

impl Wake for Writer {
    fn wake(self: Arc<Self>) {
        if let Some(shared) = self.shared.upgrade()
            && let Ok(mut shared) = shared.try_lock()
            && mem::take(&mut shared.heard_since_writing)
        {
            // On an author's tokio task, that task's budget would put the write off until it yields.
            let send = async { shared.send(&self.task, &self.clone().into()) };
            let _ = pin!(task::unconstrained(send)).poll(&mut Context::from_waker(Waker::noop()));
        } else {
            self.task.wake_by_ref();
        }
    }
}
