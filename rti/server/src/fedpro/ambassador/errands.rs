//! The calls that are about a federation as a whole, and need no membership.

use std::{net::IpAddr, sync::Arc};

use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::RTIinternalError,
    fedpro::{Answer, FomModule, RtiConfiguration, callback_request::CallbackRequest as Callback},
    v1,
};
use tokio::{sync::SemaphorePermit, task::spawn_blocking};

use super::membership::Membership;
use crate::Rti;
use crate::fedpro::{
    door::Door,
    modules,
    translation::{Errand, report_federations, report_members, time_type_named},
};

pub enum Done {
    Connected(Rti, Option<RtiConfiguration>),
    Answered(Answer),
    /// The call's response is empty, and this follows it.
    Reported(Callback),
    Joined(Box<Membership>, Model),
}

pub async fn run(
    door: Arc<Door>,
    rti: Rti,
    errand: Errand,
    host: IpAddr,
) -> Result<Done, Exception> {
    let rti = rti.with_current_account()?;
    match errand {
        Errand::Create { federation, modules, management, time_type } => {
            let time_type = time_type_named(&time_type)?;
            let (modules, _turn) = gather(&door, management, modules).await?;
            rti.create_federation(&federation, modules, time_type).await?;
        }
        Errand::Destroy(federation) => rti.destroy_federation(&federation).await?,
        Errand::ListFederations => {
            return Ok(Done::Reported(report_federations(rti.federations(None).await?)));
        }
        Errand::ListMembers(name) => {
            let found = rti.federations(Some(&name)).await.ok().and_then(|mut it| it.pop());
            return Ok(Done::Reported(report_members(name, found)));
        }
        Errand::Join { federation, name, federate_type, modules } => {
            let (modules, _turn) = gather(&door, None, modules).await?;
            let host = host.to_string();
            let request = v1::JoinFederationExecution {
                federation,
                name,
                federate_type,
                modules,
                host,
                ..Default::default()
            };
            let (membership, model) = Membership::join(&rti, request).await?;
            return Ok(Done::Joined(Box::new(membership), model));
        }
    }
    Ok(Done::Answered(Answer::Nothing))
}

async fn gather(
    door: &Door,
    management: Option<FomModule>,
    modules: Vec<FomModule>,
) -> Result<(Vec<v1::FomModule>, Option<SemaphorePermit<'_>>), Exception> {
    if management.is_none() && modules.is_empty() {
        return Ok((Vec::new(), None));
    }
    let (turn, folder) = (door.module_sets.acquire().await.ok(), door.settings.fom_dir.clone());
    let gathered = spawn_blocking(move || modules::gather(management, modules, folder.as_deref()));
    Ok((gathered.await.map_err(|error| Exception::new(RTIinternalError, error))??, turn))
}
