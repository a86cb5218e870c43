//! The command line that games share.

use std::{path::PathBuf, time::Duration};

use muster_sdk::netcode::conditions::Conditions;

// A doc comment would become the description of every game.
#[allow(missing_docs)]
#[derive(Clone, Debug, clap::Parser)]
#[non_exhaustive]
pub struct Options {
    /// Opens no window, and lets a bot take your seat
    #[arg(long)]
    pub headless: bool,
    /// Prints what was counted, at the end
    #[arg(long)]
    pub figures: bool,
    /// Ends after so long
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub seconds: Option<Duration>,
    /// Decides the bots' choices
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How many bots play besides your seat. Fewer than the game holds leave room for others
    #[arg(long, value_name = "N")]
    pub bots: Option<usize>,
    /// What the others call you [default: host, or guest]
    #[arg(long, env = "MUSTER_NAME", value_parser = name)]
    pub name: Option<String>,
    /// Joins the match that someone has opened on this RTI
    #[arg(long, value_name = "ADDR", conflicts_with_all = ["rti", "listen"])]
    pub join: Option<String>,
    /// Opens the match on this RTI, in place of one in this process
    #[arg(long, value_name = "ADDR", conflicts_with = "listen")]
    pub rti: Option<String>,
    /// Where others can join [default: 127.0.0.1:15160, or a free port]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,
    /// Lets --listen go beyond this machine, with neither TLS nor accounts
    #[arg(long)]
    pub insecure: bool,
    /// A bad link for each player, such as delay=50ms,jitter=20ms,loss=5%
    #[arg(long, value_name = "SPEC")]
    pub net: Option<Conditions>,
    /// Plays with no window, and then writes your seat's view as a PNG
    #[arg(long, value_name = "FILE", requires = "seconds")]
    pub screenshot: Option<PathBuf>,
}

impl Options {
    /// Whether this process opens the match, and so runs whatever judges it.
    pub fn is_host(&self) -> bool {
        self.join.is_none()
    }

    /// Whether a person takes the seat, at a window.
    pub fn has_person(&self) -> bool {
        !self.headless && self.screenshot.is_none()
    }

    /// Whether the run is only for its figures, and so should end by itself.
    pub fn only_measures(&self) -> bool {
        self.headless && self.figures
    }

    /// The same, but a run for figures that has been given no length gets this one.
    #[must_use]
    pub fn measuring_for(&self, length: Duration) -> Self {
        Self { seconds: self.seconds.or(self.only_measures().then_some(length)), ..self.clone() }
    }

    /// The names of this process's players, its own seat first. A host fills a game of `seats`
    /// unless `--bots` says otherwise.
    pub fn players(&self, seats: usize) -> crate::Result<Vec<String>> {
        let most = seats.saturating_sub(1);
        let bots = self.bots.unwrap_or(if self.is_host() { most } else { 0 });
        if bots > most {
            return Err(format!("there are seats for at most {most} bots beside you").into());
        }
        let own = self.name.as_deref().unwrap_or(if self.is_host() { "host" } else { "guest" });
        let prefix = if self.is_host() { String::new() } else { format!("{own}-") };
        Ok([own.to_owned()]
            .into_iter()
            .chain((1..=bots).map(|it| format!("{prefix}bot-{it}")))
            .collect())
    }
}

fn name(text: &str) -> Result<String, &'static str> {
    let fits = (1..=32).contains(&text.chars().count());
    fits.then(|| text.into()).ok_or("a name has 1 to 32 characters")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.filter(|it| !it.is_zero()).ok_or("give a number of seconds above 0")
}
