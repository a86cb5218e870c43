//! The federate that takes entries, calls each heat, and gives its result.

use std::time::Duration;

use muster_play::Result;
use muster_sdk::{Builder, ghosts::Ghosts, prelude::*};

use crate::{
    Enter, Entered, FEDERATION, Heat, Lap, Race, Racing, RacingInteraction, SEATS,
    standings::Standings,
};

const FIRST_CALL: Duration = Duration::from_secs(3);
const INTERVAL: Duration = Duration::from_secs(8);
/// How long after the winner a heat waits for the rest.
const LATEST: Duration = Duration::from_secs(30);

pub struct Steward {
    federate: Federate<Racing>,
    races: Ghosts<Race>,
    entrants: Vec<String>,
    /// The first heat waits for so many.
    expected: usize,
    standings: Standings,
}

impl Steward {
    pub fn join(builder: Builder, laps: u32, expected: usize) -> Result<Self> {
        let mut federate = builder.model::<Racing>().join(FEDERATION).wait()?;
        federate.publish(Race::ALL);
        federate.serve::<Enter>();
        federate.subscribe_interaction(Lap::CLASS);
        let mut races = Ghosts::new();
        races.spawn(&mut federate, Race { heat: Heat { laps, ..Heat::default() } }).wait()?;
        Ok(Self {
            federate,
            races,
            entrants: Vec::new(),
            expected,
            standings: Standings::default(),
        })
    }

    pub fn step(&mut self, now: Duration) -> Result {
        let events = self.federate.poll_checked()?;
        self.races.apply(&events, now);
        let requests = self.races.requests::<Enter>(&self.federate, &events);
        let heat = &mut self.races.iter_mine().next().ok_or("the race is gone")?.heat;
        for request in requests {
            if self.entrants.len() == SEATS {
                request.refuse(
                    &mut self.federate,
                    format!("all {SEATS} places are taken; the host can leave room with --bots"),
                );
            } else {
                self.entrants.push(request.driver.clone());
                request.reply(&mut self.federate, Entered { first_heat: heat.number + 1 });
            }
        }
        for event in &events {
            match event {
                Event::Received { interaction: RacingInteraction::Lap(lap), .. } => {
                    self.standings.record(lap)
                }
                Event::FederateLeft { name, .. } => self.entrants.retain(|it| it != name),
                _ => {}
            }
        }

        let present = heat.grid.iter().filter(|it| self.entrants.contains(it));
        let (done, out): (Vec<_>, Vec<_>) =
            present.map(|it| self.standings.of(heat, it)).partition(|it| it.0 >= heat.laps);
        let is_late = |it: &(u32, u32)| {
            now > Duration::from_millis(heat.start.saturating_add(it.1.into())) + LATEST
        };
        let is_due = match heat.number {
            0 => self.entrants.len() >= self.expected,
            _ => !self.entrants.is_empty() && (out.is_empty() || done.iter().any(is_late)),
        };
        if is_due {
            let last_result = self.standings.order(heat);
            // The winner starts from the back, and newcomers from the front.
            let mut grid = self.entrants.clone();
            grid.sort_by_key(|it| last_result.iter().rev().position(|other| other == it));
            let start =
                (now + if heat.number == 0 { FIRST_CALL } else { INTERVAL }).as_millis() as u64;
            *heat = Heat { number: heat.number + 1, start, laps: heat.laps, grid, last_result };
        }
        Ok(self.races.send(&mut self.federate)?)
    }
}
