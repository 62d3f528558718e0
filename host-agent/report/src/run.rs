//! All that one set of records adds up to.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::figures::count_of;
use crate::jvm::{Ending, Jvm};
use crate::methods::{Argument, Method};
use crate::probes::{HotSpot, Probes};
use crate::recording::Recording;
use crate::records::AgentStatus;
use crate::spark::Stage;
use crate::stacks::{Profile, ProfileKind};

/// A JVM that is silent for this many of its intervals, and a margin for clocks, has stopped.
const SILENT_INTERVALS: u64 = 3;
const CLOCK_MARGIN_MILLIS: u64 = 5000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub(crate) totals: Totals,
    /// By application: the driver, then executors by number.
    pub(crate) jvms: Vec<Jvm>,
    pub(crate) profiles: Vec<Profile>,
    pub(crate) stages: Vec<Stage>,
    pub(crate) methods: Vec<Method>,
    arguments: Vec<Argument>,
    pub(crate) probes: Probes,
    pub(crate) skipped_methods: Vec<String>,
    counts: BTreeMap<&'static str, u64>,
    #[serde(skip)]
    pub(crate) left_out: BTreeMap<&'static str, u64>,
    #[serde(skip)]
    pub(crate) unreadable: Option<String>,
}

/// Over all JVMs. Times are milliseconds, and sizes are the largest of any JVM.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Totals {
    pub span: Option<(u64, u64)>,
    pub cpu: Option<f64>,
    pub gc: Option<f64>,
    pub gc_share: Option<f64>,
    pub heap_after_gc: Option<f64>,
    pub peak_resident: Option<f64>,
    pub allocated: Option<f64>,
}

impl Recording {
    pub fn finish(self) -> Run {
        let points = self.points();
        let mut jvms: Vec<_> =
            self.jvms.into_entries().map(|(_, readings)| readings.finish(points)).enumerate().collect();
        jvms.sort_by_cached_key(|(_, jvm)| {
            let number = jvm.identity.executor_id.as_ref().and_then(|id| id.parse::<u64>().ok());
            (jvm.identity.app_id.clone(), jvm.identity.role.clone(), number, jvm.span, jvm.label.clone())
        });
        let mut positions = vec![0; jvms.len()];
        jvms.iter().enumerate().for_each(|(position, (index, _))| positions[*index] = position as u32);
        let mut jvms: Vec<_> = jvms.into_iter().map(|(_, jvm)| jvm).collect();
        jvms.chunk_by_mut(|a, b| a.identity.app_id == b.identity.app_id).for_each(mark_killed);
        if jvms.first().map(|jvm| &jvm.identity.app_id) != jvms.last().map(|jvm| &jvm.identity.app_id) {
            for jvm in &mut jvms {
                jvm.label.extend(jvm.identity.app_id.as_ref().map(|app| format!(" of {app}")));
            }
        }

        let profiles: Vec<_> =
            self.profiles.into_iter().map(|(kind, stacks)| stacks.finish(kind, &positions)).collect();
        let (methods, arguments) = self.methods.finish();
        Run {
            totals: Totals::of(&jvms, &profiles),
            stages: self.tasks.finish(&jvms, &positions),
            jvms,
            profiles,
            methods,
            arguments,
            probes: self.probing.finish(&positions),
            skipped_methods: self.skipped_methods.into_iter().collect(),
            counts: self.counts.into_iter().map(|(kind, count)| (kind.name(), count)).collect(),
            left_out: self.left_out.into_iter().map(|(kind, count)| (kind.name(), count)).collect(),
            unreadable: None,
        }
    }
}

/// Of one application's JVMs, those with no last record that cannot be running still.
fn mark_killed(jvms: &mut [Jvm]) {
    let end = |jvm: &Jvm| jvm.span.map_or(0, |(_, end)| end);
    let last_end = jvms.iter().map(end).max().unwrap_or(0);
    let interval = jvms.iter().map(|jvm| jvm.interval).max().unwrap_or(0);
    let silence = interval.saturating_mul(SILENT_INTERVALS).saturating_add(CLOCK_MARGIN_MILLIS);
    let is_over = jvms.iter().any(|jvm| {
        jvm.identity.is("driver") && jvm.ending == Ending::Finished && last_end - end(jvm) <= silence
    });
    for jvm in jvms.iter_mut().filter(|jvm| jvm.ending == Ending::Open) {
        if is_over || interval > 0 && last_end - end(jvm) > silence {
            jvm.ending = Ending::Killed;
        }
    }
}

impl Totals {
    fn of(jvms: &[Jvm], profiles: &[Profile]) -> Self {
        let sum = |figure: fn(&Jvm) -> Option<f64>| jvms.iter().filter_map(figure).reduce(|a, b| a + b);
        let most = |figure: fn(&Jvm) -> Option<f64>| jvms.iter().filter_map(figure).reduce(f64::max);
        let (paused, watched) =
            (sum(|jvm| Some(jvm.gc_share? * jvm.millis())), sum(|jvm| jvm.gc_share.map(|_| jvm.millis())));
        Self {
            span: jvms.iter().filter_map(|jvm| jvm.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
            cpu: sum(|jvm| jvm.cpu),
            gc: sum(|jvm| jvm.gc),
            gc_share: paused
                .zip(watched.filter(|millis| *millis > 0.0))
                .map(|(paused, watched)| paused / watched),
            heap_after_gc: most(|jvm| jvm.heap_after_gc),
            peak_resident: most(|jvm| jvm.peak_resident),
            allocated: profiles
                .iter()
                .find(|profile| profile.kind == ProfileKind::Allocation)
                .map(Profile::total),
        }
    }

    pub fn millis(&self) -> Option<f64> {
        self.span.map(|(first, last)| (last - first) as f64)
    }
}

impl Run {
    /// Tells readers of the page about input that was not records.
    pub fn set_unreadable(&mut self, warning: Option<String>) {
        self.unreadable = warning;
    }

    /// The slowest first.
    pub fn methods(&self) -> &[Method] {
        &self.methods
    }

    pub fn hot_spots(&self) -> &[HotSpot] {
        &self.probes.hot_spots
    }

    /// The latest of each JVM that wrote any.
    pub fn statuses(&self) -> impl Iterator<Item = &AgentStatus> {
        self.jvms.iter().filter_map(|jvm| jvm.status.as_ref())
    }

    /// All that the agents dropped, as in `3 samples` and `2 records for kafka`.
    pub fn dropped(&self, quoted: impl Fn(&str) -> String) -> Vec<String> {
        let sum = |figure: fn(&AgentStatus) -> u64| self.statuses().map(figure).fold(0, u64::saturating_add);
        let mut by_plugin = BTreeMap::<_, u64>::new();
        for status in self.statuses() {
            let of_reporters = status.plugins.iter().map(|plugin| (plugin, "record", plugin.dropped));
            let of_probes = status.probes.iter().flat_map(|probe| {
                [
                    (&probe.plugin, "call", probe.plugin.dropped),
                    (&probe.plugin, "record", probe.dropped_records),
                ]
            });
            for (plugin, noun, count) in of_reporters.chain(of_probes) {
                *by_plugin.entry((&plugin.name, noun)).or_default() += count;
            }
        }
        let own = [
            (sum(|status| status.dropped_calls), "call"),
            (sum(|status| status.dropped_arguments), "argument value"),
            (sum(|status| status.dropped_samples), "sample"),
        ];
        let own = own.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| count_of(count, noun));
        let of_plugins = by_plugin.into_iter().filter(|(_, count)| *count > 0);
        let of_plugins =
            of_plugins.map(|((name, noun), count)| format!("{} for {}", count_of(count, noun), quoted(name)));
        own.chain(of_plugins).collect()
    }

    pub(crate) fn profile(&self, kind: ProfileKind) -> Option<&Profile> {
        self.profiles.iter().find(|profile| profile.kind == kind && profile.total() > 0.0)
    }

    /// The one application or program that the JVMs share, or their number.
    pub(crate) fn title(&self) -> String {
        let shared = |name: fn(&Jvm) -> Option<&String>| {
            let first = name(self.jvms.first()?)?;
            self.jvms.iter().all(|jvm| name(jvm) == Some(first)).then(|| first.clone())
        };
        let name = shared(|jvm| jvm.identity.app_id.as_ref()).or_else(|| shared(|jvm| jvm.program.as_ref()));
        name.or_else(|| shared(|jvm| Some(&jvm.label))).unwrap_or_else(|| format!("{} JVMs", self.jvms.len()))
    }
}
