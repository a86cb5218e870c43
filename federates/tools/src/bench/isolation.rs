//! The `isolation` workload: round trips in one federation, alone and beside a flood in another.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use muster_sdk::{Federate, Interaction, ParameterValues};

use super::{
    item::{Item, PAYLOAD, discover, next_payload},
    payload::Payload,
    seat::{Seat, model},
};
use crate::Figure;

const PHASE: Duration = Duration::from_secs(3);
/// As a payload's source, it ends a phase.
const LAST: u32 = 1;

pub fn play(seat: &mut Seat) -> Result<Federate> {
    let floods = seat.id >= 2;
    let federation = format!("{}_{}", seat.federation, if floods { "flood" } else { "quiet" });
    let mut federate = seat.builder().modules([model()]).join(&federation).wait()?;
    let phase = PHASE.mul_f64(seat.scale);
    if floods {
        flood(seat, &mut federate, phase)?;
    } else {
        let (mine, theirs) = if seat.id == 0 { ("Ping", "Pong") } else { ("Pong", "Ping") };
        federate.publish_interaction(mine).wait()?;
        federate.subscribe_interaction(theirs).wait()?;
        for name in ["alone", "beside"] {
            seat.barrier()?;
            let mut micros = bounce(&mut federate, mine, phase)?;
            micros.sort_by(f64::total_cmp);
            for (figure, percent) in [("p50", 50), ("p99", 99), ("max", 100)] {
                let value = micros.get(micros.len().saturating_sub(1) * percent / 100);
                let figure = value.map(|it| Figure::new(format!("{figure}_{name}"), *it, "us"));
                seat.report.figures.extend(figure);
            }
        }
    }
    Ok(federate)
}

/// The one who pings gets the round trips.
fn bounce(federate: &mut Federate, class: &str, phase: Duration) -> Result<Vec<f64>> {
    let (pings, class) = (class == "Ping", federate.model().find_interaction_class(class)?);
    let parameter = federate.model().find_parameter(class, "Payload")?;
    let send = |federate: &mut Federate, payload: Payload| {
        let values = ParameterValues::new().with(parameter, payload.encode().to_vec());
        federate.send(Interaction::new(class, values)).wait()
    };
    let (begun, mut micros) = (Instant::now(), Vec::new());
    loop {
        let (start, sequence) = (Instant::now(), micros.len() as u64);
        let payload = match pings {
            true => Payload { sequence, source: u32::from(start - begun >= phase) },
            false => next_payload(federate)?,
        };
        send(federate, payload)?;
        if pings {
            ensure!(next_payload(federate)? == payload, "an interaction was lost or out of order");
            micros.push(start.elapsed().as_secs_f64() * 1e6);
        }
        if payload.source == LAST {
            return Ok(micros);
        }
    }
}

fn flood(seat: &mut Seat, federate: &mut Federate, phase: Duration) -> Result<()> {
    let item = Item::of(federate)?;
    let own = if seat.id == 2 {
        federate.publish(PAYLOAD).wait()?;
        Some(item.register(federate).wait()?)
    } else {
        federate.subscribe(PAYLOAD).wait()?;
        discover(federate, 1).map(|_| None)?
    };
    (0..2).try_for_each(|_| seat.barrier())?;
    let begun = Instant::now();
    seat.start_clock();
    for sequence in 0.. {
        let payload = if let Some(object) = own {
            let source = u32::from(sequence % 1024 == 0 && begun.elapsed() >= phase);
            item.update(federate, object, Payload { sequence, source })?;
            Payload { sequence, source }
        } else {
            seat.report.reflections += 1;
            next_payload(federate)?
        };
        ensure!(payload.sequence == sequence, "an update was lost or out of order");
        if payload.source == LAST {
            break;
        }
    }
    seat.stop_clock();
    Ok(())
}
