//! A mistake gets one message that names it, and the application runs.

use sandweft_tests::{Java, Loading, Output};

#[track_caller]
fn assert_refused(java: Java, words: &[&str]) -> Output {
    let run = java.run();
    let printed: Vec<_> =
        run.stdout.lines().filter(|line| !line.starts_with("ConsoleOutputReporter - ")).collect();
    assert_eq!(printed, ["hello"]);
    assert_eq!((run.logs().len(), run.stderr.lines().count()), (1, 1), "{words:?}");
    assert!(words.iter().all(|word| run.stderr.contains(word)), "expected {words:?}");
    run
}

fn hello() -> Java {
    Java::new("workload.Hello")
}

#[test]
fn a_bad_option_is_named_and_the_others_apply() {
    let cases: [(&str, &[&str]); 9] = [
        ("metricinterval=5000", &["metricinterval", "metricInterval"]),
        ("metricInterval=soon", &["metricInterval", "soon"]),
        ("metricInterval=10", &["metricInterval", "50"]),
        ("sampleInterval=-1", &["sampleInterval"]),
        ("ioProfiling=perhaps", &["ioProfiling", "perhaps"]),
        ("durationProfiling=nodot", &["nodot"]),
        ("argumentProfiling=app.Serve.handle.first", &["app.Serve.handle.first"]),
        ("appIdRegex=(", &["appIdRegex"]),
        ("timing=sometimes", &["timing", "exact"]),
    ];
    for (option, words) in cases {
        let run = assert_refused(hello().profile(&format!("{option},tag=kept")), words);
        assert_eq!(run.records().first("ProcessInfo")["tag"], "kept");
    }
}

#[test]
fn a_string_that_is_no_list_of_options_spares_the_application() {
    for loading in Loading::BOTH {
        assert_refused(hello().loading(loading).agent("verbose"), &["verbose"]);
    }
}

#[test]
fn what_people_type_is_understood() {
    let options =
        " tag = a=b== ,,cluster=east:9092,west:9092,metricInterval=5s,ioProfiling=yes,sampleInterval=20ms,";
    let run = hello().profile(options).run();
    assert_eq!(run.stderr, "");
    let io = run.records().first("IO");
    assert_eq!([&io["tag"], &io["cluster"]], ["a=b==", "east:9092,west:9092"]);
}

#[test]
fn a_reporter_that_we_lack_is_named() {
    assert_refused(hello().agent("reporter=fiel"), &["fiel", "file"]);
    for class in ["com.uber.profiling.reporters.JdbcOutputReporter", "com.acme.OwnReporter"] {
        assert_refused(hello().agent(&format!("reporter={class}")), &[class, "plugin"]);
    }
}

#[test]
fn an_output_folder_that_cannot_be_used_is_named() {
    // The default folder stands in for one that is refused.
    let run = hello().env("TMPDIR", ".").agent("reporter=file,outputDir=s3://bucket/x").run();
    assert_eq!(run.stdout, "hello\n");
    assert!(run.log_with("s3://bucket/x").contains("local"));
    assert!(run.folder.list(".").iter().all(|name| name.starts_with("jvm_profiler_")));

    let run = hello().file("taken", "").agent("reporter=file,outputDir=taken/records").run();
    assert_eq!(run.stdout, "hello\n");
    assert!(run.logs()[0].contains("taken/records"));
}

#[test]
fn a_bad_rolling_size_is_named() {
    assert_refused(hello().profile("enableRolling=true,rollingSize=huge"), &["rollingSize", "huge"]);
}

#[test]
fn a_config_file_that_cannot_be_used_is_named_and_the_command_line_applies() {
    let configured = hello().profile("configFile=shop.yaml,tag=kept");
    let cases: [(Java, &[&str]); 4] = [
        (configured.clone(), &["shop.yaml"]),
        (configured.clone().file("shop.yaml", "cluster: west\ntag: [unclosed\n"), &["shop.yaml"]),
        (configured.clone().file("shop.yaml", "- a list\n"), &["shop.yaml"]),
        (
            configured.file("shop.yaml", "cluster: west\nmetricInterval: 7\n"),
            &["shop.yaml:2", "metricInterval"],
        ),
    ];
    for (java, words) in cases {
        assert_eq!(assert_refused(java, words).records().first("ProcessInfo")["tag"], "kept");
    }
}

#[test]
fn a_plugin_that_is_missing_or_broken_is_named_and_the_other_reporter_works() {
    let config = "reporter: [file, audit]\nplugins:\n  audit:\n    path: audit.wasm\n";
    let configured = hello().file("shop.yaml", config).profile("configFile=shop.yaml");
    for java in [configured.clone(), configured.file("audit.wasm", b"\0asm\x0d\0\x01\0 and then rubbish")] {
        let run = java.run();
        assert_eq!(run.stdout, "hello\n");
        run.log_with("audit.wasm");
        assert_eq!(run.records().last("AgentStatus")["final"], true);
    }
}
