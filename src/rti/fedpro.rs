//! The options of `muster rti` for standard federates.

use std::{fs, num::NonZeroU32, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use clap::Args;
use muster_rti_server::{FedproListener, FedproSettings};

use super::{Exposure, Listen, listeners::unless_taken};

#[derive(Args)]
#[command(next_help_heading = "Standard HLA federates")]
pub struct Fedpro {
    /// Where to serve the Federate Protocol, as for --listen. Each port takes TCP, TLS and WebSocket
    /// [default: 127.0.0.1:15164]
    #[arg(long = "fedpro", value_name = "ADDR", value_delimiter = ',')]
    addresses: Vec<Listen>,
    /// The folder in which to find the modules that federates give by name only
    #[arg(long, value_name = "DIR")]
    fom_dir: Option<PathBuf>,
    /// A connection that says nothing for this long has dropped [default: 180]
    #[arg(long, value_name = "SECONDS")]
    fedpro_silence: Option<NonZeroU32>,
    /// How long a federate whose connection has dropped stays joined, so that it can resume
    /// [default: 600]
    #[arg(long, value_name = "SECONDS")]
    fedpro_grace: Option<u32>,
}

impl Fedpro {
    pub async fn listen(&self, exposure: Exposure) -> Result<Vec<FedproListener>> {
        let (settings, mut listeners) = (self.settings()?, Vec::new());
        if self.addresses.is_empty() {
            let address = FedproListener::DEFAULT_ADDRESS;
            listeners.extend(unless_taken(
                FedproListener::bind(address, settings.clone()).await,
                address,
                "--fedpro",
            )?);
        }
        for listen in &self.addresses {
            let bind = async |it: &[_]| FedproListener::bind(it, settings.clone()).await;
            let bound = listen.bind("--fedpro", exposure, bind).await?;
            listeners.extend(bound.map(|it| it.with_guests(listen.guests)));
        }
        Ok(listeners)
    }

    fn settings(&self) -> Result<FedproSettings> {
        let seconds = |count: u32| Duration::from_secs(count.into());
        let mut settings = FedproSettings::default();
        settings.silence = self.fedpro_silence.map_or(settings.silence, |it| seconds(it.get()));
        settings.grace = self.fedpro_grace.map_or(settings.grace, seconds);
        if let Some(folder) = &self.fom_dir {
            fs::read_dir(folder)
                .with_context(|| format!("cannot read {}, the --fom-dir", folder.display()))?;
            settings.fom_dir = Some(folder.clone());
        }
        Ok(settings)
    }
}
