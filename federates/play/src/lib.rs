//! What a game needs around its rules: a command line, an RTI, a loop, a window and an audience.
//!
//! A [`Game`] steps its own federates, and says what there is to see. `docs/games.md` is the guide.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use muster_play::{Controls, Game, Options, Result, Shape, Venue, View, clap::Parser};
//! use muster_sdk::netcode::glam::Vec3;
//!
//! struct Marble(Vec3);
//!
//! impl Game for Marble {
//!     fn step(&mut self, _now: Duration, person: Option<Controls>) -> Result {
//!         self.0 += person.unwrap_or_default().travel * 0.1;
//!         Ok(())
//!     }
//!
//!     fn show(&self, view: &mut View) {
//!         view.add("marble", Shape::ball(0.5).at(self.0).labelled("marble"));
//!         view.look_at(Vec3::new(0.0, 8.0, 12.0), Vec3::ZERO);
//!     }
//! }
//!
//! let venue = Venue::open(&Options::parse(), "marbles", Vec::new())?;
//! venue.run(&mut Marble(Vec3::Y))?;
//! # Ok::<(), muster_play::Error>(())
//! ```

mod broadcast;
mod figures;
mod options;
mod venue;
mod view;
mod window;

use std::{process::ExitCode, time::Duration};

pub use clap;
use muster_sdk::netcode::glam::{Vec2, Vec3};

pub use self::{
    figures::Figures,
    options::Options,
    venue::Venue,
    view::{Colour, Shape, View, colour_of},
};

/// Why a game has to end.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The outcome of anything that can end a game.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// All the federates that one process brings to a match.
pub trait Game: Send {
    /// Moves on to this time of the world clock. It is called 60 times a second, or as often as
    /// the machine can. Without a person, a bot should take the seat.
    fn step(&mut self, now: Duration, person: Option<Controls>) -> Result;

    /// Says what there is to see.
    fn show(&self, view: &mut View);

    /// Whether [`Venue::run`] should return.
    fn is_over(&self) -> bool {
        false
    }
}

/// What a person has asked for since the last step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// By W, A, S and D: x to the right, and -z ahead. At most 1 long.
    pub travel: Vec3,
    /// By the mouse or the arrow keys, in radians: x to the right, and y up.
    pub turn: Vec2,
    /// Whether the left mouse button or J is down.
    pub fire: bool,
}

/// Ends `main`: it prints the figures if they are wanted, or the error.
pub fn finish(options: &Options, outcome: Result<Figures>) -> ExitCode {
    use std::io::Write;

    let print = |figures: Figures| match options.figures {
        true => Ok(write!(std::io::stdout(), "{figures}")?),
        false => Ok(()),
    };
    match outcome.and_then(print) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
