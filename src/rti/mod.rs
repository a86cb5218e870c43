//! `muster rti`

mod fedpro;

use std::{
    io::{self, Write},
    num::{NonZeroU8, NonZeroU16, NonZeroU32, NonZeroU64},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use muster_rti_server::{GrpcListener, Limits, Rti};
use muster_sdk::DEFAULT_ADDRESS;
use tokio::{runtime, sync::watch, task::JoinSet};

use self::fedpro::Fedpro;
use crate::signals;

/// With more, the longest grace would not fit in a join's reply.
const MAX_PATIENCE: u32 = 5000;
/// In place of an address.
const OFF: &str = "off";

#[derive(Args)]
pub struct Serve {
    /// Where to serve gRPC, or `off`. Port 0 picks a free one. There is no access control, so
    /// think before you leave loopback
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Take no datagrams on the UDP port of the same number. All traffic then takes the streams,
    /// and no one has a direct path
    #[arg(long)]
    no_datagrams: bool,
    /// Tell federates to send datagrams to this port, if a router or a container forwards it here
    #[arg(long, value_name = "PORT", conflicts_with = "no_datagrams")]
    advertised_datagram_port: Option<NonZeroU16>,
    /// The folder for saves and service reports, which is made if it is missing. Without it,
    /// every save fails
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// One gives the shortest round trips. More help a server with several busy federations
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZeroU8,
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
    #[command(flatten)]
    fedpro: Fedpro,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let rti = self.rti()?;
        let runtime = match self.threads.get() {
            1 => runtime::Builder::new_current_thread().enable_all().build()?,
            more => runtime::Builder::new_multi_thread()
                .worker_threads(more.into())
                .enable_all()
                .build()?,
        };
        let outcome = runtime.block_on(self.serve(rti));
        // A merge of large modules may still be running, and no one waits for it now.
        runtime.shutdown_background();
        outcome
    }

    async fn serve(&self, rti: Rti) -> Result<()> {
        let stop = signals::stop_requested()?;
        let (grpc, fedpro) = (self.grpc().await?, self.fedpro.listen().await?);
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
        // In one piece, since a script may close the pipe once it has read the first.
        io::stdout().write_all(lines.as_bytes())?;
        tokio::select! {
            () = stop => drop(stopping),
            Some(failed) = listeners.join_next() => return Ok(failed??),
        }
        Ok(listeners.join_all().await.into_iter().collect::<io::Result<()>>()?)
    }

    async fn grpc(&self) -> Result<Option<GrpcListener>> {
        if self.listen == OFF {
            return Ok(None);
        }
        let listener = listen(&self.listen).await?;
        Ok(Some(match self.advertised_datagram_port {
            Some(port) => listener.advertising_datagram_port(port.get()),
            None if self.no_datagrams => listener.without_datagrams(),
            None => listener,
        }))
    }

    fn rti(&self) -> Result<Rti> {
        let Some(data) = &self.data else {
            return Ok(Rti::without_saves(self.limits(), "start `muster rti` with `--data DIR`"));
        };
        Rti::with_data(self.limits(), data.clone()).with_context(|| {
            format!("cannot keep saves in {}; give another folder with --data", data.display())
        })
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        (limits.patience, limits.bytes_per_second) = (self.patience, self.bandwidth);
        for (limit, given) in [
            (&mut limits.kept_bytes, self.kept_bytes),
            (&mut limits.held_bytes, self.held_bytes),
            (&mut limits.snapshot_bytes, self.snapshot_bytes),
        ] {
            *limit = given.map_or(*limit, |bytes| bytes.get().try_into().unwrap_or(usize::MAX));
        }
        limits
    }
}

pub async fn listen(address: &str) -> Result<GrpcListener> {
    let bound = GrpcListener::bind(address).await;
    bound.with_context(|| {
        format!("cannot listen on {address}; give another HOST:PORT with --listen")
    })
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
    use clap::Parser;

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
