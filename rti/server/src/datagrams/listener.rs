//! Takes QUIC connections, finds the link of each, and passes its datagrams on.

use std::{
    io,
    net::{SocketAddr, UdpSocket},
    sync::Arc,
    time::Duration,
};

use dashmap::DashMap;
use muster_proto::{
    FederateHandle,
    datagram::{
        MAX_DIRECT_PATHS,
        quic::{self, Connection, Endpoint, Guard, Incoming, Shape},
    },
    v1::{DatagramHello, DatagramOffer},
};
use prost::Message as _;
use tokio::{
    sync::Semaphore,
    task::JoinSet,
    time::{sleep, timeout},
};

use super::Line;
use crate::{
    Rti,
    execution::{Mailbox, Message},
};

const GREETING: Duration = Duration::from_secs(5);
/// Connections that have yet to show a secret. Those beyond are refused, and try again later.
const MOST_GREETINGS: usize = 256;
/// For this long, the last packets of a closed connection are no stranger's.
const PARTING: Duration = Duration::from_secs(2);

pub struct Listener {
    endpoint: Endpoint,
    door: Door,
}

#[derive(Clone)]
struct Door {
    rti: Rti,
    /// How many connections each address has.
    known: Arc<DashMap<SocketAddr, usize>>,
}

impl Listener {
    /// Links that join from now on are told of it, as being at this host and port.
    pub fn open(socket: UdpSocket, (host, port): (String, u16), rti: Rti) -> io::Result<Self> {
        let names = [quic::SERVER_NAME.to_owned()];
        let identity = rcgen::generate_simple_self_signed(names).map_err(io::Error::other)?;
        let (certificate, key) =
            (identity.cert.der().to_vec(), identity.signing_key.serialize_der());
        let config = quic::server_config(certificate.clone(), key)?;
        let door = Door { rti, known: Arc::default() };
        let endpoint = quic::endpoint(socket, Some(config), door.clone())?;
        let offer = DatagramOffer { host, port: port.into(), certificate: certificate.into() };
        door.rti.directory.offer_datagrams(offer);
        Ok(Self { endpoint, door })
    }

    pub async fn serve(self) {
        let (greetings, mut connections) =
            (Arc::new(Semaphore::new(MOST_GREETINGS)), JoinSet::new());
        while let Some(incoming) = self.endpoint.accept().await {
            while connections.try_join_next().is_some() {}
            match greetings.clone().try_acquire_owned() {
                Ok(place) => _ = connections.spawn(self.door.clone().receive(incoming, place)),
                Err(_) => incoming.refuse(),
            }
        }
    }
}

impl Door {
    async fn receive(self, incoming: Incoming, place: impl Send) {
        let address = incoming.remote_address();
        *self.known.entry(address).or_default() += 1;
        let greeted = timeout(GREETING, self.greet(incoming)).await;
        drop(place);
        match greeted {
            Ok(Some((connection, by, mailbox, federate))) => {
                while let Ok(datagram) = connection.read_datagram().await {
                    mailbox.post(Message::Datagram { federate, by, datagram }).await;
                }
                mailbox.post(Message::DatagramsEnded { federate, by }).await;
                sleep(PARTING).await;
            }
            Ok(None) | Err(_) => self.rti.directory.reject_datagram(address),
        }
        self.known.remove_if_mut(&address, |_, connections| {
            *connections -= 1;
            *connections == 0
        });
    }

    async fn greet(
        &self,
        incoming: Incoming,
    ) -> Option<(Connection, u64, Mailbox, FederateHandle)> {
        let connection = incoming.await.ok()?;
        let (mut answer, mut hello) = connection.accept_bi().await.ok()?;
        let hello = hello.read_to_end(quic::MAX_HELLO_BYTES).await.ok();
        let hello = hello.and_then(|it| DatagramHello::decode(&it[..]).ok());
        let link = match &hello {
            Some(hello) => self.rti.find_present_link(&hello.secret).await,
            None => None,
        };
        let Some((hello, (mailbox, federate))) = hello.zip(link) else {
            connection.close(1u32.into(), b"no link has this secret");
            return None;
        };
        let most_direct_paths = hello.direct_paths.min(MAX_DIRECT_PATHS) as usize;
        let line = Line::of(connection.clone());
        let by = line.id;
        mailbox.post(Message::DatagramsBegun { federate, line, most_direct_paths }).await;
        let _ = answer.finish();
        Some((connection, by, mailbox, federate))
    }
}

impl Guard for Door {
    fn passes(&self, from: SocketAddr, shape: Shape, _: &mut [u8]) -> bool {
        let passes =
            shape == Shape::Opening || (shape == Shape::Quic && self.known.contains_key(&from));
        if !passes {
            self.rti.directory.reject_datagram(from);
        }
        passes
    }
}
