//! The fields of each record type that are read back. Text is borrowed from the line unless it has escapes.

use std::borrow::Cow;
use std::ops::Deref;

use sandweft_model::probe::ProbeHealth;
use sandweft_model::record::PluginHealth;
use serde::{Deserialize, Serialize};

/// A string that borrows even inside a list, where a plain `Cow` would be copied.
#[derive(Debug, Default, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Text<'_> {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

/// What every record says of its JVM.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    #[serde(skip_serializing)]
    pub process_uuid: String,
    #[serde(alias = "processName")]
    pub name: String,
    pub host: String,
    pub app_id: Option<String>,
    pub role: Option<String>,
    pub executor_id: Option<String>,
    pub tag: Option<String>,
}

/// A Stacktrace, CpuSample, AllocationSample or LockSample record.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stacktrace<'a> {
    /// Innermost first.
    #[serde(borrow)]
    pub stacktrace: Vec<Text<'a>>,
    pub count: u64,
    /// jvm-profiler's have none.
    pub weight: Option<u64>,
    #[serde(borrow, default)]
    pub thread_state: Text<'a>,
    #[serde(borrow, default)]
    pub thread_name: Text<'a>,
    #[serde(borrow, default)]
    pub splits: Vec<Text<'a>>,
    #[serde(borrow)]
    pub class_name: Option<Text<'a>>,
    #[serde(borrow, default)]
    pub process_uuid: Text<'a>,
    #[serde(default)]
    pub start_epoch: u64,
    #[serde(default)]
    pub end_epoch: u64,
}

/// A MethodDuration or MethodArgument record.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MethodMetric<'a> {
    #[serde(borrow)]
    pub class_name: Text<'a>,
    #[serde(borrow)]
    pub method_name: Text<'a>,
    #[serde(borrow)]
    pub metric_name: Text<'a>,
    pub metric_value: f64,
    #[serde(borrow, default)]
    pub process_uuid: Text<'a>,
    #[serde(default)]
    pub epoch_millis: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessInfo {
    pub process_uuid: String,
    pub epoch_millis: u64,
    pub cmdline: String,
    pub app_class: Option<String>,
    pub xmx_bytes: Option<f64>,
    pub memory_limit_bytes: Option<f64>,
    pub cpu_quota: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CpuAndMemory {
    pub process_uuid: String,
    pub name: String,
    pub app_id: Option<String>,
    pub role: Option<String>,
    pub epoch_millis: u64,
    /// Nanoseconds.
    pub process_cpu_time: Option<i64>,
    pub heap_memory_total_used: Option<f64>,
    pub heap_memory_committed: Option<f64>,
    /// Negative if there is no limit.
    pub heap_memory_max: Option<f64>,
    pub non_heap_memory_total_used: Option<f64>,
    #[serde(rename = "vmRSS")]
    pub resident: Option<f64>,
    #[serde(rename = "vmHWM")]
    pub peak_resident: Option<u64>,
    pub gc: Vec<Collector>,
    #[serde(default)]
    pub memory_pools: Vec<MemoryPool>,
}

/// Totals since the JVM started; -1 where it keeps none.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Collector {
    pub name: String,
    pub collection_count: i64,
    /// Milliseconds.
    pub collection_time: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MemoryPool {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub usage_used: f64,
    pub peak_usage_used: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GcPause<'a> {
    #[serde(borrow)]
    pub process_uuid: Text<'a>,
    pub end_epoch: u64,
    pub duration_nanos: f64,
    #[serde(borrow, default)]
    pub cause: Text<'a>,
    pub heap_used_after: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadInfo {
    pub process_uuid: String,
    pub epoch_millis: u64,
    pub live_thread_count: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Io {
    pub process_uuid: String,
    pub epoch_millis: u64,
    #[serde(rename = "self")]
    pub process: ProcessIo,
}

#[derive(Deserialize)]
pub struct ProcessIo {
    pub io: IoBytes,
}

/// Totals since the JVM started.
#[derive(Deserialize)]
pub struct IoBytes {
    pub rchar: Option<f64>,
    pub wchar: Option<f64>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    #[serde(skip_serializing)]
    pub process_uuid: String,
    pub epoch_millis: u64,
    #[serde(rename = "final")]
    pub is_final: bool,
    #[serde(default)]
    pub agent_cpu_nanos: u64,
    pub skipped_methods: u64,
    /// What was skipped since the record before, and why.
    #[serde(default, skip_serializing)]
    pub skipped: Vec<String>,
    pub dropped_calls: u64,
    pub dropped_arguments: u64,
    pub dropped_samples: u64,
    pub plugins: Vec<PluginHealth>,
    #[serde(default)]
    pub probes: Vec<ProbeHealth>,
}

/// `NAME`, or `TENANT/NAME`: tenants may use one probe, and must not be mixed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(from = "ProbeAndTenant")]
pub struct ProbeName {
    pub probe: String,
}

#[derive(Deserialize)]
struct ProbeAndTenant {
    probe: String,
    tenant: Option<String>,
}

impl ProbeName {
    pub fn new(probe: &str, tenant: Option<&str>) -> Self {
        Self { probe: tenant.map_or_else(|| probe.into(), |tenant| format!("{tenant}/{probe}")) }
    }
}

impl From<ProbeAndTenant> for ProbeName {
    fn from(both: ProbeAndTenant) -> Self {
        Self::new(&both.probe, both.tenant.as_deref())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProbeHotSpot<'a> {
    #[serde(borrow)]
    pub process_uuid: Text<'a>,
    pub epoch_millis: u64,
    #[serde(borrow)]
    pub probe: Text<'a>,
    pub tenant: Option<String>,
    #[serde(borrow)]
    pub payload: Text<'a>,
    #[serde(borrow, default, rename = "type")]
    pub kind: Text<'a>,
    pub count: f64,
    pub errors: f64,
    pub bytes: f64,
    pub total_millis: f64,
    pub max_millis: f64,
    pub p99_millis: f64,
    #[serde(borrow, default)]
    pub by_split: Vec<Share<'a>>,
    #[serde(borrow, default)]
    pub back_traces: Vec<Share<'a>>,
}

/// The part of a hot spot that came from one split, or from one stack.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Share<'a> {
    #[serde(borrow, default)]
    pub splits: Vec<Text<'a>>,
    #[serde(borrow, default)]
    pub stacktrace: Vec<Text<'a>>,
    pub count: f64,
    pub total_millis: f64,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProbeEvent {
    #[serde(skip_serializing)]
    pub process_uuid: String,
    #[serde(flatten)]
    pub probe: ProbeName,
    pub payload: String,
    #[serde(default, rename = "type")]
    pub kind: String,
    pub start_epoch: u64,
    pub duration_millis: f64,
    pub error: bool,
    pub thread_name: Option<String>,
    #[serde(default)]
    pub splits: Vec<String>,
}

/// An open one is reported at each interval, with its totals so far.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ControlObject {
    #[serde(skip_serializing)]
    pub process_uuid: String,
    pub epoch_millis: u64,
    #[serde(flatten)]
    pub probe: ProbeName,
    #[serde(skip_serializing)]
    pub object_id: u64,
    pub object_name: String,
    /// `open`, `closed`, `leaked` or `collected`.
    pub state: String,
    pub open_epoch: u64,
    pub close_epoch: Option<u64>,
    pub count: f64,
    pub total_millis: f64,
    pub bytes: f64,
    #[serde(default)]
    pub stacktrace: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProbeTelemetry {
    pub process_uuid: String,
    pub epoch_millis: u64,
    #[serde(flatten)]
    pub probe: ProbeName,
    pub telemetry: String,
    pub line: Option<String>,
    pub unit: Option<String>,
    pub value: f64,
    /// One for each second, unless the agent works the line out itself.
    #[serde(default)]
    pub values: Vec<f64>,
}
