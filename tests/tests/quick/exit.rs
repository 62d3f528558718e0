//! However the JVM ends, the last interval arrives and the exit code is the application's.

use std::os::unix::process::ExitStatusExt;

use sandweft_tests::{Cmd, Java, Jdk, Loading, Output, Process, Signal, jdks};

fn serve_one(java: Java, request: &str) -> Process {
    let mut process = java.profile("durationProfiling=app.Serve.handle").start();
    process.send_line(request);
    process.wait_for_line(request);
    process
}

#[track_caller]
fn assert_flushed(run: &Output, code: i32) {
    assert_eq!(run.status.code(), Some(code));
    assert_eq!(run.records().calls("app.Serve.handle"), 1);
    assert_eq!(run.records().last("AgentStatus")["final"], true);
    assert!(run.logs().is_empty());
}

#[test]
fn by_return_exit_halt_or_exception() {
    for jdk in jdks() {
        for (request, code) in [("return", 0), ("exit", 3), ("halt", 4), ("throw", 1)] {
            assert_flushed(&serve_one(Java::new("app.Serve").on(jdk), request).finish(), code);
        }
    }
}

#[test]
fn by_sigterm() {
    for jdk in jdks() {
        for loading in Loading::BOTH {
            let process = serve_one(Java::new("app.Serve").on(jdk).loading(loading), "tea");
            assert_flushed(&process.stop(Signal::TERM), 143);
        }
    }
}

#[test]
fn under_the_concurrent_collectors() {
    for collector in ["-XX:+UseZGC", "-XX:+UseShenandoahGC"] {
        let serve = Java::new("app.Serve").on(Jdk::default().max(Jdk(17))).options([collector, "-Xmx64m"]);
        assert_flushed(&serve_one(serve, "exit").finish(), 3);
    }
}

#[test]
fn with_the_heap_full() {
    for jdk in jdks() {
        let run = Java::new("app.Hoard")
            .on(jdk)
            .option("-Xmx16m")
            .profile("durationProfiling=app.Hoard.fill")
            .output();
        assert_eq!(run.status.code(), Some(1));
        assert_eq!(run.records().errors("app.Hoard.fill"), 1);
        assert_eq!(run.records().last("AgentStatus")["final"], true);
    }
}

#[test]
fn a_killed_process_can_be_told_from_a_finished_one() {
    let mut process = Java::new("app.Serve").profile("metricInterval=50").start();
    process.wait_until("a status", |process| !process.records().all("AgentStatus").is_empty());
    let run = process.stop(Signal::KILL);
    assert_eq!(run.status.signal(), Some(9));
    assert_eq!(run.records().last("AgentStatus")["final"], false);
}

#[test]
fn a_last_report_that_misses_the_deadline_is_not_lost_in_silence() {
    let flood = Java::new("app.Flood").args(["100000", "0"]);
    let run = flood.profile("argumentProfiling=app.Flood.take.1,shutdownTimeout=1ms").run();
    assert!(run.logs().iter().any(|line| line.contains("lost")));
}

#[test]
fn a_full_stderr_that_nobody_reads_holds_up_neither_the_records_nor_the_exit() {
    let hello = Java::new("workload.Hello").profile("durationProfiling=no.Such.method");
    let script = r#"mkfifo pipe && exec 3<> pipe
        dd if=/dev/zero of=pipe bs=4096 oflag=nonblock
        exec "$@" 2> pipe"#;
    let run = Cmd::new("sh").args(["-c", script, "sh"]).args(hello.command_line()).run();
    assert_eq!(run.stdout, "hello\n");
    assert_eq!(run.records().last("AgentStatus")["final"], true);
}
