//! What nodes send each other outside the streams. Each has one subject, and nothing is stored.

use std::sync::Arc;

use async_nats::{Subject, Subscriber};
use bytes::Bytes;
use dashmap::DashMap;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tracing::debug;
use uuid::Uuid;

use super::{
    Cluster, FORMAT, Trouble,
    encoding::{self, Refusal},
    tunnel::{Frame, Gateway, Pipe, Proxy},
};
use crate::execution::Mailbox;

/// The tunnels that end here.
#[derive(Default)]
pub struct Post(DashMap<Uuid, mpsc::UnboundedSender<Frame>>);

/// It follows the format's number, and a frame's content follows it.
#[derive(Serialize, Deserialize)]
pub enum Cover {
    /// Asks a node to host a federation that is placed there, and for a tunnel to it.
    Open {
        tunnel: Uuid,
        from: Uuid,
        federation: String,
    },
    /// The tunnel, its sender, the frame's number or 0, and the last that the sender has had.
    Frame(Uuid, Uuid, u64, u64),
    NoSuchTunnel(Uuid),
    /// The sender is taking this federation over.
    Doubt(String),
}

#[derive(Serialize, Deserialize)]
enum Opening {
    Opened,
    Draining,
    Passing(String),
    Lasting(Refusal),
}

impl Post {
    pub fn forget(&self, tunnel: Uuid) {
        self.0.remove(&tunnel);
    }

    pub fn listen(&self, tunnel: Uuid) -> mpsc::UnboundedReceiver<Frame> {
        let (sender, frames) = mpsc::unbounded_channel();
        self.0.insert(tunnel, sender);
        frames
    }
}

impl Cluster {
    pub(super) async fn open_letterbox(&self) -> Result<Subscriber, Trouble> {
        Ok(self.nats.client.subscribe(self.subject_of(self.id)).await?)
    }

    pub(super) async fn sort_letters(self: Arc<Self>, mut letters: Subscriber) {
        while let Some(async_nats::Message { payload, reply, .. }) = letters.next().await {
            let mut rest = payload.get(size_of_val(&FORMAT)..).unwrap_or_default();
            let cover = encoding::take(&mut rest);
            let content = payload.slice(payload.len() - rest.len()..);
            match (cover, reply) {
                (Ok(Cover::Frame(tunnel, from, number, acknowledged)), _) => {
                    let frame = Frame { number, acknowledged, content };
                    if self.post.0.get(&tunnel).is_none_or(|it| it.send(frame).is_err()) {
                        self.send(from, &Cover::NoSuchTunnel(tunnel), &[]).await;
                    }
                }
                (Ok(Cover::NoSuchTunnel(tunnel)), _) => self.post.forget(tunnel),
                (Ok(Cover::Doubt(federation)), _) => {
                    _ = tokio::spawn(self.clone().give_way(federation))
                }
                (Ok(Cover::Open { tunnel, from, federation }), Some(reply)) => {
                    tokio::spawn(self.clone().answer_opening(tunnel, from, federation, reply));
                }
                _ => debug!("another node sent what this one cannot read"),
            }
        }
    }

    /// It may be lost.
    pub(super) async fn send(&self, node: Uuid, cover: &Cover, content: &[u8]) {
        if self.nats.is_connected() {
            let _ = self.nats.client.publish(self.subject_of(node), letter(cover, content)).await;
        }
    }

    /// Spares an old host that has nothing to write from serving on in vain.
    pub(super) async fn cast_doubt(&self, node: Uuid, federation: &str) {
        if node != self.id {
            self.send(node, &Cover::Doubt(federation.into()), &[]).await;
        }
    }

    /// A node that is being drained gives nothing.
    pub(super) async fn open_tunnel(
        self: &Arc<Self>,
        name: &str,
        host: Uuid,
    ) -> Result<Option<Mailbox>, Trouble> {
        let tunnel = Uuid::new_v4();
        let pipe = Pipe::new(self, tunnel, host);
        let open = letter(&Cover::Open { tunnel, from: self.id, federation: name.into() }, &[]);
        let answer = tokio::select! {
            answer = self.nats.client.request(self.subject_of(host), open) => answer,
            () = self.death_of(host) => return Ok(None),
        };
        let silent = |_| Trouble::Passing(format!("the node that hosts {name:?} does not answer"));
        match encoding::take(&mut &answer.map_err(silent)?.payload[..]).map_err(Trouble::lasting)? {
            Opening::Opened => Ok(Some(Proxy::spawn(self, name, pipe))),
            Opening::Draining => Ok(None),
            Opening::Passing(why) => Err(Trouble::Passing(why)),
            Opening::Lasting(refusal) => Err(Trouble::Lasting(refusal.read())),
        }
    }

    async fn answer_opening(
        self: Arc<Self>,
        tunnel: Uuid,
        from: Uuid,
        name: String,
        reply: Subject,
    ) {
        let opening = async {
            if !self.roster.is_alive(from) {
                self.renew_and_look().await?;
            }
            self.host(&name).await
        };
        let answer = match opening.await {
            Ok(Some(mailbox)) => {
                Gateway::spawn(&self, mailbox, Pipe::new(&self, tunnel, from));
                Opening::Opened
            }
            Ok(None) => Opening::Draining,
            Err(Trouble::Passing(why)) => Opening::Passing(why),
            Err(Trouble::Lasting(refusal)) => Opening::Lasting(Refusal::of(refusal)),
        };
        let _ = self.nats.client.publish(reply, encoding::encode(&answer)).await;
    }

    fn subject_of(&self, node: Uuid) -> String {
        format!("{}.node.{}", self.nats.name, node.simple())
    }
}

fn letter(cover: &Cover, content: &[u8]) -> Bytes {
    let mut letter = Vec::with_capacity(content.len() + 80);
    letter.extend(FORMAT.to_be_bytes());
    encoding::put(&mut letter, cover);
    letter.extend_from_slice(content);
    letter.into()
}
