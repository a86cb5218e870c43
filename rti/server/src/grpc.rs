//! The gRPC transport, with the standard health and reflection services.

use std::{
    io,
    net::{SocketAddr, UdpSocket},
    pin::{Pin, pin},
};

use bytes::Bytes;
use muster_proto::{
    Exception,
    ExceptionKind::{MalformedMessage, MessageTooLarge, NotConnected},
    MAX_BATCH_BYTES,
    grpc::{self, RtiServer, SCHEMA, SoleLink},
    v1::{self, Reply, reply::Outcome},
};
use tokio::{
    net::{TcpListener, TcpStream, ToSocketAddrs},
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::timeout,
};
use tokio_stream::{Stream, StreamExt, wrappers::ReceiverStream};
use tonic::{Code, Request, Response, Status, Streaming, transport::Server};
use tracing::{info, warn};

use crate::{
    Rti, datagrams,
    rti::time_type,
    sockets::{PARTING, accept},
    sole_link,
};

/// The window of a stream and of a connection. HTTP/2's default would cap a distant link.
const HTTP2_WINDOW_BYTES: u32 = 4 << 20;

/// Bound sockets that will serve an [`Rti`] over gRPC, and take its federates' datagrams.
#[derive(Debug)]
pub struct GrpcListener {
    socket: TcpListener,
    address: SocketAddr,
    /// With the port that federates are told.
    datagrams: Option<(UdpSocket, u16)>,
}

impl GrpcListener {
    /// Binds a socket. Port 0 picks a free one. Datagrams come to the same port of UDP, or to
    /// another if that is taken.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = TcpListener::bind(address).await?;
        let address = socket.local_addr()?;
        let udp = UdpSocket::bind(address).or_else(|error| {
            info!(%error, %address, "datagrams come to another port");
            UdpSocket::bind((address.ip(), 0))
        });
        let datagrams = udp.and_then(|udp| Ok((udp.local_addr()?.port(), udp)));
        let datagrams = datagrams.inspect_err(|error| warn!(%error, "cannot take datagrams"));
        Ok(Self { address, socket, datagrams: datagrams.ok().map(|(port, udp)| (udp, port)) })
    }

    /// Takes no datagrams: all traffic goes on the streams, and no one has a direct path.
    pub fn without_datagrams(self) -> Self {
        Self { datagrams: None, ..self }
    }

    /// Tells federates to send their datagrams to this port, from which something forwards them.
    pub fn advertising_datagram_port(self, port: u16) -> Self {
        Self { datagrams: self.datagrams.map(|(socket, _)| (socket, port)), ..self }
    }

    /// Where it takes datagrams, if it does.
    pub fn datagram_address(&self) -> Option<SocketAddr> {
        self.datagrams.as_ref()?.0.local_addr().ok()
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
        let (to_tonic, for_tonic) = mpsc::channel(1);
        let (stopped, stopping) = oneshot::channel::<()>();
        let general = Server::builder()
            .initial_stream_window_size(HTTP2_WINDOW_BYTES)
            .initial_connection_window_size(HTTP2_WINDOW_BYTES)
            // Frees the buffers of a peer that has stopped without closing its socket.
            .http2_keepalive_interval(Some(rti.limits().effective_silence().saturating_mul(4)))
            .http2_keepalive_timeout(Some(rti.limits().effective_silence().saturating_mul(4)))
            .add_service(
                RtiServer::new(Service(rti.clone())).max_decoding_message_size(MAX_BATCH_BYTES),
            )
            .add_service(health)
            .add_service(reflection().build_v1().map_err(io::Error::other)?)
            .add_service(reflection().build_v1alpha().map_err(io::Error::other)?)
            .serve_with_incoming_shutdown(
                ReceiverStream::new(for_tonic).map(io::Result::Ok),
                async {
                    let _ = stopping.await;
                },
            );
        let mut connections = JoinSet::new();
        connections.spawn(async { drop(general.await) });

        let mut datagrams = JoinSet::new();
        if let Some((socket, port)) = self.datagrams {
            datagrams
                .spawn(datagrams::Listener::open(socket, port, rti.directory.clone())?.serve());
        }

        let mut stop = pin!(stop);
        loop {
            tokio::select! {
                socket = accept(&self.socket) => {
                    connections.spawn(direct(socket, rti.clone(), to_tonic.clone()));
                }
                Some(_) = connections.join_next() => {}
                () = &mut stop => break,
            }
        }
        health_reporter.set_not_serving::<RtiServer<Service>>().await;
        rti.shut_down().await;
        drop(stopped);
        let _ = timeout(PARTING, async { while connections.join_next().await.is_some() {} }).await;
        Ok(())
    }
}

/// Serves a connection that promises one link and no more, and hands any other to tonic.
async fn direct(socket: TcpStream, rti: Rti, to_tonic: mpsc::Sender<TcpStream>) {
    let mut start = [0; SoleLink::OPENING_BYTES];
    let Ok(Ok(seen)) = timeout(rti.limits().effective_silence(), socket.peek(&mut start)).await
    else {
        return;
    };
    // tonic serves both kinds, so an opening that comes in pieces costs only speed.
    if SoleLink::is_opened_by(&start[..seen]) {
        sole_link::serve(socket, rti).await;
    } else {
        let _ = to_tonic.send(socket).await;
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
        let created = async {
            let time_type = time_type(request.time_type)?;
            self.0.create_federation(&request.federation, request.modules, time_type).await
        };
        Ok(reply(created.await.map(|()| None)))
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

    async fn why(&self, request: Request<v1::WhyRequest>) -> Result<Response<Reply>, Status> {
        Ok(reply(self.0.why(request.into_inner()).await.map(|it| Some(Outcome::Explanation(it)))))
    }

    async fn switch_class(
        &self,
        request: Request<v1::SwitchClassRequest>,
    ) -> Result<Response<Reply>, Status> {
        let v1::SwitchClassRequest { federation, class, on } = request.get_ref();
        Ok(reply(self.0.switch_class(federation, class, *on).await.map(|()| None)))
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
