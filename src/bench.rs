//! `muster bench`

use std::{
    env,
    io::{self, Write},
};

use anyhow::{Result, bail, ensure};
use clap::Args;
use muster_sdk::Rti;
use muster_tools::bench::{self, Workload};

use crate::signals;

#[derive(Args)]
pub struct Bench {
    /// latency, throughput, fanout, time, time_messages, ownership, ddm, ddm_unfiltered,
    /// late_join, regions, crowd, idle, audience, cores, isolation, soak, handover, slow_observer,
    /// direct, ghosts, rollback, collisions, failover, takeover or frames [default: all but soak,
    /// which takes half an hour, takeover, which needs --cluster, and frames, which needs OpenGL]
    #[arg(value_name = "WORKLOAD", value_parser = Job::parse)]
    workloads: Vec<Job>,
    /// Measure this RTI instead of starting one for each workload
    #[arg(long, value_name = "ADDR")]
    rti: Option<String>,
    /// Start each server as a node of the cluster `bench`, on these NATS servers
    #[arg(long, value_name = "URL", conflicts_with = "rti")]
    cluster: Option<String>,
    /// Connect all federates but the first to a second node
    #[arg(long, requires = "cluster")]
    relayed: bool,
    /// Multiplies the numbers of updates, round trips, time steps, transfers and frames
    #[arg(long, value_name = "F", default_value_t = 1.0, value_parser = parse_scale)]
    scale: f64,
}

/// The tools' crate cannot draw, so frames are measured here.
#[derive(Clone, Copy)]
enum Job {
    Tools(Workload),
    #[cfg(feature = "graphics")]
    Frames,
}

impl Job {
    fn parse(name: &str) -> Result<Self> {
        match name {
            #[cfg(feature = "graphics")]
            "frames" => Ok(Self::Frames),
            _ => Ok(Self::Tools(name.parse()?)),
        }
    }
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        let interrupted = signals::stop_requested()?;
        tokio::select! {
            outcome = self.measure() => outcome,
            () = interrupted => bail!("interrupted"),
        }
    }

    async fn measure(self) -> Result<()> {
        if let Some(address) = &self.rti {
            // One clear error, instead of one from each federate of each workload.
            Rti::at(address).federations().await?;
        }
        let mut bench = bench::Bench::new(env::current_exe()?);
        (bench.rti, bench.scale) = (self.rti, self.scale);
        (bench.cluster, bench.is_relayed) = (self.cluster, self.relayed);
        let mut failures = 0;
        let all = Workload::ALL
            .iter()
            .copied()
            .filter(|it| !matches!(it, Workload::Soak | Workload::Takeover))
            .map(Job::Tools)
            .collect();
        for job in if self.workloads.is_empty() { all } else { self.workloads } {
            let (workload, outcome) = match job {
                Job::Tools(workload) => (workload.to_string(), bench.run(workload).await),
                #[cfg(feature = "graphics")]
                Job::Frames => {
                    let measure = move || crate::display::frames::measure(self.scale);
                    ("frames".into(), tokio::task::spawn_blocking(measure).await?)
                }
            };
            match outcome {
                Ok(figures) => figures.iter().try_for_each(|it| writeln!(io::stdout(), "{it}"))?,
                Err(error) => {
                    failures += 1;
                    writeln!(io::stderr(), "{workload}: {error:#}")?;
                    writeln!(io::stdout(), "{workload} failed -")?;
                }
            }
        }
        ensure!(failures == 0, "{failures} workload(s) failed");
        Ok(())
    }
}

fn parse_scale(text: &str) -> Result<f64, &'static str> {
    let scale = text.parse().ok().filter(|scale| *scale > 0.0 && *scale <= 1e6);
    scale.ok_or("expected a number above 0, up to a million")
}
