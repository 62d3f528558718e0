//! How many records a reporter takes for each second of CPU.

use sandweft_tests::kafka::Kafka;
use sandweft_tests::{Java, Value};

use crate::contenders::{JDK, workload};

const BURSTS: u32 = 40;
const BURST_RECORDS: u32 = 25_000;

pub fn file() {
    print_header("File reporter");
    sandweft("file", "");
}

pub fn kafka() {
    let kafka = Kafka::start(1, &[], "");
    kafka.create(
        1 << 20,
        &["java_MethodArgument", "MethodArgument", "ProcessInfo", "CpuAndMemory", "AgentStatus"],
    );
    print_header("Kafka");
    let [reporter, whole] = sandweft("kafka", &format!("reporter=kafka,brokerList={},", kafka.address(0)));
    let java = Java::new("broker.JavaProducer")
        .on(JDK)
        .args([kafka.address(0), (BURSTS * BURST_RECORDS).to_string()]);
    let theirs = java.run().result("per_cpu_second");
    print_row("Jackson and the Java producer, warm", theirs);
    println!(
        "  The reporter does {:.2}x as many, and the whole agent {:.2}x",
        reporter / theirs,
        whole / theirs
    );
}

/// Prints and returns the rate of the reporter's thread, and that of the whole agent, which also counts and
/// encodes the records.
fn sandweft(reporter: &str, options: &str) -> [f64; 2] {
    // A file reporter always runs, since it brings the AgentStatus; beside another, its cost is taken out.
    let options =
        format!("{options}metricInterval=100,shutdownTimeout=60s,argumentProfiling=workload.Distinct.take.1");
    let program = workload("Distinct").args([BURSTS, BURST_RECORDS, 150].map(|number| number.to_string()));
    let status = program.profile(&options).run().records().last("AgentStatus");
    let number = |value: &Value| value.as_f64().expect("a number");
    let plugins = status["plugins"].as_array().expect("a list of plugins");
    let plugin = plugins.iter().find(|plugin| plugin["name"] == reporter).expect("the reporter's health");
    let delivered = number(&plugin["delivered"]);
    // On a busy machine some are dropped or still queued, which only makes the whole agent's rate look worse.
    assert!(delivered > f64::from(BURSTS * BURST_RECORDS) / 4.0, "{status}");

    let others: f64 =
        plugins.iter().filter(|other| *other != plugin).map(|other| number(&other["cpuNanos"])).sum();
    let whole = delivered * 1e9 / (number(&status["agentCpuNanos"]) - others);
    let alone = delivered * 1e9 / number(&plugin["cpuNanos"]);
    print_row("Sandweft's reporter", alone);
    print_row("Sandweft's whole agent", whole);
    [alone, whole]
}

fn print_header(title: &str) {
    println!("\n{title} (MethodArgument records per CPU second)");
}

fn print_row(name: &str, rate: f64) {
    println!("  {name:<38}{rate:>12.0}");
}
