//! Adds up the records of one run.

mod frames;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use sandweft_model::record::RecordKind;
use sandweft_report::Recording;

use self::frames::HotFrames;
use crate::records::types::{AgentStatus, CpuAndMemory, MethodMetric, ProbeHotSpot};
use crate::records::{self, Record};

#[derive(Default)]
pub struct Summary {
    methods: HashMap<String, Method>,
    /// By probe, type and payload.
    payloads: HashMap<String, Method>,
    wall_frames: HotFrames,
    cpu_frames: HotFrames,
    /// By `processUuid`: a script may start several.
    jvms: BTreeMap<String, Jvm>,
    records_read: u64,
}

/// Times are milliseconds.
#[derive(Default)]
struct Method {
    calls: f64,
    errors: f64,
    total: f64,
    longest: f64,
}

#[derive(Default)]
struct Jvm {
    latest: Option<CpuAndMemory>,
    most_heap_used: f64,
    status: Option<AgentStatus>,
}

impl Summary {
    /// The same reading feeds the report.
    pub fn read(folder: &Path, run_id: &str) -> anyhow::Result<(Self, Recording)> {
        let (mut summary, mut recording) = (Self::default(), Recording::default());
        let of_this_run = memchr::memmem::Finder::new(run_id);
        let outcome = records::read(&records::written_to(folder)?, RecordKind::ALL, |record| {
            if of_this_run.find(record.json.as_bytes()).is_none() {
                return Ok(());
            }
            summary.records_read += 1;
            recording.add(record.kind, record.json)?;
            summary.add(&record)
        })?;
        outcome.warning().into_iter().for_each(crate::terminal::say);
        let rolled_away =
            summary.has_rolled_away().then(|| "found that rolling has removed the oldest records".into());
        recording.set_unreadable(rolled_away.or(outcome.warning()));
        Ok((summary, recording))
    }

    /// Whether the folder holds fewer of this run's records than were written to it.
    fn has_rolled_away(&self) -> bool {
        let plugins = self.jvms.values().flat_map(|jvm| &jvm.status).flat_map(|status| &status.plugins);
        let written = plugins.filter(|plugin| plugin.name == "file").map(|plugin| plugin.delivered);
        self.records_read < written.sum()
    }

    /// Rolled files are read in no set order, so "latest" goes by each record's own time.
    fn add(&mut self, record: &Record) -> serde_json::Result<()> {
        match record.kind {
            RecordKind::MethodDuration => self.add_duration(&record.parse()?),
            RecordKind::ProbeHotSpot => self.add_hot_spot(&record.parse()?),
            RecordKind::Stacktrace => self.wall_frames.add_if_running(&record.parse()?),
            RecordKind::CpuSample => self.cpu_frames.add(&record.parse()?),
            RecordKind::CpuAndMemory => {
                let reading: CpuAndMemory = record.parse()?;
                let jvm = self.jvms.entry(reading.process_uuid.clone()).or_default();
                jvm.most_heap_used = jvm.most_heap_used.max(reading.heap_memory_total_used.unwrap_or(0.0));
                if jvm.latest.as_ref().is_none_or(|latest| latest.epoch_millis <= reading.epoch_millis) {
                    jvm.latest = Some(reading);
                }
            }
            RecordKind::AgentStatus => {
                let status: AgentStatus = record.parse()?;
                let order = |status: &AgentStatus| (status.is_final, status.epoch_millis);
                let jvm = self.jvms.entry(status.process_uuid.clone()).or_default();
                if jvm.status.as_ref().is_none_or(|latest| order(latest) <= order(&status)) {
                    jvm.status = Some(status);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_hot_spot(&mut self, spot: &ProbeHotSpot) {
        let source = format!("{} {}", &*spot.probe, &*spot.kind);
        let payload = self.payloads.entry(format!("{}: {}", source.trim_end(), &*spot.payload)).or_default();
        payload.calls += spot.count;
        payload.errors += spot.errors;
        payload.total += spot.total_millis;
        payload.longest = payload.longest.max(spot.max_millis);
    }

    fn add_duration(&mut self, metric: &MethodMetric) {
        let method =
            self.methods.entry(format!("{}.{}", &*metric.class_name, &*metric.method_name)).or_default();
        match &*metric.metric_name {
            "duration.count" => method.calls += metric.metric_value,
            "duration.errors" => method.errors += metric.metric_value,
            "duration.sum" => method.total += metric.metric_value,
            "duration.max" => method.longest = method.longest.max(metric.metric_value),
            _ => {}
        }
    }
}
