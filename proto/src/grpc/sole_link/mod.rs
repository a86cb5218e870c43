//! A gRPC connection that carries one `Link` call and nothing else.
//!
//! It is ordinary HTTP/2, and any gRPC server or proxy can be its other end. With one stream there
//! is nothing to schedule and no header to read, so a batch passes through far less code than in
//! a general stack. `docs/performance.md` gives the gain.

mod frames;

use std::{
    io::{self, Cursor},
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::{Buf, Bytes, BytesMut, buf::Chain};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::io::{poll_read_buf, poll_write_buf};

use self::frames::*;
use crate::{
    Exception,
    ExceptionKind::{MalformedMessage, MessageTooLarge, NotConnected},
    MAX_BATCH_BYTES,
};

/// As a client's first setting, it promises that its only call is `Link`. HTTP/2 has other servers
/// ignore it.
const SOLE_LINK: u16 = 0xf15a;
const AUTHORIZATION: &str = "authorization";
const CONTENT_TYPE: (&str, &str) = ("content-type", "application/grpc");

/// What HTTP/2 assumes of a peer until it says otherwise.
const DEFAULT_WINDOW: u32 = 65_535;
const DEFAULT_MAX_FRAME: usize = 16_384;
/// Ours is wide open, since the link's own credits hold a sender back.
const WINDOW: u32 = 1 << 30;

/// A gRPC message begins with a flag for compression, and its length.
const PREFIX_BYTES: usize = 5;
const READ_BYTES: usize = 16 << 10;
const WRITE_BYTES: usize = 256 << 10;
/// A peer that asks for this many answers without reading one is given up.
const MAX_UNSENT_ANSWERS: usize = 1000;

/// Either end of a connection with one `Link` call. Poll both directions from one task.
pub struct SoleLink<Io> {
    io: Io,
    is_client: bool,
    authorization: Option<Bytes>,

    output: BytesMut,
    /// The part of a message that is not in `output` yet.
    unframed: Chain<Cursor<[u8; PREFIX_BYTES]>, Bytes>,
    unsent_answers: usize,
    /// A server says nothing on the stream until the client has opened it.
    stream_is_open: bool,
    sent_all: bool,
    /// What the peer allows.
    connection_window: i64,
    stream_window: i64,
    initial_window: u32,
    max_frame: usize,

    input: BytesMut,
    preface_to_skip: usize,
    /// What is left of the last `DATA` frame, and the start of a message that spans frames.
    data: Bytes,
    partial: BytesMut,
    window_used: u32,
    read_since_batch: usize,
    received_all: bool,
}

impl SoleLink<()> {
    /// Whether a connection that starts so can be given to [`SoleLink::server`].
    pub fn is_opened_by(start: &[u8]) -> bool {
        matches!(
            start.strip_prefix(PREFACE),
            Some([_, _, _, SETTINGS, 0, 0, 0, 0, 0, first @ ..]) if first.starts_with(&SOLE_LINK.to_be_bytes())
        )
    }
}

impl<Io: AsyncRead + AsyncWrite + Unpin> SoleLink<Io> {
    /// Calls `Link` on the server whose `HOST:PORT` is `authority`.
    pub fn client(io: Io, scheme: &str, authority: &str, authorization: Option<&str>) -> Self {
        let mut link = Self::new(io, true);
        link.output.extend_from_slice(PREFACE);
        link.greet(&[(SOLE_LINK, 1), (ENABLE_PUSH, 0)]);
        let mut request = vec![
            (":method", "POST"),
            (":scheme", scheme),
            (":authority", authority),
            (":path", "/muster.v1.Rti/Link"),
            ("te", "trailers"),
            CONTENT_TYPE,
        ];
        request.extend(authorization.map(|it| (AUTHORIZATION, it)));
        put_headers(&mut link.output, 0, &request);
        link
    }

    /// Answers the call on a connection from which nothing has been read yet.
    pub fn server(io: Io) -> Self {
        let mut link = Self::new(io, false);
        link.greet(&[]);
        link
    }

    fn new(io: Io, is_client: bool) -> Self {
        let mut unframed = Cursor::new([0; PREFIX_BYTES]).chain(Bytes::new());
        unframed.advance(PREFIX_BYTES);
        Self {
            io,
            is_client,
            authorization: None,
            output: BytesMut::new(),
            unframed,
            unsent_answers: 0,
            stream_is_open: is_client,
            sent_all: false,
            connection_window: DEFAULT_WINDOW.into(),
            stream_window: DEFAULT_WINDOW.into(),
            initial_window: DEFAULT_WINDOW,
            max_frame: DEFAULT_MAX_FRAME,
            input: BytesMut::new(),
            preface_to_skip: if is_client { 0 } else { PREFACE.len() },
            data: Bytes::new(),
            partial: BytesMut::new(),
            window_used: 0,
            read_since_batch: 0,
            received_all: false,
        }
    }

    fn greet(&mut self, settings: &[(u16, u32)]) {
        let sizes = [(INITIAL_WINDOW_SIZE, WINDOW), (MAX_FRAME_SIZE, MAX_FRAME_BYTES as u32)];
        put_settings(&mut self.output, &[settings, &sizes].concat());
        put_window_update(&mut self.output, CONNECTION, WINDOW - DEFAULT_WINDOW);
    }

    /// Writes the batches that `next` gives, asking only when the one before has left.
    /// Ready once `next` has given `None` and all is written.
    pub fn poll_send(
        &mut self,
        context: &mut Context<'_>,
        mut next: impl FnMut() -> Poll<Option<Bytes>>,
    ) -> Poll<Result<(), Exception>> {
        loop {
            while !self.output.is_empty() {
                let written = poll_write_buf(Pin::new(&mut self.io), context, &mut self.output);
                if ready!(written).map_err(broken)? == 0 {
                    return Poll::Ready(Err(broken(io::ErrorKind::WriteZero.into())));
                }
            }
            // TLS may still hold what the socket had no room for.
            ready!(Pin::new(&mut self.io).poll_flush(context)).map_err(broken)?;
            self.unsent_answers = 0;
            if self.sent_all {
                return Poll::Ready(Ok(()));
            }
            if self.stream_is_open && !self.unframed.has_remaining() {
                self.begin(ready!(next()));
            }
            self.frame_data();
            if self.output.is_empty() {
                // `poll_receive` wakes this task when the peer opens the stream or its window.
                return Poll::Pending;
            }
        }
    }

    fn begin(&mut self, batch: Option<Bytes>) {
        self.sent_all = batch.is_none();
        match batch {
            Some(batch) => {
                let [a, b, c, d] = (batch.len() as u32).to_be_bytes();
                self.unframed = Cursor::new([0, a, b, c, d]).chain(batch);
            }
            None if self.is_client => {
                put_frame(&mut self.output, DATA, END_STREAM, STREAM, &[][..])
            }
            None => put_headers(&mut self.output, END_STREAM, &[("grpc-status", "0")]),
        }
    }

    fn frame_data(&mut self) {
        while self.output.len() < WRITE_BYTES {
            let window = self.stream_window.min(self.connection_window).max(0) as usize;
            let length = self.unframed.remaining().min(window).min(self.max_frame).min(WRITE_BYTES);
            if length == 0 {
                return;
            }
            self.stream_window -= length as i64;
            self.connection_window -= length as i64;
            put_frame(&mut self.output, DATA, 0, STREAM, (&mut self.unframed).take(length));
        }
    }

    /// The next batch, or `None` once the peer has ended its side of the call.
    /// An empty batch is a sign of life: the peer's headers, or progress within a long message.
    pub fn poll_receive(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Result<Option<Bytes>, Exception>> {
        loop {
            if let Some(batch) = self.take_message()? {
                self.read_since_batch = 0;
                return Poll::Ready(Ok(Some(batch)));
            }
            if self.received_all {
                return Poll::Ready(Ok(None));
            }
            let Some(frame) = Frame::take(&mut self.input).map_err(malformed)? else {
                match self.poll_read(context)? {
                    Poll::Ready(()) => continue,
                    Poll::Pending if self.read_since_batch < READ_BYTES => return Poll::Pending,
                    Poll::Pending => self.read_since_batch = 0,
                }
                return Poll::Ready(Ok(Some(Bytes::new())));
            };
            let (kind, output_before) = (frame.kind, self.output.len());
            self.handle(frame).map_err(malformed)?;
            if self.output.len() > output_before || matches!(kind, SETTINGS | WINDOW_UPDATE) {
                context.waker().wake_by_ref();
            }
            if kind == HEADERS && !self.received_all {
                return Poll::Ready(Ok(Some(Bytes::new())));
            }
        }
    }

    /// The client's metadata `authorization`. It is there from the first batch on.
    pub fn take_authorization(&mut self) -> Option<Bytes> {
        self.authorization.take()
    }

    /// The socket.
    pub fn io_mut(&mut self) -> &mut Io {
        &mut self.io
    }

    /// The socket, once the call is over.
    pub fn into_io(self) -> Io {
        self.io
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Exception>> {
        // Back to the buffer's start, which is still in the cache, if the last batch is done with.
        let is_rewound = self.input.is_empty() && self.input.try_reclaim(READ_BYTES);
        if !is_rewound && self.input.capacity() - self.input.len() < READ_BYTES / 4 {
            self.input.reserve(READ_BYTES);
        }
        let read = poll_read_buf(Pin::new(&mut self.io), context, &mut self.input);
        let read = match ready!(read) {
            // TLS says so of a peer that has just closed its socket.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => 0,
            read => read.map_err(broken)?,
        };
        self.received_all = read == 0;
        self.read_since_batch += read;
        let skipped = self.preface_to_skip.min(self.input.len());
        self.input.advance(skipped);
        self.preface_to_skip -= skipped;
        Poll::Ready(Ok(()))
    }

    fn handle(&mut self, mut frame: Frame) -> Result<(), &'static str> {
        match (frame.kind, frame.stream) {
            (DATA, STREAM) if self.stream_is_open => {
                self.received_all = frame.flags & END_STREAM != 0;
                self.use_window(frame.payload.len() as u32);
                self.data = frame.into_data()?;
            }
            (HEADERS, STREAM) => {
                self.received_all = frame.flags & END_STREAM != 0;
                if !mem::replace(&mut self.stream_is_open, true) {
                    self.authorization = find_header(frame.payload, AUTHORIZATION);
                    put_headers(&mut self.output, 0, &[(":status", "200"), CONTENT_TYPE]);
                }
            }
            (RST_STREAM, STREAM) => self.received_all = true,
            (DATA | HEADERS, _) => return Err("it sends on a stream that is not open"),
            (SETTINGS | PING, _) if frame.flags & ACK != 0 => {}
            (SETTINGS, _) => {
                while frame.payload.len() >= 6 {
                    self.apply(frame.payload.get_u16(), frame.payload.get_u32());
                }
                self.answer(SETTINGS, Bytes::new())?;
            }
            (PING, _) if frame.payload.len() == 8 => self.answer(PING, frame.payload)?,
            (WINDOW_UPDATE, CONNECTION | STREAM) if frame.payload.len() == 4 => {
                let window = match frame.stream {
                    STREAM => &mut self.stream_window,
                    _ => &mut self.connection_window,
                };
                *window = window.saturating_add(get_u31(&mut frame.payload).into());
            }
            (PING | WINDOW_UPDATE, CONNECTION | STREAM) => {
                return Err("a frame has the wrong size");
            }
            // A `GOAWAY` lets an open stream finish, and the rest do not concern us.
            _ => {}
        }
        Ok(())
    }

    fn apply(&mut self, setting: u16, value: u32) {
        match setting {
            INITIAL_WINDOW_SIZE => {
                let growth = i64::from(value) - i64::from(self.initial_window);
                self.stream_window = self.stream_window.saturating_add(growth);
                self.initial_window = value;
            }
            MAX_FRAME_SIZE => self.max_frame = DEFAULT_MAX_FRAME.max(value as usize),
            _ => {}
        }
    }

    fn answer(&mut self, kind: u8, payload: Bytes) -> Result<(), &'static str> {
        self.unsent_answers += 1;
        if self.unsent_answers > MAX_UNSENT_ANSWERS {
            return Err("it asks for answers and reads none");
        }
        put_frame(&mut self.output, kind, ACK, CONNECTION, payload);
        Ok(())
    }

    fn use_window(&mut self, bytes: u32) {
        self.window_used += bytes;
        if self.window_used >= WINDOW / 2 {
            put_window_update(&mut self.output, CONNECTION, self.window_used);
            put_window_update(&mut self.output, STREAM, self.window_used);
            self.window_used = 0;
        }
    }

    /// A message that lies within one frame is not copied.
    fn take_message(&mut self) -> Result<Option<Bytes>, Exception> {
        if self.partial.is_empty()
            && let Some(end) = message_end(&self.data)?.filter(|end| *end <= self.data.len())
        {
            self.data.advance(PREFIX_BYTES);
            return Ok(Some(self.data.split_to(end - PREFIX_BYTES)));
        }
        while !self.data.is_empty() {
            let end = message_end(&self.partial)?.unwrap_or(PREFIX_BYTES);
            let piece = self.data.split_to(self.data.len().min(end - self.partial.len()));
            self.partial.extend_from_slice(&piece);
            if message_end(&self.partial)? == Some(self.partial.len()) {
                return Ok(Some(mem::take(&mut self.partial).freeze().slice(PREFIX_BYTES..)));
            }
        }
        Ok(None)
    }
}

/// Where the message that `bytes` begin with ends, once its prefix is there.
fn message_end(bytes: &[u8]) -> Result<Option<usize>, Exception> {
    let Some(&[compressed, a, b, c, d]) = bytes.first_chunk() else { return Ok(None) };
    match (compressed, u32::from_be_bytes([a, b, c, d]) as usize) {
        (0, length @ ..=MAX_BATCH_BYTES) => Ok(Some(PREFIX_BYTES + length)),
        (0, _) => Err(Exception::new(MessageTooLarge, "a batch is over the 65 MiB limit")),
        _ => Err(malformed("a message is compressed")),
    }
}

fn malformed(cause: &str) -> Exception {
    Exception::new(MalformedMessage, format!("the connection is not a gRPC link: {cause}"))
}

fn broken(error: io::Error) -> Exception {
    Exception::new(NotConnected, error)
}

#[cfg(test)]
mod tests;
