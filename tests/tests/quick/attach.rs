//! Attaching to a running JVM, the control socket, and `stop`.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;

use sandweft_tests::{Cmd, Java, Jdk, Loading, Process, Signal, cli, jdks, jdks_from, json};

const TIMING: &str = "reporter=file,outputDir=records,durationProfiling=clinic.Orders.";

fn patient(jdk: Jdk) -> Java {
    Java::new("clinic.Patient").on(jdk).option("-Dward=7")
}

fn socket(jvm: &Process) -> String {
    format!("/tmp/.sandweft_pid{}", jvm.pid())
}

#[track_caller]
fn assert_answers(jvm: &Process) {
    assert_eq!(jvm.results(&["sysprop", "ward"]), [json!({"type": "sysprop", "props": {"ward": "7"}})]);
}

#[track_caller]
fn stop(jvm: &mut Process) {
    jvm.command(&["stop"]).run();
    jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
    assert!(!fs::exists(socket(jvm)).unwrap());
}

#[test]
fn a_command_attaches_by_itself_and_the_application_sees_nothing() {
    for jdk in jdks() {
        let mut jvm = patient(jdk).option("-Xcheck:jni").ready();
        assert!(jvm.command(&["stop"]).run().stderr.contains("no agent to stop"));
        assert_answers(&jvm);
        assert_eq!(fs::metadata(socket(&jvm)).unwrap().permissions().mode() & 0o777, 0o600);
        stop(&mut jvm);
        assert_answers(&jvm);

        let socket = socket(&jvm);
        let run = jvm.finish().success();
        assert_eq!((run.stdout.as_str(), run.logs()), ("ready\n", vec![]));
        assert!(run.folder.list(".").is_empty() && !fs::exists(socket).unwrap());
    }
}

#[test]
fn sysprop_sets_suggests_and_keeps_text_as_text() {
    let mut jvm = patient(Jdk::default()).ready();
    let set = jvm.command(&["sysprop", "ward", "\x1b[2J8"]).run();
    assert_eq!(set.stdout, "KEY   VALUE\nward  \\u{1b}[2J8\n");
    assert_eq!(jvm.ask("property ward"), "\x1b[2J8");
    assert!(jvm.results(&["sysprop"])[0]["props"]["java.home"].is_string());
    jvm.command(&["sysprop", "java.verison"]).output().refused("did you mean `java.version`");
}

#[test]
fn ps_lists_a_jvm_and_its_main_class_names_it() {
    // A name that no other process has: the launcher takes what follows -jar as it is.
    let manifest = "Main-Class: clinic.Patient\n";
    let jar = format!("ward-{}.jar", std::process::id());
    let folder = sandweft_tests::Folder::new();
    let classes = sandweft_tests::tools::classes("clinic").remove(0);
    let pack =
        Cmd::new(Jdk::default().program("jar")).arg("cfm").arg(&jar).arg(folder.write("manifest", manifest));
    pack.arg("-C").arg(classes).arg(".").in_folder(&folder).run();
    let java = Cmd::new(Jdk::default().program("java")).args(["-Dward=7", "-jar", &jar, "secret"]);
    let mut jvm = java.in_folder(&folder).start();
    jvm.wait_for_line("ready");

    let listed =
        || cli(["ps", "--json"]).run().json_lines().into_iter().find(|row| row["pid"] == jvm.pid()).unwrap();
    assert_eq!([&listed()["main"], &listed()["attached"]], [&json!(jar), &json!(false)]);
    assert_eq!(cli(["sysprop", &jar, "ward", "--json"]).run().json_lines()[0]["props"]["ward"], "7");
    assert_eq!(listed()["attached"], true);
    assert!(
        cli(["ps"])
            .run()
            .stdout
            .lines()
            .any(|row| row.starts_with(&format!("{} ", jvm.pid())) && row.ends_with(&jar))
    );
    cli(["sysprop", &format!("other-{jar}")]).output().refused("no JVM runs");
}

#[test]
fn new_options_apply_and_nothing_is_doubled_or_lost() {
    for jdk in jdks() {
        let mut jvm = patient(jdk).option("-Xverify:all").ready();
        jvm.command(&["attach", &format!("{TIMING}place")]).run();
        jvm.ask("place 1");
        jvm.command(&["attach", "metricinterval=5"]).output().refused("metricInterval");
        jvm.command(&["attach", &format!("{TIMING}place,clinic.Orders.check,sampleInterval=20")]).run();
        jvm.ask("place 2");
        stop(&mut jvm);
        let calls = |jvm: &Process| {
            ["place", "check"].map(|name| jvm.records().calls(&format!("clinic.Orders.{name}")))
        };
        assert_eq!((calls(&jvm), &jvm.records().last("AgentStatus")["final"]), ([2, 1], &json!(true)));

        jvm.ask("place 3");
        jvm.command(&["attach", &format!("{TIMING}check")]).run();
        jvm.ask("place 4");
        stop(&mut jvm);
        assert_eq!(calls(&jvm), [2, 2]);
        assert!(
            jvm.finish().success().stdout.lines().all(|line| line == "ready" || line.starts_with("done "))
        );
    }
}

#[test]
fn a_stop_that_gives_up_on_a_long_report_still_ends_the_reports() {
    let options = "metricInterval=50,shutdownTimeout=1ms,argumentProfiling=workload.Distinct.take.1,\
        enableRolling=true,rollingSize=1mb";
    let mut jvm = Java::new("workload.Distinct").args(["100000", "50000", "20"]).profile(options).start();
    jvm.wait_until("a report", |jvm| jvm.folder().join("records/MethodArgument.json").exists());
    stop(&mut jvm);
}

#[test]
fn an_agent_loaded_at_launch_takes_commands() {
    for jdk in jdks() {
        for loading in Loading::BOTH {
            let mut jvm =
                patient(jdk).loading(loading).profile("durationProfiling=clinic.Orders.place").ready();
            assert_answers(&jvm);
            jvm.ask("place 1");
            stop(&mut jvm);
            jvm.ask("place 2");
            assert_eq!(jvm.finish().success().records().calls("clinic.Orders.place"), 2);
        }
    }
}

#[test]
fn a_second_copy_of_the_library_hands_over_to_the_first() {
    let library = fs::read(Loading::Native.file()).unwrap();
    let flag =
        "-agentpath:./renamed.so=reporter=file,outputDir=records,durationProfiling=clinic.Orders.place";
    let mut jvm = patient(Jdk::default()).file("renamed.so", library).option(flag).ready();
    jvm.command(&["attach", &format!("{TIMING}place")]).run();
    jvm.ask("place 1");
    stop(&mut jvm);
    assert_eq!(jvm.records().calls("clinic.Orders.place"), 2);
}

#[test]
fn the_jar_and_the_library_load_through_the_jdks_attach_api() {
    for jdk in jdks() {
        for loading in Loading::BOTH {
            let mut jvm = patient(jdk).ready();
            jvm.load_through_the_jdk(jdk, loading, &format!("{TIMING}place"));
            jvm.wait_until("the first report", |jvm| !jvm.records().all("CpuAndMemory").is_empty());
            jvm.ask("place 1");
            assert_answers(&jvm);
            assert_eq!(jvm.finish().success().records().calls("clinic.Orders.place"), 1);
        }
    }
}

#[test]
fn a_jvm_that_is_starting_survives_several_clients_at_once() {
    for jdk in jdks() {
        for flag in ["-XX:+UsePerfData", "-Xrs"] {
            let jvm = patient(jdk).option(flag).start();
            let clients = [(); 3].map(|()| jvm.command(&["sysprop", "ward"]).start());
            clients
                .into_iter()
                .for_each(|client| assert!(client.finish().success().stdout.contains("ward  7")));
            assert_eq!(jvm.finish().success().stdout, "ready\n");
        }
    }
}

#[test]
fn what_cannot_be_attached_to_survives_and_the_reason_is_given() {
    let refuses = |jvm: Process, reason: &str| {
        jvm.command(&["attach"]).output().refused(reason);
        assert_eq!(jvm.finish().success().stdout, "ready\n");
    };
    for jdk in jdks() {
        refuses(patient(jdk).option("-XX:+DisableAttachMechanism").ready(), "DisableAttachMechanism");
        let jvm = patient(jdk).option("-Xrs").ready();
        fs::remove_file(format!("/tmp/.java_pid{}", jvm.pid())).unwrap();
        refuses(jvm, "-Xrs");
    }
    let uncounted = patient(Jdk::default()).options(["-XX:-UsePerfData", "-XX:+DisableAttachMechanism"]);
    refuses(uncounted.ready(), "DisableAttachMechanism");
    let closed = patient(jdks_from(11)[0]).option("-XX:-EnableDynamicAgentLoading");
    refuses(closed.ready(), "-XX:+EnableDynamicAgentLoading");
    refuses(
        Cmd::new("sh").args(["-c", "trap 'exit 3' QUIT; echo ready; read line; true"]).start(),
        "not a JVM",
    );

    let mut suspended = patient(Jdk::default()).ready();
    suspended.signal(Signal::STOP);
    suspended.wait_until("it to stop", |jvm| {
        fs::read_to_string(format!("/proc/{}/stat", jvm.pid())).unwrap().contains(") T")
    });
    suspended.command(&["attach"]).output().refused("suspended");
    suspended.signal(Signal::CONT);
}

#[test]
fn a_jvm_that_refuses_attaching_can_open_the_socket_at_launch() {
    assert_answers(&patient(Jdk::default()).option("-XX:+DisableAttachMechanism").agent("@control").ready());
}

#[test]
fn the_socket_outlasts_bad_requests_and_the_loss_of_its_file() {
    let jvm = patient(Jdk::default()).ready();
    assert_answers(&jvm);
    let answer = |request: &str| {
        let (mut stream, mut answer) = (UnixStream::connect(socket(&jvm)).unwrap(), String::new());
        writeln!(stream, "{request}").and_then(|()| stream.read_to_string(&mut answer)).unwrap();
        answer
    };
    assert!(answer("hello").contains("cannot read the request"));
    assert!(answer(r#"{"version":"0.0.0","command":"jobs"}"#).contains("not 0.0.0"));
    let _silent = UnixStream::connect(socket(&jvm)).unwrap();
    fs::remove_file(socket(&jvm)).unwrap();
    assert_answers(&jvm);
}
