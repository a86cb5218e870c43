//! What a stage knows besides bodies: the land, the zones, the score, and whether time stands still.

use std::{sync::Arc, time::Duration};

use muster_sdk::{ghosts::Ghosts, prelude::*};

use crate::{
    Catalogue, Ground, Land, ScoreLine, Scoreboard, Zone,
    glam::Vec2,
    heights::Heights,
    model::{self, Pause, Playback, Scene, Terrain},
};

/// The least and the greatest extent of a terrain, and side of a cell.
const LENGTHS: [f32; 2] = [1.0, 1e7];

pub struct Setting {
    pub catalogue: Arc<dyn Catalogue>,
    terrains: Ghosts<Terrain>,
    zones: Ghosts<model::Zone>,
    scoreboards: Ghosts<model::Scoreboard>,
    pauses: Ghosts<Pause>,
    playbacks: Ghosts<Playback>,
    /// The last terrain and what was made of it. It outlasts its object, whose owner may come back.
    ground: Option<(Terrain, Ground)>,
}

impl Setting {
    pub fn new(catalogue: Arc<dyn Catalogue>) -> Self {
        let (terrains, zones, scoreboards, pauses, playbacks, ground) = Default::default();
        Self { catalogue, terrains, zones, scoreboards, pauses, playbacks, ground }
    }

    pub fn apply(&mut self, events: &[Event<Scene>], now: Duration) {
        self.zones.apply(events, now);
        self.scoreboards.apply(events, now);
        self.pauses.apply(events, now);
        self.playbacks.apply(events, now);
        if !self.terrains.apply(events, now).is_empty()
            && let Some(terrain) = self.terrains.iter().next()
            && self.ground.as_ref().is_none_or(|(made_of, _)| *made_of != **terrain)
        {
            self.ground = Some((Terrain::clone(terrain), self.make_ground(terrain)));
        }
    }

    pub fn ground(&self) -> Option<&Ground> {
        self.ground.as_ref().map(|(_, ground)| ground)
    }

    /// The world clock's time, unless the scene is a recording.
    pub fn scene_time(&self, now: Duration) -> Duration {
        let pace = self.playbacks.iter().next().map(|it| it.pace);
        pace.map_or(now, |it| crate::played_time((it.time, it.since, it.speed), now))
    }

    pub fn paused_at(&self) -> Option<Duration> {
        self.pauses.iter().next().map(|pause| Duration::from_millis(pause.time))
    }

    pub fn zones(&self) -> Vec<Zone> {
        let zones = self.zones.iter().map(|zone| {
            let [west, north, east, south] = zone.bounds;
            let (min, max) = (Vec2::new(west, north), Vec2::new(east, south));
            Zone { min, max, keeper: zone.keeper.clone() }
        });
        zones.filter(|it| (it.max - it.min).is_finite() && it.min.cmplt(it.max).all()).collect()
    }

    pub fn scoreboard(&self) -> Option<Scoreboard> {
        let board = self.scoreboards.iter().next()?;
        let lines =
            board.lines.iter().map(|it| ScoreLine { label: it.label.clone(), points: it.points });
        Some(Scoreboard { headline: board.headline.clone(), lines: lines.collect() })
    }

    fn make_ground(&self, terrain: &Terrain) -> Ground {
        let [least, greatest] = LENGTHS;
        let length = |sent: f32| if sent > least { sent.min(greatest) } else { least };
        let extent = Vec2::from(terrain.extent.map(length));
        let land: Arc<dyn Land> = match self.catalogue.land(&terrain.generator, terrain.seed) {
            Some(land) => land.into(),
            None => Arc::new(Heights::new(&terrain.heights, extent)),
        };
        // With no cells, the whole land is one.
        let cell_side =
            if terrain.cell_side > 0.0 { length(terrain.cell_side) } else { extent.max_element() };
        Ground { id: self.ground().map_or(1, |last| last.id + 1), land, cell_side, extent }
    }
}
