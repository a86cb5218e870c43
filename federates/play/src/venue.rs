//! Where a match is played, and the loop that plays it.

use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use muster_scene::model::Scene;
use muster_sdk::{Builder, DEFAULT_ADDRESS, Listener, Role, WorldClock, fom::Source, prelude::*};

use crate::{Controls, Game, Options, Result, View, broadcast::Broadcast, window};

const STEP: Duration = Duration::from_micros(16_667);
/// The name of the host's crew, which keeps a second host out.
pub(crate) const HOST: &str = "venue";
const BROADCAST_STEP: Duration = Duration::from_millis(33);

/// An RTI, a federation on it, and its world clock.
pub struct Venue {
    options: Options,
    federation: String,
    address: String,
    clock: WorldClock,
    /// It keeps the clock, and at the host shows the match to the stock viewers.
    crew: Mutex<Federate<Scene>>,
    _listener: Option<Listener>,
}

/// What the threads of a run share.
pub(crate) struct Run<'a> {
    game: Mutex<&'a mut dyn Game>,
    clock: &'a WorldClock,
    pub(crate) person: Mutex<Option<Controls>>,
    is_over: AtomicBool,
}

impl Venue {
    /// A host creates the federation from these modules and the scene's, and tells on standard error
    /// how others can join and watch.
    pub fn open(options: &Options, federation: &str, modules: Vec<Source>) -> Result<Self> {
        let given = options.join.as_ref().or(options.rti.as_ref());
        let listener = given.is_none().then(|| listen(options)).transpose()?;
        let own = listener.as_ref().map(|it| it.local_address().to_string());
        let address = given.cloned().or(own).unwrap_or_default();
        let builder = match options.is_host() {
            true => Federate::builder(HOST).modules(modules),
            false => Federate::builder("").role(Role::Observer).existing_only(),
        };
        let builder = builder.rti(&address).federate_type("venue").direct_paths(0);
        let crew =
            builder.model::<Scene>().join(federation).wait().map_err(|why| -> crate::Error {
                match why.kind() {
                    ExceptionKind::FederateNameAlreadyInUse => {
                        format!("{federation} has a host already; use --join").into()
                    }
                    _ => why.into(),
                }
            })?;
        if options.is_host() {
            eprintln!("to play too: --join {address}");
            eprintln!("to watch:    muster observer --rti {address} --federation {federation}");
        }
        let (clock, options) = (crew.world_clock().wait()?, options.clone());
        Ok(Self {
            options,
            federation: federation.into(),
            address,
            clock,
            crew: crew.into(),
            _listener: listener,
        })
    }

    /// The RTI's address.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The world clock.
    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    /// For a federate of the game's, on the link that `--net` asks for.
    pub fn builder(&self, name: &str) -> Builder {
        Federate::builder(name).rti(&self.address).net(self.options.net.unwrap_or_default())
    }

    /// Plays until the game is over, the person quits, the host leaves, or `--seconds` have passed. With
    /// a window, call it on the main thread.
    pub fn run(&self, game: &mut impl Game) -> Result {
        let (options, clock) = (&self.options, &self.clock);
        let person = Mutex::new(options.has_person().then(Controls::default));
        let run = Run { game: Mutex::new(game), clock, person, is_over: false.into() };
        thread::scope(|scope| {
            let playing = scope.spawn(|| run.ending(|| self.play(&run)));
            let showing =
                options.is_host().then(|| scope.spawn(|| run.ending(|| self.broadcast(&run))));
            let shown =
                options.has_person().then(|| run.ending(|| window::run(&self.federation, &run)));
            let joined = [playing]
                .into_iter()
                .chain(showing)
                .map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            Vec::from_iter(joined).into_iter().chain(shown).collect::<Result>()
        })?;
        options.screenshot.as_ref().map_or(Ok(()), |path| window::photograph(run.view(false), path))
    }

    fn play(&self, run: &Run<'_>) -> Result {
        let begun = Instant::now();
        run.every(STEP, || {
            let take = |it: &mut Controls| {
                std::mem::replace(it, Controls { turn: Default::default(), ..*it })
            };
            let person = lock(&run.person).as_mut().map(take);
            let mut game = lock(&run.game);
            let stepped = game.step(self.clock.now(), person);
            if !self.options.is_host() && self.has_lost_the_host(stepped.is_err()) {
                eprintln!("the match is over: its host or its RTI has gone");
                return Ok(false);
            }
            stepped?;
            Ok(!game.is_over() && self.options.seconds.is_none_or(|it| begun.elapsed() < it))
        })
    }

    /// A federate of the game's can hear of it before the crew does, so a failure calls for asking.
    fn has_lost_the_host(&self, has_failed: bool) -> bool {
        let mut crew = lock(&self.crew);
        let is_leaving =
            |it: &Event<Scene>| matches!(it, Event::FederateLeft { name, .. } if name == HOST);
        (has_failed && crew.flush().wait().is_err())
            || crew.poll_checked().map_or(true, |events| events.iter().any(is_leaving))
    }

    fn broadcast(&self, run: &Run<'_>) -> Result {
        let mut crew = lock(&self.crew);
        let mut broadcast = Broadcast::new(&mut crew)?;
        run.every(BROADCAST_STEP, || broadcast.step(|| run.view(true)).map(|()| true))?;
        broadcast.end()
    }
}

impl Run<'_> {
    pub(crate) fn view(&self, is_public: bool) -> View {
        let game = lock(&self.game);
        let mut view = View::new(self.clock.now(), is_public);
        game.show(&mut view);
        view
    }

    pub(crate) fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }

    /// When one thread ends, even by a panic, they all do.
    fn ending(&self, work: impl FnOnce() -> Result) -> Result {
        struct End<'a>(&'a AtomicBool);
        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.store(true, Relaxed);
            }
        }
        let _end = End(&self.is_over);
        work()
    }

    fn every(&self, period: Duration, mut goes_on: impl FnMut() -> Result<bool>) -> Result {
        loop {
            let began = Instant::now();
            if self.is_over() || !goes_on()? {
                return Ok(());
            }
            // The least pause lets the other threads at the game.
            thread::sleep(period.saturating_sub(began.elapsed()).max(period / 16));
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen(options: &Options) -> Result<Listener> {
    let rti = Rti::embedded();
    Ok(match &options.listen {
        Some(address) if options.insecure => rti.listen_insecurely(address).wait()?,
        Some(address) => rti.listen(address).wait().map_err(|why| -> crate::Error {
            match why.kind() {
                ExceptionKind::Unauthorized => {
                    format!("{}; give --insecure, or use --rti", why.details()).into()
                }
                _ => why.into(),
            }
        })?,
        None => rti.listen(DEFAULT_ADDRESS).wait().or_else(|_| rti.listen("127.0.0.1:0").wait())?,
    })
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    /// It sends its host away, and then goes on for ever.
    struct Guest(Option<Venue>);

    impl Game for Guest {
        fn step(&mut self, _: Duration, _: Option<Controls>) -> Result {
            self.0 = None;
            Ok(())
        }

        fn show(&self, _: &mut View) {}
    }

    fn open(options: &str) -> Result<Venue> {
        let line = format!("- --headless {options}");
        Venue::open(&Options::try_parse_from(line.split(' '))?, "game", Vec::new())
    }

    #[test]
    fn a_match_has_one_host_and_ends_with_it() {
        let server = Rti::embedded().listen("127.0.0.1:0").wait().unwrap();
        for place in ["--listen 127.0.0.1:0".into(), format!("--rti {}", server.address())] {
            let host = open(&place).unwrap();
            let second = open(&format!("--rti {}", host.address())).err().unwrap();
            assert!(second.to_string().contains("has a host already"), "{second}");
            let guest = open(&format!("--join {}", host.address())).unwrap();
            guest.run(&mut Guest(Some(host))).unwrap();
        }
    }

    #[test]
    fn a_name_that_would_not_fit_in_the_scene_is_refused() {
        let why = open(&format!("--name {}", "a".repeat(33))).err().unwrap();
        assert!(why.to_string().contains("1 to 32 characters"), "{why}");
    }
}
