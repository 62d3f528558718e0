//! CPU sampling. Each Java thread has a timer on its own CPU clock, which signals it wherever it is;
//! a thread that is blocked uses no CPU, and so is left alone. Other threads get no signals: they have
//! no Java stack, so reading their clocks tells all there is to know.

mod arena;
mod others;
mod signal;
pub mod threads;

use std::time::{Duration, Instant};

use jni::strings::JNIString;
use jni::{jni_sig, jni_str};
use sandweft_jvm::hotspot::{self, Unwalkable};
use sandweft_jvm::{Env, JObject, Result, Topic, caught};
use sandweft_pipeline::stacks::{Amount, Sample, SampleKind};

use self::others::{JVM_OTHER, Others};
pub use self::signal::silence;
use super::events::Events;
use super::namer::Names;
use super::{Sink, Taken};
use crate::{THREAD_PREFIX, clock, hooks};

/// How often the clocks of threads that run no Java code are read.
const OTHERS_PERIOD: Duration = Duration::from_secs(1);
/// From JDK 19 the JVM hears nothing when one thread renames another, so names are also read this often.
const NAMES_PERIOD: Duration = Duration::from_secs(5);

pub fn start(events: &'static Events, env: &mut Env, interval: Duration) -> Result<()> {
    if let Err(error) = hotspot::keep_debug_info_between_safepoints(events.vm) {
        log::warn!("CPU samples may leave out inlined methods: {error}");
    }
    let signal = signal::install(events, env)?;
    env.call_static_method(JNIString::new(hooks::CLASS), jni_str!("watchRenames"), jni_sig!("()V"), &[])?;
    others::start();
    threads::start(signal, interval);
    let started = events.subscribe(Topic::Threads).and_then(|()| threads::adopt_all(events, env));
    started.inspect_err(|_| stop(events))
}

pub fn stop(events: &Events) {
    events.unsubscribe(Topic::Threads);
    threads::stop();
}

/// The hook under `SandweftHooks.watchRenames`.
pub fn watch_renames(env: &mut Env) {
    Events::with(|events| {
        let renamed =
            |env: &mut Env, thread: &JObject| Events::with(|events| threads::renamed(events, env, thread));
        if let Err(error) = caught(env, |env| events.threads.watch_renames(env, renamed)) {
            log::warn!("CPU samples may have a thread's earlier name: {error}");
        }
    });
}

/// Turns what the signal handler left into samples.
pub struct Reader {
    others_due: Instant,
    names_due: Instant,
}

impl Default for Reader {
    fn default() -> Self {
        Self { others_due: Instant::now() + OTHERS_PERIOD, names_due: Instant::now() + NAMES_PERIOD }
    }
}

impl Reader {
    pub fn read(&mut self, events: &Events, env: &mut Env, names: &mut Names, sink: &Sink, is_flush: bool) {
        let Some(interval) = threads::interval() else { return };
        let (now, ticks) = (Instant::now(), clock::ticks());
        let mut samples = Vec::new();
        let mut add = |thread_id, ticks, thread_name: std::sync::Arc<str>, stack, count| {
            if count > 0 && !thread_name.starts_with(THREAD_PREFIX) {
                let sample = Sample::new(SampleKind::Cpu, thread_name, stack);
                samples.push(Taken { thread_id, ticks, sample, amount: Amount::ticks(count, interval) });
            }
        };

        let is_complete = signal::ARENAS.read(|raw, methods| {
            // Without a name, it is from before sampling last started.
            let Some(thread_name) = threads::count(raw.timer_thread_id, raw.ticks, raw.count) else { return };
            let stack = match raw.unwalkable {
                None => names.stack(env, methods),
                Some(reason) => names.stack_under(env, methods, frame_for(reason)),
            };
            add(raw.thread_id, raw.ticks, thread_name, stack, raw.count);
        });
        sink.count_dropped(SampleKind::Cpu, signal::ARENAS.take_dropped());
        if is_complete {
            for ended in threads::forget_until(ticks) {
                Others::lock().adopt(ended.os_id, ended.cpu_nanos);
                add(
                    ended.id,
                    ended.ticks,
                    ended.name,
                    names.placeholder("_unwalkable_.thread_ended"),
                    ended.unsampled,
                );
            }
        }
        if is_flush || now >= self.others_due {
            self.others_due = now + OTHERS_PERIOD;
            for (thread_name, frame, count) in Others::lock().poll(interval) {
                add(0, ticks, thread_name.into(), names.placeholder(frame), count);
            }
        }
        sink.submit(samples);
        if now >= self.names_due {
            self.names_due = now + NAMES_PERIOD;
            let _ = caught(env, |env| threads::adopt_all(events, env));
        }
    }
}

fn frame_for(reason: Unwalkable) -> &'static str {
    match reason {
        Unwalkable::NoJavaFrames => JVM_OTHER,
        Unwalkable::DuringGc => "_unwalkable_.during_gc",
        Unwalkable::Deoptimizing => "_unwalkable_.deoptimizing",
        Unwalkable::InJavaCode => "_unwalkable_.java_code",
        Unwalkable::InVmOrNative => "_unwalkable_.vm_or_native_code",
    }
}
