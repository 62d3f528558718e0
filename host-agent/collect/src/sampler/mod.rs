//! Profiles: wall-clock, CPU, allocation and lock samples, and GC pauses.
//!
//! The [`Profiler`] runs whatever the config or a recording wants. Every sample, of any kind, reaches
//! [`Sink::submit`] on a thread of ours.

mod classes;
mod cpu;
mod events;
mod frames;
mod locks;
mod namer;
mod pauses;
mod sink;
mod traced;
mod wall;
mod worker;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sandweft_jvm::{Env, Result, Topic, caught};
use sandweft_model::Config;
use sandweft_pipeline::pauses::GcPause;
use sandweft_pipeline::stacks::{SampleKind, Stacks};

pub(crate) use self::cpu::watch_renames;
use self::events::Events;
pub(crate) use self::frames::FrameNames;
pub(crate) use self::locks::unparked;
pub use self::sink::{Sink, Taken};
use self::worker::Workers;
use crate::weaving::{Advisor, Weaving};

/// How long samples that are on their way are waited for. Late ones go into the next interval.
const FLUSH_PATIENCE: Duration = Duration::from_millis(500);

/// What is sampled, and how often.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub wall: Option<Duration>,
    pub cpu: Option<Duration>,
    pub allocation_bytes: Option<u32>,
    pub lock: Option<Duration>,
    pub pauses: bool,
}

impl Settings {
    pub fn of(config: &Config) -> Self {
        let settings = Self {
            wall: config.sample_interval,
            cpu: config.cpu_interval,
            allocation_bytes: config.alloc_interval,
            lock: config.lock_threshold,
            pauses: config.records_gc_pauses(),
        };
        if config.noop { Self::default() } else { settings }
    }

    fn has(&self, kind: SampleKind) -> bool {
        match kind {
            SampleKind::Wall => self.wall.is_some(),
            SampleKind::Cpu => self.cpu.is_some(),
            SampleKind::Allocation => self.allocation_bytes.is_some(),
            SampleKind::Lock => self.lock.is_some(),
        }
    }

    /// Each kind as `self` has it, or else as `other` does.
    pub fn or(self, other: Self) -> Self {
        Self {
            wall: self.wall.or(other.wall),
            cpu: self.cpu.or(other.cpu),
            allocation_bytes: self.allocation_bytes.or(other.allocation_bytes),
            lock: self.lock.or(other.lock),
            pauses: self.pauses || other.pauses,
        }
    }

    /// Whether application threads take samples that a thread of ours has to name.
    fn needs_namer(&self) -> bool {
        self.cpu.is_some() || self.allocation_bytes.is_some() || self.lock.is_some()
    }

    /// A collector that works on the JVM's own thread shows in a CPU profile through its pauses.
    fn needs_pauses(&self) -> bool {
        self.pauses || self.cpu.is_some()
    }
}

pub struct Profiler {
    weaving: Arc<Weaving>,
    pub sink: Arc<Sink>,
    workers: Workers,
    /// Held across calls into the JVM, so reporting never takes it.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    configured: Settings,
    /// Oldest first.
    recordings: Vec<(u64, Settings)>,
    running: Settings,
    has_namer: bool,
    parks: Option<Arc<dyn Advisor>>,
}

/// Samples that go to one client, beside those that go to the reporters.
#[must_use = "it samples until it is passed to `Profiler::finish`"]
pub struct Recording {
    id: u64,
    /// A kind that was being sampled already keeps its rate, so this may differ from what was asked.
    pub settings: Settings,
}

impl Profiler {
    /// The process's one profiler, which outlives any config.
    pub fn shared(weaving: &Arc<Weaving>) -> &'static Self {
        static PROFILER: OnceLock<Profiler> = OnceLock::new();
        PROFILER.get_or_init(|| Self {
            weaving: weaving.clone(),
            sink: Arc::default(),
            workers: Workers::default(),
            state: Mutex::default(),
        })
    }

    /// Sets what is sampled for the reporters; the default stops it all. A kind that cannot be sampled is logged and left out.
    pub fn configure(&self, env: &mut Env, settings: Settings) {
        let mut state = self.state.lock();
        if state.configured != settings {
            self.flush();
            state.configured = settings;
            self.sink.report(settings);
            pauses::keep(settings.pauses);
            self.adjust(env, &mut state).iter().for_each(|problem| log::error!("{problem}"));
        }
    }

    /// Fails, with the reason, if any of the kinds cannot be sampled.
    pub fn record(&self, env: &mut Env, settings: Settings) -> std::result::Result<Recording, String> {
        let mut state = self.state.lock();
        self.flush();
        let id = self.sink.open(settings);
        state.recordings.push((id, settings));
        let problems = self.adjust(env, &mut state);
        let recording = Recording { id, settings: state.running };
        drop(state);
        if SampleKind::ALL.into_iter().any(|kind| settings.has(kind) && !recording.settings.has(kind)) {
            self.finish(env, recording);
            return Err(problems.join("; "));
        }
        Ok(recording)
    }

    pub fn finish(&self, env: &mut Env, recording: Recording) -> Stacks {
        let mut state = self.state.lock();
        self.flush();
        state.recordings.retain(|&(id, _)| id != recording.id);
        let stacks = self.sink.close(recording.id);
        self.adjust(env, &mut state);
        stacks
    }

    /// What the reporters have not had yet. It calls nothing in the JVM.
    pub fn take(&self) -> (Stacks, Vec<GcPause>) {
        self.flush();
        let (mut stacks, (pauses, dropped)) = (self.sink.take(), pauses::take());
        stacks.count_dropped(dropped);
        (stacks, pauses)
    }

    /// Once the JVM exits, a stack walk in a signal handler can block for ever.
    pub fn jvm_is_exiting() {
        cpu::silence();
    }

    fn flush(&self) {
        self.workers.flush(Instant::now() + FLUSH_PATIENCE);
    }

    /// Starts and stops samplers until what runs is what is wanted. Returns what could not be started.
    fn adjust(&self, env: &mut Env, state: &mut State) -> Vec<String> {
        let wanted =
            state.recordings.iter().fold(state.configured, |wanted, &(_, settings)| wanted.or(settings));
        if wanted == state.running {
            return Vec::new();
        }
        let mut problems = Vec::new();
        let events = match caught(env, |env| Events::get(self.weaving.vm(), env)) {
            Ok(events) => events,
            Err(error) => return vec![format!("cannot sample this JVM: {error}")],
        };
        let mut attempt = |what: &str, change: &mut dyn FnMut(&mut Env) -> Result<()>| {
            caught(env, change)
                .inspect_err(|error| problems.push(format!("cannot sample {what}: {error}")))
                .is_ok()
        };
        let (old, mut new) = (state.running, wanted);

        if new.wall != old.wall {
            self.workers.wall.lock().take();
            new.wall = new.wall.filter(|&interval| {
                attempt("wall-clock time", &mut |env| {
                    *self.workers.wall.lock() = Some(wall::start(events, env, interval, self.sink.clone())?);
                    Ok(())
                })
            });
        }
        if new.needs_namer() && !state.has_namer {
            state.has_namer = attempt("stacks", &mut |env| {
                *self.workers.namer.lock() = Some(namer::start(events, env, self.sink.clone())?);
                Ok(())
            });
            if !state.has_namer {
                new = Settings { wall: new.wall, pauses: new.pauses, ..Settings::default() };
            }
        }
        if new.needs_pauses() != old.needs_pauses() {
            attempt("GC pauses", &mut |_| pauses::watch(events, new.needs_pauses()));
        }
        if new.cpu != old.cpu {
            cpu::stop(events);
            new.cpu =
                new.cpu.filter(|&interval| attempt("CPU time", &mut |env| cpu::start(events, env, interval)));
        }
        if new.allocation_bytes != old.allocation_bytes {
            if let Some(mean_bytes) = old.allocation_bytes {
                events.unsubscribe(Topic::Allocations { mean_bytes });
            }
            new.allocation_bytes = new.allocation_bytes.filter(|&mean_bytes| {
                attempt("allocations", &mut |_| traced::start_allocations(events, mean_bytes))
            });
        }
        if new.lock != old.lock {
            let mut set = |env: &mut Env| locks::set(events, env, &self.weaving, &mut state.parks, new.lock);
            new.lock = if attempt("locks", &mut set) { new.lock } else { None };
        }
        if !new.needs_namer() && std::mem::take(&mut state.has_namer) {
            events.unsubscribe(Topic::Classes);
            self.workers.namer.lock().take();
        }
        state.running = new;
        problems
    }
}
