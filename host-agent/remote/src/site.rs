//! The web server, and the checks that every request passes.

use std::io::{self, BufReader, Read};
use std::net::IpAddr;
use std::sync::Arc;

use serde_json::json;
use url::Url;

use crate::access::{Caller, Tokens};
use crate::http::{self, Answer, Request};
use crate::net::{Endpoint, Identity, Listener, PATIENCE, Seat, Stream};
use crate::{Relay, Service, api, console};

pub struct Site {
    pub listener: Listener,
    pub tokens: Tokens,
    /// Names that it answers to, besides loopback, its address and those in its certificate.
    pub hosts: Vec<String>,
}

impl Site {
    pub fn url(&self) -> String {
        format!(
            "http{}://{}/",
            if self.listener.identity.is_some() { "s" } else { "" },
            self.listener.address
        )
    }

    /// Serves one JVM, in the background.
    pub fn serve(self, service: Arc<Service>) {
        self.start(Behind::Jvm(service));
    }

    /// Serves the JVMs that dial in, in the background.
    pub fn relay(self, relay: Relay) {
        self.start(Behind::Relay(relay));
    }

    fn start(self, behind: Behind) {
        let Self { listener, tokens, hosts } = self;
        let server = Server { names: Names { hosts, identity: listener.identity.clone() }, tokens, behind };
        listener.serve(move |stream, seat| drop(server.converse(stream, seat)));
    }
}

enum Behind {
    Jvm(Arc<Service>),
    Relay(Relay),
}

struct Server {
    names: Names,
    tokens: Tokens,
    behind: Behind,
}

impl Server {
    /// Only a request with a token keeps its connection open.
    fn converse(&self, stream: Stream, seat: Seat) -> io::Result<()> {
        let socket = stream.socket().clone();
        let own_address = socket.own_address()?.ip();
        let mut input = BufReader::with_capacity(2048, stream);
        loop {
            let checked = Request::read(&mut input)?.and_then(|request| {
                self.names.check(request.headers.get("host"), request.headers.get("origin"), own_address)?;
                Ok(request)
            });
            let request = match checked {
                Ok(request) => request,
                Err(refusal) => break refusal.write(input.get_mut(), false)?,
            };
            if let Behind::Relay(relay) = &self.behind
                && request.headers.says("upgrade", "websocket")
            {
                relay.admit(&request, input.into_inner(), seat);
                return Ok(());
            }
            let access = request.headers.bearer().and_then(|token| self.tokens.access(token));
            if request.method == "GET" && request.path == "/" {
                // A browser cannot send a token until the page has asked for one.
                break console::write(input.get_mut(), if access.is_some() { 200 } else { 401 })?;
            }
            let Some(access) = access else {
                let refusal = Answer::refusal(401, "send a valid token as `Authorization: Bearer TOKEN`");
                break refusal.write(input.get_mut(), false)?;
            };
            seat.keep_for(access);
            let mut body = match request.body_length() {
                Ok(length) => vec![0; length],
                Err(refusal) => break refusal.write(input.get_mut(), false)?,
            };
            if request.headers.says("expect", "100-continue") {
                http::send(input.get_mut(), b"HTTP/1.1 100 Continue\r\n\r\n")?;
            }
            input.read_exact(&mut body)?;
            let caller = Caller { access, client: format!("http {}", socket.peer()) };
            let answer = self.route(&request, caller, &body, &|| socket.has_hung_up());
            let keeps_alive = request.keeps_alive && request.method != "HEAD";
            answer.write(input.get_mut(), keeps_alive)?;
            if !keeps_alive {
                break;
            }
            input.get_mut().read_within(PATIENCE);
        }
        input.into_inner().close();
        Ok(())
    }

    fn route(&self, request: &Request, caller: Caller, body: &[u8], has_left: &dyn Fn() -> bool) -> Answer {
        let Ok(body) = str::from_utf8(body) else { return Answer::refusal(400, "the body is not UTF-8") };
        let steps: Vec<&str> = request.path.split('/').skip(1).collect();
        match (&self.behind, request.method.as_str(), steps.as_slice()) {
            (Behind::Jvm(service), "POST", ["api"]) => api::answer(service, &caller, body, has_left),
            (Behind::Jvm(service), "GET", ["about"]) => {
                Answer::new(200, &json!({"access": caller.access, "jvm": service.description}))
            }
            (Behind::Jvm(_), ..) => Answer::refusal(404, "there are GET /, GET /about and POST /api"),
            (Behind::Relay(relay), "POST", ["agents", id, "api"]) => {
                relay.forward(id, caller, body, has_left)
            }
            (Behind::Relay(relay), "GET", ["about"]) => {
                Answer::new(200, &json!({"access": caller.access, "agents": relay.list()}))
            }
            (Behind::Relay(_), ..) => {
                Answer::refusal(404, "there are GET /, GET /about and POST /agents/ID/api")
            }
        }
    }
}

/// Keeps out other sites' pages, also when they point a name of their own at our address.
struct Names {
    hosts: Vec<String>,
    identity: Option<Identity>,
}

impl Names {
    fn check(&self, host: Option<&str>, origin: Option<&str>, own_address: IpAddr) -> Result<(), Answer> {
        let host = host.filter(|host| self.is_ours(host, own_address)).ok_or_else(|| {
            Answer::refusal(403, "this server does not answer to that Host; --allow-host adds a name")
        })?;
        let is_same =
            |scheme| origin.is_none_or(|origin| origin.eq_ignore_ascii_case(&format!("{scheme}://{host}")));
        // A proxy on this machine may have added TLS.
        if is_same("https") || self.identity.is_none() && is_same("http") {
            return Ok(());
        }
        Err(Answer::refusal(403, "requests from another origin are not accepted"))
    }

    fn is_ours(&self, host: &str, own_address: IpAddr) -> bool {
        let Ok(url) = Url::parse(&format!("http://{host}")) else { return false };
        let name = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        url.host().is_some_and(|host| Endpoint::is_loopback(&host))
            || name.parse() == Ok(own_address.to_canonical())
            || self.hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
            || self.identity.as_ref().is_some_and(|identity| identity.covers(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_and_origin_must_both_be_ours() {
        let names = Names { hosts: vec!["Console.test".into()], identity: None };
        let passes = |host, origin| names.check(host, origin, [127, 0, 0, 1].into()).is_ok();
        assert!(passes(Some("localhost:80"), None) && passes(Some("[::1]:9"), Some("http://[::1]:9")));
        assert!(passes(Some("console.test"), Some("https://console.test")));
        assert!(!passes(None, None) && !passes(Some("other.test"), Some("http://other.test")));
        for origin in ["null", "", "http://localhost:81", "http://localhost:80.other.test"] {
            assert!(!passes(Some("localhost:80"), Some(origin)), "{origin}");
        }
    }
}
