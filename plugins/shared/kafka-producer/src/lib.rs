//! A small Kafka producer, for brokers from 1.0 on. It sends one request at a time and waits for the
//! answer, so what it acknowledges has reached a broker. The host does the queueing and backing off.

mod broker;
mod cluster;
mod codes;
mod options;
mod record_batch;
mod requests;
mod sasl;
mod wire;

use std::collections::BTreeMap;
use std::time::Duration;

use sandweft_sdk::{Failure, Result, clock, random};

use crate::cluster::Cluster;
use crate::codes::Code;
pub use crate::options::Options;
use crate::record_batch::Compression;
use crate::requests::Leader;

/// What a broker takes in one request unless configured otherwise, less room for headers.
const MAX_REQUEST_BYTES: usize = 1_000_000;
/// How long one call waits for a topic to be made or a leader elected. Waiting here instead of
/// returning matters at exit, when the host no longer retries.
const PATIENCE: Duration = Duration::from_secs(2);
/// After this many calls have waited in vain for a topic, its records are dropped until it appears,
/// so that those of other topics are not stuck behind them.
const CALLS_FOR_MISSING_TOPIC: u32 = 4;
/// How long a topic's leaders are believed. Asking again finds new partitions.
const LEADERS_MAX_AGE: Duration = Duration::from_secs(300);

pub struct Producer {
    cluster: Cluster,
    topic_prefix: String,
    topic_lowercase: bool,
    all_replicas: bool,
    compression: Compression,
    topics: BTreeMap<String, Topic>,
}

struct Topic {
    name: String,
    /// The partitions that have a leader; empty when they must be asked for.
    leaders: Vec<Leader>,
    leaders_expire: Duration,
    /// Requests go to the partitions in turn.
    turn: usize,
    calls_missing: u32,
    /// Records that were too large, of a batch that is to be offered again.
    left_out: usize,
}

impl Topic {
    fn refusal(&self, code: Code) -> String {
        format!("topic {}: {code}", self.name)
    }

    fn is_given_up(&self, code: Code) -> bool {
        code == Code::UNKNOWN_TOPIC && self.calls_missing >= CALLS_FOR_MISSING_TOPIC
    }
}

impl Producer {
    pub fn new(options: Options) -> Result<Self> {
        Ok(Self {
            cluster: Cluster::new(options.bootstrap()?, options.tls()?, options.login()?),
            topic_prefix: options.topic_prefix()?,
            topic_lowercase: options.topic_lowercase,
            all_replicas: options.sync_mode,
            compression: options.compression,
            topics: BTreeMap::new(),
        })
    }

    /// Sends the values to the topic of their record type.
    pub fn send(&mut self, record_type: &str, values: &[&str]) -> Result<()> {
        let mut topic = self.topics.remove(record_type).unwrap_or_else(|| self.new_topic(record_type));
        let result = self.send_all(&mut topic, values);
        self.topics.insert(record_type.to_owned(), topic);
        result
    }

    fn new_topic(&self, record_type: &str) -> Topic {
        let name = [&self.topic_prefix, record_type].concat();
        Topic {
            name: if self.topic_lowercase { name.to_ascii_lowercase() } else { name },
            leaders: Vec::new(),
            leaders_expire: Duration::ZERO,
            turn: u16::from_le_bytes(random::bytes()).into(),
            calls_missing: 0,
            left_out: 0,
        }
    }

    fn send_all(&mut self, topic: &mut Topic, values: &[&str]) -> Result<()> {
        let give_up = clock::monotonic() + PATIENCE;
        // A record that is too large on its own is left out, and the others go on.
        let mut left_out = std::mem::take(&mut topic.left_out).min(values.len());
        let mut done = left_out;
        let mut max_bytes = MAX_REQUEST_BYTES;
        let failure = loop {
            if done == values.len() {
                break (left_out > 0).then(|| Failure::permanent(topic.refusal(Code::TOO_LARGE)));
            }
            let (count, bytes) = record_batch::fitting(&values[done..], max_bytes);
            match self.send_request(topic, &values[done..done + count]) {
                Ok(Code::NONE) => (done, topic.calls_missing) = (done + count, 0),
                Ok(Code::TOO_LARGE | Code::LARGER_THAN_SEGMENT) if count > 1 => max_bytes = bytes / 2,
                Ok(Code::TOO_LARGE | Code::LARGER_THAN_SEGMENT) => {
                    (done, left_out, max_bytes) = (done + 1, left_out + 1, MAX_REQUEST_BYTES);
                }
                Ok(code) if !code.may_pass() || topic.is_given_up(code) => {
                    break Some(Failure::permanent(topic.refusal(code)));
                }
                Ok(_) if clock::monotonic() < give_up => self.cluster.pause(Duration::from_millis(50)),
                Ok(code) => {
                    topic.calls_missing += u32::from(code == Code::UNKNOWN_TOPIC);
                    break Some(Failure::retry(topic.refusal(code)));
                }
                Err(failure) => break Some(failure),
            }
        };
        let Some(failure) = failure else { return Ok(()) };
        if failure.retry {
            // Only delivered records can be acknowledged. So the next offer starts too early by this many lines,
            // which stand in for those left out until the batch's end counts them as dropped.
            topic.left_out = left_out;
        }
        Err(failure.after((done - left_out) as u32))
    }

    /// Returns the cluster's verdict, or else why no broker gave one.
    fn send_request(&mut self, topic: &mut Topic, values: &[&str]) -> Result<Code> {
        if topic.leaders.is_empty() || clock::monotonic() > topic.leaders_expire {
            topic.leaders = match self.cluster.leaders(&topic.name)? {
                Ok(leaders) => leaders,
                Err(code) => return Ok(code),
            };
            topic.leaders_expire = clock::monotonic() + LEADERS_MAX_AGE;
        }
        topic.turn = topic.turn.wrapping_add(1);
        let leader = &topic.leaders[topic.turn % topic.leaders.len()];
        let request = requests::produce(&topic.name, leader.partition, self.all_replicas, |out| {
            record_batch::write(out, values, clock::wall().as_millis() as i64, self.compression)
        })?;
        let verdict =
            self.cluster.call(&leader.broker, &request).and_then(|answer| Ok(requests::produced(&answer)?));
        if verdict != Ok(Code::NONE) {
            topic.leaders.clear();
        }
        verdict
    }
}
