//! `sandweft fold`: stack samples in the folded form that flame graph tools read, or for pprof.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::ValueEnum;
use sandweft_model::control::profiler::{Format, Kind};

use crate::export::{Export, format_of};
use crate::records::types::Stacktrace;
use crate::records::{self, Outcome};
use crate::terminal::say;

const THREAD_STATES: [&str; 6] = ["NEW", "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "TERMINATED"];

/// Print stack samples as folded stacks for flame graph tools, or for pprof
#[derive(clap::Args)]
pub struct Args {
    /// Output folders, record files or console logs, gzipped or not; `-` is stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Keep only the samples of threads in these states
    #[arg(long, value_parser = THREAD_STATES, ignore_case = true, value_delimiter = ',')]
    state: Vec<String>,

    /// Which profile. Allocations are counted in bytes, and waits for locks in nanoseconds
    #[arg(short, long, value_enum, default_value_t = Kind::Wall)]
    kind: Kind,

    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// folded or pprof; by default pprof if the file's name ends in .pprof or .pb.gz
    #[arg(long, value_enum, hide_possible_values = true)]
    format: Option<Format>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut export = match self.format.unwrap_or_else(|| format_of(self.output.as_deref())) {
            Format::Folded => Export::folded(self.kind),
            Format::Pprof if self.output.is_none() && io::stdout().is_terminal() => {
                bail!("pprof is binary; write it to a file with -o")
            }
            Format::Pprof => Export::pprof(self.kind),
            Format::Html => bail!("fold writes folded stacks and pprof; `sandweft report` writes HTML"),
        };
        if !self.state.is_empty() && self.kind != Kind::Wall {
            bail!("only wall-clock samples have a thread state; leave out --state");
        }
        let mut records_read = 0_u64;
        let outcome = records::read(&records::find(&self.paths)?, &[self.kind.record_kind()], |record| {
            let sample: Stacktrace = record.parse()?;
            records_read += 1;
            if self.wants(&sample.thread_state) {
                export.add(&sample);
            }
            Ok(())
        })?;
        outcome.warning().into_iter().for_each(say);
        if records_read == 0 {
            bail!(self.why_no_samples(&outcome));
        }
        if export.is_empty() {
            say(format_args!(
                "no sample has Java frames{}",
                if self.state.is_empty() { "" } else { " in that state" }
            ));
        }
        match &self.output {
            Some(path) => (File::create(path).and_then(|file| export.write(file)))
                .with_context(|| format!("cannot write {}", path.display()))?,
            None => export.write(io::stdout().lock())?,
        }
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
        } else if outcome.kinds.contains(&self.kind.record_kind()) {
            String::new()
        } else {
            format!(", only {} records", kinds.join(", "))
        };
        let (option, value) = self.kind.option();
        let other = Kind::value_variants()
            .iter()
            .find(|kind| **kind != self.kind && outcome.kinds.contains(&kind.record_kind()));
        let hint = other
            .and_then(Kind::to_possible_value)
            .map(|kind| format!("; or try --kind {}", kind.get_name()));
        format!(
            "no stack samples in {}{found}; fold reads {}.json, which the agent writes when \
             {option} is set, as in {option}={value}{}",
            paths.join(", "),
            self.kind.record_kind().name(),
            hint.unwrap_or_default(),
        )
    }
}
