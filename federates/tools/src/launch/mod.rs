//! `muster run`: an RTI, a federation and its federates, from one file.

mod children;
mod crew;
mod plan;
mod roll;
mod server;

use std::{
    mem,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use muster_sdk::{ExceptionKind::FederationExecutionAlreadyExists, Rti};

pub use self::{children::reap, plan::Plan};
use self::{
    children::{Child, Nursery},
    crew::{Crew, State, stop_all},
    roll::Roll,
    server::Server,
};
use crate::{Stop, printable};

/// How often processes are looked at.
const BEAT: Duration = Duration::from_millis(25);
const REMINDER: Duration = Duration::from_secs(5);

/// `muster` is the path of the program. It fails unless all went well.
pub fn run(plan: &Plan, muster: &Path, stop: Stop<'_>) -> Result<()> {
    let width = plan.federates.iter().map(|it| it.name.chars().count()).fold(3, usize::max);
    let (nursery, mut failures) = (Nursery::new(muster, width)?, Vec::new());
    let outcome = serve(plan, muster, &nursery, stop, &mut failures);
    nursery.close();
    let failures =
        Vec::from_iter(outcome.err().map(|it| format!("{it:#}")).into_iter().chain(failures));
    ensure!(failures.is_empty(), printable(&failures.join("; ")));
    Ok(())
}

fn serve(
    plan: &Plan,
    muster: &Path,
    nursery: &Nursery,
    stop: Stop<'_>,
    failures: &mut Vec<String>,
) -> Result<()> {
    let server =
        plan.rti_options.as_ref().map(|it| Server::start(nursery, muster, it)).transpose()?;
    let (mut process, grpc, fedpro) =
        server.map_or_else(Default::default, |it| (Some(it.process), it.grpc, it.fedpro));
    let address = plan.address.as_ref().unwrap_or(&grpc);
    let rti = Rti::at(address);
    let is_ours =
        match rti.create_federation_with(&plan.federation, &plan.modules, plan.time_type).wait() {
            Err(taken) if taken.kind() == FederationExecutionAlreadyExists => false,
            created => created.map(|()| true)?,
        };
    let mut roll = Roll::join(plan, rti.clone())?;
    let states = plan.federates.iter().map(|_| (State::Due(Instant::now(), None), 0)).collect();
    let mut crew = Crew { plan, nursery, muster, addresses: [address, &fedpro], states };

    let outcome = supervise(&mut crew, &mut roll, &rti, process.as_mut(), stop, failures);
    nursery.say("stopping");
    for (seat, presence) in plan.federates.iter().zip(&roll.presence) {
        let lost = presence.lost.as_ref().filter(|_| seat.program.is_none() && seat.is_required);
        failures.extend(lost.map(|(why, _)| format!("{} was lost: {why}", seat.name)));
    }
    failures.extend(crew.stop());
    roll.resign();
    if let Some(mut process) = process {
        let running = process.status().is_none().then_some(("the RTI", process));
        failures.extend(stop_all(Vec::from_iter(running), plan.stop_timeout));
    } else if is_ours && let Err(why) = rti.destroy_federation(&plan.federation).wait() {
        nursery.say(&format!("the federation stays: {}", why.details()));
    }
    outcome
}

/// Returns when the run is to end. `failures` gets those that do not end it.
fn supervise(
    crew: &mut Crew<'_>,
    roll: &mut Roll<'_>,
    rti: &Rti,
    mut server: Option<&mut Child>,
    stop: Stop<'_>,
    failures: &mut Vec<String>,
) -> Result<()> {
    let (plan, nursery, begun) = (crew.plan, crew.nursery, Instant::now());
    let (mut started, mut reminded, mut told) = (None, begun, begun);
    loop {
        if let Some(status) = server.as_mut().and_then(|it| it.status()) {
            bail!("the RTI has ended ({status})");
        }
        while let Some((index, status)) = crew.tend()? {
            roll.catch_up().context("the launcher has lost the RTI")?;
            let (seat, name) = (&plan.federates[index], &plan.federates[index].name);
            nursery.say(&format!("{name} has ended ({status})"));
            if !status.success() {
                ensure!(!seat.is_required, "{name} has failed ({status})");
                failures.push(format!("{name} has failed ({status})"));
            }
            ensure!(
                !seat.is_required || roll.presence[index].has_joined,
                "{name} has ended without joining"
            );
            // It has ended well, even if it did not resign.
            roll.presence[index].lost = None;
            if seat.ends_run {
                return Ok(());
            }
        }
        roll.listen(BEAT).context("the launcher has lost the RTI")?;
        let since = mem::replace(&mut told, Instant::now());
        if has_ended_elsewhere(crew, roll, since) {
            return Ok(());
        }
        match started {
            None if roll.has_started => {
                nursery.say(&format!("{} has started", plan.federation));
                started = Some(Instant::now());
            }
            None if stop() => {
                bail!("it was stopped before the start: {}", hold_up(plan, roll, rti))
            }
            None if begun.elapsed() > plan.start_timeout => {
                bail!(
                    "there was no start in {:?}: {}",
                    plan.start_timeout,
                    hold_up(plan, roll, rti)
                );
            }
            None if reminded.elapsed() > REMINDER => {
                nursery.say(&hold_up(plan, roll, rti));
                reminded = Instant::now();
            }
            None => {}
            Some(started) => {
                let is_deserted =
                    crew.is_over() && roll.presence.iter().all(|it| it.joined.is_none());
                if is_deserted || stop() || plan.duration.is_some_and(|it| started.elapsed() >= it)
                {
                    return Ok(());
                }
            }
        }
    }
}

/// Whether a federate that is started elsewhere ends the run. It tells of the losses since `since`.
fn has_ended_elsewhere(crew: &Crew<'_>, roll: &Roll<'_>, since: Instant) -> bool {
    let (patience, seats) =
        (crew.plan.start_timeout, crew.plan.federates.iter().zip(&roll.presence));
    seats.filter(|it| it.0.program.is_none()).any(|(seat, presence)| {
        let Some((why, when)) = &presence.lost else {
            return seat.ends_run && presence.has_resigned;
        };
        if *when >= since {
            crew.nursery.say(&format!("{} is lost: {why}", seat.name));
        }
        (seat.is_required || seat.ends_run) && when.elapsed() > patience
    })
}

fn hold_up(plan: &Plan, roll: &Roll<'_>, rti: &Rti) -> String {
    let missing = Vec::from_iter(roll.missing().map(|it| &*it.name));
    if !missing.is_empty() {
        let more =
            missing.len().checked_sub(8).filter(|it| *it > 0).map(|it| format!(" and {it} more"));
        return format!(
            "waiting for {}{} to join",
            missing[..missing.len().min(8)].join(", "),
            more.unwrap_or_default()
        );
    }
    let waits = rti.why_waiting(Some(&plan.federation), None).wait().unwrap_or_default();
    let unready = format!(
        "waiting for federates to achieve the synchronization point {:?}",
        plan.start_label
    );
    waits.into_iter().next().map_or(unready, |it| it.text)
}
