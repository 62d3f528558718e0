//! `sandweft serve` and `sandweft relay` on loopback, and plain clients of them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::{Cmd, PATIENCE, Process, cli};

pub const TOKEN: &str = "token-for-people-0";
pub const READ_TOKEN: &str = "token-for-readers-0";
pub const AGENT_TOKEN: &str = "token-for-agents-0";

fn with_tokens(command: Cmd) -> Cmd {
    command
        .env("SANDWEFT_TOKEN", TOKEN)
        .env("SANDWEFT_READ_TOKEN", READ_TOKEN)
        .env("SANDWEFT_AGENT_TOKEN", AGENT_TOKEN)
}

/// On free ports, with its audit log in `sandweft/audit.log` of the JVM's folder.
pub fn serve(jvm: &Process) -> Cmd {
    let command = jvm.command(&["serve", "--http-port", "0", "--telnet-port", "0"]);
    with_tokens(command).env("XDG_STATE_HOME", jvm.folder().path())
}

/// With no port of its own.
pub fn serve_through(jvm: &Process, url: &str, id: &str) -> Cmd {
    let command = jvm.command(&["serve", "--http-port", "-1", "--telnet-port", "-1", "--tunnel-server", url]);
    with_tokens(command).args(["--agent-id", id]).env("XDG_STATE_HOME", jvm.folder().path())
}

pub fn relay(port: u16) -> Cmd {
    with_tokens(cli(["relay", "--http-port", &port.to_string()]))
}

impl Process {
    /// What follows `LABEL: ` on stdout, once it is there.
    #[track_caller]
    pub fn announced(&mut self, label: &str) -> String {
        self.wait_for(label, |process| {
            let stdout = process.stdout();
            let value = stdout.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix(": "));
            value.filter(|_| stdout.ends_with('\n')).map(String::from)
        })
    }
}

#[derive(Clone)]
pub struct Api {
    pub address: String,
    pub path: String,
    pub token: String,
}

impl Api {
    /// That of a `serve` or a `relay`, with the full token.
    #[track_caller]
    pub fn of(server: &mut Process) -> Self {
        Self::at(&server.announced("console"))
    }

    pub fn at(url: &str) -> Self {
        let address = url.split('/').nth(2).expect("a URL").into();
        Self { address, path: "/api".into(), token: TOKEN.into() }
    }

    pub fn agent(&self, id: &str) -> Self {
        Self { path: format!("/agents/{id}/api"), ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.clone() }
    }

    /// A whole request, without its Connection header.
    pub fn request(&self, method: &str, body: &str) -> String {
        let Self { address, path, token } = self;
        let length = body.len();
        format!(
            "{method} {path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n{body}"
        )
    }

    /// Sends a request and leaves its answer unread.
    pub fn open(&self, request: &str) -> TcpStream {
        let mut stream = connect(&self.address);
        stream.write_all(request.replacen("\r\n", "\r\nConnection: close\r\n", 1).as_bytes()).expect("send");
        stream
    }

    /// The status, and the body if it is JSON.
    pub fn send(&self, request: &str) -> (u16, Value) {
        let response = io::read_to_string(self.open(request)).expect("an answer");
        let (head, body) = response.split_once("\r\n\r\n").expect("an HTTP response");
        (head[9..12].parse().expect("a status"), serde_json::from_str(body).unwrap_or_default())
    }

    pub fn post(&self, call: Value) -> (u16, Value) {
        self.send(&self.request("POST", &call.to_string()))
    }

    pub fn exec(&self, command: &str) -> (u16, Value) {
        self.post(json!({"action": "exec", "command": command}))
    }

    /// The envelope of an action in the session that `ids` names.
    pub fn act(&self, ids: &Value, action: &str, command: &str) -> Value {
        let (session, consumer) = (&ids["sessionId"], &ids["consumerId"]);
        self.post(json!({"action": action, "sessionId": session, "consumerId": consumer, "command": command}))
            .1
    }

    /// Skips to a session's next result of that type, and drops those that came with it.
    #[track_caller]
    pub fn next(&self, ids: &Value, kind: &str) -> Value {
        crate::wait_for(kind, || {
            let pulled = self.act(ids, "pull_results", "");
            let results = pulled["body"]["results"].as_array().unwrap_or_else(|| panic!("{pulled}"));
            results.iter().find(|result| result["type"] == kind).cloned()
        })
    }

    /// Starts a command that weaves in a new session, and waits until it sees calls.
    #[track_caller]
    pub fn follow(&self, command: &str) -> Value {
        let ids = self.act(&Value::Null, "init_session", "");
        assert_eq!(self.act(&ids, "async_exec", command)["state"], "SCHEDULED");
        self.next(&ids, "enhancer");
        ids
    }

    /// The ids that a relay lists.
    pub fn agents(&self) -> Vec<String> {
        let (_, about) = self.send(&Self { path: "/about".into(), ..self.clone() }.request("GET", ""));
        let agents = about["agents"].as_array().expect("a list of agents");
        agents.iter().map(|agent| agent["id"].as_str().expect("an id").into()).collect()
    }
}

fn connect(address: &str) -> TcpStream {
    let stream = TcpStream::connect(address).expect("connect");
    stream.set_read_timeout(Some(PATIENCE)).expect("set a time-out");
    stream
}

pub struct Telnet(BufReader<TcpStream>);

impl Telnet {
    /// Connects, and types this.
    pub fn to(server: &mut Process, text: &str) -> Self {
        let mut telnet = Self(BufReader::new(connect(&server.announced("telnet"))));
        telnet.send(text).expect("send");
        telnet
    }

    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.get_mut().write_all(text.as_bytes())
    }

    /// Skips to the next line that contains `text`.
    #[track_caller]
    pub fn expect(&mut self, text: &str) {
        assert!(
            self.0.by_ref().lines().map_while(Result::ok).any(|line| line.contains(text)),
            "no line has {text:?}"
        );
    }

    /// All that comes until the server closes the connection.
    pub fn rest(self) -> String {
        io::read_to_string(self.0).expect("read to the end")
    }
}
