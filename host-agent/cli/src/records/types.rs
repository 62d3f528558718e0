//! The fields of each record type that commands use. Text is borrowed from the line unless it has escapes.

use std::borrow::Cow;
use std::ops::Deref;

use sandweft_model::record::PluginHealth;
use serde::Deserialize;

/// A string that borrows even inside a list, where a plain `Cow` would be copied.
#[derive(Debug, Default, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stacktrace<'a> {
    /// Innermost first.
    #[serde(borrow)]
    pub stacktrace: Vec<Text<'a>>,
    pub count: u64,
    #[serde(borrow, default)]
    pub thread_state: Text<'a>,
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
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CpuAndMemory {
    pub process_uuid: String,
    pub name: String,
    pub epoch_millis: u64,
    /// Nanoseconds.
    pub process_cpu_time: Option<i64>,
    pub heap_memory_total_used: Option<f64>,
    /// Negative if there is no limit.
    pub heap_memory_max: Option<f64>,
    #[serde(rename = "vmHWM")]
    pub peak_resident: Option<u64>,
    pub gc: Vec<Collector>,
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
pub struct AgentStatus {
    pub process_uuid: String,
    pub epoch_millis: u64,
    #[serde(rename = "final")]
    pub is_final: bool,
    pub skipped_methods: u64,
    pub dropped_calls: u64,
    pub dropped_arguments: u64,
    pub dropped_samples: u64,
    pub plugins: Vec<PluginHealth>,
}
