//! Wall-clock sampling: at each tick, every platform thread's name, state and stack.
//!
//! It sends no signals, so it disturbs no blocking call. A thread whose CPU clock has not moved
//! cannot have changed its stack, so its last sample is counted again without a walk.

mod frames;
mod walk;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use foldhash::HashMap;
use parking_lot::Mutex;
use sandweft_jvm::{Capability, Env, JObject, Result, Vm, caught};
use sandweft_pipeline::stacks::{Amount, Sample, SampleKind, Stacks};

pub(crate) use self::frames::FrameNames;
use self::walk::Walker;
use crate::{THREAD_PREFIX, calls, own_cost};

/// Another thread can rename one that is asleep, so names are read at least this often.
const NAME_LIFETIME: Duration = Duration::from_secs(5);

/// Where samples wait for the next report. It is never locked across a call into the JVM.
pub type SharedStacks = Arc<Mutex<Stacks>>;

/// Samples until it is dropped.
pub struct Sampler {
    _stop: Sender<()>,
}

impl Sampler {
    pub fn start(vm: Vm, env: &mut Env, interval: Duration, stacks: SharedStacks) -> Result<Self> {
        vm.require(Capability::ThreadCpuTime)?;
        let (stop, stopped) = channel::bounded(0);
        vm.spawn(env, &format!("{THREAD_PREFIX}wall"), move |env| {
            let threads = Threads { vm, walker: Walker::new(vm), known: HashMap::default() };
            calls::suppressed(|| threads.sample_until(env, &stopped, interval, &stacks));
        })?;
        Ok(Self { _stop: stop })
    }
}

struct Known {
    cpu_nanos: i64,
    named_at: Instant,
    seen_at: Instant,
    is_new: bool,
    /// None for our own threads.
    sample: Option<Sample>,
}

struct Threads {
    vm: Vm,
    walker: Walker,
    /// By Java thread id.
    known: HashMap<i64, Known>,
}

impl Threads {
    fn sample_until(
        mut self,
        env: &mut Env,
        stopped: &Receiver<()>,
        interval: Duration,
        stacks: &SharedStacks,
    ) {
        let mut meter = own_cost::Meter::start();
        let mut due = Instant::now();
        while stopped.recv_deadline(due) == Err(RecvTimeoutError::Timeout) {
            let now = Instant::now();
            // Ticks that passed in a pause or a slow walk go to this sample, so counts stay true to time.
            let ticks = 1 + (now.saturating_duration_since(due).as_nanos() / interval.as_nanos()) as u32;
            due += interval * ticks;
            if let Err(error) = caught(env, |env| self.refresh(env, now)) {
                log::debug!("no wall-clock sample: {error}");
                continue;
            }
            let mut stacks = stacks.lock();
            for known in self.known.values() {
                if let Some(sample) = &known.sample {
                    // A thread that is new did not live through the ticks that were missed.
                    stacks.add(sample, Amount::ticks(if known.is_new { 1 } else { ticks.into() }, interval));
                }
            }
            drop(stacks);
            meter.charge();
        }
    }

    /// Brings every live thread's sample up to date, and forgets the others.
    fn refresh(&mut self, env: &mut Env, now: Instant) -> Result<()> {
        let threads = self.vm.threads(env)?;
        let mut moved = Vec::new();
        for (id, thread) in &threads {
            // Any of these calls fails if the thread has just ended; it is then forgotten below.
            if let Ok(Some(cpu_nanos)) = self.reuse(env, *id, thread, now) {
                moved.push((*id, thread, cpu_nanos));
            }
        }
        let walks = self.walker.walk(env, &moved.iter().map(|&(_, thread, _)| thread).collect::<Vec<_>>());
        for ((id, thread, cpu_nanos), walk) in moved.into_iter().zip(walks) {
            let (Some((state, stack)), Ok(name)) = (walk, self.vm.thread_name(env, thread)) else { continue };
            let is_ours = name.starts_with(THREAD_PREFIX);
            let sample = (!is_ours).then(|| Sample {
                thread_state: Some(state.name().into()),
                ..Sample::new(SampleKind::Wall, name.into(), stack)
            });
            let is_new = !self.known.contains_key(&id);
            self.known.insert(id, Known { cpu_nanos, named_at: now, seen_at: now, is_new, sample });
        }
        self.known.retain(|_, known| known.seen_at == now);
        Ok(())
    }

    /// Keeps the thread's last stack if it has not run; otherwise returns its CPU time, read before the walk.
    fn reuse(&mut self, env: &mut Env, id: i64, thread: &JObject, now: Instant) -> Result<Option<i64>> {
        let Some(known) = self.known.get_mut(&id) else { return self.vm.thread_cpu_nanos(thread).map(Some) };
        if let Some(sample) = &mut known.sample {
            let cpu_nanos = self.vm.thread_cpu_nanos(thread)?;
            if cpu_nanos != known.cpu_nanos {
                return Ok(Some(cpu_nanos));
            }
            // `notify` turns a waiting thread into a blocked one without running it.
            if sample.thread_state.as_ref().is_some_and(|state| state.ends_with("WAITING")) {
                sample.thread_state = Some(self.vm.thread_state(thread)?.name().into());
            }
            if now - known.named_at >= NAME_LIFETIME {
                sample.thread_name = self.vm.thread_name(env, thread)?.into();
                known.named_at = now;
            }
        }
        known.seen_at = now;
        known.is_new = false;
        Ok(None)
    }
}
