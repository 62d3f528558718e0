//! The summary as a few lines of text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;
use sandweft_model::Config;
use sandweft_model::problem::Printable;

use super::{Jvm, Method, Summary};
use crate::records::types::AgentStatus;
use crate::terminal::{bytes, count_of, grouped, millis};

const MOST_METHODS: usize = 10;
const MOST_FRAMES: usize = 5;
const MOST_JVMS: usize = 4;

impl Summary {
    pub fn text(&self, config: &Config, folder: &Path, elapsed: Duration) -> String {
        let folder = folder.display();
        if self.jvms.is_empty() {
            return format!(
                "sandweft: no JVM wrote records to {} in this run\n",
                Printable(&folder.to_string())
            );
        }
        let heading = format!("sandweft: summary of {}", millis(elapsed.as_secs_f64() * 1e3));
        let mut ending = self.losses();
        ending.push(format!("Records are in {folder}"));
        let sections = [
            vec![heading],
            self.slowest_methods(config),
            self.slowest_payloads(),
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

    fn slowest_methods(&self, config: &Config) -> Vec<String> {
        if config.duration_rules.is_empty() {
            return vec![
                "Slowest methods: none were timed; add --set 'durationProfiling=your.package.*.*'".into(),
            ];
        }
        if self.methods.is_empty() {
            return vec!["Slowest methods: no call that durationProfiling matches came to an end".into()];
        }
        ranked(&self.methods, "Slowest methods, callees included", ["threw", "method"])
    }

    fn slowest_payloads(&self) -> Vec<String> {
        match self.payloads.is_empty() {
            true => Vec::new(),
            false => ranked(&self.payloads, "Slowest operations that probes saw", ["failed", "payload"]),
        }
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
        jvms.sort_by_key(|jvm| Reverse(jvm.latest.as_ref().map(|latest| latest.process_cpu_time)));
        let shown = jvms.iter().take(MOST_JVMS).flat_map(|jvm| jvm.resources(jvms.len() > 1));
        shown.chain(remainder(jvms.len(), MOST_JVMS)).collect()
    }

    fn losses(&self) -> Vec<String> {
        let statuses = || self.jvms.values().filter_map(|jvm| jvm.status.as_ref());
        let sum = |field: fn(&AgentStatus) -> u64| statuses().map(field).sum::<u64>();
        let mut dropped = vec![
            (sum(|status| status.dropped_calls), "call", String::new()),
            (sum(|status| status.dropped_arguments), "argument value", String::new()),
            (sum(|status| status.dropped_samples), "sample", String::new()),
        ];
        let mut by_reporter = BTreeMap::<&str, u64>::new();
        for plugin in statuses().flat_map(|status| &status.plugins) {
            *by_reporter.entry(&plugin.name).or_default() += plugin.dropped;
        }
        dropped
            .extend(by_reporter.into_iter().map(|(name, count)| (count, "record", format!(" for {name}"))));
        dropped.retain(|(count, ..)| *count > 0);
        let dropped: Vec<_> =
            dropped.into_iter().map(|(count, noun, rest)| count_of(count, noun) + &rest).collect();

        let mut lines = Vec::new();
        if !dropped.is_empty() {
            lines.push(format!("Dropped: {}", dropped.join(", ")));
        }
        if let skipped @ 1.. = sum(|status| status.skipped_methods) {
            lines.push(format!("Skipped: {} could not be woven", count_of(skipped, "matching method")));
        }
        if self.has_rolled_away() {
            lines.push(
                "Partial: rolling has removed the oldest records; raise rollingCount, or set enableRolling=false"
                    .into(),
            );
        }
        let unfinished = self.jvms.len() - statuses().filter(|status| status.is_final).count();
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
        let Some(latest) = &self.latest else { return Vec::new() };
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

fn ranked(methods: &HashMap<String, Method>, heading: &str, [errors, name]: [&str; 2]) -> Vec<String> {
    let mut methods: Vec<_> = methods.iter().collect();
    methods.sort_unstable_by(|(a_name, a), (b_name, b)| b.total.total_cmp(&a.total).then(a_name.cmp(b_name)));
    let row = |[total, calls, mean, longest, threw, name]: [&str; 6]| {
        format!("{total:>9} {calls:>13} {mean:>9} {longest:>9} {threw:>7}  {name}")
    };
    let mut lines = vec![heading.into(), row(["total", "calls", "mean", "max", errors, name])];
    lines.extend(methods.iter().take(MOST_METHODS).map(|(name, method)| {
        let [total, mean, longest] =
            [method.total, method.total / method.calls.max(1.0), method.longest].map(millis);
        let [calls, threw] = [method.calls, method.errors].map(|count| grouped(count as u64));
        row([&total, &calls, &mean, &longest, &threw, name])
    }));
    lines.extend(remainder(methods.len(), MOST_METHODS));
    lines
}

fn remainder(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("  and {} more", grouped((count - shown) as u64)))
}
