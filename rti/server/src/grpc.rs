//! The gRPC transport, with the standard health and reflection services.

use std::{io, net::SocketAddr, pin::Pin, time::Duration};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{MalformedMessage, MessageTooLarge, NotConnected},
    MAX_BATCH_BYTES,
    grpc::{self, HTTP2_WINDOW_BYTES, RtiServer, SCHEMA},
    v1::{self, Reply, reply::Outcome},
};
use tokio::{
    net::{TcpListener, ToSocketAddrs},
    sync::oneshot,
};
use tokio_stream::{Stream, StreamExt};
use tonic::{
    Code, Request, Response, Status, Streaming,
    transport::{Server, server::TcpIncoming},
};

use crate::Rti;

/// How long a server that is stopping waits for its federates to take their last batch.
const PARTING: Duration = Duration::from_secs(2);

/// A bound socket that will serve an [`Rti`] over gRPC.
#[derive(Debug)]
pub struct GrpcListener {
    socket: TcpListener,
    address: SocketAddr,
}

impl GrpcListener {
    /// Binds a socket. Port 0 picks a free one.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = TcpListener::bind(address).await?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// The address that federates connect to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` completes, and then shuts the RTI down.
    pub async fn serve(self, rti: Rti, stop: impl Future<Output = ()>) -> io::Result<()> {
        let (health_reporter, health) = tonic_health::server::health_reporter();
        health_reporter.set_serving::<RtiServer<Service>>().await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(SCHEMA)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let (parted, parting) = oneshot::channel();
        let stop = async {
            stop.await;
            health_reporter.set_not_serving::<RtiServer<Service>>().await;
            rti.shut_down().await;
            let _ = parted.send(());
        };
        // Without `nodelay`, a small batch can wait 40 ms for an acknowledgement.
        let incoming = TcpIncoming::from(self.socket).with_nodelay(Some(true));
        let serving = Server::builder()
            .initial_stream_window_size(HTTP2_WINDOW_BYTES)
            .initial_connection_window_size(HTTP2_WINDOW_BYTES)
            // Frees the buffers of a peer that has stopped without closing its socket.
            .http2_keepalive_interval(Some(rti.limits().silence * 4))
            .http2_keepalive_timeout(Some(rti.limits().silence * 4))
            .add_service(
                RtiServer::new(Service(rti.clone())).max_decoding_message_size(MAX_BATCH_BYTES),
            )
            .add_service(health)
            .add_service(reflection().build_v1().map_err(io::Error::other)?)
            .add_service(reflection().build_v1alpha().map_err(io::Error::other)?)
            .serve_with_incoming_shutdown(incoming, stop);
        let out_of_patience = async {
            let _ = parting.await;
            tokio::time::sleep(PARTING).await;
        };
        tokio::select! {
            served = serving => served.map_err(io::Error::other),
            () = out_of_patience => Ok(()),
        }
    }
}

struct Service(Rti);

#[tonic::async_trait]
impl grpc::Rti for Service {
    type LinkStream = Pin<Box<dyn Stream<Item = Result<Bytes, Status>> + Send>>;

    async fn link(
        &self,
        request: Request<Streaming<Bytes>>,
    ) -> Result<Response<Self::LinkStream>, Status> {
        let calls = request.into_inner().map(|batch| batch.map_err(|status| fault(&status)));
        Ok(Response::new(Box::pin(self.0.link(calls).map(Ok))))
    }

    async fn create_federation_execution(
        &self,
        request: Request<v1::CreateFederationExecutionRequest>,
    ) -> Result<Response<Reply>, Status> {
        let request = request.into_inner();
        Ok(reply(
            self.0.create_federation(&request.federation, request.modules).await.map(|()| None),
        ))
    }

    async fn destroy_federation_execution(
        &self,
        request: Request<v1::DestroyFederationExecutionRequest>,
    ) -> Result<Response<Reply>, Status> {
        Ok(reply(self.0.destroy_federation(&request.get_ref().federation).await.map(|()| None)))
    }

    async fn list_federation_executions(
        &self,
        request: Request<v1::ListFederationExecutionsRequest>,
    ) -> Result<Response<Reply>, Status> {
        let listed = self.0.federations(request.get_ref().federation.as_deref()).await;
        Ok(reply(
            listed.map(|federations| Some(Outcome::Federations(v1::Federations { federations }))),
        ))
    }
}

fn reply(result: Result<Option<Outcome>, Exception>) -> Response<Reply> {
    Response::new(Reply::to(0, result))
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
