//! Plays one match under each filter, as fast as the machine can, and asks the RTI what it sent.

use std::{thread, time::Duration};

use muster_play::{Figures, Result};
use muster_sdk::{Role, prelude::*};

use crate::{
    FEDERATION,
    pilot::Pilot,
    referee::{CEILING, Filter, Referee},
    sky::TICK,
};

const COUNTS: [&str; 4] = [
    "HLAinteractionsReceived",
    "HLAdirectedInteractionsReceived",
    "HLAreflectionsReceived",
    "HLAobjectInstancesDiscovered",
];

/// The first three are messages to pilots.
#[derive(Default)]
struct Outcome {
    fire: u64,
    hit: u64,
    all: u64,
    rockets: usize,
    hits: usize,
    unannounced_hits: usize,
    region_moves: usize,
}

pub fn compare(names: &[String], seed: u64, length: Duration) -> Result<Figures> {
    let [off, on, top_up] = thread::scope(|scope| {
        let runs = [Filter::Off, Filter::On, Filter::TopUp]
            .map(|it| scope.spawn(move || play(names, seed, length, it)));
        runs.map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
    });
    let (off, on, top_up, mut figures) = (off?, on?, top_up?, Figures::default());
    if [&on, &top_up].iter().any(|it| (it.rockets, it.hits) != (off.rockets, off.hits)) {
        return Err("the three matches differ, so their counts cannot be compared".into());
    }
    figures.count("battle.rockets", off.rockets);
    figures.count("battle.hits", off.hits);
    figures.count("battle.unannounced_hits", on.unannounced_hits + top_up.unannounced_hits);
    figures.count("battle.region_moves", on.region_moves);
    figures.add("battle.ceiling", CEILING * names.len() as f64, "1/s");
    for (group, run) in [("battle.unfiltered", &off), ("battle", &on), ("battle.top_up", &top_up)] {
        for (kind, sent, unfiltered) in
            [("fire", run.fire, off.fire), ("hit", run.hit, off.hit), ("all", run.all, off.all)]
        {
            figures.count(format!("{group}.{kind}_messages"), sent as usize);
            if unfiltered > 0 && !std::ptr::eq(run, &off) {
                figures.add(
                    format!("{group}.{kind}_saved_percent"),
                    100.0 - 100.0 * sent as f64 / unfiltered as f64,
                    "%",
                );
            }
        }
        figures.add(format!("{group}.rate"), run.all as f64 / length.as_secs_f64(), "1/s");
    }
    Ok(figures)
}

fn play(names: &[String], seed: u64, length: Duration, filter: Filter) -> Result<Outcome> {
    let rti = Rti::embedded();
    let mut referee = Referee::join(Federate::builder("referee").rti(&rti), filter)?;
    let pilots = names.iter().map(|it| Pilot::join(Federate::builder(it).rti(&rti), seed, false));
    let mut pilots = pilots.collect::<Result<Vec<_>>>()?;
    let flush = |all: &mut [Pilot]| {
        Vec::from_iter(all.iter_mut().map(|it| it.federate.flush()))
            .into_iter()
            .try_for_each(|it| it.wait())
    };

    // Each side has all that the other has sent before it acts, so the seed decides everything.
    let mut now = TICK;
    while now <= length {
        pilots.iter_mut().try_for_each(|it| it.step(now, None))?;
        flush(&mut pilots)?;
        referee.federate.flush().wait()?;
        referee.step(now)?;
        referee.federate.flush().wait()?;
        now += TICK;
    }
    flush(&mut pilots)?;
    pilots.iter_mut().try_for_each(|it| it.listen(now))?;

    let [fire, hit, turns, discoveries] = ask_the_rti(&rti, pilots.len() + 2)?;
    let sum = |count: fn(&Pilot) -> usize| pilots.iter().map(count).sum::<usize>();
    if (fire as usize, hit as usize) != (sum(|it| it.tally.fires), sum(|it| it.tally.hits)) {
        return Err("the pilots have not received what the RTI has counted".into());
    }
    Ok(Outcome {
        fire,
        hit,
        all: fire + hit + turns + discoveries,
        rockets: sum(|it| it.tally.shots as usize),
        hits: sum(|it| it.tally.taken as usize),
        unannounced_hits: sum(|it| it.tally.unannounced_hits),
        region_moves: sum(|it| it.tally.region_moves),
    })
}

/// The management model's [`COUNTS`], summed over the pilots.
fn ask_the_rti(rti: &Rti, mut federates: usize) -> Result<[u64; 4]> {
    let mut clerk =
        Federate::builder("clerk").rti(rti).role(Role::Observer).join(FEDERATION).wait()?;
    let wanted = Vec::from_iter(COUNTS.into_iter().chain(["HLAfederateType"]));
    clerk
        .subscribe_with(
            ("HLAmanager.HLAfederate", wanted),
            Interest::everywhere().with_current_values(),
        )
        .wait()?;
    let mut sums = [0; 4];
    while federates > 0 {
        let Event::Reflected { update, .. } = clerk.wait()? else { continue };
        let values = update.to_json(clerk.model())?;
        for (sum, name) in
            sums.iter_mut().zip(COUNTS).filter(|_| values["HLAfederateType"] == "pilot")
        {
            *sum += values[name].as_u64().ok_or_else(|| format!("the RTI gave no {name}"))?;
        }
        federates -= 1;
    }
    Ok(sums)
}
