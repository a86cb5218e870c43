//! A server on a port of its own.

use std::{
    future::pending,
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use muster_proto::v1::MemberStatus;
use muster_rti_server::{FedproListener, FedproSettings, Rti};
use tokio::{
    net::TcpStream,
    time::{sleep, timeout},
};

use super::{client::Client, notation::Names};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Site {
    pub rti: Rti,
    pub address: SocketAddr,
    pub names: Arc<Mutex<Names>>,
}

impl Site {
    pub async fn new() -> Self {
        Self::with(Rti::default(), |_| {}).await
    }

    pub async fn with(rti: Rti, change: impl FnOnce(&mut FedproSettings)) -> Self {
        let mut settings = FedproSettings::default();
        change(&mut settings);
        let listener = FedproListener::bind("127.0.0.1:0", settings).await.unwrap();
        let address = listener.address();
        tokio::spawn(listener.serve(rti.clone(), pending()));
        Self { rti, address, names: Arc::default() }
    }

    pub async fn socket(&self) -> TcpStream {
        let socket = TcpStream::connect(self.address).await.unwrap();
        socket.set_nodelay(true).unwrap();
        socket
    }

    /// It has no session yet.
    pub async fn caller(&self) -> Client {
        Client::new(self.socket().await, self.names.clone())
    }

    pub async fn stranger(&self) -> Client {
        self.caller().await.opened().await
    }

    pub async fn connected(&self) -> Client {
        let mut client = self.stranger().await;
        client.run("connect => (false false SETTINGS_IGNORED _)").await;
        client
    }

    /// A member of the federation `test`. The first creates it, and looks up its handles.
    pub async fn member(&self, name: &str) -> Client {
        self.enrol(self.connected().await, name).await
    }

    pub async fn enrol(&self, mut client: Client, name: &str) -> Client {
        let is_first = self.rti.federations(Some("test")).await.is_err();
        if is_first {
            client.run("createFederationExecution test @").await;
        }
        let join = format!("joinFederationExecutionWithName {name} tester test");
        client.run(&format!("{join} => ({name} HLAfloat64Time)")).await;
        if is_first {
            client.run(include_str!("scripts/handles.txt")).await;
        }
        client
    }

    pub async fn until(&self, holds: impl Fn(&[MemberStatus]) -> bool) {
        let waiting = async {
            while !holds(&self.rti.federations(Some("test")).await.unwrap()[0].federates) {
                sleep(Duration::from_millis(2)).await;
            }
        };
        timeout(PATIENCE, waiting).await.expect("the federation never came to that");
    }
}
