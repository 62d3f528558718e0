//! Routes the JVM's profiling events, which arrive on application threads.

use std::sync::OnceLock;

use sandweft_jvm::hotspot::ThreadFields;
use sandweft_jvm::{Env, JClass, JObject, Profiling, ProfilingEvents, Result, Topic, Vm};

use super::{classes, cpu, locks, pauses, traced};
use crate::clock;

/// What all samplers need of the JVM.
pub struct Events {
    pub vm: Vm,
    pub threads: ThreadFields,
    profiling: Profiling,
}

static EVENTS: OnceLock<Events> = OnceLock::new();

impl Events {
    pub fn get(vm: Vm, env: &mut Env) -> Result<&'static Self> {
        if let Some(events) = EVENTS.get() {
            return Ok(events);
        }
        let events =
            Self { vm, threads: ThreadFields::find(vm, env)?, profiling: Profiling::listen(env, &Router)? };
        Ok(EVENTS.get_or_init(|| events))
    }

    /// Does nothing before sampling has first started.
    pub fn with(body: impl FnOnce(&'static Self)) {
        EVENTS.get().map(body);
    }

    pub fn subscribe(&self, topic: Topic) -> Result<()> {
        self.profiling.subscribe(topic)
    }

    pub fn unsubscribe(&self, topic: Topic) {
        if let Err(error) = self.profiling.unsubscribe(topic) {
            log::debug!("cannot turn {topic:?} off: {error}");
        }
    }
}

struct Router;

impl ProfilingEvents for Router {
    fn thread_started(&self, env: &mut Env, thread: &JObject) {
        Events::with(|events| cpu::threads::started(events, env, thread));
    }

    fn thread_ending(&self, env: &mut Env, thread: &JObject) {
        Events::with(|events| cpu::threads::ending(events.threads.id(env, thread)));
    }

    fn class_prepared(&self, env: &mut Env, class: &JClass) {
        Events::with(|events| classes::note(events.vm, env, class));
    }

    fn allocation_sampled(&self, env: &mut Env, thread: &JObject, class: &JClass, bytes: u64) {
        Events::with(|events| traced::allocated(events, env, thread, class, bytes));
    }

    fn monitor_contended(&self) -> u64 {
        clock::now_nanos()
    }

    fn monitor_entered(&self, env: &mut Env, thread: &JObject, monitor: &JObject, since: u64) {
        Events::with(|events| locks::entered_monitor(events, env, thread, monitor, since));
    }

    fn pause_started(&self) {
        pauses::started();
    }

    fn pause_ending(&self) {
        pauses::ending();
    }
}
