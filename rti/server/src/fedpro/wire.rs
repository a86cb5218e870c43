//! A connection by any of the four transports, as a stream of frames' bytes.

use std::{
    future::poll_fn,
    io,
    pin::{Pin, pin},
    task::{Context, Poll, ready},
};

use bytes::{Buf, Bytes, BytesMut};
use futures_util::{SinkExt, StreamExt};
use muster_proto::MAX_BATCH_BYTES;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        Message,
        handshake::server::{ErrorResponse, Request},
        http::StatusCode,
        protocol::WebSocketConfig,
    },
};

use crate::{
    Rti,
    access::browsers,
    sockets::{self, Caller},
};

/// It cannot begin a frame, which would then be over 1 GiB long.
const HTTP_GET: u8 = b'G';
const READ_BYTES: usize = 32 << 10;
/// The library queues an answer to each, outside every budget.
const MOST_UNREAD_PINGS: u32 = 256;

pub enum Wire {
    Plain(Socket),
    Web(Box<WebSocketStream<Socket>>),
}

pub struct Socket {
    io: sockets::Socket,
    /// Read since the last whole WebSocket message, whose limit is not known at the handshake.
    unframed: usize,
    most_unframed: usize,
    unread_pings: u32,
}

impl Wire {
    /// Tells the transport by its first byte, and makes its handshake.
    pub async fn open(io: sockets::Socket, rti: &Rti) -> io::Result<Self> {
        let mut socket = Socket { io, unframed: 0, most_unframed: usize::MAX, unread_pings: 0 };
        if socket.io.peek().await?.first() != Some(&HTTP_GET) {
            return Ok(Self::Plain(socket));
        }
        socket.most_unframed = 2 * READ_BYTES;
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BYTES)
            .max_frame_size(Some(MAX_BATCH_BYTES))
            .max_message_size(Some(MAX_BATCH_BYTES));
        let caller = socket.io.caller.clone();
        #[allow(clippy::result_large_err, reason = "the library's type")]
        let check = |request: &Request, response| {
            browsers::check_web_socket(rti, &caller, request).map(|()| response).map_err(|why| {
                let mut refusal = ErrorResponse::new(Some(why.details().into()));
                *refusal.status_mut() = StatusCode::FORBIDDEN;
                refusal
            })
        };
        let web = Box::pin(accept_hdr_async_with_config(socket, check, Some(config))).await;
        Ok(Self::Web(Box::new(web.map_err(io::Error::other)?)))
    }

    pub fn caller(&self) -> &Caller {
        &self.socket().caller
    }

    /// Appends what has come. The connection's end is an error.
    pub fn poll_read(
        &mut self,
        context: &mut Context<'_>,
        input: &mut BytesMut,
        most_frame_bytes: usize,
    ) -> Poll<io::Result<()>> {
        let closed = || Poll::Ready(Err(io::Error::other("its connection closed")));
        match self {
            Self::Plain(socket) => {
                if input.capacity() - input.len() < READ_BYTES / 4 {
                    input.reserve(READ_BYTES);
                }
                if ready!(pin!(socket.read_buf(input)).poll(context))? == 0 {
                    return closed();
                }
            }
            Self::Web(web) => {
                web.get_mut().most_unframed = most_frame_bytes + 2 * READ_BYTES;
                let Some(message) = ready!(web.poll_next_unpin(context)) else { return closed() };
                web.get_mut().unframed = 0;
                match message.map_err(io::Error::other)? {
                    Message::Binary(bytes) => input.extend_from_slice(&bytes),
                    Message::Close(_) => return closed(),
                    Message::Ping(_) if web.poll_flush_unpin(context).is_pending() => {
                        web.get_mut().unread_pings += 1;
                        if web.get_ref().unread_pings > MOST_UNREAD_PINGS {
                            let cause = io::Error::other("it sends pings, and reads no answer");
                            return Poll::Ready(Err(cause));
                        }
                    }
                    Message::Ping(_) => web.get_mut().unread_pings = 0,
                    _ => {}
                }
            }
        }
        Poll::Ready(Ok(()))
    }

    /// Takes some of `frames`. A WebSocket takes one whole frame, for a message of its own.
    pub fn poll_write(
        &mut self,
        context: &mut Context<'_>,
        frames: &[u8],
    ) -> Poll<io::Result<usize>> {
        match self {
            Self::Plain(socket) => Pin::new(socket).poll_write(context, frames),
            Self::Web(web) => {
                ready!(web.poll_ready_unpin(context)).map_err(io::Error::other)?;
                let frame = &frames[..{ frames }.get_u32() as usize];
                let sent = web.start_send_unpin(Message::Binary(Bytes::copy_from_slice(frame)));
                Poll::Ready(sent.map(|()| frame.len()).map_err(io::Error::other))
            }
        }
    }

    pub fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self {
            Self::Plain(socket) => Pin::new(socket).poll_flush(context),
            Self::Web(web) => web.poll_flush_unpin(context).map_err(io::Error::other),
        }
    }

    /// Pitch's C++ client leaves Nagle's algorithm on. After a frame that gets no answer, its next
    /// call would wait 40 ms for our delayed acknowledgement.
    pub fn acknowledge_now(&self) {
        let _tcp = self.socket().tcp();
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let _ = _tcp.set_quickack(true);
    }

    /// Sends the last frames, and lets the federate close first: Pitch's client logs an error if
    /// we do.
    pub async fn see_off(mut self, frames: &[u8]) -> io::Result<()> {
        self.send(frames).await?;
        loop {
            poll_fn(|context| self.poll_read(context, &mut BytesMut::new(), 0)).await?;
        }
    }

    /// Sends the last frames, and reads on until the federate closes: a socket that is closed with
    /// unread input is reset, and the federate could lose them.
    pub async fn part(mut self, frames: &[u8]) -> io::Result<()> {
        self.send(frames).await?;
        let mut socket = match self {
            Self::Plain(socket) => socket,
            Self::Web(mut web) => {
                WebSocketStream::close(&mut web, None).await.map_err(io::Error::other)?;
                web.into_inner()
            }
        };
        socket.shutdown().await?;
        tokio::io::copy(&mut socket.io, &mut tokio::io::sink()).await.map(drop)
    }

    fn socket(&self) -> &sockets::Socket {
        match self {
            Self::Plain(socket) => &socket.io,
            Self::Web(web) => &web.get_ref().io,
        }
    }

    async fn send(&mut self, mut frames: &[u8]) -> io::Result<()> {
        while !frames.is_empty() {
            frames.advance(poll_fn(|context| self.poll_write(context, frames)).await?);
        }
        poll_fn(|context| self.poll_flush(context)).await
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.unframed > self.most_unframed {
            return Poll::Ready(Err(io::Error::other("a WebSocket message is over the limit")));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.io).poll_read(context, buffer))?;
        self.unframed = self.unframed.saturating_add(buffer.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(context)
    }
}
