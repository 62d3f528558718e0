//! How each profiler is started, and how its output is read.

use std::env;
use std::fs;
use std::path::PathBuf;

use sandweft_tests::{Cmd, Java, Jdk, Output, Records, Value, peers, tools};

use crate::compare::Contender;

/// The first in which JFR times methods.
pub const JDK: Jdk = Jdk(25);

pub fn workload(name: &str) -> Java {
    Java::new(&format!("workload.{name}")).on(JDK)
}

pub fn jvm_profiler_jar() -> Option<PathBuf> {
    let jar = env::var_os("JVM_PROFILER_JAR").filter(|jar| !jar.is_empty())?;
    Some(fs::canonicalize(jar).expect("JVM_PROFILER_JAR names a file"))
}

/// Sandweft, then jvm-profiler if we have it. They take the same options and write the same records.
pub fn sandweft_and_jvm_profiler(
    program: &Java,
    options: &str,
    proof: impl Fn(&Output) -> String + Clone + 'static,
) -> Vec<Contender> {
    let mut both = vec![Contender::new("Sandweft", program.clone().profile(options), proof.clone())];
    if let Some(jar) = jvm_profiler_jar() {
        let reporter = format!(
            "reporter=com.uber.profiling.reporters.FileOutputReporter,outputDir={}",
            Records::OUTPUT_DIR
        );
        let agent = format!("-javaagent:{}={reporter},{options}", jar.display());
        both.push(Contender::new("jvm-profiler", program.clone().option(agent), proof));
    }
    both
}

/// It must take at least `least` samples whose stacks hold `method`.
pub fn async_profiler(program: &Java, options: &str, method: &str, least: u64) -> Contender {
    let agent = format!(
        "-agentpath:{}=start,{options},collapsed,dot,file=stacks.txt",
        peers::async_profiler().display()
    );
    let method = method.to_owned();
    Contender::new("async-profiler", program.clone().option(agent), move |output| {
        let stacks = output.folder.read("stacks.txt");
        let count = |line: &str| line.rsplit(' ').next()?.parse::<u64>().ok();
        let samples: u64 = stacks.lines().filter(|line| line.contains(&method)).filter_map(count).sum();
        assert!(samples >= least, "async-profiler took {samples} samples of {method}: {output:?}");
        format!("{samples} samples")
    })
}

/// It must time `method` as often as `calls` says.
pub fn flight_recorder(program: &Java, method: &str, calls: fn(&Output) -> u64) -> Contender {
    let (class, name) = method.rsplit_once('.').expect("a class and a method");
    let option = format!("-XX:StartFlightRecording:method-timing={class}::{name},filename=timing.jfr");
    Contender::new("JFR", program.clone().option(option), move |output| {
        let print = Cmd::new(JDK.program("jfr")).args([
            "print",
            "--json",
            "--events",
            "jdk.MethodTiming",
            "timing.jfr",
        ]);
        let (printed, _) = print.in_folder(&output.folder).measure();
        let json: Value = serde_json::from_str(&printed.stdout).expect("jfr prints JSON");
        let events = json["recording"]["events"].as_array().expect("a list of events");
        exactly(
            events.iter().filter_map(|event| event["values"]["invocations"].as_u64()).max().unwrap_or(0),
            calls(output),
        )
    })
}

/// Its cheapest use: spans are made and sampled, and go nowhere.
pub fn open_telemetry(program: &Java) -> Contender {
    let agent = format!("-javaagent:{}", tools::jars("opentelemetry-agent")[0].display());
    let exporters = ["traces", "metrics", "logs"].map(|signal| format!("-Dotel.{signal}.exporter=none"));
    Contender::new("OpenTelemetry", program.clone().option(agent).options(exporters), |output| {
        assert!(output.stderr.contains("opentelemetry-javaagent - version"), "{output:?}");
        "spans made, none exported".into()
    })
}

/// The proof that `counted` calls are all of them.
#[track_caller]
pub fn exactly(counted: u64, calls: u64) -> String {
    assert_eq!(counted, calls, "the calls counted are not the calls made");
    format!("{counted} calls")
}
