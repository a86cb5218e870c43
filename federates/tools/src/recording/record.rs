//! `muster record`

use std::{
    fs::File,
    path::Path,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, ensure};
use muster_sdk::{Builder, TimeType};
use tracing::{info, warn};

use super::writer::Writer;
use crate::{
    Stop,
    tap::{Entry, Tap},
};

/// With the wait for traffic, well under the second that a killed recorder may lose.
const FLUSH_PERIOD: Duration = Duration::from_millis(400);
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub struct Options<'a> {
    pub out: &'a Path,
    pub overwrites: bool,
    /// None means all.
    pub classes: &'a [String],
}

struct Recorder {
    tap: Tap,
    writer: Writer,
    /// The same moment by both clocks. Only the first never steps.
    begun: (Instant, Duration),
    entries: u64,
    missed: u64,
}

pub fn run(
    builder: Builder,
    federation: &str,
    options: &Options<'_>,
    stop: Stop<'_>,
) -> Result<()> {
    let (out, shown) = (options.out, options.out.display());
    ensure!(options.overwrites || !out.exists(), "{shown} exists; give another name, or --force");
    let tap = Tap::open(builder.federate_type("recorder"), federation, options.classes)?;
    let unwritten = || format!("cannot write {shown}");
    let file = if options.overwrites { File::create(out) } else { File::create_new(out) };
    let writer = Writer::new(file.with_context(unwritten)?).with_context(unwritten)?;
    let begun = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed()?);
    let mut recorder = Recorder { tap, writer, begun, entries: 0, missed: 0 };

    let outcome = recorder.record(federation, stop);
    let Recorder { mut tap, writer, entries, missed, .. } = recorder;
    drop(tap.federate.resign().wait());
    match outcome {
        Ok(_) => writer.finish().with_context(unwritten)?,
        Err(_) => writer.abandon(),
    }
    let lost = outcome.with_context(unwritten)?;
    info!(entries, missed, seconds = begun.0.elapsed().as_secs(), "recorded");
    lost.map_or(Ok(()), |why| {
        Err(why).context(format!("{shown} is whole up to here, where the recording broke off"))
    })
}

impl Recorder {
    /// It fails if the file cannot be written, and returns the reason if the RTI is lost.
    fn record(
        &mut self,
        federation: &str,
        stop: Stop<'_>,
    ) -> Result<Option<muster_sdk::Exception>> {
        self.writer.note("federation", federation)?;
        let is_integer = self.tap.federate.time_type() == TimeType::Integer;
        self.writer.note("time_type", if is_integer { "integer64" } else { "float64" })?;
        self.writer.note("start", self.begun.1.as_nanos())?;
        self.writer.attach(self.tap.federate.model(), self.now())?;
        self.writer.flush()?;
        info!(federation, "recording; Ctrl-C ends it");

        let (mut clock, mut entries) = (self.tap.federate.world_clock(), Vec::new());
        let (mut flushed, mut told_missed) = (Instant::now(), 0);
        loop {
            let is_last = stop();
            if is_last {
                drop(self.tap.federate.flush().wait());
            }
            let lost = self
                .tap
                .poll(if is_last { Duration::ZERO } else { LONGEST_WAIT }, &mut entries)
                .err();
            entries.drain(..).try_for_each(|entry| self.write(&entry))?;
            if let Some(Ok(clock)) = clock.try_take() {
                self.writer.note(
                    "world_start",
                    clock.now().saturating_sub(self.begun.0.elapsed()).as_nanos(),
                )?;
            }
            let is_over = is_last || lost.is_some();
            if is_over || flushed.elapsed() >= FLUSH_PERIOD {
                self.writer.flush()?;
                flushed = Instant::now();
                if self.missed > told_missed {
                    warn!(
                        missed = self.missed - told_missed,
                        "the recorder has fallen behind, and the file marks the gap"
                    );
                    told_missed = self.missed;
                }
            }
            if is_over {
                self.writer.note("end", self.now())?;
                return Ok(lost);
            }
        }
    }

    fn write(&mut self, entry: &Entry) -> Result<()> {
        match entry {
            Entry::Gap { updates, interactions } => self.missed += updates + interactions,
            Entry::ModelExtended {} => {
                warn!(
                    "the model has grown, and the first messages of its new classes can be missing"
                );
                self.writer.attach(self.tap.federate.model(), self.now())?;
            }
            _ => {}
        }
        self.entries += 1;
        self.writer.write(entry, self.now())
    }

    fn now(&self) -> u64 {
        (self.begun.1 + self.begun.0.elapsed()).as_nanos() as u64
    }
}
