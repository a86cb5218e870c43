//! Serves a gRPC connection that carries one link and nothing else, as the SDK's do.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use muster_proto::{Exception, grpc::SoleLink};
use tokio::{
    io::{self, AsyncWriteExt},
    sync::mpsc,
    time::timeout,
};
use tokio_stream::{Stream, StreamExt};

use crate::{Rti, access::Credentials, connection, rti::BATCHES_IN_TRANSIT, sockets::Socket};

pub async fn serve(socket: Socket, rti: Rti) {
    let silence = rti.limits().effective_silence();
    let (out, callbacks) = mpsc::channel(BATCHES_IN_TRANSIT);
    let caller = socket.caller.clone();
    let mut calls = Calls { link: SoleLink::server(socket), callbacks };
    // The first stands for the headers, and holds no call.
    let Ok(Some(Ok(_))) = timeout(silence, calls.next()).await else { return };
    let shown = calls.link.take_authorization().map(|it| Credentials::from_header(&it));
    match rti.log_in(&caller, shown).await {
        Ok(rti) => connection::run(rti, &mut calls, out).await,
        Err(refusal) => drop({ out }.try_send(connection::farewell(&refusal))),
    }
    let _ = timeout(silence, calls.finish()).await;
}

/// The batches that come in. Waiting for one also sends those that go out.
struct Calls {
    link: SoleLink<Socket>,
    callbacks: mpsc::Receiver<Bytes>,
}

impl Calls {
    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Exception>> {
        let waker = context.waker();
        self.link.poll_send(context, || self.callbacks.poll_recv(&mut Context::from_waker(waker)))
    }

    /// Sends the last batches, and reads on until the federate closes: a socket that is closed
    /// with unread input is reset, and the federate could lose them.
    async fn finish(mut self) -> io::Result<u64> {
        poll_fn(|context| {
            while let Poll::Ready(Ok(Some(_))) = self.link.poll_receive(context) {}
            self.poll_send(context).map(drop)
        })
        .await;
        let mut socket = self.link.into_io();
        socket.shutdown().await?;
        io::copy(&mut socket, &mut io::sink()).await
    }
}

impl Stream for Calls {
    type Item = Result<Bytes, Exception>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        // If the socket has failed, reading says so, after the calls that did arrive.
        let _ = self.poll_send(context);
        self.link.poll_receive(context).map(Result::transpose)
    }
}
