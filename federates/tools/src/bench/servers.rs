//! The servers that a workload is run on.

use std::path::Path;

use anyhow::{Context, Result};

use super::process::Process;

pub struct Server {
    pub process: Process,
    pub address: String,
}

impl Server {
    /// With `nats`, it is a node of the benchmark's own cluster there.
    pub async fn start(program: &Path, nats: Option<&str>) -> Result<Self> {
        let mut arguments =
            vec!["rti", "--listen", "127.0.0.1:0", "--fedpro", "off", "--console", "off"];
        arguments
            .extend(nats.into_iter().flat_map(|url| ["--cluster", url, "--cluster-name", "bench"]));
        let mut process = Process::spawn(program, &arguments)?;
        let line = process.read_line().await?;
        let address = line.strip_prefix("listening grpc ").context("the server gave no address")?;
        Ok(Self { address: address.into(), process })
    }
}
