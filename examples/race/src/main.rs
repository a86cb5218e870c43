//! A race of 16 ghosts, through a dedicated RTI or from peer to peer.

mod car;
mod drawing;
mod driver;
mod standings;
mod steward;
mod track;

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use muster_play::{Controls, Figures, Game, Options, Result, Venue, View};
use muster_sdk::{
    Traffic,
    fom::{
        Source,
        typed::{CompiledModel, Encoded},
    },
    ghosts::RemoteCall,
};

use self::{driver::Driver, steward::Steward};

muster_sdk::model!("race.toml");

impl RemoteCall for Enter {
    type Target = Race;
    type Reply = Entered;
}

const FEDERATION: &str = "race";
const SEATS: usize = 16;

/// A race of 16 ghosts, through a dedicated RTI or from peer to peer
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Of each heat
    #[arg(long, conflicts_with = "join", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=99))]
    laps: u32,
    /// Sends everything through the RTI, as a host with --rti does
    #[arg(long, conflicts_with = "join")]
    relay: bool,
}

struct Meeting {
    steward: Option<Steward>,
    /// The seat's comes first.
    drivers: Vec<Driver>,
    /// How far ghosts were drawn from their cars. Present if the meeting ends after one heat.
    errors: Option<Vec<f32>>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    muster_play::finish(&arguments.options, play(&arguments))
}

fn play(Arguments { options, laps, relay }: &Arguments) -> Result<Figures> {
    let mut modules = Racing::sources();
    if !*relay && options.rti.is_none() {
        modules.push(Source::new("peers.toml", include_str!("../peers.toml")));
    }
    let (names, venue) = (options.players(SEATS)?, Venue::open(options, FEDERATION, modules)?);
    let steward =
        options.is_host().then(|| Steward::join(venue.builder("steward"), *laps, names.len()));
    let mut meeting = Meeting {
        steward: steward.transpose()?,
        drivers: Vec::new(),
        errors: options.only_measures().then(Vec::new),
    };
    let joins = Vec::from_iter(names.iter().map(|it| {
        venue.builder(it).direct_paths(SEATS as u8 - 1).model::<Racing>().join(FEDERATION)
    }));
    for (index, join) in joins.into_iter().enumerate() {
        meeting.drivers.push(Driver::new(
            join.wait()?,
            options.seed.wrapping_mul(100).wrapping_add(index as u64),
        ));
    }
    venue.run(&mut meeting)?;
    meeting.figures()
}

impl Game for Meeting {
    fn step(&mut self, now: Duration, mut person: Option<Controls>) -> Result {
        self.steward.iter_mut().try_for_each(|it| it.step(now))?;
        self.drivers.iter_mut().try_for_each(|it| it.step(now, person.take()))?;
        if let Some(errors) = &mut self.errors {
            for (driver, watcher) in self.drivers.iter().zip(self.drivers.iter().cycle().skip(1)) {
                let ghost =
                    watcher.cars.iter().find(|it| !it.is_mine() && it.driver == driver.name());
                let place = driver.racing(now).map(|it| it.body.position);
                errors.extend(
                    ghost
                        .zip(place)
                        .map(|(ghost, place)| ghost.drawn(now).position.distance(place)),
                );
            }
        }
        Ok(())
    }

    fn show(&self, view: &mut View) {
        drawing::draw(view, &self.drivers[0]);
    }

    fn is_over(&self) -> bool {
        self.errors.is_some() && self.drivers.iter().all(|it| it.tally.results > 0)
    }
}

impl Meeting {
    fn figures(&self) -> Result<Figures> {
        let (mut figures, tallies) =
            (Figures::default(), || self.drivers.iter().map(|it| &it.tally));
        let traffic = |count: fn(Traffic) -> u64| {
            self.drivers.iter().map(|it| count(it.federate.traffic())).sum::<u64>() as f64
        };
        let (bytes, direct) = (traffic(|it| it.sent_bytes), traffic(|it| it.direct_sent));
        let copies = (direct + traffic(|it| it.relayed_sent)).max(1.0);
        let seconds = tallies().map(|it| it.time_on_track.as_secs_f64()).sum::<f64>().max(1.0);
        figures.count("race.cars", self.drivers.len());
        figures.count("race.laps", tallies().map(|it| it.laps).sum());
        figures.add("race.state_bytes", CarState::default().to_bytes()?.len() as f64, "B");
        figures.add("race.bytes_per_update", bytes / copies, "B");
        figures.add(
            "race.updates_per_car",
            tallies().map(|it| it.updates).sum::<usize>() as f64 / seconds,
            "1/s",
        );
        figures.add("race.sent_per_car", bytes / seconds, "B/s");
        figures.add("race.direct_percent", 100.0 * direct / copies, "%");
        let errors = self.errors.as_deref().unwrap_or_default();
        figures.mean("race.prediction_error", errors, "m");
        figures.quantile("race.prediction_error_p99", errors, 0.99, "m");
        figures.count("race.standings_compared", tallies().map(|it| it.results).sum());
        figures.count("race.standings_disagreements", tallies().map(|it| it.disagreements).sum());
        Ok(figures)
    }
}

#[cfg(test)]
mod tests {
    use muster_sdk::Rti;

    use super::*;

    fn race(place: &str) -> Figures {
        let line =
            format!("- --headless --figures --laps 1 --bots 3 --net delay=30ms,loss=5% {place}");
        let figures = play(&Arguments::parse_from(line.split(' '))).unwrap();
        let counts = [
            "race.laps",
            "race.standings_compared",
            "race.standings_disagreements",
            "race.state_bytes",
        ];
        assert_eq!(counts.map(|it| figures[it]), [4.0, 4.0, 0.0, 12.0], "{figures}");
        // A ghost that stood where it was last reported would be several metres behind.
        assert!(figures["race.prediction_error"] < 1.5, "{figures}");
        figures
    }

    #[test]
    fn peers_send_to_each_other_and_agree_on_the_standings() {
        assert!(race("--listen 127.0.0.1:0")["race.direct_percent"] > 10.0);
    }

    #[test]
    fn a_dedicated_rti_relays_everything() {
        let server = Rti::embedded().listen("127.0.0.1:0").wait().unwrap();
        assert_eq!(race(&format!("--rti {}", server.address()))["race.direct_percent"], 0.0);
    }
}
