//! What an observer knows of the match, as text.

use std::{collections::BTreeMap, time::Duration};

use muster_arena::{
    Arena, ArenaUpdate, Board, BodyMotion, Failure, Roster, Schedule, Traffic, rules,
};
use muster_sdk::{
    FederateHandle,
    netcode::{
        glam::{Vec3, Vec3Swizzles},
        rollback::Tick,
    },
    prelude::*,
};

use crate::map::{self, Map};

const LEADERS: usize = 10;

/// The match as an observer last heard of it.
#[derive(Debug, Default)]
pub struct View {
    board: Board,
    mechas: BTreeMap<ObjectHandle, (FederateHandle, BodyMotion)>,
    roster: Roster,
    tick: Tick,
    /// Present while the match is a recording.
    playback: Option<(ObjectHandle, (u64, u64, f64))>,
    /// The hits and kills of each match.
    scored: BTreeMap<u64, (u64, u64)>,
}

impl View {
    /// One line: the mechas, the match, its leader, and each coordinator's share of the cells.
    pub fn summary(&self) -> String {
        let scores = self.match_number().map(|it| self.board.scores(it)).unwrap_or_default();
        let verb = if self.ticks_left() == Some(0) { "wins" } else { "leads" };
        let leader =
            scores.first().map(|(name, it)| format!("{} {verb} with {}", safe(name), it.points()));
        let shares = self.shares().map(|(_, name, cells)| format!("{name} has {cells} cells"));
        let parts = [self.headcount(), self.state()].into_iter().chain(leader).chain(shares);
        Vec::from_iter(parts).join("; ")
    }

    /// The arena from above, with each cell's coordinator as a letter, and the best scores.
    pub fn map(&self) -> String {
        let side = self.board.world().map_or(rules::SMALLEST_WORLD, |it| it.values.side);
        let mut map = Map::new(side);
        let letters: BTreeMap<_, _> =
            self.shares().map(|it| it.0).zip(('A'..='Z').cycle()).collect();
        for (&square, cell) in self.board.cells() {
            cell.owner
                .and_then(|it| letters.get(&it))
                .into_iter()
                .for_each(|it| map.label(square, *it));
        }
        let standings: BTreeMap<_, _> = self.board.standings().map(|it| (it.peer, it)).collect();
        for (peer, motion) in self.mechas.values().filter(|(_, motion)| motion.stamp != 0) {
            let is_wreck =
                standings.get(&peer.raw()).is_some_and(|it| self.tick < it.wrecked_until);
            let symbol = if is_wreck { 'x' } else { map::symbol(motion.velocity.into()) };
            map.draw(Vec3::from(motion.position).xz(), symbol);
        }

        let scores = self.match_number().map(|it| self.board.scores(it)).unwrap_or_default();
        let leaders = scores.into_iter().take(LEADERS).map(|(name, it)| {
            format!("{:<12.12}{:>7}{:>5}{:>5}", safe(name), it.points(), it.kills, it.deaths)
        });
        let shares = self
            .shares()
            .map(|(it, name, cells)| format!("{} {name:.16}: {cells} cells", letters[&it]));
        let heading = format!("{:>19}{:>5}{:>5}", "points", "won", "lost");
        let legend = [self.headcount(), self.state(), String::new(), heading].into_iter();
        map.with_legend(legend.chain(leaders).chain([String::new()]).chain(shares))
    }

    /// What it has received.
    pub fn traffic(&self) -> Traffic {
        self.roster.traffic
    }

    /// The settled hits and kills of all the matches that it has seen.
    pub fn hits_and_kills(&self) -> (u64, u64) {
        self.scored.values().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1))
    }

    /// How many cells the world has.
    pub fn cells(&self) -> usize {
        self.board.cells().len()
    }

    pub(crate) fn handle(&mut self, event: &Event<Arena>) -> Result<(), Failure> {
        Failure::check(event)?;
        self.roster.handle(event);
        self.board.handle(event);
        match *event {
            Event::Reflected {
                object, update: ArenaUpdate::Mecha(ref mecha), producer, ..
            } => {
                self.mechas.extend(mecha.motion.map(|motion| (object, (producer, motion))));
            }
            Event::Reflected { object, update: ArenaUpdate::Playback(ref it), .. } => {
                self.playback = it.pace.map(|it| (object, (it.time, it.since, it.speed)));
            }
            Event::Removed { object, .. } => {
                self.mechas.remove(&object);
                self.playback.take_if(|it| it.0 == object);
            }
            _ => {}
        }
        self.board.schedule().map(drop)
    }

    pub(crate) fn advance(&mut self, now: Duration) {
        self.tick =
            rules::tick_at(self.playback.map_or(now, |it| muster_scene::played_time(it.1, now)));
        for number in self.match_number().into_iter().flat_map(|it| [it - 1, it]) {
            let (hits, kills) = self.scored.entry(number).or_default();
            let scores = self.board.scores(number);
            *hits = scores.iter().map(|(_, it)| u64::from(it.hits)).sum::<u64>().max(*hits);
            *kills = scores.iter().map(|(_, it)| u64::from(it.kills)).sum::<u64>().max(*kills);
        }
    }

    fn schedule(&self) -> Option<Schedule> {
        self.board.schedule().ok()?
    }

    fn match_number(&self) -> Option<u64> {
        self.schedule().map(|it| it.match_at(self.tick))
    }

    fn ticks_left(&self) -> Option<Tick> {
        self.schedule().map(|it| it.ticks_left(self.tick))
    }

    fn headcount(&self) -> String {
        format!("{} mechas", self.mechas.len())
    }

    fn state(&self) -> String {
        self.schedule().map_or("no coordinator yet".into(), |it| it.headline(self.tick))
    }

    /// Each coordinator that has cells, with its name and how many.
    fn shares(&self) -> impl Iterator<Item = (FederateHandle, String, usize)> {
        let mut counts = BTreeMap::<_, usize>::new();
        for owner in self.board.cells().values().filter_map(|cell| cell.owner) {
            *counts.entry(owner).or_default() += 1;
        }
        let named =
            |(owner, cells)| Some((owner, safe(&self.roster.others.get(&owner)?.name), cells));
        counts.into_iter().filter_map(named)
    }
}

/// A name that cannot steer the terminal.
pub(crate) fn safe(name: &str) -> String {
    name.chars().map(|it| if it.is_control() { char::REPLACEMENT_CHARACTER } else { it }).collect()
}
