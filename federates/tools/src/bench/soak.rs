//! The `soak` workload: federates join, work, leave and are killed, while the server's memory is watched.

use std::{
    collections::BTreeSet,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use muster_sdk::{
    AttributeValues, Event, Interaction, Interest, ParameterValues, Registration, Role, Rti,
};
use tokio::time::{interval, sleep, timeout};

use super::{
    item::{Item, PAYLOAD},
    payload::Payload,
    process::Process,
    seat::{Orders, Seat, Signal, model},
};
use crate::Figure;

pub const LENGTH: Duration = Duration::from_secs(30 * 60);
const SEATS: usize = 8;
/// In so many of them, each federate makes a federation of its own, which ends with it.
const LONE_SEATS: usize = 2;
const OBJECTS_EACH: usize = 50;
const FRAME: Duration = Duration::from_millis(50);
const STAY_MILLIS: std::ops::Range<u64> = 1_000..5_000;
const GRACE: Duration = Duration::from_secs(1);
const SAMPLES: usize = 360;

#[derive(Default)]
struct Tally {
    resigned: u64,
    killed: u64,
    /// A federate that is killed does not report its own.
    reflections: u64,
    handovers: u64,
}

pub async fn figures(
    program: &Path,
    orders: Orders,
    server: Option<&Process>,
) -> Result<Vec<Figure>> {
    let (rti, length) = (Rti::at(&orders.rti), LENGTH.mul_f64(orders.scale));
    rti.create_federation(&orders.federation, &[model()]).await?;
    let seats = try_join_all((0..SEATS).map(|seat| keep_filled(program, &orders, seat, length)));
    let (tallies, mebibytes) = tokio::try_join!(seats, async { Ok(sample(server, length).await) })?;
    let objects_left = await_no_federates(&rti, &orders.federation).await?;
    ensure!(objects_left == 0, "{objects_left} objects have outlasted all federates");
    rti.destroy_federation(&orders.federation).await?;

    let count = |name, of: fn(&Tally) -> u64| {
        Figure::new(name, tallies.iter().map(of).sum::<u64>() as f64, "count")
    };
    let mut figures = vec![
        count("resigned", |it| it.resigned),
        count("killed", |it| it.killed),
        count("reflections", |it| it.reflections),
        count("handovers", |it| it.handovers),
    ];
    figures.extend(mebibytes.chunks(SAMPLES / 6).zip(1..).map(|(samples, sixth)| {
        let mean = samples.iter().sum::<f64>() / samples.len() as f64;
        Figure::new(format!("server_rss_{sixth}"), mean, "MiB")
    }));
    Ok(figures)
}

async fn keep_filled(
    program: &Path,
    orders: &Orders,
    seat: usize,
    length: Duration,
) -> Result<Tally> {
    let (begun, mut tally) = (Instant::now(), Tally::default());
    let mut random = fastrand::Rng::with_seed(seat as u64);
    for id in (seat..).step_by(SEATS).take_while(|_| begun.elapsed() < length) {
        let mut federate = Orders { id, ..orders.clone() }.start(program).await?;
        let doom =
            random.bool().then(|| Duration::from_millis(random.u64(100..STAY_MILLIS.end / 2)));
        match timeout(doom.unwrap_or(Duration::MAX), federate.read_line()).await {
            Err(_) => tally.killed += 1,
            Ok(line) => {
                if let Signal::Finished(report) = serde_json::from_str(&line?)? {
                    tally.resigned += 1;
                    tally.reflections += report.reflections;
                    tally.handovers += report.sent;
                }
            }
        }
        federate.kill().await?;
    }
    Ok(tally)
}

async fn sample(server: Option<&Process>, length: Duration) -> Vec<f64> {
    let period = (length / SAMPLES as u32).max(Duration::from_millis(1));
    let (mut ticks, mut mebibytes) = (interval(period), Vec::new());
    for _ in 0..SAMPLES {
        ticks.tick().await;
        mebibytes.extend(server.and_then(Process::resident_mebibytes));
    }
    mebibytes
}

/// Returns how many objects there still are.
async fn await_no_federates(rti: &Rti, federation: &str) -> Result<u64> {
    loop {
        let status = rti.federations().await?.into_iter().find(|it| it.name == federation);
        match status.context("the federation has gone")? {
            status if status.federates.is_empty() => return Ok(status.objects),
            _ => sleep(GRACE / 10).await,
        }
    }
}

/// Objects change hands and their owners vanish, so a refusal is no fault here.
pub fn play(seat: &mut Seat) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seat.id as u64);
    let role = if random.u8(..5) == 0 { Role::Observer } else { Role::Participant };
    let grace = if random.u8(..3) == 0 { GRACE } else { Duration::ZERO };
    let stay = Duration::from_millis(random.u64(STAY_MILLIS));
    let lone = (seat.id % SEATS < LONE_SEATS).then(|| format!("{}_{}", seat.federation, seat.id));
    let builder = seat.builder().role(role).grace(grace).modules([model()]);
    let mut federate = builder.join(lone.as_ref().unwrap_or(&seat.federation)).wait()?;
    let (item, ping) = (Item::of(&federate)?, federate.model().find_interaction_class("Ping")?);
    let mut cells = |width: u64| {
        let first = random.u64(..=1000 - width);
        [("Cell", first..first + width)]
    };
    let window = federate.create_region(cells(500)).wait()?;
    federate.subscribe_with(PAYLOAD, Interest::within([window]).with_current_values()).wait()?;
    federate.subscribe_interaction(ping).wait()?;
    let (mut owned, mut regions) = (BTreeSet::new(), vec![(window, 500)]);
    if role == Role::Participant {
        federate.publish(PAYLOAD).wait()?;
        federate.publish_interaction(ping).wait()?;
        for _ in 0..OBJECTS_EACH {
            let region = federate.create_region(cells(1)).wait()?;
            let place = Registration::new().within(PAYLOAD, [region]);
            owned.insert(federate.register_with(item.class, AttributeValues::new(), place).wait()?);
            regions.push((region, 1));
        }
    }

    let begun = Instant::now();
    for (sequence, &(region, width)) in (0..).zip(regions.iter().cycle()) {
        federate.move_region(region, cells(width));
        for object in &owned {
            item.update(&mut federate, *object, Payload::numbered(sequence))?;
        }
        let mut may_ask = role == Role::Participant;
        if may_ask {
            federate.send(Interaction::new(ping, ParameterValues::new())).wait()?;
        }
        std::thread::sleep(FRAME);
        for event in federate.poll_checked()? {
            match event {
                Event::Reflected { object, update, .. } => {
                    Payload::decode(update.iter())?;
                    seat.report.reflections += 1;
                    if std::mem::take(&mut may_ask) {
                        federate.request_handover(object);
                    }
                }
                Event::HandoverRequested { object, requester, .. } if owned.remove(&object) => {
                    federate.hand_over(object, requester);
                }
                Event::OwnershipAcquired { object, .. } => {
                    seat.report.sent += u64::from(owned.insert(object));
                }
                _ => {}
            }
        }
        if begun.elapsed() >= stay {
            break;
        }
    }
    Ok(federate.resign().wait()?)
}
