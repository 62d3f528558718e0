//! Probes' own graphs.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::records::ProbeTelemetry;
use crate::series::{Keep, Point, Series};

const MOST_LINES: usize = 2000;
const MOST_POINTS: usize = 120;

/// A probe, a graph and its unit.
type GraphName = (String, String, Option<String>);

#[derive(Default)]
pub struct Telemetry(BTreeMap<(GraphName, Option<String>, u32), (Series, bool)>);

#[derive(Serialize)]
pub struct Graph {
    probe: String,
    name: String,
    unit: Option<String>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    name: Option<String>,
    /// It has no point while it is 0, so its points must not be joined.
    is_sparse: bool,
    jvm: u32,
    points: Vec<Point>,
}

impl Telemetry {
    /// False if there was no room for its line.
    pub fn add(&mut self, jvm: u32, record: ProbeTelemetry) -> bool {
        let key = ((record.probe.probe, record.telemetry, record.unit), record.line, jvm);
        if self.0.len() >= MOST_LINES && !self.0.contains_key(&key) {
            return false;
        }
        let is_sparse = record.values.is_empty();
        let (series, _) = self.0.entry(key).or_insert_with(|| (Series::new(Keep::Highest), is_sparse));
        let values = if is_sparse { vec![record.value] } else { record.values };
        for (seconds_before, value) in (0..).zip(values.into_iter().rev()) {
            series.add_signed(record.epoch_millis.saturating_sub(seconds_before * 1000), value, MOST_POINTS);
        }
        true
    }

    pub fn finish(self, positions: &[u32]) -> Vec<Graph> {
        let mut graphs = BTreeMap::<GraphName, Vec<Line>>::new();
        for ((graph, name, jvm), (series, is_sparse)) in self.0 {
            let line = Line {
                name,
                is_sparse,
                jvm: positions[jvm as usize],
                points: series.into_points(MOST_POINTS),
            };
            graphs.entry(graph).or_default().push(line);
        }
        graphs.into_iter().map(|((probe, name, unit), lines)| Graph { probe, name, unit, lines }).collect()
    }
}
