//! MethodDuration: exact counts and true times.

use sandweft_tests::{Java, jdks, jdks_from};

#[test]
fn times_are_true_and_calls_that_throw_count() {
    for jdk in jdks() {
        let run = Java::new("app.Timed")
            .on(jdk)
            .profile("durationProfiling=app.Timed.*,metricInterval=600000")
            .run();
        let records = run.records();
        let outcomes =
            [("quick", 1000, 0), ("fail", 10, 7), ("passOn", 10, 7), ("catchOwn", 1, 0), ("recurse", 10, 0)];
        for (method, calls, errors) in outcomes {
            let method = format!("app.Timed.{method}");
            assert_eq!((records.calls(&method), records.errors(&method)), (calls, errors), "{method}");
        }

        // The first report can fall inside the run and cut it in two.
        let quick = records.durations("app.Timed.quick", "duration.p50");
        assert!(quick.iter().any(|millis| (1e-6..0.5).contains(millis)), "{quick:?}");
        let naps = |metric| records.durations("app.Timed.nap", metric);
        let [min, p50, p90, p99, max] =
            ["duration.min", "duration.p50", "duration.p90", "duration.p99", "duration.max"]
                .map(|metric| naps(metric).pop().unwrap());
        assert!([1.9, min, p50, p90, p99, max].is_sorted(), "{min} {p50} {p90} {p99} {max}");
        assert!(max >= 199.0 && p99 >= 0.9 * max);
        let sum: f64 = naps("duration.sum").iter().sum();
        assert!((237.0..run.result("napped_ms") * 1.01).contains(&sum), "{sum}");
    }
}

#[test]
fn an_interval_holds_its_own_calls_in_jvm_profilers_order() {
    let mut process =
        Java::new("app.Serve").profile("metricInterval=50,durationProfiling=app.Serve.handle").start();
    for calls in 1..=2 {
        process.send_line("tea");
        process
            .wait_until("the call's report", |process| process.records().calls("app.Serve.handle") == calls);
    }
    let records = process.finish().success().records();

    assert_eq!(records.durations("app.Serve.handle", "duration.count"), [1.0, 1.0]);
    let batch = &records.all("MethodDuration")[..9];
    let names: Vec<_> =
        batch.iter().map(|record| &record["metricName"].as_str().unwrap()["duration.".len()..]).collect();
    assert_eq!(names, ["count", "sum", "min", "max", "errors", "timed", "p50", "p90", "p99"]);
    assert!(batch.iter().all(|record| record["epochMillis"] == batch[0]["epochMillis"]));
}

fn assert_exact_counts(java: Java, [waves, threads, calls]: [u64; 3], options: &str) {
    let rules = "metricInterval=50,durationProfiling=app.Waves.work,argumentProfiling=app.Waves.work.1";
    let run = java
        .args([waves, threads, calls].map(|count| count.to_string()))
        .profile(&format!("{rules},{options}"))
        .run();
    let (records, total) = (run.records(), waves * threads * calls);
    assert_eq!(records.calls("app.Waves.work"), total);
    assert_eq!(
        records.arguments("app.Waves.work"),
        crate::counts([("arg.1.0", total / 2), ("arg.1.1", total / 2)])
    );
    let [least, most] =
        ["duration.min", "duration.max"].map(|metric| records.durations("app.Waves.work", metric));
    assert!(
        least.iter().zip(&most).all(|(&min, &max)| [0.0, min, max, 120e3].is_sorted()),
        "{least:?} {most:?}"
    );
}

#[test]
fn counts_are_exact_while_busy_threads_race_the_reports() {
    for jdk in jdks() {
        assert_exact_counts(Java::new("app.Waves").on(jdk), [1, 8, 500_000], "timing=exact");
    }
}

#[test]
fn thousands_of_short_threads_keep_their_counts_at_the_fastest_sampling() {
    for jdk in jdks() {
        assert_exact_counts(Java::new("app.Waves").on(jdk), [200, 10, 10], "sampleInterval=1");
    }
}

#[test]
fn the_buffers_of_ended_threads_are_freed() {
    let peak_bytes = |waves: &str| {
        let waves = Java::new("app.Waves").options(["-Xmx8m", "-Xint"]).args([waves, "10", "2"]);
        let run = waves.profile("durationProfiling=app.Waves.work,argumentProfiling=app.Waves.work.1").run();
        run.records().last("CpuAndMemory")["vmHWM"].as_i64().unwrap()
    };
    let growth = peak_bytes("1000") - peak_bytes("100");
    assert!(growth < 12 << 20, "9,000 more threads took {growth} more bytes");
}

#[test]
fn virtual_threads_that_change_carriers_are_counted_and_timed() {
    let options =
        "durationProfiling=virtual.Sleepers.*,argumentProfiling=virtual.Sleepers.outer.1,sampleInterval=10";
    for jdk in jdks_from(21) {
        let sleepers =
            Java::new("virtual.Sleepers").on(jdk).option("-Djdk.virtualThreadScheduler.parallelism=2");
        let records = sleepers.profile(options).run().records();
        for (method, calls, millis) in
            [("virtual.Sleepers.outer", 10_000, 9.9), ("virtual.Sleepers.inner", 20_000, 4.9)]
        {
            assert_eq!(records.calls(method), calls);
            assert!(records.durations(method, "duration.min").iter().all(|&min| min >= millis));
        }
        assert_eq!(
            records.arguments("virtual.Sleepers.outer"),
            crate::counts([("arg.1.0", 5000), ("arg.1.1", 5000)])
        );
    }
}
