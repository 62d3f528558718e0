//! The other bundled probes, each on the library that it is for.

use std::collections::BTreeMap;

use sandweft_tests::kafka::Kafka;
use sandweft_tests::probes::counts;
use sandweft_tests::{Java, Jdk, Output};

fn run(java: Java, probes: &str) -> Output {
    let run =
        java.option("-XX:TieredStopAtLevel=1").profile(&format!("probe={probes},shutdownTimeout=60s")).run();
    assert_eq!(run.logs(), [""; 0]);
    run
}

/// With each name cut down to what follows the last `mark`.
fn after(mark: &str, payloads: BTreeMap<String, u64>) -> BTreeMap<String, u64> {
    payloads
        .into_iter()
        .map(|(name, sum)| {
            (name.rsplit(mark).next().unwrap().trim_start_matches(char::is_numeric).into(), sum)
        })
        .collect()
}

#[test]
fn jakarta_servlets_and_the_newer_http_client_count_each_request_once() {
    for jdk in [Jdk(11), Jdk(25)] {
        let records = run(Java::new("webshop.WebShop").on(jdk), "http-server,http-client").records();
        let served = [("/carts/{id}", 3), ("/slow/{id}", 3), ("/busy", 1), ("/later", 1)];
        let mut requests = records.payloads("http-server", "count");
        assert_eq!(requests.remove("async: GET /later"), Some(1));
        assert!(records.payloads("http-server", "totalMillis")["async: GET /later"] >= 199);
        assert_eq!(records.payloads("http-server", "errors")["async: GET /later"], 1);
        assert_eq!(after(" ", requests), counts(&served));
        let client = |field| after(":", records.payloads("http-client", field));
        assert_eq!(client("count"), counts(&[&served[..], &[("/down", 1)]].concat()));
        assert_eq!(
            client("errors"),
            counts(&[("/carts/{id}", 0), ("/slow/{id}", 0), ("/busy", 1), ("/later", 1), ("/down", 1)])
        );
        assert!(client("totalMillis")["/slow/{id}"] >= 149);
    }
}

#[test]
fn kafka_counts_sends_and_polled_records_by_topic() {
    let kafka = Kafka::start(1, &[], "");
    let records = run(Java::new("streams.RoundTrip").arg(kafka.address(0)), "kafka").records();
    let payloads = records.payloads("kafka", "count");
    assert_eq!((payloads["send: new-orders"], payloads["commit: (flush)"]), (25, 1));
    assert!(payloads["poll: new-orders"] >= 1);
    assert_eq!(["produced", "consumed"].map(|line| records.polled("Records", Some(line))), [25.0; 2]);
    let clients = records.control_objects("kafka");
    let clients: Vec<_> =
        clients.iter().map(|client| (client["objectName"].as_str(), client["state"].as_str())).collect();
    assert_eq!(clients, ["producer till", "consumer"].map(|name| (Some(name), Some("closed"))));
}

#[test]
fn hadoop_fs_counts_bytes_by_path_once() {
    let records = run(Java::new("hadoop.Copy").on(Jdk(11)), "hadoop-fs").records();
    let expected = [
        ("create", 0),
        ("write", 10_004),
        ("close", 0),
        ("open", 0),
        ("read", 10_060),
        ("seek", 0),
        ("getFileStatus", 0),
        ("delete", 0),
    ];
    let expected = expected.map(|(kind, bytes)| (format!("{kind}: data/part-0"), bytes));
    assert_eq!(records.payloads("hadoop-fs", "bytes"), expected.into());
    let streams = records.control_objects("hadoop-fs");
    assert!(streams.len() == 2 && streams.iter().all(|stream| stream["state"] == "closed"), "{streams:?}");
}
