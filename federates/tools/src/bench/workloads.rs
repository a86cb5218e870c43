//! The workloads, and the figures that their federates' reports add up to.

use std::{fmt, str::FromStr};

use anyhow::{Context, Error, Result, bail};

use super::{
    audience, collisions, crowd, direct, ghosts, handover, isolation, ledger, lock_step, regions,
    rollback,
    seat::{Report, Seat},
    slow_observer, soak,
    standard::{FANOUT_UPDATES, THROUGHPUT_UPDATES, cells, late_join, latency, ownership, stream},
};
use crate::Figure;

/// One thing to measure. It parses from its name, and displays as it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Workload {
    /// Round trips of an interaction between two federates.
    Latency,
    /// One federate updates an object as fast as it can, and another reflects it.
    Throughput,
    /// The same, to eight.
    Fanout,
    /// Four federates advance logical time in lock step.
    Time,
    /// The same, and each sends a time-stamped interaction at every step.
    TimeMessages,
    /// Two federates pull an attribute from each other in turn.
    Ownership,
    /// Updates in 100 cells, of which each of four subscribers wants 10.
    Ddm,
    /// The same without regions: the subscribers discard what they do not want.
    DdmUnfiltered,
    /// A federate joins and discovers 10,000 objects.
    LateJoin,
    /// The regions of 100,000 objects and of 1,000 subscriptions move, with scope advisories on.
    Regions,
    /// Each of 1,000 federates updates ten times a second, and sees 20 others.
    Crowd,
    /// The same federates send nothing but heartbeats.
    Idle,
    /// A thousand observers watch 20 objects, which are updated ten times a second.
    Audience,
    /// Two federations move regions at once, and then one of them alone.
    Cores,
    /// Round trips in one federation, alone and beside a flood in another.
    Isolation,
    /// For half an hour federates join, leave and are killed.
    Soak,
    /// Eight federates fight over 100 objects, whose private counter each owner increments.
    Handover,
    /// Two federates trade updates and pings, alone and then beside an observer that does not read.
    SlowObserver,
    /// Round trips of a best-effort interaction, over a direct path and through the RTI.
    Direct,
    /// Sixteen cars drive on curves, and are seen as ghosts over a slow link.
    Ghosts,
    /// Peers keep one game in step by rollback, in simulated time.
    Rollback,
    /// The shots of 200 mechas are tested with and without co-operation and pruning.
    Collisions,
    /// Coordinators of the arena are killed and frozen, and another takes their cells.
    Failover,
    /// The node that hosts a federation is killed and frozen. It needs a cluster.
    Takeover,
}

impl Workload {
    /// Every workload.
    pub const ALL: &[Self] = &[
        Self::Latency,
        Self::Throughput,
        Self::Fanout,
        Self::Time,
        Self::TimeMessages,
        Self::Ownership,
        Self::Ddm,
        Self::DdmUnfiltered,
        Self::LateJoin,
        Self::Regions,
        Self::Crowd,
        Self::Idle,
        Self::Audience,
        Self::Cores,
        Self::Isolation,
        Self::Soak,
        Self::Handover,
        Self::SlowObserver,
        Self::Direct,
        Self::Ghosts,
        Self::Rollback,
        Self::Collisions,
        Self::Failover,
        Self::Takeover,
    ];

    /// Its name on the command line and in its figures.
    pub fn name(self) -> &'static str {
        match self {
            Self::Latency => "latency",
            Self::Throughput => "throughput",
            Self::Fanout => "fanout",
            Self::Time => "time",
            Self::TimeMessages => "time_messages",
            Self::Ownership => "ownership",
            Self::Ddm => "ddm",
            Self::DdmUnfiltered => "ddm_unfiltered",
            Self::LateJoin => "late_join",
            Self::Regions => "regions",
            Self::Crowd => "crowd",
            Self::Idle => "idle",
            Self::Audience => "audience",
            Self::Cores => "cores",
            Self::Isolation => "isolation",
            Self::Soak => "soak",
            Self::Handover => "handover",
            Self::SlowObserver => "slow_observer",
            Self::Direct => "direct",
            Self::Ghosts => "ghosts",
            Self::Rollback => "rollback",
            Self::Collisions => "collisions",
            Self::Failover => "failover",
            Self::Takeover => "takeover",
        }
    }

    /// How many processes play it.
    pub(super) fn federates(self) -> usize {
        match self {
            Self::Latency | Self::Throughput | Self::Ownership | Self::LateJoin | Self::Direct => 2,
            Self::Ddm | Self::DdmUnfiltered => 5,
            Self::Fanout => 9,
            Self::Time | Self::TimeMessages => lock_step::FEDERATES,
            Self::Handover => handover::FEDERATES,
            Self::SlowObserver => 3,
            Self::Cores => 2,
            Self::Isolation => 4,
            Self::Ghosts | Self::Rollback | Self::Collisions => 1,
            Self::Regions | Self::Crowd | Self::Idle | Self::Audience => 1,
            Self::Failover | Self::Soak | Self::Takeover => 0,
        }
    }

    /// If so, that load is measured between its first two barriers.
    pub(super) fn is_about_the_servers_load(self) -> bool {
        matches!(self, Self::Crowd | Self::Idle | Self::Audience | Self::Cores)
    }

    pub(super) fn play(self, seat: &mut Seat) -> Result<()> {
        let federate = match self {
            Self::Failover => bail!("the arena's coordinators play {self}"),
            Self::Takeover => bail!("the benchmark itself plays {self}"),
            Self::Audience => return audience::play(seat),
            Self::Direct => return direct::play(seat),
            Self::Ghosts => return seat.report_alone(ghosts::figures),
            Self::Rollback => return seat.report_alone(|_, scale| rollback::figures(scale)),
            Self::Collisions => return seat.report_alone(|_, scale| collisions::figures(scale)),
            Self::Regions => return regions::play(seat),
            Self::Cores => return regions::play_on_two_cores(seat),
            Self::Crowd => return crowd::play(seat),
            Self::Idle => return crowd::stand_idle(seat),
            Self::Soak => return soak::play(seat),
            Self::Isolation => isolation::play(seat),
            Self::Latency => latency(seat),
            Self::Throughput => stream(seat, THROUGHPUT_UPDATES),
            Self::Fanout => stream(seat, FANOUT_UPDATES),
            Self::Time => lock_step::play(seat, false),
            Self::TimeMessages => lock_step::play(seat, true),
            Self::Ownership => ownership(seat),
            Self::Ddm => cells(seat, true),
            Self::DdmUnfiltered => cells(seat, false),
            Self::LateJoin => late_join(seat),
            Self::Handover => handover::play(seat),
            Self::SlowObserver => slow_observer::play(seat),
        }?;
        seat.leave(federate)
    }

    /// A rate runs from the first start to the last federate's finish.
    pub(super) fn figures(self, reports: &[Report]) -> Result<Vec<Figure>> {
        let sum = |count: fn(&Report) -> u64| reports.iter().map(count).sum::<u64>() as f64;
        let rate = |name, count: f64| {
            let started =
                reports.iter().filter_map(|it| it.started).min().context("no one started")?;
            let finished =
                reports.iter().filter_map(|it| it.finished).max().context("no one finished")?;
            Ok::<_, Error>(Figure::new(
                name,
                count / finished.duration_since(started)?.as_secs_f64(),
                "1/s",
            ))
        };
        let reported = reports.iter().flat_map(|it| it.figures.clone());
        let strays = sum(|it| it.strays);
        let unwanted = Figure::new("unwanted_reflections", strays, "count");
        Ok(match self {
            Self::Latency
            | Self::LateJoin
            | Self::Direct
            | Self::Ghosts
            | Self::Rollback
            | Self::Failover
            | Self::Regions
            | Self::Crowd
            | Self::Idle
            | Self::Audience
            | Self::Takeover
            | Self::Cores
            | Self::Soak
            | Self::Collisions => reported.collect(),
            Self::Isolation => reported.chain([rate("flood", sum(|it| it.reflections))?]).collect(),
            Self::Throughput | Self::Fanout => vec![rate("reflections", sum(|it| it.reflections))?],
            Self::Time | Self::TimeMessages => {
                let steps = lock_step::audit(reports.iter().map(|it| &it.steps[..]))?;
                vec![rate("grants_per_federate", steps as f64)?]
            }
            Self::Ownership => vec![rate("transfers", sum(|it| it.sent))?],
            Self::Handover => {
                let verdict = ledger::audit(reports.iter().map(|it| &it.ledger));
                let count = |name, count: u64| Figure::new(name, count as f64, "count");
                vec![
                    rate("transfers", verdict.transfers as f64)?,
                    count("transfers_made", verdict.transfers),
                    count("late_writes", verdict.late_writes),
                    count("lost_writes", verdict.lost_writes),
                    count("double_owners", verdict.double_owners),
                ]
            }
            Self::SlowObserver => {
                slow_observer::figures(reports, rate("updates", sum(|it| it.sent))?)?
            }
            Self::DdmUnfiltered => vec![rate("updates_sent", sum(|it| it.sent))?, unwanted],
            Self::Ddm => {
                let correct = Figure::new("filtering_correct", f64::from(strays == 0.0), "bool");
                vec![rate("updates_sent", sum(|it| it.sent))?, unwanted, correct]
            }
        })
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Workload {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|it| it.name() == name).with_context(|| {
            let names: Vec<_> = Self::ALL.iter().map(|it| it.name()).collect();
            format!("the workloads are {}", names.join(", "))
        })
    }
}
