//! An RTI as a whole, and the calls that need no federate.

use std::{fmt, sync::Arc};

use bytes::Bytes;
use muster_fom::{MAX_SET_BYTES, Source};
use muster_proto::{
    DEFAULT_ADDRESS, Exception,
    ExceptionKind::MessageTooLarge,
    v1::{FomModule, OperateRequest, WhyRequest, operate_request::Act},
};

use crate::{
    FederationStatus, Task, TimeType, Wait,
    remote::{Remote, variable},
    transport::Transport,
};

/// Where federates join. The default is what `MUSTER_RTI` says, or else [`DEFAULT_ADDRESS`].
///
/// ```no_run
/// # use muster_sdk::prelude::*;
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let rti = Rti::at("tls://rti.example.org:15160")
///     .trusting(std::fs::read("certificate.pem")?)
///     .with_credentials(std::fs::read_to_string("ann.token")?);
/// for federation in rti.federations().wait()? {
///     println!("{} has {} federates", federation.name, federation.federates.len());
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Rti(pub(crate) Transport);

impl Rti {
    /// The RTI at `HOST:PORT` or `tls://HOST:PORT`. Of several addresses with commas between, the
    /// first that answers. If they are the nodes of a cluster, a federate moves to another when its
    /// own fails.
    pub fn at(addresses: &str) -> Self {
        Self(Transport::Grpc(Remote { addresses: addresses.into(), ..Remote::default() }.into()))
    }

    /// Logs in with a token, or with `ACCOUNT:PASSWORD`. The default is what `MUSTER_CREDENTIALS`
    /// holds, or else the first line of the file that `MUSTER_CREDENTIALS_FILE` names.
    ///
    /// They go unencrypted only to this machine, or to an address that begins with `http://`.
    #[must_use]
    pub fn with_credentials(self, credentials: impl Into<String>) -> Self {
        self.change(|remote| remote.credentials = Some(credentials.into()))
    }

    /// Trusts these certificates alone, given as PEM. The default is the file that `MUSTER_TRUST`
    /// names, or else those that the system trusts.
    #[must_use]
    pub fn trusting(self, certificates: impl Into<Vec<u8>>) -> Self {
        self.change(|remote| remote.trusted = Some(certificates.into()))
    }

    /// A new RTI inside this process, with no socket. Its clones reach the same federations.
    #[cfg(feature = "embedded")]
    pub fn embedded() -> Self {
        Self(Transport::Embedded(muster_rti_server::Rti::default()))
    }

    /// Creates a federation that lasts until it is destroyed.
    ///
    /// Most federates need not: the first to join with a model creates the federation.
    #[doc(alias = "createFederationExecution", alias = "createFederationExecutionWithMIM")]
    pub fn create_federation(&self, name: &str, modules: &[Source]) -> Task<()> {
        self.create_federation_with(name, modules, TimeType::default())
    }

    /// The same, with a choice of its logical time's type.
    pub fn create_federation_with(
        &self,
        name: &str,
        modules: &[Source],
        time_type: TimeType,
    ) -> Task<()> {
        let (transport, name, modules) = (self.0.clone(), name.into(), wire_modules(modules));
        Task::spawn(async move { transport.create(name, modules?, time_type.wire()).await })
    }

    /// Destroys a federation that has no federates.
    #[doc(alias = "destroyFederationExecution")]
    pub fn destroy_federation(&self, name: &str) -> Task<()> {
        let (transport, name) = (self.0.clone(), name.into());
        Task::spawn(async move { transport.destroy(name, false).await })
    }

    /// Destroys a federation, and evicts whoever is joined. It takes an operator, as do the next four.
    pub fn end_federation(&self, name: &str) -> Task<()> {
        let (transport, name) = (self.0.clone(), name.into());
        Task::spawn(async move { transport.destroy(name, true).await })
    }

    /// Ends a federate's membership, as if it had been lost.
    pub fn evict(&self, federation: &str, federate: &str) -> Task<()> {
        self.operate(federation, Act::Evict(federate.into()))
    }

    /// Saves a federation without joining it, and is done when the save has been written.
    pub fn save(&self, federation: &str, label: &str) -> Task<()> {
        self.operate(federation, Act::Save(label.into()))
    }

    /// Restores a federation without joining it, and is done when all have restored.
    pub fn restore(&self, federation: &str, label: &str) -> Task<()> {
        self.operate(federation, Act::Restore(label.into()))
    }

    /// Stops or restarts the traffic of an object class or an interaction class, and of its
    /// subclasses. When objects are switched on again, their subscribers get the current values.
    pub fn switch_class(&self, federation: &str, class: &str, on: bool) -> Task<()> {
        let (transport, federation, class) = (self.0.clone(), federation.into(), class.into());
        Task::spawn(async move { transport.switch_class(federation, class, on).await })
    }

    /// The federations and their members, in the order of their names.
    #[doc(alias = "listFederationExecutions", alias = "listFederationExecutionMembers")]
    #[doc(alias = "reportFederationExecutions", alias = "reportFederationExecutionMembers")]
    #[doc(alias = "reportFederationExecutionDoesNotExist")]
    pub fn federations(&self) -> Task<Vec<FederationStatus>> {
        let transport = self.0.clone();
        Task::spawn(async move {
            Ok(transport.list().await?.into_iter().map(FederationStatus::read).collect())
        })
    }

    /// What federates wait for, and who holds them up. `None` stands for all.
    pub fn why_waiting(&self, federation: Option<&str>, federate: Option<&str>) -> Task<Vec<Wait>> {
        let (transport, request) = (self.0.clone(), question(federation, federate, None));
        Task::spawn(async move {
            Ok(transport.why(request).await?.waits.into_iter().map(Wait::read).collect())
        })
    }

    /// Why a federate does not see an object, or the objects of a class: a sentence for each cause.
    /// The federation need not be named if there is only one.
    pub fn why_unseen(
        &self,
        federation: Option<&str>,
        federate: &str,
        object: &str,
    ) -> Task<Vec<String>> {
        let (transport, request) =
            (self.0.clone(), question(federation, Some(federate), Some(object)));
        Task::spawn(async move { Ok(transport.why(request).await?.causes) })
    }

    fn operate(&self, federation: &str, act: Act) -> Task<()> {
        let transport = self.0.clone();
        let request = OperateRequest { federation: federation.into(), act: Some(act) };
        Task::spawn(async move { transport.operate(request).await })
    }

    fn change(mut self, change: impl FnOnce(&mut Remote)) -> Self {
        match &mut self.0 {
            Transport::Grpc(remote) => change(Arc::make_mut(remote)),
            #[cfg(feature = "embedded")]
            Transport::Embedded(_) => {}
        }
        self
    }
}

impl Default for Rti {
    fn default() -> Self {
        Self::at(variable("MUSTER_RTI").as_deref().unwrap_or(DEFAULT_ADDRESS))
    }
}

impl From<&str> for Rti {
    fn from(addresses: &str) -> Self {
        Self::at(addresses)
    }
}

impl From<&String> for Rti {
    fn from(addresses: &String) -> Self {
        Self::at(addresses)
    }
}

impl From<String> for Rti {
    fn from(addresses: String) -> Self {
        Self::at(&addresses)
    }
}

impl From<&Rti> for Rti {
    fn from(rti: &Rti) -> Self {
        rti.clone()
    }
}

impl fmt::Debug for Rti {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Transport::Grpc(remote) => write!(f, "Rti::at({:?})", remote.addresses),
            #[cfg(feature = "embedded")]
            Transport::Embedded(_) => f.write_str("Rti::embedded()"),
        }
    }
}

fn question(federation: Option<&str>, federate: Option<&str>, object: Option<&str>) -> WhyRequest {
    let [federation, federate, object] =
        [federation, federate, object].map(|it| it.map(String::from));
    WhyRequest { federation, federate, object }
}

pub fn wire_modules(sources: &[Source]) -> Result<Vec<FomModule>, Exception> {
    let size: usize = sources.iter().map(|source| source.content().len()).sum();
    if size > MAX_SET_BYTES {
        let details = format!("modules of {size} bytes in all are over the 64 MiB limit");
        return Err(Exception::new(MessageTooLarge, details));
    }
    let module = |source: &Source| FomModule {
        name: source.name().into(),
        content: Bytes::copy_from_slice(source.content()),
    };
    Ok(sources.iter().map(module).collect())
}
