//! `muster run`

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use muster_tools::launch::{self, Plan};

use crate::{arena::parse_seconds, check_arguments, signals};

#[derive(Args)]
pub struct Run {
    /// A federation file
    file: PathBuf,
    /// Report the file's faults, and start nothing
    #[arg(long)]
    check: bool,
    /// Stop this long after the start signal [default: as in the file, or else at Ctrl-C]
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Use this RTI, whatever the file says
    #[arg(long, value_name = "ADDR")]
    rti: Option<String>,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let mut plan = Plan::read(&self.file, &check_arguments)?;
        if self.check {
            return Ok(writeln!(
                io::stdout(),
                "ok: {} federates in {}",
                plan.federates.len(),
                plan.federation
            )?);
        }
        plan.duration = self.seconds.or(plan.duration);
        if self.rti.is_some() {
            (plan.address, plan.rti_options) = (self.rti, None);
        }
        launch::run(&plan, &env::current_exe()?, &signals::stop_after(None)?)
    }
}
