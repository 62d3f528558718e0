//! The results of the commands that follow calls. Times are milliseconds.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Sent once the weaving is in place: calls that start from now on are seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Woven {
    pub job_id: u64,
    pub class_count: usize,
    pub method_count: usize,
    pub cost: u64,
}

/// What every result says of its call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Called {
    pub epoch_millis: u64,
    pub class_name: String,
    pub method_name: String,
    pub access_point: AccessPoint,
    /// None at entry.
    pub cost: Option<f64>,
    pub thread_name: String,
    pub thread_id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AccessPoint {
    AtEnter,
    AtExit,
    AtExceptionExit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watched {
    #[serde(flatten)]
    pub call: Called,
    pub value: Value,
    /// Why the expression has no value for this call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traced {
    #[serde(flatten)]
    pub call: Called,
    pub children: Vec<TraceNode>,
    /// Calls that the tree had no room for. Their time is in their callers'.
    pub omitted_calls: u64,
}

/// All the calls from one place in the code, reached by one path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TraceNode {
    pub class_name: String,
    pub method_name: String,
    /// In the caller's source.
    pub line_number: Option<u16>,
    pub times: u64,
    pub threw: u64,
    /// Of all of them together.
    pub cost: f64,
    pub min_cost: f64,
    pub max_cost: f64,
    pub children: Vec<TraceNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stacked {
    #[serde(flatten)]
    pub call: Called,
    /// Innermost first.
    pub stack_trace: Vec<StackFrame>,
    /// Whether the outermost frames are left out.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackFrame {
    pub class_name: String,
    pub method_name: String,
    pub line_number: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Period {
    pub epoch_millis: u64,
    /// Those that were called in it.
    pub methods: Vec<MethodFigures>,
    /// Its length, if the command ended in the middle of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_short_after: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MethodFigures {
    pub class_name: String,
    pub method_name: String,
    pub total: u64,
    pub success: u64,
    pub failed: u64,
    pub mean: f64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

/// A call that `tt` has recorded. Only `tt -i` and `-w` give the values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    pub index: u64,
    #[serde(flatten)]
    pub call: Called,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "even_if_null")]
    pub value: Option<Value>,
}

fn even_if_null<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(input).map(Some)
}

/// The commands that `reset` ended, and the classes that they had woven.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    pub job_ids: Vec<u64>,
    pub class_count: usize,
}
