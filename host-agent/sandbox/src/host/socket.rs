//! Waiting on descriptors, always up to a deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fd::AsFd;
use rustix::io::Errno;

/// Waits until a descriptor is ready, which it reports, or the time has come.
pub(crate) fn poll_until(descriptors: &mut [PollFd], until: Option<Instant>) -> io::Result<bool> {
    loop {
        let left = until.map(|until| until.saturating_duration_since(Instant::now()));
        let timeout = left.and_then(|left| Timespec::try_from(left).ok());
        match rustix::event::poll(descriptors, timeout.as_ref()) {
            Err(Errno::INTR) => {}
            ready => return Ok(ready? > 0),
        }
    }
}

pub(super) fn wait_for(descriptor: BorrowedFd, event: PollFlags, until: Instant) -> io::Result<()> {
    let is_ready = poll_until(&mut [PollFd::from_borrowed_fd(descriptor, event)], Some(until))?;
    if is_ready { Ok(()) } else { Err(ErrorKind::TimedOut.into()) }
}

/// A stream whose reads and writes block, but not past `until`.
pub(super) struct TimedStream {
    pub stream: TcpStream,
    pub until: Instant,
}

impl TimedStream {
    pub fn new(stream: TcpStream, until: Instant) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, until })
    }

    /// Tries each address in turn, sharing out the time so that a silent one does not take it all.
    pub fn connect(addresses: &[SocketAddr], until: Instant) -> io::Result<Self> {
        let mut failure = ErrorKind::AddrNotAvailable.into();
        for (tried, address) in addresses.iter().enumerate() {
            let share = until.saturating_duration_since(Instant::now()) / (addresses.len() - tried) as u32;
            match TcpStream::connect_timeout(address, share.max(Duration::from_millis(1))) {
                Ok(stream) => return Self::new(stream, until),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn when_ready<T>(
        &self,
        event: PollFlags,
        mut attempt: impl FnMut(&TcpStream) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match attempt(&self.stream) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    wait_for(self.stream.as_fd(), event, self.until)?;
                }
                outcome => return outcome,
            }
        }
    }
}

impl Read for TimedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::IN, |mut stream| stream.read(buffer))
    }
}

impl Write for TimedStream {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.when_ready(PollFlags::OUT, |mut stream| stream.write(data))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
