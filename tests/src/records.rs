//! Reading what the file reporter wrote.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde_json::Value;

use crate::Folder;

/// An `outputDir`. Each call reads the files anew. A method is named as `demo.Shop.checkout`.
pub struct Records {
    folder: Folder,
    output_dir: PathBuf,
}

impl Records {
    /// Where [`Java::profile`](crate::Java::profile) sends records.
    pub const OUTPUT_DIR: &str = "records";

    pub fn in_folder(folder: &Folder, output_dir: &str) -> Self {
        Self { folder: folder.clone(), output_dir: output_dir.into() }
    }

    /// The records of a type, in order. A line still being written is left out.
    pub fn all(&self, kind: &str) -> Vec<Value> {
        let bytes = match fs::read(self.folder.join(&self.output_dir).join(format!("{kind}.json"))) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Vec::new(),
            other => other.expect("read the records"),
        };
        let parse = |line: &[u8]| {
            serde_json::from_slice(line).unwrap_or_else(|error| panic!("{error}: {}", line.escape_ascii()))
        };
        bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).map(parse).collect()
    }

    #[track_caller]
    pub fn first(&self, kind: &str) -> Value {
        let Some(record) = self.all(kind).into_iter().next() else { panic!("no {kind} record") };
        record
    }

    #[track_caller]
    pub fn last(&self, kind: &str) -> Value {
        let Some(record) = self.all(kind).pop() else { panic!("no {kind} record") };
        record
    }

    /// The values of one metric of a method, such as `duration.max`, an interval at a time.
    pub fn durations(&self, method: &str, metric: &str) -> Vec<f64> {
        let metrics = self.metrics("MethodDuration");
        metrics
            .filter(|found| found.method == method && found.name == metric)
            .map(|found| found.value)
            .collect()
    }

    /// How often a timed method was called, over all intervals.
    pub fn calls(&self, method: &str) -> u64 {
        self.durations(method, "duration.count").iter().sum::<f64>() as u64
    }

    /// How many of those calls threw.
    pub fn errors(&self, method: &str) -> u64 {
        self.durations(method, "duration.errors").iter().sum::<f64>() as u64
    }

    /// [`calls`](Self::calls) for every method that had any.
    pub fn calls_by_method(&self) -> BTreeMap<String, u64> {
        let counts = self.metrics("MethodDuration").filter(|metric| metric.name == "duration.count");
        totals(counts.map(|metric| (metric.method, metric.value)))
    }

    /// The calls of a method by metric name, such as `arg.1.tea`, over all intervals.
    pub fn arguments(&self, method: &str) -> BTreeMap<String, u64> {
        let counts = self.metrics("MethodArgument").filter(|metric| metric.method == method);
        totals(counts.map(|metric| (metric.name, metric.value)))
    }

    /// The number of samples in the Stacktrace records that `wanted` accepts.
    pub fn samples(&self, wanted: impl Fn(&Value) -> bool) -> u64 {
        let count = |record: &Value| record["count"].as_u64().expect("count is an integer");
        self.all("Stacktrace").iter().filter(|record| wanted(record)).map(count).sum()
    }

    fn metrics(&self, kind: &str) -> impl Iterator<Item = Metric> + use<> {
        self.all(kind).into_iter().map(|record| {
            let text =
                |field: &str| record[field].as_str().unwrap_or_else(|| panic!("no {field} in {record}"));
            Metric {
                method: format!("{}.{}", text("className"), text("methodName")),
                name: text("metricName").into(),
                value: record["metricValue"].as_f64().expect("metricValue is a number"),
            }
        })
    }
}

struct Metric {
    method: String,
    name: String,
    value: f64,
}

fn totals(counts: impl Iterator<Item = (String, f64)>) -> BTreeMap<String, u64> {
    let mut totals = BTreeMap::new();
    for (key, count) in counts {
        *totals.entry(key).or_default() += count as u64;
    }
    totals
}
