//! Letting other processes join an embedded RTI.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use muster_proto::{
    Exception,
    ExceptionKind::{ConnectionFailed, Unauthorized},
};
use muster_rti_server::GrpcListener;
use tokio::sync::oneshot;

use crate::{Rti, Task, background, transport::Transport};

/// The sockets of an embedded RTI. Dropping it shuts the RTI down.
#[derive(Debug)]
#[must_use = "the RTI ends when this is dropped"]
pub struct Listener {
    address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Listener {
    /// What it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where this machine reaches it. A federate that joins there has datagrams and direct paths,
    /// which one on the embedded RTI has not.
    pub fn local_address(&self) -> SocketAddr {
        match self.address {
            address if !address.ip().is_unspecified() => address,
            SocketAddr::V4(it) => (Ipv4Addr::LOCALHOST, it.port()).into(),
            SocketAddr::V6(it) => (Ipv6Addr::LOCALHOST, it.port()).into(),
        }
    }
}

impl Rti {
    /// Serves an embedded RTI to the other processes of this machine, over gRPC and datagrams. Port 0
    /// picks a free one. An address beyond loopback is `Unauthorized`.
    ///
    /// ```
    /// # use muster_sdk::prelude::*;
    /// let listener = Rti::embedded().listen("127.0.0.1:0").wait()?;
    /// assert!(Rti::at(&listener.address().to_string()).federations().wait()?.is_empty());
    /// assert!(Rti::embedded().listen("0.0.0.0:0").wait().is_err());
    /// # Ok::<(), Exception>(())
    /// ```
    pub fn listen(&self, address: &str) -> Task<Listener> {
        self.serve(address.into(), true)
    }

    /// The same at any address. There is neither TLS nor a login, so whoever reaches it is an operator.
    pub fn listen_insecurely(&self, address: &str) -> Task<Listener> {
        self.serve(address.into(), false)
    }

    fn serve(&self, address: String, keeps_to_loopback: bool) -> Task<Listener> {
        let transport = self.0.clone();
        Task::spawn(async move {
            let failed = |why: &dyn std::fmt::Display| {
                Exception::new(ConnectionFailed, format!("cannot listen on {address}: {why}"))
            };
            let Transport::Embedded(rti) = transport else {
                return Err(failed(&"the RTI is not an embedded one"));
            };
            let places = Vec::from_iter(
                tokio::net::lookup_host(&address).await.map_err(|why| failed(&why))?,
            );
            if keeps_to_loopback && places.iter().any(|it| !it.ip().to_canonical().is_loopback()) {
                let details = format!(
                    "{address} is beyond this machine, and an embedded RTI has neither TLS nor accounts"
                );
                return Err(Exception::new(Unauthorized, details));
            }
            let socket = GrpcListener::bind(&places[..]).await.map_err(|why| failed(&why))?;
            let (address, (stop, stopped)) = (socket.address(), oneshot::channel());
            background::spawn(async {
                drop(socket.serve(rti, async { drop(stopped.await) }).await)
            });
            Ok(Listener { address, _stop: stop })
        })
    }
}
