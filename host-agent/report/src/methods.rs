//! Timed methods, and the values of their arguments.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::names::{Names, heaviest, joined};
use crate::records::MethodMetric;

const TABLE_BYTES: usize = 24 << 20;
const MOST_ROWS: usize = 5000;
const MOST_VALUES: usize = 50;

/// Times are milliseconds.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Method {
    pub name: String,
    pub calls: f64,
    pub errors: f64,
    pub total: f64,
    pub longest: f64,
    /// Percentiles cannot be merged, so this is the highest of any interval.
    pub worst_p99: Option<f64>,
}

#[derive(Serialize)]
pub struct Argument {
    method: String,
    index: String,
    calls: f64,
    distinct: usize,
    /// The commonest, with their calls.
    values: Vec<(String, f64)>,
}

#[derive(Default)]
pub struct Methods {
    durations: Names<Method>,
    /// By class, method and metric.
    arguments: Names<f64>,
}

impl Methods {
    /// False if there was no room for the method.
    pub fn add_duration(&mut self, metric: &MethodMetric) -> bool {
        let key = joined([&metric.class_name, &metric.method_name]);
        let Some(method) = self.durations.value_within(&key, TABLE_BYTES) else { return false };
        let value = metric.metric_value;
        match &*metric.metric_name {
            "duration.count" => method.calls += value,
            "duration.errors" => method.errors += value,
            "duration.sum" => method.total += value,
            "duration.max" => method.longest = method.longest.max(value),
            "duration.p99" => method.worst_p99 = Some(method.worst_p99.unwrap_or(0.0).max(value)),
            _ => {}
        }
        true
    }

    /// False if there was no room for the value.
    pub fn add_argument(&mut self, metric: &MethodMetric) -> bool {
        let key = joined([&metric.class_name, &metric.method_name, &metric.metric_name]);
        self.arguments.value_within(&key, TABLE_BYTES).map(|calls| *calls += metric.metric_value).is_some()
    }

    pub fn finish(self) -> (Vec<Method>, Vec<Argument>) {
        let methods =
            self.durations.into_parts().map(|(key, method)| Method { name: key.join("."), ..method });
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for (key, calls) in self.arguments.into_parts() {
            let metric = key[2].strip_prefix("arg.").unwrap_or(&key[2]);
            let (index, value) = metric.split_once('.').unwrap_or((metric, ""));
            values.entry((key[..2].join("."), index.to_owned())).or_default().push((value.to_owned(), calls));
        }
        let arguments = values.into_iter().map(|((method, index), values)| Argument {
            method,
            index,
            calls: values.iter().map(|(_, calls)| calls).sum(),
            distinct: values.len(),
            values: heaviest(values, MOST_VALUES, |(_, calls)| *calls),
        });
        (
            heaviest(methods, MOST_ROWS, |method| method.total),
            heaviest(arguments, MOST_ROWS, |argument| argument.calls),
        )
    }
}
