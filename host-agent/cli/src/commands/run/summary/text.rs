//! The summary as a few lines of text.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use sandweft_model::Config;
use sandweft_model::problem::Printable;
use sandweft_report::{Method, Run};

use super::{Jvm, Summary};
use crate::terminal::{bytes, count_of, grouped, millis};

const MOST_METHODS: usize = 10;
const MOST_FRAMES: usize = 5;
const MOST_JVMS: usize = 4;

impl Summary {
    pub fn text(&self, run: &Run, config: &Config, folder: &Path, elapsed: Duration) -> String {
        let folder = folder.display();
        let heading = format!("sandweft: summary of {}", millis(elapsed.as_secs_f64() * 1e3));
        let mut ending = self.losses(run);
        ending.push(format!("Records are in {folder}"));
        let sections = [
            vec![heading],
            slowest_methods(run, config),
            slowest_payloads(run),
            self.hottest_frames(),
            self.resources(),
            ending,
        ];
        let lines = sections
            .into_iter()
            .filter(|lines| !lines.is_empty())
            .flat_map(|lines| [String::new()].into_iter().chain(lines));
        lines.map(|line| format!("{}\n", Printable(&line))).collect()
    }

    fn hottest_frames(&self) -> Vec<String> {
        let (frames, of) = match self.cpu_frames.total {
            0 => (&self.wall_frames, "runnable threads"),
            _ => (&self.cpu_frames, "CPU time"),
        };
        let total = frames.total;
        let ranked = frames.ranked().into_iter().take(MOST_FRAMES).map(|((frame, caller), count)| {
            let caller = caller.as_ref().map(|caller| format!(", under {caller}")).unwrap_or_default();
            format!("{:>8.1}%  {frame}{caller}", 100.0 * count as f64 / total as f64)
        });
        let heading = format!("Hottest frames, in {} of {of}", count_of(total, "sample"));
        (total > 0).then_some(heading).into_iter().chain(ranked).collect()
    }

    fn resources(&self) -> Vec<String> {
        let mut jvms: Vec<_> = self.jvms.values().collect();
        jvms.sort_by_key(|jvm| Reverse(jvm.latest.process_cpu_time));
        let shown = jvms.iter().take(MOST_JVMS).flat_map(|jvm| jvm.resources(jvms.len() > 1));
        let hidden = jvms.len().saturating_sub(MOST_JVMS) as u64;
        shown.chain((hidden > 0).then(|| format!("  and {} more", grouped(hidden)))).collect()
    }

    fn losses(&self, run: &Run) -> Vec<String> {
        let (dropped, mut lines) = (run.dropped(str::to_owned), Vec::new());
        if !dropped.is_empty() {
            lines.push(format!("Dropped: {}", dropped.join(", ")));
        }
        if let skipped @ 1.. = run.statuses().map(|status| status.skipped_methods).sum() {
            lines.push(format!("Skipped: {} could not be woven", count_of(skipped, "matching method")));
        }
        if self.has_rolled_away {
            lines.push(
                "Partial: rolling has removed the oldest records; raise rollingCount, or set enableRolling=false"
                    .into(),
            );
        }
        let unfinished =
            self.jvms.len().saturating_sub(run.statuses().filter(|status| status.is_final).count());
        if unfinished > 0 {
            let jvms = count_of(unfinished as u64, "JVM");
            lines
                .push(format!("Incomplete: {jvms} wrote no final report (killed, crashed or still running)"));
        }
        lines
    }
}

impl Jvm {
    fn resources(&self, named: bool) -> Vec<String> {
        let latest = &self.latest;
        let mut memory = format!("Memory: most heap seen in use {}", bytes(self.most_heap_used));
        memory
            .extend(latest.heap_memory_max.filter(|max| *max > 0.0).map(|max| format!(" of {}", bytes(max))));
        memory.extend(latest.peak_resident.map(|peak| format!("; peak resident {}", bytes(peak as f64))));
        let collectors: Vec<_> = (latest.gc.iter().filter(|collector| collector.collection_count > 0))
            .map(|collector| {
                let count = count_of(collector.collection_count.unsigned_abs(), "collection");
                format!(
                    "{}, {count} in {} ms",
                    collector.name,
                    grouped(collector.collection_time.max(0).unsigned_abs())
                )
            })
            .collect();
        let gc = if collectors.is_empty() { "no collections".into() } else { collectors.join("; ") };
        let cpu = latest.process_cpu_time.map(|nanos| format!("CPU:    {}", millis(nanos as f64 / 1e6)));
        let indent = if named { "  " } else { "" };
        let lines =
            cpu.into_iter().chain([memory, format!("GC:     {gc}")]).map(|line| format!("{indent}{line}"));
        named.then(|| format!("JVM {}", latest.name)).into_iter().chain(lines).collect()
    }
}

fn slowest_methods(run: &Run, config: &Config) -> Vec<String> {
    if config.duration_rules.is_empty() {
        return vec![
            "Slowest methods: none were timed; add --set 'durationProfiling=your.package.*.*'".into(),
        ];
    }
    if run.methods().is_empty() {
        return vec!["Slowest methods: no call that durationProfiling matches came to an end".into()];
    }
    ranked(run.methods(), "Slowest methods, callees included", ["threw", "method"])
}

fn slowest_payloads(run: &Run) -> Vec<String> {
    let rows = run.hot_spots().iter().map(|spot| Method {
        name: format!("{}: {}", format!("{} {}", spot.probe, spot.kind).trim_end(), spot.payload),
        calls: spot.calls,
        errors: spot.errors,
        total: spot.total,
        longest: spot.longest,
        worst_p99: None,
    });
    match rows.collect::<Vec<_>>().as_slice() {
        [] => Vec::new(),
        rows => ranked(rows, "Slowest operations that probes saw", ["failed", "payload"]),
    }
}

fn ranked(methods: &[Method], heading: &str, [errors, name]: [&str; 2]) -> Vec<String> {
    let mut methods: Vec<_> = methods.iter().collect();
    methods.sort_unstable_by(|a, b| b.total.total_cmp(&a.total).then(a.name.cmp(&b.name)));
    let row = |[total, calls, mean, longest, threw, name]: [&str; 6]| {
        format!("{total:>9} {calls:>13} {mean:>9} {longest:>9} {threw:>7}  {name}")
    };
    let mut lines = vec![heading.into(), row(["total", "calls", "mean", "max", errors, name])];
    lines.extend(methods.iter().take(MOST_METHODS).map(|method| {
        let [total, mean, longest] =
            [method.total, method.total / method.calls.max(1.0), method.longest].map(millis);
        let [calls, threw] = [method.calls, method.errors].map(|count| grouped(count as u64));
        row([&total, &calls, &mean, &longest, &threw, &method.name])
    }));
    lines.extend((methods.len() > MOST_METHODS).then(|| "  and more, in the report".into()));
    lines
}
