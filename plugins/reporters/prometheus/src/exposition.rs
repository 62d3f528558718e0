//! Prometheus's text format.

use std::collections::BTreeMap;
use std::io::{self, Write};

use records::{Labels, Reading, Series, Store, Unit, snake_case};

#[derive(Default)]
pub struct Metrics {
    store: Store,
    /// Which process this is, for `sandweft_process_info`.
    process: Labels,
    /// What the operator chose to put on every record, and so on every series.
    chosen: Labels,
}

impl Metrics {
    pub fn add(&mut self, record_type: &str, readings: &[Reading]) {
        if let Some(latest) = readings.last() {
            let chosen = latest.process.iter().filter(|(name, _)| matches!(name.as_str(), "tag" | "cluster"));
            self.chosen = chosen.chain(&latest.labels).cloned().collect();
            self.process.clone_from(&latest.process);
        }
        self.store.commit(record_type, self.store.changes(record_type, readings));
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "# TYPE sandweft_process_info gauge")?;
        self.write_sample(out, "sandweft_process_info", &self.process, 1.0)?;
        let (mut metric, mut name) = ("", String::new());
        for (series, point) in self.store.points() {
            if series.name != metric {
                (metric, name) = (&series.name, full_name(series));
                writeln!(out, "# TYPE {name} {}", if series.is_counter { "counter" } else { "gauge" })?;
            }
            self.write_sample(out, &name, &series.labels, point.value)?;
        }
        Ok(())
    }

    fn write_sample(&self, out: &mut impl Write, name: &str, own: &Labels, value: f64) -> io::Result<()> {
        // A name that stands twice would fail the whole scrape, so the series' own label wins.
        let labels: BTreeMap<_, _> =
            self.chosen.iter().chain(own).map(|(name, value)| (label_name(name), value)).collect();
        write!(out, "{name}")?;
        for (position, (name, value)) in labels.iter().enumerate() {
            let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            write!(out, "{}{name}=\"{value}\"", if position == 0 { '{' } else { ',' })?;
        }
        writeln!(out, "{} {value}", if labels.is_empty() { "" } else { "}" })
    }
}

fn full_name(series: &Series) -> String {
    let unit = match series.unit {
        Unit::None => "",
        Unit::Ratio => "_ratio",
        Unit::Bytes => "_bytes",
        Unit::Seconds => "_seconds",
    };
    [series.name.replace('.', "_").as_str(), unit, if series.is_counter { "_total" } else { "" }].concat()
}

/// A name must not start with a digit, and those that start with `__` are reserved.
fn label_name(name: &str) -> String {
    let name = snake_case(name);
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("label_{name}") }
}

#[cfg(test)]
mod tests {
    use sandweft_sdk::Batch;

    use super::*;

    #[test]
    fn text_stays_inside_its_label() {
        let record = r#"{"host":"h","className":"A","methodName":"b","metricName":"arg.1.\"}\n\\","metricValue":2.0,
            "labels":{"1st":"x","index":"clash"}}"#;
        let mut metrics = Metrics::default();
        metrics.add(
            "MethodArgument",
            &Reading::all(&Batch::new("MethodArgument", &record.replace('\n', ""))).unwrap(),
        );
        let mut out = Vec::new();
        metrics.write(&mut out).unwrap();
        let expected = r#"# TYPE sandweft_process_info gauge
sandweft_process_info{host="h",index="clash",label_1st="x"} 1
# TYPE sandweft_method_arguments_total counter
sandweft_method_arguments_total{class_name="A",index="1",label_1st="x",method_name="b",value="\"}\n\\"} 2
"#;
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
