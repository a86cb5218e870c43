//! `muster demo`

mod agreement;
mod figures;
mod players;
mod server;

use std::{
    io::{self, Write},
    process,
    time::Duration,
};

use anyhow::Result;
use clap::{Args, value_parser};
use muster_arena::{
    Parts,
    rules::{CROWD, LARGEST_WORLD},
};
use muster_sdk::DEFAULT_ADDRESS;
use tokio::time::Instant;

pub use self::server::Server;
use self::{figures::Totals, players::Players};
use crate::{
    arena::{self, Player, Stop, parse_seconds},
    on_this_thread,
    screen::Screen,
    signals,
};

/// The second coordinator comes this late, so that one sees the cells being shared out.
const SECOND_COORDINATOR_AFTER: Duration = Duration::from_secs(2);
/// In one process, a direct path costs a packet for each receiver, where the RTI sends a batch.
const MOST_BOTS_WITH_DIRECT_PATHS: u16 = 32;
const MOST_BOTS: i64 = CROWD as i64 * LARGEST_WORLD as i64 * LARGEST_WORLD as i64;

#[derive(Args)]
pub struct Demo {
    /// How many bots
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(..=MOST_BOTS))]
    bots: u16,
    /// Stop this long after the last bot has joined [default: at Ctrl-C]
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Decides the terrain and the bots
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Open no window and draw no map: the bots play alone
    #[arg(long)]
    headless: bool,
    /// Your name
    #[arg(long, default_value = "player")]
    name: String,
    /// What your mecha is made of, such as heavy or light,head=heavy [default: as in your profile, or
    /// else by the seed]
    #[arg(long)]
    parts: Option<Parts>,
    /// Play on this RTI instead of starting one
    #[arg(long, value_name = "ADDR")]
    rti: Option<String>,
    /// Where the demo's own RTI listens [default: 127.0.0.1:15160, or a free port if that is taken]
    #[arg(long, value_name = "ADDR", conflicts_with = "rti")]
    listen: Option<crate::rti::Listen>,
    /// Let it listen beyond loopback, where anyone can then join and steer the match
    #[arg(long, requires = "listen")]
    insecure: bool,
    #[command(flatten)]
    net: arena::Net,
    #[command(flatten)]
    rollback: arena::Rollback,
    #[command(flatten)]
    duties: arena::Duties,
    #[cfg(feature = "graphics")]
    #[command(flatten)]
    graphics: crate::display::Graphics,
    /// Print what was counted, at the end. It implies --headless
    #[arg(long)]
    figures: bool,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        #[cfg(feature = "graphics")]
        if !self.is_headless() {
            match crate::cockpit::Cockpit::open(&self.graphics)? {
                Ok(cockpit) => {
                    return cockpit.play(async |player, stop| self.host(Some(player), stop).await);
                }
                Err(no_display) => {
                    writeln!(io::stderr(), "{no_display}, so the bots play in the terminal")?
                }
            }
        }
        on_this_thread(async { self.host(None, Box::pin(signals::stop_requested()?)).await })
    }

    async fn host(&self, player: Option<Player>, stop: Stop) -> Result<()> {
        let duties = self.duties.options(self.seed)?;
        let (address, server) = match &self.rti {
            Some(address) => (address.clone(), None),
            None => Server::start(self.listen.clone(), self.insecure)
                .await
                .map(|(at, server)| (at, Some(server)))?,
        };
        if server.is_some() && !self.figures {
            writeln!(io::stdout(), "listening grpc {address}")?;
        } else {
            writeln!(io::stderr(), "others can join with --rti {address}")?;
        }
        let played = self.play(address, duties, player, stop).await;
        server.map(Server::stop).transpose()?;
        for figure in played?.figures().into_iter().filter(|_| self.figures) {
            writeln!(io::stdout(), "{}", figure.within("demo"))?;
        }
        Ok(())
    }

    async fn play(
        &self,
        address: String,
        duties: muster_coordinator::Options,
        player: Option<Player>,
        stop: Stop,
    ) -> Result<Totals> {
        let screen =
            if player.is_some() || self.is_headless() { Screen::Progress } else { map(&address) };
        let name_suffix =
            self.rti.as_ref().map_or(String::new(), |_| format!(".{}", process::id()));
        let mut players =
            Players::new(address, self.net.conditions.unwrap_or_default(), name_suffix);
        players.add_observer(screen);
        players.add_coordinator("coordinator-1", duties.clone());
        if let Some(player) = player {
            players.add_person(&self.name, player, self.rollback.bot(self.seed, self.parts));
        }
        let outcome = tokio::select! {
            outcome = self.direct(&mut players, duties) => outcome,
            () = stop => Ok(()),
        };
        // Also after a failure, since the coordinators have scores to record.
        let totals = players.finish().await;
        outcome.and(totals)
    }

    async fn direct(
        &self,
        players: &mut Players,
        duties: muster_coordinator::Options,
    ) -> Result<()> {
        let mut seeds = fastrand::Rng::with_seed(self.seed);
        for number in 1..=self.bots {
            let is_direct = self.bots <= MOST_BOTS_WITH_DIRECT_PATHS;
            players.add_bot(
                &format!("bot-{number}"),
                self.rollback.bot(seeds.u64(..), None),
                is_direct,
            );
        }
        players.await_joins().await?;
        // It has peers send effects, which the figures are not about.
        if !self.figures {
            players.add_director();
        }
        let end = self.seconds.and_then(|seconds| Instant::now().checked_add(seconds));
        let opening = SECOND_COORDINATOR_AFTER.min(self.seconds.map_or(Duration::MAX, |it| it / 2));
        players.go_on_till(Some(Instant::now() + opening)).await?;
        players.add_coordinator("coordinator-2", duties);
        players.await_joins().await?;
        players.go_on_till(end).await
    }

    fn is_headless(&self) -> bool {
        self.headless || self.figures
    }
}

fn map(address: &str) -> Screen {
    let rti = if address == DEFAULT_ADDRESS { String::new() } else { format!(" --rti {address}") };
    Screen::for_standard_output(format!("Ctrl-C ends it. To join: muster mecha --bot{rti}"))
}
