//! Stands in for the host's imports. Every connection talks to one peer, who says what the input holds.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;

#[derive(Default)]
struct Peer {
    says: VecDeque<u8>,
    heard: Vec<u8>,
    is_waiting: bool,
}

thread_local!(static PEER: RefCell<Peer> = RefCell::default());

/// Runs `exchange` against a peer that says this and then hangs up, and gives what the peer was sent.
pub fn with_peer(says: &[u8], exchange: impl FnOnce()) -> Vec<u8> {
    PEER.set(Peer { says: says.to_vec().into(), heard: Vec::new(), is_waiting: true });
    exchange();
    PEER.take().heard
}

pub(crate) fn io_error(error: io::Error) -> io::Error {
    error
}

pub(crate) mod clock {
    pub fn wall_nanos() -> u64 {
        0
    }

    pub fn monotonic_nanos() -> u64 {
        0
    }

    pub fn wake_after(_millis: u32) {}
}

pub(crate) mod random {
    /// Always the same, so that a seed can hold a SCRAM nonce.
    pub fn bytes(count: u32) -> Vec<u8> {
        vec![0; count as usize]
    }
}

pub(crate) mod net {
    use std::io::{ErrorKind, Read, Result};

    use super::PEER;

    pub struct Connection {
        is_client: bool,
    }

    impl Connection {
        pub fn open(_host: &str, _port: u16, _tls: bool, _timeout_millis: u32) -> Result<Self> {
            Ok(Self { is_client: true })
        }

        pub fn write(&self, data: &[u8], _timeout_millis: u32) -> Result<()> {
            PEER.with_borrow_mut(|peer| peer.heard.extend(data));
            Ok(())
        }

        pub fn read(&self, limit: u32, timeout_millis: u32) -> Result<Vec<u8>> {
            // A server says nothing unasked, so a client that only looks finds its connection idle.
            if self.is_client && timeout_millis == 0 {
                return Err(ErrorKind::TimedOut.into());
            }
            let mut data = Vec::new();
            PEER.with_borrow_mut(|peer| (&mut peer.says).take(limit.into()).read_to_end(&mut data))?;
            Ok(data)
        }

        pub fn local_address(&self) -> String {
            "127.0.0.1".into()
        }
    }

    pub struct Listener;

    impl Listener {
        pub fn open(_address: &str, _port: u16) -> Result<Self> {
            Ok(Self)
        }

        pub fn accept(&self) -> Result<Option<Connection>> {
            let is_waiting = PEER.with_borrow_mut(|peer| std::mem::take(&mut peer.is_waiting));
            Ok(is_waiting.then_some(Connection { is_client: false }))
        }

        pub fn port(&self) -> u16 {
            0
        }
    }

    pub struct DatagramSocket;

    impl DatagramSocket {
        pub fn open(_host: &str, _port: u16) -> Result<Self> {
            Ok(Self)
        }

        pub fn send(&self, _datagram: &[u8]) -> Result<()> {
            Ok(())
        }
    }
}
