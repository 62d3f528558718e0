//! `sandweft fold`: stack samples in the folded form that flame graph tools read.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use indexmap::IndexMap;
use sandweft_model::problem::Printable;
use sandweft_model::record::RecordKind;

use crate::records::types::Stacktrace;
use crate::records::{self, Outcome};
use crate::terminal::say;

const THREAD_STATES: [&str; 6] = ["NEW", "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "TERMINATED"];

/// Print stack samples as folded stacks, for flame graph tools
#[derive(clap::Args)]
pub struct Args {
    /// Output folders, record files or console logs, gzipped or not; `-` is stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Keep only the samples of threads in these states
    #[arg(long, value_parser = THREAD_STATES, ignore_case = true, value_delimiter = ',')]
    state: Vec<String>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut counts = IndexMap::<Box<str>, u64, foldhash::fast::RandomState>::default();
        let mut folded = String::new();
        let mut records_read = 0_u64;
        let outcome = records::read(&records::find(&self.paths)?, &[RecordKind::Stacktrace], |record| {
            let sample: Stacktrace = record.parse()?;
            records_read += 1;
            if sample.stacktrace.is_empty() || !self.wants(&sample.thread_state) {
                return Ok(());
            }
            fold(&sample, &mut folded);
            match counts.get_mut(folded.as_str()) {
                Some(count) => *count = count.saturating_add(sample.count),
                None => drop(counts.insert(folded.as_str().into(), sample.count)),
            }
            Ok(())
        })?;
        outcome.warning().into_iter().for_each(say);
        if records_read == 0 {
            bail!(self.why_no_samples(&outcome));
        }
        if counts.is_empty() {
            say(format_args!(
                "no sample has Java frames{}",
                if self.state.is_empty() { "" } else { " in that state" }
            ));
        }
        let mut out = BufWriter::new(io::stdout().lock());
        counts.iter().try_for_each(|(stack, count)| writeln!(out, "{stack} {count}"))?;
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    fn wants(&self, state: &str) -> bool {
        self.state.is_empty() || self.state.iter().any(|wanted| wanted.eq_ignore_ascii_case(state))
    }

    fn why_no_samples(&self, outcome: &Outcome) -> String {
        let paths: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        let kinds: Vec<_> = outcome.kinds.iter().map(|kind| kind.name()).collect();
        let found = if outcome.skipped > 0 {
            return format!(
                "no stack samples in {}; each line must be one whole JSON record",
                paths.join(", ")
            );
        } else if kinds.is_empty() {
            ", nor any other JSON records, one a line".into()
        } else if outcome.kinds.contains(&RecordKind::Stacktrace) {
            String::new()
        } else {
            format!(", only {} records", kinds.join(", "))
        };
        format!(
            "no stack samples in {}{found}; fold reads Stacktrace.json, which the agent writes when \
             sampleInterval is set, as in sampleInterval=10",
            paths.join(", "),
        )
    }
}

/// The frames, outermost first, joined by `;`.
fn fold(sample: &Stacktrace, folded: &mut String) {
    folded.clear();
    for frame in sample.stacktrace.iter().rev() {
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
