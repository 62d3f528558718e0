//! Stand-ins for the reporters' servers. They keep only a digest of what they take, and can fail on cue.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use sandweft_tests::free_port;

use crate::account::{Account, Arrivals};
use crate::http::{Client, Message};
use crate::run::Run;

/// Reads one request, notes what it holds, and gives the answer.
type Protocol = fn(&mut BufReader<TcpStream>, &Arrivals) -> io::Result<&'static [u8]>;

pub struct Servers {
    pub redis: Server,
    pub influxdb: Server,
    pub graphite: Server,
    pub otlp: Server,
    pub pyroscope: Server,
    /// Nothing reads it.
    pub datadog: UdpSocket,
    pub prometheus_port: u16,
}

impl Servers {
    pub fn start(account: &Account) -> Self {
        Self {
            redis: Server::start(redis, &account.redis),
            influxdb: Server::start(lines_by_post, &account.influxdb),
            graphite: Server::start(discard, &Arrivals::default()),
            otlp: Server::start(any_post, &Arrivals::default()),
            pyroscope: Server::start(any_post, &Arrivals::default()),
            datadog: UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port"),
            prometheus_port: free_port(),
        }
    }

    fn failing(&self) -> [&Server; 5] {
        [&self.redis, &self.influxdb, &self.graphite, &self.otlp, &self.pyroscope]
    }

    /// How many have had no request since they last returned.
    pub fn forsaken(&self) -> usize {
        self.failing().iter().filter(|server| !server.state().has_had_request).count()
    }

    /// Every other outage begins with a silence, in which requests are taken but not answered.
    pub fn stop_and_return(&self, run: &Run) -> u64 {
        let servers = self.failing();
        let (spell, mut outages) = ((run.plan.length / 6).min(Duration::from_secs(25)), 0);
        // The last spell is calm, so that the reporters must have found their way back.
        while run.after(spell) && run.progress() + 2.0 * spell.div_duration_f64(run.plan.length) < 1.0 {
            let (status, metrics) = Client::new(self.prometheus_port).get("/metrics");
            assert!(status == 200 && metrics.contains("sandweft_"), "the scrape gave {status}: {metrics}");
            if outages % 2 == 1 {
                servers.iter().for_each(|server| server.state().is_silent = true);
                run.after(spell / 2);
            }
            servers.iter().for_each(|server| server.stop());
            run.after(spell / (1 + outages as u32 % 2));
            servers.iter().for_each(|server| server.resume());
            outages += 1;
        }
        outages
    }
}

#[derive(Clone)]
pub struct Server {
    pub port: u16,
    listener: Arc<TcpListener>,
    protocol: Protocol,
    arrivals: Arrivals,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    is_silent: bool,
    has_had_request: bool,
    connections: Vec<TcpStream>,
}

impl Server {
    fn start(protocol: Protocol, arrivals: &Arrivals) -> Self {
        // A port that was asked for by number stays ours while we do not listen.
        let port = free_port();
        let listener = Arc::new(TcpListener::bind((Ipv4Addr::LOCALHOST, port)).expect("listen on loopback"));
        let server = Self { port, listener, protocol, arrivals: arrivals.clone(), state: Arc::default() };
        server.resume();
        server
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under it")
    }

    fn stop(&self) {
        rustix::net::shutdown(&*self.listener, rustix::net::Shutdown::Both).expect("stop listening");
        self.state().connections.drain(..).for_each(|connection| _ = connection.shutdown(Shutdown::Both));
    }

    fn resume(&self) {
        *self.state() = State::default();
        rustix::net::listen(&*self.listener, 16).expect("listen again");
        let server = self.clone();
        thread::spawn(move || {
            for connection in server.listener.incoming().map_while(Result::ok) {
                let server = server.clone();
                thread::spawn(move || server.serve(connection));
            }
        });
    }

    fn serve(&self, connection: TcpStream) -> io::Result<()> {
        self.state().connections.push(connection.try_clone()?);
        let mut input = BufReader::new(connection);
        loop {
            if self.state().is_silent {
                return io::copy(&mut input, &mut io::sink()).map(drop);
            }
            let answer = (self.protocol)(&mut input, &self.arrivals)?;
            self.state().has_had_request = true;
            input.get_mut().write_all(answer)?;
        }
    }
}

/// `SET KEY RECORD`
fn redis(input: &mut BufReader<TcpStream>, arrivals: &Arrivals) -> io::Result<&'static [u8]> {
    let number = |input: &mut BufReader<TcpStream>| {
        let mut line = String::new();
        input.read_line(&mut line)?;
        let number = line.get(1..).and_then(|rest| rest.strip_suffix("\r\n")?.parse::<usize>().ok());
        number.ok_or(io::Error::from(io::ErrorKind::InvalidData))
    };
    let mut last = Vec::new();
    for _ in 0..number(input)? {
        last.resize(number(input)?, 0);
        input.read_exact(&mut last)?;
        input.read_exact(&mut [0; 2])?;
    }
    arrivals.note(&last);
    Ok(b"+OK\r\n")
}

const ACCEPTED: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

fn lines_by_post(input: &mut BufReader<TcpStream>, arrivals: &Arrivals) -> io::Result<&'static [u8]> {
    Message::read(input)?.body.split_inclusive(|&byte| byte == b'\n').for_each(|line| arrivals.note(line));
    Ok(ACCEPTED)
}

fn any_post(input: &mut BufReader<TcpStream>, _: &Arrivals) -> io::Result<&'static [u8]> {
    Message::read(input).map(|_| ACCEPTED)
}

fn discard(input: &mut BufReader<TcpStream>, _: &Arrivals) -> io::Result<&'static [u8]> {
    if input.skip_until(b'\n')? == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(b"") }
}
