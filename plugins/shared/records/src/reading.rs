//! The numbers in a record, each with what tells it apart from its like.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use sandweft_sdk::json::Value;
use sandweft_sdk::{Batch, Result};

use crate::record::{Record, Step, compact_name};

/// Names and values.
pub type Labels = Vec<(String, String)>;

/// The fields that say which process a record comes from.
const PROCESS_FIELDS: [&str; 7] = ["appId", "cluster", "executorId", "host", "processUuid", "role", "tag"];
const TIME_FIELDS: [&str; 3] = ["epochMillis", "startEpoch", "endEpoch"];
const MAX_LABEL_BYTES: usize = 160;

pub struct Reading {
    /// Milliseconds since 1970.
    pub time: u64,
    /// Which process made it: `host`, `processUuid` and the like, where they are set.
    pub process: Labels,
    /// The operator's own labels.
    pub labels: Labels,
    /// What the record is about, if its type has many records in an interval: a method, a thread state.
    pub subject: Labels,
    pub numbers: Vec<Number>,
    pub(crate) is_sample: bool,
}

pub struct Number {
    /// Its fields, joined by dots: `gc.collectionCount`. For a method it is `duration.count`, or `arg`.
    pub name: String,
    /// What tells it from others of that name in the record: the collector, the argument's value.
    pub labels: Labels,
    /// Both in one, as in jvm-profiler's dotted keys: `gc`, `PSScavenge`, `collectionCount`.
    pub path: Vec<String>,
    pub value: f64,
}

impl Number {
    /// Whether it only says when the record was made.
    pub fn is_time(&self) -> bool {
        TIME_FIELDS.contains(&self.name.as_str())
    }
}

impl Reading {
    pub fn all(batch: &Batch) -> Result<Vec<Self>> {
        // These come one for each call or object, and so make no series.
        let lines = batch.lines().filter(|_| !matches!(batch.record_type(), "ProbeEvent" | "ControlObject"));
        lines.map(|line| Ok(Self::of(batch.record_type(), &Record::parse(line)?))).collect()
    }

    /// A field of [`Reading::process`].
    pub fn process_field(&self, field: &str) -> Option<&str> {
        self.process.iter().find(|(name, _)| name == field).map(|(_, value)| value.as_str())
    }

    fn of(record_type: &str, record: &Record) -> Self {
        let texts = |fields: &[&str]| -> Labels {
            fields.iter().filter_map(|field| Some(label(field, record.text(field)?))).collect()
        };
        let is_sample = record.0.contains_key("stacktrace") && record.0.contains_key("count");
        let subject = match record_type {
            "ProcessInfo" | "CpuAndMemory" | "ThreadInfo" | "IO" | "AgentStatus" => Vec::new(),
            "MethodDuration" | "MethodArgument" => texts(&["className", "methodName"]),
            // Stacks and thread names are without number, so samples are summed over them.
            _ if is_sample => texts(&["threadState", "className"]),
            _ => {
                let common = |field: &str| {
                    PROCESS_FIELDS.contains(&field) || matches!(field, "name" | "processName" | "metricName")
                };
                texts(&record.0.keys().map(String::as_str).filter(|field| !common(field)).collect::<Vec<_>>())
            }
        };
        let mut numbers = Vec::new();
        record.for_each_leaf(&mut |path, leaf| {
            let Some(value) = leaf.as_f64() else { return };
            numbers.extend(match (path, record.text("metricName")) {
                ([Step::Field("metricValue")], Some(name)) => Some(named_number(name, value)),
                _ => nested_number(path, value),
            });
        });
        let labels = record.labels().map(|(name, value)| label(name, value)).collect();
        Self { time: record.time(), process: texts(&PROCESS_FIELDS), labels, subject, numbers, is_sample }
    }
}

/// The number of a record that names it in `metricName`.
fn named_number(name: &str, value: f64) -> Number {
    match name.strip_prefix("arg.").and_then(|rest| rest.split_once('.')) {
        Some((index, text)) => Number {
            name: "arg".to_owned(),
            labels: vec![label("index", index), label("value", text)],
            path: vec!["arg".to_owned(), index.to_owned(), shortened(text, MAX_LABEL_BYTES).into_owned()],
            value,
        },
        None => Number {
            name: name.to_owned(),
            labels: Vec::new(),
            path: name.split('.').map(str::to_owned).collect(),
            value,
        },
    }
}

/// None for a number in an array element that nothing names, as its position would mean nothing over time.
fn nested_number(steps: &[Step], value: f64) -> Option<Number> {
    let (mut fields, mut labels, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for step in steps {
        match step {
            Step::Field(field) => {
                fields.push(*field);
                path.push((*field).to_owned());
            }
            Step::Element(element, position) => {
                let naming = |field| Some(label(field, element.get(field).and_then(Value::as_str)?));
                labels.push(naming("name").or_else(|| naming("cpu"))?);
                path.push(compact_name(element).unwrap_or_else(|| position.to_string()));
            }
        }
    }
    Some(Number { name: fields.join("."), labels, path, value })
}

fn label(name: &str, value: &str) -> (String, String) {
    (name.to_owned(), shortened(value, MAX_LABEL_BYTES).into_owned())
}

/// Text of at most `limit` bytes. A cut one ends in a hash of the whole, so that two stay two.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(text) as u32;
    format!("{}_{hash:08x}", &text[..text.floor_char_boundary(limit - 9)]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_texts_are_cut_but_stay_distinct() {
        let [a, b] = ["a", "b"].map(|end| shortened(&("é".repeat(200) + end), 160).into_owned());
        assert!(a != b && a.len() <= 160 && a.starts_with("ééé"));
    }
}
