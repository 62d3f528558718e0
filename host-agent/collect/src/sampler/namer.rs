//! The thread that turns what application threads recorded, ids and numbers, into named samples.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sandweft_jvm::{Env, MethodId, Result};
use sandweft_pipeline::stacks::{FrameName, Stack};

use super::classes::{self, Classes};
use super::events::Events;
use super::worker::{Job, Worker};
use super::{FrameNames, Sink, cpu, traced};

const PERIOD: Duration = Duration::from_millis(100);

/// Deeper stacks keep their innermost frames, where the work is done.
pub const MAX_DEPTH: usize = 2048;

pub struct Names {
    classes: Classes,
    frames: FrameNames,
}

impl Names {
    pub fn stack(&mut self, env: &mut Env, methods: &[MethodId]) -> Stack {
        self.named(env, methods, (methods.len() >= MAX_DEPTH).then(FrameName::trimmed))
    }

    /// For methods whose callers are not known.
    pub fn stack_under(&mut self, env: &mut Env, methods: &[MethodId], placeholder: &str) -> Stack {
        let outermost = self.frames.intern(placeholder);
        self.named(env, methods, Some(outermost))
    }

    fn named(&mut self, env: &mut Env, methods: &[MethodId], outermost: Option<FrameName>) -> Stack {
        self.classes.update(env);
        let mut frames = self.frames.past_frames(env, &self.classes, methods);
        mark_unthawed(&mut frames);
        frames.extend(outermost);
        Stack::new(frames, false)
    }

    /// A stack of one frame that is not a method.
    pub fn placeholder(&mut self, text: &str) -> Stack {
        Stack::new(vec![self.frames.intern(text)], false)
    }
}

/// A virtual thread that resumes gets its outer frames back only as it returns to them. Until then
/// they are in the heap, where a signal handler cannot follow.
fn mark_unthawed(frames: &mut Vec<FrameName>) {
    let is_gap = |pair: &[FrameName]| {
        pair[1].as_str() == "jdk.internal.vm.Continuation.enterSpecial"
            && pair[0].as_str() != "jdk.internal.vm.Continuation.enter"
    };
    if let Some(inner) = frames.windows(2).position(is_gap) {
        frames.insert(inner + 1, FrameName::trimmed());
    }
}

struct Namer {
    events: &'static Events,
    names: Names,
    sink: Arc<Sink>,
    cpu: cpu::Reader,
    due: Instant,
}

pub fn start(events: &'static Events, env: &mut Env, sink: Arc<Sink>) -> Result<Worker> {
    classes::start(events, env)?;
    let names = Names { classes: Classes::default(), frames: FrameNames::new(events.vm) };
    let namer = Namer { events, names, sink, cpu: cpu::Reader::default(), due: Instant::now() + PERIOD };
    Worker::start(events.vm, env, "names", namer)
}

impl Namer {
    fn round(&mut self, env: &mut Env, is_flush: bool) {
        self.due = Instant::now() + PERIOD;
        // Also when nothing is sampled, so that classes do not pile up.
        self.names.classes.update(env);
        self.cpu.read(self.events, env, &mut self.names, &self.sink, is_flush);
        traced::read(env, &mut self.names, &self.sink);
    }
}

impl Job for Namer {
    fn due(&self) -> Instant {
        self.due
    }

    fn run(&mut self, env: &mut Env) -> Result<()> {
        self.round(env, false);
        Ok(())
    }

    fn flush(&mut self, env: &mut Env) -> Result<()> {
        self.round(env, true);
        Ok(())
    }
}
