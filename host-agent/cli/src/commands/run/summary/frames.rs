//! Where running threads were found.

use foldhash::HashMap;
use sandweft_report::frames::{is_runtime, waits_natively};

use crate::records::types::Stacktrace;

#[derive(Default)]
pub struct HotFrames {
    /// By innermost frame and, if that is the JDK's, the nearest caller that is not.
    counts: HashMap<(String, Option<String>), u64>,
    pub total: u64,
}

impl HotFrames {
    /// For a wall-clock sample.
    pub fn add_if_running(&mut self, sample: &Stacktrace) {
        if &*sample.thread_state == "RUNNABLE"
            && !sample.stacktrace.first().is_some_and(|frame| waits_natively(frame))
        {
            self.add(sample);
        }
    }

    pub fn add(&mut self, sample: &Stacktrace) {
        let Some(innermost) = sample.stacktrace.first() else { return };
        let caller =
            sample.stacktrace.iter().find(|frame| !is_runtime(frame)).filter(|_| is_runtime(innermost));
        let key = (innermost.to_string(), caller.map(|caller| caller.to_string()));
        *self.counts.entry(key).or_default() += sample.count;
        self.total += sample.count;
    }

    /// Frames with their callers and samples, hottest first.
    pub fn ranked(&self) -> Vec<(&(String, Option<String>), u64)> {
        let mut ranked: Vec<_> = self.counts.iter().map(|(key, count)| (key, *count)).collect();
        ranked.sort_unstable_by_key(|&(key, count)| (std::cmp::Reverse(count), key));
        ranked
    }
}
