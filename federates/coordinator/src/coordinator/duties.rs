//! What a coordinator does unasked.

use std::mem;

use muster_arena::{
    ArenaUpdate, Enlist, Enlisted, Parts, Pulse, Ranking, Schedule, ScoreboardLine, World,
    WorldUpdate, names, rules,
};
use muster_sdk::{ghosts::Request, netcode::rollback::Tick};
use tracing::info;

use super::{Call, Coordinator};
use crate::{charge::Charge, chores::Survey, council::Move};

/// Longer than a command's delay, so that a chore shows before the next survey.
const SURVEY: Tick = 6;
const RANKING: Tick = rules::TICK_RATE / 2;
const RECORDING: Tick = 5 * rules::TICK_RATE;

impl Coordinator {
    /// Does what has come due after the tick `last`.
    pub(super) fn do_duties(&mut self, last: Tick, tick: Tick) {
        let is_due = |period| last / period != tick / period;
        self.let_newcomers_in();
        if is_due(SURVEY) {
            self.federate.send(Pulse { keeps_profiles: self.archive.is_some() });
            self.roster.count_sent();
            self.echo.ask(self.federate.flush().id(), self.now);
            self.found_what_is_missing();
            self.do_chores();
            self.share_out();
        }
        if is_due(RANKING) {
            self.rank(tick);
        }
        if is_due(RECORDING) {
            self.record_scores();
        }
    }

    pub(super) fn schedule(&self) -> Option<Schedule> {
        self.board.schedule().ok()?
    }

    /// A cell can be adopted before the world's terms have come.
    pub(super) fn take_charge(&mut self) {
        let Some(schedule) = self.schedule() else { return };
        // The first settlements can move on from a match that no one has recorded the end of.
        if !self.deeds.is_empty() {
            self.record_scores();
        }
        for deed in mem::take(&mut self.deeds) {
            self.charges
                .insert(deed.square, Charge::take(&mut self.federate, deed, schedule, self.now));
        }
    }

    /// The players that the cells have a score of, in lower case.
    pub(super) fn scorers(&self) -> std::collections::HashSet<String> {
        let scores = self.board.matches().into_iter().flat_map(|it| self.board.scores(it));
        scores.map(|(name, _)| name.to_lowercase()).collect()
    }

    pub(super) fn record_scores(&mut self) {
        let mut in_play = self.scorers();
        in_play.extend(self.roster.others.values().map(|it| it.name.to_lowercase()));
        self.holders.retain(|it| in_play.contains(it));
        if let Some((archive, world)) = self.archive.as_ref().zip(self.board.world()) {
            archive.record(&self.board, world.values.terms.id, &self.holders);
        }
    }

    fn found_what_is_missing(&mut self) {
        let Some(world) = self.board.world() else {
            return drop(self.federate.reserve_name(names::WORLD));
        };
        if world.owner == Some(self.federate.handle()) {
            if self.board.ranking().is_none() {
                self.federate.reserve_name(names::RANKING);
            }
            let squares = rules::grid(world.values.side).block().cells();
            for missing in squares.filter(|it| !self.board.cells().contains_key(it)) {
                self.federate.reserve_name(names::of_cell(missing));
            }
        }
    }

    fn do_chores(&mut self) {
        let ledgers = self.charges.iter().map(|(square, it)| (*square, it.ledger())).collect();
        let joined = self.roster.others.values().map(|it| (it.handle.raw(), &*it.name)).collect();
        let survey = Survey::new(&ledgers, &self.board, self.mechas.homes(), &joined);
        self.wrecks = survey.wrecks;
        for (square, chore) in survey.chores {
            if let Some(charge) = self.charges.get_mut(&square) {
                charge.issue(&mut self.federate, &mut self.roster, chore, self.now);
            }
        }
    }

    fn share_out(&mut self) {
        for (&square, cell) in self.board.cells() {
            let next = cell.owner.and_then(|owner| self.council.move_for_cell(square, owner));
            match (next, self.charges.get_mut(&square)) {
                (Some(Move::Give(to)), Some(charge)) => {
                    let call = charge.give(&mut self.federate, to);
                    self.calls.extend(call.map(|it| (it, (square, cell.object, Call::Handover))));
                }
                (Some(Move::Take), None) => drop(self.federate.request_handover(cell.object)),
                _ => {}
            }
        }
        let world = self.board.world().map(|it| (it.object, it.owner));
        for (object, owner) in
            world.into_iter().chain(self.board.ranking().map(|it| (it.object, it.owner)))
        {
            match owner.and_then(|owner| self.council.move_for_world(owner)) {
                Some(Move::Give(to)) => drop(self.federate.hand_over(object, to)),
                Some(Move::Take) => drop(self.federate.request_handover(object)),
                None => {}
            }
        }
    }

    fn rank(&mut self, tick: Tick) {
        let ranking = self.board.ranking().filter(|it| it.owner == Some(self.federate.handle()));
        let Some((ranking, schedule)) = ranking.zip(self.schedule()) else { return };
        let lines = self.board.scores(schedule.match_at(tick)).into_iter().map(|(name, score)| {
            ScoreboardLine {
                label: name.into(),
                points: score.points().try_into().unwrap_or(i32::MAX),
            }
        });
        let values = Ranking { headline: schedule.headline(tick), lines: lines.collect() };
        self.federate.update(ranking.object, values);
        self.roster.count_sent();
    }

    /// Those whose parts are known, with their latest requests.
    fn dressed_newcomers(&mut self) -> Vec<(Request<Enlist>, Parts)> {
        let (mut dressed, mut waiting) = (Vec::new(), Vec::new());
        for (&peer, wish) in &self.newcomers {
            let member = self.roster.others.get(&peer).filter(|_| self.archive.is_some());
            match member.and_then(|it| self.holders.of_member(it)) {
                Some(holder) => waiting.push((peer, holder, &**wish)),
                None => dressed.push((peer, wish.parts)),
            }
        }
        if let Some(archive) = &mut self.archive {
            dressed.extend(archive.dress(waiting.into_iter()));
        }
        let with_request = |(peer, parts)| Some((self.newcomers.remove(&peer)?, parts));
        dressed.into_iter().filter_map(with_request).collect()
    }

    fn let_newcomers_in(&mut self) {
        let newcomers = self.dressed_newcomers();
        if newcomers.is_empty() {
            return;
        }
        let me = self.federate.handle();
        let Some(world) = self.board.world().filter(|world| world.owner == Some(me)) else {
            return newcomers
                .into_iter()
                .for_each(|(request, _)| drop(request.redirect(&mut self.federate)));
        };
        let peers = newcomers.iter().map(|(request, _)| request.caller().raw());
        let (object, mut side) = (world.object, world.values.side);
        let places = self.gate.admit(peers, self.mechas.homes(), &mut side);
        if side != world.values.side {
            info!("the world grows to {side} by {side} cells");
            let grown = WorldUpdate::default().with_side(side);
            self.federate.update::<World>(object, grown.clone());
            self.board.write(object, &ArenaUpdate::World(grown), me);
            self.roster.count_sent();
            self.found_what_is_missing();
        }
        for ((request, parts), place) in newcomers.into_iter().zip(places) {
            self.roster.count_sent();
            match place {
                Some(it) => {
                    request.reply(&mut self.federate, Enlisted { cell: it.number(), parts })
                }
                None => request.refuse(&mut self.federate, "the largest world is full"),
            };
        }
    }
}
