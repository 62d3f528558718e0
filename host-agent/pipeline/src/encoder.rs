//! Turns record bodies into batches of JSON lines, with the fields that all records share.

use std::collections::BTreeMap;
use std::io;

use sandweft_model::Config;
use sandweft_model::record::{Batch, RecordKind};
use serde::Serialize;

use crate::MethodName;
use crate::identity::Identity;

/// The most that one record's long texts may take once encoded. The rest of
/// [`Batch::MAX_RECORD_BYTES`] is left for the other fields.
pub const MAX_TEXT_BYTES: usize = 800_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CommonFields<'a> {
    host: &'a str,
    process_uuid: &'a str,
    app_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    executor_id: Option<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    labels: &'a BTreeMap<String, String>,
}

/// The body of a MethodDuration or MethodArgument record.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MethodMetric<'a> {
    class_name: &'a str,
    method_name: &'a str,
    metric_name: &'a str,
    metric_value: f64,
}

/// Encodes the records of one report.
pub struct Encoder<'a> {
    epoch_millis: u64,
    /// The process's name as a JSON string.
    name: String,
    /// The common fields as a JSON object.
    common: String,
    sink: &'a mut dyn FnMut(Batch),
}

impl<'a> Encoder<'a> {
    pub fn new(
        identity: &Identity,
        config: &Config,
        epoch_millis: u64,
        sink: &'a mut dyn FnMut(Batch),
    ) -> Self {
        let common = CommonFields {
            host: &identity.host,
            process_uuid: &identity.process_uuid,
            app_id: identity.app_id.as_deref(),
            tag: config.tag.as_deref(),
            cluster: config.cluster.as_deref(),
            role: identity.role,
            executor_id: identity.executor_id.as_deref(),
            labels: &config.labels,
        };
        let common = serde_json::to_string(&common).expect("strings and maps of strings always serialise");
        Self { epoch_millis, name: serde_json::Value::from(identity.name.as_str()).to_string(), common, sink }
    }

    pub fn epoch_millis(&self) -> u64 {
        self.epoch_millis
    }

    /// Starts the records of one type. They are sent as batches fill, and when the writer is dropped.
    pub fn records(&mut self, kind: RecordKind) -> Records<'_> {
        let name_field = match kind {
            RecordKind::MethodDuration | RecordKind::MethodArgument => "processName",
            _ => "name",
        };
        let time = match kind {
            RecordKind::Stacktrace
            | RecordKind::CpuSample
            | RecordKind::AllocationSample
            | RecordKind::LockSample
            | RecordKind::GcPause => String::new(),
            _ => format!(",\"epochMillis\":{}", self.epoch_millis),
        };
        let ending = format!("{time},\"{name_field}\":{},{}\n", self.name, &self.common[1..]);
        Records { kind, ending, lines: Vec::new(), count: 0, sink: self.sink }
    }

    pub fn record(&mut self, kind: RecordKind, body: &impl Serialize) {
        self.records(kind).push(body);
    }
}

pub struct Records<'a> {
    kind: RecordKind,
    /// What takes the place of a body's closing brace.
    ending: String,
    lines: Vec<u8>,
    count: u32,
    sink: &'a mut dyn FnMut(Batch),
}

impl Records<'_> {
    /// `body` is a struct with at least one field.
    pub fn push(&mut self, body: &impl Serialize) {
        let mut serializer = serde_json::Serializer::with_formatter(&mut self.lines, PlainFloats);
        body.serialize(&mut serializer).expect("record bodies are plain structs");
        self.lines.pop();
        self.lines.extend_from_slice(self.ending.as_bytes());
        self.count += 1;
        if self.lines.len() >= Batch::TARGET_BYTES {
            self.send();
        }
    }

    pub(crate) fn push_metric(&mut self, method: &MethodName, metric_name: &str, metric_value: f64) {
        self.push(&MethodMetric {
            class_name: &method.class,
            method_name: &method.method,
            metric_name,
            metric_value,
        });
    }

    fn send(&mut self) {
        let mut lines = String::from_utf8(std::mem::take(&mut self.lines)).expect("JSON is UTF-8");
        // Queues are bounded by length, so spare capacity would go uncounted.
        lines.shrink_to_fit();
        (self.sink)(Batch { kind: self.kind, count: std::mem::take(&mut self.count), lines });
    }
}

impl Drop for Records<'_> {
    fn drop(&mut self) {
        if self.count > 0 && !std::thread::panicking() {
            self.send();
        }
    }
}

/// Gives every float a fraction digit and no exponent, so that readers that infer types see a float.
struct PlainFloats;

impl serde_json::ser::Formatter for PlainFloats {
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        if value.fract() == 0.0 { write!(writer, "{value}.0") } else { write!(writer, "{value}") }
    }
}

/// The bytes that a character takes inside a JSON string, at most.
pub(crate) fn encoded_width(character: char) -> usize {
    match character {
        '"' | '\\' => 2,
        '\0'..='\x1f' => 6,
        other => other.len_utf8(),
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// The records that `write` produces, parsed.
    pub fn encoded(write: impl FnOnce(&mut Encoder)) -> Vec<serde_json::Value> {
        let mut records = Vec::new();
        let mut sink = |batch: Batch| {
            assert_eq!(batch.count as usize, batch.lines.lines().count());
            for line in batch.lines.lines() {
                assert!(line.len() <= Batch::MAX_RECORD_BYTES);
                records.push(serde_json::from_str(line).unwrap());
            }
        };
        write(&mut Encoder::new(&Identity::default(), &Config::default(), 7, &mut sink));
        records
    }

    #[test]
    fn floats_stay_floats_and_nan_is_null() {
        let mut text = String::new();
        let mut sink = |batch: Batch| text = batch.lines;
        let body = serde_json::json!({"whole": 3.0, "small": 0.000001, "large": 1e17, "nan": f64::NAN});
        Encoder::new(&Identity::default(), &Config::default(), 7, &mut sink).record(RecordKind::IO, &body);
        let expected =
            r#"{"whole":3.0,"small":0.000001,"large":100000000000000000.0,"nan":null,"epochMillis":7,"#;
        assert!(text.starts_with(expected), "{text}");
    }

    #[test]
    fn many_records_are_split_into_batches_and_none_is_lost() {
        let records = encoded(|encoder| {
            let mut records = encoder.records(RecordKind::Stacktrace);
            (0..20_000).for_each(|index| records.push(&serde_json::json!({ "index": index })));
        });
        assert!((0..20_000).eq(records.iter().map(|record| record["index"].as_u64().unwrap())));
        assert!(records[0].get("epochMillis").is_none());
    }
}
