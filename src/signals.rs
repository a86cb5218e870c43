//! Ctrl-C and SIGTERM, which ask every long-running command to stop cleanly.

use std::{io, process};

/// Listens from now on. The future completes at the first signal; a second ends the process.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut signals = Signals::listen()?;
    let (request, requested) = tokio::sync::oneshot::channel();
    tokio::spawn(async move {
        signals.next().await;
        let _ = request.send(());
        signals.next().await;
        process::exit(1);
    });
    Ok(async { drop(requested.await) })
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
