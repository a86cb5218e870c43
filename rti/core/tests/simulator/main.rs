//! Random federates use every service while things fail, and each step is checked.
//! `docs/simulator.md` says what is checked, and how to run more seeds or repeat one.

mod coverage;
mod ending;
mod faults;
mod ledger;
mod mirror;
mod model;
mod moves;
mod plan;
mod rti;
mod standby;
mod trace;
mod world;

use std::{
    env,
    panic::{self, AssertUnwindSafe},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    thread,
};

use crate::{
    coverage::Coverage,
    plan::{Dice, Plan},
    world::World,
};

const USUAL_SEEDS: u64 = 200;
const STEPS_SHOWN: usize = 12;
/// A run ends once so many seeds have failed.
const MOST_FAILURES: usize = 10;

struct Failure {
    seed: u64,
    complaint: String,
    trace: String,
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|it| it.parse().unwrap_or_else(|_| panic!("{name} takes a number")))
}

fn run(seed: u64, steps_shown: usize) -> Result<Coverage, Failure> {
    let dice = Dice::new(seed);
    let plan = Plan::new(&dice);
    let mut world = World::new(&plan, &dice);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        world.play();
        world.end();
    }));
    let Err(cause) = outcome else { return Ok(world.coverage) };
    let text = cause.downcast_ref::<String>().map(String::as_str);
    let complaint = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or_default().into();
    Err(Failure {
        seed,
        complaint,
        trace: format!("{plan:?}\n{}", world.trace.show_last(steps_shown)),
    })
}

#[test]
fn every_seed_passes_and_together_they_use_every_service_and_callback() {
    let (first, count, steps_shown) = match setting("MUSTER_SEED") {
        Some(seed) => (seed, 1, usize::MAX),
        None => (
            setting("MUSTER_FIRST_SEED").unwrap_or(0),
            setting("MUSTER_SEEDS").unwrap_or(USUAL_SEEDS),
            STEPS_SHOWN,
        ),
    };
    let cores = || thread::available_parallelism().map_or(1, |it| it.get() as u64);
    let (taken, outcome) = (AtomicU64::new(0), Mutex::new((Coverage::default(), Vec::new())));
    let work = || {
        while let offset = taken.fetch_add(1, Ordering::Relaxed)
            && offset < count
        {
            let result = run(first + offset, steps_shown);
            let (coverage, failures) = &mut *outcome.lock().unwrap();
            match result {
                Ok(covered) => coverage.add(covered),
                Err(failure) => failures.push(failure),
            }
            if failures.len() >= MOST_FAILURES {
                break;
            }
        }
    };
    thread::scope(|scope| {
        (0..setting("MUSTER_THREADS").unwrap_or_else(cores)).for_each(|_| drop(scope.spawn(work)))
    });

    let (coverage, mut failures) = outcome.into_inner().unwrap();
    failures.sort_by_key(|it| it.seed);
    if let Some(Failure { trace, .. }) = failures.first() {
        let lines =
            failures.iter().map(|it| format!("MUSTER_SEED={}: {:.600}\n", it.seed, it.complaint));
        panic!("{trace}\n{}", String::from_iter(lines));
    }
    println!("the rarest, with their numbers of seeds: {:?}", coverage.rarest());
    if first == 0 && count >= USUAL_SEEDS {
        assert_eq!(coverage.missing(), [""; 0], "no seed came to these");
    }
}
