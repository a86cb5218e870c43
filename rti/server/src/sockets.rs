//! What the listeners share.

use std::time::Duration;

use tokio::{
    net::{TcpListener, TcpStream},
    time::sleep,
};
use tracing::warn;

/// How long a server that is stopping waits for its federates to take their last batch.
pub const PARTING: Duration = Duration::from_secs(2);

pub async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((socket, _)) => {
                // Without it, a small batch can wait 40 ms for an acknowledgement.
                let _ = socket.set_nodelay(true);
                return socket;
            }
            Err(error) => {
                // Most often it is out of file descriptors, and trying at once would only spin.
                warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
