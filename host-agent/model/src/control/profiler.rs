//! `profiler`

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::calls::parse_seconds;
use crate::record::RecordKind;

const MAX_READ_ONLY_PATTERN_BYTES: usize = 256;

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Profiler {
    /// Without one, it samples for the duration and gives the profile
    pub action: Option<Action>,
    /// How long to sample, such as 10 or 5m. Ctrl-C ends it early [default: 30; with `start`, 1d]
    #[arg(short, long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub duration: Option<Duration>,
    /// What to sample
    #[arg(short, short_alias = 'e', long, alias = "event", value_enum, default_value_t = Kind::Cpu)]
    pub kind: Kind,
    /// As in the kind's option [default: 10ms for cpu and wall, 512kb for alloc, 1ms for lock]
    #[arg(short, long)]
    pub interval: Option<String>,
    #[command(flatten)]
    pub view: View,
    /// Write to this file, not to stdout
    #[arg(short, short_alias = 'f', long, alias = "file", value_name = "FILE", value_parser = parse_file)]
    #[serde(skip)]
    pub output: Option<PathBuf>,
    /// By default, what the file's name says: .html, .pprof, or else folded
    #[arg(long, value_enum, requires = "output")]
    #[serde(skip)]
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// Sample on in the JVM, and return
    Start,
    /// End that, and give the profile
    Stop,
    /// Say whether it is sampling
    Status,
}

/// Which stacks a profile keeps, and how it groups them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Args, Serialize, Deserialize)]
pub struct View {
    /// Put each thread's name under its stacks, as their outermost frame
    #[arg(short = 't', long)]
    pub threads: bool,
    /// Only stacks with a frame that matches, such as 'com.acme.*'. It may repeat
    #[arg(short = 'I', long, value_name = "FRAME")]
    pub include: Vec<String>,
    /// No stacks with a frame that matches, such as '*Unsafe.park'. It may repeat
    #[arg(short = 'X', long, value_name = "FRAME")]
    pub exclude: Vec<String>,
}

impl Profiler {
    /// A short interval or a flood of patterns slows the application, a lock profile weaves the JDK's locks,
    /// and there is one started profile for all users.
    pub fn is_read_only(&self) -> bool {
        let patterns = self.view.include.iter().chain(&self.view.exclude);
        let has_few_patterns =
            patterns.map(|pattern| pattern.len() + 1).sum::<usize>() <= MAX_READ_ONLY_PATTERN_BYTES;
        let is_light = self.interval.is_none() && self.kind != Kind::Lock && has_few_patterns;
        is_light && matches!(self.action, None | Some(Action::Status))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Wall,
    Cpu,
    Alloc,
    Lock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "collapsed")]
    Folded,
    Pprof,
    #[value(alias = "flamegraph")]
    Html,
}

impl Kind {
    pub fn record_kind(self) -> RecordKind {
        match self {
            Self::Wall => RecordKind::Stacktrace,
            Self::Cpu => RecordKind::CpuSample,
            Self::Alloc => RecordKind::AllocationSample,
            Self::Lock => RecordKind::LockSample,
        }
    }

    /// The option that turns it on, and a value that suits most JVMs.
    pub fn option(self) -> (&'static str, &'static str) {
        match self {
            Self::Wall => ("sampleInterval", "10"),
            Self::Cpu => ("cpuInterval", "10"),
            Self::Alloc => ("allocInterval", "512kb"),
            Self::Lock => ("lockThreshold", "1ms"),
        }
    }
}

/// Some of a profile's samples.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Samples {
    pub kind: Kind,
    /// Records as reporters get them: one JSON object a line.
    pub lines: String,
}

/// In Arthas, `-o` names the format.
fn parse_file(text: &str) -> Result<PathBuf, String> {
    match Format::from_str(text, false) {
        Ok(_) => {
            Err(format!("-o names the file; write --format {text}, or ./{text} for a file of that name"))
        }
        Err(_) => Ok(text.into()),
    }
}
