//! Bounds the time that a probe's hooks take from application threads.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use crossbeam::channel::Sender;
use rustix::time::ClockId;

use crate::clock;

/// About one hit in this many is measured, and stands for them all.
const MEASURE_ONE_IN: u32 = 64;
/// The share is averaged over this long, so that a burst or a cold start does not switch a probe off.
const BURST_NANOS: u64 = 5_000_000_000;
/// What the way into a hook and back costs, which no clock inside it sees.
const TRANSITION_NANOS: u64 = 30;
/// No one sample spends more than this part of the burst: it stands for many hits, and may be cold or preempted.
const LARGEST_PART: u64 = 16;

/// After a hit this slow, the next so many are each measured, by the CPU that they take.
const SLOW_NANOS: u64 = 50_000;
const WATCHED_HITS: u32 = 4 * MEASURE_ONE_IN;

/// When a hit that is measured began.
#[derive(Clone, Copy)]
pub enum Began {
    Sampled(u64),
    Watched(u64),
}

pub struct Allowance {
    share: Option<f64>,
    /// The moment at which all that was spent will have been earned back.
    repaid_at: AtomicU64,
    hits_to_watch: AtomicU32,
    is_spent: AtomicBool,
    wake: Sender<()>,
}

impl Allowance {
    pub fn new(share: Option<f64>, wake: Sender<()>) -> Self {
        Self {
            share,
            repaid_at: AtomicU64::new(0),
            hits_to_watch: AtomicU32::new(0),
            is_spent: AtomicBool::new(false),
            wake,
        }
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }

    #[inline(always)]
    pub fn begin(&self) -> Option<Began> {
        self.share.and_then(|_| self.choose())
    }

    #[inline(always)]
    pub fn charge(&self, began: Option<Began>) {
        if let Some((began, share)) = began.zip(self.share) {
            self.measure(began, share);
        }
    }

    fn choose(&self) -> Option<Began> {
        if self.hits_to_watch.fetch_update(Relaxed, Relaxed, |hits| hits.checked_sub(1)).is_ok() {
            return Some(Began::Watched(clock::nanos(ClockId::ThreadCPUTime)));
        }
        // At random, so that no pattern of calls can hide its costly ones. Not by the CPU clock: its system call
        // leaves the hook cold, so the hits that are measured would cost several times those that they stand for.
        (fastrand::u32(..MEASURE_ONE_IN) == 0).then(|| Began::Sampled(clock::now_nanos()))
    }

    fn measure(&self, began: Began, share: f64) {
        let now = clock::now_nanos();
        let (nanos, weight, most) = match began {
            Began::Sampled(began) => (now - began, MEASURE_ONE_IN, BURST_NANOS / LARGEST_PART),
            Began::Watched(began) => (clock::nanos(ClockId::ThreadCPUTime) - began, 1, u64::MAX / 4),
        };
        if nanos > SLOW_NANOS {
            self.hits_to_watch.store(WATCHED_HITS, Relaxed);
        }
        self.spend(now, ((((nanos + TRANSITION_NANOS) * u64::from(weight)) as f64 / share) as u64).min(most));
    }

    /// `cost` is the time that it takes to earn.
    fn spend(&self, now: u64, cost: u64) {
        let before =
            self.repaid_at.fetch_update(Relaxed, Relaxed, |repaid_at| Some(repaid_at.max(now) + cost));
        if before.is_ok_and(|repaid_at| repaid_at + cost > now + BURST_NANOS) {
            self.is_spent.store(true, Relaxed);
            let _ = self.wake.try_send(());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spending_faster_than_the_share_switches_off() {
        let spent_after = |cost_per_millisecond: u64| {
            let allowance = Allowance::new(Some(1.0), crossbeam::channel::bounded(1).0);
            (0..60_000).for_each(|millis| allowance.spend(millis * 1_000_000, cost_per_millisecond));
            allowance.is_spent()
        };
        assert_eq!((spent_after(900_000), spent_after(1_200_000)), (false, true));
    }
}
