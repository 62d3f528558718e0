//! Each feature, through each way in, on inputs far beyond the usual.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::net::{TcpListener, UdpSocket};
use std::{io, thread};

use sandweft_tests::tiny_http::Response;
use sandweft_tests::{HttpServer, Output, Records, Value};

use crate::contenders::{JDK, exactly};
use crate::growth::{OLDEST_AND_NEWEST, Table, Way};

const WALL: &str = "sampleInterval=50";
const CPU: &str = "cpuInterval=10";

fn number(value: &Value) -> u64 {
    value.as_u64().expect("a number")
}

/// Every call is in the records, unless the status says that something was lost.
fn counted(output: &Output, found: u64, dropped_field: &str) -> String {
    let (status, calls) = (output.records().last("AgentStatus"), output.result("calls") as u64);
    if found == calls {
        return exactly(found, calls);
    }
    assert!(found < calls && (number(&status[dropped_field]) > 0 || !output.logs().is_empty()), "{status}");
    format!("{found} of {calls} calls; the rest were dropped, as it said")
}

/// The sum of the metrics whose names start so. A line at a time, since our own memory counts in a child's peak.
fn total(output: &Output, kind: &str, metric: &str) -> u64 {
    let file =
        File::open(output.folder.join(Records::OUTPUT_DIR).join(format!("{kind}.json"))).expect("records");
    let records = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter::<Value>().flatten();
    let wanted =
        records.filter(|record| record["metricName"].as_str().is_some_and(|name| name.starts_with(metric)));
    wanted.filter_map(|record| record["metricValue"].as_f64()).sum::<f64>() as u64
}

fn timed(output: &Output) -> String {
    counted(output, total(output, "MethodDuration", "duration.count"), "droppedCalls")
}

fn sampled(kind: &str) -> impl Fn(&Output) -> String {
    move |output| {
        let records = output.records();
        let (stacks, dropped) = (records.all(kind).len(), &records.last("AgentStatus")["droppedSamples"]);
        assert!(stacks > 0, "no {kind} record: {output:?}");
        format!("{stacks} stacks, {dropped} samples dropped")
    }
}

pub fn threads() {
    for jdk in OLDEST_AND_NEWEST {
        let table = Table::start("large.Threads", jdk, 5000, "threads");
        let rules = "durationProfiling=large.Threads.handle,argumentProfiling=large.Threads.handle.1";
        table.add("calls", Way::Native, rules, timed);
        table.add("CPU", Way::Native, CPU, sampled("CpuSample"));
        table.add("locks", Way::Native, "lockThreshold=1ms", |output| {
            assert_eq!(output.records().last("AgentStatus")["final"], true);
            "ran to the end".into()
        });
        table.add("wall", Way::Native, WALL, sampled("Stacktrace"));
        table.add("all four", Way::Attach, &format!("{rules},{CPU},{WALL},lockThreshold=1ms"), timed);
    }
}

pub fn classes() {
    for jdk in OLDEST_AND_NEWEST {
        let table = Table::start("large.Classes", jdk, 50_000, "classes of two methods");
        for way in [Way::Native, Way::Jar] {
            table.add("timing all", way, "durationProfiling=large.Made.*", timed);
        }
        if jdk == JDK {
            table.add("timing all", Way::Attach, "durationProfiling=large.Made.*", timed);
        }
        // JDK 8 visits every loaded class for each one that changes, so all of them would pass the limit of a minute.
        table.add("timing 99", Way::Attach, "durationProfiling=large.Made0000*.run", |output| {
            exactly(total(output, "MethodDuration", "duration.count"), 99)
        });
        table.add("timing one", Way::Native, "durationProfiling=large.Made000001.run", |output| {
            exactly(output.records().calls("large.Made000001.run"), 1)
        });
        table.add("CPU", Way::Native, CPU, sampled("CpuSample"));
    }
}

pub fn stacks() {
    for jdk in OLDEST_AND_NEWEST {
        let table = Table::start("large.Deep", jdk, 2000, "frames");
        table.add("timing", Way::Native, "durationProfiling=large.Deep.descend", timed);
        table.add("CPU", Way::Native, CPU, sampled("CpuSample"));
        table.add("wall", Way::Native, WALL, sampled("Stacktrace"));
        if jdk == JDK {
            table.add("allocation", Way::Native, "allocInterval=512kb", sampled("AllocationSample"));
        }
    }
}

pub fn virtual_threads() {
    let table = Table::start("virtual.Million", JDK, 1_000_000, "virtual threads");
    table.add("timing", Way::Native, "durationProfiling=virtual.Million.step", timed);
    table.add("CPU", Way::Native, CPU, sampled("CpuSample"));
    table.add("wall", Way::Native, WALL, sampled("Stacktrace"));
    table.add("allocation", Way::Native, "allocInterval=512kb", sampled("AllocationSample"));
}

pub fn probes() {
    for jdk in OLDEST_AND_NEWEST {
        let table = Table::start("large.Probed", jdk, 30_000, "files and requests");
        for probe in ["files", "sockets", "http-client", "http-server"] {
            table.add(probe, Way::Native, &format!("probe={probe}"), |output| {
                let payloads = output.records().payloads(probe, "count");
                let calls: u64 = payloads.values().sum();
                assert!(calls >= output.result("calls") as u64, "{calls} calls");
                format!("{calls} calls in {} payloads", payloads.len())
            });
        }
    }
}

const ARGUMENTS: &str = "metricInterval=250,argumentProfiling=large.Arguments.take.1";

pub fn arguments() {
    let proof =
        |output: &Output| counted(output, total(output, "MethodArgument", "arg.1."), "droppedArguments");
    for jdk in OLDEST_AND_NEWEST {
        let table = Table::start("large.Arguments", jdk, 1_000_000, "distinct arguments");
        Way::ALL.into_iter().for_each(|way| table.add("counting", way, ARGUMENTS, proof));
        table.add("one interval", Way::Native, &format!("{ARGUMENTS},metricInterval=60s"), proof);
    }
}

/// Beside the file reporter, whose row is the one to hold the others against. Kafka has a scenario of its own.
pub fn reporters() {
    let http = HttpServer::start(|mut request| {
        _ = io::copy(request.as_reader(), &mut io::sink());
        _ = request.respond(Response::empty(204));
    });
    let udp = UdpSocket::bind("127.0.0.1:0").expect("listen on loopback");
    let (url, udp_port) = (http.url("/"), udp.local_addr().expect("it is bound").port());
    let table = Table::start("large.Arguments", JDK, 1_000_000, "records");
    for (name, options) in [
        ("file", String::new()),
        ("console", String::new()),
        ("influxdb", format!("influxdb.host={url}")),
        ("redis", format!("redis.url=127.0.0.1:{}", tcp_sink())),
        ("graphite", format!("graphite.host=127.0.0.1,graphite.port={}", tcp_sink())),
        ("datadog", format!("datadog.statsd.hostname=127.0.0.1,datadog.statsd.port={udp_port}")),
        ("prometheus", "prometheus.host=127.0.0.1,prometheus.port=0".into()),
        ("otlp", format!("otlp.endpoint={url}")),
    ] {
        let options = format!("{ARGUMENTS},shutdownTimeout=60s,reporter={name},{options}");
        table.add(name, Way::Native, options.trim_end_matches(','), |output| {
            let status = output.records().last("AgentStatus");
            let plugins = status["plugins"].as_array().expect("a list of plugins");
            let health = plugins.iter().find(|plugin| plugin["name"] == name).expect("the reporter's health");
            let (delivered, nanos) = (number(&health["delivered"]), number(&health["cpuNanos"]));
            assert!(delivered > 1000, "{status}");
            format!("{} ns a record, {} dropped", nanos / delivered, health["dropped"])
        });
    }
}

/// The port of a server that forgets what it is sent, and says OK to each Redis command.
fn tcp_sink() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").expect("listen on loopback");
    let port = listener.local_addr().expect("it is bound").port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (mut reader, mut writer) = (BufReader::new(&stream), BufWriter::new(&stream));
            let mut line = Vec::new();
            while reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                if line.starts_with(b"*") {
                    _ = writer.write_all(b"+OK\r\n");
                }
                if reader.buffer().is_empty() {
                    _ = writer.flush();
                }
                line.clear();
            }
        }
    });
    port
}
