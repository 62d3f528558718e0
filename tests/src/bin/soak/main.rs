//! Runs Tomcat and H2 under load with everything on, while all around them changes and fails.
//! `docs/testing.md` says what is done and what is required.

mod account;
mod clients;
mod config;
mod http;
mod load;
mod run;
mod servers;
mod vitals;
mod volume;

use std::fmt;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use sandweft_tests::Jdk;

/// Soaks the agent in dist/. Without --jdks it runs the whole matrix, in about 35 minutes.
#[derive(Parser)]
struct Options {
    /// The JDKs to run side by side, such as 8,17,25
    #[arg(long, value_delimiter = ',')]
    jdks: Vec<u32>,
    /// The length of each run [default: 20, and 3 for the matrix's short runs]
    #[arg(long, value_parser = minutes)]
    minutes: Option<Duration>,
    /// [default: the JVM's own choice]
    #[arg(long, requires = "jdks")]
    collector: Option<Collector>,
    /// Runs with -Xcheck:jni
    #[arg(long, requires = "jdks")]
    check_jni: bool,
    /// Requests a second, for each JVM
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// Prints each reading of memory, threads and descriptors
    #[arg(long)]
    verbose: bool,
    /// More options for the JVMs
    #[arg(last = true)]
    jvm_options: Vec<String>,
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse().ok().filter(|minutes| (0.5..=100_000.0).contains(minutes));
    minutes.map(|minutes: f64| Duration::from_secs_f64(minutes * 60.0)).ok_or("give a number from 0.5")
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Collector {
    G1,
    Parallel,
    Serial,
    Zgc,
    Shenandoah,
}

impl Collector {
    fn flag(self) -> &'static str {
        match self {
            Self::G1 => "-XX:+UseG1GC",
            Self::Parallel => "-XX:+UseParallelGC",
            Self::Serial => "-XX:+UseSerialGC",
            Self::Zgc => "-XX:+UseZGC",
            Self::Shenandoah => "-XX:+UseShenandoahGC",
        }
    }
}

/// One run.
#[derive(Clone, Copy)]
struct Plan {
    jdk: Jdk,
    length: Duration,
    collector: Option<Collector>,
    check_jni: bool,
    options: &'static Options,
}

impl Plan {
    fn flags(self) -> impl Iterator<Item = &'static str> {
        let own = [self.collector.map(Collector::flag), self.check_jni.then_some("-Xcheck:jni")];
        own.into_iter().flatten().chain(self.options.jvm_options.iter().map(String::as_str))
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "JDK {}", self.jdk.0)?;
        self.flags().try_for_each(|flag| write!(out, " {flag}"))?;
        write!(out, ", {} s", self.length.as_secs())
    }
}

/// The runs of a wave go side by side.
fn waves(options: &'static Options) -> Vec<Vec<Plan>> {
    let plan = |jdk, minutes, collector, check_jni| {
        let length = options.minutes.unwrap_or(Duration::from_mins(minutes));
        Plan { jdk: Jdk(jdk), length, collector, check_jni, options }
    };
    if !options.jdks.is_empty() {
        return vec![
            options.jdks.iter().map(|&jdk| plan(jdk, 20, options.collector, options.check_jni)).collect(),
        ];
    }
    let collectors = |jdk, collectors: [Collector; 3]| collectors.map(|each| plan(jdk, 3, Some(each), false));
    let checked = |jdk| plan(jdk, 3, None, true);
    vec![
        [8, 17, 25].map(|jdk| plan(jdk, 20, None, false)).into(),
        collectors(17, [Collector::Parallel, Collector::Zgc, Collector::Shenandoah]).into(),
        collectors(25, [Collector::G1, Collector::Zgc, Collector::Shenandoah]).into(),
        vec![plan(8, 3, Some(Collector::G1), false), checked(8), checked(11)],
        [17, 21, 25].map(checked).into(),
    ]
}

fn main() -> ExitCode {
    let mut failed = 0;
    for wave in waves(Box::leak(Box::new(Options::parse()))) {
        thread::scope(|scope| {
            let runs: Vec<_> = wave.iter().map(|&plan| (plan, scope.spawn(move || run::run(plan)))).collect();
            for (plan, run) in runs {
                let findings = run.join().unwrap_or_else(|_| run::Findings::cut_short());
                println!("{plan}: {findings}");
                failed += usize::from(!findings.is_sound());
            }
        });
    }
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
