//! What garbage collection costs, and whether heaps and containers are the right size.

use super::{Finding, Level, capitalised, code, named};
use crate::figures::{bytes, count_of, duration, percent};
use crate::jvm::{Jvm, Verdict};
use crate::run::Run;

const COSTLY_GC_SHARE: f64 = 0.05;
const GRAVE_GC_SHARE: f64 = 0.2;
const LONG_PAUSE_MILLIS: f64 = 1000.0;
pub const NEARLY_FULL: f64 = 0.9;
const MOST_HEAPS: usize = 3;

pub fn findings(run: &Run) -> Vec<Finding> {
    // Executors share one setting, so they get one verdict; so do the JVMs of a fleet of one program.
    let mut groups = std::collections::BTreeMap::<_, Vec<&Jvm>>::new();
    for jvm in run.jvms.iter().filter(|jvm| jvm.advice.is_some()) {
        groups.entry((&jvm.identity.app_id, &jvm.identity.role, &jvm.program)).or_default().push(jvm);
    }
    let mut heaps: Vec<_> = groups.values().filter_map(|group| heap(run, group)).collect();
    heaps.sort_by_key(|finding| finding.level);
    heaps.truncate(MOST_HEAPS);
    gc_cost(run).into_iter().chain(nearly_full(run)).chain(heaps).collect()
}

fn gc_cost(run: &Run) -> Option<Finding> {
    let (share, paused) = (run.totals.gc_share?, run.totals.gc?);
    let sum = |figure: fn(&Jvm) -> Option<f64>| run.jvms.iter().filter_map(figure).sum::<f64>();
    let collections = sum(|jvm| jvm.collections) as u64;
    if collections == 0 {
        let detail = "The heap never filled while it was watched.";
        return Some(Finding::new(
            Level::Fine,
            "GC",
            "resources",
            "No garbage collection ran".into(),
            detail.into(),
        ));
    }
    let longest = run.jvms.iter().filter_map(|jvm| jvm.longest_pause).reduce(f64::max);
    let (worst, worst_share) =
        run.jvms.iter().filter_map(|jvm| Some((jvm, jvm.gc_share?))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let level = match worst_share {
        GRAVE_GC_SHARE.. => Level::Problem,
        COSTLY_GC_SHARE.. => Level::Advice,
        _ if longest >= Some(LONG_PAUSE_MILLIS) => Level::Advice,
        _ => Level::Fine,
    };
    let mut detail = format!(
        "{} stopped the application for {} in all",
        count_of(collections, "collection"),
        duration(paused)
    );
    detail.extend(longest.map(|longest| format!("; the longest pause was {}", duration(longest))));
    detail += ".";
    if run.jvms.len() > 1 {
        detail += &format!(" The share is highest on {}, at {}.", named(run, &[worst]), percent(worst_share));
    }
    if level != Level::Fine {
        let explicit = sum(|jvm| Some(jvm.explicit_gc));
        detail += &match explicit >= 0.3 * paused {
            true => format!(" Calls of {} caused {} of that.", code("System.gc()"), duration(explicit)),
            false => " Allocate less, or give the heap more room.".into(),
        };
    }
    let title = format!("Garbage collection costs {} of the time", percent(share));
    Some(Finding::new(level, "GC", "resources", title, detail))
}

fn nearly_full(run: &Run) -> Option<Finding> {
    let mut jvms: Vec<_> = run.jvms.iter().filter(|jvm| jvm.fullness() >= Some(NEARLY_FULL)).collect();
    jvms.sort_by(|a, b| b.fullness().unwrap_or(0.0).total_cmp(&a.fullness().unwrap_or(0.0)));
    let fullest = jvms.first()?;
    let title = format!("{} came close to the container's memory limit", capitalised(named(run, &jvms)));
    let remedy = match (&fullest.identity.role, fullest.advice) {
        (Some(role), Some(advice)) => {
            format!("Try {}.", code(&format!("spark.{role}.memoryOverhead={}", size(advice.overhead))))
        }
        _ => "Raise the limit, or lower the heap.".into(),
    };
    let detail = format!(
        "Resident memory reached {} of {}, and past the limit the kernel kills the process. {remedy}",
        bytes(fullest.peak_resident?),
        bytes(fullest.memory_limit?)
    );
    Some(Finding::new(Level::Problem, "Memory", "resources", title, detail))
}

/// The JVM that needs the most decides for its group.
fn heap(run: &Run, group: &[&Jvm]) -> Option<Finding> {
    let advised = group.iter().filter_map(|jvm| Some((*jvm, jvm.advice?)));
    let need = |jvm: &Jvm| jvm.heap_after_gc.or(jvm.heap_peak).unwrap_or(0.0);
    let (jvm, advice) = advised.max_by(|(a_jvm, a), (b_jvm, b)| {
        a.heap.total_cmp(&b.heap).then(need(a_jvm).total_cmp(&need(b_jvm)))
    })?;
    let subject = match group {
        _ if group.len() == run.jvms.len() && jvm.identity.role.is_none() => "The heap".into(),
        [_, _, ..] if jvm.identity.is("executor") => "The executors' heap".into(),
        [_] if jvm.label == "driver" => "The driver's heap".into(),
        _ => format!("The heap of {}", named(run, group)),
    };
    let setting = code(&match &jvm.identity.role {
        Some(role) => format!("spark.{role}.memory={}", size(advice.heap)),
        None => format!("-Xmx{}", size(advice.heap)),
    });
    let max = bytes(jvm.heap_max?);
    let held = match jvm.heap_after_gc {
        Some(after_gc) => format!("No collection left more than {} of {max} in use.", bytes(after_gc)),
        None => format!("No more than {} of {max} was seen in use.", bytes(jvm.heap_peak?)),
    };
    let (level, verdict, detail) = match advice.verdict {
        Verdict::TooSmall => {
            let detail = format!(
                "Late in the run, even the best collection left {} of {max} in use. Try {setting}, and if that \
                 fills too, look for a leak.",
                bytes(jvm.heap_floor?)
            );
            (Level::Problem, "is too small", detail)
        }
        Verdict::TooLarge => {
            let caveat =
                if jvm.identity.is("executor") { ", though tasks would spill to disk sooner" } else { "" };
            (
                if jvm.heap_was_chosen { Level::Advice } else { Level::Fact },
                "is larger than this run needed",
                format!("{held} {setting} would leave ample room{caveat}."),
            )
        }
        Verdict::Fits => (Level::Fine, "fits the work", held),
    };
    Some(Finding::new(level, "Memory", "resources", format!("{subject} {verdict}"), detail))
}

/// As the JVM and Spark take it.
fn size(bytes: f64) -> String {
    match bytes as u64 >> 20 {
        mebibytes if mebibytes % 1024 == 0 => format!("{}g", mebibytes / 1024),
        mebibytes => format!("{mebibytes}m"),
    }
}
