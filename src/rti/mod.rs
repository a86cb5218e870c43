//! `muster rti`

mod cluster;
mod fedpro;
mod listeners;
mod security;

use std::{
    env,
    io::{self, Write},
    num::{NonZeroU8, NonZeroU16, NonZeroU32, NonZeroU64},
    path::PathBuf,
    thread,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use muster_rti_server::{ConsoleListener, GrpcListener, Limits, Rti};
use muster_sdk::DEFAULT_ADDRESS;
use muster_tools::settings::File;
use tokio::{runtime, sync::watch, task::JoinSet};

use self::{cluster::Cluster, fedpro::Fedpro, listeners::unless_taken, security::Guards};
pub use self::{listeners::Listen, security::Exposure};
use crate::{Cli, Command, check_arguments, signals};

/// With more, the longest grace would not fit in a join's reply.
const MAX_PATIENCE: u32 = 5000;

#[derive(Args)]
pub struct Serve {
    /// A TOML file whose keys are these options. Those on the command line come first
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where to serve gRPC, or `off`. Port 0 picks a free one. HOST:PORT=ROLE gives that role to
    /// those who show no credentials
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: Listen,
    /// Where to serve the web console and /metrics, as for --listen [default: 127.0.0.1:15180]
    #[arg(long, value_name = "ADDR")]
    console: Option<Listen>,
    /// Take no datagrams on the UDP port of the same number. All traffic then takes the streams,
    /// and no one has a direct path
    #[arg(long)]
    no_datagrams: bool,
    /// Tell federates to send datagrams there, if a router or a container forwards them here.
    /// Without a host, it is the one that each has connected to
    #[arg(long, value_name = "[HOST]:PORT", conflicts_with = "no_datagrams", value_parser = advertised)]
    advertise: Option<(String, u16)>,
    /// The folder for saves and service reports, which is made if it is missing. Without it,
    /// saves last only as long as the RTI. A cluster keeps its saves in NATS
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Pools all work on so many threads, which helps one federation with thousands of connections
    /// [default: each federation keeps to one thread, of as many as there are cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU8>,
    /// Makes every time-out N times as long, for federates that stop at breakpoints
    #[arg(long, value_name = "N", default_value = "1", value_parser = patience)]
    patience: NonZeroU32,
    /// The bytes that each federation may send in a second, such as 500k or 2MiB. Participants
    /// never wait for it, and observers share what they leave [default: no limit]
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    bandwidth: Option<NonZeroU64>,
    /// What each federation may keep of its objects' latest values, for handovers and late
    /// joiners [default: 1GiB]
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    kept_bytes: Option<NonZeroU64>,
    /// What may wait for one federate to advance its time or to finish saving, before sends to it
    /// fail [default: 32MiB]
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    held_bytes: Option<NonZeroU64>,
    /// The largest save that is written or read [default: 2GiB]
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    snapshot_bytes: Option<NonZeroU64>,
    /// To all listeners together [default: 16384]
    #[arg(long, value_name = "N")]
    max_connections: Option<NonZeroU64>,
    /// [default: 4096]
    #[arg(long, value_name = "N")]
    max_federations: Option<NonZeroU64>,
    /// In each federation [default: 4096]
    #[arg(long, value_name = "N")]
    max_federates: Option<NonZeroU64>,
    /// In each federation [default: 1000000]
    #[arg(long, value_name = "N")]
    max_objects: Option<NonZeroU64>,
    /// Of each federate [default: 16384]
    #[arg(long, value_name = "N")]
    max_regions: Option<NonZeroU64>,
    #[command(flatten)]
    guards: Guards,
    #[command(flatten)]
    fedpro: Fedpro,
    #[command(flatten)]
    cluster: Cluster,
}

/// Reads the command line again, with the options that only the file of `--config` has.
pub fn with_config(cli: Cli) -> Result<Cli> {
    let Command::Rti(serve) = &cli.command else { return Ok(cli) };
    let Some(path) = &serve.config else { return Ok(cli) };
    let file = File::read(path)?;
    let mut options = file.root()?.into_rti_options(&check_arguments);
    file.finish()?;
    let name_of = |option: &str| option.split('=').next().map(String::from);
    let given = Vec::from_iter(env::args_os().filter_map(|it| name_of(&it.to_string_lossy())));
    options.retain(|it| name_of(it).is_some_and(|name| !given.contains(&name)));
    Ok(Cli::parse_from(env::args_os().chain(options.into_iter().map(Into::into))))
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let rti = self.rti()?.secured(self.guards.security()?);
        let runtime = match self.threads.map_or(1, NonZeroU8::get) {
            1 => runtime::Builder::new_current_thread().enable_all().build()?,
            more => runtime::Builder::new_multi_thread()
                .worker_threads(more.into())
                .enable_all()
                .build()?,
        };
        let outcome = runtime.block_on(async {
            let rti = self.cluster.join(rti).await?;
            let outcome = self.serve(&rti).await;
            // A node that cannot listen may have been given federations already.
            rti.shut_down().await;
            outcome
        });
        // A merge of large modules may still be running, and no one waits for it now.
        runtime.shutdown_background();
        outcome
    }

    async fn serve(&self, rti: &Rti) -> Result<()> {
        let stop = signals::stop_requested()?;
        let exposure = self.guards.exposure(rti);
        let (grpc, fedpro) = (self.grpc(exposure).await?, self.fedpro.listen(exposure).await?);
        let console = self.console(exposure).await?;
        ensure!(
            grpc.is_some() || !fedpro.is_empty(),
            "nothing is served; give --listen or --fedpro an address"
        );
        let (stopping, mut listeners) = (watch::Sender::new(()), JoinSet::new());
        let stopped = || {
            let mut stopping = stopping.subscribe();
            async move { drop(stopping.changed().await) }
        };
        let mut lines = String::new();
        if let Some(listener) = grpc {
            lines += &format!("listening grpc {}\n", listener.address());
            listeners.spawn(listener.serve(rti.clone(), stopped()));
        }
        for listener in fedpro {
            lines += &format!("listening fedpro {}\n", listener.address());
            listeners.spawn(listener.serve(rti.clone(), stopped()));
        }
        if let Some(listener) = console {
            lines += &format!("listening console {}\n", listener.address());
            listeners.spawn(listener.serve(rti.clone(), stopped()));
        }
        // In one piece, since a script may close the pipe once it has read the first.
        io::stdout().write_all(lines.as_bytes())?;
        tokio::select! {
            () = stop => drop(stopping),
            Some(failed) = listeners.join_next() => return Ok(failed??),
        }
        Ok(listeners.join_all().await.into_iter().collect::<io::Result<()>>()?)
    }

    async fn grpc(&self, exposure: Exposure) -> Result<Option<GrpcListener>> {
        let bind = async |it: &[_]| GrpcListener::bind(it).await;
        let listener = self.listen.bind("--listen", exposure, bind).await?;
        Ok(listener.map(|it| it.with_guests(self.listen.guests)).map(|listener| {
            match &self.advertise {
                Some((host, port)) => listener.advertising_datagrams_at(host, *port),
                None if self.no_datagrams => listener.without_datagrams(),
                None => listener,
            }
        }))
    }

    async fn console(&self, exposure: Exposure) -> Result<Option<ConsoleListener>> {
        let Some(listen) = &self.console else {
            let address = ConsoleListener::DEFAULT_ADDRESS;
            return unless_taken(ConsoleListener::bind(address).await, address, "--console");
        };
        let bind = async |it: &[_]| ConsoleListener::bind(it).await;
        let listener = listen.bind("--console", exposure, bind).await?;
        Ok(listener.map(|it| it.with_guests(listen.guests)))
    }

    fn rti(&self) -> Result<Rti> {
        let Some(data) = &self.data else {
            return Ok(Rti::new(self.limits()));
        };
        Rti::with_data(self.limits(), data.clone()).with_context(|| {
            format!("cannot keep saves in {}; give another folder with --data", data.display())
        })
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        (limits.patience, limits.bytes_per_second) = (self.patience, self.bandwidth);
        if self.threads.is_none() {
            limits.threads = thread::available_parallelism().map_or(1, usize::from);
        }
        for (limit, given) in [
            (&mut limits.kept_bytes, self.kept_bytes),
            (&mut limits.held_bytes, self.held_bytes),
            (&mut limits.snapshot_bytes, self.snapshot_bytes),
            (&mut limits.connections, self.max_connections),
            (&mut limits.federations, self.max_federations),
            (&mut limits.federates, self.max_federates),
            (&mut limits.objects, self.max_objects),
            (&mut limits.regions, self.max_regions),
        ] {
            *limit = given.map_or(*limit, |it| it.get().try_into().unwrap_or(usize::MAX));
        }
        limits
    }
}

fn advertised(text: &str) -> Result<(String, u16), &'static str> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port: NonZeroU16 = port.parse().map_err(|_| "give HOST:PORT, or :PORT")?;
    Ok((host.trim_matches(['[', ']']).into(), port.get()))
}

fn patience(text: &str) -> Result<NonZeroU32, String> {
    let factor = text.parse().ok().filter(|factor: &NonZeroU32| factor.get() <= MAX_PATIENCE);
    factor.ok_or_else(|| format!("give a whole number from 1 to {MAX_PATIENCE}"))
}

fn byte_count(text: &str) -> Result<NonZeroU64, &'static str> {
    const FORM: &str = "give a whole number of bytes above 0, alone or with one of the units \
                        k, M, G, KiB, MiB and GiB";
    let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let unit: u64 = match unit.trim_start() {
        "" | "B" => 1,
        "k" | "K" | "kB" => 1_000,
        "M" | "MB" => 1_000_000,
        "G" | "GB" => 1_000_000_000,
        "KiB" => 1 << 10,
        "MiB" => 1 << 20,
        "GiB" => 1 << 30,
        _ => return Err(FORM),
    };
    if digits.is_empty() {
        return Err(FORM);
    }
    let bytes = digits.parse().ok().and_then(|count| unit.checked_mul(count));
    NonZeroU64::new(bytes.ok_or("that is more than 64 bits can count")?).ok_or(FORM)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        serve: Serve,
    }

    fn limits(flags: &str) -> Result<Limits, String> {
        let command = Command::try_parse_from(["rti"].into_iter().chain(flags.split(' ')));
        command.map(|it| it.serve.limits()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_flags_set_the_limits() {
        let limits = limits("--patience 20 --bandwidth 500k --kept-bytes 2MiB").unwrap();
        assert_eq!(limits.patience.get(), 20);
        assert_eq!(limits.bytes_per_second, NonZeroU64::new(500_000));
        assert_eq!(limits.kept_bytes, 2 << 20);
        let limits = self::limits("--held-bytes 1k --snapshot-bytes 2k").unwrap();
        assert_eq!((limits.held_bytes, limits.snapshot_bytes), (1000, 2000));
    }

    #[test]
    fn a_data_folder_that_cannot_be_used_is_refused_at_the_start() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let command = Command::parse_from(["rti", "--data", file.path().to_str().unwrap()]);
        let error = command.serve.rti().err().unwrap().to_string();
        assert!(error.contains("give another folder with --data"), "{error}");
    }

    #[test]
    fn a_bad_value_is_refused_with_what_to_give() {
        for (flags, advice) in [
            ("--patience 0", "from 1 to 5000"),
            ("--patience 5001", "from 1 to 5000"),
            ("--bandwidth 0", "above 0"),
            ("--bandwidth 1.5M", "whole number"),
            ("--bandwidth 10Mbit", "units"),
            ("--kept-bytes MiB", "whole number"),
            ("--kept-bytes 99999999999GiB", "64 bits"),
        ] {
            let error = limits(flags).unwrap_err();
            assert!(error.contains(advice), "{error}");
        }
    }
}
