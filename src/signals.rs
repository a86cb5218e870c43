//! Ctrl-C, SIGTERM and a terminal that closes, which ask every long-running command to stop cleanly.

use std::{
    io, process,
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, Instant},
};

/// Listens from now on. The future completes at the first signal; a second ends the process.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let (mut signals, hangup) = (Signals::listen()?, hangup()?);
    let (request, requested) = tokio::sync::oneshot::channel();
    tokio::spawn(async move {
        tokio::select! {
            () = signals.next() => {}
            () = hangup => {}
        }
        let _ = request.send(());
        signals.next().await;
        process::exit(1);
    });
    Ok(async { drop(requested.await) })
}

/// For a command that has no runtime. It says whether a signal has come, or whether `duration` has
/// passed since it was first asked.
pub fn stop_after(duration: Option<Duration>) -> io::Result<impl Fn() -> bool + use<>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (signal, stopped) =
        (runtime.block_on(async { stop_requested() })?, Arc::new(OnceLock::new()));
    let (flag, first_asked) = (stopped.clone(), OnceLock::new());
    thread::spawn(move || {
        runtime.block_on(async {
            signal.await;
            let _ = flag.set(());
            std::future::pending::<()>().await
        })
    });
    Ok(move || {
        stopped.get().is_some()
            || duration.is_some_and(|it| first_asked.get_or_init(Instant::now).elapsed() >= it)
    })
}

/// It can come twice, from the shell and from the system, so it never ends the process.
#[cfg(unix)]
fn hangup() -> io::Result<impl Future<Output = ()>> {
    use std::io::IsTerminal;

    use tokio::signal::unix::{SignalKind, signal};
    // `nohup` redirects the output, and a listener would undo its work.
    let signal = io::stderr().is_terminal().then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async {
        match signal {
            Some(mut signal) => signal.recv().await.unwrap_or_default(),
            None => std::future::pending().await,
        }
    })
}

#[cfg(not(unix))]
fn hangup() -> io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    async fn next(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }
}
