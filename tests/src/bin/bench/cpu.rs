//! What CPU sampling costs a busy database.

use sandweft_tests::{Java, Output};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::{JDK, async_profiler};

const INTERVAL_MILLIS: u64 = 10;
const MEASURED: &str = "database.Queries.measure";
const LEAST_SAMPLES: u64 = 100;

pub fn run() {
    let program = Java::new("database.Queries").on(JDK).args(["1000", "1500"]);
    let proof = |output: &Output| {
        let mut records = output.records().all("CpuSample");
        records.retain(|record| {
            record["stacktrace"].as_array().is_some_and(|frames| frames.contains(&MEASURED.into()))
        });
        let samples: u64 = records.iter().filter_map(|record| record["count"].as_u64()).sum();
        assert!(samples >= LEAST_SAMPLES, "only {samples} samples");
        format!("{samples} samples")
    };
    let contenders = [
        Contender::new("Sandweft", program.clone().profile(&format!("cpuInterval={INTERVAL_MILLIS}")), proof),
        async_profiler(&program, &format!("event=cpu,interval={INTERVAL_MILLIS}ms"), MEASURED, LEAST_SAMPLES),
    ];
    let title = &format!("CPU sampling of H2 queries every {INTERVAL_MILLIS} ms");
    compare(
        program,
        contenders,
        7,
        &[Figure { title, unit: "µs of CPU a query", read: |run| run.output.result("cpu_us_per_round") }],
    );
}
