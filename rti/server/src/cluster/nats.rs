//! The connection to NATS, and what a cluster keeps there.
//!
//! Nothing is ever purged. Before 2.9.18, a replica that restarts after a crash takes any recent
//! purge for one of the whole stream. Rollups and the deletion of single messages are safe.

use std::{fs, path::Path, time::Duration};

use async_nats::{
    Client, ConnectOptions, Event, ServerAddr,
    connection::State,
    jetstream::{
        self, Context,
        context::GetStreamErrorKind,
        object_store::{self, ObjectStore},
    },
};
use muster_proto::{Exception, ExceptionKind::ConnectionFailed};
use tokio::time::sleep;
use tracing::{info, warn};

use super::{ClusterSettings, PATIENCE, Trouble, bucket::Bucket, persist};

/// While NATS elects a leader, a request may get no answer at all.
const REQUEST_TIME: Duration = Duration::from_secs(2);
/// Leases are judged by their renewals. Their expiry only clears away those of the last nodes to die.
const LEASE_EXPIRY: Duration = Duration::from_secs(60);
/// The header by which a message replaces all earlier ones of its subject.
pub const ROLLUP: (&str, &str) = ("Nats-Rollup", "sub");
const MOST_NAME_BYTES: usize = 32;

pub struct Nats {
    pub client: Client,
    pub context: Context,
    /// The cluster's, with which all its subjects and streams begin.
    pub name: String,
    pub replicas: usize,
    pub leases: Bucket,
    pub placements: Bucket,
    pub saves: ObjectStore,
}

impl Nats {
    pub async fn connect(settings: &ClusterSettings, node: &str) -> Result<Self, Exception> {
        let name = settings.name.clone();
        if !(1..=MOST_NAME_BYTES).contains(&name.len())
            || !name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
        {
            return Err(failed(format!(
                "a cluster's name takes 1 to {MOST_NAME_BYTES} ASCII letters, digits and hyphens"
            )));
        }
        let servers = addresses(&settings.servers)?;
        let options = options(settings, &servers)?.name(format!("{name} {node}"));
        let client = options.connect(&servers).await.map_err(|error| {
            let shown =
                Vec::from_iter(servers.iter().map(|it| format!("{}:{}", it.host(), it.port())));
            failed(format!("cannot connect to NATS at {}: {error}", shown.join(" or ")))
        })?;
        let server = client.server_info();
        if !client.is_server_compatible(2, 9, 0) {
            return Err(failed(format!("NATS is {}, and a cluster needs 2.9", server.version)));
        } else if !server.jetstream {
            return Err(failed("NATS runs without JetStream; start nats-server with --jetstream"));
        }
        let replicas = settings.replicas.unwrap_or(if server.cluster.is_some() { 3 } else { 1 });
        let mut context = jetstream::new(client.clone());
        context.set_timeout(REQUEST_TIME);

        let open =
            |what, expiry| Bucket::open(&context, format!("{name}_{what}"), expiry, replicas);
        let stores = persist(PATIENCE, || async {
            let leases = open("leases", LEASE_EXPIRY).await?;
            let placements = open("placements", Duration::ZERO).await?;
            Ok((leases, placements, open_saves(&context, format!("{name}_saves"), replicas).await?))
        });
        let (leases, placements, saves) = stores.await.map_err(|it| {
            failed(format!(
                "cannot open the cluster's buckets, of {replicas} replica(s): {}",
                it.details()
            ))
        })?;
        Ok(Self { client, context, name, replicas, leases, placements, saves })
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// What is sent without a connection piles up in the client.
    pub async fn connected(&self) {
        while !self.is_connected() {
            sleep(Duration::from_millis(50)).await;
        }
    }

    /// It leaves room for headers, and for the Base64 in which NATS gives a message back.
    pub fn chunk_bytes(&self) -> usize {
        (self.client.max_payload() / 2).min(512 << 10)
    }
}

/// Tells a stream that is missing from one that cannot be reached.
pub async fn has_stream(context: &Context, name: &str) -> Result<bool, Trouble> {
    let Err(error) = context.get_stream(name).await else { return Ok(true) };
    match error.kind() {
        GetStreamErrorKind::JetStream(it)
            if it.error_code() == jetstream::ErrorCode::STREAM_NOT_FOUND =>
        {
            Ok(false)
        }
        _ => Err(error.into()),
    }
}

async fn open_saves(
    context: &Context,
    bucket: String,
    replicas: usize,
) -> Result<ObjectStore, Trouble> {
    if has_stream(context, &format!("OBJ_{bucket}")).await? {
        return Ok(context.get_object_store(bucket).await?);
    }
    let config = object_store::Config { bucket, num_replicas: replicas, ..Default::default() };
    Ok(context.create_object_store(config).await?)
}

fn addresses(servers: &str) -> Result<Vec<ServerAddr>, Exception> {
    let parse = |url: &str| {
        url.trim().parse().map_err(|_| {
            let shown = url.rsplit('@').next().unwrap_or_default();
            failed(format!("{shown:?} is not nats://HOST:PORT or tls://HOST:PORT"))
        })
    };
    servers.split(',').map(parse).collect()
}

fn options(
    settings: &ClusterSettings,
    servers: &[ServerAddr],
) -> Result<ConnectOptions, Exception> {
    let mut options = ConnectOptions::new()
        // A server that has frozen is given up after three.
        .ping_interval(Duration::from_secs(1))
        .connection_timeout(REQUEST_TIME)
        .request_timeout(Some(REQUEST_TIME))
        .reconnect_delay_callback(|attempts| Duration::from_millis(50 * attempts.min(10) as u64))
        .event_callback(|event| async move {
            match event {
                Event::Connected => info!("connected to NATS"),
                Event::Disconnected => warn!("lost the connection to NATS"),
                Event::ServerError(error) => warn!(%error, "NATS complains"),
                other => tracing::debug!(%other, "from NATS"),
            }
        });
    if let Some(file) = &settings.trust {
        read(file)?;
        options = options.add_root_certificates(file.clone()).require_tls(true);
    }
    if let Some((certificate, key)) = &settings.identity {
        read(certificate).and(read(key))?;
        options =
            options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
    }
    if let Some(file) = &settings.credentials {
        return with_credentials(options, &read(file)?)
            .map_err(|why| failed(format!("{}: {why}", file.display())));
    }
    Ok(match servers.iter().find_map(|it| Some((it.username()?, it.password()))) {
        Some((user, Some(password))) => {
            options.user_and_password(unescape(user), unescape(password))
        }
        Some((token, None)) => options.token(unescape(token)),
        None => options,
    })
}

fn with_credentials(options: ConnectOptions, text: &str) -> Result<ConnectOptions, &'static str> {
    const SEED_BYTES: usize = 58;
    let text = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    if text.contains("BEGIN NATS USER JWT") {
        return options.credentials(&(text + "\n")).map_err(|_| "its JWT or its seed is damaged");
    }
    Ok(match text.split_once(':') {
        _ if text.is_empty() || text.contains('\n') => {
            return Err(
                "give NATS credentials, or one line: an NKey seed, USER:PASSWORD or a token",
            );
        }
        Some((user, password)) => options.user_and_password(user.into(), password.into()),
        None if text.starts_with("SU") && text.len() == SEED_BYTES => options.nkey(text),
        None => options.token(text),
    })
}

fn unescape(part: &str) -> String {
    percent_encoding::percent_decode_str(part).decode_utf8_lossy().into()
}

fn read(file: &Path) -> Result<String, Exception> {
    fs::read_to_string(file).map_err(|why| failed(format!("cannot read {}: {why}", file.display())))
}

fn failed(details: impl std::fmt::Display) -> Exception {
    Exception::new(ConnectionFailed, details)
}
