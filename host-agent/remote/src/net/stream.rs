//! A connection on which nothing waits for ever.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// How long a peer may take over a request, or leave our output unread.
pub const PATIENCE: Duration = Duration::from_secs(10);
const LINGER: Duration = Duration::from_secs(2);
const MAX_DISCARDED_BYTES: u64 = 64 << 20;

/// A handle on the socket beneath a [`Stream`].
#[derive(Clone)]
pub struct Socket {
    tcp: Arc<TcpStream>,
    deadline: Option<Instant>,
}

impl Socket {
    fn wait(&self, events: PollFlags, until: Instant) -> io::Result<()> {
        loop {
            let left =
                Timespec::try_from(until.saturating_duration_since(Instant::now())).unwrap_or_default();
            match poll(&mut [PollFd::new(&self.tcp, events)], Some(&left)) {
                Ok(0) => return Err(ErrorKind::TimedOut.into()),
                Err(rustix::io::Errno::INTR) => {}
                other => return Ok(other.map(drop)?),
            }
        }
    }

    pub fn wait_for_input(&self, until: Instant) -> io::Result<()> {
        self.wait(PollFlags::IN, until)
    }

    pub fn wait_for_room(&self) -> io::Result<()> {
        self.wait(PollFlags::OUT, Instant::now() + PATIENCE)
    }

    pub fn has_hung_up(&self) -> bool {
        self.wait(PollFlags::RDHUP, Instant::now()).is_ok()
    }

    /// Also wakes the threads that wait on it.
    pub fn cut(&self) {
        let _ = self.tcp.shutdown(Shutdown::Both);
    }

    pub fn peer(&self) -> String {
        self.tcp.peer_addr().map_or_else(|_| "unknown".into(), |address| address.to_string())
    }

    pub fn own_address(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match ((&*self.tcp).read(buffer), self.deadline) {
                (Err(error), Some(until)) if error.kind() == ErrorKind::WouldBlock => {
                    self.wait_for_input(until)?
                }
                (outcome, _) => return outcome,
            }
        }
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match (&*self.tcp).write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock && self.deadline.is_some() => {
                    self.wait_for_room()?
                }
                outcome => return outcome,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Unlike in rustls's own stream, a write never reads, so one thread can wait for input while another writes.
pub struct Stream {
    socket: Socket,
    tls: Option<Box<rustls::Connection>>,
}

impl Stream {
    /// Completes the TLS handshake, if any. Reads then have what is left of [`PATIENCE`].
    pub fn open(tcp: Arc<TcpStream>, tls: Option<rustls::Connection>) -> io::Result<Self> {
        tcp.set_nonblocking(true)?;
        tcp.set_nodelay(true)?;
        let mut socket = Socket { tcp, deadline: Some(Instant::now() + PATIENCE) };
        let mut tls = tls.map(Box::new);
        while let Some(tls) = tls.as_mut().filter(|tls| tls.is_handshaking()) {
            tls.complete_io(&mut socket)?;
        }
        Ok(Self { socket, tls })
    }

    pub fn socket(&self) -> &Socket {
        &self.socket
    }

    /// From now on, a read that would wait past this much time fails with `TimedOut`.
    pub fn read_within(&mut self, time: Duration) {
        self.socket.deadline = Some(Instant::now() + time);
    }

    /// From now on, a read or write that would wait fails with `WouldBlock`.
    pub fn never_wait(&mut self) {
        self.socket.deadline = None;
    }

    /// Closing with input unread would reset the connection, and the peer might lose our last words.
    pub fn close(mut self) {
        self.tls.iter_mut().for_each(|tls| tls.send_close_notify());
        self.never_wait();
        let _ = self.flush();
        let _ = self.socket.tcp.shutdown(Shutdown::Write);
        self.read_within(LINGER);
        let _ = io::copy(&mut self.socket.take(MAX_DISCARDED_BYTES), &mut io::sink());
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.read(buffer) };
        loop {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            tls.read_tls(&mut self.socket)?;
            tls.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.flush()?;
        match &mut self.tls {
            Some(tls) => tls.writer().write(bytes),
            None => self.socket.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        while let Some(tls) = self.tls.as_mut().filter(|tls| tls.wants_write()) {
            tls.write_tls(&mut self.socket)?;
        }
        Ok(())
    }
}
