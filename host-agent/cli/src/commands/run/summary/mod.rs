//! Adds up the records of one run.

mod frames;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

use sandweft_model::record::RecordKind;
use sandweft_report::{Recording, Run};

use self::frames::HotFrames;
use crate::records::types::CpuAndMemory;
use crate::records::{self, Record};

/// What the summary shows beyond the report's [`Run`].
#[derive(Default)]
pub struct Summary {
    wall_frames: HotFrames,
    cpu_frames: HotFrames,
    /// By `processUuid`: a script may start several.
    jvms: BTreeMap<String, Jvm>,
    /// Whether the folder holds fewer of this run's records than were written to it.
    has_rolled_away: bool,
}

struct Jvm {
    latest: CpuAndMemory,
    most_heap_used: f64,
}

impl Summary {
    /// None if this run wrote no records.
    pub fn read(folder: &Path, run_id: &str) -> anyhow::Result<Option<(Self, Run)>> {
        let (mut summary, mut recording, mut records_read) = (Self::default(), Recording::default(), 0);
        let of_this_run = memchr::memmem::Finder::new(run_id);
        let outcome = records::read(&records::written_to(folder)?, RecordKind::ALL, |record| {
            if of_this_run.find(record.json.as_bytes()).is_none() {
                return Ok(());
            }
            records_read += 1;
            recording.add(record.kind, record.json)?;
            summary.add(&record)
        })?;
        outcome.warning().into_iter().for_each(crate::terminal::say);
        if recording.is_empty() {
            return Ok(None);
        }
        let mut run = recording.finish();
        let plugins = run.statuses().flat_map(|status| &status.plugins);
        let written: u64 =
            plugins.filter(|plugin| plugin.name == "file").map(|plugin| plugin.delivered).sum();
        summary.has_rolled_away = records_read < written;
        let rolled_away =
            summary.has_rolled_away.then(|| "found that rolling has removed the oldest records".into());
        run.set_unreadable(rolled_away.or(outcome.warning()));
        Ok(Some((summary, run)))
    }

    fn add(&mut self, record: &Record) -> serde_json::Result<()> {
        match record.kind {
            RecordKind::Stacktrace => self.wall_frames.add_if_running(&record.parse()?),
            RecordKind::CpuSample => self.cpu_frames.add(&record.parse()?),
            RecordKind::CpuAndMemory => self.add_usage(record.parse()?),
            _ => {}
        }
        Ok(())
    }

    /// Rolled files are read in no set order, so "latest" goes by each record's own time.
    fn add_usage(&mut self, reading: CpuAndMemory) {
        let (uuid, used) = (reading.process_uuid.clone(), reading.heap_memory_total_used.unwrap_or(0.0));
        let earlier = self.jvms.remove(&uuid);
        let most_heap_used = earlier.as_ref().map_or(used, |jvm| jvm.most_heap_used.max(used));
        let newer = earlier.map(|jvm| jvm.latest).filter(|latest| latest.epoch_millis > reading.epoch_millis);
        self.jvms.insert(uuid, Jvm { latest: newer.unwrap_or(reading), most_heap_used });
    }
}
