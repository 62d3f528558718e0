//! The latest value of each metric series, with counts for an interval added up into totals.

use std::collections::BTreeMap;

use sandweft_sdk::log;

use crate::catalog::{self, Kind, Unit, snake_case};
use crate::reading::{Labels, Reading};

/// Past this, the half of the series that has been quiet for longest is forgotten.
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    /// Such as `sandweft.method.calls`.
    pub name: String,
    pub unit: Unit,
    pub is_counter: bool,
    /// Their names are in snake case.
    pub labels: Labels,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub value: f64,
    /// Since when a counter counts, and when the value was read, in milliseconds since 1970.
    pub start: u64,
    pub time: u64,
    /// For a gauge of something that may fall silent, such as a method: the last interval in which it holds.
    expires: Option<u32>,
}

#[derive(Default)]
pub struct Store {
    points: BTreeMap<Series, Point>,
    bytes: usize,
    /// When the first record was made, and the latest two intervals ended.
    first_time: Option<u64>,
    interval_ends: [u64; 2],
    interval: u32,
}

impl Store {
    /// All series, those of one metric together.
    pub fn points(&self) -> &BTreeMap<Series, Point> {
        &self.points
    }

    /// The points that these readings lead to. Nothing changes until they are committed, so a batch
    /// that is offered again counts once.
    pub fn changes(&self, record_type: &str, readings: &[Reading]) -> BTreeMap<Series, Point> {
        let mut changes = BTreeMap::<Series, Point>::new();
        for reading in readings {
            for number in reading.numbers.iter().filter(|number| !number.is_time()) {
                let Some(metric) = catalog::metric(record_type, &number.name, number.value) else { continue };
                let labels = reading.subject.iter().chain(&number.labels);
                let labels: BTreeMap<_, _> =
                    labels.map(|(name, value)| (snake_case(name), value.clone())).collect();
                let series = Series {
                    name: metric.name,
                    unit: metric.unit,
                    is_counter: metric.kind != Kind::Gauge,
                    labels: labels.into_iter().collect(),
                };
                let stored = self.points.get(&series);
                let earlier = changes.get(&series).or(stored);
                let carried =
                    earlier.filter(|_| metric.kind == Kind::Increment).map_or(0.0, |point| point.value);
                let point = Point {
                    value: carried + number.value / metric.divisor,
                    start: earlier
                        .map_or_else(|| self.start_of(metric.kind, reading.time), |point| point.start),
                    // Servers refuse a second value for the same moment.
                    time: reading.time.max(stored.map_or(0, |point| point.time + 1)),
                    expires: (!series.is_counter && !reading.subject.is_empty()).then_some(self.interval + 1),
                };
                changes.insert(series, point);
            }
        }
        changes
    }

    pub fn commit(&mut self, record_type: &str, changes: BTreeMap<Series, Point>) {
        let time = changes.values().map(|point| point.time).max();
        self.first_time = self.first_time.or(time);
        for (series, point) in changes {
            let bytes = series.bytes();
            if self.points.insert(series, point).is_none() {
                self.bytes += bytes;
            }
        }
        // This type comes once in every interval, whatever the options.
        if let ("CpuAndMemory", Some(time)) = (record_type, time) {
            self.interval_ends = [self.interval_ends[1], time];
            self.interval += 1;
            let interval = self.interval;
            self.retain(|point| point.expires.is_none_or(|last| interval <= last));
        }
        if self.bytes > MAX_BYTES {
            self.forget_quiet_half();
        }
    }

    /// A new sum of increments began with its interval; a total, with the process.
    fn start_of(&self, kind: Kind, time: u64) -> u64 {
        let first = self.first_time.unwrap_or(time);
        let ends = self.interval_ends.into_iter().filter(|end| kind == Kind::Increment && *end < time);
        ends.fold(first, u64::max).min(time)
    }

    fn forget_quiet_half(&mut self) {
        let mut times: Vec<_> = self.points.values().map(|point| point.time).collect();
        let half = times.len() / 2;
        let cutoff = *times.select_nth_unstable(half).1;
        let mut ties = times[..half].iter().filter(|time| **time == cutoff).count();
        self.retain(|point| match point.time == cutoff && ties > 0 {
            true => {
                ties -= 1;
                false
            }
            false => point.time >= cutoff,
        });
        log::warn!(
            "forgot the {half} quietest series to stay within 16 MiB; narrow argumentProfiling or durationProfiling"
        );
    }

    fn retain(&mut self, mut keep: impl FnMut(&Point) -> bool) {
        self.points.retain(|series, point| {
            let kept = keep(point);
            if !kept {
                self.bytes -= series.bytes();
            }
            kept
        });
    }
}

impl Series {
    /// Roughly what it takes to store, allocations and its point included.
    fn bytes(&self) -> usize {
        128 + self.name.len()
            + self.labels.iter().map(|(name, value)| 48 + name.len() + value.len()).sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use sandweft_sdk::Batch;

    use super::*;

    fn add(store: &mut Store, record_type: &str, lines: &str) {
        let readings = Reading::all(&Batch::new(record_type, lines)).unwrap();
        store.commit(record_type, store.changes(record_type, &readings));
    }

    fn method(time: u64, name: &str, value: f64) -> String {
        format!(
            r#"{{"epochMillis":{time},"className":"A","methodName":"b","metricName":"{name}","metricValue":{value}}}"#
        ) + "\n"
    }

    fn values(store: &Store) -> Vec<(&str, f64)> {
        store.points().iter().map(|(series, point)| (series.name.as_str(), point.value)).collect()
    }

    #[test]
    fn counts_add_up_and_a_silent_methods_gauges_go() {
        let mut store = Store::default();
        for time in [1000, 2000] {
            add(
                &mut store,
                "MethodDuration",
                &(method(time, "duration.count", 3.0) + &method(time, "duration.max", 250.0)),
            );
            add(
                &mut store,
                "CpuAndMemory",
                &format!(r#"{{"epochMillis":{time},"vmRSS":7,"heapMemoryMax":-1.0}}"#),
            );
        }
        let (calls, resident) = (("sandweft.method.calls", 6.0), ("sandweft.process.resident", 7.0));
        assert_eq!(values(&store), [calls, ("sandweft.method.duration.max", 0.25), resident]);
        add(&mut store, "CpuAndMemory", r#"{"epochMillis":3000,"vmRSS":7}"#);
        assert_eq!(values(&store), [calls, resident]);
    }

    #[test]
    fn an_unknown_type_becomes_gauges_labelled_by_its_texts() {
        let mut store = Store::default();
        add(
            &mut store,
            "HotSpot",
            r#"{"host":"h","probeName":"jdbc","totalMillis":4,"traces":[{"count":1}]}"#,
        );
        assert_eq!(values(&store), [("sandweft.hot_spot.total_millis", 4.0)]);
        assert_eq!(
            store.points().keys().next().unwrap().labels,
            [("probe_name".to_owned(), "jdbc".to_owned())]
        );
    }

    #[test]
    fn endless_argument_values_do_not_push_out_live_series() {
        let mut store = Store::default();
        for time in 0..60 {
            let lines: String = (0..1000).map(|n| method(time, &format!("arg.1.{time}-{n}"), 1.0)).collect();
            add(&mut store, "MethodDuration", &method(time, "duration.count", 1.0));
            add(&mut store, "MethodArgument", &lines);
            assert!(store.bytes <= MAX_BYTES);
        }
        assert!(store.points().len() < 60_000);
        assert_eq!(values(&store).last(), Some(&("sandweft.method.calls", 60.0)));
    }
}
