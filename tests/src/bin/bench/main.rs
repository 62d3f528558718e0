//! What Sandweft costs, beside its peers. `make bench ONLY=NAME` runs the scenarios whose names contain NAME.
//!
//! `JVM_PROFILER_JAR` adds jvm-profiler. `ROUNDS` replaces each scenario's number of rounds.

mod calls;
mod commands;
mod compare;
mod contenders;
mod cpu;
mod diagnosis;
mod growth;
mod idle;
mod large;
mod probes;
mod relay;
mod report;
mod reporters;
mod service;
mod start;
mod wall;
mod weaving;

use std::env;
use std::process::ExitCode;

const SCENARIOS: &[(&str, fn())] = &[
    ("timed-call", calls::timed),
    ("hot-call", calls::hot),
    ("argument", calls::argument),
    ("cpu-sampling", cpu::run),
    ("wall-sampling", wall::run),
    ("start-and-memory", start::run),
    ("weaving", weaving::run),
    ("idle-virtual-threads", idle::run),
    ("large-threads", large::threads),
    ("large-classes", large::classes),
    ("large-stacks", large::stacks),
    ("large-virtual", large::virtual_threads),
    ("large-arguments", large::arguments),
    ("large-probes", large::probes),
    ("large-commands", commands::run),
    ("large-output", large::reporters),
    ("probe-call", probes::call),
    ("probe-jdbc", probes::jdbc),
    ("service", service::run),
    ("probe-tenants", probes::tenants),
    ("attach", diagnosis::attach),
    ("watch-condition", diagnosis::false_condition),
    ("file-reporter", reporters::file),
    ("kafka-reporter", reporters::kafka),
    ("html-report", report::run),
    // Last, since its agents keep dialling until this process ends.
    ("relay", relay::run),
];

fn main() -> ExitCode {
    let wanted: Vec<_> = env::args().skip(1).collect();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|part| name.contains(part));
    let chosen: Vec<_> = SCENARIOS.iter().filter(|(name, _)| is_wanted(name)).collect();
    if chosen.is_empty() {
        let names: Vec<_> = SCENARIOS.iter().map(|(name, _)| *name).collect();
        eprintln!("No scenario matches {wanted:?}. There are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }

    println!(
        "JDK {}. Medians of interleaved runs; the ratio is a row's added cost over Sandweft's.",
        contenders::JDK.0
    );
    if contenders::jvm_profiler_jar().is_none() {
        println!("Set JVM_PROFILER_JAR to add jvm-profiler.");
    }
    chosen.iter().for_each(|(_, run)| run());
    ExitCode::SUCCESS
}
