//! What an agent adds to a program that only starts and exits, with one method timed and all records written.

use sandweft_tests::{Loading, Output};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::{async_profiler, exactly, flight_recorder, sandweft_and_jvm_profiler, workload};

const METHOD: &str = "workload.Hello.main";

pub fn run() {
    let program = workload("Hello");
    let options = format!("durationProfiling={METHOD}");
    let proof = |output: &Output| exactly(output.records().calls(METHOD), 1);
    let mut contenders = sandweft_and_jvm_profiler(&program, &options, proof);
    contenders.insert(
        1,
        Contender::new("Sandweft's jar", program.clone().loading(Loading::Jar).profile(&options), proof),
    );
    contenders.push(async_profiler(&program, &format!("trace={METHOD}"), METHOD, 1));
    contenders.push(flight_recorder(&program, METHOD, |_| 1));

    let figures = [
        Figure { title: "Start and exit", unit: "ms", read: |run| run.usage.elapsed.as_secs_f64() * 1e3 },
        Figure {
            title: "Peak memory",
            unit: "MiB",
            read: |run| run.usage.peak_bytes as f64 / f64::from(1 << 20),
        },
    ];
    compare(program, contenders, 15, &figures);
}
