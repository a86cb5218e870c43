//! The cameras on offer: what each shows, who follows whom, and those that are operated from here.

use std::{collections::BTreeMap, iter, time::Duration};

use muster_sdk::{
    AnyClass, CallId,
    ghosts::{Change, Ghost, Ghosts},
    prelude::*,
};

use crate::{
    CameraKind, Picture, Shot, millis,
    model::{Camera, CameraLead, Scene, SceneUpdate},
    reel::Reel,
};

/// The least time between two shots that are sent.
const SHOT_PERIOD: Duration = Duration::from_millis(50);
/// Another's camera is shown this late, so that it is between two shots.
const SHOT_DELAY: Duration = Duration::from_millis(150);

/// All cameras that a [`Stage`](crate::Stage) knows. Of two with one name, the older counts.
#[derive(Debug, Default)]
pub struct Cameras {
    ghosts: Ghosts<Camera>,
    named: BTreeMap<String, ObjectHandle>,
    tracks: BTreeMap<ObjectHandle, Track>,
    /// Handovers that the RTI has not answered, and their cameras.
    leaving: Vec<(CallId, String)>,
    is_off: bool,
    now: Duration,
}

/// What is kept of a camera even while it is out of scope.
#[derive(Debug, Default)]
struct Track {
    name: String,
    shots: Reel<Shot>,
}

/// One camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing<'a> {
    /// What it is asked for by.
    pub name: &'a str,
    /// What it is for.
    pub kind: CameraKind,
    /// The federate at its controls.
    pub operator: &'a str,
    /// The camera whose view it has adopted.
    pub lead: Option<&'a str>,
    /// The name of the body that its own shot is mounted on.
    pub body: Option<&'a str>,
}

/// What has become of the cameras since the last frame. Each is given by its name.
#[derive(Clone, Debug, PartialEq)]
pub enum CameraNews {
    /// It has been handed to this federate, with its last shot.
    Gained(String, Option<Shot>),
    /// It has gone to the federate that it was handed to.
    HandedOver(String),
    /// It could not be handed over, for this reason.
    Kept(String, String),
    /// It was closed, or its operator has left or crashed.
    Gone(String),
    /// Sharing has been switched on or off.
    Sharing(bool),
}

impl Cameras {
    /// Whether cameras are shared. If not, only this federate's are listed.
    pub fn are_shared(&self) -> bool {
        !self.is_off
    }

    /// In order of their names.
    pub fn list(&self) -> impl Iterator<Item = Listing<'_>> {
        self.named.keys().filter_map(|name| self.get(name))
    }

    /// The camera of this name.
    pub fn get(&self, name: &str) -> Option<Listing<'_>> {
        let camera = self.ghost(name)?;
        let lead = Some(camera.lead.camera.as_str()).filter(|it| !it.is_empty());
        let body = Some(camera.shot.body.as_str()).filter(|it| !it.is_empty() && lead.is_none());
        Some(Listing {
            name: &camera.name,
            kind: camera.kind,
            operator: &camera.operator,
            lead,
            body,
        })
    }

    /// The best camera of a kind to follow unasked: the oldest, so that a new one takes no one away.
    pub fn oldest(&self, kind: CameraKind) -> Option<&str> {
        let mut cameras = self.ghosts.iter().filter(|it| it.kind == kind && !it.name.is_empty());
        cameras.next().map(|camera| camera.name.as_str())
    }

    /// Whether the first camera is the second, or follows it directly or through others.
    pub fn leads_to(&self, follower: &str, lead: &str) -> bool {
        self.chain(follower).any(|camera| camera.name == lead)
    }

    /// Whether this camera is in a ring of followers, and is the one that has to give way. All who
    /// see the ring pick the same: the last to join it.
    pub fn closes_a_ring(&self, name: &str) -> bool {
        let is_ring =
            self.get(name).and_then(|it| it.lead).is_some_and(|it| self.leads_to(it, name));
        let last = || self.chain(name).max_by_key(|camera| (camera.lead.since, &camera.name));
        is_ring && last().is_some_and(|camera| camera.name == name)
    }

    /// What a camera shows in this picture: its own shot, or that of the one it follows. There is
    /// none if it has sent none yet, or if its leads end nowhere.
    pub fn shot(&self, name: &str, picture: &Picture) -> Option<Shot> {
        let source = self.chain(name).find(|camera| camera.lead.camera.is_empty())?;
        let shots = &self.tracks.get(&source.object().handle())?.shots;
        let (earlier, later, share) = shots.around(self.now.saturating_sub(SHOT_DELAY))?;
        let mut shot = earlier.clone();
        let from = shot.place(picture);
        if share > 0.0 && later.cuts == earlier.cuts {
            shot.viewpoint = from.towards(later.clone().place(picture), share);
        }
        Some(shot)
    }

    /// A camera and those that it follows in turn. A ring ends after it has gone round.
    fn chain(&self, name: &str) -> impl Iterator<Item = &Ghost<Camera>> {
        iter::successors(self.ghost(name), |camera| self.ghost(&camera.lead.camera))
            .take(self.named.len())
    }

    fn ghost(&self, name: &str) -> Option<&Ghost<Camera>> {
        self.ghosts.get(*self.named.get(name)?)
    }

    fn mine(&self, name: &str) -> Option<ObjectHandle> {
        let mut mine = self.ghosts.iter().filter(|it| it.is_mine() && it.name == name);
        mine.next().map(|camera| camera.object().handle())
    }
}

impl Cameras {
    pub(crate) fn apply(
        &mut self,
        federate: &mut Federate<Scene>,
        events: &[Event<Scene>],
        now: Duration,
    ) -> Vec<CameraNews> {
        self.now = now;
        let is_restored = events.iter().any(|event| matches!(event, Event::Restored { .. }));
        let operated = self.ghosts.iter().filter(|camera| is_restored && camera.is_mine());
        let swept_away: Vec<_> =
            operated.map(|camera| (camera.name.clone(), camera.kind)).collect();
        for change in self.ghosts.apply(events, now) {
            match change {
                Change::Appeared(object) | Change::Updated(object) => {
                    if let Some(camera) = self.ghosts.get(object) {
                        self.tracks.entry(object).or_default().name.clone_from(&camera.name);
                    }
                }
                // A restore takes the scene back, but not those who watch it.
                Change::NeedsState(object) => _ = self.ghosts.delete(federate, object),
                _ => {}
            }
        }
        swept_away.into_iter().for_each(|(name, kind)| self.open(federate, &name, kind));
        let news = events.iter().filter_map(|event| self.handle(federate, event)).collect();

        self.named.clear();
        for camera in self.ghosts.iter().filter(|camera| !camera.name.is_empty()) {
            let object = camera.object().handle();
            self.named.entry(camera.name.clone()).or_insert(object);
            // What it showed before it followed another is not what it goes on from.
            let since = Duration::from_millis(camera.lead.since).min(now);
            self.tracks.entry(object).or_default().shots.forget_before(since);
        }
        news
    }

    fn handle(&mut self, federate: &Federate<Scene>, event: &Event<Scene>) -> Option<CameraNews> {
        match event {
            Event::Reflected { object, update: SceneUpdate::Camera(update), .. } => {
                let sent = update.shot.as_ref()?;
                let time = Duration::from_millis(sent.time).min(self.now);
                self.tracks.get_mut(object)?.shots.record(time, Shot::read(sent)?);
                None
            }
            Event::Removed { object, .. } => {
                Some(CameraNews::Gone(self.tracks.remove(object)?.name))
            }
            Event::OwnershipAcquired { object, .. } => {
                let camera = self.ghosts.mine(*object)?;
                camera.operator = federate.name().into();
                Some(CameraNews::Gained(camera.name.clone(), Shot::read(&camera.shot)))
            }
            Event::Answered { call, .. } => Some(CameraNews::HandedOver(self.settle(*call)?)),
            Event::Refused { call, exception, .. } => {
                Some(CameraNews::Kept(self.settle(*call)?, exception.to_string()))
            }
            Event::ClassSwitched { class: AnyClass::Object(class), on, .. } => {
                let path = federate.model().object_class(*class)?.path();
                matches!(path, "HLAobjectRoot" | "HLAobjectRoot.Camera").then(|| {
                    self.is_off = !on;
                    CameraNews::Sharing(*on)
                })
            }
            _ => None,
        }
    }

    fn settle(&mut self, call: CallId) -> Option<String> {
        let index = self.leaving.iter().position(|(awaited, _)| *awaited == call)?;
        Some(self.leaving.swap_remove(index).1)
    }

    pub(crate) fn open(&mut self, federate: &mut Federate<Scene>, name: &str, kind: CameraKind) {
        let (name, operator) = (name.into(), federate.name().into());
        federate.publish(Camera::ALL);
        self.ghosts.spawn(federate, Camera { name, kind, operator, ..Camera::default() });
    }

    /// The scene's time has gone back, so the shots so far lie in its future.
    pub(crate) fn rewind(&mut self) {
        self.tracks.values_mut().for_each(|it| it.shots = Reel::default());
    }

    pub(crate) fn show(&mut self, name: &str, shot: &Shot) {
        self.adopt(name, "");
        let Some(object) = self.mine(name) else { return };
        let shots = &self.tracks.entry(object).or_default().shots;
        let is_due = shots.latest().is_none_or(|(time, last)| {
            last != shot && self.now.saturating_sub(*time) >= SHOT_PERIOD
        });
        if is_due {
            self.write(object, shot);
        }
    }

    fn write(&mut self, object: ObjectHandle, shot: &Shot) {
        if let Some(camera) = self.ghosts.mine(object) {
            camera.shot = shot.write(self.now);
            self.tracks.entry(object).or_default().shots.record(self.now, shot.clone());
        }
    }

    pub(crate) fn adopt(&mut self, name: &str, lead: &str) {
        let Some(object) = self.mine(name) else { return };
        if let Some(camera) = self.ghosts.mine(object).filter(|it| it.lead.camera != lead) {
            camera.lead = CameraLead { camera: lead.into(), since: millis(self.now) };
            self.tracks.entry(object).or_default().shots = Reel::default();
        }
    }

    pub(crate) fn hand_over(
        &mut self,
        federate: &mut Federate<Scene>,
        name: &str,
        last: &Shot,
        to: &str,
    ) -> Result<bool, Exception> {
        let Some(object) = self.mine(name) else { return Ok(false) };
        self.write(object, last);
        self.leaving.push((self.ghosts.hand_over(federate, object, to)?, name.into()));
        Ok(true)
    }

    pub(crate) fn close(&mut self, federate: &mut Federate<Scene>, name: &str) {
        if let Some(object) = self.mine(name) {
            self.ghosts.delete(federate, object);
            self.tracks.remove(&object);
        }
    }

    pub(crate) fn send(&mut self, federate: &mut Federate<Scene>) {
        // What cannot go now, as during a restore, goes with the next frame.
        let _ = self.ghosts.send(federate);
    }
}
