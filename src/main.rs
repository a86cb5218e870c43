//! The `muster` command line.

mod account;
mod admin;
mod arena;
mod bench;
#[cfg(feature = "graphics")]
mod cockpit;
mod demo;
#[cfg(feature = "graphics")]
mod display;
mod fom;
mod init;
mod launch;
mod new;
mod observer;
mod place;
mod profiles;
mod recording;
mod rti;
mod screen;
mod signals;
mod status;
mod traffic;
mod why;

use std::{
    env,
    io::{self, ErrorKind::BrokenPipe, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum, error::ErrorKind};
use tokio::runtime;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

/// An HLA run-time infrastructure, with its federates and tools.
///
/// Logs go to standard error. MUSTER_LOG sets how much: error, warn, info or debug.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The form of the log's lines
    #[arg(
        long,
        global = true,
        value_name = "FORM",
        env = "MUSTER_LOG_FORMAT",
        default_value = "text",
        ignore_case = true,
        help_heading = "Logging"
    )]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
enum Command {
    /// Play a match in the arena, with an RTI, bots and coordinators
    Demo(demo::Demo),
    /// Run the RTI
    Rti(Box<rti::Serve>),
    /// Start an RTI, a federation and its federates from a file
    Run(launch::Run),
    /// Make a certificate, a first account and the settings of an RTI that other machines can join
    Init(init::Init),
    /// Manage who may log in to an RTI
    Account(account::Accounts),
    /// Make a crate with a model, a federate and a test
    New(new::New),
    /// Join a match as a mecha, played by you or by a bot
    Mecha(arena::Mecha),
    /// Join a match as a coordinator of cells
    Coordinator(arena::Coordinator),
    /// Watch a match through a camera that others can share
    Observer(observer::Observer),
    /// Show a camera in a window, in stereo, as a quilt of views, or in PNG files
    #[cfg(feature = "graphics")]
    Display(display::Display),
    /// List the players in a file of profiles, by points
    Profiles(profiles::List),
    /// Work with object model files
    #[command(subcommand)]
    Fom(fom::FomCommand),
    /// List an RTI's federations and their federates
    Status(status::Status),
    /// Say what federates wait for, or why one does not see an object
    Why(why::Why),
    /// Steer a federation while it runs
    #[command(subcommand)]
    Admin(admin::Admin),
    /// Print a federation's traffic, decoded
    Watch(traffic::Watch),
    /// Send an interaction
    Send(traffic::Send),
    /// Record a federation to a file
    Record(recording::Record),
    /// Play a recording, for observers and any other subscriber
    Replay(recording::Replay),
    /// Print the script by which a shell completes these commands
    Completions { shell: clap_complete::Shell },
    /// Ends the processes of a `muster run` that was killed
    #[command(hide = true)]
    Reap,
    /// Measure an RTI
    Bench(bench::Bench),
    /// One federate's process in `muster bench`
    #[command(hide = true)]
    BenchFederate,
}

fn main() -> ExitCode {
    match rti::with_config(Cli::parse()).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read the output has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, log_format }: Cli) -> Result<()> {
    let level = if matches!(command, Command::Demo(_)) { Level::WARN } else { Level::INFO };
    start_logging(level, log_format);
    #[cfg(unix)]
    allow_more_sockets();
    match command {
        Command::Demo(demo) => demo.run(),
        Command::Rti(serve) => serve.run(),
        Command::Mecha(mecha) => mecha.run(),
        Command::Coordinator(coordinator) => on_this_thread(coordinator.run()),
        Command::Observer(observer) => observer.run(),
        #[cfg(feature = "graphics")]
        Command::Display(display) => display.run(),
        Command::Profiles(list) => list.run(),
        Command::Fom(command) => command.run(),
        Command::Status(status) => status.run(),
        Command::Why(why) => why.run(),
        Command::Admin(admin) => admin.run(),
        Command::Run(run) => run.run(),
        Command::Init(init) => init.run(),
        Command::Account(accounts) => accounts.run(),
        Command::New(new) => new.run(),
        Command::Watch(watch) => watch.run(),
        Command::Send(send) => send.run(),
        Command::Record(record) => record.run(),
        Command::Replay(replay) => replay.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "muster", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        Command::Reap => {
            muster_tools::launch::reap();
            Ok(())
        }
        Command::Bench(bench) => on_this_thread(bench.run()),
        Command::BenchFederate => muster_tools::bench::run_federate(),
    }
}

/// What is wrong with a command that a file holds, or with one option of the RTI's by itself.
fn check_arguments(arguments: &[String]) -> Result<(), String> {
    let words = ["muster"].into_iter().chain(arguments.iter().map(String::as_str));
    let Err(error) = Cli::try_parse_from(words) else { return Ok(()) };
    if arguments.first().is_some_and(|it| it == "rti")
        && error.kind() == ErrorKind::MissingRequiredArgument
    {
        return Ok(());
    }
    let text = error.to_string();
    let lines = text
        .lines()
        .map(str::trim)
        .take_while(|it| !it.starts_with("Usage:") && !it.starts_with("For more"));
    Err(Vec::from_iter(lines.filter(|it| !it.is_empty()))
        .join(" ")
        .trim_start_matches("error: ")
        .into())
}

fn on_this_thread<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command);
    runtime.shutdown_background();
    outcome
}

/// The usual soft limit of 256 or 1,024 files is only a few hundred federates.
#[cfg(unix)]
fn allow_more_sockets() {
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};

    let limit = getrlimit(Nofile);
    // macOS states no hard limit, and refuses more than the second.
    for wanted in [limit.maximum.unwrap_or(1 << 20), 10_240] {
        let is_enough = limit.current.is_none_or(|it| it >= wanted);
        if is_enough || setrlimit(Nofile, Rlimit { current: Some(wanted), ..limit }).is_ok() {
            break;
        }
    }
}

fn start_logging(default: Level, format: LogFormat) {
    let level = env::var("MUSTER_LOG").ok().and_then(|it| it.parse().ok()).unwrap_or(default);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    let ours = Targets::new().with_target("muster", level).with_default(Level::ERROR);
    tracing_subscriber::registry().with(lines).with(ours).init();
}
