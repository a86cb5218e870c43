//! One NATS server, and nodes in this process. Each reaches it by a cable that a test can pull.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use async_nats::jetstream::{self, Context, stream::Stream};
use bytes::Bytes;
use futures_util::TryStreamExt;
use muster_proto::{Exception, ExceptionKind::ConnectionFailed};
use muster_rti_server::{ClusterSettings, Limits, Rti};
use tempfile::TempDir;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
    time::{Instant, sleep},
};

use crate::{fedpro::site::PATIENCE, peer::Peer, resuming::resume};

pub struct Site {
    server: Child,
    address: String,
    pub client: async_nats::Client,
    pub context: Context,
    _folder: TempDir,
}

pub struct Node {
    pub rti: Rti,
    is_plugged: watch::Sender<bool>,
}

impl Site {
    pub async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("nats-server");
        // Debian puts it where only root's path leads.
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default()));
        command.args(["--addr", "127.0.0.1", "--port", "-1", "--jetstream", "--store_dir"]);
        let mut server = command.arg(folder.path()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address =
            log.find_map(|it| Some(it.split_once("client connections on ")?.1.to_owned()));
        thread::spawn(|| log.count());
        let address = address.unwrap();
        let client = async_nats::connect(&address).await.unwrap();
        Self { server, address, context: jetstream::new(client.clone()), client, _folder: folder }
    }

    pub async fn node(&self, name: &str) -> Node {
        self.node_with(name, Limits::default()).await
    }

    pub async fn node_with(&self, name: &str, limits: Limits) -> Node {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut settings = ClusterSettings::new(format!("nats://{}", socket.local_addr().unwrap()));
        settings.node = Some(name.into());
        let (is_plugged, plug) = watch::channel(true);
        let address = self.address.clone();
        tokio::spawn(async move {
            while let Ok((mut near, _)) = socket.accept().await {
                let (mut plug, Ok(mut far)) = (plug.clone(), TcpStream::connect(&address).await)
                else {
                    continue;
                };
                [&near, &far].iter().for_each(|it| it.set_nodelay(true).unwrap());
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        () = async { drop(plug.wait_for(|it| !it).await) } => {}
                        _ = copy_bidirectional(&mut near, &mut far) => {}
                    }
                });
            }
        });
        Node { rti: Rti::new(limits).into_node(settings).await.unwrap(), is_plugged }
    }

    /// Those of all federations.
    pub async fn journals(&self) -> Vec<Stream> {
        let (names, mut journals): (Vec<_>, _) =
            (self.context.stream_names().try_collect().await.unwrap(), Vec::new());
        for name in names.into_iter().filter(|it| it.contains("_journal_")) {
            journals.push(self.context.get_stream(name).await.unwrap());
        }
        journals
    }

    /// The messages of the only one.
    pub async fn journal(&self) -> Vec<Bytes> {
        let (stream, mut messages) = (self.journals().await.remove(0), Vec::new());
        let state = &stream.cached_info().state;
        for sequence in state.first_sequence..=state.last_sequence {
            messages.extend(stream.get_raw_message(sequence).await.map(|it| it.payload));
        }
        messages
    }

    pub async fn append(&self, message: Vec<u8>) {
        let subject = self.journals().await[0].cached_info().config.subjects[0].clone();
        self.context.publish(subject, message.into()).await.unwrap().await.unwrap();
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

impl Node {
    pub fn plug(&self, is_plugged: bool) {
        self.is_plugged.send_replace(is_plugged);
    }

    /// Takes a peer's link here, as soon as the cluster lets it.
    pub async fn take(&self, peer: &Peer, acknowledged: u64) -> Peer {
        let resumed =
            until(async || match resume(&self.rti, &peer.joined.secret, acknowledged).await {
                Err(refusal) if refusal.kind() == ConnectionFailed => None,
                outcome => Some(outcome),
            });
        let mut resumed: Peer = resumed.await.map_err(|it: Exception| it.to_string()).unwrap();
        (resumed.joined, resumed.item) = (peer.joined.clone(), peer.item.clone());
        resumed
    }
}

pub async fn until<T>(mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "it never came to that");
        sleep(Duration::from_millis(20)).await;
    }
}

pub fn occurrences(pattern: &[u8], bytes: &[u8]) -> usize {
    bytes.windows(pattern.len()).filter(|it| *it == pattern).count()
}
