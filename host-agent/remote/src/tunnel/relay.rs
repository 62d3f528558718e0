//! The end that people reach: it knows its agents, and passes calls to them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};
use tungstenite::protocol::Role;

use super::link::Link;
use super::{AgentId, PROTOCOL, ToAgent, ToRelay, accept_key};
use crate::access::Caller;
use crate::api::GLANCE;
use crate::http::{self, Answer, Request};
use crate::net::{Seat, Stream};
use crate::{Token, Tokens};

const MAX_AGENTS: usize = 10_000;

struct Agent {
    link: Link,
    description: String,
    address: String,
    /// None once the link has ended.
    waiting: Mutex<Option<HashMap<u64, SyncSender<Answer>>>>,
}

impl Agent {
    fn stop_waiting(&self, number: u64) -> Option<SyncSender<Answer>> {
        self.waiting.lock().as_mut()?.remove(&number)
    }
}

pub struct Relay {
    agent_token: Token,
    /// None reserves an id during its handshake.
    agents: Mutex<BTreeMap<String, Option<Arc<Agent>>>>,
    next_call: AtomicU64,
}

impl Relay {
    pub fn new(agent_token: Token, people: &Tokens) -> Result<Self> {
        ensure!(
            people.access(&agent_token.to_string()).is_none(),
            "the agents' token must differ from people's, or any JVM's host could control all the others"
        );
        // The usual soft limit has no room for a thousand agents.
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Ok(Self { agent_token, agents: Mutex::default(), next_call: AtomicU64::new(0) })
    }

    pub(crate) fn list(&self) -> Vec<Value> {
        let agents = self.agents.lock();
        let connected = agents.iter().filter_map(|(id, agent)| Some((id, agent.as_ref()?)));
        connected
            .map(|(id, agent)| json!({"id": id, "jvm": agent.description, "address": agent.address}))
            .collect()
    }

    /// Serves an agent until it goes.
    pub(crate) fn admit(&self, request: &Request, mut stream: Stream, connection: Seat) {
        let (id, key) = match self.reserve(request) {
            Ok(reserved) => reserved,
            Err(refusal) => {
                let _ = refusal.write(&mut stream, false);
                return stream.close();
            }
        };
        // It counts as an agent now, and leaves room for people.
        drop(connection);
        let welcome = format!(
            "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
             Sec-WebSocket-Accept: {}\r\nSec-WebSocket-Protocol: {PROTOCOL}\r\n\r\n",
            accept_key(key)
        );
        if http::send(&mut stream, welcome.as_bytes()).is_ok() {
            let description =
                request.headers.get("sandweft-jvm").and_then(|text| BASE64_STANDARD.decode(text).ok());
            let agent = Arc::new(Agent {
                description: String::from_utf8_lossy(&description.unwrap_or_default()).into(),
                address: stream.socket().peer(),
                link: Link::new(stream, Role::Server),
                waiting: Mutex::new(Some(HashMap::new())),
            });
            self.agents.lock().insert(id.clone(), Some(agent.clone()));
            while let Ok(ToRelay { number, answer }) = agent.link.receive() {
                // Any other status would let an agent speak for the relay, or upset the connection.
                if let (Some(caller), 200 | 400 | 403 | 429) = (agent.stop_waiting(number), answer.status) {
                    let _ = caller.send(answer);
                }
            }
            agent.link.cut();
            *agent.waiting.lock() = None;
        }
        self.agents.lock().remove(&id);
    }

    /// Gives the id, and the key of the handshake.
    fn reserve<'a>(&self, Request { headers, .. }: &'a Request) -> Result<(String, &'a str), Answer> {
        if !headers.bearer().is_some_and(|token| self.agent_token.matches(token)) {
            return Err(Answer::refusal(401, "set SANDWEFT_AGENT_TOKEN to the relay's token for agents"));
        }
        let key =
            headers.get("sec-websocket-key").filter(|_| headers.says("sec-websocket-protocol", PROTOCOL));
        let key = key
            .ok_or_else(|| Answer::refusal(400, format!("this relay speaks {PROTOCOL}; use its version")))?;
        let id = headers.get("sandweft-agent-id").unwrap_or_default().parse();
        let AgentId(id) = id.map_err(|problem: String| Answer::refusal(400, problem))?;
        let mut agents = self.agents.lock();
        if agents.len() >= MAX_AGENTS {
            return Err(Answer::refusal(503, format!("this relay is full, with {MAX_AGENTS} agents")));
        }
        let Entry::Vacant(place) = agents.entry(id.clone()) else {
            return Err(Answer::refusal(409, "that id is in use; choose another --agent-id"));
        };
        place.insert(None);
        Ok((id, key))
    }

    pub(crate) fn forward(
        &self,
        id: &str,
        caller: Caller,
        body: &str,
        has_left: &dyn Fn() -> bool,
    ) -> Answer {
        let Some(agent) = self.agents.lock().get(id).cloned().flatten() else {
            return Answer::refusal(404, "no agent of that id is connected; GET /about lists them");
        };
        let (number, (sender, answer)) =
            (self.next_call.fetch_add(1, Ordering::Relaxed), mpsc::sync_channel(1));
        agent.waiting.lock().as_mut().map(|waiting| waiting.insert(number, sender));
        agent.link.send(&ToAgent::Call { number, caller, body: body.into() });
        loop {
            match answer.recv_timeout(GLANCE) {
                Ok(answer) => return answer,
                Err(RecvTimeoutError::Timeout) if !has_left() => {}
                Err(_) => break,
            }
        }
        if agent.stop_waiting(number).is_some() {
            agent.link.send(&ToAgent::Cancel { number });
        }
        Answer::refusal(502, "the connection was lost before the agent answered")
    }
}
