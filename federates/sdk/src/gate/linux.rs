//! tokio cannot be told to look away from a socket. So it watches an epoll set that holds only the
//! socket, and the gate switches that entry off and on.

use std::{
    io::{self, ErrorKind::WouldBlock, IoSlice, Read, Write},
    mem::MaybeUninit,
    net::{self, Shutdown},
    os::fd::{AsFd, OwnedFd},
    pin::Pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU8, Ordering::SeqCst},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use rustix::event::{
    EventfdFlags, PollFd, PollFlags, Timespec,
    epoll::{self, EventData, EventFlags},
    eventfd, poll,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, Interest, ReadBuf, unix::AsyncFd},
    net::TcpStream,
};

use super::Watch;

const SHUT: EventFlags = EventFlags::ET;
const OPEN: EventFlags = SHUT.union(EventFlags::IN).union(EventFlags::RDHUP);
const NO_DATA: EventData = EventData::new_u64(0);
const READ_BYTES: usize = 64 << 10;
/// A frame loop blocks a few times as it sets itself up, and never again.
const WAITS_BEFORE_GATING: u8 = 16;

/// It stays tokio's own socket until threads keep blocking on it, so async code and frame loops pay nothing.
pub struct Tcp {
    gate: Arc<Gate>,
    io: Io,
}

enum Io {
    Plain(TcpStream),
    Gated(Gated),
}

struct Gated {
    socket: AsyncFd<Arc<net::TcpStream>>,
    set: AsyncFd<Arc<OwnedFd>>,
    /// No event follows the one that tells of the end, so from then on it counts as readable.
    has_ended: bool,
    /// Safe code cannot read into a `ReadBuf` without clearing all of it first.
    scratch: Box<[u8]>,
}

#[derive(Default)]
pub struct Gate {
    declined: AtomicU8,
    socket_and_set: OnceLock<(Arc<net::TcpStream>, Arc<OwnedFd>)>,
    is_manned: AtomicBool,
    is_readable: AtomicBool,
}

/// Calls one thread away from any gate.
#[derive(Default)]
pub struct Bell {
    state: AtomicU8,
    file: OnceLock<Option<OwnedFd>>,
}

impl Gate {
    pub fn before(tcp: TcpStream) -> (Tcp, Arc<Self>) {
        let gate = Arc::new(Self::default());
        (Tcp { gate: gate.clone(), io: Io::Plain(tcp) }, gate)
    }

    /// Blocks until the bell rings, the time is up, or there is something to `read`.
    pub fn watch(
        &self,
        bell: &Bell,
        time: Option<Duration>,
        read: impl FnOnce() -> Watch,
    ) -> Watch {
        let Some((socket, set)) = self.socket_and_set.get() else {
            let _ = self.declined.fetch_update(SeqCst, SeqCst, |it| it.checked_add(1));
            return Watch::Declined;
        };
        if self.is_manned.swap(true, SeqCst) {
            return Watch::Declined;
        }
        // Opening reports whatever has come meanwhile and is still unread.
        let _reopening = Reopening { gate: self, socket, set };
        match epoll::modify(set, socket, NO_DATA, SHUT).ok().and_then(|()| bell.wait(socket, time))
        {
            Some(true) => {
                self.is_readable.store(true, SeqCst);
                read()
            }
            Some(false) => Watch::Over,
            None => Watch::Declined,
        }
    }
}

struct Reopening<'a> {
    gate: &'a Gate,
    socket: &'a net::TcpStream,
    set: &'a OwnedFd,
}

impl Drop for Reopening<'_> {
    fn drop(&mut self) {
        // It allocates nothing, and the entry lasts as long as the socket, so it cannot fail.
        let _ = epoll::modify(self.set, self.socket, NO_DATA, OPEN);
        self.gate.is_manned.store(false, SeqCst);
    }
}

impl Bell {
    const QUIET: u8 = 0;
    const AWAITED: u8 = 1;
    const RUNG: u8 = 2;

    /// Comes before each look at what the thread waits for.
    pub fn reset(&self) {
        self.state.store(Self::QUIET, SeqCst);
    }

    /// Returns whether the thread was at a gate.
    pub fn ring(&self) -> bool {
        self.state.swap(Self::RUNG, SeqCst) == Self::AWAITED
            && matches!(self.file.get(), Some(Some(file)) if rustix::io::write(file, &1u64.to_ne_bytes()).is_ok())
    }

    /// Whether the socket is readable, or nothing if this thread cannot wait so.
    fn wait(&self, socket: &net::TcpStream, time: Option<Duration>) -> Option<bool> {
        let open = || eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK).ok();
        let file = self.file.get_or_init(open).as_ref()?;
        if self.state.compare_exchange(Self::QUIET, Self::AWAITED, SeqCst, SeqCst).is_err() {
            return Some(false);
        }
        let mut files = [PollFd::new(socket, PollFlags::IN), PollFd::new(file, PollFlags::IN)];
        let outcome = poll(&mut files, time.and_then(|it| Timespec::try_from(it).ok()).as_ref());
        // If it has rung meanwhile, the caller must not go on to park.
        let has_rung = self.state.swap(Self::QUIET, SeqCst) == Self::RUNG;
        if has_rung {
            std::thread::current().unpark();
        }
        if !files[1].revents().is_empty() {
            let _ = rustix::io::read(file, &mut [0; 8]);
        }
        matches!(outcome, Ok(_) | Err(rustix::io::Errno::INTR))
            .then(|| !files[0].revents().is_empty())
    }
}

impl Gated {
    #[allow(deprecated, reason = "its successor is unsafe, and these own one file all their lives")]
    fn take_over(tcp: &TcpStream, gate: &Gate) -> io::Result<Self> {
        let socket = Arc::new(net::TcpStream::from(tcp.as_fd().try_clone_to_owned()?));
        let set = Arc::new(epoll::create(epoll::CreateFlags::CLOEXEC)?);
        epoll::add(&set, &socket, NO_DATA, OPEN)?;
        let gated = Self {
            socket: AsyncFd::with_interest(socket.clone(), Interest::WRITABLE)?,
            set: AsyncFd::with_interest(set.clone(), Interest::READABLE)?,
            has_ended: false,
            scratch: vec![0; READ_BYTES].into(),
        };
        let _ = gate.socket_and_set.set((socket, set));
        Ok(gated)
    }

    fn poll_read(
        &mut self,
        gate: &Gate,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        loop {
            if gate.is_readable.swap(false, SeqCst) || self.has_ended {
                let room = &mut self.scratch[..buffer.remaining().min(READ_BYTES)];
                match self.socket.get_ref().as_ref().read(room) {
                    Err(error) if error.kind() == WouldBlock => {}
                    outcome => {
                        let count = outcome?;
                        gate.is_readable.fetch_or(count == room.len(), SeqCst);
                        buffer.put_slice(&room[..count]);
                        return Poll::Ready(Ok(()));
                    }
                }
            }
            let mut readiness = ready!(self.set.poll_read_ready(context))?;
            // An event that was left in the set would keep the gate's opening from telling of the next.
            let mut events = [MaybeUninit::uninit()];
            let (events, _) =
                epoll::wait(self.set.get_ref(), &mut events, Some(&Timespec::default()))?;
            readiness.clear_ready();
            for epoll::Event { flags, .. } in events.iter().copied() {
                self.has_ended |= flags != EventFlags::IN;
                gate.is_readable.store(true, SeqCst);
            }
        }
    }

    fn poll_write(
        &self,
        context: &mut Context<'_>,
        write: impl Fn(&net::TcpStream) -> io::Result<usize>,
    ) -> Poll<io::Result<usize>> {
        loop {
            let mut readiness = ready!(self.socket.poll_write_ready(context))?;
            if let Ok(outcome) = readiness.try_io(|it| write(it.get_ref())) {
                return Poll::Ready(outcome);
            }
        }
    }
}

/// A thread at the gate would otherwise keep the connection open.
impl Drop for Gated {
    fn drop(&mut self) {
        let _ = self.socket.get_ref().shutdown(Shutdown::Both);
    }
}

impl AsyncRead for Tcp {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { gate, io } = self.get_mut();
        if let Io::Plain(tcp) = io
            && gate.declined.load(SeqCst) >= WAITS_BEFORE_GATING
            && gate.declined.swap(0, SeqCst) > 0
            && let Ok(gated) = Gated::take_over(tcp, gate)
        {
            *io = Io::Gated(gated);
            // A write may have been waiting on the old registration.
            context.waker().wake_by_ref();
        }
        match io {
            Io::Plain(tcp) => Pin::new(tcp).poll_read(context, buffer),
            Io::Gated(gated) => gated.poll_read(gate, context, buffer),
        }
    }
}

impl AsyncWrite for Tcp {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        match &mut self.get_mut().io {
            Io::Plain(tcp) => Pin::new(tcp).poll_write(context, bytes),
            Io::Gated(gated) => gated.poll_write(context, |mut it| it.write(bytes)),
        }
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        match &mut self.get_mut().io {
            Io::Plain(tcp) => Pin::new(tcp).poll_write_vectored(context, slices),
            Io::Gated(gated) => gated.poll_write(context, |mut it| it.write_vectored(slices)),
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match &mut self.get_mut().io {
            Io::Plain(tcp) => Pin::new(tcp).poll_shutdown(context),
            Io::Gated(gated) => Poll::Ready(gated.socket.get_ref().shutdown(Shutdown::Write)),
        }
    }
}
