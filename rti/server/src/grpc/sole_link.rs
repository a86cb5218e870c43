//! Serves a gRPC connection that carries one link and nothing else, as the SDK's do.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll},
};

use bytes::Bytes;
use muster_proto::{Exception, grpc::SoleLink};
use tokio::{
    io::{self, AsyncWriteExt},
    task::JoinSet,
    time::timeout,
};
use tokio_stream::{Stream, StreamExt};

use crate::{
    Rti,
    access::Credentials,
    connection::{self, FirstCall, Relay},
    outflow::Outflow,
    sockets::Socket,
};

pub async fn serve(socket: Socket, rti: Rti) {
    let silence = rti.limits().effective_silence();
    let (out, callbacks) = Outflow::open(&rti);
    let caller = socket.caller.clone();
    let mut calls = Calls { link: SoleLink::server(socket), callbacks };
    // The first stands for the headers, and holds no call.
    let Ok(Some(Ok(_))) = timeout(silence, calls.next()).await else { return };
    let shown = calls.link.take_authorization().map(|it| Credentials::from_header(&it));
    let relay = match rti.log_in(&caller, shown).await {
        Ok(rti) => {
            let first = FirstCall::await_from(&rti, &mut calls).await;
            calls.sending_until(Relay::open(&rti, first, out)).await
        }
        Err(refusal) => {
            drop({ out }.try_send(connection::farewell(&refusal)));
            None
        }
    };
    let elsewhere = relay.as_ref().and_then(|it| it.mailbox.runtime().cloned());
    let has_to_move = elsewhere.is_some();
    let rest = async move {
        if has_to_move {
            calls.link.io_mut().move_to_this_runtime();
        }
        if let Some(relay) = relay {
            relay.run(&mut calls).await;
        }
        let _ = timeout(silence, calls.finish()).await;
    };
    let Some(runtime) = elsewhere else { return rest.await };
    // It joins its federation's thread, and still ends if this task is aborted.
    let mut task = JoinSet::new();
    task.spawn_on(rest, &runtime);
    task.join_next().await;
}

/// The batches that come in. Waiting for one also sends those that go out.
struct Calls {
    link: SoleLink<Socket>,
    callbacks: Outflow,
}

impl Calls {
    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Exception>> {
        let waker = context.waker();
        self.link.poll_send(context, || self.callbacks.poll_batch(&mut Context::from_waker(waker)))
    }

    /// In a cluster, finding a federation can take longer than a federate waits for a sign of life.
    async fn sending_until<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|context| {
            let outcome = work.as_mut().poll(context);
            if outcome.is_pending() {
                let _ = self.poll_send(context);
            }
            outcome
        })
        .await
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
