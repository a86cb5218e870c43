//! Reaching an RTI: over gRPC, or inside this process.

use std::{error::Error, pin::Pin, sync::Arc, time::Duration};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{ConnectionFailed, MalformedMessage},
    MAX_BATCH_BYTES,
    grpc::RtiClient,
    v1::{self, FomModule, Reply, reply::Outcome},
};
use tokio::{net::TcpStream, time::timeout};
use tokio_stream::{Stream, StreamExt};
use tonic::{
    Response, Status,
    transport::{Channel, Endpoint},
};

use crate::connection::Connection;

/// How long an address may take to show that an RTI is there.
const GREETING: Duration = Duration::from_secs(5);
/// How long an RTI may take to merge a set of modules.
pub const MERGING: Duration = Duration::from_secs(120);

type BoxError = Box<dyn Error + Send + Sync>;

pub type Callbacks = Pin<Box<dyn Stream<Item = Result<Bytes, Exception>> + Send>>;

#[derive(Clone)]
pub enum Transport {
    /// Addresses with commas between them.
    Grpc(Arc<str>),
    #[cfg(feature = "embedded")]
    Embedded(muster_rti_server::Rti),
}

impl Transport {
    /// Opens a connection of its own for one link.
    pub async fn open(
        &self,
        calls: impl Stream<Item = Bytes> + Send + 'static,
    ) -> Result<Callbacks, Exception> {
        match self {
            Self::Grpc(addresses) => {
                let (socket, address) = first_to_accept(addresses, dial).await?;
                let mut callbacks = Connection::open(socket, address, Box::pin(calls));
                match timeout(GREETING, callbacks.next()).await {
                    Ok(Some(Ok(_headers))) => Ok(Box::pin(callbacks)),
                    Ok(_) => Err(no_rti(&[(address, "what is there refused the call".into())])),
                    Err(_) => {
                        Err(no_rti(&[(address, format!("nothing came back in {GREETING:?}"))]))
                    }
                }
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => Ok(Box::pin(rti.link(calls.map(Ok)).map(Ok))),
        }
    }

    pub async fn create(
        &self,
        federation: String,
        modules: Vec<FomModule>,
    ) -> Result<(), Exception> {
        match self {
            Self::Grpc(addresses) => {
                let (mut client, address) = connect(addresses).await?;
                let request = v1::CreateFederationExecutionRequest { federation, modules };
                let call = client.create_federation_execution(request);
                answer(address, MERGING, call).await?.into_result().map(drop)
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.create_federation(&federation, modules).await,
        }
    }

    pub async fn destroy(&self, federation: String) -> Result<(), Exception> {
        match self {
            Self::Grpc(addresses) => {
                let (mut client, address) = connect(addresses).await?;
                let request = v1::DestroyFederationExecutionRequest { federation };
                let call = client.destroy_federation_execution(request);
                answer(address, GREETING, call).await?.into_result().map(drop)
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.destroy_federation(&federation).await,
        }
    }

    pub async fn list(&self) -> Result<Vec<v1::FederationStatus>, Exception> {
        match self {
            Self::Grpc(addresses) => {
                let (mut client, address) = connect(addresses).await?;
                let call = client
                    .list_federation_executions(v1::ListFederationExecutionsRequest::default());
                match Reply::into_result(answer(address, GREETING, call).await?)? {
                    Some(Outcome::Federations(list)) => Ok(list.federations),
                    _ => Err(Exception::new(MalformedMessage, "the RTI answered with no list")),
                }
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.federations(None).await,
        }
    }
}

async fn connect(addresses: &str) -> Result<(RtiClient<Channel>, &str), Exception> {
    let connect = |endpoint: Endpoint| async move { Ok(endpoint.connect().await?) };
    let (channel, address) = first_to_accept(addresses, connect).await?;
    Ok((RtiClient::new(channel).max_decoding_message_size(MAX_BATCH_BYTES), address))
}

async fn dial(endpoint: Endpoint) -> Result<TcpStream, BoxError> {
    let authority = endpoint.uri().authority().ok_or("it names no host")?;
    let socket = timeout(GREETING, TcpStream::connect(authority.as_str())).await??;
    socket.set_nodelay(true)?;
    Ok(socket)
}

async fn first_to_accept<T, F: Future<Output = Result<T, BoxError>>>(
    addresses: &str,
    connect: impl Fn(Endpoint) -> F,
) -> Result<(T, &str), Exception> {
    let mut failures = Vec::new();
    for address in addresses.split(',') {
        let address = address.trim().trim_start_matches("http://");
        match connect(endpoint(address)?).await {
            Ok(connected) => return Ok((connected, address)),
            Err(error) => failures.push((address, root_cause(&*error))),
        }
    }
    Err(no_rti(&failures))
}

fn endpoint(address: &str) -> Result<Endpoint, Exception> {
    let endpoint = Endpoint::from_shared(format!("http://{address}")).ok();
    let endpoint = endpoint.filter(|it| it.uri().port().is_some() && it.uri().path() == "/");
    let endpoint = endpoint.ok_or_else(|| {
        let example = muster_proto::DEFAULT_ADDRESS;
        Exception::new(ConnectionFailed, format!("{address:?} is not HOST:PORT, such as {example}"))
    })?;
    Ok(endpoint.connect_timeout(GREETING))
}

async fn answer<T>(
    address: &str,
    patience: Duration,
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Exception> {
    match timeout(patience, call).await {
        Ok(Ok(response)) => Ok(response.into_inner()),
        Ok(Err(status)) => Err(no_rti(&[(address, root_cause(&status))])),
        Err(_) => Err(no_rti(&[(address, format!("nothing came back in {patience:?}"))])),
    }
}

fn no_rti(failures: &[(&str, String)]) -> Exception {
    let tried: Vec<_> = failures.iter().map(|(at, cause)| format!("{at} ({cause})")).collect();
    let listen = match failures.first() {
        Some((at, _)) if *at != muster_proto::DEFAULT_ADDRESS => format!(" --listen {at}"),
        _ => String::new(),
    };
    let details =
        format!("no RTI answers at {}; start one with `muster rti{listen}`", tried.join(" or "));
    Exception::new(ConnectionFailed, details)
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    match (error.source(), error.downcast_ref::<Status>()) {
        (Some(source), _) => root_cause(source),
        (None, Some(status)) if status.message().is_empty() => status.code().to_string(),
        (None, Some(status)) => status.message().into(),
        (None, None) => error.to_string(),
    }
}
