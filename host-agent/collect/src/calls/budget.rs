//! Bounds the memory of all threads' buffers together.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arc_swap::ArcSwapOption;
use crossbeam::channel::Sender;

/// Past this the agent is asked to drain early.
const DRAIN_ABOVE_BYTES: usize = 8 << 20;
/// Past this, whatever needs new room is dropped and counted.
const MAX_BYTES: usize = 64 << 20;

/// Replaced whenever the agent starts afresh.
static ON_PRESSURE: ArcSwapOption<Sender<()>> = ArcSwapOption::const_empty();

/// Sets where to ask for an early drain.
pub fn on_pressure(requests: Sender<()>) {
    ON_PRESSURE.store(Some(requests.into()));
}

pub fn request_drain() {
    if let Some(requests) = &*ON_PRESSURE.load() {
        let _ = requests.try_send(());
    }
}

pub struct Budget(AtomicUsize);

impl Budget {
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }
}

/// One buffer's part of a budget, given back when it is dropped.
pub struct Share {
    budget: &'static Budget,
    bytes: usize,
}

impl Share {
    pub fn of(budget: &'static Budget) -> Self {
        Self { budget, bytes: 0 }
    }

    pub fn grow(&mut self, bytes: usize) -> bool {
        let grown = |used: usize| Some(used + bytes).filter(|&total| total <= MAX_BYTES);
        let before = self.budget.0.fetch_update(Relaxed, Relaxed, grown);
        if !before.is_ok_and(|used| used + bytes <= DRAIN_ABOVE_BYTES) {
            request_drain();
        }
        self.bytes += before.map_or(0, |_| bytes);
        before.is_ok()
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.0.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_is_refused_at_the_limit_and_comes_back_with_a_drain() {
        static BUDGET: Budget = Budget::new();
        let (mut first, mut second) = (Share::of(&BUDGET), Share::of(&BUDGET));
        assert!(first.grow(MAX_BYTES));
        assert!(!second.grow(1));
        drop(first);
        assert!(second.grow(MAX_BYTES));
    }
}
