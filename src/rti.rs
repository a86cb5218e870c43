//! `muster rti`

use std::{
    io::{self, Write},
    num::NonZeroU8,
};

use anyhow::{Context, Result};
use clap::Args;
use muster_rti_server::{GrpcListener, Rti};
use muster_sdk::DEFAULT_ADDRESS;
use tokio::runtime;

use crate::signals;

#[derive(Args)]
pub struct Serve {
    /// Where to serve gRPC. Port 0 picks a free one. There is no access control, so think before
    /// you leave loopback
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// One gives the shortest round trips. More help a server with several busy federations
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZeroU8,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let runtime = match self.threads.get() {
            1 => runtime::Builder::new_current_thread().enable_all().build()?,
            more => runtime::Builder::new_multi_thread()
                .worker_threads(more.into())
                .enable_all()
                .build()?,
        };
        let outcome = runtime.block_on(async {
            let stop = signals::stop_requested()?;
            let listener = listen(&self.listen).await?;
            writeln!(io::stdout(), "listening grpc {}", listener.address())?;
            Ok(listener.serve(Rti::default(), stop).await?)
        });
        // A merge of large modules may still be running, and no one waits for it now.
        runtime.shutdown_background();
        outcome
    }
}

pub async fn listen(address: &str) -> Result<GrpcListener> {
    let bound = GrpcListener::bind(address).await;
    bound.with_context(|| {
        format!("cannot listen on {address}; give another HOST:PORT with --listen")
    })
}
