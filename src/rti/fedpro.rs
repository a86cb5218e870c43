//! The options of `muster rti` for standard federates.

use std::{
    fs, io,
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use muster_rti_server::{FedproListener, FedproSettings, TlsIdentity};
use tracing::warn;

use super::OFF;

#[derive(Args)]
#[command(next_help_heading = "Standard HLA federates")]
pub struct Fedpro {
    /// Where to serve the Federate Protocol, or `off`. Each port takes TCP, TLS and WebSocket
    /// [default: 127.0.0.1:15164]
    #[arg(long = "fedpro", value_name = "ADDR", value_delimiter = ',')]
    addresses: Vec<String>,
    /// The folder in which to find the modules that federates give by name only
    #[arg(long, value_name = "DIR")]
    fom_dir: Option<PathBuf>,
    /// A file whose first line is the password that they have to connect with
    #[arg(long, value_name = "FILE")]
    fedpro_password_file: Option<PathBuf>,
    /// The certificates that TLS shows, in PEM form [default: a self-signed one for localhost]
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key of --tls-cert, in PEM form
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A connection that says nothing for this long has dropped [default: 180]
    #[arg(long, value_name = "SECONDS")]
    fedpro_silence: Option<NonZeroU32>,
    /// How long a federate whose connection has dropped stays joined, so that it can resume
    /// [default: 600]
    #[arg(long, value_name = "SECONDS")]
    fedpro_grace: Option<u32>,
}

impl Fedpro {
    /// Only a port that was asked for has to be free, so that a second RTI starts as it is.
    pub async fn listen(&self) -> Result<Vec<FedproListener>> {
        let (settings, mut listeners) = (self.settings()?, Vec::new());
        if self.addresses.is_empty() {
            let address = FedproListener::DEFAULT_ADDRESS;
            return match FedproListener::bind(address, settings).await {
                Ok(listener) => Ok(vec![listener]),
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
                    warn!("{address} is taken, so standard federates cannot join; see --fedpro");
                    Ok(listeners)
                }
                Err(error) => Err(error).with_context(|| cannot_listen(address)),
            };
        }
        for address in self.addresses.iter().filter(|it| *it != OFF) {
            let bound = FedproListener::bind(address, settings.clone()).await;
            listeners.push(bound.with_context(|| cannot_listen(address))?);
        }
        Ok(listeners)
    }

    fn settings(&self) -> Result<FedproSettings> {
        let seconds = |count: u32| Duration::from_secs(count.into());
        let mut settings = FedproSettings::default();
        settings.silence = self.fedpro_silence.map_or(settings.silence, |it| seconds(it.get()));
        settings.grace = self.fedpro_grace.map_or(settings.grace, seconds);
        settings.password = self.fedpro_password_file.as_deref().map(password).transpose()?;
        if let Some(folder) = &self.fom_dir {
            fs::read_dir(folder)
                .with_context(|| format!("cannot read {}, the --fom-dir", folder.display()))?;
            settings.fom_dir = Some(folder.clone());
        }
        if let (Some(certificates), Some(key)) = (&self.tls_cert, &self.tls_key) {
            let identity = TlsIdentity::from_pem(&read(certificates)?, &read(key)?);
            settings.identity = Some(identity.with_context(|| {
                format!("cannot use {} and {} for TLS", certificates.display(), key.display())
            })?);
        }
        Ok(settings)
    }
}

fn cannot_listen(address: &str) -> String {
    format!("cannot listen on {address}; give another HOST:PORT, or `off`, with --fedpro")
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}

fn password(file: &Path) -> Result<String> {
    let text = String::from_utf8(read(file)?).ok();
    let text = text.with_context(|| format!("{} is not UTF-8; save it as that", file.display()))?;
    let line = text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    ensure!(!line.is_empty(), "the first line of {} holds no password", file.display());
    Ok(line.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_the_first_line_however_its_file_was_saved() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |text: &str| fs::write(&file, text).map(|()| password(file.path())).unwrap();
        for text in ["sé same", "sé same\n", "\u{feff}sé same\r\nmore"] {
            assert_eq!(read(text).unwrap(), "sé same");
        }
        assert!(read("\nlate").unwrap_err().to_string().contains("holds no password"));
    }
}
