//! Choosing a view: another camera's, one on a body, or free flight.

use muster_scene::{CameraKind, Hold, Shot, Viewpoint, glam::DVec3};

use super::{ATTENDING, Operator, Refusal, Wish};
use crate::camera::{Steering, rig};

impl Operator {
    pub(super) fn follow(&mut self, name: String) -> Result<(), Refusal> {
        self.require_sharing()?;
        if self.stage.cameras().get(&name).is_none() {
            return Err(Refusal::NoSuchViewpoint(name));
        }
        if self.is_followed_by(&name) {
            return Err(Refusal::Cycle(name));
        }
        if self.lead.as_ref() == Some(&name) {
            self.tell(format!("following {name}"));
        }
        self.wish = Wish::Camera(name);
        Ok(())
    }

    /// Passes over cameras that only follow another, since they show nothing new.
    pub(super) fn step(&mut self, backwards: bool) -> Result<(), Refusal> {
        self.require_sharing()?;
        let cameras = self.stage.cameras().list();
        let sources = cameras.filter(|it| it.lead.is_none() || it.kind == CameraKind::Presentation);
        let mut names: Vec<_> =
            sources.map(|it| it.name).filter(|it| !self.is_followed_by(it)).collect();
        if backwards {
            names.reverse();
        }
        let next = after(&names, |name| self.lead.as_deref() == Some(name));
        self.follow(next.ok_or(Refusal::NoViewpoints)?.to_string())
    }

    pub(super) fn attend(&mut self) {
        self.wish = ATTENDING;
        self.tell("attending: following whoever presents, or else the director".into());
    }

    pub(super) fn mount(&mut self, hold: Hold, name: Option<&str>) -> Result<(), Refusal> {
        let present = self.mounted_on().map(|(body, _)| body);
        let body = match name {
            Some(name) => self.picture.body(name).ok_or_else(|| Refusal::NoSuchObject(name.into())),
            None => {
                let all = Vec::from_iter(self.picture.bodies.iter().filter(|it| !it.is_scenery()));
                after(&all, |it| present == Some(&it.name)).copied().ok_or(Refusal::NoObjects)
            }
        }?;
        let shot = rig::mount(body, rig::size_of(body, &**self.stage.catalogue()), hold);
        self.cut_to(shot);
        self.tell(self.mounting(&self.shown));
        Ok(())
    }

    pub(super) fn fly(&mut self, place: Option<DVec3>) {
        let here = self.shown.viewpoint;
        self.cut_to(Shot::free(Viewpoint { eye: place.unwrap_or(here.eye), ..here }));
        self.tell(self.mounting(&self.shown));
    }

    /// A follower takes off from the view that it had.
    pub(super) fn steer(&mut self, steering: Steering) {
        let shot = rig::steer(&self.shown, steering, &self.picture, &**self.stage.catalogue());
        (self.own, self.wish) = (Some(shot), Wish::Own);
    }

    /// Settles whom it follows, as its wish and the cameras on offer allow.
    pub(super) fn choose_lead(&mut self) {
        let cameras = self.stage.cameras();
        // Two can ask at the same moment, before either has heard of the other.
        let must_give_way = self.cameras_held().any(|camera| cameras.closes_a_ring(camera));
        let is_open = |name: &&str| match self.lead.as_deref() == Some(name) {
            true => !must_give_way,
            false => !self.is_followed_by(name),
        };
        let wanted = match &self.wish {
            _ if !cameras.are_shared() => None,
            Wish::Own => None,
            Wish::Camera(name) => cameras.get(name).map(|camera| camera.name),
            Wish::Any(kinds) => kinds.iter().filter_map(|it| cameras.oldest(*it)).find(is_open),
        };
        let lead = wanted.filter(is_open).map(String::from);
        if let Some(refused) = wanted.filter(|_| lead.is_none()) {
            self.refuse(&Refusal::Cycle(refused.into()));
            self.wish = Wish::Own;
        }
        if lead != self.lead {
            self.notices.extend(lead.as_ref().map(|lead| format!("following {lead}")));
            self.lead = lead;
        }
    }

    pub(super) fn lose_lead(&mut self, camera: &str) {
        if self.lead.take_if(|lead| lead == camera).is_some() {
            self.own = Some(self.shown.clone());
            if self.wish == ATTENDING {
                // The director would take the last view away at once.
                self.wish = Wish::Any(&[CameraKind::Presentation]);
            }
            self.tell(format!("{camera} has gone: keeping its last view"));
        }
    }

    pub(super) fn require_sharing(&self) -> Result<(), Refusal> {
        self.stage.cameras().are_shared().then_some(()).ok_or(Refusal::SharingOff)
    }

    fn is_followed_by(&self, camera: &str) -> bool {
        self.cameras_held()
            .any(|held| camera == held || self.stage.cameras().leads_to(camera, held))
    }

    fn cut_to(&mut self, shot: Shot) {
        self.cuts = self.cuts.wrapping_add(1);
        self.shown = shot.clone();
        (self.own, self.wish) = (Some(shot), Wish::Own);
    }
}

/// The item after the present one. After the last, or with none present, it is the first.
fn after<T>(items: &[T], is_present: impl Fn(&T) -> bool) -> Option<&T> {
    items.iter().skip_while(|item| !is_present(item)).nth(1).or(items.first())
}
