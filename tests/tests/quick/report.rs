//! `sandweft report`: its input and its findings. The page itself is tested in a browser, in `full`.

use sandweft_tests::report::{Load, MIB, MadeUpJvm, Report};
use sandweft_tests::{Cmd, Folder, Java, Records, cli, json};

#[test]
fn a_run_ends_with_its_report_which_the_console_log_gives_too() {
    let options =
        ["durationProfiling=demo.Shop.*", "argumentProfiling=demo.Shop.findPrice.1", "reporter=console"];
    let run = cli(["run"]).args(options.iter().flat_map(|option| ["--set", option])).arg("--");
    let run = run.args(Java::new("demo.Shop").command_line()).run();
    assert!(run.stderr.ends_with("The report is sandweft-out/report.html\n"), "{}", run.stderr);
    let report = Report::read(&run.folder.join("sandweft-out/report.html"));
    assert_eq!(report.data["title"], "demo.Shop");
    report.assert_finds(&[
        "`Shop.checkout` took",
        "in 300 calls",
        "waiting in `Shop.findPrice`",
        "`Shop.recommend`",
    ]);
    let records = Records::in_folder(&run.folder, "sandweft-out");
    let teas = records.arguments("demo.Shop.findPrice")["arg.1.tea"] as f64;
    assert_eq!(report.data["run"]["arguments"][0]["values"][0], json!(["tea", teas]));

    run.folder.write("app.log", &run.stdout);
    Cmd::new("gzip").arg("app.log").in_folder(&run.folder).run();
    assert_eq!(Report::of(&run.folder, &["app.log.gz"]).findings(), report.findings());
}

#[test]
fn heaps_get_the_verdict_that_they_earn() {
    let judged = |load| {
        let folder = Folder::new();
        MadeUpJvm::new(folder.join("out"), "1@a")
            .write("ProcessInfo", 0, json!({"cmdline": "", "xmxBytes": 1024 * MIB}))
            .run(load);
        Report::of(&folder, &["out"])
    };
    judged(Load::CALM).assert_finds(&[
        "fine: Garbage collection costs 1.0% of the time. 60 collections stopped the application for 600 ms",
        "fine: The heap fits the work",
        "fine: Nothing was dropped",
    ]);
    judged(Load { live_bytes: 100 * MIB, ..Load::CALM })
        .assert_finds(&["advice: The heap is larger than this run needed", "`-Xmx320m`"]);
    judged(Load { live_bytes: 800 * MIB, gc_millis: 300, finishes: false, ..Load::CALM }).assert_finds(&[
        "problem: Garbage collection costs 30%",
        "problem: The heap is too small",
        "`-Xmx2560m`",
        "The JVM wrote no last record",
    ]);
}

#[test]
fn a_fleets_straggler_and_its_killed_executor_are_named() {
    let folder = Folder::new();
    let jvm = |app, executor| MadeUpJvm::in_spark(folder.join("out"), app, executor);
    jvm("other", Some(1)).run(Load { gc_millis: 900, ..Load::CALM });
    jvm("job", None)
        .write("ProcessInfo", 0, json!({"appId": null, "cmdline": "", "memoryLimitBytes": 4096 * MIB}))
        .run(Load::CALM);
    jvm("job", Some(2)).run(Load::CALM);
    jvm("job", Some(10))
        .write("ProcessInfo", 0, json!({"cmdline": "", "memoryLimitBytes": 1408 * MIB}))
        .run(Load { seconds: 20, resident_bytes: 1400 * MIB, finishes: false, ..Load::CALM });
    // Stage 0 is slow only in each executor's first task.
    for (id, (executor, stage, millis)) in
        [(2, 0, 4000), (10, 0, 3900), (2, 0, 100), (10, 0, 100), (10, 1, 1000), (2, 1, 9000), (10, 1, 1100)]
            .into_iter()
            .enumerate()
    {
        let thread = format!("Executor task launch worker for task {id}.0 in stage {stage}.0 (TID {id})");
        let pool = "java.util.concurrent.ThreadPoolExecutor.getTask;jdk.internal.misc.Unsafe.park";
        jvm("job", Some(executor))
            .sample("CpuSample", &thread, "job.Rows.hash", millis, json!({}))
            .sample("Stacktrace", &thread, "job.Rows.hash", millis, json!({"threadState": "RUNNABLE"}))
            .sample("Stacktrace", &thread, pool, 20_000 * id as u64, json!({"threadState": "TIMED_WAITING"}));
    }

    let report = Report::of(&folder, &["out", "--app", "job"]);
    report.assert_finds(&[
        "problem: Executor 10 was killed",
        "executor 10 had reached 99% of its limit",
        "`spark.executor.memoryOverhead=512m`",
        "Stage 1 waited for a straggler: task 5 on executor 2. It ran for 9.00 s, while most of the stage's other \
         tasks took 1.10 s or less. It also used more CPU than they did, which points to skewed data.\n",
        "Stage 1 used 58% of the tasks' CPU time",
        "Garbage collection costs 1.0%",
    ]);
    let jvms = report.data["run"]["jvms"].as_array().unwrap();
    assert_eq!(
        jvms.iter().map(|jvm| &jvm["label"]).collect::<Vec<_>>(),
        ["driver", "executor 2", "executor 10"]
    );
    assert_eq!(jvms[0]["memoryLimit"], (4096 * MIB) as f64, "a driver's first record has no appId");
    let wrong = cli(["report", "out", "--app", "jbo"]).in_folder(&folder).output();
    assert!(wrong.stderr.contains("no application is called jbo; there are job, other"), "{wrong:?}");
}

#[test]
fn a_baseline_shows_what_changed() {
    let folder = Folder::new();
    for (name, cpu_millis, parsing, lambda) in [("old", 500, 1000, "1/0x01"), ("new", 750, 6000, "9/0x7f")] {
        let jvm = MadeUpJvm::new(folder.join(name), "1@a");
        jvm.run(Load { cpu_millis, ..Load::CALM })
            .sample(
                "CpuSample",
                "main",
                &format!("a.Main.main;a.Json$$Lambda${lambda}.parse"),
                parsing,
                json!({}),
            )
            .sample("CpuSample", "main", "a.Main.main;a.Db.query", 4000, json!({}));
        for (metric, value) in [("duration.count", 100), ("duration.sum", parsing)] {
            let timing = json!({"className": "a.Json", "methodName": "read", "metricName": metric, "metricValue": value});
            jvm.write("MethodDuration", 1, timing);
        }
    }
    Report::of(&folder, &["new", "--baseline", "old"]).assert_finds(&[
        "advice: CPU time rose 50%. It went from 30.0 s to 45.0 s.",
        "`Json$$Lambda.parse` grew from 20% to 60% of CPU time",
        "The mean time of `Json.read` rose to 6.0 times",
    ]);
}

#[test]
fn jvm_profilers_records_are_read_and_a_torn_line_is_counted() {
    let folder = Folder::new();
    let common = r#""appId":null,"name":"7@vm","host":"vm","processUuid":"u""#;
    let usage = |epoch, paused| {
        let pool = |name, used| {
            format!(r#"{{"name":"{name}","type":"Heap memory","usageUsed":{used},"peakUsageUsed":{used}}}"#)
        };
        format!(
            r#"{{{common},"epochMillis":{epoch},"heapMemoryMax":4.294967296E9,"heapMemoryTotalUsed":9.0E8,"processCpuLoad":"NaN","processCpuTime":null,"gc":[{{"name":"PS Scavenge","collectionCount":{paused},"collectionTime":{paused}}}],"memoryPools":[{},{}]}}"#,
            pool("PS Eden Space", 700 * MIB),
            pool("PS Old Gen", 100 * MIB),
        )
    };
    folder.write("out/CpuAndMemory.json", format!("{}\n{}\n", usage(1000, 0), usage(11_000, 200)));
    let sample = |frame, count| {
        format!(
            r#"{{{common},"stacktrace":["{frame}","a.B.main"],"count":{count},"threadState":"RUNNABLE","threadName":"main"}}"#
        )
    };
    let lines =
        [sample("a.B.hot", 300), sample("a.B.cold", 100), sample("sun.nio.ch.EPoll.wait", 5000)].join("\n");
    folder.write("out/Stacktrace.json", format!("{lines}\n{}", &lines[..70]));
    Report::of(&folder, &["out"]).assert_finds(&[
        "75% of running time goes to `B.hot`",
        "Garbage collection costs 2.0%",
        "No collection left more than 100 MiB of 4.00 GiB",
        "skipped 1 line: out/Stacktrace.json:4, which is cut short",
    ]);
}

#[test]
fn mistakes_are_named_and_nothing_is_overwritten() {
    let folder = Folder::new();
    MadeUpJvm::new(folder.join("out"), "1@a").run(Load::CALM);
    folder.write("notes.txt", "hello\n");
    let before = folder.read("out/GcPause.json");
    for (args, message) in [
        (&["missing"][..], "cannot read missing"),
        (&["notes.txt"], "notes.txt: no records"),
        (&["out", "--baseline", "notes.txt"], "baseline notes.txt: no records"),
        (&["out", "-o", "out"], "is a folder"),
        (&["out", "-o", "a/b.html"], "there is no folder a"),
        (&["out", "-o", "out/GcPause.json"], "is part of the input"),
        (&["-", "--app", "a"], "save it to a file"),
    ] {
        let output = cli(["report"]).args(args).in_folder(&folder).output();
        assert!(output.status.code() == Some(1) && output.stderr.contains(message), "{output:?}");
    }
    assert_eq!(
        (folder.list("."), folder.read("out/GcPause.json")),
        (vec!["notes.txt".into(), "out".into()], before)
    );
}
