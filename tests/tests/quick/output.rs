//! The console and file reporters, in a real JVM.

use std::collections::BTreeSet;
use std::fs;

use sandweft_tests::{Folder, Java, Records, Value};

#[test]
fn reporters_answer_to_jvm_profilers_class_names_and_may_repeat() {
    let options = "reporter=com.uber.profiling.reporters.FileOutputReporter,outputDir=a/b/c,\
        reporter=com.uber.profiling.reporters.ConsoleOutputReporter";
    let run = Java::new("workload.Hello").agent(options).run();
    let line = run.folder.read("a/b/c/ProcessInfo.json");
    assert!(run.stdout.contains(&format!("ConsoleOutputReporter - ProcessInfo: {line}")));
}

#[test]
fn the_default_folder_is_named_in_the_log() {
    let temporary = Folder::new();
    let hello =
        Java::new("workload.Hello").option(format!("-Djava.io.tmpdir={}", temporary.path().display()));
    let run = hello.env("TMPDIR", temporary.path()).agent("reporter=file").run();

    let [made] = &temporary.list(".")[..] else { panic!("expected one new folder") };
    run.log_with(made);
    assert_eq!(Records::in_folder(&temporary, made).all("ProcessInfo").len(), 1);
}

#[test]
fn a_second_run_appends_in_utf8_whatever_the_jvms_charset() {
    let folder = Folder::new();
    let values = Java::new("app.Values").in_folder(&folder).option("-Dfile.encoding=US-ASCII");
    let values = values.profile("argumentProfiling=app.Values.primitives.4");
    values.clone().run();
    assert_eq!(values.run().records().arguments("app.Values.primitives"), crate::counts([("arg.4.é", 2)]));
}

#[test]
fn two_jvms_share_a_rolling_folder() {
    let folder = Folder::new();
    let options =
        "metricInterval=50,enableRolling=true,rollingSize=64kb,argumentProfiling=app.Serve.handle.1";
    let serve = Java::new("app.Serve").in_folder(&folder).profile(options);
    let mut processes = [serve.clone().start(), serve.start()];
    let read_all = || {
        let names = folder.list("records").into_iter().filter(|name| name.starts_with("MethodArgument"));
        names.flat_map(|name| fs::read_to_string(folder.join("records").join(name))).collect::<String>()
    };
    processes.iter_mut().for_each(|process| drop(process.wait_for_line("ready")));

    let (rounds, padding) = (40, "x".repeat(20_000));
    for round in 0..rounds {
        for (index, process) in processes.iter_mut().enumerate() {
            process.send_line(&format!("{index}-{round}-{padding}"));
        }
        processes[0].wait_until("both records", |_| {
            let text = if folder.join("records").exists() { read_all() } else { String::new() };
            (0..2).all(|index| text.contains(&format!("arg.1.{index}-{round}-")))
        });
    }
    for process in processes {
        assert_eq!(process.finish().success().stderr, "");
    }

    let text = read_all();
    let label =
        |line| serde_json::from_str::<Value>(line).unwrap()["metricName"].as_str().unwrap().replace('x', "");
    let kept: BTreeSet<_> = text.lines().map(label).collect();
    assert!(kept.len() < rounds, "the disk use is not bounded: {} records are left", kept.len());
    for recent in ["0-38", "1-38", "0-39", "1-39"] {
        assert!(kept.contains(&format!("arg.1.{recent}-")), "{kept:?}");
    }
}
