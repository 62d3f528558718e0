//! What an agent adds to a program that only starts and exits, with one method timed and all records written.

use std::path::PathBuf;

use sandweft_tests::{Cmd, Folder, Loading, Output};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::{JDK, async_profiler, exactly, flight_recorder, sandweft_and_jvm_profiler, workload};

const METHOD: &str = "workload.Hello.main";

pub fn run() {
    let program = workload("Hello");
    let options = format!("durationProfiling={METHOD}");
    let proof = |output: &Output| exactly(output.records().calls(METHOD), 1);
    let mut contenders = sandweft_and_jvm_profiler(&program, &options, proof);
    contenders.insert(
        1,
        Contender::new("Sandweft's jar", program.clone().loading(Loading::Jar).profile(&options), proof),
    );
    let folder = Folder::new();
    let empty = program.clone().option(format!("-javaagent:{}", empty_agent_jar(&folder).display()));
    // The JVM does not start if an agent fails to load.
    contenders.insert(2, Contender::new("an empty jar", empty, |_| "loaded".into()));
    contenders.push(async_profiler(&program, &format!("trace={METHOD}"), METHOD, 1));
    contenders.push(flight_recorder(&program, METHOD, |_| 1));

    let figures = [
        Figure { title: "Start and exit", unit: "ms", read: |run| run.usage.elapsed.as_secs_f64() * 1e3 },
        Figure {
            title: "Peak memory",
            unit: "MiB",
            read: |run| run.usage.peak_bytes as f64 / f64::from(1 << 20),
        },
    ];
    compare(program, contenders, 15, &figures);
}

/// What any `-javaagent` costs.
fn empty_agent_jar(folder: &Folder) -> PathBuf {
    folder.write("manifest", "Premain-Class: workload.EmptyAgent\n");
    let pack = Cmd::new(JDK.program("jar")).args(["cfm", "empty.jar", "manifest"]);
    let (packed, _) = pack.in_folder(folder).measure();
    assert!(packed.status.success(), "{}", packed.stderr);
    folder.join("empty.jar")
}
