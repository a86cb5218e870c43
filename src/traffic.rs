//! `muster watch` and `muster send`

use std::{
    io::{self, BufWriter},
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use muster_tools::{send, watch};

use crate::{arena::parse_seconds, place::Visit, signals};

#[derive(Args)]
pub struct Watch {
    /// Only these object or interaction classes, and their subclasses [default: all but the
    /// management model's]
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    /// Print a JSON object on each line
    #[arg(long)]
    json: bool,
    /// Stop after this many updates and interactions
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    #[command(flatten)]
    visit: Visit,
}

#[derive(Args)]
pub struct Send {
    /// The interaction class
    class: String,
    /// Each a value in JSON or a plain string, or else one JSON object of them all
    #[arg(value_name = "NAME=VALUE")]
    parameters: Vec<String>,
    /// Direct it at the object of this name
    #[arg(long, value_name = "OBJECT")]
    to: Option<String>,
    /// Its tag
    #[arg(long, value_name = "TEXT")]
    tag: Option<String>,
    #[command(flatten)]
    visit: Visit,
}

impl Watch {
    pub fn run(self) -> Result<()> {
        let (stop, (builder, federation)) =
            (signals::stop_after(self.seconds)?, self.visit.find()?);
        let options =
            watch::Options { classes: self.classes, as_json: self.json, count: self.count };
        watch::run(builder, &federation, &options, &mut BufWriter::new(io::stdout()), &stop)
    }
}

impl Send {
    pub fn run(self) -> Result<()> {
        let Self { class, parameters, to, tag, visit } = self;
        let (builder, federation) = visit.find()?;
        send::run(
            builder,
            &federation,
            send::Options { class, parameters, target: to, tag: tag.unwrap_or_default() },
        )
    }
}
