//! A link's gRPC connection.
//!
//! The I/O thread writes, which gathers a burst of calls into one batch. But the first call after
//! something has arrived is likely an answer that another waits for, so the thread that makes it
//! writes it there and then, and no thread has to be woken.

use std::{
    mem,
    pin::Pin,
    sync::{Arc, Mutex, PoisonError, Weak},
    task::{Context, Poll, Wake, Waker},
};

use bytes::Bytes;
use muster_proto::{Exception, ExceptionKind::NotConnected, grpc::SoleLink};
use tokio::net::TcpStream;
use tokio_stream::Stream;

pub type Calls = Pin<Box<dyn Stream<Item = Bytes> + Send>>;

/// The batches that come in. Waiting for one also sends those that go out.
pub struct Connection {
    shared: Arc<Mutex<Shared>>,
    address: String,
    /// The task that polls this, and what `calls` wakes on its behalf.
    wakers: Option<(Waker, Waker)>,
}

struct Shared {
    link: SoleLink<TcpStream>,
    calls: Calls,
    heard_since_writing: bool,
}

/// Woken when there are calls to send.
struct Writer {
    shared: Weak<Mutex<Shared>>,
    task: Waker,
}

impl Connection {
    pub fn open(socket: TcpStream, address: &str, calls: Calls) -> Self {
        let link = SoleLink::client(socket, address);
        let shared = Arc::new(Mutex::new(Shared { link, calls, heard_since_writing: false }));
        Self { shared, address: address.into(), wakers: None }
    }
}

impl Stream for Connection {
    type Item = Result<Bytes, Exception>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { shared, address, wakers } = self.get_mut();
        wakers.take_if(|(task, _)| !task.will_wake(context.waker()));
        let (task, writer) = wakers.get_or_insert_with(|| {
            let writer = Writer { shared: Arc::downgrade(shared), task: context.waker().clone() };
            (context.waker().clone(), Arc::new(writer).into())
        });

        let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
        shared.send(task, writer);
        let received = shared.link.poll_receive(context);
        shared.heard_since_writing |= received.is_ready();
        received.map(Result::transpose).map_err(|fault| match fault.kind() {
            NotConnected => {
                let cause = fault.details();
                Exception::new(
                    NotConnected,
                    format!("the connection to the RTI at {address} broke: {cause}"),
                )
            }
            _ => fault,
        })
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
            shared.send(&self.task, &self.clone().into());
        } else {
            self.task.wake_by_ref();
        }
    }
}
