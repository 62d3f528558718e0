//! A scrape of the Prometheus reporter: the request, then after a NUL a record's type and the record.
#![no_main]

#[path = "../../../plugins/reporters/prometheus/src/exposition.rs"]
mod exposition;
#[path = "../../../plugins/reporters/prometheus/src/server.rs"]
mod server;

use records::{Reading, Record};
use sandweft_sdk::Batch;
use sandweft_sdk::net::Listener;
use sandweft_sdk::sys::with_peer;

sandweft_sdk::target!(|bytes| {
    let (request, record) = bytes.split_at(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    let mut metrics = exposition::Metrics::default();
    if let Some((kind, json)) = String::from_utf8_lossy(record).split_once(": ") {
        let kind = kind.trim_start_matches('\0');
        metrics.add(kind, &Reading::all(&Batch::new(kind, json)).unwrap_or_default());
        let _ = Record::parse(json).map(|record| record.flattened());
    }
    let response = with_peer(request, || server::Server::new(Listener::open("", 0).unwrap()).serve(&metrics));
    let response = String::from_utf8(response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").expect("every request is answered");
    assert!(body.is_empty() || head.contains(&format!("Content-Length: {}\r\n", body.len())));
    if head.starts_with("HTTP/1.1 200") {
        for line in body.split_terminator('\n').filter(|line| !line.starts_with("# TYPE sandweft_")) {
            let (series, value) = line.rsplit_once(' ').unwrap();
            assert!(series.starts_with("sandweft_") && value.parse::<f64>().is_ok(), "{line}");
        }
    }
});
