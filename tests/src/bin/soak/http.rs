//! As much HTTP as the shop's clients and the stand-in servers need.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpStream};

use sandweft_tests::PATIENCE;

/// A request or a response.
pub struct Message {
    /// In lower case.
    head: String,
    pub body: Vec<u8>,
}

impl Message {
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if input.read_line(&mut head)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        head.make_ascii_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        input.read_exact(&mut body)?;
        Ok(Self { head, body })
    }
}

/// Keeps its connection for as long as the server does.
pub struct Client {
    port: u16,
    connection: Option<BufReader<TcpStream>>,
}

impl Client {
    pub fn new(port: u16) -> Self {
        Self { port, connection: None }
    }

    /// The status and the body. No answer is a panic.
    pub fn get(&mut self, path: &str) -> (u16, String) {
        let answer = self.exchange(path).unwrap_or_else(|error| panic!("no answer to {path}: {error}"));
        let status = answer.head.split_whitespace().nth(1).and_then(|status| status.parse().ok());
        (status.expect("a status line"), String::from_utf8_lossy(&answer.body).into_owned())
    }

    fn exchange(&mut self, path: &str) -> io::Result<Message> {
        let connect = || TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).map(BufReader::new);
        let mut connection = self.connection.take().map_or_else(connect, Ok)?;
        connection.get_ref().set_read_timeout(Some(PATIENCE))?;
        connection
            .get_mut()
            .write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())?;
        let answer = Message::read(&mut connection)?;
        self.connection = (!answer.head.contains("connection: close")).then_some(connection);
        Ok(answer)
    }
}
