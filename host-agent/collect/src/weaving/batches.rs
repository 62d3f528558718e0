//! Retransforming pauses the JVM, for longer the more classes it is given. So they go in batches.

use std::time::Duration;

const SMALLEST: usize = 4;
const MAX_GROWTH: f64 = 4.0;
/// What a batch should take, its pause included.
const AIM: Duration = Duration::from_millis(100);

/// Sizes each batch from the time that the last one took.
pub struct Batches {
    size: usize,
    quickest: Duration,
}

impl Batches {
    pub fn new() -> Self {
        Self { size: SMALLEST, quickest: Duration::MAX }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn took(&mut self, time: Duration) {
        // On a busy machine, one lucky batch must not keep all the others at the smallest size.
        self.quickest = if self.size == SMALLEST { time } else { self.quickest.min(time) };
        // Part of the time is the same for any batch, and must not come to be most of it.
        let growth = AIM.max(2 * self.quickest).div_duration_f64(time).min(MAX_GROWTH);
        self.size = SMALLEST.max((self.size as f64 * growth) as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The longest batch and their sum, in milliseconds.
    fn simulate(mut classes: usize, fixed: f64, each: f64) -> (f64, f64) {
        let (mut batches, mut longest, mut sum) = (Batches::new(), 0.0_f64, 0.0);
        while classes > 0 {
            let size = batches.size().min(classes);
            let millis = fixed + each * size as f64;
            batches.took(Duration::from_secs_f64(millis / 1e3));
            (classes, longest, sum) = (classes - size, longest.max(millis), sum + millis);
        }
        (longest, sum)
    }

    #[test]
    fn batches_stay_short() {
        for each in [0.02, 0.2, 2.0] {
            let (longest, sum) = simulate(50_000, 5.0, each);
            assert!(longest < 101.0 && sum < 1.1 * each * 50_000.0, "{each}: {longest} of {sum}");
        }
    }

    #[test]
    fn one_quick_batch_does_not_keep_the_others_small() {
        let mut batches = Batches::new();
        batches.took(Duration::from_millis(40));
        (0..10).for_each(|_| batches.took(Duration::from_millis(300)));
        assert!(batches.size() > 10 * SMALLEST);
    }

    #[test]
    fn a_high_fixed_cost_is_not_paid_for_every_few_classes() {
        let (longest, sum) = simulate(50_000, 300.0, 0.1);
        assert!(longest < 610.0 && sum < 3.0 * 5000.0, "{longest} of {sum}");
    }
}
