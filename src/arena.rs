//! `muster mecha` and `muster coordinator`

use std::{path::PathBuf, pin::Pin, sync::mpsc::Sender, time::Duration};

use anyhow::{Result, bail};
use clap::Args;
use muster_arena::{FEDERATION, Failure, Parts, Synchronization};
use muster_coordinator::profiles::Profiles;
use muster_mecha::{Bot, Glimpse, Peer, person::Helm};
use muster_observer::View;
use muster_sdk::{
    Builder, DEFAULT_ADDRESS, ExceptionKind, Federate, netcode::conditions::Conditions,
};
use tokio::sync::{Notify, watch};
use tracing::info;

use crate::{on_this_thread, screen::Screen, signals};

/// Completes when a command should stop.
pub type Stop = Pin<Box<dyn Future<Output = ()>>>;

/// The game's end of a window in which a person plays.
#[cfg_attr(not(feature = "graphics"), allow(dead_code))]
pub struct Player {
    pub helm: Helm,
    pub glimpse: Sender<Glimpse>,
    /// Tells the window how to join the federation.
    pub seat: Sender<(Builder, String)>,
}

/// Where a federate joins. The defaults join a running demo.
#[derive(Args)]
pub struct Seat {
    /// The RTI, as HOST:PORT or tls://HOST:PORT. Of several, the first that answers
    #[arg(long, value_name = "ADDR[,ADDR]", env = "MUSTER_RTI", default_value = DEFAULT_ADDRESS)]
    pub rti: String,
    /// The federation, which is created if it does not exist
    #[arg(long, value_name = "NAME", env = "MUSTER_FEDERATION", default_value = FEDERATION)]
    pub federation: String,
    /// This federate's name, which is also a player's [default: one that the RTI picks]
    #[arg(long, env = "MUSTER_NAME")]
    pub name: Option<String>,
    #[command(flatten)]
    net: Net,
}

#[derive(Args, Clone, Copy)]
pub struct Net {
    /// Makes the link bad on purpose, such as delay=50ms,jitter=20ms,loss=5%,seed=1. Each is for one
    /// hop, one way
    #[arg(long = "net", value_name = "SPEC")]
    pub conditions: Option<Conditions>,
}

#[derive(Args, Clone, Copy)]
pub struct Rollback {
    /// How a peer rolls back: by buckets, or with trailing states
    #[arg(long, value_name = "bucket|mss", default_value = "bucket")]
    sync: Synchronization,
}

/// What a coordinator is given.
#[derive(Args)]
pub struct Duties {
    /// How long a match lasts, if this founds the world [default: 300]
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    match_seconds: Option<Duration>,
    /// Keep players' parts and totals in this file, which several coordinators can share
    #[arg(long, value_name = "FILE")]
    profiles: Option<PathBuf>,
}

#[derive(Args)]
#[command(mut_group("Duties", |duties| duties.requires("coordinate")))]
pub struct Mecha {
    /// Let a program steer, with no window
    #[arg(long)]
    bot: bool,
    /// What the mecha is made of, such as heavy or light,head=heavy [default: as in its profile, or
    /// else by the seed]
    #[arg(long)]
    parts: Option<Parts>,
    /// Decides the bot's temper, and the terrain if this founds the world [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    rollback: Rollback,
    /// Coordinate cells too
    #[arg(long)]
    coordinate: bool,
    #[command(flatten)]
    duties: Duties,
    #[cfg(feature = "graphics")]
    #[command(flatten)]
    graphics: crate::display::Graphics,
    #[command(flatten)]
    seat: Seat,
}

#[derive(Args)]
pub struct Coordinator {
    /// Decides the terrain, if this founds the world [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    duties: Duties,
    #[command(flatten)]
    seat: Seat,
}

impl Seat {
    fn builder(&self) -> Builder {
        self.builder_of(self.name.clone())
    }

    pub fn builder_of(&self, name: Option<String>) -> Builder {
        Federate::builder(name.unwrap_or_default())
            .rti(self.rti.as_str())
            .net(self.net.conditions.unwrap_or_default())
    }

    pub fn announce(&self) {
        info!(federation = self.federation, "joined; Ctrl-C resigns");
    }

    async fn coordinate(
        &self,
        name: Option<String>,
        options: muster_coordinator::Options,
        mut stop: Stop,
        on_joining: impl FnOnce(),
    ) -> Result<(), Failure> {
        let joining =
            muster_coordinator::Coordinator::join(self.builder_of(name), &self.federation, options);
        let coordinator = tokio::select! {
            joined = joining => joined?,
            () = &mut stop => return Ok(()),
        };
        on_joining();
        coordinator.run(stop).await.map(drop)
    }
}

impl Rollback {
    pub fn bot(self, seed: u64, parts: Option<Parts>) -> muster_mecha::Options {
        muster_mecha::Options {
            pilot: Box::new(Bot::new(seed)),
            parts: parts.unwrap_or_else(|| Parts::random(&mut fastrand::Rng::with_seed(seed))),
            has_chosen_parts: parts.is_some(),
            synchronization: self.sync,
            seed,
            window: None,
        }
    }
}

impl Player {
    /// Takes a bot's place. The window watches through a federate of its own.
    pub fn replace(
        self,
        bot: muster_mecha::Options,
        watcher: Builder,
        federation: &str,
    ) -> muster_mecha::Options {
        drop(self.seat.send((watcher, federation.into())));
        muster_mecha::Options {
            pilot: Box::new(self.helm.pilot()),
            window: Some(self.glimpse),
            ..bot
        }
    }
}

impl Duties {
    pub fn options(&self, seed: u64) -> Result<muster_coordinator::Options> {
        let match_length = self.match_seconds.unwrap_or(Duration::from_secs(300));
        let profiles = self.profiles.as_ref().map(Profiles::open).transpose()?;
        Ok(muster_coordinator::Options { seed, match_length, profiles })
    }
}

impl Mecha {
    pub fn run(self) -> Result<()> {
        if self.bot {
            return on_this_thread(async {
                self.take_part(None, Box::pin(signals::stop_requested()?)).await
            });
        }
        #[cfg(feature = "graphics")]
        match crate::cockpit::Cockpit::open(&self.graphics)? {
            Ok(cockpit) => {
                cockpit.play(async |player, stop| self.take_part(Some(player), stop).await)
            }
            Err(no_display) => bail!("{no_display}; with --bot a program steers"),
        }
        #[cfg(not(feature = "graphics"))]
        bail!("this program was built without graphics; with --bot a program steers")
    }

    async fn take_part(&self, player: Option<Player>, stop: Stop) -> Result<()> {
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..));
        let duties = self.coordinate.then(|| self.duties.options(seed)).transpose()?;
        let (mut options, over) = (self.rollback.bot(seed, self.parts), watch::Sender::new(false));
        if let Some(player) = player {
            options = player.replace(options, self.seat.builder_of(None), &self.seat.federation);
        }
        let end = || {
            let mut over = over.subscribe();
            async move { drop(over.wait_for(|it| *it).await) }
        };
        let ended = end();
        let stop = Box::pin(async {
            tokio::select! {
                () = stop => {}
                () = ended => {}
            }
        });
        let play = async {
            let outcome = self.play(options, stop).await;
            over.send_replace(true);
            outcome
        };
        // A federate of its own, since a peer hears other cells than a coordinator does.
        let coordinate = async {
            let Some(options) = duties else { return Ok(()) };
            let outcome = self.seat.coordinate(None, options, Box::pin(end()), || {}).await;
            over.send_replace(true);
            outcome
        };
        // Neither is cut short when the other fails, since the coordinator has scores to record.
        let (played, coordinated) = tokio::join!(play, coordinate);
        Ok(played.and(coordinated)?)
    }

    async fn play(&self, options: muster_mecha::Options, mut stop: Stop) -> Result<(), Failure> {
        let joined = tokio::select! {
            joined = Peer::join(self.seat.builder(), &self.seat.federation, options) => joined,
            () = &mut stop => return Ok(()),
        };
        let peer = joined.map_err(|failure| match (failure, &self.seat.name) {
            (Failure::Rti(it), Some(name))
                if it.kind() == ExceptionKind::FederateNameAlreadyInUse =>
            {
                Failure::AlreadyPlaying(name.clone())
            }
            (failure, _) => failure,
        })?;
        self.seat.announce();
        peer.run(drop, stop).await.map(drop)
    }
}

impl Coordinator {
    pub async fn run(self) -> Result<()> {
        let options = self.duties.options(self.seed.unwrap_or_else(|| fastrand::u64(..)))?;
        let (seat, stop) = (&self.seat, Box::pin(signals::stop_requested()?));
        Ok(seat.coordinate(seat.name.clone(), options, stop, || seat.announce()).await?)
    }
}

/// Runs an observer until `stop` completes, or until no one reads its output.
pub async fn watch(
    observer: muster_observer::Observer,
    mut screen: Screen,
    stop: impl Future<Output = ()>,
) -> Result<View, Failure> {
    let unread = Notify::new();
    let stop = async {
        tokio::select! {
            () = stop => {}
            () = unread.notified() => {}
        }
    };
    let period = screen.period();
    observer
        .run(period, |view| screen.show(view).unwrap_or_else(|_| unread.notify_one()), stop)
        .await
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.filter(|it| !it.is_zero()).ok_or("expected a number of seconds above 0")
}
