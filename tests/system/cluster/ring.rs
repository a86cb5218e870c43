//! Three federates that advance in lockstep, count to each other and pass a baton round, and an
//! observer. Each checks all that it is told.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use muster_sdk::{FederateHandle, Role, prelude::*};

use super::site::Site;
use crate::support::{PATIENCE, eventually};

muster_sdk::model!("tests/system/cluster/ring.toml");

const NAMES: [&str; 3] = ["red", "green", "blue"];

pub struct Race {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// Each federate's last grant.
    steps: [AtomicU64; 3],
    passes: AtomicU64,
    is_held: AtomicBool,
    longest_pause: Mutex<Duration>,
    last_step: AtomicU64,
}

/// The last count of each kind from each sender.
#[derive(Default)]
struct Counts(HashMap<(FederateHandle, bool), u64>);

impl Race {
    /// Each begins at another node. Their grace is shorter than any failover.
    pub fn start(site: &Site) -> Self {
        let join = |name: &str, first, role| {
            let builder = Federate::builder(name).rti(&*site.addresses_from(first)).role(role);
            let grace = Duration::from_millis(if first == 2 { 1000 } else { 0 });
            let mut federate = builder.grace(grace).model::<Ring>().join("ring").wait().unwrap();
            federate.subscribe(Baton::ALL).wait().unwrap();
            federate.subscribe_interaction(Step::CLASS).wait().unwrap();
            federate.subscribe_interaction(Shout::CLASS).wait().unwrap();
            federate
        };
        let mut runners = [0, 1, 2].map(|it| join(NAMES[it], it, Role::Participant));
        let observer = join("observer", 1, Role::Observer);
        for runner in &mut runners {
            runner.publish(Baton::ALL).wait().unwrap();
            runner.publish_interaction(Step::CLASS).wait().unwrap();
            runner.publish_interaction(Shout::CLASS).wait().unwrap();
            runner.enable_regulation(1.0).wait().unwrap();
            runner.enable_constraint().wait().unwrap();
            while !matches!(runner.wait().unwrap(), Event::ConstraintEnabled { .. }) {}
        }
        let baton = runners[0].register(Baton { passes: 0 }).wait().unwrap();
        runners[0].hand_over(baton, NAMES[1]).wait().unwrap();

        let shared = Arc::new(Shared { last_step: u64::MAX.into(), ..Shared::default() });
        let mut threads = Vec::new();
        for (place, runner) in runners.into_iter().enumerate() {
            let shared = shared.clone();
            threads.push(thread::spawn(move || run(runner, place, &shared)));
        }
        let watched = shared.clone();
        threads.push(thread::spawn(move || watch(observer, &watched)));
        let race = Self { shared, threads };
        race.goes_on();
        race.take_longest_pause();
        race
    }

    /// Waits for more steps and more passes than can have been under way.
    pub fn goes_on(&self) {
        let (steps, passes) = self.progress();
        eventually(|| {
            assert!(!self.threads.iter().any(JoinHandle::is_finished), "a federate has failed");
            let now = self.progress();
            (now.0 > steps + 30 && now.1 > passes + 6).then_some(()).ok_or(format!("at {now:?}"))
        });
    }

    pub fn progress(&self) -> (u64, u64) {
        let steps = self.shared.steps.iter().map(|it| it.load(SeqCst)).min().unwrap();
        (steps, self.shared.passes.load(SeqCst))
    }

    /// The longest that any has waited for a grant.
    pub fn take_longest_pause(&self) -> Duration {
        let pause = std::mem::take(&mut *self.shared.longest_pause.lock().unwrap());
        println!("the longest pause was {pause:.2?}");
        pause
    }

    pub fn finish(self) {
        self.shared.last_step.store(self.progress().0 + 50, SeqCst);
        self.threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
}

impl Counts {
    fn take(&mut self, producer: FederateHandle, interaction: RingInteraction) {
        let (is_step, count) = match interaction {
            RingInteraction::Step(it) => (true, it.count),
            RingInteraction::Shout(it) => (false, it.count),
        };
        let last = self.0.entry((producer, is_step)).or_default();
        *last += 1;
        assert_eq!(count, *last, "a message was lost or repeated");
    }

    fn steps(&self) -> u64 {
        self.0.iter().filter(|it| it.0.1).map(|it| it.1).sum()
    }
}

fn next(federate: &mut Federate<Ring>) -> Event<Ring> {
    match federate.wait_for(PATIENCE).unwrap().expect("nothing came") {
        it @ (Event::ConnectionLost { .. }
        | Event::Refused { .. }
        | Event::InteractionsMissed { .. }
        | Event::FederateLeft { lost: Some(_), .. }) => {
            panic!("{} was told {it:?}", federate.name())
        }
        event => event,
    }
}

fn run(mut federate: Federate<Ring>, place: usize, shared: &Shared) {
    let mut counts = Counts::default();
    for step in (1..).take_while(|it| *it <= shared.last_step.load(SeqCst)) {
        let began = Instant::now();
        federate.send(Shout { count: step }).wait().unwrap();
        federate.at(step as f64).send(Step { count: step }).wait().unwrap();
        federate.advance_to(step as f64).wait().unwrap();
        loop {
            match next(&mut federate) {
                Event::Granted { time, .. } => break assert_eq!(time, Time::from(step as f64)),
                Event::Received { interaction, producer, .. } => counts.take(producer, interaction),
                Event::OwnershipAcquired {
                    object, state: Ok(RingUpdate::Baton(state)), ..
                } => {
                    assert!(!shared.is_held.swap(true, SeqCst), "there are two owners");
                    let passes = shared.passes.fetch_add(1, SeqCst);
                    assert_eq!(state.passes, Some(passes), "a handover was lost or repeated");
                    assert!(federate.owns(object, Baton::PASSES).wait().unwrap());
                    shared.is_held.store(false, SeqCst);
                    if step + 10 < shared.last_step.load(SeqCst) {
                        let state = Baton { passes: passes + 1 };
                        federate
                            .hand_over_with(object, NAMES[(place + 1) % 3], state)
                            .wait()
                            .unwrap();
                    }
                }
                _ => {}
            }
        }
        assert_eq!(counts.steps(), 2 * step, "a grant came before what it releases");
        shared.steps[place].store(step, SeqCst);
        let mut longest = shared.longest_pause.lock().unwrap();
        *longest = longest.max(began.elapsed());
    }
    federate.resign().wait().unwrap();
}

fn watch(mut observer: Federate<Ring>, shared: &Shared) {
    let (mut counts, mut owner) = (Counts::default(), None);
    while counts.steps() < shared.last_step.load(SeqCst).saturating_mul(3) {
        match next(&mut observer) {
            Event::Received { interaction, producer, .. } => counts.take(producer, interaction),
            Event::Discovered { producer, .. } => assert_eq!(owner.replace(producer), None),
            _ => {}
        }
    }
}
