//! What the listeners share: accepting, counting, TLS, and looking at a connection's first bytes.

use std::{
    io,
    net::IpAddr,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::Duration,
};

use bytes::{Buf, BytesMut};
use socket2::SockRef;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    time::{Sleep, sleep},
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tracing::warn;

use crate::{Role, Rti, directory::Directory};

/// How long a server that is stopping waits for its federates to take their last batch.
pub const PARTING: Duration = Duration::from_secs(2);
/// It cannot begin a connection of any of our protocols.
const TLS_HANDSHAKE: u8 = 0x16;
/// So many connections over the limit are kept for long enough to be told why.
const MOST_SURPLUS: usize = 64;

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

/// How one listener lets connections in.
#[derive(Clone)]
pub struct Entrance {
    pub rti: Rti,
    pub tls: Option<TlsAcceptor>,
    pub guests: Option<Role>,
}

/// What is known of a connection before it shows credentials.
#[derive(Clone)]
pub struct Caller {
    pub host: IpAddr,
    pub is_encrypted: bool,
    pub is_surplus: bool,
    pub guests: Option<Role>,
    pub has_logged_in: Arc<AtomicBool>,
}

pub struct Socket {
    pub caller: Caller,
    io: Io,
    peeked: BytesMut,
    /// Without it, strangers could sit on all the connections.
    log_in_by: Option<Pin<Box<Sleep>>>,
    _place: Place,
}

enum Io {
    Plain(TcpStream),
    Tls(Box<TlsStream<TcpStream>>),
}

struct Place(Arc<Directory>);

impl Entrance {
    pub fn new(rti: &Rti, protocols: &[&str], guests: Option<Role>) -> Self {
        let tls = rti.security().identity.as_ref().map(|it| it.acceptor(protocols));
        Self { rti: rti.clone(), tls, guests }
    }

    /// It waits for the first byte, so it needs a time-out.
    pub async fn admit(&self, tcp: TcpStream) -> io::Result<Socket> {
        let (limits, place) = (self.rti.limits(), Place(self.rti.directory.clone()));
        let others = place.0.connections.fetch_add(1, Relaxed);
        if others >= limits.connections.saturating_add(MOST_SURPLUS) {
            return Err(io::Error::other("there are too many connections"));
        }
        let (host, mut first) = (tcp.peer_addr()?.ip().to_canonical(), [0]);
        tcp.peek(&mut first).await?;
        let io = match &self.tls {
            Some(tls) if first == [TLS_HANDSHAKE] => {
                Io::Tls(Box::pin(tls.accept(tcp)).await?.into())
            }
            _ => Io::Plain(tcp),
        };
        let caller = Caller {
            host,
            is_encrypted: matches!(io, Io::Tls(_)),
            is_surplus: others >= limits.connections,
            guests: self.guests,
            has_logged_in: Arc::default(),
        };
        let is_watched = caller.is_surplus || self.rti.has_accounts();
        let log_in_by = is_watched.then(|| Box::pin(sleep(limits.effective_silence())));
        Ok(Socket { caller, io, peeked: BytesMut::new(), log_in_by, _place: place })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.connections.fetch_sub(1, Relaxed);
    }
}

/// Calls the same method on either kind of stream.
macro_rules! on_io {
    ($socket:expr, $io:ident => $call:expr) => {
        match &mut $socket.io {
            Io::Plain($io) => $call,
            Io::Tls($io) => $call,
        }
    };
}

impl Socket {
    /// What the first read gives, which is then read again.
    pub async fn peek(&mut self) -> io::Result<&[u8]> {
        self.peeked.reserve(64);
        on_io!(self, io => io.read_buf(&mut self.peeked).await?);
        Ok(&self.peeked)
    }

    pub fn tcp(&self) -> &TcpStream {
        match &self.io {
            Io::Plain(tcp) => tcp,
            Io::Tls(tls) => tls.get_ref().0,
        }
    }

    /// Has the present runtime watch it. If that fails, the one that accepted it goes on doing so.
    pub fn move_to_this_runtime(&mut self) {
        let tcp = match &mut self.io {
            Io::Plain(tcp) => tcp,
            Io::Tls(tls) => tls.get_mut().0,
        };
        let copy = SockRef::from(&*tcp).try_clone();
        if let Ok(copy) = copy.and_then(|it| TcpStream::from_std(it.into())) {
            *tcp = copy;
        }
    }

    /// For a protocol that has time-outs of its own.
    pub fn without_deadline(self) -> Self {
        Self { log_in_by: None, ..self }
    }

    /// Writes look too, since a server whose answers are not taken stops reading.
    fn watch_deadline(&mut self, context: &mut Context<'_>) -> io::Result<()> {
        self.log_in_by.take_if(|_| self.caller.has_logged_in.load(Relaxed));
        match self.log_in_by.as_mut().is_some_and(|it| it.as_mut().poll(context).is_ready()) {
            true => Err(io::Error::other("it did not log in in time")),
            false => Ok(()),
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        this.watch_deadline(context)?;
        if this.peeked.is_empty() {
            return on_io!(this, io => Pin::new(io).poll_read(context, buffer));
        }
        let count = this.peeked.len().min(buffer.remaining());
        buffer.put_slice(&this.peeked[..count]);
        this.peeked.advance(count);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.watch_deadline(context)?;
        on_io!(self.get_mut(), io => Pin::new(io).poll_write(context, bytes))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.watch_deadline(context)?;
        on_io!(self.get_mut(), io => Pin::new(io).poll_flush(context))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.watch_deadline(context)?;
        on_io!(self.get_mut(), io => Pin::new(io).poll_shutdown(context))
    }
}
