//! The host's end of a tunnel. To the federation it is one more transport.

use std::{convert::identity, sync::Arc};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use muster_proto::{Exception, FederateHandle, batch::Parts};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tokio::{
    sync::{mpsc, oneshot},
    task::unconstrained,
};

use super::{
    IN_TRANSIT_BYTES, Pipe,
    dictionary::Packer,
    notes::{Ask, Down, FarOpening, Target, Up},
    pipe::Broken,
};
use crate::{
    cluster::{
        Cluster,
        encoding::{self, Refusal, Wire},
    },
    connection::{Connection, Far, Opening, Origin},
    datagrams::{Line, Relayed},
    directory::Directory,
    execution::{Admission, Mailbox, Message},
    joining::join_at,
    rti::BATCHES_IN_TRANSIT,
};

const DATAGRAMS_IN_TRANSIT: usize = 1 << 14;
/// A packing ends here, so that the other node can begin on it.
const PACKING_BYTES: usize = 1 << 20;

type Batches = mpsc::Receiver<Bytes>;

pub struct Gateway {
    directory: Arc<Directory>,
    mailbox: Mailbox,
    pipe: Pipe,
    packer: Packer,
    ports: FxHashMap<u64, Port>,
    batches: FuturesUnordered<BoxFuture<'static, (u64, Option<Bytes>, Batches)>>,
    /// The federate and our own number for each of the other node's lines, and the way back.
    lines: FxHashMap<u64, (FederateHandle, u64)>,
    far_lines: FxHashMap<u64, u64>,
    datagrams: (mpsc::Sender<Relayed>, mpsc::Receiver<Relayed>),
    errands: FuturesUnordered<BoxFuture<'static, Done>>,
    /// Each gives its port when the federation has dropped the connection.
    fences: FuturesUnordered<BoxFuture<'static, u64>>,
    /// The federation has ended or left, and what its links were sent last is being passed on.
    is_closing: bool,
}

/// One of the other node's connections.
struct Port {
    /// Our own number for it.
    connection: u64,
    federate: Option<FederateHandle>,
    in_transit: usize,
    /// What is left is passed on, whether or not it is taken.
    is_fenced: bool,
    /// Present while too much is in transit.
    parked: Option<Batches>,
}

struct Done {
    ask: u64,
    answer: Option<Bytes>,
    /// The connection that has found its link.
    seated: Option<(u64, FederateHandle)>,
}

impl Gateway {
    pub fn spawn(cluster: &Cluster, mailbox: Mailbox, pipe: Pipe) {
        let runtime = mailbox.runtime().unwrap_or(&cluster.home).clone();
        let (packer, ports, batches, lines, far_lines, errands, fences, is_closing) =
            Default::default();
        let (directory, datagrams) =
            (cluster.directory.clone(), mpsc::channel(DATAGRAMS_IN_TRANSIT));
        let gateway = Self {
            directory,
            mailbox,
            pipe,
            packer,
            ports,
            batches,
            lines,
            far_lines,
            datagrams,
            errands,
            fences,
            is_closing,
        };
        runtime.spawn(gateway.run());
    }

    async fn run(mut self) {
        if self.serve().await.is_ok() {
            self.pipe.put(&Down::Over);
            return self.pipe.finish().await;
        }
        while let Some(done) = self.errands.next().await {
            self.note_seat(done.seated);
        }
        for origin in self.ports.values().filter_map(Port::origin) {
            self.mailbox.post(Message::Interrupted(origin)).await;
        }
        for &(federate, by) in self.lines.values() {
            self.mailbox.post(Message::DatagramsEnded { federate, by }).await;
        }
        // Their channels stay open until it has heard, or the federates would seem to have hung up.
        self.mailbox.ask(Message::Model).await;
    }

    async fn serve(&mut self) -> Result<(), Broken> {
        while !(self.is_closing && self.ports.is_empty() && self.errands.is_empty()) {
            let has_room = self.pipe.has_room();
            tokio::select! {
                sound = self.pipe.wait() => sound?,
                Some(batch) = self.batches.next(), if has_room => self.pass_batch(batch),
                Some(datagram) = self.datagrams.1.recv(), if has_room => self.pass_datagram(datagram),
                Some(done) = self.errands.next() => self.conclude(done),
                Some(id) = self.fences.next() => {
                    self.ports.entry(id).and_modify(|port| port.is_fenced = true);
                    self.note_taken(id, 0);
                }
                () = self.mailbox.closed(), if !self.is_closing => self.is_closing = true,
            }
            while let Some(note) = self.pipe.take()? {
                self.handle(note).await;
            }
            self.gather();
            self.pipe.flush().await;
        }
        Ok(())
    }

    /// Takes all that one turn of the federation has sent, which is what has most in common.
    fn gather(&mut self) {
        while self.pipe.has_room() && self.packer.len() < PACKING_BYTES {
            if let Ok(datagram) = self.datagrams.1.try_recv() {
                self.pass_datagram(datagram);
            } else if let Some(Some(batch)) = unconstrained(self.batches.next()).now_or_never() {
                self.pass_batch(batch);
            } else {
                break;
            }
        }
        self.put_packed();
    }

    fn put_packed(&mut self) {
        self.packer.finish().into_iter().for_each(|it| self.pipe.put(&Down::Packed(it)));
    }

    fn pass_batch(&mut self, (id, batch, batches): (u64, Option<Bytes>, Batches)) {
        let may_recur = self.ports.len() > 1;
        let (Some(batch), Some(port)) = (batch, self.ports.get_mut(&id)) else {
            self.ports.remove(&id);
            self.put_packed();
            return self.pipe.put(&Down::Closed(id));
        };
        self.packer.pack(Target::Connection(id), &batch, may_recur);
        port.in_transit += batch.len();
        port.parked = Some(batches);
        self.note_taken(id, 0);
    }

    fn pass_datagram(&mut self, (line, datagram): Relayed) {
        let Some(&id) = self.far_lines.get(&line) else { return };
        match datagram {
            Some(datagram) => self.packer.pack(Target::Line(id), &datagram, self.ports.len() > 1),
            None => {
                self.forget_line(id);
                self.pipe.put(&Down::LineClosed(id));
            }
        }
    }

    fn note_taken(&mut self, id: u64, bytes: usize) {
        let Some(port) = self.ports.get_mut(&id) else { return };
        port.in_transit = port.in_transit.saturating_sub(bytes);
        let has_room = port.in_transit < IN_TRANSIT_BYTES || port.is_fenced;
        if let Some(mut batches) = port.parked.take_if(|_| has_room) {
            self.batches.push(async move { (id, batches.recv().await, batches) }.boxed());
        }
    }

    fn forget_line(&mut self, id: u64) -> Option<(FederateHandle, u64)> {
        self.lines.remove(&id).inspect(|(_, line)| _ = self.far_lines.remove(line))
    }

    async fn handle(&mut self, note: Up) {
        let origin = |id| self.ports.get(&id).and_then(Port::origin);
        let message = match note {
            Up::Batch(id, batch) => origin(id).map(|it| Message::Batch(it, Parts::of(batch))),
            Up::Away(id, is_away) => origin(id).map(|it| Message::Away(it, is_away)),
            Up::Closed(id, cause) => origin(id).map(|it| Message::Closed(it, cause.read())),
            Up::Taken(id, bytes) => return self.note_taken(id, bytes),
            Up::DatagramsBegun { line: id, federate, address, most_direct_paths } => {
                let line = Line::by_node(address, self.datagrams.0.clone());
                self.lines.insert(id, (federate, line.id));
                self.far_lines.insert(line.id, id);
                Some(Message::DatagramsBegun { federate, line, most_direct_paths })
            }
            Up::Datagram(id, datagram) => self
                .lines
                .get(&id)
                .map(|&(federate, by)| Message::Datagram { federate, by, datagram }),
            Up::DatagramsEnded(id) => {
                self.forget_line(id).map(|(federate, by)| Message::DatagramsEnded { federate, by })
            }
            Up::Ask(number, ask) => return self.begin(number, *ask),
        };
        if let Some(message) = message {
            self.mailbox.post(message).await;
        }
    }

    fn begin(&mut self, number: u64, ask: Ask) {
        match ask {
            Ask::Join(request, user, far) => {
                let (directory, mailbox) = (self.directory.clone(), self.mailbox.clone());
                let (request, user) = (Box::new(request.0), Arc::new(user));
                self.seat(number, far, |mut opening| async move {
                    // Starting over here keeps the port, whose number the other node would use again.
                    while !mailbox.is_closed() {
                        match join_at(&directory, &mailbox, request.clone(), user.clone(), opening)
                            .await
                        {
                            Admission::Decided(outcome) => return Some(outcome),
                            Admission::StartOver(unused) => opening = unused,
                        }
                    }
                    None
                });
            }
            Ask::Resume(federate, far) => {
                let mailbox = self.mailbox.clone();
                self.seat(number, far, |opening| async move {
                    let outcome = mailbox.ask(|it| Message::Resume(federate, opening, it)).await?;
                    Some(outcome.map(|()| federate))
                });
            }
            Ask::Identify(secret, is_final) => {
                self.ask(number, move |it| Message::Identify(secret, is_final, it), portable)
            }
            Ask::Model => self.ask(number, Message::Model, |it| it.to_json()),
            Ask::LookUp(question) => self.ask(number, |it| Message::LookUp(question, it), portable),
            Ask::Status => self.ask(number, Message::Status, Wire),
            Ask::Waits => {
                self.ask(number, Message::Waits, |it| Vec::from_iter(it.into_iter().map(Wire)))
            }
            Ask::Sight { federate, object, asker } => {
                let message =
                    |answer| Message::Sight { federate, object, asker: asker.into(), answer };
                self.ask(number, message, portable);
            }
            Ask::Operate(entry) => match entry.into_input() {
                Some(input) => self.ask(number, |it| Message::Operate(input.into(), it), portable),
                None => self.pipe.put(&Down::Answer(number, None)),
            },
            Ask::Evict(name) => self.ask(number, |it| Message::Evict(name, it), portable),
            Ask::Inspect(view, viewer) => {
                self.ask(number, |it| Message::Inspect(view.into(), viewer.into(), it), identity);
            }
            Ask::Destroy => self.ask(number, Message::Destroy, portable),
            Ask::End(reason) => self.ask(number, |it| Message::End(reason.read(), it), portable),
        }
    }

    fn ask<T: Send + 'static, Form: Serialize + 'static>(
        &mut self,
        ask: u64,
        question: impl FnOnce(oneshot::Sender<T>) -> Message + Send + 'static,
        form: fn(T) -> Form,
    ) {
        let mailbox = self.mailbox.clone();
        self.run_errand(async move {
            let answer = mailbox.ask(question).await.map(|it| encoding::encode(&form(it)));
            Done { ask, answer, seated: None }
        });
    }

    /// Opens a connection for a join or a resume.
    fn seat<F>(&mut self, ask: u64, far: FarOpening, admit: impl FnOnce(Opening) -> F)
    where
        F: Future<Output = Option<Result<FederateHandle, Exception>>> + Send + 'static,
    {
        let FarOpening { connection: id, is_session, cost, flow: Wire(flow), attempt, datagrams } =
            far;
        let (out, batches) = mpsc::channel(BATCHES_IN_TRANSIT);
        let far = if is_session { Far::Session { is_away: false } } else { Far::Federate };
        let (own, fenced) = Connection::new(out, far);
        self.fences.push(fenced.map(move |_| id).boxed());
        let connection = own.id;
        self.ports.insert(
            id,
            Port {
                connection,
                federate: None,
                in_transit: 0,
                is_fenced: false,
                parked: Some(batches),
            },
        );
        let admitted = admit(Opening {
            connection: own,
            cost,
            flow,
            attempt,
            datagrams: datagrams.map(|it| it.0),
        });
        self.run_errand(async move {
            let outcome = admitted.await;
            let federate = outcome.clone().and_then(Result::ok);
            let seated = federate.map(|federate| (id, federate));
            Done { ask, answer: outcome.map(|it| encoding::encode(&portable(it))), seated }
        });
        self.note_taken(id, 0);
    }

    /// As a task, since one that waits for the mailbox here would keep its place there while `handle` waits too.
    fn run_errand(&mut self, errand: impl Future<Output = Done> + Send + 'static) {
        let done = tokio::spawn(errand);
        self.errands.push(async { done.await.expect("an errand only waits") }.boxed());
    }

    fn conclude(&mut self, Done { ask, answer, seated }: Done) {
        self.note_seat(seated);
        self.pipe.put(&Down::Answer(ask, answer));
    }

    fn note_seat(&mut self, seated: Option<(u64, FederateHandle)>) {
        if let Some((id, federate)) = seated {
            self.ports.entry(id).and_modify(|port| port.federate = Some(federate));
        }
    }
}

impl Port {
    fn origin(&self) -> Option<Origin> {
        Some(Origin { federate: self.federate?, connection: self.connection })
    }
}

fn portable<T>(outcome: Result<T, Exception>) -> Result<T, Refusal> {
    outcome.map_err(Refusal::of)
}
