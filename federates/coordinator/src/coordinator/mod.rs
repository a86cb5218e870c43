//! The federate, and its frame.

mod duties;
mod events;

use std::{
    collections::{BTreeMap, HashMap},
    pin::pin,
    time::Duration,
};

use muster_arena::{
    Arena, Board, Cell, CellUpdate, Enlist, Failure, Mecha, Packet, Pulse, Ranking, Roster, Square,
    Traffic, World, rules,
};
use muster_sdk::{
    Builder, CallId, FederateHandle, WorldClock,
    ghosts::Request,
    netcode::rollback::{PeerId, Tick},
    prelude::*,
};
use tokio::time;

use crate::{
    archive::Archive,
    charge::{Charge, Deed},
    council::Council,
    echo::Echo,
    founding::Founding,
    gate::Gate,
    holders::Holders,
    judge::Judge,
    mechas::Mechas,
    profiles::Profiles,
};

const FEDERATE_TYPE: &str = "coordinator";

/// How a coordinator is set up.
#[derive(Clone)]
pub struct Options {
    /// Of the terrain, if this coordinator founds the world.
    pub seed: u64,
    /// Likewise.
    pub match_length: Duration,
    /// Where it keeps players' parts and totals.
    pub profiles: Option<Profiles>,
}

/// What a coordinator has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// With the other federates.
    pub traffic: Traffic,
    /// Cells that it gave to another.
    pub handovers: u64,
    /// Claims that it rejected.
    pub rejected_claims: u64,
}

/// A coordinator that has joined a match.
pub struct Coordinator {
    federate: Federate<Arena>,
    clock: WorldClock,
    /// The world's time as this frame began.
    now: Duration,
    options: Options,
    roster: Roster,
    board: Board,
    mechas: Mechas,
    council: Council,
    echo: Echo,
    founding: Founding,
    /// Cells that it owns and has yet to take charge of.
    deeds: Vec<Deed>,
    charges: BTreeMap<Square, Charge>,
    /// Calls about its cells that the RTI has yet to answer.
    calls: HashMap<CallId, (Square, ObjectHandle, Call)>,
    judge: Judge,
    wrecks: BTreeMap<PeerId, u32>,
    gate: Gate,
    newcomers: BTreeMap<FederateHandle, Request<Enlist>>,
    archive: Option<Archive>,
    holders: Holders,
    counts: Counts,
}

enum Call {
    Checkpoint(Box<CellUpdate>),
    Handover,
}

impl Coordinator {
    /// Joins a match, and founds its world if there is none.
    pub async fn join(
        builder: Builder,
        federation: &str,
        options: Options,
    ) -> Result<Self, Failure> {
        let builder = builder.awaits_start().federate_type(FEDERATE_TYPE).model::<Arena>();
        let mut federate = builder.join(federation).await?;
        let clock = federate.world_clock().await?;
        federate.start().await?;
        let archive = options.profiles.clone().map(Archive::start);
        let all = || Interest::everywhere().with_current_values();
        let declarations = [
            federate.publish(World::ALL),
            federate.publish(Ranking::ALL),
            federate.publish(Cell::ALL),
            federate.publish_interaction(Packet::CLASS),
            federate.publish_interaction(Pulse::CLASS),
            federate.subscribe_with(World::ALL, all()),
            federate.subscribe_with(Ranking::HEADLINE, all()),
            federate.subscribe_with(Cell::ALL, all()),
            federate.subscribe_with(Mecha::HOME, all()),
            federate.subscribe_interaction(Pulse::CLASS),
            federate.serve::<Enlist>(),
            federate.send(Pulse { keeps_profiles: archive.is_some() }),
            federate.volunteer(World::ALL),
            federate.volunteer(Ranking::ALL),
            federate.volunteer(Cell::ALL),
        ];
        for declaration in declarations {
            declaration.await?;
        }
        let now = clock.now();
        Ok(Self {
            holders: Holders::new(federate.account().is_some()),
            council: Council::new(federate.handle(), archive.is_some(), now),
            federate,
            clock,
            now,
            options,
            roster: Roster::default(),
            board: Board::default(),
            mechas: Mechas::default(),
            echo: Echo::default(),
            founding: Founding::default(),
            deeds: Vec::new(),
            charges: BTreeMap::new(),
            calls: HashMap::new(),
            judge: Judge::default(),
            wrecks: BTreeMap::new(),
            gate: Gate::default(),
            newcomers: BTreeMap::new(),
            archive,
            counts: Counts::default(),
        })
    }

    /// Coordinates until `stop` completes, and then resigns. Others adopt its cells.
    pub async fn run(mut self, stop: impl Future<Output = ()>) -> Result<Counts, Failure> {
        let outcome = self.run_frames(stop).await;
        self.record_scores();
        self.archive.take().into_iter().for_each(Archive::close);
        outcome.map(|()| Counts { traffic: self.roster.traffic, ..self.counts })
    }

    async fn run_frames(&mut self, stop: impl Future<Output = ()>) -> Result<(), Failure> {
        let (mut stop, mut last) = (pin!(stop), 0);
        loop {
            let tick = self.frame(last)?;
            tokio::select! {
                () = time::sleep(rules::until_after(tick, self.clock.now())) => last = tick,
                () = &mut stop => return self.resign().await,
            }
        }
    }

    /// First it hears of all that was settled, so that its last record is whole.
    async fn resign(&mut self) -> Result<(), Failure> {
        self.federate.flush().await?;
        self.hear()?;
        Ok(self.federate.resign().await?)
    }

    fn hear(&mut self) -> Result<(), Failure> {
        self.federate.poll().into_iter().try_for_each(|event| self.handle(event))
    }

    /// Nothing here waits: answers and refusals come as events, in a later frame.
    fn frame(&mut self, last: Tick) -> Result<Tick, Failure> {
        self.now = self.clock.now();
        let tick = rules::tick_at(self.now);
        if !self.echo.is_overdue(self.now) {
            self.council.advance(self.now);
        }
        self.hear()?;
        // It then wakes as from a stall of its own: it blames no one, and waits for late commands.
        if self.echo.is_overdue(self.now) {
            return Ok(tick);
        }
        self.take_charge();
        for (&square, charge) in &mut self.charges {
            if let Some((call, news)) =
                charge.advance(&mut self.federate, &mut self.roster, self.now)
            {
                self.calls.insert(call, (square, charge.object(), Call::Checkpoint(news.into())));
            }
        }
        self.do_duties(last, tick);
        Ok(tick)
    }
}
