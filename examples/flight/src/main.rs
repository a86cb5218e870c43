//! A flight shooter in a closed station, with swept collisions.

mod craft;
mod drawing;
mod level;
mod marshal;
mod pilot;
mod sweep;

use std::{collections::BTreeSet, fs, path::PathBuf, process::ExitCode, time::Duration};

use clap::Parser;
use muster_play::{Controls, Figures, Game, Options, Result, Venue, View};
use muster_sdk::{Traffic, fom::typed::CompiledModel};

use self::{
    level::Level,
    marshal::{Marshal, Rules},
    pilot::{Pilot, Tally},
};

muster_sdk::model!("flight.toml");
muster_sdk::moving!(Craft.course: position, velocity, orientation, spin);

const FEDERATION: &str = "flight";
const SEATS: usize = 8;
const LEVELS: [&str; 2] =
    [include_str!("../levels/hangar.toml"), include_str!("../levels/reactor.toml")];

/// A flight shooter in a closed station, with swept collisions
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// A level to play in place of the two that are built in. Give it again for more
    #[arg(long, conflicts_with = "join", value_name = "FILE")]
    level: Vec<PathBuf>,
    /// So many frags win a round
    #[arg(long, conflicts_with = "join", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    frags: u32,
    /// The most seconds that a round takes [default: 180, or 20 in a run for figures]
    #[arg(long, conflicts_with = "join", value_name = "S", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    round: Option<u64>,
}

struct Sortie {
    marshal: Option<Marshal>,
    /// The seat's comes first.
    pilots: Vec<Pilot>,
    /// It ends when the marshal calls this round.
    last_call: Option<u32>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    muster_play::finish(&arguments.options, play(&arguments))
}

fn play(Arguments { options, level, frags, round }: &Arguments) -> Result<Figures> {
    let read = |path: &PathBuf| {
        let text = fs::read_to_string(path).map_err(|why| why.to_string());
        text.and_then(|it| Level::parse(&it).map(|_| it))
            .map_err(|why| format!("{}: {why}", path.display()))
    };
    let levels = match level.is_empty() {
        true => LEVELS.map(String::from).into(),
        false => level.iter().map(read).collect::<std::result::Result<_, _>>()?,
    };
    let (length, interval) = if options.only_measures() { (20, 2) } else { (180, 10) };
    let rules = Rules {
        levels,
        frags: *frags,
        length: Duration::from_secs(round.unwrap_or(length)),
        interval: Duration::from_secs(interval),
    };
    let (names, venue) =
        (options.players(SEATS)?, Venue::open(options, FEDERATION, Flight::sources())?);
    let marshal =
        options.is_host().then(|| Marshal::join(venue.builder("marshal"), rules)).transpose()?;
    let last_call = (options.only_measures() && options.seconds.is_none()).then_some(3);
    let mut sortie = Sortie { marshal, pilots: Vec::new(), last_call };
    for (index, name) in names.iter().enumerate() {
        let seed = options.seed.wrapping_mul(100).wrapping_add(index as u64);
        // Two of the bots ram, so that craft do collide.
        sortie.pilots.push(Pilot::join(venue.builder(name), seed, index % 4 == 3)?);
    }
    let begun = venue.now();
    venue.run(&mut sortie)?;
    Ok(sortie.figures(venue.now() - begun))
}

impl Game for Sortie {
    fn step(&mut self, now: Duration, mut person: Option<Controls>) -> Result {
        self.marshal.iter_mut().try_for_each(|it| it.step(now))?;
        self.pilots.iter_mut().try_for_each(|it| it.step(now, person.take()))
    }

    fn show(&self, view: &mut View) {
        drawing::draw(view, &self.pilots[0]);
    }

    fn is_over(&self) -> bool {
        self.last_call.is_some_and(|round| {
            self.pilots.iter().all(|it| it.contest().is_some_and(|it| it.round.number >= round))
        })
    }
}

impl Sortie {
    fn figures(&self, length: Duration) -> Figures {
        let (mut figures, tallies) =
            (Figures::default(), || self.pilots.iter().map(|it| &it.tally));
        let sum = |count: fn(&Tally) -> usize| tallies().map(count).sum::<usize>();
        let collisions = sum(|it| it.collisions.len());
        figures.count("flight.rounds", tallies().map(|it| it.rounds).min().unwrap_or(0));
        figures.count("flight.bullets", sum(|it| it.bullets));
        figures.count("flight.frags", sum(|it| it.times_shot));
        figures.count("flight.bounces", sum(|it| it.bounces));
        figures.count("flight.crashes", sum(|it| it.crashes));
        figures.count("flight.wall_penetrations", sum(|it| it.penetrations));
        figures.count("flight.collisions", collisions);
        figures.count(
            "flight.duplicate_collisions",
            collisions - BTreeSet::from_iter(tallies().flat_map(|it| &it.collisions)).len(),
        );
        let aloft = tallies().map(|it| it.time_aloft.as_secs_f64()).sum::<f64>();
        figures.add(
            "flight.positions_per_craft",
            sum(|it| it.positions) as f64 / aloft.max(1.0),
            "1/s",
        );
        let each = |count: fn(Traffic) -> u64| {
            self.pilots.iter().map(|it| count(it.federate.traffic())).sum::<u64>() as f64
                / self.pilots.len() as f64
                / length.as_secs_f64()
        };
        figures.add("flight.sent_per_player", each(|it| it.sent_bytes), "B/s");
        figures.add("flight.received_per_player", each(|it| it.received_bytes), "B/s");
        figures
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_craft_fight_on_both_levels_and_none_enters_a_wall() {
        let line = "- --headless --figures --round 6 --listen 127.0.0.1:0";
        let figures = play(&Arguments::parse_from(line.split(' '))).unwrap();
        assert_eq!(
            ["flight.rounds", "flight.wall_penetrations", "flight.duplicate_collisions"]
                .map(|it| figures[it]),
            [2.0, 0.0, 0.0]
        );
        assert!(
            figures["flight.bullets"] > 0.0
                && figures["flight.frags"] + figures["flight.collisions"] > 0.0,
            "{figures}"
        );
        assert!(figures["flight.positions_per_craft"] < 5.5, "{figures}");
    }

    /// It goes on until craft have collided often enough.
    struct Derby(Sortie);

    impl Game for Derby {
        fn step(&mut self, now: Duration, person: Option<Controls>) -> Result {
            self.0.step(now, person)
        }

        fn show(&self, _: &mut View) {}

        fn is_over(&self) -> bool {
            self.0.pilots.iter().map(|it| it.tally.collisions.len()).sum::<usize>() >= 6
        }
    }

    #[test]
    fn when_all_ram_each_collision_is_found_once() {
        let options =
            Options::parse_from("- --headless --seconds 120 --listen 127.0.0.1:0".split(' '));
        let venue = Venue::open(&options, FEDERATION, Flight::sources()).unwrap();
        let levels =
            vec!["format = 1\nname = 'Box'\nsize = [40, 30, 40]\ncolour = [9, 9, 9]".into()];
        let (length, interval) = (Duration::from_secs(120), Duration::ZERO);
        let marshal =
            Marshal::join(venue.builder("marshal"), Rules { levels, frags: 1, length, interval });
        let pilots =
            (0..8).map(|it| Pilot::join(venue.builder(&format!("p{it}")), it, true).unwrap());
        let mut derby =
            Derby(Sortie { marshal: marshal.ok(), pilots: pilots.collect(), last_call: None });
        venue.run(&mut derby).unwrap();
        let figures = derby.0.figures(length);
        assert!(derby.is_over() && figures["flight.duplicate_collisions"] == 0.0, "{figures}");
    }
}
