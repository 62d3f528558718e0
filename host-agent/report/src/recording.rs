//! Adds records up as they are read.

use std::collections::{BTreeMap, BTreeSet};

use sandweft_model::record::RecordKind;
use serde_json::{Result, from_str};

use crate::frames;
use crate::jvm::Readings;
use crate::methods::Methods;
use crate::names::Names;
use crate::probes::Probing;
use crate::records::*;
use crate::spark::{TaskName, Tasks};
use crate::stacks::{ProfileKind, Stack, Stacks};

const MOST_JVMS: usize = 10_000;
const MOST_SKIPPED_METHODS: usize = 200;

/// Records may come in any order, and from any number of JVMs.
#[derive(Default)]
pub struct Recording {
    /// By `processUuid`.
    pub(crate) jvms: Names<Readings>,
    pub(crate) profiles: BTreeMap<ProfileKind, Stacks>,
    pub(crate) tasks: Tasks,
    pub(crate) methods: Methods,
    pub(crate) probing: Probing,
    pub(crate) skipped_methods: BTreeSet<String>,
    pub(crate) counts: BTreeMap<RecordKind, u64>,
    /// Records that a table had no room for.
    pub(crate) left_out: BTreeMap<RecordKind, u64>,
}

impl Recording {
    /// A record that cannot be parsed changes nothing.
    pub fn add(&mut self, kind: RecordKind, json: &str) -> Result<()> {
        if !self.take(kind, json)? {
            *self.left_out.entry(kind).or_default() += 1;
        }
        *self.counts.entry(kind).or_default() += 1;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// The most points that each series may keep: a fleet's share of them is smaller.
    pub(crate) fn points(&self) -> usize {
        (20_000 / self.jvms.len().max(1)).clamp(8, 480)
    }

    /// Whether there was room for it.
    fn take(&mut self, kind: RecordKind, json: &str) -> Result<bool> {
        let points = self.points();
        // Parses the record and finds its JVM, or returns.
        macro_rules! read {
            ($type:ty, $time:ident) => {{
                let record: $type = from_str(json)?;
                let Some(jvm) = self.jvm(&record.process_uuid, json)? else { return Ok(false) };
                self.jvms.value(jvm).saw(record.$time);
                (record, jvm)
            }};
        }
        match kind {
            RecordKind::Stacktrace
            | RecordKind::CpuSample
            | RecordKind::AllocationSample
            | RecordKind::LockSample => {
                let (sample, jvm) = read!(Stacktrace, end_epoch);
                self.jvms.value(jvm).saw(sample.start_epoch);
                return Ok(self.add_sample(kind, jvm, &sample));
            }
            RecordKind::MethodDuration => {
                let (metric, _) = read!(MethodMetric, epoch_millis);
                return Ok(self.methods.add_duration(&metric));
            }
            RecordKind::MethodArgument => {
                let (metric, _) = read!(MethodMetric, epoch_millis);
                return Ok(self.methods.add_argument(&metric));
            }
            RecordKind::ProcessInfo => {
                let (info, jvm) = read!(ProcessInfo, epoch_millis);
                self.jvms.value(jvm).add_process(&info);
            }
            RecordKind::CpuAndMemory => {
                let (reading, jvm) = read!(CpuAndMemory, epoch_millis);
                self.jvms.value(jvm).add_usage(reading, points);
            }
            RecordKind::GcPause => {
                let (pause, jvm) = read!(GcPause, end_epoch);
                self.jvms.value(jvm).add_pause(&pause, points);
            }
            RecordKind::IO => {
                let (reading, jvm) = read!(Io, epoch_millis);
                self.jvms.value(jvm).add_io(&reading, points);
            }
            RecordKind::ThreadInfo => {
                let (reading, jvm) = read!(ThreadInfo, epoch_millis);
                self.jvms.value(jvm).add_threads(&reading, points);
            }
            RecordKind::AgentStatus => {
                let (mut status, jvm) = read!(AgentStatus, epoch_millis);
                let room = MOST_SKIPPED_METHODS - self.skipped_methods.len();
                self.skipped_methods.extend(status.skipped.drain(..).take(room));
                self.jvms.value(jvm).add_status(status);
            }
            RecordKind::ProbeHotSpot => {
                let (spot, _) = read!(ProbeHotSpot, epoch_millis);
                return Ok(self.probing.hot_spots.add(&spot));
            }
            RecordKind::ProbeTelemetry => {
                let (reading, jvm) = read!(ProbeTelemetry, epoch_millis);
                return Ok(self.probing.telemetry.add(jvm, reading));
            }
            RecordKind::ControlObject => {
                let (object, jvm) = read!(ControlObject, epoch_millis);
                self.probing.objects.add(jvm, object);
            }
            RecordKind::ProbeEvent => {
                let (event, _) = read!(ProbeEvent, start_epoch);
                self.probing.add_event(event);
            }
        }
        Ok(true)
    }

    fn jvm(&mut self, uuid: &str, json: &str) -> Result<Option<u32>> {
        let known = self.jvms.find(uuid);
        if known.is_some() || self.jvms.len() >= MOST_JVMS {
            return Ok(known);
        }
        let identity = from_str(json)?;
        let index = self.jvms.index(uuid);
        self.jvms.value(index).identity = identity;
        Ok(Some(index))
    }

    fn add_sample(&mut self, kind: RecordKind, jvm: u32, sample: &Stacktrace) -> bool {
        let frames = &sample.stacktrace[..];
        let (kind, verb) = match kind {
            RecordKind::CpuSample => (ProfileKind::Cpu, ""),
            RecordKind::AllocationSample => (ProfileKind::Allocation, "new"),
            RecordKind::LockSample => (ProfileKind::Lock, "lock"),
            _ if frames.is_empty() => return true,
            _ if sample.weight.is_none() => (ProfileKind::Ticks, ""),
            _ => (ProfileKind::Wall, ""),
        };
        let is_wall = matches!(kind, ProfileKind::Wall | ProfileKind::Ticks);
        let weight = sample.weight.unwrap_or(sample.count) as f64;
        // A thread keeps its task's name until the next task.
        let task = TaskName::of_thread(&sample.thread_name).filter(|_| !frames::awaits_task(frames));
        let stage = task.map(|task| format!("Tasks of stage {}", task.stage));
        let is_at_work = task.is_some() || !sample.splits.is_empty();
        let thread = match &stage {
            Some(stage) => stage,
            None if sample.thread_name.starts_with(TaskName::THREAD) => TaskName::THREAD,
            None => &sample.thread_name,
        };
        self.profiles.entry(kind).or_default().add(&Stack {
            frames,
            leaf: sample.class_name.as_ref().map(|class| format!("{verb} {}", &**class)).as_deref(),
            jvm,
            thread,
            state: &sample.thread_state,
            split: &crate::split_name(&sample.splits),
            is_idle: is_wall && !is_at_work && frames::is_idle(frames, &sample.thread_state),
            count: sample.count,
            weight,
        });
        task.is_none_or(|task| self.tasks.add(jvm, task, kind, weight))
    }
}
