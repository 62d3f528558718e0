//! The CPU time of threads that run no Java code: compilers, collectors and those of native libraries.

use std::sync::LazyLock;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};

use super::threads;
use crate::os_threads;
use crate::sampler::pauses;

pub const JVM_OTHER: &str = "_jvm_.other";
const JIT: &str = "_jvm_.jit";
const GC: &str = "_jvm_.gc";
const NATIVE: &str = "_native_.thread";

/// How the names that HotSpot gives its threads begin.
const KINDS: [(&str, &[&str]); 3] = [
    (JIT, &["C1 Compiler", "C2 Compiler", "JVMCI", "Sweeper thread"]),
    (
        GC,
        &[
            "GC Thread",
            "GC task",
            "G1 ",
            "Gang worker",
            "ParGC",
            "CMS ",
            "Concurrent Mark",
            "Shenandoah",
            "ZWorker",
            "ZDriver",
            "ZDirector",
            "ZStat",
            "ZUn",
            "XWorker",
            "XDriver",
            "XDirector",
            "XStat",
            "XUn",
            "StringDedup",
            "StrDedup",
        ],
    ),
    (
        JVM_OTHER,
        &[
            "VM Thread",
            "VM Periodic",
            "Service Thread",
            "Monitor Deflati",
            "RuntimeWorker",
            "Safepoint",
            "JFR ",
        ],
    ),
];

/// How much of each clock has been counted.
#[derive(Default)]
pub struct Others {
    by_os_id: HashMap<i32, u64>,
    in_pauses: u64,
}

/// CPU time from before this is not counted. That of threads which start later is, from their start.
pub fn start() {
    let pauses = pauses::cpu();
    let clock = |os_id| Some((os_id, outside_pauses(os_id, pauses)?));
    *Others::lock() =
        Others { by_os_id: os_threads::all().filter_map(clock).collect(), in_pauses: pauses.nanos };
}

fn outside_pauses(os_id: i32, pauses: pauses::PauseCpu) -> Option<u64> {
    Some(os_threads::cpu_nanos(os_id)?.saturating_sub(if os_id == pauses.os_id { pauses.nanos } else { 0 }))
}

impl Others {
    /// Only threads of ours take it.
    pub fn lock() -> MutexGuard<'static, Self> {
        static OTHERS: LazyLock<Mutex<Others>> = LazyLock::new(Mutex::default);
        OTHERS.lock()
    }

    /// A thread that leaves the JVM may run on in native code.
    pub fn adopt(&mut self, os_id: i32, counted_nanos: u64) {
        self.by_os_id.insert(os_id, counted_nanos);
    }

    /// Each thread that has used whole intervals since the last poll: its name, its frame and how many.
    pub fn poll(&mut self, interval: Duration) -> Vec<(String, &'static str, u64)> {
        let interval = interval.as_nanos() as u64;
        let mut used = Vec::new();
        let mut advance = |os_id, counted: &mut u64, nanos: u64, frame: Option<&'static str>| {
            let count = nanos.saturating_sub(*counted) / interval;
            *counted += count * interval;
            if let Some(name) = (count > 0).then(|| os_threads::name(os_id)).flatten() {
                used.push((name.clone(), frame.unwrap_or_else(|| frame_for(&name)), count));
            }
        };
        let all: Vec<i32> = os_threads::all().collect();
        let (java, pauses, before) = (threads::os_ids(), pauses::cpu(), std::mem::take(&mut self.by_os_id));
        advance(pauses.os_id, &mut self.in_pauses, pauses.nanos, Some(GC));
        for os_id in all.into_iter().filter(|os_id| !java.contains(os_id)) {
            let counted = self.by_os_id.entry(os_id).or_insert(before.get(&os_id).copied().unwrap_or(0));
            advance(os_id, counted, outside_pauses(os_id, pauses).unwrap_or(0), None);
        }
        used
    }
}

fn frame_for(thread_name: &str) -> &'static str {
    let kind = KINDS.iter().find(|(_, starts)| starts.iter().any(|start| thread_name.starts_with(start)));
    kind.map_or(NATIVE, |&(frame, _)| frame)
}
