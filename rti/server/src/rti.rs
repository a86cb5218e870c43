//! A server's federations: making them, finding them and ending them.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{CouldNotCreateLogicalTimeFactory, FederationExecutionDoesNotExist},
    v1::{Explanation, FederationStatus, FomModule, TimeType, WhyRequest},
};
use tokio::{sync::oneshot, time::timeout};
use tokio_stream::Stream;

use crate::{
    Limits, Role, Security,
    access::{Credentials, Gate, User},
    cluster::Cluster,
    connection,
    directory::{Directory, shutting_down, some_of},
    execution::{Charter, Lifetime, Mailbox, Message},
    outflow::Outflow,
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
    pub(crate) cluster: Option<Arc<Cluster>>,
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
        self.create(name, modules, time_type, Lifetime::UntilDestroyed).await
    }

    /// Destroys a federation that has no federates.
    pub async fn destroy_federation(&self, name: &str) -> Result<(), Exception> {
        self.user.authorize(Role::Participant, "destroy a federation", name)?;
        loop {
            if let Some(outcome) = self.find(name).await?.ask(Message::Destroy).await {
                return outcome;
            }
        }
    }

    /// The federations, in the order of their names, or the one that is named.
    pub async fn federations(
        &self,
        only: Option<&str>,
    ) -> Result<Vec<FederationStatus>, Exception> {
        self.ask_each(only, Message::Status).await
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
        let (out, callbacks) = Outflow::open(self);
        tokio::spawn(connection::run(self.clone(), calls, out));
        callbacks
    }

    /// Ends every federation, telling its federates why, and refuses new ones. What is being
    /// written to the data folder is finished first.
    ///
    /// A node of a cluster hands its federations to the others instead, and its federates resume
    /// there.
    pub async fn shut_down(&self) {
        if let Some(cluster) = &self.cluster {
            return cluster.drain().await;
        }
        self.directory.close();
        for mailbox in self.mailboxes(None).await.into_iter().flatten() {
            mailbox.ask(|done| Message::End(shutting_down(), done)).await;
        }
        let _ = timeout(self.limits().silence, self.directory.store.finish()).await;
    }

    fn with_store(limits: Limits, store: Arc<Store>) -> Self {
        let (gate, user) = (Gate::new(Security::default()), Arc::new(User::guest(Role::Operator)));
        Self { directory: Directory::new(limits, store), gate, cluster: None, user }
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
    pub(crate) async fn names(&self) -> Result<Vec<String>, Exception> {
        let all = match &self.cluster {
            Some(cluster) => cluster.names().await?,
            None => self.directory.names(),
        };
        Ok(all.into_iter().filter(|it| self.user.may_enter(it)).collect())
    }

    pub(crate) async fn find(&self, name: &str) -> Result<Mailbox, Exception> {
        if let Some(mailbox) = self.look_for(name).await? {
            return Ok(mailbox);
        }
        let others = some_of(&self.names().await?);
        let details = format!("there is no federation {name:.256?}; this RTI has {others}");
        Err(Exception::new(FederationExecutionDoesNotExist, details))
    }

    pub(crate) async fn look_for(&self, name: &str) -> Result<Option<Mailbox>, Exception> {
        self.user.authorize(Role::Observer, "look", name)?;
        match &self.cluster {
            Some(cluster) => cluster.locate(name).await,
            None => Ok(self.directory.find(name)),
        }
    }

    /// Those of all federations, or of the one that is named.
    pub(crate) async fn mailboxes(&self, only: Option<&str>) -> Result<Vec<Mailbox>, Exception> {
        if let Some(name) = only {
            return Ok(vec![self.find(name).await?]);
        }
        let names = self.names().await?;
        Ok(match &self.cluster {
            Some(cluster) => cluster.locate_all(names).await,
            None => names.iter().filter_map(|name| self.directory.find(name)).collect(),
        })
    }

    /// Asks all federations, or the one that is named. One that has ended meanwhile gives nothing.
    pub(crate) async fn ask_each<T>(
        &self,
        only: Option<&str>,
        question: fn(oneshot::Sender<T>) -> Message,
    ) -> Result<Vec<T>, Exception> {
        // In a cluster it may only have moved.
        let mut retries = if self.cluster.is_some() { 2 } else { 0 };
        loop {
            let (mailboxes, mut answers) = (self.mailboxes(only).await?, Vec::new());
            for mailbox in &mailboxes {
                answers.extend(mailbox.ask(question).await);
            }
            if answers.len() == mailboxes.len() || retries == 0 {
                return Ok(answers);
            }
            retries -= 1;
        }
    }

    pub(crate) async fn create(
        &self,
        name: &str,
        modules: Vec<FomModule>,
        time_type: TimeType,
        lifetime: Lifetime,
    ) -> Result<(), Exception> {
        self.user.authorize(Role::Participant, "create a federation", name)?;
        let model = self.directory.merge(None, &modules).await?;
        let charter = Charter { model, modules, time_type, lifetime };
        match &self.cluster {
            Some(cluster) => cluster.create(name, charter).await,
            None => self.directory.create(name, charter).map(drop),
        }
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
    use muster_proto::v1::{
        Call, CallBatch, CallbackBatch, JoinFederationExecution, call::Service, callback::Kind,
    };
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
