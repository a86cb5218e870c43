//! Tennis in a corridor, with a ball that is handed to the player it approaches.

mod corridor;
mod drawing;
mod player;

use std::{process::ExitCode, time::Duration};

use clap::Parser;
use muster_play::{Controls, Figures, Game, Options, Result, Venue, View};
use muster_sdk::{
    fom::{Source, typed::CompiledModel},
    netcode::conditions::Conditions,
};

use self::player::Player;

muster_sdk::model!("tong.toml");
muster_sdk::moving!(Ball.location: position, velocity);
muster_sdk::moving!(Racquet.location: position, velocity);

const FEDERATION: &str = "tong";
/// Each way between the players has two hops, so this makes a round trip of 200 ms.
const HOP: Duration = Duration::from_millis(50);
/// A run for figures ends when the ball has come to the far player so often.
const ARRIVALS: usize = 8;

/// Tennis in a corridor, with a ball that is handed to the player it approaches
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// The host keeps the ball, and so decides both players' hits
    #[arg(long)]
    no_handover: bool,
    /// Creates the federation from report/tong.fed and report/types.toml
    #[arg(long, conflicts_with = "join")]
    fed: bool,
}

/// A run for figures has one with handovers, and one without.
struct Courts {
    all: Vec<Court>,
    ends_after: Option<usize>,
}

struct Court {
    players: Vec<Player>,
    /// How far the far player saw the ball from where it was, each time that it came to its racquet.
    errors: Vec<f32>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    muster_play::finish(&arguments.options, play(&arguments, ARRIVALS))
}

fn report_modules() -> Vec<Source> {
    vec![
        Source::new("tong.fed", include_str!("../report/tong.fed")),
        Source::new("types.toml", include_str!("../report/types.toml")),
    ]
}

fn play(Arguments { options, no_handover, fed }: &Arguments, arrivals: usize) -> Result<Figures> {
    let names = options.players(if options.is_host() { 2 } else { 1 })?;
    if names[0] == "ball" {
        return Err("the ball's camera has that name".into());
    }
    let compares = options.only_measures() && names.len() == 2;
    let options =
        &if compares { options.clone() } else { options.measuring_for(Duration::from_secs(30)) };
    let venue =
        Venue::open(options, FEDERATION, if *fed { report_modules() } else { Tong::sources() })?;
    let net = options.net.unwrap_or(Conditions::default().with_delay(if compares {
        HOP
    } else {
        Duration::ZERO
    }));
    let kinds = if compares { vec![true, false] } else { vec![!no_handover] };
    let mut courts = Courts {
        all: Vec::new(),
        ends_after: (compares && options.seconds.is_none()).then_some(arrivals),
    };
    for (&hands_over, federation) in kinds.iter().zip([FEDERATION, "tong-without-handover"]) {
        let join = |(name, side): (&String, usize)| {
            let federate = venue.builder(name).net(net).model::<Tong>().join(federation).wait()?;
            Player::new(federate, side, hands_over, options.seed)
        };
        let players =
            names.iter().zip(usize::from(!options.is_host())..).map(join).collect::<Result<_>>()?;
        courts.all.push(Court { players, errors: Vec::new() });
    }
    venue.run(&mut courts)?;

    let mut figures = Figures::default();
    let sum = |count: fn(&Player) -> usize| courts.all[0].players.iter().map(count).sum();
    figures.count("tong.handovers", sum(|it| it.handovers));
    figures.count("tong.cameras_handed_over", sum(|it| it.cameras_taken));
    figures.count("tong.hits", sum(|it| it.hits));
    figures.count("tong.hits_decided_elsewhere", sum(|it| it.hits_of_the_other));
    for (court, hands_over) in courts.all.iter().zip(kinds) {
        let name =
            if hands_over { "tong.error_with_handover" } else { "tong.error_without_handover" };
        figures.mean(name, &court.errors, "m");
        figures.quantile(format!("{name}_max"), &court.errors, 1.0, "m");
    }
    Ok(figures)
}

impl Game for Courts {
    fn step(&mut self, now: Duration, mut person: Option<Controls>) -> Result {
        for Court { players, errors } in &mut self.all {
            // What it would draw if nothing came between.
            let seen = players.get(1).and_then(|it| Some(it.ball()?.drawn(now)));
            for player in players {
                let arrival = player.step(now, person.take())?.filter(|it| it.side == 1);
                errors.extend(arrival.zip(seen).map(|(arrival, seen)| {
                    arrival.position.distance(
                        seen.position - seen.velocity * (now - arrival.time).as_secs_f32(),
                    )
                }));
            }
        }
        Ok(())
    }

    fn show(&self, view: &mut View) {
        drawing::draw(view, &self.all[0].players[0]);
    }

    fn is_over(&self) -> bool {
        self.ends_after.is_some_and(|count| self.all.iter().all(|it| it.errors.len() >= count))
    }
}

#[cfg(test)]
mod tests {
    use muster_sdk::fom::Model;

    use super::*;

    #[test]
    fn with_handover_each_hit_is_decided_where_the_ball_is_seen() {
        let line = "- --headless --figures --fed --listen 127.0.0.1:0";
        let figures = play(&Arguments::parse_from(line.split(' ')), 3).unwrap();
        assert!(figures["tong.handovers"] >= 1.0 && figures["tong.hits"] >= 1.0, "{figures}");
        assert_eq!(figures["tong.cameras_handed_over"], figures["tong.handovers"]);
        assert_eq!(figures["tong.hits_decided_elsewhere"], 0.0);
        assert!(
            figures["tong.error_with_handover"] < figures["tong.error_without_handover"],
            "{figures}"
        );
    }

    #[test]
    fn the_fed_file_and_its_types_say_all_that_the_toml_model_says() {
        let mut sources = Tong::sources();
        let native = Model::merge(&sources).unwrap();
        sources.retain(|it| !it.name().ends_with("tong.toml"));
        let reported = Model::merge(&[sources, report_modules()].concat()).unwrap();
        for class in ["Racquet", "Ball", "Camera"] {
            let describe = |model: &Model| {
                let class = model.object_class(model.find_object_class(class).unwrap()).unwrap();
                let attributes = class.attributes().iter().map(|it| model.attribute(*it).unwrap());
                let described = attributes.map(|it| {
                    (
                        it.name().to_owned(),
                        it.is_private(),
                        it.transportation(),
                        it.data_type().is_some(),
                    )
                });
                std::collections::BTreeSet::from_iter(described.map(|it| format!("{it:?}")))
            };
            assert_eq!(describe(&native), describe(&reported));
        }
    }
}
