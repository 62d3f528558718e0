//! Makes the process's CPU clock cheap to read.
//!
//! Linux adds up every thread's time at each reading, unless a timer is set on that clock: then, from 5.4, it
//! keeps a running total. All CPUs write to that total, so the timer is set only while the process is quiet.
#![allow(unsafe_code, reason = "POSIX timers have no safe wrapper")]

use std::time::{Duration, Instant};
use std::{mem, ptr};

/// With fewer, adding them up is cheap enough.
const MIN_THREADS: usize = 100;
const REVIEW_PERIOD: Duration = Duration::from_secs(1);
const NEVER_SECONDS: i64 = 200 * 365 * 86_400;

#[derive(Default)]
pub struct RunningTotal {
    timer: Option<Timer>,
    /// When, and what the process's clock said.
    reviewed: Option<(Instant, u64)>,
}

impl RunningTotal {
    pub fn review(&mut self, now: Instant, process_nanos: u64, resting_threads: usize) {
        let (then, before) = *self.reviewed.get_or_insert((now, process_nanos));
        if now - then >= REVIEW_PERIOD {
            let uses_under_one_cpu = Duration::from_nanos(process_nanos.saturating_sub(before)) < now - then;
            let is_wanted = uses_under_one_cpu && resting_threads >= MIN_THREADS;
            self.timer = is_wanted.then(|| self.timer.take().or_else(Timer::set)).flatten();
            self.reviewed = Some((now, process_nanos));
        }
    }
}

/// Holds the C library's handle, which is not `Send` as a pointer.
struct Timer(usize);

impl Timer {
    fn set() -> Option<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: zeros are valid in both structs, and every pointer is to a local.
        unsafe {
            let (mut event, mut expiry): (libc::sigevent, libc::itimerspec) = mem::zeroed();
            // The kernel does not start a timer that has no signal. This one is ignored by default.
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, libc::SIGURG);
            expiry.it_value.tv_sec = NEVER_SECONDS;
            (libc::timer_create(libc::CLOCK_PROCESS_CPUTIME_ID, &mut event, &mut handle) == 0).then(|| {
                libc::timer_settime(handle, 0, &expiry, ptr::null_mut());
                Self(handle.expose_provenance())
            })
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the handle came from `timer_create`, and is deleted only here.
        unsafe { libc::timer_delete(ptr::with_exposed_provenance_mut(self.0)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timer_is_set_only_while_many_threads_rest_in_a_quiet_process() {
        let (mut total, start) = (RunningTotal::default(), Instant::now());
        let steps = [(0, 500), (10, 500), (20, 500), (1900, 500), (1910, 500), (1920, 50)];
        let is_set = steps.into_iter().zip(0..).map(|((cpu_millis, threads), second)| {
            total.review(start + Duration::from_secs(second), cpu_millis * 1_000_000, threads);
            total.timer.is_some()
        });
        assert_eq!(is_set.collect::<Vec<_>>(), [false, true, true, false, true, false]);
    }
}
