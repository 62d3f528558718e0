//! Finds a topic's leaders through whichever broker answers, and keeps a few connections.

use std::collections::VecDeque;
use std::time::Duration;

use sandweft_sdk::Result;

use crate::broker::{Broker, Endpoint};
use crate::codes::Code;
use crate::requests::{self, Leader};
use crate::sasl::Login;

const MAX_CONNECTIONS: usize = 8;
/// So many of the cluster's members are kept to be asked for leaders.
const MAX_REMEMBERED: usize = 64;

pub struct Cluster {
    bootstrap: Vec<Endpoint>,
    /// Whom to ask for leaders, in order. One that fails goes to the back, so that a silent broker
    /// cannot use up every call's time.
    candidates: VecDeque<Endpoint>,
    /// The most recently used first.
    connected: VecDeque<Broker>,
    tls: bool,
    login: Option<Login>,
}

impl Cluster {
    pub fn new(bootstrap: Vec<Endpoint>, tls: bool, login: Option<Login>) -> Self {
        Self {
            candidates: bootstrap.iter().cloned().collect(),
            bootstrap,
            connected: VecDeque::new(),
            tls,
            login,
        }
    }

    /// The topic's leaders, or the cluster's reason for having none. It fails if no broker answers.
    pub fn leaders(&mut self, topic: &str) -> Result<Result<Vec<Leader>, Code>> {
        let request = requests::metadata(topic);
        let (mut first_failure, mut failed) = (None, 0);
        while failed < self.candidates.len() {
            let endpoint = self.candidates[failed].clone();
            match self.call(&endpoint, &request).and_then(|answer| Ok(requests::read_metadata(&answer)?)) {
                Ok(metadata) => {
                    self.candidates.rotate_left(failed);
                    self.remember(&metadata.brokers);
                    return Ok(metadata.leaders);
                }
                Err(failure) => first_failure = first_failure.or(Some(failure)),
            }
            failed += 1;
        }
        // The later ones may have failed only for lack of time, so the next call starts with another.
        self.candidates.rotate_left(1);
        Err(first_failure.expect("brokerList is never empty"))
    }

    pub fn call(&mut self, endpoint: &Endpoint, request: &[u8]) -> Result<Vec<u8>> {
        let position = self.connected.iter().position(|broker| broker.endpoint == *endpoint);
        let known = position.and_then(|position| self.connected.remove(position));
        let mut broker = known.unwrap_or_else(|| Broker::new(endpoint.clone(), self.tls));
        self.connected.truncate(MAX_CONNECTIONS - 1);
        let answer = broker.call(request, self.login.as_ref())?;
        self.connected.push_front(broker);
        Ok(answer)
    }

    pub fn pause(&mut self, duration: Duration) {
        if let Some(broker) = self.connected.front_mut() {
            broker.pause(duration);
        }
    }

    /// The cluster's present members can be asked when those of `brokerList` are down.
    fn remember(&mut self, members: &[Endpoint]) {
        let members = &members[..members.len().min(MAX_REMEMBERED)];
        self.candidates.retain(|candidate| self.bootstrap.contains(candidate) || members.contains(candidate));
        for member in members {
            if !self.candidates.contains(member) {
                self.candidates.push_back(member.clone());
            }
        }
    }
}
