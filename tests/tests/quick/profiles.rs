//! CPU, allocation and lock profiles of programs whose true figures are known, and GC pauses.

use sandweft_tests::{Java, Loading, Output, Process, Value, jdks, jdks_from};

const CPU: &str = "CpuSample";
const ALLOCATION: &str = "AllocationSample";
const LOCK: &str = "LockSample";

fn has_frame(record: &Value, frame: &str) -> bool {
    record["stacktrace"].as_array().unwrap().iter().any(|found| found == frame)
}

fn weight(records: &[Value], wanted: impl Fn(&Value) -> bool) -> f64 {
    records.iter().filter(|record| wanted(record)).map(|record| record["weight"].as_f64().unwrap()).sum()
}

/// Each part's share must be within three points of the one that the program printed, and the total within a tenth.
#[track_caller]
fn assert_split<const N: usize>(
    run: &Output,
    records: &[Value],
    parts: [&str; N],
    is_in: impl Fn(&Value, &str) -> bool,
) {
    let truth = parts.map(|part| run.result(part));
    let found = parts.map(|part| weight(records, |record| is_in(record, part)));
    let (true_total, total) = (truth.iter().sum::<f64>(), found.iter().sum::<f64>());
    let is_close = |index: usize| (truth[index] / true_total - found[index] / total).abs() <= 0.03;
    assert!(
        (0..N).all(is_close) && (total / true_total - 1.0).abs() <= 0.1,
        "{parts:?}: {found:?}, not {truth:?}"
    );
}

#[test]
fn cpu_time_is_split_truly_between_methods_and_thread_names() {
    for jdk in jdks() {
        let run = Java::new("profiled.CpuSplit").on(jdk).profile("cpuInterval=2").run();
        assert_eq!(run.stderr, "");
        let (records, parts) = (run.records().all(CPU), ["large", "medium", "small"]);
        assert_split(&run, &records, parts, |record, part| {
            has_frame(record, &format!("profiled.CpuSplit.{part}"))
        });
        for part in parts {
            let mut within =
                records.iter().filter(|record| has_frame(record, &format!("profiled.CpuSplit.{part}")));
            assert!(within.all(|record| record["threadName"] == format!("task {part}")), "{part}");
        }
        let burning = weight(&records, |record| has_frame(record, "profiled.Cpu.burn"));
        assert!(weight(&records, |record| has_frame(record, "profiled.CpuSplit.idle")) < 0.02 * burning);
        // A sampler that waits for safepoints never finds this method, which is inlined and has none.
        assert!(weight(&records, |record| record["stacktrace"][0] == "profiled.Cpu.mix") > 0.5 * burning);
        assert!(records.iter().all(|record| !record["threadName"].as_str().unwrap().starts_with("sandweft")));
    }
}

#[test]
fn allocated_bytes_are_split_truly_whatever_the_size_of_the_objects() {
    for jdk in jdks_from(11) {
        let program = Java::new("profiled.AllocationSplit").on(jdk).options(["-Xmx64m", "-XX:+UseSerialGC"]);
        let run = program.profile("allocInterval=32kb").run();
        let records = run.records().all(ALLOCATION);
        assert_split(&run, &records, ["tiny", "middling", "large", "huge"], |record, part| {
            let class = match part {
                "tiny" => "profiled.AllocationSplit$Point",
                "middling" => "byte[]",
                "large" => "int[]",
                _ => "long[]",
            };
            record["className"] == class && has_frame(record, &format!("profiled.AllocationSplit.{part}"))
        });
        let points = records.iter().filter(|record| record["className"] == "profiled.AllocationSplit$Point");
        let points: u64 = points.map(|record| record["count"].as_u64().unwrap()).sum();
        assert!((9_000_000..11_000_000).contains(&points), "{points}");
    }
}

#[test]
fn waits_are_split_truly_between_monitors_and_concurrent_locks() {
    for jdk in jdks() {
        let run = Java::new("profiled.LockSplit").on(jdk).profile("lockThreshold=1ms").run();
        let records = run.records().all(LOCK);
        assert_split(&run, &records, ["monitor", "reentrant", "readWrite"], |record, part| {
            let class = match part {
                "monitor" => "profiled.LockSplit",
                "reentrant" => "java.util.concurrent.locks.ReentrantLock$NonfairSync",
                _ => "java.util.concurrent.locks.ReentrantReadWriteLock$NonfairSync",
            };
            record["className"] == class && has_frame(record, &format!("profiled.LockSplit.{part}"))
        });
        for record in &records {
            assert!(
                !record.to_string().contains("CountDownLatch")
                    && !record.to_string().contains("SandweftHooks")
            );
        }
    }
}

#[test]
fn each_pause_is_recorded_and_the_jvms_own_work_shows_as_such() {
    for jdk in jdks() {
        for collector in ["-XX:+UseSerialGC", "-XX:+UseG1GC"] {
            let program = Java::new("profiled.Collections").on(jdk).options(["-Xmx256m", collector]);
            let records = program.loading(Loading::Jar).profile("cpuInterval=1").run().records();
            let mut pauses = records.all("GcPause");
            pauses.retain(|pause| pause["cause"] == "System.gc()");
            assert_eq!(pauses.len(), 5, "{collector}");
            for pause in &pauses {
                assert!((32e6..60e6).contains(&pause["heapUsedAfter"].as_f64().unwrap()), "{pause}");
                assert!(
                    pause["collector"].is_string() && pause["durationNanos"].as_u64() > Some(100_000),
                    "{pause}"
                );
            }
            let samples = records.all(CPU);
            let [gc, jit, native] = ["_jvm_.gc", "_jvm_.jit", "_native_.thread"]
                .map(|frame| weight(&samples, |record| has_frame(record, frame)));
            assert!(gc > 20e6 && jit > 0.0 && native < gc / 10.0, "{collector}: {gc} {jit} {native}");
        }
    }
}

#[test]
fn thousands_of_brief_threads_keep_their_counts_and_leave_no_timers() {
    for jdk in jdks() {
        let options = "cpuInterval=1,sampleInterval=1,lockThreshold=1us";
        let run = Java::new("profiled.Churn").on(jdk).profile(options).run();
        let counted = weight(&run.records().all(CPU), |record| record["threadName"] == "brief");
        assert!((0.7..1.2).contains(&(counted / run.result("nanos"))), "{counted}");
        assert!((1.0..40.0).contains(&run.result("timers")));
        assert_eq!(run.records().last("AgentStatus")["droppedSamples"], 0);
    }
}

#[test]
fn blocking_calls_are_not_cut_short() {
    for jdk in jdks() {
        let run = Java::new("app.Blocking").on(jdk).profile("cpuInterval=1,lockThreshold=1us").run();
        for call in ["accept", "select", "sleep"] {
            assert!(run.result(call) >= 298.0, "{call}");
        }
        assert!(!run.records().all(CPU).is_empty());
    }
}

#[test]
fn a_frame_of_an_unloaded_class_has_its_true_name_or_none() {
    for jdk in jdks() {
        let loaders = Java::new("app.Loaders").on(jdk).options(["-Xmx16m", "-XX:+UseSerialGC"]).arg("40");
        let run = loaders.profile("cpuInterval=1").run();
        assert_eq!(run.stdout, "collected=40\n");
        let mut in_plugin = 0;
        for record in run.records().all(CPU) {
            let frames: Vec<_> = record["stacktrace"]
                .as_array()
                .unwrap()
                .iter()
                .map(|frame| frame.as_str().unwrap())
                .collect();
            let Some(caller) =
                frames.iter().position(|&frame| frame == "app.Loaders.runOne").filter(|&at| at > 0)
            else {
                continue;
            };
            let callee = frames[caller - 1];
            assert!(
                ["java.", "app.Loaders$", "_unknown_."].iter().any(|start| callee.starts_with(start)),
                "{callee}"
            );
            in_plugin +=
                usize::from(callee == "app.Loaders$Plugin.applyAsLong" || callee.starts_with("_unknown_."));
        }
        assert!(in_plugin > 0);
    }
}

#[test]
fn frames_have_names_in_a_loader_of_thousands_of_classes() {
    for jdk in jdks() {
        let run = Java::new("large.Classes").on(jdk).arg("8000").profile("cpuInterval=1").run();
        assert_eq!(run.result("calls"), 16_000.0);
        let samples = run.records().all(CPU);
        let in_main = weight(&samples, |record| has_frame(record, "large.Classes.main"));
        assert!(weight(&samples, |record| record.to_string().contains("_unknown_")) < in_main / 10.0);
    }
}

#[test]
fn virtual_threads_are_sampled_in_every_way() {
    for jdk in jdks_from(21) {
        let options = "cpuInterval=1,allocInterval=16kb,lockThreshold=100us,sampleInterval=5";
        let workers =
            Java::new("virtual.Workers").on(jdk).option("-Djdk.virtualThreadScheduler.parallelism=2");
        let run = workers.arg("2000").profile(options).run();
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("finished=2000\n", ""));
        let at_work = |record: &Value| has_frame(record, "virtual.Workers.compute");
        assert!(weight(&run.records().all(CPU), at_work) > 100e6);
        for record in run.records().all(CPU).iter().filter(|record| at_work(record)) {
            let is_whole = has_frame(record, "virtual.Workers.work");
            assert!(
                is_whole
                    || record.to_string().contains("_trimmed_")
                    || record.to_string().contains("_unwalkable_"),
                "{record}"
            );
        }
        let at_work = |record: &Value| has_frame(record, "virtual.Workers.work");
        for kind in [ALLOCATION, LOCK] {
            assert!(
                weight(&run.records().all(kind), |record| at_work(record)
                    && record["threadName"] == "worker")
                    > 0.0,
                "{kind}"
            );
        }
    }
}

#[test]
fn a_changed_config_starts_and_stops_each_profile() {
    for jdk in jdks_from(11) {
        let steady = Java::new("profiled.Steady").on(jdk).file("agent.yaml", "tag: off\n");
        let mut process = steady.profile("configFile=agent.yaml,metricInterval=100").start();
        process.wait_for_line("ready");
        let on = "tag: on\ncpuInterval: 1\nallocInterval: 64kb\nlockThreshold: 1ms\n";
        process.folder().write("agent.yaml", on);
        for kind in [CPU, ALLOCATION, LOCK] {
            process.wait_until(kind, |process| {
                process.records().all(kind).iter().any(|record| has_frame(record, "profiled.Steady.work"))
            });
        }
        process.folder().write("agent.yaml", "tag: stopped\n");
        process.wait_until("reports after the stop", |process| {
            process.records().all("AgentStatus").iter().filter(|status| status["tag"] == "stopped").count()
                > 2
        });
        assert_eq!(std::fs::read_to_string(format!("/proc/{}/timers", process.pid())).unwrap(), "");
        let counts =
            |records: sandweft_tests::Records| [CPU, ALLOCATION, LOCK].map(|kind| records.all(kind).len());
        let at_stop = counts(process.records());
        assert_eq!(counts(process.finish().success().records()), at_stop);
    }
}

/// In JDK 25 the thread that runs `agentmain` is of a class of its own inside the JVM.
#[test]
fn cpu_samples_have_stacks_when_the_jar_is_attached() {
    for jdk in jdks() {
        let mut jvm = Java::new("profiled.Steady").on(jdk).ready();
        jvm.load_through_the_jdk(
            jdk,
            Loading::Jar,
            "reporter=file,outputDir=records,cpuInterval=1,metricInterval=100",
        );
        jvm.wait_until("a sample of the work", |jvm| {
            jvm.records().all(CPU).iter().any(|record| has_frame(record, "profiled.Steady.work"))
        });
        jvm.finish().success();
    }
}

#[test]
fn a_wait_that_began_unwatched_does_not_take_the_start_of_an_earlier_one() {
    let mut jvm = Java::new("profiled.Waits").profile("lockThreshold=1us").ready();
    let sample = |jvm: &Process, threshold: &str| {
        jvm.command(&["attach", &format!("reporter=file,outputDir=records,lockThreshold={threshold}")]).run();
    };
    sample(&jvm, "0");
    jvm.ask("end the wait whose start was seen");
    sample(&jvm, "1us");
    jvm.ask("end the wait whose start was not");
    let waits = jvm.finish().success().records().all(LOCK);
    let monitors = waits.iter().filter(|record| record["className"] == "java.lang.Object");
    let counts = monitors.filter(|record| record["threadName"] == "waiter").map(|record| &record["count"]);
    assert_eq!(counts.collect::<Vec<_>>(), [1]);
}
