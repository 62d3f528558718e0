//! Connections, files and the like, from opening to closing, to ControlObject records.

use std::mem;

use foldhash::HashMap;
use serde::Serialize;

use super::batch::Fact;
use super::{Epoch, Operation, POOLED, SECOND, Totals, back_trace, millis, same};
use crate::encoder::Records;
use crate::stacks::{FrameName, Stack};

/// Open objects of one probe, and the bytes of their names.
const MAX_OPEN: usize = 50_000;
const MAX_NAME_BYTES: usize = 16 << 20;
/// Of each of the open, the closed and the leaked, in one interval.
const MAX_REPORTED: usize = 1000;
/// Event types of one object, and the longest name of one.
const MAX_TYPES: usize = 16;
const MAX_TYPE_BYTES: usize = 64;
/// A lease is worth a record once it has been held this long.
const LONG_LEASE: u64 = 10 * SECOND;

struct Object {
    id: u64,
    name: Box<str>,
    opened: u64,
    found_open: bool,
    is_lease: bool,
    was_reported: bool,
    /// The probe's losses at the time. If there are more by its end, its closing may be among them.
    losses: u64,
    stack: Option<Stack>,
    types: Vec<(Box<str>, Totals)>,
}

struct Ended {
    object: Object,
    state: &'static str,
    nanos: u64,
}

#[derive(Default)]
pub(super) struct ControlObjects {
    open: HashMap<u64, Object>,
    name_bytes: usize,
    closed: Vec<Ended>,
    leaked: Vec<Ended>,
    dropped: u64,
    /// Rises whenever calls are lost.
    pub losses: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a, P> {
    #[serde(flatten)]
    probe: P,
    object_id: u64,
    object_name: &'a str,
    state: &'a str,
    lease: bool,
    found_open: bool,
    open_epoch: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    close_epoch: Option<u64>,
    #[serde(flatten)]
    all: Usage<'a>,
    types: Vec<Usage<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stacktrace: &'a [FrameName],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Usage<'a> {
    #[serde(rename = "type", skip_serializing_if = "str::is_empty")]
    kind: &'a str,
    count: u64,
    total_millis: f64,
    bytes: u64,
}

impl ControlObjects {
    pub fn open(&mut self, id: u64, name: &str, found_open: bool, is_lease: bool, fact: &Fact) {
        if self.open.contains_key(&id) {
            return;
        } else if self.open.len() >= MAX_OPEN || self.name_bytes >= MAX_NAME_BYTES {
            self.dropped += 1;
            return;
        }
        self.name_bytes += name.len();
        let stack = fact.extra.as_ref().and_then(|extra| Some(extra.stack.as_ref()?.0.clone()));
        let object = Object {
            id,
            name: name.into(),
            opened: fact.nanos,
            found_open,
            is_lease,
            was_reported: false,
            losses: self.losses,
            stack,
            types: Vec::new(),
        };
        self.open.insert(id, object);
    }

    pub fn add(&mut self, operation: &Operation) {
        let Some(object) = self.open.get_mut(&operation.payload.object) else { return };
        object.is_lease = false;
        let find =
            |types: &[(Box<str>, Totals)], kind: &str| types.iter().position(|(held, _)| same(held, kind));
        let mut kind = operation.payload.kind;
        if kind.len() > MAX_TYPE_BYTES
            || object.types.len() >= MAX_TYPES && find(&object.types, kind).is_none()
        {
            kind = POOLED;
        }
        let index = find(&object.types, kind).unwrap_or_else(|| {
            object.types.push((kind.into(), Totals::default()));
            object.types.len() - 1
        });
        object.types[index].1.add(operation, 1);
    }

    pub fn end(&mut self, id: u64, nanos: u64, was_collected: bool) {
        let Some(object) = self.open.remove(&id) else { return };
        self.name_bytes -= object.name.len();
        let state = match was_collected {
            true if object.losses == self.losses => "leaked",
            true => "collected",
            false => "closed",
        };
        let ended = if state == "leaked" { &mut self.leaked } else { &mut self.closed };
        if state != "leaked" && object.is_brief_lease(nanos) {
            return;
        }
        // Whoever saw it open must see it end, and few were shown.
        if ended.len() < MAX_REPORTED || object.was_reported {
            ended.push(Ended { object, state, nanos });
        } else {
            self.dropped += 1;
        }
    }

    /// Leases aside.
    pub fn open_count(&self) -> usize {
        self.open.values().filter(|object| !object.is_lease).count()
    }

    /// Returns how many objects found no room.
    pub fn report(
        &mut self,
        records: &mut Records,
        probe: impl Serialize + Copy,
        epoch: Epoch,
        is_final: bool,
    ) -> u64 {
        let mut write = |object: &Object, state, ended: Option<u64>| {
            let usage = |kind, totals: Totals| Usage {
                kind,
                count: totals.count,
                total_millis: millis(totals.nanos),
                bytes: totals.bytes,
            };
            let all = object.types.iter().fold(Totals::default(), |all, (_, totals)| all.plus(*totals));
            records.push(&Record {
                probe,
                object_id: object.id,
                object_name: &object.name,
                state,
                lease: object.is_lease,
                found_open: object.found_open,
                open_epoch: epoch.of(object.opened),
                close_epoch: ended.map(|nanos| epoch.of(nanos)),
                all: usage("", all),
                types: object.types.iter().map(|(kind, totals)| usage(kind, *totals)).collect(),
                stacktrace: object.stack.as_ref().map_or(&[], back_trace),
            });
        };
        for Ended { object, state, nanos } in self.leaked.drain(..).chain(self.closed.drain(..)) {
            write(&object, state, Some(nanos));
        }
        let mut open: Vec<_> =
            self.open.values_mut().filter(|object| is_final || !object.is_brief_lease(epoch.nanos)).collect();
        open.sort_by_key(|object| (object.opened, object.id));
        self.dropped += open.len().saturating_sub(MAX_REPORTED) as u64;
        for object in open.into_iter().take(MAX_REPORTED) {
            object.was_reported = true;
            write(object, "open", None);
        }
        mem::take(&mut self.dropped)
    }
}

impl Object {
    fn is_brief_lease(&self, now: u64) -> bool {
        self.is_lease && !self.was_reported && now < self.opened + LONG_LEASE
    }
}
