//! The four requests that a producer needs, each in one version that brokers from 1.0 to 4.x accept.

use std::collections::BTreeMap;
use std::io::Result;

use crate::broker::Endpoint;
use crate::codes::Code;
use crate::wire::{Put, Reader, malformed};

/// jvm-profiler's, so that quotas set for it still apply.
const CLIENT_ID: &str = "jvm-profilers";
/// Only one request is ever in flight on a connection, so all can have the same.
pub const CORRELATION_ID: i32 = 1;
/// How long a leader waits for its replicas. It is less than we wait for the leader.
const REPLICA_TIMEOUT_MILLIS: i32 = 3000;
/// The longest name in DNS. Each partition has a copy of its leader's.
const MAX_HOST_BYTES: usize = 253;

pub struct Leader {
    pub partition: i32,
    pub broker: Endpoint,
}

/// What a cluster says of itself and of one topic.
pub struct Metadata {
    pub brokers: Vec<Endpoint>,
    /// Never empty.
    pub leaders: std::result::Result<Vec<Leader>, Code>,
}

fn request<T>(api_key: i16, version: i16, body: impl FnOnce(&mut Vec<u8>) -> T) -> (Vec<u8>, T) {
    let mut out = Vec::new();
    let result = out.sized(|out| {
        out.i16(api_key);
        out.i16(version);
        out.i32(CORRELATION_ID);
        out.string(CLIENT_ID);
        body(out)
    });
    (out, result)
}

pub fn produce(
    topic: &str,
    partition: i32,
    all_replicas: bool,
    record_batch: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<Vec<u8>> {
    let (request, result) = request(0, 3, |out| {
        out.i16(-1); // No transaction.
        out.i16(if all_replicas { -1 } else { 1 });
        out.i32(REPLICA_TIMEOUT_MILLIS);
        out.i32(1);
        out.string(topic);
        out.i32(1);
        out.i32(partition);
        out.sized(record_batch)
    });
    result.map(|()| request)
}

pub fn produced(answer: &[u8]) -> Result<Code> {
    let mut input = Reader(answer);
    let (_topics, _name, _partitions, _partition) =
        (input.i32()?, input.string()?, input.i32()?, input.i32()?);
    input.i16().map(Code)
}

pub fn metadata(topic: &str) -> Vec<u8> {
    let (request, ()) = request(3, 4, |out| {
        out.i32(1);
        out.string(topic);
        out.push(1); // Create the topic, if the cluster allows it.
    });
    request
}

pub fn read_metadata(answer: &[u8]) -> Result<Metadata> {
    let mut input = Reader(answer);
    let _throttle_millis = input.i32()?;
    let brokers = input.array(|input| {
        let (id, host, port, _rack) = (input.i32()?, input.string()?, input.i32()?, input.string()?);
        let port = u16::try_from(port).ok().filter(|_| host.len() <= MAX_HOST_BYTES).ok_or_else(malformed)?;
        Ok((id, Endpoint { host: host.to_owned(), port }))
    })?;
    let by_id: BTreeMap<_, _> = brokers.iter().map(|(id, broker)| (*id, broker)).collect();
    let (_cluster, _controller, _topics) = (input.string()?, input.i32()?, input.i32()?);
    let (code, _name, _is_internal) = (Code(input.i16()?), input.string()?, input.take(1)?);
    let partitions = input.array(|input| {
        let (_code, partition, leader) = (input.i16()?, input.i32()?, input.i32()?);
        let (_replicas, _in_sync) = (input.array(Reader::i32)?, input.array(Reader::i32)?);
        Ok(by_id.get(&leader).map(|&broker| Leader { partition, broker: broker.clone() }))
    })?;
    let leaders: Vec<_> = partitions.into_iter().flatten().collect();
    let leaders = match code {
        Code::NONE if leaders.is_empty() => Err(Code::NO_LEADER),
        Code::NONE => Ok(leaders),
        code => Err(code),
    };
    Ok(Metadata { brokers: brokers.into_iter().map(|(_, broker)| broker).collect(), leaders })
}

pub fn sasl_handshake(mechanism: &str) -> Vec<u8> {
    request(17, 1, |out| out.string(mechanism)).0
}

/// The verdict, and the mechanisms that the broker offers.
pub fn read_sasl_handshake(answer: &[u8]) -> Result<(Code, Vec<&str>)> {
    let mut input = Reader(answer);
    Ok((Code(input.i16()?), input.array(Reader::string)?))
}

pub fn sasl_authenticate(message: &str) -> Vec<u8> {
    request(36, 0, |out| out.sized(|out| out.extend(message.as_bytes()))).0
}

/// The verdict, its explanation, and the broker's SASL message.
pub fn read_sasl_authenticate(answer: &[u8]) -> Result<(Code, &str, &[u8])> {
    let mut input = Reader(answer);
    Ok((Code(input.i16()?), input.string()?, input.bytes()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Broker 7 leads partition 0, and partition 1 has no leader.
    fn answer() -> Vec<u8> {
        let mut out = Vec::new();
        [0, 1, 7].into_iter().for_each(|number| out.i32(number));
        out.string("b7");
        out.i32(9092);
        out.i16(-1);
        out.string("cluster");
        [7, 1].into_iter().for_each(|number| out.i32(number));
        out.i16(0);
        out.string("topic");
        out.push(0);
        out.i32(2);
        for (partition, leader) in [(0, 7), (1, -1)] {
            out.i16(0);
            [partition, leader, 1, 7, 0].into_iter().for_each(|number| out.i32(number));
        }
        out
    }

    #[test]
    fn only_partitions_with_a_leader_are_used() {
        let leaders = read_metadata(&answer()).unwrap().leaders.unwrap();
        let leaders: Vec<_> = leaders.iter().map(|leader| (leader.partition, &*leader.broker.host)).collect();
        assert_eq!(leaders, [(0, "b7")]);
    }

    #[test]
    fn a_host_longer_than_any_name_is_refused() {
        let (mut long, at) = (answer(), 3 * size_of::<i32>());
        let mut host = Vec::new();
        host.string(&"b".repeat(MAX_HOST_BYTES + 1));
        long.splice(at..at + 4, host);
        assert!(read_metadata(&long).is_err());
    }

    #[test]
    fn a_damaged_answer_is_an_error_or_a_usable_one() {
        let answer = answer();
        assert!((0..answer.len()).all(|end| read_metadata(&answer[..end]).is_err()));
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..10_000 {
            let mut damaged = answer.clone();
            damaged[random.usize(..answer.len())] = random.u8(..);
            if let Ok(Metadata { leaders: Ok(leaders), .. }) = read_metadata(&damaged) {
                assert!((1..=2).contains(&leaders.len()));
            }
        }
    }
}
