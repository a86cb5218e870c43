//! The federate that keeps the scores, and calls each round.

use std::time::Duration;

use muster_play::Result;
use muster_sdk::{Builder, ghosts::Ghosts, prelude::*};

use crate::{
    Contest, Craft, Downed, FEDERATION, Flight, FlightInteraction, FlightUpdate, Round, SEATS,
    Score,
};

const FIRST_CALL: Duration = Duration::from_secs(1);

pub struct Rules {
    pub levels: Vec<String>,
    pub frags: u32,
    pub length: Duration,
    pub interval: Duration,
}

pub struct Marshal {
    federate: Federate<Flight>,
    contests: Ghosts<Contest>,
    rules: Rules,
    /// In the order of joining. Those beyond the seats wait for one.
    pilots: Vec<String>,
    has_started: bool,
}

impl Marshal {
    pub fn join(builder: Builder, rules: Rules) -> Result<Self> {
        let (mut federate, mut contests) =
            (builder.model::<Flight>().join(FEDERATION).wait()?, Ghosts::new());
        federate.publish(Contest::ALL);
        federate.subscribe_with(Craft::PILOT, Interest::everywhere().with_current_values());
        federate.subscribe_interaction(Downed::CLASS);
        contests.spawn(&mut federate, Contest::default()).wait()?;
        Ok(Self { federate, contests, rules, pilots: Vec::new(), has_started: false })
    }

    pub fn step(&mut self, now: Duration) -> Result {
        let (events, millis) =
            (self.federate.poll_checked()?, |it: Duration| it.as_millis() as u64);
        self.contests.apply(&events, now);
        let Contest { round, scores } =
            &mut **self.contests.iter_mine().next().ok_or("the contest is gone")?;
        if round.number > 0
            && millis(now) >= round.start
            && !std::mem::replace(&mut self.has_started, true)
        {
            scores.clear();
        }
        for event in events {
            match event {
                Event::Reflected { update: FlightUpdate::Craft(craft), .. } => {
                    self.pilots.extend(craft.pilot.filter(|it| !self.pilots.contains(it)));
                }
                Event::FederateLeft { name, .. } => self.pilots.retain(|it| *it != name),
                Event::Received { interaction: FlightInteraction::Downed(downed), .. }
                    if self.has_started =>
                {
                    for score in scores.iter_mut() {
                        score.frags += u32::from(score.pilot == downed.shooter);
                        score.suicides +=
                            u32::from(score.pilot == downed.victim && downed.shooter.is_empty());
                    }
                }
                _ => {}
            }
        }
        let score = |pilot: &String| {
            scores
                .iter()
                .find(|it| it.pilot == *pilot)
                .cloned()
                .unwrap_or(Score { pilot: pilot.clone(), ..Score::default() })
        };
        *scores = self.pilots.iter().take(SEATS).map(score).collect();

        let is_won = scores.iter().any(|it| it.frags >= self.rules.frags);
        if round.number == 0 || (self.has_started && (is_won || millis(now) >= round.end)) {
            let start = now + if round.number == 0 { FIRST_CALL } else { self.rules.interval };
            let level = self.rules.levels[round.number as usize % self.rules.levels.len()].clone();
            *round = Round {
                number: round.number + 1,
                level,
                start: millis(start),
                end: millis(start + self.rules.length),
            };
            self.has_started = false;
        }
        Ok(self.contests.send(&mut self.federate)?)
    }
}
