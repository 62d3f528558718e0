//! Where time goes.

use super::{Finding, Level, capitalised, code, listed, named};
use crate::figures::{bytes, count_of, duration, percent};
use crate::frames::{is_marker, short};
use crate::jvm::Jvm;
use crate::run::Run;
use crate::stacks::{Profile, ProfileKind, Site};

/// Fewer samples than this say little.
const LEAST_SAMPLES: u64 = 100;

pub fn findings(run: &Run) -> Vec<Finding> {
    let cpu = run.profile(ProfileKind::Cpu);
    let wall = run.profile(ProfileKind::Wall).or_else(|| run.profile(ProfileKind::Ticks));
    [
        cpu.or(wall).and_then(computing),
        cpu.and_then(compiling),
        // A driver mostly waits for its executors, which is no news.
        wall.filter(|_| run.stages.is_empty()).and_then(waiting),
        run.profile(ProfileKind::Lock).and_then(|profile| locking(run, profile)),
        run.profile(ProfileKind::Allocation).and_then(|profile| allocating(run, profile)),
        throttled(run),
        slowest_method(run),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn section(kind: ProfileKind) -> &'static str {
    match kind {
        ProfileKind::Cpu => "profile-cpu",
        ProfileKind::Wall => "profile-wall",
        ProfileKind::Ticks => "profile-ticks",
        ProfileKind::Allocation => "profile-allocation",
        ProfileKind::Lock => "profile-lock",
    }
}

fn about(
    profile: &Profile,
    level: Level,
    topic: &'static str,
    site: &Site,
    title: String,
    detail: String,
) -> Finding {
    Finding::new(level, topic, section(profile.kind), title, detail.trim().into()).searching(site.method)
}

fn runners_up(sites: &[Site], total: f64) -> String {
    let next = sites.iter().skip(1).take(2).filter(|site| site.weight >= 0.01 * total);
    let next =
        listed(next.map(|site| format!("{} ({})", code(short(site.method)), percent(site.weight / total))));
    if next.is_empty() { next } else { format!(" Next: {next}.") }
}

fn computing(profile: &Profile) -> Option<Finding> {
    let mut sites = profile.sites();
    let total: f64 = sites.iter().map(|site| site.weight).sum();
    sites.retain(|site| !is_marker(site.method));
    let top = sites.first()?;
    let what = if profile.kind == ProfileKind::Cpu { "CPU" } else { "running" };
    let (share, method) = (percent(top.weight / total), code(short(top.method)));
    let title = match top.weight / total {
        ..0.1 => format!("No method stands out: the hottest, {method}, has {share} of {what} time"),
        _ => format!("{share} of {what} time goes to {method}"),
    };
    let mut detail = match top.leaf {
        leaf if leaf == top.method => "Its own code takes the largest part.".into(),
        leaf => format!("That includes the runtime code it calls, above all {}.", code(short(leaf))),
    };
    detail += &runners_up(&sites, total);
    if profile.count < LEAST_SAMPLES {
        detail += &format!(" With {}, these shares are rough.", count_of(profile.count, "sample"));
    }
    Some(about(profile, Level::Fact, "CPU", top, title, detail))
}

fn compiling(profile: &Profile) -> Option<Finding> {
    const JIT: &str = "_jvm_.jit";
    let share = Some(profile.under(JIT) / profile.total()).filter(|share| *share >= 0.25)?;
    let title = format!("JIT compilation took {} of CPU time", percent(share));
    let detail =
        "That is warm-up, which fades in a longer run. Fewer JVMs that live longer would pay it less often.";
    Some(Finding::new(Level::Fact, "CPU", section(profile.kind), title, detail.into()).searching(JIT))
}

fn waiting(profile: &Profile) -> Option<Finding> {
    let (sites, total) = profile.waits();
    let top = sites.first().filter(|top| top.weight >= 0.1 * total)?;
    let title = format!(
        "Working threads spend {} of their time waiting in {}",
        percent(top.weight / total),
        code(short(top.method))
    );
    let detail = format!("The wait is in {}.{}", code(short(top.leaf)), runners_up(&sites, total));
    Some(about(profile, Level::Fact, "Waiting", top, title, detail))
}

fn locking(run: &Run, profile: &Profile) -> Option<Finding> {
    let (sites, total) = (profile.sites(), profile.total());
    let (top, lived) = (sites.first()?, run.jvms.iter().map(|jvm| jvm.millis() * 1e6).sum::<f64>());
    let level = match total / lived {
        0.5.. => Level::Advice,
        0.02.. => Level::Fact,
        _ => return None,
    };
    let title = format!(
        "Threads waited {} for locks, {} of it in {}",
        duration(total / 1e6),
        percent(top.weight / total),
        code(short(top.method))
    );
    let class = top.leaf.strip_prefix("lock ").map(|class| format!("The lock there is a {}.", code(class)));
    Some(about(profile, level, "Locks", top, title, class.unwrap_or_default() + &runners_up(&sites, total)))
}

fn allocating(run: &Run, profile: &Profile) -> Option<Finding> {
    let (sites, total) = (profile.sites(), profile.total());
    let top = sites.first()?;
    let title =
        format!("{} allocates {} of {}", code(short(top.method)), percent(top.weight / total), bytes(total));
    let rate = run.totals.millis().filter(|millis| *millis > 0.0).map(|millis| bytes(total / millis * 1e3));
    let mut detail = rate.map(|rate| format!("In all, that is {rate} a second. ")).unwrap_or_default();
    detail.extend(
        top.leaf.strip_prefix("new ").map(|class| format!("The largest part there is {}.", code(class))),
    );
    Some(about(profile, Level::Fact, "Allocation", top, title, detail + &runners_up(&sites, total)))
}

fn throttled(run: &Run) -> Option<Finding> {
    let is_throttled =
        |jvm: &&Jvm| jvm.cpu.zip(jvm.cpu_quota).is_some_and(|(cpu, quota)| cpu >= 0.9 * quota * jvm.millis());
    let jvms: Vec<_> = run.jvms.iter().filter(is_throttled).collect();
    let title = format!("{} used nearly the whole CPU quota", capitalised(named(run, &jvms)));
    let detail = format!(
        "The container allows {} CPUs, so threads were probably throttled.",
        jvms.first()?.cpu_quota?
    );
    Some(Finding::new(Level::Advice, "CPU", "resources", title, detail))
}

fn slowest_method(run: &Run) -> Option<Finding> {
    // A method that ran once, as `main` does, only repeats the length of the run.
    let method =
        run.methods.iter().find(|method| method.calls > run.jvms.len() as f64).or(run.methods.first())?;
    let title = format!(
        "{} took {} in {}",
        code(short(&method.name)),
        duration(method.total),
        count_of(method.calls as u64, "call")
    );
    let mean = duration(method.total / method.calls.max(1.0));
    let mut detail =
        format!("A call takes {mean} on average, and the longest took {}.", duration(method.longest));
    if method.errors > 0.0 {
        detail += &format!(" {} ended in an exception.", percent(method.errors / method.calls));
    }
    Some(Finding::new(Level::Fact, "Methods", "methods", title, detail))
}
