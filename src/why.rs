//! `muster why`

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Result, anyhow};
use clap::Args;
use muster_sdk::{Exception, Wait};
use muster_tools::printable;
use serde_json::json;

use crate::place::Address;

#[derive(Args)]
pub struct Why {
    /// Only this federate [default: all]
    federate: Option<String>,
    /// Asks why the federate does not see this object, or the objects or interactions of this class
    #[arg(value_name = "OBJECT-OR-CLASS")]
    object: Option<String>,
    /// Only this federation. A question about an object needs it if there are several
    #[arg(long, value_name = "NAME")]
    federation: Option<String>,
    #[command(flatten)]
    address: Address,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Why {
    pub fn run(self) -> Result<()> {
        let (rti, federation) = (self.address.rti(), self.federation.as_deref());
        let refused = |refusal: Exception| anyhow!(printable(&refusal.to_string()));
        let (json, lines) = match (self.federate.as_deref(), &self.object) {
            (Some(federate), Some(object)) => {
                let causes =
                    rti.why_unseen(federation, federate, object).wait().map_err(refused)?;
                (json!({ "causes": causes }), causes.iter().map(|it| printable(it)).collect())
            }
            (federate, _) => {
                let waits = rti.why_waiting(federation, federate).wait().map_err(refused)?;
                (json!({ "waits": waits }), describe(&waits, federate))
            }
        };
        let text = if self.json { format!("{json:#}") } else { lines.join("\n") };
        Ok(writeln!(io::stdout(), "{text}")?)
    }
}

fn describe(waits: &[Wait], federate: Option<&str>) -> Vec<String> {
    if waits.is_empty() {
        let line = federate.map(|name| format!("{} waits for nothing", printable(name)));
        return vec![line.unwrap_or("no federate waits for anything".into())];
    }
    let mut lines = Vec::new();
    for waits in waits.chunk_by(|a, b| a.federation == b.federation) {
        lines.push(format!("{}:", printable(&waits[0].federation)));
        let line = |it: &Wait| format!("  {} (for {})", printable(&it.text), roughly(it.waited));
        lines.extend(waits.iter().map(line));
    }
    lines
}

fn roughly(waited: Duration) -> String {
    match waited.as_secs() {
        0..60 => format!("{:.1} s", waited.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
