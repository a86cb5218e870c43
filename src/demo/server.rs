//! The own RTI of a demo or a replay.

use std::thread;

use anyhow::{Context, Result};
use muster_rti_server::{GrpcListener, Rti};
use muster_sdk::DEFAULT_ADDRESS;
use tokio::sync::oneshot;

use crate::{
    on_this_thread,
    rti::{Exposure, Listen},
};

/// It has a thread, so that a terminal that stalls does not stall it.
pub struct Server {
    stop: oneshot::Sender<()>,
    thread: thread::JoinHandle<Result<()>>,
}

impl Server {
    pub async fn start(listen: Option<Listen>, is_insecure: bool) -> Result<(String, Self)> {
        let (tell_address, address) = oneshot::channel();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            on_this_thread(async {
                let listener = match listen {
                    Some(listen) => {
                        let exposure = Exposure { is_insecure, ..Exposure::default() };
                        let bound = listen
                            .bind("--listen", exposure, async |it| GrpcListener::bind(it).await);
                        bound.await?.context("the demo has to listen")?.with_guests(listen.guests)
                    }
                    None => match GrpcListener::bind(DEFAULT_ADDRESS).await {
                        Ok(listener) => listener,
                        Err(_) => GrpcListener::bind("127.0.0.1:0").await?,
                    },
                };
                let _ = tell_address.send(listener.address().to_string());
                Ok(listener.serve(Rti::default(), async { drop(stopped.await) }).await?)
            })
        });
        let server = Self { stop, thread };
        match address.await {
            Ok(address) => Ok((address, server)),
            Err(silent) => Err(server.stop().err().unwrap_or_else(|| silent.into())),
        }
    }

    pub fn stop(self) -> Result<()> {
        drop(self.stop);
        self.thread.join().ok().context("the RTI failed")?
    }
}
