//! `sandweft profiler`, on a JVM that was started without the agent and on one that has it.

use std::fs;

use sandweft_tests::{Java, Process, Signal, cli, jdks, wait_until};

const WORK: &str = "profiled.Steady.work";

fn ready(program: Java) -> Process {
    let mut process = program.start();
    process.wait_for_line("ready");
    process
}

#[test]
fn each_kind_is_taken_after_an_attach_and_nothing_is_left_running() {
    for jdk in jdks() {
        let process = ready(Java::new("profiled.Steady").on(jdk));
        let pid = process.pid().to_string();
        let kinds = [
            ("cpu", "1", "profiled.Cpu.burn"),
            ("wall", "5", "java.lang.Thread.sleep"),
            ("lock", "100us", "profiled.Steady.work;java.lang.Class "),
            ("alloc", "16kb", "profiled.Steady.work;byte[] "),
        ];
        for (kind, interval, stack) in kinds {
            let profile = || cli(["profiler", &pid, "-d", "0.3", "--kind", kind, "-i", interval]).output();
            if (jdk.0, kind) == (8, "alloc") {
                let run = profile();
                assert!(!run.status.success() && run.stderr.contains("JDK 11"));
            } else {
                wait_until(stack, || profile().success().stdout.contains(stack));
            }
        }
        assert_eq!(fs::read_to_string(format!("/proc/{pid}/timers")).unwrap(), "");
        process.finish().success();
    }
}

#[test]
fn ctrl_c_still_writes_the_file_and_reporters_get_nothing_of_it() {
    let mut process = ready(Java::new("profiled.Steady").profile("sampleInterval=10,metricInterval=100"));
    let pid = process.pid().to_string();
    let mut profiler = cli(["profiler", &pid, "-d", "1h", "-i", "1", "-o", "flame.html"]).start();
    profiler.wait_for_stderr("sampling");
    let reports = process.records().all("AgentStatus").len();
    process.wait_until("time to pass", |process| process.records().all("AgentStatus").len() > reports + 5);
    let run = profiler.stop(Signal::INT).success();
    assert!(run.folder.read("flame.html").contains(WORK));

    let records = process.finish().success().records();
    assert!(records.all("CpuSample").is_empty() && records.all("GcPause").is_empty());
    assert!(records.samples(|record| record.to_string().contains(WORK)) > 0);
}

#[test]
fn mistakes_are_named_before_the_wait_and_spare_the_old_file() {
    let process = ready(Java::new("profiled.Steady"));
    let pid = process.pid().to_string();
    process.folder().write("old.folded", "kept");
    for (arguments, named) in [
        (["-i", "soon", "-o", "old.folded"], "not a duration"),
        (["-i", "0", "-o", "old.folded"], "above 0"),
        (["-i", "10", "-o", "missing/new.folded"], "cannot write missing/new.folded"),
    ] {
        let run = cli(["profiler", &pid, "-d", "1h"]).args(arguments).in_folder(process.folder()).output();
        assert!(!run.status.success() && run.stderr.contains(named), "{}", run.stderr);
    }
    assert_eq!(process.folder().read("old.folded"), "kept");
}
