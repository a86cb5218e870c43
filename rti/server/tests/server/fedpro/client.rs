//! A standard federate that does only what its test tells it to.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use muster_proto::fedpro::frame::{self, Header, NONE, Type, VERSION};
use prost::Message;
use prost_reflect::DynamicMessage;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    time::timeout,
};

use super::{
    notation::{Names, open},
    site::PATIENCE,
};

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub struct Client {
    stream: Box<dyn Io>,
    input: BytesMut,
    names: Arc<Mutex<Names>>,
    pub session: u64,
    pub sequence: u32,
    pub last_received: u32,
    pub unread: VecDeque<Bytes>,
}

impl Client {
    pub fn new(stream: impl Io + 'static, names: Arc<Mutex<Names>>) -> Self {
        let (stream, input, unread) = (Box::new(stream), BytesMut::new(), VecDeque::new());
        Self { stream, input, names, session: 0, sequence: NONE - 1, last_received: NONE, unread }
    }

    /// Returns the status.
    pub async fn ask_for_session(&mut self, version: u32) -> u32 {
        self.send(Type::NewSession, &version.to_be_bytes()).await;
        let (header, mut status) = self.next().await.expect("the connection closed");
        assert_eq!((header.kind, header.sequence), (Type::NewSessionStatus, 1));
        self.session = header.session;
        status.get_u32()
    }

    pub async fn opened(mut self) -> Self {
        assert_eq!(self.ask_for_session(VERSION).await, 0);
        self
    }

    /// Goes on over a new connection, and returns the old one.
    pub fn switch_to(&mut self, stream: impl Io + 'static) -> Box<dyn Io> {
        self.input.clear();
        std::mem::replace(&mut self.stream, Box::new(stream))
    }

    /// Returns the status, and the last HLA frame that the server has.
    pub async fn resume(&mut self, oldest_kept: u32) -> (u32, u32) {
        let (Self { session, last_received, .. }, mut request) = (&*self, BytesMut::new());
        let (session, last_received) = (*session, *last_received);
        let header = Header { sequence: NONE, session, last_received, kind: Type::ResumeRequest };
        header.put(&mut request, |out| {
            [last_received, oldest_kept].iter().for_each(|it| out.put_u32(*it))
        });
        self.write(&request).await;
        let (header, mut status) = self.next().await.expect("the connection closed");
        assert_eq!((header.kind, header.session), (Type::ResumeStatus, session));
        (status.get_u32(), status.get_u32())
    }

    /// Makes the next frame, without sending it.
    pub fn frame(&mut self, kind: Type, payload: &[u8]) -> BytesMut {
        self.sequence = (self.sequence + 1) % NONE;
        let Self { sequence, session, last_received, .. } = *self;
        let mut frame = BytesMut::new();
        Header { sequence, session, last_received, kind }.put(&mut frame, |it| it.put(payload));
        frame
    }

    pub fn encode(&self, call: &str) -> Vec<u8> {
        let (service, arguments) = call.split_once(' ').unwrap_or((call, ""));
        self.names.lock().unwrap().call(service, arguments).encode_to_vec()
    }

    /// A server that has closed shows in what is read.
    pub async fn write(&mut self, bytes: &[u8]) {
        let _ = self.stream.write_all(bytes).await;
        let _ = self.stream.flush().await;
    }

    pub async fn send(&mut self, kind: Type, payload: &[u8]) {
        let frame = self.frame(kind, payload);
        self.write(&frame).await;
    }

    /// `None` once the server has closed the connection.
    pub async fn next(&mut self) -> Option<(Header, Bytes)> {
        loop {
            if let Some((header, payload)) = frame::take(&mut self.input, usize::MAX).unwrap() {
                if !header.kind.is_control() {
                    self.last_received = header.sequence;
                }
                return Some((header, payload));
            }
            let read = timeout(PATIENCE, self.stream.read_buf(&mut self.input)).await;
            read.expect("nothing came").ok().filter(|count| *count > 0)?;
        }
    }

    /// Returns the name and the content of the response.
    pub async fn call(&mut self, encoded: &[u8]) -> (String, DynamicMessage) {
        self.send(Type::CallRequest, encoded).await;
        loop {
            let (header, mut payload) = self.next().await.expect("the connection closed");
            if header.kind == Type::CallResponse {
                assert_eq!(payload.get_u32(), self.sequence);
                return open("CallResponse", payload);
            }
            assert_eq!(header.kind, Type::CallbackRequest);
            self.unread.push_back(payload);
        }
    }

    /// The exception's name and its details.
    pub async fn refusal(&mut self, encoded: &[u8]) -> Option<String> {
        let (name, content) = self.call(encoded).await;
        (name == "exceptionData").then(|| text_of(&content))
    }

    pub async fn callback(&mut self) -> (String, DynamicMessage) {
        let payload = match self.unread.pop_front() {
            Some(payload) => payload,
            None => self.next().await.expect("the connection closed").1,
        };
        open("CallbackRequest", payload)
    }

    /// Skips to the reason for which the server ends the session. Nothing may follow.
    pub async fn lost(&mut self) -> String {
        loop {
            let (header, payload) = self.next().await.expect("no reason came");
            // The key of `connectionLost`.
            if header.kind == Type::CallbackRequest && payload[0] == 0x0a {
                assert_eq!(self.next().await, None);
                return text_of(&open("CallbackRequest", payload).1);
            }
        }
    }

    /// Runs lines of the forms `service ARGUMENTS`, `service ARGUMENTS => RESULT`,
    /// `service ARGUMENTS => !Exception` and `<- callback ARGUMENTS`.
    pub async fn run(&mut self, lines: &str) {
        for line in lines.lines().map(str::trim) {
            let first_word = |text: &str| text.split(' ').next().unwrap().to_owned();
            let ((name, content), expected_name, expected) = match line.strip_prefix("<- ") {
                Some(callback) => {
                    let name = first_word(callback);
                    (self.callback().await, name.clone(), &callback[name.len()..])
                }
                None => {
                    let (call, result) = line.split_once(" => ").unwrap_or((line, ""));
                    if let Some(exception) = result.strip_prefix('!') {
                        let refusal = self.refusal(&self.encode(call)).await.expect(line);
                        assert!(
                            refusal.starts_with(&format!("{exception}: ")),
                            "{line}\n{refusal}"
                        );
                        continue;
                    }
                    (self.call(&self.encode(call)).await, first_word(call) + "Response", result)
                }
            };
            let mut names = self.names.lock().unwrap();
            let outcome =
                names.expect(&content, if name == expected_name { expected } else { "?" });
            drop(names);
            outcome.unwrap_or_else(|said| panic!("{line}\n  but: {name} {said}"));
        }
    }
}

fn text_of(message: &DynamicMessage) -> String {
    Vec::from_iter(message.fields().filter_map(|(_, value)| value.as_str())).join(": ")
}
