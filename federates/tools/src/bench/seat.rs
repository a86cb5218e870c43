//! One federate's process: what it is told, how it meets the others, and what it reports.

use std::{
    io::{self, BufRead, Write},
    path::Path,
    time::SystemTime,
};

use anyhow::{Context, Result, bail, ensure};
use muster_sdk::{Builder, Event, Federate, ResignAction, Role, Rti, fom::Source};
use serde::{Deserialize, Serialize};

use super::{
    Workload, ledger::Ledger, lock_step::Step, process::Process, slow_observer::RoundTrips,
};
use crate::Figure;

/// The first line of a federate's standard input.
#[derive(Clone, Serialize, Deserialize)]
pub struct Orders {
    pub workload: String,
    pub id: usize,
    pub rti: String,
    /// For all but the first federate.
    pub rti_of_others: String,
    pub federation: String,
    pub scale: f64,
}

impl Orders {
    pub async fn start(&self, program: &Path) -> Result<Process> {
        let mut federate = Process::spawn(program, &["bench-federate"])?;
        federate.write_line(&serde_json::to_string(self)?).await?;
        Ok(federate)
    }
}

/// A line of a federate's standard output. It then waits for a line, which comes once all have
/// sent theirs: so they meet without using the RTI.
#[derive(Serialize, Deserialize)]
pub enum Signal {
    Arrived,
    Finished(Box<Report>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub started: Option<SystemTime>,
    pub finished: Option<SystemTime>,
    /// Updates or transfers, where they are what the workload counts.
    pub sent: u64,
    pub reflections: u64,
    /// Those among the reflections that the receiver had no use for.
    pub strays: u64,
    pub figures: Vec<Figure>,
    pub ledger: Ledger,
    pub round_trips: RoundTrips,
    pub steps: Vec<Step>,
}

pub struct Seat {
    pub id: usize,
    pub report: Report,
    pub federation: String,
    pub rti: Rti,
    pub rti_of_others: Rti,
    pub scale: f64,
}

/// Plays one federate of a workload, as [`Bench`](super::Bench) orders on standard input.
pub fn run_federate() -> Result<()> {
    let Orders { workload, id, rti, rti_of_others, federation, scale } =
        serde_json::from_str(&read_line()?)?;
    let workload: Workload = workload.parse()?;
    let (rti, rti_of_others) =
        (Rti::at(if id == 0 { &rti } else { &rti_of_others }), Rti::at(&rti_of_others));
    let mut seat = Seat { id, report: Report::default(), rti, rti_of_others, federation, scale };
    workload.play(&mut seat).with_context(|| format!("{workload}, federate {id}"))?;
    signal(&Signal::Finished(Box::new(seat.report)))
}

impl Seat {
    pub fn scaled(&self, count: u64) -> u64 {
        ((count as f64 * self.scale) as u64).max(1)
    }

    /// For a workload that one process plays, given the RTI and the scale.
    pub fn report_alone(&mut self, play: fn(&Rti, f64) -> Result<Vec<Figure>>) -> Result<()> {
        self.report.figures = play(&self.rti, self.scale)?;
        Ok(())
    }

    pub fn barrier(&self) -> Result<()> {
        signal(&Signal::Arrived)
    }

    pub fn start_clock(&mut self) {
        self.report.started = Some(SystemTime::now());
    }

    pub fn stop_clock(&mut self) {
        self.report.finished = Some(SystemTime::now());
    }

    /// Federate 0 brings the model, so the federation ends with its last federate even on a failure.
    pub fn join(&self) -> Result<Federate> {
        self.join_as(Role::Participant)
    }

    pub fn builder(&self) -> Builder {
        Federate::builder(name_of(self.id)).federate_type("bench").rti(&self.rti)
    }

    pub fn join_as(&self, role: Role) -> Result<Federate> {
        Ok(self
            .builder()
            .role(role)
            .modules((self.id == 0).then(model))
            .join(&self.federation)
            .wait()?)
    }

    pub fn assemble(&self) -> Result<Federate> {
        let first = (self.id == 0).then(|| self.join()).transpose()?;
        self.barrier()?;
        let federate = first.map_or_else(|| self.join(), Ok)?;
        self.barrier()?;
        Ok(federate)
    }

    /// Federate 0 resigns last, so that no one has to be told of its objects' removal.
    pub fn leave(&self, mut federate: Federate) -> Result<()> {
        self.barrier()?;
        federate.flush().wait()?;
        for event in federate.poll() {
            let surplus = matches!(
                checked(event)?,
                Event::Reflected { .. } | Event::Received { .. } | Event::Discovered { .. }
            );
            ensure!(!surplus, "more arrived than was sent");
        }
        for turn in [self.id != 0, self.id == 0] {
            self.barrier()?;
            if turn {
                federate.resign_with(ResignAction::DeleteObjectsThenDivest).wait()?;
            }
        }
        Ok(())
    }
}

pub fn model() -> Source {
    Source::new("bench.toml", include_str!("bench.toml"))
}

pub fn name_of(id: usize) -> String {
    format!("bench{id}")
}

/// Waits for the first event that `wanted` makes something of.
pub fn await_event<T>(
    federate: &mut Federate,
    mut wanted: impl FnMut(Event) -> Result<Option<T>>,
) -> Result<T> {
    loop {
        if let Some(found) = wanted(checked(federate.wait()?)?)? {
            return Ok(found);
        }
    }
}

pub fn checked(event: Event) -> Result<Event> {
    match event {
        Event::Refused { exception, .. } | Event::Undecodable { exception, .. } => {
            Err(exception.into())
        }
        event => Ok(event),
    }
}

fn signal(signal: &Signal) -> Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(signal)?)?;
    read_line().map(drop)
}

fn read_line() -> Result<String> {
    match io::stdin().lock().lines().next() {
        Some(line) => Ok(line?),
        None => bail!("the benchmark has gone"),
    }
}
