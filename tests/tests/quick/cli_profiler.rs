//! `sandweft profiler`, on a JVM that was started without the agent and on one that has it.

use std::fs;
use std::time::Duration;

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
    // `timeout` sends it twice.
    profiler.signal(Signal::INT);
    std::thread::sleep(Duration::from_millis(2));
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
        (["-i", "10", "-o", "html"], "-o names the file"),
        (["-i", "10", "-o", "missing/new.folded"], "cannot write missing/new.folded"),
    ] {
        let run = cli(["profiler", &pid, "-d", "1h"]).args(arguments).in_folder(process.folder()).output();
        assert!(!run.status.success() && run.stderr.contains(named), "{}", run.stderr);
    }
    assert_eq!(process.folder().read("old.folded"), "kept");
    process.command(&["profiler", "-d", "0"]).output().refused("write seconds");
}

#[test]
fn sigterm_writes_the_file_first() {
    let process = ready(Java::new("profiled.Steady"));
    let mut profiler = process.command(&["profiler", "-d", "1h", "-o", "ended.folded"]).start();
    profiler.wait_for_stderr("sampling");
    profiler.stop(Signal::TERM).refused("wrote ended.folded");
}

#[test]
fn a_started_profile_waits_in_the_jvm_for_stop() {
    let mut process = ready(Java::new("profiled.Steady"));
    let profiler =
        |process: &Process, words: &str| process.command(&["profiler"]).args(words.split(' ')).output();
    profiler(&process, "stop").refused("no profile has been started");
    process.wait_until("a profile with the work in it", |process| {
        profiler(process, "start -e wall -i 1 -t").success();
        profiler(process, "start").refused("is running");
        assert!(profiler(process, "status").success().stderr.contains("the wall profile is running"));
        profiler(process, "stop -I *.Steady.work -X *.sleep* -f out").success();
        !process.folder().read("out").is_empty()
    });
    let stacks = process.folder().read("out");
    assert!(
        stacks.lines().all(|line| line.starts_with('[') && line.contains(WORK) && !line.contains("sleep"))
    );

    // One that has run its time is kept.
    profiler(&process, "start -k wall -d 0.5").success();
    process.wait_for_jobs(0);
    assert!(profiler(&process, "stop").success().stdout.contains(WORK));
    assert!(profiler(&process, "status").success().stderr.contains("no profile"));
}
