//! Call durations, from one thread's tallies to MethodDuration records.

use foldhash::HashMap;
use sandweft_model::record::RecordKind;

use crate::MethodName;
use crate::encoder::Encoder;

/// Each power of two is split into 2^3 buckets, so a bucket spans at most an eighth of its values.
const SUB_BUCKET_BITS: u32 = 3;

/// The bucket of a duration. Buckets rise with durations, and stay below 2^9.
#[inline(always)]
pub fn bucket(ticks: u64) -> u16 {
    let shift = (ticks | 1 << SUB_BUCKET_BITS).ilog2() - SUB_BUCKET_BITS;
    ((u64::from(shift) << SUB_BUCKET_BITS) + (ticks >> shift)) as u16
}

/// Calls whose durations fell into one bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    pub sum: u64,
    pub min: u64,
    pub max: u64,
}

impl Tally {
    #[inline(always)]
    pub const fn of(ticks: u64) -> Self {
        Self { count: 1, sum: ticks, min: ticks, max: ticks }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.sum = self.sum.wrapping_add(other.sum);
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }
}

/// A distribution of durations, in any unit. Count, sum, minimum and maximum are exact.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// One for each bucket in use, in rising order.
    tallies: Vec<Tally>,
    /// Their buckets, apart, so that a search stays in a cache line or two.
    buckets: Vec<u16>,
}

impl Histogram {
    pub fn add(&mut self, tally: Tally) {
        match self.buckets.binary_search(&bucket(tally.min)) {
            Ok(index) => self.tallies[index].merge(tally),
            Err(index) => {
                self.buckets.insert(index, bucket(tally.min));
                self.tallies.insert(index, tally);
            }
        }
    }

    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    /// Exactly `count` calls that are distributed as these are, but each shorter by `less` and at most `cap`.
    pub fn scaled_to(&self, count: u64, less: u64, cap: u64) -> impl Iterator<Item = Tally> {
        let known = if self.tallies.is_empty() { const { &[Tally::of(0)] } } else { &self.tallies[..] };
        let all: u64 = known.iter().map(|tally| tally.count).sum();
        let (mut seen, mut given) = (0, 0);
        known.iter().filter_map(move |tally| {
            seen += tally.count;
            let due = (u128::from(count) * u128::from(seen) / u128::from(all)) as u64;
            let count = due - std::mem::replace(&mut given, due);
            let mean = (tally.sum as f64 / tally.count as f64 - less as f64).clamp(0.0, cap as f64);
            let (min, max) =
                (tally.min.saturating_sub(less).min(cap), tally.max.saturating_sub(less).min(cap));
            (count > 0).then_some(Tally { count, sum: (mean * count as f64) as u64, min, max })
        })
    }

    pub fn merge(&mut self, other: Self) {
        other.tallies.into_iter().for_each(|tally| self.add(tally));
    }

    pub fn total(&self) -> Option<Tally> {
        self.tallies.iter().copied().reduce(|mut total, tally| {
            total.merge(tally);
            total
        })
    }

    /// The duration that `percent` of the calls did not exceed, by nearest rank. Within a bucket,
    /// calls are taken to be spread evenly from its true minimum to its true maximum.
    pub fn percentile(&self, percent: u64) -> f64 {
        let count: u64 = self.tallies.iter().map(|tally| tally.count).sum();
        let mut rank = (count * percent).div_ceil(100).max(1);
        for tally in &self.tallies {
            if rank <= tally.count {
                let position = (rank - 1) as f64 / (tally.count - 1).max(1) as f64;
                return tally.min as f64 + (tally.max - tally.min) as f64 * position;
            }
            rank -= tally.count;
        }
        0.0
    }
}

#[derive(Default)]
struct MethodCalls {
    histogram: Histogram,
    errors: u64,
    untimed: u64,
    inferred_ticks: u64,
}

/// The calls that ended in this interval, by site.
#[derive(Default)]
pub struct Durations {
    methods: HashMap<u32, MethodCalls>,
}

impl Durations {
    pub fn add(&mut self, site: u32, threw: bool, tally: Tally) {
        let calls = self.methods.entry(site).or_default();
        calls.histogram.add(tally);
        calls.errors += if threw { tally.count } else { 0 };
    }

    /// Calls that were counted, and whose durations are estimated from a sample.
    pub fn add_untimed(&mut self, site: u32, tally: Tally) {
        let calls = self.methods.entry(site).or_default();
        calls.histogram.add(tally);
        calls.untimed += tally.count;
    }

    /// Time that untimed calls are inferred to have taken, beyond what their sample shows.
    pub fn add_inferred(&mut self, site: u32, ticks: u64) {
        self.methods.entry(site).or_default().inferred_ticks += ticks;
    }

    /// Untimed calls that threw.
    pub fn add_errors(&mut self, site: u32, errors: u64) {
        if errors > 0 {
            self.methods.entry(site).or_default().errors += errors;
        }
    }

    /// Writes the interval's records and starts a new interval.
    pub fn report(
        &mut self,
        encoder: &mut Encoder,
        nanos_per_tick: f64,
        name: impl Fn(u32) -> Option<MethodName>,
    ) {
        // Some CPUs step their counter only every 10 ns, but no call takes no time.
        let millis = |ticks: f64| (ticks * nanos_per_tick).round().max(1.0) / 1e6;
        let mut records = encoder.records(RecordKind::MethodDuration);
        for (site, MethodCalls { histogram, errors, untimed, inferred_ticks }) in
            std::mem::take(&mut self.methods)
        {
            let (Some(method), Some(total)) = (name(site), histogram.total()) else { continue };
            for (metric, value) in [
                ("duration.count", total.count as f64),
                ("duration.sum", millis((total.sum + inferred_ticks) as f64)),
                ("duration.min", millis(total.min as f64)),
                ("duration.max", millis(total.max as f64)),
                ("duration.errors", errors as f64),
                ("duration.timed", (total.count - untimed) as f64),
                ("duration.p50", millis(histogram.percentile(50))),
                ("duration.p90", millis(histogram.percentile(90))),
                ("duration.p99", millis(histogram.percentile(99))),
            ] {
                records.push_metric(&method, metric, value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_rise_with_durations() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let ticks = random.u64(..u64::MAX) >> random.u32(..64);
            assert!(bucket(ticks + 1) - bucket(ticks) <= 1, "{ticks}");
        }
        assert!(bucket(u64::MAX) < 1 << 9);
    }

    #[test]
    fn totals_are_exact_and_percentiles_within_an_eighth() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let mut durations: Vec<u64> =
                (0..random.usize(1..500)).map(|_| random.u64(..1 << 40) >> random.u32(..40)).collect();
            let mut histogram = Histogram::default();
            durations.iter().for_each(|&ticks| histogram.add(Tally::of(ticks)));
            durations.sort_unstable();
            let count = durations.len();
            let exact = Tally {
                count: count as u64,
                sum: durations.iter().sum(),
                min: durations[0],
                max: durations[count - 1],
            };
            assert_eq!(histogram.total(), Some(exact));
            for percent in [50, 90, 99] {
                let truth = durations[(count * percent).div_ceil(100) - 1] as f64;
                assert!((histogram.percentile(percent as u64) - truth).abs() <= truth / 8.0);
            }
        }
    }
}
