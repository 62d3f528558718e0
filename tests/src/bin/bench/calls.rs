//! What a hook adds to one call of a tiny method.

use sandweft_tests::{Java, Output};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::{async_profiler, exactly, flight_recorder, sandweft_and_jvm_profiler, workload};

const METHOD: &str = "workload.CallCost.target";

fn calls(output: &Output) -> u64 {
    output.result("calls") as u64
}

fn with_one_and_two_threads(title: &str, contenders: impl Fn(&Java) -> Vec<Contender>) {
    for (threads, label) in [("1", "1 thread"), ("2", "2 threads")] {
        let program = workload("CallCost").arg(threads);
        let figure = Figure {
            title: &format!("{title}, {label}"),
            unit: "ns",
            read: |run| run.output.result("ns_per_call"),
        };
        compare(program.clone(), contenders(&program), 3, &[figure]);
    }
}

pub fn timed() {
    time_with("Timed call, timing=exact", "exact");
}

pub fn hot() {
    time_with("Hot method, default timing", "auto");
}

fn time_with(title: &str, timing: &str) {
    with_one_and_two_threads(title, |program| {
        let proof = |output: &Output| exactly(output.records().calls(METHOD), calls(output));
        let mut contenders =
            sandweft_and_jvm_profiler(program, &format!("durationProfiling={METHOD},timing={timing}"), proof);
        // Its cheapest use: it times every call, and records only those that something held up.
        contenders.push(async_profiler(program, &format!("trace={METHOD}:5us"), METHOD, 1));
        contenders.push(flight_recorder(program, METHOD, calls));
        contenders
    });
}

pub fn argument() {
    with_one_and_two_threads("Argument counted", |program| {
        let proof =
            |output: &Output| exactly(output.records().arguments(METHOD).values().sum(), calls(output));
        sandweft_and_jvm_profiler(program, &format!("argumentProfiling={METHOD}.1"), proof)
    });
}
