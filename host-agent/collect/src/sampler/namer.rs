//! The thread that turns what application threads recorded, ids and numbers, into named samples.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sandweft_jvm::{Env, MethodId, Result};
use sandweft_pipeline::stacks::Stack;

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
        self.classes.update(env);
        self.frames.past_stack(env, &self.classes, methods, methods.len() >= MAX_DEPTH)
    }

    pub fn placeholder(&mut self, text: &str) -> Stack {
        self.frames.placeholder(text)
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
