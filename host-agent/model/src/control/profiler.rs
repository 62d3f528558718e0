//! `profiler`

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::config::values::positive_duration;
use crate::record::RecordKind;

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Profiler {
    /// How long to sample: seconds, or a number with ms, s, m or h. Ctrl-C ends it early
    #[arg(short, long, default_value = "30", value_parser = seconds)]
    pub duration: Duration,
    /// What to sample
    #[arg(short, short_alias = 'e', long, alias = "event", value_enum, default_value_t = Kind::Cpu)]
    pub kind: Kind,
    /// As in the kind's option [default: 10ms for cpu and wall, 512kb for alloc, 1ms for lock]
    #[arg(short, long)]
    pub interval: Option<String>,
    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "FILE")]
    #[serde(skip)]
    pub output: Option<PathBuf>,
    /// By default, what the file's name says: .html, .pprof, or else folded
    #[arg(long, value_enum, requires = "output")]
    #[serde(skip)]
    pub format: Option<Format>,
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
    Folded,
    Pprof,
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

fn seconds(text: &str) -> Result<Duration, String> {
    if text.contains(char::is_alphabetic) {
        positive_duration(text)
    } else {
        positive_duration(&format!("{text}s"))
    }
}
