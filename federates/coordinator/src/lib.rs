//! The coordinator. It owns a share of the arena's cells, and keeps count of who stands in them.
//!
//! Every coordinator works out the same shares from the list of coordinators, asks for the cells
//! that it lacks, and gives up any cell that it is asked for. So no one leads. One that leaves or
//! dies takes its cell objects with it, and the others register them afresh.

// A part of the `muster` program, not an API for others.
#![doc(hidden)]

use std::{collections::BTreeMap, pin::pin, time::Duration};

use muster_arena::{Arena, ArenaClass, ArenaUpdate, Block, Cell, Mecha, Roster, Square, Traffic};
use muster_sdk::{Builder, prelude::*};
use tokio::time::{self, MissedTickBehavior};
use tracing::debug;

const FEDERATE_TYPE: &str = "coordinator";
const CENSUS_PERIOD: Duration = Duration::from_millis(200);

/// A coordinator that has joined a match.
#[derive(Debug)]
pub struct Coordinator {
    federate: Federate<Arena>,
    cells: BTreeMap<Square, KnownCell>,
    /// The mechas in this coordinator's cells.
    mechas: BTreeMap<ObjectHandle, Square>,
    roster: Roster,
}

#[derive(Debug)]
struct KnownCell {
    object: ObjectHandle,
    tenure: Tenure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tenure {
    Elsewhere,
    Asked,
    /// It hears of the cell's mechas through `region`. `told` is what it last sent.
    Owned {
        region: RegionHandle,
        told: Option<u32>,
    },
}

impl Coordinator {
    /// Joins a match.
    pub async fn join(builder: Builder, federation: &str) -> Result<Self, Exception> {
        let mut federate =
            builder.federate_type(FEDERATE_TYPE).model::<Arena>().join(federation).await?;
        federate.publish(Cell::ALL).await?;
        federate.subscribe(Cell::ALL).await?;
        let (cells, mechas, roster) = Default::default();
        let mut coordinator = Self { federate, cells, mechas, roster };
        coordinator.claim_missing_cells().await?;
        Ok(coordinator)
    }

    /// Coordinates until `stop` completes, and then resigns.
    pub async fn run(mut self, stop: impl Future<Output = ()>) -> Result<Traffic, Exception> {
        let mut stop = pin!(stop);
        let mut census = time::interval(CENSUS_PERIOD);
        census.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                event = self.federate.next() => self.handle(event?).await?,
                _ = census.tick() => self.tell_populations().await?,
                () = &mut stop => break,
            }
        }
        self.federate.resign().await?;
        self.federate.poll().iter().for_each(|event| self.roster.handle(event));
        Ok(self.roster.traffic)
    }

    async fn handle(&mut self, event: Event<Arena>) -> Result<(), Exception> {
        self.roster.handle(&event);
        match event {
            Event::Reflected { object, update: ArenaUpdate::Mecha(mecha), .. } => {
                self.mechas.extend(mecha.pose.map(|pose| (object, Square::under(pose))));
                return Ok(());
            }
            Event::ScopeChanged { object, in_scope: false, .. } => {
                self.mechas.remove(&object);
            }
            Event::Removed { object, .. } => {
                self.mechas.remove(&object);
                self.cells.retain(|_, cell| cell.object != object);
                self.claim_missing_cells().await?;
            }
            Event::NamesReserved { names, succeeded: true, .. } => {
                self.register_cells(names).await?
            }
            Event::Discovered { object, class: ArenaClass::Cell, name, .. } => {
                let cell = KnownCell { object, tenure: Tenure::Elsewhere };
                self.cells.extend(Square::named(&name).map(|square| (square, cell)));
            }
            Event::OwnershipAcquired { object, .. } => self.take_charge(object).await?,
            Event::ReleaseRequested { object, .. } => self.hand_over(object).await?,
            Event::UpdateRequested { object, .. } => {
                if let Some((_, Tenure::Owned { told, .. })) = self.find(object) {
                    *told = None;
                }
            }
            Event::FederateLeft { .. } => self.claim_missing_cells().await?,
            Event::Refused { exception, .. } => return Err(exception),
            _ => {}
        }
        self.ask_for_share().await
    }

    /// A name can be reserved once, so each cell is registered once however many start together.
    async fn claim_missing_cells(&mut self) -> Result<(), Exception> {
        for square in Square::all().filter(|square| !self.cells.contains_key(square)) {
            self.federate.reserve_name(square.to_string()).await?;
        }
        Ok(())
    }

    async fn register_cells(&mut self, names: Vec<String>) -> Result<(), Exception> {
        for square in names.iter().filter_map(|name| Square::named(name)) {
            let named = Registration::new().named(square.to_string());
            let object = self.federate.register_with(Cell::default(), named).await?.handle();
            self.roster.count_update();
            self.federate.release_name(square.to_string()).await?;
            self.cells.insert(square, KnownCell { object, tenure: Tenure::Asked });
            self.take_charge(object).await?;
        }
        Ok(())
    }

    async fn ask_for_share(&mut self) -> Result<(), Exception> {
        let me = self.federate.handle();
        let others = self.roster.others.values().filter(|it| it.federate_type == FEDERATE_TYPE);
        let mut coordinators: Vec<_> = others.map(|it| it.handle).chain([me]).collect();
        coordinators.sort();
        for (square, cell) in &mut self.cells {
            if cell.tenure == Tenure::Elsewhere
                && square.coordinator_among(&coordinators) == Some(&me)
            {
                cell.tenure = Tenure::Asked;
                match self.federate.acquire(cell.object, Cell::ALL).await {
                    // Its coordinator has just gone, and its removal is on the way.
                    Err(refusal) if refusal.kind() == ExceptionKind::ObjectInstanceNotKnown => {}
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }

    async fn take_charge(&mut self, object: ObjectHandle) -> Result<(), Exception> {
        let Some((square, Tenure::Asked)) = self.find(object) else { return Ok(()) };
        let region = self.federate.create_region(Block::from(square).ranges()).await?;
        self.federate.subscribe_with(Mecha::ALL, Interest::within([region])).await?;
        self.cells
            .insert(square, KnownCell { object, tenure: Tenure::Owned { region, told: None } });
        debug!(%square, "took charge");
        Ok(())
    }

    async fn hand_over(&mut self, object: ObjectHandle) -> Result<(), Exception> {
        let Some((square, &mut Tenure::Owned { region, .. })) = self.find(object) else {
            return Ok(());
        };
        // Nothing is divested if the one who asked has left meanwhile.
        if !self.federate.divest_if_wanted(object, Cell::ALL).await?.is_empty() {
            self.cells.insert(square, KnownCell { object, tenure: Tenure::Elsewhere });
            self.federate.unsubscribe_within(Mecha::ALL, [region]).await?;
            self.federate.delete_region(region).await?;
            self.roster.traffic.handovers += 1;
            debug!(%square, "handed over");
        }
        Ok(())
    }

    async fn tell_populations(&mut self) -> Result<(), Exception> {
        for (square, cell) in &mut self.cells {
            let Tenure::Owned { told, .. } = &mut cell.tenure else { continue };
            let population = self.mechas.values().filter(|it| *it == square).count() as u32;
            if told.replace(population) != Some(population) {
                self.federate.update(cell.object, Cell { population }).await?;
                self.roster.count_update();
            }
        }
        Ok(())
    }

    fn find(&mut self, object: ObjectHandle) -> Option<(Square, &mut Tenure)> {
        let (square, cell) = self.cells.iter_mut().find(|(_, cell)| cell.object == object)?;
        Some((*square, &mut cell.tenure))
    }
}
