//! What was woven and what was skipped, kept until an agent thread can report it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam::queue::ArrayQueue;

/// Reasons kept between two reports. Further skips are only counted.
const MAX_REASONS: usize = 1000;
const MAX_REASON_BYTES: usize = 500;

pub struct Tally {
    woven: AtomicU64,
    skipped: AtomicU64,
    reasons: ArrayQueue<String>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { woven: AtomicU64::new(0), skipped: AtomicU64::new(0), reasons: ArrayQueue::new(MAX_REASONS) }
    }
}

impl Tally {
    pub(super) fn woven(&self, methods: u64) {
        self.woven.fetch_add(methods, Relaxed);
    }

    pub(super) fn skipped(&self, reason: impl FnOnce() -> String) {
        self.skipped.fetch_add(1, Relaxed);
        if !self.reasons.is_full() {
            let mut reason = reason();
            reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
            let _ = self.reasons.push(reason);
        }
    }

    pub fn woven_methods(&self) -> u64 {
        self.woven.load(Relaxed)
    }

    pub fn skipped_methods(&self) -> u64 {
        self.skipped.load(Relaxed)
    }

    pub fn take_reasons(&self) -> Vec<String> {
        std::iter::from_fn(|| self.reasons.pop()).take(MAX_REASONS).collect()
    }
}
