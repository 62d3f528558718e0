//! An HTTP/1.1 client for one server, over the host's connections. It follows no redirect.

mod response;

use std::fmt::{self, Write as _};
use std::io::{BufReader, Write};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use self::response::{MAX_BODY_BYTES, Response};
use crate::net::{Address, Link};
use crate::{Failure, Result, clock};

/// The longest `Retry-After` that is obeyed in full.
const MAX_PAUSE_SECONDS: u64 = 300;
/// A request may have each of these only once.
const SINGLE_HEADERS: [&str; 3] = ["authorization", "host", "user-agent"];

/// Percent-encodes a value for a path or query.
pub fn encode(value: &str) -> impl fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(value, RESERVED)
}

/// Talks to one server, and keeps the connection between requests. After a 429 or 503 with `Retry-After` in
/// seconds, requests fail for that long without being sent.
pub struct Client {
    link: Link,
    /// What every request has.
    headers: Vec<(String, String)>,
    path: String,
    /// On the monotonic clock.
    paused_until: Duration,
}

impl Client {
    /// A client for an `http` or `https` URL. Credentials in it are sent as Basic authentication.
    pub fn new(url: &Address) -> Result<Self> {
        let (Some(scheme @ ("http" | "https")), Some(port)) = (url.scheme.as_deref(), url.port) else {
            return Err(Failure::permanent(format_args!(
                "the URL of {url} must start with http:// or https://"
            )));
        };
        let tls = scheme == "https";
        let mut host = url.clone();
        host.port.take_if(|port| *port == if tls { 443 } else { 80 });
        let client = Self {
            link: Link::new(&url.host, port, tls),
            headers: vec![("Host".into(), host.to_string()), ("User-Agent".into(), "sandweft".into())],
            path: url.path.clone(),
            paused_until: Duration::ZERO,
        };
        match &url.credentials {
            Some((user, password)) => client.with_basic_auth(user, password),
            None => Ok(client),
        }
    }

    /// Adds a header to every request. `Authorization`, `Host` and `User-Agent` replace an earlier one.
    pub fn with_header(mut self, name: &str, value: &str) -> Result<Self> {
        let value = value.trim();
        let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
        if name.is_empty() || !name.bytes().all(is_token) || value.contains(char::is_control) {
            return Err(Failure::permanent(
                "a header needs a plain word as its name, and a value of one line",
            ));
        }
        if SINGLE_HEADERS.iter().any(|single| name.eq_ignore_ascii_case(single)) {
            self.headers.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name));
        }
        self.headers.push((name.to_owned(), value.to_owned()));
        Ok(self)
    }

    /// Adds Basic authentication to every request.
    pub fn with_basic_auth(self, user: &str, password: &str) -> Result<Self> {
        let credentials = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.with_header("Authorization", &format!("Basic {credentials}"))
    }

    /// Gets the URL with `suffix`, which may be empty, added to its path.
    pub fn get(&mut self, suffix: &str) -> Result<Response> {
        self.request("GET", suffix, None)
    }

    /// Posts to the URL with `suffix`, which may be empty, added to its path.
    pub fn post(&mut self, suffix: &str, content_type: &str, body: &[u8]) -> Result<Response> {
        self.request("POST", suffix, Some((content_type, body)))
    }

    /// Sends any request, with its content type and body if it has one. Any status is `Ok`.
    pub fn request(
        &mut self,
        method: &str,
        suffix: &str,
        content: Option<(&str, &[u8])>,
    ) -> Result<Response> {
        let (content_type, body) = content.unwrap_or_default();
        if [method, suffix].iter().any(|part| !part.bytes().all(|byte| byte.is_ascii_graphic()))
            || content_type.contains(char::is_control)
        {
            return Err(Failure::permanent("a request's path must be percent-encoded; see http::encode"));
        }
        let server = self.link.to_string();
        if clock::monotonic() < self.paused_until {
            return Err(Failure::retry(format_args!("{server} is busy, and has asked for a pause")));
        }
        let mut head = format!("{method} /{} HTTP/1.1\r\n", self.target(suffix).trim_start_matches('/'));
        for (name, value) in &self.headers {
            let _ = write!(head, "{name}: {value}\r\n");
        }
        if content.is_some() {
            let _ = write!(head, "Content-Type: {content_type}\r\n");
        }
        if content.is_some() || matches!(method, "POST" | "PUT" | "PATCH") {
            let _ = write!(head, "Content-Length: {}\r\n", body.len());
        }
        head.push_str("\r\n");

        let response = self.link.exchange(|connection, _| {
            let sent = connection.write_all(&[head.as_bytes(), body].concat());
            let Err(error) = sent else {
                return Response::read(&mut BufReader::new(connection), method == "HEAD", server);
            };
            // A server may refuse a body before it has all come, and close.
            connection.set_timeout(Duration::ZERO);
            let early = Response::read(&mut BufReader::new(connection), false, server);
            let mut refusal = early.ok().filter(|response| response.status >= 400).ok_or(error)?;
            refusal.closes = true;
            Ok(refusal)
        })?;
        if response.closes {
            self.link.disconnect();
        }
        if let (429 | 503, Some(Ok(seconds))) =
            (response.status, response.header("retry-after").map(str::parse))
        {
            self.paused_until = clock::monotonic() + Duration::from_secs(MAX_PAUSE_SECONDS.min(seconds));
        }
        Ok(response)
    }

    /// A suffix that is a path goes before the URL's own query.
    fn target(&self, suffix: &str) -> String {
        match self.path.split_once('?') {
            _ if !suffix.starts_with('/') => format!("{}{suffix}", self.path),
            None => format!("{}{suffix}", self.path.trim_end_matches('/')),
            Some((path, query)) => {
                let separator = if suffix.contains('?') { '&' } else { '?' };
                format!("{}{suffix}{separator}{query}", path.trim_end_matches('/'))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::HttpServer;

    #[test]
    fn posts_and_sorts_failures() {
        let server = HttpServer::start(&[204, 503, 400]);
        let url = server.url().replace("://", "://me:pw@") + "/base/";
        let mut client = Client::new(&url.parse().unwrap()).unwrap();
        let mut post =
            || client.post(&format!("/w?db={}", encode("a b")), "text/plain", b"x").unwrap().success();
        post().unwrap();
        assert!(post().unwrap_err().retry);
        assert!(!post().unwrap_err().retry);
        let request = server.next_request();
        assert!(request.head.starts_with("POST /base/w?db=a%20b HTTP/1.1\r\n"), "{}", request.head);
        assert!(request.head.contains("Authorization: Basic bWU6cHc=\r\n"));
        assert_eq!(request.body, b"x");
    }

    #[test]
    fn a_busy_server_is_left_alone_for_as_long_as_it_asks() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://me:pw@{}/base?key=1", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let (mut client, _) = listener.accept().unwrap();
            client.write_all(b"HTTP/1.1 429 \r\nRetry-After: 200\r\nContent-Length: 0\r\n\r\n").unwrap();
            std::io::read_to_string(client).unwrap()
        });
        let mut client =
            Client::new(&url.parse().unwrap()).unwrap().with_header("authorization", "x").unwrap();
        assert_eq!(client.get("/w?db=a").unwrap().status, 429);
        assert!(client.get("").unwrap_err().retry);
        drop(client);
        let sent = server.join().unwrap();
        assert!(sent.starts_with("GET /base/w?db=a&key=1 ") && !sent.contains("Basic"), "{sent}");
        assert_eq!(sent.matches("GET ").count(), 1);
    }

    #[test]
    fn text_cannot_become_a_header() {
        let client = || Client::new(&"http://127.0.0.1:1".parse().unwrap()).unwrap();
        assert!(client().with_header("A", "b\r\nC: d").is_err());
        assert!(!client().get("/a HTTP/1.1\r\n").unwrap_err().retry);
    }
}
