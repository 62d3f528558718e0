//! Profiles beside other profilers, under stress, and in other people's tools.

use std::collections::BTreeMap;
use std::sync::mpsc;

use sandweft_tests::{
    Cmd, Folder, HttpServer, Java, Jdk, PATIENCE, Records, cli, jdks, jdks_from, peers, tiny_http, tools,
};

/// Each method's share of the stacks in H2 of which it is the innermost Java frame, largest first.
fn innermost(folded: &str) -> Vec<(String, f64)> {
    let mut counts = BTreeMap::<String, f64>::new();
    for line in folded.lines().filter(|line| line.contains("org.h2.")) {
        let (stack, count) = line.rsplit_once(' ').unwrap();
        // async-profiler also shows stubs and native frames.
        let is_java = |frame: &&str| {
            ["java.", "jdk.", "sun.", "org.h2.", "database."].iter().any(|start| frame.starts_with(start))
        };
        *counts.entry(stack.rsplit(';').find(is_java).unwrap().into()).or_default() +=
            count.parse::<f64>().unwrap();
    }
    let total: f64 = counts.values().sum();
    let mut shares: Vec<_> = counts.into_iter().map(|(frame, count)| (frame, count / total)).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}

/// Both sample one run, since the JIT makes other choices in each. A larger share varies more by chance.
#[test]
fn the_hottest_methods_of_a_database_are_those_that_async_profiler_finds() {
    for jdk in [Jdk(8), Jdk(25)] {
        let other = format!(
            "-agentpath:{}=start,event=ctimer,interval=4ms,collapsed,dot,file=other.txt",
            peers::async_profiler().display()
        );
        let run = Java::new("database.Queries")
            .on(jdk)
            .args(["0", "1000"])
            .option(other)
            .timeout(5 * PATIENCE)
            .profile("cpuInterval=4")
            .run();
        let folded = cli(["fold", "--kind", "cpu", Records::OUTPUT_DIR]).in_folder(&run.folder).run().stdout;
        let (ours, theirs) = (innermost(&folded), innermost(&run.folder.read("other.txt")));
        for (one, other) in [(&ours, &theirs), (&theirs, &ours)] {
            for (frame, share) in &one[..10] {
                let other_share =
                    other.iter().find(|(name, _)| name == frame).map_or(0.0, |(_, share)| *share);
                assert!(
                    (share - other_share).abs() <= 0.03 + share / 5.0,
                    "{frame}:\n{:?}\n{:?}",
                    &ours[..10],
                    &theirs[..10]
                );
            }
        }
        let count = |wanted: &str| -> u64 {
            let lines = folded.lines().filter(|line| line.contains(wanted));
            lines.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
        };
        assert!(
            count("_unwalkable_") * 10 < count("database.Queries.main"),
            "{} unwalkable",
            count("_unwalkable_")
        );
    }
}

#[test]
fn faults_still_become_exceptions_beside_other_cpu_samplers_in_either_order() {
    for jdk in jdks() {
        let async_profiler = format!(
            "-agentpath:{}=start,event=ctimer,interval=1ms,collapsed,file=other",
            peers::async_profiler().display()
        );
        let cpu_time = if jdk >= Jdk(25) { ",jdk.CPUTimeSample#enabled=true" } else { "" };
        let recorder = format!("-XX:StartFlightRecording=filename=other,settings=profile{cpu_time}");
        // The recorder is slow to start, and two releases cover its two samplers.
        for other in [async_profiler].into_iter().chain([Jdk(11), Jdk(25)].contains(&jdk).then_some(recorder))
        {
            let (faults, options) =
                (Java::new("app.Faults").on(jdk).arg("50"), "cpuInterval=1,lockThreshold=1ms");
            for program in
                [faults.clone().profile(options).option(&other), faults.option(&other).profile(options)]
            {
                let run = program.run();
                assert_eq!(run.result("caught"), 205.0 * 50.0);
                assert!(
                    run.records()
                        .all("CpuSample")
                        .iter()
                        .any(|record| record.to_string().contains("app.Faults."))
                );
                assert!(run.folder.join("other").metadata().unwrap().len() > 0);
            }
        }
    }
}

#[test]
fn the_allocation_sampler_is_left_to_the_profiler_that_has_it() {
    for jdk in jdks_from(11).into_iter().take(1) {
        let other =
            format!("-agentpath:{}=start,alloc=512k,collapsed,file=other", peers::async_profiler().display());
        let run =
            Java::new("profiled.Collections").on(jdk).option(other).profile("allocInterval=512kb").run();
        assert!(run.log_with("cannot sample allocations").contains("only one profiler"));
        assert!(run.folder.read("other").contains("long[]"));
    }
}

#[test]
fn jdk_8_says_that_it_cannot_sample_allocations_and_samples_the_rest() {
    let run = Java::new("profiled.Collections").on(Jdk(8)).profile("allocInterval=512kb,cpuInterval=1").run();
    assert!(run.log_with("cannot sample allocations").contains("JDK 11"));
    assert!(run.records().all("AllocationSample").is_empty() && !run.records().all("CpuSample").is_empty());
}

/// Go compiles the tool when it is first used.
fn pprof_top(folder: &Folder, file: &str) -> String {
    let ours = Some(tools::install("go").join("bin/go")).filter(|go| go.exists());
    let go = Cmd::new(ours.unwrap_or("go".into())).env("GOTOOLCHAIN", "local").timeout(10 * PATIENCE);
    let top = go.args(["tool", "pprof", "-top", "-nodefraction=0", file]).in_folder(folder).run();
    assert_eq!(top.stderr, "");
    top.stdout
}

#[test]
fn go_opens_what_fold_writes_and_what_pyroscope_is_sent() {
    let (send, requests) = mpsc::channel();
    let server = HttpServer::start(move |mut request| {
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).unwrap();
        send.send((request.url().to_owned(), body)).unwrap();
        request.respond(tiny_http::Response::empty(200)).unwrap();
    });
    let options = format!(
        "reporter=pyroscope,pyroscope.url={},tag=shop,labels.zone=a,metricInterval=500,\
         sampleInterval=10,cpuInterval=1,allocInterval=64kb,lockThreshold=1ms",
        server.url("")
    );
    let kinds = [
        ("wall", "Stacktrace", "wall", "profiled.Steady.work"),
        ("cpu", "CpuSample", "cpu", "profiled.Cpu.burn"),
        ("alloc", "AllocationSample", "alloc_space", "byte[]"),
        ("lock", "LockSample", "delay", "java.lang.Class"),
    ];
    let mut process = Java::new("profiled.Steady").profile(&options).start();
    for (_, record_type, ..) in kinds {
        process.wait_until(record_type, |process| {
            process.records().all(record_type).iter().any(|record| record.to_string().contains("Steady.work"))
        });
    }
    let run = process.finish().success();
    assert_eq!(run.stderr, "");

    let mut sent = Vec::new();
    for (url, body) in requests.try_iter() {
        assert!(url.starts_with("/ingest?name=shop%7Bhost%3D") && url.contains("zone%3Da%7D&from="), "{url}");
        assert!(url.contains("&until=") && url.contains("&format=pprof"), "{url}");
        run.folder.write("sent", body);
        sent.push(pprof_top(&run.folder, "sent"));
    }
    for (kind, _, sample_type, frame) in kinds {
        cli(["fold", "--kind", kind, "-o", "folded.pprof", Records::OUTPUT_DIR]).in_folder(&run.folder).run();
        let is_right = |top: &String| top.contains(&format!("Type: {sample_type}\n")) && top.contains(frame);
        assert!(is_right(&pprof_top(&run.folder, "folded.pprof")), "{kind}");
        assert!(sent.iter().any(is_right), "{kind}: {sent:?}");
    }
}
