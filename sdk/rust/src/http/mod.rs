//! An HTTP/1.1 client for one server, over the host's connections. It follows no redirect.

use std::fmt::{self, Write as _};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::net::{Address, Link};
use crate::{Failure, Result, clock};

/// The limit on a response's status line and headers.
const MAX_HEAD_BYTES: u64 = 64 * 1024;
/// The limit on a response's body.
pub const MAX_BODY_BYTES: u64 = 4 * 1024 * 1024;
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
            refusal.headers.push(("Connection".into(), "close".into()));
            Ok(refusal)
        })?;
        if response.closes() {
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

/// A server's answer.
#[derive(Clone, Debug)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names and values, in order.
    pub headers: Vec<(String, String)>,
    /// At most [`MAX_BODY_BYTES`].
    pub body: Vec<u8>,
    server: String,
}

impl Response {
    /// The first header of this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Fails unless the status is 2xx. Only a status that blames the body itself (400, 413, 422) is
    /// permanent: after any other, such as a missing database, the records wait for the operator.
    pub fn success(self) -> Result<Self> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        let detail = match self.header("location") {
            Some(location) => format!("redirects are not followed; it points to {location}"),
            None => String::from_utf8_lossy(&self.body[..self.body.len().min(300)]).trim().to_owned(),
        };
        let separator = if detail.is_empty() { "" } else { ": " };
        let message = format!("{} answered HTTP {}{separator}{detail}", self.server, self.status);
        Err(Failure { message, retry: !matches!(self.status, 400 | 413 | 422), delivered: 0 })
    }

    fn closes(&self) -> bool {
        let lists = self.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("connection"));
        lists.flat_map(|(_, list)| list.split(',')).any(|option| option.trim().eq_ignore_ascii_case("close"))
    }

    fn read(input: &mut impl BufRead, head_only: bool, server: String) -> io::Result<Self> {
        let mut response = Self { status: 100, headers: Vec::new(), body: Vec::new(), server };
        while response.status < 200 {
            response.read_head(input)?;
        }
        if head_only || matches!(response.status, 204 | 304) {
            return Ok(response);
        }
        if response.header("transfer-encoding").is_some_and(|value| value.eq_ignore_ascii_case("chunked")) {
            response.read_chunks(input)?;
        } else if let Some(length) = response.header("content-length") {
            let length = length.parse().map_err(|_| response.invalid("a bad Content-Length"))?;
            response.read_body(input, Some(length))?;
        } else {
            response.read_body(input, None)?;
        }
        Ok(response)
    }

    fn read_head(&mut self, input: &mut impl BufRead) -> io::Result<()> {
        let head = self.read_to_blank_line(input)?;
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut parsed = httparse::Response::new(&mut headers);
        let (Ok(httparse::Status::Complete(_)), Some(status)) = (parsed.parse(&head), parsed.code) else {
            return Err(self.invalid("something other than HTTP"));
        };
        self.status = status;
        self.headers = (parsed.headers.iter())
            .map(|header| (header.name.to_owned(), String::from_utf8_lossy(header.value).into_owned()))
            .collect();
        Ok(())
    }

    fn read_chunks(&mut self, input: &mut impl BufRead) -> io::Result<()> {
        loop {
            let mut line = Vec::new();
            input.take(1024).read_until(b'\n', &mut line)?;
            match httparse::parse_chunk_size(&line) {
                Ok(httparse::Status::Complete((_, 0))) => return self.read_to_blank_line(input).map(drop),
                Ok(httparse::Status::Complete((_, length))) => self.read_body(input, Some(length))?,
                _ => return Err(self.invalid("a bad chunk")),
            }
            input.read_exact(&mut [0; 2])?;
        }
    }

    /// Reads `length` more bytes of the body, or else all until the server closes.
    fn read_body(&mut self, input: &mut impl BufRead, length: Option<u64>) -> io::Result<()> {
        let room = MAX_BODY_BYTES - self.body.len() as u64;
        let read = input.take(length.unwrap_or(u64::MAX).min(room + 1)).read_to_end(&mut self.body)? as u64;
        if read > room {
            Err(self.invalid("a body of more than 4 MiB"))
        } else if length.is_some_and(|length| read < length) {
            Err(self.invalid("only part of a body"))
        } else {
            Ok(())
        }
    }

    fn read_to_blank_line(&self, input: &mut impl BufRead) -> io::Result<Vec<u8>> {
        let (mut text, mut input) = (Vec::new(), input.take(MAX_HEAD_BYTES));
        loop {
            let start = text.len();
            if input.read_until(b'\n', &mut text)? == 0 {
                return Err(self.invalid("no whole HTTP response; does it expect https?"));
            }
            if text[start..].trim_ascii().is_empty() {
                return Ok(text);
            }
        }
    }

    fn invalid(&self, what: &str) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, format!("{} sent {what}", self.server))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::HttpServer;

    fn read(mut bytes: &[u8]) -> io::Result<Response> {
        Response::read(&mut bytes, false, "db:1".into())
    }

    const CHUNKED: &[u8] =
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nab\r\n1\r\nc\r\n0\r\nT: 1\r\n\r\n";

    #[test]
    fn reads_each_kind_of_body() {
        for bytes in
            [CHUNKED, b"HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nabcdef", b"HTTP/1.0 200 OK\r\n\r\nabc"]
        {
            assert_eq!(read(bytes).unwrap().body, b"abc");
        }
    }

    #[test]
    fn a_cut_or_damaged_response_never_panics() {
        for end in 0..CHUNKED.len() - 2 {
            assert!(read(&CHUNKED[..end]).is_err(), "{end}");
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut bytes = CHUNKED.to_vec();
            bytes[random.usize(..CHUNKED.len())] = random.u8(..);
            assert!(read(&bytes).map_or(true, |response| response.body.len() < CHUNKED.len()));
        }
    }

    #[test]
    fn a_body_is_bounded() {
        let mut endless = BufReader::new(b"HTTP/1.1 200 OK\r\n\r\n".chain(io::repeat(b'x')));
        let error = Response::read(&mut endless, false, "db:1".into()).unwrap_err();
        assert_eq!(error.to_string(), "db:1 sent a body of more than 4 MiB");
    }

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
            io::read_to_string(client).unwrap()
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
