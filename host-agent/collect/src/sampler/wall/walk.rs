//! Takes other threads' stacks with the shortest pause that the JVM offers.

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

    /// One entry for each thread; None if it has ended.
    pub fn walk(&mut self, env: &mut Env, threads: &[&JObject]) -> Vec<Option<Walk>> {
        let batch =
            (!self.has_handshakes && !threads.is_empty()).then(|| self.vm.stacks(threads, BATCH_DEPTH).ok());
        let ticks = clock::ticks();
        let mut batch = batch.flatten().unwrap_or_default().into_iter();
        let walks = threads.iter().map(|thread| match batch.next() {
            Some((state, frames)) if frames.len() < BATCH_DEPTH => {
                Some(Walk { state, stack: self.names.stack(env, &frames, false), ticks })
            }
            _ => self.walk_one(env, thread),
        });
        walks.map(|walk| walk.filter(|walk| walk.state.is_alive())).collect()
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
