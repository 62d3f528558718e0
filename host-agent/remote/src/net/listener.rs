//! Accepts a bounded number of connections, and gives each a thread.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::seats::Seats;
use super::{Identity, Seat, Stream};

const MAX_CONNECTIONS: usize = 256;
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

pub struct Listener {
    tcp: TcpListener,
    pub address: SocketAddr,
    pub(crate) identity: Option<Identity>,
}

impl Listener {
    pub fn bind(address: SocketAddr, identity: Option<Identity>) -> Result<Self> {
        ensure!(
            address.ip().is_loopback() || identity.is_some(),
            "listening on {} needs TLS, or tokens would cross the network in the clear; give --tls-cert and --tls-key",
            address.ip()
        );
        let tcp = TcpListener::bind(address).with_context(|| {
            format!("cannot listen on {address}; choose another port, or 0 for any free one")
        })?;
        Ok(Self { address: tcp.local_addr()?, tcp, identity })
    }

    /// Serves in the background for as long as the process lives. A connection counts until its seat is dropped.
    pub(crate) fn serve(self, serve: impl Fn(Stream, Seat) + Send + Sync + 'static) {
        let (mut seats, shared) = (Seats::new(MAX_CONNECTIONS), Arc::new((self.identity, serve)));
        thread::spawn(move || {
            loop {
                let Ok((tcp, peer)) = self.tcp.accept() else {
                    thread::sleep(ACCEPT_BACKOFF);
                    continue;
                };
                let (tcp, shared) = (Arc::new(tcp), shared.clone());
                let Some(seat) = seats.take(&tcp, peer.ip(), Instant::now()) else { continue };
                // Without a thread, as without a seat, the connection is closed.
                let _ = thread::Builder::new().spawn(move || {
                    let (identity, serve) = &*shared;
                    if let Ok(tls) = identity.as_ref().map(Identity::accept).transpose()
                        && let Ok(stream) = Stream::open(tcp, tls)
                    {
                        serve(stream, seat);
                    }
                });
            }
        });
    }
}
