//! One run: the JVM, all that disturbs it, and what is found.

use std::collections::HashSet;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use sandweft_tests::{Cmd, Folder, Java, Jdk, Output, Process, tools};

use crate::account::Account;
use crate::config::Config;
use crate::servers::Servers;
use crate::volume::Volume;
use crate::{Plan, clients, load, vitals, volume};

/// A fixed heap, touched at once, so that it adds no growth of its own to resident memory.
const JVM_OPTIONS: [&str; 3] = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"];

/// What the threads of a run share.
pub struct Run {
    pub plan: Plan,
    pub jvm: Process,
    pub port: u16,
    began: Instant,
    has_failed: AtomicBool,
}

impl Run {
    /// How much of the run has passed, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.began.elapsed().div_duration_f64(self.plan.length)
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// Rests, and says whether the run goes on.
    pub fn after(&self, rest: Duration) -> bool {
        let until = Instant::now() + rest;
        while self.progress() < 1.0 && !self.has_failed() {
            let Some(left) = until.checked_duration_since(Instant::now()) else { return true };
            sleep(left.min(Duration::from_millis(200)));
        }
        false
    }

    /// A panic in `work` ends the run for all.
    fn watching<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        outcome.inspect_err(|_| self.has_failed.store(true, Relaxed)).ok()
    }
}

#[derive(Default)]
pub struct Findings {
    lines: Vec<String>,
    faults: usize,
}

impl Findings {
    pub fn cut_short() -> Self {
        let mut findings = Self::default();
        findings.check(false, "the run was cut short; the reason is above");
        findings
    }

    /// Notes a figure, and whether it is as required.
    pub fn check(&mut self, holds: bool, figure: impl fmt::Display) {
        self.faults += usize::from(!holds);
        self.lines.push(format!("{} {figure}", if holds { "ok    " } else { "FAILED" }));
    }

    fn quote<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        self.lines.extend(lines.map(|line| format!("  | {line:.300}")));
    }

    pub fn is_sound(&self) -> bool {
        self.faults == 0
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", if self.is_sound() { "passed" } else { "FAILED" })?;
        self.lines.iter().try_for_each(|line| writeln!(out, "  {line}"))
    }
}

fn start(plan: Plan, folder: &Folder) -> Run {
    let java = Java::new("shop.Soak").on(plan.jdk).class_path(tools::classes("tenants"));
    let java = java.options(JVM_OPTIONS).options(plan.flags()).agent("configFile=agent.yaml");
    let java = java.option(format!("-Dvirtual={}", plan.jdk >= Jdk(21)));
    let java = java.option(tools::c_agent("malloc_use", folder));
    let cmd = volume::mounted_for(folder).args(java.command_line());
    let mut jvm = Cmd::quiet(cmd).env("SANDWEFT_CACHE_DIR", tools::plugin_cache()).start();
    let ready = jvm.wait_for("the shop is open", |jvm| {
        jvm.stdout().lines().find_map(|line| line.strip_prefix("ready ")?.parse().ok())
    });
    Run { plan, jvm, port: ready, began: Instant::now(), has_failed: AtomicBool::new(false) }
}

pub fn run(plan: Plan) -> Findings {
    let (folder, account) = (Folder::new(), Account::default());
    let servers = Servers::start(&account);
    let config = Config::write(&folder, &servers, plan.jdk);
    let run = start(plan, &folder);
    let volume = Volume::of(&run.jvm);

    let done = thread::scope(|scope| {
        let run = &run;
        let requests = scope.spawn(|| run.watching(|| load::drive(run)));
        let reloads = scope.spawn(|| run.watching(|| config.keep_changing(run)));
        let commands = scope.spawn(|| run.watching(|| clients::come_and_go(run)));
        let outages = scope.spawn(|| run.watching(|| servers.stop_and_return(run)));
        let fillings = scope.spawn(|| run.watching(|| volume.fill_and_empty(run, &account)));
        let readings = run.watching(|| vitals::read_until_the_end(run));
        let counts = [reloads, commands, outages, fillings].map(|thread| thread.join().ok().flatten());
        Some((requests.join().ok()??, counts.into_iter().collect::<Option<Vec<_>>>()?, readings?))
    });
    let Some((requests, counts, readings)) = done else {
        let mut findings = Findings::cut_short();
        show_the_end(&run.jvm, &mut findings);
        return findings;
    };
    let ending = Instant::now();
    let output = run.jvm.finish();
    volume.harvest(&account);

    let mut findings = Findings::default();
    let (status, took) = (output.status, ending.elapsed());
    findings.check(status.success(), format_args!("{status}, {took:.1?} after it was told to end"));
    check_output(&output, &mut findings);
    findings.check(requests.all > 0, &requests);
    let disturbances =
        ["config and plugin reloads", "clients", "server outages", "times the volume was full"];
    for (count, what) in counts.into_iter().zip(disturbances) {
        findings.check(count > 0, format_args!("{count} {what}"));
    }
    let forsaken = servers.forsaken();
    findings.check(forsaken == 0, format_args!("{forsaken} servers had no request after they returned"));
    vitals::check(&readings, plan, &mut findings);
    if status.success() {
        account.check(&requests, &output, &mut findings);
    }
    findings
}

/// The JVM reports crashes and misuse of JNI on stdout, and Tomcat reports a servlet's exception on stderr.
fn check_output(output: &Output, findings: &mut Findings) {
    let is_the_shops = |line: &&str| line.starts_with("ready ") || line.starts_with("RESULT ");
    let is_alarming = |line: &&str| match line.strip_prefix("sandweft: ") {
        Some(log) => log.starts_with("error: ") && !log.contains(Config::MISTAKE),
        None => ["\tat ", "Exception", "Error", "VM warning"].iter().any(|mark| line.contains(mark)),
    };
    let stdout = output.stdout.lines().filter(|line| !is_the_shops(line));
    let lines: Vec<_> = stdout.chain(output.stderr.lines().filter(is_alarming)).collect();
    findings
        .check(lines.is_empty(), format_args!("{} lines of JVM warnings, exceptions or errors", lines.len()));
    let mut seen = HashSet::new();
    findings.quote(lines.into_iter().filter(|line| seen.insert(*line)).take(60));
}

/// What helps to find the cause of a crash or a hang.
fn show_the_end(jvm: &Process, findings: &mut Findings) {
    let crash = std::fs::read_to_string(jvm.folder().join(format!("hs_err_pid{}.log", jvm.pid())));
    let (stdout, stderr, crash) = (jvm.stdout(), jvm.stderr(), crash.unwrap_or_default());
    let last_logs = stderr.lines().skip(stderr.lines().count().saturating_sub(30));
    findings.quote(last_logs.chain(stdout.lines().take(40)).chain(crash.lines().take(100)));
}
