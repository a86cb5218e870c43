//! `muster record` and `muster replay`

use std::{
    cell::Cell,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use clap::Args;
use muster_sdk::{DEFAULT_ADDRESS, ExceptionKind::ConnectionFailed, Role};
use muster_tools::{
    Figure, printable,
    recording::{Ending, Survey, record, replay},
};
use tracing::{info, warn};

use crate::{arena::parse_seconds, demo::Server, on_this_thread, place::Visit, signals};

#[derive(Args)]
pub struct Record {
    /// The MCAP file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Only these object or interaction classes, and their subclasses [default: all but the
    /// management model's]
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    /// Overwrite the file if it exists
    #[arg(long)]
    force: bool,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    #[command(flatten)]
    visit: Visit,
}

#[derive(Args)]
#[command(mut_arg("federation", |it| it.help("The federation, which is created if it does not exist [default: the recorded one]")))]
pub struct Replay {
    /// A file from `muster record`
    file: PathBuf,
    /// How many times as fast as it was recorded
    #[arg(long, value_name = "F", default_value = "1", value_parser = speed)]
    speed: f64,
    /// Begin this far into it, with every object as it was then
    #[arg(long, value_name = "S", default_value = "0", value_parser = position)]
    seek: Duration,
    /// End this far into it
    #[arg(long, value_name = "S", value_parser = position)]
    until: Option<Duration>,
    /// Begin again at the end
    #[arg(long = "loop")]
    loops: bool,
    /// Keep the last state until Ctrl-C
    #[arg(long, conflicts_with = "loops")]
    hold: bool,
    /// Print its length and its counts, and play nothing
    #[arg(long)]
    figures: bool,
    #[command(flatten)]
    visit: Visit,
}

impl Record {
    pub fn run(self) -> Result<()> {
        let (stop, (builder, federation)) =
            (signals::stop_after(self.seconds)?, self.visit.find()?);
        let options =
            record::Options { out: &self.out, overwrites: self.force, classes: &self.classes };
        record::run(builder, &federation, &options, &stop)
    }
}

impl Replay {
    pub fn run(self) -> Result<()> {
        let (survey, file) = (Survey::of(&self.file)?, self.file.display());
        if survey.ending == Ending::CutShort {
            warn!("{file} was not finished, and plays as far as it goes");
        }
        if survey.missed > 0 {
            warn!("{file} has gaps, where its recorder missed {} messages", survey.missed);
        }
        if self.figures {
            let figures = [
                Figure::new("length", survey.length.as_secs_f64(), "s"),
                Figure::new("entries", survey.entries as f64, "count"),
                Figure::new("missed", survey.missed as f64, "count"),
            ];
            figures
                .into_iter()
                .try_for_each(|it| writeln!(io::stdout(), "{}", it.within("recording")))?;
        } else {
            self.play(&survey)?;
        }
        if let Ending::Damaged(why) = survey.ending {
            bail!("{file} is damaged after {:.1?}: {}", survey.length, printable(&why));
        }
        Ok(())
    }

    fn play(&self, survey: &Survey) -> Result<()> {
        let (stop, place) = (signals::stop_after(None)?, &self.visit.place);
        let (mut rti, federation) =
            (place.address.rti(), place.federation.as_ref().unwrap_or(&survey.federation));
        let mut server = None;
        match rti.federations().wait() {
            Err(absent)
                if absent.kind() == ConnectionFailed && place.address.rti == DEFAULT_ADDRESS =>
            {
                let (address, own) = on_this_thread(Server::start(None, false))?;
                writeln!(io::stdout(), "listening grpc {address}")?;
                (rti, server) = (address.into(), Some(own));
            }
            all => {
                let mut members = all?
                    .into_iter()
                    .filter(|it| it.name == *federation)
                    .flat_map(|it| it.federates);
                let is_live = members.any(|it| it.member.role == Role::Participant);
                ensure!(
                    !is_live || place.federation.is_some(),
                    "{federation:?} is running; name another with --federation, or this one to play into it"
                );
            }
        }
        info!(federation, "playing; Ctrl-C ends it");
        let progress = progress(survey.length);
        let Self { speed, seek: from, until, loops, hold: holds, .. } = *self;
        let options = replay::Options {
            path: &self.file,
            speed,
            from,
            until,
            loops,
            holds,
            progress: &progress,
        };
        let played = replay::run(self.visit.builder(rti), federation, survey, &options, &stop);
        if io::stderr().is_terminal() {
            writeln!(io::stderr())?;
        }
        server.map(Server::stop).transpose().and(played)
    }
}

/// One line that is written over in a terminal, and otherwise a line now and then.
fn progress(length: Duration) -> impl Fn(Duration) {
    let (is_terminal, last) =
        (io::stderr().is_terminal(), Cell::new((None::<Instant>, Duration::MAX)));
    let (period, end) = if is_terminal {
        (Duration::from_millis(200), "\r")
    } else {
        (Duration::from_secs(5), "\n")
    };
    move |position| {
        let (shown_at, shown) = last.get();
        if position != shown
            && (position == length || shown_at.is_none_or(|it| it.elapsed() >= period))
        {
            let [done, all] = [position, length].map(|it| it.as_secs_f64());
            let _ = write!(
                io::stderr(),
                "{done:7.1} s of {all:.1} s ({:3.0}%){end}",
                100.0 * done / all.max(1e-9)
            );
            last.set((Some(Instant::now()), position));
        }
    }
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (1e-3..=1e6).contains(it))
        .ok_or("give a number from 0.001 to 1000000")
}

fn position(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or("give a number of seconds")
}
