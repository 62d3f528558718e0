//! One JVM's readings over time, and what they add up to.

mod memory;
mod program;

use serde::Serialize;

pub use self::memory::{Advice, Verdict};
use crate::records::{AgentStatus, CpuAndMemory, GcPause, Identity, Io, ProcessInfo, ThreadInfo};
use crate::series::{Keep, Point, Series};

#[derive(Debug)]
pub struct Readings {
    pub identity: Identity,
    program: Option<String>,
    span: Option<(u64, u64)>,
    cpu_nanos: Series,
    gc_millis: Series,
    collections: Series,
    heap_used: Series,
    heap_committed: Series,
    /// The heap without its eden: what the last collection left, for when pauses were not recorded.
    survivors: Series,
    after_pause: Series,
    non_heap: Series,
    resident: Series,
    pause_millis: Series,
    read: Series,
    written: Series,
    threads: Series,
    heap_max: Option<f64>,
    heap_was_chosen: bool,
    peak_resident: Option<f64>,
    peak_after_pause: Option<f64>,
    peak_survivors: Option<f64>,
    memory_limit: Option<f64>,
    cpu_quota: Option<f64>,
    explicit_gc_millis: f64,
    status: Option<AgentStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Finished,
    /// It wrote no last record, though the rest of the job went on or ended.
    Killed,
    /// It wrote no last record, and may be running still.
    Open,
    /// jvm-profiler's records do not tell.
    Unknown,
}

/// Times are milliseconds, and sizes bytes. Totals are since the first reading, not since the JVM began.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Jvm {
    pub label: String,
    #[serde(flatten)]
    pub identity: Identity,
    pub program: Option<String>,
    pub span: Option<(u64, u64)>,
    pub ending: Ending,
    pub cpu: Option<f64>,
    pub cpu_quota: Option<f64>,
    pub gc: Option<f64>,
    pub gc_share: Option<f64>,
    pub collections: Option<f64>,
    pub longest_pause: Option<f64>,
    pub explicit_gc: f64,
    pub heap_max: Option<f64>,
    /// Whether that is by `-Xmx` rather than by default.
    #[serde(skip)]
    pub heap_was_chosen: bool,
    pub heap_peak: Option<f64>,
    /// The most that any collection left.
    pub heap_after_gc: Option<f64>,
    /// The least that a collection left, late in the run.
    pub heap_floor: Option<f64>,
    pub peak_resident: Option<f64>,
    pub memory_limit: Option<f64>,
    pub read: Option<f64>,
    pub written: Option<f64>,
    pub advice: Option<Advice>,
    pub status: Option<AgentStatus>,
    /// The longest silence between two readings, or 0.
    #[serde(skip)]
    pub interval: u64,
    charts: Charts,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Charts {
    cores: Vec<Point>,
    gc_share: Vec<Point>,
    pauses: Vec<Point>,
    heap_used: Vec<Point>,
    heap_committed: Vec<Point>,
    heap_after_gc: Vec<Point>,
    non_heap: Vec<Point>,
    resident: Vec<Point>,
    read: Vec<Point>,
    written: Vec<Point>,
    threads: Vec<Point>,
}

impl Default for Readings {
    fn default() -> Self {
        let (counter, gauge) = (|| Series::new(Keep::Latest), || Series::new(Keep::Highest));
        Self {
            identity: Identity::default(),
            program: None,
            span: None,
            cpu_nanos: counter(),
            gc_millis: counter(),
            collections: counter(),
            heap_used: gauge(),
            heap_committed: gauge(),
            survivors: Series::new(Keep::Lowest),
            after_pause: Series::new(Keep::Lowest),
            non_heap: gauge(),
            resident: gauge(),
            pause_millis: gauge(),
            read: counter(),
            written: counter(),
            threads: gauge(),
            heap_max: None,
            heap_was_chosen: false,
            peak_resident: None,
            peak_after_pause: None,
            peak_survivors: None,
            memory_limit: None,
            cpu_quota: None,
            explicit_gc_millis: 0.0,
            status: None,
        }
    }
}

/// `points` is the most that each series may keep.
impl Readings {
    pub fn saw(&mut self, time: u64) {
        if time > 0 {
            self.span =
                Some(self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        }
    }

    pub fn add_process(&mut self, info: &ProcessInfo) {
        self.program = info.app_class.clone().or(self.program.take()).or_else(|| program::of(&info.cmdline));
        self.memory_limit = info.memory_limit_bytes;
        self.heap_was_chosen = info.xmx_bytes.is_some();
        self.cpu_quota = info.cpu_quota;
    }

    pub fn add_usage(&mut self, reading: CpuAndMemory, points: usize) {
        let time = reading.epoch_millis;
        // ZGC and Shenandoah also count whole cycles, during which the application runs.
        let pausing = || reading.gc.iter().filter(|gc| !gc.name.ends_with("Cycles") && gc.name != "ZGC");
        if pausing().next().is_some() {
            let millis = pausing().map(|gc| gc.collection_time.max(0) as f64).sum();
            self.gc_millis.add(time, Some(millis), points);
            self.collections.add(time, Some(pausing().map(|gc| gc.collection_count.max(0) as f64).sum()), 2);
        }
        let kept = || {
            reading
                .memory_pools
                .iter()
                .filter(|pool| pool.kind == "Heap memory" && !pool.name.contains("Eden"))
        };
        if kept().next().is_some() && reading.gc.iter().any(|gc| gc.collection_count > 0) {
            self.survivors.add(time, Some(kept().map(|pool| pool.usage_used).sum()), points);
            raise(&mut self.peak_survivors, Some(kept().map(|pool| pool.peak_usage_used).sum()));
        }
        self.cpu_nanos.add(time, reading.process_cpu_time.map(|nanos| nanos as f64), points);
        self.heap_used.add(time, reading.heap_memory_total_used, points);
        self.heap_committed.add(time, reading.heap_memory_committed, points);
        self.non_heap.add(time, reading.non_heap_memory_total_used, points);
        self.resident.add(time, reading.resident, points);
        raise(&mut self.heap_max, reading.heap_memory_max);
        raise(&mut self.peak_resident, reading.peak_resident.map(|bytes| bytes as f64).or(reading.resident));
        // A driver learns these only once Spark has started.
        self.identity.app_id = self.identity.app_id.take().or(reading.app_id);
        self.identity.role = self.identity.role.take().or(reading.role);
    }

    pub fn add_pause(&mut self, pause: &GcPause, points: usize) {
        let millis = pause.duration_nanos / 1e6;
        self.pause_millis.add(pause.end_epoch, Some(millis), points);
        self.after_pause.add(pause.end_epoch, pause.heap_used_after, points);
        raise(&mut self.peak_after_pause, pause.heap_used_after);
        if &*pause.cause == "System.gc()" {
            self.explicit_gc_millis += millis;
        }
    }

    pub fn add_io(&mut self, reading: &Io, points: usize) {
        self.read.add(reading.epoch_millis, reading.process.io.rchar, points);
        self.written.add(reading.epoch_millis, reading.process.io.wchar, points);
    }

    pub fn add_threads(&mut self, reading: &ThreadInfo, points: usize) {
        self.threads.add(reading.epoch_millis, Some(reading.live_thread_count), points);
    }

    pub fn add_status(&mut self, status: AgentStatus) {
        let order = |status: &AgentStatus| (status.epoch_millis, status.is_final);
        if self.status.as_ref().is_none_or(|latest| order(latest) <= order(&status)) {
            self.status = Some(status);
        }
    }

    pub fn finish(self, points: usize) -> Jvm {
        let grown = |series: &Series| series.growth().map(|(growth, _)| growth);
        let after_gc = if self.peak_after_pause.is_some() { self.after_pause } else { self.survivors };
        let outside_heap =
            self.peak_resident.zip(self.heap_committed.highest()).map(|(all, heap)| all - heap);
        let mut jvm = Jvm {
            label: self.identity.label(),
            identity: self.identity,
            program: self.program,
            span: self.span,
            ending: match &self.status {
                Some(status) if status.is_final => Ending::Finished,
                Some(_) => Ending::Open,
                None => Ending::Unknown,
            },
            cpu: grown(&self.cpu_nanos).map(|nanos| nanos / 1e6),
            cpu_quota: self.cpu_quota,
            gc: grown(&self.gc_millis),
            gc_share: self.gc_millis.growth().map(|(paused, millis)| (paused / millis).min(1.0)),
            collections: grown(&self.collections),
            longest_pause: self.pause_millis.highest(),
            explicit_gc: self.explicit_gc_millis,
            heap_max: self.heap_max,
            heap_was_chosen: self.heap_was_chosen,
            heap_peak: self.heap_used.highest(),
            heap_after_gc: self.peak_after_pause.or(self.peak_survivors),
            heap_floor: after_gc.late_floor(),
            peak_resident: self.peak_resident,
            memory_limit: self.memory_limit,
            read: grown(&self.read),
            written: grown(&self.written),
            advice: None,
            status: self.status,
            interval: self.cpu_nanos.longest_gap(),
            charts: Charts {
                cores: self.cpu_nanos.into_rates(points, 1e-6),
                gc_share: self.gc_millis.into_rates(points, 1.0),
                pauses: self.pause_millis.into_points(points),
                heap_used: self.heap_used.into_points(points),
                heap_committed: self.heap_committed.into_points(points),
                heap_after_gc: after_gc.into_points(points),
                non_heap: self.non_heap.into_points(points),
                resident: self.resident.into_points(points),
                read: self.read.into_rates(points, 1e3),
                written: self.written.into_rates(points, 1e3),
                threads: self.threads.into_points(points),
            },
        };
        jvm.advice = Advice::of(&jvm, outside_heap);
        jvm
    }
}

fn raise(peak: &mut Option<f64>, value: Option<f64>) {
    *peak = peak.iter().copied().chain(value.filter(|value| *value > 0.0)).reduce(f64::max);
}

impl Identity {
    fn label(&self) -> String {
        match (self.role.as_deref(), &self.executor_id) {
            (_, Some(id)) => format!("executor {id}"),
            (Some("driver"), _) => "driver".into(),
            (Some(role), _) => format!("{role} {}", self.name),
            (None, _) if self.name.is_empty() => "JVM".into(),
            (None, _) => self.name.clone(),
        }
    }

    pub fn is(&self, role: &str) -> bool {
        self.role.as_deref() == Some(role)
    }
}

impl Jvm {
    pub fn millis(&self) -> f64 {
        self.span.map_or(0.0, |(first, last)| (last - first) as f64)
    }

    /// Its peak resident memory as a share of its container's limit.
    pub fn fullness(&self) -> Option<f64> {
        Some(self.peak_resident? / self.memory_limit.filter(|limit| *limit > 0.0)?)
    }
}
