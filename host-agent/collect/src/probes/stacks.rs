//! Takes the stacks of intercepted calls, under a rate budget: a walk costs as much as a hundred captures.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use sandweft_jvm::{JObject, Vm};
use sandweft_pipeline::stacks::Stack;

use crate::clock;
use crate::intercept::{Call, HOOK_FRAMES};
use crate::sampler::FrameNames;

/// Calls under 1 ms, 10 ms and 100 ms, and the rest, have a budget each: quick ones cannot crowd out the slow.
const SPEEDS: usize = 4;
/// For each interception and speed, after a burst of [`BURST`]. A walk is a small part of a slow call.
const STACKS_PER_SECOND: [u64; SPEEDS] = [25, 200, 200, 200];
const BURST: u64 = 1000;
/// Only the innermost frames are kept: they say who made the call.
const MAX_FRAMES: usize = 256;
/// The rarest that a stack is taken is one call in 2^this.
const MAX_RARITY: u64 = 20;

/// Only application threads name these frames, but a debugger may have suspended the one that is doing so.
const NAMING_PATIENCE: Duration = Duration::from_millis(100);

/// One budget. Calls are chosen at random, one in 2^rarity, and the rarity follows the
/// rate; so each stack's weight is unbiased, and a call that is not chosen writes nothing shared.
#[derive(Default)]
struct Rate {
    rarity: AtomicU64,
    /// The moment at which all stacks taken so far will have been earned.
    earned_at: AtomicU64,
    last_ticks: AtomicU64,
}

pub struct StackTaker {
    vm: Vm,
    rates: Vec<[Rate; SPEEDS]>,
    ticks_per_milli: u64,
    /// Ticks after which a quiet interception starts afresh.
    quiet_ticks: u64,
    names: Mutex<FrameNames>,
}

impl StackTaker {
    pub fn new(vm: Vm, interceptions: usize) -> Self {
        Self {
            vm,
            rates: std::iter::repeat_with(Default::default).take(interceptions).collect(),
            ticks_per_milli: (1e6 / clock::nanos_per_tick()) as u64,
            quiet_ticks: (1e9 / clock::nanos_per_tick()) as u64,
            names: Mutex::new(FrameNames::new(vm)),
        }
    }

    /// The stack, with the number of calls that it stands for.
    #[inline(always)]
    pub fn take(
        &self,
        interception: u8,
        call: &Call,
        ticks: u64,
        duration: u64,
    ) -> Option<Box<(Stack, u32)>> {
        let speed = [1, 10, 100].iter().filter(|&&millis| duration >= millis * self.ticks_per_milli).count();
        let rate = &self.rates[usize::from(interception)][speed];
        let is_quiet = ticks.saturating_sub(rate.last_ticks.load(Relaxed)) > self.quiet_ticks;
        let rarity = if is_quiet { 0 } else { rate.rarity.load(Relaxed) };
        // The clock's low digits are noise, and the product spreads them over its high ones.
        if ((ticks ^ ticks >> 7).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) & ((1 << rarity) - 1) != 0 {
            return None;
        }
        rate.last_ticks.store(ticks, Relaxed);
        rate.adapt(clock::now_nanos(), 1_000_000_000 / STACKS_PER_SECOND[speed]);
        Some(Box::new((self.walk(call)?, 1 << rarity)))
    }

    #[cold]
    fn walk(&self, call: &Call) -> Option<Stack> {
        let walked = call.objects.with_env(|env| {
            let mut frames = Vec::new();
            self.vm.stack(&JObject::null(), HOOK_FRAMES, MAX_FRAMES, &mut frames)?;
            Ok(self.names.try_lock_for(NAMING_PATIENCE).map(|mut names| names.stack(env, &frames, false)))
        });
        walked.ok()?
    }
}

impl Rate {
    /// Every 16 stacks owed beyond the burst halve the chance of the next.
    fn adapt(&self, now: u64, cost: u64) {
        let earned_at = self.earned_at.load(Relaxed).max(now) + cost;
        self.earned_at.store(earned_at, Relaxed);
        let owed = (earned_at - now) / cost;
        self.rarity.store((owed.saturating_sub(BURST) / 16).min(MAX_RARITY), Relaxed);
    }
}
