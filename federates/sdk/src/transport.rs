//! Reaching an RTI: over gRPC, or inside this process.

use std::{pin::Pin, sync::Arc, time::Duration};

use bytes::Bytes;
use hyper_util::rt::TokioIo;
use muster_proto::{
    Exception,
    ExceptionKind::MalformedMessage,
    MAX_BATCH_BYTES,
    grpc::RtiClient,
    v1::{self, FomModule, Reply, reply::Outcome},
};
use tokio::time::timeout;
use tokio_stream::{Stream, StreamExt};
use tonic::{
    Request, Response, Status,
    transport::{Channel, Endpoint},
};

use crate::{
    connection::Connection,
    gate::Gate,
    remote::{BoxError, Ends, GREETING, Remote, Round, Target, no_rti, root_cause},
};

/// How long an RTI may take to merge a set of modules.
pub const MERGING: Duration = Duration::from_secs(120);

pub const REFUSED: &str = "what is there refused the call";

pub type Callbacks = Pin<Box<dyn Stream<Item = Result<Bytes, Exception>> + Send>>;

/// A link's connection. One within the process has neither ends nor a gate.
pub struct Opened {
    pub callbacks: Callbacks,
    pub ends: Option<Ends>,
    pub gate: Option<Arc<Gate>>,
    /// Its place in the list.
    pub address: usize,
}

#[derive(Clone)]
pub enum Transport {
    Grpc(Arc<Remote>),
    #[cfg(feature = "embedded")]
    Embedded(muster_rti_server::Rti),
}

impl Transport {
    /// Opens a connection of its own for one link.
    pub async fn open(
        &self,
        calls: impl Stream<Item = Bytes> + Send + 'static,
        round: Round,
    ) -> Result<Opened, Exception> {
        match self {
            Self::Grpc(remote) => {
                let mut calls = Box::pin(calls);
                // Nothing follows the join until it is answered, so each address can be offered it.
                let opening = calls.next().await.unwrap_or_default();
                let greet = |target| greet(target, opening.clone());
                let ((connection, ends, gate), _, address) =
                    remote.first_to_answer(round, greet).await?;
                let callbacks = Box::pin(connection.sending(calls));
                Ok(Opened { callbacks, ends: Some(ends), gate: Some(gate), address })
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => {
                let callbacks = Box::pin(rti.link(calls.map(Ok)).map(Ok));
                Ok(Opened { callbacks, ends: None, gate: None, address: 0 })
            }
        }
    }

    pub async fn create(
        &self,
        federation: String,
        modules: Vec<FomModule>,
        time_type: v1::TimeType,
    ) -> Result<(), Exception> {
        match self {
            Self::Grpc(remote) => {
                let time_type = time_type.into();
                let request =
                    v1::CreateFederationExecutionRequest { federation, modules, time_type };
                let call = |mut it: Client, request| async move {
                    it.create_federation_execution(request).await
                };
                ask(remote, MERGING, request, call).await.map(drop)
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.create_federation(&federation, modules, time_type).await,
        }
    }

    pub async fn destroy(&self, federation: String, force: bool) -> Result<(), Exception> {
        match self {
            Self::Grpc(remote) => {
                let request = v1::DestroyFederationExecutionRequest { federation, force };
                let call = |mut it: Client, request| async move {
                    it.destroy_federation_execution(request).await
                };
                ask(remote, GREETING, request, call).await.map(drop)
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) if force => rti.end_federation(&federation).await,
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.destroy_federation(&federation).await,
        }
    }

    pub async fn switch_class(
        &self,
        federation: String,
        class: String,
        on: bool,
    ) -> Result<(), Exception> {
        match self {
            Self::Grpc(remote) => {
                let request = v1::SwitchClassRequest { federation, class, on };
                let call = |mut it: Client, request| async move { it.switch_class(request).await };
                ask(remote, MERGING, request, call).await.map(drop)
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.switch_class(&federation, &class, on).await,
        }
    }

    pub async fn operate(&self, request: v1::OperateRequest) -> Result<(), Exception> {
        match self {
            Self::Grpc(remote) => {
                let call = |mut it: Client, request| async move { it.operate(request).await };
                ask(remote, MERGING, request, call).await.map(drop)
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.operate(request).await,
        }
    }

    pub async fn why(&self, request: v1::WhyRequest) -> Result<v1::Explanation, Exception> {
        match self {
            Self::Grpc(remote) => {
                let call = |mut it: Client, request| async move { it.why(request).await };
                match ask(remote, MERGING, request, call).await? {
                    Some(Outcome::Explanation(explanation)) => Ok(explanation),
                    _ => Err(Exception::new(MalformedMessage, "the RTI gave no explanation")),
                }
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.why(request).await,
        }
    }

    pub async fn list(&self) -> Result<Vec<v1::FederationStatus>, Exception> {
        match self {
            Self::Grpc(remote) => {
                let call = |mut it: Client, request| async move {
                    it.list_federation_executions(request).await
                };
                match ask(remote, GREETING, v1::ListFederationExecutionsRequest::default(), call)
                    .await?
                {
                    Some(Outcome::Federations(list)) => Ok(list.federations),
                    _ => Err(Exception::new(MalformedMessage, "the RTI answered with no list")),
                }
            }
            #[cfg(feature = "embedded")]
            Self::Embedded(rti) => rti.federations(None).await,
        }
    }
}

type Client = RtiClient<Channel>;

/// Makes one call on a connection of its own.
async fn ask<T, F: Future<Output = Result<Response<Reply>, Status>>>(
    remote: &Remote,
    patience: Duration,
    request: T,
    call: impl FnOnce(Client, Request<T>) -> F,
) -> Result<Option<Outcome>, Exception> {
    let ((client, authorization), address, _) =
        remote.first_to_answer(Round::FROM_THE_FIRST, connect).await?;
    let mut request = Request::new(request);
    if let Some(value) = authorization.and_then(|it| it.parse().ok()) {
        request.metadata_mut().insert("authorization", value);
    }
    match timeout(patience, call(client, request)).await {
        Ok(Ok(response)) => response.into_inner().into_result(),
        Ok(Err(status)) => Err(no_rti(&[(address, root_cause(&status))])),
        Err(_) => Err(no_rti(&[(address, format!("nothing came back in {patience:?}"))])),
    }
}

async fn connect(target: Target) -> Result<(Client, Option<String>), BoxError> {
    let (endpoint, authorization) =
        (Endpoint::from(target.uri.clone()), target.authorization.clone());
    let dial = tower::service_fn(move |_| {
        let target = target.clone();
        async move { target.dial().await.map(|(socket, ..)| TokioIo::new(socket)) }
    });
    let channel = endpoint.connect_with_connector(dial).await?;
    let mut client = RtiClient::new(channel).max_decoding_message_size(MAX_BATCH_BYTES);
    // No federation has this name. Any reply shows that an RTI is there.
    let probe = v1::ListFederationExecutionsRequest { federation: Some(String::new()) };
    client.list_federation_executions(probe).await?;
    Ok((client, authorization))
}

async fn greet(target: Target, opening: Bytes) -> Result<(Connection, Ends, Arc<Gate>), BoxError> {
    let (socket, ends, gate) = target.dial().await?;
    let calls = tokio_stream::once(opening).chain(tokio_stream::pending());
    let mut connection = Connection::open(socket, &target, Box::pin(calls));
    match connection.next().await {
        Some(Ok(_headers)) => Ok((connection, ends, gate)),
        _ => Err(REFUSED.into()),
    }
}
