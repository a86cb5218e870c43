//! The federate's end of a link, held for it by its session.

use std::{
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::{NotConnected, RTIinternalError},
    batch::{self, Part, Parts},
    v1::{Call, Callback, Flow, JoinFederationExecution, call::Service, callback::Kind},
};
use muster_rti_core::Question;
use prost::Message as _;
use tokio::sync::{mpsc, oneshot};

use super::{errands::Done, not_joined};
use crate::{
    Rti,
    connection::{Connection, Far, Opening, Origin},
    execution::{Mailbox, Message},
    fedpro::translation::answer_of_finding,
    rti::BATCHES_IN_TRANSIT,
};

pub struct Membership {
    mailbox: Mailbox,
    origin: Origin,
    batches: mpsc::Receiver<Bytes>,
    /// What is left of the last of `batches`.
    unread: Parts,
    /// It completes when the link has ended, and is then taken.
    link_end: Option<oneshot::Receiver<()>>,
    calls: Vec<u8>,
    last_call: u64,
    spent: u64,
    credit: u64,
    /// What the federation has been told.
    is_away: bool,
    /// A message that waits for room in the mailbox.
    posting: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl Membership {
    pub async fn join(
        rti: &Rti,
        request: JoinFederationExecution,
    ) -> Result<(Self, Model), Exception> {
        let (out, batches) = mpsc::channel(BATCHES_IN_TRANSIT);
        let (connection, link_end) = Connection::new(out, Far::Session { is_away: false });
        let id = connection.id;
        // The link is paced by our not taking its batches.
        let flow = Flow { credit: u64::MAX, ..Flow::default() };
        let opening = Opening { connection, cost: 0, flow };
        let (mailbox, federate) = rti.join(Box::new(request), opening).await?;
        let model = mailbox.ask(Message::Model).await.ok_or_else(link_ended)?;
        let membership = Self {
            mailbox,
            origin: Origin { federate, connection: id },
            batches,
            unread: Parts::default(),
            link_end: Some(link_end),
            calls: Vec::new(),
            last_call: 1,
            spent: 0,
            credit: 0,
            is_away: false,
            posting: None,
        };
        Ok((membership, model))
    }

    pub fn has_credit(&self) -> bool {
        self.spent < self.credit
    }

    pub fn send(&mut self, service: Service) {
        self.last_call += 1;
        let call = Call { number: self.last_call, service: Some(service) };
        self.spent += batch::put_item(&mut self.calls, &call) as u64;
    }

    /// Passes on the calls so far, and whether the federate is away. Returns whether it did any.
    pub fn post(&mut self, context: &mut Context<'_>, is_away: bool) -> bool {
        if let Some(posting) = &mut self.posting {
            let is_posted = posting.as_mut().poll(context).is_ready();
            self.posting.take_if(|_| is_posted);
            return is_posted;
        }
        let Some(message) = self.next_message(is_away) else { return false };
        if let Some(message) = self.mailbox.try_post(message) {
            let mailbox = self.mailbox.clone();
            self.posting = Some(Box::pin(async move { mailbox.post(message).await }));
        }
        true
    }

    pub fn look_up(
        &self,
        question: Question,
    ) -> impl Future<Output = Result<Done, Exception>> + use<> {
        let mailbox = self.mailbox.clone();
        async move {
            let finding = mailbox.ask(|answer| Message::LookUp(question, answer)).await;
            Ok(Done::Answered(answer_of_finding(finding.ok_or_else(not_joined)??)))
        }
    }

    /// The next callback, or `None` for other news. Without `has_room` it begins no new batch
    /// while the link lasts.
    pub fn poll_callback(
        &mut self,
        context: &mut Context<'_>,
        has_room: bool,
    ) -> Poll<Result<Option<Kind>, Exception>> {
        match self.unread.next().transpose()? {
            Some(Part::Item(encoded)) => {
                let callback =
                    Callback::decode(encoded).map_err(|it| Exception::new(RTIinternalError, it));
                return Poll::Ready(callback.map(|it| it.kind));
            }
            Some(Part::Flow(flow)) => self.credit = self.credit.max(flow.credit),
            None => {
                self.unread = Parts::default();
                if !has_room && let Some(link_end) = &mut self.link_end {
                    let _ = ready!(Pin::new(link_end).poll(context));
                    self.link_end = None;
                }
                self.unread =
                    Parts::of(ready!(self.batches.poll_recv(context)).ok_or_else(link_ended)?);
            }
        }
        Poll::Ready(Ok(None))
    }

    pub async fn leave(mut self, reason: Exception) {
        if let Some(posting) = self.posting.take() {
            posting.await;
        }
        if let Some(calls) = self.next_message(self.is_away) {
            self.mailbox.post(calls).await;
        }
        self.mailbox.post(Message::Closed(self.origin, reason)).await;
    }

    fn next_message(&mut self, is_away: bool) -> Option<Message> {
        if !self.calls.is_empty() {
            return Some(Message::Batch(self.origin, Parts::of(mem::take(&mut self.calls).into())));
        }
        (mem::replace(&mut self.is_away, is_away) != is_away)
            .then_some(Message::Away(self.origin, is_away))
    }
}

fn link_ended() -> Exception {
    Exception::new(NotConnected, "the RTI ended the membership while the federate was not reading")
}
