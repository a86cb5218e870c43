//! Elsewhere the I/O thread does all the reading.

use std::{sync::Arc, time::Duration};

use tokio::net::TcpStream;

use super::Watch;

pub type Tcp = TcpStream;

pub struct Gate;

#[derive(Default)]
pub struct Bell(());

impl Gate {
    pub fn before(tcp: TcpStream) -> (Tcp, Arc<Self>) {
        (tcp, Arc::new(Self))
    }

    pub fn watch(&self, _: &Bell, _: Option<Duration>, _: impl FnOnce() -> Watch) -> Watch {
        Watch::Declined
    }
}

impl Bell {
    pub fn reset(&self) {}

    pub fn ring(&self) -> bool {
        false
    }
}
