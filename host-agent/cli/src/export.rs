//! Adds samples up, and writes them as folded stacks or for pprof.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::IndexMap;
use sandweft_model::control::profiler::{Format, Kind};
use sandweft_model::problem::Printable;

use crate::records::types::Stacktrace;

pub struct Export {
    kind: Kind,
    totals: Totals,
    is_empty: bool,
}

enum Totals {
    Folded { amounts: IndexMap<Box<str>, u64, foldhash::fast::RandomState>, scratch: String },
    Pprof(pprof::Profile),
}

/// The format that a file's name asks for.
pub fn format_of(file: Option<&Path>) -> Format {
    let name = file.and_then(Path::file_name).unwrap_or_default().to_string_lossy().to_lowercase();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if ends_with(&[".pprof", ".pprof.gz", ".pb", ".pb.gz", ".prof"]) {
        Format::Pprof
    } else if ends_with(&[".html", ".htm"]) {
        Format::Html
    } else {
        Format::Folded
    }
}

impl Export {
    pub fn folded(kind: Kind) -> Self {
        Self {
            kind,
            totals: Totals::Folded { amounts: IndexMap::default(), scratch: String::new() },
            is_empty: true,
        }
    }

    pub fn pprof(kind: Kind) -> Self {
        let pprof_kind =
            pprof::Kind::of_record_type(kind.record_kind().name()).expect("it is a type of samples");
        Self { kind, totals: Totals::Pprof(pprof::Profile::new(pprof_kind)), is_empty: true }
    }

    /// The class of an allocation or a lock becomes its innermost frame.
    pub fn add(&mut self, sample: &Stacktrace) {
        if sample.stacktrace.is_empty() && sample.class_name.is_none() {
            return;
        }
        self.is_empty = false;
        let weight = sample.weight.unwrap_or(0);
        let frames = sample.class_name.iter().chain(&sample.stacktrace).map(|frame| &**frame);
        match &mut self.totals {
            Totals::Folded { amounts, scratch } => {
                let amount = if matches!(self.kind, Kind::Wall | Kind::Cpu) { sample.count } else { weight };
                fold(frames, scratch);
                match amounts.get_mut(scratch.as_str()) {
                    Some(total) => *total = total.saturating_add(amount),
                    None => drop(amounts.insert(scratch.as_str().into(), amount)),
                }
            }
            Totals::Pprof(profile) => {
                let split = sample.splits.iter().map(|split| &**split).collect::<Vec<_>>().join(" > ");
                let labels = [
                    ("thread", &*sample.thread_name),
                    ("thread_state", &*sample.thread_state),
                    ("split", &split),
                ];
                profile.cover(sample.start_epoch, sample.end_epoch);
                profile.add(frames, &labels, sample.count, weight);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    pub fn write(self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        match self.totals {
            Totals::Folded { amounts, .. } => {
                amounts.iter().try_for_each(|(stack, amount)| writeln!(out, "{stack} {amount}"))?
            }
            Totals::Pprof(profile) => {
                let mut gzip = GzEncoder::new(&mut out, Compression::fast());
                gzip.write_all(&profile.encode())?;
                gzip.finish()?;
            }
        }
        out.flush()
    }
}

/// The frames, outermost first, joined by `;`.
fn fold<'a>(frames: impl DoubleEndedIterator<Item = &'a str>, folded: &mut String) {
    folded.clear();
    for frame in frames.rev() {
        // Without short-circuiting, the compiler can check many bytes at once.
        if frame.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte) & (byte != b';')) {
            folded.push_str(frame);
        } else {
            folded.push_str(&Printable(frame).to_string().replace(';', ":"));
        }
        folded.push(';');
    }
    folded.pop();
}
