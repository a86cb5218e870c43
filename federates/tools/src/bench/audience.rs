//! The `audience` workload: a thousand observers, who all watch the same objects.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use muster_sdk::{Event, Federate, Role};
use tokio::{
    runtime,
    task::JoinSet,
    time::{Instant, sleep_until},
};

use super::{
    crowd::{disperse, latencies},
    item::{Item, PAYLOAD, discover},
    payload::Payload,
    seat::{Seat, checked},
};
use crate::Figure;

const OBSERVERS: f64 = 1_000.0;
const OBJECTS: usize = 20;
const PERIOD: Duration = Duration::from_millis(100);
const FRAMES: u64 = 200;

pub fn play(seat: &mut Seat) -> Result<()> {
    let mut owner = seat.join()?;
    let item = Item::of(&owner)?;
    owner.publish(PAYLOAD).wait()?;
    let objects = (0..OBJECTS).map(|_| item.register(&mut owner).wait());
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    let count = ((OBSERVERS * seat.scale.min(1.0)) as u64).max(2);
    let observers = (0..count).map(|_| observe(seat)).collect::<Result<Vec<_>>>()?;
    let runtime = runtime::Builder::new_current_thread().enable_time().build()?;

    seat.barrier()?;
    let (start, frames) = (Instant::now() + PERIOD, seat.scaled(FRAMES));
    let outcomes = runtime.block_on(async {
        let watching = JoinSet::from_iter(observers.into_iter().map(|it| watch(it, start, frames)));
        for sequence in 0..frames {
            sleep_until(start + PERIOD * sequence as u32).await;
            for (source, &object) in (0..).zip(&objects) {
                item.send(&mut owner, object, Payload { sequence, source }).await?;
            }
        }
        watching.join_all().await.into_iter().collect::<Result<Vec<_>>>()
    })?;
    seat.barrier()?;

    let millis = Vec::from_iter(outcomes.iter().flat_map(|it| &it.1).copied());
    seat.report.reflections = millis.len() as u64;
    seat.report.figures = vec![Figure::new("observers", count as f64, "count")];
    seat.report.figures.extend(latencies(millis, count * frames * OBJECTS as u64)?);
    disperse(outcomes.into_iter().map(|it| it.0).collect())?;
    Ok(owner.resign().wait()?)
}

fn observe(seat: &Seat) -> Result<Federate> {
    let builder = Federate::builder("").rti(&seat.rti_of_others).role(Role::Observer);
    let mut observer = builder.join(&seat.federation).wait()?;
    observer.subscribe(PAYLOAD).wait()?;
    discover(&mut observer, OBJECTS)?;
    Ok(observer)
}

/// Gives each reflection's milliseconds since it was due. Updates may collapse, but not the last.
async fn watch(
    mut observer: Federate,
    start: Instant,
    frames: u64,
) -> Result<(Federate, Vec<f32>)> {
    let (mut next, mut millis) = ([0; OBJECTS], Vec::new());
    while next != [frames; OBJECTS] {
        let Event::Reflected { update, .. } = checked(observer.next().await?)? else { continue };
        let Payload { sequence, source } = Payload::decode(update.iter())?;
        let next = next.get_mut(source as usize).context("a stranger was heard")?;
        ensure!(sequence >= *next, "an update was repeated or out of order");
        *next = sequence + 1;
        millis.push((start + PERIOD * sequence as u32).elapsed().as_secs_f32() * 1e3);
    }
    Ok((observer, millis))
}
