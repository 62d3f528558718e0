//! Finds the agent.

use std::env;
use std::path::PathBuf;

use anyhow::Context;

pub const LIBRARY: &str = "libsandweft.so";

/// The agent's library, as `make dist` or cargo lays it out around this program.
pub fn find() -> anyhow::Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program's own path")?;
    let bin = program.parent().context("this program is in no folder")?;
    let places = [bin.parent().unwrap_or(bin).join("lib").join(LIBRARY), bin.join(LIBRARY)];
    let [first, second] = places.each_ref().map(|place| place.display());
    let missing = format!("the agent is missing; put it at {first} or {second}");
    places.into_iter().find(|place| place.is_file()).context(missing)
}
