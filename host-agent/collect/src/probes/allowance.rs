//! Bounds the time that a probe's hooks take from application threads.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crossbeam::channel::Sender;

use crate::clock;

/// About one hit in this many is measured, and stands for them all.
const MEASURE_ONE_IN: u32 = 64;
/// The share is averaged over this long, so that a burst or a cold start does not switch a probe off.
const BURST_NANOS: u64 = 5_000_000_000;
/// What the way into a hook and back costs, which no clock inside it sees.
const TRANSITION_NANOS: u64 = 30;
/// No one measurement spends more than this part of the burst: it stands for many hits, and may be cold or preempted.
const LARGEST_PART: u64 = 16;

thread_local! {
    static RANDOM: Cell<u32> = const { Cell::new(0x9e37_79b9) };
}

pub struct Allowance {
    share: Option<f64>,
    /// The moment at which all that was spent will have been earned back.
    repaid_at: AtomicU64,
    is_spent: AtomicBool,
    wake: Sender<()>,
}

impl Allowance {
    pub fn new(share: Option<f64>, wake: Sender<()>) -> Self {
        Self { share, repaid_at: AtomicU64::new(0), is_spent: AtomicBool::new(false), wake }
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }

    /// The time, if this hit is one of those that are measured.
    #[inline(always)]
    pub fn begin(&self) -> Option<u64> {
        // Not the CPU clock: its system call leaves the hook cold and invites preemption, so the hits that are
        // measured would cost several times those that they stand for.
        self.share.filter(|_| is_chosen()).map(|_| clock::now_nanos())
    }

    #[inline(always)]
    pub fn charge(&self, began: Option<u64>) {
        if let Some((began, share)) = began.zip(self.share) {
            let now = clock::now_nanos();
            self.spend(now, ((now - began + TRANSITION_NANOS) * u64::from(MEASURE_ONE_IN)) as f64 / share);
        }
    }

    fn spend(&self, now: u64, nanos_to_earn: f64) {
        let cost = (nanos_to_earn as u64).min(BURST_NANOS / LARGEST_PART);
        let before =
            self.repaid_at.fetch_update(Relaxed, Relaxed, |repaid_at| Some(repaid_at.max(now) + cost));
        if before.is_ok_and(|repaid_at| repaid_at + cost > now + BURST_NANOS) {
            self.is_spent.store(true, Relaxed);
            let _ = self.wake.try_send(());
        }
    }
}

/// At random, so that no pattern of calls can hide its costly ones.
#[inline]
fn is_chosen() -> bool {
    RANDOM.set(RANDOM.get().wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    RANDOM.get() < u32::MAX / MEASURE_ONE_IN
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spending_faster_than_the_share_switches_off() {
        let spent_after = |cost_per_millisecond: f64| {
            let allowance = Allowance::new(Some(1.0), crossbeam::channel::bounded(1).0);
            (0..60_000).for_each(|millis| allowance.spend(millis * 1_000_000, cost_per_millisecond));
            allowance.is_spent()
        };
        assert_eq!((spent_after(0.9e6), spent_after(1.2e6)), (false, true));
    }
}
