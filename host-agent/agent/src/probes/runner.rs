//! One probe's thread. It carries calls from the capture to the handler, and answers to the ledger.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, RecvTimeoutError};
use parking_lot::Mutex;
use sandweft_collect::clock::now_nanos;
use sandweft_collect::probes::Capture;
use sandweft_collect::sampler::Sink;
use sandweft_model::probe::ProbeHealth;
use sandweft_pipeline::probes::{EventBatch, Feed, Ledger};
use sandweft_sandbox::{Handler, Probe};

use super::errands::Errands;

/// How long events wait when there are few.
const DRAIN_INTERVAL: Duration = Duration::from_millis(100);
/// How long other threads' events wait for one that was held up while writing its own.
const WRITER_PATIENCE_NANOS: u64 = 1_000_000_000;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// What a probe's thread shares with the agent. Neither lock is held while the probe's code runs.
pub struct Shared {
    pub probe: Probe,
    pub capture: Arc<Capture>,
    pub samples: Option<Arc<Sink>>,
    pub ledger: Mutex<Ledger>,
    pub health: Mutex<ProbeHealth>,
}

pub struct Runner<'a> {
    shared: &'a Shared,
    handler: &'a mut Handler,
    feed: Feed,
    /// All events before this time have been handled.
    handled_until: u64,
    next_poll: Instant,
    has_told_of_failure: bool,
}

impl<'a> Runner<'a> {
    pub fn new(shared: &'a Shared, handler: &'a mut Handler) -> Self {
        let next_poll = Instant::now() + POLL_INTERVAL;
        Self {
            shared,
            handler,
            feed: Feed::default(),
            handled_until: 0,
            next_poll,
            has_told_of_failure: false,
        }
    }

    /// Runs until `stop` is closed or the probe is disabled. A disabled probe is unwoven.
    pub fn run(mut self, stop: &Receiver<()>, errands: &Errands) {
        let Shared { capture, probe, .. } = self.shared;
        loop {
            let is_stopped = stop.recv_timeout(self.handler.rest()) == Err(RecvTimeoutError::Disconnected);
            let is_over_budget = capture.stats().switched_off;
            if self.handler.ensure_open() {
                self.turn(is_stopped || is_over_budget);
            }
            if let (true, Some(tenant)) = (is_over_budget, &probe.tenant) {
                self.handler.disable(&format!(
                    "its hooks took more of the application's time than tenants.{tenant}.budget"
                ));
            }
            if is_stopped || self.handler.is_disabled() {
                break;
            }
            self.publish_health();
            capture.wait(DRAIN_INTERVAL);
        }
        if self.handler.is_disabled() {
            errands.unweave(capture.clone());
        }
        // What no instance was there to take is counted.
        capture.drain(&mut self.feed);
        self.feed.restart(std::iter::empty());
        self.publish_health();
    }

    fn turn(&mut self, is_last: bool) {
        let began = now_nanos();
        let is_whole = self.shared.capture.drain(&mut self.feed);
        let until = if is_whole { began } else { began.saturating_sub(WRITER_PATIENCE_NANOS) };
        self.handled_until = self.handled_until.max(until);
        let batches = if is_last { self.feed.finish(now_nanos()) } else { self.feed.cut(self.handled_until) };
        let mut batches = batches.into_iter();
        while let Some(mut batch) = batches.next() {
            match self.handler.handle(std::mem::take(&mut batch.events), batch.event_count()) {
                Some(answers) => self.shared.ledger.lock().take(batch, answers),
                None => {
                    self.forget_open_calls([batch].into_iter().chain(batches));
                    break;
                }
            }
        }
        if (is_last || Instant::now() >= self.next_poll)
            && !self.shared.probe.declaration.telemetry.is_empty()
        {
            self.next_poll = (self.next_poll + POLL_INTERVAL).max(Instant::now());
            match self.handler.poll() {
                Some(values) => self.shared.ledger.lock().take_poll(&values),
                None => self.forget_open_calls(std::iter::empty()),
            }
        }
        self.shared.ledger.lock().advance(self.handled_until, self.dropped_calls());
        self.shared.samples.iter().for_each(|samples| _ = samples.release());
    }

    fn forget_open_calls(&mut self, lost: impl Iterator<Item = EventBatch>) {
        self.feed.restart(lost);
        self.shared.ledger.lock().end_spans(self.handled_until);
    }

    fn dropped_calls(&self) -> u64 {
        self.shared.capture.stats().dropped_calls + self.feed.dropped_calls()
    }

    fn publish_health(&mut self) {
        let stats = self.shared.capture.stats();
        if let Some(failure) = stats.first_failure.filter(|_| !self.has_told_of_failure) {
            self.has_told_of_failure = true;
            log::warn!(
                "{} got null for a value, and AgentStatus counts any more: {failure}",
                self.shared.probe
            );
        }
        let mut plugin = self.handler.health();
        plugin.dropped = self.dropped_calls();
        let mut health = self.shared.health.lock();
        (health.plugin, health.failed_values) = (plugin, stats.failed_values);
    }
}
