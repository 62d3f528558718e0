//! `sandweft fold`.

use sandweft_tests::{Cmd, Folder, Java, Output, Records, cli, json};

/// A line as jvm-profiler writes it, with the innermost frame first.
fn sample(frames: &[&str], state: &str, count: u64) -> String {
    json!({"stacktrace": frames, "appId": null, "threadState": state, "count": count, "threadName": "main"})
        .to_string()
        + "\n"
}

fn samples() -> String {
    [
        sample(&["a.B.inner", "a.B.main"], "RUNNABLE", 2),
        sample(&[], "RUNNABLE", 9),
        sample(&["a.B.main"], "WAITING", 1),
        sample(&["a.B.inner", "a.B.main"], "BLOCKED", 3),
    ]
    .concat()
}

const FOLDED: &str = "a.B.main;a.B.inner 5\na.B.main 1\n";

fn fold(folder: &Folder, args: &[&str]) -> Output {
    cli(["fold"]).args(args).in_folder(folder).output()
}

#[test]
fn a_real_runs_samples_are_all_there_from_files_and_from_the_console() {
    let run = Java::new("demo.Shop").profile("reporter=console,sampleInterval=5").run();
    run.folder.write("app.log", &run.stdout);
    let folded = fold(&run.folder, &[Records::OUTPUT_DIR]).success().stdout;
    let counts = folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap());
    assert_eq!(counts.sum::<u64>(), run.records().samples(|record| record["stacktrace"] != json!([])));
    assert!(folded.contains("demo.Shop.main;demo.Shop.checkout;demo.Shop.findPrice"));
    assert_eq!(fold(&run.folder, &["app.log"]).stdout, folded);
    assert_eq!(fold(&run.folder, &[".", Records::OUTPUT_DIR]).stdout, folded);
}

#[test]
fn every_form_of_the_same_records_folds_alike() {
    let text = samples();
    let logged =
        text.lines().map(|line| format!("noise\n12:00 ConsoleOutputReporter - Stacktrace: {line}\n"));
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("Stacktrace.json", text.clone().into_bytes()),
        ("Stacktrace.json", format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into_bytes()),
        ("Stacktrace.json", text.trim_end().into()),
        ("Stacktrace.json", utf16),
        ("renamed.txt", text.clone().into_bytes()),
        ("container/stdout", logged.collect::<String>().into_bytes()),
    ] {
        let folder = Folder::new();
        let file = folder.write(name, bytes);
        for _plain_then_gzipped in 0..2 {
            let output = fold(&folder, &["."]).success();
            assert_eq!((output.stdout.as_str(), output.stderr.as_str()), (FOLDED, ""), "{name}");
            Cmd::new("gzip").arg(&file).output();
        }
    }
}

#[test]
fn rolled_files_count_and_copies_do_not() {
    let folder = Folder::new();
    for name in ["Stacktrace.json", "Stacktrace.json.1", "Stacktrace.json.bak"] {
        folder.write(name, samples());
    }
    Cmd::new("gzip").args(["--keep", "Stacktrace.json.1"]).in_folder(&folder).run();
    assert_eq!(fold(&folder, &["."]).stdout, "a.B.main;a.B.inner 10\na.B.main 2\n");
    assert_eq!(fold(&folder, &["--state=waiting", "."]).stdout, "a.B.main 2\n");
}

#[test]
fn a_torn_last_line_is_skipped_and_counted() {
    for name in ["Stacktrace.json", "renamed.txt"] {
        let folder = Folder::new();
        folder.write(name, samples() + &samples()[..20]);
        let output = fold(&folder, &[name]).success();
        assert_eq!(output.stdout, FOLDED);
        assert!(output.log_with("skipped 1 line").contains(&format!("{name}:5")));
    }
}

#[test]
fn a_frames_name_cannot_break_the_format() {
    let folder = Folder::new();
    folder.write("Stacktrace.json", sample(&["a;b\n\u{1b}é"], "RUNNABLE", 1));
    assert_eq!(fold(&folder, &["."]).stdout, "a:b\\n\\u{1b}é 1\n");
}

#[test]
fn the_wrong_file_gets_the_right_name_and_option() {
    let run = Java::new("workload.Hello").profile("").run();
    for path in ["records/CpuAndMemory.json", "records"] {
        let output = fold(&run.folder, &[path]);
        let message = output.log_with("CpuAndMemory");
        assert!(message.contains("Stacktrace.json") && message.contains("sampleInterval"));
        assert_eq!((output.status.code(), output.stdout.as_str()), (Some(1), ""));
    }
    fold(&run.folder, &["missing"]).log_with("cannot read missing");
}
