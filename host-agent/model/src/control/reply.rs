//! What commands answer with.

use serde::{Deserialize, Serialize};

use super::{complete, hits, jobs, profiler, sysprop};

/// In JSON, an object whose `type` is the variant's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Reply {
    Enhancer(hits::Woven),
    Watch(hits::Watched),
    Trace(hits::Traced),
    Stack(hits::Stacked),
    Monitor(hits::Period),
    Tt(hits::Recorded),
    Reset(hits::Restored),
    Completions(complete::Completions),
    Sysprop(sysprop::Properties),
    Profiler(profiler::Samples),
    Jobs(jobs::JobList),
    /// Something that the user should know, and that is not a result.
    Notice {
        message: String,
    },
    Status(Status),
    #[serde(untagged)]
    Inspect(super::inspect::Finding),
}

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// 0 for success.
    pub status_code: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Status {
    pub const SUCCESS: Self = Self { status_code: 0, message: None };

    pub fn failure(message: impl Into<String>) -> Self {
        Self { status_code: 1, message: Some(message.into()) }
    }
}
