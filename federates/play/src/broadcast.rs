//! Keeps a game's public view in the federation as a scene, while anyone subscribes to bodies.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use muster_scene::{
    DELAY, Picture, millis,
    model::{
        self, Body, Camera, CameraKind, CameraMount, CameraShot, Scene, Scoreboard, ScoreboardLine,
    },
};
use muster_sdk::{
    Switch,
    ghosts::{Ghosts, Motion, Smoothing},
    prelude::*,
};

use crate::{Result, View, venue::HOST, view::Offer};

/// Viewers draw a longer move between two views as a jump.
const LONGEST_STEP: f32 = 15.0;

pub struct Broadcast<'a> {
    federate: &'a mut Federate<Scene>,
    is_watched: bool,
    bodies: Ghosts<Body>,
    keys: HashMap<String, Object<Body>>,
    cameras: HashMap<String, (Object<Camera>, Offer)>,
    board: Option<(Object<Scoreboard>, Scoreboard)>,
    effects: HashSet<u64>,
}

impl<'a> Broadcast<'a> {
    pub fn new(federate: &'a mut Federate<Scene>) -> Result<Self> {
        federate.set_switch(Switch::ObjectClassRelevanceAdvisory, true).wait()?;
        federate.publish(Body::ALL).wait()?;
        federate.publish(Camera::ALL).wait()?;
        federate.publish(Scoreboard::ALL).wait()?;
        federate.publish_interaction(model::Effect::CLASS).wait()?;
        let (bodies, (keys, cameras, board, effects)) =
            (Ghosts::moving(Smoothing::interpolated(DELAY)), Default::default());
        Ok(Self { federate, is_watched: false, bodies, keys, cameras, board, effects })
    }

    pub fn step(&mut self, view: impl FnOnce() -> View) -> Result {
        let (events, body) =
            (self.federate.poll(), self.federate.model().find_object_class("HLAobjectRoot.Body")?);
        for event in &events {
            match event {
                Event::RegistrationWanted { class, wanted, .. } if *class == body => {
                    self.is_watched = *wanted
                }
                Event::ConnectionLost { reason, .. } => return Err(reason.clone().into()),
                _ => {}
            }
        }
        if self.is_watched {
            let View { picture, cameras, .. } = view();
            self.bodies.apply(&events, picture.time);
            self.show_bodies(&picture)?;
            self.show_cameras(cameras, picture.time)?;
            self.show_effects(&picture);
            self.show_score(picture)?;
        }
        Ok(())
    }

    pub fn end(mut self) -> Result {
        self.show_bodies(&Picture::default())?;
        self.show_cameras(Vec::new(), Duration::ZERO)?;
        self.show_score(Picture::default())
    }

    fn show_bodies(&mut self, picture: &Picture) -> Result {
        let shown = HashSet::<&String>::from_iter(picture.bodies.iter().map(|it| &it.name));
        for (key, object) in self.keys.extract_if(|key, _| !shown.contains(key)) {
            self.bodies.delete(self.federate, object);
            self.federate.release_name(key);
        }
        for body in &picture.bodies {
            if !self.keys.contains_key(&body.name) {
                self.federate.reserve_name(&body.name);
                let named = Registration::new().named(&body.name);
                let object =
                    self.bodies.spawn_with(self.federate, Body::default(), named).wait()?;
                self.keys.insert(body.name.clone(), object);
            }
            let Some(ghost) = self.bodies.mine(self.keys[&body.name]) else { continue };
            (ghost.model, ghost.label) = (body.model.clone(), body.label.clone());
            ghost.tint = body.tint.unwrap_or_default();
            let (position, velocity, orientation) =
                (body.position.as_vec3(), body.velocity, body.orientation);
            let motion = Motion { position, velocity, orientation, ..Motion::default() };
            match ghost.predicted(picture.time).position.distance(position) > LONGEST_STEP {
                true => ghost.teleport(motion, picture.time),
                false => ghost.set_motion(motion, picture.time),
            }
        }
        Ok(self.bodies.send(self.federate)?)
    }

    fn show_cameras(&mut self, offers: Vec<Offer>, now: Duration) -> Result {
        for (_, (object, _)) in
            self.cameras.extract_if(|name, _| offers.iter().all(|it| it.name != *name))
        {
            self.federate.delete(object);
        }
        for offer in offers {
            let object = match self.cameras.get(&offer.name) {
                Some((_, sent)) if *sent == offer => continue,
                Some(&(object, _)) => {
                    self.federate.update(object, camera(&offer, now)).wait().map(|()| object)
                }
                None => self.federate.register(camera(&offer, now)).wait(),
            };
            self.cameras.insert(offer.name.clone(), (object?, offer));
        }
        Ok(())
    }

    fn show_effects(&mut self, picture: &Picture) {
        for effect in picture.effects.iter().filter(|it| !self.effects.contains(&it.id)) {
            let (time, position) =
                (millis(picture.time.saturating_sub(effect.age)), effect.position.as_vec3().into());
            self.federate.send(model::Effect {
                kind: effect.kind,
                time,
                position,
                size: effect.size,
                ..Default::default()
            });
        }
        self.effects = picture.effects.iter().map(|it| it.id).collect();
    }

    fn show_score(&mut self, picture: Picture) -> Result {
        let board = picture.scoreboard.map(|it| Scoreboard {
            headline: it.headline,
            lines: it
                .lines
                .into_iter()
                .map(|it| ScoreboardLine { label: it.label, points: it.points })
                .collect(),
        });
        self.board = match (self.board.take(), board) {
            (None, Some(board)) => Some((self.federate.register(board.clone()).wait()?, board)),
            (Some((object, sent)), Some(board)) => {
                if sent != board {
                    self.federate.update(object, board.clone());
                }
                Some((object, board))
            }
            (Some((object, _)), None) => self.federate.delete(object).wait().map(|()| None)?,
            (None, None) => None,
        };
        Ok(())
    }
}

fn camera(offer: &Offer, now: Duration) -> Camera {
    let shot = CameraShot {
        time: millis(now),
        eye: offer.eye.as_dvec3().into(),
        orientation: offer.turn.into(),
        field_of_view: muster_scene::Viewpoint::FIELD_OF_VIEW,
        cuts: 0,
        mount: if offer.shape.is_some() { CameraMount::Riding } else { CameraMount::Free },
        body: offer.shape.clone().unwrap_or_default(),
        offset: offer.eye.into(),
        turn: offer.turn.into(),
    };
    Camera {
        name: offer.name.clone(),
        kind: CameraKind::Player,
        operator: HOST.into(),
        shot,
        ..Camera::default()
    }
}
