//! The application's threads' end of a command: its condition, its budget and its queue of results.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crossbeam::queue::SegQueue;
use sandweft_collect::capture::{Access, Program, Scope};
use sandweft_collect::clock;
use sandweft_collect::intercept::{Call, Point};
use sandweft_model::control::calls::Following;
use sandweft_model::control::hits::{AccessPoint, Called};
use sandweft_model::control::{self, Reply};
use sandweft_model::expression::{Expression, Uses};
use sandweft_pipeline::epoch_millis;

use super::budget::Budget;

/// Results that wait for the client. Past this they are dropped without being made, and counted.
const MAX_QUEUED_BYTES: usize = 8 << 20;

pub struct Outlet {
    /// Results that may still be made. 0 before the weaving is complete, and after the end.
    room: AtomicU64,
    condition: Option<Program>,
    budget: Budget,
    nanos_per_tick: f64,
    is_verbose: bool,
    queue: SegQueue<Vec<u8>>,
    queued_bytes: AtomicUsize,
    dropped: AtomicU64,
    rejected: AtomicU64,
    first_failure: OnceLock<String>,
    has_told_failure: AtomicBool,
}

impl Outlet {
    pub fn new(condition: Option<Expression>, following: &Following) -> Arc<Self> {
        let (cpus, nanos_per_tick) =
            (std::thread::available_parallelism().map_or(1, usize::from), clock::nanos_per_tick());
        Arc::new(Self {
            room: AtomicU64::new(0),
            condition: condition.map(|condition| Program::new(condition, Access::operator())),
            budget: Budget::new(following.budget, cpus, nanos_per_tick),
            nanos_per_tick,
            is_verbose: following.verbose,
            queue: SegQueue::new(),
            queued_bytes: AtomicUsize::new(0),
            dropped: AtomicU64::new(0),
            rejected: AtomicU64::new(0),
            first_failure: OnceLock::new(),
            has_told_failure: AtomicBool::new(false),
        })
    }

    pub(super) fn condition(&self) -> Option<&Expression> {
        self.condition.as_ref().map(Program::expression)
    }

    /// What the condition reads.
    pub fn uses(&self) -> Uses {
        self.condition().map(Expression::uses).unwrap_or_default()
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.room.load(Relaxed) > 0 && !self.budget.is_spent()
    }

    /// The token of a call that starts now: the time, or 0 if no more calls are wanted.
    #[inline]
    pub fn start(&self) -> u64 {
        if self.is_open() { clock::ticks().max(1) } else { 0 }
    }

    /// Runs a listener's work, which is given the time, and charges it to the budget.
    #[inline]
    pub fn metered<T>(&self, work: impl FnOnce(u64) -> T) -> T {
        let began = clock::ticks();
        let result = work(began);
        self.budget.charge(began, clock::ticks());
        result
    }

    pub fn charge_hooks(&self, count: u64, now: u64) {
        self.budget.charge_hooks(count, now);
    }

    #[inline]
    pub fn millis(&self, ticks: f64) -> f64 {
        ticks * self.nanos_per_tick * 1e-6
    }

    /// The same, to the nanosecond, for showing.
    pub fn rounded_millis(&self, ticks: f64) -> f64 {
        (ticks * self.nanos_per_tick).round() / 1e6
    }

    #[inline]
    pub fn scope<'a, 'call>(&self, call: &'a Call<'a, 'call>, ticks: u64) -> Scope<'a, 'call> {
        Scope { cost_millis: self.millis(ticks as f64), ..call.scope() }
    }

    /// Tests the condition on a call that has taken this long. One that fails counts as false.
    #[inline]
    pub fn accepts(&self, call: &Call, ticks: u64) -> bool {
        let Some(condition) = &self.condition else { return true };
        let holds = condition.test(call.objects, &self.scope(call, ticks)).unwrap_or_else(|failure| {
            if self.first_failure.get().is_none() {
                let _ = self.first_failure.set(failure.to_string());
            }
            false
        });
        if self.is_verbose && !holds {
            self.rejected.fetch_add(1, Relaxed);
        }
        holds
    }

    #[inline]
    pub fn accepts_at_entry(&self, call: &Call) -> bool {
        self.is_open() && self.metered(|_| self.accepts(call, 0))
    }

    /// The usual exit: if the condition holds, makes a result from the call's description and its ticks.
    #[inline]
    pub fn report(&self, call: &Call, entered: u64, make: impl FnOnce(Called, u64) -> Reply) {
        self.metered(|now| {
            let ticks = now.saturating_sub(entered);
            if self.is_open() && self.accepts(call, ticks) {
                self.deliver(|| make(self.describe(call, ticks), ticks));
            }
        });
    }

    pub fn describe(&self, call: &Call, ticks: u64) -> Called {
        Called {
            epoch_millis: epoch_millis(),
            class_name: call.name().class.to_string(),
            method_name: call.name().method.to_string(),
            access_point: match call.point {
                Point::Entry => AccessPoint::AtEnter,
                Point::Return => AccessPoint::AtExit,
                Point::Throw => AccessPoint::AtExceptionExit,
            },
            cost: (call.point != Point::Entry).then(|| self.rounded_millis(ticks as f64)),
            thread_name: call.thread_name().unwrap_or_default(),
            thread_id: call.thread_id,
        }
    }

    /// Queues a result, which is made only if there is room for it.
    #[inline(never)]
    pub fn deliver(&self, make: impl FnOnce() -> Reply) {
        if self.queued_bytes.load(Relaxed) >= MAX_QUEUED_BYTES {
            self.count_drop();
        } else if self.room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1)).is_ok() {
            let too_long =
                |error| control::encode(&Reply::Notice { message: format!("a result is lost: {error}") });
            let line = control::encode(&make()).or_else(too_long).unwrap_or_default();
            self.queued_bytes.fetch_add(line.capacity(), Relaxed);
            self.queue.push(line);
        }
    }

    pub fn count_drop(&self) {
        self.dropped.fetch_add(1, Relaxed);
    }

    pub(super) fn open(&self, results: u64) {
        self.room.store(results, Relaxed);
    }

    pub(super) fn close(&self) {
        self.room.store(0, Relaxed);
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.budget.is_spent()
    }

    /// Those that are there now, so that a busy application cannot keep the caller in its loop.
    pub(super) fn take_results(&self) -> impl Iterator<Item = Vec<u8>> {
        let lines = std::iter::from_fn(|| self.queue.pop()).take(self.queue.len());
        lines.inspect(|line| _ = self.queued_bytes.fetch_sub(line.capacity(), Relaxed))
    }

    /// What the user has not yet been told.
    pub(super) fn take_news(&self) -> Vec<String> {
        let mut news = Vec::new();
        if let dropped @ 1.. = self.dropped.swap(0, Relaxed) {
            news.push(format!(
                "{dropped} results were dropped, because they came faster than they were read"
            ));
        }
        if let rejected @ 1.. = self.rejected.swap(0, Relaxed) {
            news.push(format!("calls that the condition turned down: {rejected}"));
        }
        if let Some(failure) = self.first_failure.get().filter(|_| !self.has_told_failure.swap(true, Relaxed))
        {
            news.push(format!(
                "the condition counts as false for the calls on which it fails; the first: {failure}"
            ));
        }
        news
    }
}
