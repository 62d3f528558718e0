//! How a run differs from its baseline.

use std::collections::BTreeMap;

use super::{Finding, Level, code, time};
use crate::figures::{bytes, duration, percent};
use crate::frames::{is_marker, short};
use crate::run::Run;
use crate::stacks::{Profile, ProfileKind};

/// Smaller changes are as likely to be noise.
const LEAST_CHANGE: f64 = 0.1;
const LEAST_SHARE_CHANGE: f64 = 0.05;

pub fn findings(run: &Run, baseline: &Run) -> Vec<Finding> {
    let kinds = [ProfileKind::Cpu, ProfileKind::Wall, ProfileKind::Ticks];
    let profiles = kinds.into_iter().find_map(|kind| run.profile(kind).zip(baseline.profile(kind)));
    [totals(run, baseline), profiles.and_then(|(now, before)| shifted(now, before)), method(run, baseline)]
        .into_iter()
        .flatten()
        .collect()
}

fn finding(is_worse: bool, section: &'static str, title: String, detail: String) -> Finding {
    Finding::new(if is_worse { Level::Advice } else { Level::Fine }, "Change", section, title, detail)
}

fn moved(ratio: f64) -> String {
    match ratio {
        2.0.. => format!("rose to {ratio:.1} times the baseline's"),
        1.0.. => format!("rose {}", percent(ratio - 1.0)),
        _ => format!("fell {}", percent(1.0 - ratio)),
    }
}

fn totals(run: &Run, baseline: &Run) -> Option<Finding> {
    let (now, before) = (&run.totals, &baseline.totals);
    let figures = [
        ("CPU time", now.cpu, before.cpu, duration as fn(f64) -> String),
        ("Recorded time", now.millis(), before.millis(), duration),
        ("Allocation", now.allocated, before.allocated, bytes),
        ("Peak resident memory", now.peak_resident, before.peak_resident, bytes),
    ];
    let known = figures.into_iter().filter_map(|(name, now, before, shown)| {
        let (now, before) = (now?, before.filter(|before| *before > 0.0)?);
        Some((name, now / before, format!("from {} to {}", shown(before), shown(now))))
    });
    let (changed, steady): (Vec<_>, Vec<_>) =
        known.partition(|(_, ratio, _)| (ratio - 1.0).abs() >= LEAST_CHANGE);
    let sentences = |figures: &[(&str, f64, String)]| -> String {
        figures.iter().map(|(name, _, span)| format!(" {name} went {span}.")).collect()
    };
    let Some(((name, ratio, span), others)) = changed.split_first() else {
        let title = format!("The totals are within {} of the baseline's", percent(LEAST_CHANGE));
        return (!steady.is_empty())
            .then(|| finding(false, "resources", title, sentences(&steady).trim().into()));
    };
    Some(finding(
        *ratio > 1.0,
        "resources",
        format!("{name} {}", moved(*ratio)),
        format!("It went {span}.{}", sentences(others)),
    ))
}

/// Shares, not times, so that runs of different lengths compare.
fn shifted(now: &Profile, before: &Profile) -> Option<Finding> {
    let mut shares = BTreeMap::<&str, [f64; 2]>::new();
    for (side, profile) in [before, now].into_iter().enumerate() {
        let sites = profile.sites();
        let total: f64 = sites.iter().map(|site| site.weight).sum();
        for site in sites.iter().filter(|site| !is_marker(site.method)) {
            shares.entry(site.method).or_default()[side] = site.weight / total;
        }
    }
    let mut shares: Vec<_> = shares.into_iter().collect();
    shares.sort_by(|(_, a), (_, b)| (b[1] - b[0]).total_cmp(&(a[1] - a[0])));
    let (grown, [was, is]) = shares.first().filter(|(_, [was, is])| is - was >= LEAST_SHARE_CHANGE)?;
    let what = if now.kind == ProfileKind::Cpu { "CPU" } else { "running" };
    let title =
        format!("{} grew from {} to {} of {what} time", code(short(grown)), percent(*was), percent(*is));
    let shrunk = shares.last().filter(|(_, [was, is])| was - is >= LEAST_SHARE_CHANGE);
    let detail = shrunk.map(|(method, [was, is])| {
        format!("{} shrank the most, from {} to {}.", code(short(method)), percent(*was), percent(*is))
    });
    Some(
        Finding::new(Level::Fact, "Change", time::section(now.kind), title, detail.unwrap_or_default())
            .searching(grown),
    )
}

/// The method whose change in pace adds up to the most time.
fn method(run: &Run, baseline: &Run) -> Option<Finding> {
    let means: BTreeMap<_, _> =
        baseline.methods.iter().map(|method| (&method.name, method.total / method.calls)).collect();
    let paired = run
        .methods
        .iter()
        .filter_map(|method| Some((method, *means.get(&method.name).filter(|mean| **mean > 0.0)?)));
    let changes = paired
        .map(|(method, was)| (method, was, method.total / method.calls))
        .filter(|(_, was, is)| (is / was - 1.0).abs() >= LEAST_CHANGE);
    let (method, was, is) = changes.max_by(|(a, a_was, a_is), (b, b_was, b_is)| {
        ((a_is - a_was).abs() * a.calls).total_cmp(&((b_is - b_was).abs() * b.calls))
    })?;
    let title = format!("The mean time of {} {}", code(short(&method.name)), moved(is / was));
    Some(finding(
        is > was,
        "methods",
        title,
        format!("A call took {}, and now takes {}.", duration(was), duration(is)),
    ))
}
