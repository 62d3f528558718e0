//! What the report lacks.

use sandweft_model::problem::Printable;
use sandweft_model::record::PluginState;

use super::{Finding, Level, capitalised, code, listed, named};
use crate::figures::{count_of, duration, percent};
use crate::jvm::Ending;
use crate::run::Run;
use crate::stacks::ProfileKind;

pub fn findings(run: &Run) -> Vec<Finding> {
    let mut findings: Vec<_> =
        [disabled(run), dropped(run), unwoven(run), unwalked(run), unfinished(run), unread(run)]
            .into_iter()
            .flatten()
            .collect();
    if findings.is_empty() && run.jvms.iter().all(|jvm| jvm.ending == Ending::Finished) {
        let cost = run.statuses().map(|status| status.agent_cpu_nanos as f64 / 1e6).sum();
        let detail = format!(
            "The recording is complete. The agent's own threads used {} of CPU time.",
            duration(cost)
        );
        findings.push(finding(Level::Fine, "Nothing was dropped".into(), detail));
    }
    findings
}

fn finding(level: Level, title: String, detail: String) -> Finding {
    Finding::new(level, "Recording", "recording", title, detail)
}

fn disabled(run: &Run) -> Option<Finding> {
    let mut all = run
        .statuses()
        .flat_map(|status| status.probes.iter().map(|probe| &probe.plugin).chain(&status.plugins));
    let plugin = all.find(|plugin| plugin.state == PluginState::Disabled)?;
    let detail = plugin.last_error.as_ref().map(|error| format!("Its last error: {}", code(error)));
    Some(finding(
        Level::Problem,
        format!("The plugin {} was disabled", code(&plugin.name)),
        detail.unwrap_or_default(),
    ))
}

fn dropped(run: &Run) -> Option<Finding> {
    let all = listed(run.dropped(code));
    let detail = "It drops data rather than hold the application up, so totals may be too low.";
    (!all.is_empty()).then(|| finding(Level::Advice, format!("The agent dropped {all}"), detail.into()))
}

fn unwoven(run: &Run) -> Option<Finding> {
    let count = run.statuses().map(|status| status.skipped_methods).max().filter(|count| *count > 0)?;
    let detail =
        run.skipped_methods.first().map(|reason| format!("For one: {}", code(reason))).unwrap_or_default();
    Some(finding(Level::Fact, format!("{} could not be woven", count_of(count, "matching method")), detail))
}

fn unwalked(run: &Run) -> Option<Finding> {
    let profile = run.profile(ProfileKind::Cpu)?;
    let share = Some(profile.under("_unwalkable_.") / profile.total()).filter(|share| *share >= 0.05)?;
    let detail = "It counts in the total, and towards its last known callers, if any.";
    Some(finding(Level::Fact, format!("{} of CPU time has no exact stack", percent(share)), detail.into()))
}

fn unfinished(run: &Run) -> Option<Finding> {
    let jvms: Vec<_> = run.jvms.iter().filter(|jvm| jvm.ending == Ending::Open).collect();
    let title = format!("{} wrote no last record", capitalised(named(run, &jvms)));
    let detail =
        "A JVM writes one as it exits. Without it, the JVM is running still, was killed, or crashed.";
    (!jvms.is_empty()).then(|| finding(Level::Advice, title, detail.into()))
}

fn unread(run: &Run) -> Option<Finding> {
    let left_out =
        listed(run.left_out.iter().map(|(kind, count)| count_of(*count, &format!("{kind} record"))));
    let mut sentences = Vec::new();
    sentences.extend(run.unreadable.as_ref().map(|warning| format!("The reader {}.", Printable(warning))));
    sentences.extend((!left_out.is_empty()).then(|| format!("Tables were full, and lack {left_out}.")));
    (!sentences.is_empty())
        .then(|| finding(Level::Advice, "Some input is not in this report".into(), sentences.join(" ")))
}
