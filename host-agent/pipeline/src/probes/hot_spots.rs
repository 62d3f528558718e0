//! Payloads summed by name and type, to ProbeHotSpot records.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::Serialize;

use super::{Operation, POOLED, Totals, back_trace, millis, same, text_bytes};
use crate::durations::{Histogram, Tally};
use crate::encoder::{MAX_TEXT_BYTES, Records};
use crate::stacks::{FrameName, Stack};

/// Distinct payloads of one probe in one interval, and the bytes of their names.
const MAX_PAYLOADS: usize = 5000;
const MAX_NAME_BYTES: usize = 4 << 20;
/// Pairs of a payload and a split, and back traces, of one probe in one interval.
const MAX_SPLITS: usize = 20_000;
const MAX_BACK_TRACES: usize = 10_000;
/// A record shows those that took the most time.
const SPLITS_SHOWN: usize = 100;
const BACK_TRACES_SHOWN: usize = 20;

type Split = Vec<Arc<str>>;

#[derive(Default)]
struct HotSpot {
    name: Box<str>,
    kind: Box<str>,
    durations: Histogram,
    errors: u64,
    incomplete: u64,
    bytes: u64,
    splits: HashMap<Split, Totals>,
    back_traces: HashMap<(Split, Stack), Totals>,
}

#[derive(Default)]
pub(super) struct HotSpots {
    table: HashTable<HotSpot>,
    hasher: RandomState,
    name_bytes: usize,
    splits: usize,
    back_traces: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a, P> {
    #[serde(flatten)]
    probe: P,
    payload: &'a str,
    #[serde(rename = "type", skip_serializing_if = "str::is_empty")]
    kind: &'a str,
    count: u64,
    errors: u64,
    incomplete: u64,
    bytes: u64,
    total_millis: f64,
    min_millis: f64,
    max_millis: f64,
    p50_millis: f64,
    p90_millis: f64,
    p99_millis: f64,
    by_split: Vec<Share<'a>>,
    back_traces: Vec<Share<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Share<'a> {
    #[serde(rename = "splits", skip_serializing_if = "<[_]>::is_empty")]
    split: &'a [Arc<str>],
    count: u64,
    total_millis: f64,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stacktrace: &'a [FrameName],
}

impl HotSpots {
    pub fn add(&mut self, operation: &Operation) {
        let Self { table, hasher, .. } = self;
        let mut key = (operation.payload.name, operation.payload.kind);
        let is = |(name, kind)| move |spot: &HotSpot| same(&spot.name, name) && same(&spot.kind, kind);
        if (table.len() >= MAX_PAYLOADS || self.name_bytes >= MAX_NAME_BYTES)
            && table.find(hasher.hash_one(key), is(key)).is_none()
        {
            key = (POOLED, "");
        }
        let entry =
            table.entry(hasher.hash_one(key), is(key), |spot| hasher.hash_one((&*spot.name, &*spot.kind)));
        let spot = entry
            .or_insert_with(|| {
                self.name_bytes += key.0.len() + key.1.len();
                HotSpot { name: key.0.into(), kind: key.1.into(), ..HotSpot::default() }
            })
            .into_mut();
        if operation.is_incomplete {
            spot.incomplete += 1;
            return;
        }
        spot.durations.add(Tally::of(operation.nanos));
        spot.errors += u64::from(operation.payload.failed);
        spot.bytes = spot.bytes.saturating_add(operation.payload.bytes);

        if !operation.split.is_empty() {
            if let Some(totals) = spot.splits.get_mut(operation.split) {
                totals.add(operation, 1);
            } else {
                self.splits += 1;
                let split =
                    if self.splits <= MAX_SPLITS { operation.split.to_vec() } else { vec![POOLED.into()] };
                spot.splits.entry(split).or_default().add(operation, 1);
            }
        }
        if let Some((stack, weight)) = operation.stack {
            let key = (operation.split.to_vec(), stack.clone());
            let is_new = !spot.back_traces.contains_key(&key);
            if !is_new || self.back_traces < MAX_BACK_TRACES {
                self.back_traces += usize::from(is_new);
                spot.back_traces.entry(key).or_default().add(operation, (*weight).into());
            }
        }
    }

    /// The most costly come first.
    pub fn report(self, records: &mut Records, probe: impl Serialize + Copy) {
        let mut spots: Vec<_> = self.table.iter().map(|spot| (spot, spot.durations.total())).collect();
        spots.sort_by_key(|(spot, total)| (Reverse(total.map(|total| total.sum)), &spot.name));
        for (spot, total) in spots {
            let total = total.unwrap_or(Tally { count: 0, ..Tally::of(0) });
            let percentile = |percent| millis(spot.durations.percentile(percent).round() as u64);
            let splits = spot.splits.iter().map(|(split, totals)| (&split[..], &[][..], totals));
            let traces = spot
                .back_traces
                .iter()
                .map(|((split, stack), totals)| (&split[..], back_trace(stack), totals));
            records.push(&Record {
                probe,
                payload: &spot.name,
                kind: &spot.kind,
                count: total.count,
                errors: spot.errors,
                incomplete: spot.incomplete,
                bytes: spot.bytes,
                total_millis: millis(total.sum),
                min_millis: millis(total.min),
                max_millis: millis(total.max),
                p50_millis: percentile(50),
                p90_millis: percentile(90),
                p99_millis: percentile(99),
                by_split: largest(splits, SPLITS_SHOWN, MAX_TEXT_BYTES / 4),
                back_traces: largest(traces, BACK_TRACES_SHOWN, MAX_TEXT_BYTES / 4 * 3),
            });
        }
    }
}

/// The shares that took the most time, as far as they fit.
fn largest<'a>(
    shares: impl Iterator<Item = (&'a [Arc<str>], &'a [FrameName], &'a Totals)>,
    count: usize,
    mut room: usize,
) -> Vec<Share<'a>> {
    let mut shares: Vec<_> = shares.collect();
    shares.sort_by_key(|(.., totals)| Reverse(totals.nanos));
    let fitting = shares.into_iter().take(count).map_while(|(split, stacktrace, totals)| {
        room = room.checked_sub(text_bytes(split, stacktrace))?;
        Some(Share { split, count: totals.count, total_millis: millis(totals.nanos), stacktrace })
    });
    fitting.collect()
}
