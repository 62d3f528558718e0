//! Sends the numbers of each record to DogStatsD, as gauges with tags.

use std::collections::BTreeSet;

use records::{Reading, Totals};
use sandweft_sdk::net::{Address, DatagramSocket};
use sandweft_sdk::{Batch, Reporter, Result};

/// Fits an Ethernet frame. A longer line goes alone.
const MAX_DATAGRAM_BYTES: usize = 1400;

#[derive(serde::Deserialize)]
struct Options {
    #[serde(rename = "datadog.statsd.prefix", default)]
    prefix: String,
    #[serde(rename = "datadog.statsd.hostname")]
    host: Address,
    #[serde(rename = "datadog.statsd.port")]
    port: u16,
}

struct Datadog {
    options: Options,
    /// None after a failure, so that the name is resolved again.
    socket: Option<DatagramSocket>,
    totals: Totals,
}

sandweft_sdk::reporter!(Datadog, include_str!("../manifest.json"));

impl Reporter for Datadog {
    type Options = Options;

    fn open(options: Options) -> Result<Self> {
        Ok(Self { options, socket: None, totals: Totals::default() })
    }

    fn report(&mut self, batch: &Batch) -> Result<()> {
        let Options { prefix, host, port } = &self.options;
        let open = || DatagramSocket::open(&host.host, host.port.unwrap_or(*port));
        let socket = self.socket.take().map_or_else(open, Ok)?;
        let (readings, totals) = self.totals.read(batch)?;
        for datagram in datagrams(lines(prefix, batch.record_type(), &readings)) {
            socket.send(datagram.as_bytes())?;
        }
        (self.socket, self.totals) = (Some(socket), totals);
        Ok(())
    }
}

fn lines(prefix: &str, record_type: &str, readings: &[Reading]) -> BTreeSet<String> {
    // jvm-profiler's types keep their bare names; those of others could clash with them.
    let namespace = match record_type {
        "ProcessInfo" | "CpuAndMemory" | "ThreadInfo" | "IO" | "MethodDuration" | "MethodArgument"
        | "Stacktrace" => "",
        other => other,
    };
    let mut lines = BTreeSet::new();
    for reading in readings {
        for number in &reading.numbers {
            let (namespace, subject) =
                if number.is_time() { ("", &[][..]) } else { (namespace, &reading.subject[..]) };
            let parts = [prefix.trim().trim_end_matches('.'), namespace, &number.name];
            let name = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
            // Datadog takes a `host` tag for the machine to bill, and in a container ours is not that.
            let process = reading
                .process
                .iter()
                .map(|(name, value)| tag(if name == "host" { "processHost" } else { name }, value));
            let others = reading
                .labels
                .iter()
                .chain(subject)
                .chain(&number.labels)
                .map(|(name, value)| tag(name, value));
            let tags = process.chain(others).collect::<Vec<_>>().join(",");
            let value = format!("{:.6}", number.value);
            let value = value.trim_end_matches('0').trim_end_matches('.');
            let separator = if tags.is_empty() { "" } else { "|#" };
            lines.insert(format!("{}:{value}|g{separator}{tags}", clean(&name).replace([':', '@'], "_")));
        }
    }
    lines
}

fn tag(name: &str, value: &str) -> String {
    format!("{}:{}", clean(name).replace(':', "_"), clean(value))
}

fn clean(text: &str) -> String {
    text.replace(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '|' | ',' | '#'), "_")
}

fn datagrams(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut datagrams = Vec::<String>::new();
    for line in lines {
        match datagrams.last_mut().filter(|last| last.len() + 1 + line.len() <= MAX_DATAGRAM_BYTES) {
            Some(last) => last.extend(["\n", &line]),
            None => datagrams.push(line),
        }
    }
    datagrams
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(prefix: &str, record_type: &str, record: &str) -> Vec<String> {
        lines(prefix, record_type, &Reading::all(&Batch::new(record_type, record)).unwrap())
            .into_iter()
            .collect()
    }

    #[test]
    fn numbers_become_gauges_with_tags() {
        let record = r#"{"host":"h","load":8.0216E-4,"heap":300.0,"gc":[{"name":"G1 Old","count":0}],"labels":{"a":"b"}}"#;
        let expected = [
            "app.gc.count:0|g|#processHost:h,a:b,name:G1_Old",
            "app.heap:300|g|#processHost:h,a:b",
            "app.load:0.000802|g|#processHost:h,a:b",
        ];
        assert_eq!(sent("app", "CpuAndMemory", record), expected);
        assert_eq!(sent("", "AgentStatus", r#"{"wovenMethods":2}"#), ["AgentStatus.wovenMethods:2|g"]);
    }

    #[test]
    fn an_arguments_text_stays_one_tag() {
        let record =
            r#"{"className":"A","methodName":"b","metricName":"arg.1.x,y|c\nz:1|g","metricValue":2.0}"#;
        assert_eq!(
            sent("", "MethodArgument", record),
            ["arg:2|g|#className:A,methodName:b,index:1,value:x_y_c_z:1_g"]
        );
    }

    #[test]
    fn datagrams_are_filled_to_their_limit() {
        let lengths: Vec<_> =
            datagrams([699, 700, 1, 2000, 1].map(|n| "x".repeat(n))).iter().map(String::len).collect();
        assert_eq!(lengths, [1400, 1, 2000, 1]);
    }
}
