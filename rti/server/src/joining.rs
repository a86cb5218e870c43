//! Takes a connection's first call to its federation.

use std::sync::Arc;

use muster_proto::{
    Exception,
    ExceptionKind::{ConnectionFailed, FederationExecutionAlreadyExists, RTIinternalError},
    FederateHandle,
    v1::JoinFederationExecution,
};

use crate::{
    Role, Rti,
    access::User,
    connection::Opening,
    directory::{Directory, Secret, no_link},
    execution::{Admission, Joining, Lifetime, Mailbox, Message},
    rti::time_type,
};

impl Rti {
    /// If the federation ends or moves meanwhile, or its model grows, the join starts over.
    pub(crate) async fn join(
        &self,
        request: Box<JoinFederationExecution>,
        mut opening: Opening,
    ) -> Result<(Mailbox, FederateHandle), Exception> {
        let (founder, name) = (Arc::new(()), &request.federation);
        let may_create = request.create && self.user.account.role > Role::Observer;
        loop {
            let mailbox = match self.look_for(name).await? {
                Some(mailbox) => mailbox,
                None if may_create => {
                    let (modules, time_type) =
                        (request.modules.clone(), time_type(request.time_type)?);
                    let lifetime = Lifetime::WhileJoined { founder: Arc::downgrade(&founder) };
                    match self.create(name, modules, time_type, lifetime).await {
                        Err(fault) if fault.kind() != FederationExecutionAlreadyExists => {
                            return Err(fault);
                        }
                        _ => continue,
                    }
                }
                None => self.find(name).await?,
            };
            let (request, user) = (request.clone(), self.user.clone());
            match join_at(&self.directory, &mailbox, request, user, opening).await {
                Admission::Decided(outcome) => return outcome.map(|federate| (mailbox, federate)),
                Admission::StartOver(unused) => opening = unused,
            }
        }
    }

    pub(crate) async fn resume(
        &self,
        secret: &[u8],
        opening: Opening,
    ) -> Result<(Mailbox, FederateHandle), Exception> {
        let (mailbox, federate) = self.find_link(secret).await?;
        match mailbox.ask(|answer| Message::Resume(federate, opening, answer)).await {
            Some(outcome) => outcome.map(|()| (mailbox, federate)),
            None if self.cluster.is_some() => Err(moving()),
            None => Err(self.directory.find_link(secret).err().unwrap_or_else(no_link)),
        }
    }

    /// For a stranger, who is not worth a question to NATS.
    pub(crate) async fn find_present_link(
        &self,
        secret: &[u8],
    ) -> Option<(Mailbox, FederateHandle)> {
        let Some(cluster) = &self.cluster else { return self.directory.find_link(secret).ok() };
        let (secret, federation) = Secret::split(secret)?;
        let mailbox = cluster.at_hand(federation)?;
        let federate =
            mailbox.ask(|answer| Message::Identify(secret, false, answer)).await?.ok()?;
        Some((mailbox, federate))
    }

    async fn find_link(&self, secret: &[u8]) -> Result<(Mailbox, FederateHandle), Exception> {
        let Some(cluster) = &self.cluster else { return self.directory.find_link(secret) };
        let (secret, federation) = Secret::split(secret).ok_or_else(no_link)?;
        loop {
            cluster.check_fit()?;
            let mailbox = cluster.locate(federation).await?.ok_or_else(no_link)?;
            if let Some(federate) =
                mailbox.ask(|it| Message::Identify(secret.clone(), true, it)).await
            {
                return Ok((mailbox, federate?));
            }
        }
    }
}

pub async fn join_at(
    directory: &Directory,
    mailbox: &Mailbox,
    request: Box<JoinFederationExecution>,
    user: Arc<User>,
    opening: Opening,
) -> Admission {
    let admission = if mailbox.is_far() {
        let message = |opening, answer| Message::JoinAfar(request, user, opening, answer);
        mailbox.join(opening, message).await
    } else {
        let Some(base) = mailbox.ask(Message::Model).await else {
            return Admission::StartOver(opening);
        };
        let model = match directory.merge(Some(base.clone()), &request.modules).await {
            Ok(model) => model,
            Err(fault) => return Admission::Decided(Err(fault)),
        };
        let joining = |opening| Box::new(Joining { request, user, base, model, opening });
        mailbox.join(opening, |opening, answer| Message::Join(joining(opening), answer)).await
    };
    let failed = || Exception::new(RTIinternalError, "the federation failed at this join");
    admission.unwrap_or_else(|| Admission::Decided(Err(failed())))
}

fn moving() -> Exception {
    Exception::new(ConnectionFailed, "the federation is moving to another node; try again")
}
