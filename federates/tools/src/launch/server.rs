//! The RTI that a run starts.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    path::Path,
    process::Command,
    sync::mpsc,
    time::Duration,
};

use anyhow::{Context, Result};
use muster_sdk::DEFAULT_ADDRESS;

use super::children::{Child, Nursery};

const LONGEST_START: Duration = Duration::from_secs(60);

pub struct Server {
    pub process: Child,
    pub grpc: String,
    /// Empty if it is not served.
    pub fedpro: String,
}

impl Server {
    pub fn start(nursery: &Nursery, muster: &Path, options: &[String]) -> Result<Self> {
        let mut command = Command::new(muster);
        command.arg("rti").args(options);
        let says_where =
            options.iter().any(|it| it.starts_with("--listen=") || it.starts_with("--config="));
        if !says_where && TcpListener::bind(DEFAULT_ADDRESS).is_err() {
            command.arg("--listen=127.0.0.1:0");
        }
        let (sender, lines) = mpsc::channel();
        let process =
            nursery.spawn("rti", &mut command, move |it| drop(sender.send(it.to_owned())))?;
        let first = lines.recv_timeout(LONGEST_START).ok().context("the RTI did not start")?;
        // It writes them all at once.
        let rest = std::iter::from_fn(|| lines.recv_timeout(Duration::from_millis(100)).ok());
        let lines = Vec::from_iter([first].into_iter().chain(rest));
        let address = |prefix| lines.iter().find_map(|it| reachable(it.strip_prefix(prefix)?));
        let grpc =
            address("listening grpc ").context("the launcher needs the RTI to serve gRPC")?;
        Ok(Self { process, grpc, fedpro: address("listening fedpro ").unwrap_or_default() })
    }
}

fn reachable(listening: &str) -> Option<String> {
    let mut address: SocketAddr = listening.parse().ok()?;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    Some(address.to_string())
}
