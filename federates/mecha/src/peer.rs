//! The federate, and its frame.

use std::{pin::pin, sync::mpsc::Sender, time::Duration};

use muster_arena::{
    Arena, ArenaUpdate, BodyGauge, BodyStatus, Effect, Enlist, Failure, Parts, Roster, Square,
    Synchronization, Traffic,
    claim::{Claim, Shot},
    fight::{Fighter, Neighbour, Pilot, Surroundings},
    land::Terrain,
    ledger::{Command, Wound},
    names::{self, Name},
    rules::{self, FULL_HEALTH},
};
use muster_sdk::{
    Builder, WorldClock,
    netcode::{
        cells::Grid,
        glam::Vec3Swizzles,
        rollback::{PeerId, Tick},
    },
    prelude::*,
};
use tokio::time;
use tracing::debug;

use crate::{
    cells::{Cells, Settled, SyncCounts},
    enlisting::{Admission, Lobby},
    life::Life,
    mechas::Mechas,
    showing::{self, Glimpse, Showing, gauge},
};

/// After a longer stall, the mecha has stood still for the rest.
const MOST_STEPS_IN_A_FRAME: Tick = 6;

/// How a peer plays.
pub struct Options {
    /// Where its input comes from.
    pub pilot: Box<dyn Pilot>,
    /// What its mecha is made of, unless its profile says otherwise.
    pub parts: Parts,
    /// The parts are the player's choice, and replace those of its profile.
    pub has_chosen_parts: bool,
    /// How it repairs what it shows.
    pub synchronization: Synchronization,
    /// Decides where in a cell it spawns.
    pub seed: u64,
    /// Gets the mecha at each frame, if a person plays it.
    pub window: Option<Sender<Glimpse>>,
}

/// What a peer has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// With the other federates.
    pub traffic: Traffic,
    /// Of its timelines.
    pub sync: SyncCounts,
    /// The ticks that passed while it played.
    pub ticks: u64,
    /// Those of them in which it ran a frame. It played the others late, or not at all.
    pub frames: u64,
    /// The other mechas that it heard, summed over its frames.
    pub neighbours: u64,
}

/// A peer whose mecha is in the match.
pub struct Peer {
    federate: Federate<Arena>,
    clock: WorldClock,
    roster: Roster,
    name: Name,
    pilot: Box<dyn Pilot>,
    fighter: Fighter,
    life: Life,
    terrain: Terrain,
    grid: Grid,
    rng: fastrand::Rng,
    cells: Cells,
    mechas: Mechas,
    showing: Showing,
    /// For displays, and the second in which they were read.
    network: (Vec<BodyGauge>, u64),
    /// The last that was played.
    tick: Tick,
    counts: Counts,
}

impl Peer {
    /// Joins a match, and waits until a coordinator has let it in.
    pub async fn join(
        builder: Builder,
        federation: &str,
        options: Options,
    ) -> Result<Self, Failure> {
        let mut federate =
            builder.awaits_start().federate_type("mecha").model::<Arena>().join(federation).await?;
        let (clock, mut lobby) = (federate.world_clock().await?, Lobby::default());
        federate.start().await?;
        let request = Enlist { parts: options.parts, chosen: options.has_chosen_parts };
        let Admission { name, world, enlisted } = lobby.enlist(&mut federate, request).await?;

        let (schedule, start) = (world.terms.schedule()?, Square::numbered(enlisted.cell));
        let cells = Cells::new(&mut federate, schedule, options.synchronization, start).await?;
        let (parts, sight) = (enlisted.parts, cells.sight());
        federate.publish_interaction(Effect::CLASS);
        let mechas = Mechas::spawn(&mut federate, sight, enlisted).await?;
        let own = (mechas.own(), names::of_mecha(&name));
        let showing = Showing::new(&federate, own, sight, options.window)?;

        let (terrain, mut rng) = (Terrain::new(world.seed), fastrand::Rng::with_seed(options.seed));
        let tick = rules::tick_at(clock.now());
        Ok(Self {
            fighter: Fighter::new(parts, terrain.clearing(start, &mut rng)),
            life: Life::new(schedule, tick),
            grid: rules::grid(world.side),
            roster: lobby.roster,
            pilot: options.pilot,
            network: Default::default(),
            counts: Counts::default(),
            federate,
            clock,
            name,
            terrain,
            rng,
            cells,
            mechas,
            showing,
            tick,
        })
    }

    /// Plays until `stop` completes, and then resigns. `witness` gets the hash of each settled state.
    pub async fn run(
        mut self,
        mut witness: impl FnMut(Settled),
        stop: impl Future<Output = ()>,
    ) -> Result<Counts, Failure> {
        let mut stop = pin!(stop);
        loop {
            tokio::select! {
                biased;
                () = &mut stop => break,
                () = time::sleep(rules::until_after(self.tick, self.clock.now())) => {}
            }
            let now = self.clock.now();
            if rules::tick_at(now) > self.tick {
                self.frame(now, &mut witness)?;
            }
        }
        self.federate.resign().await?;
        Ok(Counts { traffic: self.roster.traffic, sync: self.cells.counts, ..self.counts })
    }

    /// Nothing here waits: a refusal comes back as an event, in a later frame.
    fn frame(&mut self, now: Duration, witness: impl FnMut(Settled)) -> Result<(), Failure> {
        self.hear(now)?;
        self.cells.advance(&mut self.federate, &mut self.roster, now, witness);
        self.life.follow(self.cells.account_of(self.federate.handle().raw()));

        let due = rules::tick_at(now);
        let (neighbours, shots) = (self.mechas.neighbours(&self.cells, due), self.others_shots());
        let is_reborn = self.life.is_reborn(due);
        if let Some(home) = self.cells.home().filter(|_| is_reborn) {
            self.fighter.respawn(self.terrain.clearing(home, &mut self.rng));
        }
        for tick in self.tick.max(due.saturating_sub(MOST_STEPS_IN_A_FRAME)) + 1..=due {
            for claim in self.step(tick, &neighbours, &shots) {
                if let Some(command) = self.command_for(claim) {
                    self.cells.issue(&mut self.federate, &mut self.roster, command, now);
                }
            }
        }
        self.counts.ticks += due - std::mem::replace(&mut self.tick, due);
        self.counts.frames += 1;
        self.counts.neighbours += neighbours.len() as u64;
        self.show(is_reborn, now);
        Ok(())
    }

    fn hear(&mut self, now: Duration) -> Result<(), Failure> {
        let (events, me) = (self.federate.poll(), self.federate.handle().raw());
        self.mechas.apply(&events, now);
        for event in &events {
            Failure::check(event)?;
            self.roster.handle(event);
            self.cells.handle(event, me, now);
            self.showing.handle(&self.federate, event);
            match *event {
                Event::Reflected { update: ArenaUpdate::World(ref world), .. } => {
                    self.grid = world.side.map_or(self.grid, rules::grid);
                }
                Event::Refused { ref exception, .. } => debug!("{exception}"),
                _ => {}
            }
        }
        Ok(())
    }

    fn others_shots(&self) -> Vec<(PeerId, Shot)> {
        let shots = self.cells.shown().flat_map(|(_, ledger)| ledger.shots());
        shots.filter(|(by, _)| *by != self.federate.handle().raw()).copied().collect()
    }

    fn step(
        &mut self,
        tick: Tick,
        neighbours: &[Neighbour],
        shots: &[(PeerId, Shot)],
    ) -> Vec<Claim> {
        let around =
            Surroundings { tick, terrain: &self.terrain, grid: &self.grid, neighbours, shots };
        let mut controls = self.pilot.steer(&self.fighter, self.life.health(tick), &around);
        controls.attack &= self.life.is_in_play(tick);
        let condition = self.life.condition(tick);
        let claims = self.fighter.step(&controls, condition, &around);
        self.showing.watch(&self.fighter, condition, &claims, &around);
        claims
    }

    fn command_for(&self, claim: Claim) -> Option<(Square, Command)> {
        match claim {
            Claim::Fire(shot) => Some((self.cells.home()?, Command::Fire(shot))),
            Claim::Hit(hit) => {
                let home = self.mechas.find(hit.victim).map(|(home, _)| home);
                let square = self.cells.keeper_of(hit.victim, home)?;
                Some((square, Command::Hit(Wound { by: self.name.clone(), hit })))
            }
        }
    }

    fn show(&mut self, is_reborn: bool, now: Duration) {
        let place = self.fighter.motion().position.xz();
        if let Some(block) = self.cells.follow(&mut self.federate, &self.grid, place, now) {
            self.terrain.keep_near(block);
        }
        let status = self.showing.wants_status().then(|| self.status(now));
        let (federate, roster, mecha) =
            (&mut self.federate, &mut self.roster, (&self.fighter, is_reborn));
        self.mechas.send(federate, roster, mecha, self.cells.home(), self.tick);
        self.showing.send(federate, roster, mecha, status, self.tick);
    }

    fn status(&mut self, now: Duration) -> BodyStatus {
        if std::mem::replace(&mut self.network.1, now.as_secs()) != now.as_secs() {
            self.network.0 = vec![
                gauge(
                    "round trip",
                    format!("{:.1} ms", self.clock.round_trip().as_secs_f32() * 1000.0),
                ),
                gauge("rollbacks", self.cells.counts.rollbacks),
                gauge("cells", self.cells.shown().count()),
                gauge("direct peers", self.federate.traffic().direct_peers.len()),
            ];
        }
        let target = self.fighter.locked().and_then(|peer| self.mechas.find(peer));
        BodyStatus {
            health: f32::from(self.life.health(self.tick)) / f32::from(FULL_HEALTH),
            target: target.map(|(_, name)| name.to_owned()).unwrap_or_default(),
            gauges: showing::gauges(&self.fighter, self.life.condition(self.tick)),
            network: self.network.0.clone(),
        }
    }
}
