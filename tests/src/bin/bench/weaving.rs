//! What weaving every method adds to loading and linking a library.

use sandweft_tests::{Output, tools};

use crate::compare::{Figure, compare};
use crate::contenders::{async_profiler, exactly, sandweft_and_jvm_profiler, workload};

/// Called once everything is linked, as a sign that the library was woven.
const METHOD: &str = "com.google.common.base.Ticker.systemTicker";

pub fn run() {
    let call = format!("-Dcall={}", METHOD.replace(".system", "#system"));
    let program = workload("LinkAll").option(call).args(tools::jars("guava"));
    let proof = |output: &Output| {
        exactly(output.records().calls(METHOD), 1);
        format!("{} classes linked, {} rejected", output.result("linked"), output.result("rejected"))
    };
    // async-profiler's `*` takes in constructors; ours must be named.
    let rules = "durationProfiling=com.google.*,durationProfiling=com.google.<init>";
    let mut contenders = sandweft_and_jvm_profiler(&program, rules, proof);
    contenders.push(async_profiler(&program, "trace=com.google.*.*", METHOD, 1));
    compare(
        program,
        contenders,
        7,
        &[Figure { title: "Weaving all of Guava", unit: "ms", read: |run| run.output.result("ms") }],
    );
}
