//! Reads records back, ours or jvm-profiler's: from the file reporter's folders, console logs and gzip.
//!
//! Reading streams, so memory does not grow with the input, and only the wanted types are parsed.

mod kafka;
mod lines;
mod sources;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::LazyLock;

use anyhow::Context;
use memchr::memmem::Finder;
use sandweft_model::record::RecordKind;
pub use sandweft_report::records as types;
use serde::Deserialize;

pub use self::kafka::Topics;
use self::lines::{Line, Lines};
pub use self::sources::{Source, find, written_to};
use crate::terminal::count_of;

/// One record, not yet parsed.
pub struct Record<'a> {
    pub kind: RecordKind,
    pub json: &'a str,
}

impl<'a> Record<'a> {
    /// `T` names only the fields that it needs, and may borrow them.
    pub fn parse<T: Deserialize<'a>>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.json)
    }
}

/// What reading came across, besides the records that were used.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Every type in the input, wanted or not.
    pub kinds: BTreeSet<RecordKind>,
    /// Lines that should have been a record of a wanted type, and were not.
    pub skipped: u64,
    /// Where the first of them is, and what is wrong with it.
    first_skipped: Option<String>,
}

impl Outcome {
    /// What to tell the user, if lines were skipped.
    pub fn warning(&self) -> Option<String> {
        let first = self.first_skipped.as_ref()?;
        let which = if self.skipped == 1 { "" } else { "the first is " };
        Some(format!("skipped {}: {which}{first}", count_of(self.skipped, "line")))
    }

    fn skip(&mut self, source: &impl Display, line: u64, reason: impl FnOnce() -> String) {
        self.skipped += 1;
        self.first_skipped.get_or_insert_with(|| format!("{source}:{line}, {}", reason()));
    }
}

/// Gives `visit` each record of the `wanted` types. A line that it fails to parse is skipped and counted.
pub fn read(
    sources: &[Source],
    wanted: &[RecordKind],
    mut visit: impl FnMut(Record) -> serde_json::Result<()>,
) -> anyhow::Result<Outcome> {
    let mut outcome = Outcome::default();
    for source in sources {
        if let Some(kind) = source.kind.filter(|kind| !wanted.contains(kind)) {
            outcome.kinds.insert(kind);
            continue;
        }
        let mut lines =
            source.open().and_then(Lines::new).with_context(|| format!("cannot read {source}"))?;
        // Once a file of unknown name has shown a bare record, its damaged lines count too.
        let mut file_kind = source.kind;
        while let Some((number, line)) = lines.next().with_context(|| format!("cannot read {source}"))? {
            let text = match line {
                Line::Text(text) => text,
                Line::Lost(reason) => {
                    outcome.skip(source, number, || reason);
                    continue;
                }
            };
            let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let record = match source.kind {
                _ if text.is_empty() => continue,
                Some(kind) if text.starts_with('{') => Some(Record { kind, json: text }),
                _ => console_record(text).or_else(|| {
                    let kind = kind_by_fields(text)?;
                    file_kind = Some(kind);
                    Some(Record { kind, json: text })
                }),
            };
            let expected = file_kind.filter(|_| source.kind.is_some() || text.starts_with('{'));
            let Some(record) = record.or(expected.map(|kind| Record { kind, json: text })) else { continue };
            let kind = record.kind;
            outcome.kinds.insert(kind);
            if wanted.contains(&kind)
                && let Err(error) = visit(record)
            {
                outcome.skip(source, number, || why_not_a_record(kind, &error));
            }
        }
    }
    Ok(outcome)
}

fn why_not_a_record(kind: RecordKind, error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "which is cut short".into();
    }
    // The parser saw one line, so only its column says anything.
    format!("which is not a {} record ({})", kind.name(), error.to_string().replace(" line 1 ", " "))
}

/// `ConsoleOutputReporter - <type>: <JSON>`, after whatever a log collector has put before it.
pub fn console_record(line: &str) -> Option<Record<'_>> {
    const PREFIX: &str = "ConsoleOutputReporter - ";
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(PREFIX));
    let (name, json) = line[FINDER.find(line.as_bytes())? + PREFIX.len()..].split_once(": ")?;
    Some(Record { kind: RecordKind::from_name(name)?, json })
}

/// Records do not name their type, so in a renamed file or a dump of a topic their fields must tell it.
fn kind_by_fields(line: &str) -> Option<RecordKind> {
    // The quotes keep these from matching inside a string, where they would be escaped.
    const MARKS: &[(RecordKind, [&str; 2])] = &[
        (RecordKind::ProbeHotSpot, ["\"probe\"", "\"backTraces\""]),
        (RecordKind::ProbeEvent, ["\"probe\"", "\"durationMillis\""]),
        (RecordKind::ControlObject, ["\"probe\"", "\"objectName\""]),
        (RecordKind::ProbeTelemetry, ["\"telemetry\"", "\"stacked\""]),
        (RecordKind::CpuSample, ["\"sampleKind\":\"cpu\"", "\"stacktrace\""]),
        (RecordKind::AllocationSample, ["\"sampleKind\":\"alloc\"", "\"stacktrace\""]),
        (RecordKind::LockSample, ["\"sampleKind\":\"lock\"", "\"stacktrace\""]),
        (RecordKind::GcPause, ["\"durationNanos\"", "\"startEpoch\""]),
        (RecordKind::Stacktrace, ["\"stacktrace\"", "\"count\""]),
        (RecordKind::MethodArgument, ["\"metricName\"", "\"arg."]),
        (RecordKind::MethodDuration, ["\"metricName\"", "\"duration."]),
        (RecordKind::CpuAndMemory, ["\"heapMemoryTotalUsed\"", "\"gc\""]),
        (RecordKind::ThreadInfo, ["\"liveThreadCount\"", "\"peakThreadCount\""]),
        (RecordKind::IO, ["\"rchar\"", "\"stat\""]),
        (RecordKind::ProcessInfo, ["\"agentVersion\"", "\"cmdline\""]),
        (RecordKind::AgentStatus, ["\"agentCpuNanos\"", "\"final\""]),
    ];
    static FINDERS: LazyLock<Vec<(RecordKind, [Finder; 2])>> =
        LazyLock::new(|| MARKS.iter().map(|(kind, marks)| (*kind, marks.map(Finder::new))).collect());
    let has_all = |marks: &[Finder]| marks.iter().all(|mark| mark.find(line.as_bytes()).is_some());
    FINDERS.iter().find(|(_, marks)| line.starts_with('{') && has_all(marks)).map(|(kind, _)| *kind)
}
