//! Limits the time that application threads spend on one command. They keep the account themselves, so it
//! holds even while the command's own thread is stuck on its client.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// A command may run this far ahead of its allowance, so that a burst of calls does not stop it.
const BURST_NANOS: f64 = 1e9;
/// No one call is charged more: it may have been caught in a collection that was not our doing.
const MOST_NANOS: f64 = 0.4e9;
/// Shorter times are charged for one call in `SAMPLING`, which keeps threads off each other's cache lines.
const EXACT_ABOVE_NANOS: f64 = 20e3;
const SAMPLING: u64 = 64;
/// Roughly what a trip to native code and back adds to the time that we can see.
const HOOK_NANOS: f64 = 30.0;

/// All times are in the clock's ticks.
pub struct Budget {
    /// The time that it takes to earn one tick of allowance.
    price: f64,
    ticks_per_nano: f64,
    exact_above: u64,
    /// When all that has been spent will have been earned.
    paid_off_at: AtomicU64,
    is_spent: AtomicBool,
}

impl Budget {
    /// A budget of 100 percent is no limit.
    pub fn new(percent: f64, cpus: usize, nanos_per_tick: f64) -> Self {
        Self {
            price: if percent < 100.0 { 100.0 / (percent * cpus as f64) } else { 0.0 },
            ticks_per_nano: 1.0 / nanos_per_tick,
            exact_above: (EXACT_ABOVE_NANOS / nanos_per_tick) as u64,
            paid_off_at: AtomicU64::new(0),
            is_spent: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }

    /// For one run of a listener.
    #[inline]
    pub fn charge(&self, began: u64, now: u64) {
        let spent = now.saturating_sub(began);
        if spent > self.exact_above {
            self.add((spent as f64).min(MOST_NANOS * self.ticks_per_nano), now);
        } else if began.wrapping_mul(0x9e37_79b9_7f4a_7c15) <= u64::MAX / SAMPLING {
            self.add((spent as f64 + HOOK_NANOS * self.ticks_per_nano) * SAMPLING as f64, now);
        }
    }

    /// For hooks that are too quick to be worth timing.
    pub fn charge_hooks(&self, count: u64, now: u64) {
        self.add(count as f64 * HOOK_NANOS * self.ticks_per_nano, now);
    }

    #[cold]
    fn add(&self, spent: f64, now: u64) {
        let later = |paid_off_at: u64| paid_off_at.max(now).saturating_add((spent * self.price) as u64);
        let (Ok(before) | Err(before)) =
            self.paid_off_at.fetch_update(Relaxed, Relaxed, |at| Some(later(at)));
        if self.price > 0.0 && (later(before) - now) as f64 > BURST_NANOS * self.ticks_per_nano * self.price {
            self.is_spent.store(true, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Budget;

    /// The seconds for which calls of this cost and period are borne, up to a minute.
    fn lifetime(percent: f64, cost: u64, period: u64) -> Option<u64> {
        let budget = Budget::new(percent, 2, 1.0);
        let mut starts = (0..60_000_000_000).step_by(period as usize);
        let last = starts.find(|&began| {
            budget.charge(began, began + cost);
            budget.is_spent()
        });
        last.map(|began| began / 1_000_000_000)
    }

    #[test]
    fn a_command_stops_only_if_it_takes_more_than_its_share() {
        assert_eq!(lifetime(5.0, 90_000, 1_000_000), None);
        assert_eq!(lifetime(5.0, 500_000, 1_000_000), Some(2));
        assert_eq!(lifetime(5.0, 900, 10_000), None);
        assert_eq!(lifetime(5.0, 5_000, 10_000), Some(2));
    }

    #[test]
    fn no_limit_is_none_even_if_threads_report_out_of_order() {
        let budget = Budget::new(100.0, 1, 1.0);
        (0..1000).rev().for_each(|turn| budget.charge(turn, turn + 300_000_000));
        assert!(!budget.is_spent());
    }

    #[test]
    fn one_long_pause_inside_a_hook_is_forgiven() {
        assert_eq!(lifetime(5.0, 20_000_000_000, 50_000_000_000), None);
    }
}
