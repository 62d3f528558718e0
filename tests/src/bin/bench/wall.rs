//! What wall-clock sampling costs a server at rest.

use sandweft_tests::Output;

use crate::compare::{Figure, compare};
use crate::contenders::{async_profiler, sandweft_and_jvm_profiler, workload};

const THREADS: u64 = 500;
const SECONDS: u64 = 5;
const INTERVAL_MILLIS: u64 = 50;
/// Those due while the workload measures. It is sampled for longer, which leaves room for late ticks.
const SAMPLES: u64 = THREADS * SECONDS * 1000 / INTERVAL_MILLIS;

pub fn run() {
    let program = workload("Crowd").args([THREADS, 100, SECONDS].map(|number| number.to_string()));
    let proof = |output: &Output| {
        let samples = output
            .records()
            .samples(|record| record["threadName"].as_str().is_some_and(|name| name.starts_with("crowd-")));
        assert!(samples >= SAMPLES, "only {samples} samples");
        format!("{samples} samples")
    };
    let mut contenders =
        sandweft_and_jvm_profiler(&program, &format!("sampleInterval={INTERVAL_MILLIS}"), proof);
    contenders.push(async_profiler(
        &program,
        &format!("wall={INTERVAL_MILLIS}ms"),
        "workload.Crowd.descend",
        SAMPLES,
    ));

    let title = &format!("Wall sampling of {THREADS} parked threads every {INTERVAL_MILLIS} ms");
    compare(
        program,
        contenders,
        3,
        &[Figure { title, unit: "ms of CPU a second", read: |run| run.output.result("cpu_ms_per_s") }],
    );
}
