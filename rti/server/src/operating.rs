//! What only an operator may do to a federation.

use std::time::Duration;

use muster_proto::{
    Exception,
    ExceptionKind::{Evicted, MalformedMessage, OperationFailed},
    v1::{OperateRequest, operate_request::Act},
};
use muster_rti_core::{Input, View};
use tokio::time::timeout;
use tracing::info;

use crate::{
    Role, Rti,
    execution::{Answer, Message},
};

/// Federates can take as long as they like to save, but a caller wants an answer.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Rti {
    /// Stops or restarts the traffic of an object or interaction class, and of its subclasses.
    pub async fn switch_class(
        &self,
        federation: &str,
        class: &str,
        on: bool,
    ) -> Result<(), Exception> {
        let input = Input::SwitchClass { class: class.into(), on };
        let act = if on { "switch a class on" } else { "switch a class off" };
        self.order(federation, act, class, |answer| Message::Operate(Box::new(input), answer)).await
    }

    /// Evicts a federate, or saves or restores a federation and waits for the outcome.
    pub async fn operate(&self, request: OperateRequest) -> Result<(), Exception> {
        let federation = &request.federation;
        let (act, label, input) = match request.act {
            Some(Act::Evict(name)) => {
                let message = |answer| Message::Evict(name.clone(), answer);
                return self.order(federation, "evict a federate", &name, message).await;
            }
            Some(Act::Save(label)) => ("save", label.clone(), Input::Save { label }),
            Some(Act::Restore(label)) => ("restore", label.clone(), Input::Restore { label }),
            None => return Err(Exception::new(MalformedMessage, "the request names no act")),
        };
        let order = self.order(federation, act, &label, |it| Message::Operate(Box::new(input), it));
        timeout(LONGEST_WAIT, order).await.unwrap_or_else(|_| {
            let details = format!(
                "the {act} has not ended in {LONGEST_WAIT:?}, and goes on; `muster why` says who holds it up"
            );
            Err(Exception::new(OperationFailed, details))
        })
    }

    /// Destroys a federation, whoever is joined.
    pub async fn end_federation(&self, name: &str) -> Result<(), Exception> {
        let reason = Exception::new(Evicted, "an operator has destroyed the federation");
        self.order(name, "destroy a federation by force", name, |it| Message::End(reason, it)).await
    }

    pub(crate) async fn inspect(
        &self,
        federation: &str,
        view: View,
    ) -> Result<serde_json::Value, Exception> {
        let (mailbox, viewer) = (self.find(federation).await?, Box::new(self.user.principal()));
        mailbox
            .ask(|answer| Message::Inspect(Box::new(view), viewer, answer))
            .await
            .ok_or_else(ended)
    }

    async fn order(
        &self,
        federation: &str,
        act: &str,
        subject: &str,
        message: impl FnOnce(Answer) -> Message,
    ) -> Result<(), Exception> {
        self.user.authorize(Role::Operator, act, federation)?;
        let mailbox = self.find(federation).await?;
        // Beforehand, since a save goes on when its caller does not wait.
        info!(federation, act, subject, by = %self.user, "an operator acts");
        mailbox.ask(message).await.ok_or_else(ended)?
    }
}

fn ended() -> Exception {
    Exception::new(OperationFailed, "the federation has ended meanwhile, or moved to another node")
}
