//! `dashboard`, `memory`, `sysenv`, `vmoption` and `heapdump`

use clap::Args;
use serde::{Deserialize, Serialize};

use super::threads::Threads;

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Dashboard {
    /// Milliseconds between two views
    #[arg(short = 'i', value_name = "MS", default_value_t = 5000, value_parser = clap::value_parser!(u64).range(50..=3_600_000))]
    pub interval: u64,
    /// End after this many views
    #[arg(short = 'n', value_name = "N")]
    pub views: Option<u64>,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Sysenv {
    /// The variable; without it, all are shown
    pub name: Option<String>,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Vmoption {
    /// The flag, such as HeapDumpOnOutOfMemoryError
    pub name: Option<String>,
    /// Its new value
    #[arg(allow_negative_numbers = true)]
    pub value: Option<String>,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Heapdump {
    /// A new file ending in .hprof; by default one in the JVM's /tmp
    #[arg(value_parser = |typed: &str| std::path::absolute(typed))]
    pub file: Option<std::path::PathBuf>,
    /// Collect garbage first, and dump only what is reachable
    #[arg(long, short)]
    pub live: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub threads: Threads,
    pub memory: Memory,
    pub runtime: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    pub pools: Vec<Pool>,
    pub collectors: Vec<Collector>,
}

/// In bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    pub name: String,
    /// `heap`, `nonheap` or `buffers`. The first two also have a pool of that name, which is their total.
    pub area: String,
    pub used: i64,
    pub committed: i64,
    pub max: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Collector {
    pub name: String,
    pub count: i64,
    pub millis: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Flag {
    pub name: String,
    pub value: String,
    pub origin: String,
    pub writeable: bool,
}
