//! The bodies of the records that are read afresh each interval.

use sandweft_model::probe::ProbeHealth;
use sandweft_model::record::PluginHealth;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CpuAndMemory {
    #[serde(flatten)]
    pub process: ProcessUsage,
    #[serde(flatten)]
    pub jvm: JvmMemory,
}

/// What the kernel says of this process.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessUsage {
    pub process_cpu_load: Option<f64>,
    pub system_cpu_load: Option<f64>,
    pub process_cpu_time: u64,
    #[serde(rename = "vmRSS", skip_serializing_if = "Option::is_none")]
    pub vm_rss: Option<u64>,
    #[serde(rename = "vmHWM", skip_serializing_if = "Option::is_none")]
    pub vm_hwm: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vm_size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vm_peak: Option<u64>,
}

/// What the JVM says of its memory. The totals are floats because jvm-profiler's are.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JvmMemory {
    pub heap_memory_total_used: Option<f64>,
    pub heap_memory_committed: Option<f64>,
    pub heap_memory_max: Option<f64>,
    pub non_heap_memory_total_used: Option<f64>,
    pub non_heap_memory_committed: Option<f64>,
    pub non_heap_memory_max: Option<f64>,
    pub gc: Vec<Collector>,
    pub memory_pools: Vec<MemoryPool>,
    pub buffer_pools: Vec<BufferPool>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Collector {
    pub name: String,
    pub collection_count: i64,
    pub collection_time: i64,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemoryPool {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub usage_used: i64,
    pub usage_committed: i64,
    pub usage_max: i64,
    pub peak_usage_used: i64,
    pub peak_usage_committed: i64,
    pub peak_usage_max: i64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferPool {
    pub name: &'static str,
    pub count: i64,
    pub memory_used: i64,
    pub total_capacity: i64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadInfo {
    pub total_started_thread_count: i64,
    pub new_thread_count: i64,
    pub live_thread_count: i64,
    pub peak_thread_count: i64,
}

#[derive(Debug, Serialize)]
pub struct Io {
    #[serde(rename = "self")]
    pub process: ProcessIo,
    pub stat: Vec<CpuTicks>,
}

#[derive(Debug, Serialize)]
pub struct ProcessIo {
    pub io: IoBytes,
}

#[derive(Debug, Serialize)]
pub struct IoBytes {
    pub rchar: Option<u64>,
    pub wchar: Option<u64>,
    pub read_bytes: Option<u64>,
    pub write_bytes: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct CpuTicks {
    pub cpu: String,
    pub user: u64,
    pub nice: u64,
    pub system: u64,
    pub idle: u64,
    pub iowait: u64,
}

/// The agent's own cost and losses. Numbers are totals since it started.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    /// Tells a process that finished from one that was killed.
    #[serde(rename = "final")]
    pub is_final: bool,
    pub agent_cpu_nanos: u64,
    pub woven_methods: u64,
    pub skipped_methods: u64,
    /// What was skipped since the last record, and why.
    pub skipped: Vec<String>,
    pub dropped_calls: u64,
    pub dropped_arguments: u64,
    pub dropped_samples: u64,
    pub plugins: Vec<PluginHealth>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<ProbeHealth>,
}
