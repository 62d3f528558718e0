//! The cheapest monotonic clock that the machine has.
//!
//! Hooks record ticks; they become nanoseconds at each report, by comparing both clocks over the
//! agent's whole life. So nothing has to be calibrated at start-up.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::time::{ClockId, clock_gettime};

static USE_TSC: AtomicBool = AtomicBool::new(false);
static ORIGIN: OnceLock<Reading> = OnceLock::new();

struct Reading {
    ticks: u64,
    nanos: u64,
}

/// Chooses the clock. Called before any hook runs.
pub fn start() {
    ORIGIN.get_or_init(|| {
        // The kernel uses the TSC only where it is steady and agrees between CPUs.
        let source = std::fs::read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
        USE_TSC.store(cfg!(target_arch = "x86_64") && source.is_ok_and(|name| name == b"tsc\n"), Relaxed);
        read_both()
    });
}

#[inline(always)]
pub fn ticks() -> u64 {
    #[cfg(target_arch = "x86_64")]
    if USE_TSC.load(Relaxed) {
        #[allow(unsafe_code, reason = "the intrinsic is declared unsafe")]
        // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
        return unsafe { std::arch::x86_64::_rdtsc() };
    }
    nanos(ClockId::Monotonic)
}

pub fn nanos_per_tick() -> f64 {
    let Some(origin) = ORIGIN.get().filter(|_| USE_TSC.load(Relaxed)) else { return 1.0 };
    let now = read_both();
    (now.nanos - origin.nanos) as f64 / now.ticks.saturating_sub(origin.ticks).max(1) as f64
}

/// As [`ticks`], but only once the instructions before it have finished. A plain reading can overtake
/// the last few tens of nanoseconds of a computation.
pub fn ticks_in_order() -> u64 {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code, reason = "the intrinsic is declared unsafe")]
    // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
    unsafe {
        std::arch::x86_64::_mm_lfence();
    }
    ticks()
}

/// What timing a call adds to its duration, at the least: the span between two readings in order.
pub fn cost_in_ticks() -> u64 {
    static COST: OnceLock<u64> = OnceLock::new();
    const READINGS: u64 = 64;
    *COST.get_or_init(|| {
        let spans = [(); 8].map(|()| {
            let first = ticks();
            (0..READINGS).fold(first, |_, _| std::hint::black_box(ticks_in_order())).saturating_sub(first)
        });
        spans.into_iter().min().unwrap_or(0) / READINGS
    })
}

/// The monotonic clock, in which events carry their times.
pub fn now_nanos() -> u64 {
    nanos(ClockId::Monotonic)
}

/// Turns recent ticks into [`now_nanos`] time.
#[derive(Clone, Copy)]
pub struct Timescale {
    ticks: u64,
    nanos: u64,
    nanos_per_tick: f64,
}

impl Timescale {
    pub fn now() -> Self {
        let Reading { ticks, nanos } = read_both();
        Self { ticks, nanos, nanos_per_tick: nanos_per_tick() }
    }

    #[inline]
    pub fn nanos(self, ticks: u64) -> u64 {
        self.nanos.saturating_add_signed(
            (ticks.wrapping_sub(self.ticks) as i64 as f64 * self.nanos_per_tick) as i64,
        )
    }
}

#[inline(never)]
pub(crate) fn nanos(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The tightest of three tries, in case the thread is preempted between the clocks.
fn read_both() -> Reading {
    let tries = [(); 3].map(|()| {
        let (before, nanos, after) = (ticks(), nanos(ClockId::Monotonic), ticks());
        (after.wrapping_sub(before), Reading { ticks: before.midpoint(after), nanos })
    });
    tries.into_iter().min_by_key(|(spread, _)| *spread).expect("there are three").1
}
