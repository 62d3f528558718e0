//! Runs a plugin under plain `cargo test`.
//!
//! Files and sockets are real, and stdout and the log are captured for each test's thread. Grants,
//! limits and TLS belong to the host: `sandweft plugin test` runs a plugin under those.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{ConfigProvider, Plugin, Problem, Provided, Reporter, Result, options, sys};

/// Opens a reporter with these options, and its manifest's defaults for the rest. A key may repeat.
///
/// # Panics
/// If the manifest is not JSON, or lists options but not one of these.
pub fn open<R: Reporter + Plugin>(options: &[(&str, &str)]) -> Result<R> {
    R::open(start(R::MANIFEST, options)?)
}

/// Asks a provider, with options as for [`open`].
pub fn provide<P: ConfigProvider + Plugin>(
    options: &[(&str, &str)],
    text: Option<&str>,
) -> Result<Provided, Problem> {
    P::provide(start(P::MANIFEST, options).map_err(Problem::new)?, text)
}

/// What this thread's plugin has printed since the last call.
pub fn take_stdout() -> String {
    sys::stdout::WRITTEN.take()
}

/// What this thread's plugin has logged since the last call, as `LEVEL message`.
pub fn take_log() -> Vec<String> {
    LOGGED.take()
}

pub(crate) fn start<T: DeserializeOwned>(
    manifest: &str,
    given: &[(&str, &str)],
) -> Result<T, options::Error> {
    if log::set_logger(&CapturedLog).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
    let manifest: Value = serde_json::from_str(manifest).expect("the manifest is JSON");
    let declared = manifest["options"].as_object();
    let mut settings = BTreeMap::<String, Vec<String>>::new();
    for &(key, value) in given {
        assert!(declared.is_none_or(|declared| declared.contains_key(key)), "{key} is not in the manifest");
        settings.entry(key.to_owned()).or_default().push(value.to_owned());
    }
    for (key, option) in declared.into_iter().flatten() {
        if let Some(default) = option["default"].as_str() {
            let default = default
                .replace("{tmp}", &std::env::temp_dir().to_string_lossy())
                .replace("{random}", &fastrand::u32(..).to_string());
            settings.entry(key.clone()).or_insert(vec![default]);
        }
    }
    options::parse(settings)
}

thread_local!(static LOGGED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct CapturedLog;

impl log::Log for CapturedLog {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let line = format!("{} {}", record.level(), record.args());
        LOGGED.with_borrow_mut(|logged| logged.push(line));
    }

    fn flush(&self) {}
}

/// An HTTP server on loopback that keeps the requests it gets.
pub struct HttpServer {
    port: u16,
    requests: mpsc::Receiver<HttpRequest>,
}

/// A request that an [`HttpServer`] got.
#[derive(Clone, Debug)]
pub struct HttpRequest {
    /// The request line and the headers.
    pub head: String,
    /// The body.
    pub body: Vec<u8>,
}

impl HttpServer {
    /// Answers one request with each status in turn, then stops listening.
    pub fn start(statuses: &[u16]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let port = listener.local_addr().expect("the listener's address").port();
        let (sender, requests) = mpsc::channel();
        let statuses = statuses.to_vec();
        std::thread::spawn(move || -> io::Result<()> {
            for status in statuses {
                let (mut client, _) = listener.accept()?;
                let _ = sender.send(read_request(&client)?);
                client.write_all(
                    format!("HTTP/1.1 {status} \r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                        .as_bytes(),
                )?;
            }
            Ok(())
        });
        Self { port, requests }
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The oldest request not yet taken.
    ///
    /// # Panics
    /// If none comes within 30 seconds.
    pub fn next_request(&self) -> HttpRequest {
        self.requests.recv_timeout(Duration::from_secs(30)).expect("a request")
    }
}

fn read_request(client: &TcpStream) -> io::Result<HttpRequest> {
    let (mut input, mut head) = (BufReader::new(client), String::new());
    while input.read_line(&mut head)? > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    input.read_exact(&mut body)?;
    Ok(HttpRequest { head, body })
}
