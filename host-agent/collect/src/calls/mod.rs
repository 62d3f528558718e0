//! Timed calls and counted arguments: recorded by each thread for itself, and drained by the agent.

mod budget;
mod buffer;
pub(crate) mod hot;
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
use self::buffer::{Added, Buffer, DurationKey, Measure, Value};
use self::hot::HotMethods;
pub use self::thread::{is_suppressed, suppressed};
use crate::clock;
use crate::mailbox::Mailbox;

/// How long a drain waits for threads that were preempted in the middle of recording. What they
/// hold is not lost: it goes into the next drain.
const DRAIN_PATIENCE: Duration = Duration::from_millis(100);

static DROPPED_CALLS: AtomicU64 = AtomicU64::new(0);
static DROPPED_ARGUMENTS: AtomicU64 = AtomicU64::new(0);

/// `token` is what the call's entry hook returned.
#[inline(always)]
pub(crate) fn record_exit(site: u32, threw: bool, token: u64) {
    if hot::is_hot_token(token) {
        return record_hot_exit(site, threw, token);
    }
    let now = clock::ticks();
    record_duration(site, Measure::Alone, threw, now.saturating_sub(token), now);
}

#[inline(never)]
fn record_hot_exit(site: u32, threw: bool, token: u64) {
    // A sampled call stands for many, so it is worth the slower reading.
    let now = clock::ticks_in_order();
    hot::measure(token, now, |measure, ticks| record_duration(site, measure, threw, ticks, now));
}

#[inline(always)]
fn record_duration(site: u32, measure: Measure, threw: bool, ticks: u64, now: u64) {
    thread::with_buffer(|buffer| match buffer.add_duration(DurationKey::new(site, measure, threw), ticks) {
        Added::Quietly => {}
        Added::AtMilestone => hot::request_review(now),
        Added::Dropping(calls) => drop(DROPPED_CALLS.fetch_add(calls, Relaxed)),
    });
}

pub(crate) fn record_primitive(site: u32, bits: i64) {
    record_argument(site, Value::Bits(bits));
}

#[inline(always)]
pub(crate) fn record_latin1(site: u32, bytes: &[u8]) {
    record_argument(site, Value::Latin1(bytes));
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

#[inline(always)]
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
        let (began, nanos_per_tick) = (Instant::now(), clock::nanos_per_tick());
        let (mailboxes, mut hot) = (thread::mailboxes().into_iter(), HotMethods::if_ever_allowed());
        Mailbox::take_all(mailboxes, began + DRAIN_PATIENCE, |buffer| {
            self.add(&buffer, hot.as_deref_mut(), nanos_per_tick)
        });
        if let Some(mut hot) = hot {
            hot.review(&mut self.durations, nanos_per_tick, began);
        }
    }

    fn add(&mut self, buffer: &Buffer, mut hot: Option<&mut HotMethods>, nanos_per_tick: f64) {
        for (key, tally) in buffer.durations() {
            match key.measure() {
                Measure::Alone | Measure::Sampled => self.durations.add(key.site(), key.threw(), tally),
                Measure::Inferred => self.durations.add_inferred(key.site(), tally.sum),
                Measure::Untimed => {}
            }
            if let Some(hot) = &mut hot {
                hot.observe(key.site(), key.measure(), key.threw(), tally, nanos_per_tick);
            }
        }
        for (site, value, count) in buffer.arguments() {
            let Some(site) = sites::ARGUMENTS.get(site) else { continue };
            let text = match value {
                Value::Null => "null".into(),
                Value::Bits(bits) => site.spelling.text(bits).into(),
                Value::Text(units) => text_of_units(units).into(),
                Value::Latin1(bytes) if bytes.is_ascii() => String::from_utf8_lossy(bytes),
                Value::Latin1(bytes) => bytes.iter().copied().map(char::from).collect(),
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
