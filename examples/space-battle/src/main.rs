//! A space battle in which a ship hears only of the rockets that could hit it.

mod drawing;
mod measuring;
mod pilot;
mod reach;
mod referee;
mod sky;

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use muster_play::{Controls, Figures, Game, Options, Result, Venue, View};
use muster_sdk::fom::typed::CompiledModel;

use self::{
    pilot::Pilot,
    referee::{Filter, Referee},
};

muster_sdk::model!("battle.toml");
muster_sdk::moving!(Ship.course: position, velocity, orientation);

const FEDERATION: &str = "space-battle";
const SEATS: usize = 50;

/// A space battle in which a ship hears only of the rockets that could hit it
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Who is told of rockets and hits
    #[arg(long, conflicts_with = "join", value_enum, default_value = "top-up")]
    filter: Filter,
    /// Also shows the rockets that you are not told of, in grey
    #[arg(long)]
    debug: bool,
}

struct Match {
    referee: Option<Referee>,
    /// The seat's comes first.
    pilots: Vec<Pilot>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    muster_play::finish(&arguments.options, play(&arguments))
}

fn play(Arguments { options, filter, debug }: &Arguments) -> Result<Figures> {
    let names = options.players(SEATS)?;
    if options.only_measures() && options.is_host() {
        if options.rti.is_some() || options.net.is_some() {
            eprintln!("a run for figures has RTIs of its own, so --rti and --net do not apply");
        }
        return measuring::compare(
            &names,
            options.seed,
            options.seconds.unwrap_or(Duration::from_secs(300)),
        );
    }
    let venue = Venue::open(
        &options.measuring_for(Duration::from_secs(30)),
        FEDERATION,
        Battle::sources(),
    )?;
    let referee = options.is_host().then(|| Referee::join(venue.builder("referee"), *filter));
    let mut game = Match { referee: referee.transpose()?, pilots: Vec::new() };
    for (index, name) in names.iter().enumerate() {
        game.pilots.push(Pilot::join(venue.builder(name), options.seed, *debug && index == 0)?);
    }
    venue.run(&mut game)?;
    let mut figures = Figures::default();
    figures.count("battle.rockets_heard_of", game.pilots.iter().map(|it| it.tally.fires).sum());
    figures.count(
        "battle.unannounced_hits",
        game.pilots.iter().map(|it| it.tally.unannounced_hits).sum(),
    );
    Ok(figures)
}

impl Game for Match {
    fn step(&mut self, now: Duration, mut person: Option<Controls>) -> Result {
        self.pilots.iter_mut().try_for_each(|it| it.step(now, person.take()))?;
        self.referee.iter_mut().try_for_each(|it| it.step(now))
    }

    fn show(&self, view: &mut View) {
        match &self.referee {
            Some(referee) if view.is_public() => drawing::for_the_audience(view, referee),
            _ => drawing::for_a_pilot(view, &self.pilots[0]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filtering_saves_what_the_report_saved_and_no_hit_comes_unannounced() {
        let figures = play(&Arguments::parse_from(
            "- --headless --figures --seconds 30 --bots 39".split(' '),
        ))
        .unwrap();
        for (name, least) in [("fire", 72.5), ("hit", 84.2), ("all", 39.3)] {
            assert!(figures[&*format!("battle.{name}_saved_percent")] >= least, "{figures}");
        }
        assert!(figures["battle.hits"] > 10.0, "{figures}");
        assert_eq!(figures["battle.unannounced_hits"], 0.0);
        let rates =
            ["battle.rate", "battle.top_up.rate", "battle.ceiling", "battle.unfiltered.rate"];
        assert!(rates.map(|it| figures[it]).is_sorted_by(|a, b| a < b), "{figures}");
    }
}
