//! A probe as it declares itself, and what passes between it and the agent. `wit/probe.wit` is the contract.

pub mod wire;

use serde::{Deserialize, Serialize};

use crate::interception::Interception;
use crate::record::PluginHealth;

const MAX_TELEMETRY_LINES: usize = 64;
const MAX_LABEL_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    pub interceptions: Vec<Interception>,
    /// Whether it answers with splits.
    pub splits: bool,
    /// Whether its payloads may be kept as single events.
    pub events: bool,
    /// The methods that it asks to call.
    pub calls: Vec<String>,
    pub telemetry: Vec<TelemetryLine>,
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            interceptions: Vec::new(),
            splits: false,
            events: true,
            calls: Vec::new(),
            telemetry: Vec::new(),
        }
    }
}

impl Declaration {
    /// Refuses what no grant could make right.
    pub fn check(&self) -> Result<(), String> {
        let mut labels = self.telemetry.iter().flat_map(|line| [&line.line, &line.unit]).flatten();
        let is_long = |label: &String| label.len() > MAX_LABEL_BYTES;
        if self.interceptions.iter().all(|interception| interception.methods.is_empty()) {
            Err("it intercepts no method".into())
        } else if self.telemetry.len() > MAX_TELEMETRY_LINES {
            Err(format!("it has more than {MAX_TELEMETRY_LINES} telemetry lines"))
        } else if labels.any(is_long) || self.telemetry.iter().any(|line| is_long(&line.name)) {
            Err(format!("a telemetry's name, line or unit is longer than {MAX_LABEL_BYTES} bytes"))
        } else {
            Ok(())
        }
    }
}

/// One line of a graph.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TelemetryLine {
    pub name: String,
    pub line: Option<String>,
    pub unit: Option<String>,
    pub stacked: bool,
}

/// How one probe is doing. Its plugin's `delivered` counts events, and `dropped` calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProbeHealth {
    #[serde(flatten)]
    pub plugin: PluginHealth,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// Captured values that could not be read, and became null.
    pub failed_values: u64,
    /// Single events and control objects that found no room in a report.
    pub dropped_records: u64,
}
