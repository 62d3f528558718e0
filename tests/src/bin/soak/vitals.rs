//! What the JVM holds, which must not grow once it is warm.

use std::fs;
use std::time::Duration;

use crate::Plan;
use crate::http::Client;
use crate::run::{Findings, Run};

/// Each figure, with how much it may rise in a warm JVM and in one that is still compiling.
const FIGURES: [(&str, i64, i64); 9] = [
    ("kB of malloc in use", 8 << 10, 24 << 10),
    // glibc keeps what the JIT's largest compilation took, and each weave has methods compiled again.
    ("kB resident, without the JVM's code and classes", 48 << 10, 64 << 10),
    ("kB of the JVM's code and classes", 16 << 10, 32 << 10),
    ("kB of live heap", 4 << 10, 8 << 10),
    ("throwaway class loaders", 100, 60),
    ("threads", 6, 10),
    ("descriptors", 8, 14),
    ("kernel timers", 6, 60),
    ("memory mappings", 60, 150),
];
const WARM: Duration = Duration::from_mins(10);

pub struct Reading {
    progress: f64,
    figures: [i64; FIGURES.len()],
}

pub fn read_until_the_end(run: &Run) -> Vec<Reading> {
    let proc = |name| format!("/proc/{}/{name}", run.jvm.pid());
    let lines = |name, start| {
        let text = fs::read_to_string(proc(name)).expect("the JVM runs");
        text.lines().filter(|line| line.starts_with(start)).count() as i64
    };
    let mut readings = Vec::new();
    while run.after((run.plan.length / 20).min(Duration::from_secs(10))) {
        let (progress, (_, answer)) = (run.progress(), Client::new(run.port).get("/soak/vitals"));
        let numbers: Vec<i64> = answer.split(' ').flat_map(str::parse).collect();
        let [heap, non_heap, loaders, malloc] = numbers[..] else { panic!("the vitals are {answer:?}") };
        let figures = [
            malloc,
            run.jvm.status_figure("RssAnon") as i64 - non_heap,
            non_heap,
            heap,
            loaders,
            run.jvm.status_figure("Threads") as i64,
            fs::read_dir(proc("fd")).expect("the JVM runs").count() as i64,
            lines("timers", "ID:"),
            lines("maps", ""),
        ];
        readings.push(Reading { progress, figures });
        if run.plan.options.verbose {
            eprintln!("{}: {progress:.2} {figures:?}", run.plan);
        }
    }
    readings
}

/// Compares the second quarter of the run with the last, each by its median: disturbances come and go.
pub fn check(readings: &[Reading], plan: Plan, findings: &mut Findings) {
    for (index, (what, if_warm, if_cold)) in FIGURES.into_iter().enumerate() {
        let median = |quarter: f64| {
            let within = readings.iter().filter(|reading| (reading.progress * 4.0).floor() == quarter);
            let mut figures: Vec<_> = within.map(|reading| reading.figures[index]).collect();
            figures.sort_unstable();
            figures.get(figures.len() / 2).copied()
        };
        let allowed = if plan.length >= WARM { if_warm } else { if_cold };
        match median(1.0).zip(median(3.0)) {
            Some((early, late)) => findings.check(
                late - early <= allowed,
                format_args!("{early} to {late} {what} (at most +{allowed})"),
            ),
            None => findings.check(false, format_args!("too few readings of {what}")),
        }
    }
}
