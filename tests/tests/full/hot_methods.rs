//! `timing=auto`: what stays exact when a method is timed on a sample.

use sandweft_tests::{Java, Records, jdks};

fn total(records: &Records, method: &str, metric: &str) -> f64 {
    records.durations(method, metric).iter().sum()
}

#[test]
fn a_hundred_million_calls_keep_their_count_and_their_one_stall() {
    for jdk in jdks() {
        let run = Java::new("app.Hot").on(jdk).arg("stall").profile("durationProfiling=app.Hot.tiny").run();
        let (records, method) = (run.records(), "app.Hot.tiny");
        assert_eq!((records.calls(method), records.errors(method)), (100_000_000, 1));
        assert!(total(&records, method, "duration.timed") < 50e6, "it never turned hot on JDK {}", jdk.0);
        let longest = records.durations(method, "duration.max").into_iter().fold(0.0, f64::max);
        assert!((49.0..1000.0).contains(&longest), "{longest}");
    }
}

#[test]
fn a_method_that_turns_slow_goes_back_to_full_timing() {
    let run = Java::new("app.Hot")
        .arg("slowing")
        .profile("durationProfiling=app.Hot.work,metricInterval=200")
        .run();
    let [counts, timed] =
        ["duration.count", "duration.timed"].map(|metric| run.records().durations("app.Hot.work", metric));
    assert!(counts.iter().zip(&timed).any(|(count, timed)| *timed < count / 10.0), "{counts:?} {timed:?}");
    assert_eq!(counts.last(), timed.last());
}

#[test]
fn periodic_and_two_speed_methods_give_their_true_sums() {
    for pattern in ["periodic", "two-speed"] {
        let run = Java::new("app.Hot").arg(pattern).profile("durationProfiling=app.Hot.work").run();
        let (records, method) = (run.records(), "app.Hot.work");
        assert_eq!(records.calls(method) as f64, run.result("calls"));
        assert!(total(&records, method, "duration.timed") < run.result("calls") / 2.0, "it never turned hot");
        let (sum, truth) = (total(&records, method, "duration.sum"), run.result("millis"));
        assert!((sum / truth - 1.0).abs() < 0.05, "{pattern}: {sum} ms of {truth}");
    }
}
