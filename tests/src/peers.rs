//! Other profilers: neighbours in the tests, and yardsticks in the benchmarks.

use std::env::consts::ARCH;
use std::path::PathBuf;

use crate::tools;

/// async-profiler's agent library.
pub fn async_profiler() -> PathBuf {
    let platform = if ARCH == "aarch64" { "linux-arm64" } else { "linux-x64" };
    tools::install("async-profiler").join(platform).join("libasyncProfiler.so")
}
