//! Single GC pauses. The JVM announces them with all threads stopped, when nothing can be asked of it,
//! so the details are read from its performance counters.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rustix::time::ClockId;
use sandweft_jvm::hotspot::{Counter, Counters};
use sandweft_jvm::{Result, Topic};
use sandweft_pipeline::epoch_millis;
use sandweft_pipeline::pauses::GcPause;

use super::events::Events;
use crate::{clock, os_threads};

/// In one interval.
const MAX_PAUSES: usize = 100_000;

static IS_KEPT: AtomicBool = AtomicBool::new(false);
/// Our threads hold it only to copy or swap a few words.
static LOG: Mutex<Log> = Mutex::new(Log {
    counters: None,
    current: None,
    pauses: Vec::new(),
    dropped: 0,
    cpu: PauseCpu { os_id: 0, nanos: 0 },
});

struct Log {
    counters: Option<GcCounters>,
    current: Option<Started>,
    pauses: Vec<GcPause>,
    dropped: u64,
    cpu: PauseCpu,
}

/// The thread that runs the pauses, and all the CPU time that it has used in them.
#[derive(Clone, Copy)]
pub struct PauseCpu {
    pub os_id: i32,
    pub nanos: u64,
}

struct Started {
    epoch_millis: u64,
    nanos: u64,
    cpu_nanos: u64,
    collections: Vec<i64>,
}

struct GcCounters {
    /// Each collector's name, and how often it has run.
    collectors: Vec<(String, Counter)>,
    causes: Vec<Counter>,
    spaces: Vec<Counter>,
}

impl GcCounters {
    fn new(counters: &Counters) -> Self {
        let of_collector = |index, name| counters.get(&format!("sun.gc.collector.{index}.{name}"));
        let collector =
            |index| Some((of_collector(index, "name")?.text(), of_collector(index, "invocations")?));
        let is_space = |name: &str| name.starts_with("sun.gc.generation.") && name.ends_with(".used");
        Self {
            // Their numbers have gaps.
            collectors: (0..4).filter_map(collector).collect(),
            causes: ["sun.gc.cause", "sun.gc.lastCause"]
                .into_iter()
                .filter_map(|name| counters.get(name))
                .collect(),
            spaces: counters.matching(is_space).collect(),
        }
    }

    fn collections(&self) -> Vec<i64> {
        self.collectors.iter().map(|(_, runs)| runs.number()).collect()
    }
}

pub fn watch(events: &Events, is_wanted: bool) -> Result<()> {
    if !is_wanted {
        events.unsubscribe(Topic::Pauses);
        return Ok(());
    }
    let counters =
        Counters::starting_with(events.vm, "sun.gc.").ok().map(|counters| GcCounters::new(&counters));
    let mut log = LOG.lock();
    (log.counters, log.current) = (counters, None);
    drop(log);
    events.subscribe(Topic::Pauses)
}

/// Sets whether pauses become records.
pub fn keep(is_kept: bool) {
    IS_KEPT.store(is_kept, Relaxed);
}

pub fn started() {
    let log = &mut *LOG.lock();
    log.current = Some(Started {
        epoch_millis: epoch_millis(),
        nanos: clock::now_nanos(),
        cpu_nanos: clock::nanos(ClockId::ThreadCPUTime),
        collections: log.counters.as_ref().map(GcCounters::collections).unwrap_or_default(),
    });
}

pub fn ending() {
    let log = &mut *LOG.lock();
    let Some(started) = log.current.take() else { return };
    log.cpu.os_id = os_threads::current();
    log.cpu.nanos += clock::nanos(ClockId::ThreadCPUTime).saturating_sub(started.cpu_nanos);
    if !IS_KEPT.load(Relaxed) {
        return;
    }
    if log.pauses.len() >= MAX_PAUSES {
        log.dropped += 1;
        return;
    }
    let mut pause = GcPause::new(started.epoch_millis, clock::now_nanos() - started.nanos);
    if let Some(counters) = &log.counters {
        let ran = counters
            .collectors
            .iter()
            .zip(started.collections)
            .filter(|((_, runs), before)| runs.number() != *before);
        pause.collector = ran.map(|((name, _), _)| name.clone()).reduce(|all, name| all + ", " + &name);
        pause.cause = counters.causes.iter().map(|cause| cause.text()).find(|cause| cause != "No GC");
        pause.heap_used_after =
            counters.spaces.iter().map(|space| space.number()).reduce(|sum, used| sum + used);
    }
    log.pauses.push(pause);
}

/// The pauses since the last call, and how many found no room.
pub fn take() -> (Vec<GcPause>, u64) {
    let log = &mut *LOG.lock();
    (std::mem::take(&mut log.pauses), std::mem::take(&mut log.dropped))
}

pub fn cpu() -> PauseCpu {
    LOG.lock().cpu
}
