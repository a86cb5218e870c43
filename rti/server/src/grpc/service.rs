//! The calls that tonic serves.

use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body_util::Full;
use muster_proto::{
    Exception,
    ExceptionKind::{MalformedMessage, MessageTooLarge, NotConnected},
    MAX_BATCH_BYTES,
    grpc::{self, RtiServer},
    v1::{self, Reply, reply::Outcome},
};
use tokio_stream::{Stream, StreamExt};
use tonic::{
    Code, Request, Response, Status, Streaming,
    body::Body,
    codegen::{BoxFuture, Service, http},
    server::NamedService,
    transport::server::Connected,
};

use crate::{
    Rti,
    access::Credentials,
    connection::farewell,
    rti::time_type,
    sockets::{Caller, Socket},
};

/// A gRPC message with no content.
const EMPTY_MESSAGE: &[u8] = &[0; 5];

/// Logs a call in before its message is read, so that a stranger's never is.
#[derive(Clone)]
pub struct Guarded(pub Rti);

/// The RTI as the caller may use it.
struct Calls(Result<Rti, Exception>);

impl Connected for Socket {
    type ConnectInfo = Caller;

    fn connect_info(&self) -> Caller {
        self.caller.clone()
    }
}

impl NamedService for Guarded {
    const NAME: &str = RtiServer::<Calls>::NAME;
}

impl Service<http::Request<Body>> for Guarded {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: http::Request<Body>) -> Self::Future {
        let rti = self.0.clone();
        Box::pin(async move {
            let caller: Caller = request.extensions_mut().remove().expect("each socket has one");
            let shown = request.headers_mut().remove(http::header::AUTHORIZATION);
            let shown = shown.map(|it| Credentials::from_header(it.as_bytes()));
            let rti = rti.log_in(&caller, shown).await;
            if rti.is_err() {
                *request.body_mut() = Body::new(Full::new(Bytes::from_static(EMPTY_MESSAGE)));
            }
            RtiServer::new(Calls(rti))
                .max_decoding_message_size(MAX_BATCH_BYTES)
                .call(request)
                .await
        })
    }
}

impl Calls {
    async fn reply<'a, F: Future<Output = Result<Option<Outcome>, Exception>>>(
        &'a self,
        call: impl FnOnce(&'a Rti) -> F,
    ) -> Result<Response<Reply>, Status> {
        let result = match &self.0 {
            Ok(rti) => call(rti).await,
            Err(refusal) => Err(refusal.clone()),
        };
        Ok(Response::new(Reply::to(0, result)))
    }
}

#[tonic::async_trait]
impl grpc::Rti for Calls {
    type LinkStream = Pin<Box<dyn Stream<Item = Result<Bytes, Status>> + Send>>;

    async fn link(
        &self,
        request: Request<Streaming<Bytes>>,
    ) -> Result<Response<Self::LinkStream>, Status> {
        let calls = request.into_inner().map(|batch| batch.map_err(|status| fault(&status)));
        Ok(Response::new(match &self.0 {
            Ok(rti) => Box::pin(rti.link(calls).map(Ok)),
            Err(refusal) => Box::pin(tokio_stream::once(Ok(farewell(refusal)))),
        }))
    }

    async fn create_federation_execution(
        &self,
        request: Request<v1::CreateFederationExecutionRequest>,
    ) -> Result<Response<Reply>, Status> {
        let request = request.into_inner();
        self.reply(|rti| async move {
            let time_type = time_type(request.time_type)?;
            rti.create_federation(&request.federation, request.modules, time_type).await?;
            Ok(None)
        })
        .await
    }

    async fn destroy_federation_execution(
        &self,
        request: Request<v1::DestroyFederationExecutionRequest>,
    ) -> Result<Response<Reply>, Status> {
        let v1::DestroyFederationExecutionRequest { federation, force } = request.get_ref();
        self.reply(|rti| async move {
            match force {
                true => rti.end_federation(federation).await?,
                false => rti.destroy_federation(federation).await?,
            }
            Ok(None)
        })
        .await
    }

    async fn list_federation_executions(
        &self,
        request: Request<v1::ListFederationExecutionsRequest>,
    ) -> Result<Response<Reply>, Status> {
        self.reply(|rti| async move {
            let federations = rti.federations(request.get_ref().federation.as_deref()).await?;
            Ok(Some(Outcome::Federations(v1::Federations { federations })))
        })
        .await
    }

    async fn why(&self, request: Request<v1::WhyRequest>) -> Result<Response<Reply>, Status> {
        let request = request.into_inner();
        self.reply(|rti| async { Ok(Some(Outcome::Explanation(rti.why(request).await?))) }).await
    }

    async fn switch_class(
        &self,
        request: Request<v1::SwitchClassRequest>,
    ) -> Result<Response<Reply>, Status> {
        let v1::SwitchClassRequest { federation, class, on } = request.get_ref();
        self.reply(|rti| async { rti.switch_class(federation, class, *on).await.map(|()| None) })
            .await
    }

    async fn operate(
        &self,
        request: Request<v1::OperateRequest>,
    ) -> Result<Response<Reply>, Status> {
        let request = request.into_inner();
        self.reply(|rti| async { rti.operate(request).await.map(|()| None) }).await
    }
}

fn fault(status: &Status) -> Exception {
    let is_transport_error = std::error::Error::source(status).is_some();
    match status.code() {
        Code::OutOfRange => Exception::new(MessageTooLarge, "a batch is over the 65 MiB limit"),
        Code::Internal if !is_transport_error && status.message().starts_with("protocol error") => {
            Exception::new(MalformedMessage, status.message())
        }
        _ => Exception::new(NotConnected, "its connection closed"),
    }
}
