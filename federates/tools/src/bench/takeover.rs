//! How long federates wait when the node that hosts their federation dies.

use std::{path::Path, time::Instant};

use anyhow::{Result, ensure};
use muster_sdk::{Event, Federate, ObjectHandle, ResignAction};

use super::{
    item::{Item, PAYLOAD},
    payload::Payload,
    seat::{checked, model},
    servers::Server,
};
use crate::Figure;

const DEATHS: f64 = 5.0;
/// Each is a record of its own, so this is most of what a journal holds between two snapshots.
const UPDATES_BEFORE: f64 = 1_500.0;

struct Pair {
    owner: Federate,
    object: ObjectHandle,
    reader: Federate,
    sent: u64,
}

pub async fn figures(
    program: &Path,
    nats: &str,
    federation: &str,
    scale: f64,
) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for (name, freezes) in
        [("killed", false), ("frozen", true)].into_iter().filter(|it| cfg!(unix) || !it.1)
    {
        let mut times = Vec::new();
        for _ in 0..(DEATHS * scale).ceil() as usize {
            let mut host = Server::start(program, Some(nats)).await?;
            let other = Server::start(program, Some(nats)).await?;
            let mut pair = Pair::join(&host.address, &other.address, federation).await?;
            for _ in 0..(UPDATES_BEFORE * scale.min(1.0)).ceil() as usize {
                pair.pass_one().await?;
            }
            let died = Instant::now();
            if freezes {
                host.process.freeze()?
            } else {
                host.process.start_kill()?
            }
            pair.pass_one().await?;
            times.push(died.elapsed().as_secs_f64() * 1000.0);
            pair.reader.resign().await?;
            pair.owner.resign_with(ResignAction::DeleteObjectsThenDivest).await?;
            other.process.stop().await?;
        }
        times.sort_by(f64::total_cmp);
        figures.push(Figure::new(format!("{name}_p50"), times[times.len() / 2], "ms"));
        figures.push(Figure::new(format!("{name}_max"), times[times.len() - 1], "ms"));
    }
    Ok(figures)
}

impl Pair {
    /// The owner is at the host, and the reader at the other node.
    async fn join(host: &str, other: &str, federation: &str) -> Result<Self> {
        let at =
            |name: &str, first, second| Federate::builder(name).rti(&*format!("{first},{second}"));
        let mut owner = at("owner", host, other).modules([model()]).join(federation).await?;
        let mut reader = at("reader", other, host).join(federation).await?;
        reader.subscribe(PAYLOAD).await?;
        owner.publish(PAYLOAD).await?;
        let object = Item::of(&owner)?.register(&mut owner).await?;
        Ok(Self { owner, object, reader, sent: 0 })
    }

    async fn pass_one(&mut self) -> Result<()> {
        self.sent += 1;
        let payload = Payload::numbered(self.sent);
        Item::of(&self.owner)?.send(&mut self.owner, self.object, payload).await?;
        loop {
            if let Event::Reflected { update, .. } = checked(self.reader.next().await?)? {
                ensure!(
                    Payload::decode(update.iter())? == payload,
                    "an update was lost or repeated"
                );
                return Ok(());
            }
        }
    }
}
