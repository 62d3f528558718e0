//! Runs a workload at a usual size and at ten times that, and prints how what the agent adds grows.

use std::{env, fs};

use sandweft_tests::{Java, Jdk, Loading, Output, Records, Usage, tools};

use crate::contenders::JDK;

pub const OLDEST_AND_NEWEST: [Jdk; 2] = [Jdk(8), JDK];

/// The share by which two bare runs can differ.
const NOISE: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub enum Way {
    Native,
    Jar,
    /// Once the workload has made its threads or classes. The command's own cost counts.
    Attach,
}

impl Way {
    pub const ALL: [Self; 3] = [Self::Native, Self::Jar, Self::Attach];

    fn load(self, program: Java, options: &str) -> Java {
        match self {
            Self::Native => program.profile(options),
            Self::Jar => program.loading(Loading::Jar).profile(options),
            Self::Attach => program.options([
                format!("-Dcli={}", tools::dist("bin/sandweft").display()),
                format!("-Doptions=reporter=file,outputDir={},{options}", Records::OUTPUT_DIR),
            ]),
        }
    }
}

/// One workload on one JDK. Its only argument is its size.
pub struct Table {
    programs: [Java; 2],
    bare: [Cost; 2],
}

#[derive(Clone, Copy)]
struct Cost {
    cpu_millis: f64,
    peak_mib: f64,
}

impl Table {
    pub fn start(main_class: &str, jdk: Jdk, large: u32, what: &str) -> Self {
        // A heap that is small and already touched keeps the collector's whims out of the peak.
        let heap = ["-XX:+UseSerialGC", "-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"];
        let sizes = [large / 10, large];
        let programs = sizes.map(|size| Java::new(main_class).on(jdk).options(heap).arg(size.to_string()));
        let bare = programs.each_ref().map(|program| measure(program).0);
        println!("\n{} and {large} {what}, JDK {}", sizes[0], jdk.0);
        println!(
            "  {:<26}{:>18}{:>8}{:>16}  work done at the larger size",
            "", "CPU ms", "growth", "peak MiB"
        );
        print_row("no agent", bare, 0.0, "");
        Self { programs, bare }
    }

    /// `proof` panics unless the run did the work, and says how it knows.
    pub fn add(&self, name: &str, way: Way, options: &str, proof: impl Fn(&Output) -> String) {
        let mut done = String::new();
        let added = [0, 1].map(|size| {
            let (cost, output) = measure(&way.load(self.programs[size].clone(), options));
            done = proof(&output);
            let bare = self.bare[size];
            Cost { cpu_millis: cost.cpu_millis - bare.cpu_millis, peak_mib: cost.peak_mib - bare.peak_mib }
        });
        print_row(
            &format!("+ {name}, {}", format!("{way:?}").to_lowercase()),
            added,
            self.bare[0].cpu_millis * NOISE,
            &done,
        );
    }
}

/// The round that took least CPU.
fn measure(program: &Java) -> (Cost, Output) {
    let rounds = env::var("ROUNDS").map_or(1, |rounds| rounds.parse().expect("ROUNDS is a number"));
    // A child's peak starts from ours, which this resets.
    fs::write("/proc/self/clear_refs", "5").expect("reset the peak");
    let runs = (0..rounds).map(|_| program.clone().into_cmd().measure());
    let (output, Usage { cpu, peak_bytes, .. }) = runs.min_by_key(|(_, usage)| usage.cpu).expect("a round");
    assert!(output.status.success(), "{output:?}");
    (Cost { cpu_millis: cpu.as_secs_f64() * 1e3, peak_mib: peak_bytes as f64 / f64::from(1 << 20) }, output)
}

fn print_row(name: &str, [small, large]: [Cost; 2], noise_millis: f64, done: &str) {
    let is_clear = small.cpu_millis.min(large.cpu_millis) > noise_millis;
    let growth =
        if is_clear { format!("{:.1}x", large.cpu_millis / small.cpu_millis) } else { "noise".into() };
    let row = format!(
        "{name:<26}{:>9.0}{:>9.0}{growth:>8}{:>8.0}{:>8.0}  {done}",
        small.cpu_millis, large.cpu_millis, small.peak_mib, large.peak_mib
    );
    println!("  {}", row.trim_end());
}
