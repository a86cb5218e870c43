//! The `crowd` and `idle` workloads: a thousand federates, each with a connection of its own.

use std::{thread, time::Duration};

use anyhow::{Context, Result, ensure};
use muster_sdk::{AttributeValues, Event, Federate, Interest, ObjectHandle, Registration};
use tokio::{
    runtime,
    task::JoinSet,
    time::{Instant, sleep_until},
};

use super::{
    item::{Item, PAYLOAD, discover},
    payload::Payload,
    seat::{Seat, checked, model},
};
use crate::Figure;

const FEDERATES: f64 = 1_000.0;
/// They stand in a ring, and each sees so many on either side.
const REACH: u32 = 10;
const PERIOD: Duration = Duration::from_millis(100);
const UPDATES_EACH: u64 = 200;
const IDLE: Duration = Duration::from_secs(30);
/// What has not come this long after the last update was due counts as not delivered.
const PATIENCE: Duration = Duration::from_secs(30);

struct Member {
    federate: Federate,
    object: ObjectHandle,
    place: u32,
}

/// When each update is due. Members have their own moments in a period, so few go out together.
#[derive(Clone, Copy)]
struct Schedule {
    start: Instant,
    members: u32,
    updates: u64,
}

pub fn play(seat: &mut Seat) -> Result<()> {
    let members = gather(seat)?;
    let runtime = runtime::Builder::new_current_thread().enable_time().build()?;
    seat.barrier()?;
    let schedule = Schedule {
        start: Instant::now() + PERIOD,
        members: members.len() as u32,
        updates: seat.scaled(UPDATES_EACH),
    };
    let outcomes = runtime.block_on(async {
        JoinSet::from_iter(members.into_iter().map(|it| it.play(schedule))).join_all().await
    });
    seat.barrier()?;

    let outcomes = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    let millis = Vec::from_iter(outcomes.iter().flat_map(|it| &it.1).copied());
    let due = u64::from(schedule.members * 2 * REACH) * schedule.updates;
    seat.report.reflections = millis.len() as u64;
    seat.report.figures = vec![Figure::new("federates", schedule.members.into(), "count")];
    seat.report.figures.extend(latencies(millis, due)?);
    disperse(outcomes.into_iter().map(|it| it.0).collect())
}

/// From those of the reflections that came, of so many that were `due`.
pub fn latencies(mut millis: Vec<f32>, due: u64) -> Result<[Figure; 4]> {
    millis.sort_unstable_by(f32::total_cmp);
    let last = millis.len().checked_sub(1).context("nothing was delivered")?;
    let latency = |name, percent| Figure::new(name, f64::from(millis[last * percent / 100]), "ms");
    Ok([
        Figure::new("delivered_percent", 100.0 * millis.len() as f64 / due as f64, "%"),
        latency("latency_p50", 50),
        latency("latency_p99", 99),
        latency("latency_max", 100),
    ])
}

pub fn stand_idle(seat: &mut Seat) -> Result<()> {
    let members = gather(seat)?;
    seat.barrier()?;
    thread::sleep(IDLE.mul_f64(seat.scale));
    seat.barrier()?;
    seat.report.figures = vec![Figure::new("federates", members.len() as f64, "count")];
    disperse(members.into_iter().map(|it| it.federate).collect())
}

/// It fails if the RTI has given one of them up.
pub fn disperse(mut federates: Vec<Federate>) -> Result<()> {
    let calls = Vec::from_iter(federates.iter_mut().map(Federate::resign));
    Ok(calls.into_iter().try_for_each(|it| it.wait())?)
}

fn gather(seat: &Seat) -> Result<Vec<Member>> {
    let count = ((FEDERATES * seat.scale.min(1.0)) as u32).max(2 * REACH + 1);
    let mut members =
        (0..count).map(|place| Member::join(seat, place, count)).collect::<Result<Vec<_>>>()?;
    for member in &mut members {
        discover(&mut member.federate, 2 * REACH as usize)?;
        member.federate.flush().wait()?;
        member.federate.poll().into_iter().try_for_each(|it| checked(it).map(drop))?;
    }
    Ok(members)
}

impl Member {
    fn join(seat: &Seat, place: u32, count: u32) -> Result<Self> {
        let builder = Federate::builder(format!("member{place}"))
            .rti(&seat.rti)
            .modules((place == 0).then(model));
        let mut federate = builder.join(&seat.federation).wait()?;
        let (first, end) = ((place + count - REACH) % count, (place + REACH) % count + 1);
        let seen = if first < end { vec![(first, end)] } else { vec![(first, count), (0, end)] };
        let mut region = |(first, end): (u32, u32)| {
            federate.create_region([("Cell", first.into()..end.into())]).wait()
        };
        let own = region((place, place + 1))?;
        let seen = seen.into_iter().map(region).collect::<Result<Vec<_>, _>>()?;
        let (class, within) =
            (Item::of(&federate)?.class, Registration::new().within(PAYLOAD, [own]));
        federate.publish(PAYLOAD).wait()?;
        federate.subscribe_with(PAYLOAD, Interest::within(seen)).wait()?;
        let object = federate.register_with(class, AttributeValues::new(), within).wait()?;
        Ok(Self { federate, object, place })
    }

    /// Gives each reflection's milliseconds since its update was due, so a late sender hides
    /// nothing. The federate has to last until all have finished.
    async fn play(mut self, schedule: Schedule) -> Result<(Federate, Vec<f32>)> {
        let (item, Schedule { members, updates, .. }) = (Item::of(&self.federate)?, schedule);
        let (mut sent, mut heard) = (0, [0; 2 * REACH as usize + 1]);
        let expected = 2 * REACH as usize * updates as usize;
        let mut millis = Vec::with_capacity(expected);
        let mut alarm = Box::pin(sleep_until(schedule.due(self.place, 0)));
        while sent < updates || millis.len() < expected {
            tokio::select! {
                biased;
                () = &mut alarm => {
                    if sent == updates {
                        break;
                    }
                    let payload = Payload { sequence: sent, source: self.place };
                    item.send(&mut self.federate, self.object, payload).await?;
                    sent += 1;
                    let patience = if sent == updates { PATIENCE } else { Duration::ZERO };
                    alarm.as_mut().reset(schedule.due(self.place, sent) + patience);
                }
                event = self.federate.next() => {
                    let Event::Reflected { update, .. } = checked(event?)? else { continue };
                    let Payload { sequence, source } = Payload::decode(update.iter())?;
                    let neighbour = (source + members + REACH - self.place) % members;
                    let next = heard.get_mut(neighbour as usize).context("a stranger was heard")?;
                    ensure!(sequence == *next, "an update was lost or out of order");
                    *next += 1;
                    millis.push(schedule.due(source, sequence).elapsed().as_secs_f32() * 1e3);
                }
            }
        }
        Ok((self.federate, millis))
    }
}

impl Schedule {
    fn due(self, place: u32, sequence: u64) -> Instant {
        let moment = fastrand::Rng::with_seed(place.into()).f64();
        self.start + PERIOD.mul_f64(sequence as f64 + moment)
    }
}
