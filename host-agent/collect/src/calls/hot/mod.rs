//! `timing=auto`: a method so short and so frequent that the clock would dominate it is counted in
//! Java, timed on a random sample of its calls, and watched for stalls by a coarse clock.

mod evidence;
mod table;
mod ticker;

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};
use sandweft_pipeline::durations::{Durations, Histogram, Tally};

use self::evidence::Evidence;
use self::table::{TABLE, Table, WORDS};
use self::ticker::{Crossing, Ticker, UNTIMED};
use super::budget::request_drain;
use super::buffer::Measure;
use crate::clock;

/// Marks the token of a hot call that is timed for the sample.
const SAMPLED: u64 = 1 << 62;

/// Reviews are at least this far apart, and further while they find nothing to change.
const SHORTEST_GAP: Duration = Duration::from_millis(10);
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// While any method is hot, its pace is looked at this often.
const GAP_WHILE_HOT: Duration = Duration::from_millis(80);

/// In ticks. Reviews are off until the first is set.
static NEXT_REVIEW: AtomicU64 = AtomicU64::new(u64::MAX);
static IS_ALLOWED: AtomicBool = AtomicBool::new(false);
/// It lasts as long as the counts in the table do, through every stop and start of the agent.
static METHODS: LazyLock<Mutex<HotMethods>> = LazyLock::new(Mutex::default);

thread_local! {
    static LAST_SAMPLE: Cell<u64> = const { Cell::new(0) };
}

/// Says whether methods may turn hot. Those that are hot cool at the next review once they may not.
pub fn allow(is_allowed: bool) {
    IS_ALLOWED.store(is_allowed, Relaxed);
    if is_allowed {
        NEXT_REVIEW.store(0, Relaxed);
    }
}

/// For `SandweftCounters`.
pub fn table_address() -> usize {
    std::ptr::from_ref::<Table>(&TABLE).expose_provenance()
}

pub fn enter_sample(thread_id: u64) -> u64 {
    TABLE.restart_countdown(thread_id, thread_id ^ LAST_SAMPLE.get());
    let now = clock::ticks();
    LAST_SAMPLE.set(now);
    now | SAMPLED
}

#[inline(always)]
pub fn is_hot_token(token: u64) -> bool {
    token & (UNTIMED | SAMPLED) != 0
}

/// Records what can be said of a hot call that ends now.
pub fn measure(token: u64, now: u64, record: impl Fn(Measure, u64)) {
    if token & UNTIMED == 0 {
        let ticks = now.saturating_sub(token & !SAMPLED);
        return record(if ticker::is_stall(ticks) { Measure::Alone } else { Measure::Sampled }, ticks);
    }
    match ticker::crossing(token, now, LAST_SAMPLE.get()) {
        Crossing::Short => record(Measure::Untimed, 0),
        Crossing::Stall(ticks) => record(Measure::Alone, ticks),
        Crossing::Long { seen, unseen } => {
            record(Measure::Alone, seen);
            record(Measure::Inferred, unseen);
        }
    }
}

#[cold]
pub fn request_review(now: u64) {
    if now >= NEXT_REVIEW.load(Relaxed) {
        request_drain();
    }
}

/// One method's calls since the last review.
#[derive(Default)]
struct Window {
    alone: Evidence,
    sample: Histogram,
    untimed: u64,
    untimed_errors: u64,
}

/// A method that is frequent, or has been hot.
#[derive(Default)]
struct Watched {
    evidence: Evidence,
    is_hot: bool,
    /// Its word in the threads' blocks. It keeps it for good, since an open call may still count there.
    word: Option<u16>,
    counted: u64,
    /// What its untimed calls are taken to be like, if a window has no sample of its own.
    last_sample: Histogram,
}

/// Decides which methods are hot, and accounts for their untimed calls.
pub struct HotMethods {
    windows: HashMap<u32, Window>,
    watched: HashMap<u32, Watched>,
    words_given: u16,
    reviewed_at: Instant,
    gap: Duration,
    ticker: Option<Ticker>,
}

impl Default for HotMethods {
    fn default() -> Self {
        let (windows, watched) = Default::default();
        Self {
            windows,
            watched,
            words_given: 0,
            reviewed_at: Instant::now(),
            gap: SHORTEST_GAP,
            ticker: None,
        }
    }
}

impl HotMethods {
    pub fn if_ever_allowed() -> Option<MutexGuard<'static, Self>> {
        (NEXT_REVIEW.load(Relaxed) != u64::MAX).then(|| METHODS.lock())
    }

    pub fn observe(&mut self, site: u32, measure: Measure, threw: bool, tally: Tally, nanos_per_tick: f64) {
        let window = self.windows.entry(site).or_default();
        match measure {
            Measure::Alone | Measure::Inferred => window.alone.add(tally, nanos_per_tick),
            Measure::Sampled => window.sample.add(tally),
            Measure::Untimed => {
                window.untimed += tally.count;
                window.untimed_errors += if threw { tally.count } else { 0 };
            }
        }
    }

    /// Ends the window that [`Self::observe`] has filled. `began` is when its drain did.
    pub fn review(&mut self, durations: &mut Durations, nanos_per_tick: f64, began: Instant) {
        let seconds = (began - std::mem::replace(&mut self.reviewed_at, began)).as_secs_f64();
        let totals = TABLE.totals(self.words_given.into());
        let mut windows = std::mem::take(&mut self.windows);
        for &site in self.watched.keys() {
            windows.entry(site).or_default();
        }
        let mut has_changed = false;
        for (site, window) in windows {
            let mut watched = self.watched.remove(&site).unwrap_or_default();
            let mut latest = window.alone.over(seconds);
            window.sample.tallies().iter().for_each(|&tally| latest.add(tally, nanos_per_tick));
            let total = watched.word.map_or(0, |word| totals[usize::from(word - WORDS.start)]);
            let untimed = window.untimed + total - std::mem::replace(&mut watched.counted, total);
            if !window.sample.tallies().is_empty() {
                watched.last_sample = window.sample;
            }
            for tally in watched.last_sample.scaled_to(untimed, clock::cost_in_ticks(), ticker::short_ticks())
            {
                durations.add_untimed(site, tally);
                latest.add(tally, nanos_per_tick);
            }
            durations.add_errors(site, window.untimed_errors);

            watched.evidence =
                if latest.is_frequent() { watched.evidence.followed_by(latest) } else { Evidence::default() };
            let is_hot = if watched.is_hot {
                watched.evidence.stays_hot(latest)
            } else {
                watched.evidence.turns_hot() && latest.turns_hot()
            };
            let is_hot = is_hot && IS_ALLOWED.load(Relaxed);
            if is_hot != watched.is_hot {
                has_changed |= self.switch(site, &mut watched, is_hot);
            }
            if watched.word.is_some() || latest.is_frequent() {
                self.watched.insert(site, watched);
            }
        }
        self.schedule(has_changed, began.elapsed(), nanos_per_tick);
    }

    fn switch(&mut self, site: u32, watched: &mut Watched, is_hot: bool) -> bool {
        if watched.word.is_none() && usize::from(self.words_given) < WORDS.len() {
            watched.word = Some(WORDS.start + self.words_given);
            self.words_given += 1;
        }
        if is_hot && watched.word.is_some() && self.ticker.is_none() {
            self.ticker = Ticker::start(request_review).ok();
        }
        let Some(word) = watched.word.filter(|_| self.ticker.is_some()) else { return false };
        watched.is_hot = is_hot;
        TABLE.set_mode(site, word, is_hot);
        true
    }

    fn schedule(&mut self, has_changed: bool, cost: Duration, nanos_per_tick: f64) {
        if !self.watched.values().any(|watched| watched.is_hot) {
            self.ticker = None;
        }
        let longest = if self.ticker.is_some() { GAP_WHILE_HOT } else { LONGEST_GAP };
        self.gap = if has_changed { SHORTEST_GAP } else { longest.min(self.gap * 3 / 2) };
        // However many methods are woven, reviews take a small share of one CPU.
        let gap = self.gap.max(LONGEST_GAP.min(cost * 50));
        NEXT_REVIEW.store(clock::ticks() + (gap.as_nanos() as f64 / nanos_per_tick) as u64, Relaxed);
    }
}
