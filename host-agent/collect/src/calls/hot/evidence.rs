//! Whether a method's calls are so short, frequent and alike that a sample tells their total.

use sandweft_pipeline::durations::Tally;

use super::table::SAMPLE_ONE_IN;
use super::ticker::{PERIOD, SHORT_PER_PERIOD, STALL_PERIODS};

/// What a method must meet to turn hot, and the looser bounds within which it stays so.
struct Bounds {
    calls_per_second: f64,
    mean_nanos: f64,
    /// The standard error of a second's sampled sum, as a share of it.
    error: f64,
}

const TO_TURN_HOT: Bounds = Bounds { calls_per_second: 200_000.0, mean_nanos: 300.0, error: 0.025 };
const TO_STAY_HOT: Bounds = Bounds { calls_per_second: 50_000.0, mean_nanos: 600.0, error: 0.08 };

/// Over a very short stretch, any number of calls would be a high rate.
const LEAST_CALLS: f64 = 1000.0;
/// Older evidence fades with this time constant.
const MEMORY_SECONDS: f64 = 0.5;
const TICK_NANOS: f64 = PERIOD.as_nanos() as f64;

/// Sums over a stretch of time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    seconds: f64,
    calls: f64,
    nanos: f64,
    stall_nanos: f64,
    /// Of the sum, were the calls left untimed.
    variance: f64,
}

impl Evidence {
    pub fn over(self, seconds: f64) -> Self {
        Self { seconds, ..self }
    }

    pub fn add(&mut self, tally: Tally, nanos_per_tick: f64) {
        let (calls, nanos) = (tally.count as f64, tally.sum as f64 * nanos_per_tick);
        if nanos / calls >= STALL_PERIODS as f64 * TICK_NANOS {
            self.stall_nanos += nanos;
            return;
        }
        let short = (nanos / calls).min(TICK_NANOS / SHORT_PER_PERIOD as f64);
        self.calls += calls;
        self.nanos += nanos;
        self.variance += calls * SAMPLE_ONE_IN * short * short + (nanos - calls * short) * TICK_NANOS;
    }

    pub fn followed_by(self, next: Self) -> Self {
        let kept = (-next.seconds / MEMORY_SECONDS).exp();
        Self {
            seconds: self.seconds * kept + next.seconds,
            calls: self.calls * kept + next.calls,
            nanos: self.nanos * kept + next.nanos,
            stall_nanos: self.stall_nanos * kept + next.stall_nanos,
            variance: self.variance * kept + next.variance,
        }
    }

    pub fn is_frequent(self) -> bool {
        self.calls >= TO_STAY_HOT.calls_per_second * self.seconds
    }

    pub fn turns_hot(self) -> bool {
        self.calls >= LEAST_CALLS && self.meets(&TO_TURN_HOT, true)
    }

    /// A change of pace shows at once in the latest stretch; rare long calls only over a longer one.
    pub fn stays_hot(self, latest: Self) -> bool {
        self.meets(&TO_STAY_HOT, true) && latest.meets(&TO_STAY_HOT, false)
    }

    fn meets(self, bounds: &Bounds, with_error: bool) -> bool {
        let error = (self.variance * self.seconds).sqrt() / (self.nanos + self.stall_nanos);
        self.calls >= bounds.calls_per_second * self.seconds
            && self.nanos <= bounds.mean_nanos * self.calls
            && (!with_error || error <= bounds.error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns_hot(calls_and_nanos: &[(u64, u64)]) -> bool {
        let mut evidence = Evidence::default().over(1.0);
        for &(count, nanos) in calls_and_nanos {
            evidence.add(Tally { count, sum: count * nanos, min: nanos, max: nanos }, 1.0);
        }
        evidence.turns_hot()
    }

    #[test]
    fn only_short_frequent_and_even_methods_turn_hot() {
        assert!(turns_hot(&[(10_000_000, 20)]));
        assert!(turns_hot(&[(10_000_000, 20), (3, 50_000_000)]), "stalls are caught anyway");
        assert!(!turns_hot(&[(10_000, 20)]));
        let mut instant = Evidence::default().over(0.0);
        instant.add(Tally::of(3_000_000), 1.0);
        assert!(!instant.turns_hot());
        assert!(!turns_hot(&[(900_000, 1000)]));
        assert!(
            !turns_hot(&[(10_000_000, 20), (500, 500_000)]),
            "the slow calls would make the sum unsteady"
        );
    }
}
