//! The relaying node's end of a tunnel. It stands in for the federation's task.

use std::{convert::identity, sync::Arc, time::Duration};

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{Exception, ExceptionKind::NotConnected, FederateHandle};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use tokio::{
    runtime::Handle,
    sync::{mpsc, oneshot},
    time::{Instant, sleep},
};

use super::{
    IN_TRANSIT_BYTES, Pipe,
    dictionary::Unpacker,
    notes::{Ask, Down, FarOpening, Target, Up},
    pipe::Broken,
};
use crate::{
    cluster::{
        Cluster, Entry,
        encoding::{self, Refusal, Wire},
    },
    connection::{Connection, Opening},
    datagrams::Line,
    execution::{Admission, Letter, Mailbox, Message},
};

/// A tunnel that nothing uses stays for this long, for the next question.
const IDLE: Duration = Duration::from_secs(5);
const LETTERS_AT_ONCE: usize = 256;

/// It is called with nothing if no answer will come.
type Asker = Box<dyn FnOnce(&mut Proxy, Option<&[u8]>) + Send>;

pub struct Proxy {
    cluster: Arc<Cluster>,
    name: String,
    pipe: Pipe,
    unpacker: Unpacker,
    ports: FxHashMap<u64, Port>,
    lines: FxHashMap<u64, Line>,
    askers: FxHashMap<u64, Asker>,
    last_ask: u64,
    reports: mpsc::UnboundedSender<Up>,
    used_at: Instant,
}

/// Dropping it fences the connection off, which is then sent what is left.
struct Port {
    batches: mpsc::UnboundedSender<Bytes>,
    /// Both are present once the host has admitted it.
    _connection: Option<(Connection, oneshot::Sender<()>)>,
}

impl Proxy {
    pub fn spawn(cluster: &Arc<Cluster>, name: &str, pipe: Pipe) -> Mailbox {
        let home = cluster.directory.threads.take_place();
        let (mailbox, letters) = Mailbox::far(home.runtime.clone());
        cluster.proxies.insert(name.into(), mailbox.clone());
        let (reports, reported) = mpsc::unbounded_channel();
        let (unpacker, ports, lines, askers, last_ask) = Default::default();
        let (name, used_at, runtime) = (name.into(), Instant::now(), cluster.home.clone());
        let proxy = Self {
            cluster: cluster.clone(),
            name,
            pipe,
            unpacker,
            ports,
            lines,
            askers,
            last_ask,
            reports,
            used_at,
        };
        let runtime: Handle = home.runtime.clone().unwrap_or(runtime);
        runtime.spawn(async move {
            proxy.run(letters, reported).await;
            drop(home);
        });
        mailbox
    }

    async fn run(
        mut self,
        mut letters: mpsc::Receiver<Letter>,
        reported: mpsc::UnboundedReceiver<Up>,
    ) {
        if self.serve(&mut letters, reported).await.is_err() {
            self.cluster.proxies.remove(&self.name);
        }
        letters.close();
        while let Some((message, _)) = letters.recv().await {
            self.pass_up(message);
        }
        for (_, asker) in std::mem::take(&mut self.askers) {
            asker(&mut self, None);
        }
    }

    /// It succeeds when it has become idle, and is no longer listed.
    async fn serve(
        &mut self,
        letters: &mut mpsc::Receiver<Letter>,
        mut reported: mpsc::UnboundedReceiver<Up>,
    ) -> Result<(), Broken> {
        let mut turn = Vec::new();
        loop {
            let has_room = self.pipe.has_room();
            tokio::select! {
                sound = self.pipe.wait() => sound?,
                _ = letters.recv_many(&mut turn, LETTERS_AT_ONCE), if has_room => self.used_at = Instant::now(),
                Some(report) = reported.recv() => self.pipe.put(&report),
            }
            turn.drain(..).for_each(|(message, _place)| self.pass_up(message));
            while let Some(note) = self.pipe.take()? {
                self.pass_down(note)?;
            }
            self.pipe.flush().await;
            let is_unused =
                |_: &String, _: &Mailbox| letters.sender_strong_count() == 1 && letters.is_empty();
            if self.ports.is_empty()
                && self.askers.is_empty()
                && self.used_at.elapsed() > IDLE
                && self.cluster.proxies.remove_if(&self.name, is_unused).is_some()
            {
                return Ok(());
            }
        }
    }

    fn pass_down(&mut self, note: Down) -> Result<(), Broken> {
        match note {
            Down::Packed(packed) => {
                let pass = |target, batch| match target {
                    Target::Connection(id) => {
                        drop(self.ports.get(&id).map(|it| it.batches.send(batch)))
                    }
                    Target::Line(id) => {
                        self.lines.get(&id).into_iter().for_each(|it| it.send(batch.clone()))
                    }
                };
                self.unpacker.unpack(&packed, pass).ok_or(Broken)?;
            }
            Down::Closed(id) => drop(self.ports.remove(&id)),
            Down::LineClosed(id) => drop(self.lines.remove(&id)),
            Down::Answer(ask, answer) => {
                self.askers
                    .remove(&ask)
                    .into_iter()
                    .for_each(|asker| asker(self, answer.as_deref()));
            }
            Down::Over => return Err(Broken),
        }
        Ok(())
    }

    fn pass_up(&mut self, message: Message) {
        let note = match message {
            Message::Batch(origin, parts) => Up::Batch(origin.connection, parts.into_rest()),
            Message::Closed(origin, cause) => Up::Closed(origin.connection, Refusal::of(cause)),
            Message::Away(origin, is_away) => Up::Away(origin.connection, is_away),
            Message::DatagramsBegun { federate, line, most_direct_paths } => {
                let (id, address) = (line.id, line.address);
                self.lines.insert(id, line);
                Up::DatagramsBegun { line: id, federate, address, most_direct_paths }
            }
            Message::Datagram { by, datagram, .. } => Up::Datagram(by, datagram),
            Message::DatagramsEnded { by, .. } => {
                self.lines.remove(&by);
                Up::DatagramsEnded(by)
            }
            question => return self.pass_question(question),
        };
        self.pipe.put(&note);
    }

    fn pass_question(&mut self, question: Message) {
        match question {
            Message::JoinAfar(request, user, opening, answer) => {
                let ask =
                    Ask::Join(Wire(*request).into(), (*user).clone(), FarOpening::of(&opening));
                self.seat(ask, opening, |outcome| {
                    drop(
                        answer.send(outcome.map_or_else(Admission::StartOver, Admission::Decided)),
                    );
                });
            }
            Message::Resume(federate, opening, answer) => {
                let ask = Ask::Resume(federate, FarOpening::of(&opening));
                self.seat(ask, opening, |outcome| {
                    drop(outcome.map(|it| answer.send(it.map(drop))))
                });
            }
            Message::Identify(secret, is_final, answer) => {
                self.ask(Ask::Identify(secret, is_final), answer, readable)
            }
            Message::Model(answer) => {
                let read =
                    |json: String| Model::from_json(json.as_bytes()).expect("a node wrote it");
                self.ask(Ask::Model, answer, read);
            }
            Message::LookUp(question, answer) => self.ask(Ask::LookUp(question), answer, readable),
            Message::Status(answer) => self.ask(Ask::Status, answer, |Wire(it)| it),
            Message::Waits(answer) => {
                self.ask(Ask::Waits, answer, |all: Vec<_>| {
                    all.into_iter().map(|Wire(it)| it).collect()
                });
            }
            Message::Sight { federate, object, asker, answer } => {
                self.ask(Ask::Sight { federate, object, asker: *asker }, answer, readable);
            }
            Message::Operate(input, answer) => {
                let entry = Entry::of(&input).expect("an operator's act is journalled");
                self.ask(Ask::Operate(entry), answer, readable);
            }
            Message::Evict(name, answer) => self.ask(Ask::Evict(name), answer, readable),
            Message::Inspect(view, viewer, answer) => {
                self.ask(Ask::Inspect(*view, *viewer), answer, identity)
            }
            Message::Destroy(answer) => self.ask(Ask::Destroy, answer, readable),
            Message::End(reason, answer) => {
                self.ask(Ask::End(Refusal::of(reason)), answer, readable)
            }
            _ => unreachable!("only a federation's own node sends it the others"),
        }
    }

    fn ask<T: Send + 'static, Form: DeserializeOwned + 'static>(
        &mut self,
        ask: Ask,
        answer: oneshot::Sender<T>,
        read: fn(Form) -> T,
    ) {
        self.send(ask, move |_, form| drop(form.map(|it| answer.send(read(it)))));
    }

    /// `decided` gets the opening back if the federation has ended or moved.
    fn seat(
        &mut self,
        ask: Ask,
        opening: Opening,
        decided: impl FnOnce(Result<Result<FederateHandle, Exception>, Opening>) + Send + 'static,
    ) {
        let (id, (batches, queue)) = (opening.connection.id, mpsc::unbounded_channel());
        self.ports.insert(id, Port { batches, _connection: None });
        self.send(ask, move |this, outcome| match outcome.map(readable) {
            Some(Ok(federate)) => {
                this.begin_pumping(opening.connection, queue);
                decided(Ok(Ok(federate)));
            }
            Some(refusal) => decided(Ok(refusal)),
            None => decided(Err(opening)),
        });
    }

    fn begin_pumping(&mut self, connection: Connection, queue: mpsc::UnboundedReceiver<Bytes>) {
        let (id, (lasting, ended)) = (connection.id, oneshot::channel());
        let pumping = pump(id, queue, connection.out.clone(), self.reports.clone());
        let time_limit = self.cluster.directory.limits.effective_silence();
        self.ports.entry(id).and_modify(|port| port._connection = Some((connection, lasting)));
        tokio::spawn(async move {
            tokio::select! {
                () = pumping => {}
                () = async { drop(ended.await); sleep(time_limit).await } => {}
            }
        });
    }

    fn send<Form: DeserializeOwned>(
        &mut self,
        ask: Ask,
        take: impl FnOnce(&mut Self, Option<Form>) + Send + 'static,
    ) {
        self.last_ask += 1;
        let asker = |this: &mut Self, answer: Option<&[u8]>| {
            take(this, answer.and_then(|mut it| encoding::take(&mut it).ok()));
        };
        self.askers.insert(self.last_ask, Box::new(asker));
        self.pipe.put(&Up::Ask(self.last_ask, ask.into()));
    }
}

/// Passes batches on as fast as the connection takes them, and tells the host how fast that is.
async fn pump(
    id: u64,
    mut queue: mpsc::UnboundedReceiver<Bytes>,
    out: mpsc::Sender<Bytes>,
    reports: mpsc::UnboundedSender<Up>,
) {
    let (mut taken, mut is_open) = (0, true);
    while let Some(batch) = queue.recv().await {
        taken += batch.len();
        if is_open && out.send(batch).await.is_err() {
            is_open = false;
            let closed = Exception::new(NotConnected, "its connection closed");
            let _ = reports.send(Up::Closed(id, Refusal::of(closed)));
        }
        if taken >= IN_TRANSIT_BYTES / 4 {
            let _ = reports.send(Up::Taken(id, std::mem::take(&mut taken)));
        }
    }
}

fn readable<T>(outcome: Result<T, Refusal>) -> Result<T, Exception> {
    outcome.map_err(Refusal::read)
}
