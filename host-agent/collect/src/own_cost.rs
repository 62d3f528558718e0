//! The CPU time that the agent itself uses, outside hooks and plugins.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustix::time::ClockId;

use crate::clock;

static NANOS: AtomicU64 = AtomicU64::new(0);

/// Follows the CPU time of the thread that made it.
pub struct Meter {
    charged: u64,
}

impl Meter {
    pub fn start() -> Self {
        Self { charged: clock::nanos(ClockId::ThreadCPUTime) }
    }

    /// Adds what the thread has used since the last charge.
    pub fn charge(&mut self) {
        let now = clock::nanos(ClockId::ThreadCPUTime);
        NANOS.fetch_add(now.saturating_sub(self.charged), Relaxed);
        self.charged = now;
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.charge();
    }
}

/// Charges for work that never waits, and is too brief to spend two system calls on the thread's clock.
/// Time beyond `at_most` is taken to be time in which the thread was preempted.
pub fn brief<T>(at_most: Duration, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    NANOS.fetch_add(began.elapsed().min(at_most).as_nanos() as u64, Relaxed);
    result
}

pub fn total_nanos() -> u64 {
    NANOS.load(Relaxed)
}
