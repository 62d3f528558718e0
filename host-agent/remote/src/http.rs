//! HTTP/1.1 messages, within limits.

use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

const MAX_HEAD_BYTES: u64 = 16 << 10;
const MAX_HEADERS: usize = 64;
pub const MAX_BODY_BYTES: usize = 256 << 10;

pub struct Headers(Vec<(String, String)>);

impl Headers {
    fn copy(parsed: &[httparse::Header]) -> Self {
        let text = |value| String::from_utf8_lossy(value).trim().to_owned();
        Self(parsed.iter().map(|header| (header.name.to_ascii_lowercase(), text(header.value))).collect())
    }

    fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// `name` is in lower case.
    pub fn get(&self, name: &'static str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn says(&self, name: &'static str, value: &str) -> bool {
        self.get(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    pub fn bearer(&self) -> Option<&str> {
        let (scheme, token) = self.get("authorization")?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
    }
}

/// Up to the blank line, and not a byte more.
fn read_head(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (mut head, mut input) = (Vec::new(), input.take(MAX_HEAD_BYTES));
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        match input.read_until(b'\n', &mut head)? {
            0 if input.limit() == 0 => break,
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            _ => {}
        }
    }
    Ok(head)
}

/// The status and headers of a response.
pub fn read_response_head(input: &mut impl BufRead) -> anyhow::Result<(u16, Headers)> {
    let (head, mut headers) = (read_head(input)?, [httparse::EMPTY_HEADER; MAX_HEADERS]);
    let mut response = httparse::Response::new(&mut headers);
    anyhow::ensure!(response.parse(&head).is_ok_and(|status| status.is_complete()), "it does not speak HTTP");
    Ok((response.code.unwrap_or_default(), Headers::copy(response.headers)))
}

/// A request without its body, which is read only for someone with a token.
pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: Headers,
    pub keeps_alive: bool,
}

impl Request {
    pub fn read(input: &mut impl BufRead) -> io::Result<Result<Self, Answer>> {
        let (head, mut headers) = (read_head(input)?, [httparse::EMPTY_HEADER; MAX_HEADERS]);
        let mut parsed = httparse::Request::new(&mut headers);
        match parsed.parse(&head) {
            Ok(httparse::Status::Complete(_)) => {}
            Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
                let limits =
                    format!("a request may have {MAX_HEADERS} headers, of {MAX_HEAD_BYTES} bytes in all");
                return Ok(Err(Answer::refusal(431, limits)));
            }
            Err(error) => return Ok(Err(Answer::refusal(400, format!("this is not HTTP: {error}")))),
        }
        let headers = Headers::copy(parsed.headers);
        // A proxy in front might believe the other copy.
        let is_repeated = |name: &&'static str| headers.all(name).count() > 1;
        if let Some(name) =
            ["host", "origin", "authorization", "content-length"].into_iter().find(is_repeated)
        {
            return Ok(Err(Answer::refusal(400, format!("the {name} header is repeated"))));
        }
        Ok(Ok(Self {
            method: parsed.method.unwrap_or_default().into(),
            path: parsed.path.and_then(|target| target.split('?').next()).unwrap_or_default().into(),
            keeps_alive: parsed.version == Some(1) && !headers.says("connection", "close"),
            headers,
        }))
    }

    pub fn body_length(&self) -> Result<usize, Answer> {
        if self.headers.get("transfer-encoding").is_some() {
            return Err(Answer::refusal(411, "send the body whole, with a Content-Length"));
        }
        match self.headers.get("content-length").unwrap_or("0").parse() {
            Ok(length @ ..=MAX_BODY_BYTES) => Ok(length),
            Ok(_) => Err(Answer::refusal(413, format!("a body may be at most {MAX_BODY_BYTES} bytes long"))),
            Err(_) => Err(Answer::refusal(400, "the Content-Length is not a number")),
        }
    }
}

/// A response in JSON.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub status: u16,
    pub body: Box<RawValue>,
}

impl Answer {
    pub fn new(status: u16, body: &impl Serialize) -> Self {
        Self { status, body: to_raw_value(body).expect("our answers have only text for keys") }
    }

    pub fn refusal(status: u16, message: impl Into<String>) -> Self {
        Self::new(status, &json!({"state": "REFUSED", "message": message.into()}))
    }

    pub fn write(&self, out: &mut impl Write, keeps_alive: bool) -> io::Result<()> {
        respond(out, self.status, "Content-Type: application/json\r\n", self.body.get(), keeps_alive)
    }
}

/// Each of `headers` ends with CRLF.
pub fn respond(
    out: &mut impl Write,
    status: u16,
    headers: &str,
    body: &str,
    keeps_alive: bool,
) -> io::Result<()> {
    let reason = ureq::http::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
    let challenge = if status == 401 { "WWW-Authenticate: Bearer\r\n" } else { "" };
    let connection = if keeps_alive { "keep-alive" } else { "close" };
    let response = format!(
        "HTTP/1.1 {status} {}\r\n{headers}{challenge}Content-Length: {}\r\nConnection: {connection}\r\n\
         Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\r\n{body}",
        reason.unwrap_or_default(),
        body.len()
    );
    send(out, response.as_bytes())
}

pub fn send(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(bytes)?;
    out.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(head: impl BufRead) -> Result<usize, u16> {
        let request = Request::read(&mut { head }).unwrap();
        request.and_then(|request| request.body_length()).map_err(|answer| answer.status)
    }

    #[test]
    fn a_length_is_plain_and_small_or_refused() {
        let with = |headers: &str| outcome(format!("POST /api HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes());
        assert_eq!(with("content-LENGTH: 12"), Ok(12));
        assert_eq!(with("Content-Length: 262145"), Err(413));
        assert_eq!(with("Content-Length: -1"), Err(400));
        assert_eq!(with("Content-Length: 1\r\nContent-Length: 2"), Err(400));
        assert_eq!(with("Content-Length: 1\r\nTransfer-Encoding: chunked"), Err(411));
    }

    #[test]
    fn an_endless_head_is_refused_at_the_limit() {
        assert_eq!(outcome(io::BufReader::new(b"GET / HTTP/1.1\r\nA: ".chain(io::repeat(b'a')))), Err(431));
    }
}
