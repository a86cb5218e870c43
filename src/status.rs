//! `muster status`

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use muster_sdk::FederationStatus;

use crate::place::Address;

#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    address: Address,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Status {
    pub fn run(self) -> Result<()> {
        let federations = self.address.rti().federations().wait()?;
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{:#}", serde_json::json!({ "federations": federations }))?;
        } else if federations.is_empty() {
            writeln!(out, "no federations")?;
        } else {
            federations.iter().try_for_each(|federation| write_table(&mut out, federation))?;
        }
        Ok(())
    }
}

fn write_table(out: &mut impl Write, federation: &FederationStatus) -> io::Result<()> {
    let FederationStatus { name, federates, objects, kept_bytes, switched_off, .. } = federation;
    let (name, count) = (name.escape_debug(), federates.len());
    let host = federation.host.as_ref().map(|it| format!(", on {}", it.escape_debug()));
    let host = host.unwrap_or_default();
    writeln!(out, "{name}: {count} federates, {objects} objects, {kept_bytes} B of values{host}")?;
    for class in switched_off {
        writeln!(out, "  {} is switched off", class.escape_debug())?;
    }
    let heading = ["FEDERATE", "TYPE", "OWNS", "TIME", "BACKLOG"].map(String::from);
    let rows = federates.iter().map(|it| {
        [
            it.member.name.escape_debug().to_string(),
            it.member.federate_type.escape_debug().to_string(),
            it.owned_objects.to_string(),
            it.time.map_or("-".into(), |time| time.to_string()),
            format!("{} B{}", it.backlog_bytes, if it.connected { "" } else { ", disconnected" }),
        ]
    });
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let (names, types, counts, times) = (width(0), width(1), width(2), width(3));
    for [name, kind, owns, time, backlog] in rows.iter().filter(|_| !federates.is_empty()) {
        writeln!(
            out,
            "  {name:names$}  {kind:types$}  {owns:>counts$}  {time:>times$}  {backlog}"
        )?;
    }
    Ok(())
}
