//! TCP, TLS and UDP, to and on granted addresses.

use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use rustls::ClientConnection;
use sandweft_model::plugin::join_address;
use wasmtime::component::Resource;

use super::context::Context;
use super::imports::net;
use super::socket::TimedStream;
use super::{Fault, Host, tls};
use crate::address::{self, Permit};
use crate::lock;

const MAX_READ_BYTES: u32 = 1 << 20;

pub struct Connection {
    socket: TimedStream,
    tls: Option<ClientConnection>,
    peer: String,
    /// Whether addresses that the peer names become reachable.
    may_advertise: bool,
}

pub struct DatagramSocket {
    socket: UdpSocket,
    peer: SocketAddr,
}

pub struct Listener(Arc<TcpListener>);

impl Connection {
    fn write_all(&mut self, data: &[u8]) -> io::Result<()> {
        let Some(tls) = &mut self.tls else { return self.socket.write_all(data) };
        let mut stream = rustls::Stream::new(tls, &mut self.socket);
        stream.write_all(data)?;
        stream.flush()
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.read(buffer) };
        match rustls::Stream::new(tls, &mut self.socket).read(buffer) {
            // Many servers close without saying so in TLS; their protocols tell a cut-off reply.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(0),
            outcome => outcome,
        }
    }
}

fn resolve(context: &Arc<Context>, host: &str, port: u16, until: Instant) -> io::Result<Vec<SocketAddr>> {
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![SocketAddr::new(address, port)]);
    }
    let silent = || io::Error::new(io::ErrorKind::TimedOut, "the name server does not answer");
    if !context.begin_lookup() {
        return Err(silent());
    }
    let (sender, answer) = mpsc::channel();
    let (owner, host) = (context.clone(), host.to_owned());
    let spawned = std::thread::Builder::new().name("sandweft-lookup".into()).spawn(move || {
        let addresses = (host, port).to_socket_addrs().map(Iterator::collect);
        owner.lookups.fetch_sub(1, Ordering::AcqRel);
        let _ = sender.send(addresses);
    });
    spawned.inspect_err(|_| _ = context.lookups.fetch_sub(1, Ordering::AcqRel))?;
    answer.recv_timeout(until.saturating_duration_since(Instant::now())).map_err(|_| silent())?
}

impl Host {
    /// The addresses of a server that this plugin may dial.
    fn dialable(&mut self, host: &str, port: u16, until: Instant) -> Result<Vec<SocketAddr>, Fault> {
        self.ensure_room_for_socket()?;
        let context = &self.context;
        let grants = &context.spec.grants;
        let server = join_address(host, port);
        let attempt = format!("connect to {server}");
        let permit = address::permit_name(&grants.connect, host, port)
            .or_else(|| lock(&context.advertisements).include(host, port).then_some(Permit::Advertised))
            .ok_or_else(|| context.deny(&attempt, "connect", &format!("[{server:?}]")))?;
        context.before_effect()?;
        let resolved = resolve(context, host, port, until).map_err(|error| Fault::io(&attempt, &error))?;
        let (allowed, refused): (Vec<_>, Vec<_>) = resolved
            .into_iter()
            .partition(|found| address::permits_address(&grants.connect, permit, found.ip(), port));
        match refused.first() {
            Some(found) if allowed.is_empty() => Err(context.deny(
                &format!("{attempt}, which is {found}"),
                "connect",
                &format!("[\"{found}\"]"),
            )),
            _ => Ok(allowed),
        }
    }

    fn ensure_room_for_socket(&mut self) -> Result<(), Fault> {
        let open = self
            .table
            .iter_mut()
            .filter(|entry| {
                entry.is::<Connection>() || entry.is::<DatagramSocket>() || entry.is::<Listener>()
            })
            .count();
        let limit = self.context.spec.limits.sockets;
        if open < limit as usize {
            return Ok(());
        }
        Err(self.context.over_quota("open another socket", "sockets", &limit.to_string()))
    }
}

impl net::Host for Host {}

impl net::HostConnection for Host {
    fn open(
        &mut self,
        host: String,
        port: u16,
        secure: bool,
        timeout: u32,
    ) -> Result<Resource<Connection>, Fault> {
        let until = self.context.wait_until(timeout);
        let addresses = self.dialable(&host, port, until)?;
        let spec = &self.context.spec;
        let peer = join_address(&host, port);
        let mut socket = TimedStream::connect(&addresses, until)
            .map_err(|error| Fault::io(&format!("connect to {peer}"), &error))?;
        let mut handshake = || {
            let mut tls =
                tls::client(&spec.grants, &host).map_err(|error| io::Error::other(format!("{error:#}")))?;
            while tls.is_handshaking() {
                tls.complete_io(&mut socket).map_err(|error| {
                    io::Error::new(error.kind(), sandweft_tls::explained(error, &spec.trust_option()))
                })?;
            }
            Ok(tls)
        };
        let tls = secure.then(&mut handshake).transpose();
        let tls = tls.map_err(|error| Fault::io(&format!("set up TLS with {peer}"), &error))?;
        Ok(self.table.push(Connection { socket, tls, peer, may_advertise: spec.grants.advertised })?)
    }

    fn write(&mut self, this: Resource<Connection>, data: Vec<u8>, timeout: u32) -> Result<(), Fault> {
        let connection = self.table.get_mut(&this)?;
        connection.socket.until = self.context.wait_until(timeout);
        connection
            .write_all(&data)
            .map_err(|error| Fault::io(&format!("send to {}", connection.peer), &error))
    }

    fn read(&mut self, this: Resource<Connection>, limit: u32, timeout: u32) -> Result<Vec<u8>, Fault> {
        let connection = self.table.get_mut(&this)?;
        connection.socket.until = self.context.wait_until(timeout);
        let mut buffer = vec![0; limit.min(MAX_READ_BYTES) as usize];
        let count = connection
            .read(&mut buffer)
            .map_err(|error| Fault::io(&format!("read from {}", connection.peer), &error))?;
        buffer.truncate(count);
        if connection.may_advertise {
            lock(&self.context.advertisements).hear(&buffer);
        }
        Ok(buffer)
    }

    fn local_address(&mut self, this: Resource<Connection>) -> wasmtime::Result<String> {
        Ok(self.table.get(&this)?.socket.stream.local_addr()?.ip().to_string())
    }

    fn drop(&mut self, this: Resource<Connection>) -> wasmtime::Result<()> {
        if let Connection { tls: Some(mut tls), mut socket, .. } = self.table.delete(this)? {
            tls.send_close_notify();
            socket.until = Instant::now();
            // A courtesy to the server, not worth waiting for.
            let _ = tls.write_tls(&mut socket);
        }
        Ok(())
    }
}

impl net::HostDatagramSocket for Host {
    fn open(&mut self, host: String, port: u16) -> Result<Resource<DatagramSocket>, Fault> {
        let addresses = self.dialable(&host, port, self.context.patience())?;
        let open = || {
            // No reply tells which address of a name listens, so choose as Java does: IPv4 first.
            let peer =
                *addresses.iter().min_by_key(|found| found.is_ipv6()).ok_or(io::ErrorKind::NotFound)?;
            let any =
                if peer.is_ipv6() { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
            let socket = UdpSocket::bind(SocketAddr::new(any, 0))?;
            socket.connect(peer)?;
            socket.set_write_timeout(Some(self.context.spec.limits.call / 10))?;
            Ok(DatagramSocket { socket, peer })
        };
        let socket =
            open().map_err(|error| Fault::io(&format!("reach {}", join_address(&host, port)), &error))?;
        Ok(self.table.push(socket)?)
    }

    fn send(&mut self, this: Resource<DatagramSocket>, datagram: Vec<u8>) -> Result<(), Fault> {
        let DatagramSocket { socket, peer } = self.table.get(&this)?;
        // On this machine a closed port is known at once, so this datagram can take the blame, not the next.
        let sent = socket.send(&datagram).and_then(|_| socket.take_error()?.map_or(Ok(()), Err));
        sent.map_err(|error| Fault::io(&format!("send to {peer}"), &error))
    }

    fn drop(&mut self, this: Resource<DatagramSocket>) -> wasmtime::Result<()> {
        self.table.delete(this)?;
        Ok(())
    }
}

impl net::HostListener for Host {
    fn open(&mut self, host: String, port: u16) -> Result<Resource<Listener>, Fault> {
        self.ensure_room_for_socket()?;
        let context = &self.context;
        let wanted = join_address(&host, port);
        let attempt = format!("listen on {wanted}");
        if address::permit_name(&context.spec.grants.listen, &host, port).is_none() {
            return Err(context.deny(&attempt, "listen", &format!("[{wanted:?}]")));
        }
        context.before_effect()?;
        let listener = resolve(context, &host, port, context.patience())
            .and_then(|addresses| TcpListener::bind(addresses.as_slice()))
            .and_then(|listener| listener.set_nonblocking(true).map(|()| Arc::new(listener)))
            .map_err(|error| Fault::io(&attempt, &error))?;
        let resource = self.table.push(Listener(listener.clone()))?;
        self.listeners.push(listener);
        Ok(resource)
    }

    fn accept(&mut self, this: Resource<Listener>) -> Result<Option<Resource<Connection>>, Fault> {
        let failed = |error| Fault::io("accept a client", &error);
        let (stream, peer) = match self.table.get(&this)?.0.accept() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            accepted => accepted.map_err(failed)?,
        };
        // Checked after accepting, so that a client over the quota is turned away and wakes nobody again.
        self.ensure_room_for_socket()?;
        let socket = TimedStream::new(stream, Instant::now()).map_err(failed)?;
        let connection = Connection { socket, tls: None, peer: peer.to_string(), may_advertise: false };
        Ok(Some(self.table.push(connection)?))
    }

    fn port(&mut self, this: Resource<Listener>) -> wasmtime::Result<u16> {
        Ok(self.table.get(&this)?.0.local_addr()?.port())
    }

    fn drop(&mut self, this: Resource<Listener>) -> wasmtime::Result<()> {
        let Listener(dropped) = self.table.delete(this)?;
        self.listeners.retain(|listener| !Arc::ptr_eq(listener, &dropped));
        Ok(())
    }
}
