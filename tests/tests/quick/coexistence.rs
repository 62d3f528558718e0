//! Sharing a JVM with other agents, other profilers and unusual class loaders.

use sandweft_tests::{Cmd, Folder, Java, Jdk, Loading, jdks, jdks_from, peers};

/// The program with our agent before the other option, and with it after.
fn in_either_order(program: Java, other: &str, options: &str) -> [Java; 2] {
    [program.clone().profile(options).option(other), program.option(other).profile(options)]
}

#[test]
fn another_agent_that_rewrites_the_same_class() {
    let folder = Folder::new();
    folder.write("manifest", "Premain-Class: neighbour.Agent\nCan-Retransform-Classes: true\n");
    Cmd::new(Jdk(17).program("jar")).args(["cfm", "other.jar", "manifest"]).in_folder(&folder).run();

    for jdk in jdks() {
        for (loading, retransforms) in
            [(Loading::Native, true), (Loading::Native, false), (Loading::Jar, true)]
        {
            let other = format!("-javaagent:{}={retransforms}", folder.join("other.jar").display());
            let target = Java::new("neighbour.Target").on(jdk).loading(loading);
            for program in in_either_order(target, &other, "durationProfiling=neighbour.Target.work") {
                let run = program.run();
                assert_eq!(run.stdout, "calls=2\n");
                assert_eq!(run.records().calls("neighbour.Target.work"), 2);
            }
        }
    }
}

fn assert_plugins_still_trap(jdk: Jdk, other: &str) {
    let config = "reporter: [file, deep, endless]
plugins:
  deep: {path: unruly.wasm, options: {does: recurse}}
  endless: {path: unruly.wasm, options: {does: loop}, limits: {call: 100ms}}
";
    let serve = Java::new("app.Serve").on(jdk).plugin("unruly").file("agent.yaml", config);
    for program in in_either_order(serve, other, "configFile=agent.yaml,cpuInterval=1") {
        let mut jvm = program.ready();
        jvm.wait_for_stderr("it ran out of stack");
        jvm.wait_for_stderr("plugins.endless.limits.call");
        jvm.send_line("tea");
        assert!(jvm.finish().success().stdout.ends_with("ready\ntea\n"));
    }
}

/// Checks that faults still become exceptions, and that the other profiler wrote `file`.
fn assert_works_beside(jdk: Jdk, other: &str, file: &str) {
    for program in in_either_order(
        Java::new("app.Faults").on(jdk),
        other,
        "durationProfiling=app.Faults.*,sampleInterval=5",
    ) {
        let run = program.run();
        assert_eq!(run.result("caught"), 205.0);
        let records = run.records();
        assert_eq!((records.calls("app.Faults.length"), records.errors("app.Faults.length")), (100_000, 100));
        assert_eq!(records.errors("app.Faults.divide"), 100);
        assert!(records.errors("app.Faults.overflow") > 1000);
        assert!(run.folder.join(file).metadata().unwrap().len() > 0);
    }
    assert_plugins_still_trap(jdk, other);
}

#[test]
fn async_profiler_beside_us() {
    let options = "start,event=itimer,interval=1ms,collapsed,file=other.txt";
    for jdk in jdks() {
        assert_works_beside(
            jdk,
            &format!("-agentpath:{}={options}", peers::async_profiler().display()),
            "other.txt",
        );
    }
}

#[test]
fn flight_recorder_beside_us() {
    for jdk in jdks_from(11) {
        assert_works_beside(jdk, "-XX:StartFlightRecording=filename=other.jfr,settings=profile", "other.jfr");
    }
}

#[test]
fn isolated_loaders_are_woven_sampled_and_still_collected() {
    let spin = "app.Loaders$Plugin.spin";
    for jdk in jdks() {
        let loaders = Java::new("app.Loaders").on(jdk).options(["-Xmx16m", "-XX:+UseSerialGC"]).arg("40");
        let run = loaders
            .profile(&format!("durationProfiling={spin},argumentProfiling={spin}.1,sampleInterval=1"))
            .run();
        assert_eq!(run.stdout, "collected=40\n");

        let records = run.records();
        assert_eq!(records.calls(spin), 40);
        assert_eq!(records.arguments(spin), crate::counts([("arg.1.plugin", 40)]));
        // What `runOne` calls in the unloaded class has its true name, or none.
        let mut named = 0;
        for record in records.all("Stacktrace") {
            let frames: Vec<_> =
                record["stacktrace"].as_array().unwrap().iter().flat_map(|f| f.as_str()).collect();
            for pair in frames.windows(2).filter(|pair| pair[0] == spin) {
                assert!(
                    pair[1] == "app.Loaders$Plugin.applyAsLong" || pair[1].contains("unknown"),
                    "{frames:?}"
                );
                named += 1;
            }
        }
        assert!(named > 0);
    }
}

/// What an agent costs virtual threads is the events that it takes. HotSpot can log those.
#[test]
fn an_idle_agent_hears_nothing_of_threads() {
    for jdk in jdks_from(21) {
        let events = |options| {
            let traced = Java::new("virtual.Million").on(jdk).arg("10000").profile(options);
            let log = traced.options(["-XX:TraceJVMTI=ec+i", "-Xlog:jvmti=trace"]).run().stdout;
            let enabled = log.lines().filter_map(|line| line.split_once("user enabled event "));
            enabled.map(|(_, event)| event.to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(events(""), ["VMDeath", "VMInit"]);
        assert!(events("cpuInterval=10").contains(&"ThreadStart".into()));
    }
}
