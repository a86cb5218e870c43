//! Waiting for a future on an author's own thread.

use std::{
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::Instant,
};

use crate::{
    gate::{Bell, Watch},
    link::Link,
};

struct Sleeper {
    thread: Thread,
    bell: Bell,
}

impl Wake for Sleeper {
    fn wake(self: Arc<Self>) {
        if !self.bell.ring() {
            self.thread.unpark();
        }
    }
}

thread_local! {
    static SLEEPER: (Arc<Sleeper>, Waker) = {
        let sleeper = Arc::new(Sleeper { thread: thread::current(), bell: Bell::default() });
        (sleeper.clone(), sleeper.into())
    };
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    block_reading(None, future)
}

/// The same, and meanwhile this thread reads for the link where it can.
pub fn block_reading<T>(link: Option<&Link>, future: impl Future<Output = T>) -> T {
    block_until(link, None, future).expect("there is no deadline")
}

pub fn block_until<T>(
    link: Option<&Link>,
    deadline: Option<Instant>,
    future: impl Future<Output = T>,
) -> Option<T> {
    // Inside a tokio task, its budget would otherwise put off a wake-up until the task yields.
    let mut future = pin!(tokio::task::unconstrained(future));
    SLEEPER.with(|(sleeper, waker)| {
        loop {
            sleeper.bell.reset();
            if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(waker)) {
                return Some(value);
            }
            let left = match deadline {
                Some(deadline) => Some(deadline.checked_duration_since(Instant::now())?),
                None => None,
            };
            match (link.map_or(Watch::Declined, |it| it.watch(&sleeper.bell, left)), deadline) {
                (Watch::Over, _) => {}
                (Watch::Declined, Some(deadline)) => {
                    thread::park_timeout(deadline.saturating_duration_since(Instant::now()));
                }
                (Watch::Declined, None) => thread::park(),
            }
        }
    })
}
