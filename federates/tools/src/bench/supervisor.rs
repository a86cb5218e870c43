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
    servers::Server,
    soak, takeover,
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
    /// The URL of NATS, if those that it starts are to be nodes of a cluster.
    pub cluster: Option<String>,
    /// Whether all federates but the first connect to a second node.
    pub is_relayed: bool,
    /// Multiplies the numbers of updates, round trips, time steps and transfers.
    pub scale: f64,
}

impl Bench {
    /// Full size, on servers of its own.
    pub fn new(program: PathBuf) -> Self {
        Self { program, rti: None, cluster: None, is_relayed: false, scale: 1.0 }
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
        let federation = format!("bench_{workload}_{}", process::id());
        if workload == Workload::Takeover {
            let nats = self.cluster.as_ref().context("it needs NATS; give --cluster")?;
            return takeover::figures(&self.program, nats, &federation, self.scale).await;
        }
        let (servers, rti, rti_of_others) = self.start_servers().await?;
        if workload == Workload::Failover {
            return failover::figures(&self.program, &rti, &federation, self.scale).await;
        }
        let (name, scale) = (workload.to_string(), self.scale);
        let orders = Orders { workload: name, id: 0, rti, rti_of_others, federation, scale };
        if workload == Workload::Soak {
            return soak::figures(&self.program, orders, servers.first()).await;
        }
        let mut federates = Vec::new();
        for id in 0..workload.federates() {
            federates.push(Orders { id, ..orders.clone() }.start(&self.program).await?);
        }
        let mut marks = Vec::new();
        let seconds = || Vec::from_iter(servers.iter().map(Process::processor_seconds));
        let reports =
            hold_barriers(&mut federates, || marks.push((Instant::now(), seconds()))).await?;

        let mut figures = workload.figures(&reports)?;
        // Processor time covers the whole workload, joining and resigning included.
        let millions = reports.iter().map(|report| report.reflections).sum::<u64>() as f64 / 1e6;
        let cost = |of, seconds: Option<f64>| {
            let seconds = seconds.filter(|_| millions > 0.0)?;
            Some(Figure::new(format!("{of}_cpu"), seconds / millions, "s/Mreflection"))
        };
        figures.extend(cost("federate", federates.iter().map(Process::processor_seconds).sum()));
        for (place, (name, server)) in ["server", "relay"].into_iter().zip(&servers).enumerate() {
            if let (true, [from, to, ..]) = (workload.is_about_the_servers_load(), &marks[..])
                && let Some((before, after)) = from.1[place].zip(to.1[place])
            {
                let share = (after - before) / (to.0 - from.0).as_secs_f64();
                figures.push(Figure::new(format!("{name}_cpu_percent"), 100.0 * share, "%"));
            }
            figures.extend(cost(name, server.processor_seconds()));
            let peak = server.peak_mebibytes();
            figures.extend(peak.map(|peak| Figure::new(format!("{name}_peak_rss"), peak, "MiB")));
        }
        for federate in federates {
            federate.kill().await?;
        }
        // The next nodes would wait for the lease of one that was killed.
        for server in servers {
            server.stop().await?;
        }
        Ok(figures)
    }

    /// With the address for the first federate, and the one for the others.
    async fn start_servers(&self) -> Result<(Vec<Process>, String, String)> {
        if let Some(address) = &self.rti {
            return Ok((Vec::new(), address.clone(), address.clone()));
        }
        let start = || Server::start(&self.program, self.cluster.as_deref());
        let host = start().await?;
        if !self.is_relayed {
            return Ok((vec![host.process], host.address.clone(), host.address));
        }
        let relay = start().await?;
        Ok((vec![host.process, relay.process], host.address, relay.address))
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
