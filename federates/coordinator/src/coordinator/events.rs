//! What a coordinator does with what it is told.

use muster_arena::{
    Arena, ArenaInteraction, ArenaUpdate, BodyMotion, Enlist, Failure, Mecha, Packet,
    RankingUpdate, Terms, WorldUpdate, names, rules,
};
use muster_sdk::{
    Answer, CallId, FederateHandle,
    ghosts::{Moving, Request},
    netcode::{motion::Report, rollback::state_hash},
    prelude::*,
};
use tracing::{debug, info};

use super::{Call, Coordinator, FEDERATE_TYPE};
use crate::{
    charge::{Charge, Deed},
    founding::Founded,
    judge::{self, Case, Offence},
};

impl Coordinator {
    pub(super) fn handle(&mut self, event: Event<Arena>) -> Result<(), Failure> {
        Failure::check(&event)?;
        self.roster.handle(&event);
        self.board.handle(&event);
        self.mechas.handle(&event);
        if let Some(request) = Request::of(&event) {
            self.greet(request);
        }
        if let Event::Answered { call, .. } | Event::Refused { call, .. } = event {
            self.echo.hear(call, self.now);
        }
        if let Event::FederateJoined { member, .. } = &event {
            let has_score = self.scorers().contains(&member.name.to_lowercase());
            self.holders.note(&member.name, member.account.as_deref(), has_score);
        }
        match event {
            Event::Received { interaction: ArenaInteraction::Packet(packet), producer, .. } => {
                self.handle_packet(producer, &packet);
            }
            Event::Received { interaction: ArenaInteraction::Pulse(pulse), producer, .. } => {
                self.council.hear(producer, pulse.keeps_profiles);
            }
            Event::Reflected { update: ArenaUpdate::Mecha(mecha), producer, .. } => {
                mecha.motion.into_iter().for_each(|motion| self.follow(producer, motion));
            }
            Event::FederateLeft { federate, .. } => {
                self.council.forget(federate);
                self.judge.forget(federate.raw());
                self.gate.forget(federate.raw());
                self.newcomers.remove(&federate);
            }
            Event::OwnershipAcquired { object, state, regions, .. } => {
                self.acquire(object, state?, regions.first().copied());
            }
            Event::OwnershipLost { object, .. } | Event::Removed { object, .. } => {
                self.deeds.retain(|deed| deed.object != object);
                let lost = self.charges.extract_if(.., |_, charge| charge.object() == object);
                lost.for_each(|(_, charge)| charge.release(&mut self.federate));
            }
            Event::NamesReserved { names, succeeded: true, .. } => {
                for name in &names {
                    let world = self.new_world();
                    self.founding.begin(&mut self.federate, name, world);
                }
            }
            Event::Answered { call, answer, .. } => self.handle_answer(call, &answer),
            Event::Refused { call, exception, .. } => {
                debug!("{exception}");
                self.founding.handle_refusal(&mut self.federate, call);
                let square = self.calls.remove(&call).map(|(square, ..)| square);
                square
                    .and_then(|it| self.charges.get_mut(&it))
                    .into_iter()
                    .for_each(Charge::resume);
            }
            _ => {}
        }
        self.board.schedule().map(drop)
    }

    fn handle_packet(&mut self, sender: FederateHandle, packet: &Packet) {
        let Some(charge) = self.charges.get_mut(&packet.square()) else { return };
        let Some(Ok(message)) = packet.open(self.federate.handle().raw()) else { return };
        if let Some(command) = message.command() {
            let member = self.roster.others.get(&sender);
            let name = member.map_or("", |it| &it.name);
            let home = self.mechas.homes().get(&sender.raw()).copied();
            let fingerprint = state_hash(&(packet.cell, &packet.message));
            let watched_since = charge.since();
            let case =
                Case { sender: sender.raw(), name, home, command, fingerprint, watched_since };
            match self.judge.try_case(&case, self.now) {
                _ if !message.is_reliable() => return,
                Ok(()) => {}
                Err(Offence::Unseen) if charge.is_on_probation(self.now) => {}
                // It has yet to learn that the cell was taken from it.
                Err(Offence::Usurping)
                    if member.is_some_and(|it| it.federate_type == FEDERATE_TYPE) =>
                {
                    return;
                }
                Err(offence) => {
                    self.counts.rejected_claims += 1;
                    if self.counts.rejected_claims.is_power_of_two() {
                        let so_far = self.counts.rejected_claims;
                        info!(so_far, "rejected a claim of {name:?}: {offence}");
                    }
                    return;
                }
            }
        }
        charge.handle(sender.raw(), message, self.now);
    }

    fn follow(&mut self, peer: FederateHandle, motion: BodyMotion) {
        let (motion, stamp) = Mecha { motion, ..Mecha::default() }.read_motion();
        if let Some(schedule) = self.schedule().filter(|_| stamp != 0) {
            let report = Report::from_stamp(motion, stamp, self.now);
            let wrecks = self.wrecks.get(&peer.raw()).copied().unwrap_or(0);
            let life = judge::life(schedule, &report, wrecks);
            self.judge.follow(peer.raw(), report, life, self.now);
        }
    }

    fn greet(&mut self, request: Request<Enlist>) {
        let Some(member) = self.roster.others.get(&request.caller()) else { return };
        match names::checked(&member.name) {
            Ok(_) => drop(self.newcomers.insert(request.caller(), request)),
            Err(why) => drop(request.refuse(&mut self.federate, why.to_string())),
        }
    }

    fn acquire(&mut self, object: ObjectHandle, state: ArenaUpdate, region: Option<RegionHandle>) {
        self.board.write(object, &state, self.federate.handle());
        if let (ArenaUpdate::Cell(cell), Some(square), Some(region)) =
            (state, self.board.square_of(object), region)
        {
            self.deeds.push(Deed { square, object, region, checkpoint: cell.checkpoint });
        }
    }

    fn handle_answer(&mut self, call: CallId, answer: &Answer) {
        let me = self.federate.handle();
        match self.calls.remove(&call) {
            Some((_, object, Call::Checkpoint(news))) => {
                self.board.write(object, &ArenaUpdate::Cell(*news), me);
            }
            Some((.., Call::Handover)) => self.counts.handovers += 1,
            None => {}
        }
        let Some((object, founded)) = self.founding.handle_answer(&mut self.federate, call, answer)
        else {
            return;
        };
        self.board.add(object, &founded.name());
        match founded {
            Founded::World(world) => self.board.write(object, &ArenaUpdate::World(world), me),
            Founded::Ranking => {
                self.board.write(object, &ArenaUpdate::Ranking(RankingUpdate::default()), me)
            }
            Founded::Cell(square, region) => {
                self.deeds.push(Deed { square, object, region, checkpoint: None })
            }
        }
    }

    fn new_world(&self) -> WorldUpdate {
        let terms = Terms {
            rules: rules::VERSION,
            id: fastrand::u64(..),
            start: rules::tick_at(self.now),
            length: rules::tick_at(self.options.match_length).max(1),
        };
        let world = WorldUpdate { terms: Some(terms), ..WorldUpdate::default() };
        world.with_land(self.options.seed).with_side(rules::SMALLEST_WORLD)
    }
}
