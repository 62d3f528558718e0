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

const PERIOD: Duration = Duration::from_millis(1);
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
            // The last tick comes after the stop, and sends every untimed call that is still open to `stall`.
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

/// The duration of an untimed call that the clock ticked in, if it was long enough to tell.
/// `last_sample` is when this thread last timed a call.
pub fn stall(token: u64, now: u64, last_sample: u64) -> Option<u64> {
    let next_tick = TIMES[(token as usize + 1) % HISTORY].load(Relaxed);
    estimate(token & !UNTIMED, next_tick, last_sample, now, TICKS_PER_PERIOD.load(Relaxed))
}

/// The call began between `tick` and `next_tick`, which are far apart if the ticker was kept waiting.
fn estimate(tick: u64, next_tick: u64, last_sample: u64, now: u64, period: u64) -> Option<u64> {
    let is_forgotten = now.saturating_sub(tick) / period >= HISTORY as u64 - 1 || next_tick < tick;
    let began = if is_forgotten {
        tick
    } else if (tick..next_tick).contains(&last_sample) {
        // A thread in a hot loop took that sample moments before.
        last_sample
    } else {
        tick.max(next_tick.saturating_sub(period + period / 8))
    };
    Some(now.saturating_sub(began)).filter(|&ticks| ticks >= stall_ticks(period))
}

/// A call this long is sure to be ticked in twice, so it is never left to the sample.
fn stall_ticks(period: u64) -> u64 {
    2 * period
}

pub fn is_stall(ticks: u64) -> bool {
    ticks >= stall_ticks(TICKS_PER_PERIOD.load(Relaxed))
}

#[cfg(test)]
mod tests {
    use super::estimate;

    #[test]
    fn a_stall_is_measured_to_a_tick_and_a_late_ticker_invents_none() {
        let stall = |next_tick, last_sample, now| estimate(10_000, next_tick, last_sample, now, 1000);
        assert_eq!(stall(11_050, 0, 60_500), Some(50_500));
        assert_eq!(stall(11_050, 10_500, 60_500), Some(50_000));
        assert_eq!(stall(11_050, 0, 11_051), None);
        assert_eq!(stall(30_000, 0, 30_001), None);
        assert_eq!(stall(30_000, 29_990, 30_001), None);
        // The ticker was held up with the call.
        assert_eq!(stall(30_000, 10_500, 30_001), Some(19_501));
    }
}
