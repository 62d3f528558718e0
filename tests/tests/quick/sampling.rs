//! Wall-clock sampling.

use sandweft_tests::{Java, Process, Records, Value, jdks};

fn frames(record: &Value) -> Vec<&str> {
    record["stacktrace"].as_array().unwrap().iter().map(|frame| frame.as_str().unwrap()).collect()
}

fn samples(records: &Records, thread: &str, state: &str, frame: &str) -> u64 {
    records.samples(|record| {
        record["threadName"] == thread && record["threadState"] == state && frames(record).contains(&frame)
    })
}

fn wait_for_samples(process: &mut Process, thread: &str, state: &str, frame: &str) {
    process.wait_until(&format!("samples of {thread}"), |process| {
        samples(&process.records(), thread, state, frame) >= 5
    });
}

#[test]
fn each_thread_shows_with_its_name_state_and_stack() {
    for jdk in jdks() {
        let mut process =
            Java::new("app.States").on(jdk).profile("sampleInterval=10,metricInterval=100").start();
        process.wait_for_line("ready");
        wait_for_samples(&mut process, "spinner", "RUNNABLE", "app.States.spin");
        wait_for_samples(&mut process, "sleeper", "TIMED_WAITING", "app.States.sleep");
        wait_for_samples(&mut process, "parker", "WAITING", "app.States.park");
        wait_for_samples(&mut process, "blocked", "BLOCKED", "app.States.block");
        wait_for_samples(&mut process, "mover", "WAITING", "app.States.move");
        // An idle thread's stack is reused, so this shows that one which has run is walked again.
        process.send_line("");
        wait_for_samples(&mut process, "moved", "TIMED_WAITING", "app.States.sleep");
        let all = process.finish().success().records().all("Stacktrace");

        let deep = frames(all.iter().rfind(|record| record["threadName"] == "parker").unwrap());
        assert!(deep[0].ends_with("Unsafe.park"), "{}", deep[0]);
        assert_eq!(deep.iter().filter(|frame| **frame == "app.States.park").count(), 2001);
        assert_eq!(deep.last(), Some(&"java.lang.Thread.run"));

        // Idle threads miss no tick: in an interval in which neither moved, both have the same count.
        let end = &all.iter().find(|record| record["threadName"] == "moved").unwrap()["endEpoch"];
        let count = |thread: &str| {
            let record =
                all.iter().find(|record| record["threadName"] == thread && record["endEpoch"] == *end);
            record.unwrap()["count"].as_i64().unwrap()
        };
        assert!((count("sleeper") - count("blocked")).abs() <= 1);

        for record in &all {
            assert!(
                !record.to_string().to_lowercase().contains("sandweft"),
                "we sampled ourselves: {record}"
            );
            assert!(record["startEpoch"].as_u64().unwrap() <= record["endEpoch"].as_u64().unwrap());
        }
    }
}

#[test]
fn blocking_calls_are_sampled_and_never_cut_short() {
    for jdk in jdks() {
        let run = Java::new("app.Blocking").on(jdk).profile("sampleInterval=1").run();
        for call in ["accept", "select", "sleep"] {
            assert!(run.result(call) >= 298.0, "{call}");
        }
        let in_accept = samples(&run.records(), "main", "RUNNABLE", "java.net.ServerSocket.accept");
        assert!((10.0..run.result("accept") * 1.5).contains(&(in_accept as f64)), "{in_accept} samples");
    }
}
