//! Servers that refuse connections, or take them and never answer.

use std::net::{TcpListener, UdpSocket};

use sandweft_tests::{Java, free_port};

use super::{METHOD, call};

/// Each reporter that expects an answer, pointed at this port of loopback.
fn reporters(port: u16) -> String {
    let server = format!("127.0.0.1:{port}");
    format!(
        "reporter=kafka,reporter=flatten-kafka,brokerList={server},reporter=influxdb,influxdb.host={server},\
         reporter=redis,redis.url={server},reporter=otlp,otlp.endpoint=http://{server}"
    )
}

fn assert_losses_are_named(options: &str, more_names: &[&str]) {
    let options = format!("metricInterval=200,durationProfiling={METHOD},{options}");
    let mut process = Java::new("app.Serve").profile(&options).start();
    call(&mut process, "tea");
    process.send_line("last");
    let output = process.finish().success();

    assert_eq!((output.stdout.as_str(), output.records().calls(METHOD)), ("ready\ntea\nlast\n", 2));
    assert_eq!(output.records().last("AgentStatus")["final"], true);
    for name in ["kafka", "flatten-kafka", "influxdb", "redis", "otlp"].iter().chain(more_names) {
        output.log_with(&format!("reporter {name} lost "));
    }
}

#[test]
fn dead_servers_cost_only_their_own_records() {
    let port = free_port();
    let udp_port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let options = format!(
        "{},reporter=graphite,graphite.host=127.0.0.1:{port},reporter=datadog,datadog.statsd.hostname=127.0.0.1:{udp_port}",
        reporters(port)
    );
    assert_losses_are_named(&options, &["graphite", "datadog"]);
}

#[test]
fn silent_servers_cost_only_their_own_records() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_losses_are_named(&reporters(silent.local_addr().unwrap().port()), &[]);
}
