//! When a plugin may run next: back-off after failures, disabling after traps, and its share of the CPU.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub(crate) const MAX_TRAPS: usize = 5;
const TRAP_WINDOW: Duration = Duration::from_secs(60);

/// CPU time that a plugin may use at once, before its share applies.
const CPU_BURST: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Backoff {
    pause: Duration,
    pub until: Option<Instant>,
}

impl Backoff {
    pub fn fail(&mut self) {
        self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        // At random, so that a fleet does not come back to a server all at once.
        self.until = Some(Instant::now() + self.pause.mul_f64(1.0 - fastrand::f64() / 4.0));
    }
}

#[derive(Default)]
pub(crate) struct Traps {
    recent: VecDeque<Instant>,
    in_a_row: usize,
}

impl Traps {
    /// Counts a trap, and says whether that is too many.
    pub fn one_more(&mut self) -> bool {
        self.recent.retain(|trap| trap.elapsed() < TRAP_WINDOW);
        self.recent.push_back(Instant::now());
        self.in_a_row += 1;
        self.recent.len().max(self.in_a_row) >= MAX_TRAPS
    }

    pub fn note_success(&mut self) {
        self.in_a_row = 0;
    }
}

/// Meters the calling thread. Each bit of CPU time is paid for with wall time at the share's rate.
pub(crate) struct CpuShare {
    charged: Duration,
    paid_at: Instant,
}

impl CpuShare {
    pub fn starting_now() -> Self {
        Self { charged: thread_cpu_time(), paid_at: Instant::now() }
    }

    /// Charges for the time used since the last call, and returns how long the thread must rest.
    pub fn rest(&mut self, percent: u32) -> Duration {
        let price = |cpu: Duration| cpu * 100 / percent.max(1);
        let (now, used) = (Instant::now(), thread_cpu_time());
        self.paid_at = self.paid_at.max(now - (used - self.charged)) + price(used - self.charged);
        self.charged = used;
        self.paid_at.saturating_duration_since(now + price(CPU_BURST))
    }
}

pub(crate) fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
