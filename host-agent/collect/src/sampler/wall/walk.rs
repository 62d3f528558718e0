//! Takes other threads' stacks with the shortest pause that the JVM offers.

use std::time::{Duration, Instant};

use sandweft_jvm::{Env, Frame, JObject, ThreadState, Vm};
use sandweft_pipeline::stacks::Stack;

use crate::clock;
use crate::sampler::FrameNames;

/// Deeper stacks keep their outermost frames and are marked as trimmed.
const MAX_DEPTH: usize = 16_384;
/// The JVM sets this much aside for each thread of a batch. Deeper threads are walked again, alone.
const BATCH_DEPTH: usize = 1024;
/// From this release one thread can be walked while the others run. Before it, every walk stops them all.
const FIRST_WITH_HANDSHAKES: u32 = 16;
/// From this many threads, stopping them all takes milliseconds.
const MANY_THREADS: usize = 1000;
/// They then run for this many times as long as they were stopped.
const REST_PER_PAUSE: u32 = 9;
/// A walk that took far longer has waited behind a collection.
const LONGEST_REST: Duration = Duration::from_secs(2);

pub struct Walk {
    pub state: ThreadState,
    pub stack: Stack,
    pub ticks: u64,
}

pub struct Walker {
    vm: Vm,
    has_handshakes: bool,
    frames: Vec<Frame>,
    names: FrameNames,
}

impl Walker {
    pub fn new(vm: Vm) -> Self {
        Self {
            vm,
            has_handshakes: vm.release() >= FIRST_WITH_HANDSHAKES,
            frames: Vec::new(),
            names: FrameNames::new(vm),
        }
    }

    /// The earliest time for another walk, after one that began at `began` in a JVM with so many threads.
    pub fn next_allowed(&self, began: Instant, threads: usize) -> Instant {
        let is_costly = !self.has_handshakes && threads >= MANY_THREADS;
        if is_costly { Instant::now() + LONGEST_REST.min(began.elapsed() * REST_PER_PAUSE) } else { began }
    }

    /// One entry for each thread; None if it has ended.
    pub fn walk(&mut self, env: &mut Env, threads: &[&JObject]) -> Vec<Option<Walk>> {
        let together = if self.has_handshakes { 1 } else { threads.len().max(1) };
        let mut walks = Vec::with_capacity(threads.len());
        for group in threads.chunks(together) {
            // This call takes state and stack at one moment. Read apart, a thread that works and
            // then sleeps would show as sleeping in its work.
            let mut taken = self.vm.stacks(group, BATCH_DEPTH).unwrap_or_default().into_iter();
            let ticks = clock::ticks();
            for thread in group {
                let walk = match taken.next() {
                    Some((state, frames)) if frames.len() < BATCH_DEPTH => {
                        Some(Walk { state, stack: self.names.stack(env, &frames, false), ticks })
                    }
                    _ => self.walk_one(env, thread),
                };
                walks.push(walk.filter(|walk| walk.state.is_alive()));
            }
        }
        walks
    }

    fn walk_one(&mut self, env: &mut Env, thread: &JObject) -> Option<Walk> {
        self.vm.stack(thread, 0, MAX_DEPTH, &mut self.frames).ok()?;
        let ticks = clock::ticks();
        let trimmed = self.frames.len() == MAX_DEPTH;
        if trimmed {
            self.vm.stack(thread, -(MAX_DEPTH as i32), MAX_DEPTH, &mut self.frames).ok()?;
        }
        let state = self.vm.thread_state(thread).ok()?;
        Some(Walk { state, stack: self.names.stack(env, &self.frames, trimmed), ticks })
    }
}
