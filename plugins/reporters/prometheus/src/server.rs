//! Just enough of an HTTP server: it never waits for a request, and closes after one answer.

use std::collections::VecDeque;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::time::Duration;

use sandweft_sdk::net::{Connection, Listener};
use sandweft_sdk::{clock, log};

use crate::exposition::Metrics;

/// Past this many clients that have not yet asked, the oldest is dropped.
const MAX_WAITING: usize = 8;
const MAX_REQUEST_BYTES: usize = 16 * 1024;
const PATIENCE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Server {
    listener: Listener,
    waiting: VecDeque<Client>,
}

struct Client {
    connection: Connection,
    request: Vec<u8>,
    deadline: Duration,
}

impl Server {
    pub fn new(listener: Listener) -> Self {
        Self { listener, waiting: VecDeque::new() }
    }

    /// Takes one new client, since the host wakes us again while there are more, and answers all that have asked.
    pub fn serve(&mut self, metrics: &Metrics) {
        match self.listener.accept() {
            Ok(Some(connection)) => {
                self.waiting.push_back(Client {
                    connection,
                    request: Vec::new(),
                    deadline: clock::monotonic() + PATIENCE,
                });
            }
            Ok(None) => {}
            Err(error) => log::warn!("cannot accept a scrape: {error}"),
        }
        self.waiting.retain_mut(|client| match client.answer(metrics) {
            Ok(answered) => !answered && clock::monotonic() < client.deadline,
            Err(error) => {
                log::debug!("a scrape failed: {error}");
                false
            }
        });
        if self.waiting.len() > MAX_WAITING {
            self.waiting.pop_front();
        }
        if !self.waiting.is_empty() {
            clock::wake_after(POLL_INTERVAL);
        }
    }
}

impl Client {
    /// Reads what has arrived, and answers if that is a whole request.
    fn answer(&mut self, metrics: &Metrics) -> io::Result<bool> {
        self.connection.set_timeout(Duration::ZERO);
        let room = (MAX_REQUEST_BYTES - self.request.len()) as u64;
        let may_send_more = match (&mut self.connection).take(room).read_to_end(&mut self.request) {
            Err(error) if error.kind() == ErrorKind::TimedOut => true,
            result => result.map(|_| false)?,
        };
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        let status = match request.parse(&self.request) {
            Ok(httparse::Status::Partial) if may_send_more => return Ok(false),
            Ok(httparse::Status::Partial) | Err(_) => "400 Bad Request",
            _ if request.path.and_then(|path| path.split('?').next()) != Some("/metrics") => "404 Not Found",
            _ if !matches!(request.method, Some("GET" | "HEAD")) => "405 Method Not Allowed",
            _ => "200 OK",
        };
        let write_body = |mut out: &mut dyn Write| match status {
            "200 OK" => metrics.write(&mut out),
            _ => writeln!(out, "GET /metrics"),
        };
        // With a length, a scrape that is cut short fails instead of passing for a whole one. The body
        // is written twice so that it is never held in memory.
        let mut length = Length(0);
        write_body(&mut length)?;

        self.connection.set_timeout(PATIENCE);
        let mut out = BufWriter::with_capacity(64 * 1024, &mut self.connection);
        write!(out, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n", length.0)?;
        write!(out, "Allow: GET, HEAD\r\n")?;
        write!(out, "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n\r\n")?;
        if request.method != Some("HEAD") {
            write_body(&mut out)?;
        }
        out.flush().map(|()| true)
    }
}

/// Counts what is written to it.
struct Length(usize);

impl Write for Length {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.0 += data.len();
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
