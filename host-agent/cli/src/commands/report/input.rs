//! Where a report's records come from, and which of them count.

use std::collections::BTreeSet;

use anyhow::bail;
use foldhash::HashSet;
use sandweft_model::record::RecordKind;
use sandweft_report::records::Text;
use sandweft_report::{Recording, Run};
use serde::Deserialize;

use super::progress::Progress;
use crate::records::{self, Record, Source, Topics};
use crate::terminal::say;

const MOST_APPS_NAMED: usize = 10;

pub enum Input {
    Files(Vec<Source>),
    Kafka(Topics),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin<'a> {
    #[serde(borrow, default)]
    process_uuid: Text<'a>,
    #[serde(borrow)]
    app_id: Option<Text<'a>>,
}

impl Input {
    pub fn files(&self) -> &[Source] {
        match self {
            Self::Files(sources) => sources,
            Self::Kafka(_) => &[],
        }
    }

    pub fn read(&self, app: Option<&str>) -> anyhow::Result<Run> {
        let jvms = app.map(|app| self.jvms_of(app)).transpose()?;
        let mut recording = Recording::default();
        let warning = self.each(RecordKind::ALL, |record| match &jvms {
            Some(jvms) if !jvms.contains(&*record.parse::<Origin>()?.process_uuid) => Ok(()),
            _ => recording.add(record.kind, record.json),
        })?;
        warning.iter().for_each(say);
        if recording.is_empty() {
            bail!(
                "no records; a report reads what the file, console and kafka reporters write, one JSON record a line"
            );
        }
        let mut run = recording.finish();
        run.set_unreadable(warning);
        Ok(run)
    }

    /// A driver's first records have no `appId`, so they can be told only by their JVM.
    fn jvms_of(&self, app: &str) -> anyhow::Result<HashSet<String>> {
        if self.files().iter().any(|source| !source.path().is_file()) {
            bail!("--app reads its input twice, which a pipe cannot do; save it to a file first");
        }
        let (mut jvms, mut others) = (HashSet::default(), BTreeSet::new());
        self.each(&[RecordKind::CpuAndMemory], |record| {
            let origin: Origin = record.parse()?;
            match origin.app_id.as_deref() {
                Some(id) if id == app => drop(jvms.insert(origin.process_uuid.to_string())),
                Some(id) => drop(others.insert(id.to_owned())),
                None => {}
            }
            if others.len() > MOST_APPS_NAMED {
                others.pop_first();
            }
            Ok(())
        })?;
        if jvms.is_empty() && others.is_empty() {
            bail!("no CpuAndMemory record has an appId, so leave out --app");
        } else if jvms.is_empty() {
            bail!("no application is called {app}; there are {}", Vec::from_iter(others).join(", "));
        }
        Ok(jvms)
    }

    /// Gives what to tell the user, if anything was skipped.
    fn each(
        &self,
        wanted: &[RecordKind],
        mut visit: impl FnMut(Record) -> serde_json::Result<()>,
    ) -> anyhow::Result<Option<String>> {
        let mut progress = Progress::start();
        let visit = |record: Record| {
            progress.add(record.json.len());
            visit(record)
        };
        match self {
            Self::Files(sources) => Ok(records::read(sources, wanted, visit)?.warning()),
            Self::Kafka(topics) => Ok(topics.read(wanted, visit)?.warning()),
        }
    }
}
