//! A server's federations: making them, finding them and ending them.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
};

use bytes::Bytes;
use muster_fom::Model;
use muster_proto::{
    Exception,
    ExceptionKind::{
        CouldNotCreateLogicalTimeFactory, FederationExecutionAlreadyExists,
        FederationExecutionDoesNotExist, RTIinternalError,
    },
    FederateHandle,
    v1::{Explanation, FederationStatus, FomModule, JoinFederationExecution, TimeType, WhyRequest},
};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::{Stream, wrappers::ReceiverStream};

use crate::{
    Limits, Role, Security,
    access::{Credentials, Gate, User},
    connection::{self, Opening},
    directory::{Directory, shutting_down, some_of},
    execution::{Admission, Charter, Joining, Lifetime, Mailbox, Message},
    sockets::Caller,
    store::Store,
    why,
};

/// Batches between a federation and a transport. More would only be a backlog that cannot collapse.
pub const BATCHES_IN_TRANSIT: usize = 2;

/// A run-time infrastructure. Clones share it. Its methods need a tokio runtime.
#[derive(Clone)]
pub struct Rti {
    pub(crate) directory: Arc<Directory>,
    pub(crate) gate: Arc<Gate>,
    /// In whose name it acts. Each listener makes a clone for each who logs in.
    pub(crate) user: Arc<User>,
}

impl Default for Rti {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}

impl Rti {
    /// An RTI with no federations yet. Its saves are kept in memory, for as long as it lasts.
    pub fn new(limits: Limits) -> Self {
        let store = Store::in_memory(limits.snapshot_bytes);
        Self::with_store(limits, store)
    }

    /// An RTI that keeps saves and service reports in a folder, which is made if it is missing.
    /// It fails if the folder cannot be written.
    pub fn with_data(limits: Limits, dir: PathBuf) -> io::Result<Self> {
        let store = Store::in_folder(dir, limits.snapshot_bytes)?;
        Ok(Self::with_store(limits, store))
    }

    /// Guards what listeners serve of it. Its own methods go on acting as an operator.
    #[must_use]
    pub fn secured(self, security: Security) -> Self {
        Self { gate: Gate::new(security), ..self }
    }

    /// The limits that it was made with.
    pub fn limits(&self) -> &Limits {
        &self.directory.limits
    }

    /// How many datagrams it has dropped as malformed, replayed or a stranger's.
    pub fn rejected_datagrams(&self) -> u64 {
        self.directory.rejected_datagrams()
    }

    /// Creates a federation that lasts until it is destroyed.
    pub async fn create_federation(
        &self,
        name: &str,
        modules: Vec<FomModule>,
        time_type: TimeType,
    ) -> Result<(), Exception> {
        self.create(name, modules, time_type, Lifetime::UntilDestroyed).await.map(drop)
    }

    /// Destroys a federation that has no federates.
    pub async fn destroy_federation(&self, name: &str) -> Result<(), Exception> {
        self.user.authorize(Role::Participant, "destroy a federation", name)?;
        loop {
            if let Some(outcome) = self.find(name)?.ask(Message::Destroy).await {
                return outcome;
            }
        }
    }

    /// The federations, in the order of their names, or the one that is named.
    pub async fn federations(
        &self,
        only: Option<&str>,
    ) -> Result<Vec<FederationStatus>, Exception> {
        let mut federations = Vec::new();
        for mailbox in self.mailboxes(only)? {
            federations.extend(mailbox.ask(Message::Status).await);
        }
        Ok(federations)
    }

    /// What federates wait for, or why one does not see an object.
    pub async fn why(&self, request: WhyRequest) -> Result<Explanation, Exception> {
        why::explain(self, request).await
    }

    /// Connects a federate: encoded `CallBatch`es go in, and encoded `CallbackBatch`es come out.
    ///
    /// The end of `calls`, or a `NotConnected` error, means that the connection has dropped.
    /// Any other error ends the link, and the federate is told.
    pub fn link<Calls>(&self, calls: Calls) -> impl Stream<Item = Bytes> + Send + use<Calls>
    where
        Calls: Stream<Item = Result<Bytes, Exception>> + Send + 'static,
    {
        let (out, callbacks) = mpsc::channel(BATCHES_IN_TRANSIT);
        tokio::spawn(connection::run(self.clone(), calls, out));
        ReceiverStream::new(callbacks)
    }

    /// Ends every federation, telling its federates why, and refuses new ones. What is being
    /// written to the data folder is finished first.
    pub async fn shut_down(&self) {
        self.directory.close();
        for mailbox in self.mailboxes(None).into_iter().flatten() {
            mailbox.ask(|done| Message::End(shutting_down(), done)).await;
        }
        let _ = timeout(self.limits().silence, self.directory.store.finish()).await;
    }

    fn with_store(limits: Limits, store: Arc<Store>) -> Self {
        let (gate, user) = (Gate::new(Security::default()), Arc::new(User::guest(Role::Operator)));
        Self { directory: Directory::new(limits, store), gate, user }
    }

    pub(crate) fn security(&self) -> &Security {
        &self.gate.security
    }

    pub(crate) fn check_connection(&self, caller: &Caller) -> Result<(), Exception> {
        self.gate.check_connection(caller, self.limits())
    }

    /// The RTI as this caller may use it.
    pub(crate) async fn log_in(
        &self,
        caller: &Caller,
        shown: Option<Credentials>,
    ) -> Result<Self, Exception> {
        self.check_connection(caller)?;
        let user = Arc::new(self.gate.log_in(caller, shown).await?);
        caller.has_logged_in.store(true, Ordering::Relaxed);
        Ok(Self { user, ..self.clone() })
    }

    pub(crate) fn with_current_account(self) -> Result<Self, Exception> {
        Ok(Self { user: Arc::new(self.gate.look_again(&self.user)?), ..self })
    }

    /// Those of the federations to which the user has access, in their order.
    pub(crate) fn names(&self) -> Vec<String> {
        self.directory.names().into_iter().filter(|it| self.user.may_enter(it)).collect()
    }

    pub(crate) fn find(&self, name: &str) -> Result<Mailbox, Exception> {
        self.user.authorize(Role::Observer, "look", name)?;
        self.directory.find(name).ok_or_else(|| {
            let others = some_of(&self.names());
            let details = format!("there is no federation {name:.256?}; this RTI has {others}");
            Exception::new(FederationExecutionDoesNotExist, details)
        })
    }

    /// Those of all federations, or of the one that is named.
    pub(crate) fn mailboxes(&self, only: Option<&str>) -> Result<Vec<Mailbox>, Exception> {
        match only {
            Some(name) => Ok(vec![self.find(name)?]),
            None => Ok(self.names().iter().filter_map(|name| self.directory.find(name)).collect()),
        }
    }

    async fn create(
        &self,
        name: &str,
        modules: Vec<FomModule>,
        time_type: TimeType,
        lifetime: Lifetime,
    ) -> Result<Mailbox, Exception> {
        self.user.authorize(Role::Participant, "create a federation", name)?;
        let model = self.merge(None, &modules).await?;
        self.directory.create(name, Charter { model, modules, time_type, lifetime })
    }

    /// The modules are merged away from the federation's task. If the federation ends or its
    /// model grows meanwhile, the join starts over.
    pub(crate) async fn join(
        &self,
        request: Box<JoinFederationExecution>,
        mut opening: Opening,
    ) -> Result<(Mailbox, FederateHandle), Exception> {
        let founder = Arc::new(());
        loop {
            let mailbox = match self.find(&request.federation) {
                Err(_) if request.create && self.user.account.role > Role::Observer => {
                    let (name, modules) = (&request.federation, request.modules.clone());
                    let time_type = time_type(request.time_type)?;
                    let lifetime = Lifetime::WhileJoined { founder: Arc::downgrade(&founder) };
                    match self.create(name, modules, time_type, lifetime).await {
                        Err(lost) if lost.kind() == FederationExecutionAlreadyExists => continue,
                        created => created?,
                    }
                }
                found => found?,
            };
            let Some(base) = mailbox.ask(Message::Model).await else { continue };
            let model = self.merge(Some(base.clone()), &request.modules).await?;
            let (request, user) = (request.clone(), self.user.clone());
            let joining = Box::new(Joining { request, user, base, model, opening });
            let failed = || Exception::new(RTIinternalError, "the federation failed at this join");
            match mailbox.join(joining).await.ok_or_else(failed)? {
                Admission::Decided(outcome) => return outcome.map(|federate| (mailbox, federate)),
                Admission::StartOver(unused) => opening = unused,
            }
        }
    }

    async fn merge(&self, base: Option<Model>, modules: &[FomModule]) -> Result<Model, Exception> {
        if let (Some(base), []) = (&base, modules) {
            return Ok(base.clone());
        }
        let (turn, modules) =
            (self.directory.merges.clone().acquire_owned().await, modules.to_vec());
        let merged = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            muster_rti_core::merge_modules(base.as_ref(), &modules)
        });
        merged.await.unwrap_or_else(|error| Err(Exception::new(RTIinternalError, error)))
    }

    pub(crate) async fn resume(
        &self,
        secret: &[u8],
        opening: Opening,
    ) -> Result<(Mailbox, FederateHandle), Exception> {
        let gone = || self.directory.refusal_of(secret);
        let (mailbox, federate) = self.directory.find_link(secret).ok_or_else(gone)?;
        mailbox.ask(|done| Message::Resume(federate, opening, done)).await.ok_or_else(gone)?;
        Ok((mailbox, federate))
    }
}

pub fn time_type(raw: i32) -> Result<TimeType, Exception> {
    TimeType::try_from(raw).map_err(|_| {
        let details = format!("{raw} is not a time type; give 1 for float64, or 2 for integer64");
        Exception::new(CouldNotCreateLogicalTimeFactory, details)
    })
}

#[cfg(test)]
mod tests {
    use muster_proto::v1::{Call, CallBatch, CallbackBatch, call::Service, callback::Kind};
    use prost::Message as _;
    use tokio_stream::StreamExt;

    use super::*;

    #[tokio::test]
    async fn a_panic_ends_one_federation_and_tells_its_federates() {
        let rti = Rti::default();
        rti.create_federation("sound", Vec::new(), TimeType::Float64).await.unwrap();
        rti.create_federation("faulty", Vec::new(), TimeType::Float64).await.unwrap();
        let join = JoinFederationExecution { federation: "faulty".into(), ..Default::default() };
        let calls = vec![Call { number: 1, service: Some(Service::Join(Box::new(join))) }];
        let first = Ok(CallBatch { calls, flow: None }.encode_to_vec().into());
        let mut link = Box::pin(rti.link(tokio_stream::once(first).chain(tokio_stream::pending())));
        link.next().await.unwrap();

        rti.directory.find("faulty").unwrap().post(Message::Panic).await;
        let last = link.collect::<Vec<_>>().await.pop().unwrap();
        let last = CallbackBatch::decode(last).unwrap().callbacks.remove(0);
        assert!(
            matches!(last.kind, Some(Kind::ConnectionLost(it)) if it.name == "RTIinternalError")
        );
        assert_eq!(rti.directory.names(), ["sound"]);
    }
}
