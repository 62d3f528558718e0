//! Finds the agent.

use std::env;
use std::path::PathBuf;

use anyhow::Context;

const LIBRARY: &str = "libsandweft.so";
/// Empty without the feature `carry-library`.
static CARRIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libsandweft.so"));

/// The agent's library, as `make dist` or cargo lays it out around this program, or else the one inside it.
pub fn find() -> anyhow::Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program's own path")?;
    let bin = program.parent().context("this program is in no folder")?;
    let places = [bin.parent().unwrap_or(bin).join("lib").join(LIBRARY), bin.join(LIBRARY)];
    let [first, second] = places.each_ref().map(|place| place.display());
    let missing = format!("the agent is missing; put it at {first} or {second}");
    match places.into_iter().find(|place| place.is_file()) {
        None if !CARRIED.is_empty() => sandweft_client::unpack(CARRIED),
        found => found.context(missing),
    }
}
