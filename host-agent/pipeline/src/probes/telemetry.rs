//! A probe's graphs, to ProbeTelemetry records.

use sandweft_model::probe::TelemetryLine;
use serde::Serialize;

use crate::encoder::Records;

/// An hour's polls. A longer interval shows its first hour, and counts the rest in its mean.
const MAX_POINTS: usize = 3600;

struct Line {
    declared: TelemetryLine,
    points: Vec<f64>,
    polls: u64,
    sum: f64,
}

pub(super) struct Telemetry {
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Record<'a, P> {
    #[serde(flatten)]
    probe: P,
    telemetry: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'a str>,
    stacked: bool,
    value: f64,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    values: &'a [f64],
}

impl Telemetry {
    pub fn new(declared: &[TelemetryLine]) -> Self {
        let line = |declared: &TelemetryLine| Line {
            declared: declared.clone(),
            points: Vec::new(),
            polls: 0,
            sum: 0.0,
        };
        Self { lines: declared.iter().map(line).collect() }
    }

    pub fn add(&mut self, poll: &[f64]) {
        for (line, &value) in self.lines.iter_mut().zip(poll).filter(|(_, value)| value.is_finite()) {
            (line.polls, line.sum) = (line.polls + 1, line.sum + value);
            if line.points.len() < MAX_POINTS {
                // In plain digits an f64 can take hundreds of bytes.
                line.points.push((value.clamp(-1e30, 1e30) * 1e9).round() / 1e9);
            }
        }
    }

    /// `derived` are the names, units and values of the graphs that the agent works out itself.
    pub fn report<'a>(
        &mut self,
        records: &mut Records,
        probe: impl Serialize + Copy,
        derived: impl Iterator<Item = (&'a str, Option<&'a str>, f64)>,
    ) {
        for Line { declared, points, polls, sum } in self.lines.iter_mut().filter(|line| line.polls > 0) {
            records.push(&Record {
                probe,
                telemetry: &declared.name,
                line: declared.line.as_deref(),
                unit: declared.unit.as_deref(),
                stacked: declared.stacked,
                value: *sum / *polls as f64,
                values: points,
            });
            (*points, *polls, *sum) = (Vec::new(), 0, 0.0);
        }
        for (telemetry, unit, value) in derived {
            records.push(&Record { probe, telemetry, line: None, unit, stacked: false, value, values: &[] });
        }
    }
}
