//! The federate's end of a link, held for it by its session.

use std::{
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, future::BoxFuture};
use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::{NotConnected, RTIinternalError},
    batch::{self, Part, Parts},
    v1::{
        Call, Callback, Flow, JoinFederationExecution, Reply, call::Service, callback::Kind,
        reply::Outcome,
    },
};
use muster_rti_core::Question;
use prost::Message as _;
use tokio::sync::oneshot;

use super::{
    errands::Done,
    failover::{Attachment, Failover},
    not_joined,
};
use crate::{
    Rti,
    execution::{Mailbox, Message},
    fedpro::translation::answer_of_finding,
};

pub struct Membership {
    rti: Rti,
    federation: String,
    link: Attachment,
    /// What is left of the last batch.
    unread: Parts,
    /// The next batch, and what its calls cost.
    calls: Vec<u8>,
    cost: u64,
    last_call: u64,
    spent: u64,
    credit: u64,
    /// What the federation has been told.
    is_away: bool,
    /// A message that waits for room in the mailbox.
    posting: Option<BoxFuture<'static, ()>>,
    /// Present in a cluster.
    failover: Option<Failover>,
    phase: Phase,
}

enum Phase {
    Open,
    Resuming(BoxFuture<'static, Result<Attachment, Exception>>),
    /// The next flow says where the calls go on.
    AwaitingFlow,
}

impl Membership {
    pub async fn join(
        rti: &Rti,
        request: JoinFederationExecution,
    ) -> Result<(Self, Model), Exception> {
        let federation = request.federation.clone();
        let request = Box::new(JoinFederationExecution { fails_over: true, ..request });
        let link = Attachment::open(0, |opening| rti.join(request, opening)).await?;
        let model = link.mailbox.ask(Message::Model).await.ok_or_else(link_ended)?;
        let membership = Self {
            rti: rti.clone(),
            federation,
            link,
            unread: Parts::default(),
            calls: Vec::new(),
            cost: 0,
            last_call: 1,
            spent: 0,
            credit: 0,
            is_away: false,
            posting: None,
            failover: rti.cluster.as_deref().map(Failover::new),
            phase: Phase::Open,
        };
        Ok((membership, model))
    }

    pub fn has_credit(&self) -> bool {
        self.spent < self.credit
    }

    pub fn send(&mut self, service: Service) {
        self.last_call += 1;
        let call = Call { number: self.last_call, service: Some(service) };
        let cost = batch::put_item(&mut self.calls, &call) as u64;
        self.cost += cost;
        self.spent += cost;
    }

    /// Passes on the calls so far, and whether the federate is away. Returns whether it did any.
    pub fn post(&mut self, context: &mut Context<'_>, is_away: bool) -> bool {
        if let Some(posting) = &mut self.posting {
            let is_posted = posting.as_mut().poll(context).is_ready();
            self.posting.take_if(|_| is_posted);
            return is_posted;
        }
        let Some(message) = self.next_message(is_away) else { return false };
        if let Some(message) = self.link.mailbox.try_post(message) {
            let mailbox = self.link.mailbox.clone();
            self.posting = Some(Box::pin(async move { mailbox.post(message).await }));
        }
        true
    }

    pub fn look_up(
        &self,
        question: Question,
    ) -> impl Future<Output = Result<Done, Exception>> + use<> {
        let (rti, federation) = (self.rti.clone(), self.federation.clone());
        let mut mailbox: Mailbox = self.link.mailbox.clone();
        async move {
            loop {
                let ask = |answer: oneshot::Sender<_>| Message::LookUp(question.clone(), answer);
                if let Some(finding) = mailbox.ask(ask).await {
                    return Ok(Done::Answered(answer_of_finding(finding?)));
                }
                let cluster = rti.cluster.as_ref().ok_or_else(not_joined)?;
                mailbox = cluster.locate(&federation).await?.ok_or_else(not_joined)?;
            }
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
            // It is the answer to our own `resume`.
            Some(Part::Item(_)) if matches!(self.phase, Phase::AwaitingFlow) => {}
            Some(Part::Item(encoded)) => {
                let callback =
                    Callback::decode(encoded).map_err(|it| Exception::new(RTIinternalError, it))?;
                if let Some(failover) = &mut self.failover
                    && let Some(Kind::Reply(Reply { outcome: Some(Outcome::Joined(it)), .. })) =
                        &callback.kind
                {
                    failover.secret = it.secret.to_vec().into();
                }
                return Poll::Ready(Ok(callback.kind));
            }
            Some(Part::Flow(flow)) => self.handle_flow(&flow),
            None => {
                self.unread = Parts::default();
                ready!(self.poll_batch(context, has_room))?;
            }
        }
        Poll::Ready(Ok(None))
    }

    pub async fn leave(mut self, reason: Exception) {
        if let Some(posting) = self.posting.take() {
            posting.await;
        }
        while let Some(calls) = self.next_message(self.is_away) {
            self.link.mailbox.post(calls).await;
        }
        self.link.mailbox.post(Message::Closed(self.link.origin, reason)).await;
        if self.failover.is_some() {
            // Its answer shows that the host has heard.
            self.link.mailbox.ask(|it| Message::LookUp(Question::OrderName(0), it)).await;
        }
    }

    fn poll_batch(
        &mut self,
        context: &mut Context<'_>,
        has_room: bool,
    ) -> Poll<Result<(), Exception>> {
        if let Phase::Resuming(resuming) = &mut self.phase {
            self.link = ready!(resuming.poll_unpin(context))?;
            self.phase = Phase::AwaitingFlow;
        }
        if !has_room && let Some(fenced) = &mut self.link.fenced {
            let _ = ready!(Pin::new(fenced).poll(context));
            self.link.fenced = None;
        }
        match (ready!(self.link.batches.poll_recv(context)), &mut self.failover) {
            (Some(batch), failover) => {
                failover.iter_mut().for_each(|it| it.unacknowledged_bytes += batch.len());
                self.unread = Parts::of(batch);
            }
            (None, Some(failover)) if !failover.secret.is_empty() => {
                self.phase = Phase::Resuming(failover.resume(self.rti.clone()).boxed());
                (self.credit, self.is_away, self.posting) = Default::default();
            }
            (None, _) => return Poll::Ready(Err(link_ended())),
        }
        Poll::Ready(Ok(()))
    }

    fn handle_flow(&mut self, flow: &Flow) {
        self.credit = self.credit.max(flow.credit);
        let Some(failover) = &mut self.failover else { return };
        failover.through = failover.through.max(flow.through);
        match mem::replace(&mut self.phase, Phase::Open) {
            Phase::AwaitingFlow => {
                self.spent = failover.calls.rewind(flow.acknowledged) + self.cost
            }
            _ => failover.calls.acknowledge(flow.acknowledged),
        }
    }

    fn next_message(&mut self, is_away: bool) -> Option<Message> {
        if !matches!(self.phase, Phase::Open) {
            return None;
        }
        if let Some(batch) = self.next_batch() {
            return Some(Message::Batch(self.link.origin, Parts::of(batch.into())));
        }
        (mem::replace(&mut self.is_away, is_away) != is_away)
            .then_some(Message::Away(self.link.origin, is_away))
    }

    fn next_batch(&mut self) -> Option<Vec<u8>> {
        if let Some((replayed, _)) = self.failover.as_mut().and_then(|it| it.calls.replay()) {
            return Some(replayed);
        }
        let (mut batch, cost) = (mem::take(&mut self.calls), mem::take(&mut self.cost));
        if let Some(failover) = self.failover.as_mut().filter(|it| cost > 0 || it.owes_flow()) {
            if cost > 0 {
                failover.calls.keep(&batch, cost, self.last_call);
            }
            failover.unacknowledged_bytes = 0;
            batch::put_flow(
                &mut batch,
                &Flow { acknowledged: failover.through, ..Flow::default() },
            );
        }
        Some(batch).filter(|it| !it.is_empty())
    }
}

fn link_ended() -> Exception {
    Exception::new(NotConnected, "the RTI ended the membership while the federate was not reading")
}
