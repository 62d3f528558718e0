//! Spark's stages and tasks, which executors write into the names of their threads.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use crate::jvm::Jvm;
use crate::names::heaviest;
use crate::stacks::ProfileKind;

const MOST_TASKS: usize = 400_000;
const MOST_STAGES: usize = 2000;
/// The default of `spark.speculation.multiplier`.
const STRAGGLER_RATIO: f64 = 1.5;
const STRAGGLER_LEAD_MILLIS: f64 = 1000.0;
const STRAGGLER_LEAD_TICKS: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TaskName {
    pub stage: u32,
    index: u32,
    id: u64,
}

impl TaskName {
    pub const THREAD: &str = "Executor task launch worker";

    /// `Executor task launch worker for task 3.0 in stage 1.0 (TID 7)`, from Spark 3.1 on.
    pub fn of_thread(name: &str) -> Option<Self> {
        let rest = name.strip_prefix(Self::THREAD)?.strip_prefix(" for task ")?.strip_suffix(')')?;
        let (task, rest) = rest.split_once(" in stage ")?;
        let (stage, id) = rest.split_once(" (TID ")?;
        let without_attempt = |text: &str| text.split_once('.')?.0.parse().ok();
        Some(Self { stage: without_attempt(stage)?, index: without_attempt(task)?, id: id.parse().ok()? })
    }
}

/// Times are milliseconds.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Usage {
    pub cpu: f64,
    pub wall: f64,
    pub ticks: f64,
    pub allocated: f64,
}

impl Usage {
    fn add(&mut self, other: Self) {
        self.cpu += other.cpu;
        self.wall += other.wall;
        self.ticks += other.ticks;
        self.allocated += other.allocated;
    }
}

#[derive(Default)]
pub struct Tasks(HashMap<(u32, TaskName), Usage>);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stage {
    pub app_id: Option<String>,
    pub number: u32,
    /// Those that were sampled at least once.
    pub tasks: usize,
    #[serde(flatten)]
    pub usage: Usage,
    pub slowest: Task,
    /// What three quarters of the other tasks did not exceed.
    pub typical: Option<f64>,
    /// Whether lengths are jvm-profiler's samples rather than milliseconds.
    pub in_ticks: bool,
    pub has_straggler: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Task {
    pub jvm: u32,
    pub index: u32,
    pub length: f64,
    pub usage: Usage,
}

impl Tasks {
    /// False if there was no room for the task.
    pub fn add(&mut self, jvm: u32, task: TaskName, kind: ProfileKind, weight: f64) -> bool {
        if self.0.len() >= MOST_TASKS && !self.0.contains_key(&(jvm, task)) {
            return false;
        }
        let usage = self.0.entry((jvm, task)).or_default();
        match kind {
            ProfileKind::Cpu => usage.cpu += weight / 1e6,
            ProfileKind::Wall => usage.wall += weight / 1e6,
            ProfileKind::Ticks => usage.ticks += weight,
            ProfileKind::Allocation => usage.allocated += weight,
            ProfileKind::Lock => {}
        }
        true
    }

    /// The busiest stages, in order. `positions` has each JVM's place in `jvms`.
    pub fn finish(self, jvms: &[Jvm], positions: &[u32]) -> Vec<Stage> {
        let mut stages = BTreeMap::<_, Vec<Task>>::new();
        for ((jvm, name), usage) in self.0 {
            let jvm = positions[jvm as usize];
            let task = Task { jvm, index: name.index, length: 0.0, usage };
            stages.entry((&jvms[jvm as usize].identity.app_id, name.stage)).or_default().push(task);
        }
        let stages = stages.into_iter().map(|((app_id, number), tasks)| stage(app_id.clone(), number, tasks));
        let mut stages =
            heaviest(stages, MOST_STAGES, |stage| stage.usage.cpu + stage.usage.wall + stage.usage.ticks);
        stages.sort_by(|a, b| (&a.app_id, a.number).cmp(&(&b.app_id, b.number)));
        stages
    }
}

fn stage(app_id: Option<String>, number: u32, mut tasks: Vec<Task>) -> Stage {
    let mut usage = Usage::default();
    tasks.iter().for_each(|task| usage.add(task.usage));
    let in_ticks = usage.ticks > 0.0;
    for task in &mut tasks {
        task.length = if in_ticks { task.usage.ticks } else { task.usage.wall.max(task.usage.cpu) };
    }
    tasks.sort_by(|a, b| a.length.total_cmp(&b.length).then((a.index, a.jvm).cmp(&(b.index, b.jvm))));
    let (slowest, others) = tasks.split_last().expect("a stage is known only by its tasks");
    // Not the median: each executor's first task is slow, as it loads classes.
    let typical = (others.len() * 3).div_ceil(4).checked_sub(1).map(|rank| others[rank].length);
    let lead = if in_ticks { STRAGGLER_LEAD_TICKS } else { STRAGGLER_LEAD_MILLIS };
    let has_straggler =
        typical.is_some_and(|typical| slowest.length >= (typical * STRAGGLER_RATIO).max(typical + lead));
    Stage { app_id, number, tasks: tasks.len(), usage, slowest: *slowest, typical, in_ticks, has_straggler }
}
