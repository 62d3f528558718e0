//! Timed calls and counted arguments: recorded by each thread for itself, and drained by the agent.

mod budget;
mod buffer;
pub mod rules;
mod sites;
mod thread;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use sandweft_jvm::{HookEnv, HookRef};
use sandweft_pipeline::arguments::{Arguments, MAX_VALUE_UNITS, text_of_units};
use sandweft_pipeline::durations::Durations;
use sandweft_pipeline::encoder::Encoder;

pub use self::budget::on_pressure;
use self::buffer::{Buffer, Value};
pub use self::thread::{is_suppressed, suppressed};
use crate::clock;
use crate::mailbox::Mailbox;

/// How long a drain waits for threads that were preempted in the middle of recording. What they
/// hold is not lost: it goes into the next drain.
const DRAIN_PATIENCE: Duration = Duration::from_millis(100);

static DROPPED_CALLS: AtomicU64 = AtomicU64::new(0);
static DROPPED_ARGUMENTS: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub(crate) fn record_duration(site: u32, threw: bool, ticks: u64) {
    thread::with_buffer(|buffer| {
        if !buffer.add_duration(site, threw, ticks) {
            DROPPED_CALLS.fetch_add(1, Relaxed);
        }
    });
}

pub(crate) fn record_primitive(site: u32, bits: i64) {
    record_argument(site, Value::Bits(bits));
}

pub(crate) fn record_chars(env: HookEnv, site: u32, chars: HookRef) {
    thread::with_scratch(|units| {
        let is_chars = env.read_chars(chars, MAX_VALUE_UNITS, units);
        record_argument(site, if is_chars { Value::Text(units) } else { Value::Null });
    });
}

pub(crate) fn record_object<'call>(env: HookEnv<'call>, site: u32, value: HookRef<'call>) {
    thread::with_scratch(|units| {
        if env.read_string(value, MAX_VALUE_UNITS, units) {
            return record_argument(site, Value::Text(units));
        }
        // Called from native code, so a virtual thread stays on this carrier and the guard stays its own.
        match suppressed(|| env.call_to_string(value)) {
            Some(text) if env.read_string(text, MAX_VALUE_UNITS, units) => {
                record_argument(site, Value::Text(units))
            }
            Some(_) => record_argument(site, Value::Null),
            None => drop(DROPPED_ARGUMENTS.fetch_add(1, Relaxed)),
        }
    });
}

#[inline]
fn record_argument(site: u32, value: Value) {
    thread::with_buffer(|buffer| {
        if !buffer.add_argument(site, value) {
            DROPPED_ARGUMENTS.fetch_add(1, Relaxed);
        }
    });
}

/// The current interval's calls, over all threads.
#[derive(Default)]
pub struct Calls {
    durations: Durations,
    arguments: Arguments,
}

impl Calls {
    /// Takes what every thread has recorded.
    pub fn drain(&mut self) {
        Mailbox::take_all(thread::mailboxes().into_iter(), Instant::now() + DRAIN_PATIENCE, |buffer| {
            self.add(&buffer)
        });
    }

    fn add(&mut self, buffer: &Buffer) {
        for (site, threw, tally) in buffer.durations() {
            self.durations.add(site, threw, tally);
        }
        for (site, value, count) in buffer.arguments() {
            let Some(site) = sites::ARGUMENTS.get(site) else { continue };
            let text = match value {
                Value::Null => "null".into(),
                Value::Bits(bits) => site.spelling.text(bits),
                Value::Text(units) => text_of_units(units),
            };
            self.arguments.add(&site.method, site.index, &text, count);
        }
    }

    /// Writes the records of what has been drained, and starts a new interval.
    pub fn report(&mut self, encoder: &mut Encoder) {
        self.durations.report(encoder, clock::nanos_per_tick(), |site| sites::METHODS.get(site));
        self.arguments.report(encoder);
    }

    pub fn dropped_calls(&self) -> u64 {
        DROPPED_CALLS.load(Relaxed)
    }

    /// Values that found no room, or whose `toString` threw.
    pub fn dropped_arguments(&self) -> u64 {
        DROPPED_ARGUMENTS.load(Relaxed) + self.arguments.dropped()
    }
}
