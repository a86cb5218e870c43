//! A camera that finds the action by itself.

mod action;
mod take;

use std::{pin::pin, sync::Arc, time::Duration};

use muster_scene::{Body, CameraKind, Catalogue, Picture, Shot, Stage, Viewpoint};
use muster_sdk::{Builder, Exception};
use tokio::time::{self, MissedTickBehavior};

use self::{action::Action, take::Take};
use super::rig;
use crate::view::safe;

const FRAME: Duration = Duration::from_millis(50);
/// Quicker cuts would leave a viewer lost.
const SHORTEST_TAKE: Duration = Duration::from_secs(4);
/// After this it cuts to the best action, even if that is only another angle on the same.
const LONGEST_TAKE: Duration = Duration::from_secs(14);
/// Before then, other action has to be this many times better.
const BETTER: f32 = 1.6;

/// The automatic director. Its camera has its federate's name.
pub struct Director {
    stage: Stage,
    action: Action,
    take: Option<Take>,
    cuts: u32,
    /// The scene's time at the last frame.
    time: Option<Duration>,
}

impl Director {
    /// Joins, and offers its camera.
    pub async fn join(
        builder: Builder,
        federation: &str,
        catalogue: Arc<dyn Catalogue>,
    ) -> Result<Self, Exception> {
        let mut stage =
            Stage::join(builder.federate_type("director"), federation, catalogue).await?;
        let name = stage.name().to_owned();
        stage.open_camera(&name, CameraKind::Director);
        stage.survey_bodies().await?;
        stage.survey_effects().await?;
        Ok(Self { stage, action: Action::default(), take: None, cuts: 0, time: None })
    }

    /// Directs until `stop` completes, and then resigns. `on_cut` gets the label of each new subject.
    pub async fn run(
        mut self,
        mut on_cut: impl FnMut(&str),
        stop: impl Future<Output = ()>,
    ) -> Result<(), Exception> {
        let (mut stop, mut frames) = (pin!(stop), time::interval(FRAME));
        frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                _ = frames.tick() => self.advance(&mut on_cut)?,
                () = &mut stop => return self.stage.resign().await,
            }
        }
    }

    fn advance(&mut self, on_cut: &mut impl FnMut(&str)) -> Result<(), Exception> {
        self.stage.poll()?;
        let picture = self.stage.picture();
        // It goes by the scene's time, so it holds still in a pause.
        let step =
            picture.time.saturating_sub(self.time.replace(picture.time).unwrap_or(picture.time));
        self.action.watch(&picture, step);
        if let Some(subject) = self.next_subject(&picture) {
            self.cuts = self.cuts.wrapping_add(1);
            let size = rig::size_of(subject, &**self.stage.catalogue());
            self.take = Some(Take::new(subject, size, &picture, self.cuts as usize));
            on_cut(&safe(&subject.label));
        }
        let shot = self.take.as_mut().and_then(|take| take.shoot(&picture, step));
        let shot = shot.unwrap_or_else(|| Shot::free(Viewpoint::overview(&picture)));
        let name = self.stage.name().to_owned();
        self.stage.look_from(&[shot.viewpoint]);
        self.stage.show(&name, &Shot { cuts: self.cuts, ..shot });
        Ok(())
    }

    /// The body to cut to, if it is time to.
    fn next_subject<'a>(&self, picture: &'a Picture) -> Option<&'a Body> {
        let running =
            self.take.as_ref().and_then(|take| Some((take.length, take.subject(picture)?)));
        if running.is_some_and(|(length, _)| length < SHORTEST_TAKE) {
            return None;
        }
        let rated = picture
            .bodies
            .iter()
            .filter(|it| !it.is_scenery())
            .map(|body| (self.action.around(body), body));
        let (rating, best) = rated.max_by(|one, other| one.0.total_cmp(&other.0))?;
        let is_due = |(length, subject)| {
            length >= LONGEST_TAKE || rating > BETTER * self.action.around(subject)
        };
        running.is_none_or(is_due).then_some(best)
    }
}
