//! The effects that a stage has heard of, until they are over.

use std::{
    collections::VecDeque,
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use muster_sdk::{FederateHandle, prelude::*};

use crate::{
    Effect, EffectKind,
    glam::Vec3,
    millis,
    model::{self, Scene, SceneInteraction},
    picture::tint,
};

/// Past this many, the oldest makes room.
const MOST_EFFECTS: usize = 4096;
/// An effect that is to begin later than this says nothing of when it happened.
const LONGEST_LEAD: Duration = Duration::from_secs(10);
const LARGEST_SIZE: f32 = 1000.0;

#[derive(Default)]
pub struct Effects {
    /// Each with the time at which it begins.
    known: VecDeque<(Duration, Effect)>,
    ignored: Option<FederateHandle>,
}

impl Effects {
    pub fn clear(&mut self) {
        self.known.clear();
    }

    pub fn ignore(&mut self, producer: FederateHandle) {
        self.ignored = Some(producer);
    }

    pub fn add(&mut self, start: Duration, effect: Effect) {
        if self.known.len() == MOST_EFFECTS {
            self.known.pop_front();
        }
        self.known.push_back((start, effect));
    }

    /// `time` is the picture's.
    pub fn apply(&mut self, events: &[Event<Scene>], time: Duration) {
        self.known.retain(|(start, effect)| time.saturating_sub(*start) < effect.lifetime());
        for event in events {
            if let Event::Received { interaction: SceneInteraction::Effect(sent), producer, .. } =
                event
                && self.ignored != Some(*producer)
                && let Some(effect) = read(sent, time)
            {
                let stated = Duration::from_millis(sent.time);
                let is_told = sent.time != 0 && stated.saturating_sub(time) < LONGEST_LEAD;
                let start = if is_told { stated } else { time };
                self.add(start, effect);
            }
        }
    }

    pub fn live(&self, time: Duration) -> Vec<Effect> {
        let aged = |(start, effect): &(Duration, Effect)| {
            let age = time.checked_sub(*start).filter(|age| *age < effect.lifetime())?;
            Some(Effect { age, ..*effect })
        };
        self.known.iter().filter_map(aged).collect()
    }
}

fn read(sent: &model::Effect, arrival: Duration) -> Option<Effect> {
    let place = |it| Some(Vec3::from_array(it)).filter(|it| it.is_finite()).map(|it| it.as_dvec3());
    let time = if sent.time == 0 { millis(arrival) } else { sent.time };
    let mut id = DefaultHasher::new();
    (u8::from(sent.kind), time, [sent.position, sent.end].map(|it| it.map(f32::to_bits)))
        .hash(&mut id);
    let mut effect = Effect::new(id.finish(), sent.kind, place(sent.position)?);
    effect.tint = tint(sent.tint);
    if sent.size > 0.0 {
        effect.size = sent.size.min(LARGEST_SIZE);
    }
    match sent.kind {
        EffectKind::Unlisted(_) => None,
        EffectKind::Tracer if sent.speed.is_finite() => {
            Some(Effect { end: place(sent.end)?, speed: sent.speed.max(0.0), ..effect })
        }
        _ => Some(effect),
    }
}
