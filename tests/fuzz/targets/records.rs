//! Record files and console logs, read into a report.
#![no_main]

#[path = "../../../host-agent/cli/src/records/mod.rs"]
mod records;

mod terminal {
    pub use sandweft_report::figures::count_of;
}

use sandweft_model::record::RecordKind;
use sandweft_report::{Recording, Report, Run};

fn read(bytes: &[u8]) -> Option<Run> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut recording = Recording::default();
    let sources = records::find(&[file.path().into()]).unwrap();
    let outcome = records::read(&sources, RecordKind::ALL, |record| recording.add(record.kind, record.json));
    outcome.ok()?.warning();
    (!recording.is_empty()).then(|| recording.finish())
}

sandweft_sdk::target!(|bytes| {
    let Some(run) = read(bytes) else { return };
    let baseline = bytes.len().is_multiple_of(4).then(|| read(&bytes[..bytes.len() / 2]));
    Report::new(run, baseline.flatten()).write(std::io::sink()).unwrap();
});
