//! What each federate does in each workload, and the figures that their reports add up to.

use std::{collections::HashSet, fmt, str::FromStr, time::Instant};

use anyhow::{Context, Error, Result, ensure};
use muster_sdk::{
    AttributeValues, Event, Federate, Interaction, Interest, ObjectHandle, ParameterValues,
    Pending, RegionHandle, Registration,
    fom::{AttributeHandle, ObjectClassHandle},
};

use super::{
    payload::Payload,
    seat::{Report, Seat, await_event},
};
use crate::Figure;

const TAG: &[u8] = b"-";
const PAYLOAD: (&str, [&str; 1]) = ("Item", ["Payload"]);

const WARM_UP_ROUNDS: u64 = 1_000;
const LATENCY_ROUNDS: u64 = 20_000;
const THROUGHPUT_UPDATES: u64 = 1_000_000;
const FANOUT_UPDATES: u64 = 200_000;
const TRANSFERS: u64 = 10_000;
const LATE_JOIN_OBJECTS: usize = 10_000;

const DDM_ROUNDS: u64 = 400;
const CELLS: u32 = 100;
const CELL_WIDTH: u32 = 10;
const OBJECTS_PER_CELL: u32 = 10;
const DDM_OBJECTS: u32 = CELLS * OBJECTS_PER_CELL;
const WANTED_CELLS: u32 = 10;
const WANTED_OBJECTS: u32 = WANTED_CELLS * OBJECTS_PER_CELL;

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
    /// Two federates pull an attribute from each other in turn.
    Ownership,
    /// Updates in 100 cells, of which each of four subscribers wants 10.
    Ddm,
    /// The same without regions: the subscribers discard what they do not want.
    DdmUnfiltered,
    /// A federate joins and discovers 10,000 objects.
    LateJoin,
}

impl Workload {
    /// Every workload.
    pub const ALL: &[Self] = &[
        Self::Latency,
        Self::Throughput,
        Self::Fanout,
        Self::Ownership,
        Self::Ddm,
        Self::DdmUnfiltered,
        Self::LateJoin,
    ];

    /// Its name on the command line and in its figures.
    pub fn name(self) -> &'static str {
        match self {
            Self::Latency => "latency",
            Self::Throughput => "throughput",
            Self::Fanout => "fanout",
            Self::Ownership => "ownership",
            Self::Ddm => "ddm",
            Self::DdmUnfiltered => "ddm_unfiltered",
            Self::LateJoin => "late_join",
        }
    }

    pub(super) fn federates(self) -> usize {
        match self {
            Self::Latency | Self::Throughput | Self::Ownership | Self::LateJoin => 2,
            Self::Ddm | Self::DdmUnfiltered => 5,
            Self::Fanout => 9,
        }
    }

    pub(super) fn play(self, seat: &mut Seat) -> Result<()> {
        let federate = match self {
            Self::Latency => latency(seat),
            Self::Throughput => stream(seat, THROUGHPUT_UPDATES),
            Self::Fanout => stream(seat, FANOUT_UPDATES),
            Self::Ownership => ownership(seat),
            Self::Ddm => cells(seat, true),
            Self::DdmUnfiltered => cells(seat, false),
            Self::LateJoin => late_join(seat),
        }?;
        seat.leave(federate)
    }

    /// A rate runs from the start to the last federate's finish.
    pub(super) fn figures(self, reports: &[Report]) -> Result<Vec<Figure>> {
        let sum = |count: fn(&Report) -> u64| reports.iter().map(count).sum::<u64>() as f64;
        let rate = |name, count: f64| {
            let started = reports.iter().find_map(|it| it.started).context("no one started")?;
            let finished =
                reports.iter().filter_map(|it| it.finished).max().context("no one finished")?;
            Ok::<_, Error>(Figure::new(
                name,
                count / finished.duration_since(started)?.as_secs_f64(),
                "1/s",
            ))
        };
        let strays = sum(|it| it.strays);
        let unwanted = Figure::new("unwanted_reflections", strays, "count");
        Ok(match self {
            Self::Latency | Self::LateJoin => {
                reports.iter().flat_map(|it| it.figures.clone()).collect()
            }
            Self::Throughput | Self::Fanout => vec![rate("reflections", sum(|it| it.reflections))?],
            Self::Ownership => vec![rate("transfers", sum(|it| it.sent))?],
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

fn latency(seat: &mut Seat) -> Result<Federate> {
    let mut federate = seat.assemble()?;
    let (mine, theirs) = if seat.id == 0 { ("Ping", "Pong") } else { ("Pong", "Ping") };
    let class = federate.model().find_interaction_class(mine)?;
    let parameter = federate.model().find_parameter(class, "Payload")?;
    federate.publish_interaction(class).wait()?;
    federate.subscribe_interaction(theirs).wait()?;
    seat.barrier()?;

    let mut micros = Vec::new();
    for round in 0..WARM_UP_ROUNDS + LATENCY_ROUNDS {
        let start = Instant::now();
        let send = |federate: &mut Federate| {
            let values =
                ParameterValues::new().with(parameter, Payload::numbered(round).encode().to_vec());
            federate.tagged(TAG).send(Interaction::new(class, values)).wait()
        };
        if seat.id == 0 {
            send(&mut federate)?;
        }
        ensure!(
            next_payload(&mut federate)?.sequence == round,
            "an interaction was lost or out of order"
        );
        if seat.id == 1 {
            send(&mut federate)?;
        } else if round >= WARM_UP_ROUNDS {
            micros.push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    if seat.id == 0 {
        micros.sort_by(f64::total_cmp);
        let percentile =
            |name, percent| Figure::new(name, micros[micros.len() * percent / 100], "us");
        seat.report.figures = vec![percentile("rtt_p50", 50), percentile("rtt_p99", 99)];
    }
    Ok(federate)
}

fn stream(seat: &mut Seat, updates: u64) -> Result<Federate> {
    let mut federate = seat.assemble()?;
    let item = Item::of(&federate)?;
    if seat.id == 0 {
        federate.publish(PAYLOAD).wait()?;
        let object = item.register(&mut federate).wait()?;
        seat.barrier()?;
        seat.start_clock();
        for sequence in 0..seat.scaled(updates) {
            item.update(&mut federate, object, Payload::numbered(sequence))?;
        }
    } else {
        federate.subscribe(PAYLOAD).wait()?;
        discover(&mut federate, 1)?;
        seat.barrier()?;
        for sequence in 0..seat.scaled(updates) {
            ensure!(
                next_payload(&mut federate)?.sequence == sequence,
                "an update was lost or out of order"
            );
            seat.report.reflections += 1;
        }
    }
    seat.stop_clock();
    Ok(federate)
}

fn ownership(seat: &mut Seat) -> Result<Federate> {
    let mut federate = seat.assemble()?;
    let item = Item::of(&federate)?;
    let attributes = federate.attributes(PAYLOAD)?;
    federate.publish(PAYLOAD).wait()?;
    federate.subscribe(PAYLOAD).wait()?;
    seat.barrier()?;
    let object = match seat.id {
        0 => item.register(&mut federate).wait()?,
        _ => discover(&mut federate, 1)?[0],
    };
    seat.barrier()?;

    if seat.id == 1 {
        seat.start_clock();
    }
    // An even number, so that federate 0 ends as the owner.
    for turn in 0..seat.scaled(TRANSFERS / 2) * 2 {
        let owns = turn % 2 == seat.id as u64;
        if !owns {
            federate.tagged(TAG).acquire(object, &attributes).wait()?;
        }
        await_event(&mut federate, |event| match event {
            Event::ReleaseRequested { .. } => {
                ensure!(owns, "it was asked to release an attribute that it does not own");
                Ok(Some(()))
            }
            Event::OwnershipAcquired { tag, .. } => {
                ensure!(
                    !owns && *tag == turn.to_be_bytes(),
                    "it acquired before the owner released"
                );
                Ok(Some(()))
            }
            _ => Ok(None),
        })?;
        if owns {
            let release =
                federate.tagged(turn.to_be_bytes().to_vec()).divest_if_wanted(object, &attributes);
            ensure!(release.wait()? == attributes, "the attribute was not divested");
            seat.report.sent += 1;
        }
    }
    seat.stop_clock();
    seat.barrier()?;
    ensure!(federate.owns(object, &attributes).wait()? == (seat.id == 0), "the wrong one owns it");
    Ok(federate)
}

fn cells(seat: &mut Seat, with_regions: bool) -> Result<Federate> {
    let mut federate = seat.assemble()?;
    match seat.id {
        0 => update_cells(seat, &mut federate, with_regions)?,
        _ => reflect_cells(seat, &mut federate, with_regions)?,
    }
    seat.stop_clock();
    Ok(federate)
}

fn update_cells(seat: &mut Seat, federate: &mut Federate, with_regions: bool) -> Result<()> {
    let item = Item::of(federate)?;
    federate.publish(PAYLOAD).wait()?;
    let mut objects = Vec::new();
    for cell in 0..CELLS {
        let region = with_regions.then(|| region_of(federate, cell)).transpose()?;
        for _ in 0..OBJECTS_PER_CELL {
            let place = region
                .into_iter()
                .fold(Registration::new(), |it, region| it.within(PAYLOAD, [region]));
            objects.push(federate.register_with(item.class, AttributeValues::new(), place).wait()?);
        }
    }
    seat.barrier()?;
    seat.start_clock();
    for sequence in 0..seat.scaled(DDM_ROUNDS) {
        for (object, source) in objects.iter().zip(0..) {
            item.update(federate, *object, Payload { sequence, source })?;
            seat.report.sent += 1;
        }
    }
    Ok(())
}

fn reflect_cells(seat: &mut Seat, federate: &mut Federate, with_regions: bool) -> Result<()> {
    // The last subscriber's cells end with the last object, so the clock covers every update.
    let first_cell = 30 * (seat.id as u32 - 1);
    let wanted = first_cell * OBJECTS_PER_CELL..first_cell * OBJECTS_PER_CELL + WANTED_OBJECTS;
    let (interest, objects) = if with_regions {
        let regions = (first_cell..first_cell + WANTED_CELLS).map(|cell| region_of(federate, cell));
        (Interest::within(regions.collect::<Result<Vec<_>>>()?), WANTED_OBJECTS)
    } else {
        (Interest::everywhere(), DDM_OBJECTS)
    };
    federate.subscribe_with(PAYLOAD, interest).wait()?;
    discover(federate, objects as usize)?;
    seat.barrier()?;

    let (rounds, per_round) = (seat.scaled(DDM_ROUNDS), u64::from(WANTED_OBJECTS));
    let mut received = 0;
    while received < rounds * per_round || seat.report.reflections < rounds * u64::from(objects) {
        let payload = next_payload(federate)?;
        seat.report.reflections += 1;
        if wanted.contains(&payload.source) {
            let source = wanted.start + (received % per_round) as u32;
            let due = Payload { sequence: received / per_round, source };
            ensure!(payload == due, "an update was lost or out of order");
            received += 1;
        } else {
            seat.report.strays += 1;
        }
    }
    Ok(())
}

fn late_join(seat: &mut Seat) -> Result<Federate> {
    let millis =
        |name, start: Instant| Figure::new(name, start.elapsed().as_secs_f64() * 1e3, "ms");
    if seat.id == 0 {
        let mut federate = seat.join()?;
        let item = Item::of(&federate)?;
        federate.publish(PAYLOAD).wait()?;
        let start = Instant::now();
        let calls: Vec<_> = (0..LATE_JOIN_OBJECTS).map(|_| item.register(&mut federate)).collect();
        calls.into_iter().try_for_each(|call| call.wait().map(drop))?;
        federate.reserve_name("fence").wait()?;
        await_event(&mut federate, |event| {
            Ok(matches!(event, Event::NamesReserved { succeeded: true, .. }).then_some(()))
        })?;
        seat.report.figures.push(millis("register", start));
        seat.barrier()?;
        Ok(federate)
    } else {
        seat.barrier()?;
        let start = Instant::now();
        let mut federate = seat.join()?;
        federate.subscribe(PAYLOAD).wait()?;
        discover(&mut federate, LATE_JOIN_OBJECTS)?;
        seat.report.figures.push(millis("join_and_discover", start));
        Ok(federate)
    }
}

/// The class `Item`, and its one attribute.
#[derive(Clone, Copy)]
struct Item {
    class: ObjectClassHandle,
    attribute: AttributeHandle,
}

impl Item {
    fn of(federate: &Federate) -> Result<Self> {
        let class = federate.model().find_object_class("Item")?;
        Ok(Self { class, attribute: federate.model().find_attribute(class, "Payload")? })
    }

    fn register(self, federate: &mut Federate) -> Pending<ObjectHandle> {
        federate.register(self.class, AttributeValues::new())
    }

    fn update(self, federate: &mut Federate, object: ObjectHandle, payload: Payload) -> Result<()> {
        let values = AttributeValues::new().with(self.attribute, payload.encode().to_vec());
        Ok(federate.tagged(TAG).update(object, values).wait()?)
    }
}

fn region_of(federate: &mut Federate, cell: u32) -> Result<RegionHandle> {
    let range = u64::from(cell * CELL_WIDTH)..u64::from((cell + 1) * CELL_WIDTH);
    Ok(federate.create_region([("Cell", range)]).wait()?)
}

fn discover(federate: &mut Federate, count: usize) -> Result<Vec<ObjectHandle>> {
    let mut discovered = HashSet::new();
    await_event(federate, |event| {
        if let Event::Discovered { object, .. } = event {
            ensure!(discovered.insert(object), "an object was discovered twice");
        }
        Ok((discovered.len() == count).then_some(()))
    })?;
    Ok(discovered.into_iter().collect())
}

fn next_payload(federate: &mut Federate) -> Result<Payload> {
    await_event(federate, |event| match event {
        Event::Reflected { update, .. } => Payload::decode(update.iter()).map(Some),
        Event::Received { interaction, .. } => {
            Payload::decode(interaction.parameters.iter()).map(Some)
        }
        Event::Discovered { .. } => anyhow::bail!("one object too many was discovered"),
        _ => Ok(None),
    })
}
