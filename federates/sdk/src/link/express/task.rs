//! The task that keeps a link's datagrams going: it connects, reads, and keeps time.

use std::{
    convert::Infallible,
    error::Error,
    future,
    net::{IpAddr, SocketAddr, UdpSocket},
    sync::{Arc, Mutex, PoisonError, Weak},
    time::{Duration, Instant},
};

use bytes::Bytes;
use muster_proto::{
    datagram::quic::{self, Connection, Endpoint, Guard, Shape},
    v1::{DatagramHello, DatagramOffer},
};
use prost::Message;
use tokio::{sync::watch, time::sleep};
use tracing::debug;

use super::{Express, Relay};
use crate::{
    impairment::{Impairment, Net},
    link::{Arrival, Link, State, driver::Offer},
    remote::Ends,
};

const TICK: Duration = Duration::from_millis(100);
/// What a budget holds back should not wait for much longer than it has to.
const TICK_WITH_BUDGET: Duration = Duration::from_millis(10);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

type Cause = Box<dyn Error + Send + Sync>;

/// How to reach the RTI by QUIC.
pub struct Way {
    /// It changes when the link has moved to another node of a cluster.
    pub offers: watch::Receiver<Offer>,
    pub hello: DatagramHello,
}

struct Port {
    local: IpAddr,
    endpoint: Endpoint,
    socket: Arc<UdpSocket>,
    rti: Arc<Mutex<SocketAddr>>,
}

/// Lasts as long as the link.
pub async fn run(link: Arc<Link>, way: Option<Way>, net: Net) {
    let has_budget = link.with(|state| state.express_mut().budget.is_some());
    let keep_time = async {
        while link.with(|state| state.ended.is_none().then(|| state.tick(Instant::now())).is_some())
        {
            sleep(if has_budget { TICK_WITH_BUDGET } else { TICK }).await;
        }
    };
    let stay_connected = async {
        if let Some(way) = way {
            stay_connected(&link, way, net).await;
        }
        future::pending().await
    };
    tokio::select! {
        () = keep_time => {}
        () = stay_connected => {}
    }
    link.with(|state| state.express_mut().relay = None);
}

async fn stay_connected(link: &Arc<Link>, Way { mut offers, hello }: Way, net: Net) {
    let mut port = None;
    loop {
        let offer = offers.borrow_and_update().clone();
        let keep_trying = async {
            let mut pause = FIRST_PAUSE;
            while let Some(offer) = &offer {
                let began = Instant::now();
                let Err(cause) = serve(link, offer, &hello, &mut port, net).await;
                debug!(%cause, "best-effort traffic takes the stream");
                hang_up(link, &mut port);
                let has_lasted = began.elapsed() > LONGEST_PAUSE;
                pause = if has_lasted { FIRST_PAUSE } else { LONGEST_PAUSE.min(2 * pause) };
                sleep(pause).await;
            }
            future::pending().await
        };
        let is_over = tokio::select! {
            changed = offers.changed() => changed.is_err(),
            never = keep_trying => never,
        };
        hang_up(link, &mut port);
        if is_over {
            return;
        }
    }
}

fn hang_up(link: &Link, port: &mut Option<Port>) {
    link.with(|state| match (state.fails_over, &mut state.express_mut().relay) {
        (true, relay) => relay.iter_mut().for_each(|it| it.connection = None),
        (false, relay) => (*relay, *port) = (None, None),
    });
}

async fn serve(
    link: &Arc<Link>,
    (ends, offer): &(Ends, DatagramOffer),
    hello: &DatagramHello,
    port: &mut Option<Port>,
    net: Net,
) -> Result<Infallible, Cause> {
    let number = offer.port.try_into()?;
    let rti = match &*offer.host {
        "" => SocketAddr::new(ends.rti, number),
        host => tokio::net::lookup_host((host, number))
            .await?
            .find(|it| it.is_ipv4() == ends.local.is_ipv4())
            .ok_or("the RTI's host for datagrams has no address of this link's kind")?,
    };
    let port = match port.take().filter(|it| it.local == ends.local) {
        Some(kept) => port.insert(kept),
        None => port.insert(Port::open(link, ends.local, rti, net)?),
    };
    *port.rti.lock().unwrap_or_else(PoisonError::into_inner) = rti;
    let connection = greet(&port.endpoint, rti, offer, hello).await?;
    let relay = Relay {
        connection: Some(connection.clone()),
        socket: port.socket.clone(),
        impairment: net.datagrams_out(),
    };
    link.with(|state| state.express_mut().relay = Some(relay));

    let mut impairment = net.datagrams_in();
    loop {
        let (datagram, link) = (connection.read_datagram().await?, link.clone());
        impairment.pass(move || link.with(|state| state.receive_datagram(None, datagram)));
    }
}

async fn greet(
    endpoint: &Endpoint,
    rti: SocketAddr,
    offer: &DatagramOffer,
    hello: &DatagramHello,
) -> Result<Connection, Cause> {
    let config = quic::client_config(&offer.certificate)?;
    let connection = endpoint.connect_with(config, rti, quic::SERVER_NAME)?.await?;
    let (mut greeting, mut answer) = connection.open_bi().await?;
    greeting.write_all(&hello.encode_to_vec()).await?;
    greeting.finish()?;
    answer.read_to_end(quic::MAX_HELLO_BYTES).await?;
    Ok(connection)
}

impl Port {
    fn open(link: &Arc<Link>, local: IpAddr, rti: SocketAddr, net: Net) -> Result<Self, Cause> {
        let (socket, rti) = (UdpSocket::bind((local, 0))?, Arc::new(Mutex::new(rti)));
        let impairment = Mutex::new(net.packets_of_peers());
        let door = Door { link: Arc::downgrade(link), rti: rti.clone(), impairment };
        let endpoint = quic::endpoint(socket.try_clone()?, None, door)?;
        Ok(Self { local, endpoint, socket: socket.into(), rti })
    }
}

/// Takes the packets of direct paths out of what QUIC reads.
struct Door {
    link: Weak<Link>,
    rti: Arc<Mutex<SocketAddr>>,
    impairment: Mutex<Impairment>,
}

impl Guard for Door {
    fn passes(&self, from: SocketAddr, shape: Shape, packet: &mut [u8]) -> bool {
        let rti = *self.rti.lock().unwrap_or_else(PoisonError::into_inner);
        if (from.ip(), from.port()) == (rti.ip(), rti.port())
            && matches!(shape, Shape::Opening | Shape::Quic)
        {
            return true;
        }
        let Some(link) = self.link.upgrade() else { return false };
        let opened = link.with(|state| {
            let Express { peers, relay, .. } = state.express_mut();
            let opened = peers.open(packet, relay.as_mut());
            state.traffic.rejected += u64::from(opened.is_none());
            opened
        });
        if let Some(it) = opened.filter(|it| !it.callback.is_empty()) {
            let receive =
                move || link.with(|state| state.receive_datagram(Some(it.peer), it.callback));
            match it.was_impaired {
                true => receive(),
                false => {
                    self.impairment.lock().unwrap_or_else(PoisonError::into_inner).pass(receive)
                }
            }
        }
        false
    }
}

impl State {
    fn receive_datagram(&mut self, peer: Option<u32>, content: Bytes) {
        self.traffic.received_bytes += content.len() as u64;
        match peer {
            Some(_) => self.traffic.direct_received += 1,
            None => self.traffic.relayed_received += 1,
        }
        if self.inbox.is_overflowing() {
            self.traffic.unread += 1;
        } else if self.is_wanted() {
            // QUIC's is a slice of a buffer that may be far larger than what the inbox counts.
            let content = if peer.is_some() { content } else { Bytes::copy_from_slice(&content) };
            self.inbox.push(Arrival::Datagram { peer, content });
        }
    }
}
