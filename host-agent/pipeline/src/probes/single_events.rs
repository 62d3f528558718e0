//! Payloads kept one by one, to ProbeEvent records.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{Epoch, Operation, back_trace, millis, text_bytes};
use crate::encoder::{MAX_TEXT_BYTES, Records};
use crate::stacks::{FrameName, Stack};

/// Of one probe in one interval. Past this, the slowest are kept.
const MAX_EVENTS: usize = 10_000;
const MAX_THREAD_NAME_BYTES: usize = 1024;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    payload: Box<str>,
    #[serde(rename = "type", skip_serializing_if = "str::is_empty")]
    kind: Box<str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    detail: Box<str>,
    duration_millis: f64,
    error: bool,
    incomplete: bool,
    bytes: u64,
    thread_id: u64,
    thread_name: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object_id: Option<u64>,
    #[serde(skip)]
    start: u64,
    #[serde(skip)]
    split: Vec<Arc<str>>,
    #[serde(skip)]
    stack: Option<Stack>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a, P> {
    #[serde(flatten)]
    probe: P,
    start_epoch: u64,
    #[serde(flatten)]
    event: &'a Event,
    #[serde(rename = "splits", skip_serializing_if = "<[_]>::is_empty")]
    split: &'a [Arc<str>],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stacktrace: &'a [FrameName],
}

#[derive(Default)]
pub(super) struct SingleEvents {
    /// By duration, and then by arrival.
    kept: BTreeMap<(u64, u64), Event>,
    seen: u64,
}

impl SingleEvents {
    pub fn add(&mut self, operation: &Operation) {
        self.seen += 1;
        if self.kept.len() >= MAX_EVENTS {
            let Some(quickest) = self.kept.first_entry().filter(|entry| entry.key().0 < operation.nanos)
            else {
                return;
            };
            quickest.remove();
        }
        let payload = &operation.payload;
        let event = Event {
            payload: payload.name.into(),
            kind: payload.kind.into(),
            detail: payload.detail.into(),
            duration_millis: millis(operation.nanos),
            error: payload.failed,
            incomplete: operation.is_incomplete,
            bytes: payload.bytes,
            thread_id: operation.thread,
            thread_name: operation
                .thread_name
                .map(|name| name[..name.floor_char_boundary(MAX_THREAD_NAME_BYTES)].into()),
            object_id: (payload.object != 0).then_some(payload.object),
            start: operation.end - operation.nanos,
            split: operation.split.to_vec(),
            stack: operation.stack.map(|(stack, _)| stack.clone()),
        };
        self.kept.insert((operation.nanos, self.seen), event);
    }

    /// Writes them in the order of their starts, and returns how many found no room.
    pub fn report(self, records: &mut Records, probe: impl Serialize + Copy, epoch: Epoch) -> u64 {
        let mut events: Vec<_> = self.kept.values().collect();
        events.sort_by_key(|event| event.start);
        for event in events {
            let stacktrace = event.stack.as_ref().map_or(&[][..], back_trace);
            let split =
                if text_bytes(&event.split, stacktrace) <= MAX_TEXT_BYTES { &event.split[..] } else { &[] };
            records.push(&Record { probe, start_epoch: epoch.of(event.start), event, split, stacktrace });
        }
        self.seen - self.kept.len() as u64
    }
}
