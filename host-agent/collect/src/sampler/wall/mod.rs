//! Wall-clock sampling: at each tick, every platform thread's name, state and stack.
//!
//! It sends no signals, so it disturbs no blocking call. A thread that has not run cannot have changed
//! its stack, so its last sample is counted again without a walk.

mod activity;
mod running_total;
mod walk;

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use sandweft_jvm::hotspot::StatusField;
use sandweft_jvm::{Env, Global, JObject, Result, ThreadState};
use sandweft_pipeline::stacks::{Amount, Sample, SampleKind};

use self::activity::Activity;
use self::walk::Walker;
use super::events::Events;
use super::worker::{Job, Worker};
use super::{Sink, Taken};
use crate::{THREAD_PREFIX, clock};

/// Another thread can rename one that is asleep, so names are read at least this often.
const NAME_LIFETIME: Duration = Duration::from_secs(5);
/// The ticks of idle threads are handed over at least this often, in case the JVM gets stuck.
const FLUSH_PERIOD: Duration = Duration::from_secs(5);

pub fn start(events: &'static Events, env: &mut Env, interval: Duration, sink: Arc<Sink>) -> Result<Worker> {
    let now = Instant::now();
    let sampler = Sampler {
        events,
        sink,
        walker: Walker::new(events.vm),
        activity: Activity::default(),
        threads: HashMap::default(),
        restless: Vec::new(),
        may_be_renamed: false,
        ours: HashSet::default(),
        ledger: Ledger { interval, tick: 0, ticks: 0, samples: Vec::new() },
        due: now,
        walk_allowed: now,
        flush_due: now + FLUSH_PERIOD,
        names_due: now + NAME_LIFETIME,
    };
    Worker::start(events.vm, env, "wall", sampler)
}

struct Sampler {
    events: &'static Events,
    sink: Arc<Sink>,
    walker: Walker,
    activity: Activity,
    /// By the kernel's id.
    threads: HashMap<i32, Known>,
    /// Those that may have woken an instant ago, too late for the kernel's clocks to show it.
    restless: Vec<i32>,
    may_be_renamed: bool,
    /// The Java ids of our own threads.
    ours: HashSet<i64>,
    ledger: Ledger,
    due: Instant,
    walk_allowed: Instant,
    flush_due: Instant,
    names_due: Instant,
}

struct Known {
    id: i64,
    thread: Global<JObject<'static>>,
    status_field: StatusField,
    status: ThreadState,
    /// None until it has been walked.
    sample: Option<Sample>,
    /// The last tick that has been counted.
    counted: u64,
}

impl Known {
    /// `notify` turns a waiting thread into a blocked one without running it.
    fn is_stale(&mut self, env: &Env) -> bool {
        let status = self.status_field.read(env);
        std::mem::replace(&mut self.status, status) != status || self.sample.is_none()
    }

    fn can_wake_alone(&self) -> bool {
        !matches!(self.status.name(), "WAITING" | "BLOCKED") || self.sample.is_none()
    }
}

/// Ticks are counted when a thread's sample changes or is asked for, so an idle thread costs nothing here.
struct Ledger {
    interval: Duration,
    /// The number of the last tick, and its time.
    tick: u64,
    ticks: u64,
    samples: Vec<Taken>,
}

impl Ledger {
    fn settle(&mut self, known: &mut Known) {
        if let Some(sample) = known.sample.as_ref().filter(|_| known.counted < self.tick) {
            let amount = Amount::ticks(self.tick - known.counted, self.interval);
            self.samples.push(Taken {
                thread_id: known.id,
                ticks: self.ticks,
                sample: sample.clone(),
                amount,
            });
            known.counted = self.tick;
        }
    }
}

impl Job for Sampler {
    fn due(&self) -> Instant {
        self.due.max(self.walk_allowed)
    }

    fn run(&mut self, env: &mut Env) -> Result<()> {
        let (now, interval) = (Instant::now(), self.ledger.interval);
        // Ticks that passed in a pause or a slow walk go to this sample, so counts stay true to time.
        let passed = 1 + (now.saturating_duration_since(self.due).as_nanos() / interval.as_nanos()) as u32;
        self.due += interval * passed;
        let tick = self.ledger.tick + u64::from(passed);

        let (mut changed, is_in_doubt) = self.find_changed(env, now);
        let mut walked = Vec::new();
        // Only a thread that runs can end, or start, wake or rename another.
        if is_in_doubt || !changed.is_empty() {
            for (&os_id, known) in &mut self.threads {
                changed.extend(known.is_stale(env).then_some(os_id));
            }
            self.update_list(env, tick, &mut changed)?;
            changed.iter().for_each(|&os_id| self.activity.watch(os_id));
            walked = self.walk(env, &changed);
            let restless = self.threads.iter().filter(|(_, known)| known.can_wake_alone());
            self.restless = restless.map(|(&os_id, _)| os_id).collect();
            self.may_be_renamed |= !changed.is_empty();
        }
        if now >= self.names_due && std::mem::take(&mut self.may_be_renamed) {
            self.names_due = now + NAME_LIFETIME;
            self.update_names(env);
        }
        (self.ledger.tick, self.ledger.ticks) = (tick, clock::ticks());
        for (os_id, ticks) in walked {
            self.ledger.ticks = ticks;
            self.threads.get_mut(&os_id).into_iter().for_each(|known| self.ledger.settle(known));
        }
        if now >= self.flush_due {
            return self.flush(env);
        }
        self.sink.submit(std::mem::take(&mut self.ledger.samples));
        Ok(())
    }

    fn flush(&mut self, _: &mut Env) -> Result<()> {
        self.flush_due = Instant::now() + FLUSH_PERIOD;
        self.threads.values_mut().for_each(|known| self.ledger.settle(known));
        self.sink.submit(std::mem::take(&mut self.ledger.samples));
        Ok(())
    }
}

impl Sampler {
    /// The threads that have run, and whether unknown threads may have run.
    fn find_changed(&mut self, env: &Env, now: Instant) -> (Vec<i32>, bool) {
        let mut changed = Vec::new();
        for &os_id in &self.restless {
            let Some(known) = self.threads.get_mut(&os_id) else { continue };
            changed.extend(known.is_stale(env).then_some(os_id));
            // A thread that is blocked in native code wakes with no change of status.
            if known.status.is_runnable() {
                self.activity.watch(os_id);
            }
        }
        let activity = self.activity.poll(now);
        changed.extend(activity.ran.into_iter().filter(|os_id| self.threads.contains_key(os_id)));
        (changed, activity.is_in_doubt)
    }

    /// Forgets the threads that have ended, and adds new ones to `changed`.
    fn update_list(&mut self, env: &mut Env, tick: u64, changed: &mut Vec<i32>) -> Result<()> {
        let (vm, fields) = (self.events.vm, &self.events.threads);
        let mut live: HashMap<i64, JObject> = vm.threads(env)?.into_iter().collect();
        self.ours.retain(|id| live.remove(id).is_some());
        for (_, mut ended) in self.threads.extract_if(|_, known| live.remove(&known.id).is_none()) {
            self.ledger.settle(&mut ended);
        }
        for ((&id, thread), os_id) in live.iter().zip(fields.os_ids(env, live.values())) {
            // Any of these fails if the thread has just ended.
            let (Some(os_id), Ok(name), Ok(status_field)) =
                (os_id, vm.thread_name(env, thread), fields.status(env, thread))
            else {
                continue;
            };
            if name.starts_with(THREAD_PREFIX) {
                self.ours.insert(id);
                continue;
            }
            let (status, thread) = (status_field.read(env), env.new_global_ref(thread)?);
            // A thread that is new did not live through the ticks that were missed.
            self.threads
                .insert(os_id, Known { id, thread, status_field, status, sample: None, counted: tick - 1 });
            changed.push(os_id);
        }
        changed.sort_unstable();
        changed.dedup();
        changed.retain(|os_id| self.threads.contains_key(os_id));
        Ok(())
    }

    /// Returns the threads that have a new sample, each with its time.
    fn walk(&mut self, env: &mut Env, changed: &[i32]) -> Vec<(i32, u64)> {
        let threads: Vec<&JObject> = changed.iter().map(|os_id| &*self.threads[os_id].thread).collect();
        let began = Instant::now();
        let walks = self.walker.walk(env, &threads);
        self.walk_allowed = self.walker.next_allowed(began, self.threads.len());
        let renewed = changed.iter().zip(walks).filter_map(|(&os_id, walk)| {
            let known = self.threads.get_mut(&os_id)?;
            self.ledger.settle(known);
            known.sample = None;
            let (walk, name) = (walk?, self.events.vm.thread_name(env, &known.thread).ok()?);
            let sample = Sample::new(SampleKind::Wall, name.into(), walk.stack);
            known.sample = Some(Sample { thread_state: Some(walk.state.name().into()), ..sample });
            Some((os_id, walk.ticks))
        });
        renewed.collect()
    }

    fn update_names(&mut self, env: &mut Env) {
        for known in self.threads.values_mut() {
            let Ok(name) = self.events.vm.thread_name(env, &known.thread) else { continue };
            if known.sample.as_ref().is_some_and(|sample| *sample.thread_name != name) {
                self.ledger.settle(known);
                known.sample.iter_mut().for_each(|sample| sample.thread_name = name.as_str().into());
            }
        }
    }
}
