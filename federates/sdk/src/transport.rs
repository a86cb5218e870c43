//! Reaching an RTI: over gRPC, or inside this process.

use std::{error::Error, pin::Pin, sync::Arc, time::Duration};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{ConnectionFailed, MalformedMessage, NotConnected},
    MAX_BATCH_BYTES,
    grpc::{HTTP2_WINDOW_BYTES, RtiClient},
    v1::{self, FomModule, Reply, reply::Outcome},
};
use tokio::time::timeout;
use tokio_stream::{Stream, StreamExt};
use tonic::{
    Response, Status,
    transport::{Channel, Endpoint},
};

/// How long an address may take to show that an RTI is there.
const GREETING: Duration = Duration::from_secs(5);
/// How long an RTI may take to merge a set of modules.
pub const MERGING: Duration = Duration::from_secs(120);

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
                let (mut client, address) = connect(addresses).await?;
                let callbacks = answer(address, GREETING, client.link(calls)).await?;
                let address = address.to_owned();
                Ok(Box::pin(callbacks.map(move |batch| {
                    batch.map_err(|status| {
                        let cause = root_cause(&status);
                        let details =
                            format!("the connection to the RTI at {address} broke: {cause}");
                        Exception::new(NotConnected, details)
                    })
                })))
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

/// Connects to the first address that accepts.
async fn connect(addresses: &str) -> Result<(RtiClient<Channel>, &str), Exception> {
    let mut failures = Vec::new();
    for address in addresses.split(',').map(str::trim) {
        match endpoint(address)?.connect().await {
            Ok(channel) => {
                let client = RtiClient::new(channel).max_decoding_message_size(MAX_BATCH_BYTES);
                return Ok((client, address));
            }
            Err(error) => failures.push((address, root_cause(&error))),
        }
    }
    Err(no_rti(&failures))
}

fn endpoint(address: &str) -> Result<Endpoint, Exception> {
    let bare = address.strip_prefix("http://").unwrap_or(address);
    let endpoint = Endpoint::from_shared(format!("http://{bare}")).ok();
    let endpoint = endpoint.filter(|it| it.uri().port().is_some() && it.uri().path() == "/");
    let endpoint = endpoint.ok_or_else(|| {
        let example = muster_proto::DEFAULT_ADDRESS;
        Exception::new(ConnectionFailed, format!("{address:?} is not HOST:PORT, such as {example}"))
    })?;
    Ok(endpoint
        .connect_timeout(GREETING)
        .tcp_nodelay(true)
        .initial_stream_window_size(HTTP2_WINDOW_BYTES)
        .initial_connection_window_size(HTTP2_WINDOW_BYTES))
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
