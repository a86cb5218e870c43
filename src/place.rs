//! The options by which a tool finds its RTI and its federation.

use anyhow::{Result, bail};
use clap::Args;
use muster_sdk::{Builder, DEFAULT_ADDRESS, Federate, Rti};

#[derive(Args)]
pub struct Address {
    /// The RTI, as HOST:PORT or tls://HOST:PORT. Of several, the first that answers
    #[arg(long, value_name = "ADDR[,ADDR]", env = "MUSTER_RTI", default_value = DEFAULT_ADDRESS)]
    pub rti: String,
}

#[derive(Args)]
pub struct Place {
    /// The federation [default: the RTI's only one]
    #[arg(long, value_name = "NAME", env = "MUSTER_FEDERATION")]
    pub federation: Option<String>,
    #[command(flatten)]
    pub address: Address,
}

/// A tool that joins.
#[derive(Args)]
pub struct Visit {
    #[command(flatten)]
    pub place: Place,
    /// This federate's name [default: one that the RTI picks]
    #[arg(long, env = "MUSTER_NAME")]
    name: Option<String>,
}

impl Address {
    pub fn rti(&self) -> Rti {
        Rti::at(&self.rti)
    }
}

impl Place {
    pub fn find(&self) -> Result<(Rti, String)> {
        let rti = self.address.rti();
        if let Some(name) = &self.federation {
            return Ok((rti, name.clone()));
        }
        match &Vec::from_iter(rti.federations().wait()?.into_iter().map(|it| it.name))[..] {
            [only] => Ok((rti, only.clone())),
            [] => bail!("the RTI at {} has no federation", self.address.rti),
            all => bail!("choose one of {:?} with --federation", &all[..all.len().min(8)]),
        }
    }
}

impl Visit {
    pub fn builder(&self, rti: Rti) -> Builder {
        Federate::builder(self.name.clone().unwrap_or_default()).rti(rti)
    }

    pub fn find(&self) -> Result<(Builder, String)> {
        self.place.find().map(|(rti, federation)| (self.builder(rti), federation))
    }
}
