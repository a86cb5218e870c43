//! The gRPC transport, with the standard health and reflection services.

mod service;
mod sole_link;

use std::{
    io,
    net::{SocketAddr, UdpSocket},
    pin::pin,
};

use muster_proto::grpc::{SCHEMA, SoleLink};
use tokio::{
    net::{TcpListener, TcpStream, ToSocketAddrs},
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::timeout,
};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::transport::Server;
use tracing::{info, warn};

use self::service::Guarded;
use crate::{
    Role, Rti, datagrams,
    sockets::{Entrance, PARTING, Socket, accept},
};

/// On one connection, which a client may share among its federates.
const MOST_STREAMS: u32 = 1024;

/// The window of a stream and of a connection. HTTP/2's default would cap a distant link.
const HTTP2_WINDOW_BYTES: u32 = 4 << 20;

/// Bound sockets that will serve an [`Rti`] over gRPC, and take its federates' datagrams.
#[derive(Debug)]
pub struct GrpcListener {
    socket: TcpListener,
    address: SocketAddr,
    /// With the host and the port that federates are told.
    datagrams: Option<(UdpSocket, (String, u16))>,
    guests: Option<Role>,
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
        let datagrams = datagrams.ok().map(|(port, udp)| (udp, (String::new(), port)));
        Ok(Self { address, socket, datagrams, guests: None })
    }

    /// Gives this role to those who show no credentials.
    pub fn with_guests(self, role: Option<Role>) -> Self {
        Self { guests: role, ..self }
    }

    /// Takes no datagrams: all traffic goes on the streams, and no one has a direct path.
    pub fn without_datagrams(self) -> Self {
        Self { datagrams: None, ..self }
    }

    /// Tells federates to send their datagrams here, from where something forwards them. An empty
    /// host is the one that each has connected to.
    pub fn advertising_datagrams_at(self, host: &str, port: u16) -> Self {
        Self { datagrams: self.datagrams.map(|(socket, _)| (socket, (host.into(), port))), ..self }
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
        health_reporter.set_serving::<Guarded>().await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(SCHEMA)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let (to_tonic, for_tonic) = mpsc::channel(1);
        let (stopped, stopping) = oneshot::channel::<()>();
        let general = Server::builder()
            .max_concurrent_streams(MOST_STREAMS)
            .initial_stream_window_size(HTTP2_WINDOW_BYTES)
            .initial_connection_window_size(HTTP2_WINDOW_BYTES)
            // Frees the buffers of a peer that has stopped without closing its socket.
            .http2_keepalive_interval(Some(rti.limits().effective_silence().saturating_mul(4)))
            .http2_keepalive_timeout(Some(rti.limits().effective_silence().saturating_mul(4)))
            .add_service(Guarded(rti.clone()))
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
        if let Some((socket, advertised)) = self.datagrams {
            datagrams.spawn(datagrams::Listener::open(socket, advertised, rti.clone())?.serve());
        }

        let (mut stop, entrance) = (pin!(stop), Entrance::new(&rti, &["h2"], self.guests));
        loop {
            tokio::select! {
                socket = accept(&self.socket) => {
                    connections.spawn(direct(socket, entrance.clone(), to_tonic.clone()));
                }
                Some(_) = connections.join_next() => {}
                () = &mut stop => break,
            }
        }
        health_reporter.set_not_serving::<Guarded>().await;
        rti.shut_down().await;
        drop(stopped);
        let _ = timeout(PARTING, async { while connections.join_next().await.is_some() {} }).await;
        Ok(())
    }
}

/// Serves a connection that promises one link and no more, and hands any other to tonic.
async fn direct(tcp: TcpStream, entrance: Entrance, to_tonic: mpsc::Sender<Socket>) {
    let opening = async {
        let mut socket = entrance.admit(tcp).await?;
        // tonic serves both kinds, so an opening that comes in pieces costs only speed.
        io::Result::Ok((SoleLink::is_opened_by(socket.peek().await?), socket))
    };
    match timeout(entrance.rti.limits().effective_silence(), opening).await {
        Ok(Ok((true, socket))) => sole_link::serve(socket, entrance.rti).await,
        Ok(Ok((false, socket))) => drop(to_tonic.send(socket).await),
        _ => {}
    }
}
