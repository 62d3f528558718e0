//! `sandweft run`.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;

use sandweft_tests::{Cmd, Folder, Java, Jdk, Output, Records, Signal, Value, cli, jdks, tools};

fn run(flags: &[&str], command: impl IntoIterator<Item = impl Into<OsString>>) -> Cmd {
    cli(["run"]).args(flags).arg("--").args(command.into_iter().map(Into::<OsString>::into))
}

fn java(main_class: &str) -> Vec<OsString> {
    Java::new(main_class).command_line()
}

/// The words of the summary's line that contains `text`.
#[track_caller]
fn summary_line<'a>(output: &'a Output, text: &str) -> Vec<&'a str> {
    let line = output.stderr.lines().find(|line| line.contains(text));
    line.unwrap_or_else(|| panic!("no {text:?} in the summary")).split_whitespace().collect()
}

#[test]
fn with_nothing_set_it_samples_into_a_folder_and_sums_up() {
    let output = run(&[], Java::new("demo.Shop").option("-Xmx64m").command_line()).run();
    assert!(output.stdout.starts_with("300 orders") && output.stdout.lines().count() == 1);
    assert!(Records::in_folder(&output.folder, "sandweft-out").samples(|_| true) > 0);
    for text in [
        "durationProfiling=",
        "demo.Shop.recommend",
        "peak resident",
        "collections in",
        "Records are in sandweft-out",
    ] {
        assert!(output.stderr.contains(text), "no {text:?} in the summary");
    }
    assert!(["Incomplete", "Dropped", "Partial"].iter().all(|loss| !output.stderr.contains(loss)));
}

#[test]
fn a_long_run_keeps_its_folder_bounded_and_says_what_the_summary_lacks() {
    let flags = ["--set", "metricInterval=50", "--set", "rollingSize=1kb", "--set", "rollingCount=1"];
    let mut process = run(&flags, java("app.Serve")).start();
    process.wait_until("many records", |process| {
        let status = std::fs::read_to_string(process.folder().join("sandweft-out/AgentStatus.json"));
        let delivered = |line| serde_json::from_str::<Value>(line).ok()?["plugins"][0]["delivered"].as_u64();
        status.unwrap_or_default().lines().filter_map(delivered).any(|count| count > 150)
    });
    let output = process.finish().success();
    let names = output.folder.list("sandweft-out");
    assert_eq!(names.iter().filter(|name| name.starts_with("CpuAndMemory")).count(), 2);
    summary_line(&output, "Partial: rolling has removed");
}

#[test]
fn the_summary_is_of_this_run_only() {
    let folder = Folder::new();
    for _ in 0..2 {
        let flags = ["-o", "a b,c=d/out", "--set", "durationProfiling=app.Timed.nap,app.Timed.fail"];
        let output = run(&flags, java("app.Timed")).in_folder(&folder).run();
        assert_eq!(summary_line(&output, "  app.Timed.nap")[2], "20");
        let fail = summary_line(&output, "  app.Timed.fail");
        assert_eq!((fail[2], fail[7]), ("10", "7"));
        assert!(output.stderr.find("  app.Timed.nap") < output.stderr.find("  app.Timed.fail"));
    }
    assert_eq!(Records::in_folder(&folder, "a b,c=d/out").calls("app.Timed.nap"), 40);
}

#[test]
fn streams_and_the_exit_code_are_the_programs() {
    let mut process = run(&[], java("app.Serve")).start();
    process.send_line("hello");
    process.send_line("exit");
    let output = process.finish();
    assert_eq!((output.stdout.as_str(), output.status.code()), ("ready\nhello\nexit\n", Some(3)));
}

#[test]
fn signals_reach_the_program() {
    let mut process = run(&["--set", "durationProfiling=app.Serve.handle"], java("app.Serve")).start();
    process.send_line("hello");
    process.wait_for_line("hello");
    process.signal(Signal::QUIT);
    process.wait_for_line("Full thread dump");
    let output = process.stop(Signal::TERM);
    assert_eq!(output.status.code(), Some(143));
    assert_eq!(summary_line(&output, "  app.Serve.handle")[2], "1");
}

#[test]
fn death_by_a_signal_is_passed_on() {
    for (name, signal) in [("KILL", Signal::KILL), ("TERM", Signal::TERM), ("PIPE", Signal::PIPE)] {
        let output = run(&[], ["sh", "-c", &format!("kill -{name} $$")]).output();
        assert_eq!(output.status.signal(), Some(signal.as_raw()));
        output.log_with("no JVM wrote records");
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let script = r#"trap '' HUP; exec "$0" run -- sh -c 'kill -HUP $$; echo alive'"#;
    assert_eq!(Cmd::new("sh").args(["-c", script]).arg(tools::dist("bin/sandweft")).run().stdout, "alive\n");
}

#[test]
fn a_script_may_change_folder_and_start_several_jvms() {
    for jdk in jdks() {
        let mut command =
            Vec::from(["sh", "-c", r#"mkdir sub; cd sub; "$@"; "$@""#, "sh"].map(OsString::from));
        command.extend(Java::new("app.Timed").on(jdk).command_line());
        let flags = [
            "--output=out",
            "--set=durationProfiling=app.Timed.nap",
            "--set=tag=it's \"a\",b=c",
            "--set=labels.token=hunter2",
            &format!("--set=cluster={}", "longer than JDK 8 takes. ".repeat(50)),
        ];
        let output = run(&flags, command).env("JAVA_TOOL_OPTIONS", "-Xmx77m").run();
        assert_eq!(summary_line(&output, "  app.Timed.nap")[2], "40");
        assert_eq!(output.stderr.lines().filter(|line| line.starts_with("JVM ")).count(), 2);
        let record = Records::in_folder(&output.folder, "out").first("ProcessInfo");
        assert_eq!(record["tag"], "it's \"a\",b=c");
        assert_eq!(record["xmxBytes"], 77 << 20);
        assert_eq!(record["labels"]["token"], "hunter2");
        assert!(!output.stderr.contains("hunter2"));
    }
}

#[test]
fn bad_options_are_refused_before_anything_starts() {
    for (flags, words) in [
        (["--set", "metricinterval=5"], "`metricInterval`"),
        (["--set", "ioProfiling"], "KEY=VALUE"),
        (["--set", "tag=a,ioProfiling=true"], "a --set of its own"),
        (["--set", "rollingSize=big"], "rollingSize"),
        (["--set", "configFile=missing.yaml"], "missing.yaml"),
        (["-o", "/dev/null/x"], "/dev/null/x"),
        (["-o", "s3://bucket/x"], "s3://bucket/x"),
    ] {
        let output = run(&flags, ["touch", "started"]).output();
        output.log_with(words);
        assert_eq!((output.status.code(), output.folder.list(".")), (Some(2), vec![]), "{flags:?}");
    }
}

#[test]
fn a_missing_program_is_named() {
    let output = run(&[], ["./no-such-java"]).output();
    output.log_with("./no-such-java");
    assert_eq!(output.status.code(), Some(127));
}

#[test]
fn it_finds_the_agent_through_a_link_to_itself() {
    let folder = Folder::new();
    symlink(tools::dist("bin/sandweft"), folder.join("link")).unwrap();
    let java = Jdk::default().program("java");
    let output = Cmd::new(folder.join("link")).args(["run", "--"]).arg(java).arg("-version").run();
    assert_eq!(Records::in_folder(&output.folder, "sandweft-out").all("ProcessInfo").len(), 1);
}
