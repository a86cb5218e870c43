//! Where `muster rti` listens.

use std::{io, net::SocketAddr, str::FromStr};

use anyhow::{Context, Result};
use muster_rti_server::Role;
use tokio::net::lookup_host;
use tracing::warn;

use super::security::Exposure;

/// `HOST:PORT`, `HOST:PORT=ROLE` or `off`.
#[derive(Clone)]
pub struct Listen {
    address: Option<String>,
    /// The role of those who show no credentials.
    pub guests: Option<Role>,
}

impl FromStr for Listen {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self { address: None, guests: None });
        }
        let (address, guests) = text.split_once('=').map_or((text, None), |it| (it.0, Some(it.1)));
        match address.rsplit_once(':') {
            Some((host, port)) if !host.is_empty() && port.parse::<u16>().is_ok() => Ok(Self {
                address: Some(address.into()),
                guests: guests.map(str::parse).transpose()?,
            }),
            _ => Err("give HOST:PORT, HOST:PORT=ROLE or off".into()),
        }
    }
}

impl Listen {
    /// `option` is the one that has said where.
    pub async fn bind<L>(
        &self,
        option: &str,
        exposure: Exposure,
        bind: impl AsyncFnOnce(&[SocketAddr]) -> io::Result<L>,
    ) -> Result<Option<L>> {
        let Some(address) = &self.address else { return Ok(None) };
        let failed = || format!("cannot listen on {address}; give another HOST:PORT with {option}");
        let resolved = Vec::from_iter(lookup_host(address).await.with_context(failed)?);
        if resolved.iter().any(|it| !it.ip().to_canonical().is_loopback()) {
            exposure.check(address, self.guests)?;
        }
        bind(&resolved).await.map(Some).with_context(failed)
    }
}

/// Only a port that was asked for has to be free, so that a second RTI starts as it is.
pub fn unless_taken<L>(bound: io::Result<L>, address: &str, option: &str) -> Result<Option<L>> {
    match bound {
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
            warn!("{address} is taken, so the RTI goes without {option}");
            Ok(None)
        }
        bound => {
            bound.map(Some).with_context(|| format!("cannot listen on {address}; see {option}"))
        }
    }
}
