//! Reads an HTTP/1.1 response, within limits.

use std::io::{self, BufRead, Read};

use crate::{Failure, Result};

/// The limit on a response's status line and headers.
const MAX_HEAD_BYTES: u64 = 64 * 1024;
/// The limit on a response's body.
pub const MAX_BODY_BYTES: u64 = 4 * 1024 * 1024;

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
    /// Whether the connection ends with it.
    pub(super) closes: bool,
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

    fn says_close(&self) -> bool {
        let lists = self.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("connection"));
        lists.flat_map(|(_, list)| list.split(',')).any(|option| option.trim().eq_ignore_ascii_case("close"))
    }

    pub(super) fn read(input: &mut impl BufRead, head_only: bool, server: String) -> io::Result<Self> {
        let mut response = Self { status: 100, headers: Vec::new(), body: Vec::new(), server, closes: false };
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
            response.closes = true;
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
        self.closes = parsed.version == Some(0) || self.says_close();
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
    use std::io::BufReader;

    use super::*;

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
    fn a_connection_is_kept_only_if_the_server_keeps_it() {
        for (start, closes) in [
            ("HTTP/1.1 204 ", false),
            ("HTTP/1.1 204 \r\nConnection: Upgrade, Close", true),
            ("HTTP/1.0 204 ", true),
            ("HTTP/1.1 200 ", true),
        ] {
            assert_eq!(read(format!("{start}\r\n\r\n").as_bytes()).unwrap().closes, closes, "{start}");
        }
    }
}
