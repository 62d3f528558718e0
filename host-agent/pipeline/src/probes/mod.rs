//! From a probe's answers to its records.
//!
//! A [`Feed`] makes batches of the events in each [`Log`]. The probe answers each, and its [`Ledger`] takes both: splits go on the
//! probe's timeline at once, and payloads are summed when the splits of its whole [`Scope`] are known.

mod batch;
mod control_objects;
mod feed;
mod hot_spots;
mod log;
mod samples;
mod single_events;
mod telemetry;
#[cfg(test)]
mod tests;
mod timeline;

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use sandweft_model::interception::Reach;
use sandweft_model::probe::Declaration;
use sandweft_model::probe::wire::{Answer, EventKind, Flat, Payload};
use sandweft_model::record::RecordKind;
use serde::Serialize;

pub use self::batch::EventBatch;
use self::batch::Fact;
use self::control_objects::ControlObjects;
pub use self::feed::Feed;
use self::hot_spots::HotSpots;
pub use self::log::{Encoding, Log, Point, Values};
pub use self::samples::SampleJoin;
use self::single_events::SingleEvents;
use self::telemetry::Telemetry;
pub use self::timeline::Scope;
use self::timeline::{Lookup, PATIENCE, Timeline};
use crate::encoder::{Encoder, MAX_TEXT_BYTES, encoded_width};
use crate::stacks::{FrameName, Stack};

const SECOND: u64 = 1_000_000_000;
/// The name that stands for all that found no room in a table.
const POOLED: &str = "(other)";
/// Past this, answers are summed without waiting for other probes' splits.
const MAX_WAITING_BYTES: usize = 32 << 20;

/// The fields that say whose a record is.
#[derive(Clone, Debug, Serialize)]
pub struct ProbeName {
    pub probe: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
}

/// A payload, with what the agent knows of its call.
struct Operation<'a> {
    payload: Payload<'a>,
    end: u64,
    nanos: u64,
    is_incomplete: bool,
    thread: u64,
    thread_name: Option<&'a str>,
    split: &'a [Arc<str>],
    stack: Option<&'a (Stack, u32)>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    count: u64,
    nanos: u64,
    bytes: u64,
}

impl Totals {
    fn add(&mut self, operation: &Operation, weight: u64) {
        let nanos = operation.nanos.saturating_mul(weight);
        *self = self.plus(Self { count: weight, nanos, bytes: operation.payload.bytes });
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            nanos: self.nanos.saturating_add(other.nanos),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
struct Epoch {
    nanos: u64,
    millis: u64,
}

impl Epoch {
    fn of(self, nanos: u64) -> u64 {
        self.millis.saturating_sub(self.nanos.saturating_sub(nanos) / 1_000_000)
    }
}

struct Answered {
    facts: Vec<Fact>,
    answers: Flat,
}

impl Answered {
    fn bytes(&self) -> usize {
        size_of_val(&self.facts[..]) + self.answers.bytes()
    }
}

/// All that one probe has found and not yet reported. Times are monotonic nanoseconds.
pub struct Ledger {
    name: ProbeName,
    scope: Arc<Scope>,
    timeline: Arc<Timeline>,
    waiting: VecDeque<Answered>,
    waiting_bytes: usize,
    hot_spots: HotSpots,
    /// The least duration of a single event, if they are kept.
    event_threshold: Option<u64>,
    single_events: SingleEvents,
    objects: ControlObjects,
    telemetry: Telemetry,
    /// The payloads since `interval_began`.
    totals: Totals,
    interval_began: u64,
    losses_reported: u64,
    dropped_records: u64,
}

impl Ledger {
    pub fn new(
        name: ProbeName,
        declaration: &Declaration,
        event_threshold: Option<Duration>,
        scope: Arc<Scope>,
        now: u64,
    ) -> Self {
        Self {
            name,
            timeline: scope.add(declaration.splits, now),
            scope,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            hot_spots: HotSpots::default(),
            event_threshold: event_threshold.map(|least| least.as_nanos() as u64),
            single_events: SingleEvents::default(),
            objects: ControlObjects::default(),
            telemetry: Telemetry::new(&declaration.telemetry),
            totals: Totals::default(),
            interval_began: now,
            losses_reported: 0,
            dropped_records: 0,
        }
    }

    /// `answers` have passed [`Flat::check_answers`].
    pub fn take(&mut self, batch: EventBatch, answers: Flat) {
        self.timeline.write(&batch.facts, &answers);
        let answered = Answered { facts: batch.facts, answers };
        self.waiting_bytes += answered.bytes();
        self.waiting.push_back(answered);
        self.settle(0);
    }

    /// Says that all events before `until` have been taken, and how many calls were lost so far.
    pub fn advance(&mut self, until: u64, dropped_calls: u64) {
        self.objects.losses = dropped_calls;
        self.timeline.watermark.store(until, SeqCst);
        self.settle(until.saturating_sub(PATIENCE));
        let oldest = self.waiting.front().and_then(|answered| answered.facts.first());
        self.timeline.settled.store(oldest.map_or(until, |fact| fact.nanos), SeqCst);
        self.timeline.prune(until, self.scope.timelines().settled());
    }

    pub fn take_poll(&mut self, values: &[f64]) {
        self.telemetry.add(values);
    }

    /// The probe has lost track of its open calls.
    pub fn end_spans(&mut self, now: u64) {
        self.timeline.close_all(now);
    }

    /// No more events will come, so nobody need wait for them.
    pub fn close(&mut self, now: u64) {
        self.end_spans(now);
        self.timeline.watermark.store(u64::MAX, SeqCst);
        self.timeline.settled.store(u64::MAX, SeqCst);
    }

    /// Single events and control objects that found no room, since the start.
    pub fn dropped_records(&self) -> u64 {
        self.dropped_records
    }

    /// Writes the interval's records and starts a new interval. The last report waits for nothing.
    pub fn report(&mut self, encoder: &mut Encoder, now: u64, is_last: bool) {
        self.settle(if is_last { u64::MAX } else { now.saturating_sub(PATIENCE) });
        self.timeline.forget_names();
        let (name, epoch) = (&self.name, Epoch { nanos: now, millis: encoder.epoch_millis() });
        mem::take(&mut self.hot_spots).report(&mut encoder.records(RecordKind::ProbeHotSpot), name);
        let events = mem::take(&mut self.single_events);
        self.dropped_records += events.report(&mut encoder.records(RecordKind::ProbeEvent), name, epoch);
        self.dropped_records +=
            self.objects.report(&mut encoder.records(RecordKind::ControlObject), name, epoch, is_last);

        let Totals { count, nanos, .. } = mem::take(&mut self.totals);
        let seconds =
            now.saturating_sub(mem::replace(&mut self.interval_began, now)).max(1) as f64 / SECOND as f64;
        let lost = self.objects.losses - mem::replace(&mut self.losses_reported, self.objects.losses);
        let derived = [
            ("Payloads", Some("per second"), count as f64 / seconds),
            ("Mean duration", Some("ms"), millis(nanos / count.max(1))),
            ("Open control objects", None, self.objects.open_count() as f64),
            ("Dropped calls", None, lost as f64),
        ];
        let derived = derived.into_iter().filter(|(.., value)| *value > 0.0);
        self.telemetry.report(&mut encoder.records(RecordKind::ProbeTelemetry), name, derived);
    }

    /// Sums the answers whose splits are known, or that are from before `overdue`.
    fn settle(&mut self, overdue: u64) {
        let timelines = self.scope.timelines().with_splits();
        let known_until = timelines.watermark().max(overdue);
        let is_due =
            |answered: &mut Answered| answered.facts.last().is_none_or(|fact| fact.nanos < known_until);
        loop {
            let is_full = self.waiting_bytes > MAX_WAITING_BYTES;
            let Some(answered) = self.waiting.pop_front_if(|answered| is_full || is_due(answered)) else {
                return;
            };
            self.waiting_bytes -= answered.bytes();
            self.sum(&answered, &mut timelines.read());
        }
    }

    fn sum(&mut self, Answered { facts, answers }: &Answered, lookup: &mut Lookup) {
        for (event, answer) in answers.answers() {
            let fact = &facts[event];
            match answer {
                Answer::Payload(payload) if fact.kind.is_exit() || fact.kind == EventKind::Entered => {
                    let extra = fact.extra.as_deref();
                    self.add(&Operation {
                        payload,
                        end: fact.nanos,
                        nanos: fact.nanos.saturating_sub(payload.start),
                        is_incomplete: fact.kind == EventKind::Abandoned,
                        thread: fact.subject,
                        thread_name: extra.and_then(|extra| extra.thread_name.as_deref()),
                        split: lookup.at(fact.subject, fact.nanos).0,
                        stack: extra.and_then(|extra| extra.stack.as_ref()),
                    });
                }
                Answer::Open { object, name, found_open, is_lease } => {
                    self.objects.open(object, name, found_open, is_lease, fact)
                }
                Answer::Close { object } => self.objects.end(object, fact.nanos, false),
                _ => {}
            }
        }
        for fact in facts.iter().filter(|fact| fact.kind == EventKind::Collected) {
            self.objects.end(fact.subject, fact.nanos, true);
        }
    }

    fn add(&mut self, operation: &Operation) {
        self.hot_spots.add(operation);
        if self.event_threshold.is_some_and(|least| operation.nanos >= least) {
            self.single_events.add(operation);
        }
        if !operation.is_incomplete {
            self.totals.add(operation, 1);
            if operation.payload.object != 0 {
                self.objects.add(operation);
            }
        }
    }
}

/// Puts one frame in the place of each run of frames that a tenant may not see.
pub fn hide_foreign_frames(stack: &mut Stack, reach: &Reach) {
    static FOREIGN: LazyLock<FrameName> = LazyLock::new(|| FrameName::new("_stack_._foreign_".into()));
    if reach.classes.is_none() {
        return;
    }
    let is_own =
        |frame: &FrameName| frame.as_str().rsplit_once('.').is_some_and(|(class, _)| reach.covers(class));
    let mut frames: Vec<_> =
        stack.frames().iter().map(|frame| if is_own(frame) { frame } else { &FOREIGN }.clone()).collect();
    frames.dedup_by(|a, b| a == b && *a == *FOREIGN);
    *stack = Stack::new(frames, false);
}

/// An empty string points at no page, and glibc's AVX-512 `memcmp` then takes 150 ns.
#[inline]
fn same(left: &str, right: &str) -> bool {
    left.len() == right.len() && (left.is_empty() || left == right)
}

fn millis(nanos: u64) -> f64 {
    nanos as f64 / 1e6
}

/// The innermost frames, as far as they leave room for others in a record.
fn back_trace(stack: &Stack) -> &[FrameName] {
    let mut bytes = 0;
    let fitting = stack.frames().iter().take_while(|frame| {
        bytes += frame.encoded_bytes();
        bytes <= MAX_TEXT_BYTES / 8
    });
    &stack.frames()[..fitting.count()]
}

/// What these take in a record, at most.
fn text_bytes(split: &[Arc<str>], frames: &[FrameName]) -> usize {
    let names = split.iter().map(|name| name.chars().map(encoded_width).sum::<usize>() + r#""","#.len());
    names.chain(frames.iter().map(FrameName::encoded_bytes)).sum()
}
