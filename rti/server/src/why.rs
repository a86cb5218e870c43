//! Puts a question about waits or sight to the federations that it concerns.

use muster_proto::{
    Exception,
    ExceptionKind::{FederationExecutionDoesNotExist, MalformedMessage, NameNotFound},
    v1::{Explanation, WhyRequest},
};

use crate::{Rti, directory::some_of, execution::Message};

pub async fn explain(rti: &Rti, request: WhyRequest) -> Result<Explanation, Exception> {
    let WhyRequest { federation, federate, object } = request;
    match (federate, object) {
        (federate, None) => waits(rti, federation.as_deref(), federate.as_deref()).await,
        (Some(federate), Some(object)) => sight(rti, federation, federate, object).await,
        (None, Some(object)) => {
            let details = format!("name the federate that does not see {object:.256?}");
            Err(Exception::new(MalformedMessage, details))
        }
    }
}

async fn waits(
    rti: &Rti,
    federation: Option<&str>,
    federate: Option<&str>,
) -> Result<Explanation, Exception> {
    let mut waits = rti.ask_each(federation, Message::Waits).await?.concat();
    if let Some(federate) = federate {
        let statuses = rti.ask_each(federation, Message::Status).await?;
        let members = statuses.into_iter().flat_map(|it| it.federates).filter_map(|it| it.member);
        let names = Vec::from_iter(members.map(|member| member.name));
        if !names.iter().any(|name| name == federate) {
            let place = federation.map_or("this RTI".into(), |name| format!("{name:?}"));
            let details =
                format!("{place} has no federate {federate:.256?}; it has {}", some_of(&names));
            return Err(Exception::new(NameNotFound, details));
        }
        waits.retain(|wait| wait.federate == federate);
    }
    Ok(Explanation { waits, causes: Vec::new() })
}

async fn sight(
    rti: &Rti,
    federation: Option<String>,
    federate: String,
    object: String,
) -> Result<Explanation, Exception> {
    loop {
        let [mailbox] = &rti.mailboxes(federation.as_deref()).await?[..] else {
            let details =
                format!("name a federation; this RTI has {}", some_of(&rti.names().await?));
            return Err(Exception::new(FederationExecutionDoesNotExist, details));
        };
        let (federate, object) = (federate.clone(), object.clone());
        let asker = Box::new(rti.user.principal());
        if let Some(causes) =
            mailbox.ask(|answer| Message::Sight { federate, object, asker, answer }).await
        {
            return Ok(Explanation { waits: Vec::new(), causes: causes? });
        }
    }
}
