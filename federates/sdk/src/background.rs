//! The thread that does a process's I/O, so that nothing depends on the author's loop or runtime.

use std::{
    future,
    pin::Pin,
    sync::LazyLock,
    task::{Context, Poll},
    thread,
};

use muster_proto::{Exception, ExceptionKind::RTIinternalError};
use tokio::{runtime, sync::oneshot};

use crate::blocking::block_on;

static RUNTIME: LazyLock<runtime::Handle> = LazyLock::new(|| {
    let runtime = runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.expect("the system gives this process an event queue");
    let handle = runtime.handle().clone();
    thread::Builder::new()
        .name("muster-io".into())
        .spawn(move || runtime.block_on(future::pending::<()>()))
        .expect("the system gives this process a thread");
    handle
});

/// Work that has begun before there is a federate to take its events, such as a join.
///
/// Await it, [`wait`](Self::wait) for it, or [`try_take`](Self::try_take) once a frame.
#[derive(Debug)]
#[must_use = "its outcome is lost unless it is awaited, waited for or taken"]
pub struct Task<T>(oneshot::Receiver<Result<T, Exception>>);

impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn(work: impl Future<Output = Result<T, Exception>> + Send + 'static) -> Self {
        let (done, outcome) = oneshot::channel();
        spawn(async move { drop(done.send(work.await)) });
        Self(outcome)
    }
}

impl<T> Task<T> {
    /// Blocks this thread until the outcome is there.
    pub fn wait(self) -> Result<T, Exception> {
        block_on(self)
    }

    /// The outcome, once, if it is there.
    pub fn try_take(&mut self) -> Option<Result<T, Exception>> {
        if self.0.is_terminated() {
            return None;
        }
        match self.0.try_recv() {
            Err(oneshot::error::TryRecvError::Empty) => None,
            received => Some(received.unwrap_or_else(|_| Err(failed()))),
        }
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T, Exception>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(|done| done.unwrap_or_else(|_| Err(failed())))
    }
}

fn failed() -> Exception {
    Exception::new(RTIinternalError, "the SDK's background task failed")
}

pub fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    RUNTIME.spawn(work);
}
