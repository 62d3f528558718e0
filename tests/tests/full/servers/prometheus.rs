use std::fs;

use sandweft_tests::{Folder, Value, free_port};

use super::{AWKWARD, debian, listening, serve, three_calls};

#[test]
fn prometheus_scrapes_totals_and_gauges() {
    let (folder, port, target) = (Folder::new(), free_port(), free_port());
    let mut process =
        serve(&format!("reporter=prometheus,prometheus.host=127.0.0.1,prometheus.port={target}")).start();
    let job = format!(
        "{{job_name: jvm, scrape_interval: 1s, static_configs: [{{targets: ['127.0.0.1:{target}']}}]}}"
    );
    folder.write("prometheus.yml", format!("scrape_configs: [{job}]"));
    let options = format!(
        "--config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address=127.0.0.1:{port}"
    );
    let _prometheus = listening(debian("prometheus").in_folder(&folder).args(options.split(' ')), port);
    three_calls(&mut process);

    let query = |expression: &str| -> Option<f64> {
        let server = format!("http://127.0.0.1:{port}");
        let output =
            debian("promtool").args(["query", "instant", "-o", "json", &server, expression]).output();
        serde_json::from_str::<Value>(&output.stdout).ok()?[0]["value"][1].as_str()?.parse().ok()
    };
    let records = process.records();
    let memory = records.first("CpuAndMemory");
    for (expression, expected) in [
        (
            r#"sandweft_method_calls_total{class_name="app.Serve",method_name="handle",team="pay day",tag="blue"}"#,
            3.0,
        ),
        (r#"sandweft_method_arguments_total{index="1",value="tea"}"#, 2.0),
        (&format!("sandweft_method_arguments_total{{value={AWKWARD:?}}}"), 1.0),
        ("sandweft_heap_max_bytes", memory["heapMemoryMax"].as_f64().unwrap()),
        ("count(sandweft_gc_time_seconds_total)", memory["gc"].as_array().unwrap().len() as f64),
        (&format!("sandweft_process_info{{process_uuid={}}}", memory["processUuid"]), 1.0),
        (r#"sandweft_samples_wall_total{thread_state="RUNNABLE"} > bool 0"#, 1.0),
    ] {
        process.wait_until(expression, |_| query(expression) == Some(expected));
    }
    let millis: f64 = records.durations(super::METHOD, "duration.sum").iter().sum();
    assert!((query("sandweft_method_time_seconds_total").unwrap() * 1000.0 / millis - 1.0).abs() < 1e-6);
    process.finish().success();
}

#[test]
fn the_endpoint_is_on_loopback_unless_told_otherwise() {
    let port = free_port();
    let mut process = serve(&format!("reporter=prometheus,prometheus.port={port}")).start();
    process.wait_for_stderr(&format!("http://127.0.0.1:{port}/metrics"));
    let sockets = fs::read_to_string(format!("/proc/{}/net/tcp", process.pid())).unwrap();
    assert!(sockets.contains(&format!("0100007F:{port:04X} 00000000:0000 0A")));
}
