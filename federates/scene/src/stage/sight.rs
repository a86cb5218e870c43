//! What a stage subscribes to, where, and how closely.

use std::ops::Range;

use muster_sdk::{CallId, Switch, fom::typed::AttributeOf, prelude::*};

use crate::{
    Viewpoint,
    glam::{Vec2, Vec3Swizzles},
    model::{Body, Camera, Effect, Pause, Playback, Scene, Scoreboard, Terrain, Zone},
};

/// The upper bound of `Column` and `Row`.
const SQUARES: u64 = 1024;
/// A display may show two cameras side by side.
const VIEWPOINTS: usize = 2;

/// From the middle of what is followed in full to its edge, in metres.
const NEAR: f32 = 160.0;
/// The same for what is followed roughly.
const FAR: f32 = 800.0;
/// That middle is this share of the reach ahead of the eye.
const LEAD: f32 = 0.35;
/// A square is given up only when it is out of reach by this much, so that a wobble changes nothing.
const SLACK: f32 = 40.0;

const FAR_HERTZ: f64 = 4.0;
const SURVEY_HERTZ: f64 = 1.0;

type Squares = [Range<u64>; 2];

pub struct Sight {
    /// A near and a far one for each viewpoint.
    windows: Vec<Window>,
    progress: Progress,
    /// The RTI has told of the terrain, if there is one.
    knows_the_land: bool,
}

/// How far the RTI is with telling of what has come into scope.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// Until this call is answered, a `CaughtUp` is about earlier wishes.
    Asked(CallId),
    Streaming,
    CaughtUp,
}

impl Progress {
    /// Only a subscription is followed by `CaughtUp`, so this repeats one.
    fn ask(federate: &mut Federate<Scene>) -> Self {
        Self::Asked(federate.subscribe_with(Pause::ALL, everywhere()).id())
    }
}

struct Window {
    region: RegionHandle,
    viewpoint: usize,
    reach: f32,
    squares: Squares,
}

impl Sight {
    pub async fn new(federate: &mut Federate<Scene>) -> Result<Self, Exception> {
        let mut windows = Vec::new();
        for (viewpoint, reach) in (0..VIEWPOINTS).flat_map(|it| [(it, NEAR), (it, FAR)]) {
            let squares = [0..1, 0..1];
            let region = federate.create_region(ranges(&squares)).await?;
            windows.push(Window { region, viewpoint, reach, squares });
        }
        let within = |reach| {
            Interest::within(windows.iter().filter(|it| it.reach == reach).map(|it| it.region))
        };
        let (near, far) = (within(NEAR), within(FAR).with_current_values());
        let calls = [
            federate.set_switch(Switch::AttributeScopeAdvisory, true),
            federate.subscribe_with(Playback::ALL, everywhere()),
            federate.subscribe_with(Terrain::ALL, everywhere()),
            federate.subscribe_with(Pause::ALL, everywhere()),
            federate.subscribe_with(Scoreboard::ALL, everywhere()),
            federate.subscribe_with(Zone::ALL, far.clone()),
            federate.subscribe_with(Body::ALL, near.clone().with_current_values()),
            federate.subscribe_with(OUTLINE, far.at_most(FAR_HERTZ)),
            federate.subscribe_interaction_with(Effect::CLASS, near),
        ];
        for call in calls {
            call.await?;
        }
        Ok(Self { windows, progress: Progress::ask(federate), knows_the_land: false })
    }

    pub async fn watch_cameras(&mut self, federate: &mut Federate<Scene>) -> Result<(), Exception> {
        federate.subscribe_with(Camera::ALL, everywhere()).await?;
        self.progress = Progress::ask(federate);
        Ok(())
    }

    pub async fn survey_bodies(&mut self, federate: &mut Federate<Scene>) -> Result<(), Exception> {
        federate.subscribe_with(OUTLINE, everywhere().at_most(SURVEY_HERTZ)).await?;
        self.progress = Progress::ask(federate);
        Ok(())
    }

    pub fn has_caught_up(&self) -> bool {
        self.progress == Progress::CaughtUp
    }

    pub fn apply(&mut self, events: &[Event<Scene>]) {
        for event in events {
            match (event, self.progress) {
                (Event::Answered { call, .. }, Progress::Asked(asked)) if *call == asked => {
                    self.progress = Progress::Streaming;
                }
                (Event::CaughtUp { .. }, Progress::Streaming) => {
                    (self.progress, self.knows_the_land) = (Progress::CaughtUp, true);
                }
                (Event::Refused { call, .. }, Progress::Asked(asked)) if *call == asked => {
                    self.forget()
                }
                (Event::Restored { .. }, _) => self.forget(),
                _ => {}
            }
        }
    }

    /// Without a cell's side no place can be told from another, so it follows all in full.
    pub fn look_from(
        &mut self,
        federate: &mut Federate<Scene>,
        viewpoints: &[Viewpoint],
        cell_side: Option<f32>,
    ) {
        let Some(first) = viewpoints.first().filter(|_| self.knows_the_land) else { return };
        let mut moves = Vec::new();
        for window in &mut self.windows {
            let viewpoint = viewpoints.get(window.viewpoint).unwrap_or(first);
            let squares = match cell_side {
                Some(side) => window.next_squares(viewpoint, side),
                None => [0..SQUARES, 0..SQUARES],
            };
            if squares != window.squares {
                moves.push((window.region, ranges(&squares)));
                window.squares = squares;
            }
        }
        if !moves.is_empty() {
            federate.move_regions(moves);
            self.progress = Progress::ask(federate);
        }
    }

    /// The regions are not where they were put, so the next look moves them all.
    fn forget(&mut self) {
        self.knows_the_land = true;
        self.windows.iter_mut().for_each(|window| window.squares = [0..0, 0..0]);
    }
}

impl Window {
    fn next_squares(&self, viewpoint: &Viewpoint, side: f32) -> Squares {
        let middle: Vec2 =
            viewpoint.eye.xz().as_vec2() + viewpoint.forward().xz() * self.reach * LEAD;
        [0, 1].map(|axis| {
            let square = |offset: f32| (((middle[axis] + offset) / side) as u64).min(SQUARES - 1);
            let (held, reach) = (&self.squares[axis], self.reach);
            let first = held.start.min(square(-reach)).max(square(-reach - SLACK));
            let end = held.end.max(square(reach) + 1).min(square(reach + SLACK) + 1);
            first..end
        })
    }
}

/// What it takes to draw a body from afar.
const OUTLINE: [AttributeOf<Body>; 4] = [Body::MOTION, Body::MODEL, Body::TINT, Body::LABEL];

fn everywhere() -> Interest {
    Interest::everywhere().with_current_values()
}

fn ranges([columns, rows]: &Squares) -> [(&'static str, Range<u64>); 2] {
    [("Column", columns.clone()), ("Row", rows.clone())]
}
