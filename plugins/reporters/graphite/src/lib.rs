//! Sends the numbers of each record to Graphite, in its plaintext protocol.

use std::collections::BTreeSet;
use std::io::Write;

use records::{Number, Reading, Totals};
use sandweft_sdk::net::{Address, Link};
use sandweft_sdk::options::CommaList;
use sandweft_sdk::{Batch, Reporter, Result};

/// The parts of a path that name the process, and what stands in for a missing one.
const PROCESS: [(&str, &str); 4] = [
    ("tag", "default_tag"),
    ("appId", "default_app"),
    ("host", "unknown_host"),
    ("processUuid", "unknown_process"),
];

#[derive(serde::Deserialize)]
struct Options {
    #[serde(rename = "graphite.host")]
    host: Address,
    #[serde(rename = "graphite.port")]
    port: u16,
    #[serde(rename = "graphite.prefix")]
    prefix: String,
    #[serde(rename = "graphite.whiteList", default)]
    wanted: CommaList<String>,
}

struct Graphite {
    link: Link,
    prefix: String,
    wanted: Vec<String>,
    totals: Totals,
}

sandweft_sdk::reporter!(Graphite, include_str!("../manifest.json"));

impl Reporter for Graphite {
    type Options = Options;

    fn open(Options { host, port, prefix, wanted }: Options) -> Result<Self> {
        Ok(Self {
            link: Link::new(&host.host, host.port.unwrap_or(port), false),
            prefix: dotted(prefix.trim().trim_matches('.').split('.')),
            wanted: wanted.0,
            totals: Totals::default(),
        })
    }

    fn report(&mut self, batch: &Batch) -> Result<()> {
        let (readings, totals) = self.totals.read(batch)?;
        let lines = self.lines(batch.record_type(), &readings);
        if !lines.is_empty() {
            self.link.exchange(|connection, _| connection.write_all(lines.as_bytes()))?;
        }
        self.totals = totals;
        Ok(())
    }
}

impl Graphite {
    fn lines(&self, record_type: &str, readings: &[Reading]) -> String {
        let mut lines = BTreeSet::new();
        for reading in readings {
            let process =
                dotted(PROCESS.map(|(field, missing)| reading.process_field(field).unwrap_or(missing)));
            // jvm-profiler's paths stay as they were wherever they told one number from another.
            let subject = match record_type {
                "ProcessInfo" | "CpuAndMemory" | "ThreadInfo" | "IO" => String::new(),
                _ => {
                    dotted([record_type].into_iter().chain(reading.subject.iter().map(|(_, value)| &**value)))
                        + "."
                }
            };
            for number in reading.numbers.iter().filter(|number| self.wants(record_type, number)) {
                let subject = if number.is_time() { "" } else { &subject };
                let key = dotted(number.path.iter().map(String::as_str));
                let (prefix, value, seconds) = (&self.prefix, number.value, reading.time / 1000);
                lines.insert(format!("{prefix}.{process}.{subject}{key} {value} {seconds}\n"));
            }
        }
        lines.into_iter().collect()
    }

    fn wants(&self, record_type: &str, number: &Number) -> bool {
        let is_method_metric =
            matches!(record_type, "MethodDuration" | "MethodArgument") && !number.is_time();
        self.wanted.is_empty()
            || self.wanted.iter().any(|wanted| {
                *wanted == number.path.join(".") || (is_method_metric && wanted == "metricValue")
            })
    }
}

/// Joins parts into a path. None can end the line, add a level, or mean something in a file name or a query.
fn dotted<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let clean = |c: char| match c {
        '.' => '-',
        _ if c.is_whitespace() || c.is_control() || "/\\;*?[]{}(),|\"".contains(c) => '_',
        _ => c,
    };
    let parts = parts.into_iter().map(|part| if part.is_empty() { "_" } else { part });
    parts.map(|part| part.chars().map(clean).collect()).collect::<Vec<String>>().join(".")
}

#[cfg(test)]
mod tests {
    use sandweft_sdk::testing;

    use super::*;

    fn lines(white_list: &str, record_type: &str, record: &str) -> Vec<String> {
        let options =
            [("graphite.host", "127.0.0.1"), ("graphite.port", "1"), ("graphite.whiteList", white_list)];
        let readings = Reading::all(&Batch::new(record_type, record)).unwrap();
        let text = testing::open::<Graphite>(&options).unwrap().lines(record_type, &readings);
        text.lines().map(|line| line.replace("jvm.my_tag.default_app.a-b.u.", "")).collect()
    }

    const PROCESS: &str = r#""epochMillis":5000,"tag":"my tag","appId":null,"host":"a.b","processUuid":"u""#;

    #[test]
    fn keeps_jvm_profilers_keys() {
        let record = format!(
            r#"{{{PROCESS},"heap":2.54E7,"gc":[{{"name":"PS Scavenge","count":2}}],"stat":[{{"cpu":"cpu","idle":7}}]}}"#
        );
        let all = ["epochMillis 5000 5", "gc.PSScavenge.count 2 5", "heap 25400000 5", "stat.0.idle 7 5"];
        assert_eq!(lines("", "IO", &record), all);
        assert_eq!(lines("stat.0.idle, gc.PSScavenge.count", "IO", &record), [all[1], all[3]]);
    }

    #[test]
    fn an_arguments_text_stays_one_part_of_the_path() {
        let record = format!(
            r#"{{{PROCESS},"className":"a.B","methodName":"c","metricName":"arg.1./x.y 9 9\n%s;","metricValue":3.0}}"#
        );
        assert_eq!(
            lines("metricValue", "MethodArgument", &record),
            ["MethodArgument.a-B.c.arg.1._x-y_9_9_%s_ 3 5"]
        );
    }
}
