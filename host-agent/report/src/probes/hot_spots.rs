//! Payloads, summed over all intervals and JVMs.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::frames;
use crate::names::{Names, heaviest, joined};
use crate::records::{ProbeHotSpot, ProbeName, Share};

const TABLE_BYTES: usize = 32 << 20;
/// Of each probe.
const MOST_ROWS: usize = 500;
const MOST_SHARES: usize = 5;
const MOST_FRAMES: usize = 40;
/// Hadoop's file systems may write through the JDK's, so the first of these that recorded anything counts.
const FILE_PROBES: [&str; 2] = ["hadoop-fs", "files"];

/// Times are milliseconds.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HotSpot {
    pub probe: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub payload: String,
    pub calls: f64,
    pub errors: f64,
    pub bytes: f64,
    pub total: f64,
    /// Of its probe's time.
    #[serde(skip)]
    pub share: f64,
    pub longest: f64,
    pub worst_p99: f64,
    /// Those with the most time.
    pub splits: Vec<Part>,
    pub back_traces: Vec<Part>,
}

#[derive(Debug, Serialize)]
pub struct Part {
    pub split: String,
    /// Innermost first.
    pub frames: Vec<String>,
    calls: f64,
    total: f64,
}

#[derive(Debug, Default, Serialize)]
pub struct File {
    pub path: String,
    pub read: f64,
    pub written: f64,
    pub calls: f64,
    pub total: f64,
}

#[derive(Default, Serialize)]
pub struct Files {
    pub count: u64,
    pub read: f64,
    pub written: f64,
    /// Those that moved the most bytes.
    pub busiest: Vec<File>,
}

#[derive(Default)]
pub struct HotSpots {
    spots: Names<HotSpot>,
    /// Calls and time, by a spot's index, a split and any frames.
    parts: Names<(f64, f64)>,
}

impl HotSpot {
    pub fn is_of_files(&self) -> bool {
        FILE_PROBES.contains(&&*self.probe)
    }
}

impl HotSpots {
    /// False if there was no room for it.
    pub fn add(&mut self, record: &ProbeHotSpot) -> bool {
        let name = ProbeName::new(&record.probe, record.tenant.as_deref());
        let key = joined([&*name.probe, &record.kind, &record.payload]);
        let Some(index) = self.spots.index_within(&key, TABLE_BYTES) else { return false };
        let spot = self.spots.value(index);
        spot.calls += record.count;
        spot.errors += record.errors;
        spot.bytes += record.bytes;
        spot.total += record.total_millis;
        spot.longest = spot.longest.max(record.max_millis);
        spot.worst_p99 = spot.worst_p99.max(record.p99_millis);
        let traces = record.back_traces.iter().filter(|trace| !trace.stacktrace.is_empty());
        record.by_split.iter().chain(traces).for_each(|share| self.add_part(index, share));
        true
    }

    fn add_part(&mut self, spot: u32, share: &Share) {
        let start = [spot.to_string().into(), crate::split_name(&share.splits)];
        let key = joined(
            start
                .into_iter()
                .chain(share.stacktrace.iter().take(MOST_FRAMES).map(|frame| frames::stable(frame))),
        );
        if let Some((calls, total)) = self.parts.value_within(&key, TABLE_BYTES) {
            *calls += share.count;
            *total += share.total_millis;
        }
    }

    pub fn finish(self) -> (Vec<HotSpot>, Files) {
        let mut spots: Vec<_> = (self.spots.into_parts())
            .map(|(mut key, spot)| HotSpot {
                probe: key.remove(0),
                kind: key.remove(0),
                payload: key.remove(0),
                ..spot
            })
            .collect();
        for (mut key, (calls, total)) in
            heaviest(self.parts.into_parts(), usize::MAX, |(_, (_, total))| *total)
        {
            let spot = &mut spots[key.remove(0).parse::<usize>().expect("a key starts with its spot")];
            let part = Part { split: key.remove(0), frames: key, calls, total };
            let parts = if part.frames.is_empty() { &mut spot.splits } else { &mut spot.back_traces };
            if parts.len() < MOST_SHARES {
                parts.push(part);
            }
        }
        let files = FILE_PROBES.iter().map(|probe| files(&spots, probe)).find(|files| files.count > 0);
        let mut probes = BTreeMap::<String, (f64, usize)>::new();
        spots.iter().for_each(|spot| probes.entry(spot.probe.clone()).or_default().0 += spot.total);
        let mut spots = heaviest(spots, usize::MAX, |spot| spot.total);
        spots.retain_mut(|spot| {
            let (total, rows) = probes.get_mut(&spot.probe).expect("each was added above");
            (spot.share, *rows) = (spot.total / *total, *rows + 1);
            *rows <= MOST_ROWS
        });
        (spots, files.unwrap_or_default())
    }
}

fn files(spots: &[HotSpot], probe: &str) -> Files {
    let mut files = BTreeMap::<String, File>::new();
    for spot in spots.iter().filter(|spot| spot.probe == probe) {
        let file = files.entry(final_path(&spot.payload)).or_default();
        *(if spot.kind == "write" { &mut file.written } else { &mut file.read }) += spot.bytes;
        file.calls += spot.calls;
        file.total += spot.total;
    }
    let files = files.into_iter().map(|(path, file)| File { path, ..file });
    let files: Vec<_> = files.filter(|file| file.read + file.written > 0.0).collect();
    Files {
        count: files.len() as u64,
        read: files.iter().map(|file| file.read).sum(),
        written: files.iter().map(|file| file.written).sum(),
        busiest: heaviest(files, MOST_ROWS, |file| file.read + file.written),
    }
}

/// Hadoop's committers write `OUT/_temporary/.../attempt_N/NAME`, and then rename it to `OUT/NAME`.
fn final_path(path: &str) -> String {
    let committed = path.split_once("/_temporary/").and_then(|(folder, rest)| {
        Some(format!("{folder}/{}", rest.split_once("/attempt_")?.1.split_once('/')?.1))
    });
    committed.as_deref().unwrap_or(path).replacen("file:///", "file:/", 1)
}
