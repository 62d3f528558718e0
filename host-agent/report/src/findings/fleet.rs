//! Stragglers, stages, and JVMs that were killed.

use super::memory::NEARLY_FULL;
use super::{Finding, Level, capitalised, listed, named};
use crate::figures::{count_of, duration, percent};
use crate::jvm::Ending;
use crate::names::heaviest;
use crate::run::Run;
use crate::spark::Stage;

pub fn findings(run: &Run) -> Vec<Finding> {
    [killed(run), straggler(run), busiest_stage(run)].into_iter().flatten().collect()
}

fn killed(run: &Run) -> Option<Finding> {
    let jvms: Vec<_> = run.jvms.iter().filter(|jvm| jvm.ending == Ending::Killed).collect();
    let title = format!(
        "{} {} killed or crashed",
        capitalised(named(run, &jvms)),
        if jvms.len() == 1 { "was" } else { "were" }
    );
    let lived = duration(jvms.first()?.millis());
    let mut detail = format!(
        "The records of {} stop after {lived}, without the one that a JVM writes as it exits.",
        named(run, &jvms[..1])
    );
    if let Some((jvm, fullness)) =
        jvms.iter().find_map(|jvm| Some((jvm, jvm.fullness().filter(|share| *share >= NEARLY_FULL)?)))
    {
        detail += &format!(
            " Memory is the likely cause: {} had reached {} of its limit.",
            named(run, &[jvm]),
            percent(fullness)
        );
    }
    Some(Finding::new(Level::Problem, "Fleet", "fleet", title, detail))
}

fn straggler(run: &Run) -> Option<Finding> {
    let lead = |stage: &&Stage| stage.slowest.length - stage.typical.unwrap_or(0.0);
    let stages = heaviest(run.stages.iter().filter(|stage| stage.has_straggler), usize::MAX, lead);
    let (stage, others) = stages.split_first()?;
    let length =
        |length: f64| if stage.in_ticks { count_of(length as u64, "sample") } else { duration(length) };
    let (task, executor) = (stage.slowest, named(run, &[&run.jvms[stage.slowest.jvm as usize]]));
    let title = format!("Stage {} waited for a straggler: task {} on {executor}", stage.number, task.index);
    let mut detail = format!(
        "It ran for {}, while most of the stage's other tasks took {} or less.",
        length(task.length),
        length(stage.typical?)
    );
    if task.usage.cpu > 0.0 {
        let others_cpu = (stage.usage.cpu - task.usage.cpu) / (stage.tasks - 1) as f64;
        detail += match task.usage.cpu >= 1.5 * others_cpu {
            true => " It also used more CPU than they did, which points to skewed data.",
            false => " It used little more CPU than they did, so look at its host, its I/O and its GC.",
        };
    }
    if !others.is_empty() {
        detail += &format!(
            " The same happened in {}.",
            listed(others.iter().map(|stage| format!("stage {}", stage.number)))
        );
    }
    Some(Finding::new(Level::Advice, "Spark", "stages", title, detail))
}

fn busiest_stage(run: &Run) -> Option<Finding> {
    let total: f64 = run.stages.iter().map(|stage| stage.usage.cpu).sum();
    let stage =
        run.stages.iter().max_by(|a, b| a.usage.cpu.total_cmp(&b.usage.cpu)).filter(|_| total > 0.0)?;
    let title =
        format!("Stage {} used {} of the tasks' CPU time", stage.number, percent(stage.usage.cpu / total));
    let mut detail =
        format!("That is {} in {}.", duration(stage.usage.cpu), count_of(stage.tasks as u64, "task"));
    if let Some(cpu) = run.totals.cpu.filter(|cpu| *cpu >= total) {
        detail += &format!(" Tasks account for {} of all the CPU time of these JVMs.", percent(total / cpu));
    }
    Some(Finding::new(Level::Fact, "Spark", "stages", title, detail))
}
