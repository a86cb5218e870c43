//! A federate that watches a scene.

mod cast;
mod effects;
mod setting;
mod sight;

use std::{mem, sync::Arc, time::Duration};

use muster_sdk::{Builder, FederateHandle, Role, WorldClock, fom, prelude::*};

use self::{cast::Cast, effects::Effects, setting::Setting, sight::Sight};
use crate::{
    CameraKind, CameraNews, Cameras, Catalogue, Effect, Picture, Shot, Up, Viewpoint,
    model::{self, Scene},
};

/// A picture shows the scene as it was this long ago, so that bodies are between two reports.
pub const DELAY: Duration = Duration::from_millis(100);

/// Watches a scene as an observer, so that it can slow no one. Once a frame: [`poll`](Self::poll),
/// take the [`picture`](Self::picture), and say where you [`look_from`](Self::look_from). None of
/// them blocks.
pub struct Stage {
    federate: Federate<Scene>,
    clock: WorldClock,
    world_now: Duration,
    /// The same, unless the scene is a recording.
    scene_now: Duration,
    sight: Sight,
    setting: Setting,
    cast: Cast,
    effects: Effects,
    cameras: Cameras,
}

impl Stage {
    /// Joins a federation, and brings it the scene model if it has none.
    pub async fn join(
        builder: Builder,
        federation: &str,
        catalogue: Arc<dyn Catalogue>,
    ) -> Result<Self, Exception> {
        // A direct path would cost its sender bandwidth, and a place that a player could have.
        let builder = builder.role(Role::Observer).direct_paths(0);
        let mut federate = builder.model::<Scene>().join(federation).await?;
        let clock = federate.world_clock().await?;
        Ok(Self {
            sight: Sight::new(&mut federate).await?,
            setting: Setting::new(catalogue),
            cast: Cast::new(&federate)?,
            effects: Effects::default(),
            cameras: Cameras::default(),
            world_now: clock.now(),
            scene_now: clock.now(),
            federate,
            clock,
        })
    }

    /// Follows the cameras too. A player has no need to.
    pub async fn watch_cameras(&mut self) -> Result<(), Exception> {
        self.sight.watch_cameras(&mut self.federate).await
    }

    /// Also keeps rough track of every body in the world, so that any can be picked.
    pub async fn survey_bodies(&mut self) -> Result<(), Exception> {
        self.sight.survey_bodies(&mut self.federate).await
    }

    /// Also takes the effects of the whole world.
    pub async fn survey_effects(&mut self) -> Result<(), Exception> {
        self.federate.subscribe_interaction(model::Effect::CLASS).await
    }

    /// Takes in what has arrived, and moves on to the present. It fails once the RTI is lost.
    pub fn poll(&mut self) -> Result<Vec<CameraNews>, Exception> {
        let events = self.federate.poll_checked()?;
        self.world_now = self.clock.now();
        self.sight.apply(&events);
        self.setting.apply(&events, self.world_now);
        let before = mem::replace(&mut self.scene_now, self.setting.scene_time(self.world_now));
        if self.scene_now < before {
            self.cameras.rewind();
            self.effects.clear();
        }
        self.cast.apply(&events, self.scene_now);
        self.effects.apply(&events, self.time());
        Ok(self.cameras.apply(&mut self.federate, &events, self.scene_now))
    }

    /// The scene as of the last poll.
    pub fn picture(&self) -> Picture {
        let is_paused = self.setting.paused_at().is_some();
        Picture {
            time: self.time(),
            is_paused,
            up: Up::Flat,
            ground: self.setting.ground().cloned(),
            bodies: self.cast.bodies((!is_paused).then_some(self.scene_now)),
            effects: self.effects.live(self.time()),
            zones: self.setting.zones(),
            scoreboard: self.setting.scoreboard(),
        }
    }

    /// Asks for what can be seen from one or two viewpoints: all of what is near, and a rough idea
    /// of what is far.
    pub fn look_from(&mut self, viewpoints: &[Viewpoint]) {
        let cell_side = self.setting.ground().map(|ground| ground.cell_side);
        self.sight.look_from(&mut self.federate, viewpoints, cell_side);
    }

    /// Whether the RTI has told of what there is to see from the last viewpoints. Owners who send
    /// poses only while they are watched take a moment more.
    pub fn has_caught_up(&self) -> bool {
        self.sight.has_caught_up()
    }

    /// Drops the effects that a federate sends, since its process will [supply](Self::supply) them.
    pub fn ignore_effects_of(&mut self, federate: FederateHandle) {
        self.effects.ignore(federate);
    }

    /// Shows an effect of this process's own making at once.
    pub fn supply(&mut self, effect: Effect) {
        self.effects.add(self.time().saturating_sub(effect.age), effect);
    }

    /// The world clock as of the last poll.
    pub fn now(&self) -> Duration {
        self.world_now
    }

    /// The shapes and lands that it knows by name.
    pub fn catalogue(&self) -> &Arc<dyn Catalogue> {
        &self.setting.catalogue
    }

    /// The federation's model, as it was at the join.
    pub fn model(&self) -> &fom::Model {
        self.federate.model()
    }

    /// This federate's name.
    pub fn name(&self) -> &str {
        self.federate.name()
    }

    /// How long a message to the RTI and its answer take.
    pub fn round_trip(&self) -> Duration {
        self.clock.round_trip()
    }

    /// Leaves, and closes the cameras that it operates.
    pub async fn resign(mut self) -> Result<(), Exception> {
        self.federate.resign().await
    }

    fn time(&self) -> Duration {
        self.setting.paused_at().unwrap_or(self.scene_now.saturating_sub(DELAY))
    }
}

/// Operating cameras. A call about one that is not this federate's, or not open yet, does nothing.
impl Stage {
    /// This federate's cameras, and after [`watch_cameras`](Self::watch_cameras) the others'.
    pub fn cameras(&self) -> &Cameras {
        &self.cameras
    }

    /// Offers a camera. It is open a round trip later.
    pub fn open_camera(&mut self, name: &str, kind: CameraKind) {
        self.cameras.open(&mut self.federate, name, kind);
    }

    /// Says what a camera shows. Call it every frame: it sends only changes, 20 a second at most.
    pub fn show(&mut self, camera: &str, shot: &Shot) {
        self.cameras.show(camera, shot);
        self.cameras.send(&mut self.federate);
    }

    /// Says that a camera shows whatever another does.
    pub fn adopt(&mut self, camera: &str, lead: &str) {
        self.cameras.adopt(camera, lead);
        self.cameras.send(&mut self.federate);
    }

    /// Gives a camera's controls to another federate, which goes on from the last shot. If this is
    /// `true`, the outcome comes as news.
    pub fn hand_over_camera(
        &mut self,
        camera: &str,
        last: &Shot,
        to: &str,
    ) -> Result<bool, Exception> {
        self.cameras.hand_over(&mut self.federate, camera, last, to)
    }

    /// Withdraws a camera.
    pub fn close_camera(&mut self, camera: &str) {
        self.cameras.close(&mut self.federate, camera);
    }
}
