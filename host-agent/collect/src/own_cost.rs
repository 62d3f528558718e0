//! The CPU time that the agent itself uses, outside hooks and plugins.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

pub fn total_nanos() -> u64 {
    NANOS.load(Relaxed)
}
