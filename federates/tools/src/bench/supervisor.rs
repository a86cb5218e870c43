//! Starts the processes of a workload, holds their barriers, and gathers their figures.

use std::{
    path::PathBuf,
    process,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use tokio::time::timeout;

use super::{
    Workload, failover,
    process::Process,
    seat::{Orders, Report, Signal},
    soak,
};
use crate::Figure;

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// How to run workloads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bench {
    /// The `muster` program, which plays the federates and the server.
    pub program: PathBuf,
    /// The RTI to measure. With none, each workload starts a fresh one.
    pub rti: Option<String>,
    /// Multiplies the numbers of updates, round trips, time steps and transfers.
    pub scale: f64,
}

impl Bench {
    /// Full size, on servers of its own.
    pub fn new(program: PathBuf) -> Self {
        Self { program, rti: None, scale: 1.0 }
    }

    /// Runs one workload. Any lost, damaged, repeated or misordered message fails it.
    pub async fn run(&self, workload: Workload) -> Result<Vec<Figure>> {
        let limit = match workload {
            Workload::Soak => TIME_LIMIT + soak::LENGTH.mul_f64(self.scale),
            _ => TIME_LIMIT.mul_f64(self.scale.max(1.0)),
        };
        let figures = timeout(limit, self.measure(workload)).await;
        let figures = figures.with_context(|| format!("it took over {limit:?}"))??;
        Ok(figures.into_iter().map(|figure| figure.within(workload.name())).collect())
    }

    async fn measure(&self, workload: Workload) -> Result<Vec<Figure>> {
        let (server, rti) = match &self.rti {
            Some(address) => (None, address.clone()),
            None => self.start_server().await.map(|(server, address)| (Some(server), address))?,
        };
        let federation = format!("bench_{workload}_{}", process::id());
        if workload == Workload::Failover {
            return failover::figures(&self.program, &rti, &federation, self.scale).await;
        }
        let orders =
            Orders { workload: workload.to_string(), id: 0, rti, federation, scale: self.scale };
        if workload == Workload::Soak {
            return soak::figures(&self.program, orders, server.as_ref()).await;
        }
        let mut federates = Vec::new();
        for id in 0..workload.federates() {
            federates.push(Orders { id, ..orders.clone() }.start(&self.program).await?);
        }
        let mut marks = Vec::new();
        let mark = || {
            marks.extend(
                server.as_ref().and_then(Process::processor_seconds).map(|it| (Instant::now(), it)),
            )
        };
        let reports = hold_barriers(&mut federates, mark).await?;

        let mut figures = workload.figures(&reports)?;
        if let (true, [from, to, ..]) = (workload.is_about_the_servers_load(), &marks[..]) {
            let share = (to.1 - from.1) / (to.0 - from.0).as_secs_f64();
            figures.push(Figure::new("server_cpu_percent", 100.0 * share, "%"));
        }
        // Processor time covers the whole workload, joining and resigning included.
        let millions = reports.iter().map(|report| report.reflections).sum::<u64>() as f64 / 1e6;
        let cost = |name, seconds: Option<f64>| {
            Some(Figure::new(name, seconds.filter(|_| millions > 0.0)? / millions, "s/Mreflection"))
        };
        figures
            .extend(cost("federate_cpu", federates.iter().map(Process::processor_seconds).sum()));
        figures.extend(cost("server_cpu", server.as_ref().and_then(Process::processor_seconds)));
        let peak = server.as_ref().and_then(Process::peak_mebibytes);
        figures.extend(peak.map(|peak| Figure::new("server_peak_rss", peak, "MiB")));
        for process in federates.into_iter().chain(server) {
            process.kill().await?;
        }
        Ok(figures)
    }

    async fn start_server(&self) -> Result<(Process, String)> {
        let mut server = Process::spawn(
            &self.program,
            &["rti", "--listen", "127.0.0.1:0", "--fedpro", "off", "--console", "off"],
        )?;
        let line = server.read_line().await?;
        let address = line.strip_prefix("listening grpc ").context("the server gave no address")?;
        Ok((server, address.into()))
    }
}

/// Lets the federates go on each time that all have arrived, until all have reported.
async fn hold_barriers(
    federates: &mut [Process],
    mut at_each: impl FnMut(),
) -> Result<Vec<Report>> {
    loop {
        let mut reports = Vec::new();
        for line in try_join_all(federates.iter_mut().map(Process::read_line)).await? {
            if let Signal::Finished(report) = serde_json::from_str(&line)? {
                reports.push(*report);
            }
        }
        if reports.len() == federates.len() {
            return Ok(reports);
        }
        at_each();
        for federate in &mut *federates {
            federate.write_line("").await?;
        }
    }
}
