//! The network, under the `connect` and `listen` grants. The host resolves names and does TLS.

use std::io::{self, Read, Write};
use std::time::Duration;

pub use crate::address::Address;
use crate::clock::millis;
use crate::sys::{self, io_error};

/// How long one step waits unless told otherwise. The deadline of the host's call cuts it short.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// A TCP connection. Each read and write is a call to the host, so buffer small ones.
pub struct Connection {
    socket: sys::net::Connection,
    timeout: Duration,
}

impl Connection {
    /// Connects, and with `tls` checks the server's certificate against `host`.
    pub fn open(host: &str, port: u16, tls: bool, timeout: Duration) -> io::Result<Self> {
        let socket = sys::net::Connection::open(host, port, tls, millis(timeout)).map_err(io_error)?;
        Ok(Self { socket, timeout })
    }

    /// Sets how long a read or write waits. With zero, a read only looks.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// The IP address of this end.
    pub fn local_address(&self) -> String {
        self.socket.local_address()
    }

    /// Whether the peer has neither closed nor sent anything unasked.
    fn is_idle(&self) -> bool {
        self.socket.read(1, 0).map_err(io_error).is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let limit = buffer.len().min(256 * 1024) as u32;
        let data = self.socket.read(limit, millis(self.timeout)).map_err(io_error)?;
        buffer[..data.len()].copy_from_slice(&data);
        Ok(data.len())
    }
}

impl Write for Connection {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.socket.write(data, millis(self.timeout)).map_err(io_error)?;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A connection that is opened when needed, and again after it failed or the server closed it.
pub struct Link {
    host: String,
    port: u16,
    tls: bool,
    timeout: Duration,
    connection: Option<Connection>,
}

impl Link {
    /// Names the server; nothing is dialled yet.
    pub fn new(host: &str, port: u16, tls: bool) -> Self {
        Self { host: host.to_owned(), port, tls, timeout: DEFAULT_TIMEOUT, connection: None }
    }

    /// Sets how long connecting, and each read or write, waits.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Runs one exchange. Its second argument tells whether the connection is new, and so needs
    /// any log-in. An error closes the connection, since an unknown part was sent.
    pub fn exchange<T, E: From<io::Error>>(
        &mut self,
        exchange: impl FnOnce(&mut Connection, bool) -> Result<T, E>,
    ) -> Result<T, E> {
        let (mut connection, is_new) = match self.connection.take().filter(Connection::is_idle) {
            Some(connection) => (connection, false),
            None => (Connection::open(&self.host, self.port, self.tls, self.timeout)?, true),
        };
        let result = exchange(&mut connection, is_new)?;
        self.connection = Some(connection);
        Ok(result)
    }

    /// Closes the connection, if there is one.
    pub fn disconnect(&mut self) {
        self.connection = None;
    }
}

/// `HOST:PORT`, for messages.
impl std::fmt::Display for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// A UDP socket that sends to one address.
pub struct DatagramSocket(sys::net::DatagramSocket);

impl DatagramSocket {
    /// Resolves the address; nothing is sent.
    pub fn open(host: &str, port: u16) -> io::Result<Self> {
        sys::net::DatagramSocket::open(host, port).map(Self).map_err(io_error)
    }

    /// Sends one datagram.
    pub fn send(&self, datagram: &[u8]) -> io::Result<()> {
        self.0.send(datagram).map_err(io_error)
    }
}

/// A TCP listener. While a client is waiting, the host calls the plugin's `wake`.
pub struct Listener(sys::net::Listener);

impl Listener {
    /// Starts listening. Port 0 asks for any free one.
    pub fn open(address: &str, port: u16) -> io::Result<Self> {
        sys::net::Listener::open(address, port).map(Self).map_err(io_error)
    }

    /// The next waiting client, if any. It never waits.
    pub fn accept(&self) -> io::Result<Option<Connection>> {
        let socket = self.0.accept().map_err(io_error)?;
        Ok(socket.map(|socket| Connection { socket, timeout: DEFAULT_TIMEOUT }))
    }

    /// The port in use.
    pub fn port(&self) -> u16 {
        self.0.port()
    }
}
