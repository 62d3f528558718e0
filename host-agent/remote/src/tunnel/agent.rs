//! The end beside the JVM: it dials the relay, answers its calls, and dials again.

use std::collections::HashSet;
use std::io::{BufReader, Read};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use sandweft_model::problem::quote;
use tungstenite::protocol::Role;
use url::Position;

use super::link::Link;
use super::{AgentId, PROTOCOL, ToAgent, ToRelay, accept_key};
use crate::access::random_bytes;
use crate::http::{self, Answer};
use crate::slots::Slots;
use crate::{Authorities, Endpoint, Service, Token, api};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(5);
const MAX_CALLS: usize = 256;
const MAX_REFUSAL_BYTES: u64 = 1024;
const MAX_DESCRIPTION_CHARS: usize = 256;

pub struct Tunnel {
    pub relay: Endpoint,
    pub authorities: Authorities,
    pub id: AgentId,
    pub token: Token,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TunnelEvent {
    Connected,
    /// With the reason, which is not repeated while it stays the same.
    Down(String),
}

impl Tunnel {
    /// Keeps it open, in the background, for as long as the process lives.
    pub fn open(self, service: Arc<Service>, tell: impl Fn(&TunnelEvent) + Send + 'static) {
        thread::spawn(move || {
            let (mut pause, mut last) = (FIRST_RETRY, None);
            let mut report = |event| {
                if last.as_ref() != Some(&event) {
                    tell(last.insert(event));
                }
            };
            loop {
                let began = Instant::now();
                let reason = self.dial(&service.description).map_or_else(
                    |reason| reason,
                    |link| {
                        report(TunnelEvent::Connected);
                        answer_calls(Arc::new(link), &service)
                    },
                );
                report(TunnelEvent::Down(format!("{reason:#}")));
                pause =
                    if began.elapsed() > LONGEST_RETRY { FIRST_RETRY } else { LONGEST_RETRY.min(pause * 2) };
                // At random, so that a fleet does not come back all at once.
                thread::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0));
            }
        });
    }

    fn dial(&self, description: &str) -> Result<Link> {
        let (Self { relay: Endpoint { url, .. }, id, token, .. }, key) =
            (self, BASE64_STANDARD.encode(random_bytes()));
        let description: String = description.chars().take(MAX_DESCRIPTION_CHARS).collect();
        let request = format!(
            "GET {} HTTP/1.1\r\nHost: {}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
             Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Protocol: {PROTOCOL}\r\nAuthorization: Bearer {token}\r\n\
             Sandweft-Agent-Id: {id}\r\nSandweft-Jvm: {}\r\n\r\n",
            &url[Position::BeforePath..Position::AfterQuery],
            &url[Position::BeforeHost..Position::AfterPort],
            BASE64_STANDARD.encode(description),
        );
        let mut stream = self.relay.dial(&self.authorities)?;
        http::send(&mut stream, request.as_bytes())?;
        // A byte at a time, since the first call may follow at once.
        let mut input = BufReader::with_capacity(1, stream);
        let (status, headers) = http::read_response_head(&mut input)?;
        if status != 101 {
            let body: serde_json::Value =
                serde_json::from_reader(input.take(MAX_REFUSAL_BYTES)).unwrap_or_default();
            bail!("the relay answered {status}: {}", quote(body["message"].as_str().unwrap_or("no reason")));
        }
        ensure!(
            headers.get("sec-websocket-accept") == Some(&accept_key(&key)),
            "it does not speak WebSocket"
        );
        Ok(Link::new(input.into_inner(), Role::Client))
    }
}

/// Gives the reason why the link ended.
fn answer_calls(link: Arc<Link>, service: &Arc<Service>) -> anyhow::Error {
    let (slots, awaited) = (Slots::new(MAX_CALLS), Arc::new(Mutex::new(HashSet::new())));
    let reason = loop {
        let (number, mut caller, body) = match link.receive() {
            Ok(ToAgent::Call { number, caller, body }) => (number, caller, body),
            Ok(ToAgent::Cancel { number }) => {
                awaited.lock().remove(&number);
                continue;
            }
            Err(reason) => break reason,
        };
        caller.client.insert_str(0, "relay, for ");
        awaited.lock().insert(number);
        let spawned = slots.take().and_then(|slot| {
            let (link, service, awaited) = (link.clone(), service.clone(), awaited.clone());
            let work = move || {
                let answer = api::answer(&service, &caller, &body, &|| !awaited.lock().contains(&number));
                if awaited.lock().remove(&number) {
                    link.send(&ToRelay { number, answer });
                }
                drop(slot);
            };
            thread::Builder::new().spawn(work).ok()
        });
        if spawned.is_none() {
            awaited.lock().remove(&number);
            link.send(&ToRelay {
                number,
                answer: Answer::refusal(429, "this JVM has too many calls waiting"),
            });
        }
    };
    link.cut();
    awaited.lock().clear();
    reason
}
