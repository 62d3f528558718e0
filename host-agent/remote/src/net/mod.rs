//! Sockets, with or without TLS. Nothing leaves loopback in the clear.

mod endpoint;
mod listener;
mod seats;
mod stream;
mod tls;

pub use self::endpoint::Endpoint;
pub use self::listener::Listener;
pub(crate) use self::seats::Seat;
pub(crate) use self::stream::{PATIENCE, Socket, Stream};
pub use self::tls::{Authorities, Identity};
