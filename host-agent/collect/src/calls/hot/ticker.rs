//! The coarse clock, which an untimed call reads at both ends so that no stall goes unseen.
//!
//! Its thread is not attached to the JVM, so it ticks through the JVM's pauses too.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::Release};
use std::time::Duration;

use crossbeam::channel::{self, Sender, TryRecvError};

use super::table::TABLE;
use crate::{THREAD_PREFIX, clock, own_cost};

/// Marks a token that holds the coarse clock's value rather than the time of entry.
pub const UNTIMED: u64 = 1 << 63;

pub const PERIOD: Duration = Duration::from_millis(1);
/// A call of this many periods is a stall.
pub const STALL_PERIODS: u64 = 2;
/// A call is short up to a period divided by this. That is well above what a tick costs a thread that it preempts.
pub const SHORT_PER_PERIOD: u64 = 20;
/// A value's low bits number its tick, which is how the time of the next tick is found.
const HISTORY: usize = 1024;

static TIMES: [AtomicU64; HISTORY] = [const { AtomicU64::new(0) }; HISTORY];
static TICKS_PER_PERIOD: AtomicU64 = AtomicU64::new(u64::MAX / 4);

/// Ticks until it is dropped.
pub struct Ticker {
    _stop: Sender<()>,
}

impl Ticker {
    /// `each_tick` runs on the ticker's thread.
    pub fn start(each_tick: fn(u64)) -> std::io::Result<Self> {
        TICKS_PER_PERIOD.store((PERIOD.as_nanos() as f64 / clock::nanos_per_tick()) as u64, Relaxed);
        tick();
        let (stop, stopped) = channel::bounded(0);
        std::thread::Builder::new().name(format!("{THREAD_PREFIX}clock")).spawn(move || {
            let mut meter = own_cost::Meter::start();
            // The last tick comes after the stop, and sends every untimed call that is still open to `crossing`.
            loop {
                std::thread::sleep(PERIOD);
                let is_last = stopped.try_recv() == Err(TryRecvError::Disconnected);
                let (number, now) = tick();
                each_tick(now);
                if is_last {
                    return;
                } else if number.is_multiple_of(128) {
                    meter.charge();
                }
            }
        })?;
        Ok(Self { _stop: stop })
    }
}

fn tick() -> (u64, u64) {
    let (now, mask) = (clock::ticks(), HISTORY as u64 - 1);
    let number = (TABLE.coarse_clock.load(Relaxed) + 1) & mask;
    TIMES[number as usize].store(now, Relaxed);
    TABLE.coarse_clock.store(UNTIMED | now & !mask | number, Release);
    (number, now)
}

/// What the coarse clock tells of an untimed call that it ticked in. Times are in ticks.
#[derive(Debug, PartialEq, Eq)]
pub enum Crossing {
    /// The sample accounts for it.
    Short,
    /// It went on for `seen` after the tick. Ticks fall into long calls in proportion to their length, so
    /// with `unseen` it stands for the long calls that no tick fell into.
    Long { seen: u64, unseen: u64 },
    /// So long that a tick was sure to fall into it.
    Stall(u64),
}

/// `last_sample` is when this thread last timed a call.
pub fn crossing(token: u64, now: u64, last_sample: u64) -> Crossing {
    let next_tick = TIMES[(token as usize + 1) % HISTORY].load(Relaxed);
    classify(token & !UNTIMED, next_tick, last_sample, now, period())
}

/// The call began between `tick` and `next_tick`, which are far apart if the ticker was kept waiting.
fn classify(tick: u64, next_tick: u64, last_sample: u64, now: u64, period: u64) -> Crossing {
    let is_forgotten = now.saturating_sub(tick) / period >= HISTORY as u64 - 1 || next_tick < tick;
    let spacing = next_tick.saturating_sub(tick).clamp(period, period + period / 8);
    let began = if is_forgotten {
        tick
    } else if (tick..next_tick).contains(&last_sample) {
        // A thread in a hot loop took that sample moments before.
        last_sample
    } else {
        tick.max(next_tick.saturating_sub(spacing))
    };
    let (whole, seen, short) =
        (now.saturating_sub(began), now.saturating_sub(next_tick), period / SHORT_PER_PERIOD);
    if whole >= STALL_PERIODS * period {
        Crossing::Stall(whole)
    } else if seen > short && !is_forgotten {
        Crossing::Long { seen, unseen: (seen - short).next_multiple_of(spacing) + short - seen }
    } else {
        Crossing::Short
    }
}

fn period() -> u64 {
    TICKS_PER_PERIOD.load(Relaxed)
}

pub fn is_stall(ticks: u64) -> bool {
    ticks >= STALL_PERIODS * period()
}

/// The sample accounts for this much of each call, and the coarse clock for the rest.
pub fn short_ticks() -> u64 {
    period() / SHORT_PER_PERIOD
}

#[cfg(test)]
mod tests {
    use super::Crossing::{Short, Stall};
    use super::*;

    #[test]
    fn a_stall_is_measured_to_a_tick_and_a_late_ticker_invents_none() {
        let call = |next_tick, last_sample, now| classify(10_000, next_tick, last_sample, now, 1000);
        assert_eq!(call(11_050, 0, 60_500), Stall(50_500));
        assert_eq!(call(11_050, 10_500, 60_500), Stall(50_000));
        assert_eq!(call(11_050, 0, 11_051), Short);
        assert_eq!(call(30_000, 0, 30_001), Short);
        assert_eq!(call(30_000, 29_990, 30_001), Short);
        // The ticker was held up with the call.
        assert_eq!(call(30_000, 10_500, 30_001), Stall(19_501));
    }

    #[test]
    fn long_calls_add_up_to_their_true_sum() {
        for length in [60, 300, 900, 1500] {
            let estimate = |start: u64| match classify(10_000, 11_000, start, start + length, 1000) {
                _ if start + length < 11_000 => 50,
                Short => 50,
                Crossing::Long { seen, unseen } => seen + unseen,
                Stall(ticks) => ticks,
            };
            let mean = (10_000..11_000).map(estimate).sum::<u64>() as f64 / 1000.0;
            assert!((mean - length as f64).abs() <= 2.0, "{length}: {mean}");
        }
    }
}
