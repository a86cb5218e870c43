//! The Federate Protocol of HLA 4, by which standard federates join.
//!
//! The `door` finds a connection's `session`, which numbers frames and replays them. Its
//! `ambassador` runs the calls in their order, by a link like any other federate's, and
//! `translation` turns the standard's messages into ours and back. No HLA rule lives here.

mod ambassador;
mod credentials;
mod door;
mod modules;
mod outgoing;
mod session;
mod settings;
mod translation;
mod wire;

use std::{io, net::SocketAddr, pin::pin};

use tokio::{
    net::{TcpListener, ToSocketAddrs},
    task::JoinSet,
    time::timeout,
};

use self::door::Door;
pub use self::settings::FedproSettings;
use crate::{
    Role, Rti,
    sockets::{PARTING, accept},
};

/// A bound socket that will serve an [`Rti`] over the Federate Protocol. The one port takes TCP,
/// TLS, WebSocket and WebSocket over TLS. If the RTI has no identity, TLS shows a self-signed one.
#[derive(Debug)]
pub struct FedproListener {
    socket: TcpListener,
    address: SocketAddr,
    settings: FedproSettings,
    guests: Option<Role>,
}

impl FedproListener {
    /// Where clients look for an RTI on their own machine unless told otherwise.
    pub const DEFAULT_ADDRESS: &str = "127.0.0.1:15164";

    /// Binds a socket. Port 0 picks a free one.
    pub async fn bind(address: impl ToSocketAddrs, settings: FedproSettings) -> io::Result<Self> {
        let socket = TcpListener::bind(address).await?;
        Ok(Self { address: socket.local_addr()?, socket, settings, guests: None })
    }

    /// Gives this role to those who show no credentials, as HLA Evolved federates cannot.
    pub fn with_guests(self, role: Option<Role>) -> Self {
        Self { guests: role, ..self }
    }

    /// The address that federates connect to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` completes, and then shuts the RTI down.
    pub async fn serve(self, rti: Rti, stop: impl Future<Output = ()>) -> io::Result<()> {
        let door = Door::new(&rti, self.settings, self.guests)?;
        let (mut stop, mut connections) = (pin!(stop), JoinSet::new());
        loop {
            tokio::select! {
                socket = accept(&self.socket) => drop(connections.spawn(door.clone().admit(socket))),
                Some(_) = connections.join_next() => {}
                () = &mut stop => break,
            }
        }
        if rti.cluster.is_some() {
            // Its federations go on, so they have to hear that these federates are leaving.
            door.close();
        }
        rti.shut_down().await;
        door.close();
        let _ = timeout(PARTING, async { while connections.join_next().await.is_some() {} }).await;
        Ok(())
    }
}
