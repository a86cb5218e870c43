//! Gives each federation a thread to keep to, so that several use several cores. The SDK's
//! connections move there too, and so their messages wake no other thread.

use std::{
    io,
    sync::{Arc, Mutex, PoisonError},
    thread,
};

use tokio::{
    runtime::{Builder, Handle},
    sync::oneshot,
};
use tracing::warn;

pub struct Threads {
    most: usize,
    /// The first stands for the runtime that the RTI is served on. Others start when they are needed.
    all: Mutex<Vec<Thread>>,
}

#[derive(Default)]
struct Thread {
    home: Home,
    _running: Option<oneshot::Sender<()>>,
}

/// A federation's place on a thread.
#[derive(Clone, Default)]
pub struct Home {
    /// Absent on the first thread.
    pub runtime: Option<Handle>,
    tenants: Arc<()>,
}

impl Threads {
    pub fn new(most: usize) -> Self {
        Self { most, all: Mutex::new(vec![Thread::default()]) }
    }

    /// On the first of the threads that have the fewest federations.
    pub fn take_place(&self) -> Home {
        let mut all = self.all.lock().unwrap_or_else(PoisonError::into_inner);
        let load = |it: &&Thread| Arc::strong_count(&it.home.tenants) - 1;
        if all.len() < self.most && all.iter().all(|it| load(&it) > 0) {
            all.extend(Thread::start().inspect_err(|error| warn!(%error, "cannot start a thread")));
        }
        all.iter().min_by_key(load).expect("the first thread stays").home.clone()
    }
}

/// A thread for other work than federations. It ends when the second part is dropped.
pub fn start_apart() -> io::Result<(Handle, impl Send + Sync)> {
    let Thread { home, _running: running } = Thread::start()?;
    Ok((home.runtime.expect("it is not the first"), running))
}

impl Thread {
    fn start() -> io::Result<Self> {
        let (running, stopped) = oneshot::channel();
        let (started, handle) = std::sync::mpsc::channel();
        // The runtime is made there, since it must not be dropped within another.
        thread::Builder::new().name("muster-rti".into()).spawn(move || {
            match Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => {
                    let _ = started.send(Ok(runtime.handle().clone()));
                    let _ = runtime.block_on(stopped);
                }
                Err(error) => drop(started.send(Err(error))),
            }
        })?;
        let runtime = Some(handle.recv().map_err(io::Error::other)??);
        Ok(Self { home: Home { runtime, tenants: Arc::default() }, _running: Some(running) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn thread_of(home: &Home) -> thread::ThreadId {
        let runtime = home.runtime.clone().unwrap_or_else(Handle::current);
        runtime.spawn(async { thread::current().id() }).await.unwrap()
    }

    #[tokio::test]
    async fn federations_get_threads_of_their_own_while_there_are_any() {
        let threads = Threads::new(2);
        let [first, second, third] = [(); 3].map(|()| threads.take_place());
        let (own, other) = (thread::current().id(), thread_of(&second).await);
        assert_eq!([thread_of(&first).await, thread_of(&third).await], [own; 2]);
        assert_ne!(other, own);
        drop((second, third));
        assert_eq!(thread_of(&threads.take_place()).await, other);
    }
}
