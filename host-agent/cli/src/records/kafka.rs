//! Reads the kafka reporter's topics, from a given time up to their present end. It joins no group and commits nothing.

use std::io::{Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow, bail, ensure};
use bytes::{Buf, Bytes};
use kafka_protocol::error::ParseResponseErrorCode;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::{
    ApiKey, FetchRequest, FetchResponse, ListOffsetsRequest, ListOffsetsResponse, MetadataRequest,
    MetadataResponse, RequestHeader, ResponseHeader, TopicName,
};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion};
use kafka_protocol::records::RecordBatchDecoder;
use sandweft_model::plugin::{join_address, split_address};
use sandweft_model::record::RecordKind;

use super::{Outcome, Record, why_not_a_record};

const DEFAULT_PORT: u16 = 9092;
const TIMEOUT: Duration = Duration::from_secs(30);
const FETCH_BYTES: i32 = 8 << 20;
const MOST_RESPONSE_BYTES: u32 = 128 << 20;
/// In place of a time, for the ends of a partition.
const LATEST: i64 = -1;
const EARLIEST: i64 = -2;

pub struct Topics(Vec<Partition>);

struct Partition {
    kind: RecordKind,
    topic: TopicName,
    index: i32,
    leader: String,
    /// Fixed once, so that reading twice gives the same.
    offsets: std::ops::Range<i64>,
}

impl Topics {
    pub fn find(brokers: &[String], prefix: &str, since: Option<Duration>) -> anyhow::Result<Self> {
        let ask = |broker| Broker::connect(broker)?.call(&MetadataRequest::default().with_topics(None));
        let mut answer = Err(anyhow!("name a broker as HOST:PORT"));
        for broker in brokers {
            answer = answer.or_else(|_| ask(broker.trim()));
        }
        let metadata = answer?;
        let start = since.map_or(EARLIEST, |age| {
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(age).as_millis() as i64
        });
        let mut partitions = Vec::new();
        for topic in &metadata.topics {
            let Some(name) = &topic.name else { continue };
            let Some(kind) = name.strip_prefix(prefix).and_then(RecordKind::from_name) else { continue };
            for partition in &topic.partitions {
                let (topic, index) = (name.clone(), partition.partition_index);
                let leader = metadata.brokers.iter().find(|broker| broker.node_id == partition.leader_id);
                let leader = leader.with_context(|| {
                    format!("partition {index} of {} has no leader now; try again", *topic)
                })?;
                let leader = join_address(&leader.host, leader.port);
                let mut broker = Broker::connect(&leader)?;
                let (first, end) =
                    (broker.offset(&topic, index, start)?, broker.offset(&topic, index, LATEST)?);
                // There is no first offset if all messages are older.
                partitions.push(Partition {
                    kind,
                    topic,
                    index,
                    leader,
                    offsets: if first < 0 { end } else { first }..end,
                });
            }
        }
        if partitions.is_empty() {
            let usual = RecordKind::CpuAndMemory.name();
            let other = metadata.topics.iter().find_map(|topic| topic.name.as_ref()?.strip_suffix(usual));
            let hint = other.map(|prefix| format!("; try --topic-prefix '{prefix}'")).unwrap_or_default();
            bail!("no topic is named like {prefix}{usual}{hint}");
        }
        Ok(Self(partitions))
    }

    /// As [`read`](super::read) does for files.
    pub fn read(
        &self,
        wanted: &[RecordKind],
        mut visit: impl FnMut(Record) -> serde_json::Result<()>,
    ) -> anyhow::Result<Outcome> {
        let mut outcome = Outcome::default();
        for partition @ Partition { kind, topic, index, .. } in
            self.0.iter().filter(|partition| wanted.contains(&partition.kind))
        {
            let place = format!("partition {index} of {}", **topic);
            let message = |offset: i64, value: &[u8]| {
                if let Err(error) = visit(Record { kind: *kind, json: &String::from_utf8_lossy(value) }) {
                    outcome.skip(&place, offset.unsigned_abs(), || why_not_a_record(*kind, &error));
                }
            };
            partition.read(message).with_context(|| format!("cannot read {place}"))?;
        }
        Ok(outcome)
    }
}

impl Partition {
    fn read(&self, mut visit: impl FnMut(i64, &[u8])) -> anyhow::Result<()> {
        let mut broker = Broker::connect(&self.leader)?;
        let mut next = self.offsets.start;
        while next < self.offsets.end {
            let (mut batches, asked) = (broker.fetch(&self.topic, self.index, next)?, next);
            while let Some((mut batch, end)) = whole_batch(&mut batches) {
                // A batch may start before the offset that was asked for.
                for record in RecordBatchDecoder::decode(&mut batch)?.records {
                    let is_wanted = !record.control && (next..self.offsets.end).contains(&record.offset);
                    record.value.iter().filter(|_| is_wanted).for_each(|value| visit(record.offset, value));
                }
                next = next.max(end);
            }
            ensure!(next > asked, "the broker has nothing at offset {next}");
        }
        Ok(())
    }
}

/// Takes a batch off the front, and gives it with the offset that follows it. The last one may be cut short.
fn whole_batch(batches: &mut Bytes) -> Option<(Bytes, i64)> {
    let mut header = batches.get(..27)?;
    let (first_offset, length) = (header.get_i64(), 12 + header.get_u32() as usize);
    // The leader's epoch, the format, the checksum and the attributes.
    header.advance(11);
    let end = first_offset + i64::from(header.get_i32()) + 1;
    (length <= batches.len()).then(|| (batches.split_to(length), end))
}

/// With a version that brokers from 1.0 to 4 take.
trait Request: Encodable + HeaderVersion {
    const API: (ApiKey, i16);
    type Response: Decodable + HeaderVersion;
}

impl Request for MetadataRequest {
    const API: (ApiKey, i16) = (ApiKey::Metadata, 4);
    type Response = MetadataResponse;
}

impl Request for ListOffsetsRequest {
    const API: (ApiKey, i16) = (ApiKey::ListOffsets, 2);
    type Response = ListOffsetsResponse;
}

impl Request for FetchRequest {
    const API: (ApiKey, i16) = (ApiKey::Fetch, 4);
    type Response = FetchResponse;
}

struct Broker {
    address: String,
    stream: TcpStream,
}

impl Broker {
    fn connect(address: &str) -> anyhow::Result<Self> {
        let has_port = split_address(address).is_some();
        let address = if has_port { address.to_owned() } else { format!("{address}:{DEFAULT_PORT}") };
        let connect = || {
            let mut stream = Err(std::io::ErrorKind::AddrNotAvailable.into());
            for socket in address.to_socket_addrs()? {
                stream = stream.or_else(|_: std::io::Error| TcpStream::connect_timeout(&socket, TIMEOUT));
            }
            stream.and_then(|stream| stream.set_read_timeout(Some(TIMEOUT)).map(|()| stream))
        };
        Ok(Self { stream: connect().with_context(|| format!("cannot reach the broker {address}"))?, address })
    }

    fn offset(&mut self, topic: &TopicName, index: i32, time: i64) -> anyhow::Result<i64> {
        let partition = ListOffsetsPartition::default().with_partition_index(index).with_timestamp(time);
        let asked = ListOffsetsTopic::default().with_name(topic.clone()).with_partitions(vec![partition]);
        let answer =
            self.call(&ListOffsetsRequest::default().with_replica_id((-1).into()).with_topics(vec![asked]))?;
        let partition =
            answer.topics.iter().flat_map(|topic| &topic.partitions).next().context("the answer is empty")?;
        checked(partition.error_code)
            .with_context(|| format!("cannot read partition {index} of {}", **topic))?;
        Ok(partition.offset)
    }

    fn fetch(&mut self, topic: &TopicName, index: i32, offset: i64) -> anyhow::Result<Bytes> {
        let partition = FetchPartition::default()
            .with_partition(index)
            .with_fetch_offset(offset)
            .with_partition_max_bytes(FETCH_BYTES);
        let asked = FetchTopic::default().with_topic(topic.clone()).with_partitions(vec![partition]);
        let answer = self.call(&FetchRequest::default().with_topics(vec![asked]))?;
        let partition = answer
            .responses
            .into_iter()
            .flat_map(|topic| topic.partitions)
            .next()
            .context("the answer is empty")?;
        checked(partition.error_code)?;
        Ok(partition.records.unwrap_or_default())
    }

    fn call<R: Request>(&mut self, request: &R) -> anyhow::Result<R::Response> {
        let (key, version) = R::API;
        let header = RequestHeader::default()
            .with_request_api_key(key as i16)
            .with_request_api_version(version)
            .with_client_id(Some("sandweft".into()));
        let mut message = Vec::new();
        header.encode(&mut message, R::header_version(version))?;
        request.encode(&mut message, version)?;
        let mut exchange = || {
            self.stream.write_all(&[&(message.len() as u32).to_be_bytes(), &message[..]].concat())?;
            let mut length = [0; 4];
            self.stream.read_exact(&mut length)?;
            ensure!(u32::from_be_bytes(length) <= MOST_RESPONSE_BYTES, "its answer is not Kafka's");
            let mut answer = vec![0; u32::from_be_bytes(length) as usize];
            self.stream.read_exact(&mut answer)?;
            let mut answer = Bytes::from(answer);
            ResponseHeader::decode(&mut answer, R::Response::header_version(version))?;
            R::Response::decode(&mut answer, version)
        };
        exchange().with_context(|| {
            format!("{} does not answer as a plaintext broker (for TLS or SASL, pipe kcat into `sandweft report -`)", self.address)
        })
    }
}

fn checked(code: i16) -> Result<(), kafka_protocol::ResponseError> {
    code.err().map_or(Ok(()), Err)
}
