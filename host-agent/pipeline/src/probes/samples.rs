//! Gives stack samples the splits and the thread state that probes had set at their time.

use std::sync::Arc;

use super::Scope;
use super::timeline::PATIENCE;
use crate::stacks::Sample;

/// Past this, samples are joined to whatever is known.
const MAX_WAITING: usize = 200_000;

/// Samples that wait for the watermarks of a scope's probes, each with a `T` of the caller's.
pub struct SampleJoin<T> {
    scope: Arc<Scope>,
    /// With the thread's id and the time.
    waiting: Vec<(u64, u64, Sample, T)>,
}

impl<T> Default for SampleJoin<T> {
    fn default() -> Self {
        Self { scope: Arc::default(), waiting: Vec::new() }
    }
}

impl<T> SampleJoin<T> {
    pub fn scope(&self) -> Arc<Scope> {
        self.scope.clone()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn push(&mut self, thread: u64, nanos: u64, sample: Sample, rest: T) {
        self.waiting.push((thread, nanos, sample, rest));
    }

    /// Gives out the samples that need wait no longer at `now`. With no probes, that is all of them.
    pub fn release(&mut self, now: u64, mut take: impl FnMut(Sample, T)) {
        let timelines = self.scope.timelines();
        let is_full = self.waiting.len() > MAX_WAITING;
        let known_until =
            if is_full { u64::MAX } else { timelines.watermark().max(now.saturating_sub(PATIENCE)) };
        let mut lookup = timelines.read();
        for (thread, nanos, mut sample, rest) in
            self.waiting.extract_if(.., |(_, nanos, ..)| *nanos < known_until)
        {
            let (splits, state) = lookup.at(thread, nanos);
            sample.splits = (!splits.is_empty()).then(|| splits.into());
            sample.thread_state = state.map(Arc::from).or(sample.thread_state);
            take(sample, rest);
        }
    }
}
