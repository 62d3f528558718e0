//! Reading the records of probes, summed over all intervals.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Records;

impl Records {
    /// The ProbeHotSpot records of one probe.
    pub fn hot_spots(&self, probe: &str) -> Vec<Value> {
        self.all("ProbeHotSpot").into_iter().filter(|record| record["probe"] == probe).collect()
    }

    /// A field of a probe's hot spots, such as `count`, by payload. A payload's type comes first, as in `read: a.txt`.
    pub fn payloads(&self, probe: &str, field: &str) -> BTreeMap<String, u64> {
        let mut sums = BTreeMap::new();
        for spot in self.hot_spots(probe) {
            let kind = spot["type"].as_str().map(|kind| format!("{kind}: ")).unwrap_or_default();
            *sums.entry(kind + spot["payload"].as_str().expect("a payload")).or_default() +=
                spot[field].as_f64().expect("a number");
        }
        sums.into_iter().map(|(payload, sum): (_, f64)| (payload, sum as u64)).collect()
    }

    /// The counts of one payload by its splits, which are joined with ` > `.
    pub fn splits_of(&self, probe: &str, payload: &str) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for spot in self.hot_spots(probe).iter().filter(|spot| spot["payload"] == payload) {
            for share in spot["bySplit"].as_array().expect("a list") {
                *counts.entry(joined(&share["splits"])).or_default() +=
                    share["count"].as_u64().expect("a count");
            }
        }
        counts
    }

    /// The last record of each control object of a probe.
    pub fn control_objects(&self, probe: &str) -> Vec<Value> {
        let records = self.all("ControlObject").into_iter().filter(|record| record["probe"] == probe);
        records
            .map(|record| (record["objectId"].as_u64(), record))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }

    /// The sum of every poll of a telemetry's line.
    pub fn polled(&self, telemetry: &str, line: Option<&str>) -> f64 {
        let records = self.all("ProbeTelemetry");
        let lines = records
            .iter()
            .filter(|record| record["telemetry"] == telemetry && record["line"].as_str() == line);
        lines.flat_map(|record| record["values"].as_array().expect("polls")).filter_map(Value::as_f64).sum()
    }

    /// What the last AgentStatus says of a probe, or null.
    pub fn probe_health(&self, probe: &str) -> Value {
        let status = self.all("AgentStatus").pop().unwrap_or_default();
        status["probes"]
            .as_array()
            .into_iter()
            .flatten()
            .rfind(|health| health["name"] == probe)
            .cloned()
            .unwrap_or_default()
    }
}

/// A list of names as one text, with ` > ` between them. A missing list is empty.
pub fn joined(names: &Value) -> String {
    names.as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>().join(" > ")
}

/// What [`Records::payloads`] and [`Records::splits_of`] should give.
pub fn counts(expected: &[(&str, u64)]) -> BTreeMap<String, u64> {
    expected.iter().map(|(name, count)| (name.to_string(), *count)).collect()
}
