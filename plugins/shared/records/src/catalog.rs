//! The metric that each number of a record becomes, for Prometheus and OTLP.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    None,
    Ratio,
    Bytes,
    Seconds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Gauge,
    /// A count since the process began.
    Total,
    /// A count for one interval.
    Increment,
}

pub(crate) struct Metric {
    pub name: String,
    pub kind: Kind,
    pub unit: Unit,
    /// How many of the record's units make one of the metric's.
    pub divisor: f64,
}

/// None for a value that means "undefined". A number that is not listed becomes a gauge named after its field.
pub(crate) fn metric(record_type: &str, number: &str, value: f64) -> Option<Metric> {
    use Kind::{Gauge, Increment, Total};
    const PLAIN: (Unit, f64) = (Unit::None, 1.0);
    const RATIO: (Unit, f64) = (Unit::Ratio, 1.0);
    const BYTES: (Unit, f64) = (Unit::Bytes, 1.0);
    const MILLIS: (Unit, f64) = (Unit::Seconds, 1e3);
    const NANOS: (Unit, f64) = (Unit::Seconds, 1e9);

    let (name, kind, (unit, divisor)) = match (record_type, number) {
        ("ProcessInfo", "xmxBytes") => ("heap.xmx", Gauge, BYTES),
        ("ProcessInfo", "memoryLimitBytes") => ("container.memory_limit", Gauge, BYTES),
        ("ProcessInfo", "cpuQuota") => ("container.cpu_quota", Gauge, PLAIN),
        ("ProcessInfo", _) => return None,

        ("CpuAndMemory", "processCpuLoad") => ("process.cpu.load", Gauge, RATIO),
        ("CpuAndMemory", "systemCpuLoad") => ("system.cpu.load", Gauge, RATIO),
        ("CpuAndMemory", "processCpuTime") => ("process.cpu.time", Total, NANOS),
        ("CpuAndMemory", "heapMemoryTotalUsed") => ("heap.used", Gauge, BYTES),
        ("CpuAndMemory", "heapMemoryCommitted") => ("heap.committed", Gauge, BYTES),
        ("CpuAndMemory", "heapMemoryMax") => ("heap.max", Gauge, BYTES),
        ("CpuAndMemory", "nonHeapMemoryTotalUsed") => ("non_heap.used", Gauge, BYTES),
        ("CpuAndMemory", "nonHeapMemoryCommitted") => ("non_heap.committed", Gauge, BYTES),
        ("CpuAndMemory", "nonHeapMemoryMax") => ("non_heap.max", Gauge, BYTES),
        ("CpuAndMemory", "vmRSS") => ("process.resident", Gauge, BYTES),
        ("CpuAndMemory", "vmHWM") => ("process.resident_peak", Gauge, BYTES),
        ("CpuAndMemory", "vmSize") => ("process.virtual", Gauge, BYTES),
        ("CpuAndMemory", "vmPeak") => ("process.virtual_peak", Gauge, BYTES),
        ("CpuAndMemory", "gc.collectionCount") => ("gc.collections", Total, PLAIN),
        ("CpuAndMemory", "gc.collectionTime") => ("gc.time", Total, MILLIS),
        ("CpuAndMemory", "memoryPools.usageUsed") => ("memory_pool.used", Gauge, BYTES),
        ("CpuAndMemory", "memoryPools.usageCommitted") => ("memory_pool.committed", Gauge, BYTES),
        ("CpuAndMemory", "memoryPools.usageMax") => ("memory_pool.max", Gauge, BYTES),
        ("CpuAndMemory", "memoryPools.peakUsageUsed") => ("memory_pool.peak_used", Gauge, BYTES),
        ("CpuAndMemory", "memoryPools.peakUsageCommitted") => ("memory_pool.peak_committed", Gauge, BYTES),
        ("CpuAndMemory", "memoryPools.peakUsageMax") => ("memory_pool.peak_max", Gauge, BYTES),
        ("CpuAndMemory", "bufferPools.count") => ("buffer_pool.buffers", Gauge, PLAIN),
        ("CpuAndMemory", "bufferPools.memoryUsed") => ("buffer_pool.used", Gauge, BYTES),
        ("CpuAndMemory", "bufferPools.totalCapacity") => ("buffer_pool.capacity", Gauge, BYTES),

        ("ThreadInfo", "liveThreadCount") => ("threads.live", Gauge, PLAIN),
        ("ThreadInfo", "peakThreadCount") => ("threads.peak", Gauge, PLAIN),
        ("ThreadInfo", "totalStartedThreadCount") => ("threads.started", Total, PLAIN),
        ("ThreadInfo", "newThreadCount") => return None,

        ("Stacktrace", "count") => ("samples.wall", Increment, PLAIN),
        ("Stacktrace", "weight") => ("samples.wall_time", Increment, NANOS),
        ("CpuSample", "count") => ("samples.cpu", Increment, PLAIN),
        ("CpuSample", "weight") => ("samples.cpu_time", Increment, NANOS),
        ("AllocationSample", "count") => ("allocation.objects", Increment, PLAIN),
        ("AllocationSample", "weight") => ("allocation.size", Increment, BYTES),
        ("LockSample", "count") => ("lock.waits", Increment, PLAIN),
        ("LockSample", "weight") => ("lock.wait_time", Increment, NANOS),
        ("GcPause", "durationNanos") => ("gc.pause_time", Increment, NANOS),
        ("GcPause", "heapUsedAfter") => ("gc.heap_used_after", Gauge, BYTES),

        ("IO", "self.io.rchar") => ("io.read", Total, BYTES),
        ("IO", "self.io.wchar") => ("io.written", Total, BYTES),
        ("IO", "self.io.read_bytes") => ("io.storage_read", Total, BYTES),
        ("IO", "self.io.write_bytes") => ("io.storage_written", Total, BYTES),
        ("IO", "stat.user") => ("system.cpu.user_ticks", Total, PLAIN),
        ("IO", "stat.nice") => ("system.cpu.nice_ticks", Total, PLAIN),
        ("IO", "stat.system") => ("system.cpu.system_ticks", Total, PLAIN),
        ("IO", "stat.idle") => ("system.cpu.idle_ticks", Total, PLAIN),
        ("IO", "stat.iowait") => ("system.cpu.iowait_ticks", Total, PLAIN),

        ("MethodDuration", "duration.count") => ("method.calls", Increment, PLAIN),
        ("MethodDuration", "duration.errors") => ("method.errors", Increment, PLAIN),
        ("MethodDuration", "duration.sum") => ("method.time", Increment, MILLIS),
        ("MethodDuration", "duration.min") => ("method.duration.min", Gauge, MILLIS),
        ("MethodDuration", "duration.max") => ("method.duration.max", Gauge, MILLIS),
        ("MethodDuration", "duration.p50") => ("method.duration.p50", Gauge, MILLIS),
        ("MethodDuration", "duration.p90") => ("method.duration.p90", Gauge, MILLIS),
        ("MethodDuration", "duration.p99") => ("method.duration.p99", Gauge, MILLIS),
        ("MethodArgument", "arg") => ("method.arguments", Increment, PLAIN),

        ("ProbeHotSpot", "count") => ("probe.calls", Increment, PLAIN),
        ("ProbeHotSpot", "errors") => ("probe.errors", Increment, PLAIN),
        ("ProbeHotSpot", "bytes") => ("probe.moved", Increment, BYTES),
        ("ProbeHotSpot", "totalMillis") => ("probe.time", Increment, MILLIS),
        ("ProbeHotSpot", "maxMillis") => ("probe.duration.max", Gauge, MILLIS),
        ("ProbeHotSpot", "p50Millis") => ("probe.duration.p50", Gauge, MILLIS),
        ("ProbeHotSpot", "p90Millis") => ("probe.duration.p90", Gauge, MILLIS),
        ("ProbeHotSpot", "p99Millis") => ("probe.duration.p99", Gauge, MILLIS),
        ("ProbeHotSpot", _) => return None,

        ("AgentStatus", "probes.dropped") => ("probe.dropped_calls", Total, PLAIN),
        ("AgentStatus", "agentCpuNanos") => ("agent.cpu.time", Total, NANOS),
        ("AgentStatus", "plugins.cpuNanos") => ("plugin.cpu.time", Total, NANOS),
        ("AgentStatus", "plugins.delivered") => ("plugin.delivered", Total, PLAIN),
        ("AgentStatus", "plugins.dropped") => ("plugin.dropped", Total, PLAIN),
        ("AgentStatus", "plugins.restarts") => ("plugin.restarts", Total, PLAIN),
        ("AgentStatus", "plugins.queued") => ("plugin.queued", Gauge, PLAIN),
        ("AgentStatus", "plugins.memoryBytes") => ("plugin.memory", Gauge, BYTES),

        _ => {
            let fields: Vec<_> = number.split('.').map(snake_case).collect();
            let name = format!("sandweft.{}.{}", snake_case(record_type), fields.join("."));
            return Some(Metric { name, kind: Gauge, unit: Unit::None, divisor: 1.0 });
        }
    };
    (value >= 0.0).then(|| Metric { name: format!("sandweft.{name}"), kind, unit, divisor })
}

/// `className` as `class_name`. Only ASCII letters, digits and `_` remain.
pub fn snake_case(name: &str) -> String {
    let (mut snake, mut previous) = (String::new(), '_');
    for c in name.chars() {
        if c.is_ascii_uppercase() && (previous.is_ascii_lowercase() || previous.is_ascii_digit()) {
            snake.push('_');
        }
        snake.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
        previous = c;
    }
    snake
}
