//! An RTI behind forwarders, on which its federates' packets can be held, dropped and doubled.

use std::{
    collections::{HashMap, hash_map::Entry},
    future,
    net::SocketAddr,
    sync::{Arc, mpsc},
    thread,
};

use muster_rti_server::{GrpcListener, Limits, Rti};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream, UdpSocket,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    runtime,
    sync::watch,
};

use crate::support::PATIENCE;

#[derive(Clone, Default)]
pub struct Weather {
    pub holds_streams: bool,
    /// Raising it ends the streams, and loses what they hold.
    pub cuts: u32,
    /// Of the packets that are on their way to a federate.
    pub holds_packets: bool,
    pub drops_relayed: bool,
    pub drops_direct: bool,
    pub doubles: bool,
    /// The federates' own UDP sockets, as they have been seen.
    pub sockets: Vec<SocketAddr>,
}

/// It stops when it is dropped.
pub struct Wire {
    pub address: String,
    pub rti: Rti,
    /// The RTI's own sockets.
    pub streams: SocketAddr,
    pub datagrams: SocketAddr,
    pub weather: watch::Sender<Weather>,
    _alive: tokio::sync::oneshot::Sender<()>,
}

impl Wire {
    pub fn new() -> Self {
        let (tell, told) = mpsc::channel();
        let serve = async move {
            let tcp = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let udp = UdpSocket::bind("127.0.0.1:0").await.unwrap();
            let listener = GrpcListener::bind("127.0.0.1:0").await.unwrap();
            let (streams, datagrams) = (listener.address(), listener.datagram_address().unwrap());
            let listener =
                listener.advertising_datagrams_at("127.0.0.1", udp.local_addr().unwrap().port());
            let mut limits = Limits::default();
            (limits.silence, limits.stall) = (PATIENCE, PATIENCE);
            let (rti, weather) = (Rti::new(limits), watch::Sender::default());
            let (address, (_alive, dropped)) =
                (tcp.local_addr().unwrap().to_string(), tokio::sync::oneshot::channel());
            tokio::spawn(forward_streams(tcp, streams, weather.clone()));
            tokio::spawn(forward_datagrams(udp.into(), datagrams, weather.clone()));
            tokio::spawn(listener.serve(rti.clone(), future::pending()));
            tell.send(Self { address, rti, streams, datagrams, weather, _alive }).unwrap();
            let _ = dropped.await;
        };
        thread::spawn(|| {
            runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve)
        });
        told.recv().unwrap()
    }

    pub fn change(&self, change: impl FnOnce(&mut Weather)) {
        self.weather.send_modify(change);
    }
}

async fn forward_streams(listener: TcpListener, rti: SocketAddr, weather: watch::Sender<Weather>) {
    while let Ok((near, _)) = listener.accept().await {
        let [near, far] = [near, TcpStream::connect(rti).await.unwrap()].map(|socket| {
            socket.set_nodelay(true).unwrap();
            socket.into_split()
        });
        tokio::spawn(copy(near.0, far.1, weather.subscribe()));
        tokio::spawn(copy(far.0, near.1, weather.subscribe()));
    }
}

async fn copy(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    mut weather: watch::Receiver<Weather>,
) {
    let (mut buffer, cuts) = (vec![0; 1 << 16], weather.borrow().cuts);
    while let Ok(size @ 1..) = from.read(&mut buffer).await {
        weather.wait_for(|it| !it.holds_streams).await.map(drop).unwrap_or_default();
        if weather.borrow().cuts > cuts {
            return;
        }
        let _ = to.write_all(&buffer[..size]).await;
    }
}

/// Like a router, it gives each federate an outer socket, to which its peers send too.
async fn forward_datagrams(
    inner: Arc<UdpSocket>,
    rti: SocketAddr,
    weather: watch::Sender<Weather>,
) {
    let (mut outer, mut buffer) = (HashMap::new(), [0; 2048]);
    while let Ok((size, federate)) = inner.recv_from(&mut buffer).await {
        if let Entry::Vacant(entry) = outer.entry(federate) {
            let socket = Arc::new(UdpSocket::bind("127.0.0.1:0").await.unwrap());
            entry.insert(socket.clone());
            weather.send_modify(|it| it.sockets.push(federate));
            let (inner, weather) = (inner.clone(), weather.clone());
            tokio::spawn(async move {
                while let Ok((size, from)) = socket.recv_from(&mut buffer).await {
                    weather.subscribe().wait_for(|it| !it.holds_packets).await.map(drop).unwrap();
                    pass(&inner, &buffer[..size], federate, from != rti, &weather).await;
                }
            });
        }
        pass(&outer[&federate], &buffer[..size], rti, false, &weather).await;
    }
}

async fn pass(
    socket: &UdpSocket,
    packet: &[u8],
    to: SocketAddr,
    is_direct: bool,
    weather: &watch::Sender<Weather>,
) {
    let Weather { drops_direct, drops_relayed, doubles, .. } = *weather.borrow();
    let is_dropped = if is_direct { drops_direct } else { drops_relayed };
    for _ in 0..if is_dropped { 0 } else { 1 + usize::from(doubles) } {
        let _ = socket.send_to(packet, to).await;
    }
}
