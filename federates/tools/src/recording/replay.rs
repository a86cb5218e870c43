//! `muster replay`

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use muster_scene::millis;
use muster_sdk::{AttributeValues, Builder, WorldClock, prelude::*};
use serde_json::{Value as Json, json};

use super::{
    Survey,
    puppet::Puppet,
    reader::{Item, Reader},
};
use crate::Stop;

const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub struct Options<'a> {
    pub path: &'a Path,
    pub speed: f64,
    /// Into the recording.
    pub from: Duration,
    pub until: Option<Duration>,
    pub loops: bool,
    /// Keeps the last state until it is stopped.
    pub holds: bool,
    /// Is told how far into the recording it is.
    pub progress: &'a dyn Fn(Duration),
}

struct Player<'a> {
    puppet: Puppet,
    survey: &'a Survey,
    options: &'a Options<'a>,
    stop: Stop<'a>,
    /// Present if the model has the scene, whose viewers need to know the recording's time.
    clock: Option<WorldClock>,
    playback: Option<ObjectHandle>,
}

pub fn run(
    builder: Builder,
    federation: &str,
    survey: &Survey,
    options: &Options<'_>,
    stop: Stop<'_>,
) -> Result<()> {
    let end = options.until.unwrap_or(Duration::MAX).min(survey.length);
    ensure!(
        options.from <= end,
        "there is nothing to play from {:?}: it ends at {end:.1?}",
        options.from
    );
    let builder = builder.federate_type("replay").without_datagrams().time_type(survey.time_type);
    let federate =
        builder.modules([survey.model.clone()]).awaits_start().join(federation).wait()?;
    let model = federate.model();
    let has_scene = model
        .find_object_class("Playback")
        .is_ok_and(|it| model.find_attribute(it, "Pace").is_ok());
    let clock = has_scene.then(|| federate.world_clock().wait()).transpose()?;
    let mut start = federate.start();
    let mut player =
        Player { puppet: Puppet::new(federate), survey, options, stop, clock, playback: None };
    while start.try_take().transpose()?.is_none() && !stop() {
        player.puppet.idle(Duration::from_millis(1))?;
    }

    player.play_to(end)?;
    while options.loops && !stop() {
        player.puppet.idle(LONGEST_WAIT)?;
        player.puppet.clear()?;
        player.play_to(end)?;
    }
    if options.holds && player.clock.is_some() {
        player.show("Pause", &json!({ "Time": player.scene_time(end) }), None)?;
    }
    while options.holds && !stop() {
        player.puppet.idle(LONGEST_WAIT)?;
    }
    player.puppet.resign()
}

impl Player<'_> {
    fn play_to(&mut self, end: Duration) -> Result<()> {
        let (mut reader, from, mut begun) =
            (Reader::open(self.options.path)?, self.options.from, None);
        while let Ok(item) = reader.next()
            && !(self.stop)()
        {
            let Item::Entry(time, entry) = item else { continue };
            match Duration::from_nanos(time.saturating_sub(self.survey.start)) {
                time if time > end => break,
                time if time < from => self.puppet.skip(entry),
                time => {
                    self.wait_for(time, &mut begun)?;
                    self.puppet.play(entry)?;
                }
            }
        }
        self.wait_for(end, &mut begun)?;
        self.puppet.register_the_rest()
    }

    /// `begun` is when this pass came to where it was to begin.
    fn wait_for(&mut self, time: Duration, begun: &mut Option<Instant>) -> Result<()> {
        let Options { from, speed, progress, .. } = *self.options;
        let begun = match *begun {
            Some(begun) => begun,
            None => *begun.insert(self.begin()?),
        };
        loop {
            let position = (from.as_secs_f64() + begun.elapsed().as_secs_f64() * speed)
                .min(time.as_secs_f64());
            progress(Duration::from_secs_f64(position));
            let wait = ((time.as_secs_f64() - position) / speed).min(LONGEST_WAIT.as_secs_f64());
            // Less than this only parts an object from its first values.
            if wait < 0.002 || (self.stop)() {
                return self.puppet.idle(Duration::ZERO);
            }
            self.puppet.register_the_rest()?;
            self.puppet.idle(Duration::from_secs_f64(wait))?;
        }
    }

    fn begin(&mut self) -> Result<Instant> {
        let begun = Instant::now();
        if let Some(clock) = &self.clock {
            let (time, since) = (self.scene_time(self.options.from), millis(clock.now()));
            let pace =
                json!({ "Pace": { "Time": time, "Since": since, "Speed": self.options.speed } });
            self.playback = Some(self.show("Playback", &pace, self.playback)?);
        }
        self.puppet.register_the_rest()?;
        Ok(begun)
    }

    fn scene_time(&self, position: Duration) -> u64 {
        millis(
            self.survey.world_start.unwrap_or(Duration::from_nanos(self.survey.start)) + position,
        )
    }

    /// Registers or updates an object of the scene's.
    fn show(
        &mut self,
        class: &str,
        values: &Json,
        known: Option<ObjectHandle>,
    ) -> Result<ObjectHandle> {
        let federate = &mut self.puppet.federate;
        let class = federate.model().find_object_class(class)?;
        let values = AttributeValues::from_json(federate.model(), class, values)?;
        federate.publish(class).wait()?;
        Ok(match known {
            Some(object) => federate.update(object, values).wait().map(|()| object),
            None => federate.register(class, values).wait(),
        }?)
    }
}
